/* Text of one Board, and of the list of boards. */
#include <math.h>

#include "render/render.h"
#include "render/table.h"
#include "vendor/board_spec.h"

constexpr int LABEL_COLUMNS = 14;

static const char *format_peak_rate(TextWriter *writer, const BoardMemory *memory)
{
    double gb_per_s = memory->peak_mb_per_s / 1e3;
    return isnan(gb_per_s) ? NULL : text_printf(writer, "%.1f", gb_per_s);
}

char *render_boards_text(const Board *const *boards, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    Table *table = table_new(writer, (TableLayout){"Name|Family|Memory|>GB/s|~Board", 0, SIZE_MAX});
    for (; *boards; boards++) {
        const Board *board = *boards;
        const BoardMemory *memory = &board->memories[0];
        table_add_cells(table, board->name, board->family,
                        text_printf(writer, "%u x %s", memory->banks, memory->type),
                        format_peak_rate(writer, memory), board->description);
    }
    table_write(table, NULL, NULL);
    text_end_line(writer);
    text_write_indented(writer, 0,
                        "`stallcast boards NAME` describes one. The vendors' full names work too.");
    return text_writer_finish(writer);
}

static void write_memories(TextWriter *writer, const Board *board)
{
    Table *table = table_new(
        writer,
        (TableLayout){"~Name|~Type|>Banks|>Bank size|>Bits|>MHz|>Interleave|>GB/s", 0, SIZE_MAX});
    FOR_EACH (memory, board->memories, board->memory_count)
        table_add_cells(
            table, memory->name, memory->type, text_format_count(writer, memory->banks),
            text_format_bytes(writer, memory->bank_bytes),
            text_format_count(writer, memory->width_bits),
            isnan(memory->controller_mhz) ? NULL
                                          : text_printf(writer, "%g", memory->controller_mhz),
            memory->interleave_bytes ? text_format_bytes(writer, memory->interleave_bytes) : "none",
            format_peak_rate(writer, memory));
    table_write(table, "Global memory",
                board->memory_count > 1 ? "the first is the default" : NULL);
}

static void write_io_channels(TextWriter *writer, const Board *board)
{
    Table *table =
        table_new(writer, (TableLayout){"~Name|Direction|>Bits|>M words/s", 0, SIZE_MAX});
    FOR_EACH (io, board->io_channels, board->io_channel_count) {
        const char *rate =
            io->words_per_s > 0 ? text_printf(writer, "%g", io->words_per_s / 1e6) : NULL;
        table_add_cells(table, io->name, io->is_input ? "input" : "output",
                        text_format_count(writer, io->width_bits), rate);
    }
    table_write(table, "I/O channels", NULL);
}

static const char *format_declared_count(TextWriter *writer, double value)
{
    return isnan(value) ? "not given" : text_format_count(writer, (uint64_t)value);
}

static void write_declared_resources(TextWriter *writer, const BoardSpec *spec)
{
    Table *table = table_new(
        writer, (TableLayout){"Scope|>ALMs|>Registers|>RAM blocks|>DSP blocks", 0, SIZE_MAX});
    for (size_t i = 0; i < (isnan(spec->device.alms) ? 1U : 2U); i++) {
        const SpecResources *row = i ? &spec->device : &spec->used;
        table_add_cells(
            table, i ? "the device" : "the BSP", format_declared_count(writer, row->alms),
            format_declared_count(writer, row->ffs), format_declared_count(writer, row->ram_blocks),
            format_declared_count(writer, row->dsp_blocks));
    }
    table_write(table, "Resources", "as the file declares them");
}

static void write_field(TextWriter *writer, const char *label, const char *text)
{
    if (text && *text)
        text_write_field(writer, label, LABEL_COLUMNS, "%s", text);
}

static void write_resources(TextWriter *writer, const char *label, uint32_t alms,
                            uint32_t ram_blocks, uint32_t dsp_blocks)
{
    write_field(writer, label,
                text_printf(writer, "%s, %s, %s", text_format_plural(writer, alms, "ALM"),
                            text_format_plural(writer, ram_blocks, "RAM block"),
                            text_format_plural(writer, dsp_blocks, "DSP block")));
}

char *render_board_text(const Board *board, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    write_field(writer, "Board", board->name);
    write_field(writer, "", board->description);
    g_autofree char *aliases = g_strjoinv(", ", (char **)board->aliases);
    write_field(writer, "Also named", aliases);
    write_field(writer, "Family", board->family);
    write_field(writer, "Device", board->device);
    const BoardResources *resources = &board->resources;
    if (resources->alms && !(board->spec && board->spec->device.alms > 0)) {
        write_resources(writer, "", resources->alms, resources->ram_blocks, resources->dsp_blocks);
        write_resources(writer, "BSP", resources->bsp_alms, resources->bsp_ram_blocks,
                        resources->bsp_dsp_blocks);
    }
    write_field(writer, "Launching", text_printf(writer, "about %g ms", board->launch_overhead_ms));
    if (board->built_mhz > 0)
        write_field(writer, "Clock",
                    text_printf(writer, "%g MHz, for the design in this file", board->built_mhz));
    write_memories(writer, board);
    if (board->spec)
        write_declared_resources(writer, board->spec);
    write_io_channels(writer, board);
    if (*board->assumptions)
        text_write_heading(writer, "Warnings", NULL);
    for (const char *const *warning = board->assumptions; *warning; warning++)
        text_write_paragraph(writer, STYLE_PLAIN, "  -", 4, "%s", *warning);
    return text_writer_finish(writer);
}
