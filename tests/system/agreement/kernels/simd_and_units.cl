__attribute__((reqd_work_group_size(8, 2, 2))) __attribute__((num_simd_work_items(4)))
__attribute__((num_compute_units(3)))
kernel void run(global const short *restrict in, global int *restrict out)
{
    size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) +
               get_global_id(0);
    int place = get_work_dim() + get_global_offset(0);
    for (uint d = 0; d < 3; d++)
        place = ((place * 4 + get_num_groups(d)) * 4 + get_group_id(d)) * 8 + get_local_id(d);
    out[i] = in[i] & 1 ? place : -in[i ^ 5];
}
