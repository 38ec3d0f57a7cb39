#include "backend/pipeline/stall_tracer.h"

#include <math.h>

/* Only the first compute unit is read, since a kernel with a channel has no other. */
struct StallTracer {
    Sim *sim;
    const Channel *channel;
    Cycle since;
    uint64_t words;     /* Transferred before `since`. */
    uint64_t **charged; /* Wait.charged_cycles at `since`, for each wait of each kernel. */
    uint64_t wait_count;
};

typedef struct {
    const DesignKernel *kernel;
    uint64_t waited_cycles;
    uint64_t cause_cycles; /* The part of the largest cause. */
    const Wait *wait;      /* The longest wait of that cause, or NULL. */
} StallSummary;

static StallCounters *get_settled_stalls(const Sim *sim, size_t kernel, Cycle now)
{
    StallCounters *stalls = &sim->hardware[kernel].cus[0].stalls;
    if (sim->hardware[kernel].busy)
        stall_counters_settle(stalls, now);
    return stalls;
}

static void record_baseline(StallTracer *tracer, Cycle now)
{
    tracer->since = now;
    tracer->words = tracer->channel->link->result.words;
    for (size_t k = 0; k < tracer->sim->design->kernel_count; k++) {
        const GPtrArray *waits = get_settled_stalls(tracer->sim, k, now)->waits;
        for (uint32_t i = 0; i < waits->len; i++)
            tracer->charged[k][i] = ((const Wait *)waits->pdata[i])->charged_cycles;
    }
}

StallTracer *stall_tracer_new(Sim *sim, const Channel *channel, Cycle now)
{
    StallTracer *tracer = ARENA_NEW(sim->arena, StallTracer);
    *tracer = (StallTracer){.sim = sim, .channel = channel};
    tracer->charged = ARENA_ARRAY(sim->arena, uint64_t *, sim->design->kernel_count);
    for (size_t k = 0; k < sim->design->kernel_count; k++) {
        uint32_t count = sim->hardware[k].cus[0].stalls.waits->len;
        tracer->charged[k] = ARENA_ARRAY(sim->arena, uint64_t, count);
        tracer->wait_count += count;
    }
    record_baseline(tracer, now);
    return tracer;
}

void stall_tracer_reset(StallTracer *tracer, Cycle now)
{
    /* Limits the cost to one copied counter per cycle. */
    if (now - tracer->since >= tracer->wait_count)
        record_baseline(tracer, now);
}

/* Summarizes the other stalls of the kernel that makes calls of `kind` on `channel`. */
static StallSummary summarize_stalls(const StallTracer *tracer, uint32_t channel, SiteKind kind,
                                     Cycle now)
{
    const Channel *ends = &tracer->sim->channels[channel];
    const Hardware *caller = kind == SITE_CHANNEL_READ ? ends->reader : ends->writer;
    StallSummary root_cause = {.kernel = caller ? caller->kernel : NULL};
    if (!root_cause.kernel)
        return root_cause;
    size_t index = (size_t)(caller - tracer->sim->hardware);
    const GPtrArray *waits = get_settled_stalls(tracer->sim, index, now)->waits;
    struct {
        uint64_t cycles, longest_cycles;
        const Wait *longest;
    } causes[CAUSE_COUNT] = {0};
    for (uint32_t i = 0; i < waits->len; i++) {
        const Wait *wait = waits->pdata[i];
        if (is_channel_call(wait->site) && wait->site->channel == channel)
            continue;
        uint64_t before = tracer->charged[index][i]; /* Larger after a new launch. */
        uint64_t cycles = wait->charged_cycles - (before <= wait->charged_cycles ? before : 0);
        causes[wait->cause].cycles += cycles;
        if (cycles > causes[wait->cause].longest_cycles) {
            causes[wait->cause].longest_cycles = cycles;
            causes[wait->cause].longest = wait;
        }
    }
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        root_cause.waited_cycles += causes[cause].cycles;
        if (causes[cause].cycles > root_cause.cause_cycles) {
            root_cause.cause_cycles = causes[cause].cycles;
            root_cause.wait = causes[cause].longest;
        }
    }
    return root_cause;
}

static const char *describe_wait(const StallTracer *tracer, const Wait *wait, Cycle now)
{
    const Sim *sim = tracer->sim;
    if (wait->cause == CAUSE_GLOBAL_MEMORY) {
        bool refreshed =
            sim->memory && lsu_system_was_refreshed_once(sim->memory, tracer->since, now);
        return refreshed ? "waited for global memory, which made a DRAM refresh,"
                         : "waited for global memory";
    }
    if (wait->site)
        return arena_printf(sim->arena, "waited for `%s`", wait->site->target);
    if (wait->loop && wait->rank == RANK_INTERVAL && wait->loop->issue_cycles > 1)
        return arena_printf(sim->arena, "waited out a loop's II of %u", wait->loop->issue_cycles);
    return wait->cause == CAUSE_DEPENDENCE ? "waited for earlier iterations"
                                           : "waited for other work-items or kernels";
}

/* Returns the cycles that `kernel` spent between launches since the stream was on schedule. */
static uint64_t count_gap_cycles(const StallTracer *tracer, const DesignKernel *kernel, Cycle now)
{
    const Hardware *hardware = &tracer->sim->hardware[kernel - tracer->sim->design->kernels];
    const KernelJob *job = hardware->cus[0].job;
    if (!hardware->busy)
        return now - MAX(hardware->finish_cycle, tracer->since);
    return MIN(job->gap_cycles, job->engine_start - MIN(job->engine_start, tracer->since));
}

void stall_tracer_explain(const StallTracer *tracer, double need_cycles, Cycle now, Loss *loss)
{
    Sim *sim = tracer->sim;
    const IoLink *link = tracer->channel->link;
    uint64_t cycles = now - tracer->since, words = MAX(link->result.words - tracer->words, 1);
    /* Waiting is the cause if it explains most of the time by which the stream fell behind. */
    double enough_cycles = fmax(((double)cycles - (double)words * need_cycles) / 2, 1);
    StallSummary root_cause =
        summarize_stalls(tracer, (uint32_t)(tracer->channel - sim->channels),
                         link->result.is_input ? SITE_CHANNEL_READ : SITE_CHANNEL_WRITE, now);
    g_assert(root_cause.kernel); /* A word of the link was read or written. */
    for (size_t hops = 0; hops < sim->design->kernel_count; hops++) {
        if (!root_cause.wait || (double)root_cause.waited_cycles < enough_cycles ||
            !is_channel_call(root_cause.wait->site))
            break;
        const DesignSite *call = root_cause.wait->site;
        StallSummary partner = summarize_stalls(
            tracer, call->channel,
            call->kind == SITE_CHANNEL_READ ? SITE_CHANNEL_WRITE : SITE_CHANNEL_READ, now);
        if (!partner.kernel)
            break;
        root_cause = partner;
    }
    const char *name = root_cause.kernel->signature->name;
    const char *cycles_text = arena_format_count(sim->arena, cycles);
    loss->kernel = root_cause.kernel;
    loss->location = root_cause.kernel->signature->location;
    uint64_t gap_cycles = count_gap_cycles(tracer, root_cause.kernel, now);
    if ((double)gap_cycles >= enough_cycles) {
        loss->text = arena_printf(
            sim->arena, "`%s` was not running for %s of the last %s cycles, between launches", name,
            arena_format_count(sim->arena, gap_cycles), cycles_text);
    } else if (!root_cause.wait || (double)root_cause.waited_cycles < enough_cycles) {
        loss->cause = CAUSE_COMPUTE;
        loss->text = arena_printf(
            sim->arena, "`%s` took %.3g cycles for each word, and this clock gives it %.3g", name,
            (double)cycles / (double)words, need_cycles);
    } else {
        loss->cause = root_cause.wait->cause;
        loss->location = root_cause.wait->location;
        loss->text =
            arena_printf(sim->arena, "`%s` %s for %s of the last %s cycles", name,
                         describe_wait(tracer, root_cause.wait, now),
                         arena_format_count(sim->arena, root_cause.cause_cycles), cycles_text);
    }
}
