/* Classifies the critical path without a path listing. A clock's fmax covers only the paths that
 * start and end in it, and its slack all paths that end in it. If the slack allows less than the
 * fmax, the critical path starts outside the clock. */
#include "tools/clock/analysis.h"

/* In real builds, slack and fmax agree to their rounding. A ratio above this one proves nothing. */
constexpr double MAX_CROSSING_RATIO = 0.98;

typedef struct {
    double by_slack_mhz, fmax_mhz; /* As frequencies of the 1x clock. */
} SlackComparison;

static SlackComparison compare_slack(const ClockDiagnosis *result, double period_ns,
                                     double slack_ns, double fmax_mhz)
{
    return (SlackComparison){convert_to_kernel_mhz(result, period_ns - slack_ns),
                             convert_to_kernel_mhz(result, 1000 / fmax_mhz)};
}

static bool is_known(SlackComparison comparison)
{
    return !isnan(comparison.by_slack_mhz) && !isnan(comparison.fmax_mhz);
}

static SlackComparison compare_in_run(const ClockDiagnosis *result, const TimingRun *run)
{
    const TimingClock *clock = timing_clock_find(run, get_limiting_clock(result));
    return clock ? compare_slack(result, clock->period_ns, clock->slack_ns[CHECK_SETUP],
                                 clock->fmax_mhz)
                 : (SlackComparison){NAN, NAN};
}

static SlackComparison find_comparison(const ClockAnalysis *analysis)
{
    const ClockDiagnosis *result = analysis->result;
    const GPtrArray *retunes = analysis->build->retunes;
    SlackComparison comparison = compare_in_run(result, analysis->first);
    if (!is_known(comparison) && retunes->len > 0) {
        const RetunedClock *clock =
            &((const Retune *)retunes->pdata[0])->clocks[result->is_limited_by_2x];
        comparison = compare_slack(result, clock->period_ns, clock->slack_ns[CHECK_SETUP],
                                   clock->restricted_fmax_mhz);
    }
    return is_known(comparison) ? comparison : compare_in_run(result, analysis->build->final);
}

double summaries_get_intra_clock_mhz(const ClockAnalysis *analysis)
{
    const TimingBuild *build = analysis->build;
    const Retune *retune = build->retunes->len ? build->retunes->pdata[0] : NULL;
    double min_mhz = NAN;
    for (int clock_index = 0; clock_index < 2; clock_index++) {
        const char *name = analysis->result->clock_names[clock_index];
        const TimingClock *clock = timing_clock_find(build->first, name);
        if (!clock || isnan(clock->restricted_fmax_mhz))
            clock = timing_clock_find(build->final, name);
        double mhz = fmin(clock ? clock->restricted_fmax_mhz : NAN,
                          retune ? retune->clocks[clock_index].restricted_fmax_mhz : NAN);
        if (isnan(mhz) && clock_index == analysis->result->is_limited_by_2x)
            return NAN;
        min_mhz = fmin(min_mhz, mhz / (clock_index + 1));
    }
    return min_mhz;
}

typedef struct {
    GPtrArray *unrelated; /* TimingTransfer */
    size_t related;
    bool are_known;
} SourceClocks;

/* The other clocks from which timed paths reach the limiting one. Where Pro gives each pair's
 * slack, only the worst pair counts. */
static SourceClocks find_sources(const ClockAnalysis *analysis)
{
    const TimingRun *run =
        analysis->first->transfers->len > 0 ? analysis->first : analysis->build->final;
    const TimingClock *clock = timing_clock_find(run, get_limiting_clock(analysis->result));
    SourceClocks sources = {arena_new_list(analysis->arena), 0, clock && run->transfers->len > 0};
    for (guint i = 0; clock && i < run->transfers->len; i++) {
        TimingTransfer *transfer = run->transfers->pdata[i];
        if (!transfer->is_timed || !g_str_equal(transfer->to_clock, clock->name) ||
            g_str_equal(transfer->from_clock, clock->name) ||
            transfer->slack_ns > clock->slack_ns[CHECK_SETUP])
            continue;
        if (crossing_find_timed_reason(analysis, transfer->from_clock, transfer->to_clock))
            sources.related++;
        else
            g_ptr_array_add(sources.unrelated, transfer);
    }
    return sources;
}

static const char *list_sources(Arena *arena, const GPtrArray *transfers)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < transfers->len; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               ((const TimingTransfer *)transfers->pdata[i])->from_clock);
    return arena_strdup(arena, text->str);
}

static void report_source_crossings(ClockAnalysis *analysis, const GPtrArray *transfers)
{
    ClockDiagnosis *result = analysis->result;
    const TimingClock *clock = timing_clock_find(analysis->first, get_limiting_clock(result));
    double slack_ns = clock && transfers->len == 1 ? clock->slack_ns[CHECK_SETUP] : NAN;
    FOR_EACH_IN_LIST (const TimingTransfer, transfer, transfers) {
        ClockCrossing *crossing =
            crossing_add(analysis, transfer->from_clock, transfer->to_clock, CHECK_SETUP,
                         isnan(transfer->slack_ns) ? slack_ns : transfer->slack_ns);
        crossing->is_inferred = crossing->limits_kernel = true;
    }
    result->path_class = PATH_CLASS_CROSSING;
    result->summary =
        "Paths from another clock into the kernel clock are timed, and set its frequency.";
    result->mhz_without_crossing = summaries_get_intra_clock_mhz(analysis);
    ADD_EVIDENCE(analysis,
                 transfers->len == 1
                     ? "Setup Transfers shows timed paths into it from only one other clock: %s."
                     : "Setup Transfers shows timed paths into it from these clocks, and only a "
                       "listing can tell which is the worst: %s.",
                 list_sources(analysis->arena, transfers));
}

static void explain_slack_gap(ClockAnalysis *analysis, SlackComparison comparison,
                              const SourceClocks *sources)
{
    ADD_EVIDENCE(analysis,
                 "The kernel clock's own paths allow %.2f MHz (its Fmax), but its setup slack only "
                 "%.2f MHz. So the worst path starts in another clock, or at a pin.",
                 comparison.fmax_mhz, comparison.by_slack_mhz);
    if (sources->unrelated->len > 0 && sources->related == 0) {
        report_source_crossings(analysis, sources->unrelated);
        return;
    }
    analysis->result->summary = "The worst path starts outside the clock that it ends in, but "
                                "these files do not say where.";
    if (sources->unrelated->len > 0)
        ADD_EVIDENCE(analysis,
                     "It may be a crossing from %s, or come from the other kernel clock or a pin.",
                     list_sources(analysis->arena, sources->unrelated));
    else if (sources->related > 0)
        ADD_EVIDENCE(
            analysis,
            "Only the other kernel clock or a pin has timed paths into it. Those must stay timed.");
    else if (!sources->are_known)
        ADD_EVIDENCE(analysis, "The build's .sta.rpt would name the clocks that reach it.");
}

void summaries_classify(ClockAnalysis *analysis)
{
    ClockDiagnosis *result = analysis->result;
    result->summary = "These files list no path that sets the clock, so they cannot tell the "
                      "kernel from the BSP.";
    if (result->limiting_check == CHECK_RECOVERY) {
        ADD_EVIDENCE(analysis, "The limit is recovery: a reset takes too long to reach all of its "
                               "registers. Only a listing can say whose reset it is.");
        return;
    }
    if (result->limiting_check == CHECK_PULSE_WIDTH) {
        result->summary = "No path sets the clock, but the maximum frequency of a block, such as a "
                          "RAM or a DSP. These files do not say whose it is.";
        return;
    }
    SlackComparison comparison = find_comparison(analysis);
    SourceClocks sources = find_sources(analysis);
    bool has_slack_gap = comparison.by_slack_mhz < MAX_CROSSING_RATIO * comparison.fmax_mhz;
    if (has_slack_gap)
        explain_slack_gap(analysis, comparison, &sources);
    else if (is_known(comparison))
        ADD_EVIDENCE(analysis,
                     "No crossing limits the clock: its setup slack allows %.2f MHz, and its own "
                     "paths alone %.2f MHz (its Fmax).",
                     comparison.by_slack_mhz, comparison.fmax_mhz);
    else
        ADD_EVIDENCE(analysis, "These files do not give both the slack and the Fmax of the kernel "
                               "clock, which together would show or rule out a crossing.");
    if (sources.are_known && sources.unrelated->len == 0 && !has_slack_gap &&
        !analysis->build->is_truncated)
        ADD_EVIDENCE(analysis, "Setup Transfers shows no unrelated clock that could be the limit.");
}
