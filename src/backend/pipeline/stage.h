/* A pipeline stage: the sites and concurrency limits of one cycle of a block's schedule. */
#pragma once
#include "backend/pipeline/pipeline.h"

TickFunction stage_tick;

/* Performs `op` for the front token. On false, `op` is pending, and the stage will be woken. */
bool stage_perform_op(PipelineStage *stage, Op *op, Cycle now);

/* Forwards the front token, whose ops are complete. Returns when the stage is next due. */
static inline Cycle stage_forward_token(PipelineStage *stage, Cycle now)
{
    PipelineNode *node = &stage->node;
    if (G_UNLIKELY(!node_can_send(node))) {
        stage->pending = stage->ops_end;
        return NEVER;
    }
    stage->pending = stage->ops;
    const PipelineToken *token = queue_get_front(&node->fifo);
    node_send_token(node, token->frame, token->owner, now);
    return node_pop_token(node, now);
}
