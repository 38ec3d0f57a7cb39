/* Resolves which kernels run, and their trip counts, from the report and the options. */

#include "tools/estimate/plan.h"

double counts_get_passes(const KernelCounts *counts, const AocLoop *loop)
{
    double passes = counts->tokens;
    for (; loop; loop = loop->parent) {
        if (counts->trip_counts[loop->index] == 0)
            return 0;
        passes *= counts->trip_counts[loop->index];
    }
    return passes;
}

void counts_visit(const KernelCounts *counts,
                  void (*visit)(void *, const DesignSite *, double passes), void *context)
{
    const DesignKernel *kernel = counts->kernel;
    for (size_t i = 0; counts->runs && i <= kernel->loop_count; i++) {
        const DesignBody *body = i ? &kernel->loops[i - 1]->body : &kernel->body;
        double passes = counts_get_passes(counts, i ? counts->source->loops->pdata[i - 1] : NULL);
        FOR_EACH (node, body->nodes, body->node_count)
            for (size_t k = 0; k < node->site_count; k++)
                visit(context, node->sites[k], passes * kernel->compute_units);
    }
}

static void add_traffic(void *context, const DesignSite *site, double passes)
{
    ChannelTraffic *traffic = context;
    if (site->slot != NO_SLOT && site->kind == SITE_CHANNEL_READ)
        traffic[site->channel].reads += passes;
    else if (site->slot != NO_SLOT)
        traffic[site->channel].writes += passes;
}

ChannelTraffic *counts_sum_traffic(Arena *arena, const Design *design, const KernelCounts *counts)
{
    ChannelTraffic *traffic = ARENA_ARRAY(arena, ChannelTraffic, design->channel_count + 1);
    for (size_t i = 0; i < design->kernel_count; i++)
        counts_visit(&counts[i], add_traffic, traffic);
    return traffic;
}

static bool matches_loop(const char *name, const AocLoop *loop)
{
    const SourceLocation locations[] = {loop->location, loop->innermost};
    for (size_t i = 0; i < G_N_ELEMENTS(locations); i++) {
        g_autofree char *location =
            g_strdup_printf("%s:%u", locations[i].file ? locations[i].file : "", locations[i].line);
        if (locations[i].line && g_str_equal(aoc_get_base_name(name), location))
            return true;
    }
    return g_str_equal(name, loop->header->name);
}

static bool apply_trip_count(EstimatePlan *plan, EstimateTripCount given)
{
    bool found = false;
    const char *example = NULL;
    FOR_EACH (c, plan->counts, plan->design->kernel_count)
        for (size_t i = 0; i < c->kernel->loop_count; i++) {
            const AocLoop *loop = c->source->loops->pdata[i];
            example = example ? example : loop->header->name;
            if (!matches_loop(given.loop, loop))
                continue;
            found = true;
            c->trip_counts[i] = (double)given.trip_count;
            if (loop->unroll_factor > 1)
                diag_assume(
                    plan->diags, loop->location,
                    "%s is unrolled %u times, and --trips counts its iterations after that: "
                    "the source's count divided by %u",
                    loop->header->name, loop->unroll_factor, loop->unroll_factor);
        }
    if (!found && !example)
        return diag_fail(plan->diags, NO_LOCATION, "--trips %s: the report has no loops",
                         given.loop);
    return found || diag_fail(plan->diags, NO_LOCATION,
                              "--trips %s names no loop that became hardware; give a block such as "
                              "%s, or FILE:LINE, as `estimate` lists them",
                              given.loop, example);
}

/* Returns whether aoc generated the kernel, for profiling. */
static bool is_internal(const KernelCounts *counts)
{
    return g_str_has_prefix(counts->source->name, "Intel_Internal_");
}

static KernelCounts *find_launched_kernel(const EstimatePlan *plan, const char *name)
{
    KernelCounts *found = NULL;
    size_t count = 0;
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (c, plan->counts, plan->design->kernel_count) {
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", c->source->name);
        if (name ? g_str_equal(name, c->source->name)
                 : c->kernel->kind == KERNEL_NDRANGE && !is_internal(c)) {
            found = c;
            count++;
        }
    }
    if (count == 1)
        return found;
    if (name)
        return diag_fail_null(plan->diags, NO_LOCATION, "the report has no kernel `%s`, only %s",
                              name, names->str);
    return diag_fail_null(
        plan->diags, NO_LOCATION,
        "--global and --local must follow a --kernel unless the report has just one "
        "NDRange kernel; it has %zu among %s",
        count, names->str);
}

static bool apply_launch(EstimatePlan *plan, EstimateLaunch launch)
{
    if (!launch.kernel && !launch.global_items && !launch.group_items)
        return true;
    KernelCounts *counts = find_launched_kernel(plan, launch.kernel);
    if (!counts)
        return false;
    const DesignKernel *kernel = counts->kernel;
    counts->runs = true;
    if (!launch.global_items)
        return true;
    if (kernel->kind != KERNEL_NDRANGE)
        return diag_fail(plan->diags, NO_LOCATION,
                         "`%s` is no NDRange kernel, so it takes no --global",
                         counts->source->name);
    const uint32_t *size = counts->source->group;
    uint64_t required = (uint64_t)size[0] * size[1] * size[2];
    uint64_t group = launch.group_items ? launch.group_items : MAX(required, 1);
    if (required && group != required)
        return diag_fail(plan->diags, NO_LOCATION,
                         "`%s` requires groups of %u,%u,%u; give that as --local, or leave it out",
                         counts->source->name, size[0], size[1], size[2]);
    if (launch.global_items % group)
        return diag_fail(plan->diags, NO_LOCATION,
                         "`%s` cannot run %" G_GUINT64_FORMAT
                         " work-items in groups of %" G_GUINT64_FORMAT
                         ": a group must divide --global",
                         counts->source->name, launch.global_items, group);
    double groups_per_cu =
        ceil((double)launch.global_items / (double)group / kernel->compute_units);
    counts->tokens = ceil(groups_per_cu * (double)group / kernel->simd_lanes);
    return true;
}

/* Returns the count that an autorun kernel's channels determine: that of its endless loop, or of
 * its restarts. */
static double *find_derived_count(KernelCounts *counts)
{
    if (counts->kernel->kind != KERNEL_AUTORUN || !counts->runs)
        return NULL;
    for (size_t i = 0; i < counts->kernel->loop_count; i++)
        if (counts->kernel->loops[i]->depth == 0 && isnan(counts->trip_counts[i]))
            return &counts->trip_counts[i];
    return isnan(counts->tokens) ? &counts->tokens : NULL;
}

static bool derive_autorun_count(const EstimatePlan *plan, KernelCounts *counts)
{
    double *count = find_derived_count(counts);
    if (!count)
        return false;
    *count = 0;
    const ChannelTraffic *idle = counts_sum_traffic(plan->arena, plan->design, plan->counts);
    *count = 1;
    const ChannelTraffic *once = counts_sum_traffic(plan->arena, plan->design, plan->counts);
    *count = NAN;
    for (size_t i = 0; i < plan->design->channel_count; i++) {
        double step = (once[i].reads - once[i].writes) - (idle[i].reads - idle[i].writes);
        double needed = step != 0 ? (idle[i].writes - idle[i].reads) / step : NAN;
        if (needed > 0)
            *count = fmax(*count, ceil(needed));
    }
    if (!isnan(*count))
        diag_assume(plan->diags, counts->source->location,
                    "the autorun kernel `%s` iterates %.0f times, as its channels demand",
                    counts->source->name, *count);
    return !isnan(*count);
}

static const char *quote_argument(Arena *arena, const char *text)
{
    bool is_plain = g_regex_match_simple("^[\\w.@:+-]+\\z", text, G_REGEX_RAW, 0);
    return is_plain ? text : arena_adopt(arena, g_shell_quote(text), g_free);
}

static void list_unknowns(EstimatePlan *plan, bool includes_derived)
{
    Arena *arena = plan->arena;
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(UnknownCount));
    FOR_EACH (c, plan->counts, plan->design->kernel_count) {
        const double *derived = includes_derived ? NULL : find_derived_count(c);
        if (c->kernel->kind == KERNEL_AUTORUN && isnan(c->tokens) && includes_derived)
            c->tokens = 1;
        if (c->runs && isnan(c->tokens) && derived != &c->tokens) {
            UnknownCount unknown = {c->source->name, formula_format_symbol(arena, c, NULL),
                                    arena_printf(arena, "--kernel %s --global N",
                                                 quote_argument(arena, c->source->name)),
                                    c->source->location};
            g_array_append_val(list, unknown);
        }
        for (size_t i = 0; c->runs && i < c->kernel->loop_count; i++) {
            const DesignLoop *loop = c->kernel->loops[i];
            const AocLoop *source = c->source->loops->pdata[i];
            if (isnan(c->trip_counts[i]) && counts_get_passes(c, source->parent) == 0)
                c->trip_counts[i] = 0;
            if (!isnan(c->trip_counts[i]) || derived == &c->trip_counts[i])
                continue;
            const char *argument = quote_argument(arena, loop->block);
            UnknownCount unknown = {loop->block, formula_format_symbol(arena, c, loop),
                                    arena_printf(arena, "--trips %s=N", argument), loop->location};
            g_array_append_val(list, unknown);
        }
    }
    plan->estimate->unknowns = ARENA_FROM_ARRAY(arena, UnknownCount, list);
    plan->estimate->unknown_count = list->len;
}

static void begin_counts(EstimatePlan *plan, KernelCounts *counts, bool runs_all)
{
    const DesignKernel *kernel = counts->kernel;
    bool restarts = kernel->kind == KERNEL_AUTORUN && kernel->loop_count == 0;
    counts->runs = (runs_all && !is_internal(counts)) || kernel->kind == KERNEL_AUTORUN;
    counts->tokens = kernel->kind == KERNEL_NDRANGE || restarts ? NAN : 1;
    counts->trip_counts = ARENA_ARRAY(plan->arena, double, kernel->loop_count);
    for (size_t i = 0; i < kernel->loop_count; i++) {
        const AocLoop *loop = counts->source->loops->pdata[i];
        counts->trip_counts[i] = loop->trip_count ? (double)loop->trip_count
                                 : loop->is_call  ? 1
                                                  : NAN;
        if (loop->is_call)
            diag_assume(plan->diags, NO_LOCATION,
                        "`%s` is called once, unless --trips %s=N gives more calls",
                        counts->source->name, loop->header->name);
    }
}

bool counts_resolve(EstimatePlan *plan, const AocReport *report, const EstimateRequest *request)
{
    size_t kernel_count = plan->design->kernel_count;
    bool runs_all = true;
    for (size_t i = 0; i < request->launch_count; i++)
        runs_all &= !request->launches[i].kernel;
    plan->counts = ARENA_ARRAY(plan->arena, KernelCounts, kernel_count);
    for (size_t i = 0; i < kernel_count; i++) {
        plan->counts[i] =
            (KernelCounts){&plan->design->kernels[i], report->kernels->pdata[i], .group = i};
        begin_counts(plan, &plan->counts[i], runs_all);
    }
    for (size_t i = 0; i < request->launch_count; i++)
        if (!apply_launch(plan, request->launches[i]))
            return false;
    for (size_t i = 0; i < request->loop_count; i++)
        if (!apply_trip_count(plan, request->trip_counts[i]))
            return false;
    for (bool moved = true; moved;) {
        moved = false;
        for (size_t i = 0; i < kernel_count; i++)
            moved |= derive_autorun_count(plan, &plan->counts[i]);
    }
    list_unknowns(plan, false);
    if (plan->estimate->unknown_count == 0)
        list_unknowns(plan, true);
    return true;
}
