/* Validation: predictions compared with a table of measurements. An unknown value is NAN. */
#pragma once
#include "model/board.h"

/* What a table may have measured. */
typedef enum {
    MEASURE_TIME,
    MEASURE_CLOCK,
    MEASURE_ALMS,
    MEASURE_RAM_BLOCKS,
    MEASURE_DSP_BLOCKS,
    MEASURE_COUNT,
} Measure;

typedef enum {
    ROW_OK,
    ROW_ERROR, /* The design could not be built or launched. */
    ROW_DEADLOCK,
    ROW_FAULT,
    ROW_LIMIT,
    ROW_CRASH,
    ROW_OVERRUN,
    /* The design fails --expect, or has a race or a false ivdep or restrict that affects its
     * output. */
    ROW_WRONG_OUTPUT,
} RowStatus;

/* Plain data, since it crosses from one process to another. */
typedef struct {
    RowStatus status;
    double metrics[MEASURE_COUNT]; /* The time includes launching. The clock is the model's own. */
    double clock_low_mhz, clock_high_mhz;
    double clock_mhz; /* The clock of the simulation. */
    double cycles;
    double launch_overhead_ms;
    uint32_t launch_phases; /* How often the overhead is paid. */
    double formula_ms;      /* max(P + (L-1) II, bytes / bandwidth), and launching. */
    double sample_error_pct;
    int32_t bottleneck; /* A Cause, or -1. */
} Prediction;

typedef struct {
    uint32_t number;          /* Position among the table's data rows, from 1. */
    const char *const *cells; /* One for each column. */
    double measured[MEASURE_COUNT];
    Prediction predicted;
    bool at_measured_clock;
    const char *aoc_version; /* NULL if the design was not built. */
    const char *reason;      /* Why the status is not ROW_OK. */
} ValidatedRow;

/* Statistics of |predicted / measured - 1|, over the rows that have both values. */
typedef struct {
    size_t count;
    double mean_pct, median_pct, p90_pct, worst_pct;
    double bias_pct; /* The geometric mean of predicted / measured, less 1. */
    double rank_correlation;
    double regret_pct;           /* Excess of the predicted-best row over the measured minimum. */
    size_t predicted_best, best; /* The indices of those two rows, if count is not 0. */
    /* The constant prediction with the minimum mean error. */
    double constant, constant_mean_pct;
} Errors;

typedef struct {
    const char *table_path;
    const Board *board;
    const char *aoc_version; /* From the first row that was built, or NULL. */
    const char *const *columns;
    const bool *is_measurement; /* One flag for each column. */
    size_t column_count;
    size_t table_row_count;
    ValidatedRow *rows; /* The selected rows, in the table's order. */
    size_t row_count, failed_count;
    Errors errors[MEASURE_COUNT];
    Errors formula;
    double clock_in_range_pct;
    bool clock_from_user; /* In the rows that were not timed at a measured clock. */
} Validation;

const char *measure_get_column_name(Measure measure); /* "time_ms" */
const char *row_status_get_name(RowStatus status);
/* Signed. NAN unless both are known and the measurement is above 0. */
double compute_error_pct(double predicted, double measured);
