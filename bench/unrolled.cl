/* One basic block of 3 * ROUND_COUNT dependent operations. */
kernel void mix(global const int *restrict a, global int *restrict b)
{
    for (int i = 0; i < 16; i++) {
        int x = a[i];
#pragma unroll
        for (int round = 0; round < ROUND_COUNT; round++)
            x = (x ^ round) + (x >> 3);
        b[i] = x;
    }
}
