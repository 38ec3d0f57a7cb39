#include "runtime/range.h"

#include <stdckdint.h>
#include <string.h>

#include "runtime/launch_check.h"

#define U64 "%" G_GUINT64_FORMAT

/* A range of this size takes hours on a board. */
constexpr uint64_t MAX_WORK_ITEMS = UINT64_C(1) << 40;
/* Each work-item that waits at a barrier has a stack of its own. */
constexpr uint64_t MAX_BARRIER_ITEMS = 1 << 16;
constexpr uint64_t SEGMENT_ITEMS = 1024;

uint64_t range_count_items(const uint64_t sizes[3])
{
    uint64_t items = 1;
    for (int d = 0; d < 3; d++)
        if (ckd_mul(&items, items, sizes[d]))
            return UINT64_MAX;
    return items;
}

static char *format_sizes(const uint64_t sizes[3], uint32_t dimensions)
{
    GString *text = g_string_new(NULL);
    while (dimensions < 3 &&
           range_count_items((uint64_t[]){1, dimensions < 2 ? sizes[1] : 1, sizes[2]}) > 1)
        dimensions++;
    for (uint32_t d = 0; d < MAX(dimensions, 1); d++)
        g_string_append_printf(text, "%s" U64, d ? "," : "", sizes[d]);
    return g_string_free(text, false);
}

static bool has_barrier(const DesignBody *body)
{
    FOR_EACH (node, body->nodes, body->node_count)
        if (node->kind == NODE_BARRIER ||
            (node->kind == NODE_LOOP && has_barrier(&node->loop->body)))
            return true;
    return false;
}

static bool resolve_task(Launch *launch, Diagnostics *diags)
{
    const KernelSignature *signature = launch->kernel->signature;
    if (range_count_items(launch->global) > 1 && !launch->may_repeat_task)
        return diag_fail(diags, signature->location,
                         "`%s` is a single work-item kernel, since it reads no work-item id, so "
                         "its size can only be 1; leave out --global and --local, or run it once "
                         "for each work-item with --repeat-task",
                         signature->name);
    launch->local[0] = launch->local[1] = launch->local[2] = 1;
    return true;
}

static bool choose_group(Launch *launch, Diagnostics *diags)
{
    const KernelSignature *signature = launch->kernel->signature;
    uint64_t required[3];
    bool is_given = launch->local[0] != 0, is_required = signature->required_group[0] != 0;
    for (uint32_t d = 0; d < 3; d++) {
        required[d] = MAX(signature->required_group[d], 1);
        launch->local[d] = is_given ? MAX(launch->local[d], 1) : required[d];
    }
    if (is_required && memcmp(launch->local, required, sizeof required) != 0) {
        g_autofree char *sizes = format_sizes(required, launch->dimensions);
        return diag_fail(diags, signature->location,
                         "`%s` has reqd_work_group_size, so --local must be %s or left out",
                         signature->name, sizes);
    }
    bool grouping_matters = launch->kernel->observes_groups || launch->kernel->compute_units > 1;
    if (!is_given && !is_required && grouping_matters && range_count_items(launch->global) > 1)
        diag_assume(
            diags, signature->location,
            "work-groups of `%s` have one item, as the vendor's runtime makes them without --local",
            signature->name);
    return true;
}

static bool check_division(const Launch *launch, Diagnostics *diags)
{
    for (uint32_t d = 0; d < 3; d++) {
        uint64_t global = launch->global[d], local = launch->local[d];
        if (global % local == 0)
            continue;
        g_autofree char *sizes = format_sizes(launch->local, launch->dimensions);
        return diag_fail(
            diags, launch->kernel->signature->location,
            "the work-group size of `%s` is %s, and " U64 " does not divide the global "
            "size " U64 " in dimension %u; a global size of " U64 " would work",
            launch->kernel->signature->name, sizes, local, global, d, (global / local + 1) * local);
    }
    return true;
}

static bool check_group_size(const Launch *launch, Diagnostics *diags)
{
    const DesignKernel *kernel = launch->kernel;
    uint64_t items = range_count_items(launch->local);
    if (kernel->max_group_items && items > kernel->max_group_items)
        return diag_fail(diags, kernel->signature->location,
                         "`%s` is built for groups of at most %u work-items, not " U64 "; use a "
                         "smaller --local, or give the kernel max_work_group_size(" U64 ")",
                         kernel->signature->name, kernel->max_group_items, items, items);
    if (items > MAX_BARRIER_ITEMS && has_barrier(&kernel->body))
        return diag_fail(diags, kernel->signature->location,
                         "a work-group with a barrier may have at most " U64
                         " work-items here, not " U64,
                         MAX_BARRIER_ITEMS, items);
    return true;
}

/* As in Spector's SpMV tables, where groups of 16 cost nothing. */
static void warn_about_small_groups(const Launch *launch, Diagnostics *diags)
{
    uint64_t items = range_count_items(launch->local);
    if (launch->kernel->compute_units > 1 && items < 16 &&
        range_count_items(launch->global) / items > launch->kernel->compute_units)
        diag_warn(diags, launch->kernel->signature->location,
                  "`%s` has several compute units and groups of under 16 work-items; a real board "
                  "took 0.2 to 0.4 us more for each such group, which is not modelled",
                  launch->kernel->signature->name);
}

/* The runtime makes one group of the whole range. Segments of its rows issue the same work-items in
 * the same cycles, and let sampling skip some. */
static void split_into_row_segments(Launch *launch)
{
    launch->local[0] = MIN(launch->global[0], SEGMENT_ITEMS);
    launch->local[1] = launch->local[2] = 1;
    while (launch->global[0] % launch->local[0] != 0)
        launch->local[0]--;
}

bool range_resolve(Launch *launch, Diagnostics *diags)
{
    const DesignKernel *kernel = launch->kernel;
    const KernelSignature *signature = kernel->signature;
    for (uint32_t d = launch->dimensions; d < 3; d++)
        launch->global[d] = 1;
    if (range_count_items(launch->global) == 0 ||
        range_count_items(launch->global) > MAX_WORK_ITEMS)
        return diag_fail(diags, signature->location,
                         "a launch of `%s` must have 1 to 2^40 work-items", signature->name);
    if (launch_check(launch, diags) != LAUNCH_ACCEPTED)
        return false;
    if (kernel->kind != KERNEL_NDRANGE)
        return resolve_task(launch, diags);
    if (launch->dimensions == 0)
        diag_warn(diags, signature->location,
                  "`%s` is an NDRange kernel, and without --global it runs as one work-item",
                  signature->name);
    if (!choose_group(launch, diags) || !check_division(launch, diags) ||
        !check_group_size(launch, diags))
        return false;
    warn_about_small_groups(launch, diags);
    if (!kernel->observes_groups && kernel->compute_units == 1 && !signature->required_group[0])
        split_into_row_segments(launch);
    return true;
}
