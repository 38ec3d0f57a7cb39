kernel void run(global const int *in, global int *sums, local int *partial)
{
    int item = get_local_id(0);
    partial[item] = in[get_global_id(0)];
    for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach)
            partial[item] += partial[item + reach];
    }
    if (item == 0)
        sums[get_group_id(0)] = partial[0];
}
