#include "model/frame_pool.h"

constexpr int GROWTH_BYTES = 8192;

FramePool *frame_pools_new(Arena *arena, const DesignKernel *kernel)
{
    FramePool *pools = ARENA_ARRAY(arena, FramePool, kernel->loop_count + 1);
    pools[0].frame_bytes = count_frame_bytes(&kernel->body);
    for (size_t i = 0; i < kernel->loop_count; i++)
        pools[i + 1].frame_bytes = count_frame_bytes(&kernel->loops[i]->body);
    return pools;
}

Frame *frame_pool_grow(FramePool *pool, Arena *arena)
{
    size_t count = GROWTH_BYTES / pool->frame_bytes + 1;
    char *memory = arena_alloc(arena, count, pool->frame_bytes);
    while (count-- > 0) {
        Frame *frame = (Frame *)(memory + count * pool->frame_bytes);
        frame->next = pool->free;
        pool->free = frame;
    }
    return pool->free;
}
