/* Validation of the model against a table of measurements: predictions and their errors. */
#pragma once
#include "tools/validate/predict.h"

/* Returns whether any of `rows` has a measurement to compare. Warns of rows that have no time. */
bool validate_check_rows(const Predictor *predictor, Rows rows, Diagnostics *diags);

/* Returns a result in `arena`, whose `board` and `clock_from_user` the caller sets; NULL if no row
 * could be built and launched. Failed rows are counted, and excluded from the errors. */
Validation *validate_rows(Arena *arena, const Predictor *predictor, Rows rows, Diagnostics *diags);

Errors validate_compute_errors(const ValidatedRow *rows, size_t count, Measure measure);
