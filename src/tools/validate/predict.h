/* Prediction of the rows of a table of measurements, through the evaluation service. */
#pragma once
#include "evaluation/service.h"
#include "tools/validate/csv_table.h"
#include "tools/validate/parameters.h"

typedef struct {
    const CsvTable *table;
    /* Returns the request with the {COLUMN}s of `row` filled in, in `arena`; or NULL. */
    SimulationRequest *(*make_request)(const void *context, Arena *arena, const CsvTableRow *row,
                                       Diagnostics *diags);
    const void *context;
    const char *const *arguments; /* The request's arguments, which may name columns. */
    size_t argument_count;
    const char *row_filter;    /* The expression of --where, or NULL. */
    bool predicts_clock;       /* Even where the table has a measured one. */
    bool times_in_full;        /* Otherwise long runs are sampled. */
    bool builds_only;          /* For area and clock. */
    double launch_overhead_ms; /* Replaces the board's, unless it is NAN. */
    EvaluationService *service;
} Predictor;

/* A subset of a table's rows, in the table's order. */
typedef struct {
    const CsvTableRow **items;
    size_t count;
} Rows;

typedef struct {
    const Values *values; /* The timing parameters of each board. */
    size_t count;
    const char *stage; /* For progress, or NULL. */
} BoardSet;

/* Returns results[board * rows.count + row] in `arena`, or NULL if the service fails.
 * Each row is built once, and timed with each of `boards` or, if there are none, on its own board.
 * A row that fails has a reason, and is not an error. The rows' diagnostics are added without
 * repeats. */
ValidatedRow *predict_rows(Arena *arena, const Predictor *predictor, Rows rows, BoardSet boards,
                           Diagnostics *diags);

/* Builds and times one row inside a worker process. */
extern const Evaluator row_predictor;
