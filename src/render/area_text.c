/* Text of the area estimate and the predicted fmax. */
#include <math.h>

#include "render/area.h"
#include "render/table.h"

constexpr int MAX_KERNELS = 12;
constexpr int MAX_MEMORIES = 5;
constexpr int MIN_SHOWN_BLOCKS = 8;

static const char *format_amount(TextWriter *writer, double value)
{
    return text_format_count(writer, area_round_count(value));
}

static const char *format_nonzero_amount(TextWriter *writer, double value)
{
    return value >= 0.5 ? format_amount(writer, value) : NULL;
}

static const char *format_utilization(TextWriter *writer, double utilization)
{
    return text_printf(writer, "%.0f%%", 100 * utilization);
}

void area_write_summary(TextWriter *writer, const Design *design, size_t label_columns)
{
    const DesignArea *area = &design->area;
    if (!area->is_known)
        return;
    Area total = area->usage.total;
    Area utilization = area_get_utilization(area);
    text_write_paragraph(
        writer, area->fits ? STYLE_STRONG : STYLE_BAD, "Area", label_columns,
        "%s: about %s ALMs (%s), %s (%s), %s (%s)", area->fits ? "fits" : "does not fit",
        format_amount(writer, 100 * round(total.alms / 100)),
        format_utilization(writer, utilization.alms),
        text_format_plural(writer, area_round_count(total.ram_blocks), "RAM block"),
        format_utilization(writer, utilization.ram_blocks),
        text_format_plural(writer, area_round_count(total.dsp_blocks), "DSP block"),
        format_utilization(writer, utilization.dsp_blocks));
}

static void add_row(TextWriter *writer, Table *table, const char *name, Area area, Style style)
{
    if (area.alms < 0.5 && area.ram_blocks < 0.5 && area.dsp_blocks < 0.5)
        return;
    table_add(table, (TableRow){CELLS(name, format_nonzero_amount(writer, area.alms),
                                      format_nonzero_amount(writer, area.ram_blocks),
                                      format_nonzero_amount(writer, area.dsp_blocks)),
                                .weight = area.alms, .style = style});
}

static void write_causes(TextWriter *writer, const DesignArea *area)
{
    static const char *const names[] = {
        [AREA_BSP] = "BSP",
        [AREA_INTERCONNECT] = "interconnect",
        [AREA_LSUS] = "LSUs and caches",
        [AREA_OPERATORS] = "operators",
        [AREA_PIPELINE] = "pipeline registers and FIFOs",
        [AREA_MEMORIES] = "on-chip memories",
        [AREA_BARRIERS] = "barriers",
        [AREA_CHANNELS] = "channels",
        [AREA_CONTROL] = "kernel control",
    };
    static_assert(G_N_ELEMENTS(names) == AREA_CAUSE_COUNT);
    Table *table =
        table_new(writer, (TableLayout){"Cause|>ALMs|>RAM blocks|>DSP blocks", 0, SIZE_MAX});
    for (AreaCause cause = 0; cause < AREA_CAUSE_COUNT; cause++)
        add_row(writer, table, names[cause], area->usage.causes[cause], STYLE_PLAIN);
    add_row(writer, table, "total", area->usage.total, area->fits ? STYLE_STRONG : STYLE_BAD);
    add_row(writer, table, "device capacity", area->device, STYLE_FAINT);
    table_write(table, "Area by cause", "estimated");
}

/* The copies of an autorun kernel follow each other, and share a row. */
static void write_kernels(TextWriter *writer, const Design *design)
{
    Table *table =
        table_new(writer, (TableLayout){"~Kernel|>ALMs|>RAM blocks|>DSP blocks", 0, MAX_KERNELS});
    const DesignKernel *end = design->kernels + design->kernel_count;
    if (design->kernel_count < 2)
        return;
    for (const DesignKernel *at = design->kernels; at < end;) {
        const KernelSignature *signature = at->signature;
        Area sum = {0};
        for (; at < end && at->signature == signature; at++)
            area_add(&sum, at->area.total, 1);
        add_row(writer, table, signature->name, sum, STYLE_PLAIN);
    }
    table_write(table, "Area by kernel", "all compute units together");
}

static void write_memories(TextWriter *writer, const Design *design)
{
    Table *table = table_new(writer, (TableLayout){"~Kernel|~Memory|>RAM blocks", 2, MAX_MEMORIES});
    FOR_EACH (kernel, design->kernels, design->kernel_count)
        FOR_EACH (at, kernel->memories, kernel->memory_count)
            if (at->ram_blocks >= MIN_SHOWN_BLOCKS)
                table_add(table, (TableRow){CELLS(kernel->signature->name, at->name,
                                                  format_amount(writer, at->ram_blocks)),
                                            .weight = at->ram_blocks, .note = at->ram_product});
    table_write(table, "Largest memories", NULL);
}

void area_write_details(TextWriter *writer, const Design *design)
{
    if (design->area.is_known && !design->area.is_reported) {
        write_causes(writer, &design->area);
        write_kernels(writer, design);
        write_memories(writer, design);
    }
    const DesignClock *clock = &design->clock;
    text_write_heading(writer, "Predicted clock",
                       text_printf(writer, "%g MHz; likely between %g and %g", clock->mhz,
                                   clock->low_mhz, clock->high_mhz));
    for (const char *const *reason = clock->reasons; *reason; reason++)
        text_write_paragraph(writer, STYLE_PLAIN, "  -", 4, "%s", *reason);
}
