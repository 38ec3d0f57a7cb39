#include "tools/width_adapter/adapter_plan_render.h"

#include "render/json_values.h"
#include "render/table.h"

constexpr int LABEL_COLUMNS = 14;

static const char *format_value(TextWriter *writer, double value, const char *unit)
{
    return isnan(value) ? NULL : text_printf(writer, "%.5g%s", value, unit);
}

static const char *describe_scheme(TextWriter *writer, const AdapterOption *option)
{
    const AdapterLayout *layout = &option->layout;
    if (layout->slot_bits > layout->used_bits && option->offset_count == 1)
        return text_printf(writer, "Each sample takes %u whole words.",
                           layout->slot_bits / layout->used_bits);
    if (option->offset_count == 1)
        return text_printf(
            writer, "Each word holds %s.",
            text_format_plural(writer, layout->used_bits / layout->slot_bits, "sample"));
    return text_printf(writer, "Samples straddle words, at %u fixed offsets.",
                       option->offset_count);
}

char *adapter_render_text(const AdapterPlan *plan, const Diagnostics *diags, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    const AdapterOption *chosen = plan->recommended;
    if (chosen)
        text_write_field(writer, "Recommended", LABEL_COLUMNS, "%s. %s", chosen->layout.name,
                         plan->explanation);
    else
        text_write_paragraph(writer, STYLE_BAD, "Too fast", LABEL_COLUMNS, "%s", plan->explanation);
    if (chosen && !isnan(chosen->min_clock_mhz))
        text_write_field(writer, "Kernel clock", LABEL_COLUMNS, "at least %.5g MHz",
                         chosen->min_clock_mhz);
    Table *table = table_new(
        writer,
        (TableLayout){"Scheme|>Max samples/s|Limit|Meets rate|>Link use|>Payload|>Latency|>ALMs|"
                      "Risk to clock",
                      1, SCHEME_COUNT});
    FOR_EACH (o, plan->options, SCHEME_COUNT) {
        const char *meets_rate = isnan(plan->sample_rate) ? NULL : o->meets_rate ? "yes" : "no";
        table_add(
            table,
            (TableRow){CELLS(o->layout.name, format_value(writer, o->max_sample_rate / 1e6, "M"),
                             o->is_clock_bound ? "clock" : "link", meets_rate,
                             text_format_percent(writer, o->link_use_pct),
                             text_format_percent(writer, o->payload_pct),
                             format_value(writer, round(o->latency_ns), " ns"),
                             text_format_count(writer, area_round_count(o->alms)), o->clock_risk),
                       .style = o == chosen ? STYLE_STRONG : STYLE_PLAIN,
                       .note = describe_scheme(writer, o)});
    }
    const AdapterLayout *layout = &plan->options[0].layout;
    table_write(table, "Schemes",
                text_printf(writer, "samples of %u bits in words of %u; ALMs for each direction",
                            layout->sample_bits, layout->link_bits));
    text_write_assumptions(writer, diags);
    return text_writer_finish(writer);
}

char *adapter_render_json(const AdapterPlan *plan, const Diagnostics *diags)
{
    json_t *root = make_root();
    set_count(root, "sample_bits", plan->options[0].layout.sample_bits);
    set_count(root, "link_bits", plan->options[0].layout.link_bits);
    set_real(root, "link_rate", plan->link_rate);
    set_real(root, "sample_rate", plan->sample_rate);
    set_real(root, "clock_mhz", plan->clock_mhz);
    json_t *options = add_array(root, "options");
    FOR_EACH (o, plan->options, SCHEME_COUNT) {
        json_t *option = append_object(options);
        set_text(option, "scheme", o->layout.name);
        set_real(option, "samples_per_word", (double)o->layout.used_bits / o->layout.slot_bits);
        set_real(option, "max_sample_rate", o->max_sample_rate);
        set_text(option, "limited_by", o->is_clock_bound ? "clock" : "link");
        set_member(option, "meets_rate",
                   isnan(plan->sample_rate) ? json_null() : json_boolean(o->meets_rate));
        set_real(option, "link_use_pct", o->link_use_pct);
        set_real(option, "payload_pct", o->payload_pct);
        set_real(option, "least_clock_mhz", o->min_clock_mhz);
        set_real(option, "latency_ns", o->latency_ns);
        set_count(option, "alms", area_round_count(o->alms));
        set_count(option, "shifts", o->offset_count);
        set_text(option, "clock_risk", o->clock_risk);
    }
    set_text(root, "recommended", plan->recommended ? plan->recommended->layout.name : NULL);
    set_text(root, "verdict", plan->explanation);
    add_diagnostics(root, diags);
    return finish_root(root);
}
