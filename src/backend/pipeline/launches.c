#include "backend/pipeline/launches.h"

#include <math.h>

#include "backend/pipeline/event_source.h"
#include "backend/pipeline/report.h"

static void job_start(KernelJob *job)
{
    Hardware *hardware = job->hardware;
    Cycle now = job->sim->engine->now;
    g_assert(!hardware->busy);
    job->state = JOB_RUNNING;
    job->engine_start = now;
    job->gap_cycles = now - MIN(now, hardware->finish_cycle);
    job->result.start_cycle = sim_get_time(job->sim);
    job->result.launch = hardware->launches++;
    hardware->busy = true;
    event_source_connect(job);
    FOR_EACH (cu, hardware->cus, hardware->cu_count) {
        cu->job = job;
        stall_counters_open(&cu->stalls, now);
        for (size_t i = 0; i < job->kernel->loop_count; i++)
            cu->loops[i]->result = (LoopResult){0};
        FOR_EACH (op, cu->ops, cu->op_count)
            op->requests = op->refusals = 0;
        component_wake(&cu->entry->node.component, now);
    }
}

void job_finish(KernelJob *job, Cycle now)
{
    Cycle end = now;
    for (uint32_t i = 0; i < job->hardware->cu_count; i++)
        end = MAX(end, job->hardware->cus[i].stalls.charged_until);
    job->state = JOB_DONE;
    job->hardware->busy = false;
    job->hardware->finish_cycle = end;
    job->sim->end = MAX(job->sim->end, sim_to_user_time(job->sim, end));
    report_job(job, end);
    job->sim->engine->stopping = true;
}

static KernelJob *get_job(const Sim *sim, size_t index)
{
    return g_ptr_array_index(sim->jobs, index);
}

static bool is_finished(const KernelJob *job)
{
    return job->state == JOB_DONE || job->is_left_running;
}

static void leave_running(KernelJob *job, Diagnostics *diags)
{
    job->is_left_running = true;
    const KernelSignature *signature = job->kernel->signature;
    diag_assume(diags, signature->location,
                "`%s` never returns, so the host does not wait for it; it is left running, like an "
                "autorun kernel, once it has used up its input",
                signature->name);
}

static bool has_unfinished_predecessor(const Sim *sim, const KernelJob *job)
{
    for (size_t i = 0; i < job->launch.after_count; i++)
        if (!is_finished(get_job(sim, job->launch.after[i])))
            return true;
    return job->previous && job->previous->state != JOB_DONE;
}

/* The launch overhead is simulated only if a real-time endpoint can observe it. */
static Cycle get_overhead_cycles(const Sim *sim, const KernelJob *job)
{
    return sim->options.simulates_idle_time && job->chain_length > 1
               ? (Cycle)llround(sim->board->launch_overhead_ms * sim->options.clock_mhz * 1e3)
               : 0;
}

bool launches_start_due(Sim *sim, Cycle *next_start, Diagnostics *diags)
{
    *next_start = NEVER;
    for (uint32_t i = sim->first_unfinished; i < sim->jobs->len; i++) {
        KernelJob *job = get_job(sim, i);
        if (job->launch.after_earlier && i > sim->first_unfinished)
            break;
        if (job->state == JOB_QUEUED && !has_unfinished_predecessor(sim, job)) {
            job->due_cycle = MIN(job->due_cycle, sim->engine->now + get_overhead_cycles(sim, job));
            if (job->due_cycle <= sim->engine->now)
                job_start(job);
            else
                *next_start = MIN(*next_start, job->due_cycle);
        }
        /* A real-time endpoint never pauses, so a kernel that serves one is never quiescent. */
        if (!job->is_left_running && sim->options.simulates_idle_time &&
            job->state == JOB_RUNNING && job->kernel->never_returns &&
            get_job(sim, sim->jobs->len - 1)->phase > job->phase)
            leave_running(job, diags);
        sim->first_unfinished += i == sim->first_unfinished && is_finished(job);
    }
    return sim->jobs->len > 0 ? sim->first_unfinished < sim->jobs->len
                              : sim->autoruns->len > 0 && !sim->is_input_consumed;
}

bool launches_has_running(const Sim *sim)
{
    FOR_EACH (hardware, sim->hardware, sim->design->kernel_count) {
        const KernelJob *job = hardware->cus[0].job;
        if (job && job->kernel->kind != KERNEL_AUTORUN && !is_finished(job))
            return true;
    }
    return false;
}

/* Returns whether `channel` holds elements for a kernel that is running or was never launched. */
static bool has_pending_elements(const Channel *channel)
{
    bool is_inner = !channel->link || (channel->link->peer && channel->link->result.is_input);
    bool has_reader_finished =
        channel->reader && channel->reader->launches > 0 && !channel->reader->busy;
    return is_inner && channel->reads < channel->writes && !has_reader_finished &&
           !channel->design->is_free_running;
}

bool launches_leave_endless(Sim *sim, Cycle end, Diagnostics *diags)
{
    bool some_finished = false; /* A launch, or the input of a link. */
    FOR_EACH (c, sim->channels, sim->design->channel_count) {
        if (has_pending_elements(c))
            return false;
        some_finished |= link_is_exhausted(c);
    }
    g_autoptr(GPtrArray) endless = g_ptr_array_new();
    for (uint32_t i = 0; i < sim->jobs->len; i++) {
        KernelJob *job = get_job(sim, i);
        some_finished |= job->state == JOB_DONE;
        if (job->state != JOB_RUNNING || job->is_left_running)
            continue;
        if (!job->kernel->never_returns)
            return false;
        g_ptr_array_add(endless, job);
    }
    if (!some_finished || (endless->len == 0 && sim->jobs->len > 0))
        return false;
    for (uint32_t i = 0; i < endless->len; i++)
        leave_running(g_ptr_array_index(endless, i), diags);
    sim->is_input_consumed = true;
    sim->end = end;
    return true;
}

static void enqueue_job(Sim *sim, KernelJob *job)
{
    const KernelJob *last = sim->jobs->len > 0 ? get_job(sim, sim->jobs->len - 1) : NULL;
    job->phase = last ? last->phase + job->launch.after_earlier : 0;
    if (job->launch.after_earlier)
        sim->earlier_chain_length = sim->chain_length;
    job->previous = job->hardware->last_submitted;
    job->hardware->last_submitted = job;
    uint32_t length =
        MAX(sim->earlier_chain_length, job->previous ? job->previous->chain_length : 0);
    for (size_t i = 0; i < job->launch.after_count; i++)
        length = MAX(length, get_job(sim, job->launch.after[i])->chain_length);
    job->chain_length = length + 1;
    job->due_cycle = NEVER;
    sim->chain_length = MAX(sim->chain_length, job->chain_length);
    g_ptr_array_add(sim->jobs, job);
}

void launches_submit(Sim *sim, const Launch *launch, EventStream *stream)
{
    const DesignKernel *kernel = launch->kernel;
    KernelJob *job = ARENA_NEW(sim->arena, KernelJob);
    *job = (KernelJob){kernel, stream, UINT64_MAX, 1, *launch, .sim = sim};
    job->hardware = &sim->hardware[kernel - sim->design->kernels];
    job->starved = arena_new_list(sim->arena);
    job->deferred = arena_new_list(sim->arena);
    if (kernel->kind == KERNEL_AUTORUN) {
        g_ptr_array_add(sim->autoruns, job);
    } else {
        uint64_t group_items = launch->local[0] * launch->local[1] * launch->local[2];
        job->groups = launch->global[0] * launch->global[1] * launch->global[2] / group_items;
        job->group_tokens = group_items / kernel->simd_lanes;
        enqueue_job(sim, job);
    }
    if (kernel->kind == KERNEL_AUTORUN || sim->options.has_host)
        job_start(job);
}
