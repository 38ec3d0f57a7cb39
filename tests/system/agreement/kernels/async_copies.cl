#define COUNT 21

kernel void run(global const float4 *in, global float4 *out, local float4 *dense)
{
    local float4 sparse[COUNT];
    size_t group = get_group_id(0), item = get_local_id(1) * get_local_size(0) + get_local_id(0);
    event_t events[2];
    prefetch(in, COUNT);
    events[0] = async_work_group_copy(dense, in + group * COUNT, COUNT, 0);
    events[1] = async_work_group_strided_copy(sparse, in + group, COUNT, 3, 0);
    wait_group_events(2, events);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = item; i < COUNT; i += get_local_size(0) * get_local_size(1))
        dense[i] += sparse[COUNT - 1 - i].wzyx;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_copy(out + group * 3 * COUNT, dense, COUNT, 0);
    async_work_group_strided_copy(out + group * 3 * COUNT + COUNT, sparse, COUNT, 2, done);
    wait_group_events(1, &done);
}
