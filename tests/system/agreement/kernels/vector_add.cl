kernel void run(global const float *restrict a, global const float *restrict b,
                global float *restrict sum, int count)
{
    int i = get_global_id(0);
    if (i < count)
        sum[i] = a[i] + b[i];
}
