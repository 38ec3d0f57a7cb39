/* Tokens, and the queues in which they wait. */
#pragma once
#include "backend/pipeline/engine.h"
#include "model/events.h"

typedef struct LoopInvocation LoopInvocation;
typedef struct WorkGroup WorkGroup;

/* A work-item, a SIMD bundle or a loop iteration. */
typedef struct {
    Frame *frame;
    LoopInvocation *owner; /* The innermost invocation; outside loops, the group's. */
    Cycle ready;           /* When the token reaches the end of its FIFO. */
} PipelineToken;

/* First in, first out. */
typedef struct {
    PipelineToken *tokens;
    uint32_t mask, head, tail;
} TokenQueue;

/* Makes a growing queue with an initial `capacity`, which is freed with `arena`. */
void queue_init(TokenQueue *queue, Arena *arena, uint32_t capacity);
/* Returns a queue that must never exceed `capacity`, and that may be copied. */
TokenQueue queue_new_fixed(Arena *arena, uint32_t capacity);
void queue_grow(TokenQueue *queue);

static inline uint32_t queue_get_count(const TokenQueue *queue)
{
    return queue->tail - queue->head;
}

static inline PipelineToken *queue_get_front(const TokenQueue *queue)
{
    return &queue->tokens[queue->head & queue->mask];
}

/* Returns when the front token is ready; NEVER if `queue` is empty. */
static inline Cycle queue_get_ready_cycle(const TokenQueue *queue)
{
    return queue->head == queue->tail ? NEVER : queue_get_front(queue)->ready;
}

static inline void queue_push(TokenQueue *queue, PipelineToken token)
{
    if (queue_get_count(queue) > queue->mask)
        queue_grow(queue);
    queue->tokens[queue->tail++ & queue->mask] = token;
}
