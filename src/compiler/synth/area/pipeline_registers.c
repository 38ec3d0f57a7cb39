/* Counts the storage of live values: a delay line with a tap for each use within a block, a delay
 * line through each block that they cross, and an entry per work-item in each barrier. */
#include <math.h>

#include "compiler/synth/area/resource_count.h"

typedef struct {
    uint32_t cell; /* The value's source. */
    SchedulePoint at;
} Use;

/* The values that pass a point. */
typedef struct {
    double bits, values;
} Crossing;

typedef struct {
    ResourceCounter resources;
    const Circuit *circuit;
    const Signal *signals;
    /* By region, as differences from the region before. */
    Crossing *through, *entering;
} Liveness;

/* Returns the outermost loop out of which a cell is hoisted, or NULL. */
static const CircuitLoop *find_hoisting_loop(const Cell *cell)
{
    const CircuitLoop *outermost = NULL;
    bool is_pure = cell->kind == CELL_VALUE || cell->kind == CELL_PRODUCT;
    for (const CircuitLoop *loop = cell->loop; is_pure && loop && !cell_varies_in(cell, loop);
         loop = loop->parent)
        outermost = loop;
    return outermost;
}

static SchedulePoint get_region_end(const Circuit *circuit, uint32_t region)
{
    return (SchedulePoint){region, circuit->regions[region].latency_cycles};
}

static SchedulePoint get_definition_point(const Circuit *circuit, const Cell *cell)
{
    const CircuitLoop *left = find_hoisting_loop(cell);
    return left
               ? get_region_end(circuit, left->first_region - 1)
               : (SchedulePoint){cell->region, (uint32_t)(cell->scheduled.end_ticks / CYCLE_TICKS)};
}

static SchedulePoint get_use_point(const Circuit *circuit, const Edge *edge)
{
    const Cell *user = edge->to->access ? edge->to->access->leader->timed : edge->to;
    const CircuitLoop *left = find_hoisting_loop(user);
    SchedulePoint definition = get_definition_point(circuit, edge->from);
    /* The outermost loop in each of whose iterations the user needs a value from before it. */
    const CircuitLoop *passed = edge->distance ? edge->carrier : NULL;
    const CircuitLoop *loop =
        left || user->kind == CELL_CARRIED ? (left ? left : user->loop)->parent : user->loop;
    for (; !edge->distance && loop && definition.region < loop->first_region; loop = loop->parent)
        passed = loop;
    /* A value travels through a loop with its work-item. A task's loop keeps it in one register. */
    if (passed && circuit->hw->kind == KERNEL_NDRANGE)
        return get_region_end(circuit, passed->last_region);
    if (edge->distance)
        return (SchedulePoint){definition.region, definition.cycle + 1};
    if (left)
        return get_region_end(circuit, left->first_region - 1);
    if (user->loop && definition.region < user->loop->first_region)
        return (SchedulePoint){user->loop->first_region, 1};
    uint32_t cycle = (uint32_t)(user->scheduled.start_ticks / CYCLE_TICKS);
    return (SchedulePoint){user->region, cycle - MIN(cycle, edge->extra_cycles)};
}

static gint compare_uses(gconstpointer first, gconstpointer second)
{
    const Use *a = first;
    const Use *b = second;
    return a->cell != b->cell ? COMPARE(a->cell, b->cell)
                              : COMPARE(point_get_order(a->at), point_get_order(b->at));
}

static GArray *list_uses(const Circuit *circuit, const Signal *signals)
{
    GArray *uses = g_array_new(false, false, sizeof(Use));
    for (size_t i = 0; i < circuit->cell_count; i++) {
        const Cell *cell = &circuit->cells[i];
        if (!signals[i].lanes || signals[i].source != cell)
            continue;
        for (const Edge *edge = cell->inputs; edge; edge = edge->next) {
            const Cell *source = signals[edge->from - circuit->cells].source;
            if (!edge_carries_signal(edge) ||
                !source->varies) /* Launch-invariant values need no delay. */
                continue;
            Use use = {(uint32_t)(source - circuit->cells), get_use_point(circuit, edge)};
            g_array_append_val(uses, use);
        }
    }
    g_array_sort(uses, compare_uses);
    return uses;
}

static void add_crossing(Crossing *differences, uint32_t first, uint32_t end, Crossing crossing)
{
    differences[first].bits += crossing.bits;
    differences[first].values += crossing.values;
    differences[end].bits -= crossing.bits;
    differences[end].values -= crossing.values;
}

static void count_live_range(const Liveness *liveness, double bits, SchedulePoint from,
                             SchedulePoint to)
{
    if (to.region == from.region) {
        resources_add_delay(liveness->resources, bits, to.cycle - MIN(to.cycle, from.cycle));
        return;
    }
    uint32_t end_cycle = liveness->circuit->regions[from.region].latency_cycles;
    resources_add_delay(liveness->resources, bits, end_cycle - MIN(end_cycle, from.cycle));
    resources_add_delay(liveness->resources, bits, to.cycle);
    add_crossing(liveness->through, from.region + 1, to.region, (Crossing){bits, 1});
    add_crossing(liveness->entering, from.region + 1, to.region + 1, (Crossing){bits, 1});
}

static void count_live_values(const Liveness *liveness)
{
    g_autoptr(GArray) list = list_uses(liveness->circuit, liveness->signals);
    const Use *uses = (const Use *)list->data;
    SchedulePoint reached = {};
    for (guint i = 0; i < list->len; i++) {
        const Cell *cell = &liveness->circuit->cells[uses[i].cell];
        const Signal *signal = &liveness->signals[uses[i].cell];
        SchedulePoint at = uses[i].at;
        if (i == 0 || uses[i - 1].cell != uses[i].cell) {
            reached = get_definition_point(liveness->circuit, cell);
            /* A task reads a loop-carried value only at its first use. */
            if (cell->kind == CELL_CARRIED && liveness->circuit->hw->kind != KERNEL_NDRANGE &&
                at.region == reached.region)
                reached = at;
        }
        if (point_get_order(at) <= point_get_order(reached))
            continue;
        count_live_range(liveness, (double)signal->bits * signal->elements * signal->lanes, reached,
                         at);
        reached = at;
    }
}

/* The regions from `first` up to but not including `end`. */
typedef struct {
    uint32_t first, end;
} Span;

/* An array in registers belongs to its work-item, and travels through the pipeline with it. */
static void count_live_arrays(const Liveness *liveness, Arena *scratch)
{
    const Circuit *circuit = liveness->circuit;
    const HwKernel *hw = circuit->hw;
    Span *spans = ARENA_ARRAY(scratch, Span, hw->object_count);
    for (const Access *at = circuit->accesses; at < circuit->accesses_end; at++) {
        if (at->storage_class != STORAGE_CLASS_REGISTERS || !at->object)
            continue;
        Span *span = &spans[at->object->index];
        span->first = span->end ? span->first : at->cell->region;
        span->end = MAX(span->end, at->cell->region + 1);
        for (const CircuitLoop *loop = at->cell->loop; loop && loop->first_region > span->first;
             loop = loop->parent)
            span->end = MAX(span->end, loop->last_region + 1);
    }
    for (size_t i = 0; i < hw->object_count; i++) {
        double bytes = (double)hw->objects[i].bytes;
        Crossing array = {8 * bytes * circuit->design->simd_lanes,
                          bytes / (double)MAX(hw->objects[i].element_bytes, 1)};
        if (spans[i].end <= spans[i].first + 1)
            continue;
        add_crossing(liveness->through, spans[i].first + 1, spans[i].end, array);
        add_crossing(liveness->entering, spans[i].first + 1, spans[i].end, array);
    }
}

static void count_barrier(const Liveness *liveness, Cell *barrier, double bits)
{
    const DesignKernel *kernel = liveness->circuit->design;
    ResourceCounter resources = resources_select_cause(liveness->resources, AREA_BARRIERS);
    double tokens = ceil((double)kernel->max_group_items / kernel->simd_lanes);
    resources_add_part(resources, PART_BARRIER, 1);
    resources_add_part(resources, barrier->loop ? PART_REORDERING_BIT : PART_BARRIER_BIT, bits);
    resources_add_ram(resources, bits,
                      cell_apply_rule(liveness->circuit, barrier, RULE_BARRIER_GROUPS) * tokens,
                      false, 1);
}

void resources_count_live_values(ResourceCounter resources, Circuit *circuit, const Signal *signals)
{
    Liveness liveness = {
        .resources = resources,
        .circuit = circuit,
        .signals = signals,
        .through = ARENA_ARRAY(circuit->scratch, Crossing, circuit->region_count + 1),
        .entering = ARENA_ARRAY(circuit->scratch, Crossing, circuit->region_count + 1),
    };
    count_live_values(&liveness);
    if (circuit->hw->kind == KERNEL_NDRANGE)
        count_live_arrays(&liveness, circuit->scratch);
    Crossing through = {};
    double entering_bits = 0;
    for (size_t i = 0; i < circuit->region_count; i++) {
        const Region *region = &circuit->regions[i];
        through.bits += liveness.through[i].bits;
        through.values += liveness.through[i].values;
        entering_bits += liveness.entering[i].bits;
        ResourceCounter each = resources;
        each.copies *= through.values;
        if (through.values > 0)
            resources_add_delay(each, through.bits / through.values, region->latency_cycles);
        const Access *before = region->first > circuit->cells ? region->first[-1].access : NULL;
        if (before && before->op->kind == HW_BARRIER && before->cell->region + 1 == i)
            count_barrier(&liveness, before->cell, entering_bits);
        else if (circuit->hw->kind == KERNEL_NDRANGE && region->loop && region->node == 0)
            resources_add_part(resources, PART_LOOP_BIT, entering_bits);
        else
            resources_add_part(resources, PART_BLOCK_BIT, entering_bits);
    }
}
