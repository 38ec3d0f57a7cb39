/* The engine takes time for each iteration. So a long run is timed at three reduced sizes, and the
 * line through those times against the closed form is followed out to the real size. Where the
 * closed form is right but for a constant, as it is for a nest of loops, this is exact. */
#include "tools/estimate/plan.h"

/* Tokens times nodes, in the largest run of all groups together. */
constexpr int BUDGET_STEPS = 1 << 18;
constexpr int MIN_TRIP_COUNT = 4; /* Enough to show a loop's steady state. */
constexpr int SHALLOW_DEPTH = 16; /* Up to this depth, a channel only covers latencies. */
constexpr int SIZES = 3;

typedef struct {
    const Result *result;
    double scale; /* The closed form's cycles. */
} ScaledRun;

/* Divides the passes through each innermost loop by about `factor`, outer loops first. */
static void reduce_body(KernelCounts *counts, const DesignBody *body, double factor,
                        double min_count)
{
    for (size_t i = 1; i < body->node_count; i += 2) {
        const DesignLoop *loop = body->nodes[i].loop;
        double full = counts->trip_counts[loop->index], batch = 1;
        for (size_t k = 1; counts->kernel->kind != KERNEL_NDRANGE && k < loop->body.node_count;
             k += 2)
            batch = MAX(batch, loop->body.nodes[k].loop->invocations);
        double kept = MIN(full, MAX(min_count > 1 ? min_count * batch : 1, ceil(full / factor)));
        counts->trip_counts[loop->index] = kept;
        reduce_body(counts, &loop->body, full > 0 ? MAX(factor * kept / full, 1) : 1, min_count);
    }
}

static KernelCounts *reduce_counts(Arena *arena, const EstimatePlan *plan, size_t group,
                                   double factor, double min_count)
{
    size_t count = plan->design->kernel_count;
    KernelCounts *all = arena_copy(arena, plan->counts, count, sizeof *all);
    FOR_EACH (c, all, count) {
        double full = c->tokens;
        c->runs &= c->group == group;
        if (!c->runs)
            continue;
        c->trip_counts = arena_copy(arena, c->trip_counts, c->kernel->loop_count, sizeof(double));
        c->tokens = MIN(full, MAX(min_count, ceil(full / factor)));
        reduce_body(c, &c->kernel->body, MAX(factor * c->tokens / full, 1), min_count);
    }
    return all;
}

static double count_steps(const Design *design, const KernelCounts *counts)
{
    double steps = 0;
    FOR_EACH (c, counts, design->kernel_count)
        for (size_t i = 0; c->runs && i <= c->kernel->loop_count; i++) {
            const DesignBody *body = i ? &c->kernel->loops[i - 1]->body : &c->kernel->body;
            steps += counts_get_passes(c, i ? c->source->loops->pdata[i - 1] : NULL) *
                     c->kernel->compute_units * (2.0 + body->slot_count);
        }
    return steps;
}

/* A channel that buffers a burst must shrink with the burst. */
static const Design *reduce_depths(const EstimatePlan *plan, const KernelCounts *reduced)
{
    Design *design = arena_copy(plan->arena, plan->design, 1, sizeof *design);
    design->channels =
        arena_copy(plan->arena, design->channels, design->channel_count, sizeof(DesignChannel));
    for (size_t k = 0; k < design->kernel_count; k++)
        for (size_t i = 0; reduced[k].runs && i < reduced[k].kernel->loop_count; i++) {
            const DesignNode *block = reduced[k].kernel->loops[i]->body.nodes;
            double kept = reduced[k].trip_counts[i] / MAX(plan->counts[k].trip_counts[i], 1);
            for (size_t s = 0; s < block->site_count; s++) {
                if (block->sites[s]->slot == NO_SLOT)
                    continue;
                DesignChannel *channel = &design->channels[block->sites[s]->channel];
                double depth = MAX(ceil(channel->declared_depth * kept), SHALLOW_DEPTH);
                channel->depth = (uint32_t)MIN(channel->depth, depth);
            }
        }
    return design;
}

static ScaledRun take_sample(const EstimatePlan *plan, const KernelCounts *counts, bool *coupled)
{
    const Design *design = reduce_depths(plan, counts);
    const Result *result = replay_run(plan, design, counts, *coupled);
    if (result->status != RUN_OK) {
        diag_warn(plan->diags, result->failure.location,
                  "if channel calls are spread evenly the kernels deadlock, so some calls must be "
                  "conditional, or a trip count wrong; the kernels are timed as if their channels "
                  "never held them up");
        *coupled = false;
        result = replay_run(plan, design, counts, false);
    }
    return (ScaledRun){result, formula_evaluate(design, counts)};
}

/* Returns how many there are, largest first: one if the run is in full. */
static size_t take_samples(const EstimatePlan *plan, size_t group, double budget,
                           ScaledRun samples[SIZES])
{
    double factor = 1, min_count = MIN_TRIP_COUNT;
    while (min_count > 1 &&
           count_steps(plan->design, reduce_counts(plan->arena, plan, group, INFINITY, min_count)) >
               budget / 4)
        min_count /= 2;
    while (factor < 1e19 && count_steps(plan->design, reduce_counts(plan->arena, plan, group,
                                                                    factor, min_count)) > budget)
        factor *= 2;
    size_t count = factor > 1 ? SIZES : 1;
    for (bool coupled = true, was = false; coupled != was;) {
        was = coupled;
        for (size_t i = 0; i < count; i++)
            samples[i] = take_sample(
                plan, reduce_counts(plan->arena, plan, group, ldexp(factor, (int)i), min_count),
                &coupled);
    }
    return count;
}

/* The value at `scale` of what is `a` in the first sample and `b` in the second. */
static double extrapolate_counts(const ScaledRun *samples, double a, double b, double scale)
{
    double run = samples[0].scale - samples[1].scale;
    if (run <= samples[0].scale / 8)
        return scale == samples[0].scale ? a : a * scale / MAX(samples[0].scale, 1);
    return MAX(a + (a - b) / run * (scale - samples[0].scale), 0);
}

static void fill_kernel(const EstimatePlan *plan, const KernelCounts *counts, KernelResult *result,
                        double cycles, const double causes[CAUSE_COUNT])
{
    const DesignKernel *kernel = counts->kernel;
    *result = (KernelResult){
        .name = kernel->signature->name,
        .kind = kernel->kind,
        .kernel = kernel,
        .cycles = (uint64_t)round(cycles),
        .work_items = (uint64_t)(counts->tokens * kernel->simd_lanes * kernel->compute_units),
        .loops = ARENA_ARRAY(plan->arena, LoopResult, kernel->loop_count),
        .sites = ARENA_ARRAY(plan->arena, SiteResult, kernel->site_count),
    };
    result->ideal_memory_cycles = result->breakdown[CAUSE_COMPUTE] = result->cycles;
    for (Cause cause = CAUSE_COMPUTE + 1; cause < CAUSE_COUNT; cause++) {
        result->breakdown[cause] =
            MIN((uint64_t)round(causes[cause]), result->breakdown[CAUSE_COMPUTE]);
        result->breakdown[CAUSE_COMPUTE] -= result->breakdown[cause];
    }
    for (size_t i = 0; i < kernel->loop_count; i++) {
        const AocLoop *loop = counts->source->loops->pdata[i];
        result->loops[i] = (LoopResult){
            (uint64_t)(counts_get_passes(counts, loop) * kernel->compute_units),
            (uint64_t)(counts_get_passes(counts, loop->parent) * kernel->compute_units)};
    }
}

/* Fills in the results of the group's kernels. Returns an error bound in cycles. */
static double run_group(const EstimatePlan *plan, size_t group, double budget, Result *result)
{
    ScaledRun samples[SIZES];
    size_t count = take_samples(plan, group, budget, samples);
    for (size_t i = count; i < SIZES; i++)
        samples[i] = samples[0];
    const KernelCounts *full = reduce_counts(plan->arena, plan, group, 1, 1);
    const Result *large = samples[0].result, *medium = samples[1].result;
    double scale = formula_evaluate(plan->design, full);
    double cycles =
        extrapolate_counts(samples, (double)large->cycles, (double)medium->cycles, scale);
    double other = extrapolate_counts(samples + 1, (double)medium->cycles,
                                      (double)samples[2].result->cycles, scale);
    /* Work-items iterate in batches, whose rounding makes the time non-linear. */
    if (large->kernel_count == 1 && large->kernels->kernel->kind == KERNEL_NDRANGE) {
        double on_line = cycles,
               in_proportion = scale * (double)large->cycles / MAX(samples[0].scale, 1);
        cycles = scale + (double)large->cycles - samples[0].scale;
        other = fabs(on_line - cycles) < fabs(in_proportion - cycles) ? on_line : in_proportion;
    }
    cycles = MAX(cycles, count > 1 ? scale : 0);
    for (size_t i = 0, slot = 0, member = 0; i < plan->design->kernel_count;
         slot += plan->counts[i++].runs) {
        if (!full[i].runs)
            continue;
        const KernelResult *a = &large->kernels[member], *b = &medium->kernels[member++];
        double causes[CAUSE_COUNT];
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
            causes[cause] = extrapolate_counts(samples, (double)a->breakdown[cause],
                                               (double)b->breakdown[cause], scale);
        double own = extrapolate_counts(samples, (double)a->cycles, (double)b->cycles, scale);
        fill_kernel(plan, &full[i], &result->kernels[slot],
                    a->cycles == large->cycles ? cycles : MIN(own, cycles), causes);
    }
    for (size_t i = 0; i < plan->design->channel_count; i++)
        if (large->channels[i].writes)
            result->channels[i] = large->channels[i];
    if (cycles >= (double)result->cycles) {
        result->cycles = (uint64_t)round(cycles);
        result->bottleneck = large->bottleneck;
    }
    result->sampled |= count > 1;
    return count > 1 ? fabs(other - cycles) : 0;
}

/* Returns how many groups there are. */
static size_t join_groups(const EstimatePlan *plan)
{
    size_t kernel_count = plan->design->kernel_count, groups = 0;
    const KernelCounts **users =
        ARENA_ARRAY(plan->arena, const KernelCounts *, plan->design->channel_count + 1);
    FOR_EACH (c, plan->counts, kernel_count) {
        groups += c->runs;
        for (size_t i = 0; c->runs && i < c->kernel->site_count; i++) {
            const DesignSite *site = c->kernel->sites[i];
            if (site->slot == NO_SLOT)
                continue;
            size_t from = c->group, to = users[site->channel] ? users[site->channel]->group : from;
            users[site->channel] = c;
            groups -= from != to;
            for (size_t k = 0; from != to && k < kernel_count; k++)
                plan->counts[k].group = plan->counts[k].group == from ? to : plan->counts[k].group;
        }
    }
    return groups;
}

Result *scale_run(const EstimatePlan *plan, bool in_full)
{
    const Design *design = plan->design;
    Result *result = ARENA_NEW(plan->arena, Result);
    *result = (Result){.design = design,
                       .board = plan->estimate->board,
                       .clock_mhz = plan->estimate->clock_mhz,
                       .launch_overhead_ms = plan->estimate->board->launch_overhead_ms,
                       .kernels = ARENA_ARRAY(plan->arena, KernelResult, design->kernel_count),
                       .channels = ARENA_ARRAY(plan->arena, ChannelResult, design->channel_count),
                       .channel_count = design->channel_count,
                       .printed = ""};
    double groups = (double)join_groups(plan), error_cycles = 0;
    for (size_t i = 0; i < design->kernel_count; i++) {
        result->kernel_count += plan->counts[i].runs;
        if (plan->counts[i].runs && plan->counts[i].group == i)
            error_cycles =
                fmax(error_cycles,
                     run_group(plan, i, in_full ? INFINITY : BUDGET_STEPS / groups, result));
    }
    result->sample_error_pct = 100 * error_cycles / (double)MAX(result->cycles, 1);
    result->has_ideal = true;
    result->ideal_memory_cycles = result->cycles;
    const ChannelTraffic *traffic = counts_sum_traffic(plan->arena, design, plan->counts);
    for (size_t i = 0; i < design->channel_count; i++) {
        result->channels[i].name = design->channels[i].name;
        result->channels[i].writes = result->channels[i].reads =
            (uint64_t)MIN(traffic[i].writes, traffic[i].reads);
    }
    return result;
}
