/* The summary that follows a host's own output. */
#include "render/host_run.h"
#include "render/table.h"

constexpr int LABEL_COLUMNS = 14;
constexpr int MAX_KERNELS = 24;
constexpr int MAX_DIAGNOSTICS = 12;

static uint64_t get_json_count(const json_t *object, const char *key)
{
    return (uint64_t)get_json_number(object, key);
}

static const char *format_location(TextWriter *writer, const json_t *object)
{
    const char *file = get_json_text(object, "file");
    g_autofree char *name = file ? g_path_get_basename(file) : NULL;
    return text_format_location(
        writer, LINE_LOCATION(name, (uint32_t)get_json_count(object, "line")), NULL);
}

static void write_kernels(TextWriter *writer, const json_t *summary)
{
    Table *table =
        table_new(writer, (TableLayout){"~Kernel|>Launches|>Time|>Cycles|>Memory|Bottleneck|~At", 0,
                                        MAX_KERNELS});
    /* A kernel that stalls on a channel is less likely to be the root cause. */
    const json_t *slowest = NULL;
    double max_ms = 0;
    for (size_t i = 0; i < json_array_size(summary); i++) {
        const json_t *row = json_array_get(summary, i);
        bool waits =
            g_strcmp0(get_json_text(json_object_get(row, "bottleneck"), "kind"), "channel") == 0;
        double ms = get_json_number(row, "time_ms") / (waits ? 2 : 1);
        slowest = ms > max_ms ? row : slowest;
        max_ms = MAX(max_ms, ms);
    }
    for (size_t i = 0; i < json_array_size(summary); i++) {
        const json_t *row = json_array_get(summary, i), *cause = json_object_get(row, "bottleneck");
        table_add(table,
                  (TableRow){CELLS(get_json_text(row, "name"),
                                   text_format_count(writer, get_json_count(row, "launches")),
                                   text_format_ms(writer, get_json_number(row, "time_ms")),
                                   text_format_count(writer, get_json_count(row, "cycles")),
                                   text_format_percent(writer, get_json_number(row, "memory_pct")),
                                   text_format_key(writer, get_json_text(cause, "kind")),
                                   format_location(writer, cause)),
                             .weight = get_json_number(row, "time_ms"),
                             .note = row == slowest ? get_json_text(cause, "text") : NULL});
    }
    table_write(table, "Kernels", "Memory is the fraction of the time spent on global memory");
}

static void write_programs(TextWriter *writer, const json_t *programs)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(programs); i++) {
        const json_t *program = json_array_get(programs, i);
        const json_t *range = json_object_get(program, "clock_range_mhz");
        const char *range_text = json_is_array(range)
                                     ? text_printf(writer, " (predicted; likely %g to %g)",
                                                   json_number_value(json_array_get(range, 0)),
                                                   json_number_value(json_array_get(range, 1)))
                                     : "";
        char *board = text_printf(writer, "%s at %g MHz%s", get_json_text(program, "board"),
                                  get_json_number(program, "clock_mhz"), range_text);
        if (g_hash_table_size(seen) < MAX_DIAGNOSTICS && g_hash_table_add(seen, board))
            text_write_field(writer, i ? "" : "Board", LABEL_COLUMNS, "%s", board);
    }
    for (size_t i = 0; i < json_array_size(programs); i++) {
        const json_t *program = json_array_get(programs, i);
        const json_t *failure = json_object_get(program, "failure");
        if (json_is_object(failure))
            text_write_paragraph(writer, STYLE_BAD, "Failed", LABEL_COLUMNS, "%s: %s %s",
                                 get_json_text(program, "status"), get_json_text(failure, "text"),
                                 format_location(writer, failure));
    }
}

static void write_violations(TextWriter *writer, const json_t *violations)
{
    for (size_t i = 0; i < json_array_size(violations); i++) {
        const json_t *violation = json_array_get(violations, i);
        if (affects_output(violation))
            text_write_paragraph(writer, STYLE_BAD, "Failed", LABEL_COLUMNS, "%s: %s %s",
                                 get_json_text(violation, "promise"),
                                 get_json_text(violation, "text"),
                                 format_location(writer, violation));
    }
}

static void write_time(TextWriter *writer, const char *label, double ms, const char *description)
{
    text_write_field(writer, label, LABEL_COLUMNS, "%-11s  %s", text_format_ms(writer, ms),
                     description);
}

static void write_times(TextWriter *writer, const HostRun *run)
{
    const json_t *host = run->host;
    uint64_t launches = 0;
    for (size_t i = 0; i < json_array_size(run->summary); i++)
        launches += get_json_count(json_array_get(run->summary, i), "launches");
    write_time(writer, "Total", get_json_number(host, "elapsed_ms"),
               "of simulated time, in which these may overlap:");
    write_time(writer, "Kernels", get_json_number(run->root, "time_ms"),
               text_format_plural(writer, get_json_count(run->root, "cycles"), "cycle"));
    write_time(writer, "Launching", get_json_number(host, "launch_overhead_ms"),
               text_printf(writer, "%s launch%s", text_format_count(writer, launches),
                           launches == 1 ? "" : "es"));
    write_time(writer, "Transfers", get_json_number(host, "transfer_ms"),
               text_printf(writer, "%s to the board, %s back",
                           text_format_bytes(writer, get_json_count(host, "bytes_to_board")),
                           text_format_bytes(writer, get_json_count(host, "bytes_from_board"))));
    if (get_json_count(host, "recorded_launches") > 0)
        text_write_field(writer, "Recorded", LABEL_COLUMNS,
                         "%s of the launches; `stallcast sim @DIR/0001-KERNEL.args` replays the "
                         "first, and @DIR/all-0001.args all of a program",
                         text_format_count(writer, get_json_count(host, "recorded_launches")));
    text_write_paragraph(writer, STYLE_WARNING, "Host's clock", LABEL_COLUMNS,
                         "is not simulated. Only profiling events give the board's time; what the "
                         "host measured with its own clock is the simulator's speed.");
}

static void write_diagnostics(TextWriter *writer, const char *title, const json_t *list)
{
    size_t count = json_array_size(list);
    if (count > 0)
        text_write_heading(writer, title, NULL);
    for (size_t i = 0; i < MIN(count, MAX_DIAGNOSTICS); i++)
        text_write_paragraph(
            writer, STYLE_PLAIN, "  -", 4, "%s",
            text_format_sentence(writer, json_string_value(json_array_get(list, i))));
    if (count > MAX_DIAGNOSTICS)
        text_write_indented(writer, 4, "and %zu more, which --result lists",
                            count - MAX_DIAGNOSTICS);
}

char *render_host_text(const HostRun *run, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    if (run->process_count == 0 && json_array_size(run->programs) == 0)
        return text_writer_finish(writer);
    text_end_line(writer);
    text_write(writer, STYLE_STRONG, "stallcast: summary of the simulated board");
    text_end_line(writer);
    write_programs(writer, run->programs);
    write_violations(writer, json_object_get(run->root, "broken_promises"));
    write_times(writer, run);
    write_kernels(writer, run->summary);
    write_diagnostics(writer, "Warnings", json_object_get(run->root, "warnings"));
    write_diagnostics(writer, "Assumptions", json_object_get(run->root, "assumptions"));
    return text_writer_finish(writer);
}
