/* Lays out each RAM so that every access has a port of its own, if that can be proved.
 *
 * A copy of a bank has a read port and a write port, or four ports if it is double-pumped. Copies
 * add read ports only, since every write goes to all of them (Best Practices Guide 3.3 and 8.5). */
#include <math.h>

#include "compiler/synth/circuit.h"

constexpr int MAX_BANKS = 256;
constexpr int MAX_WORD_BYTES = 1024;
constexpr int PUMPED_PORTS = 4;

typedef struct {
    const Access *access;
    int64_t offset_bytes;
    uint64_t step_bytes; /* The address is the offset plus a multiple of this power of two. */
    uint32_t part;       /* Parts of an array that no access spans are separate memories. */
    uint32_t phase;      /* Different phases of a task never run at the same time. */
} Port;

typedef struct {
    uint32_t banks, word_bytes, shift;
    bool shares_ports; /* Between phases. */
    bool double_pumped;
    uint32_t reads, writes; /* Per cycle, at the busiest bank. */
    uint32_t replicates;    /* 0 if the ports do not suffice. */
} Layout;

typedef struct {
    Circuit *circuit;
    const HwMemoryHints *hints;
    DesignMemory *memory;
    GArray *ports;
    uint32_t parts;
    uint32_t narrowest_bytes, widest_bytes;
    bool has_atomic;
} Ram;

static uint32_t apply_rule(const Ram *ram, Rule rule)
{
    return memory_apply_rule(ram->circuit->compiler, ram->memory, rule);
}

static uint32_t get_phase(const Circuit *circuit, const Cell *cell)
{
    const CircuitLoop *loop = cell->loop;
    if (circuit->hw->kind == KERNEL_NDRANGE)
        return 0;
    while (loop && loop->parent)
        loop = loop->parent;
    return loop ? loop->first_region : cell->region;
}

bool ram_is_bulk(const Circuit *circuit, const Access *access)
{
    return access->span_bytes > MAX_WORD_BYTES ||
           (LLVMIsACallInst(access->op->instruction) &&
            access->op->bytes > cell_apply_rule(circuit, access->cell, RULE_PARALLEL_COPY_BYTES));
}

static void add_ports(Ram *ram, const Access *access)
{
    Circuit *circuit = ram->circuit;
    if (ram_is_bulk(circuit, access))
        return;
    uint32_t bytes = (uint32_t)round_up_to_power_of_two(access->span_bytes);
    ram->narrowest_bytes = ram->ports->len ? MIN(ram->narrowest_bytes, bytes) : bytes;
    ram->widest_bytes = MAX(ram->widest_bytes, bytes);
    ram->has_atomic |= access->op->kind == HW_ATOMIC;
    for (uint32_t lane = 0; lane < access->copies; lane++) {
        Port port = {.access = access,
                     .offset_bytes = access->start.constant,
                     .step_bytes = form_get_alignment(circuit, access->start.form),
                     .phase = get_phase(circuit, access->cell)};
        if (access->lane_stride_known)
            port.offset_bytes += access->lane_stride_bytes * lane;
        else if (access->copies > 1)
            port.step_bytes = MAX(1, port.step_bytes / access->copies);
        g_array_append_val(ram->ports, port);
    }
}

static gint compare_extents(gconstpointer first, gconstpointer second)
{
    double a = ((const Port *)first)->access->extent.low;
    double b = ((const Port *)second)->access->extent.low;
    return COMPARE(a, b);
}

static gint compare_partitions(gconstpointer first, gconstpointer second)
{
    const Port *a = first;
    const Port *b = second;
    return a->part != b->part ? COMPARE(a->part, b->part) : COMPARE(a->phase, b->phase);
}

static void find_parts(Ram *ram)
{
    bool is_laid_out = ram->hints->banks || ram->hints->bank_bit_count;
    g_array_sort(ram->ports, compare_extents);
    double reached = -INFINITY;
    for (guint i = 0; i < ram->ports->len; i++) {
        Port *port = &g_array_index(ram->ports, Port, i);
        if (i == 0 || (!is_laid_out && port->access->extent.low > reached &&
                       apply_rule(ram, RULE_RAM_PARTITIONING)))
            ram->parts++;
        port->part = ram->parts;
        reached = MAX(reached, port->access->extent.high);
    }
    g_array_sort(ram->ports, compare_partitions);
}

/* The step by which a port changes stripes. Terms that only move within one, as the x of t[y][x]
 * does within a row, do not count. */
static uint64_t get_stripe_step(const Ram *ram, const Port *port, uint64_t stripe)
{
    const Access *access = port->access;
    const Form *form = access->start.form;
    double within = (double)((uint64_t)port->offset_bytes % stripe);
    Range inner = {within, within + (double)access->span_bytes};
    uint64_t step = UINT64_C(1) << 40;
    FOR_EACH (term, form->terms, form->term_count) {
        uint64_t own = form_get_alignment(ram->circuit, &(Form){.term_count = 1, .terms = term});
        if (own >= stripe) {
            step = MIN(step, own);
            continue;
        }
        Range range = term_get_range(term, (double)term->coefficient);
        inner = (Range){inner.low + range.low, inner.high + range.high};
    }
    bool is_known = access->copies == 1 || access->lane_stride_known;
    return is_known && inner.low >= 0 && inner.high <= (double)stripe ? step : port->step_bytes;
}

/* Adds to each bank the requests that the port may send it in one cycle. */
static void count_requests(const Ram *ram, const Layout *layout, const Port *port,
                           uint32_t *requests)
{
    Range extent = port->access->extent;
    uint64_t words = (port->access->span_bytes + layout->word_bytes - 1) / layout->word_bytes;
    uint64_t stripe = UINT64_C(1) << layout->shift;
    uint64_t first = (uint64_t)port->offset_bytes >> layout->shift;
    uint64_t period = get_stripe_step(ram, port, stripe) >> layout->shift;
    period = CLAMP(period, 1, layout->banks);
    if (extent.low >= 0 && extent.high < 0x1p40 &&
        (uint64_t)extent.low / stripe == (uint64_t)extent.high / stripe) {
        first = (uint64_t)extent.low / stripe;
        period = layout->banks;
    }
    uint64_t stripes = (port->access->span_bytes + stripe - 1) / stripe;
    uint64_t banks = MIN(stripes, layout->banks);
    uint32_t each = (uint32_t)((words + banks - 1) / banks);
    for (uint64_t k = 0; k < MIN(stripes, period); k++)
        for (uint64_t bank = (first + k) % period; bank < layout->banks; bank += period)
            requests[bank] += each;
}

static void count_ports(const Ram *ram, Layout *layout)
{
    uint32_t reads[MAX_BANKS] = {};
    uint32_t writes[MAX_BANKS] = {};
    const Port *ports = (const Port *)ram->ports->data;
    for (guint i = 0; i < ram->ports->len; i++) {
        if (ports[i].access->op->kind != HW_STORE)
            count_requests(ram, layout, &ports[i], reads);
        if (access_writes(ports[i].access))
            count_requests(ram, layout, &ports[i], writes);
        if (i + 1 < ram->ports->len && ports[i + 1].part == ports[i].part &&
            (!layout->shares_ports || ports[i + 1].phase == ports[i].phase))
            continue;
        for (uint32_t bank = 0; bank < layout->banks; bank++) {
            layout->reads = MAX(layout->reads, reads[bank]);
            layout->writes = MAX(layout->writes, writes[bank]);
            reads[bank] = writes[bank] = 0;
        }
    }
}

static uint32_t count_replicates(const Ram *ram, const Layout *layout, bool double_pumped)
{
    const HwMemoryHints *hints = ram->hints;
    if (layout->writes > (double_pumped ? PUMPED_PORTS - 1 : 1) || ram->has_atomic ||
        (hints->write_ports && layout->writes > hints->write_ports) ||
        (hints->read_ports && layout->reads > hints->read_ports))
        return 0;
    uint32_t read_ports = double_pumped ? PUMPED_PORTS - MAX(layout->writes, 1) : 1;
    uint32_t replicates = MAX(1, (layout->reads + read_ports - 1) / read_ports);
    return hints->max_replicates && replicates > hints->max_replicates ? 0 : replicates;
}

static void provide_ports(const Ram *ram, Layout *layout, bool may_pump)
{
    uint32_t single = ram->hints->double_pump ? 0 : count_replicates(ram, layout, false);
    uint32_t pumped = may_pump ? count_replicates(ram, layout, true) : 0;
    layout->double_pumped = may_pump && (!single || (pumped && pumped < single));
    layout->replicates = layout->double_pumped ? pumped : single;
}

static bool is_better(const Layout *a, const Layout *b)
{
    if (!a->replicates != !b->replicates)
        return a->replicates != 0;
    if (!a->replicates)
        return a->reads + a->writes < b->reads + b->writes;
    if (a->replicates != b->replicates)
        return a->replicates < b->replicates;
    return !a->double_pumped && b->double_pumped;
}

static Layout find_best_layout(const Ram *ram, bool shares_ports, bool may_pump)
{
    const HwMemoryHints *hints = ram->hints;
    uint32_t requested_banks =
        hints->bank_bit_count ? 1U << MIN(hints->bank_bit_count, 8) : hints->banks;
    requested_banks =
        (uint32_t)MIN(requested_banks ? round_up_to_power_of_two(requested_banks) : 0, MAX_BANKS);
    uint32_t lowest_bit = hints->bank_bit_count ? 30 : 0;
    for (size_t i = 0; i < hints->bank_bit_count; i++)
        lowest_bit = MIN(lowest_bit, hints->bank_bits[i]);
    uint32_t widest = hints->bank_width_bytes ? hints->bank_width_bytes : ram->widest_bytes;
    uint32_t narrowest = hints->bank_width_bytes ? widest : ram->narrowest_bytes;

    Layout best = {};
    for (uint32_t word = widest; word >= narrowest; word /= 2) {
        uint64_t max_banks = MIN(round_up_to_power_of_two(ram->memory->bytes / word), MAX_BANKS);
        for (uint32_t banks = MAX(requested_banks, 1);
             banks <= (requested_banks ? requested_banks : max_banks); banks *= 2) {
            Layout layout = {.banks = banks,
                             .word_bytes = word,
                             .shift = g_bit_storage(word) - 1 + lowest_bit,
                             .shares_ports = shares_ports};
            count_ports(ram, &layout);
            provide_ports(ram, &layout, may_pump);
            if (!best.banks || is_better(&layout, &best))
                best = layout;
            if (best.replicates == 1 && !best.double_pumped)
                return best;
        }
    }
    return best;
}

/* Returns the maximum number of reads at constant distances that map to one of `banks` banks. */
static uint32_t count_neighbours(const Ram *ram, uint32_t shift, uint32_t banks)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    uint32_t max = 0;
    for (guint i = 0; i < ram->ports->len; i++) {
        const Port *port = &g_array_index(ram->ports, Port, i);
        if (port->access->op->kind != HW_LOAD)
            continue;
        uint32_t *reads = g_hash_table_lookup(counts, port->access->start.form);
        if (!reads) {
            reads = g_new0(uint32_t, banks);
            g_hash_table_insert(counts, (gpointer)port->access->start.form, reads);
        }
        uint32_t count = ++reads[((uint64_t)port->offset_bytes >> shift) % banks];
        max = MAX(max, count);
    }
    return max;
}

/* Banks cannot give a stencil's taps ports of their own, but they reduce their conflicts. */
static void spread_neighbours(const Ram *ram, Layout *layout)
{
    if (ram->has_atomic || ram->hints->banks || ram->hints->bank_bit_count ||
        layout->reads <= (layout->double_pumped ? PUMPED_PORTS : 2))
        return;
    uint32_t min_conflicts = count_neighbours(ram, layout->shift, layout->banks);
    uint32_t max_banks = apply_rule(ram, RULE_RAM_ARBITRATED_BANKS);
    for (uint32_t banks = 2 * layout->banks; banks <= max_banks; banks *= 2) {
        uint32_t count = count_neighbours(ram, layout->shift, banks);
        if (count < min_conflicts) {
            min_conflicts = count;
            layout->banks = banks;
        }
    }
}

static const char *explain_layout(const Ram *ram, const Layout *layout)
{
    Arena *arena = ram->circuit->arena;
    if (ram->has_atomic)
        return "Atomic updates are serialized at its ports.";
    const char *demand = arena_printf(
        ram->circuit->scratch, "A bank may get %u read%s and %u write%s in a cycle", layout->reads,
        layout->reads == 1 ? "" : "s", layout->writes, layout->writes == 1 ? "" : "s");
    if (!layout->replicates)
        return arena_printf(
            arena,
            "%s, which no allowed layout serves, so the ports are arbitrated. Reduce the number of "
            "accesses, or make the lowest index of each access a constant, in rows whose size is a "
            "power of two, so that it keeps to one bank.",
            demand);
    return arena_printf(arena, "%s, and each has a port of its own%s%s.%s", demand,
                        layout->double_pumped ? " with double pumping" : "",
                        layout->replicates == 1 ? ""
                        : layout->double_pumped ? " and replication"
                                                : " with replication",
                        layout->shares_ports ? " Loops that never run together share ports." : "");
}

/* Arbitrated writes do not prevent replication for the reads of SIMD lanes. */
static uint32_t count_lane_replicates(const Ram *ram, const Layout *layout)
{
    if (ram->circuit->design->simd_lanes == 1 || ram->has_atomic)
        return 1;
    uint32_t read_ports = layout->double_pumped ? PUMPED_PORTS - 1 : 1;
    uint32_t requested = ram->hints->max_replicates;
    uint32_t max = apply_rule(ram, RULE_RAM_ARBITRATED_REPLICATES);
    max = requested ? MIN(requested, max) : max;
    return CLAMP((layout->reads + read_ports - 1) / read_ports, 1, max);
}

static void lay_out_banks(Ram *ram)
{
    const HwMemoryHints *hints = ram->hints;
    DesignMemory *memory = ram->memory;
    bool pumps =
        !hints->single_pump && (hints->double_pump || apply_rule(ram, RULE_RAM_DOUBLE_PUMPING));
    find_parts(ram);
    Layout layout = find_best_layout(ram, false, pumps);
    bool shares_ports = !layout.replicates && apply_rule(ram, RULE_RAM_PORT_SHARING);
    if (shares_ports)
        layout = find_best_layout(ram, true, pumps);
    if (!layout.replicates && !pumps && !hints->single_pump) {
        Layout pumped = find_best_layout(ram, shares_ports, true);
        layout = pumped.replicates ? pumped : layout;
    }
    memory->can_stall = layout.replicates == 0;
    if (memory->can_stall)
        spread_neighbours(ram, &layout);
    memory->banks = layout.banks * (memory->can_stall ? 1 : ram->parts);
    memory->bank_width_bytes = layout.word_bytes;
    memory->bank_shift = layout.shift;
    memory->replicates =
        memory->can_stall ? count_lane_replicates(ram, &layout) : layout.replicates;
    memory->double_pumped = layout.double_pumped;
    memory->reason = explain_layout(ram, &layout);
    if (memory->can_stall && !ram->has_atomic)
        diag_assume(ram->circuit->diags, memory->location,
                    "the ports of `%s` are arbitrated, as the model found no stall-free layout; "
                    "aoc's own rules for banking are not published",
                    memory->name);
    if (memory->can_stall)
        memory->bank_ports =
            ram->has_atomic ? 1 : ram->parts * (layout.double_pumped ? PUMPED_PORTS : 2);
}

void ram_lay_out(Circuit *circuit)
{
    const HwKernel *hw = circuit->hw;
    Ram *rams = ARENA_ARRAY(circuit->scratch, Ram, hw->object_count);
    for (Access *access = circuit->accesses; access < circuit->accesses_end; access++) {
        if (access->leader != access || !access_is_on_chip(access))
            continue;
        Ram *ram = &rams[access->object->index];
        DesignMemory *memory =
            &circuit->design->memories[circuit->memory_of[access->object->index]];
        if (access->storage_class == STORAGE_CLASS_ROM) {
            memory->replicates = (ram->memory ? memory->replicates : 0) + access->copies;
            /* The declared type is no guide: clang makes a struct of a table that ends in zeros. */
            memory->bank_width_bytes = MAX(ram->memory ? memory->bank_width_bytes : 0,
                                           (uint32_t)round_up_to_power_of_two(access->span_bytes));
            ram->memory = memory;
            continue;
        }
        if (!ram->memory) {
            *ram = (Ram){.circuit = circuit, .hints = &access->object->hints, .memory = memory};
            ram->ports = lir_new_array(circuit->scratch, sizeof(Port));
            memory->reason = "It is only filled or copied as a whole.";
        }
        add_ports(ram, access);
    }
    for (size_t i = 0; i < hw->object_count; i++)
        if (rams[i].ports && rams[i].ports->len)
            lay_out_banks(&rams[i]);
}
