/* The nodes that handle whole work-groups: the kernel's entry, its barriers and its exit. */
#include "backend/pipeline/event_source.h"
#include "backend/pipeline/launches.h"

static WorkGroup *group_begin(Entry *entry, KernelJob *job, Cycle now)
{
    WorkGroup *group = entry->free_groups;
    if (group) {
        entry->free_groups = group->next_free;
    } else {
        group = ARENA_NEW(job->sim->arena, WorkGroup);
        group->invocation.group = group;
        queue_init(&group->gathered, job->sim->arena, 1);
    }
    EventStream *stream = job->stream;
    group->handle = stream->methods->begin_group(stream, job->next_group++);
    group->tokens_to_begin = job->group_tokens;
    group->tokens_out = 0;
    group->invocation.work = job->group_tokens;
    job->next_offer = now + 1;
    entry->groups_inside++;
    return group;
}

/* Compute units tick in order, so a group goes to the lowest-numbered one that can accept it. */
Cycle entry_find_group(Entry *entry, Cycle now)
{
    ComputeUnit *cu = entry->node.cu;
    KernelJob *job = cu->job;
    if (entry->group)
        return now;
    if (!job || job->next_group == job->groups)
        return NEVER;
    if (entry->max_groups > 0 && entry->groups_inside == entry->max_groups) {
        if (job->kernel->kind == KERNEL_NDRANGE)
            wait_begin(&cu->stalls, &entry->wait, now);
        return NEVER;
    }
    if (job->next_offer > now)
        return job->next_offer;
    entry->group = group_begin(entry, job, now);
    return now;
}

void entry_begin_batch(Entry *entry)
{
    KernelJob *job = entry->node.cu->job;
    EventStream *stream = job->stream;
    WorkGroup *group = entry->group;
    entry->batch_count = stream->methods->begin_tokens(stream, group->handle, entry->batch,
                                                       MIN(group->tokens_to_begin, DISPATCH_BATCH));
    entry->batch_next = 0;
    entry->has_open_frames |= entry->batch[entry->batch_count - 1]->progress != FRAME_CLOSED;
    group->tokens_to_begin -= entry->batch_count;
    job->tokens_issued += entry->batch_count;
}

inline Cycle entry_prepare_token(Entry *entry, Cycle now)
{
    Cycle due = entry->group ? now : entry_find_group(entry, now);
    if (!entry->group)
        return due;
    if (!node_can_send(&entry->node))
        return NEVER;
    if (entry->batch_next == entry->batch_count)
        entry_begin_batch(entry);
    return now;
}

Cycle entry_tick(Component *component, Cycle now)
{
    Entry *entry = (Entry *)component;
    Cycle due = entry_prepare_token(entry, now);
    if (due != now)
        return due;
    stall_counters_issue(&entry->node.cu->stalls, now);
    node_send_token(&entry->node, entry->batch[entry->batch_next], &entry->group->invocation, now);
    entry_consume_tokens(entry, 1);
    return now + 1;
}

static bool barrier_take(Barrier *barrier, const PipelineToken *token, Cycle now)
{
    ComputeUnit *cu = barrier->node.cu;
    WorkGroup *group = token->owner->group;
    if (!token->frame->slots[barrier->design->slot]) {
        queue_push(&barrier->released, *token);
        return true;
    }
    if (group->tokens_out > 0 || (group->barrier && group->barrier != barrier)) {
        sim_fail_divergence(cu, barrier->design,
                            group->barrier ? "wait at another" : "have left the kernel");
        return false;
    }
    wait_begin(&cu->stalls, &barrier->wait, now);
    barrier->held++;
    group->barrier = barrier;
    queue_push(&group->gathered, *token);
    if (queue_get_count(&group->gathered) < cu->job->group_tokens)
        return true;

    barrier->held -= queue_get_count(&group->gathered);
    for (; queue_get_count(&group->gathered) > 0; group->gathered.head++)
        queue_push(&barrier->released, *queue_get_front(&group->gathered));
    group->barrier = NULL;
    return true;
}

/* A barrier has capacity for every group in flight, so it never refuses a token. */
static bool barrier_receive(Barrier *barrier, Cycle now)
{
    PipelineNode *node = &barrier->node;
    const PipelineToken *token = queue_get_front(&node->fifo);
    uint32_t slot = barrier->design->slot;
    if (!event_source_reach(node, token->frame, slot + UINT64_C(1), token_get_root(token), now) ||
        !barrier_take(barrier, token, now))
        return false;
    node_pop_token(node, now);
    return true;
}

Cycle barrier_tick(Component *component, Cycle now)
{
    Barrier *barrier = (Barrier *)component;
    PipelineNode *node = &barrier->node;
    bool stuck = queue_get_ready_cycle(&node->fifo) <= now && !barrier_receive(barrier, now);
    Cycle next = stuck ? NEVER : MAX(queue_get_ready_cycle(&node->fifo), now + 1);
    if (queue_get_count(&barrier->released) == 0 || !node_can_send(node))
        return next;

    const PipelineToken *token = queue_get_front(&barrier->released);
    node_send_token(node, token->frame, token->owner, now);
    barrier->released.head++;
    if (queue_get_count(&barrier->released) > 0)
        return now + 1;
    if (barrier->held == 0)
        wait_end(&node->cu->stalls, &barrier->wait, now);
    return next;
}

void group_end(ComputeUnit *cu, WorkGroup *group, Cycle now)
{
    Entry *entry = cu->entry;
    EventStream *stream = cu->job->stream;
    stream->methods->end_group(stream, group->handle);
    group->next_free = entry->free_groups;
    entry->free_groups = group;
    entry->groups_inside--;
    cu->job->groups_done++;
    cu->job->group_work = group->invocation.work;
    stall_counters_settle(&cu->stalls, now);
    wait_end(&cu->stalls, &entry->wait, now);
    component_wake(&entry->node.component, now);
}

static Cycle drain_stores(Exit *exit, Cycle now)
{
    ComputeUnit *cu = exit->node.cu;
    GPtrArray *stores = cu->hardware->stores;
    bool drained = true;
    for (uint32_t i = 0; i < stores->len; i++)
        drained &= lsu_drain(g_ptr_array_index(stores, i), &exit->node.component, now);
    if (!drained) {
        wait_begin(&cu->stalls, &exit->wait, now);
        return NEVER;
    }
    wait_end(&cu->stalls, &exit->wait, now);
    exit->draining = false;
    job_finish(cu->job, now);
    return NEVER;
}

Cycle exit_tick(Component *component, Cycle now)
{
    Exit *exit = (Exit *)component;
    PipelineNode *node = &exit->node;
    Cycle ready = queue_get_ready_cycle(&node->fifo);
    if (ready > now)
        return exit->draining ? drain_stores(exit, now) : ready;

    KernelJob *job = node->cu->job;
    Frame *frame = queue_get_front(&node->fifo)->frame;
    WorkGroup *group = queue_get_front(&node->fifo)->owner->group;
    if (!event_source_reach(node, frame, FRAME_CLOSED, frame, now))
        return NEVER;
    if (group->barrier) {
        sim_fail_divergence(node->cu, group->barrier->design, "have left the kernel");
        return NEVER;
    }
    frame_release(&job->stream->pools[0], frame);
    Cycle next = node_pop_token(node, now);
    if (++group->tokens_out < job->group_tokens)
        return next;
    group_end(node->cu, group, now);
    exit->draining = job->groups_done == job->groups;
    return exit->draining ? drain_stores(exit, now) : next;
}
