__attribute__((reqd_work_group_size(64, 1, 1))) kernel void run(global uint *values)
{
    local uint rows[2][64];
    uint item = get_local_id(0), now = 0;
    rows[now][item] = values[get_global_id(0)];
    for (uint reach = 1; reach < 64; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        rows[!now][item] = rows[now][item] + (item >= reach ? rows[now][item - reach] : 0);
        now = !now;
    }
    values[get_global_id(0)] = rows[now][item];
}
