#include "tools/diff/difference_render.h"

#include "render/json_values.h"
#include "render/table.h"

constexpr int LABEL_COLUMNS = 8;
constexpr int MAX_ROWS = 100;

static const char *format_outcome(TextWriter *writer, double ms, const char *status)
{
    return !isnan(ms) ? text_format_ms(writer, ms) : g_str_equal(status, "ok") ? "unknown" : status;
}

static const char *format_lines(TextWriter *writer, const Change *change)
{
    uint32_t before = change->location_before.line, after = change->location_after.line;
    if (before && after && before != after)
        return text_printf(writer, "%u -> %u", before, after);
    return before || after ? text_printf(writer, "%u", MAX(before, after)) : NULL;
}

static const char *describe_change(TextWriter *writer, const Change *change)
{
    static const char *const names[][2] = {{"ii", "II"},
                                           {"alms", "ALMs"},
                                           {"ram_blocks", "RAM blocks"},
                                           {"dsp_blocks", "DSP blocks"},
                                           {"stall_pct", "stall, %"},
                                           {"clock_mhz", "clock, MHz"}};
    if (g_str_equal(change->what, "breakdown"))
        return text_printf(writer, "cycles of %s", text_format_key(writer, change->subject));
    const char *what = text_format_key(writer, change->what);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        what = g_str_equal(change->what, names[i][0]) ? names[i][1] : what;
    return change->subject ? text_printf(writer, "%s: %s", change->subject, what) : what;
}

static void write_time_change(TextWriter *writer, const char *label, TimeChange change,
                              const Difference *difference)
{
    double pct = change.slower_pct;
    const char *ratio_text =
        !isfinite(pct) || pct == 0 ? ""
        : pct > 0 ? text_printf(writer, pct < 100 ? ", %.3g%% slower" : ", %.0f%% slower", pct)
                  : text_printf(writer, ", %.3g times as fast", 100 / (100 + pct));
    text_write_field(writer, label, LABEL_COLUMNS, "%s -> %s%s",
                     format_outcome(writer, change.before_ms, difference->status_before),
                     format_outcome(writer, change.after_ms, difference->status_after), ratio_text);
}

char *render_difference_text(const Difference *difference, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    write_time_change(writer, "Time", difference->kernels, difference);
    if (!isnan(difference->host.slower_pct))
        write_time_change(writer, "Host", difference->host, difference);
    text_write_field(writer, "Why", LABEL_COLUMNS, "%s", difference->summary);
    if (difference->is_too_slow)
        text_write_paragraph(writer, STYLE_BAD, "Failed", LABEL_COLUMNS,
                             "--fail-slower does not allow this.");
    Table *table = table_new(writer, (TableLayout){"Line|~What|>~Before|>~After", 4, MAX_ROWS});
    FOR_EACH (c, difference->changes, difference->change_count)
        table_add(table,
                  (TableRow){CELLS(format_lines(writer, c), describe_change(writer, c),
                                   c->before ? c->before : "none", c->after ? c->after : "none"),
                             .weight = (c->why != NULL) + !c->kernel, .note = c->why,
                             .section = c->kernel ? c->kernel : "the design"});
    table_write(table, "Changes", NULL);
    return text_writer_finish(writer);
}

static json_t *make_side_json(const char *value_text, double value, SourceLocation location)
{
    if (!value_text)
        return json_null();
    return json_pack("{sososo}", "value", isnan(value) ? make_string(value_text) : make_real(value),
                     "file", make_string(location.file), "line", make_nonzero(location.line));
}

char *render_difference_json(const Difference *difference, const Diagnostics *diags)
{
    json_t *root = make_root();
    set_text(root, "status", difference->is_too_slow ? "slower" : "ok");
    set_real(root, "time_before_ms", difference->kernels.before_ms);
    set_real(root, "time_after_ms", difference->kernels.after_ms);
    set_real(root, "slower_pct", difference->kernels.slower_pct);
    set_real(root, "host_before_ms", difference->host.before_ms);
    set_real(root, "host_after_ms", difference->host.after_ms);
    set_real(root, "host_slower_pct", difference->host.slower_pct);
    set_text(root, "summary", difference->summary);
    json_t *changes = add_array(root, "changes");
    FOR_EACH (c, difference->changes, difference->change_count) {
        json_t *change = append_object(changes);
        set_text(change, "kernel", c->kernel);
        set_text(change, "subject", c->subject);
        set_text(change, "what", c->what);
        set_member(change, "before",
                   make_side_json(c->before, c->value_before, c->location_before));
        set_member(change, "after", make_side_json(c->after, c->value_after, c->location_after));
        set_text(change, "why", c->why);
    }
    add_diagnostics(root, diags);
    return finish_root(root);
}
