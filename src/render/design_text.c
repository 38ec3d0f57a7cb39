/* Text of a Design (`analyze`), kernel by kernel, with the reason for each decision. */
#include <string.h>

#include "render/area.h"
#include "render/comparison.h"
#include "render/compiler.h"
#include "render/labels.h"
#include "render/table.h"
#include "render/terms.h"

constexpr int LABEL_COLUMNS = 8;
constexpr int MAX_ROWS = 40;
constexpr int MAX_QUOTES = 8;
constexpr int MAX_SHOWN_DEPTH = 8;

static const char *describe_kernel(TextWriter *writer, const DesignKernel *kernel, size_t copies)
{
    const uint32_t *group = kernel->signature->required_group;
    g_autoptr(GString) text = g_string_new(kernel->kind == KERNEL_NDRANGE ? "NDRange"
                                           : kernel->kind == KERNEL_TASK  ? "single work-item"
                                                                          : "autorun");
    if (copies > 1)
        g_string_append_printf(text, ", %zu copies (this is the first; --json has each)", copies);
    if (kernel->simd_lanes > 1)
        g_string_append_printf(text, ", %u SIMD lanes", kernel->simd_lanes);
    if (kernel->compute_units > 1 && kernel->kind != KERNEL_AUTORUN)
        g_string_append_printf(text, ", %u compute units", kernel->compute_units);
    if (kernel->kind == KERNEL_NDRANGE) {
        if (group[0])
            g_string_append_printf(text, ", groups of %u x %u x %u", group[0], group[1], group[2]);
        else if (kernel->max_group_items)
            g_string_append_printf(text, ", groups of at most %u", kernel->max_group_items);
        if (kernel->groups_in_flight)
            g_string_append_printf(text, ", %s in flight",
                                   text_format_plural(writer, kernel->groups_in_flight, "group"));
    }
    return arena_strdup(writer->arena, text->str);
}

static void add_loop(TextWriter *writer, Table *table, const DesignKernel *kernel,
                     const DesignLoop *loop)
{
    const char *name =
        text_printf(writer, "%*s%s", 2 * (int)MIN(loop->depth, MAX_SHOWN_DEPTH), "", loop->id);
    const char *line = format_line_label(writer, kernel, loop->location);
    if (loop->coalesced) {
        table_add(table, (TableRow){CELLS(line, name, "coalesced", NULL, NULL, NULL, NULL),
                                    .note = loop->reason});
        return;
    }
    bool is_slow = kernel->kind != KERNEL_NDRANGE && (!loop->pipelined || loop->ii_cycles > 1);
    table_add(
        table,
        (TableRow){
            CELLS(line, name, loop->pipelined ? "yes" : "no", format_ii_label(writer, loop),
                  text_format_count(writer, loop->latency_cycles),
                  loop->unroll_factor > 1 ? text_format_count(writer, loop->unroll_factor) : NULL,
                  format_nonzero(writer, loop->speculated)),
            .weight = is_slow, .style = is_slow ? STYLE_WARNING : STYLE_PLAIN, .note = loop->reason,
            .quotes = loop->recurrence, .quote_count = MIN(loop->recurrence_count, MAX_QUOTES)});
}

static void write_loops(TextWriter *writer, const DesignKernel *kernel)
{
    Table *table = table_new(
        writer,
        (TableLayout){"~Line|~Loop|Pipelined|>II|>Latency|>Unrolled by|>Speculated", 0, MAX_ROWS});
    for (size_t i = 0; i < kernel->loop_count; i++)
        add_loop(writer, table, kernel, kernel->loops[i]);
    table_write(table, "Loops", NULL);

    table = table_new(writer, (TableLayout){"~Line|>Trip count", 1, MAX_ROWS});
    FOR_EACH (loop, kernel->unrolled, kernel->unrolled_count)
        table_add(table, (TableRow){CELLS(format_line_label(writer, kernel, loop->location),
                                          format_nonzero(writer, loop->trip_count)),
                                    .weight = (double)loop->trip_count, .note = loop->reason});
    table_write(table, "Fully unrolled loops", NULL);
}

static void add_limits(TextWriter *writer, Table *table, const DesignKernel *kernel,
                       const DesignLoop *loop)
{
    const DesignBody *body = loop ? &loop->body : &kernel->body;
    FOR_EACH (limit, body->limits, body->limit_count) {
        if (loop && loop->reason && strstr(loop->reason, limit->reason))
            continue;
        table_add(table, (TableRow){CELLS(format_line_label(writer, kernel, limit->location),
                                          loop ? loop->id : "kernel",
                                          text_format_count(writer, limit->tokens)),
                                    .note = limit->reason});
    }
}

static void write_concurrency_limits(TextWriter *writer, const DesignKernel *kernel)
{
    Table *table = table_new(writer, (TableLayout){"~Line|~Scope|>In flight", 2, MAX_ROWS});
    add_limits(writer, table, kernel, NULL);
    for (size_t i = 0; i < kernel->loop_count; i++)
        add_limits(writer, table, kernel, kernel->loops[i]);
    table_write(table, "Concurrency limits", NULL);
}

static void write_sites(TextWriter *writer, const DesignKernel *kernel)
{
    const TableLayout layout = {"~Line|~Access|~LSU|>Bits|>Merged|>Cache", 2, MAX_ROWS};
    Table *global = table_new(writer, layout), *local = table_new(writer, layout);
    Table *channels = table_new(writer, (TableLayout){"~Line|~Call|Blocking|>Bits", 2, MAX_ROWS});
    FOR_EACH_POINTER (const DesignSite, site, kernel->sites, kernel->site_count) {
        const char *line = format_line_label(writer, kernel, site->location),
                   *name = format_access_label(writer, site);
        const char *bits = format_nonzero(writer, site->width_bits);
        if (site->kind == SITE_CHANNEL_READ || site->kind == SITE_CHANNEL_WRITE)
            table_add_cells(channels, line, name, site->non_blocking ? "no" : "yes", bits);
        else if (site->kind != SITE_PRINTF)
            table_add(
                site_is_local(site) ? local : global,
                (TableRow){
                    CELLS(line, name, format_lsu_kind(writer->arena, site), bits,
                          site->merged_accesses > 1
                              ? text_format_count(writer, site->merged_accesses)
                              : NULL,
                          site->cache_bytes ? text_format_bytes(writer, site->cache_bytes) : NULL),
                    .weight = site->width_bits, .note = site_is_local(site) ? NULL : site->reason});
    }
    table_write(global, "Global memory accesses", NULL);
    table_write(local, "On-chip accesses", NULL);
    table_write(channels, "Channel calls", NULL);
}

static void write_memories(TextWriter *writer, const DesignKernel *kernel)
{
    static const char *const kinds[] = {[STORAGE_REGISTERS] = "registers",
                                        [STORAGE_SHIFT_REGISTER] = "shift register",
                                        [STORAGE_RAM] = "RAM",
                                        [STORAGE_ROM] = "ROM"};
    Table *table = table_new(
        writer,
        (TableLayout){"~Line|~Name|Built as|>Size|>Banks|>Bits|>Replicates|>Copies|Can stall", 2,
                      MAX_ROWS});
    FOR_EACH (memory, kernel->memories, kernel->memory_count) {
        const char *kind = memory->double_pumped ? "RAM, 2x clock" : kinds[memory->storage];
        table_add(table,
                  (TableRow){CELLS(format_line_label(writer, kernel, memory->location),
                                   memory->name, kind, text_format_bytes(writer, memory->bytes),
                                   format_nonzero(writer, memory->banks),
                                   format_nonzero(writer, 8 * (uint64_t)memory->bank_width_bytes),
                                   format_nonzero(writer, memory->replicates),
                                   format_nonzero(writer, memory->private_copies),
                                   memory->can_stall ? "yes" : "no"),
                             .weight = memory->can_stall ? G_MAXDOUBLE : (double)memory->bytes,
                             .style = memory->can_stall ? STYLE_WARNING : STYLE_PLAIN,
                             .note = memory->reason});
    }
    table_write(table, "On-chip memories", NULL);
}

static void write_separator(TextWriter *writer)
{
    g_autofree char *separator = g_strnfill(TEXT_COLUMNS, '-');
    text_end_line(writer);
    text_write(writer, STYLE_FAINT, separator);
}

static void write_kernel(TextWriter *writer, const Design *design, const DesignKernel *kernel)
{
    size_t copies = 0;
    for (size_t i = 0; i < design->kernel_count; i++)
        copies += design->kernels[i].signature == kernel->signature;
    write_separator(writer);
    text_end_line(writer);
    text_write_field(writer, "Kernel", LABEL_COLUMNS, "%s (%s): %s", kernel->signature->name,
                     text_format_location(writer, kernel->signature->location, NULL),
                     describe_kernel(writer, kernel, copies));
    write_loops(writer, kernel);
    write_concurrency_limits(writer, kernel);
    write_memories(writer, kernel);
    write_sites(writer, kernel);
}

static void write_channels(TextWriter *writer, const Design *design)
{
    Table *table = table_new(
        writer,
        (TableLayout){"~Channel|~Location|~I/O|>Bits|>Declared depth|>Built depth", 1, MAX_ROWS});
    FOR_EACH (channel, design->channels, design->channel_count)
        table_add(table,
                  (TableRow){CELLS(format_array_label(writer, channel->name),
                                   text_format_location(writer, channel->location, NULL),
                                   channel->io_name,
                                   text_format_count(writer, 8 * (uint64_t)channel->element_bytes),
                                   text_format_count(writer, channel->declared_depth),
                                   text_format_count(writer, channel->depth)),
                             .weight = channel->depth});
    table_write(table, "Channels", NULL);
}

static const char *describe_memory(TextWriter *writer, const Report *report)
{
    const BoardMemory *memory = &report->board->memories[0];
    const char *placement = report->design->interleaved ? ", interleaved" : ", not interleaved";
    size_t memory_count = report->board->memory_count;
    return text_printf(
        writer, "%s of %s%s%s", text_format_plural(writer, memory->banks, "bank"),
        memory->type ? memory->type : memory->name, memory->banks > 1 ? placement : "",
        memory_count > 1 ? text_printf(writer, ", the default of %zu memories", memory_count) : "");
}

char *render_design_text(const Report *report, bool colour)
{
    const Design *design = report->design;
    TextWriter *writer = text_writer_new(colour);
    text_write_field(writer, "Board", LABEL_COLUMNS, "%s at %g MHz%s, with %s", report->board->name,
                     report->clock_mhz, report->clock_from_user ? "" : " (predicted)",
                     describe_memory(writer, report));
    compiler_write_version(writer, design, LABEL_COLUMNS);
    area_write_summary(writer, design, LABEL_COLUMNS);
    for (size_t i = 0; i < design->kernel_count; i++)
        if (design->kernels[i].copy == 0 && report_shows_kernel(report, &design->kernels[i]))
            write_kernel(writer, design, &design->kernels[i]);
    if (design->channel_count > 0) {
        write_separator(writer);
        write_channels(writer, design);
    }
    write_separator(writer);
    area_write_details(writer, design);
    comparison_write(writer, report->comparison);
    text_write_assumptions(writer, report->diags);
    return text_writer_finish(writer);
}
