/* The II of each loop of a single work-item kernel, from its own recurrences, its channel calls and
 * its exit test (Best Practices Guide 3.4 and 6.1). */
#include "compiler/synth/recurrence.h"

constexpr int MAX_COMPARED_CALLS = 64;

/* The longest path to a loop's exit test. */
typedef struct {
    GPtrArray *edges; /* In order. */
    uint32_t cycles;  /* 0 if there is no such path. */
} ExitPath;

static const Cell *find_assumed(const GPtrArray *edges)
{
    for (guint i = 0; edges && i < edges->len; i++) {
        const Cell *cell = ((const Edge *)edges->pdata[i])->from;
        if (cell->is_assumed && cell->cycles)
            return cell;
    }
    return NULL;
}

static void raise_ii(Circuit *circuit, CircuitLoop *loop, uint32_t ii_cycles, const char *reason,
                     const GPtrArray *edges)
{
    if (ii_cycles <= loop->design->ii_cycles)
        return;
    loop->design->ii_cycles = ii_cycles;
    loop->design->reason = reason;
    loop->design->recurrence_count = 0;
    loop->assumed = find_assumed(edges);
    if (edges)
        explain_lines(circuit, loop, edges);
}

static SchedulePoint get_start_point(const Cell *cell)
{
    return (SchedulePoint){cell->region, ticks_to_cycles(cell->scheduled.start_ticks)};
}

static SchedulePoint extend_to_end(SchedulePoint point, const Cell *cell)
{
    SchedulePoint end = {cell->region, ticks_to_cycles(cell->scheduled.end_ticks)};
    return point_get_order(end) > point_get_order(point) ? end : point;
}

/* Limits the tokens from the first access of a path that waits for memory to the path's end. Logic
 * that merely stands after an inner loop is left out, as the compiler moves it up. */
static void limit_path(Circuit *circuit, CircuitLoop *loop, const GPtrArray *edges, uint32_t tokens,
                       const char *reason)
{
    const Cell *first = NULL;
    SchedulePoint to = {};
    for (guint i = 0; i < edges->len; i++) {
        const Cell *cell = ((const Edge *)edges->pdata[i])->from;
        if (!cell->waits)
            continue;
        if (!first || cell->region < first->region ||
            (cell->region == first->region &&
             cell->scheduled.start_ticks < first->scheduled.start_ticks))
            first = cell;
        to = extend_to_end(to, cell);
    }
    if (!first)
        return;
    for (guint i = 0; i < edges->len; i++) {
        const Cell *cell = ((const Edge *)edges->pdata[i])->from;
        if (cell->region == to.region)
            to = extend_to_end(to, cell);
    }
    nest_add_limit(circuit, loop, get_start_point(first), to, tokens, reason);
}

/* Returns the maximum iterations on a cycle at once. Each memory dependence binds separately. */
static uint32_t count_cycle_tokens(const GPtrArray *edges)
{
    uint64_t total = 0;
    uint32_t min = UINT32_MAX;
    uint32_t through_memory = 0;
    FOR_EACH_IN_LIST (const Edge, edge, edges) {
        total += edge->distance;
        if (edge->distance && edge->kind == EDGE_MEMORY) {
            through_memory++;
            min = MIN(min, edge->distance);
        }
    }
    return through_memory > 1 ? min : (uint32_t)MIN(total, UINT32_MAX);
}

static bool has_operator(const GPtrArray *edges)
{
    for (guint i = 0; i < edges->len; i++)
        if (((const Edge *)edges->pdata[i])->from->cycles)
            return true;
    return false;
}

/* A stalled call stalls its whole recurrence. Without a concurrency limit, later iterations would
 * reach the earlier calls, and send requests that depend on a pending response. */
static void limit_calls(Circuit *circuit, CircuitLoop *loop, const Recurrence *recurrence)
{
    const Cell *first = NULL, *last = NULL;
    FOR_EACH_IN_LIST (const Cell, cell, recurrence->cells) {
        if (cell->access && op_is_channel_call(cell->access->op) &&
            !cell->access->op->non_blocking) {
            first = first ? first : cell;
            last = cell;
        }
    }
    uint32_t tokens = count_cycle_tokens(recurrence->worst);
    uint64_t cycles = (uint64_t)MIN(recurrence->ii_cycles, loop->design->ii_cycles) * tokens - 1;
    if (!first || first->region != last->region || cycles == 0)
        return;
    SchedulePoint to = get_start_point(first);
    to.cycle = (uint32_t)MIN(to.cycle + cycles, circuit->regions[to.region].latency_cycles);
    SchedulePoint from = {to.region, to.cycle - (uint32_t)MIN(cycles, to.cycle)};
    ConcurrencyLimit *limit = nest_add_limit(circuit, loop, from, to, tokens,
                                             explain_cycle(circuit, loop, recurrence->worst));
    if (limit)
        limit->follows_calls = true;
}

/* Returns the II that no lengthening of the clock period could lower. */
static uint32_t apply_recurrences(Circuit *circuit, CircuitLoop *loop, GPtrArray *all)
{
    DesignLoop *design = loop->design;
    uint32_t firm_cycles = 1;
    bool waits = false;
    FOR_EACH_IN_LIST (const Recurrence, recurrence, all) {
        waits |= recurrence->waits;
        if (has_operator(recurrence->worst))
            firm_cycles = MAX(firm_cycles, recurrence->ii_cycles);
        if (!recurrence->waits && recurrence->ii_cycles <= design->ii_cycles)
            continue;
        const char *reason = explain_cycle(circuit, loop, recurrence->worst);
        raise_ii(circuit, loop, recurrence->ii_cycles, reason, recurrence->worst);
        limit_path(circuit, loop, recurrence->worst, count_cycle_tokens(recurrence->worst), reason);
    }
    const GPtrArray *fixed = waits ? recurrence_find(circuit->scratch, loop, REACH_STATIC) : all;
    for (guint i = 0; i < fixed->len; i++)
        design->issue_cycles =
            MAX(design->issue_cycles, ((const Recurrence *)fixed->pdata[i])->ii_cycles);
    return firm_cycles;
}

/* A channel moves one element a cycle. Calls in branches that exclude each other count once. */
static uint32_t apply_channel_calls(Circuit *circuit, CircuitLoop *loop)
{
    typedef struct Call {
        const Cell *cell;
        uint32_t issue_slot;
        const struct Call *previous;
    } Call;
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    const Call *busiest = NULL;
    for (const Cell *cell = loop->entry; cell < loop->exit; cell++) {
        if (cell->loop != loop || !cell->access || !op_is_channel_call(cell->access->op))
            continue;
        gpointer end = op_get_channel_key(cell->access->op);
        Call *call = ARENA_NEW(circuit->scratch, Call);
        *call = (Call){cell, 1, g_hash_table_lookup(latest, end)};
        g_hash_table_insert(latest, end, call);
        const Call *earlier = call->previous;
        for (int i = 0; earlier && i < MAX_COMPARED_CALLS; i++, earlier = earlier->previous)
            if (!flow_excludes(circuit, earlier->cell->block, cell->block))
                call->issue_slot = MAX(call->issue_slot, earlier->issue_slot + 1);
        if (!busiest || call->issue_slot > busiest->issue_slot)
            busiest = call;
    }
    if (!busiest || !busiest->previous || busiest->issue_slot == 1)
        return 1;
    const Access *call = busiest->cell->access;
    if (busiest->previous->cell->access->op->location.line == call->op->location.line)
        diag_assume(circuit->diags, call->op->location,
                    "the %u unrolled calls on channel `%s` take a cycle each; if aoc's report "
                    "shows that it widened the channel instead, the loop is faster than predicted",
                    busiest->issue_slot, circuit_get_target_name(circuit, call));
    loop->design->issue_cycles = MAX(loop->design->issue_cycles, busiest->issue_slot);
    raise_ii(circuit, loop, busiest->issue_slot,
             arena_printf(circuit->arena,
                          "An iteration makes %u calls on channel `%s` (line %u), which moves one "
                          "element a cycle. Widen its type, or use an array of channels.",
                          busiest->issue_slot, circuit_get_target_name(circuit, call),
                          call->op->location.line),
             NULL);
    return busiest->issue_slot;
}

/* Lowering converts most large fills and copies to loops. A remaining one occupies its RAM port for
 * one cycle per word, like any predicated logic whether or not its branch is taken. */
static uint32_t apply_bulk_accesses(Circuit *circuit, CircuitLoop *loop)
{
    uint32_t cycles = 1;
    for (const Cell *cell = loop->entry; cell < loop->exit; cell++) {
        if (cell->loop != loop || !cell->access || cell->access->bulk_words <= cycles)
            continue;
        cycles = cell->access->bulk_words;
        raise_ii(circuit, loop, cycles,
                 arena_printf(circuit->arena, "In each iteration, %s moves %u words, one a cycle.",
                              circuit_describe_access(circuit, cell->access), cycles),
                 NULL);
    }
    loop->design->issue_cycles = MAX(loop->design->issue_cycles, cycles);
    return cycles;
}

typedef bool IsSource(const Cell *cell, const CircuitLoop *loop);

static bool is_inner(const Cell *cell, const CircuitLoop *loop)
{
    return cell->loop != loop && (cell->varies & loop_get_mask(loop));
}

static bool is_variable_load(const Cell *cell, const CircuitLoop *loop)
{
    return cell->waits && cell_varies_in(cell, loop);
}

static bool is_channel_call(const Cell *cell, const CircuitLoop *loop)
{
    return cell->loop == loop && cell->access && op_is_channel_call(cell->access->op);
}

/* Reports give an II of 1 to a loop that reads its exit flag after a fence. */
static bool is_fence(const Cell *cell)
{
    return cell->access && cell->access->op->kind == HW_FENCE;
}

static ExitPath find_exit_path(Circuit *circuit, const CircuitLoop *loop, IsSource *is_source)
{
    typedef struct {
        uint64_t ticks; /* 0 if no source leads here. */
        const Edge *by;
    } Arrival;
    g_autoptr(Arena) scratch = arena_new();
    Arrival *arrivals = ARENA_ARRAY(scratch, Arrival, (size_t)(loop->exit - loop->entry) + 1);
    for (const Cell *cell = loop->entry + 1; cell <= loop->exit; cell++) {
        Arrival *arrival = &arrivals[cell - loop->entry];
        arrival->ticks = cell != loop->exit && is_source(cell, loop);
        for (const Edge *edge = cell->inputs; edge; edge = edge->next) {
            if (!loop_contains(loop, edge->from) || edge->carrier ||
                (is_source == is_channel_call && is_fence(edge->from)) ||
                !arrivals[edge->from - loop->entry].ticks)
                continue;
            uint64_t ticks =
                arrivals[edge->from - loop->entry].ticks + recurrence_get_edge_ticks(edge);
            if (ticks > arrival->ticks || !arrival->by)
                *arrival = (Arrival){ticks, edge};
        }
    }
    ExitPath path = {arena_new_list(circuit->scratch),
                     ticks_to_cycles(arrivals[loop->exit - loop->entry].ticks)};
    for (const Edge *edge = arrivals[loop->exit - loop->entry].by; edge;
         edge = arrivals[edge->from - loop->entry].by)
        g_ptr_array_insert(path.edges, 0, (gpointer)edge);
    if (path.cycles && has_operator(path.edges))
        path.cycles += loop_apply_rule(circuit, loop, RULE_EXIT_TEST_OVERHEAD);
    return path;
}

static const Cell *get_path_source(ExitPath path)
{
    return ((const Edge *)path.edges->pdata[0])->from;
}

/* Loads from global memory and channel calls cannot be speculated. False if the test has none. */
static bool apply_exit_side_effects(Circuit *circuit, CircuitLoop *loop)
{
    ExitPath load = find_exit_path(circuit, loop, is_variable_load);
    if (load.cycles) {
        const char *reason =
            arena_printf(circuit->arena,
                         "The exit test waits for %s, which cannot be speculated. Find the trip "
                         "count before the loop, or run to a fixed bound and ignore the rest.",
                         circuit_describe_access(circuit, get_path_source(load)->access));
        raise_ii(circuit, loop, load.cycles, reason, load.edges);
        limit_path(circuit, loop, load.edges, 1, reason);
        return true;
    }
    ExitPath call = loop->has_channel ? find_exit_path(circuit, loop, is_channel_call) : load;
    if (call.cycles <= 1)
        return call.cycles == 1;
    loop->design->issue_cycles = MAX(loop->design->issue_cycles, call.cycles);
    raise_ii(circuit, loop, call.cycles,
             arena_printf(circuit->arena,
                          "The exit test depends, through %s, on the call on channel `%s`, which "
                          "cannot be speculated.",
                          explain_path(circuit, call.edges),
                          circuit_get_target_name(circuit, get_path_source(call)->access)),
             call.edges);
    return true;
}

static void apply_exit_test(Circuit *circuit, CircuitLoop *loop)
{
    DesignLoop *design = loop->design;
    if (loop->exit_count == 0 || apply_exit_side_effects(circuit, loop))
        return;
    ExitPath path = find_exit_path(circuit, loop, cell_varies_in);
    int32_t requested = loop->hw->pragmas.speculated;
    if (requested < 0) {
        uint32_t cycles = loop_apply_rule(circuit, loop, RULE_EXIT_TEST_MIN_LATENCY);
        cycles = MAX(path.cycles, cycles);
        design->speculated = (cycles - 1) / MAX(design->ii_cycles, loop->hw->pragmas.ii);
        return;
    }
    design->speculated = (uint32_t)requested;
    uint32_t ii_cycles = (path.cycles + design->speculated) / (design->speculated + 1);
    design->constraints[CONSTRAINT_EXIT_TEST] =
        (LoopConstraint){ii_cycles > design->ii_cycles, NULL, path.cycles};
    design->issue_cycles = MAX(design->issue_cycles, ii_cycles);
    raise_ii(circuit, loop, ii_cycles,
             arena_printf(circuit->arena,
                          "The exit test takes %u cycles, through %s, and %u iterations are "
                          "speculated. `#pragma speculated_iterations %u` would hide it.",
                          path.cycles, explain_path(circuit, path.edges), design->speculated,
                          path.cycles - 1),
             path.edges);
}

static void apply_ii_pragma(Circuit *circuit, CircuitLoop *loop, uint32_t firm_cycles)
{
    DesignLoop *design = loop->design;
    uint32_t requested = loop->hw->pragmas.ii;
    if (requested == 0 || requested == design->ii_cycles)
        return;
    if (requested < firm_cycles || (requested < design->ii_cycles && loop->limits->len)) {
        diag_warn(circuit->diags, loop->hw->location,
                  "`#pragma ii %u` cannot be met with the modelled latencies, so an II of %u is "
                  "used; aoc would either lower the clock or refuse the design",
                  requested, design->ii_cycles);
        return;
    }
    design->reason =
        arena_printf(circuit->arena, "`#pragma ii %u` sets the II%s.", requested,
                     requested < design->ii_cycles ? ", at the cost of a long clock period" : "");
    design->recurrence_count = 0;
    design->ii_cycles = design->issue_cycles = requested;
}

/* Returns an inner loop whose trip count varies with the iteration of `loop`, other than a direct
 * innermost child, or NULL. Reports call it an "out-of-order inner loop". */
static const CircuitLoop *find_out_of_order_loop(const Circuit *circuit, const CircuitLoop *loop)
{
    if (loop->design->coalesced || loop->flattened)
        return NULL;
    for (const CircuitLoop *inner = loop + 1;
         inner < circuit->loops_end && loop_contains(loop, inner->exit); inner++)
        if ((inner->trip_count_varies & loop_get_mask(loop)) &&
            (inner->child_count || inner->parent != loop))
            return loop_apply_rule(circuit, loop, RULE_OUT_OF_ORDER_INNER_LOOP) ? inner : NULL;
    return NULL;
}

/* Returns the second direct inner loop that exits on a computed value, or NULL. */
static const CircuitLoop *find_second_uncounted_loop(const Circuit *circuit,
                                                     const CircuitLoop *loop)
{
    uint32_t count = 0;
    for (const CircuitLoop *inner = loop + 1;
         inner < circuit->loops_end && loop_contains(loop, inner->exit); inner++)
        if (inner->parent == loop && !inner->is_counted && !inner->has_channel &&
            inner->hw->unroll_factor <= 1 && (inner->exit->varies & loop_get_mask(loop)) &&
            ++count == 2)
            return loop_apply_rule(circuit, loop, RULE_SECOND_UNCOUNTED_LOOP) ? inner : NULL;
    return NULL;
}

static bool stop_pipelining(Circuit *circuit, CircuitLoop *loop)
{
    DesignLoop *design = loop->design;
    ExitPath path = {};
    if (loop->child_count && !loop->is_counted)
        path = find_exit_path(circuit, loop, is_inner);
    const CircuitLoop *blocking_loop = find_out_of_order_loop(circuit, loop);
    blocking_loop = blocking_loop ? blocking_loop : find_second_uncounted_loop(circuit, loop);
    if (loop->hw->pragmas.disable_pipelining) {
        design->reason = "`#pragma disable_loop_pipelining` admits one iteration at a time.";
    } else if (path.cycles) {
        design->reason = arena_printf(circuit->arena,
                                      "Its exit test depends on the inner loop on line %u, so an "
                                      "iteration cannot start until the one before has ended.",
                                      get_path_source(path)->loop->hw->location.line);
        explain_lines(circuit, loop, path.edges);
    } else if (blocking_loop) {
        design->reason = arena_printf(
            circuit->arena,
            "The trip count of the loop on line %u differs between its iterations, which could "
            "then finish out of order. Use the same bounds in every iteration.",
            blocking_loop->hw->location.line);
    } else {
        return false;
    }
    design->pipelined = false;
    design->ii_cycles = 0;
    design->mode = LOOP_SERIAL_ITERATIONS;
    return true;
}

static void pipeline_loop(Circuit *circuit, CircuitLoop *loop)
{
    DesignLoop *design = loop->design;
    design->pipelined = true;
    design->mode = LOOP_PIPELINED;
    design->ii_cycles = design->issue_cycles = design->invocations = 1;
    design->reason = "No dependence between iterations takes more than a cycle.";
    for (const Cell *phi = loop->entry + 1; phi->kind == CELL_CARRIED; phi++)
        if (phi->could_accumulate && phi->free_running)
            design->reason = arena_printf(
                circuit->arena,
                "%s is summed in the DSP block's accumulator, which takes a value every cycle.",
                circuit_format_variable(circuit, phi));
    if (stop_pipelining(circuit, loop))
        return;
    GPtrArray *recurrences = recurrence_find(circuit->scratch, loop, REACH_BODY);
    uint32_t firm_cycles = apply_recurrences(circuit, loop, recurrences);
    explain_slow_variables(circuit, loop, recurrences);
    uint32_t call_cycles = apply_channel_calls(circuit, loop);
    uint32_t bulk_cycles = apply_bulk_accesses(circuit, loop);
    apply_exit_test(circuit, loop);
    apply_ii_pragma(circuit, loop, MAX(firm_cycles, MAX(call_cycles, bulk_cycles)));
    for (guint i = 0; loop->has_channel && i < recurrences->len; i++)
        limit_calls(circuit, loop, recurrences->pdata[i]);
    if (loop->flattened)
        design->speculated = 0;
    if (loop->assumed && design->ii_cycles != loop->hw->pragmas.ii)
        diag_assume(circuit->diags, loop->hw->location,
                    "this loop's II takes %u cycles for %s, which no report for %s confirms",
                    loop->assumed->cycles, loop->assumed->name, circuit->family->title);
}

void pipeline_loops(Circuit *circuit)
{
    for (CircuitLoop *loop = circuit->loops; loop < circuit->loops_end; loop++)
        loop->logic_divisor = loop_apply_rule(circuit, loop, RULE_RECURRENCE_LOGIC_DIVISOR);
    for (CircuitLoop *loop = circuit->loops; loop < circuit->loops_end; loop++)
        pipeline_loop(circuit, loop);
}
