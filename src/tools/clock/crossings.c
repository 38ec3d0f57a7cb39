/* Pairs of clocks with timed paths between them, and whether those may be cut. */
#include <string.h>

#include "tools/clock/analysis.h"
#include "tools/clock/names.h"

constexpr int MAX_MASTERS = 16;
constexpr int MAX_CROSSINGS = 200;

static const TimingClock *find_clock(const ClockAnalysis *analysis, const char *name)
{
    const TimingClock *clock = timing_clock_find(analysis->build->final, name);
    const TimingClock *first = timing_clock_find(analysis->build->first, name);
    return clock && (!isnan(clock->period_ns) || !first) ? clock : first;
}

static const char *get_master_clock(const ClockAnalysis *analysis, const char *name)
{
    const TimingClock *clock = find_clock(analysis, name);
    return clock ? clock->master : NULL;
}

/* Whether the clock `name` changes when the kernel PLL is retuned. */
static bool follows_kernel(const ClockAnalysis *analysis, const char *name)
{
    const char *const *own = analysis->result->clock_names;
    for (int i = 0; name && i < MAX_MASTERS; i++, name = get_master_clock(analysis, name))
        if (names_get_kernel_clock_index(name) >= 0 || strstr(name, "qph_user_clk_clkpsc") ||
            !g_strcmp0(name, own[0]) || !g_strcmp0(name, own[1]) ||
            (own[0] && names_are_of_one_pll(name, own[0])))
            return true;
    return false;
}

static const char *get_source_clock(const ClockAnalysis *analysis, const char *name)
{
    for (int i = 0; i < MAX_MASTERS && get_master_clock(analysis, name); i++)
        name = get_master_clock(analysis, name);
    return name;
}

static bool is_external_clock(const ClockAnalysis *analysis, const char *name)
{
    const TimingClock *clock = find_clock(analysis, name);
    return g_str_equal(name, "n/a") || (clock && clock->is_virtual);
}

const char *crossing_find_timed_reason(const ClockAnalysis *analysis, const char *from_clock,
                                       const char *to_clock)
{
    bool from_kernel = follows_kernel(analysis, from_clock);
    bool to_kernel = follows_kernel(analysis, to_clock);
    if (from_kernel && to_kernel)
        return "the kernel's 1x and 2x clocks are related, and must never be cut";
    if (is_external_clock(analysis, from_clock) || is_external_clock(analysis, to_clock))
        return "these are paths at the pins, which an input or output delay constrains";
    if (analysis->result->latest->has_default_clocks)
        return "no clock is defined, so its slack means nothing";
    /* The kernel clock is retuned, so it keeps no relation even to its own reference clock. */
    if (!from_kernel && !to_kernel &&
        (names_are_of_one_pll(from_clock, to_clock) ||
         g_str_equal(get_source_clock(analysis, from_clock), get_source_clock(analysis, to_clock))))
        return "both clocks come from one source, so the paths are probably meant to be timed";
    return NULL;
}

/* The kernel's two clocks go into one group, so that they stay timed against each other. */
static const char *format_clock_group(const ClockAnalysis *analysis, const char *name)
{
    const char *const *own = analysis->result->clock_names;
    if (own[0] && (g_str_equal(name, own[0]) || !g_strcmp0(name, own[1])))
        return names_format_get_clocks(analysis->arena, own[0], own[1]);
    return names_format_get_clocks(analysis->arena, name, NULL);
}

ClockCrossing *crossing_add(ClockAnalysis *analysis, const char *from_clock, const char *to_clock,
                            TimingCheck check, double slack_ns)
{
    GPtrArray *crossings = analysis->result->crossings;
    FOR_EACH_IN_LIST (ClockCrossing, known, crossings)
        if (known->check == check && g_str_equal(known->from_clock, from_clock) &&
            g_str_equal(known->to_clock, to_clock))
            return known;
    ClockCrossing *crossing = ARENA_NEW(analysis->arena, ClockCrossing);
    *crossing =
        (ClockCrossing){.from_clock = from_clock,
                        .to_clock = to_clock,
                        .check = check,
                        .slack_ns = slack_ns,
                        .timed_reason = crossing_find_timed_reason(analysis, from_clock, to_clock)};
    if (!crossing->timed_reason)
        crossing->sdc = arena_printf(
            analysis->arena, "set_clock_groups -asynchronous \\\n    -group %s \\\n    -group %s\n",
            format_clock_group(analysis, from_clock), format_clock_group(analysis, to_clock));
    g_ptr_array_add(crossings, crossing);
    return crossing;
}

static ClockCrossing *add_failing_crossing(ClockAnalysis *analysis, const char *from_clock,
                                           const char *to_clock, double slack_ns)
{
    if (!(slack_ns < 0) || g_str_equal(from_clock, to_clock))
        return NULL;
    if (analysis->result->crossings->len < MAX_CROSSINGS)
        return crossing_add(analysis, from_clock, to_clock, CHECK_SETUP, slack_ns);
    diag_warn(analysis->diags, NO_LOCATION, "only the worst %d crossings are listed",
              MAX_CROSSINGS);
    return NULL;
}

static bool add_failing_paths(ClockAnalysis *analysis, const GPtrArray *paths)
{
    bool has_setup = false;
    FOR_EACH_IN_LIST (const TimingPath, path, paths) {
        if (path->check != CHECK_SETUP)
            continue;
        has_setup = true;
        guint known = analysis->result->crossings->len;
        ClockCrossing *crossing =
            add_failing_crossing(analysis, path->launch_clock, path->latch_clock, path->slack_ns);
        if (analysis->result->crossings->len > known && crossing->sdc &&
            g_str_equal(path->from_node, path->launch_clock)) {
            crossing->timed_reason = "its worst path carries the clock itself as data";
            crossing->sdc = NULL;
        }
    }
    return has_setup;
}

static bool passes_setup(const TimingRun *run)
{
    double min_ns = NAN;
    for (guint i = 0; i < run->clocks->len; i++)
        min_ns = fmin(min_ns, ((TimingClock *)run->clocks->pdata[i])->slack_ns[CHECK_SETUP]);
    return min_ns >= 0;
}

static bool has_timed_crossing(const TimingRun *run)
{
    FOR_EACH_IN_LIST (const TimingTransfer, transfer, run->transfers)
        if (transfer->is_timed && !g_str_equal(transfer->from_clock, transfer->to_clock))
            return true;
    return false;
}

void crossings_find_failing(ClockAnalysis *analysis)
{
    const TimingBuild *build = analysis->build;
    const TimingRun *runs[] = {build->first, build->final}, *latest = analysis->result->latest;
    bool has_paths = add_failing_paths(analysis, build->listed_paths);
    for (size_t r = 0; r < G_N_ELEMENTS(runs); r++) {
        has_paths |= add_failing_paths(analysis, runs[r]->paths);
        FOR_EACH_IN_LIST (const TimingTransfer, transfer, runs[r]->transfers)
            add_failing_crossing(analysis, transfer->from_clock, transfer->to_clock,
                                 transfer->slack_ns);
    }
    analysis->result->are_crossings_known =
        has_paths || analysis->result->crossings->len > 0 ||
        (!build->is_truncated &&
         (passes_setup(latest) || (latest->transfers->len > 0 && !has_timed_crossing(latest))));
}
