/* The pipeline back end's implementation of BackendOps, with its run loop. */
#include "backend/pipeline/fast/fast_paths.h"
#include "backend/pipeline/launches.h"
#include "backend/pipeline/probes.h"
#include "backend/pipeline/report.h"
#include "backend/pipeline/sampling/sampler.h"
#include "backend/pipeline/watchdog.h"

constexpr int CHECK_CYCLES = 1 << 16; /* Between calls of the watchdog and the progress callback. */

typedef struct {
    Sim sim;
    Watchdog watchdog;
    Sampler *sampler; /* May be NULL. */
    Cycle next_check; /* An engine cycle; 0 before the first advance. */
} PipelineRun;

static Backend *create_run(const Design *design, const Board *board, const RunOptions *options)
{
    Arena *arena = arena_new();
    PipelineRun *run = ARENA_NEW(arena, PipelineRun);
    run->watchdog.tolerates_stall = options->has_host;
    Sim *sim = &run->sim;
    *sim = (Sim){{&pipeline_backend}, arena, design, board, *options, .engine = engine_new(arena)};
    sim->jobs = arena_new_list(arena);
    sim->autoruns = arena_new_list(arena);
    sim->cus = arena_new_list(arena);
    sim->blocked = arena_adopt(arena, g_array_new(false, false, sizeof(Blocked)),
                               (GDestroyNotify)g_array_unref);
    if (!options->ideal_memory)
        sim->memory = lsu_system_new(arena, sim->engine, board, design, options->clock_mhz);
    sim_build_hardware(sim);
    if (!options->use_reference_engine)
        fast_paths_install(sim);
    sim->taps = probes_attach(sim);
    return &sim->backend;
}

static void destroy_run(Backend *backend)
{
    arena_free(((Sim *)backend)->arena);
}

static void submit_launch(Backend *backend, const Launch *launch, EventStream *stream)
{
    PipelineRun *run = (PipelineRun *)backend;
    launches_submit(&run->sim, launch, stream);
    run->watchdog.host_moved = run->sim.engine->now;
    run->watchdog.is_stuck = false;
}

static bool run_engine(Sim *sim, Cycle end)
{
    bool is_active = engine_run(sim->engine, end);
    if (!sim->options.use_reference_engine)
        fast_paths_synchronize(sim);
    return is_active;
}

/* As engine_run, with a pause wherever a probe's slice ends. */
static bool run_probed_engine(Sim *sim, Cycle end)
{
    bool is_active;
    do {
        Cycle due = probes_cut_due_slices(sim);
        is_active = run_engine(sim, MIN(end, due));
    } while (is_active && !sim->engine->stopping && sim->engine->now < end);
    /* The next launch will zero the counters, and a skip will scale them. */
    if (!is_active || sim->engine->stopping || sim->options.sample)
        probes_flush(sim);
    return is_active;
}

/* Runs links and endless kernels for `cycles` that reported time excludes. */
static void run_idle_cycles(Sim *sim, uint64_t cycles)
{
    Engine *engine = sim->engine;
    if (!sim->options.simulates_idle_time)
        return;
    probes_flush(sim);
    Cycle start = engine->now, end = start + cycles;
    while (engine->now < end && sim->status == RUN_OK)
        if (!run_engine(sim, end))
            engine->now = end;
    sim->idle_cycles += engine->now - start;
    probes_flush(sim);
}

/* Returns -1 if a launch is a task, whose length is unknown. */
static double get_fraction_done(const Sim *sim)
{
    double sum = sim->first_unfinished;
    for (uint32_t i = sim->first_unfinished; i < sim->jobs->len; i++) {
        const KernelJob *job = g_ptr_array_index(sim->jobs, i);
        if (job->kernel->kind != KERNEL_NDRANGE)
            return -1;
        sum += (double)job->next_group / (double)job->groups;
    }
    return sim->jobs->len > 0 ? sum / sim->jobs->len : -1;
}

/* Returns the reported cycle in which a token last issued, or a stall last began or ended. */
static Cycle get_last_change(const Sim *sim)
{
    Cycle last = sim->end;
    for (uint32_t i = 0; i < sim->cus->len; i++) {
        const ComputeUnit *cu = g_ptr_array_index(sim->cus, i);
        last = MAX(last, sim_to_user_time(sim, cu->stalls.charged_until));
    }
    return last;
}

/* Kernels that poll are always due. The cycles taken to detect their quiescence count as idle. */
static bool leave_polling_kernels(Sim *sim, const Watchdog *watchdog, Diagnostics *diags)
{
    Cycle end = MAX(sim->end, sim_to_user_time(sim, watchdog->quiescent_since));
    if (!watchdog->is_quiescent || !launches_leave_endless(sim, end, diags))
        return false;
    probes_flush(sim);
    sim->idle_cycles += sim_get_time(sim) - MIN(sim_get_time(sim), end);
    return true;
}

static void schedule_check(PipelineRun *run)
{
    run->next_check = run->sim.engine->now + (run->sampler ? SAMPLER_STEP_CYCLES : CHECK_CYCLES);
}

static Cycle get_check_cycle(const PipelineRun *run)
{
    Cycle max_cycles = run->sim.options.max_cycles ? run->sim.options.max_cycles : NEVER;
    return MIN(run->next_check, sim_to_engine_time(&run->sim, max_cycles));
}

static void run_periodic_check(PipelineRun *run, Diagnostics *diags)
{
    Sim *sim = &run->sim;
    const RunOptions *options = &sim->options;
    watchdog_observe(&run->watchdog, sim);
    if (!options->has_host && leave_polling_kernels(sim, &run->watchdog, diags))
        run->watchdog = (Watchdog){.host_moved = sim->engine->now};
    else
        watchdog_check(&run->watchdog, sim);
    if (options->progress &&
        !options->progress(options->progress_context, sim_get_time(sim), get_fraction_done(sim)))
        sim_fail(sim, RUN_LIMIT, (Failure){.text = "the run was stopped"});
    if (run->sampler && sim->status == RUN_OK)
        sampler_step(run->sampler);
    schedule_check(run);
}

/* Simulates up to engine cycle `stop`, or until a launch finishes or the one at `next_start` is
 * due. Returns false at a stall that only a host could end. */
static bool simulate_until(Sim *sim, Cycle stop, Cycle next_start, Diagnostics *diags)
{
    if (next_start != NEVER && !launches_has_running(sim)) {
        run_idle_cycles(sim, next_start - sim->engine->now);
    } else if (!run_probed_engine(sim, MIN(stop, next_start))) {
        if (next_start == NEVER)
            return !sim->options.has_host &&
                   launches_leave_endless(sim, get_last_change(sim), diags);
        sim->engine->now = MIN(stop, next_start);
    }
    return true;
}

/* Starts the launches that are due, unless a host does so. Returns whether the run continues. */
static bool continue_run(Sim *sim, Cycle *next_start, Diagnostics *diags)
{
    return sim->status == RUN_OK &&
           (sim->options.has_host || launches_start_due(sim, next_start, diags));
}

static BackendState advance_run(Backend *backend, uint64_t max_cycles, Diagnostics *diags)
{
    PipelineRun *run = (PipelineRun *)backend;
    Sim *sim = &run->sim;
    if (run->next_check == 0) {
        run->sampler = sim->options.sample ? sampler_new(sim, diags) : NULL;
        schedule_check(run);
    }
    Cycle now = sim->engine->now, stop = get_check_cycle(run), next_start = NEVER;
    if (!continue_run(sim, &next_start, diags))
        return sim->status == RUN_OK ? BACKEND_FINISHED : BACKEND_FAILED;
    bool is_active =
        now >= stop || simulate_until(sim, now + MIN(stop - now, max_cycles), next_start, diags);
    if (is_active && sim->engine->now >= get_check_cycle(run) &&
        continue_run(sim, &next_start, diags))
        run_periodic_check(run, diags);
    if (sim->status != RUN_OK)
        return BACKEND_FAILED;
    if (!is_active)
        return deadlock_has_idle_partner(sim) ? BACKEND_STALLED : BACKEND_DEADLOCKED;
    return run->watchdog.is_stuck ? BACKEND_POLLING : BACKEND_RUNNING;
}

static void pass_time(Backend *backend, uint64_t cycles)
{
    Sim *sim = (Sim *)backend;
    if (launches_has_running(sim))
        sim->engine->now += cycles;
    else
        run_idle_cycles(sim, cycles);
}

static void fail_stalled_run(Backend *backend)
{
    PipelineRun *run = (PipelineRun *)backend;
    run->watchdog.tolerates_stall = false;
    if (run->watchdog.is_stuck)
        watchdog_check(&run->watchdog, &run->sim);
    if (run->sim.status == RUN_OK)
        deadlock_fail_run(&run->sim);
}

static BackendStatus get_status(const Backend *backend)
{
    const Sim *sim = (const Sim *)backend;
    BackendStatus status = {.cycle = sim_get_time(sim), .end_cycle = sim->end};
    FOR_EACH (c, sim->channels, sim->design->channel_count)
        status.has_channel_state |= c->link && !c->link->peer
                                        ? c->link->result.is_input && c->reads > 0
                                        : c->design->has_reader && c->reads < c->writes;
    return status;
}

static uint64_t count_channel_writes(const Backend *backend, uint32_t index)
{
    return ((const Sim *)backend)->channels[index].writes;
}

static const KernelResult *get_launch_result(const Backend *backend, size_t index)
{
    const KernelJob *job = g_ptr_array_index(((const Sim *)backend)->jobs, index);
    return job->state == JOB_DONE ? &job->result : NULL;
}

static Result *take_result(Backend *backend, bool is_final, Diagnostics *diags)
{
    Sim *sim = (Sim *)backend;
    if (!is_final)
        return report_run(sim, false, diags);
    if (sim->options.has_host && launches_has_running(sim))
        sim->end = MAX(sim->end, sim_get_time(sim));
    else if (!sim->options.has_host && sim->status != RUN_OK)
        sim->end = sim->status == RUN_DEADLOCK ? get_last_change(sim) : sim_get_time(sim);
    probes_flush(sim);
    return report_run(sim, true, diags);
}

const BackendOps pipeline_backend = {
    .create = create_run,
    .destroy = destroy_run,
    .submit = submit_launch,
    .advance = advance_run,
    .pass_time = pass_time,
    .fail_stalled_run = fail_stalled_run,
    .get_status = get_status,
    .count_channel_writes = count_channel_writes,
    .get_launch_result = get_launch_result,
    .take_result = take_result,
};
