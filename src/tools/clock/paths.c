/* Classifies the listed paths that end in the limiting clock, by the owners of their nodes. */
#include "tools/clock/analysis.h"
#include "tools/clock/names.h"
#include "vendor/aoc_report.h"

constexpr int MAX_GROUPED_PATHS = 2000;

/* A listing of one corner may miss the summary's slack by about this much. */
constexpr double CORNER_SPREAD_NS = 0.1;
/* The maximum slack observed after a retune. */
constexpr double MAX_RETUNED_SLACK_NS = 0.2;

typedef struct {
    GPtrArray *paths; /* Worst first. */
    double period_ns; /* The period of the limiting clock when `paths` were listed. */
    bool has_critical_path;
} PathListing;

static PathListing select_paths(const ClockAnalysis *analysis, const GPtrArray *paths)
{
    const ClockDiagnosis *result = analysis->result;
    const char *name = get_limiting_clock(result);
    TimingCheck check =
        result->limiting_check == CHECK_COUNT ? CHECK_SETUP : result->limiting_check;
    PathListing listing = {arena_new_list(analysis->arena), NAN, false};
    for (guint i = 0; i < paths->len && listing.paths->len < MAX_GROUPED_PATHS; i++) {
        TimingPath *path = paths->pdata[i];
        if (path->check == check && g_strcmp0(path->latch_clock, name) == 0)
            g_ptr_array_add(listing.paths, path);
    }
    if (listing.paths->len == 0)
        return listing;
    /* An export does not say when it was made, but its worst slack does. */
    double worst_ns = ((const TimingPath *)listing.paths->pdata[0])->slack_ns;
    const TimingClock *first = timing_clock_find(analysis->first, name);
    const TimingClock *final = timing_clock_find(analysis->build->final, name);
    double first_ns = first ? first->slack_ns[check] : NAN;
    double final_ns = final && final != first ? final->slack_ns[check] : NAN;
    double from_first = fabs(worst_ns - first_ns), from_final = fabs(worst_ns - final_ns);
    if (from_first <= CORNER_SPREAD_NS && !(from_final < from_first)) {
        listing.period_ns = first ? first->period_ns : NAN;
        listing.has_critical_path = true;
    } else if (from_final <= CORNER_SPREAD_NS ||
               (isnan(final_ns) && !isnan(first_ns) && fabs(worst_ns) <= MAX_RETUNED_SLACK_NS)) {
        listing.period_ns = final && final != first && !isnan(final->period_ns)
                                ? final->period_ns
                                : (result->is_limited_by_2x ? 500 : 1000) / result->actual_mhz;
        listing.has_critical_path = true;
    } else {
        listing.has_critical_path = isnan(first_ns) && !(worst_ns > final_ns);
    }
    return listing;
}

static PathListing choose_listing(const ClockAnalysis *analysis)
{
    const TimingBuild *build = analysis->build;
    const GPtrArray *sources[] = {build->first->paths, build->listed_paths, build->final->paths};
    PathListing best = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(sources) && !best.has_critical_path; i++) {
        PathListing listing = select_paths(analysis, sources[i]);
        if (!best.paths || best.paths->len == 0 || listing.has_critical_path)
            best = listing;
    }
    return best;
}

/* A path is the kernel's only if both of its ends are. */
static CriticalPathClass classify_path_ends(NodeOwner from, NodeOwner to)
{
    static const CriticalPathClass precedence[] = {PATH_CLASS_BSP, PATH_CLASS_UNDETERMINED,
                                                   PATH_CLASS_INTERCONNECT};
    for (size_t i = 0; i < G_N_ELEMENTS(precedence); i++)
        if (from.owner == precedence[i] || to.owner == precedence[i])
            return precedence[i];
    return PATH_CLASS_KERNEL;
}

static PathGroup classify_path(const ClockAnalysis *analysis, const TimingPath *path)
{
    Arena *arena = analysis->arena;
    NodeOwner from = names_classify_node(arena, path->from_node);
    NodeOwner to = names_classify_node(arena, path->to_node);
    PathGroup group = {.path_class = classify_path_ends(from, to), .worst = path};
    group.text = g_str_equal(from.part, to.part)
                     ? to.part
                     : arena_printf(arena, "from %s to %s", from.part, to.part);
    bool is_generated =
        group.path_class == PATH_CLASS_KERNEL || group.path_class == PATH_CLASS_INTERCONNECT;
    if (!g_str_equal(path->launch_clock, path->latch_clock) && !is_generated &&
        !crossing_find_timed_reason(analysis, path->launch_clock, path->latch_clock)) {
        group.path_class = PATH_CLASS_CROSSING;
        group.text = arena_printf(arena, "from the clock %s", path->launch_clock);
    } else if (group.path_class == PATH_CLASS_KERNEL) {
        NodeOwner named = to.block || !from.block ? to : from;
        group.kernel = named.kernel;
        group.block = named.block;
    }
    return group;
}

static double compute_path_limit_mhz(const ClockDiagnosis *result, const PathListing *listing,
                                     const TimingPath *path)
{
    if (path->check != CHECK_SETUP)
        return NAN;
    bool is_intra_clock = g_str_equal(path->launch_clock, path->latch_clock);
    double period_ns =
        isnan(listing->period_ns) && is_intra_clock ? path->relationship_ns : listing->period_ns;
    return convert_to_kernel_mhz(result, period_ns - path->slack_ns);
}

static void group_paths(ClockAnalysis *analysis, const PathListing *listing)
{
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < listing->paths->len; i++) {
        PathGroup found = classify_path(analysis, listing->paths->pdata[i]);
        PathGroup *group = g_hash_table_lookup(by_text, found.text);
        if (!group) {
            found.limit_mhz = compute_path_limit_mhz(analysis->result, listing, found.worst);
            group = arena_copy(analysis->arena, &found, 1, sizeof found);
            g_hash_table_insert(by_text, (char *)group->text, group);
            g_ptr_array_add(analysis->result->groups, group);
        }
        group->path_count++;
    }
}

/* Before 17.1, nodes and reports name a block differently, so those find no loop. */
static SourceLocation find_block_loop(const AocReport *report, const PathGroup *group)
{
    const AocKernel *kernel = aoc_report_find_kernel(report, group->kernel);
    for (guint i = 0; kernel && i < kernel->blocks->len; i++) {
        const AocBlock *block = kernel->blocks->pdata[i];
        if (block->loop && g_str_equal(block->name, group->block))
            return block->loop->location;
    }
    return NO_LOCATION;
}

/* aoc's report is optional here, so its errors are not reported. */
static void find_loops(ClockAnalysis *analysis)
{
    g_autoptr(Diagnostics) ignored = diag_new();
    const GPtrArray *groups = analysis->result->groups;
    const AocReport *report = NULL;
    FOR_EACH_IN_LIST (PathGroup, group, groups) {
        if (!group->block)
            continue;
        report =
            report ? report : aoc_report_read(analysis->arena, analysis->build->directory, ignored);
        if (!report)
            return;
        group->loop = find_block_loop(report, group);
    }
}

/* Every crossing that is worse than the first path of another kind limits the kernel clock. */
static void report_critical_crossings(ClockAnalysis *analysis)
{
    ClockDiagnosis *result = analysis->result;
    const TimingPath *worst = result->cause->worst;
    double next_mhz = NAN;
    FOR_EACH_IN_LIST (const PathGroup, group, result->groups) {
        const TimingPath *path = group->worst;
        if (group->path_class != PATH_CLASS_CROSSING) {
            next_mhz = group->limit_mhz;
            break;
        }
        crossing_add(analysis, path->launch_clock, path->latch_clock, path->check, path->slack_ns)
            ->limits_kernel = true;
    }
    result->mhz_without_crossing = fmin(next_mhz, summaries_get_intra_clock_mhz(analysis));
    result->summary =
        "Paths from another clock into the kernel clock are timed, and set its frequency.";
    if (!isnan(worst->relationship_ns))
        ADD_EVIDENCE(analysis,
                     "Quartus takes the two clocks to be related, and so gives that path %.3f ns, "
                     "with a clock skew of %.3f ns.",
                     worst->relationship_ns, worst->skew_ns);
}

void paths_classify(ClockAnalysis *analysis)
{
    ClockDiagnosis *result = analysis->result;
    PathListing listing = choose_listing(analysis);
    if (listing.paths->len == 0)
        return;
    group_paths(analysis, &listing);
    find_loops(analysis);
    const PathGroup *cause = result->groups->pdata[0];
    const char *check = get_check_key(cause->worst->check);
    if (!listing.has_critical_path) {
        ADD_EVIDENCE(analysis,
                     "The worst listed %s path has a slack of %.3f ns, which is not that of the "
                     "summary. The listing is filtered, or of another corner or build.",
                     check, cause->worst->slack_ns);
        return;
    }
    if (result->latest->clocks->len == 0)
        diag_assume(analysis->diags, NO_LOCATION,
                    "with no summary to check it against, the listing is taken to hold the worst "
                    "path into the kernel clock");
    result->cause = cause;
    result->path_class = cause->path_class;
    ADD_EVIDENCE(analysis,
                 "The worst %s path into the %skernel clock has a slack of %.3f ns. Listed paths "
                 "with its cause: %zu of %u.",
                 check, result->is_limited_by_2x ? "2x " : "", cause->worst->slack_ns,
                 cause->path_count, listing.paths->len);
    if (cause->path_class == PATH_CLASS_CROSSING)
        report_critical_crossings(analysis);
    else
        result->summary =
            arena_printf(analysis->arena, "The path that sets the clock %s %s.",
                         g_str_has_prefix(cause->text, "from ") ? "runs" : "lies in", cause->text);
}
