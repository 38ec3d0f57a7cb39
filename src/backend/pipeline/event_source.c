/* Execution is sequential, so an outer loop learns of its next iteration only after all the inner
 * loops of this one have run. Hardware issues it at once, but that matters only if the first inner
 * loop would otherwise stand idle. Hence two budgets: a small one, which hides the latency before
 * the inner loop, and a large one for when that loop is idle, e.g. a sibling is busy. */
#include "backend/pipeline/event_source.h"

typedef struct {
    uint64_t bytes;
    uint32_t steps; /* Loops without slots take time but no bytes. */
} Budget;

static const Budget small_budget = {UINT64_C(256) << 10, 16};
static const Budget large_budget = {UINT64_C(256) << 20, 1 << 16};

static bool client_poll(void *client, uint32_t channel, bool is_write, uint64_t ordinal)
{
    KernelJob *job = client;
    Sim *sim = job->sim;
    bool done = channel_poll(&sim->channels[channel], is_write, ordinal, sim->engine->now);
    job->refused_polls += !done;
    return done;
}

static void client_wake(void *client)
{
    KernelJob *job = client;
    Cycle now = job->sim->engine->now;
    job->is_starved = false;
    for (uint32_t i = 0; i < job->starved->len; i++) {
        PipelineNode *node = g_ptr_array_index(job->starved, i);
        node->starved = false;
        wait_end(&node->cu->stalls, &node->cu->lookahead, now);
        component_wake(&node->component, now);
    }
    g_ptr_array_set_size(job->starved, 0);
}

void event_source_connect(KernelJob *job)
{
    static const StreamClient methods = {client_poll, client_wake};
    job->stream->client_methods = &methods;
    job->stream->client = job;
}

void event_source_resume_loop(PipelineLoop *loop, Cycle now)
{
    if (!loop->deferred)
        return;
    loop->deferred = false;
    g_ptr_array_remove(loop->header.cu->job->deferred, loop);
    wait_end(&loop->header.cu->stalls, &loop->lookahead, now);
    component_wake(&loop->header.component, now);
}

bool event_source_execute(KernelJob *job, Frame *root)
{
    EventStream *stream = job->stream;
    StreamStatus status = stream->methods->advance(stream, root);
    if (status == STREAM_FAULT) {
        stream->methods->print(stream, UINT64_MAX);
        sim_fail(job->sim, RUN_FAULT, stream->failure);
    }
    return status == STREAM_MOVED;
}

bool event_source_advance(PipelineNode *node, Frame *root, Cycle now)
{
    KernelJob *job = node->cu->job;
    if (!job->is_starved && event_source_execute(job, root)) {
        while (job->deferred->len > 0)
            event_source_resume_loop(g_ptr_array_index(job->deferred, 0), now);
        return true;
    }
    job->is_starved = true;
    if (!node->starved) {
        node->starved = true;
        g_ptr_array_add(job->starved, node);
        wait_begin(&node->cu->stalls, &node->cu->lookahead, now);
    }
    return false;
}

static bool may_run_ahead(const PipelineLoop *loop, const Frame *frame, uint32_t steps,
                          bool inner_is_idle)
{
    const EventStream *stream = loop->header.cu->job->stream;
    /* An inner loop makes its own calls, each in a separate cycle. */
    if (stream->awaits_poll)
        return inner_is_idle && !stream->awaits_site && !loop->slot_is_loop[frame->progress];
    Budget budget = inner_is_idle ? large_budget : small_budget;
    return steps < budget.steps && stream_get_buffered_bytes(stream) < budget.bytes;
}

bool event_source_close_iteration(PipelineLoop *loop, LoopInvocation *invocation, Cycle now)
{
    const Frame *frame = invocation->issued;
    const EventStream *stream = loop->header.cu->job->stream;
    bool inner_is_idle =
        !loop->first_inner || loop->ahead_of_inner < loop->first_inner->design->invocations;
    for (uint32_t steps = 0; frame->progress != FRAME_CLOSED; steps++) {
        if (loop->first_inner ? !may_run_ahead(loop, frame, steps, inner_is_idle)
                              : stream->awaits_site) {
            loop->deferred = true;
            g_ptr_array_add(loop->header.cu->job->deferred, loop);
            if (inner_is_idle)
                wait_begin(&loop->header.cu->stalls, &loop->lookahead, now);
            return false;
        }
        if (!event_source_advance(&loop->header, invocation->root, now))
            return false;
    }
    return true;
}
