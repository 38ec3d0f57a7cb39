#include "tools/validate/solve.h"

#include <math.h>

constexpr int MAX_CHANGED = 4;
constexpr int REWEIGHTINGS = 12;
constexpr int SWEEPS = 40;

/* A changed parameter must reduce the mean error by this fraction plus this amount. */
#define RELATIVE_PENALTY 0.1
#define ABSOLUTE_PENALTY 0.002
#define NOISE_ERROR 0.002

double solve_compute_cost(double mean_error, const Values *values, const Values *start)
{
    double changed = 0;
    for (ParameterId id = 0; id < PARAMETER_COUNT; id++)
        changed += values->of[id] != start->of[id];
    return mean_error * (1 + RELATIVE_PENALTY * changed) + ABSOLUTE_PENALTY * changed;
}

double solve_round_value(ParameterId id, double value)
{
    const Parameter *parameter = &parameters[id];
    return CLAMP(round(value / parameter->grain) * parameter->grain, parameter->min,
                 parameter->max);
}

static double predict_error(const LinearFit *fit, const LinearRow *row, const Values *values)
{
    double error = row->error;
    for (ParameterId id = 0; id < PARAMETER_COUNT; id++)
        error += row->slopes.of[id] * (values->of[id] - fit->at.of[id]);
    return error;
}

/* Coordinate descent: minimises the weighted squared error over one parameter; updates `errors`. */
static void update_coordinate(const LinearFit *fit, ParameterId id, const double *weights,
                              double *errors, Values *values)
{
    double gradient = 0, curvature = 0;
    for (size_t r = 0; r < fit->row_count; r++) {
        double slope = fit->rows[r].slopes.of[id];
        gradient += weights[r] * slope * errors[r];
        curvature += weights[r] * slope * slope;
    }
    if (curvature == 0)
        return;
    double value =
        CLAMP(values->of[id] - gradient / curvature, parameters[id].min, parameters[id].max);
    for (size_t r = 0; r < fit->row_count; r++)
        errors[r] += fit->rows[r].slopes.of[id] * (value - values->of[id]);
    values->of[id] = value;
}

/* Iteratively reweighted least squares minimises absolute errors, so an outlier cannot dominate. */
static Values fit_subset(const LinearFit *fit, unsigned subset)
{
    Values values = fit->start;
    g_autoptr(Arena) scratch = arena_new();
    double *errors = ARENA_ARRAY(scratch, double, fit->row_count);
    double *weights = ARENA_ARRAY(scratch, double, fit->row_count);
    for (size_t r = 0; r < fit->row_count; r++)
        errors[r] = predict_error(fit, &fit->rows[r], &values);
    for (int pass = 0; pass < REWEIGHTINGS; pass++) {
        for (size_t r = 0; r < fit->row_count; r++)
            weights[r] = pass == 0 ? 1 : 1 / fmax(fabs(errors[r]), NOISE_ERROR);
        for (int sweep = 0; sweep < SWEEPS; sweep++)
            for (ParameterId id = 0; id < PARAMETER_COUNT; id++)
                if (subset >> id & 1)
                    update_coordinate(fit, id, weights, errors, &values);
    }
    for (ParameterId id = 0; id < PARAMETER_COUNT; id++)
        if (subset >> id & 1)
            values.of[id] = solve_round_value(id, values.of[id]);
    return values;
}

Values solve_step(const LinearFit *fit)
{
    unsigned free_set = 0;
    for (ParameterId id = 0; id < PARAMETER_COUNT; id++)
        free_set |= (unsigned)fit->is_free[id] << id;
    Values best = fit->start;
    double min_cost = INFINITY;
    for (unsigned subset = 0; subset <= free_set; subset++) {
        size_t size = (size_t)__builtin_popcount(subset);
        if (subset & ~free_set || size > MIN(MAX_CHANGED, fit->row_count / 2))
            continue;
        Values values = fit_subset(fit, subset);
        double sum = 0;
        for (size_t r = 0; r < fit->row_count; r++)
            sum += fabs(predict_error(fit, &fit->rows[r], &values));
        double cost = solve_compute_cost(sum / (double)fit->row_count, &values, &fit->start);
        if (cost < min_cost) {
            min_cost = cost;
            best = values;
        }
    }
    return best;
}
