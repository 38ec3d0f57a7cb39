/* Turns the scheduled regions into the Design's bodies, and numbers the sites and their slots. */
#include "compiler/synth/circuit.h"

typedef struct {
    Circuit *circuit;
    EventMap *events;
    GPtrArray *sites;
    GHashTable *numbers; /* Site counts by id prefix. */
} Assembler;

static const char *make_site_id(Assembler *assembler, SiteKind kind)
{
    static const char *const prefixes[] = {
        [SITE_GLOBAL_LOAD] = "load",     [SITE_GLOBAL_STORE] = "store",
        [SITE_GLOBAL_ATOMIC] = "atomic", [SITE_LOCAL_LOAD] = "load",
        [SITE_LOCAL_STORE] = "store",    [SITE_LOCAL_ATOMIC] = "atomic",
        [SITE_CHANNEL_READ] = "read",    [SITE_CHANNEL_WRITE] = "write",
        [SITE_PRINTF] = "printf",
    };
    const char *prefix = prefixes[kind];
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(assembler->numbers, prefix)) + 1;
    g_hash_table_insert(assembler->numbers, (gpointer)prefix, GUINT_TO_POINTER(number));
    return arena_printf(assembler->circuit->arena, "%s%u", prefix, number);
}

static void add_sites(Assembler *assembler, Access *access, DesignBody *body)
{
    const Cell *cell = access->timed;
    DesignSite *common = &access->site;
    common->start_cycle = ticks_to_cycles(cell->scheduled.start_ticks);
    common->latency_cycles = cell->cycles;
    common->rules = cell->rules | access->cell->rules;
    common->shortest_start_cycle = ticks_to_cycles(cell->shortest.start_ticks);
    common->shortest_latency_cycles = cell->waits ? cell->shortest_cycles : cell->cycles;
    common->slot = access->has_slot ? body->slot_count : NO_SLOT;
    for (uint32_t lane = 0; lane < access->copies; lane++) {
        DesignSite *site = arena_copy(assembler->circuit->arena, common, 1, sizeof *common);
        site->id = make_site_id(assembler, site->kind);
        site->index = assembler->sites->len;
        if (access->has_slot)
            site->slot = body->slot_count++;
        g_ptr_array_add(assembler->sites, site);
    }
}

static OpEvent make_event(const Access *access)
{
    const Access *leader = access->leader;
    bool is_implied = access != leader && access->cell->block == leader->cell->block;
    if (!leader->has_slot || is_implied)
        return (OpEvent){.slot = NO_SLOT};
    return (OpEvent){
        .slot = leader->site.slot,
        .lane_slots = leader->copies > 1,
        .offset_bytes = access->address.constant - leader->start.constant,
        .lane_stride_bytes = leader->copies > 1 ? 0 : leader->lane_stride_bytes,
    };
}

static void add_barrier(Assembler *assembler, const HwOp *op, DesignBody *body, DesignNode *node)
{
    uint32_t cycles =
        compiler_apply_rule(assembler->circuit->compiler, RULE_BARRIER_LATENCY, op->location, NULL);
    *node = (DesignNode){.kind = NODE_BARRIER,
                         .location = op->location,
                         .latency_cycles = cycles,
                         .shortest_latency_cycles = cycles,
                         .slot = body->slot_count++};
    assembler->events->ops[op->index].slot = node->slot;
}

static void add_block(Assembler *assembler, const Region *region, DesignBody *body)
{
    Circuit *circuit = assembler->circuit;
    DesignNode *node = &body->nodes[region->node];
    guint first_site = assembler->sites->len;
    for (const Cell *cell = region->first; cell < region->end; cell++) {
        Access *access = cell->access;
        if (!node->location.line && cell->value)
            node->location = cell_get_location(circuit, cell);
        if (!access && region->loop)
            region->loop->design->rules |= cell->rules;
        if (!access)
            continue;
        if (access->has_site)
            add_sites(assembler, access, body);
        assembler->events->ops[access->op->index] = make_event(access);
        if (access->op->kind == HW_BARRIER)
            add_barrier(assembler, access->op, body, node + 1);
    }
    if (!node->location.line)
        node->location =
            region->loop ? region->loop->hw->location : circuit->hw->signature->location;
    node->kind = NODE_BLOCK;
    node->slot = NO_SLOT;
    node->latency_cycles = region->latency_cycles;
    node->shortest_latency_cycles = region->shortest_latency_cycles;
    node->site_count = assembler->sites->len - first_site;
    node->sites = ARENA_ARRAY(circuit->arena, DesignSite *, node->site_count);
    for (size_t i = 0; i < node->site_count; i++)
        node->sites[i] = assembler->sites->pdata[first_site + i];
}

static void add_nodes(Circuit *circuit, DesignBody *body, uint32_t last_region)
{
    body->node_count = circuit->regions[last_region].node + 1;
    body->nodes = ARENA_ARRAY(circuit->arena, DesignNode, body->node_count);
}

static DesignBody *get_body(const Circuit *circuit, const CircuitLoop *loop)
{
    return loop ? &loop->design->body : &circuit->design->body;
}

static void add_loop(Circuit *circuit, const CircuitLoop *loop)
{
    DesignLoop *design = loop->design;
    design->index = loop->hw->index;
    design->id = arena_printf(circuit->arena, "loop%u", design->index + 1);
    design->depth = loop->hw->depth;
    design->location = loop->hw->location;
    design->unroll_factor = MAX(loop->hw->unroll_factor, 1);
    design->body.limit_count = loop->limits->len;
    design->body.limits = ARENA_FROM_ARRAY(circuit->arena, ConcurrencyLimit, loop->limits);
    add_nodes(circuit, &design->body, loop->last_region);
    circuit->design->loops[design->index] = design;

    DesignBody *outer = get_body(circuit, loop->parent);
    outer->nodes[circuit->regions[loop->first_region - 1].node + 1] =
        (DesignNode){.kind = NODE_LOOP,
                     .location = design->location,
                     .loop = design,
                     .slot = outer->slot_count++};
}

static uint32_t sum_latency(const DesignBody *body)
{
    uint64_t cycles = 0;
    FOR_EACH (node, body->nodes, body->node_count)
        cycles += node->loop ? node->loop->latency_cycles : node->latency_cycles;
    return (uint32_t)MIN(cycles, UINT32_MAX);
}

void body_assemble(Circuit *circuit, EventMap *events)
{
    DesignKernel *design = circuit->design;
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    Assembler assembler = {circuit, events, sites, numbers};
    events->ops = ARENA_ARRAY(circuit->arena, OpEvent, circuit->hw->op_count);
    design->loop_count = circuit->hw->loop_count;
    design->loops = ARENA_ARRAY(circuit->arena, DesignLoop *, design->loop_count);
    add_nodes(circuit, &design->body, (uint32_t)circuit->region_count - 1);
    FOR_EACH (region, circuit->regions, circuit->region_count) {
        if (region->loop && region->node == 0)
            add_loop(circuit, region->loop);
        add_block(&assembler, region, get_body(circuit, region->loop));
    }
    design->site_count = sites->len;
    design->sites = arena_copy(circuit->arena, sites->pdata, sites->len, sizeof(DesignSite *));
    for (size_t i = design->loop_count; i-- > 0;)
        design->loops[i]->latency_cycles = sum_latency(&design->loops[i]->body);
}
