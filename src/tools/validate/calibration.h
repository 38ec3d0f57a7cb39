/* Calibration: board parameters fitted to a table of measurements. */
#pragma once
#include "tools/validate/validation.h"

typedef enum {
    PARAMETER_FITTED,
    PARAMETER_AT_BOUND,   /* Fitted, and limited by its physical bound. */
    PARAMETER_NOT_NEEDED, /* The rows depend on it, but changing it gains too little. */
    PARAMETER_UNSEEN,     /* The rows do not depend on it. */
} ParameterOutcome;

typedef struct {
    const char *group, *key; /* In a board file. */
    double before, after;
    ParameterOutcome outcome;
} FittedParameter;

typedef struct {
    const char *table_path;
    const Board *board; /* The initial board. */
    FittedParameter *parameters;
    size_t parameter_count;
    uint32_t *fitted_rows; /* Row numbers. */
    size_t failed_count;   /* Rows that could not be predicted, and so count on neither side. */
    Errors fitted_before, fitted_after;
    Errors unseen_before, unseen_after;
    size_t evaluations;
    bool helped; /* The error on the held-out rows fell. Otherwise the initial values stay. */
    const char *output_path; /* May be NULL. */
} Calibration;
