/* Each NDRange launch, and each loop of a task, has a track that measures its rate, in cycles per
 * unit of work, over successive windows. When two consecutive windows agree for everything that is
 * running, the simulation is frozen, the work of a further interval is removed at those rates, and
 * that interval is added to the clock. The tokens in flight keep their positions, so overlapping
 * loops still overlap, and filling and draining count once. An outer loop measures across the skips
 * of its inner loops, and replaces them when it can.
 *
 * The error estimate charges each skip with the disagreement of the windows on either side of it. A
 * rate is valid only for work like that of its window, so a skip ends where the profile of the work
 * changes (skip_profile.h). */
#include "backend/pipeline/sampling/sampler.h"

#include <math.h>

#include "backend/pipeline/sampling/skip_profile.h"

constexpr int WARM_UP_CYCLES = 4096; /* For caches and queues, at the start and after a skip. */
constexpr int WINDOW_CYCLES = 32768; /* A dozen refreshes or more. */
constexpr int MAX_WINDOW_SCALE = 32; /* Windows that disagree grow, up to this many times. */
constexpr int PIECE_CYCLES = 8192;   /* Step by which concurrent tracks skip. */
/* A skip of any length shifts the accesses against DRAM rows and refreshes. */
constexpr int SKIP_ERROR_CYCLES = 1024;
constexpr int WINDOW_ITERATIONS = 2;
constexpr int MIN_WINDOWS = 8;           /* Minimum over an NDRange launch. */
constexpr int MIN_EXPENSIVE_WINDOWS = 3; /* The minimum once windows total EXPENSIVE_CYCLES. */
constexpr int EXPENSIVE_CYCLES = 1 << 20;
/* Until so many cycles have been timed, accuracy comes before speed in an NDRange launch. After
 * that, a change ends a skip only if it has covered this share of the launch. */
constexpr int TIMING_BUDGET_CYCLES = 1 << 23;
constexpr int MAX_LATE_WINDOWS = 64;

static const double AGREEMENT = 0.02, MAX_IMBALANCE = 0.01;
static const double CLOSE_AGREEMENT = 0.002;
/* The share of a skip that may be wrong though the windows agree. Unexecuted groups are unseen. */
static const double HIDDEN_ERROR = 0.005, UNSEEN_ERROR = 0.015;
/* Within the timing budget, an NDRange launch is not skipped while the estimate is above this. */
static const double ERROR_BUDGET = 0.05;

typedef struct Track {
    KernelJob *job;
    PipelineLoop *loop;         /* NULL for an NDRange launch. */
    LoopInvocation *invocation; /* The measured invocation. */
    Cycle invocation_start;

    Cycle warm_until;
    bool is_open;
    WorkMark base;
    /* The window lasts until Mark.finished reaches this: all that had begun at `base` has left. */
    uint64_t min_finished;
    uint32_t window_scale;
    GArray *counters; /* The job's cycle counters at `counted_at`. */
    Cycle counted_at; /* When the window opened. */

    double cycles_per_work, disagreement; /* 0 until one, and two, windows have closed. */
    uint32_t windows;
    uint64_t window_cycles;  /* Sum over all windows. */
    uint64_t channel_cycles; /* The job's waits for channels, when the window opened. */
    uint64_t last_skip_cycles;
    bool was_alone;      /* No other track took part in the latest skip. */
    uint64_t iterations; /* At the last step, inner loops included. */
    bool is_busy, is_ready;

    Profiler *profiler; /* NULL until its first window opens. */

    uint64_t taken_work; /* In the current skip. */
    bool has_changed, has_unexecuted_groups;
} Track;

struct Sampler {
    Sim *sim;
    Diagnostics *diags;
    GPtrArray *tracks, *jobs, *chosen;
    ChannelResult *counts; /* For each channel, at the last step. */
    uint32_t finished;     /* Finished launches. */
};

/* Returns why the job's time cannot be extrapolated, or NULL. */
static const char *find_obstacle(const KernelJob *job)
{
    const DesignKernel *kernel = job->kernel;
    if (job->stream->shares_memory)
        return "shares a buffer with a kernel that runs beside it";
    for (size_t i = 0; i < kernel->site_count; i++) {
        const DesignSite *site = kernel->sites[i];
        if (!is_channel_call(site))
            continue;
        if (site->non_blocking)
            return "polls a channel";
        if (job->sim->design->channels[site->channel].io_name)
            return "uses an I/O channel";
        if (kernel->kind == KERNEL_NDRANGE)
            return "is an NDRange kernel with a channel";
    }
    return kernel->kind == KERNEL_AUTORUN && !kernel->never_returns ? "restarts itself" : NULL;
}

Sampler *sampler_new(Sim *sim, Diagnostics *diags)
{
    GPtrArray *jobs = arena_new_list(sim->arena);
    g_ptr_array_extend(jobs, sim->jobs, NULL, NULL);
    g_ptr_array_extend(jobs, sim->autoruns, NULL, NULL);
    for (uint32_t i = 0; i < jobs->len; i++) {
        const KernelJob *job = g_ptr_array_index(jobs, i);
        const char *obstacle = job->state == JOB_DONE ? NULL : find_obstacle(job);
        if (obstacle) {
            diag_add(diags, DIAG_NOTE, NO_LOCATION, "the run was timed in full, since `%s` %s",
                     job->kernel->signature->name, obstacle);
            return NULL;
        }
    }
    Sampler *sampler = ARENA_NEW(sim->arena, Sampler);
    *sampler = (Sampler){sim, diags, .jobs = jobs, .chosen = arena_new_list(sim->arena)};
    sampler->tracks = arena_new_list(sim->arena);
    sampler->counts = ARENA_ARRAY(sim->arena, ChannelResult, sim->design->channel_count);
    return sampler;
}

/* Adds `ratio` times its increase since the latest call to each of the job's cycle counters. With a
 * `ratio` of 0, it only records their values. */
static void extrapolate_counters(Track *track, double ratio)
{
    const Hardware *hardware = track->job->hardware;
    Cycle now = track->job->sim->engine->now;
    g_autoptr(GPtrArray) counters = g_ptr_array_new();
    FOR_EACH (cu, hardware->cus, hardware->cu_count) {
        stall_counters_settle(&cu->stalls, now);
        g_ptr_array_add(counters, &cu->stalls.compute_cycles);
        for (uint32_t i = 0; i < cu->stalls.waits->len; i++) {
            Wait *wait = g_ptr_array_index(cu->stalls.waits, i);
            wait->active_cycles = wait_get_active_cycles(wait, now);
            wait->since = now;
            g_ptr_array_add(counters, &wait->charged_cycles);
            g_ptr_array_add(counters, &wait->active_cycles);
        }
    }
    uint64_t *previous = (uint64_t *)g_array_set_size(track->counters, counters->len)->data;
    for (uint32_t i = 0; i < counters->len; i++) {
        uint64_t *counter = g_ptr_array_index(counters, i);
        previous[i] = *counter += (uint64_t)((double)(*counter - previous[i]) * ratio);
    }
}

static void track_restart(Track *track)
{
    track->warm_until = sim_get_time(track->job->sim) + WARM_UP_CYCLES;
    track->is_open = track->is_ready = false;
    track->windows = 0;
    track->window_scale = 1;
    track->last_skip_cycles = 0;
    if (track->profiler)
        profiler_reset(track->profiler);
}

static Track *get_track(Sampler *sampler, KernelJob *job, PipelineLoop *loop)
{
    Track **slot = loop ? &loop->track : &job->track;
    Track *track = *slot;
    if (!track) {
        track = *slot = ARENA_NEW(sampler->sim->arena, Track);
        track->counters =
            arena_adopt(sampler->sim->arena, g_array_new(false, true, sizeof(uint64_t)),
                        (GDestroyNotify)g_array_unref);
        g_ptr_array_add(sampler->tracks, track);
    }
    if (track->job != job) {
        *track = (Track){.job = job, .loop = loop, .counters = track->counters};
        track_restart(track);
    }
    return track;
}

/* Corrects the latest skip to the mean of the rates before and after it. */
static void review_skip(Track *track, double cycles_per_work)
{
    Sim *sim = track->job->sim;
    double change = cycles_per_work / track->cycles_per_work - 1;
    double cycles = (double)track->last_skip_cycles;
    sim->skipped_error_cycles += cycles * MAX(fabs(change) - track->disagreement, 0);
    if (track->was_alone)
        sim->skipped_cycles += (uint64_t)llround(cycles * change / 2);
}

/* Reads the first compute unit, since only tasks with channels are sampled. */
static uint64_t count_channel_cycles(const KernelJob *job)
{
    StallCounters *stalls = &job->hardware->cus[0].stalls;
    stall_counters_settle(stalls, job->sim->engine->now);
    uint64_t cycles = 0;
    for (uint32_t i = 0; i < stalls->waits->len; i++) {
        const Wait *wait = g_ptr_array_index(stalls->waits, i);
        cycles += wait->cause == CAUSE_CHANNEL ? wait->charged_cycles : 0;
    }
    return cycles;
}

static void window_open(Track *track, WorkMark mark)
{
    track->channel_cycles = count_channel_cycles(track->job);
    track->is_open = true;
    track->base = mark;
    track->min_finished = track->loop
                              ? mark.finished + MAX(track->invocation->in_flight, WINDOW_ITERATIONS)
                              : track->job->next_group;
    if (!track->profiler)
        track->profiler = profiler_new(skip_get_state(track->job), track->loop);
    track->counted_at = sim_get_time(track->job->sim);
    extrapolate_counters(track, 0);
}

static bool is_within_timing_budget(const Track *track)
{
    return track->job->sim->engine->now - track->job->engine_start < TIMING_BUDGET_CYCLES;
}

/* The changes in an NDRange launch are seen only after their groups have been skipped. */
static bool exceeds_error_budget(const Track *track)
{
    const Sim *sim = track->job->sim;
    return !track->loop && is_within_timing_budget(track) &&
           sim->skipped_error_cycles > ERROR_BUDGET * (double)sim_get_time(sim);
}

/* Returns whether a window has closed, and agrees with the one before. */
static bool measure_window(Track *track, WorkMark mark)
{
    if (!track->is_open) {
        if (mark.cycle >= track->warm_until)
            window_open(track, mark);
        return false;
    }
    if (mark.finished < track->min_finished ||
        mark.cycle < track->base.cycle + (Cycle)WINDOW_CYCLES * track->window_scale ||
        mark.work == track->base.work)
        return false;
    double cycles_per_work =
        (double)(mark.cycle - track->base.cycle) / (double)(mark.work - track->base.work);
    track->window_cycles += mark.cycle - track->base.cycle;
    bool follows_skip = track->last_skip_cycles > 0;
    bool is_same_phase = !track->loop || profiler_close_window(track->profiler);
    /* The rate of another phase does not apply to the skip. */
    if (follows_skip && is_same_phase)
        review_skip(track, cycles_per_work);
    track->last_skip_cycles = 0;
    track->disagreement = track->windows++ ? fabs(cycles_per_work / track->cycles_per_work - 1) : 1;
    track->cycles_per_work = cycles_per_work;
    bool agrees = is_same_phase && track->disagreement <= AGREEMENT;
    if (agrees && !exceeds_error_budget(track))
        return true;
    if (track->windows > 1 && !agrees)
        track->window_scale = MIN(track->window_scale * 2, MAX_WINDOW_SCALE);
    track->is_open = !follows_skip; /* The review has moved the clock. */
    track->warm_until = sim_get_time(track->job->sim);
    if (track->is_open)
        window_open(track, mark);
    return false;
}

static void observe_launch(Track *track)
{
    const KernelJob *job = track->job;
    WorkMark mark = {sim_get_time(job->sim), job->tokens_issued, job->groups_done};
    FOR_EACH (cu, job->hardware->cus, job->hardware->cu_count)
        for (size_t i = 0; i < job->kernel->loop_count; i++)
            mark.work += cu->loops[i]->result.iterations;
    /* Until a group has left, the pipeline is still filling. */
    if (job->groups_done > 0 && !track->is_ready)
        track->is_ready = measure_window(track, mark);
    track->is_ready &= job->next_group + 1 < job->groups;
}

static LoopInvocation *find_sole_invocation(const PipelineLoop *loop)
{
    if (!loop->framed || loop->admitted != 1)
        return NULL;
    for (uint32_t i = 0; i < loop->invocations->len; i++) {
        LoopInvocation *invocation = g_ptr_array_index(loop->invocations, i);
        if (invocation->issuing)
            return invocation->ended ? NULL : invocation;
    }
    return NULL;
}

static void observe_loop(Sampler *sampler, KernelJob *job, PipelineLoop *loop, uint64_t *iterations)
{
    Track *track = get_track(sampler, job, loop);
    uint64_t own = loop->result.iterations;
    const DesignBody *body = &loop->design->body;
    FOR_EACH (node, body->nodes, body->node_count)
        if (node->kind == NODE_LOOP)
            observe_loop(sampler, job, loop->header.cu->loops[node->loop->index], &own);
    track->is_busy = own != track->iterations;
    track->iterations = own;
    *iterations += own;

    LoopInvocation *invocation = find_sole_invocation(loop);
    if (!invocation || invocation != track->invocation ||
        invocation->start != track->invocation_start)
        track_restart(track);
    track->invocation = invocation;
    track->invocation_start = invocation ? invocation->start : 0;
    if (!invocation)
        return;
    if (track->is_open)
        skip_profile_ahead(loop, invocation, track->profiler);
    if (track->is_ready && !profiler_is_steady(track->profiler))
        track_restart(track); /* The phase ended during the wait for other tracks. */
    if (!track->is_ready)
        track->is_ready = measure_window(track, invocation->mark);
}

/* Chooses the outermost ready loops. False if some busy loop is left out. */
static bool choose_loops(Sampler *sampler, KernelJob *job, const DesignBody *body)
{
    FOR_EACH (node, body->nodes, body->node_count) {
        if (node->kind != NODE_LOOP)
            continue;
        Track *track = get_track(sampler, job, job->hardware->cus[0].loops[node->loop->index]);
        guint before = sampler->chosen->len;
        if (!track->is_busy)
            continue;
        if (track->is_ready &&
            skip_prepare_iteration(track->loop, track->invocation, track->profiler))
            g_ptr_array_add(sampler->chosen, track);
        else if (!choose_loops(sampler, job, &node->loop->body) || sampler->chosen->len == before)
            return false;
    }
    return true;
}

static bool observe_job(Sampler *sampler, KernelJob *job)
{
    const DesignBody *body = &job->kernel->body;
    if (job->kernel->kind == KERNEL_NDRANGE) {
        Track *track = get_track(sampler, job, NULL);
        observe_launch(track);
        g_ptr_array_add(sampler->chosen, track);
        return track->is_ready;
    }
    uint64_t iterations = 0;
    FOR_EACH (node, body->nodes, body->node_count)
        if (node->kind == NODE_LOOP)
            observe_loop(sampler, job, job->hardware->cus[0].loops[node->loop->index], &iterations);
    return choose_loops(sampler, job, body);
}

/* Returns the length of the longest skip that `track` allows. */
static double get_max_skip_cycles(const Track *track)
{
    const KernelJob *job = track->job;
    double confidence = track->disagreement <= CLOSE_AGREEMENT ? 4 : 1;
    if (track->loop)
        return (double)(job->sim->engine->now - track->invocation_start +
                        track->invocation->skipped_cycles) *
               confidence / 2;
    double launch_cycles = (double)job->groups * (double)job->group_work * track->cycles_per_work;
    double spent = MIN((double)track->window_cycles / EXPENSIVE_CYCLES, 1);
    return launch_cycles * MAX(confidence / (4 * MIN_WINDOWS), spent / MIN_EXPENSIVE_WINDOWS);
}

/* Returns whether to skip across changes, so that a long launch is not timed almost in full. */
static bool ignores_changes(const Track *track)
{
    const KernelJob *job = track->job;
    return !track->loop && !is_within_timing_budget(track) &&
           track->taken_work / job->group_work < job->groups / MAX_LATE_WINDOWS;
}

/* Skips the track's work up to `cycles` into the skip. Returns false if it cannot continue. */
static bool skip_until(Track *track, double cycles)
{
    SkipOutcome outcome;
    do {
        double requested = cycles / track->cycles_per_work - (double)track->taken_work;
        if (requested < 1)
            return true;
        outcome = track->loop ? skip_iterations(track->loop, track->invocation, track->profiler,
                                                (uint64_t)requested)
                              : skip_groups(track->job, track->profiler, (uint64_t)requested,
                                            track->cycles_per_work);
        track->taken_work += outcome.work;
        track->has_unexecuted_groups |= outcome.has_unexecuted_groups;
        track->job->sim->skipped_error_cycles += outcome.error_cycles;
    } while (!outcome.at_end && ignores_changes(track));
    track->has_changed = outcome.has_changed;
    return !outcome.at_end && !outcome.has_changed && !outcome.lacks_reference;
}

/* Changes that follow each other closely may be one periodic phase, which longer slices and windows
 * average over. */
static void begin_phase(Track *track, double skipped_cycles)
{
    track->windows = 0;
    if (skipped_cycles >= (double)WINDOW_CYCLES * track->window_scale)
        return;
    track->window_scale = MIN(track->window_scale * 2, MAX_WINDOW_SCALE);
    profiler_lengthen_slices(track->profiler);
}

static void credit_skip(Sampler *sampler, double cycles)
{
    Sim *sim = sampler->sim;
    double error_share = 0;
    const KernelJob *extended = NULL;
    for (uint32_t i = 0; i < sampler->chosen->len; i++) {
        Track *track = g_ptr_array_index(sampler->chosen, i);
        bool is_unseen = track->has_unexecuted_groups;
        error_share =
            MAX(error_share, track->disagreement + (is_unseen ? UNSEEN_ERROR : HIDDEN_ERROR));
        sim->skipped_error_cycles +=
            profiler_close_skip(track->profiler, track->taken_work, track->cycles_per_work);
        if (is_unseen)
            diag_assume(sampler->diags, track->job->kernel->signature->location,
                        "some work-groups that sampling skipped were not executed; their accesses "
                        "are proved to be in bounds, and they are assumed to have the speed and "
                        "the data races of those that were");
        if (track->job != extended && sim_get_time(sim) > track->counted_at)
            extrapolate_counters(track, cycles / (double)(sim_get_time(sim) - track->counted_at));
        extended = track->job;
    }
    sim->skipped_cycles += (uint64_t)cycles;
    sim->skipped_error_cycles += cycles * error_share + (cycles > 0 ? SKIP_ERROR_CYCLES : 0);
    for (uint32_t i = 0; i < sampler->chosen->len; i++) {
        Track *track = g_ptr_array_index(sampler->chosen, i);
        for (LoopInvocation *around = track->invocation; around; around = around->parent.owner)
            around->skipped_cycles += (uint64_t)cycles;
        if (track->has_changed)
            begin_phase(track, cycles);
        /* After a change of phase, the next rate does not apply to this skip. */
        track->last_skip_cycles = track->has_changed ? 0 : (uint64_t)cycles;
        track->was_alone = sampler->chosen->len == 1;
        track->is_open = track->is_ready = false;
        track->warm_until = sim_get_time(sim) + WARM_UP_CYCLES;
    }
}

/* Returns whether the reads and writes of every channel are about equal since the last step. A
 * channel that is filling or draining will soon stall a kernel, which no rate reflects. */
static bool are_channels_balanced(const Sampler *sampler, double lead_share)
{
    for (size_t i = 0; i < sampler->sim->design->channel_count; i++) {
        const Channel *channel = &sampler->sim->channels[i];
        double writes = (double)(channel->writes - sampler->counts[i].writes);
        double reads = (double)(channel->reads - sampler->counts[i].reads);
        if (fabs(writes - reads) > (MAX_IMBALANCE + lead_share) * MAX(writes, reads))
            return false;
    }
    return true;
}

/* A kernel that mostly waits for channels runs at another kernel's rate. If the work behind each of
 * its values changes, its own rate does not predict the time. */
static bool limits_rate(const Track *track)
{
    uint64_t waited = count_channel_cycles(track->job) - track->channel_cycles;
    return 2 * waited <= sim_get_time(track->job->sim) - track->counted_at;
}

/* Advances all tracks in steps of PIECE_CYCLES, until one has to stop. */
static void perform_skip(Sampler *sampler)
{
    const Sim *sim = sampler->sim;
    const GPtrArray *chosen = sampler->chosen;
    double max_skip_cycles =
        sim->options.max_cycles ? (double)(sim->options.max_cycles - sim_get_time(sim)) : INFINITY;
    for (uint32_t i = 0; i < chosen->len; i++) {
        Track *track = g_ptr_array_index(chosen, i);
        max_skip_cycles = MIN(max_skip_cycles, get_max_skip_cycles(track));
        track->taken_work = 0;
        track->has_changed = track->has_unexecuted_groups = false;
    }
    bool goes_on = true;
    bool is_lone_launch = chosen->len == 1 && !((Track *)g_ptr_array_index(chosen, 0))->loop;
    double piece_cycles = is_lone_launch ? max_skip_cycles : PIECE_CYCLES;
    for (uint64_t step = 1; goes_on && (double)(step - 1) * piece_cycles < max_skip_cycles;
         step++) {
        for (uint32_t i = 0; goes_on && i < chosen->len; i++)
            goes_on = skip_until(g_ptr_array_index(chosen, i), (double)step * piece_cycles);
        /* A kernel may lag by a piece while it waits for values. */
        goes_on = goes_on && sim->status == RUN_OK &&
                  are_channels_balanced(sampler, 1.0 / (double)(step + 1));
    }

    double min = INFINITY, max = 0;
    bool is_chained = false; /* Then a kernel that got ahead will wait for the others. */
    bool any_limits_rate = false;
    for (uint32_t i = 0; i < chosen->len; i++)
        any_limits_rate |= limits_rate(g_ptr_array_index(chosen, i));
    for (uint32_t i = 0; i < chosen->len; i++) {
        const Track *track = g_ptr_array_index(chosen, i);
        is_chained |= design_uses_channels(track->job->kernel);
        if (any_limits_rate && !limits_rate(track))
            continue;
        min = MIN(min, (double)track->taken_work * track->cycles_per_work);
        max = MAX(max, (double)track->taken_work * track->cycles_per_work);
    }
    sampler->sim->skipped_error_cycles += (max - min) / 2;
    credit_skip(sampler, is_chained ? min : (min + max) / 2);
}

void sampler_step(Sampler *sampler)
{
    const Sim *sim = sampler->sim;
    uint32_t finished = 0;
    for (uint32_t i = 0; i < sim->jobs->len; i++)
        finished += ((const KernelJob *)g_ptr_array_index(sim->jobs, i))->state == JOB_DONE;
    if (finished != sampler->finished) /* The others now have more of the memory. */
        for (uint32_t i = 0; i < sampler->tracks->len; i++)
            track_restart(g_ptr_array_index(sampler->tracks, i));
    sampler->finished = finished;

    bool all_ready = true;
    g_ptr_array_set_size(sampler->chosen, 0);
    for (uint32_t i = sim->first_unfinished; i < sampler->jobs->len; i++) {
        KernelJob *job = g_ptr_array_index(sampler->jobs, i);
        if (job->state == JOB_RUNNING)
            all_ready &= observe_job(sampler, job);
    }
    if (all_ready && sampler->chosen->len > 0 && are_channels_balanced(sampler, 0))
        perform_skip(sampler);
    for (size_t i = 0; i < sim->design->channel_count; i++) {
        channel_wake(&sim->channels[i], sim->engine->now);
        sampler->counts[i] =
            (ChannelResult){.writes = sim->channels[i].writes, .reads = sim->channels[i].reads};
    }
}
