/* Selects the LSU kind, width and latency of each site (Best Practices Guide 3.6). */
#include "compiler/synth/circuit.h"
#include "model/board_memory.h"

constexpr int MAX_PORT_BITS = 8192;

/* Whether two counters or ids step over the same addresses, as in a[i + k]. */
static bool steps_overlap(const Form *form)
{
    FOR_EACH (a, form->terms, form->term_count)
        FOR_EACH (b, form->terms, form->term_count)
            if (a != b && a->factors[0]->counts && !a->factors[1] && !b->factors[1] &&
                (b->factors[0]->counts || !b->factors[0]->cell) && b->factors[0]->varies &&
                get_magnitude(a->coefficient) == get_magnitude(b->coefficient))
                return true;
    return false;
}

static bool is_unaligned_sweep(const Access *load)
{
    const Form *form = load->start.form;
    const CircuitLoop *loop = load->cell->loop;
    for (const Term *term = form->terms; loop && term < form->terms + form->term_count; term++)
        if (term->factors[0] == loop->counter && !term->factors[1])
            return load->site.non_aligned && term->coefficient == (int64_t)load->span_bytes;
    return false;
}

/* Returns why a load is expected to reread words, or NULL. A cache serves one LSU, so other loads
 * do not count: the taps of Spector's Sobel builds have no such RAM (Gautier et al., FPT 2016). */
static const char *find_reuse(Circuit *circuit, const Access *load)
{
    uint64_t varies = load->start.form->varies;
    Cell *cell = load->cell;
    if ((varies & VARIES_INPUT) && cell_apply_rule(circuit, cell, RULE_CACHE_DATA_DEPENDENT))
        return "its address depends on data";
    for (const CircuitLoop *loop = load->cell->loop; loop; loop = loop->parent)
        if (!(varies & loop_get_mask(loop)) &&
            cell_apply_rule(circuit, cell, RULE_CACHE_LOOP_INVARIANT))
            return arena_printf(circuit->scratch,
                                "each iteration of the loop on line %u reads the same addresses",
                                loop->hw->location.line);
    if ((circuit->used_ids & ~varies) &&
        cell_apply_rule(circuit, cell, RULE_CACHE_ITEM_INVARIANT) &&
        (!is_unaligned_sweep(load) || cell_apply_rule(circuit, cell, RULE_CACHE_UNALIGNED_SWEEPS)))
        return "different work-items read the same addresses";
    if (steps_overlap(load->start.form) && cell_apply_rule(circuit, cell, RULE_CACHE_OVERLAPPING))
        return "neighbouring reads of the buffer overlap";
    return NULL;
}

/* Whether every iteration of a task's outermost loop loads the next element of a narrow type. */
static bool is_prefetchable(const Circuit *circuit, const Access *load)
{
    const CircuitLoop *loop = load->cell->loop;
    const Form *form = load->start.form;
    if (circuit->hw->kind != KERNEL_TASK || !loop || loop->parent || !loop->is_counted ||
        load->merged > 1 || load->site.non_aligned || form->term_count != 1 ||
        form->terms[0].factors[0] != loop->counter || form->terms[0].factors[1] ||
        form->terms[0].coefficient != (int64_t)load->span_bytes)
        return false;
    return circuit->flow[load->cell->block].always &&
           load->span_bytes <= cell_apply_rule(circuit, load->cell, RULE_PREFETCH_MAX_BYTES);
}

/* With `waits`, the latency is variable, and `rule` gives the scheduled one. */
static void set_latency(const Circuit *circuit, Access *access, const char *name, Rule rule,
                        bool waits)
{
    Cell *cell = access->timed;
    Rule min_rule =
        access->op->kind == HW_STORE ? RULE_GLOBAL_STORE_LATENCY : RULE_GLOBAL_HIT_LATENCY;
    cell->name = name;
    cell->waits = waits;
    cell->cycles = cell_apply_rule(circuit, cell, rule);
    uint32_t min_cycles = waits ? cell_apply_rule(circuit, cell, min_rule) : cell->cycles;
    cell->shortest_cycles = MIN(min_cycles, cell->cycles);
}

static HwLsuRequest select_load_kind(Circuit *circuit, const Access *load, GString *reason)
{
    if (load->op->lsu != HW_LSU_ANY) {
        g_string_append(reason, "The source requests this kind of LSU.");
        return load->op->lsu;
    }
    const char *reuse =
        load->op->is_volatile || load->follows_store ? NULL : find_reuse(circuit, load);
    if (load->op->is_volatile) {
        g_string_append(reason,
                        "The pointer is volatile, which rules out a cache and prefetching.");
    } else if (load->follows_store) {
        g_string_append(reason, "It may read what this kernel stores, so it has no cache.");
    } else if (reuse && circuit->options->no_caching) {
        g_string_append(reason, "The build line's -nocaching rules out a cache.");
    } else if (reuse) {
        g_string_append_printf(reason, "It has a cache because %s; `volatile` removes it.", reuse);
        return HW_LSU_BURST_COALESCED_CACHED;
    } else if (is_prefetchable(circuit, load)) {
        g_string_append(reason, "Every iteration reads the next element, so the LSU prefetches.");
        return HW_LSU_PREFETCHING;
    } else {
        g_string_append(reason, "Nothing suggests that it reads a word twice, so it has no cache.");
    }
    return HW_LSU_BURST_COALESCED;
}

static void choose_load(Circuit *circuit, Access *load, GString *reason)
{
    DesignSite *site = &load->site;
    HwLsuRequest kind = select_load_kind(circuit, load, reason);
    site->lsu_kind = kind == HW_LSU_PIPELINED     ? LSU_PIPELINED
                     : kind == HW_LSU_PREFETCHING ? LSU_PREFETCHING
                                                  : LSU_BURST_COALESCED;
    if (kind == HW_LSU_BURST_COALESCED_CACHED)
        site->cache_bytes = load->op->cache_bytes
                                ? load->op->cache_bytes
                                : cell_apply_rule(circuit, load->cell, RULE_CACHE_WORDS) *
                                      circuit_get_memory_bits(circuit, site) / 8;
    set_latency(
        circuit, load, "global load",
        kind == HW_LSU_PREFETCHING ? RULE_PREFETCHED_LOAD_LATENCY : RULE_GLOBAL_LOAD_LATENCY, true);
}

static void choose_store(Circuit *circuit, Access *store, GString *reason)
{
    DesignSite *site = &store->site;
    site->lsu_kind = store->op->lsu == HW_LSU_PIPELINED ? LSU_PIPELINED : LSU_BURST_COALESCED;
    bool lanes_may_collide = store->copies > 1 && (store->start.form->varies & VARIES_DATA) &&
                             !store->lane_stride_known &&
                             cell_apply_rule(circuit, store->cell, RULE_WRITE_ACK_LANE_CONFLICTS);
    site->write_ack = store->awaited_by || lanes_may_collide;
    if (store->awaited_by)
        g_string_append_printf(reason,
                               "It waits for memory to acknowledge, since %s must follow it.",
                               circuit_describe_access(circuit, store->awaited_by));
    else if (lanes_may_collide)
        g_string_append(reason, "It waits for memory to acknowledge, since two lanes may store to "
                                "one address.");
    else
        g_string_append(reason, "Nothing depends on it, so it does not wait for memory.");
    set_latency(circuit, store, "global store",
                site->write_ack ? RULE_ACKNOWLEDGED_STORE_LATENCY : RULE_GLOBAL_STORE_LATENCY,
                site->write_ack);
}

static void choose_global(Circuit *circuit, Access *access, GString *reason)
{
    DesignSite *site = &access->site;
    site->global_memory =
        board_locate_argument(circuit->board, access->object ? access->object->arg : NULL).memory;
    uint64_t alignment = MIN(site->width_bits, circuit_get_memory_bits(circuit, site)) / 8;
    site->non_aligned = form_get_alignment(circuit, access->start.form) < alignment ||
                        (uint64_t)access->start.constant % alignment != 0;
    if (access->merged == 1 && access->span_bytes <= sizeof(uint64_t) &&
        !LLVMIsACallInst(access->op->instruction))
        site->non_aligned = false; /* The language aligns a scalar. */
    site->kind = SITE_GLOBAL_LOAD;
    if (access->storage_class == STORAGE_CLASS_CONSTANT_CACHE) {
        site->lsu_kind = LSU_CONSTANT_PIPELINED;
        g_string_append(reason, "A `constant` argument is read through the constant cache.");
        set_latency(circuit, access, "global load", RULE_CONSTANT_LOAD_LATENCY, true);
    } else if (access->op->kind == HW_ATOMIC) {
        site->kind = SITE_GLOBAL_ATOMIC;
        site->lsu_kind = LSU_ATOMIC_PIPELINED;
        g_string_append(reason, "An atomic update goes to memory and back, and is never merged.");
        set_latency(circuit, access, "atomic update", RULE_GLOBAL_LOAD_LATENCY, true);
    } else if (access->op->kind == HW_LOAD) {
        choose_load(circuit, access, reason);
    } else {
        site->kind = SITE_GLOBAL_STORE;
        choose_store(circuit, access, reason);
    }
    if (site->non_aligned)
        g_string_append_printf(reason, " Its address is not provably a multiple of %" PRIu64 ".",
                               alignment);
    access->has_slot = true;
}

static void time_bulk_access(Circuit *circuit, Access *access, GString *reason)
{
    const DesignMemory *memory = &circuit->design->memories[access->site.memory];
    uint32_t words = access->site.used_bytes / MAX(memory->bank_width_bytes, 1);
    access->site.width_bits = 8 * memory->bank_width_bytes;
    g_string_append_printf(reason, "It fills or copies %u words, one a cycle.", words);
    access->bulk_words = words;
    /* The two halves of a copy between RAMs overlap, and its store is the next op. */
    const Access *store = access + 1;
    bool overlaps_store = !access_writes(access) && LLVMIsACallInst(access->op->instruction) &&
                          store->storage_class == STORAGE_CLASS_RAM;
    if (!overlaps_store)
        access->timed->cycles += words;
    if (!overlaps_store && circuit->hw->kind == KERNEL_NDRANGE)
        diag_warn(
            circuit->diags, access->op->location,
            "moving %u words of `%s` at once takes a loop in hardware, which is timed only as "
            "latency in an NDRange kernel; write that loop out to have it counted in full",
            words, memory->name);
}

static void choose_on_chip(Circuit *circuit, Access *access, GString *reason)
{
    DesignSite *site = &access->site;
    HwOpKind kind = access->op->kind;
    site->kind = kind == HW_LOAD    ? SITE_LOCAL_LOAD
                 : kind == HW_STORE ? SITE_LOCAL_STORE
                                    : SITE_LOCAL_ATOMIC;
    site->lsu_kind = kind == HW_ATOMIC ? LSU_ATOMIC_PIPELINED : LSU_PIPELINED;
    site->memory = circuit->memory_of[access->object->index];
    bool can_stall = circuit->design->memories[site->memory].can_stall;
    bool is_bulk = ram_is_bulk(circuit, access);
    access->has_slot = can_stall && !is_bulk;
    Rule latency = can_stall                                    ? RULE_LOCAL_ARBITRATED_LATENCY
                   : access->storage_class == STORAGE_CLASS_ROM ? RULE_ROM_LOAD_LATENCY
                   : kind == HW_LOAD                            ? RULE_LOCAL_LOAD_LATENCY
                                                                : RULE_LOCAL_STORE_LATENCY;
    const char *name = kind == HW_ATOMIC ? "atomic update"
                       : access->has_slot
                           ? (kind == HW_LOAD ? "arbitrated RAM read" : "arbitrated RAM write")
                           : (kind == HW_LOAD ? "RAM read" : "RAM write");
    set_latency(circuit, access, name, latency, false);
    if (access->storage_class == STORAGE_CLASS_RAM && kind == HW_LOAD && !access->has_slot &&
        access->cell->loop && circuit->hw->kind != KERNEL_NDRANGE)
        access->recurrence_cycles =
            cell_apply_rule(circuit, access->timed, RULE_LOCAL_LOAD_IN_RECURRENCE_LATENCY);
    if (is_bulk)
        time_bulk_access(circuit, access, reason);
    else
        g_string_append(reason, can_stall ? "It shares an arbitrated port, and can stall."
                                          : "It has a port of its own, and never stalls.");
}

static void choose_memory_site(Circuit *circuit, Access *access, GString *reason)
{
    DesignSite *site = &access->site;
    site->used_bytes = (uint32_t)MIN(access->span_bytes, UINT32_MAX);
    site->width_bits =
        (uint32_t)MIN(8 * round_up_to_power_of_two(access->span_bytes), MAX_PORT_BITS);
    if (access->merged > 1)
        g_string_append_printf(reason, "%u adjacent accesses are merged. ", access->merged);
    if (access->copies > 1)
        g_string_append(reason, "Each SIMD lane has its own, as their addresses are not provably "
                                "adjacent and aligned. ");
    if (access_is_on_chip(access))
        choose_on_chip(circuit, access, reason);
    else
        choose_global(circuit, access, reason);
}

static void choose_call(Circuit *circuit, Access *access, GString *reason)
{
    const HwOp *op = access->op;
    DesignSite *site = &access->site;
    access->has_slot = true;
    if (op->kind == HW_PRINTF) {
        site->kind = SITE_PRINTF;
        set_latency(circuit, access, "printf", RULE_GLOBAL_STORE_LATENCY, false);
        g_string_append(reason, "Its traffic to global memory is not simulated.");
        return;
    }
    site->kind = op->kind == HW_CHANNEL_READ ? SITE_CHANNEL_READ : SITE_CHANNEL_WRITE;
    access->cell->name = op->kind == HW_CHANNEL_READ ? "channel read" : "channel write";
    site->channel = op->channel;
    site->non_blocking = op->non_blocking;
    site->used_bytes = circuit->program->channels[op->channel].element_bytes;
    site->width_bits = 8 * site->used_bytes;
    g_string_append(reason, op->non_blocking ? "It never waits, and reports whether it succeeded."
                            : op->kind == HW_CHANNEL_READ ? "It waits while the channel is empty."
                                                          : "It waits while the channel is full.");
}

void lsus_select(Circuit *circuit)
{
    g_autoptr(GString) reason = g_string_new(NULL);
    FOR_EACH (access, circuit->accesses, circuit->hw->op_count) {
        bool is_call = op_is_channel_call(access->op) || access->op->kind == HW_PRINTF;
        access->has_site =
            is_call || (access->leader == access && access->storage_class != STORAGE_CLASS_NONE &&
                        access->storage_class != STORAGE_CLASS_REGISTERS);
        if (!access->has_site)
            continue;
        access->site = (DesignSite){
            .location = access->op->location,
            .target = arena_strdup(circuit->arena, circuit_get_target_name(circuit, access)),
            .merged_accesses = access->merged,
        };
        g_string_truncate(reason, 0);
        if (is_call)
            choose_call(circuit, access, reason);
        else
            choose_memory_site(circuit, access, reason);
        access->site.reason = arena_strdup(circuit->arena, reason->str);
    }
}
