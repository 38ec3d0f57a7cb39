/* The value change dump of IEEE 1364, in picoseconds. */
#include <math.h>

#include "render/waves.h"

constexpr int OCCUPANCY_BITS = 32;
constexpr int UNKNOWN = -1;
constexpr int UNWRITTEN = -2;

/* The signals are numbered as they are declared, and then visited in the same order. */
typedef struct {
    Waves waves;
    Arena *arena;
    FILE *stream;
    const Design *design;
    double period_ps;
    Window window;
    uint64_t cycle;
    bool is_stamped; /* The timestamp of `cycle` has been written. */
    int64_t *values;
    size_t next;
} Vcd;

static void write_code(const Vcd *vcd, size_t signal)
{
    do {
        fputc('a' + (int)(signal % 26), vcd->stream);
        signal /= 26;
    } while (signal);
}

static const char *make_identifier(const Vcd *vcd, const char *name)
{
    return g_strcanon(arena_strdup(vcd->arena, name ? name : ""),
                      G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
}

static void declare_signal(Vcd *vcd, int bits, const char *name, const char *suffix)
{
    fprintf(vcd->stream, "$var wire %d ", bits);
    write_code(vcd, vcd->next++);
    fprintf(vcd->stream, " %s_%s $end\n", make_identifier(vcd, name), suffix);
}

static void declare_signals(Vcd *vcd, const Slice *slice)
{
    fputs("$version stallcast $end\n$timescale 1 ps $end\n", vcd->stream);
    FOR_EACH (unit, slice->compute_units, slice->compute_unit_count) {
        const DesignKernel *kernel = unit->kernel;
        fprintf(vcd->stream, "$scope module %s_%u $end\n",
                make_identifier(vcd, kernel->signature->name), kernel->copy + unit->compute_unit);
        FOR_EACH_POINTER (const DesignSite, site, kernel->sites, kernel->site_count) {
            if (site->slot == NO_SLOT)
                continue;
            const char *name =
                arena_printf(vcd->arena, "%s_%s_line%u", site->id,
                             make_identifier(vcd, site->target), site->location.line);
            declare_signal(vcd, 1, name, "valid");
            declare_signal(vcd, 1, name, "stall");
        }
        fputs("$upscope $end\n", vcd->stream);
    }
    fputs("$scope module board $end\n", vcd->stream);
    declare_signal(vcd, 1, "memory", "busy");
    for (size_t i = 0; i < vcd->design->channel_count; i++)
        declare_signal(vcd, OCCUPANCY_BITS, vcd->design->channels[i].name, "fill");
    fputs("$upscope $end\n$enddefinitions $end\n", vcd->stream);
    vcd->values = ARENA_ARRAY(vcd->arena, int64_t, vcd->next);
    for (size_t i = 0; i < vcd->next; i++)
        vcd->values[i] = UNWRITTEN;
}

static void write_timestamp(Vcd *vcd)
{
    if (!vcd->is_stamped)
        fprintf(vcd->stream, "#%.0f\n", round((double)vcd->cycle * vcd->period_ps));
    vcd->is_stamped = true;
}

static void write_change(Vcd *vcd, bool is_vector, int64_t value)
{
    size_t signal = vcd->next++;
    if (vcd->values[signal] == value)
        return;
    vcd->values[signal] = value;
    write_timestamp(vcd);
    fputs(is_vector ? "b" : "", vcd->stream);
    for (guint bit = value == UNKNOWN ? 1 : g_bit_storage((gulong)value); bit-- > 0;)
        fputc(value == UNKNOWN ? 'x' : '0' + (int)(value >> bit & 1), vcd->stream);
    fputs(is_vector ? " " : "", vcd->stream);
    write_code(vcd, signal);
    fputc('\n', vcd->stream);
}

static void write_changes(Vcd *vcd, const Slice *slice)
{
    bool is_known = !slice->is_extrapolated;
    vcd->next = 0;
    FOR_EACH (unit, slice->compute_units, slice->compute_unit_count)
        for (size_t i = 0; i < unit->kernel->site_count; i++) {
            if (unit->kernel->sites[i]->slot == NO_SLOT)
                continue;
            const SiteSlice *site = &unit->sites[i];
            write_change(vcd, false, is_known ? site->requests > 0 : UNKNOWN);
            write_change(vcd, false,
                         is_known ? site->stall_cycles + site->response_cycles > 0 : UNKNOWN);
        }
    write_change(vcd, false, is_known ? slice->read_bytes + slice->written_bytes > 0 : UNKNOWN);
    for (size_t i = 0; i < vcd->design->channel_count; i++)
        write_change(vcd, true, is_known ? llround(slice->occupancies[i]) : UNKNOWN);
}

static uint64_t record_slice(Probe *probe, const Slice *slice)
{
    Vcd *vcd = (Vcd *)probe;
    uint64_t end = MIN(slice->start_cycle + slice->cycles, vcd->window.end_cycle);
    if (!vcd->values)
        declare_signals(vcd, slice);
    if (end > vcd->window.first_cycle) {
        write_changes(vcd, slice);
        vcd->cycle = end;
        vcd->is_stamped = false;
    }
    return end == vcd->window.end_cycle ? PROBE_DONE : MAX(end + 1, vcd->window.first_cycle);
}

static void finish_vcd(Waves *waves)
{
    write_timestamp((Vcd *)waves);
}

Waves *vcd_new(Arena *arena, FILE *stream, const Design *design, double clock_mhz, Window window)
{
    Vcd *vcd = ARENA_NEW(arena, Vcd);
    *vcd = (Vcd){{{record_slice, NULL}, finish_vcd}, arena, stream, design, 1e6 / clock_mhz, window,
                 .cycle = window.first_cycle};
    return &vcd->waves;
}
