/* Each buffer is in its own memory of four_memories.xml. */
__kernel void add(__global const float8 *restrict __attribute__((buffer_location("HBM0"))) a,
                  __global const float8 *restrict __attribute__((buffer_location("HBM1"))) b,
                  __global float8 *restrict __attribute__((buffer_location("HBM2"))) c)
{
    for (int i = 0; i < 65536; i++)
        c[i] = a[i] + b[i];
}
