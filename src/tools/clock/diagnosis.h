/* The result of the clock diagnosis. Unknown numbers are NAN, and unknown strings NULL. */
#pragma once
#include <math.h>

#include "vendor/timing.h"

typedef enum {
    PATH_CLASS_UNDETERMINED,
    PATH_CLASS_KERNEL,
    PATH_CLASS_INTERCONNECT,
    PATH_CLASS_BSP,
    PATH_CLASS_CROSSING,
    PATH_CLASS_NOT_OPENCL,
} CriticalPathClass;

/* Timing paths with a common cause. */
typedef struct {
    CriticalPathClass path_class;
    const char *text;           /* "kernel fir, block fir.B2" */
    const char *kernel, *block; /* As aoc's report names them. */
    SourceLocation loop;
    const TimingPath *worst;
    size_t path_count;
    double limit_mhz; /* The kernel clock that its worst path allows. */
} PathGroup;

/* Two clocks between which setup fails, or that set the kernel clock. */
typedef struct {
    const char *from_clock, *to_clock;
    TimingCheck check;
    double slack_ns;
    bool is_inferred;         /* From the summaries; no path of it is listed. */
    bool limits_kernel;       /* The critical path is in this crossing. */
    const char *timed_reason; /* Why it must not be cut; `sdc` is then NULL. */
    const char *sdc;
} ClockCrossing;

typedef struct {
    const TimingClock *clock;
    TimingCheck check;
    bool is_kernel_clock;
} FailingClock;

typedef struct {
    const char *text;
    const char *code; /* Complete lines to paste, or NULL. */
} NextStep;

typedef struct {
    const char *family;
    double low_mhz, high_mhz;
    double recovery_cycles;
} TypicalClock;

typedef struct ClockDiagnosis ClockDiagnosis;
struct ClockDiagnosis {
    const TimingBuild *build;
    const TimingRun *latest;    /* The final analysis, or else the first. */
    const char *clock_names[2]; /* The kernel's 1x and 2x clocks. */

    double actual_mhz;
    double limit_mhz; /* The fmax that timing allows; the PLL is set at or below it. */
    double target_mhz, target_slack_ns, final_slack_ns; /* Setup slacks. */
    TimingCheck limiting_check;
    bool is_limited_by_2x;
    bool is_limit_inferred; /* From slacks, since no log names it. */
    TypicalClock typical;

    CriticalPathClass path_class;
    const char *summary;
    GPtrArray *evidence;    /* Sentences. */
    GPtrArray *groups;      /* PathGroup, worst first. */
    const PathGroup *cause; /* The first group, if it contains the critical path. */
    GPtrArray *crossings;   /* Crossing */
    bool are_crossings_known;
    double mhz_without_crossing; /* An upper bound, for this placement. */
    GPtrArray *failing;          /* FailingClock, in the latest analysis. */
    GPtrArray *unconstrained;    /* Clock names. */
    double unconstrained_count;

    const ClockDiagnosis *baseline;
    double need_mhz, margin_mhz;

    GPtrArray *steps; /* NextStep */
    const char *paths_script, *paths_command, *sdc, *empty_kernel, *empty_kernel_command;
};

static inline const char *get_path_class_key(CriticalPathClass path_class)
{
    static const char *const keys[] = {"undetermined", "kernel",   "interconnect",
                                       "bsp",          "crossing", "not_opencl"};
    return keys[path_class];
}

static inline const char *get_check_key(TimingCheck check)
{
    static const char *const keys[] = {"setup", "hold", "recovery", "removal", "pulse_width", NULL};
    return keys[check];
}

/* Returns the actual frequency of the kernel clock if it is known, or else its upper bound. */
static inline double get_best_known_mhz(const ClockDiagnosis *diagnosis)
{
    return isnan(diagnosis->actual_mhz) ? diagnosis->limit_mhz : diagnosis->actual_mhz;
}

/* Returns "below", "within" or "above" the typical range of the family, or NULL. */
static inline const char *get_typical_position(const ClockDiagnosis *diagnosis)
{
    double mhz = get_best_known_mhz(diagnosis);
    return mhz < diagnosis->typical.low_mhz     ? "below"
           : mhz <= diagnosis->typical.high_mhz ? "within"
           : mhz > diagnosis->typical.high_mhz  ? "above"
                                                : NULL;
}
