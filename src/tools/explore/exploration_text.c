/* The text of `explore`: the search, the ranking, the rejected designs and the recommendations. */
#include <math.h>
#include <string.h>

#include "render/table.h"
#include "render/terms.h"
#include "tools/explore/exploration_render.h"

constexpr int LABEL_COLUMNS = 14;
constexpr int RECOMMENDATION_COLUMNS = 15;
constexpr int FASTEST_ROWS = 10;
constexpr int MAX_ROWS = 25;
constexpr int MAX_REJECTS = 10;
constexpr int MAX_VALUES = 12;

static const char *format_large_count(TextWriter *writer, double value)
{
    return value < 1e15 ? text_format_count(writer, (uint64_t)value)
                        : text_printf(writer, "%.3g", value);
}

static const char *describe_coverage(TextWriter *writer, const ExploredSource *source)
{
    const char *tried = text_format_plural(writer, source->tried, "design");
    if (!source->is_guided)
        return source->design_count < source->combinations && !source->choice
                   ? text_printf(writer, "tried all %s that --where leaves of %s", tried,
                                 format_large_count(writer, source->combinations))
                   : text_printf(writer, "%s%s", source->tried > 1 ? "all " : "", tried);
    bool is_counted = !isnan(source->design_count);
    double total = is_counted ? source->design_count : source->combinations;
    return text_printf(writer,
                       "a guided search tried %s of %s%s (%.2g%%), and may have missed the best; "
                       "--budget allows more",
                       tried, format_large_count(writer, total),
                       is_counted ? "" : " before --where", 100 * (double)source->tried / total);
}

static void write_source(TextWriter *writer, const ExploredSource *source)
{
    text_write_field(writer, "Explored", LABEL_COLUMNS, "%s on %s: %s", source->name,
                     source->board->name, describe_coverage(writer, source));
    if (source->choice)
        text_write_indented(writer, LABEL_COLUMNS, "%s", source->choice);
    FOR_EACH (parameter, source->parameters, source->parameter_count) {
        g_autoptr(GString) values = g_string_new(NULL);
        for (size_t v = 0; v < parameter->value_count; v++)
            if (v < MAX_VALUES - 1 || v + 1 == parameter->value_count)
                g_string_append_printf(values, " %s%s", v >= MAX_VALUES ? "... " : "",
                                       parameter->values[v]);
        text_write_indented(writer, LABEL_COLUMNS, "%s:%s", parameter->name, values->str);
    }
}

static void write_outcome(TextWriter *writer, const Exploration *exploration)
{
    size_t counts[VARIANT_STATUS_COUNT] = {0}, close = 0;
    for (size_t i = 0; i < exploration->design_count; i++) {
        counts[exploration->designs[i]->status]++;
        close += exploration->designs[i]->is_too_close;
    }
    const char *list = "";
    for (VariantStatus status = 0; status < VARIANT_STATUS_COUNT; status++)
        if (counts[status] || status == VARIANT_OK)
            list = text_printf(writer, "%s%s%s: %s", list, status ? ", " : "",
                               text_format_key(writer, explored_get_status_name(status)),
                               text_format_count(writer, counts[status]));
    text_write_paragraph(writer, exploration->ranked_count ? STYLE_STRONG : STYLE_BAD, "Outcome",
                         LABEL_COLUMNS, "%s", list);
    if (close > 0)
        text_write_field(writer, "Too close", LABEL_COLUMNS,
                         "the first %zu designs lie within %g%%, which is too close to call; the "
                         "smaller ones are preferred",
                         close, exploration->margin_pct);
}

/* Returns the parameter values of `design` or, with `lists_names`, the parameter names. */
static const char *format_short_label(TextWriter *writer, const Exploration *exploration,
                                      const ExploredDesign *design, bool lists_names)
{
    const ExploredSource *source = design->source;
    g_autoptr(GString) label = g_string_new(NULL);
    if (!lists_names && (exploration->source_count > 1 || source->parameter_count == 0)) {
        const char *slash = strrchr(source->name, '/');
        g_string_append(label, slash ? slash + 1 : source->name);
    }
    for (size_t k = 0; k < source->parameter_count; k++)
        g_string_append_printf(label, "%s%s", label->len ? " " : "",
                               lists_names ? source->parameters[k].name : design->values[k]);
    return text_sanitize(writer, label->str);
}

static const char *format_marks(TextWriter *writer, const ExploredDesign *design)
{
    const char *recommendation =
        design->recommendation ? text_printf(writer, " pick %zu", design->recommendation) : "";
    return g_strstrip(text_printf(writer, "%s%s%s%s", design->is_pareto ? "P" : "",
                                  design->is_too_close ? "=" : "",
                                  design->output_difference ? "!" : "", recommendation));
}

/* Returns the priority of `design` for a row in a long ranking; 0 to omit it. */
static double get_row_weight(const ExploredDesign *design)
{
    if (design->recommendation || design->duplicate_of)
        return design->recommendation ? 4 : 0;
    return design->rank <= FASTEST_ROWS ? 3
           : design->is_pareto          ? 2
           : design->output_difference  ? 1
                                        : 0;
}

static void write_ranking(TextWriter *writer, const Exploration *exploration)
{
    Table *table =
        table_new(writer, (TableLayout){">Rank|>Time|>MHz|>ALMs|>RAM|>DSP|Bottleneck|Marks|~Design",
                                        0, MAX_ROWS});
    size_t shown = 0;
    for (size_t i = 0; i < exploration->ranked_count; i++) {
        const ExploredDesign *design = exploration->designs[i];
        double weight = get_row_weight(design);
        if (weight == 0 && exploration->ranked_count > MAX_ROWS)
            continue;
        shown++;
        const char *time =
            text_printf(writer, "%s%s", isnan(design->timing.sample_error_pct) ? "" : "~",
                        text_format_ms(writer, design->time_ms));
        table_add(
            table,
            (TableRow){
                CELLS(text_format_count(writer, design->rank), time,
                      text_printf(writer, "%.0f", design->clock_mhz),
                      text_format_count(writer, area_round_count(design->area.alms)),
                      text_format_count(writer, area_round_count(design->area.ram_blocks)),
                      text_format_count(writer, area_round_count(design->area.dsp_blocks)),
                      text_format_key(writer, get_cause_keyword(design->timing.bottleneck_kind)),
                      format_marks(writer, design),
                      format_short_label(writer, exploration, design, false)),
                .weight = weight,
                .style = design->output_difference ? STYLE_WARNING
                         : design->recommendation  ? STYLE_STRONG
                                                   : STYLE_PLAIN,
                .note = design->duplicate_of ? text_printf(writer, "The same hardware as rank %zu.",
                                                           design->duplicate_of->rank)
                                             : NULL});
    }
    table_write(table, "Ranking",
                shown < exploration->ranked_count
                    ? "the fastest and the front; --json and --out list all"
                    : NULL);
    if (shown == 0)
        return;
    text_write_indented(writer, 2,
                        "P: on the Pareto front of time against area. =: too close to call. !: its "
                        "output is not identical to the reference. ~: sampled.");
    const char *names = format_short_label(writer, exploration, exploration->designs[0], true);
    if (exploration->source_count > 1)
        text_write_indented(writer, 2,
                            "A design is its source and its parameter values, in the order above.");
    else if (*names)
        text_write_indented(writer, 2, "A design is given as: %s", names);
}

/* One row stands for the designs whose reasons differ only in their numbers. */
static void write_rejects(TextWriter *writer, const Exploration *exploration)
{
    g_autoptr(GRegex) numbers = g_regex_new("[0-9.]+", G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) groups_by_reason =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    for (size_t i = exploration->ranked_count; i < exploration->design_count; i++) {
        const ExploredDesign *design = exploration->designs[i];
        const char *reason = design->status == VARIANT_PRUNED ? "" : design->reason;
        char *key = g_regex_replace_literal(numbers, reason, -1, 0, "", 0, NULL);
        GPtrArray *group = g_hash_table_lookup(groups_by_reason, key);
        if (!group)
            g_ptr_array_add(groups, group = arena_new_list(writer->arena));
        g_hash_table_insert(groups_by_reason, key, group);
        g_ptr_array_add(group, (void *)design);
    }
    Table *table = table_new(writer, (TableLayout){">Designs|Why|~Example", 0, MAX_REJECTS});
    FOR_EACH_IN_LIST (const GPtrArray, group, groups) {
        const ExploredDesign *design = group->pdata[0];
        const char *label =
            explored_format_label(writer->arena, design, exploration->source_count > 1);
        if (design->status == VARIANT_WRONG_OUTPUT)
            label = text_printf(writer, "%s (%s)", label, text_format_ms(writer, design->time_ms));
        const char *status = text_format_key(writer, explored_get_status_name(design->status));
        table_add(table, (TableRow){CELLS(text_format_count(writer, group->len), status,
                                          text_sanitize(writer, label)),
                                    .weight = group->len, .note = design->reason});
    }
    table_write(table, "Rejected", NULL);
}

static const char *quote_argument(TextWriter *writer, const char *argument)
{
    bool is_plain = !argument[strspn(argument, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-=.,+/")];
    return is_plain ? argument : arena_adopt(writer->arena, g_shell_quote(argument), g_free);
}

#define write_detail(writer, label, ...) \
    text_write_paragraph(writer, STYLE_PLAIN, "     " label, RECOMMENDATION_COLUMNS, __VA_ARGS__)

static void write_instructions(TextWriter *writer, const ExploredDesign *design)
{
    g_autoptr(GString) flags = g_string_new(NULL);
    for (const char *const *flag = design->facts.flags; *flag; flag++)
        g_string_append_printf(flags, "%s%s", flags->len ? " " : "", quote_argument(writer, *flag));
    if (flags->len)
        write_detail(writer, "Flags", "%s", flags->str);
    for (size_t i = 0; i < design->facts.attribute_count; i++) {
        const ExploredAttribute *attribute = &design->facts.attributes[i];
        SourceLocation before = i ? attribute[-1].location : NO_LOCATION;
        if (before.line != attribute->location.line ||
            g_strcmp0(before.file, attribute->location.file) != 0)
            write_detail(writer, "Write", "before the %s at %s, in place of any of the same name:",
                         attribute->text[0] == '#' ? "loop" : "kernel",
                         text_format_location(writer, attribute->location, NULL));
        text_write_indented(writer, RECOMMENDATION_COLUMNS + 2, "%s", attribute->text);
    }
    if (!flags->len && design->facts.attribute_count == 0)
        write_detail(writer, "Write", "nothing: the source is unchanged");
    FOR_EACH (launch, design->facts.launches, design->facts.launch_count)
        if (launch->global)
            write_detail(writer, "Launch", "%s with global size %s%s%s", launch->kernel,
                         launch->global, launch->local ? " and local size " : "",
                         launch->local ? launch->local : "");
}

static const char *describe_reference(TextWriter *writer, const ExploredDesign *design)
{
    if (design->matches_expected)
        return "matches --expect";
    if (design->reference == design)
        return "is the reference: this is the least parallel design that runs on these inputs";
    return text_printf(writer, "matches that of %s",
                       explored_format_label(writer->arena, design->reference, false));
}

static void write_recommendation(TextWriter *writer, const Exploration *exploration,
                                 const ExploredDesign *design)
{
    if (design->recommendation > 1)
        text_end_line(writer);
    text_write_field(writer, text_printf(writer, "%3zu.", design->recommendation), 5, "%s",
                     explored_format_label(writer->arena, design, exploration->source_count > 1));
    const char *utilization_text =
        isnan(design->utilization)
            ? ""
            : text_printf(writer, ", with %.0f%% of the device", 100 * design->utilization);
    write_detail(writer, "Time", "%s at %.0f MHz%s (rank %zu)",
                 text_format_ms(writer, design->time_ms), design->clock_mhz, utilization_text,
                 design->rank);
    write_detail(writer, "Limit", "%s%s%s. %s",
                 text_format_key(writer, get_cause_keyword(design->timing.bottleneck_kind)),
                 design->timing.bottleneck_location.file ? " at " : "",
                 text_format_location(writer, design->timing.bottleneck_location, NULL),
                 text_format_sentence(writer, design->timing.bottleneck_text));
    write_detail(writer, "Output", "%s", describe_reference(writer, design));
    if (design->output_difference)
        text_write_paragraph(writer, STYLE_WARNING, "     Check", RECOMMENDATION_COLUMNS, "%s",
                             design->output_difference);
    write_instructions(writer, design);
}

char *exploration_render_text(const Exploration *exploration, const Diagnostics *diags, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    for (size_t s = 0; s < exploration->source_count; s++)
        write_source(writer, &exploration->sources[s]);
    write_outcome(writer, exploration);
    write_ranking(writer, exploration);
    write_rejects(writer, exploration);
    text_write_assumptions(writer, diags);
    if (exploration->recommendation_count > 0)
        text_write_heading(writer, "Worth compiling", NULL);
    for (size_t i = 0; i < exploration->recommendation_count; i++)
        write_recommendation(writer, exploration, exploration->recommendations[i]);
    return text_writer_finish(writer);
}
