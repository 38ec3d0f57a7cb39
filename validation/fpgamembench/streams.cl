#include "walk.h"

WALKER void streams(global const float *restrict a, global const float *restrict b,
                    global float *restrict c, global float *restrict d, WALK_ARGS)
{
    EACH_STEP
    {
        Lanes kept;
#pragma unroll
        for (int i = 0; i < VEC; i++) {
            if (!IS_INSIDE(i))
                continue;
            long n = INDEX(i);
#if WRITES == 0
            kept.lane[i] = a[n];
#elif WRITES_C
            c[n] = a[n];
            d[n] = b[n];
#elif READS_C
            d[n] = a[n] + b[n] + c[n];
#elif READS_B
            d[n] = a[n] + b[n];
#else
            d[n] = a[n];
#endif
        }
        if (WRITES == 0 && IS_FIRST) {
#pragma unroll
            for (int i = 0; i < VEC; i++)
                d[i] = kept.lane[i];
        }
    }
}
