/* Each round measures the sensitivity of every row's error to each parameter, gets a step from
 * solve.h, and simulates a few lengths of that step. A pass builds each row's design once. */
#include "tools/validate/calibrate.h"

#include <math.h>

#include "tools/validate/choose.h"
#include "tools/validate/solve.h"
#include "tools/validate/validate.h"

constexpr int MIN_ROWS = 4;
constexpr int MAX_ROUNDS = 4;

#define MIN_EFFECT 0.005 /* The relative effect of a probe on some row's time. */
#define MIN_GAIN 0.95    /* The error ratio below which a round or a fit has helped. */

typedef struct {
    Arena *arena;
    const Predictor *predictor;
    const FitOptions *options;
    Rows rows;
    LinearRow *linear; /* One for each row. */
    LinearFit fit;
    ValidatedRow *before, *now; /* One for each row. */
    size_t evaluations;
    Diagnostics *diags;
} Fitter;

/* Returns results[board * rows.count + row]. The rows' diagnostics go to `diags`, which may be
 * NULL. */
static ValidatedRow *predict_on_boards(Fitter *fitter, Rows rows, const Values *values,
                                       size_t count, const char *stage, Diagnostics *diags)
{
    g_autoptr(Diagnostics) ignored_diags = diag_new();
    ValidatedRow *results =
        predict_rows(fitter->arena, fitter->predictor, rows, (BoardSet){values, count, stage},
                     diags ? diags : ignored_diags);
    if (!results && !diags)
        diag_fail(fitter->diags, NO_LOCATION, "%s", diag_get_item(ignored_diags, 0)->text);
    return results;
}

static double get_relative_error(const ValidatedRow *row)
{
    return compute_error_pct(row->predicted.metrics[MEASURE_TIME], row->measured[MEASURE_TIME]) /
           100;
}

/* Returns NAN, which is never the minimum, if a row failed. */
static double compute_cost(const Fitter *fitter, const ValidatedRow *rows, const Values *values)
{
    double sum = 0;
    for (size_t r = 0; r < fitter->rows.count; r++)
        sum += fabs(get_relative_error(&rows[r]));
    return solve_compute_cost(sum / (double)fitter->rows.count, values, &fitter->fit.start);
}

static void warn_of_failure(const Fitter *fitter, const ValidatedRow *row, Calibration *calibration)
{
    if (calibration->failed_count++ < 3)
        diag_warn(fitter->diags, NO_LOCATION, "row %u failed, and is excluded: %s", row->number,
                  row->reason);
}

/* Predicts the rows on the starting board, and drops those that fail. */
static bool predict_initial_rows(Fitter *fitter, Calibration *calibration)
{
    ValidatedRow *rows = predict_on_boards(fitter, fitter->rows, &fitter->fit.start, 1,
                                           "initial board", fitter->diags);
    if (!rows)
        return false;
    size_t kept = 0;
    for (size_t r = 0; r < fitter->rows.count; r++) {
        if (rows[r].predicted.status != ROW_OK) {
            warn_of_failure(fitter, &rows[r], calibration);
            continue;
        }
        fitter->rows.items[kept] = fitter->rows.items[r];
        rows[kept++] = rows[r];
    }
    fitter->evaluations = 1;
    fitter->fit.row_count = fitter->rows.count = kept;
    fitter->fit.rows = fitter->linear = ARENA_ARRAY(fitter->arena, LinearRow, kept);
    fitter->before = fitter->now = rows;
    return kept >= MIN_ROWS / 2 ||
           diag_fail(
               fitter->diags, NO_LOCATION,
               "only %zu training rows simulated successfully; calibration requires at least %d",
               kept, MIN_ROWS / 2);
}

static double choose_probe_value(ParameterId id, double value, int round)
{
    const Parameter *parameter = &parameters[id];
    /* A wide probe exceeds a latency that the pipeline hides; a narrow one is more accurate near
     * convergence. */
    double change = round == 0 ? parameter->probe : parameter->probe / 2;
    double probed = solve_round_value(id, value + change);
    return fabs(probed - value) >= fabs(change) / 2 ? probed
                                                    : solve_round_value(id, value - change);
}

/* `probed` is NULL for the launch overhead, whose effect needs no run. */
static void record_slopes(Fitter *fitter, ParameterId id, const ValidatedRow *probed, double change,
                          int round)
{
    double effect = 0;
    for (size_t r = 0; r < fitter->rows.count; r++) {
        const ValidatedRow *now = &fitter->now[r];
        double slope = probed ? (get_relative_error(&probed[r]) - get_relative_error(now)) / change
                              : now->predicted.launch_phases / now->measured[MEASURE_TIME];
        fitter->linear[r].slopes.of[id] = isnan(slope) ? 0 : slope;
        effect = fmax(effect, fabs(slope * parameters[id].probe));
    }
    if (round == 0)
        fitter->fit.is_free[id] = effect >= MIN_EFFECT;
}

static bool find_slopes(Fitter *fitter, int round)
{
    LinearFit *fit = &fitter->fit;
    for (size_t r = 0; r < fitter->rows.count; r++)
        fitter->linear[r].error = get_relative_error(&fitter->now[r]);
    if (fit->is_free[PARAMETER_LAUNCH_OVERHEAD])
        record_slopes(fitter, PARAMETER_LAUNCH_OVERHEAD, NULL, 0, round);

    Values probes[PARAMETER_COUNT];
    ParameterId ids[PARAMETER_COUNT];
    size_t count = 0;
    for (ParameterId id = 0; id < PARAMETER_COUNT; id++)
        if (fit->is_free[id] && id != PARAMETER_LAUNCH_OVERHEAD) {
            probes[count] = fit->at;
            probes[count].of[id] = choose_probe_value(id, fit->at.of[id], round);
            ids[count++] = id;
        }
    if (count == 0)
        return true;
    const char *stage = arena_printf(fitter->arena, "round %d, probing", round + 1);
    ValidatedRow *results = predict_on_boards(fitter, fitter->rows, probes, count, stage, NULL);
    for (size_t i = 0; results && i < count; i++)
        record_slopes(fitter, ids[i], &results[i * fitter->rows.count],
                      probes[i].of[ids[i]] - fit->at.of[ids[i]], round);
    fitter->evaluations += count;
    return results;
}

/* Returns false on failure. `*gained` says whether another round is worth its time. */
static bool try_step(Fitter *fitter, int round, bool *gained)
{
    static const double lengths[] = {1, 0.5, 1.5};
    LinearFit *fit = &fitter->fit;
    Values target = solve_step(fit), trials[G_N_ELEMENTS(lengths)];
    bool moves = false;
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
        for (ParameterId id = 0; id < PARAMETER_COUNT; id++) {
            double distance = target.of[id] - fit->at.of[id];
            trials[i].of[id] = target.of[id] == fit->start.of[id]
                                   ? target.of[id]
                                   : solve_round_value(id, fit->at.of[id] + lengths[i] * distance);
            moves |= distance != 0;
        }
    *gained = false;
    if (!moves)
        return true;
    const char *stage = arena_printf(fitter->arena, "round %d, trying", round + 1);
    ValidatedRow *results =
        predict_on_boards(fitter, fitter->rows, trials, G_N_ELEMENTS(trials), stage, NULL);
    double old_cost = compute_cost(fitter, fitter->now, &fit->at), min_cost = old_cost;
    for (size_t i = 0; results && i < G_N_ELEMENTS(trials); i++) {
        ValidatedRow *rows = &results[i * fitter->rows.count];
        double cost = compute_cost(fitter, rows, &trials[i]);
        if (cost < min_cost) {
            min_cost = cost;
            fitter->now = rows;
            fit->at = trials[i];
        }
    }
    fitter->evaluations += G_N_ELEMENTS(trials);
    *gained = min_cost < MIN_GAIN * old_cost;
    return results;
}

static void describe_fit(const Fitter *fitter, Calibration *calibration)
{
    const LinearFit *fit = &fitter->fit;
    calibration->parameters = ARENA_ARRAY(fitter->arena, FittedParameter, PARAMETER_COUNT);
    for (ParameterId id = 0; id < PARAMETER_COUNT; id++) {
        const Parameter *parameter = &parameters[id];
        double before = fit->start.of[id], after = fit->at.of[id];
        bool at_bound = after == parameter->min || after == parameter->max;
        ParameterOutcome outcome = !fit->is_free[id] ? PARAMETER_UNSEEN
                                   : after == before ? PARAMETER_NOT_NEEDED
                                   : at_bound        ? PARAMETER_AT_BOUND
                                                     : PARAMETER_FITTED;
        if (fitter->options->may_change[id])
            calibration->parameters[calibration->parameter_count++] =
                (FittedParameter){parameter->group, parameter->key, before, after, outcome};
    }
    calibration->fitted_rows = ARENA_ARRAY(fitter->arena, uint32_t, fitter->rows.count);
    for (size_t r = 0; r < fitter->rows.count; r++)
        calibration->fitted_rows[r] = fitter->rows.items[r]->number;
    calibration->fitted_before =
        validate_compute_errors(fitter->before, fitter->rows.count, MEASURE_TIME);
    calibration->fitted_after =
        validate_compute_errors(fitter->now, fitter->rows.count, MEASURE_TIME);
    calibration->evaluations = fitter->evaluations;
}

static bool test_held_out_rows(Fitter *fitter, Rows held_out, Calibration *calibration)
{
    const Values boards[] = {fitter->fit.start, fitter->fit.at};
    ValidatedRow *before = predict_on_boards(fitter, held_out, boards, 2, "held-out rows", NULL);
    if (!before)
        return false;
    ValidatedRow *after = before + held_out.count;
    size_t kept = 0;
    for (size_t r = 0; r < held_out.count; r++) {
        if (before[r].reason || after[r].reason) {
            warn_of_failure(fitter, before[r].reason ? &before[r] : &after[r], calibration);
            continue;
        }
        before[kept] = before[r];
        after[kept++] = after[r];
    }
    calibration->unseen_before = validate_compute_errors(before, kept, MEASURE_TIME);
    calibration->unseen_after = validate_compute_errors(after, kept, MEASURE_TIME);
    calibration->helped =
        calibration->unseen_after.mean_pct < MIN_GAIN * calibration->unseen_before.mean_pct;
    return kept > 0 ||
           diag_fail(fitter->diags, NO_LOCATION,
                     "no held-out row simulated successfully, so the fit cannot be tested");
}

static Rows list_timed_rows(Arena *arena, Rows rows)
{
    Rows timed = {ARENA_ARRAY(arena, const CsvTableRow *, rows.count), 0};
    for (size_t r = 0; r < rows.count; r++)
        if (!isnan(rows.items[r]->measured[MEASURE_TIME]))
            timed.items[timed.count++] = rows.items[r];
    return timed;
}

Calibration *calibrate_board(Arena *arena, const Predictor *predictor, Rows rows,
                             const Board *start, const FitOptions *options, Diagnostics *diags)
{
    if (!validate_check_rows(predictor, rows, diags))
        return NULL;
    rows = list_timed_rows(arena, rows);
    if (rows.count < MIN_ROWS)
        return diag_fail_null(
            diags, LINE_LOCATION(predictor->table->path, 0),
            "a fit needs at least %d timed rows, since half are held out, and has %zu", MIN_ROWS,
            rows.count);
    Fitter fitter = {.arena = arena, .predictor = predictor, .options = options, .diags = diags};
    fitter.fit.at = fitter.fit.start = parameters_read_board(start);
    for (ParameterId id = 0; id < PARAMETER_COUNT; id++)
        fitter.fit.is_free[id] = options->may_change[id];
    Rows held_out;
    fitter.rows = choose_at_random(arena, rows, MIN(options->fit_rows, rows.count / 2),
                                   options->seed, &held_out);
    held_out = choose_at_random(arena, held_out, MAX(CALIBRATE_HELD_OUT_ROWS, options->fit_rows),
                                options->seed, NULL);

    Calibration *calibration = ARENA_NEW(arena, Calibration);
    *calibration = (Calibration){.table_path = predictor->table->path, .board = start};
    if (!predict_initial_rows(&fitter, calibration))
        return NULL;
    bool gained = true;
    for (int round = 0; gained && round < MAX_ROUNDS; round++)
        if (!find_slopes(&fitter, round) || !try_step(&fitter, round, &gained))
            return NULL;
    describe_fit(&fitter, calibration);
    return test_held_out_rows(&fitter, held_out, calibration) ? calibration : NULL;
}
