/* Whether a kernel ends cannot be decided, so a run is stopped only after a timeout without
 * evidence of progress: input consumed, a launch finished, or a counter approaching its bound. */
#include "backend/pipeline/watchdog.h"

#define MAX_CYCLES_HINT "if it does end, pass --max-cycles with a higher number"

/* Timeout for an endless kernel without channels, or for a design in which only polls fail. */
static const Cycle NO_PROGRESS_CYCLES = 1000000;
/* After this many iterations, a 32-bit variable has wrapped around. */
static const uint64_t WRAPAROUND_ITERATIONS = UINT64_C(1) << 32;
static const uint64_t UNTIMED_SAMPLE_TRIPS = 1 << 16;

static void fail_limit(Sim *sim, const DesignKernel *kernel, SourceLocation location,
                       const char *text)
{
    if (sim->status != RUN_OK)
        return;
    deadlock_list_blocked(sim, sim->blocked);
    sim_fail(sim, RUN_LIMIT,
             (Failure){.kernel_name = kernel ? kernel->signature->name : NULL,
                       .location = location,
                       .text = text});
}

static void fail_endless(Sim *sim, const DesignKernel *kernel, const DesignLoop *loop,
                         uint64_t cycles)
{
    fail_limit(sim, kernel, loop->location,
               arena_printf(
                   sim->arena,
                   "this loop has not ended after %s cycles, and may be endless; " MAX_CYCLES_HINT,
                   arena_format_count(sim->arena, cycles)));
}

static void fail_max_cycles(Sim *sim)
{
    fail_limit(sim, NULL, NO_LOCATION,
               arena_printf(sim->arena,
                            "the kernels had not finished at the limit of %" G_GUINT64_FORMAT
                            " cycles",
                            sim->options.max_cycles));
}

/* Returns the age of the oldest invocation that has issued at least `min_iterations`. */
static uint64_t get_max_invocation_age(const PipelineLoop *loop, uint64_t min_iterations)
{
    Cycle now = loop->header.cu->sim->engine->now;
    uint64_t max_age = 0;
    for (uint32_t i = 0; i < loop->invocations->len; i++) {
        const LoopInvocation *invocation = g_ptr_array_index(loop->invocations, i);
        if (invocation->inside && invocation->issued_count >= min_iterations)
            max_age = MAX(max_age, now - invocation->start + invocation->skipped_cycles);
    }
    return max_age;
}

/* Returns the cycles for which `loop` has run without evidence that it ends. */
static uint64_t count_unproven_cycles(const PipelineLoop *loop)
{
    if (loop->design->counted || trend_is_converging(&loop->trend, ENDLESS_CYCLES / 2))
        return 0;
    /* Iterations that need no token take about a nanosecond each to simulate. */
    bool is_cheap = !loop->framed && !loop->is_serial && loop->max_invocations == 1 &&
                    loop->design->body.limit_count == 0 && !loop->trend.has_distances &&
                    !loop->header.cu->hardware->kernel->never_returns;
    return get_max_invocation_age(
        loop, loop->design->has_counter || is_cheap ? WRAPAROUND_ITERATIONS : 0);
}

static bool is_background(const KernelJob *job)
{
    return job->kernel->kind == KERNEL_AUTORUN || job->kernel->never_returns;
}

static void observe_loop(Watchdog *watchdog, PipelineLoop *loop, const KernelJob *job)
{
    const LoopDistances *distances = job->stream->distances;
    if (distances)
        trend_add_sample(&loop->trend, &distances[loop->design->index],
                         MAX(sim_get_time(job->sim), loop->trend.sample_time));
    if (!is_background(job) || job->hardware->is_free_running)
        return;
    uint64_t age = (loop->design->counted || loop->design->has_counter) && job->refused_polls == 0
                       ? get_max_invocation_age(loop, 0)
                       : 0;
    watchdog->is_counting |=
        age >= NO_PROGRESS_CYCLES / 2 || trend_is_monotonic(&loop->trend, NO_PROGRESS_CYCLES / 2);
    watchdog->is_converging |=
        age >= ENDLESS_CYCLES / 2 || trend_is_converging(&loop->trend, ENDLESS_CYCLES / 2);
}

typedef struct {
    bool has_worked;  /* The kernel has issued since the last observation. */
    bool has_polled;  /* A non-blocking call has failed since then. */
    bool is_unproven; /* The kernel has long been in a loop that may be endless. */
} Activity;

static Activity observe_job(Watchdog *watchdog, KernelJob *job)
{
    Activity activity = {.has_polled = job->refused_polls != job->observed_refused_polls};
    uint64_t work = 0;
    FOR_EACH (cu, job->hardware->cus, job->hardware->cu_count) {
        work += cu->stalls.compute_cycles;
        for (size_t i = 0; i < job->kernel->loop_count; i++) {
            work += cu->loops[i]->result.iterations;
            observe_loop(watchdog, cu->loops[i], job);
            activity.is_unproven |= count_unproven_cycles(cu->loops[i]) >= NO_PROGRESS_CYCLES;
        }
    }
    activity.has_worked = work != job->observed_work;
    job->observed_work = work;
    job->observed_refused_polls = job->refused_polls;
    return activity;
}

static void observe_kernels(Watchdog *watchdog, Sim *sim)
{
    Cycle now = sim->engine->now;
    bool has_polled = false;
    watchdog->is_counting = watchdog->is_converging = false;
    FOR_EACH (hardware, sim->hardware, sim->design->kernel_count) {
        if (!hardware->busy)
            continue;
        KernelJob *job = hardware->cus[0].job;
        Activity activity = observe_job(watchdog, job);
        has_polled |= activity.has_polled;
        bool only_polls =
            is_background(job) && activity.has_polled && watchdog->channels_moved != now;
        if (!activity.has_worked || only_polls)
            continue;
        if (job->kernel->kind != KERNEL_AUTORUN)
            watchdog->host_moved = now;
        else if (design_uses_channels(job->kernel))
            watchdog->autorun_moved = now;
        if (!is_background(job) && !activity.is_unproven)
            watchdog->progress_time = sim_get_time(sim);
    }
    if (!has_polled)
        watchdog->channels_moved = now;
}

/* Returns the cycle of the latest transfer. */
static Cycle observe_channels(Watchdog *watchdog, const Sim *sim)
{
    uint64_t transfers = 0, input_reads = 0;
    Cycle last_transfer = 0;
    FOR_EACH (c, sim->channels, sim->design->channel_count) {
        transfers += c->writes + c->reads;
        input_reads += c->link && c->link->input_elements > 0 ? c->reads : 0;
        last_transfer = MAX(last_transfer, c->occupancy.since);
    }
    if (transfers != watchdog->transfers)
        watchdog->channels_moved = sim->engine->now;
    if (input_reads != watchdog->input_reads || sim->jobs->len != watchdog->launch_count ||
        sim->end != watchdog->launch_end) {
        watchdog->host_moved = sim->engine->now;
        watchdog->progress_time = sim_get_time(sim);
    }
    watchdog->transfers = transfers;
    watchdog->input_reads = input_reads;
    watchdog->launch_count = sim->jobs->len;
    watchdog->launch_end = sim->end;
    return last_transfer;
}

/* Returns whether a kernel polls an input that ended long ago, while no other input is read. */
static bool polls_exhausted_input(const Watchdog *watchdog, const Sim *sim, Cycle since)
{
    FOR_EACH (c, sim->channels, sim->design->channel_count)
        if (link_is_exhausted(c) && c->link->last_request_cycle >= since)
            return sim_get_time(sim) >= watchdog->progress_time + NO_PROGRESS_CYCLES;
    return false;
}

static bool polls_without_progress(const Watchdog *watchdog, Cycle now)
{
    Cycle moved = MAX(MAX(watchdog->host_moved, watchdog->autorun_moved), watchdog->channels_moved);
    return !watchdog->is_counting && now >= moved + NO_PROGRESS_CYCLES;
}

void watchdog_observe(Watchdog *watchdog, Sim *sim)
{
    Cycle now = sim->engine->now, since = watchdog->observed_cycle;
    if (now == since)
        return;
    watchdog->observed_cycle = now;
    Cycle last_transfer = observe_channels(watchdog, sim);
    observe_kernels(watchdog, sim);
    bool is_silent = polls_without_progress(watchdog, now);
    watchdog->is_quiescent =
        is_silent || (!watchdog->is_counting && polls_exhausted_input(watchdog, sim, since));
    watchdog->quiescent_since = is_silent ? last_transfer + 1 : now;
}

static void check_loops(const Watchdog *watchdog, const ComputeUnit *cu)
{
    const DesignKernel *kernel = cu->hardware->kernel;
    if (!cu->hardware->busy || kernel->kind == KERNEL_AUTORUN)
        return;
    bool is_isolated =
        kernel->never_returns && !design_uses_channels(kernel) && !cu->job->stream->shares_memory;
    Cycle timeout_cycles = is_isolated ? NO_PROGRESS_CYCLES : ENDLESS_CYCLES;
    if (sim_get_time(cu->sim) < watchdog->progress_time + timeout_cycles)
        return;
    for (size_t i = kernel->loop_count; i-- > 0;)
        if (count_unproven_cycles(cu->loops[i]) >= timeout_cycles)
            fail_endless(cu->sim, kernel, cu->loops[i]->design, timeout_cycles);
}

void watchdog_check(Watchdog *watchdog, Sim *sim)
{
    if (sim->options.max_cycles) {
        if (sim_get_time(sim) >= sim->options.max_cycles)
            fail_max_cycles(sim);
        return;
    }
    watchdog_observe(watchdog, sim);
    Cycle now = sim->engine->now; /* Engine time excludes the sampler's skips. */
    for (uint32_t i = 0; watchdog->host_moved == now && i < sim->cus->len; i++)
        check_loops(watchdog, g_ptr_array_index(sim->cus, i));
    bool has_input = false;
    FOR_EACH (c, sim->channels, sim->design->channel_count)
        has_input |= c->link && c->link->input_elements > 0;
    if (sim->jobs->len == 0 && !watchdog->tolerates_stall && !has_input &&
        now >= NO_PROGRESS_CYCLES)
        fail_limit(sim, NULL, NO_LOCATION,
                   "autorun kernels never end, and there is no --io-in whose end would end the "
                   "run; pass --max-cycles to choose its length");
    bool is_polling = polls_without_progress(watchdog, now);
    watchdog->is_stuck =
        is_polling || (!watchdog->is_converging && now >= watchdog->host_moved + ENDLESS_CYCLES);
    if (watchdog->is_stuck && !watchdog->tolerates_stall)
        fail_limit(
            sim, NULL, NO_LOCATION,
            arena_printf(
                sim->arena, "%s for %s cycles while %s; " MAX_CYCLES_HINT,
                sim->jobs->len > 0 ? "the launched kernels have been blocked"
                                   : "no input has been read",
                arena_format_count(sim->arena, is_polling ? NO_PROGRESS_CYCLES : ENDLESS_CYCLES),
                is_polling ? "kernels poll without success" : "autorun kernels continue"));
}

bool watchdog_check_untimed(KernelJob *job, const DesignLoop *design, uint64_t trip_count)
{
    Sim *sim = job->sim;
    /* An iteration takes at least a cycle, so the limits on cycles also bound trip counts. */
    if (sim->options.max_cycles && trip_count > sim->options.max_cycles)
        fail_max_cycles(sim);
    if (sim->options.max_cycles || design->counted || trip_count < ENDLESS_CYCLES / 4)
        return sim->status == RUN_OK;
    LoopTrend *trend = &job->hardware->cus[0].loops[design->index]->untimed_trend;
    const LoopDistances *distances = job->stream->distances;
    if (trip_count < trend->sample_time)
        *trend = (LoopTrend){0};
    if (distances && trip_count >= trend->sample_time + UNTIMED_SAMPLE_TRIPS)
        trend_add_sample(trend, &distances[design->index], trip_count);
    bool is_cheap = design->body.slot_count == 0 && !trend->has_distances;
    uint64_t max_trip_count =
        design->has_counter || is_cheap ? WRAPAROUND_ITERATIONS : ENDLESS_CYCLES;
    if (trip_count > max_trip_count && !trend_is_converging(trend, ENDLESS_CYCLES / 2))
        fail_endless(sim, job->kernel, design, max_trip_count);
    return sim->status == RUN_OK;
}
