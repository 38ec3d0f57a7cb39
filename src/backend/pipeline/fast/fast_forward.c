/* Fast-forwards a straight NDRange pipeline while it does not stall. Every node then passes a token
 * in every cycle, so a token's position follows from its issue cycle. A node ticks only for a token
 * that needs more than counting, such as the first access to a new word. At the first stall the
 * FIFOs and counters are brought up to date. */
#include "backend/pipeline/fast/fast_paths.h"
#include "backend/pipeline/lsu/fast_path.h"
#include "backend/pipeline/stage.h"

/* After a failed attempt or a shorter run than this, the pause before the next doubles. */
constexpr int MIN_PROFITABLE_CYCLES = 16;
constexpr int MAX_PAUSE_CYCLES = 255;

/* The cycles from `counted` up to `due` need only counting, which is deferred. */
typedef struct {
    Cycle counted, due;
} DeferredCount;

typedef struct {
    PipelineNode *node;
    TickFunction *saved_tick;
    uint32_t lag; /* In cycle t the node passes the token with index t - lag. */
    DeferredCount deferred_count;
    DeferredCount *op_deferred_count; /* For a stage: its range of FastForward.op_counts. */
} Member;

struct FastForward {
    ComputeUnit *cu;
    Member *entry, *exit;     /* The ends of an array. */
    DeferredCount *op_counts; /* Indexed like ComputeUnit.ops. */
    /* All FIFOs are ranges of this ring, each ending where the upstream one begins. */
    TokenQueue ring;
    bool is_moving;
    Cycle start, next_attempt;
    uint32_t pause_cycles;
};

static uint32_t get_token_index(const Member *member, Cycle cycle)
{
    return (uint32_t)cycle - member->lag;
}

static PipelineToken *get_token(const FastForward *state, const Member *member, Cycle cycle)
{
    return &state->ring.tokens[get_token_index(member, cycle) & state->ring.mask];
}

/* The count_* functions update the counters to the start of cycle `end`. */

static void count_entry(FastForward *state, Cycle end)
{
    DeferredCount *deferred_count = &state->entry->deferred_count;
    Entry *entry = state->cu->entry;
    stall_counters_issue_until(&state->cu->stalls, end);
    if (end > deferred_count->counted)
        entry_consume_tokens(entry, end - deferred_count->counted);
    deferred_count->counted = end;
}

static inline void count_op(Op *op, DeferredCount *deferred_count, Cycle end)
{
    if (end <= deferred_count->counted)
        return;
    uint64_t tokens = end - deferred_count->counted;
    deferred_count->counted = end;
    if (op->kind == OP_COLLECT) {
        op->lsu->collected += tokens;
        return;
    }
    op->requests += tokens;
    if (op->kind == OP_REQUEST)
        lsu_count_requests(op->lsu, tokens, end - 1);
}

static void count_exit(FastForward *state, Cycle end)
{
    Member *exit = state->exit;
    Cycle first = exit->deferred_count.counted;
    if (end <= first)
        return;
    FramePool pool = state->cu->job->stream->pools[0];
    for (Cycle cycle = first; cycle < end; cycle++)
        frame_release(&pool, get_token(state, exit, cycle)->frame);
    state->cu->job->stream->pools[0] = pool;
    get_token(state, exit, first)->owner->group->tokens_out += end - first;
    exit->deferred_count.counted = end;
}

static void set_streaming(const ComputeUnit *cu, bool is_streaming)
{
    FOR_EACH (op, cu->ops, cu->op_count)
        if (op->kind == OP_REQUEST)
            op->lsu->is_streaming = is_streaming;
}

static void schedule_attempt(FastForward *state, Cycle now, bool was_profitable)
{
    state->pause_cycles = was_profitable ? 1 : MIN(2 * state->pause_cycles + 1, MAX_PAUSE_CYCLES);
    state->next_attempt = now + state->pause_cycles;
}

/* The members before `stalled` have passed their token in this cycle, and the others have not. A
 * token's `ready` stays too early, which is harmless: each is ready when it reaches the front. */
static void stop_fast_forward(FastForward *state, const Member *stalled, Cycle now)
{
    for (Member *member = state->entry; member <= state->exit; member++) {
        Cycle end = now + (member < stalled);
        if (member == state->entry) {
            count_entry(state, end);
        } else if (member == state->exit) {
            count_exit(state, end);
        } else {
            PipelineStage *stage = (PipelineStage *)member->node;
            for (Op *op = stage->ops; op < stage->ops_end; op++)
                count_op(op, &state->op_counts[op - state->cu->ops], end + (op < stage->pending));
        }
        if (member > state->entry)
            member->node->fifo.head = get_token_index(member, end);
        if (member < state->exit)
            member->node->next->fifo.tail = get_token_index(member, end);
        member->node->component.tick = member->saved_tick;
        component_wake(&member->node->component, now);
    }
    set_streaming(state->cu, false);
    state->is_moving = false;
    schedule_attempt(state, now, now - state->start >= MIN_PROFITABLE_CYCLES);
}

/* Copies the rest of the entry's batch to the ring. */
static void take_batch(FastForward *state, Cycle now)
{
    const Entry *entry = state->cu->entry;
    LoopInvocation *owner = &entry->group->invocation;
    Cycle cycle = now;
    for (size_t i = entry->batch_next, count = entry->batch_count; i < count; i++)
        *get_token(state, state->entry, cycle++) = (PipelineToken){entry->batch[i], owner, now};
    state->entry->deferred_count = (DeferredCount){now, cycle};
}

static Cycle tick_entry(Component *component, Cycle now)
{
    Entry *entry = (Entry *)component;
    FastForward *state = entry->node.cu->fast_forward;
    if (now < state->entry->deferred_count.due)
        return state->entry->deferred_count.due;
    count_entry(state, now);
    count_exit(state, now);
    if (entry_find_group(entry, now) == now) {
        entry_begin_batch(entry);
        if (!entry->has_open_frames) {
            take_batch(state, now);
            return state->entry->deferred_count.due;
        }
    }
    stop_fast_forward(state, state->entry, now);
    return state->entry->saved_tick(component, now);
}

/* Returns the first cycle after `now` in which `op` may need more than counting. */
static inline Cycle find_due_cycle(const FastForward *state, const Member *member, const Op *op,
                                   Cycle now)
{
    const Lsu *lsu = op->lsu;
    if (op->kind == OP_COLLECT) {
        /* All tokens in the stage's FIFO have made their requests. */
        uint32_t fifo_tokens = member->lag - member[-1].lag;
        return now + 1 + MIN(lsu->next_waiting - lsu->collected, fifo_tokens);
    }
    Cycle due = now + 1, end = state->entry->deferred_count.due + (member->lag - state->entry->lag);
    uint64_t window_start = 1, window_bytes = UINT64_MAX;
    if (op->kind == OP_REQUEST) {
        end = due + MIN(end - due, lsu_get_window_capacity(lsu, due));
        window_start = lsu->window_start;
        window_bytes = lsu->window_bytes;
    }
    while (due < end &&
           get_token(state, member, due)->frame->slots[op->min_progress - 1] - window_start <
               window_bytes)
        due++;
    return due;
}

/* An access that is predicated off fails too, since it would leave its LSU idle. */
static inline bool try_op(Op *op, const Frame *frame, Cycle now)
{
    if (op->kind == OP_COLLECT)
        return lsu_collect(op->lsu, now);
    uint64_t address = frame->slots[op->min_progress - 1];
    if (op->kind == OP_REQUEST && !(address && lsu_request(op->lsu, address, now)))
        return false;
    op->requests += address != 0;
    return true;
}

static Cycle tick_stage(Component *component, Cycle now)
{
    PipelineStage *stage = (PipelineStage *)component;
    FastForward *state = stage->node.cu->fast_forward;
    Member *member = state->entry + (component->id - state->entry->node->component.id);
    DeferredCount *deferred_count = member->op_deferred_count;
    Cycle due = NEVER;
    for (Op *op = stage->ops; op < stage->ops_end; op++, deferred_count++) {
        if (deferred_count->due == now) {
            count_op(op, deferred_count, now);
            if (!try_op(op, get_token(state, member, now)->frame, now)) {
                stage->pending = op;
                stop_fast_forward(state, member, now);
                return member->saved_tick(component, now);
            }
            *deferred_count = (DeferredCount){now + 1, find_due_cycle(state, member, op, now)};
        }
        due = MIN(due, deferred_count->due);
    }
    return due;
}

/* The exit is due for the last token of each group. A later group has entered by then, so the
 * launch never ends here. */
static Cycle tick_exit(Component *component, Cycle now)
{
    ComputeUnit *cu = ((PipelineNode *)component)->cu;
    FastForward *state = cu->fast_forward;
    DeferredCount *deferred_count = &state->exit->deferred_count;
    if (now == deferred_count->due) {
        count_entry(state, now + 1);
        count_exit(state, now + 1);
        group_end(cu, get_token(state, state->exit, now)->owner->group, now);
        deferred_count->due += cu->job->group_tokens;
    }
    return deferred_count->due;
}

/* A FIFO keeps its occupancy if both ends move in every cycle. That needs a free slot, and as many
 * tokens as cycles of latency. */
static bool can_flow(const FastForward *state)
{
    uint64_t tokens = 0;
    for (const Member *member = state->entry + 1; member <= state->exit; member++) {
        const PipelineNode *node = member->node;
        const PipelineStage *stage = member < state->exit ? (const PipelineStage *)node : NULL;
        uint32_t count = queue_get_count(&node->fifo);
        if (count < node->latency_cycles || count >= node->capacity ||
            (stage && stage->pending != stage->ops))
            return false;
        tokens += count;
    }
    return tokens > 0 && !stall_counters_find_active(&state->cu->stalls);
}

/* Call it when the entry is about to issue. On true it has, and all nodes have been woken. */
static bool start_fast_forward(FastForward *state, Cycle now)
{
    if (state->cu->entry->has_open_frames || !can_flow(state)) {
        schedule_attempt(state, now, false);
        return false;
    }
    state->is_moving = true;
    state->start = now;
    stall_counters_issue(&state->cu->stalls, now);
    for (Member *member = state->entry; member <= state->exit; member++) {
        PipelineNode *node = member->node;
        member->lag = (uint32_t)now - (node->next ? node->next->fifo.tail : node->fifo.head);
        node->component.tick = member == state->entry  ? tick_entry
                               : member == state->exit ? tick_exit
                                                       : tick_stage;
        component_wake(&node->component, now);
    }
    take_batch(state, now);
    FOR_EACH (count, state->op_counts, state->cu->op_count)
        *count = (DeferredCount){now, now};
    set_streaming(state->cu, true);
    const WorkGroup *leaving = get_token(state, state->exit, now)->owner->group;
    uint64_t tokens_to_leave = state->cu->job->group_tokens - leaving->tokens_out;
    state->exit->deferred_count = (DeferredCount){now, now + tokens_to_leave - 1};
    return true;
}

static Cycle tick_idle_entry(Component *component, Cycle now)
{
    Entry *entry = (Entry *)component;
    FastForward *state = entry->node.cu->fast_forward;
    if (now >= state->next_attempt && entry_prepare_token(entry, now) == now &&
        start_fast_forward(state, now))
        return now + 1;
    return entry_tick(component, now);
}

static bool is_straight_pipeline(const ComputeUnit *cu)
{
    FOR_EACH (op, cu->ops, cu->op_count)
        if (op->kind != OP_REQUEST && op->kind != OP_COLLECT && op->kind != OP_IDEAL)
            return false;
    return cu->hardware->timing->node_count == cu->stages->len + 2;
}

void fast_forward_install(ComputeUnit *cu)
{
    if (cu->hardware->kernel->kind != KERNEL_NDRANGE || !is_straight_pipeline(cu))
        return;
    PipelineNode *node = &cu->entry->node;
    node->component.tick = tick_idle_entry;
    Arena *arena = cu->sim->arena;
    FastForward *state = cu->fast_forward = ARENA_NEW(arena, FastForward);
    state->cu = cu;
    state->entry = ARENA_ARRAY(arena, Member, cu->stages->len + 2);
    state->exit = state->entry + cu->stages->len + 1;
    state->op_counts = ARENA_ARRAY(arena, DeferredCount, cu->op_count);
    uint32_t tokens = DISPATCH_BATCH;
    for (Member *member = state->entry; node; member++, node = node->next) {
        *member = (Member){.node = node, .saved_tick = node->component.tick};
        tokens += node->capacity;
        if (node->previous && node->next)
            member->op_deferred_count = &state->op_counts[((PipelineStage *)node)->ops - cu->ops];
    }
    state->ring = queue_new_fixed(arena, tokens);
    for (Member *member = state->entry; member <= state->exit; member++)
        member->node->fifo = state->ring;
}

void fast_forward_synchronize(ComputeUnit *cu)
{
    FastForward *state = cu->fast_forward;
    if (state && state->is_moving)
        stop_fast_forward(state, state->entry, cu->sim->engine->now);
}
