/* A launch as an EventStream: creates its work-items, and resumes them on the simulator's request.
 *
 * A work-item that can suspend is a coroutine, so only the ones in flight exist, and each runs just
 * ahead of its token. A barrier is only a suspension: the simulator requests later events once the
 * group has arrived. The lanes of a bundle share its frames and have the same loops and barriers,
 * so they suspend at the same point. */
#include "exec/checker/dependence_checker.h"
#include "exec/range/groups.h"
#include "model/frame_pool.h"

/* Limits on how far a producer runs ahead for a consumer whose channel is empty. */
constexpr int RUN_AHEAD_STEPS = 16;
constexpr int RUN_AHEAD_BYTES = 1 << 20;
constexpr int PAIR_BYTES = 2 * sizeof(uint64_t);

static void register_producer(KernelRun *run)
{
    const HwKernel *hw = run->kernel->layout->hw;
    FOR_EACH (op, hw->ops, hw->op_count)
        if (op->kind == HW_CHANNEL_WRITE)
            run->executor->queues[op->channel]->producer = run;
}

static void *begin_group(EventStream *stream, uint64_t index)
{
    KernelRun *run = (KernelRun *)stream;
    Arena *arena = run->executor->arena;
    if (index == 0)
        register_producer(run);
    if (!run->kernel->distances)
        run->kernel->distances =
            ARENA_ARRAY(arena, LoopDistances, run->kernel->layout->design->loop_count);
    stream->distances = run->kernel->distances;
    WorkGroup *group = run->free_groups;
    if (group) {
        run->free_groups = group->next_free;
    } else {
        group = ARENA_NEW(arena, WorkGroup);
        group->storage = arena_alloc(arena, run->group_capacity_bytes, 1);
    }
    for (int d = 0; d < 3; d++) {
        group->id[d] = index % run->group_count[d];
        index /= run->group_count[d];
        group->next_local_id[d] = 0;
    }
    return group;
}

static void end_group(EventStream *stream, void *handle)
{
    KernelRun *run = (KernelRun *)stream;
    WorkGroup *group = handle;
    group->next_free = run->free_groups;
    run->free_groups = group;
    checker_end_group(run->checker);
}

static inline void take_next_item(Worker *worker, const KernelRun *run, WorkGroup *group)
{
    uint64_t *next = group->next_local_id;
    for (int d = 0; d < 3; d++) {
        worker->local_id[d] = next[d];
        worker->global_id[d] = run->global_offset[d] + group->id[d] * run->local_size[d] + next[d];
    }
    if (++next[0] < run->local_size[0])
        return;
    next[0] = 0;
    if (++next[1] < run->local_size[1])
        return;
    next[1] = 0;
    next[2]++;
}

static inline Frame *take_root_frame(KernelRun *run)
{
    Frame *root = frame_take(&run->stream.pools[0], run->executor->arena);
    root->progress = 0;
    /* Most root frames have few slots, for which a call of memset costs more than the stores. */
    size_t bytes = run->stream.pools[0].frame_bytes - sizeof *root;
    if (bytes >= PAIR_BYTES && bytes <= 2 * (size_t)PAIR_BYTES) {
        memset(root->slots, 0, PAIR_BYTES);
        memset((char *)root->slots + bytes - PAIR_BYTES, 0, PAIR_BYTES);
    } else {
        memset(root->slots, 0, bytes);
    }
    return root;
}

/* Earlier lanes may have closed the frame, but the simulator must resume it to see the fault. */
static void reopen_root(Frame *root)
{
    if (root->progress == FRAME_CLOSED)
        root->progress = 0;
}

static Worker *worker_new(KernelRun *run)
{
    KernelState *kernel = run->kernel;
    Worker *worker = kernel->free_workers;
    if (worker)
        kernel->free_workers = worker->next;
    else
        worker = ARENA_NEW(run->executor->arena, Worker);
    worker->run = run;
    worker->state = WORKER_NEW;
    return worker;
}

static size_t begin_coroutines(KernelRun *run, WorkGroup *group, Frame **frames, size_t count)
{
    const DesignKernel *design = run->kernel->layout->design;
    for (size_t i = 0; i < count; i++) {
        Worker *first = NULL, **link = &first;
        frames[i] = take_root_frame(run);
        for (uint32_t lane = 0; lane < design->simd_lanes; lane++) {
            Worker *worker = *link = worker_new(run);
            worker->group = group;
            worker->root = frames[i];
            worker->lane = lane;
            take_next_item(worker, run, group);
            link = &worker->next;
        }
        *link = NULL;
        frames[i]->next = (Frame *)first;
        if (design->kind != KERNEL_NDRANGE)
            run->task = first;
    }
    return count;
}

static size_t call_work_items(KernelRun *run, WorkGroup *group, Frame **frames, size_t count)
{
    const KernelLayout *layout = run->kernel->layout;
    if (!run->kernel->storage)
        run->kernel->storage = arena_alloc(run->executor->arena, layout->private_bytes, 1);
    Worker worker = {.run = run, .group = group, .storage = run->kernel->storage};
    uint64_t lanes = layout->design->simd_lanes, left_in_row = 0;
    for (size_t i = 0; i < count; i++) {
        frames[i] = worker.root = take_root_frame(run);
        for (worker.lane = 0; worker.lane < lanes && !run->has_faulted; worker.lane++) {
            if (left_in_row > 1) { /* Only the ids of dimension 0 move. */
                left_in_row--;
                worker.global_id[0]++;
                worker.local_id[0] = group->next_local_id[0]++;
            } else {
                take_next_item(&worker, run, group);
                left_in_row = run->local_size[0] - worker.local_id[0] - 1;
            }
            layout->code(&worker);
        }
        if (run->has_faulted) {
            reopen_root(frames[i]);
            return i + 1;
        }
    }
    return count;
}

static size_t begin_tokens(EventStream *stream, void *group, Frame **frames, size_t count)
{
    KernelRun *run = (KernelRun *)stream;
    if (run->kernel->layout->may_suspend)
        return begin_coroutines(run, group, frames, count);
    /* A plain call cannot suspend at a shared access, so it is made only when its token issues. */
    return call_work_items(run, group, frames, run->ordered_arguments ? 1 : count);
}

static void worker_main(void *data)
{
    Worker *worker = data;
    worker->run->kernel->layout->code(worker);
    worker_suspend(worker, WORKER_DONE);
}

static bool worker_start(Worker *worker)
{
    KernelState *kernel = worker->run->kernel;
    char *block = stack_allocate(&kernel->stacks);
    if (!block) {
        run_fail_allocation(worker, kernel->layout->design->signature->location,
                            "the host has no memory left for the stacks of the work-items in "
                            "flight; check `ulimit -v`");
        return false;
    }
    worker->storage = block + kernel->layout->stack_bytes;
    worker->fiber = fiber_new(worker->storage, worker_main, worker);
    return true;
}

/* Resumes each lane once. A lane that finishes releases its stack for the next. */
static void resume_bundle(KernelRun *run, Worker *first)
{
    KernelState *kernel = run->kernel;
    Worker *last = first;
    for (Worker *worker = first; worker && !run->has_faulted; worker = worker->next) {
        if (worker->state == WORKER_NEW && !worker_start(worker))
            break;
        fiber_switch(&worker->caller, worker->fiber);
        if (worker->state == WORKER_DONE)
            stack_release(&kernel->stacks, worker->storage - kernel->layout->stack_bytes);
        last = worker;
    }
    if (run->has_faulted) {
        reopen_root(first->root);
    } else if (first->state == WORKER_DONE) {
        last->next = kernel->free_workers;
        kernel->free_workers = first;
        run->task = NULL;
    }
}

static StreamStatus resume_worker(KernelRun *run, Worker *worker);

static bool can_run_ahead(const KernelRun *run)
{
    return run && run->task && !run->is_running && !run->is_starved && !run->has_faulted &&
           !run->stream.awaits_poll && stream_get_buffered_bytes(&run->stream) < RUN_AHEAD_BYTES;
}

static bool run_producer(ValueQueue *queue)
{
    for (int i = 0; i < RUN_AHEAD_STEPS; i++) {
        if (queue->read < queue->written || !can_run_ahead(queue->producer))
            break;
        resume_worker(queue->producer, queue->producer->task);
    }
    return queue->read < queue->written;
}

static StreamStatus resume_worker(KernelRun *run, Worker *worker)
{
    run->is_running = true;
    run->is_starved = worker->state == WORKER_AWAITING && !run_producer(worker->awaited);
    if (run->is_starved) {
        worker->awaited->starved = run;
    } else {
        resume_bundle(run, worker);
        run->stream.awaits_site = worker->state == WORKER_AWAITING_SITE;
        run->stream.awaits_poll = worker->state == WORKER_POLLING ||
                                  worker->state == WORKER_SYNCHRONIZING || run->stream.awaits_site;
        run->stream.at_barrier = worker->state == WORKER_AT_BARRIER;
        run->blocked =
            worker->state == WORKER_POLLING || worker->state == WORKER_AWAITING ? worker : NULL;
    }
    run->is_running = false;
    return run->is_starved ? STREAM_STARVED : STREAM_MOVED;
}

static StreamStatus advance_stream(EventStream *stream, Frame *root)
{
    KernelRun *run = (KernelRun *)stream;
    if (run->has_faulted)
        return STREAM_FAULT;
    return resume_worker(run, run->blocked ? run->blocked : (Worker *)root->next);
}

static void flush_printed_text(EventStream *stream, uint64_t length)
{
    KernelRun *run = (KernelRun *)stream;
    length = MIN(length, run->text->len);
    if (length <= run->printed_bytes)
        return;
    g_string_append_len(run->executor->printed, run->text->str + run->printed_bytes,
                        (gssize)(length - run->printed_bytes));
    run->printed_bytes = length;
}

const StreamMethods run_methods = {begin_group,    begin_tokens,       end_group,
                                   advance_stream, flush_printed_text, range_analyze_groups};
