/* Builds an Estimate: selects the board and clock, times the pipelines, and applies the memory
 * bandwidth bound. */
#include <string.h>

#include "model/board_memory.h"
#include "model/compiler_profile.h"
#include "model/family.h"
#include "tools/estimate/plan.h"
#include "vendor/back_annotation/back_annotation.h"

static const double MAX_CYCLES = 1e18;

constexpr int LONGEST_LOCAL_II = 64; /* Typical maximum for a dependence through on-chip memory. */

/* Relative uncertainty of a clock that is only typical for its family. */
static const double CLOCK_SPREAD = 0.25;

/* Returns whether the board is known, not guessed. */
static bool choose_board(EstimatePlan *plan, const AocReport *report, const Board *requested)
{
    Estimate *estimate = plan->estimate;
    bool is_named = requested;
    estimate->board =
        requested ? requested : back_annotation_find_board(plan->arena, report, &is_named);
    if (!estimate->board)
        estimate->board = board_load(plan->arena, "a10gx", plan->diags);
    if (!is_named)
        diag_assume(plan->diags, NO_LOCATION,
                    "the report names no built-in board, so %s stands in, and its memory bound is "
                    "shown but not applied; give yours with --board",
                    estimate->board->name);
    return is_named;
}

static bool choose_clock(EstimatePlan *plan, const AocReport *report, double requested_mhz)
{
    Estimate *estimate = plan->estimate;
    double given_mhz = requested_mhz > 0 ? requested_mhz : estimate->board->built_mhz;
    estimate->clock_origin = given_mhz > 0           ? ORIGIN_USER
                             : report->clock_mhz > 0 ? ORIGIN_REPORT
                                                     : ORIGIN_MODEL;
    estimate->clock_mhz = given_mhz > 0 ? given_mhz : report->clock_mhz;
    if (estimate->clock_mhz > 0)
        return true;
    const Family *family = family_load(plan->arena, estimate->board->family, plan->diags);
    if (!family)
        return false;
    bool is_slower = report->scheduled_mhz > 0 && report->scheduled_mhz < family->typical_mhz;
    double mhz = estimate->clock_mhz = is_slower ? report->scheduled_mhz : family->typical_mhz;
    DesignClock *clock = &plan->design->clock;
    *clock = (DesignClock){.mhz = mhz,
                           .low_mhz = floor(mhz / (1 + CLOCK_SPREAD)),
                           .high_mhz = ceil(mhz * (1 + CLOCK_SPREAD))};
    diag_assume(plan->diags, NO_LOCATION,
                "the report has no fitted clock, so it is taken as %g MHz, as %s%s, and may well "
                "be from %g to %g; give your build's with --clock-mhz",
                mhz, is_slower ? "its slowest block was scheduled" : "is typical for ",
                is_slower ? "" : family->title, clock->low_mhz, clock->high_mhz);
    return true;
}

static BlockShare compute_block_share(const KernelCounts *counts, const AocBlock *block,
                                      double *busy_cycles)
{
    const AocLoop *loop = block->loop;
    BlockShare share = {
        counts->source->name, block->name, NULL, block->latency_cycles, NAN, NAN, NAN};
    double passes = counts_get_passes(counts, loop), latency = block->latency_cycles;
    if (counts->kernel->kind == KERNEL_NDRANGE) {
        share.plain_cycles = passes == 0 ? 0 : latency + passes - 1;
    } else {
        double invocations =
            passes == 0 ? 0 : counts_get_passes(counts, loop ? loop->parent : NULL);
        double step = loop && !loop->ii_cycles ? latency
                      : block->heads           ? block->heads->ii_cycles
                                               : 0;
        share.plain_cycles = invocations * latency + (passes - invocations) * step;
    }
    *busy_cycles = share.plain_cycles;
    if (!block->heads)
        return share;
    share.loop = counts->kernel->loops[block->heads->index];
    share.trip_count = counts->trip_counts[block->heads->index];
    const AocLoop *outer = block->heads->parent;
    if (share.loop->ii_cycles && outer && outer->ii_cycles && !block->heads->is_serial)
        *busy_cycles =
            fmin(*busy_cycles, latency + passes * share.loop->ii_cycles / share.loop->invocations);
    return share;
}

static void compute_block_shares(EstimatePlan *plan)
{
    Estimate *estimate = plan->estimate;
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(BlockShare));
    FOR_EACH (c, plan->counts, plan->design->kernel_count)
        for (guint i = 0; c->runs && i < c->source->blocks->len; i++) {
            double busy_cycles;
            BlockShare share = compute_block_share(c, c->source->blocks->pdata[i], &busy_cycles);
            if (estimate->result)
                share.busy_pct =
                    fmin(100, 100 * busy_cycles / (double)MAX(estimate->result->cycles, 1));
            estimate->plain_cycles += share.plain_cycles;
            g_array_append_val(shares, share);
        }
    estimate->blocks = ARENA_FROM_ARRAY(plan->arena, BlockShare, shares);
    estimate->block_count = shares->len;
}

/* A cache may serve any share of its loads, so those put no floor under the traffic. */
static void add_bytes(void *context, const DesignSite *site, double passes)
{
    if (site->kind <= SITE_GLOBAL_ATOMIC && !site->cache_bytes &&
        site->lsu_kind != LSU_CONSTANT_PIPELINED)
        *(double *)context += passes * site->used_bytes;
}

/* An access to a memory that the board lacks is attributed to the default memory. */
static MemoryLocation locate_site(const Board *board, const DesignSite *site)
{
    const char *name = back_annotation_get_access(site)->memory_name;
    MemoryLocation location = {0};
    if (name)
        board_find_location(board, name, &location);
    return location;
}

typedef struct {
    const Board *board;
    double bytes[BOARD_MAX_MEMORIES][BOARD_MAX_BANKS + 1]; /* Indexed by a MemoryLocation. */
    double busiest_bytes, mb_per_s; /* For the bank whose traffic takes longest. */
} LocationTraffic;

static void add_location_bytes(void *context, const DesignSite *site, double passes)
{
    LocationTraffic *traffic = context;
    MemoryLocation location = locate_site(traffic->board, site);
    const BoardMemory *memory = &traffic->board->memories[location.memory];
    double mb_per_s = memory->peak_mb_per_s / (location.bank ? memory->banks : 1);
    double *bytes = &traffic->bytes[location.memory][location.bank];
    add_bytes(bytes, site, passes);
    if (*bytes / mb_per_s > traffic->busiest_bytes / traffic->mb_per_s) {
        traffic->busiest_bytes = *bytes;
        traffic->mb_per_s = mb_per_s;
    }
}

static void apply_memory_bound(EstimatePlan *plan, Result *result, bool board_is_known)
{
    Estimate *estimate = plan->estimate;
    LocationTraffic traffic = {.board = estimate->board,
                               .mb_per_s = estimate->board->memories[0].peak_mb_per_s};
    for (size_t i = 0; i < plan->design->kernel_count; i++)
        counts_visit(&plan->counts[i], add_location_bytes, &traffic);
    double bound = ceil(traffic.busiest_bytes * estimate->clock_mhz / traffic.mb_per_s);
    estimate->memory_bound_cycles = bound;
    estimate->access_pattern =
        arena_printf(plan->arena,
                     "every access moves its full width on every pass, at consecutive addresses "
                     "spread over all banks (%.1f GB/s); cached loads always hit",
                     traffic.mb_per_s / 1e3);
    if (!board_is_known || bound <= (double)result->cycles)
        return;
    uint64_t ideal_cycles = MAX(result->cycles, 1);
    result->cycles = (uint64_t)MIN(bound, MAX_CYCLES);
    FOR_EACH (run, result->kernels, result->kernel_count) {
        uint64_t cycles =
            run->cycles >= ideal_cycles
                ? result->cycles
                : (uint64_t)((double)result->cycles * (double)run->cycles / (double)ideal_cycles);
        double bytes = 0;
        counts_visit(&plan->counts[run->kernel - plan->design->kernels], add_bytes, &bytes);
        cycles =
            bytes > 0 || run->breakdown[CAUSE_CHANNEL] ? MAX(cycles, run->cycles) : run->cycles;
        run->breakdown[bytes > 0 ? CAUSE_GLOBAL_MEMORY : CAUSE_CHANNEL] += cycles - run->cycles;
        run->cycles = cycles;
    }
    result->bottleneck = (Bottleneck){.kind = CAUSE_GLOBAL_MEMORY,
                                      .text = "The traffic takes longer than the pipelines do."};
}

static void list_kernel_assumptions(const EstimatePlan *plan, const KernelCounts *counts)
{
    if (counts->source->kind == AOC_KIND_UNKNOWN)
        diag_assume(plan->diags, NO_LOCATION,
                    "the report does not say what kind of kernel `%s` is; it is timed as a single "
                    "work-item",
                    counts->source->name);
    if (counts->kernel->kind == KERNEL_NDRANGE)
        diag_assume(plan->diags, NO_LOCATION,
                    "in an NDRange kernel, a barrier costs only the latency that the report gives "
                    "its block");
    for (size_t i = 0; i < counts->kernel->loop_count; i++) {
        const AocLoop *loop = counts->source->loops->pdata[i];
        if (loop->ii_cycles > LONGEST_LOCAL_II && loop->ii_text[0] == '~' &&
            strstr(loop->reason, "Memory dependency"))
            diag_assume(plan->diags, loop->location,
                        "%s takes its scheduled II, %u; a dependence through global memory really "
                        "takes as long as memory does, which can be half of that",
                        loop->header->name, loop->ii_cycles);
    }
    FOR_EACH_POINTER (const DesignSite, site, counts->kernel->sites, counts->kernel->site_count) {
        if (site->kind >= SITE_CHANNEL_READ && site->slot == NO_SLOT)
            diag_assume(plan->diags, NO_LOCATION, "%s",
                        site->non_blocking
                            ? "non-blocking channel calls never wait, so the trip count of "
                              "a loop that polls must include failed calls"
                            : "I/O channels and streams are always ready");
        else if (site->kind <= SITE_GLOBAL_ATOMIC)
            diag_assume(plan->diags, NO_LOCATION,
                        "global accesses take their scheduled latency; `sim --from-report` also "
                        "times the stalls that real addresses cause");
    }
}

static void warn_of_unbalanced_channels(const EstimatePlan *plan)
{
    const ChannelTraffic *traffic = counts_sum_traffic(plan->arena, plan->design, plan->counts);
    for (size_t i = 0; i < plan->design->channel_count; i++)
        if (traffic[i].writes != traffic[i].reads && traffic[i].writes > 0 && traffic[i].reads > 0)
            diag_warn(
                plan->diags, NO_LOCATION,
                "these counts give channel `%s` %.0f writes and %.0f reads; unless a count is "
                "wrong, some calls are conditional, and they are taken to be evenly spread",
                plan->design->channels[i].name, traffic[i].writes, traffic[i].reads);
}

static bool run_plan(EstimatePlan *plan, bool in_full, bool board_is_known)
{
    Estimate *estimate = plan->estimate;
    if (!(formula_evaluate(plan->design, plan->counts) <= MAX_CYCLES))
        return diag_fail(plan->diags, NO_LOCATION,
                         "these counts make more than %g cycles; --trips takes the trip count of "
                         "one invocation of a loop, not its total",
                         MAX_CYCLES);
    for (size_t i = 0; i < plan->design->kernel_count; i++)
        counts_visit(&plan->counts[i], add_bytes, &estimate->traffic_bytes);
    warn_of_unbalanced_channels(plan);
    Result *result = scale_run(plan, in_full);
    /* The back end's text would quote the iteration counts of a reduced run. */
    if (result->bottleneck.kind == CAUSE_COMPUTE && result->sampled)
        result->bottleneck.text =
            "The pipeline takes in one iteration or work-item a cycle at best.";
    apply_memory_bound(plan, result, board_is_known);
    estimate->result = result;
    return true;
}

const Estimate *estimate_report(Arena *arena, const AocReport *report,
                                const EstimateRequest *request, Diagnostics *diags)
{
    if (report->generation == AOC_TEXT_LOG && !report->has_loop_analysis)
        return diag_fail_null(
            diags, NO_LOCATION,
            "the loops of %s are unknown, so it cannot be timed; put aoc's log with the "
            "Optimization Report in that directory",
            report->path);
    Estimate *estimate = ARENA_NEW(arena, Estimate);
    EstimatePlan plan = {arena, diags, back_annotation_make_design(arena, report), NULL, estimate};
    const char **names = ARENA_ARRAY(arena, const char *, plan.design->kernel_count + 1);
    *estimate = (Estimate){report->version, report->device, plan.design, .kernels = names};
    const AocArea *area = &report->area;
    double *metrics[] = {[AOC_ALUTS] = &estimate->aluts,
                         [AOC_FFS] = &estimate->ffs,
                         [AOC_RAMS] = &estimate->ram_blocks,
                         [AOC_DSPS] = &estimate->dsp_blocks};
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        *metrics[i] = i < area->count ? area->total[i] : NAN;
    bool board_is_known = choose_board(&plan, report, request->board);
    if (!estimate->board || !choose_clock(&plan, report, request->clock_mhz) ||
        !counts_resolve(&plan, report, request))
        return NULL;
    CompilerRequest compiler = {estimate->board->family, .report_version = report->version,
                                .board_version = estimate->board->aoc_version};
    plan.design->compiler = compiler_profile_load(arena, compiler, diags);
    if (!plan.design->compiler)
        return NULL;
    FOR_EACH (c, plan.counts, plan.design->kernel_count) {
        if (!c->runs)
            continue;
        *names++ = c->source->name;
        list_kernel_assumptions(&plan, c);
        for (size_t i = 0; i < c->kernel->site_count; i++)
            c->kernel->sites[i]->global_memory =
                locate_site(estimate->board, c->kernel->sites[i]).memory;
    }
    if (names - estimate->kernels > 1)
        diag_assume(diags, NO_LOCATION, "the kernels start together; --kernel chooses among them");
    estimate->formula = formula_format(arena, plan.design, plan.counts);
    if (estimate->unknown_count == 0 && !run_plan(&plan, request->in_full, board_is_known))
        return NULL;
    compute_block_shares(&plan);
    return estimate;
}
