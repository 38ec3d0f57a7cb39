/* Generates the code that allocates, links and closes the frames of model/events.h. */
#include "exec/emit.h"
#include "model/frame_pool.h"

/* Iterations between pauses. An NDRange has hundreds of work-items in flight, each with frames. */
constexpr int TASK_QUANTUM = 1024;
constexpr int WORK_ITEM_QUANTUM = 64;
constexpr int COUNTED_QUANTUM = 4096; /* For loops without slots. A power of two. */

static uint64_t get_quantum(const KernelLayout *layout)
{
    if (layout->design->kind != KERNEL_NDRANGE)
        return TASK_QUANTUM;
    /* Work-items use a channel in the order in which they go round the loop. */
    return layout->uses_channels ? 1 : WORK_ITEM_QUANTUM;
}

static const DesignBody *get_body(const Emitter *e, const HwLoop *loop)
{
    return &e->layout->design->loops[loop->index]->body;
}

static void find_slots(Emitter *e, const DesignBody *body)
{
    FOR_EACH (node, body->nodes, body->node_count)
        if (node->kind == NODE_LOOP) {
            e->loops[node->loop->index].slot = node->slot;
            find_slots(e, &node->loop->body);
        }
}

static void find_edges(Emitter *e)
{
    const HwKernel *hw = e->layout->hw;
    FOR_EACH (from, hw->blocks, hw->block_count) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(from->ref);
        for (unsigned i = 0; from->loop && i < LLVMGetNumSuccessors(branch); i++) {
            uint32_t to = hw_get_block_index(hw, LLVMGetSuccessor(branch, i));
            if (!hw_loop_contains(from->loop, to))
                e->exited_loops[to] = from->loop;
        }
    }
    for (size_t i = 0; i < hw->loop_count; i++)
        e->entered_loops[hw->loops[i].preheader] = &hw->loops[i];
}

void frames_declare(Emitter *e)
{
    e->quantum = LLVMBuildAlloca(e->entry, e->i64, "quantum");
    LLVMBuildStore(e->entry, emit_constant(e, get_quantum(e->layout)), e->quantum);
    for (size_t i = 0; i < e->layout->hw->loop_count; i++) {
        e->loops[i].frame = LLVMBuildAlloca(e->entry, e->pointer, "frame");
        e->loops[i].link = LLVMBuildAlloca(e->entry, e->pointer, "link");
        e->loops[i].count = LLVMBuildAlloca(e->entry, e->i64, "count");
    }
    find_slots(e, &e->layout->design->body);
    find_edges(e);
}

static LLVMValueRef emit_frame(const Emitter *e, const HwLoop *loop)
{
    return loop ? LLVMBuildLoad2(e->code, e->pointer, e->loops[loop->index].frame, "") : e->root;
}

static uint64_t get_slot_offset(uint64_t slot)
{
    return offsetof(Frame, slots) + slot * sizeof(uint64_t);
}

static void set_progress(const Emitter *e, const HwLoop *loop, uint64_t progress)
{
    emit_store(e, emit_constant(e, progress), emit_frame(e, loop), offsetof(Frame, progress));
}

void frames_set_progress(const Emitter *e, uint64_t progress)
{
    set_progress(e, e->layout->hw->blocks[e->block].loop, progress);
}

void frames_record(const Emitter *e, LLVMValueRef slot, LLVMValueRef event)
{
    LLVMValueRef frame = emit_frame(e, e->layout->hw->blocks[e->block].loop);
    emit_store(e, event, LLVMBuildGEP2(e->code, e->i64, frame, &slot, 1, ""),
               offsetof(Frame, slots));
}

/* An inlined frame_take. Stores the cleared frame in the loop's variable and at `link`. */
static void take_frame(const Emitter *e, const HwLoop *loop, LLVMValueRef link)
{
    LLVMValueRef variable = e->loops[loop->index].frame;
    LLVMValueRef pools =
        emit_load(e, e->entry, e->pointer, e->run, offsetof(KernelRun, stream.pools));
    LLVMValueRef pool = emit_offset(e, e->entry, pools, (loop->index + 1) * sizeof(FramePool));
    LLVMValueRef first = emit_load(e, e->code, e->pointer, pool, offsetof(FramePool, free));
    LLVMBuildStore(e->code, first, variable);
    LLVMBasicBlockRef after = emit_if(e, LLVMBuildIsNull(e->code, first, ""));
    LLVMValueRef grown = EMIT_RUNTIME(e, RUNTIME_GROW, pool);
    LLVMBuildStore(e->code, LLVMBuildIntToPtr(e->code, grown, e->pointer, ""), variable);
    emit_end_if(e, after);

    LLVMValueRef frame = emit_frame(e, loop);
    emit_store(e, emit_load(e, e->code, e->pointer, frame, offsetof(Frame, next)), pool,
               offsetof(FramePool, free));
    LLVMValueRef taken = emit_load(e, e->code, e->i64, pool, offsetof(FramePool, taken));
    emit_store(e, LLVMBuildAdd(e->code, taken, emit_constant(e, 1), ""), pool,
               offsetof(FramePool, taken));
    LLVMBuildMemSet(e->code, frame, LLVMConstNull(e->i8),
                    emit_constant(e, count_frame_bytes(get_body(e, loop))), sizeof(uint64_t));
    emit_store(e, frame, link, 0);
}

static void begin_iteration(const Emitter *e, const HwLoop *loop)
{
    const EmitLoop *variables = &e->loops[loop->index];
    LLVMValueRef link = LLVMBuildLoad2(e->code, e->pointer, variables->link, "");
    if (e->layout->design->simd_lanes == 1) {
        take_frame(e, loop, link);
    } else {
        LLVMValueRef shared = emit_load(e, e->code, e->pointer, link, 0);
        LLVMBuildStore(e->code, shared, variables->frame);
        LLVMBasicBlockRef after = emit_if(e, LLVMBuildIsNull(e->code, shared, ""));
        take_frame(e, loop, link);
        emit_end_if(e, after);
    }
    LLVMBuildStore(e->code, emit_offset(e, e->code, emit_frame(e, loop), offsetof(Frame, next)),
                   variables->link);

    LLVMValueRef quantum = LLVMBuildSub(e->code, LLVMBuildLoad2(e->code, e->i64, e->quantum, ""),
                                        emit_constant(e, 1), "");
    LLVMBuildStore(e->code, quantum, e->quantum);
    LLVMBasicBlockRef after = emit_if(e, LLVMBuildIsNull(e->code, quantum, ""));
    EMIT_RUNTIME(e, RUNTIME_PAUSE);
    LLVMBuildStore(e->code, emit_constant(e, get_quantum(e->layout)), e->quantum);
    emit_end_if(e, after);
}

static void publish_count(const Emitter *e, const HwLoop *loop)
{
    const EmitLoop *variables = &e->loops[loop->index];
    emit_store(e, LLVMBuildLoad2(e->code, e->i64, variables->count, ""),
               emit_frame(e, loop->parent), get_slot_offset(variables->slot));
}

static void count_iteration(const Emitter *e, const HwLoop *loop)
{
    LLVMValueRef variable = e->loops[loop->index].count;
    LLVMValueRef count = LLVMBuildAdd(e->code, LLVMBuildLoad2(e->code, e->i64, variable, ""),
                                      emit_constant(e, 1), "");
    LLVMBuildStore(e->code, count, variable);
    LLVMValueRef rest = LLVMBuildAnd(e->code, count, emit_constant(e, COUNTED_QUANTUM - 1), "");
    LLVMBasicBlockRef after = emit_if(e, LLVMBuildIsNull(e->code, rest, ""));
    publish_count(e, loop);
    EMIT_RUNTIME(e, RUNTIME_PAUSE);
    emit_end_if(e, after);
}

void frames_begin_block(Emitter *e)
{
    const HwBlock *block = &e->layout->hw->blocks[e->block];
    for (const HwLoop *loop = e->exited_loops[e->block]; loop && !hw_loop_contains(loop, e->block);
         loop = loop->parent) {
        if (get_body(e, loop)->slot_count > 0)
            set_progress(e, loop, FRAME_CLOSED);
        else
            publish_count(e, loop);
    }
    if (!block->loop || block->loop->first_block != e->block)
        return;
    emit_checker_loop(e, block->loop, RUNTIME_CHECKER_ITERATE);
    if (get_body(e, block->loop)->slot_count > 0)
        begin_iteration(e, block->loop);
    else
        count_iteration(e, block->loop);
}

void frames_end_block(Emitter *e)
{
    const HwKernel *hw = e->layout->hw;
    const HwLoop *enclosing = hw->blocks[e->block].loop, *entered = e->entered_loops[e->block];
    emit_distances(e);
    if (enclosing && enclosing->end_block == e->block + 1 && get_body(e, enclosing)->slot_count > 0)
        set_progress(e, enclosing, FRAME_CLOSED);
    if (!entered)
        return;
    const EmitLoop *variables = &e->loops[entered->index];
    emit_checker_loop(e, entered, RUNTIME_CHECKER_ENTER);
    set_progress(e, enclosing, variables->slot);
    LLVMValueRef frame = emit_frame(e, enclosing);
    LLVMBuildStore(e->code, emit_offset(e, e->code, frame, get_slot_offset(variables->slot)),
                   variables->link);
    LLVMBuildStore(e->code, emit_constant(e, 0), variables->count);
}
