#include "render/timeline.h"

#include <string.h>

#include "render/json_values.h"
#include "render/terms.h"

constexpr int BINS = 400;     /* When all are used, adjacent pairs are merged. */
constexpr int MAX_LANES = 48; /* Limit for kernels, and separately for channels. */
constexpr int TRAFFIC_COLUMNS = 2;

/* A bin is a row of sums: bytes read and written, each kernel's causes, channel occupancies. */
struct Timeline {
    Probe probe;
    const Design *design;
    size_t kernels, channels, columns;
    uint64_t bin_cycles, end_cycle;
    double *bins, *rates;
};

static size_t get_kernel_column(size_t kernel)
{
    return TRAFFIC_COLUMNS + kernel * CAUSE_COUNT;
}

static void merge_bin_pairs(Timeline *t)
{
    for (size_t bin = 0; bin < BINS / 2; bin++)
        for (size_t c = 0; c < t->columns; c++)
            t->bins[bin * t->columns + c] =
                t->bins[2 * bin * t->columns + c] + t->bins[(2 * bin + 1) * t->columns + c];
    memset(t->bins + BINS / 2 * t->columns, 0, BINS / 2 * t->columns * sizeof(double));
    t->bin_cycles *= 2;
}

static void measure_rates(Timeline *t, const Slice *slice)
{
    double cycles = (double)MAX(slice->cycles, 1);
    memset(t->rates, 0, t->columns * sizeof(double));
    t->rates[0] = slice->served_read_bytes / cycles;
    t->rates[1] = slice->served_written_bytes / cycles;
    FOR_EACH (unit, slice->compute_units, slice->compute_unit_count) {
        size_t kernel = (size_t)(unit->kernel - t->design->kernels);
        for (Cause cause = 0; kernel < t->kernels && cause < CAUSE_COUNT; cause++)
            t->rates[get_kernel_column(kernel) + cause] +=
                (double)unit->causes[cause] / cycles / unit->kernel->compute_units;
    }
    memcpy(t->rates + get_kernel_column(t->kernels), slice->occupancies,
           t->channels * sizeof(double));
}

static uint64_t record_slice(Probe *probe, const Slice *slice)
{
    Timeline *t = (Timeline *)probe;
    t->end_cycle = slice->start_cycle + slice->cycles;
    while (t->end_cycle / t->bin_cycles >= BINS)
        merge_bin_pairs(t);
    measure_rates(t, slice);
    for (uint64_t at = slice->start_cycle; at < t->end_cycle;) {
        uint64_t bin = at / t->bin_cycles, end = MIN((bin + 1) * t->bin_cycles, t->end_cycle);
        for (size_t c = 0; c < t->columns; c++)
            t->bins[bin * t->columns + c] += t->rates[c] * (double)(end - at);
        at = end;
    }
    return (t->end_cycle / t->bin_cycles + 1) * t->bin_cycles;
}

Timeline *timeline_new(Arena *arena, const Design *design)
{
    Timeline *t = ARENA_NEW(arena, Timeline);
    *t = (Timeline){{record_slice, NULL},
                    design,
                    MIN(design->kernel_count, MAX_LANES),
                    MIN(design->channel_count, MAX_LANES),
                    .bin_cycles = 1};
    t->columns = get_kernel_column(t->kernels) + t->channels;
    t->bins = ARENA_ARRAY(arena, double, (size_t)BINS * t->columns);
    t->rates = ARENA_ARRAY(arena, double, t->columns);
    return t;
}

Probe *timeline_get_probe(Timeline *timeline)
{
    return &timeline->probe;
}

/* The mean in each bin, to three decimals. */
static json_t *make_series(const Timeline *t, size_t column, double scale)
{
    json_t *values = json_array();
    for (uint64_t at = 0; at < t->end_cycle; at += t->bin_cycles) {
        double cycles = (double)MIN(t->bin_cycles, t->end_cycle - at);
        double mean = scale * t->bins[at / t->bin_cycles * t->columns + column] / cycles;
        json_array_append_new(values,
                              mean > 0 ? make_real(round(mean * 1000) / 1000) : make_count(0));
    }
    return values;
}

json_t *timeline_make_json(const Timeline *t, double clock_mhz)
{
    json_t *root = json_object();
    set_count(root, "bin_cycles", t->bin_cycles);
    set_count(root, "cycles", t->end_cycle);
    set_member(root, "read_gb_per_s", make_series(t, 0, clock_mhz / 1000));
    set_member(root, "written_gb_per_s", make_series(t, 1, clock_mhz / 1000));
    json_t *kernels = add_array(root, "kernels"), *channels = add_array(root, "channels");
    for (size_t k = 0; k < t->kernels; k++) {
        json_t *kernel = append_object(kernels), *causes = add_object(kernel, "causes");
        set_text(kernel, "name", t->design->kernels[k].signature->name);
        set_count(kernel, "copy", t->design->kernels[k].copy);
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
            set_member(causes, get_cause_keyword(cause),
                       make_series(t, get_kernel_column(k) + cause, 1));
    }
    for (size_t c = 0; c < t->channels; c++)
        json_array_append_new(channels, make_series(t, get_kernel_column(t->kernels) + c, 1));
    set_count(root, "left_out",
              t->design->kernel_count - t->kernels + t->design->channel_count - t->channels);
    return root;
}
