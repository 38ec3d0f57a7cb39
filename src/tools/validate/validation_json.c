/* JSON of `validate` and `calibrate`. docs/validate.md describes the keys. */
#include "render/json_values.h"
#include "render/terms.h"
#include "tools/validate/validation_render.h"

static json_t *make_row_number(const Validation *validation, const Errors *errors, size_t index)
{
    return errors->count > 0 ? make_count(validation->rows[index].number) : json_null();
}

static void fill_errors(json_t *object, const Validation *validation, const Errors *errors)
{
    set_count(object, "compared_rows", errors->count);
    set_real(object, "mean_error_pct", errors->mean_pct);
    set_real(object, "median_error_pct", errors->median_pct);
    set_real(object, "p90_error_pct", errors->p90_pct);
    set_real(object, "worst_error_pct", errors->worst_pct);
    set_real(object, "bias_pct", errors->bias_pct);
    set_real(object, "rank_correlation", errors->rank_correlation);
    set_real(object, "regret_pct", errors->regret_pct);
    set_member(object, "favourite_row",
               make_row_number(validation, errors, errors->predicted_best));
    set_member(object, "best_row", make_row_number(validation, errors, errors->best));
    set_real(object, "constant", errors->constant);
    set_real(object, "constant_mean_error_pct", errors->constant_mean_pct);
}

/* A number if JSON spells it so, null if it is empty, and else text. */
static json_t *make_cell_value(const char *cell)
{
    json_t *value = json_loads(cell, JSON_DECODE_ANY, NULL);
    if (json_is_number(value))
        return value;
    json_decref(value);
    return make_string(*cell ? cell : NULL);
}

static void fill_values(json_t *object, const Validation *validation, const ValidatedRow *row)
{
    for (size_t c = 0; c < validation->column_count; c++) {
        g_autofree char *key = g_utf8_make_valid(validation->columns[c], -1);
        if (!validation->is_measurement[c])
            set_member(object, key, make_cell_value(row->cells[c]));
    }
}

static void fill_row(json_t *object, const Validation *validation, const ValidatedRow *row)
{
    const Prediction *predicted = &row->predicted;
    double measured_ms = row->measured[MEASURE_TIME];
    set_count(object, "row", row->number);
    fill_values(add_object(object, "values"), validation, row);
    set_text(object, "status", row_status_get_name(predicted->status));
    set_text(object, "reason", row->reason);
    set_real(object, "measured_ms", measured_ms);
    set_real(object, "predicted_ms", predicted->metrics[MEASURE_TIME]);
    set_real(object, "error_pct", compute_error_pct(predicted->metrics[MEASURE_TIME], measured_ms));
    set_real(object, "formula_ms", predicted->formula_ms);
    set_member(object, "cycles",
               isnan(predicted->cycles) ? json_null() : make_count((uint64_t)predicted->cycles));
    set_real(object, "launch_overhead_ms", predicted->launch_overhead_ms);
    set_real(object, "clock_mhz", predicted->clock_mhz);
    const char *other_source = validation->clock_from_user ? "user" : "predicted";
    set_text(object, "clock_source", row->at_measured_clock ? "measured" : other_source);
    set_real(object, "sample_error_pct", predicted->sample_error_pct);
    set_text(object, "bottleneck",
             predicted->bottleneck < 0 ? NULL : get_cause_keyword((Cause)predicted->bottleneck));
    for (Measure measure = MEASURE_CLOCK; measure < MEASURE_COUNT; measure++) {
        json_t *pair = add_object(object, measure_get_column_name(measure));
        set_real(pair, "measured", row->measured[measure]);
        set_real(pair, "predicted", predicted->metrics[measure]);
        if (measure == MEASURE_CLOCK) {
            set_real(pair, "low", predicted->clock_low_mhz);
            set_real(pair, "high", predicted->clock_high_mhz);
        }
    }
}

char *render_validation_json(const Validation *validation, const Diagnostics *diags)
{
    json_t *root = make_root();
    set_text(root, "status", validation->failed_count ? "incomplete" : "ok");
    set_text(root, "board", validation->board->name);
    set_text(root, "aoc_version", validation->aoc_version);
    set_count(root, "table_rows", validation->table_row_count);
    set_count(root, "failed_rows", validation->failed_count);
    fill_errors(root, validation, &validation->errors[MEASURE_TIME]);
    fill_errors(add_object(root, "formula"), validation, &validation->formula);
    for (Measure measure = MEASURE_CLOCK; measure < MEASURE_COUNT; measure++) {
        const Errors *errors = &validation->errors[measure];
        if (errors->count == 0) {
            set_member(root, measure_get_column_name(measure), json_null());
            continue;
        }
        json_t *object = add_object(root, measure_get_column_name(measure));
        fill_errors(object, validation, errors);
        if (measure == MEASURE_CLOCK)
            set_real(object, "in_range_pct", validation->clock_in_range_pct);
    }
    json_t *rows = add_array(root, "rows");
    for (size_t i = 0; i < validation->row_count; i++)
        fill_row(append_object(rows), validation, &validation->rows[i]);
    add_diagnostics(root, diags);
    return finish_root(root);
}

static void fill_change(json_t *object, const Errors *before, const Errors *after)
{
    set_count(object, "rows", after->count);
    set_real(object, "mean_error_before_pct", before->mean_pct);
    set_real(object, "mean_error_after_pct", after->mean_pct);
    set_real(object, "p90_error_before_pct", before->p90_pct);
    set_real(object, "p90_error_after_pct", after->p90_pct);
}

char *render_calibration_json(const Calibration *calibration, const Diagnostics *diags)
{
    static const char *const outcomes[] = {"fitted", "at_bound", "not_needed", "no_effect"};
    json_t *root = make_root();
    set_text(root, "status", calibration->failed_count ? "incomplete" : "ok");
    set_text(root, "board", calibration->board->name);
    set_text(root, "output", calibration->output_path);
    set_boolean(root, "helped", calibration->helped);
    set_count(root, "failed_rows", calibration->failed_count);
    set_count(root, "evaluations", calibration->evaluations);
    fill_change(add_object(root, "fitted"), &calibration->fitted_before,
                &calibration->fitted_after);
    fill_change(add_object(root, "unseen"), &calibration->unseen_before,
                &calibration->unseen_after);
    json_t *numbers = add_array(root, "fitted_rows"), *list = add_array(root, "parameters");
    for (size_t i = 0; i < calibration->fitted_after.count; i++)
        json_array_append_new(numbers, make_count(calibration->fitted_rows[i]));
    FOR_EACH (parameter, calibration->parameters, calibration->parameter_count) {
        json_t *object = append_object(list);
        set_text(object, "name", parameter->key);
        set_real(object, "before", parameter->before);
        set_real(object, "after", parameter->after);
        set_text(object, "verdict", outcomes[parameter->outcome]);
    }
    add_diagnostics(root, diags);
    return finish_root(root);
}
