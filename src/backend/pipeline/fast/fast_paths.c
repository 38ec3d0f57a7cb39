/* Installation of the shortcuts, and the one for stages with LSUs. */
#include "backend/pipeline/fast/fast_paths.h"

#include "backend/pipeline/lsu/fast_path.h"
#include "backend/pipeline/stage.h"

/* Most accesses lie in the LSU's current word, and only advance counters. */
static inline bool count_access(Op *op, const Frame *frame, Cycle now)
{
    if (op->kind == OP_COLLECT)
        return !op->wait.active && lsu_collect_fast_path(op->lsu);
    if (op->kind != OP_REQUEST || frame->progress < op->min_progress || op->wait.active)
        return false;
    uint64_t address = frame->slots[op->min_progress - 1];
    bool is_counted = lsu_request_fast_path(op->lsu, address, now);
    op->requests += is_counted && address;
    return is_counted;
}

static Cycle tick_lsu_stage(Component *component, Cycle now)
{
    PipelineStage *stage = (PipelineStage *)component;
    Cycle ready = queue_get_ready_cycle(&stage->node.fifo);
    if (ready > now)
        return ready;
    const Frame *frame = queue_get_front(&stage->node.fifo)->frame;
    for (Op *op = stage->pending; op < stage->ops_end; op++)
        if (G_UNLIKELY(!count_access(op, frame, now)) && !stage_perform_op(stage, op, now))
            return NEVER;
    return stage_forward_token(stage, now);
}

static void install_in_compute_unit(ComputeUnit *cu)
{
    for (uint32_t i = 0; i < cu->stages->len; i++) {
        PipelineStage *stage = g_ptr_array_index(cu->stages, i);
        for (const Op *op = stage->ops; op < stage->ops_end; op++)
            if (op->kind == OP_REQUEST || op->kind == OP_COLLECT)
                stage->node.component.tick = tick_lsu_stage;
    }
    for (size_t i = 0; i < cu->hardware->kernel->loop_count; i++)
        loop_shortcuts_install(cu->loops[i]);
    fast_forward_install(cu);
}

void fast_paths_install(Sim *sim)
{
    scheduler_install(sim->engine);
    for (uint32_t i = 0; i < sim->cus->len; i++)
        install_in_compute_unit(g_ptr_array_index(sim->cus, i));
}

void fast_paths_synchronize(Sim *sim)
{
    for (uint32_t i = 0; i < sim->cus->len; i++) {
        ComputeUnit *cu = g_ptr_array_index(sim->cus, i);
        fast_forward_synchronize(cu);
        for (size_t loop = 0; loop < cu->hardware->kernel->loop_count; loop++)
            loop_shortcuts_synchronize(cu->loops[loop]);
    }
}
