/* One kernel reads and another writes, with a channel for each array that is read. */
#pragma OPENCL EXTENSION cl_intel_channels : enable
#include "walk.h"

channel Lanes arrays[READS] __attribute__((depth(16)));

WALKER void reader(global const float *restrict a, global const float *restrict b,
                   global const float *restrict c, global const float *restrict d, WALK_ARGS)
{
    EACH_STEP
    {
        Lanes from[3];
#pragma unroll
        for (int i = 0; i < VEC; i++) {
            if (!IS_INSIDE(i))
                continue;
            from[0].lane[i] = a[INDEX(i)];
            if (READS_B)
                from[1].lane[i] = b[INDEX(i)];
            if (READS_C)
                from[2].lane[i] = c[INDEX(i)];
        }
        if (WRITES > 0 || IS_FIRST) {
#pragma unroll
            for (int r = 0; r < READS; r++)
                write_channel_intel(arrays[r], from[r]);
        }
    }
}

WALKER void writer(global float *restrict c, global float *restrict d, WALK_ARGS)
{
    EACH_STEP
    {
        if (WRITES > 0 || IS_FIRST) {
            Lanes from[3];
#pragma unroll
            for (int r = 0; r < READS; r++)
                from[r] = read_channel_intel(arrays[r]);
#pragma unroll
            for (int i = 0; i < VEC; i++) {
                if (WRITES > 0 && !IS_INSIDE(i))
                    continue;
                long n = WRITES > 0 ? INDEX(i) : i;
#if WRITES_C
                c[n] = from[0].lane[i];
                d[n] = from[1].lane[i];
#elif READS_C
                d[n] = from[0].lane[i] + from[1].lane[i] + from[2].lane[i];
#elif READS_B
                d[n] = from[0].lane[i] + from[1].lane[i];
#else
                d[n] = from[0].lane[i];
#endif
            }
        }
    }
}
