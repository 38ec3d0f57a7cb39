#define BINS 17

kernel void run(global const uchar *in, global uint *counts)
{
    local uint of_group[BINS];
    size_t item = get_local_id(0);
    if (item < BINS)
        of_group[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&of_group[in[get_global_id(0)] % BINS]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < BINS)
        atomic_add(&counts[item], of_group[item]);
}
