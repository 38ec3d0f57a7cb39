#include "tools/estimate/estimate_render.h"

#include "render/json_values.h"
#include "render/table.h"
#include "render/terms.h"

constexpr int LABEL_COLUMNS = 14;
constexpr int MAX_BLOCK_ROWS = 40;

/* "" if unknown. */
static const char *format_amount(TextWriter *writer, double value)
{
    return isnan(value)   ? ""
           : value < 1e19 ? text_format_count(writer, (uint64_t)value)
                          : text_printf(writer, "%.3g", value);
}

static void write_total(TextWriter *writer, const Estimate *estimate)
{
    const Result *result = estimate->result;
    bool is_assumed = estimate->clock_origin == ORIGIN_MODEL;
    text_write_field(writer, "Time", LABEL_COLUMNS, "%s  %s at %g MHz%s on %s",
                     text_format_ms(writer, (double)result->cycles / (estimate->clock_mhz * 1e3)),
                     text_format_plural(writer, result->cycles, "cycle"), estimate->clock_mhz,
                     is_assumed ? " (assumed)" : "", estimate->board->name);
    text_write_field(writer, "Pipelines", LABEL_COLUMNS, "%s, if memory never stalls%s",
                     text_format_plural(writer, result->ideal_memory_cycles, "cycle"),
                     result->sampled ? text_printf(writer, "; extrapolated, to within about %.1f%%",
                                                   result->sample_error_pct)
                                     : "");
    if (estimate->traffic_bytes > 0)
        text_write_field(writer, "Memory bound", LABEL_COLUMNS, "%s cycles for %s bytes, if %s",
                         format_amount(writer, estimate->memory_bound_cycles),
                         format_amount(writer, estimate->traffic_bytes), estimate->access_pattern);
    text_write_field(writer, "Plain sum", LABEL_COLUMNS,
                     "%s cycles: P + (L-1)*II over all blocks, with no overlap and no stalls",
                     format_amount(writer, estimate->plain_cycles));
    const Bottleneck *bottleneck = &result->bottleneck;
    text_write_field(writer, "Bottleneck", LABEL_COLUMNS, "%s%s%s%s%s. %s",
                     text_format_key(writer, get_cause_keyword(bottleneck->kind)),
                     bottleneck->kernel_name ? " in " : "",
                     bottleneck->kernel_name ? bottleneck->kernel_name : "",
                     bottleneck->location.line ? " at " : "",
                     text_format_location(writer, bottleneck->location, NULL),
                     text_format_sentence(writer, bottleneck->text));
}

static void write_unknowns(TextWriter *writer, const Estimate *estimate)
{
    text_write_field(writer, "Cycles", LABEL_COLUMNS, "%s", estimate->formula);
    text_write_indented(writer, LABEL_COLUMNS,
                        "without waits for channels or memory; L is a loop's trip count in each "
                        "invocation, and G a kernel's work-items");
    text_write_heading(writer, "To settle it, give", NULL);
    FOR_EACH (u, estimate->unknowns, estimate->unknown_count)
        text_write_indented(writer, 2, "%s%s%s", u->option, u->location.line ? "  for " : "",
                            text_format_location(writer, u->location, NULL));
}

static void write_blocks(TextWriter *writer, const Estimate *estimate)
{
    Table *table = table_new(
        writer, (TableLayout){"~Block|~Location|>II|>Latency|>Trip count|>Plain cycles|>Busy", 1,
                              MAX_BLOCK_ROWS});
    FOR_EACH (b, estimate->blocks, estimate->block_count) {
        const DesignLoop *loop = b->loop;
        if (!loop && b->latency_cycles == 0)
            continue;
        const char *name = text_printf(writer, "%*s%s", loop ? (int)loop->depth : 0, "", b->name);
        table_add(
            table,
            (TableRow){
                CELLS(name, loop ? text_format_location(writer, loop->location, NULL) : NULL,
                      !loop             ? NULL
                      : loop->ii_cycles ? text_format_count(writer, loop->ii_cycles)
                                        : "-",
                      text_format_count(writer, b->latency_cycles),
                      loop && isnan(b->trip_count) ? "?" : format_amount(writer, b->trip_count),
                      format_amount(writer, b->plain_cycles),
                      text_format_percent(writer, b->busy_pct)),
                .weight = isnan(b->busy_pct) ? loop != NULL : b->busy_pct, .section = b->kernel});
    }
    table_write(table, "Blocks",
                estimate->result
                    ? "blocks work at the same time, so their shares can add up to over 100%"
                    : NULL);
}

char *estimate_format_text(const Estimate *estimate, const Diagnostics *diags, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    if (estimate->compiler_version)
        text_write_field(writer, "Report", LABEL_COLUMNS, "%s%s%s", estimate->compiler_version,
                         estimate->device ? ", for " : "",
                         estimate->device ? estimate->device : "");
    if (estimate->result)
        write_total(writer, estimate);
    else
        write_unknowns(writer, estimate);
    write_blocks(writer, estimate);
    text_write_assumptions(writer, diags);
    return text_writer_finish(writer);
}

static json_t *make_json_integer(double value)
{
    return value < 9e18 ? make_count((uint64_t)value) : make_real(value);
}

/* A loop's latency is that of the block that it is named after, as in the report. */
static void set_block_latencies(json_t *root, const Estimate *estimate)
{
    size_t k, i;
    json_t *kernel, *loop;
    g_autoptr(GHashTable) loops = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (b, estimate->blocks, estimate->block_count)
        g_hash_table_insert(loops, g_strjoin(" ", b->kernel, b->name, NULL), (void *)b);
    json_array_foreach (json_object_get(root, "kernels"), k, kernel) {
        json_array_foreach (json_object_get(kernel, "loops"), i, loop) {
            g_autofree char *key =
                g_strjoin(" ", json_string_value(json_object_get(kernel, "name")),
                          json_string_value(json_object_get(loop, "block")), NULL);
            const BlockShare *block = g_hash_table_lookup(loops, key);
            if (block)
                set_count(loop, "latency", block->latency_cycles);
        }
    }
}

char *estimate_format_json(const Estimate *estimate, const Diagnostics *diags)
{
    Report report = {.design = estimate->design,
                     .board = estimate->board,
                     .clock_mhz = estimate->clock_mhz,
                     .clock_from_user = estimate->clock_origin != ORIGIN_MODEL,
                     .clock_from_report = estimate->clock_origin == ORIGIN_REPORT,
                     .result = estimate->result,
                     .kernels = estimate->kernels,
                     .diags = diags};
    json_t *root = report_make_json(&report);
    static const char *const run_keys[] = {"cycles",
                                           "time_ms",
                                           "time_range_ms",
                                           "launch_overhead_ms",
                                           "ideal_memory_cycles",
                                           "ideal_memory_time_ms",
                                           "sampled",
                                           "sample_error_pct",
                                           "bottleneck",
                                           "failure"};
    for (size_t i = 0; !estimate->result && i < G_N_ELEMENTS(run_keys); i++)
        set_member(root, run_keys[i], json_null());
    if (!estimate->result)
        add_array(root, "blocked");
    set_block_latencies(root, estimate);
    set_text(root, "compiler_version", estimate->compiler_version);
    set_text(root, "device", estimate->device);
    json_t *area = add_object(root, "reported_area");
    set_real(area, "aluts", estimate->aluts);
    set_real(area, "ffs", estimate->ffs);
    set_real(area, "ram_blocks", estimate->ram_blocks);
    set_real(area, "dsp_blocks", estimate->dsp_blocks);
    set_text(root, "formula", estimate->formula);
    json_t *names = add_array(root, "unknown_trips"), *options = add_array(root, "needed_options");
    for (size_t i = 0; i < estimate->unknown_count; i++) {
        json_array_append_new(names, make_string(estimate->unknowns[i].name));
        json_array_append_new(options, make_string(estimate->unknowns[i].option));
    }
    set_member(root, "plain_sum_cycles", make_json_integer(estimate->plain_cycles));
    set_member(root, "traffic_bytes",
               make_json_integer(estimate->result ? estimate->traffic_bytes : NAN));
    set_member(root, "memory_bound_cycles",
               make_json_integer(estimate->result ? estimate->memory_bound_cycles : NAN));
    set_text(root, "access_pattern", estimate->access_pattern);
    json_t *blocks = add_array(root, "blocks");
    FOR_EACH (b, estimate->blocks, estimate->block_count) {
        json_t *block = append_object(blocks);
        set_text(block, "kernel", b->kernel);
        set_text(block, "name", b->name);
        set_count(block, "latency", b->latency_cycles);
        set_member(block, "trips", make_json_integer(b->trip_count));
        set_member(block, "plain_cycles", make_json_integer(b->plain_cycles));
        set_real(block, "busy_pct", b->busy_pct);
    }
    return finish_root(root);
}
