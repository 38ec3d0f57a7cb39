/* The Trace Event Format, in which a kernel is a process and a compute unit a thread. */
#include "render/json_values.h"
#include "render/terms.h"
#include "render/waves.h"

/* A closed window has at least WINDOW_SLICES slices. In an open one, slices grow with time. */
constexpr int WINDOW_SLICES = 20000;
constexpr int SLICES_PER_DOUBLING = 1000;

/* An interval in which one cause dominates every slice. */
typedef struct {
    Cause cause; /* CAUSE_COUNT while the compute unit is idle. */
    uint64_t start_cycle, causes[CAUSE_COUNT];
    bool is_extrapolated;
    size_t process, thread;
} TraceSpan;

typedef struct {
    Waves waves;
    Arena *arena;
    FILE *stream;
    const Design *design;
    double clock_mhz;
    Window window;
    uint64_t end_cycle;
    TraceSpan *spans;
    size_t unit_count;
    double *last_counters;
    const char *separator;
} Trace;

static void write_event(Trace *trace, json_t *event)
{
    fputs(trace->separator, trace->stream);
    trace->separator = ",\n";
    json_dumpf(event, trace->stream, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
}

static void write_name(Trace *trace, const char *kind, size_t process, size_t thread,
                       const char *name)
{
    write_event(trace,
                json_pack("{sssssosos{so}}", "ph", "M", "name", kind, "pid", make_count(process),
                          "tid", make_count(thread), "args", "name", make_string(name)));
}

/* Viewers round `ts` and `dur` to nanoseconds separately, so adjacent slices would overlap unless
 * both of their ends are rounded here. */
static double convert_to_ns(const Trace *trace, uint64_t cycle)
{
    return round((double)cycle * 1000 / trace->clock_mhz);
}

static json_t *make_event(const Trace *trace, const char *phase, const char *name, size_t process,
                          uint64_t cycle, json_t *arguments)
{
    return json_pack("{sssososfso}", "ph", phase, "name", make_string(name), "pid",
                     make_count(process), "ts", convert_to_ns(trace, cycle) / 1000, "args",
                     arguments);
}

/* Process 1 is the board, and the kernels follow. */
static void name_tracks(Trace *trace, const Slice *slice)
{
    trace->unit_count = slice->compute_unit_count;
    trace->spans = ARENA_ARRAY(trace->arena, TraceSpan, slice->compute_unit_count);
    write_name(trace, "process_name", 1, 0, "memory and channels");
    for (size_t i = 0; i < slice->compute_unit_count; i++) {
        const ComputeUnitSlice *unit = &slice->compute_units[i];
        size_t process = 2 + (size_t)(unit->kernel - trace->design->kernels);
        size_t thread = 2 + trace->design->kernel_count + i;
        trace->spans[i] = (TraceSpan){CAUSE_COUNT, .process = process, .thread = thread};
        if (unit->compute_unit == 0)
            write_name(trace, "process_name", process, 0, unit->kernel->signature->name);
        write_name(trace, "thread_name", process, thread,
                   arena_printf(trace->arena, "unit %u", unit->kernel->copy + unit->compute_unit));
    }
}

static void end_span(Trace *trace, const TraceSpan *span)
{
    if (span->cause == CAUSE_COUNT)
        return;
    json_t *arguments = json_pack("{sosb}", "start_cycle", make_count(span->start_cycle),
                                  "extrapolated", span->is_extrapolated);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (span->causes[cause])
            set_count(arguments, get_cause_keyword(cause), span->causes[cause]);
    json_t *event = make_event(trace, "X", get_cause_keyword(span->cause), span->process,
                               span->start_cycle, arguments);
    set_count(event, "tid", span->thread);
    double duration_ns =
        convert_to_ns(trace, trace->end_cycle) - convert_to_ns(trace, span->start_cycle);
    set_real(event, "dur", duration_ns / 1000);
    write_event(trace, event);
}

static void record_compute_unit(Trace *trace, TraceSpan *span, const ComputeUnitSlice *unit,
                                bool is_extrapolated)
{
    Cause leading = CAUSE_COUNT;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (unit->causes[cause] > (leading == CAUSE_COUNT ? 0 : unit->causes[leading]))
            leading = cause;
    if (leading != span->cause || is_extrapolated != span->is_extrapolated) {
        end_span(trace, span);
        *span = (TraceSpan){leading,         trace->end_cycle, {0},
                            is_extrapolated, span->process,    span->thread};
    }
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        span->causes[cause] += unit->causes[cause];
}

static void write_counter(Trace *trace, const char *name, const char *key, double value,
                          double *last)
{
    value = round(value * 100) / 100;
    if (value != *last)
        write_event(trace, make_event(trace, "C", name, 1, trace->end_cycle,
                                      json_pack("{sf}", key, value)));
    *last = value;
}

static void record_counters(Trace *trace, const Slice *slice)
{
    double per_byte = trace->clock_mhz / 1000 / (double)slice->cycles;
    size_t channels = trace->design->channel_count;
    double *last = trace->last_counters;
    for (size_t i = 0; i < channels; i++)
        write_counter(trace, trace->design->channels[i].name, "fill", slice->occupancies[i],
                      &last[i]);
    write_counter(trace, "memory reads", "GB/s", slice->served_read_bytes * per_byte,
                  &last[channels]);
    write_counter(trace, "memory writes", "GB/s", slice->served_written_bytes * per_byte,
                  &last[channels + 1]);
}

static uint64_t record_slice(Probe *probe, const Slice *slice)
{
    Trace *trace = (Trace *)probe;
    Window window = trace->window;
    uint64_t end = MIN(slice->start_cycle + slice->cycles, window.end_cycle);
    if (!trace->spans)
        name_tracks(trace, slice);
    if (end > window.first_cycle) {
        for (size_t i = 0; i < slice->compute_unit_count; i++)
            record_compute_unit(trace, &trace->spans[i], &slice->compute_units[i],
                                slice->is_extrapolated);
        record_counters(trace, slice);
        trace->end_cycle = end;
    }
    if (end == window.end_cycle)
        return PROBE_DONE;
    if (end < window.first_cycle)
        return window.first_cycle;
    uint64_t step = window.end_cycle == UINT64_MAX
                        ? (end - window.first_cycle) / SLICES_PER_DOUBLING
                        : (window.end_cycle - window.first_cycle) / WINDOW_SLICES;
    return MIN(end + MAX(step, 1), window.end_cycle);
}

static void finish_trace(Waves *waves)
{
    Trace *trace = (Trace *)waves;
    for (size_t i = 0; i < trace->unit_count; i++)
        end_span(trace, &trace->spans[i]);
    fputs("\n]}\n", trace->stream);
}

Waves *trace_new(Arena *arena, FILE *stream, const Design *design, double clock_mhz, Window window)
{
    Trace *trace = ARENA_NEW(arena, Trace);
    *trace = (Trace){{{record_slice, NULL}, finish_trace},
                     arena,
                     stream,
                     design,
                     clock_mhz,
                     window,
                     window.first_cycle,
                     .separator = ""};
    trace->last_counters = ARENA_ARRAY(arena, double, design->channel_count + 2);
    for (size_t i = 0; i < design->channel_count + 2; i++)
        trace->last_counters[i] = NAN;
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n", stream);
    return &trace->waves;
}
