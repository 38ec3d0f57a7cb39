#pragma OPENCL FP_CONTRACT OFF

kernel void run(global ushort *steps, int limit)
{
    float2 c = (float2)(get_global_id(0), get_global_id(1)) * 0.0625f - (float2)(2, 1), z = 0;
    int step = 0;
    while (step < limit) {
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
        if (z.x * z.x + z.y * z.y > 4)
            break;
        step++;
    }
    steps[get_global_id(1) * get_global_size(0) + get_global_id(0)] = step;
}
