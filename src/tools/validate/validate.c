#include "tools/validate/validate.h"

#include <math.h>

#include "tools/validate/errors.h"

bool validate_check_rows(const Predictor *predictor, Rows rows, Diagnostics *diags)
{
    if (predictor->builds_only)
        return true;
    const CsvTable *table = predictor->table;
    if (csv_table_find_column(table, measure_get_column_name(MEASURE_TIME)) < 0)
        return diag_fail(diags, LINE_LOCATION(table->path, 0),
                         "there is no column time_ms; `validate --no-run` compares only area and "
                         "clock");
    const CsvTableRow *first = NULL;
    size_t untimed_count = 0;
    for (size_t i = 0; i < rows.count; i++)
        if (isnan(rows.items[i]->measured[MEASURE_TIME]) && untimed_count++ == 0)
            first = rows.items[i];
    if (first)
        diag_add(diags, untimed_count == rows.count ? DIAG_ERROR : DIAG_WARNING, first->location,
                 "row %u, column time_ms: the cell is empty or n/a, so the row is not timed (%zu "
                 "of %zu rows have no time)",
                 first->number, untimed_count, rows.count);
    return untimed_count < rows.count;
}

static Errors compute_errors(const ValidatedRow *rows, size_t count, Measure measure,
                             bool uses_formula)
{
    g_autoptr(Arena) scratch = arena_new();
    Pair *pairs = ARENA_ARRAY(scratch, Pair, count);
    for (size_t i = 0; i < count; i++)
        pairs[i] =
            (Pair){uses_formula ? rows[i].predicted.formula_ms : rows[i].predicted.metrics[measure],
                   rows[i].measured[measure]};
    return errors_compute(pairs, count);
}

Errors validate_compute_errors(const ValidatedRow *rows, size_t count, Measure measure)
{
    return compute_errors(rows, count, measure, false);
}

Validation *validate_rows(Arena *arena, const Predictor *predictor, Rows rows, Diagnostics *diags)
{
    if (!validate_check_rows(predictor, rows, diags))
        return NULL;
    const CsvTable *table = predictor->table;
    Validation *validation = ARENA_NEW(arena, Validation);
    *validation = (Validation){.table_path = table->path,
                               .columns = table->columns,
                               .is_measurement = table->is_measurement,
                               .column_count = table->column_count,
                               .table_row_count = table->row_count,
                               .rows = predict_rows(arena, predictor, rows, (BoardSet){}, diags),
                               .row_count = rows.count};
    if (!validation->rows)
        return NULL;
    size_t unbuilt_count = 0, in_range_count = 0;
    FOR_EACH (row, validation->rows, rows.count) {
        validation->failed_count += row->predicted.status != ROW_OK;
        if (!validation->aoc_version)
            validation->aoc_version = row->aoc_version;
        unbuilt_count += row->predicted.status == ROW_ERROR;
        in_range_count += row->measured[MEASURE_CLOCK] >= row->predicted.clock_low_mhz &&
                          row->measured[MEASURE_CLOCK] <= row->predicted.clock_high_mhz;
    }
    if (unbuilt_count == rows.count) {
        diag_fail(diags, rows.items[0]->location, "no row could be run; in row %u: %s",
                  rows.items[0]->number, validation->rows[0].reason);
        g_autofree char *names = csv_table_format_column_names(table);
        diag_add(diags, DIAG_NOTE, NO_LOCATION, "the table's columns are %s", names);
        return NULL;
    }
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        validation->errors[measure] =
            validate_compute_errors(validation->rows, rows.count, measure);
    validation->formula = compute_errors(validation->rows, rows.count, MEASURE_TIME, true);
    size_t clock_count = validation->errors[MEASURE_CLOCK].count;
    validation->clock_in_range_pct =
        clock_count ? 100.0 * (double)in_range_count / (double)clock_count : NAN;
    if (validation->failed_count > 0)
        diag_warn(diags, NO_LOCATION,
                  "%zu of %zu rows failed, and are excluded from the time errors",
                  validation->failed_count, rows.count);
    return validation;
}
