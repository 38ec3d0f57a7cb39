/* Text of `calibrate`: whether the fit helped, then the errors, then the parameters. */
#include "render/table.h"
#include "render/terms.h"
#include "tools/validate/validation_render.h"

constexpr int LABEL_COLUMNS = 14;

static void write_summary(TextWriter *writer, const Calibration *calibration)
{
    bool changed = false;
    for (size_t i = 0; i < calibration->parameter_count; i++)
        changed |= calibration->parameters[i].after != calibration->parameters[i].before;
    const char *rows = text_format_plural(writer, calibration->unseen_after.count, "row");
    const char *before = text_format_percent(writer, calibration->unseen_before.mean_pct);
    const char *after = text_format_percent(writer, calibration->unseen_after.mean_pct);
    if (calibration->helped)
        text_write_field(writer, "Fit", LABEL_COLUMNS,
                         "helped: on %s that it did not see, the mean error fell from %s to %s",
                         rows, before, after);
    else if (changed)
        text_write_paragraph(
            writer, STYLE_WARNING, "Fit", LABEL_COLUMNS,
            "did not help: on %s that it did not see, the mean error went from %s to %s", rows,
            before, after);
    else
        text_write_paragraph(
            writer, STYLE_WARNING, "Fit", LABEL_COLUMNS,
            "did not help: no parameter was worth changing, and the mean error stays at %s",
            before);
    if (calibration->failed_count > 0)
        text_write_paragraph(writer, STYLE_BAD, "Failed", LABEL_COLUMNS,
                             "%s, which the errors leave out",
                             text_format_plural(writer, calibration->failed_count, "row"));
    if (!calibration->output_path)
        text_write_field(writer, "Board", LABEL_COLUMNS, "not written; -o FILE writes it");
    else if (calibration->helped)
        text_write_field(writer, "Board", LABEL_COLUMNS, "written; use it with --board %s",
                         calibration->output_path);
    else
        text_write_field(writer, "Board", LABEL_COLUMNS, "%s keeps the parameters of %s",
                         calibration->output_path, calibration->board->name);
}

static void add_errors(Table *table, TextWriter *writer, const char *name, const Errors *before,
                       const Errors *after)
{
    table_add_cells(
        table, name, text_format_count(writer, after->count),
        text_format_percent(writer, before->mean_pct), text_format_percent(writer, after->mean_pct),
        text_format_percent(writer, before->p90_pct), text_format_percent(writer, after->p90_pct));
}

static void write_parameters(TextWriter *writer, const Calibration *calibration)
{
    static const char *const remarks[] = {
        [PARAMETER_FITTED] = "fitted",
        [PARAMETER_AT_BOUND] = "at its physical bound, so the cause may lie elsewhere",
        [PARAMETER_NOT_NEEDED] = "kept: changing it gains too little",
        [PARAMETER_UNSEEN] = "kept: the rows do not depend on it",
    };
    Table *table = table_new(writer, (TableLayout){"Name|>Before|>After|~Outcome", 0, SIZE_MAX});
    FOR_EACH (parameter, calibration->parameters, calibration->parameter_count)
        table_add_cells(table, parameter->key, text_printf(writer, "%g", parameter->before),
                        text_printf(writer, "%g", parameter->after), remarks[parameter->outcome]);
    table_write(
        table, "Parameters",
        text_printf(writer, "of %s, after %s of the fitted rows",
                    text_shorten(writer, text_sanitize(writer, calibration->board->name), 30),
                    text_format_plural(writer, calibration->evaluations, "evaluation")));
}

char *render_calibration_text(const Calibration *calibration, const Diagnostics *diags, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    write_summary(writer, calibration);
    Table *table = table_new(
        writer, (TableLayout){"Rows|>Count|>Mean before|>after|>90th percentile before|>after", 0,
                              SIZE_MAX});
    add_errors(table, writer, "fitted", &calibration->fitted_before, &calibration->fitted_after);
    add_errors(table, writer, "unseen", &calibration->unseen_before, &calibration->unseen_after);
    table_write(table, "Errors", "of the time with launching");
    write_parameters(writer, calibration);
    text_write_assumptions(writer, diags);
    return text_writer_finish(writer);
}
