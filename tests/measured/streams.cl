/* One to three arrays in and one out, VEC floats of each a cycle. */
#define STREAM(value)                                                                              \
    for (int step = 0; step < STEPS; step++) {                                                     \
        _Pragma("unroll") for (int lane = 0; lane < VEC; lane++) {                                 \
            int i = step * VEC + lane;                                                             \
            d[i] = value;                                                                          \
        }                                                                                          \
    }

#define IN global const float *restrict
#define OUT global float *restrict

kernel void sum1(IN a, OUT d) { STREAM(2 * a[i]) }
kernel void sum2(IN a, IN b, OUT d) { STREAM(a[i] + b[i]) }
kernel void sum3(IN a, IN b, IN c, OUT d) { STREAM(a[i] + b[i] + c[i]) }
