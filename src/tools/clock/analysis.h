/* The passes of the clock diagnosis, in order. Each adds to ClockAnalysis.result. */
#pragma once
#include "tools/clock/diagnosis.h"

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const TimingBuild *build;
    ClockDiagnosis *result;
    /* The timing analysis before the PLL retune; or the only one, if it fails setup. */
    const TimingRun *first;
    bool is_opencl;
} ClockAnalysis;

/* Returns the name of the 1x or the 2x clock, whichever is the limit; NULL if unknown. */
static inline const char *get_limiting_clock(const ClockDiagnosis *result)
{
    return result->clock_names[result->is_limited_by_2x];
}

/* Returns the 1x frequency at which the limiting clock has the period `period_ns`. */
static inline double convert_to_kernel_mhz(const ClockDiagnosis *result, double period_ns)
{
    return period_ns > 0 ? (result->is_limited_by_2x ? 500 : 1000) / period_ns : NAN;
}

#define ADD_EVIDENCE(analysis, ...) \
    g_ptr_array_add((analysis)->result->evidence, arena_printf((analysis)->arena, __VA_ARGS__))

/* history.c: finds the kernel clock, its frequency, and the timing check that limits it. */
void history_reconstruct(ClockAnalysis *analysis);

/* crossings.c */
/* Returns why the paths between the two clocks must stay timed, or NULL if they may be cut. */
const char *crossing_find_timed_reason(const ClockAnalysis *analysis, const char *from_clock,
                                       const char *to_clock);
ClockCrossing *crossing_add(ClockAnalysis *analysis, const char *from_clock, const char *to_clock,
                            TimingCheck check, double slack_ns);
void crossings_find_failing(ClockAnalysis *analysis);

/* paths.c and summaries.c: classify the critical path, with and without a path listing. */
void paths_classify(ClockAnalysis *analysis);
void summaries_classify(ClockAnalysis *analysis);
/* Returns the fmax of the kernel clock over its intra-clock paths alone. */
double summaries_get_intra_clock_mhz(const ClockAnalysis *analysis);

/* steps.c */
void steps_add_recommendations(ClockAnalysis *analysis);
