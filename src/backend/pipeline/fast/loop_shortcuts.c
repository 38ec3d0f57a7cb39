/* Shortcuts for a loop whose body contains no node. Only its last iteration can stall, so the
 * iterations that are known to have a successor need no token. */
#include "backend/pipeline/fast/fast_paths.h"

struct LoopShortcut {
    /* Serial loop: invocations whose current iteration has no token, by their next issue cycle. All
     * are later than those in PipelineLoop.issue_queue. */
    TokenQueue bypassed;
    uint32_t period_cycles; /* Between the iterations of an invocation. */
    Cycle start, end;       /* Pipelined loop: the skipped iterations issue in this range. */
};

/* Returns how many more iterations of `invocation` execution has begun than have issued. */
static inline uint64_t count_known_iterations(const PipelineLoop *loop,
                                              const LoopInvocation *invocation)
{
    return invocation->parent.frame->slots[loop->slot] - invocation->issued_count;
}

/* `count` is negative to undo earlier calls. */
static void add_skipped_iterations(PipelineLoop *loop, int64_t count)
{
    PipelineToken *next = queue_get_front(&loop->issue_queue);
    next->owner->issued_count += (uint64_t)count;
    next->owner->work += (uint64_t)count * loop->weight;
    loop->result.iterations += (uint64_t)count;
    loop->shortcut->end = next->ready += (uint64_t)count * loop->shortcut->period_cycles;
}

/* After an issue, skips to the last known iteration of an invocation that is alone in the loop. */
static Cycle tick_pipelined_header(Component *component, Cycle now)
{
    PipelineLoop *loop = (PipelineLoop *)component;
    LoopShortcut *skip = loop->shortcut;
    if (now < skip->end)
        return skip->end;
    Cycle due = loop_header_tick(component, now);
    if (loop->inside != 1 || queue_get_ready_cycle(&loop->issue_queue) != now + skip->period_cycles)
        return due;
    const LoopInvocation *invocation = queue_get_front(&loop->issue_queue)->owner;
    uint64_t count = count_known_iterations(loop, invocation);
    if (count < 3)
        return due;
    StallCounters *stalls = &loop->header.cu->stalls;
    skip->start = now + skip->period_cycles;
    add_skipped_iterations(loop, (int64_t)count - 1);
    stalls->skipped_until = MAX(stalls->skipped_until, skip->end);
    return skip->end;
}

void loop_shortcuts_synchronize(PipelineLoop *loop)
{
    const LoopShortcut *skip = loop->shortcut;
    Cycle now = loop->header.component.engine->now;
    if (!skip || skip->end <= now)
        return;
    add_skipped_iterations(loop, -(int64_t)((skip->end - now) / skip->period_cycles));
    component_wake(&loop->header.component, skip->end);
}

/* Counts the cycles from `from` to `to` - 1 in which a skipped iteration issues, one at a time. */
static uint64_t enumerate_issues(const ComputeUnit *cu, Cycle from, Cycle to)
{
    for (uint64_t count = 0;; count++) {
        Cycle first = to;
        for (size_t i = 0; i < cu->hardware->kernel->loop_count; i++) {
            const LoopShortcut *skip = cu->loops[i]->shortcut;
            if (skip && skip->start <= from && from < skip->end)
                first = MIN(first, from + (skip->end - from) % skip->period_cycles);
        }
        if (first == to)
            return count;
        from = first + 1;
    }
}

/* Between the starts and ends of skips, the issues repeat with the product of their IIs. */
static uint64_t count_skipped_issues(const void *context, Cycle from, Cycle to)
{
    const ComputeUnit *cu = context;
    uint64_t count = 0;
    for (Cycle end = to, period = 1; from < to; from = end, end = to, period = 1) {
        for (size_t i = 0; i < cu->hardware->kernel->loop_count; i++) {
            const LoopShortcut *skip = cu->loops[i]->shortcut;
            if (!skip || skip->end <= from)
                continue;
            end = MIN(end, skip->start > from ? skip->start : skip->end);
            period *= period <= to - from ? skip->period_cycles : 1;
        }
        uint64_t repeat_count = (end - from) / period;
        count += repeat_count ? repeat_count * enumerate_issues(cu, from, from + period) : 0;
        count += enumerate_issues(cu, from + repeat_count * period, end);
    }
    return count;
}

/* An iteration may bypass the FIFO only while no token in it has stalled at the exit. */
static inline bool may_bypass(const PipelineLoop *loop, Cycle now)
{
    return queue_get_ready_cycle(&loop->header.next->fifo) >= now;
}

/* Issues the next iteration of the first invocation in `bypassed`, if that also needs no token. */
static inline bool reissue_bypassed(const PipelineLoop *loop, TokenQueue *bypassed, Cycle now)
{
    if (queue_get_ready_cycle(bypassed) > now)
        return false;
    LoopInvocation *invocation = queue_get_front(bypassed)->owner;
    if (count_known_iterations(loop, invocation) < 2)
        return false;
    invocation->issued_count++;
    invocation->work += loop->weight;
    bypassed->head++;
    bypassed->tokens[bypassed->tail++ & bypassed->mask] =
        (PipelineToken){NULL, invocation, now + loop->shortcut->period_cycles};
    return true;
}

static bool unbypass_due_invocation(PipelineLoop *loop, Cycle due)
{
    TokenQueue *bypassed = &loop->shortcut->bypassed;
    if (queue_get_ready_cycle(bypassed) > due)
        return false;
    queue_push(&loop->issue_queue, *queue_get_front(bypassed));
    bypassed->head++;
    return true;
}

/* Runs the general tick, and takes back the token of an iteration that needs none. */
G_GNUC_NO_INLINE static Cycle issue_and_bypass(PipelineLoop *loop, Cycle now)
{
    TokenQueue *fifo = &loop->header.next->fifo;
    uint32_t tail = fifo->tail;
    if (queue_get_count(&loop->issue_queue) == 0)
        unbypass_due_invocation(loop, now);
    Cycle due = loop_header_tick(&loop->header.component, now);
    LoopInvocation *invocation = fifo->tail != tail ? fifo->tokens[tail & fifo->mask].owner : NULL;
    if (invocation && may_bypass(loop, now) && count_known_iterations(loop, invocation) > 0) {
        fifo->tail--;
        invocation->in_flight--;
        queue_push(&loop->shortcut->bypassed,
                   (PipelineToken){NULL, invocation, now + loop->shortcut->period_cycles});
    }
    return due;
}

static Cycle tick_serial_header(Component *component, Cycle now)
{
    PipelineLoop *loop = (PipelineLoop *)component;
    TokenQueue *bypassed = &loop->shortcut->bypassed;
    Cycle due;
    if (queue_get_count(&loop->issue_queue) == 0 && reissue_bypassed(loop, bypassed, now)) {
        loop->result.iterations++;
        stall_counters_issue(&loop->header.cu->stalls, now);
        due = loop_get_admission_cycle(loop);
    } else {
        due = issue_and_bypass(loop, now);
        if (queue_get_count(&loop->issue_queue) > 0)
            return due;
    }
    return MAX(MIN(due, queue_get_ready_cycle(bypassed)), now + 1);
}

static Cycle tick_serial_header_batch(Component *component, Cycle now, Cycle last)
{
    PipelineLoop *loop = (PipelineLoop *)component;
    StallCounters *stalls = &loop->header.cu->stalls;
    if (stalls->charged_until != now || queue_get_count(&loop->issue_queue) > 0)
        return now;
    TokenQueue bypassed = loop->shortcut->bypassed;
    Cycle cycle = now;
    while (cycle < last && engine_is_quiet(component->engine, cycle) &&
           queue_get_count(&bypassed) > 1 &&
           bypassed.tokens[(bypassed.head + 1) & bypassed.mask].ready <= cycle + 1 &&
           reissue_bypassed(loop, &bypassed, cycle))
        cycle++;
    loop->shortcut->bypassed = bypassed;
    loop->result.iterations += cycle - now;
    stall_counters_issue_until(stalls, cycle);
    return cycle;
}

/* Gives each bypassing iteration its token in `fifo`, so that it stalls behind the front one. */
static void restore_tokens(PipelineLoop *loop, TokenQueue *fifo, Cycle now)
{
    while (unbypass_due_invocation(loop, now))
        continue;
    for (TokenQueue *bypassed = &loop->shortcut->bypassed; queue_get_count(bypassed) > 0;) {
        PipelineToken token = bypassed->tokens[bypassed->head++ & bypassed->mask];
        token.frame = loop->header.cu->hardware->blank;
        token.ready -= loop->issue_delay_cycles;
        token.owner->in_flight++;
        uint32_t index = fifo->tail++;
        for (; fifo->tokens[(index - 1) & fifo->mask].ready > token.ready; index--)
            fifo->tokens[index & fifo->mask] = fifo->tokens[(index - 1) & fifo->mask];
        fifo->tokens[index & fifo->mask] = token;
    }
}

static Cycle tick_serial_exit(Component *component, Cycle now)
{
    LoopExit *exit = (LoopExit *)component;
    TokenQueue *fifo = &exit->node.fifo;
    if (queue_get_ready_cycle(fifo) > now)
        return queue_get_ready_cycle(fifo);
    PipelineLoop *loop = exit->loop;
    const LoopInvocation *invocation = queue_get_front(fifo)->owner;
    bool is_last = invocation->parent.frame->progress > loop->slot &&
                   count_known_iterations(loop, invocation) == 0;
    /* Any other iteration joins the issue queue, behind those that have already returned. */
    while (!is_last && unbypass_due_invocation(loop, now))
        continue;
    Cycle due = loop_exit_tick(component, now);
    if (queue_get_ready_cycle(fifo) <= now)
        restore_tokens(loop, fifo, now);
    return due;
}

void loop_shortcuts_install(PipelineLoop *loop)
{
    ComputeUnit *cu = loop->header.cu;
    PipelineNode *exit = loop->header.next;
    if (loop->framed || exit->component.tick != loop_exit_tick ||
        (!loop->is_serial && loop->max_invocations > 1))
        return;
    loop->shortcut = ARENA_NEW(cu->sim->arena, LoopShortcut);
    loop->shortcut->period_cycles = loop->issue_delay_cycles;
    if (loop->is_serial) {
        loop->shortcut->period_cycles += exit->latency_cycles;
        queue_init(&loop->shortcut->bypassed, cu->sim->arena, 1);
        loop->header.component.tick = tick_serial_header;
        exit->component.tick = tick_serial_exit;
        engine_set_batch_tick(&loop->header.component, tick_serial_header_batch);
    } else {
        loop->header.component.tick = tick_pipelined_header;
        cu->stalls.count_skipped_issues = count_skipped_issues;
        cu->stalls.context = cu;
    }
}
