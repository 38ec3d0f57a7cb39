/* Vector loads and stores in each space, at addresses that only their elements are aligned to. */
kernel void run(global const float *in, global float *out, global half *halves)
{
    local float shared[8 * 3 + 1];
    float own[9];
    size_t i = get_global_id(0), item = get_local_id(0);
    vstore8(vload8(i, in + 1), 0, own + 1);
    vstore3(vload3(i & 1, own + 1), item, shared + 1);
    vstorea_half3_rtp(vload3(0, own + 2) * 1.001f, i, halves);
    vstore_half(own[1], 4 * i + 3, halves); /* PoCL has just cleared this padding. */
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    vstore3(vload3(7 - item, shared + 1) + vloada_half3(i ^ 1, halves), 2 * i, out);
    fract(own[3], out + 6 * i + 4);
}
