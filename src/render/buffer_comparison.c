#include "render/buffer_comparison.h"

#include <math.h>

#include "render/json_values.h"

static const char *describe_error(TextWriter *writer, const BufferComparison *comparison)
{
    if (comparison->max_error == 0)
        return "";
    return text_printf(writer, "; maximum error %.3g (%.3g relative), SNR %.1f dB",
                       comparison->max_error, comparison->max_relative_error, comparison->snr_db);
}

/* Prints integers in full, and reals with the fewest digits that tell them from `other`. */
static const char *format_scalar(TextWriter *writer, long double value, long double other)
{
    if (value == floorl(value) && fabsl(value) <= UINT64_MAX)
        return text_printf(writer, "%.0Lf", value);
    return text_printf(writer, "%.*Lg", (float)value == (float)other ? 17 : 9, value);
}

void buffer_comparison_write_text(TextWriter *writer, const Report *report, size_t label_columns)
{
    FOR_EACH (comparison, report->buffer_comparisons, report->buffer_comparison_count) {
        const char *error = describe_error(writer, comparison);
        if (comparison->mismatch_count == 0) {
            text_write_field(writer, "Output", label_columns, "`%s` matches %s%s",
                             comparison->argument, comparison->path, error);
            continue;
        }
        text_write_paragraph(
            writer, STYLE_BAD, "Wrong output", label_columns,
            "`%s` differs from %s in %s of %s values, first at index %s: %s, expected %s%s",
            comparison->argument, comparison->path,
            text_format_count(writer, comparison->mismatch_count),
            text_format_count(writer, comparison->scalar_count),
            text_format_count(writer, comparison->first_mismatch_index),
            format_scalar(writer, comparison->first_actual, comparison->first_expected),
            format_scalar(writer, comparison->first_expected, comparison->first_actual), error);
    }
}

void buffer_comparison_add_json(json_t *root, const Report *report)
{
    json_t *list = add_array(root, "comparisons");
    FOR_EACH (comparison, report->buffer_comparisons, report->buffer_comparison_count) {
        json_t *object = append_object(list);
        set_text(object, "kernel", comparison->kernel);
        set_text(object, "argument", comparison->argument);
        set_text(object, "file", comparison->path);
        set_real(object, "tolerance", comparison->tolerance);
        set_count(object, "value_count", comparison->scalar_count);
        set_count(object, "mismatch_count", comparison->mismatch_count);
        set_count_if(object, "first_mismatch_index", comparison->mismatch_count > 0,
                     comparison->first_mismatch_index);
        set_real(object, "max_error", comparison->max_error);
        set_real(object, "max_relative_error", comparison->max_relative_error);
        set_real(object, "snr_db", comparison->snr_db);
    }
}
