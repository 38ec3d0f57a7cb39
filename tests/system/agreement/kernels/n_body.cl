#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

kernel void run(global const double4 *restrict bodies, global double *restrict pulls, int count)
{
    size_t me = get_global_id(0);
    double3 pull = 0;
#pragma unroll 2
    for (int other = 0; other < count; other++) {
        if (other == me)
            continue;
        double3 apart = bodies[other].xyz - bodies[me].xyz;
        double squared = dot(apart, apart) + 0.25;
        pull += apart * (bodies[other].w / (squared * sqrt(squared)));
    }
    vstore3(pull, me, pulls);
}
