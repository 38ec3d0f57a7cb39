/* Text of `profile`: a board's counters, by kernel and source line. */
#include <math.h>

#include "render/labels.h"
#include "render/profile.h"
#include "render/table.h"

constexpr int LABEL_COLUMNS = 14;
constexpr int HIGH_STALL_PCT = 20; /* The vendor's profiler marks a line from here. */

static bool has_several_devices(const Profile *profile)
{
    for (size_t i = 1; i < profile->kernel_count; i++)
        if (profile->kernels[i].device != profile->kernels[0].device)
            return true;
    return false;
}

static const char *format_kernel_label(TextWriter *writer, const ProfileKernel *kernel,
                                       bool with_device)
{
    return with_device ? text_printf(writer, "%s on device %u", kernel->name, kernel->device)
                       : kernel->name;
}

static void write_kernels(TextWriter *writer, const Profile *profile, bool with_device)
{
    Table *table =
        table_new(writer, (TableLayout){"~Kernel|>Launches|>Cycles|>Time|>On the host|>Per launch",
                                        0, SIZE_MAX});
    FOR_EACH (kernel, profile->kernels, profile->kernel_count) {
        double host_ms = (double)kernel->host_ns / 1e6;
        bool clocked = kernel->cycles && profile->clock_mhz > 0;
        table_add_cells(table, format_kernel_label(writer, kernel, with_device),
                        kernel->launches ? text_format_count(writer, kernel->launches) : "running",
                        format_nonzero(writer, kernel->cycles),
                        clocked ? text_format_ms(writer, kernel->time_ms) : NULL,
                        kernel->launches ? text_format_ms(writer, host_ms) : NULL,
                        kernel->launches > 1
                            ? text_format_ms(writer, host_ms / (double)kernel->launches)
                            : NULL);
    }
    table_write(table, "Kernels", "launches are added up; the host's times include launching");
}

/* The build may have been made on Windows. */
static const char *get_base_name(const char *path)
{
    for (const char *at = path; at && *at; at++)
        if (*at == '/' || *at == '\\')
            path = at + 1;
    return path;
}

static void add_site(TextWriter *writer, Table *table, const ProfileKernel *kernel,
                     const ProfileSite *site, const char *section)
{
    const char *lsu = g_str_equal(site->space, "local") ? "on-chip"
                      : site->lsu_kind                  ? site->lsu_kind
                                                        : site->space;
    SourceLocation location =
        LINE_LOCATION(get_base_name(site->location.file), site->location.line);
    const char *rate = isnan(site->gb_per_s) ? NULL : text_printf(writer, "%.2f", site->gb_per_s);
    table_add(table,
              (TableRow){CELLS(text_format_location(writer, location, get_base_name(kernel->file)),
                               text_printf(writer, "%s %s", site->access, site->space), lsu,
                               format_nonzero(writer, site->width_bits),
                               text_format_percent(writer, site->stall_pct),
                               text_format_percent(writer, site->occupancy_pct), rate,
                               text_format_percent(writer, site->efficiency_pct)),
                         .weight = 2 * fmax(site->stall_pct, 0) + fmax(site->occupancy_pct, 0),
                         .style = site->stall_pct >= HIGH_STALL_PCT ? STYLE_WARNING : STYLE_PLAIN,
                         .section = section});
}

static int compare_by_line(const void *first, const void *second)
{
    const ProfileSite *a = *(const ProfileSite *const *)first,
                      *b = *(const ProfileSite *const *)second;
    int order = g_strcmp0(a->location.file, b->location.file);
    return order ? order
                 : (a->location.line > b->location.line) - (a->location.line < b->location.line);
}

static void write_sites(TextWriter *writer, const Profile *profile, bool with_device)
{
    Table *table = table_new(
        writer,
        (TableLayout){"~Line|~Access|~LSU|>Bits|>Stall|>Occupancy|>GB/s|>Efficiency", 2, SIZE_MAX});
    FOR_EACH (kernel, profile->kernels, profile->kernel_count) {
        const char *section = format_kernel_label(writer, kernel, with_device);
        if (kernel->file)
            section = text_printf(writer, "%s (%s)", section, get_base_name(kernel->file));
        GPtrArray *sites = arena_new_list(writer->arena);
        for (size_t i = 0; i < kernel->site_count; i++)
            g_ptr_array_add(sites, &kernel->sites[i]);
        g_ptr_array_sort(sites, compare_by_line);
        for (guint i = 0; i < sites->len; i++)
            add_site(writer, table, kernel, sites->pdata[i], section);
    }
    table_write(table, "Accesses", "stalls overlap; of similar accesses (xN), the worst is shown");
}

char *render_profile_text(const Profile *profile, const Diagnostics *diags, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    const char *clock =
        profile->clock_mhz > 0 ? text_printf(writer, ", at %g MHz", profile->clock_mhz) : "";
    text_write_field(writer, "Measured", LABEL_COLUMNS, "%s%s",
                     text_format_plural(writer, profile->records, "record"), clock);
    if (profile->transfers)
        text_write_field(writer, "Transfers", LABEL_COLUMNS, "%s, in %s",
                         text_format_count(writer, profile->transfers),
                         text_format_ms(writer, (double)profile->transfer_ns / 1e6));
    bool with_device = has_several_devices(profile);
    write_kernels(writer, profile, with_device);
    write_sites(writer, profile, with_device);
    text_write_assumptions(writer, diags);
    return text_writer_finish(writer);
}
