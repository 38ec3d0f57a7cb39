/* Text of I/O links, real-time margins and channel depths. */
#include <math.h>

#include "render/labels.h"
#include "render/streams.h"
#include "render/table.h"

constexpr int MAX_ROWS = 16;

static const char *describe_margin(TextWriter *writer, const LinkResult *link,
                                   const RealTimeEnd *end)
{
    const char *rate = "";
    if (!isnan(end->margin_pct))
        rate = text_printf(writer, " The design can sustain %s, a margin of %.1f%%.",
                           format_rate(writer, link->need_per_s * (1 + end->margin_pct / 100)),
                           end->margin_pct);
    if (isnan(link->margin_ns) || end->depth_words == 0)
        return rate;
    return text_printf(writer, "%s The worst stall %s %s%s.", rate, link->loss ? "is" : "leaves",
                       format_ns(writer, fabs(link->margin_ns)),
                       link->loss ? " too long" : " to spare");
}

static void write_real_time(TextWriter *writer, const Report *report, size_t columns)
{
    const RealTime *analysis = report->real_time;
    const char *label = "Real time";
    for (size_t i = 0; i < report->result->channel_count; i++) {
        const LinkResult *link = report->result->channels[i].link;
        if (!link || link->need_per_s == 0 || link->words == 0)
            continue;
        const RealTimeEnd *end = &analysis->ends[i];
        text_write_field(
            writer, label, columns, "`%s` %s at %s.%s", report->design->channels[i].io_name,
            link->loss ? link->is_input ? "loses words" : "underflows" : "loses nothing",
            format_rate(writer, link->need_per_s), describe_margin(writer, link, end));
        label = "";
        if (end->depth_words > 0)
            text_write_indented(writer, columns, "The FIFO needs %s, and has %s.",
                                text_format_plural(writer, end->depth_words, "word"),
                                text_format_count(writer, link->fifo_words));
        else
            text_write_indented(writer, columns, "No FIFO is deep enough for a long stream.");
    }
    if (isnan(analysis->lowest_mhz))
        text_write_indented(writer, columns,
                            "With the present FIFOs, no kernel clock up to %g MHz keeps real time.",
                            analysis->highest_tried_mhz);
    else
        text_write_indented(
            writer, columns,
            "With the present FIFOs, the lowest kernel clock that loses nothing is %g MHz.",
            analysis->lowest_mhz);
}

static void write_deadlock_fix(TextWriter *writer, const DepthPlan *plan, size_t columns)
{
    if (!plan->found) {
        text_write_field(writer, "Depth", columns, "No depth would clear it: %s.", plan->text);
        return;
    }
    g_autoptr(GString) list = g_string_new(NULL);
    double ram_blocks = 0;
    FOR_EACH (at, plan->choices, plan->choice_count) {
        g_string_append_printf(list, "%sdepth(%u) on `%s`", list->len ? " with " : "", at->depth,
                               at->name);
        ram_blocks += at->area.ram_blocks;
    }
    text_write_field(writer, "Depth", columns,
                     "%s would clear it for this launch, and takes about %s.", list->str,
                     text_format_plural(writer, area_round_count(ram_blocks), "RAM block"));
}

void streams_write_summary(TextWriter *writer, const Report *report, size_t label_columns)
{
    if (report->real_time)
        write_real_time(writer, report, label_columns);
    if (report->deadlock_fix)
        write_deadlock_fix(writer, report->deadlock_fix, label_columns);
}

static void write_links(TextWriter *writer, const Result *result)
{
    Table *table = table_new(
        writer, (TableLayout){"~Link|Direction|>Port|>Type|>Rate|>FIFO|>Words|>Stall|>Use|>Payload",
                              2, MAX_ROWS});
    for (size_t i = 0; i < result->channel_count; i++) {
        const LinkResult *link = result->channels[i].link;
        if (!link || isnan(link->stall_pct))
            continue;
        const char *note = NULL;
        if (link->active_bits_pct < link->payload_pct / 2)
            note = text_printf(writer, "With these values, only %s of its bits are ever set.",
                               text_format_percent(writer, link->active_bits_pct));
        table_add(table, (TableRow){CELLS(result->design->channels[i].io_name,
                                          link->is_input ? "in" : "out",
                                          text_format_count(writer, link->port_bits),
                                          text_format_count(writer, link->type_bits),
                                          format_rate(writer, link->words_per_s),
                                          text_format_count(writer, link->fifo_words),
                                          text_format_count(writer, link->words),
                                          text_format_percent(writer, link->stall_pct),
                                          text_format_percent(writer, link->use_pct),
                                          text_format_percent(writer, link->payload_pct)),
                                    .weight = link->use_pct, .note = note});
    }
    table_write(table, "Links", "widths in bits; payload leaves out the fields that are always 0");
}

static void write_sizes(TextWriter *writer, const DepthPlan *plan)
{
    if (!plan->found) {
        text_write_heading(writer, "Channel depths", NULL);
        text_write_indented(writer, 2, "None to propose: %s.", plan->text);
        return;
    }
    Table *table =
        table_new(writer, (TableLayout){"~Channel|~Location|>Declared|>Smallest|>RAM blocks|>ALMs",
                                        1, SIZE_MAX});
    FOR_EACH (at, plan->choices, plan->choice_count)
        table_add_cells(
            table, at->count > 1 ? text_printf(writer, "%s (x%u)", at->name, at->count) : at->name,
            text_format_location(writer, at->channel->location, NULL),
            text_format_count(writer, at->channel->declared_depth),
            text_format_count(writer, at->depth),
            text_printf(writer, "%.0f -> %.0f", at->declared_area.ram_blocks, at->area.ram_blocks),
            text_printf(writer, "%.0f -> %.0f", at->declared_area.alms, at->area.alms));
    table_write(table, "Channel depths",
                "the smallest within 1% of the best time, for this launch");
    text_write_indented(writer, 2, "These depths take %s; the best depths take %s.%s",
                        text_format_plural(writer, plan->cycles, "cycle"),
                        text_format_count(writer, plan->best_cycles),
                        plan->is_minimal
                            ? ""
                            : " The search reached its run limit, so smaller depths may suffice.");
}

void streams_write_tables(TextWriter *writer, const Report *report)
{
    write_links(writer, report->result);
    if (report->channel_sizes)
        write_sizes(writer, report->channel_sizes);
}
