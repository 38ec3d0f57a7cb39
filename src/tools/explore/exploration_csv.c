/* designs.csv of a sweep directory. */
#include <csv.h>
#include <math.h>
#include <string.h>

#include "render/terms.h"
#include "tools/explore/exploration_render.h"

/* Appends `cell` and a comma. NULL is an empty cell. */
static void append_text(GString *out, const char *cell)
{
    g_autofree char *valid = g_utf8_make_valid(cell ? cell : "", -1);
    bool is_formula = *valid && strchr("=+-@\t\r", *valid) &&
                      !g_regex_match_simple("^[-+][0-9.]+([eE][-+]?[0-9]+)?$", valid, 0, 0);
    g_autofree char *safe = g_strconcat(is_formula ? "'" : "", valid, NULL);
    size_t start = out->len, bytes = strlen(safe);
    if (strpbrk(safe, ",;\"\t\r\n")) {
        g_string_set_size(out, start + csv_write(NULL, 0, safe, bytes));
        csv_write(out->str + start, out->len - start, safe, bytes);
    } else {
        g_string_append(out, safe);
    }
    g_string_append_c(out, ',');
}

static void append_number(GString *out, bool is_known, double number)
{
    if (is_known && !isnan(number))
        g_string_append_printf(out, "%.10g", number);
    g_string_append_c(out, ',');
}

static void append_row(GString *out, const ExploredDesign *design, const GPtrArray *names)
{
    bool is_ranked = !design->reason;
    append_number(out, is_ranked, (double)design->rank);
    append_number(out, design->recommendation, (double)design->recommendation);
    append_text(out, explored_get_status_name(design->status));
    append_text(out, design->source->name);
    for (size_t n = 0; n < names->len; n++) {
        const char *value = NULL;
        for (size_t k = 0; k < design->source->parameter_count; k++)
            if (g_str_equal(design->source->parameters[k].name, names->pdata[n]))
                value = design->values[k];
        append_text(out, value);
    }
    append_number(out, is_ranked || design->status == VARIANT_WRONG_OUTPUT, design->time_ms);
    append_number(out, true, design->clock_mhz);
    append_number(out, true, design->area.alms);
    append_number(out, true, design->area.ram_blocks);
    append_number(out, true, design->area.dsp_blocks);
    append_number(out, is_ranked, design->is_pareto);
    append_number(out, is_ranked, design->is_too_close);
    append_number(out, is_ranked, !isnan(design->timing.sample_error_pct));
    append_number(out, design->output_was_compared, design->output_difference != NULL);
    append_text(out, is_ranked ? get_cause_keyword(design->timing.bottleneck_kind) : NULL);
    append_text(out, design->reason);
    out->str[out->len - 1] = '\n';
}

char *exploration_render_csv(const Exploration *exploration)
{
    GString *out = g_string_new("rank,pick,status,source,");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (source, exploration->sources, exploration->source_count)
        FOR_EACH (parameter, source->parameters, source->parameter_count)
            if (!g_ptr_array_find_with_equal_func(names, parameter->name, g_str_equal, NULL)) {
                g_ptr_array_add(names, (char *)parameter->name);
                append_text(out, parameter->name);
            }
    g_string_append(out, "time_ms,clock_mhz,alms,ram_blocks,dsp_blocks,pareto,too_close_to_call,"
                         "sampled,output_differs,bottleneck,reason\n");
    for (size_t i = 0; i < exploration->design_count; i++)
        append_row(out, exploration->designs[i], names);
    return g_string_free(out, false);
}
