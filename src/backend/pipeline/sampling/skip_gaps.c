#include "backend/pipeline/sampling/skip_gaps.h"

/* How many accesses are executed in a launch whose groups need no execution, and in how few and
 * how many slices. More are executed where groups may differ. */
constexpr int REGULAR_ACCESSES = 1 << 22;
constexpr int IRREGULAR_ACCESSES = 1 << 24;
constexpr int MIN_REGULAR_SLICES = 8;
constexpr int MIN_IRREGULAR_SLICES = 128;
constexpr int MAX_SLICES = 4096;
/* Up to so many accesses, a launch that may have a race between distant groups is executed. */
constexpr int RACE_CHECKED_ACCESSES = 1 << 27;
/* After so many analyses, only the risk of a fault ends a region. */
constexpr int MAX_BOUNDARY_ANALYSES = 2048;
/* A region with less work than this costs more to analyse than to execute. */
constexpr int MIN_REGION_WORK = 1 << 16;

/* Assumed: the slowdown of a phase that lies wholly in one gap, of which a launch has one. */
static const double HIDDEN_SLOWDOWN = 4;

/* Returns whether all groups do the same amount of work, and no output value is needed. */
static bool skip_needs_no_execution(const KernelJob *job)
{
    const Sim *sim = job->sim;
    const DesignKernel *kernel = job->kernel;
    if (sim->options.needs_values)
        return false;
    for (uint32_t i = 0; i < sim->jobs->len; i++) {
        const KernelJob *other = g_ptr_array_index(sim->jobs, i);
        if (other != job && other->state != JOB_DONE)
            return false;
    }
    for (size_t i = 0; i < kernel->loop_count; i++)
        if (!kernel->loops[i]->uniform)
            return false;
    for (size_t i = 0; i < kernel->site_count; i++)
        if (kernel->sites[i]->kind == SITE_PRINTF || kernel->sites[i]->kind == SITE_GLOBAL_ATOMIC)
            return false;
    return true;
}

static uint32_t analyze_groups(GapPlanner *planner, uint64_t first, uint64_t end)
{
    EventStream *stream = planner->job->stream;
    planner->analysis_count++;
    return stream->methods->analyze_groups ? stream->methods->analyze_groups(stream, first, end)
                                           : 0;
}

/* The cost of executing a unit of work: the accesses of the source in an average body. */
static double estimate_access_rate(const DesignKernel *kernel)
{
    double access_count = 0;
    for (size_t i = 0; i < kernel->site_count; i++)
        access_count += kernel->sites[i]->merged_accesses;
    return MAX(access_count / (double)(kernel->loop_count + 1), kernel->simd_lanes);
}

GapPlanner *gap_planner_new(KernelJob *job)
{
    GapPlanner *planner = ARENA_NEW(job->sim->arena, GapPlanner);
    *planner =
        (GapPlanner){job, .backoff_groups = 1, .access_rate = estimate_access_rate(job->kernel)};
    double access_count = (double)job->groups * (double)job->group_work * planner->access_rate;
    uint32_t risks = analyze_groups(planner, 0, job->groups);
    planner->are_groups_alike = !(risks & GROUPS_IRREGULAR);
    planner->must_check_races = (risks & GROUPS_MAY_RACE) && access_count <= RACE_CHECKED_ACCESSES;
    return planner;
}

/* Finds the longest range from `first` on with none of the `forbidden` risks: by doubling its
 * length, and then by bisection. */
static void find_region(GapPlanner *planner, uint64_t first, uint32_t forbidden)
{
    uint64_t safe_end = first, unsafe_end = planner->job->groups;
    uint64_t end = unsafe_end, step = 1;
    do {
        uint32_t risks = analyze_groups(planner, first, end);
        if (risks & forbidden) {
            unsafe_end = end;
        } else {
            safe_end = end;
            planner->is_region_regular = !(risks & GROUPS_IRREGULAR);
            step *= 2;
        }
        end = safe_end + MIN(step, (unsafe_end - safe_end) / 2);
    } while (end > safe_end);
    planner->region_end = safe_end;
}

static void begin_region(GapPlanner *planner, uint64_t first)
{
    bool stops_at_boundary = planner->analysis_count < MAX_BOUNDARY_ANALYSES;
    find_region(planner, first, GROUPS_MAY_FAULT | (stops_at_boundary ? GROUPS_SPAN_BOUNDARY : 0));
    uint64_t length = planner->region_end - first;
    bool is_futile =
        length == 0 || (!stops_at_boundary && length * planner->job->group_work < MIN_REGION_WORK);
    planner->backoff_groups = is_futile ? 2 * planner->backoff_groups : 1;
    planner->next_analysis = is_futile ? first + planner->backoff_groups : planner->region_end;
}

static double count_slices(const GapPlanner *planner, uint64_t slice_work)
{
    double accesses = (double)MAX(slice_work, planner->job->group_work) * planner->access_rate;
    return planner->is_region_regular
               ? CLAMP(REGULAR_ACCESSES / accesses, MIN_REGULAR_SLICES, MAX_SLICES)
               : CLAMP(IRREGULAR_ACCESSES / accesses, MIN_IRREGULAR_SLICES, MAX_SLICES);
}

/* From 0.5 to 1.5, so that slices do not fall in step with a periodic kernel. */
static double get_jitter(uint64_t group)
{
    uint64_t hash = group * UINT64_C(0x9E3779B97F4A7C15); /* 2^64 / the golden ratio. */
    return 0.5 + (double)(hash >> 48) / (1 << 16);
}

void gap_planner_plan(GapPlanner *planner, uint64_t slice_start, uint64_t slice_work)
{
    const KernelJob *job = planner->job;
    planner->gap_end = planner->unknown_work = 0;
    if (planner->must_check_races || !skip_needs_no_execution(job))
        return;
    if (slice_start >= planner->next_analysis)
        begin_region(planner, slice_start);
    double slice_count = count_slices(planner, slice_work);
    uint64_t spacing = (uint64_t)((double)job->groups / slice_count * get_jitter(slice_start));
    planner->gap_end = MIN(MIN(slice_start + spacing, planner->region_end), job->groups - 1);
    planner->hidden_share = planner->is_region_regular ? 0 : HIDDEN_SLOWDOWN / slice_count;
    if (planner->gap_end > job->next_group && !planner->is_region_regular)
        planner->unknown_work = (planner->gap_end - job->next_group) * job->group_work;
}
