/* Candidates that add hardware: unrolling, SIMD lanes and compute units. */
#include "tools/advise/candidate.h"

constexpr int MAX_FACTOR = 16; /* Also the widest SIMD that aoc builds. */
constexpr int MAX_UNITS_FACTOR = 4;
constexpr int SIMD_GROUP_ITEMS = 256;
constexpr int MAX_SHIFTED = 1 << 16;

static const double USABLE_FRACTION = 0.6; /* The fraction of the free area to use. */

/* Returns the largest power of two, up to `max`, by which the kernel can grow within the device's
 * area and the memory bandwidth; at least 2. */
static uint32_t find_headroom(const Adviser *adviser, uint32_t max)
{
    const DesignArea *area = &adviser->result->design->area;
    Area own = adviser->kernel->area.total, used = area->usage.total, device = area->device;
    double headroom = 1.2 / MAX(adviser->bandwidth_fraction, 1e-3);
    if (area->is_known) {
        headroom = MIN(headroom, USABLE_FRACTION * (device.alms - used.alms) / MAX(own.alms, 1));
        headroom = MIN(headroom, USABLE_FRACTION * (device.ram_blocks - used.ram_blocks) /
                                     MAX(own.ram_blocks, 1));
        headroom = MIN(headroom, USABLE_FRACTION * (device.dsp_blocks - used.dsp_blocks) /
                                     MAX(own.dsp_blocks, 1));
    }
    uint32_t factor = 2;
    while (2 * factor <= max && 2 * factor <= headroom)
        factor *= 2;
    return factor;
}

static const DesignLoop *find_hottest_loop(const Adviser *adviser)
{
    const DesignLoop *hottest = NULL;
    uint64_t max = adviser->run->work_items / adviser->kernel->simd_lanes;
    for (size_t i = 0; i < adviser->kernel->loop_count; i++) {
        const DesignLoop *loop = adviser->kernel->loops[i];
        if (adviser->run->loops[i].iterations > max && !adviser_count_inner_loops(adviser, loop)) {
            max = adviser->run->loops[i].iterations;
            hottest = loop;
        }
    }
    return hottest;
}

static bool calls_channel(const DesignLoop *loop)
{
    const DesignNode *block = &loop->body.nodes[0];
    for (size_t i = 0; i < block->site_count; i++)
        if (block->sites[i]->kind >= SITE_CHANNEL_READ)
            return true;
    return false;
}

/* Detects the loop that shifts a shift register, which is free only if it is fully unrolled. */
static bool only_moves_on_chip(const DesignLoop *loop)
{
    const DesignNode *block = &loop->body.nodes[0];
    for (size_t i = 0; i < block->site_count; i++)
        if (block->sites[i]->kind != SITE_LOCAL_LOAD && block->sites[i]->kind != SITE_LOCAL_STORE)
            return false;
    return block->site_count == 2 && block->sites[0]->kind != block->sites[1]->kind &&
           block->sites[0]->memory == block->sites[1]->memory && loop->depth > 0;
}

static void propose_unrolling(Adviser *adviser, double time_fraction)
{
    const DesignLoop *loop = find_hottest_loop(adviser);
    if (!loop || calls_channel(loop))
        return;
    LoopResult counts = adviser->run->loops[loop->index];
    uint64_t trip_count = counts.iterations / MAX(counts.invocations, 1);
    uint32_t factor = find_headroom(adviser, MAX_FACTOR);
    factor = trip_count < 2 * (uint64_t)factor ? (uint32_t)trip_count : factor;
    if (factor < 2)
        return;
    if (trip_count > factor && trip_count <= MAX_SHIFTED && only_moves_on_chip(loop)) {
        Candidate *full_unroll =
            candidate_new(adviser, "unroll", loop->location, time_fraction,
                          "Unroll this loop fully, so that its array can be a shift register.");
        candidate_add_pragma(adviser, full_unroll, "unroll");
        full_unroll->widens = true;
    }
    Candidate *candidate =
        candidate_new(adviser, "unroll", loop->location, time_fraction,
                      "Unroll this loop, to do %u times as much in each iteration.", factor);
    candidate_add_pragma(adviser, candidate, "unroll %u", factor * loop->unroll_factor);
    candidate->widens = true;
}

/* A kernel is built once, so all its launches need the same attributes. */
static void set_attributes(const Adviser *adviser, Candidate *candidate, const char *simd,
                           const char *units, const char *local)
{
    for (size_t i = 0; i < adviser->bound->launch_count; i++) {
        WorkloadLaunch *launch = &candidate->variant.request.workload.launches[i];
        if (adviser->bound->launches[i].kernel != adviser->kernel)
            continue;
        launch->simd = simd ? simd : launch->simd;
        launch->units = units ? units : launch->units;
        launch->local = local ? local : launch->local;
    }
    candidate->widens = true;
}

/* Sets `group` to the kernel's work-group size, or to a suitable one if the kernel does not depend
 * on it. Returns false if there is none. */
static bool choose_group(const Adviser *adviser, uint64_t group[3])
{
    const Launch *launch = adviser_find_launch(adviser);
    const uint32_t *required = adviser->kernel->signature->required_group;
    for (int d = 0; d < 3; d++)
        group[d] = required[0] ? required[d] : MAX(launch->local[d], 1);
    if (required[0] || launch->local[0])
        return true;
    while (group[0] < SIMD_GROUP_ITEMS && launch->global[0] % (2 * group[0]) == 0)
        group[0] *= 2;
    return !adviser->kernel->observes_groups;
}

/* More work-items in flight make a race likelier, even one that this run's data leave harmless. */
static bool has_race(const Adviser *adviser)
{
    FOR_EACH (violation, adviser->result->violations, adviser->result->violation_count)
        if (violation->kernel == adviser->kernel && g_str_equal(violation->assertion, "race"))
            return true;
    return false;
}

static void propose_replication(Adviser *adviser, double time_fraction)
{
    const DesignKernel *kernel = adviser->kernel;
    const KernelSignature *signature = kernel->signature;
    Arena *arena = adviser->arena;
    uint64_t group[3];
    if (!choose_group(adviser, group) || design_uses_channels(kernel) || has_race(adviser))
        return;
    const char *local =
        arena_printf(arena, "%" PRIu64 ",%" PRIu64 ",%" PRIu64, group[0], group[1], group[2]);
    uint32_t lanes = kernel->simd_lanes * find_headroom(adviser, MAX_FACTOR);
    while (lanes > MAX_FACTOR || group[0] % lanes)
        lanes /= 2;
    if (lanes > kernel->simd_lanes) {
        Candidate *candidate = candidate_new(adviser, "simd", signature->location, time_fraction,
                                             "Issue %u work-items in each cycle.", lanes);
        set_attributes(adviser, candidate, arena_printf(arena, "%u", lanes), NULL, local);
        candidate_add_text(adviser, candidate, "__attribute__((num_simd_work_items(%u)))", lanes);
        if (!signature->required_group[0]) {
            candidate_add_text(adviser, candidate, "__attribute__((reqd_work_group_size(%s)))",
                               local);
            candidate->item.precondition = "The host must launch it with groups of that size.";
        }
    }
    uint32_t units = kernel->compute_units * find_headroom(adviser, MAX_UNITS_FACTOR);
    Candidate *candidate =
        candidate_new(adviser, "units", signature->location, time_fraction / 2,
                      "Build %u compute units, which divide the work-groups among them.", units);
    set_attributes(adviser, candidate, NULL, arena_printf(arena, "%u", units), local);
    candidate_add_text(adviser, candidate, "__attribute__((num_compute_units(%u)))", units);
    if (!signature->required_group[0] && !adviser_find_launch(adviser)->local[0])
        candidate_add_text(adviser, candidate, "local size %s   (--local %s)", local, local);
}

void propose_widening(Adviser *adviser)
{
    double time_fraction = adviser_get_fraction(adviser, CAUSE_COMPUTE);
    if (adviser->kernel->kind == KERNEL_NDRANGE)
        time_fraction = 1 - adviser_get_fraction(adviser, CAUSE_GLOBAL_MEMORY);
    if (time_fraction < 4 * MIN_TIME_FRACTION)
        return;
    propose_unrolling(adviser, time_fraction);
    if (adviser->kernel->kind == KERNEL_NDRANGE)
        propose_replication(adviser, time_fraction);
}
