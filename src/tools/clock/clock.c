#include "tools/clock/clock.h"

#include "tools/clock/analysis.h"

/* Two placements of one design differ by about this fraction of their fmax. */
constexpr double PLACEMENT_SPREAD = 0.05;

static void list_timing_failures(ClockAnalysis *analysis)
{
    ClockDiagnosis *result = analysis->result;
    const TimingRun *run = result->latest, *first = analysis->build->first;
    FOR_EACH_IN_LIST (const TimingClock, clock, run->clocks) {
        bool is_kernels = !g_strcmp0(clock->name, result->clock_names[0]) ||
                          !g_strcmp0(clock->name, result->clock_names[1]);
        /* At the target, the kernel clock may fail any check that a retune fixes. An unused 2x
         * clock may still fail pulse width, and drives nothing. */
        bool is_unused = is_kernels && isnan(clock->slack_ns[CHECK_SETUP]);
        for (TimingCheck check = 0; check < CHECK_COUNT; check++) {
            bool is_fixed_by_retune = is_kernels && run == analysis->first && check != CHECK_HOLD &&
                                      check != CHECK_REMOVAL;
            if (!(clock->slack_ns[check] < 0) || is_fixed_by_retune ||
                (is_unused && check == CHECK_PULSE_WIDTH))
                continue;
            FailingClock failing = {clock, check, is_kernels};
            g_ptr_array_add(result->failing,
                            arena_copy(analysis->arena, &failing, 1, sizeof failing));
        }
    }
    bool is_reported = run->unconstrained->len > 0 || !isnan(run->unconstrained_count);
    result->unconstrained = (is_reported ? run : first)->unconstrained;
    result->unconstrained_count = (is_reported ? run : first)->unconstrained_count;
}

static void compare_with_baseline(ClockAnalysis *analysis)
{
    ClockDiagnosis *result = analysis->result;
    const ClockDiagnosis *baseline = result->baseline;
    const char *device = analysis->build->device, *other = baseline->build->device;
    double own_mhz = get_best_known_mhz(result), empty_mhz = get_best_known_mhz(baseline);
    if (device && other && !g_str_equal(device, other)) {
        diag_warn(analysis->diags, NO_LOCATION,
                  "the baseline is for another device (%s, not %s), so it is not compared", other,
                  device);
    } else if (own_mhz < (1 - PLACEMENT_SPREAD) * empty_mhz) {
        ADD_EVIDENCE(analysis,
                     "An empty kernel reaches %.2f MHz, so the BSP by itself allows more. The "
                     "limit is in this design, or in the BSP interfaces that it uses.",
                     empty_mhz);
    } else if (own_mhz > (1 + PLACEMENT_SPREAD) * empty_mhz) {
        diag_warn(analysis->diags, NO_LOCATION,
                  "the baseline is slower than this build, so it is unlikely to be an empty kernel "
                  "on the same BSP");
    } else if (!isnan(own_mhz)) {
        ADD_EVIDENCE(analysis, "An empty kernel reaches %.2f MHz, which is about the same.%s",
                     empty_mhz,
                     baseline->path_class == PATH_CLASS_CROSSING
                         ? " A crossing limits it: run `stallcast clock` on that build."
                         : "");
        if (result->path_class != PATH_CLASS_UNDETERMINED ||
            baseline->path_class == PATH_CLASS_KERNEL ||
            baseline->path_class == PATH_CLASS_INTERCONNECT)
            return;
        result->path_class = PATH_CLASS_BSP;
        result->summary = "The BSP sets the clock, since an empty kernel is no faster.";
    }
}

static void classify_critical_path(ClockAnalysis *analysis)
{
    ClockDiagnosis *result = analysis->result;
    if (!analysis->is_opencl && analysis->build->is_truncated) {
        result->summary = "The truncated report has no kernel clock.";
    } else if (!analysis->is_opencl) {
        result->path_class = PATH_CLASS_NOT_OPENCL;
        result->summary = "This is not an OpenCL build: it has no kernel clock, and none of aoc's "
                          "files is among these.";
    } else {
        paths_classify(analysis);
        if (!result->cause)
            summaries_classify(analysis);
        if (result->baseline)
            compare_with_baseline(analysis);
    }
}

static ClockDiagnosis *diagnose_build(Arena *arena, const TimingBuild *build,
                                      const ClockDiagnosis *baseline, Diagnostics *diags)
{
    ClockDiagnosis *result = ARENA_NEW(arena, ClockDiagnosis);
    *result = (ClockDiagnosis){
        .build = build,
        .latest = build->final->clocks->len > 0 ? build->final : build->first,
        .actual_mhz = NAN,
        .limit_mhz = NAN,
        .target_mhz = NAN,
        .target_slack_ns = NAN,
        .final_slack_ns = NAN,
        .limiting_check = CHECK_COUNT,
        .evidence = arena_new_list(arena),
        .groups = arena_new_list(arena),
        .crossings = arena_new_list(arena),
        .mhz_without_crossing = NAN,
        .failing = arena_new_list(arena),
        .baseline = baseline,
        .need_mhz = NAN,
        .margin_mhz = NAN,
        .steps = arena_new_list(arena),
    };
    ClockAnalysis analysis = {arena, diags, build, result, .first = build->first};
    history_reconstruct(&analysis);
    classify_critical_path(&analysis);
    crossings_find_failing(&analysis);
    list_timing_failures(&analysis);
    steps_add_recommendations(&analysis);
    return result;
}

static const ClockDiagnosis *read_baseline(Arena *arena, const char *path, const TimingBuild *own,
                                           Diagnostics *diags)
{
    const TimingBuild *build = timing_build_read(arena, &path, 1, diags);
    if (!build)
        return NULL;
    for (guint i = 0; i < build->files->len; i++) {
        if (timing_build_has_file(own, build->files->pdata[i]))
            return diag_fail_null(diags, NO_LOCATION,
                                  "the baseline %s is this build; name an empty kernel's", path);
    }
    g_autoptr(Diagnostics) ignored = diag_new();
    const ClockDiagnosis *baseline = diagnose_build(arena, build, NULL, ignored);
    if (!isnan(get_best_known_mhz(baseline)))
        return baseline;
    return diag_fail_null(
        diags, NO_LOCATION,
        "the baseline %s gives no kernel clock; name the directory or the .aocx of an empty "
        "kernel's build",
        path);
}

const ClockDiagnosis *clock_diagnose(Arena *arena, const ClockRequest *request, Diagnostics *diags)
{
    const TimingBuild *build = timing_build_read(arena, request->paths, request->path_count, diags);
    if (!build)
        return NULL;
    const ClockDiagnosis *baseline =
        request->baseline_path ? read_baseline(arena, request->baseline_path, build, diags) : NULL;
    if (request->baseline_path && !baseline)
        return NULL;
    ClockDiagnosis *result = diagnose_build(arena, build, baseline, diags);
    if (request->need_mhz > 0) {
        result->need_mhz = request->need_mhz;
        result->margin_mhz = round((get_best_known_mhz(result) - request->need_mhz) * 1e3) / 1e3;
        if (isnan(result->margin_mhz))
            diag_fail(diags, NO_LOCATION,
                      "--need-mhz cannot be checked, since these files give no kernel clock rate");
        else if (isnan(result->actual_mhz) && result->margin_mhz >= 0)
            diag_fail(diags, NO_LOCATION,
                      "--need-mhz cannot be checked, since these files only show that the clock is "
                      "at most %.2f MHz; add the build's acl_quartus_report.txt",
                      result->limit_mhz);
    }
    return result;
}
