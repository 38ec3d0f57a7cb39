/* ASAP scheduling of each region, twice: with the scheduled latencies, and with the minimum
 * latencies of global memory. */
#include "compiler/synth/circuit.h"

/* Execution must meet the calls of a block in program order, so none overtakes an earlier one. */
typedef struct {
    uint32_t call_cycle;    /* The start of the latest channel call. */
    uint32_t read_cycle;    /* The start of the latest call whose result later events may use. */
    GHashTable *last_calls; /* The cell of the latest call on each end of a channel. */
    bool shortest;
} CallOrder;

static uint64_t get_extra_ticks(const Edge *edge)
{
    return (uint64_t)edge->extra_cycles * CYCLE_TICKS + edge->extra_ticks;
}

static TickInterval *get_interval(Cell *cell, bool shortest)
{
    return shortest ? &cell->shortest : &cell->scheduled;
}

static uint64_t find_ready_tick(const Cell *cell, bool shortest)
{
    uint64_t ready = 0;
    for (const Edge *edge = cell->inputs; edge; edge = edge->next) {
        if (edge->distance || edge->from->region != cell->region)
            continue;
        const TickInterval *input = get_interval(edge->from, shortest);
        uint64_t at = edge_overlaps(edge) ? input->start_ticks : input->end_ticks;
        ready = MAX(ready, at + get_extra_ticks(edge));
    }
    return ready;
}

static uint32_t order_calls(const Circuit *circuit, const Access *access, uint32_t cycle,
                            CallOrder *order)
{
    const HwOp *op = access->op;
    if (access->has_slot)
        cycle = MAX(cycle, order->read_cycle);
    if (!op_is_channel_call(op))
        return cycle;
    cycle = MAX(cycle, order->call_cycle);
    Cell *last = g_hash_table_lookup(order->last_calls, op_get_channel_key(op));
    if (last && !flow_excludes(circuit, last->block, access->cell->block))
        cycle = MAX(cycle, ticks_to_cycles(get_interval(last, order->shortest)->start_ticks) + 1);
    g_hash_table_insert(order->last_calls, op_get_channel_key(op), access->cell);
    order->call_cycle = cycle;
    if (op->kind == HW_CHANNEL_READ || op->non_blocking)
        order->read_cycle = cycle;
    return cycle;
}

/* `min_starts` has the earliest start of each cell of the region, or is NULL. Returns its latency.
 */
static uint32_t schedule_cells(const Circuit *circuit, const Region *region, bool shortest,
                               const uint64_t *min_starts)
{
    g_autoptr(GHashTable) last_calls = g_hash_table_new(NULL, NULL);
    CallOrder order = {.last_calls = last_calls, .shortest = shortest};
    uint64_t latest = 0;
    for (Cell *cell = region->first; cell < region->end; cell++) {
        uint64_t start =
            MAX(find_ready_tick(cell, shortest), min_starts ? min_starts[cell - region->first] : 0);
        uint32_t cycles = shortest && cell->waits ? cell->shortest_cycles : cell->cycles;
        const Access *site = cell_get_site(cell);
        if (site)
            start =
                (uint64_t)order_calls(circuit, site, ticks_to_cycles(start), &order) * CYCLE_TICKS;
        else if (cycles || start % CYCLE_TICKS + cell->logic_ticks > CYCLE_TICKS)
            start = (uint64_t)ticks_to_cycles(start) * CYCLE_TICKS;
        uint64_t end = start + (uint64_t)cycles * CYCLE_TICKS + cell->logic_ticks;
        *get_interval(cell, shortest) = (TickInterval){start, end};
        latest = MAX(latest, end);
    }
    return MAX(1, ticks_to_cycles(latest)); /* A block ends in a register. */
}

/* A load that depends on an earlier iteration's store blocks the next iteration once it starts, so
 * it starts as late as its users allow. */
static bool starts_late(const Circuit *circuit, Cell *cell)
{
    if (!cell->waits || cell->access->op->kind != HW_LOAD)
        return false;
    for (const Edge *edge = cell->inputs; edge; edge = edge->next)
        if (edge->kind == EDGE_MEMORY && edge->carrier && edge->carrier == cell->loop)
            return cell_apply_rule(circuit, cell, RULE_LATE_DEPENDENT_LOADS);
    return false;
}

/* Returns the lower bound of each cell's start, from a backward pass. */
static uint64_t *find_min_starts(const Circuit *circuit, const Region *region, bool shortest)
{
    size_t count = (uint32_t)(region->end - region->first);
    uint64_t *min_starts = ARENA_ARRAY(circuit->scratch, uint64_t, count);
    uint64_t *deadlines = ARENA_ARRAY(circuit->scratch, uint64_t, count);
    for (size_t i = 0; i < count; i++)
        deadlines[i] = UINT64_MAX;
    for (size_t i = count; i-- > 0;) {
        Cell *cell = region->first + i;
        const TickInterval *now = get_interval(cell, shortest);
        uint64_t start = now->start_ticks;
        if (deadlines[i] != UINT64_MAX && deadlines[i] > now->end_ticks &&
            (!cell_get_site(cell) || starts_late(circuit, cell)))
            start += (deadlines[i] - now->end_ticks) / CYCLE_TICKS * CYCLE_TICKS;
        min_starts[i] = starts_late(circuit, cell) ? start : 0;
        for (const Edge *edge = cell->inputs; edge; edge = edge->next) {
            if (edge->distance || edge->from->region != cell->region)
                continue;
            uint64_t *deadline = &deadlines[edge->from - region->first];
            *deadline = MIN(*deadline, start - get_extra_ticks(edge));
        }
    }
    return min_starts;
}

static uint32_t schedule_region(const Circuit *circuit, const Region *region, bool shortest)
{
    uint32_t cycles = schedule_cells(circuit, region, shortest, NULL);
    for (Cell *cell = region->first; cell < region->end; cell++)
        if (starts_late(circuit, cell))
            return schedule_cells(circuit, region, shortest,
                                  find_min_starts(circuit, region, shortest));
    return cycles;
}

static bool has_cluster(const Region *region)
{
    for (const Cell *cell = region->first; cell < region->end; cell++)
        if (cell->cycles && !cell->waits && !(cell->access && cell->access->has_slot))
            return true;
    return false;
}

/* Stall-free operators form a cluster, which ends in a FIFO. A pipelined loop keeps its recurrences
 * inside the cluster, but a work-item passes the FIFO in every iteration. */
static uint32_t get_cluster_exit_cycles(const Circuit *circuit, const Region *region)
{
    bool has_fifo = circuit->hw->kind == KERNEL_NDRANGE && region->loop && has_cluster(region) &&
                    loop_apply_rule(circuit, region->loop, RULE_CLUSTER_EXIT_FIFO);
    return has_fifo ? loop_apply_rule(circuit, region->loop, RULE_DEEP_CHANNEL_LATENCY) : 0;
}

void schedule_regions(Circuit *circuit)
{
    FOR_EACH (region, circuit->regions, circuit->region_count) {
        uint32_t exit_cycles = get_cluster_exit_cycles(circuit, region);
        region->latency_cycles = schedule_region(circuit, region, false) + exit_cycles;
        region->shortest_latency_cycles = schedule_region(circuit, region, true) + exit_cycles;
    }
}

static void append_operator(GString *text, const Circuit *circuit, const Cell *cell)
{
    const Access *site = cell_get_site(cell);
    SourceLocation location = cell_get_location(circuit, cell);
    g_autofree char *name =
        g_strjoin(" ", cell->name, site ? circuit_get_target_name(circuit, site) : NULL, NULL);
    g_string_append_printf(text, "  %9.2f %9.2f  %-28s %s:%u\n",
                           (double)cell->scheduled.start_ticks / CYCLE_TICKS,
                           cell->cycles + (double)cell->logic_ticks / CYCLE_TICKS, name,
                           location.file ? location.file : "?", location.line);
}

/* The text of --dump-schedule: the operators of each block, in program order. */
const char *schedule_format_dump(const Circuit *circuit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < circuit->region_count; i++) {
        const Region *region = &circuit->regions[i];
        g_string_append_printf(
            text, "kernel %s, block %zu, in %s: latency %u cycles\n", circuit->hw->signature->name,
            i, region->loop ? region->loop->design->id : "no loop", region->latency_cycles);
        g_string_append(text, "      cycle   latency  operator                     location\n");
        for (const Cell *cell = region->first; cell < region->end; cell++)
            if (cell->cycles || cell->logic_ticks || cell_get_site(cell))
                append_operator(text, circuit, cell);
    }
    return arena_strdup(circuit->arena, text->str);
}
