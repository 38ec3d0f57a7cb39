/* Describes the bottleneck of a kernel. */
#include "backend/pipeline/report.h"

/* Streams of similar width share memory evenly, and none dominates. */
constexpr int DOMINANCE_FACTOR = 3;

static Bottleneck describe_compute(const KernelJob *job)
{
    Arena *arena = job->sim->arena;
    const KernelResult *result = &job->result;
    const DesignKernel *kernel = result->kernel;
    Bottleneck bottleneck =
        make_bottleneck(CAUSE_COMPUTE, kernel, kernel->signature->location, NULL);
    uint64_t max = kernel->kind == KERNEL_AUTORUN ? 0 : result->work_items / kernel->simd_lanes;
    for (size_t i = 0; i < kernel->loop_count; i++) {
        if (result->loops[i].iterations < max || result->loops[i].iterations == 0)
            continue;
        max = result->loops[i].iterations;
        bottleneck.location = kernel->loops[i]->location;
        bottleneck.text =
            arena_printf(arena, "This loop starts one iteration a cycle at best, and has %s. %s",
                         arena_format_count(arena, max),
                         kernel->kind == KERNEL_NDRANGE
                             ? "Unrolling, SIMD lanes or compute units do more at once."
                             : "Unrolling does more in each.");
    }
    if (!bottleneck.text && kernel->kind == KERNEL_NDRANGE)
        bottleneck.text = arena_printf(arena,
                                       "The kernel takes in at most %u of its %s work-items a "
                                       "cycle. SIMD lanes or compute units take in more.",
                                       kernel->simd_lanes * kernel->compute_units,
                                       arena_format_count(arena, result->work_items));
    if (!bottleneck.text)
        bottleneck.text = "The time is the latency of the kernel's pipeline.";
    return bottleneck;
}

/* Returns a global-memory recurrence that stalled for most of the run, or NULL. */
static const ConcurrencyLimit *find_memory_recurrence(const KernelJob *job)
{
    const GPtrArray *waits = job->hardware->cus[0].stalls.waits;
    Cycle end = job->sim->engine->now;
    const Wait *longest = NULL;
    FOR_EACH_IN_LIST (const Wait, wait, waits)
        if (wait->limit && wait->limit->from.node == wait->limit->to.node &&
            !wait->limit->follows_calls &&
            (!longest || wait_get_active_cycles(wait, end) > wait_get_active_cycles(longest, end)))
            longest = wait;
    uint64_t waited = job->result.breakdown[CAUSE_GLOBAL_MEMORY];
    return longest && wait_get_active_cycles(longest, end) * 2 > waited ? longest->limit : NULL;
}

/* Returns the site whose bank occupancy stalls `waiting`, or NULL. */
static const DesignSite *find_dominant_access(const KernelJob *job, const DesignSite *waiting)
{
    const SiteResult *sites = job->result.sites, *dominant = sites;
    FOR_EACH (site, sites, job->kernel->site_count)
        dominant = site->busy_cycles > dominant->busy_cycles ? site : dominant;
    bool is_dominant = waiting &&
                       2 * dominant->busy_cycles > job->sim->engine->now - job->engine_start &&
                       dominant->busy_cycles > DOMINANCE_FACTOR * sites[waiting->index].busy_cycles;
    return is_dominant ? job->kernel->sites[dominant - sites] : NULL;
}

static const char *name_access(Arena *arena, const DesignSite *site)
{
    const char *what = site->kind == SITE_GLOBAL_LOAD    ? "load from"
                       : site->kind == SITE_GLOBAL_STORE ? "store to"
                                                         : "atomic operation on";
    return arena_printf(arena, "%s `%s`", what, site->target);
}

static const char *describe_dominant_access(const KernelJob *job, const DesignSite *dominant,
                                            const DesignSite *waiting)
{
    Arena *arena = job->sim->arena;
    const SiteResult *counts = &job->result.sites[dominant->index];
    double used_pct = 100 * (double)counts->used_bytes / (double)MAX(counts->moved_bytes, 1);
    const char *why =
        dominant->kind == SITE_GLOBAL_ATOMIC ? " Each one blocks its bank for a whole round trip."
        : used_pct < 50
            ? arena_printf(arena, " It uses only %.0f%% of the bytes that it moves.", used_pct)
            : "";
    return arena_printf(arena, "The %s takes most of global memory's time, so the %s waits.%s",
                        name_access(arena, dominant), name_access(arena, waiting), why);
}

static const char *describe_memory(const KernelJob *job, const DesignSite *site)
{
    const Sim *sim = job->sim;
    const KernelResult *result = &job->result;
    if (!site)
        return "The kernel ends only when its last stores have reached global memory.";
    double moved_bytes = 0;
    for (size_t i = 0; i < result->kernel->site_count; i++)
        if (result->kernel->sites[i]->global_memory == site->global_memory)
            moved_bytes += (double)result->sites[i].moved_bytes;
    double gb_per_s = moved_bytes * sim->options.clock_mhz / 1e3 / (double)result->cycles;
    /* A short launch can end with much of what it stored still in the controller's queue. */
    double peak = sim->board->memories[site->global_memory].peak_mb_per_s / 1e3;
    return arena_printf(
        sim->arena,
        "The %s waits for global memory, which moves %.1f of its %.1f GB/s for this kernel.",
        name_access(sim->arena, site), MIN(gb_per_s, peak), peak);
}

static const char *describe_channel(const Sim *sim, const DesignSite *site)
{
    if (!site)
        return "The kernel waits for a value from another kernel.";
    const DesignChannel *channel = &sim->design->channels[site->channel];
    bool is_read = site->kind == SITE_CHANNEL_READ;
    if (channel->io_name)
        return arena_printf(
            sim->arena, "The link `%s` %s words more slowly than the kernel %s them.",
            channel->io_name, is_read ? "delivers" : "takes", is_read ? "reads" : "writes");
    return arena_printf(sim->arena, "Channel `%s` is often %s, so this %s waits.", channel->name,
                        is_read ? "empty" : "full", is_read ? "read" : "write");
}

static const char *describe_dependence(const KernelJob *job, const Wait *wait)
{
    if (wait->limit)
        return wait->limit->reason;
    if (wait->rank == RANK_LOOKAHEAD)
        return "The next iteration of this loop is only known once its inner loops have run.";
    if (job->kernel->kind == KERNEL_NDRANGE)
        return "Too few work-items are in this loop at once to fill its pipeline.";
    if (wait->rank == RANK_INTERVAL && wait->loop->issue_cycles == 1)
        return arena_printf(job->sim->arena,
                            "Each invocation of this short loop ends with %u speculated "
                            "iterations. Unrolling it or `#pragma loop_coalesce` removes them.",
                            wait->loop->speculated);
    return wait->loop->reason;
}

static const char *describe_wait(const KernelJob *job, const Wait *wait)
{
    if (wait->cause == CAUSE_GLOBAL_MEMORY)
        return describe_memory(job, wait->site);
    if (wait->cause == CAUSE_DEPENDENCE)
        return describe_dependence(job, wait);
    if (wait->cause == CAUSE_CHANNEL || wait->cause == CAUSE_IO)
        return describe_channel(job->sim, wait->site);
    if (wait->site)
        return arena_printf(job->sim->arena,
                            "Accesses to `%s` collide at its ports and take turns.",
                            wait->site->target);
    if (job->groups <= job->kernel->groups_in_flight)
        return "Work-items wait at this barrier for the rest of their group.";
    return arena_printf(job->sim->arena,
                        "Only %u groups of %" G_GUINT64_FORMAT
                        " work-items can be in a compute unit at once, too few to keep it busy. "
                        "Larger groups hide the wait.",
                        job->kernel->groups_in_flight, job->group_tokens * job->kernel->simd_lanes);
}

Bottleneck bottleneck_describe(const KernelJob *job, const Wait *wait)
{
    if (!wait)
        return describe_compute(job);
    if (wait->cause == CAUSE_GLOBAL_MEMORY) {
        const ConcurrencyLimit *limit = find_memory_recurrence(job);
        if (limit)
            return make_bottleneck(wait->cause, job->kernel, limit->location, limit->reason);
        const DesignSite *dominant = find_dominant_access(job, wait->site);
        if (dominant)
            return make_bottleneck(wait->cause, job->kernel, dominant->location,
                                   describe_dominant_access(job, dominant, wait->site));
    }
    return make_bottleneck(wait->cause, job->kernel, wait->location, describe_wait(job, wait));
}

void bottleneck_find_round_trip(const Sim *sim, Bottleneck *bottleneck)
{
    const Wait *longest = NULL;
    const KernelJob *job = NULL;
    uint64_t total_cycles = 0, longest_cycles = 0;
    FOR_EACH (hardware, sim->hardware, sim->design->kernel_count) {
        FOR_EACH (op, hardware->cus[0].ops, hardware->cus[0].op_count) {
            if (!hardware->timing->has_memory_on_cycle || op->kind != OP_COLLECT)
                continue;
            uint64_t cycles = wait_get_active_cycles(&op->wait, sim->engine->now);
            total_cycles += cycles;
            if (cycles > longest_cycles) {
                longest_cycles = cycles;
                longest = &op->wait;
                job = hardware->cus[0].job;
            }
        }
    }
    if (!job ||
        2 * total_cycles <= job->result.cycles - MIN(job->result.cycles, sim->skipped_cycles))
        return;
    *bottleneck =
        make_bottleneck(CAUSE_GLOBAL_MEMORY, job->kernel, longest->location,
                        arena_printf(sim->arena,
                                     "The %s lies on a round trip through channels, so each "
                                     "request waits for the whole latency of global memory.",
                                     name_access(sim->arena, longest->site)));
}
