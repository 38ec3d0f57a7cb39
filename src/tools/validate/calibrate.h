/* Calibration: fits a board's timing parameters to some rows of a table, and tests them on the
 * rest. */
#pragma once
#include "tools/validate/calibration.h"
#include "tools/validate/predict.h"

constexpr int CALIBRATE_FIT_ROWS = 24; /* By default. */
constexpr int CALIBRATE_MAX_FIT_ROWS = 200;
constexpr int CALIBRATE_HELD_OUT_ROWS = 100; /* The maximum, unless more are fitted. */

typedef struct {
    bool may_change[PARAMETER_COUNT];
    uint32_t fit_rows; /* The maximum; never more than half of the rows. */
    uint32_t seed;     /* Seeds the choice of training rows. */
} FitOptions;

/* Returns a result in `arena`. `predictor->launch_overhead_ms` must be NAN. */
Calibration *calibrate_board(Arena *arena, const Predictor *predictor, Rows rows,
                             const Board *start, const FitOptions *options, Diagnostics *diags);
