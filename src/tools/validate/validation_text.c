/* Text of `validate`: the table, the error statistics, and then the rows. */
#include <math.h>

#include "render/table.h"
#include "render/terms.h"
#include "tools/validate/validation_render.h"

constexpr int LABEL_COLUMNS = 14;
constexpr int MAX_ROWS = 40;
constexpr int MAX_FAILURES = 10;

static const char *format_signed_percent(TextWriter *writer, double percent)
{
    return isnan(percent) ? NULL : text_printf(writer, "%+.1f%%", percent);
}

static void write_clock(TextWriter *writer, const Validation *validation)
{
    size_t measured = 0;
    for (size_t i = 0; i < validation->row_count; i++)
        measured += validation->rows[i].at_measured_clock;
    const char *other = validation->clock_from_user ? "as given by --clock-mhz" : "predicted";
    if (measured == 0 || measured == validation->row_count)
        text_write_field(writer, "Clock", LABEL_COLUMNS, "%s",
                         measured ? "as measured, in each row" : other);
    else
        text_write_field(writer, "Clock", LABEL_COLUMNS, "as measured in %s, and else %s",
                         text_format_plural(writer, measured, "row"), other);
}

static void write_times(TextWriter *writer, const Validation *validation)
{
    const Errors *errors = &validation->errors[MEASURE_TIME];
    const ValidatedRow *favourite = &validation->rows[errors->predicted_best];
    const ValidatedRow *best = &validation->rows[errors->best];
    write_clock(writer, validation);
    text_write_field(writer, "Launching", LABEL_COLUMNS,
                     "%g ms is part of each prediction, as it is of a time that a host measures; "
                     "--launch-overhead-ms sets another value",
                     favourite->predicted.launch_overhead_ms);
    if (errors->count > 1)
        text_write_field(writer, "Favourite", LABEL_COLUMNS,
                         "row %u is predicted fastest and took %s; the fastest was row %u, with %s",
                         favourite->number,
                         text_format_ms(writer, favourite->measured[MEASURE_TIME]), best->number,
                         text_format_ms(writer, best->measured[MEASURE_TIME]));
}

static void add_errors(Table *table, TextWriter *writer, const char *name, const Errors *errors,
                       bool ranks)
{
    bool has_rank = !isnan(errors->rank_correlation);
    table_add_cells(table, name, text_format_percent(writer, errors->mean_pct),
                    text_format_percent(writer, errors->p90_pct),
                    text_format_percent(writer, errors->worst_pct),
                    format_signed_percent(writer, errors->bias_pct),
                    has_rank ? text_printf(writer, "%.3f", errors->rank_correlation) : NULL,
                    ranks ? text_format_percent(writer, errors->regret_pct) : NULL);
}

static void write_errors(TextWriter *writer, const Validation *validation)
{
    static const char *const titles[MEASURE_COUNT] = {"Time", "Clock", "ALMs", "RAM blocks",
                                                      "DSP blocks"};
    Table *table = table_new(
        writer,
        (TableLayout){"Metric|>Mean|>90th percentile|>Worst|>Bias|>Rank correlation|>Regret", 0,
                      SIZE_MAX});
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const Errors *errors = &validation->errors[measure];
        if (errors->count == 0)
            continue;
        add_errors(table, writer, titles[measure], errors, measure == MEASURE_TIME);
        if (measure == MEASURE_TIME)
            add_errors(table, writer, "- plain formula", &validation->formula, true);
        const char *constant = measure == MEASURE_TIME
                                   ? text_format_ms(writer, errors->constant)
                                   : text_format_count(writer, (uint64_t)llround(errors->constant));
        table_add_cells(table, text_printf(writer, "- best constant, %s", constant),
                        text_format_percent(writer, errors->constant_mean_pct), NULL, NULL, NULL,
                        NULL, NULL);
    }
    table_write(table, "Errors", "regret is how much slower the favourite really is than the best");
    if (!isnan(validation->clock_in_range_pct))
        text_write_indented(writer, 2, "%s of the measured clocks lie in the predicted range.",
                            text_format_percent(writer, validation->clock_in_range_pct));
}

/* The columns that tell the rows apart. */
static const bool *find_varying_columns(TextWriter *writer, const Validation *validation)
{
    bool *varies = ARENA_ARRAY(writer->arena, bool, validation->column_count);
    for (size_t c = 0; c < validation->column_count; c++)
        for (size_t r = 1; r < validation->row_count && !varies[c]; r++)
            varies[c] = !validation->is_measurement[c] &&
                        !g_str_equal(validation->rows[r].cells[c], validation->rows[0].cells[c]);
    return varies;
}

static const char *format_design(TextWriter *writer, const Validation *validation,
                                 const bool *varies, const char *const *cells)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t c = 0; c < validation->column_count; c++)
        if (varies[c])
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", cells[c]);
    return text_sanitize(writer, text->str);
}

static void write_rows(TextWriter *writer, const Validation *validation)
{
    const bool *varies = find_varying_columns(writer, validation);
    Table *failures = table_new(writer, (TableLayout){">Row|Status|~Design", 0, MAX_FAILURES});
    Table *table =
        table_new(writer, (TableLayout){">Row|>Measured|>Predicted|>Error|>MHz|Bottleneck|~Design",
                                        0, MAX_ROWS});
    FOR_EACH (row, validation->rows, validation->row_count) {
        const Prediction *predicted = &row->predicted;
        const char *number = text_format_count(writer, row->number);
        const char *design = format_design(writer, validation, varies, row->cells);
        double error =
            compute_error_pct(predicted->metrics[MEASURE_TIME], row->measured[MEASURE_TIME]);
        if (predicted->status != ROW_OK)
            table_add(failures,
                      (TableRow){CELLS(number, row_status_get_name(predicted->status), design),
                                 .style = STYLE_BAD, .note = row->reason});
        else if (!isnan(error))
            table_add(table,
                      (TableRow){CELLS(number, text_format_ms(writer, row->measured[MEASURE_TIME]),
                                       text_format_ms(writer, predicted->metrics[MEASURE_TIME]),
                                       format_signed_percent(writer, error),
                                       text_printf(writer, "%.0f", predicted->clock_mhz),
                                       text_format_key(
                                           writer, get_cause_keyword((Cause)predicted->bottleneck)),
                                       design),
                                 .weight = fabs(error)});
    }
    table_write(failures, "Failed rows", NULL);
    size_t compared = validation->errors[MEASURE_TIME].count;
    table_write(table, "Rows", compared > MAX_ROWS ? "those with the largest errors" : NULL);
    const char *names = format_design(writer, validation, varies, validation->columns);
    if (*names && compared + validation->failed_count > 0)
        text_write_indented(writer, 2, "A design is given as: %s", names);
}

char *render_validation_text(const Validation *validation, const Diagnostics *diags, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    text_write_field(writer, "Table", LABEL_COLUMNS, "%s of the %s of %s, on %s",
                     text_format_count(writer, validation->row_count),
                     text_format_plural(writer, validation->table_row_count, "row"),
                     validation->table_path, validation->board->name);
    if (validation->aoc_version)
        text_write_field(writer, "aoc", LABEL_COLUMNS, "version %s", validation->aoc_version);
    if (validation->failed_count > 0)
        text_write_paragraph(writer, STYLE_BAD, "Failed", LABEL_COLUMNS,
                             "%s, which the errors of time leave out",
                             text_format_plural(writer, validation->failed_count, "row"));
    if (validation->errors[MEASURE_TIME].count > 0)
        write_times(writer, validation);
    write_errors(writer, validation);
    write_rows(writer, validation);
    text_write_assumptions(writer, diags);
    return text_writer_finish(writer);
}
