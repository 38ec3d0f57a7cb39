/* Reconstructs how the kernel clock was chosen. aoc fits the design once, against the BSP's target,
 * then adjusts the period by the worst slack and sets the PLL to the result. */
#include <string.h>

#include "base/embedded.h"
#include "tools/clock/analysis.h"
#include "tools/clock/names.h"

extern const EmbeddedFile typical_clock_files[];

/* A retuned clock may keep a few picoseconds of negative slack, when aoc stops iterating. */
constexpr double RETUNED_SLACK_NS = -0.02;

static TypicalClock find_typical_clock(Arena *arena, const TimingBuild *build)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_key_file_load_from_data(file, typical_clock_files->data, typical_clock_files->bytes, 0, NULL);
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++) {
        g_autofree char *parts = g_key_file_get_string(file, *group, "parts", NULL);
        if (build->device ? g_str_has_prefix(build->device, parts)
                          : build->family && g_str_has_prefix(build->family, *group))
            return (TypicalClock){arena_strdup(arena, *group),
                                  g_key_file_get_double(file, *group, "low_mhz", NULL),
                                  g_key_file_get_double(file, *group, "high_mhz", NULL),
                                  g_key_file_get_double(file, *group, "recovery_cycles", NULL)};
    }
    return (TypicalClock){.low_mhz = NAN, .high_mhz = NAN, .recovery_cycles = 1};
}

static const Retune *get_last_retune(const TimingBuild *build)
{
    return build->retunes->len ? build->retunes->pdata[build->retunes->len - 1] : NULL;
}

static void consider_clock(ClockAnalysis *analysis, const char *name)
{
    int clock_index = names_get_kernel_clock_index(name);
    analysis->is_opencl |= clock_index >= 0 || names_is_bsp_clock(name);
    if (clock_index >= 0 && !analysis->result->clock_names[clock_index])
        analysis->result->clock_names[clock_index] = name;
}

/* A BSP may give its clock any name, but the kernel's registers are still on it. */
static void find_clock_by_nodes(ClockAnalysis *analysis, const GPtrArray *paths)
{
    g_autoptr(Arena) scratch = arena_new();
    for (guint i = 0; i < paths->len && !analysis->result->clock_names[0]; i++) {
        const TimingPath *path = paths->pdata[i];
        if (!strstr(path->to_node, "_std_ic_inst") && !strstr(path->to_node, "_top_wrapper"))
            continue;
        NodeOwner node_owner = names_classify_node(scratch, path->to_node);
        analysis->is_opencl |= node_owner.owner == PATH_CLASS_KERNEL;
        if (node_owner.block && names_get_kernel_clock_index(path->latch_clock) < 0)
            analysis->result->clock_names[0] = path->latch_clock;
    }
}

static void find_kernel_clocks(ClockAnalysis *analysis)
{
    const TimingBuild *build = analysis->build;
    const Retune *retune = get_last_retune(build);
    analysis->is_opencl = build->is_from_aoc;
    for (int clock_index = 0; retune && clock_index < 2; clock_index++)
        analysis->result->clock_names[clock_index] = retune->clocks[clock_index].name;
    const TimingRun *runs[] = {build->final, build->first};
    for (size_t r = 0; r < G_N_ELEMENTS(runs); r++)
        for (guint i = 0; i < runs[r]->clocks->len; i++)
            consider_clock(analysis, ((const TimingClock *)runs[r]->clocks->pdata[i])->name);
    FOR_EACH_IN_LIST (const TimingPath, path, build->listed_paths) {
        consider_clock(analysis, path->latch_clock);
        consider_clock(analysis, path->launch_clock);
    }
    find_clock_by_nodes(analysis, build->listed_paths);
    find_clock_by_nodes(analysis, build->final->paths);
    find_clock_by_nodes(analysis, build->first->paths);
}

typedef struct {
    TimingCheck check;
    double mhz;
} ClockLimit;

/* Applies aoc's rule to `clock`. A clock with no timed path sets no limit. */
static ClockLimit compute_clock_limit(const TimingClock *clock, double recovery_cycles)
{
    ClockLimit limit = {CHECK_COUNT, NAN};
    if (!clock || (isnan(clock->slack_ns[CHECK_SETUP]) && isnan(clock->slack_ns[CHECK_RECOVERY])))
        return limit;
    static const TimingCheck checks[] = {CHECK_SETUP, CHECK_RECOVERY, CHECK_PULSE_WIDTH};
    double min_ns = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        double slack_ns = clock->slack_ns[checks[i]];
        slack_ns /= checks[i] == CHECK_RECOVERY ? recovery_cycles : 1;
        if (slack_ns < min_ns) {
            min_ns = slack_ns;
            limit.check = checks[i];
        }
    }
    if (clock->period_ns > min_ns)
        limit.mhz = 1000 / (clock->period_ns - min_ns);
    if (clock->restricted_fmax_mhz < limit.mhz) {
        limit.mhz = clock->restricted_fmax_mhz;
        if (clock->restricted_fmax_mhz < clock->fmax_mhz)
            limit.check = CHECK_PULSE_WIDTH;
    }
    return limit;
}

static void infer_limit(ClockAnalysis *analysis)
{
    ClockDiagnosis *result = analysis->result;
    const ClockChoice *choice = &analysis->build->choice;
    const TimingRun *run =
        isnan(result->target_slack_ns) ? analysis->build->final : analysis->first;
    const TimingClock *clocks[2];
    ClockLimit limits[2];
    for (int clock_index = 0; clock_index < 2; clock_index++) {
        clocks[clock_index] = timing_clock_find(run, result->clock_names[clock_index]);
        limits[clock_index] =
            compute_clock_limit(clocks[clock_index], result->typical.recovery_cycles);
    }
    if (!isnan(choice->fmax_mhz[0]))
        result->is_limited_by_2x = choice->fmax_mhz[1] / 2 < choice->fmax_mhz[0];
    else if (!isnan(limits[0].mhz))
        result->is_limited_by_2x = limits[1].mhz / 2 < limits[0].mhz;
    else if (clocks[0] && clocks[1])
        result->is_limited_by_2x =
            2 * clocks[1]->slack_ns[CHECK_SETUP] < clocks[0]->slack_ns[CHECK_SETUP];
    result->limiting_check = limits[result->is_limited_by_2x].check;
    result->is_limit_inferred = result->limiting_check != CHECK_COUNT;
    result->limit_mhz = floor(100 * fmin(limits[0].mhz, limits[1].mhz / 2)) / 100;
}

static void find_actual_mhz(ClockAnalysis *analysis, const TimingClock *final)
{
    const TimingBuild *build = analysis->build;
    const Retune *retune = get_last_retune(build);
    double mhz = build->choice.actual_mhz;
    if (isnan(mhz) && retune && !build->is_log_truncated && !build->has_failed)
        mhz = retune->pll_mhz;
    if (isnan(mhz) && final && final->period_ns > 0 && !isnan(final->slack_ns[CHECK_SETUP]) &&
        !build->has_failed) {
        mhz = round(1e5 / final->period_ns) / 100;
        diag_assume(analysis->diags, NO_LOCATION,
                    "the clock is taken from its period in the final timing report; the board's "
                    "may differ a little, and is in acl_quartus_report.txt");
    }
    analysis->result->actual_mhz = round(mhz * 1e3) / 1e3;
}

void history_reconstruct(ClockAnalysis *analysis)
{
    const TimingBuild *build = analysis->build;
    ClockDiagnosis *result = analysis->result;
    result->typical = find_typical_clock(analysis->arena, build);
    find_kernel_clocks(analysis);
    if (!analysis->is_opencl)
        return;
    const Retune *retune = get_last_retune(build);
    const TimingClock *final = timing_clock_find(build->final, result->clock_names[0]);
    if (final && final->slack_ns[CHECK_SETUP] < RETUNED_SLACK_NS && !retune &&
        isnan(build->choice.actual_mhz) && build->first->clocks->len == 0) {
        diag_assume(analysis->diags, NO_LOCATION,
                    "the kernel clock fails setup, so this analysis is taken to be from before the "
                    "PLL was retuned");
        analysis->first = build->final;
        final = NULL;
    }
    const TimingClock *first = timing_clock_find(analysis->first, result->clock_names[0]);
    double period_ns = first ? first->period_ns : NAN;
    result->target_slack_ns = first ? first->slack_ns[CHECK_SETUP] : NAN;
    if (retune) {
        const RetunedClock *logged = ((const Retune *)build->retunes->pdata[0])->clocks;
        period_ns = logged->period_ns;
        result->target_slack_ns = logged->slack_ns[CHECK_SETUP];
    }
    result->target_mhz = period_ns > 0 ? round(1e5 / period_ns) / 100 : NAN;
    result->final_slack_ns = final ? final->slack_ns[CHECK_SETUP] : NAN;
    if (retune) {
        result->is_limited_by_2x = retune->clocks[1].fmax_mhz / 2 < retune->clocks[0].fmax_mhz;
        result->limiting_check = retune->clocks[result->is_limited_by_2x].limited_by;
        result->limit_mhz = retune->kernel_fmax_mhz;
    } else {
        infer_limit(analysis);
    }
    if (!isnan(build->choice.kernel_fmax_mhz))
        result->limit_mhz = build->choice.kernel_fmax_mhz;
    find_actual_mhz(analysis, final);
}
