constant uchar substitutes[2][8] = {{12, 5, 6, 11, 9, 0, 10, 13}, {3, 14, 15, 8, 4, 7, 1, 2}};
constant char digits[] = "0123456789abcdef";

kernel void run(constant int *weights, global const uchar *in, global int *out)
{
    size_t i = get_global_id(0);
    uchar code = substitutes[in[i] >> 3 & 1][in[i] & 7];
    out[i] = weights[code] * digits[code] + vload4(code & 3, weights).z;
}
