/* Allocation from a FramePool, for implementations of EventStream. */
#pragma once
#include "model/events.h"

/* Returns one pool for each body of `kernel`, in the order of EventStream.pools. */
FramePool *frame_pools_new(Arena *arena, const DesignKernel *kernel);

/* Gives an empty pool more frames, and returns the first. */
Frame *frame_pool_grow(FramePool *pool, Arena *arena);

static inline uint64_t count_frame_bytes(const DesignBody *body)
{
    return sizeof(Frame) + body->slot_count * sizeof(uint64_t);
}

/* The frame is not cleared. */
static inline Frame *frame_take(FramePool *pool, Arena *arena)
{
    Frame *frame = pool->free ? pool->free : frame_pool_grow(pool, arena);
    pool->free = frame->next;
    pool->taken++;
    return frame;
}
