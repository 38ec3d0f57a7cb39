#include "backend/pipeline/probes.h"

#include <math.h>
#include <string.h>

/* A skipped interval gets the mean bandwidth of about this many preceding cycles. */
static const double RECENT_CYCLES = 8192;

/* A compute unit's counters, which start from 0 with each launch. */
typedef struct {
    ComputeUnit *cu;
    const KernelJob *job;
    bool has_ended;
    uint64_t causes[CAUSE_COUNT];
    SiteSlice *sites;
    uint64_t *charged; /* Scratch space, with one entry for each wait. */
} CounterSnapshot;

/* One probe, and the counters as they were at the end of its last slice. */
struct Tap {
    Probe *probe;
    Slice slice;
    Cycle due;          /* In reported time. */
    Cycle engine_cycle; /* In engine time. */
    uint64_t skipped_cycles;
    CounterSnapshot *snapshots;
    uint64_t read_bytes, written_bytes;
    double queued_read_bytes, queued_written_bytes; /* Requested, but beyond the peak rate. */
    double peak_bytes_per_cycle;
    double read_rate, write_rate; /* Recent means, in bytes per cycle. */
    double *element_cycles;
    Tap *next;
};

static double get_peak_bytes_per_cycle(const Sim *sim)
{
    const Design *design = sim->design;
    uint64_t used_memories = 0;
    FOR_EACH (k, design->kernels, design->kernel_count)
        for (size_t i = 0; i < k->site_count; i++)
            if (k->sites[i]->kind <= SITE_GLOBAL_ATOMIC)
                used_memories |= UINT64_C(1) << k->sites[i]->global_memory;
    double mb_per_s = 0;
    for (; used_memories; used_memories &= used_memories - 1)
        mb_per_s += sim->board->memories[__builtin_ctzll(used_memories)].peak_mb_per_s;
    return mb_per_s / sim->options.clock_mhz;
}

static Tap *tap_new(Sim *sim, Probe *probe)
{
    Arena *arena = sim->arena;
    Tap *tap = ARENA_NEW(arena, Tap);
    Slice *slice = &tap->slice;
    slice->compute_unit_count = sim->cus->len;
    slice->compute_units = ARENA_ARRAY(arena, ComputeUnitSlice, slice->compute_unit_count);
    slice->occupancies = ARENA_ARRAY(arena, double, sim->design->channel_count);
    tap->element_cycles = ARENA_ARRAY(arena, double, sim->design->channel_count);
    tap->snapshots = ARENA_ARRAY(arena, CounterSnapshot, slice->compute_unit_count);
    for (size_t i = 0; i < slice->compute_unit_count; i++) {
        ComputeUnit *cu = g_ptr_array_index(sim->cus, i);
        const DesignKernel *kernel = cu->hardware->kernel;
        slice->compute_units[i] =
            (ComputeUnitSlice){kernel, (uint32_t)(cu - cu->hardware->cus),
                               .sites = ARENA_ARRAY(arena, SiteSlice, kernel->site_count)};
        tap->snapshots[i] =
            (CounterSnapshot){cu, .sites = ARENA_ARRAY(arena, SiteSlice, kernel->site_count),
                              .charged = ARENA_ARRAY(arena, uint64_t, cu->stalls.waits->len)};
    }
    tap->peak_bytes_per_cycle = get_peak_bytes_per_cycle(sim);
    tap->probe = probe;
    tap->due = probe->take(probe, slice);
    return tap;
}

Tap *probes_attach(Sim *sim)
{
    Tap *first = NULL, **link = &first;
    for (Probe *probe = sim->options.probes; probe; probe = probe->next, link = &(*link)->next)
        *link = tap_new(sim, probe);
    return first;
}

/* Settles the stall counters and then restores them, since `charged_until` affects the result. */
static void read_causes(const CounterSnapshot *snapshot, Cycle now, uint64_t causes[CAUSE_COUNT])
{
    ComputeUnit *cu = snapshot->cu;
    StallCounters before = cu->stalls;
    Wait **waits = (Wait **)before.waits->pdata;
    for (uint32_t i = 0; i < before.waits->len; i++)
        snapshot->charged[i] = waits[i]->charged_cycles;
    stall_counters_settle(&cu->stalls, now);
    causes[CAUSE_COMPUTE] = cu->stalls.compute_cycles;
    for (uint32_t i = 0; i < before.waits->len; i++) {
        causes[waits[i]->cause] += waits[i]->charged_cycles;
        waits[i]->charged_cycles = snapshot->charged[i];
    }
    cu->stalls = before;
}

static uint64_t take_increase(uint64_t *last, uint64_t now)
{
    uint64_t grown = now - MIN(*last, now);
    *last = now;
    return grown;
}

/* A skip that only corrects an earlier one charges nothing, and keeps the last slice's shares. */
static void scale_causes(ComputeUnitSlice *slice, const uint64_t *charged, uint64_t cycles)
{
    uint64_t total = 0, last_total = 0, given = 0, sum = 0;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        total += charged[cause];
        last_total += slice->causes[cause];
    }
    const uint64_t *shares = total ? charged : slice->causes;
    total = total ? total : MAX(last_total, 1);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        sum += shares[cause];
        slice->causes[cause] =
            take_increase(&given, (uint64_t)((double)sum / (double)total * (double)cycles));
    }
}

static void cut_sites(CounterSnapshot *snapshot, ComputeUnitSlice *slice, Cycle now)
{
    FOR_EACH (op, snapshot->cu->ops, snapshot->cu->op_count) {
        if (!op->wait.site)
            continue;
        SiteSlice *last = &snapshot->sites[op->wait.site->index];
        SiteSlice *site = &slice->sites[op->wait.site->index];
        uint64_t waited = wait_get_active_cycles(&op->wait, now);
        if (op->kind == OP_COLLECT) {
            site->response_cycles = take_increase(&last->response_cycles, waited);
        } else {
            site->requests = take_increase(&last->requests, op->requests - op->refusals);
            site->stall_cycles = take_increase(&last->stall_cycles, waited + op->refusals);
        }
    }
}

static void cut_compute_unit(const Tap *tap, CounterSnapshot *snapshot, ComputeUnitSlice *slice,
                             Cycle now)
{
    size_t site_bytes = slice->kernel->site_count * sizeof(SiteSlice);
    const KernelJob *job = snapshot->cu->job;
    if (job != snapshot->job) {
        snapshot->job = job;
        memset(snapshot->causes, 0, sizeof snapshot->causes);
        memset(snapshot->sites, 0, site_bytes);
        snapshot->has_ended = false;
    }
    cut_sites(snapshot, slice, now);
    if (!job || snapshot->has_ended) {
        memset(slice->causes, 0, sizeof slice->causes);
        return;
    }
    uint64_t causes[CAUSE_COUNT] = {0};
    snapshot->has_ended = job->state == JOB_DONE;
    read_causes(snapshot, snapshot->has_ended ? job->hardware->finish_cycle : now, causes);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        causes[cause] = take_increase(&snapshot->causes[cause], causes[cause]);
    if (tap->slice.is_extrapolated)
        scale_causes(slice, causes, tap->slice.cycles);
    else
        memcpy(slice->causes, causes, sizeof causes);
}

static void cut_traffic(Tap *tap, uint64_t timed_cycles, const LsuSystem *memory)
{
    Slice *slice = &tap->slice;
    uint64_t read_bytes, written_bytes;
    lsu_system_get_traffic(memory, &read_bytes, &written_bytes);
    slice->read_bytes = (double)take_increase(&tap->read_bytes, read_bytes);
    slice->written_bytes = (double)take_increase(&tap->written_bytes, written_bytes);
    if (timed_cycles > 0) {
        double cycles = (double)timed_cycles, weight = -expm1(-cycles / RECENT_CYCLES);
        tap->read_rate += weight * (slice->read_bytes / cycles - tap->read_rate);
        tap->write_rate += weight * (slice->written_bytes / cycles - tap->write_rate);
    }
    if (slice->is_extrapolated) {
        slice->read_bytes = tap->read_rate * (double)slice->cycles;
        slice->written_bytes = tap->write_rate * (double)slice->cycles;
    }
}

/* A prefetcher requests a whole buffer in one cycle, and memory moves it over many. */
static void serve_traffic(Tap *tap, uint64_t timed_cycles)
{
    Slice *slice = &tap->slice;
    tap->queued_read_bytes += slice->read_bytes;
    tap->queued_written_bytes += slice->written_bytes;
    double queued_bytes = MAX(tap->queued_read_bytes + tap->queued_written_bytes, 1);
    double cycles = (double)MAX(slice->cycles, timed_cycles);
    double share = MIN(tap->peak_bytes_per_cycle * cycles / queued_bytes, 1);
    slice->served_read_bytes = share * tap->queued_read_bytes;
    slice->served_written_bytes = share * tap->queued_written_bytes;
    tap->queued_read_bytes -= slice->served_read_bytes;
    tap->queued_written_bytes -= slice->served_written_bytes;
}

/* A correction of a skip can decrease reported time. Cycles that repeat give no slice. */
static void cut_slice(Tap *tap, const Sim *sim)
{
    Cycle now = sim->engine->now;
    if (tap->due == PROBE_DONE ||
        (now == tap->engine_cycle && sim->skipped_cycles == tap->skipped_cycles))
        return;
    Slice *slice = &tap->slice;
    uint64_t timed_cycles = take_increase(&tap->engine_cycle, now);
    tap->skipped_cycles = sim->skipped_cycles;
    slice->start_cycle += slice->cycles;
    slice->cycles = sim_get_time(sim) - MIN(sim_get_time(sim), slice->start_cycle);
    slice->is_extrapolated = slice->cycles != timed_cycles;
    for (size_t i = 0; i < slice->compute_unit_count; i++)
        cut_compute_unit(tap, &tap->snapshots[i], &slice->compute_units[i], now);
    if (sim->memory)
        cut_traffic(tap, timed_cycles, sim->memory);
    serve_traffic(tap, timed_cycles);
    for (size_t i = 0; timed_cycles > 0 && i < sim->design->channel_count; i++) {
        double element_cycles =
            channel_get_result(&sim->channels[i], now).mean_occupancy * (double)now;
        slice->occupancies[i] =
            MAX(element_cycles - tap->element_cycles[i], 0) / (double)timed_cycles;
        tap->element_cycles[i] = element_cycles;
    }
    if (slice->cycles > 0)
        tap->due = tap->probe->take(tap->probe, slice);
}

void probes_flush(Sim *sim)
{
    for (Tap *tap = sim->taps; tap; tap = tap->next)
        cut_slice(tap, sim);
}

Cycle probes_cut_due_slices(Sim *sim)
{
    Cycle next = NEVER;
    for (Tap *tap = sim->taps; tap; tap = tap->next) {
        if (tap->due <= sim_get_time(sim) || tap->skipped_cycles != sim->skipped_cycles)
            cut_slice(tap, sim);
        if (tap->due != PROBE_DONE)
            next = MIN(next, sim_to_engine_time(sim, MAX(tap->due, sim_get_time(sim) + 1)));
    }
    return next;
}
