/* The JSON of `explore`. The keys are a contract, described in docs/explore.md. */
#include "render/area.h"
#include "render/json_values.h"
#include "render/terms.h"
#include "tools/explore/exploration_render.h"

/* Returns a number if `value` is a canonical decimal integer, else a string. */
static json_t *make_parameter_value(const char *value)
{
    gint64 number = 0;
    g_ascii_string_to_signed(value, 10, G_MININT64, G_MAXINT64, &number, NULL);
    g_autofree char *again = g_strdup_printf("%" G_GINT64_FORMAT, number);
    return g_str_equal(again, value) ? json_integer(number) : make_string(value);
}

static void set_parameter(json_t *object, const DesignParameter *parameter, json_t *value)
{
    g_autofree char *name = g_utf8_make_valid(parameter->name, -1);
    set_member(object, name, value);
}

static void add_parameter_values(json_t *object, const char *key, const ExploredDesign *design)
{
    json_t *parameters = add_object(object, key);
    for (size_t k = 0; k < design->source->parameter_count; k++)
        set_parameter(parameters, &design->source->parameters[k],
                      make_parameter_value(design->values[k]));
}

static void fill_identity(json_t *object, const ExploredDesign *design)
{
    set_text(object, "source", design->source->name);
    add_parameter_values(object, "knobs", design);
    set_real(object, "clock_mhz", design->clock_mhz);
    json_t *area = design->is_built ? json_object() : json_null();
    if (design->is_built) {
        area_fill_json(area, design->area);
        json_t *fits = json_boolean(design->status != VARIANT_TOO_LARGE);
        set_member(area, "fits", isnan(design->utilization) ? json_null() : fits);
        set_real(area, "fill_pct", 100 * design->utilization);
    }
    set_member(object, "area", area);
}

static void fill_instructions(json_t *object, const ExploredDesign *design)
{
    add_texts(object, "flags", design->facts.flags);
    json_t *attributes = add_array(object, "attributes"), *launches = add_array(object, "launches");
    for (size_t i = 0; i < design->facts.attribute_count; i++) {
        json_t *attribute = append_object(attributes);
        set_text(attribute, "text", design->facts.attributes[i].text);
        set_file_line(attribute, design->facts.attributes[i].location);
    }
    for (size_t i = 0; i < design->facts.launch_count; i++) {
        json_t *launch = append_object(launches);
        set_text(launch, "kernel", design->facts.launches[i].kernel);
        set_text(launch, "global", design->facts.launches[i].global);
        set_text(launch, "local", design->facts.launches[i].local);
    }
}

static void fill_ranked(json_t *object, const ExploredDesign *design)
{
    set_count(object, "rank", design->rank);
    set_nonzero(object, "pick", design->recommendation);
    fill_identity(object, design);
    set_member(object, "clock_range_mhz",
               design->source->clock_from_user ? json_null()
                                               : json_pack("[oo]", make_real(design->clock_low_mhz),
                                                           make_real(design->clock_high_mhz)));
    set_real(object, "time_ms", design->time_ms);
    set_count(object, "cycles", design->timing.cycles);
    set_real(object, "launch_overhead_ms", design->timing.launch_overhead_ms);
    set_boolean(object, "sampled", !isnan(design->timing.sample_error_pct));
    set_real(object, "sample_error_pct", design->timing.sample_error_pct);
    set_boolean(object, "pareto", design->is_pareto);
    set_boolean(object, "too_close_to_call", design->is_too_close);
    set_nonzero(object, "same_as_rank", design->duplicate_of ? design->duplicate_of->rank : 0);
    set_member(object, "output_differs",
               design->output_was_compared ? json_boolean(design->output_difference) : json_null());
    set_text(object, "output_difference", design->output_difference);
    set_boolean(object, "verified", design->matches_expected || design->is_compared);
    if (design->is_compared && !design->matches_expected)
        add_parameter_values(object, "reference_knobs", design->reference);
    else
        set_member(object, "reference_knobs", json_null());
    json_t *bottleneck = add_object(object, "bottleneck");
    set_text(bottleneck, "kind", get_cause_keyword(design->timing.bottleneck_kind));
    set_text(bottleneck, "kernel", design->timing.bottleneck_kernel);
    set_file_line(bottleneck, design->timing.bottleneck_location);
    set_text(bottleneck, "text", design->timing.bottleneck_text);
    fill_instructions(object, design);
    add_texts(object, "warnings", design->warnings);
}

static void fill_rejected(json_t *object, const ExploredDesign *design)
{
    fill_identity(object, design);
    set_text(object, "status", explored_get_status_name(design->status));
    set_text(object, "reason", design->reason);
    set_real_if(object, "time_ms", design->status == VARIANT_WRONG_OUTPUT, design->time_ms);
    set_real_if(object, "bound_ms", design->bound_ms > 0, design->bound_ms);
    add_texts(object, "warnings", design->warnings);
}

static json_t *format_large_count(double value)
{
    return value < 1e15 ? make_count((uint64_t)value) : make_real(value);
}

static void fill_source(json_t *object, const ExploredSource *source)
{
    set_text(object, "name", source->name);
    set_text(object, "board", source->board->name);
    set_text(object, "aoc_version", source->aoc_version);
    set_text(object, "clock_source", source->clock_from_user ? "user" : "predicted");
    json_t *parameters = add_object(object, "knobs");
    FOR_EACH (parameter, source->parameters, source->parameter_count) {
        json_t *values = json_array();
        for (size_t v = 0; v < parameter->value_count; v++)
            json_array_append_new(values, make_parameter_value(parameter->values[v]));
        set_parameter(parameters, parameter, values);
    }
    set_text(object, "choice", source->choice);
    set_text(object, "search", source->is_guided ? "guided" : "exhaustive");
    set_member(object, "combinations", format_large_count(source->combinations));
    set_member(object, "space", format_large_count(source->design_count));
    set_count(object, "tried", source->tried);
    set_real(object, "tried_pct", 100 * (double)source->tried / source->design_count);
}

char *exploration_render_json(const Exploration *exploration, const Diagnostics *diags)
{
    json_t *root = make_root();
    set_text(root, "status",
             exploration->recommendation_count ? "ok"
             : exploration->ranked_count       ? "none_verified"
                                               : "none_ranked");
    set_text(root, "board", exploration->sources[0].board->name);
    set_text(root, "aoc_version", exploration->sources[0].aoc_version);
    set_real(root, "margin_pct", exploration->margin_pct);
    json_t *sources = add_array(root, "sources"), *recommendations = add_array(root, "picks");
    for (size_t s = 0; s < exploration->source_count; s++)
        fill_source(append_object(sources), &exploration->sources[s]);
    for (size_t i = 0; i < exploration->recommendation_count; i++)
        fill_ranked(append_object(recommendations), exploration->recommendations[i]);
    json_t *designs = add_array(root, "designs"), *rejected = add_array(root, "rejected");
    for (size_t i = 0; i < exploration->design_count; i++)
        if (i < exploration->ranked_count)
            fill_ranked(append_object(designs), exploration->designs[i]);
        else
            fill_rejected(append_object(rejected), exploration->designs[i]);
    add_diagnostics(root, diags);
    return finish_root(root);
}
