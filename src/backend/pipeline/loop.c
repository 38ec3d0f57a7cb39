/* The header and the exit of a loop.
 *
 * A token that enters becomes an invocation, and waits while its iterations flow through the body.
 * Invocations share the header's issue slots. In a pipelined loop an invocation issues again after
 * the II; in a serial one, when its iteration has reached the exit. An invocation with a trip count
 * of 0 sends one blank iteration, as hardware does, which keeps the tokens in order. */
#include "backend/pipeline/event_source.h"

static LoopInvocation *invocation_new(PipelineLoop *loop, const PipelineToken *parent, Cycle now)
{
    LoopInvocation *invocation = loop->free_invocations;
    if (invocation) {
        loop->free_invocations = invocation->next_free;
    } else {
        invocation = ARENA_NEW(loop->header.cu->sim->arena, LoopInvocation);
        g_ptr_array_add(loop->invocations, invocation);
    }
    *invocation = (LoopInvocation){
        .parent = *parent,
        .root = token_get_root(parent),
        .group = parent->owner->group,
        .idle_slots = loop->speculated_tokens,
        .issuing = true,
        .inside = true,
        .start = now,
    };
    return invocation;
}

static void invocation_recycle(PipelineLoop *loop, LoopInvocation *invocation)
{
    if (invocation->issuing || invocation->inside)
        return;
    invocation->next_free = loop->free_invocations;
    loop->free_invocations = invocation;
}

/* Lets the header admit another invocation. */
static void invocation_dismiss(PipelineLoop *loop, LoopInvocation *invocation, Cycle now)
{
    invocation->issuing = false;
    loop->admitted--;
    if (loop->outer && loop->outer->first_inner == loop) {
        loop->outer->ahead_of_inner--;
        event_source_resume_loop(loop->outer, now);
    }
}

/* For a loop without slots: determines whether `invocation` has issued its last iteration. */
static bool count_iterations(PipelineNode *node, const PipelineLoop *loop,
                             LoopInvocation *invocation, Cycle now)
{
    const Frame *enclosing = invocation->parent.frame;
    while (enclosing->slots[loop->slot] <= invocation->issued_count) {
        if (enclosing->progress > loop->slot) {
            invocation->ended = true;
            break;
        }
        if (!event_source_advance(node, invocation->root, now))
            return false;
    }
    return true;
}

/* Determines `ended` and `upcoming`. On false, the header will be woken. */
static bool resolve_next_iteration(PipelineLoop *loop, LoopInvocation *invocation, Cycle now)
{
    if (!loop->framed)
        return invocation->ended || count_iterations(&loop->header, loop, invocation, now);
    if (!invocation->issued)
        return true;
    if (invocation->issued->progress != FRAME_CLOSED &&
        !event_source_close_iteration(loop, invocation, now))
        return false;
    invocation_follow_link(invocation);
    return true;
}

static void send_iteration(PipelineLoop *loop, LoopInvocation *invocation, Frame *frame, Cycle now)
{
    invocation->in_flight++;
    loop->ahead_of_inner++;
    stall_counters_issue(&loop->header.cu->stalls, now);
    node_send_token(&loop->header, frame, invocation, now);
    if (!loop->is_serial)
        queue_push(&loop->issue_queue,
                   (PipelineToken){NULL, invocation, now + loop->issue_delay_cycles});
}

static void issue_iteration(PipelineLoop *loop, LoopInvocation *invocation, Cycle now)
{
    Frame *frame = loop->framed ? invocation->upcoming : loop->header.cu->hardware->blank;
    invocation->issued = loop->framed ? frame : NULL;
    invocation->issued_count++;
    invocation->work += loop->weight;
    loop->result.iterations++;
    send_iteration(loop, invocation, frame, now);
}

typedef enum {
    SLOT_USED,
    SLOT_BLOCKED, /* The header will be woken. */
    SLOT_FREE,    /* The invocation has ended, and another may use the slot. */
} SlotUse;

static SlotUse use_issue_slot(PipelineLoop *loop, Cycle now)
{
    LoopInvocation *invocation = queue_get_front(&loop->issue_queue)->owner;
    if (!resolve_next_iteration(loop, invocation, now))
        return SLOT_BLOCKED;
    if (!invocation->ended) {
        if (!node_can_send(&loop->header))
            return SLOT_BLOCKED;
        loop->issue_queue.head++;
        issue_iteration(loop, invocation, now);
        return SLOT_USED;
    }
    loop->issue_queue.head++;
    if (invocation->idle_slots > 0) {
        invocation->idle_slots--;
        queue_push(&loop->issue_queue,
                   (PipelineToken){NULL, invocation, now + loop->issue_delay_cycles});
        return SLOT_USED;
    }
    invocation_dismiss(loop, invocation, now);
    invocation_recycle(loop, invocation);
    return SLOT_FREE;
}

static SlotUse admit_invocation(PipelineLoop *loop, Cycle now)
{
    PipelineNode *header = &loop->header;
    const PipelineToken *parent = queue_get_front(&header->fifo);
    const Frame *enclosing = parent->frame;
    while (!enclosing->slots[loop->slot] && enclosing->progress <= loop->slot)
        if (!event_source_advance(header, token_get_root(parent), now))
            return SLOT_BLOCKED;
    if (!node_can_send(header))
        return SLOT_BLOCKED;

    LoopInvocation *invocation = invocation_new(loop, parent, now);
    node_pop_token(header, now);
    loop->admitted++;
    if (loop->inside++ == 0 && loop->is_serial && !loop->has_barrier)
        wait_begin(&header->cu->stalls, &loop->recurrence, now);
    if (enclosing->slots[loop->slot]) {
        invocation->upcoming =
            loop->framed ? (Frame *)(uintptr_t)enclosing->slots[loop->slot] : NULL;
        loop->result.invocations++;
        issue_iteration(loop, invocation, now);
    } else {
        invocation->ended = true;
        send_iteration(loop, invocation, header->cu->hardware->blank, now);
    }
    return SLOT_USED;
}

Cycle loop_header_tick(Component *component, Cycle now)
{
    PipelineLoop *loop = (PipelineLoop *)component;
    if (loop->deferred)
        return NEVER;
    SlotUse use = SLOT_FREE;
    while (use == SLOT_FREE && queue_get_ready_cycle(&loop->issue_queue) <= now)
        use = use_issue_slot(loop, now);
    if (use == SLOT_FREE && loop_get_admission_cycle(loop) <= now)
        use = admit_invocation(loop, now);

    Cycle next_issue = queue_get_ready_cycle(&loop->issue_queue);
    if (!loop->is_serial) {
        if (next_issue > now && next_issue != NEVER &&
            (next_issue > now + 1 || loop->header.cu->stalls.charged_until <= now))
            wait_begin(&loop->header.cu->stalls, &loop->interval, now);
        else
            wait_end(&loop->header.cu->stalls, &loop->interval, now);
    }
    if (use == SLOT_BLOCKED)
        return next_issue > now ? next_issue : NEVER;
    return MAX(MIN(next_issue, loop_get_admission_cycle(loop)), now + 1);
}

static void exit_invocation(LoopExit *exit, LoopInvocation *invocation, Cycle now)
{
    PipelineLoop *loop = exit->loop;
    node_send_token(&exit->node, invocation->parent.frame, invocation->parent.owner, now);
    invocation->inside = false;
    invocation->parent.owner->work += invocation->work;
    if (--loop->inside == 0)
        wait_end(&loop->header.cu->stalls, &loop->recurrence, now);
    if (loop->is_serial) {
        invocation_dismiss(loop, invocation, now);
        if (queue_get_count(&loop->header.fifo) > 0)
            component_wake(&loop->header.component, now);
    }
    invocation_recycle(loop, invocation);
}

Cycle loop_exit_tick(Component *component, Cycle now)
{
    LoopExit *exit = (LoopExit *)component;
    PipelineNode *node = &exit->node;
    Cycle ready = queue_get_ready_cycle(&node->fifo);
    if (ready > now)
        return ready;

    PipelineLoop *loop = exit->loop;
    Frame *frame = queue_get_front(&node->fifo)->frame;
    LoopInvocation *invocation = queue_get_front(&node->fifo)->owner;
    if (!event_source_reach(node, frame, FRAME_CLOSED, invocation->root, now))
        return NEVER;
    if (invocation->issued == frame)
        invocation_follow_link(invocation);
    if (!loop->framed && !invocation->ended && invocation->in_flight == 1 &&
        !count_iterations(node, loop, invocation, now))
        return NEVER;

    /* Iterations may overtake each other in an inner loop, so the last out need not be the last. */
    bool is_last_out = invocation->ended && invocation->in_flight == 1;
    if (is_last_out && !node_can_send(node))
        return NEVER;
    invocation->in_flight--;
    invocation->mark = (WorkMark){now + node->cu->sim->skipped_cycles, invocation->work,
                                  invocation->mark.finished + 1};
    if (frame != node->cu->hardware->blank)
        frame_release(&node->cu->job->stream->pools[loop->design->index + 1], frame);
    event_source_resume_loop(loop, now);
    if (is_last_out) {
        exit_invocation(exit, invocation, now);
    } else if (loop->is_serial) {
        queue_push(&loop->issue_queue,
                   (PipelineToken){NULL, invocation, now + loop->issue_delay_cycles});
        component_wake(&loop->header.component, now);
    }
    return node_pop_token(node, now);
}
