/* Concurrency in loop nests: serial regions, private copies, max_concurrency, interleaving and
 * coalescing. */
#include "compiler/synth/recurrence.h"

static bool is_later(DesignPoint a, DesignPoint b)
{
    return a.node != b.node ? a.node > b.node : a.cycle > b.cycle;
}

ConcurrencyLimit *nest_add_limit(Circuit *circuit, CircuitLoop *loop, SchedulePoint from,
                                 SchedulePoint to, uint32_t tokens, const char *reason)
{
    ConcurrencyLimit limit = {
        .from = {circuit->regions[from.region].node, from.cycle},
        .to = {circuit->regions[to.region].node, to.cycle},
        .tokens = tokens,
        .location = loop->hw->location,
        .reason = reason,
    };
    /* Unrolling repeats a recurrence many times, to the same effect. */
    for (guint i = 0; i < loop->limits->len; i++) {
        const ConcurrencyLimit *old = &g_array_index(loop->limits, ConcurrencyLimit, i);
        if (!is_later(old->from, limit.from) && !is_later(limit.to, old->to) &&
            old->tokens <= tokens)
            return NULL;
    }
    g_array_append_val(loop->limits, limit);
    return &g_array_index(loop->limits, ConcurrencyLimit, loop->limits->len - 1);
}

void nest_coalesce(Circuit *circuit)
{
    size_t count = circuit->hw->loop_count;
    uint32_t *levels = ARENA_ARRAY(circuit->scratch, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        CircuitLoop *loop = &circuit->loops[i];
        levels[i] = MAX(levels[i], loop->hw->pragmas.coalesce_levels);
        if (levels[i] < 2 || loop->child_count == 0 || loop->hw->pragmas.disable_pipelining)
            continue;
        if (loop->child_count > 1) {
            diag_warn(circuit->diags, loop->hw->location,
                      "coalescing a loop that holds several loops is not modelled, so this one is "
                      "timed as an ordinary nest");
            continue;
        }
        loop->design->coalesced = true;
        loop[1].flattened = true; /* An only child is the next loop. */
        levels[i + 1] = levels[i] - 1;
    }
}

/* A range of a loop's body, and the inner loops in it. */
typedef struct {
    SchedulePoint from, to;
    CircuitLoop *first, *last;
    bool is_empty;
} BodyRange;

static void extend_range(const Circuit *circuit, BodyRange *range, const CircuitLoop *loop,
                         const Cell *cell)
{
    SchedulePoint from = {cell->region, (uint32_t)(cell->scheduled.start_ticks / CYCLE_TICKS)};
    SchedulePoint to = {cell->region, ticks_to_cycles(cell->scheduled.end_ticks)};
    if (cell->loop != loop) {
        CircuitLoop *inner = cell->loop;
        while (inner->parent != loop)
            inner = inner->parent;
        uint32_t before = inner->first_region - 1;
        from = (SchedulePoint){before, circuit->regions[before].latency_cycles};
        to = (SchedulePoint){inner->last_region + 1, 0};
        range->first = range->first ? MIN(range->first, inner) : inner;
        range->last = range->last ? MAX(range->last, inner) : inner;
    }
    if (range->is_empty || point_get_order(from) < point_get_order(range->from))
        range->from = from;
    if (range->is_empty || point_get_order(to) > point_get_order(range->to))
        range->to = to;
    range->is_empty = false;
}

static const char *name_loops(Circuit *circuit, const BodyRange *range)
{
    uint32_t first = range->first->hw->location.line;
    if (range->first == range->last)
        return arena_printf(circuit->scratch, "the loop on line %u", first);
    return arena_printf(circuit->scratch, "the loops on lines %u to %u", first,
                        range->last->hw->location.line);
}

static void add_reason(Circuit *circuit, CircuitLoop *loop, const char *reason)
{
    DesignLoop *design = loop->design;
    bool keeps_old = design->ii_cycles > 1 || loop->is_constrained;
    design->reason =
        keeps_old ? arena_printf(circuit->arena, "%s %s", design->reason, reason) : reason;
    loop->is_constrained = true;
}

/* Returns the carried edge of minimum distance, preferring a true dependence through memory. */
static Edge *find_critical_edge(const Recurrence *recurrence, uint32_t *min_distance)
{
    Edge *critical = NULL;
    int best = -1;
    *min_distance = UINT32_MAX;
    FOR_EACH_IN_LIST (Edge, edge, recurrence->carried) {
        int rank = edge->kind != EDGE_MEMORY ? 0 : edge->to->access->op->kind != HW_LOAD ? 1 : 2;
        if (edge->distance < *min_distance || (edge->distance == *min_distance && rank > best)) {
            critical = edge;
            best = rank;
            *min_distance = edge->distance;
        }
    }
    return critical;
}

/* In a coalesced nest, a value that the outer loop carries is an ordinary recurrence. */
static void flatten_recurrence(Circuit *circuit, CircuitLoop *loop, const Recurrence *recurrence)
{
    CircuitLoop *flat = loop;
    while (flat->design->coalesced)
        flat++;
    DesignLoop *design = flat->design;
    flat->shares_state = true;
    bool is_outer_carried = false;
    for (guint i = 0; i < recurrence->worst->len; i++)
        is_outer_carried |= ((const Edge *)recurrence->worst->pdata[i])->carrier == loop;
    if (!is_outer_carried || !design->pipelined || recurrence->ii_cycles <= design->ii_cycles ||
        flat->hw->pragmas.ii)
        return;
    design->ii_cycles = design->issue_cycles = recurrence->ii_cycles;
    design->reason = explain_cycle(circuit, loop, recurrence->worst);
    explain_lines(circuit, flat, recurrence->worst);
}

static void add_serial_region(Circuit *circuit, CircuitLoop *loop, const Recurrence *recurrence)
{
    BodyRange range = {.is_empty = true};
    FOR_EACH_IN_LIST (const Cell, cell, recurrence->cells) {
        /* Plain logic around an inner loop is moved up against it. */
        if (cell->loop != loop || cell->cycles)
            extend_range(circuit, &range, loop, cell);
    }
    if (!range.first)
        return;
    if (loop->design->coalesced && !recurrence->waits) {
        flatten_recurrence(circuit, loop, recurrence);
        return;
    }
    for (CircuitLoop *inner = range.first; inner <= range.last; inner++)
        inner->shares_state |= inner->parent == loop;
    uint32_t tokens = 0;
    Edge *edge = find_critical_edge(recurrence, &tokens);
    const char *reason =
        arena_printf(circuit->arena, "Only %u iteration%s at a time may be in %s, because %s.%s",
                     tokens, tokens == 1 ? "" : "s", name_loops(circuit, &range),
                     explain_edge(circuit, edge), explain_memory_remedy(circuit, edge));
    if (!nest_add_limit(circuit, loop, range.from, range.to, tokens, reason) ||
        loop->is_constrained)
        return;
    add_reason(circuit, loop, reason);
    if (loop->design->recurrence_count == 0) {
        g_autoptr(GPtrArray) ends = g_ptr_array_new();
        Edge back = {.to = edge->from};
        g_ptr_array_add(ends, edge);
        g_ptr_array_add(ends, &back);
        explain_lines(circuit, loop, ends);
    }
}

/* Returns one copy per inner loop of `range`, plus enough to cover its latency. */
static uint32_t compute_private_copies(const Circuit *circuit, const CircuitLoop *loop,
                                       const BodyRange *range, DesignMemory *memory)
{
    uint64_t latency = 0;
    for (uint32_t r = range->from.region; r <= range->to.region; r++)
        latency += circuit->regions[r].latency_cycles;
    uint64_t longest = 1;
    uint64_t count = 0;
    for (const CircuitLoop *inner = range->first; inner <= range->last; inner++) {
        count += inner->parent == loop;
        uint64_t trip_count = inner->trip_count ? inner->trip_count
                                                : memory_apply_rule(circuit->compiler, memory,
                                                                    RULE_PRIVATE_COPIES_TRIP_COUNT);
        longest = MAX(longest, trip_count * MAX(inner->design->ii_cycles, 1));
    }
    uint32_t max_copies = memory_apply_rule(circuit->compiler, memory, RULE_PRIVATE_COPIES_MAX);
    return (uint32_t)MIN(count + (latency + longest - 1) / longest, max_copies);
}

static void copy_array(Circuit *circuit, const HwObject *object, const BodyRange *range)
{
    CircuitLoop *loop = &circuit->loops[object->scope->index];
    DesignMemory *memory = &circuit->design->memories[circuit->memory_of[object->index]];
    uint32_t allowed = loop->hw->pragmas.max_concurrency;
    uint32_t copies = object->hints.private_copies;
    if (!loop->design->pipelined)
        return;
    if (!range->first) {
        uint32_t cycles = range->to.cycle - MIN(range->from.cycle, range->to.cycle);
        memory->private_copies = copies ? copies : MAX(1, cycles / loop->design->ii_cycles);
        if (!copies)
            return;
    } else if (!copies) {
        copies = allowed ? allowed : compute_private_copies(circuit, loop, range, memory);
    }
    memory->private_copies = allowed ? MIN(copies, allowed) : copies;
    if (allowed && copies >= allowed)
        return;
    const char *reason = arena_printf(
        circuit->arena,
        "`%s` has %u private cop%s, and each iteration needs one while it uses the array. "
        "The `private_copies` attribute sets their number.",
        memory->name, copies, copies == 1 ? "y" : "ies");
    nest_add_limit(circuit, loop, range->from, range->to, copies, reason);
    loop->design->constraints[CONSTRAINT_COPIES] = (LoopConstraint){true, memory->name, copies};
    if (object->hints.private_copies)
        add_reason(circuit, loop, reason);
}

static void copy_arrays(Circuit *circuit)
{
    const HwKernel *hw = circuit->hw;
    BodyRange *ranges = ARENA_ARRAY(circuit->scratch, BodyRange, hw->object_count);
    for (size_t i = 0; i < hw->object_count; i++)
        ranges[i].is_empty = true;
    for (const Access *access = circuit->accesses; access < circuit->accesses_end; access++) {
        if (access->storage_class != STORAGE_CLASS_RAM || !access->has_site ||
            !access->object->scope)
            continue;
        const CircuitLoop *scope = &circuit->loops[access->object->scope->index];
        if (loop_contains(scope, access->timed))
            extend_range(circuit, &ranges[access->object->index], scope, access->timed);
    }
    for (size_t i = 0; i < hw->object_count; i++)
        if (!ranges[i].is_empty)
            copy_array(circuit, &hw->objects[i], &ranges[i]);
}

static void cap_concurrency(Circuit *circuit, CircuitLoop *loop)
{
    uint32_t tokens = loop->hw->pragmas.max_concurrency;
    if (!tokens)
        return;
    const char *reason = arena_printf(
        circuit->arena, "`#pragma max_concurrency %u` admits only %u iteration%s at a time.",
        tokens, tokens, tokens == 1 ? "" : "s");
    loop->design->constraints[CONSTRAINT_CONCURRENCY] = (LoopConstraint){true, NULL, tokens};
    SchedulePoint end = {loop->last_region, circuit->regions[loop->last_region].latency_cycles};
    nest_add_limit(circuit, loop, (SchedulePoint){loop->first_region, 0}, end, tokens, reason);
    add_reason(circuit, loop, reason);
}

/* Best Practices Guide 3.4.6. */
static void interleave_invocations(Circuit *circuit, CircuitLoop *loop)
{
    DesignLoop *design = loop->design;
    const CircuitLoop *outer = loop->parent;
    uint32_t max = loop->hw->pragmas.max_interleaving;
    if (!outer || !outer->design->pipelined || loop->child_count || design->issue_cycles == 1 ||
        loop->limits->len || loop->has_channel || loop->flattened || loop->shares_state ||
        !loop->is_counted || (loop->trip_count_varies & loop_get_mask(outer)) ||
        !loop_apply_rule(circuit, loop, RULE_LOOP_INTERLEAVING))
        return;
    design->constraints[CONSTRAINT_INTERLEAVING].applies = max && max < design->issue_cycles;
    if (max == 1)
        return;
    design->invocations = max ? MIN(max, design->issue_cycles) : design->issue_cycles;
    design->reason =
        arena_printf(circuit->arena,
                     "%s Up to %u iterations of the loop on line %u share it, in its idle cycles.",
                     design->reason, design->invocations, outer->hw->location.line);
}

void nest_constrain(Circuit *circuit)
{
    for (CircuitLoop *loop = circuit->loops; loop < circuit->loops_end; loop++) {
        if (!loop->design->pipelined)
            continue;
        if (loop->design->coalesced && loop->design->ii_cycles == 1)
            loop->design->reason =
                "`#pragma loop_coalesce` makes one loop of it and its inner loop.";
        GPtrArray *all =
            loop->child_count ? recurrence_find(circuit->scratch, loop, REACH_NEST) : NULL;
        for (guint i = 0; all && i < all->len; i++)
            add_serial_region(circuit, loop, all->pdata[i]);
        cap_concurrency(circuit, loop);
    }
    copy_arrays(circuit);
    for (CircuitLoop *loop = circuit->loops; loop < circuit->loops_end; loop++)
        if (loop->design->pipelined)
            interleave_invocations(circuit, loop);
}
