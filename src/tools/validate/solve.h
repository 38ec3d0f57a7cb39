/* One step of a sparse fit, on errors that are linearised in the parameters. */
#pragma once
#include "tools/validate/parameters.h"

typedef struct {
    double error;  /* predicted / measured - 1 */
    Values slopes; /* Partial derivatives of `error`. */
} LinearRow;

typedef struct {
    const LinearRow *rows;
    size_t row_count;
    Values start; /* A parameter keeps this value unless a change outweighs its penalty. */
    Values at;    /* The point of linearisation. */
    bool is_free[PARAMETER_COUNT];
} LinearFit;

/* The objective: the mean absolute error plus a penalty for each changed parameter. */
double solve_compute_cost(double mean_error, const Values *values, const Values *start);
/* The values of minimum cost, within their bounds. At most one changes for every two rows. */
Values solve_step(const LinearFit *fit);
/* The nearest value that a parameter may take. */
double solve_round_value(ParameterId id, double value);
