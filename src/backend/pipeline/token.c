#include "backend/pipeline/token.h"

static void queue_clear(void *queue)
{
    g_free(((TokenQueue *)queue)->tokens);
}

static uint32_t get_ring_size(uint32_t capacity)
{
    return UINT32_C(1) << g_bit_storage(capacity - 1);
}

void queue_init(TokenQueue *queue, Arena *arena, uint32_t capacity)
{
    uint32_t size = get_ring_size(capacity);
    *queue = (TokenQueue){.tokens = g_new(PipelineToken, size), .mask = size - 1};
    arena_adopt(arena, queue, queue_clear);
}

TokenQueue queue_new_fixed(Arena *arena, uint32_t capacity)
{
    uint32_t size = get_ring_size(capacity);
    return (TokenQueue){.tokens = ARENA_ARRAY(arena, PipelineToken, size), .mask = size - 1};
}

void queue_grow(TokenQueue *queue)
{
    uint32_t mask = queue->mask * 2 + 1;
    PipelineToken *tokens = g_new(PipelineToken, (size_t)mask + 1);
    for (uint32_t i = queue->head; i != queue->tail; i++)
        tokens[i & mask] = queue->tokens[i & queue->mask];
    g_free(queue->tokens);
    queue->tokens = tokens;
    queue->mask = mask;
}
