#include "backend/pipeline/stage.h"

#include "backend/pipeline/event_source.h"

/* An atomic takes the port in the next cycle too, for its write. A bank's ports are counted over
 * its replicates: a read takes one in any of them, and a write one in each. */
static bool ram_serve(const Op *op, uint64_t offset, Component *stage, Cycle now)
{
    const DesignMemory *design = op->ram->design;
    struct RamBank *bank = &op->ram->banks[(offset >> design->bank_shift) % design->banks];
    if (bank->cycle != now)
        *bank = (struct RamBank){now, bank->cycle + 1 == now ? bank->reserved : 0, 0};
    uint32_t replicates = MAX(design->replicates, 1);
    uint32_t ports = op->wait.site->kind == SITE_LOCAL_LOAD ? 1 : replicates;
    if (bank->served + ports <= design->bank_ports * replicates) {
        bank->served += ports;
        bank->reserved += op->wait.site->kind == SITE_LOCAL_ATOMIC;
        return true;
    }
    component_wake(stage, now + 1);
    return false;
}

/* On false, the stage will be woken. */
static inline bool try_op(Op *op, PipelineStage *stage, uint64_t event, Cycle now)
{
    Component *self = &stage->node.component;
    switch (op->kind) {
    case OP_REQUEST:
        return lsu_issue_request(op->lsu, event, now);
    case OP_COLLECT:
        return lsu_collect_response(op->lsu, now);
    case OP_RELEASE:
        if (op->credits->free_tokens++ == 0)
            component_wake(op->credits->gate, now);
        return true;
    case OP_ACQUIRE:
        if (op->credits->free_tokens == 0)
            return false;
        op->credits->free_tokens--;
        return true;
    case OP_PORT:
        return !event || ram_serve(op, event - 1, self, now);
    case OP_READ:
    case OP_WRITE:
        return !event || channel_call(op->channel, op->kind == OP_WRITE, self, now);
    case OP_POLLED:
        op->refusals += event == EVENT_REFUSED;
        return true;
    case OP_PRINT: {
        EventStream *stream = stage->node.cu->job->stream;
        stream->methods->print(stream, event);
        return true;
    }
    default:
        return true;
    }
}

static inline bool perform_op(PipelineStage *stage, Op *op, const PipelineToken *token, Cycle now)
{
    Frame *frame = token->frame;
    stage->pending = op;
    if (frame->progress < op->min_progress &&
        !event_source_reach(&stage->node, frame, op->min_progress, token_get_root(token), now))
        return false;
    uint64_t event = op->min_progress ? frame->slots[op->min_progress - 1] : 0;
    if (!try_op(op, stage, event, now)) {
        wait_begin(&stage->node.cu->stalls, &op->wait, now);
        return false;
    }
    wait_end(&stage->node.cu->stalls, &op->wait, now);
    op->requests += event != 0;
    return true;
}

bool stage_perform_op(PipelineStage *stage, Op *op, Cycle now)
{
    return perform_op(stage, op, queue_get_front(&stage->node.fifo), now);
}

Cycle stage_tick(Component *component, Cycle now)
{
    PipelineStage *stage = (PipelineStage *)component;
    Cycle ready = queue_get_ready_cycle(&stage->node.fifo);
    if (ready > now)
        return ready;
    const PipelineToken *token = queue_get_front(&stage->node.fifo);
    for (Op *op = stage->pending; op < stage->ops_end; op++)
        if (!perform_op(stage, op, token, now))
            return NEVER;
    return stage_forward_token(stage, now);
}
