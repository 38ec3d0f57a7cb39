#include "tools/advise/advice_render.h"

#include <math.h>
#include <string.h>

#include "render/json_values.h"

constexpr int INDENT = 5;

static void add_amount(TextWriter *writer, GString *list, double amount, const char *noun)
{
    if (llround(amount) != 0)
        g_string_append_printf(list, "%s%c%s", list->len ? ", " : "", amount < 0 ? '-' : '+',
                               text_format_plural(writer, area_round_count(fabs(amount)), noun));
}

static const char *describe_gain(TextWriter *writer, const Report *report, const AdviceItem *item)
{
    g_autoptr(GString) area = g_string_new(NULL);
    add_amount(writer, area, item->extra_area.alms, "ALM");
    add_amount(writer, area, item->extra_area.ram_blocks, "RAM block");
    add_amount(writer, area, item->extra_area.dsp_blocks, "DSP block");
    const char *gain = "", *clock = "";
    double times = 1 + item->saved_ms / item->time_ms;
    if (times >= 1.5)
        gain = text_printf(writer, ", %.*f times as fast", times < 20, times);
    else if (!isnan(times))
        gain = text_printf(writer, ", %.0f%% less", 100 - 100 / times);
    if (item->clock_mhz != report->clock_mhz)
        clock = text_printf(writer, " at %g MHz", item->clock_mhz);
    return text_printf(writer, "%s%s%s%s; %s", item->sampled ? "about " : "",
                       text_format_ms(writer, item->time_ms), clock, gain,
                       area->len ? area->str : "the same area");
}

static void write_item(TextWriter *writer, const Report *report, const AdviceItem *item,
                       size_t number)
{
    text_write_field(writer, text_printf(writer, "  %zu.", number), INDENT, "%s: %s",
                     text_format_location(writer, item->location, NULL), item->title);
    if (item->skip_reason)
        text_write_indented(writer, INDENT, "Its gain was not simulated: %s.", item->skip_reason);
    else
        text_write_indented(writer, INDENT, "Then: %s.", describe_gain(writer, report, item));
    g_auto(GStrv) lines = g_strsplit(item->write, "\n", -1);
    for (char **line = lines; *line; line++) {
        size_t indent = strspn(*line, " ");
        if (**line)
            text_write_indented(writer, INDENT + 4 + indent, "%s", *line + indent);
    }
    if (item->precondition)
        text_write_indented(writer, INDENT, "%s", item->precondition);
}

static void write_text(TextWriter *writer, const Report *report, const void *data)
{
    const Advice *advice = data;
    if (advice->count == 0 && advice->trial_count == 0 && !advice->at_limit)
        return;
    text_write_heading(writer, "Advice",
                       advice->count > 1 ? "each change was simulated alone" : NULL);
    if (advice->at_limit)
        text_write_indented(writer, 2, "%s", advice->at_limit);
    for (size_t i = 0; i < advice->count; i++)
        write_item(writer, report, &advice->items[i], i + 1);
    if (advice->count == 0 && !advice->at_limit)
        text_write_indented(writer, 2, "Trying %s gained nothing.",
                            text_format_plural(writer, advice->trial_count, "change"));
    if (advice->skipped_count > 0)
        text_write_indented(writer, 2, "`--advice all` tries %s.",
                            text_format_plural(writer, advice->skipped_count, "more change"));
}

static void fill_item(json_t *object, const AdviceItem *item, bool has_area)
{
    bool is_tried = !item->skip_reason;
    set_text(object, "kind", item->kind);
    set_text(object, "kernel", item->kernel);
    set_file_line(object, item->location);
    set_text(object, "text", item->title);
    set_text(object, "write", item->write);
    set_text(object, "caution", item->precondition);
    set_boolean(object, "simulated", is_tried);
    set_text(object, "not_simulated_because", item->skip_reason);
    set_boolean(object, "sampled", item->sampled);
    set_count_if(object, "cycles", is_tried, item->cycles);
    set_real_if(object, "clock_mhz", is_tried, item->clock_mhz);
    set_real_if(object, "time_ms", is_tried, item->time_ms);
    set_real_if(object, "saved_ms", is_tried, item->saved_ms);
    Area area = item->extra_area;
    set_member(object, "extra_area",
               is_tried && has_area
                   ? json_pack("{sIsIsI}", "alms", llround(area.alms), "ram_blocks",
                               llround(area.ram_blocks), "dsp_blocks", llround(area.dsp_blocks))
                   : json_null());
}

static void add_json(json_t *root, const Report *report, const void *data)
{
    const Advice *advice = data;
    json_t *items = add_array(root, "advice"), *summary = add_object(root, "advice_summary");
    for (size_t i = 0; i < advice->count; i++)
        fill_item(append_object(items), &advice->items[i], report->design->area.is_known);
    set_count(summary, "tried", advice->trial_count);
    set_count(summary, "not_tried", advice->skipped_count);
    set_text(summary, "at_limit", advice->at_limit);
}

ReportSection advice_make_section(const Advice *advice)
{
    return (ReportSection){advice, write_text, add_json};
}
