/* Skips work-groups of an NDRange launch. They are executed in slices, each of which is compared
 * with the slices before the timed window. Between slices lie gaps of groups that are not executed,
 * if static analysis proves that they cannot fault. */
#include <math.h>

#include "backend/pipeline/event_source.h"
#include "backend/pipeline/sampling/skip_gaps.h"
#include "backend/pipeline/sampling/skip_profile.h"
#include "backend/pipeline/watchdog.h"

/* A group with barriers is executed whole before it is counted. */
constexpr int GROUP_BYTES = 1 << 30;

/* A slice that differs may take at least this many times the cycles that it was credited with. */
static const double CHANGED_ERROR = 4;

/* Runs each token in order up to its next barrier, until all have ended. */
static bool run_through_barriers(KernelJob *job, Frame **roots, uint64_t count)
{
    const EventStream *stream = job->stream;
    for (bool any_open = true; any_open;) {
        any_open = false;
        for (uint64_t i = 0; i < count; i++) {
            for (uint64_t steps = 1; roots[i]->progress != FRAME_CLOSED; steps++) {
                if (steps % 4096 == 0 && (stream_get_buffered_bytes(stream) > GROUP_BYTES ||
                                          steps > ENDLESS_CYCLES / 4096))
                    sim_fail(job->sim, RUN_LIMIT,
                             (Failure){
                                 .kernel_name = job->kernel->signature->name,
                                 .text = "a work-group is too long to skip; run without --sample"});
                if (job->sim->status != RUN_OK || !event_source_execute(job, roots[i]))
                    return false;
                if (stream->at_barrier)
                    break;
            }
            any_open |= roots[i]->progress != FRAME_CLOSED;
        }
    }
    return true;
}

/* After a token has been counted: it must have reached each barrier as often as the first did. */
static bool check_barriers(Skipped *skipped, bool is_first_token)
{
    for (guint i = 0; i < skipped->barriers->len; i++) {
        SkippedBarrier *barrier = g_ptr_array_index(skipped->barriers, i);
        if (is_first_token)
            barrier->expected_count = barrier->arrival_count;
        if (barrier->arrival_count != barrier->expected_count) {
            sim_fail_divergence(skipped->job->hardware->cus, barrier->node, "pass it by");
            return false;
        }
        barrier->arrival_count = 0;
    }
    return true;
}

static bool execute_group(Skipped *skipped, uint64_t index)
{
    KernelJob *job = skipped->job;
    bool has_barrier = skipped->barriers->len > 0;
    uint64_t batch = has_barrier ? job->group_tokens : DISPATCH_BATCH;
    if (!skipped->roots)
        skipped->roots = ARENA_ARRAY(job->sim->arena, Frame *, batch);
    Frame **roots = skipped->roots;
    EventStream *stream = job->stream;
    void *group = stream->methods->begin_group(stream, index);
    for (uint64_t left = job->group_tokens; left > 0;) {
        size_t count = stream->methods->begin_tokens(stream, group, roots, MIN(left, batch));
        if (has_barrier && !run_through_barriers(job, roots, count))
            return false;
        for (size_t i = 0; i < count; i++) {
            skipped->root = roots[i];
            if (!skip_count_frame(skipped, skipped->bodies, roots[i]) ||
                (has_barrier && !check_barriers(skipped, i == 0)))
                return false;
        }
        left -= count;
    }
    stream->methods->end_group(stream, group);
    skipped->executed_groups++;
    return true;
}

/* Executes whole groups into profiler->slice. False after a failure. */
static bool execute_slice(Skipped *skipped, Profiler *profiler)
{
    KernelJob *job = skipped->job;
    bool is_ok = true;
    skipped->profiler = profiler;
    profile_clear(&profiler->slice);
    while (is_ok && profiler->slice.work < profiler->slice_work &&
           job->next_group + 1 < job->groups)
        is_ok = execute_group(skipped, job->next_group++);
    skipped->profiler = NULL;
    return is_ok;
}

/* The rate is valid for a slice only if it resembles the slices on both sides of the window. So the
 * first slice of a phase ends its skip, and becomes the reference for the next. */
static void review_slice(const GapPlanner *planner, Profiler *profiler, double cycles_per_work,
                         SkipOutcome *outcome)
{
    const WorkProfile *slice = &profiler->slice;
    if (profiler->reference.work == 0) {
        outcome->lacks_reference |= !planner->are_groups_alike;
        profiler_extend_reference(profiler);
    } else if (profiler_accept_slice(profiler)) {
        profiler_extend_reference(profiler);
    } else {
        double cycles = (double)slice->work * cycles_per_work;
        double error = fmax(profiler_bound_error(profiler, slice, cycles), CHANGED_ERROR * cycles);
        /* The change may have begun anywhere in the gap, or in the slice before it. */
        outcome->error_cycles += error * (1 + (double)planner->unknown_work / (double)slice->work);
        outcome->has_changed = true;
        profile_clear(&profiler->reference);
    }
}

/* Skips about `work` without executing it, up to planner->gap_end. */
static void skip_unexecuted_groups(Skipped *skipped, const GapPlanner *planner, uint64_t work,
                                   double cycles_per_work, SkipOutcome *outcome)
{
    KernelJob *job = skipped->job;
    uint64_t count =
        MIN((work + job->group_work - 1) / job->group_work, planner->gap_end - job->next_group);
    outcome->has_unexecuted_groups = true;
    outcome->error_cycles +=
        (double)(count * job->group_work) * cycles_per_work * planner->hidden_share;
    skipped->unexecuted_groups += count;
    skipped->work += count * job->group_work;
    job->next_group += count;
}

/* Whether a group twice as long as the average timed one would exceed GROUP_BYTES. */
static bool is_group_too_long(const Skipped *skipped)
{
    const KernelJob *job = skipped->job;
    const FramePool *pools = job->stream->pools;
    double bytes = 0; /* Frame bytes of all timed groups. */
    FOR_EACH (cu, job->hardware->cus, job->hardware->cu_count)
        for (size_t i = 0; i < job->kernel->loop_count; i++)
            if (cu->loops[i]->framed)
                bytes += (double)cu->loops[i]->result.iterations * (double)pools[i + 1].frame_bytes;
    uint64_t timed_groups = job->next_group - skipped->executed_groups - skipped->unexecuted_groups;
    return skipped->barriers->len > 0 && 2 * bytes > (double)GROUP_BYTES * (double)timed_groups;
}

SkipOutcome skip_groups(KernelJob *job, Profiler *profiler, uint64_t work, double cycles_per_work)
{
    Skipped *skipped = skip_get_state(job);
    if (is_group_too_long(skipped))
        return (SkipOutcome){.at_end = true};
    if (!skipped->planner)
        skipped->planner = gap_planner_new(job);
    GapPlanner *planner = skipped->planner;
    SkipOutcome outcome = {0};
    uint64_t first = job->next_group, last = job->groups - 1;
    if (planner->next_group != first) /* Groups have been timed since the gap was planned. */
        planner->gap_end = planner->unknown_work = 0;
    skipped->work = 0;
    while (skipped->work < work && job->next_group < last && !outcome.has_changed &&
           !outcome.lacks_reference) {
        uint64_t start = job->next_group;
        if (start < planner->gap_end) {
            skip_unexecuted_groups(skipped, planner, work - skipped->work, cycles_per_work,
                                   &outcome);
            continue;
        }
        if (!execute_slice(skipped, profiler))
            return (SkipOutcome){.at_end = true};
        review_slice(planner, profiler, cycles_per_work, &outcome);
        gap_planner_plan(planner, start, profiler->slice_work);
    }
    planner->next_group = job->next_group;
    job->groups_done += job->next_group - first;
    outcome.work = skipped->work;
    outcome.at_end = job->next_group == last;
    return outcome;
}
