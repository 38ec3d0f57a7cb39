kernel void sum(global const float *restrict in, global float *restrict out, int n)
{
    float total = 0;
    for (int i = 0; i < n; i++)
        total += in[i];
    *out = total;
}
