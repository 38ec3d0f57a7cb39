#define WIDTH 40
#define HELD (2 * WIDTH + 1)

kernel void run(global const float *restrict in, global float *restrict out, int count)
{
    float window[HELD];
#pragma unroll
    for (int k = 0; k < HELD; k++)
        window[k] = 0;
    for (int i = 0; i < count; i++) {
#pragma unroll
        for (int k = 0; k < HELD - 1; k++)
            window[k] = window[k + 1];
        window[HELD - 1] = in[i];
        if (i >= WIDTH)
            out[i - WIDTH] = window[0] + window[WIDTH - 1] - 4 * window[WIDTH] + window[WIDTH + 1] +
                             window[2 * WIDTH];
    }
}
