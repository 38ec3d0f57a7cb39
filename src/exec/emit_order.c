/* Generates the calls that make accesses and channel reads take effect in simulated time. */
#include "exec/emit.h"

static bool has_other_memory_user(const Emitter *e)
{
    const Design *design = e->layout->native->design;
    FOR_EACH (k, design->kernels, design->kernel_count)
        if (k != e->layout->design && kernel_uses_global_memory(k))
            return true;
    return false;
}

/* The lowest slot of the frame that is not final before `op`. Merged accesses share the slot of the
 * first, so a later access may still record a lower one. */
static uint32_t find_first_open_slot(const Emitter *e, const HwOp *op)
{
    const HwKernel *hw = e->layout->hw;
    const HwLoop *loop = hw->blocks[op->block].loop;
    uint32_t slot = NO_SLOT;
    for (; op < hw->ops + hw->op_count && hw->blocks[op->block].loop == loop; op++)
        slot = MIN(slot, e->layout->events->ops[op->index].slot);
    return slot;
}

void emit_order_access(const Emitter *e, const HwOp *op, LLVMValueRef host)
{
    const KernelLayout *layout = e->layout;
    ArgumentSet arguments = provenance_find_arguments(layout->hw, op);
    bool can_suspend = layout->events->ops[op->index].slot != NO_SLOT && layout->may_suspend &&
                       layout->design->simd_lanes == 1;
    bool may_load_unread_store = op->kind != HW_STORE && layout->uses_channels;
    if (!arguments || (!can_suspend && !may_load_unread_store) || !has_other_memory_user(e))
        return;
    LLVMValueRef ordered =
        emit_load(e, e->code, e->i64, e->run, offsetof(KernelRun, ordered_arguments));
    LLVMBasicBlockRef after = emit_if(
        e, LLVMBuildIsNotNull(e->code,
                              LLVMBuildAnd(e->code, ordered, emit_constant(e, arguments), ""), ""));
    if (can_suspend)
        frames_set_progress(e, find_first_open_slot(e, op));
    EMIT_RUNTIME(e, RUNTIME_SHARED_ACCESS, emit_constant(e, op->index), host,
                 emit_constant(e, can_suspend));
    emit_end_if(e, after);
}

static bool is_free_running(const Emitter *e, const HwOp *op)
{
    return e->layout->native->design->channels[op->channel].is_free_running;
}

/* Whether `op` is the first site of an innermost loop. Iterations then reach it at a fixed delay
 * after they issue, and need not wait for each other. */
static bool is_first_site_of_loop(const Emitter *e, const HwOp *op)
{
    const HwLoop *loop = e->layout->hw->blocks[op->block].loop;
    const DesignBody *body = loop ? &e->layout->design->loops[loop->index]->body : NULL;
    if (!body || body->node_count > 1)
        return false;
    uint32_t first_cycle = UINT32_MAX, own_cycle = UINT32_MAX;
    FOR_EACH_POINTER (const DesignSite, site, body->nodes[0].sites, body->nodes[0].site_count) {
        first_cycle = MIN(first_cycle, site->start_cycle);
        if (site->slot == e->layout->events->ops[op->index].slot)
            own_cycle = site->start_cycle;
    }
    return own_cycle == first_cycle;
}

void emit_order_channel_call(const Emitter *e, const HwOp *op)
{
    if (op->kind != HW_CHANNEL_READ || !is_free_running(e, op))
        return;
    frames_set_progress(e, e->layout->events->ops[op->index].slot);
    EMIT_RUNTIME(e, RUNTIME_SYNCHRONIZE_READ, emit_constant(e, op->channel),
                 emit_constant(e, !is_first_site_of_loop(e, op)));
}

void emit_order_overwrite(const Emitter *e, const HwOp *op, LLVMValueRef address,
                          LLVMValueRef value)
{
    if (!is_free_running(e, op))
        return;
    LLVMValueRef newest =
        EMIT_RUNTIME(e, RUNTIME_DROP_OLDEST, emit_constant(e, op->channel), address);
    LLVMBasicBlockRef after = emit_if(e, LLVMBuildIsNotNull(e->code, newest, ""));
    emit_store(e, value, LLVMBuildIntToPtr(e->code, newest, e->pointer, ""), 0);
    emit_end_if(e, after);
}
