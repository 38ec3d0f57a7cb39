/* Counts LSUs, and on-chip memories with their ports. */
#include <math.h>

#include "compiler/synth/area/resource_count.h"

/* Whether an address is a sum of ids and counters, each times a constant. */
static bool has_constant_strides(const Form *form)
{
    FOR_EACH (term, form->terms, form->term_count) {
        const Atom *atom = term->factors[0];
        if (term->factors[1] || !atom->varies || (atom->cell && !atom->counts))
            return false;
    }
    return true;
}

static void count_load(ResourceCounter resources, const Circuit *circuit, const Access *access)
{
    const DesignSite *site = &access->site;
    resources_add_part(resources,
                       site->lsu_kind == LSU_PREFETCHING ? PART_PREFETCHING_LSU : PART_LOAD_LSU, 1);
    if (!site->cache_bytes)
        return;
    double words = ceil((double)site->width_bits / circuit_get_memory_bits(circuit, site));
    if (access->op->lsu == HW_LSU_ANY && has_constant_strides(access->start.form) &&
        cell_apply_rule(circuit, access->cell, RULE_SMALL_CACHE_FOR_CONSTANT_STRIDES))
        resources_add_part(resources, PART_NEAR_CACHE, 1);
    else /* In reports, the cache of a non-aligned load stays one word wide. */
        resources_add_part(resources, PART_CACHE, site->non_aligned ? 1 : words);
}

static void count_lsu(ResourceCounter resources, const Circuit *circuit, const Access *access)
{
    const DesignSite *site = &access->site;
    bool is_read_once = site->kind == SITE_GLOBAL_LOAD && !access->timed->varies;
    if (site->lsu_kind != LSU_CONSTANT_PIPELINED)
        resources_add_part(resources_select_cause(resources, AREA_INTERCONNECT),
                           PART_INTERCONNECT_PORT, 1);
    resources_add_part(resources, PART_LSU_BIT, site->width_bits);
    if (is_read_once || site->lsu_kind == LSU_PIPELINED ||
        site->lsu_kind == LSU_CONSTANT_PIPELINED) {
        resources_add_part(resources, PART_PIPELINED_LSU, 1);
        return;
    }
    uint32_t bank_bits = circuit_get_memory_bits(circuit, site);
    resources_add_part(resources, PART_WIDE_LSU_BIT,
                       site->width_bits - MIN(site->width_bits, bank_bits));
    if (site->kind == SITE_GLOBAL_LOAD)
        count_load(resources, circuit, access);
    else
        resources_add_part(resources,
                           site->kind == SITE_GLOBAL_ATOMIC ? PART_ATOMIC_LSU : PART_STORE_LSU, 1);
    resources_add_part(resources, PART_WRITE_ACK, site->write_ack);
    resources_add_part(resources, PART_ALIGNER, site->non_aligned);
    resources_add_part(resources, PART_ALIGNER_BIT, site->non_aligned ? site->width_bits : 0);
}

static void count_port(ResourceCounter resources, const Circuit *circuit, const DesignSite *site)
{
    const DesignMemory *memory = &circuit->design->memories[site->memory];
    resources_add_part(resources, PART_RAM_PORT_BIT, site->width_bits);
    resources_add_part(resources, PART_LOCAL_ATOMIC, site->kind == SITE_LOCAL_ATOMIC);
    if (!memory->can_stall)
        return;
    resources_add_part(resources, PART_ARBITRATED_PORT, 1);
    resources_add_part(resources, PART_CROSSBAR_BIT, (double)site->width_bits * memory->banks);
}

static void count_access(ResourceCounter resources, const Circuit *circuit, const Access *access)
{
    resources.copies *= access->copies;
    if (access->op->kind == HW_PRINTF) {
        resources_add_part(resources_select_cause(resources, AREA_LSUS), PART_STORE_LSU, 1);
        resources_add_part(resources_select_cause(resources, AREA_INTERCONNECT),
                           PART_INTERCONNECT_PORT, 1);
    } else if (access->op->kind == HW_LIBRARY) {
        diag_assume(circuit->diags, NO_LOCATION,
                    "the functions of RTL libraries take no area, and do not limit the clock");
    } else if (access->storage_class == STORAGE_CLASS_GLOBAL ||
               access->storage_class == STORAGE_CLASS_CONSTANT_CACHE) {
        count_lsu(resources_select_cause(resources, AREA_LSUS), circuit, access);
    } else if (access_is_on_chip(access)) {
        count_port(resources, circuit, &access->site);
    } else if (access->storage_class == STORAGE_CLASS_REGISTERS && access->object &&
               !affine_is_constant(access->address)) {
        resources_add_part(resources, PART_GATE_BIT,
                           8.0 * (double)access->object->bytes * circuit->design->simd_lanes /
                               access->copies);
    }
}

static void count_ram(ResourceCounter resources, DesignMemory *memory, double reach_bytes)
{
    double bytes = fmin((double)memory->bytes, fmax(reach_bytes, 1));
    double word_bits = 8.0 * MAX(memory->bank_width_bytes, 1);
    double words = ceil(8 * bytes / word_bits / memory->banks);
    if (memory->private_copies > 1) /* The copy index forms the top address bits. */
        words = exp2(ceil(log2(words))) * memory->private_copies;
    /* Nothing writes a ROM, so both ports of a block can read. */
    bool pairs_readers = memory->storage == STORAGE_ROM && memory->replicates > 1 &&
                         words > resources.family->ram_words;
    double banks = memory->banks * ceil(memory->replicates / (pairs_readers ? 2.0 : 1.0));
    memory->ram_blocks = resources_add_ram(resources, word_bits, words,
                                           memory->double_pumped || pairs_readers, banks);
    if (memory->double_pumped)
        resources_add_part(resources, PART_PUMPED_BIT, banks * word_bits);
}

static gint compare_offsets(gconstpointer first, gconstpointer second)
{
    return COMPARE(*(const int64_t *)first, *(const int64_t *)second);
}

/* A summary of the accesses to an array. */
typedef struct {
    double reach_bytes; /* The highest end offset of any access. */
    GArray *taps;       /* A shift register's byte offsets, as int64_t. */
    uint64_t step_bytes;
    bool is_indexed;
} ArrayUsage;

static void add_tap(Arena *arena, ArrayUsage *usage, const Access *access)
{
    if (!usage->taps)
        usage->taps = lir_new_array(arena, sizeof(int64_t));
    if (access->op->kind == HW_SHIFT)
        usage->step_bytes = get_magnitude(access->op->shift.distance_bytes);
    else if (affine_is_constant(access->address))
        g_array_append_val(usage->taps, access->address.constant);
    else
        usage->is_indexed = true;
}

/* Each element of a shift step is a separate chain, with a delay line between adjacent taps. */
static void count_shift_register(ResourceCounter resources, const HwObject *object,
                                 const ArrayUsage *usage)
{
    double step = (double)(int64_t)MAX(usage->step_bytes, 1);
    g_array_sort(usage->taps, compare_offsets);
    const int64_t *taps = (const int64_t *)usage->taps->data;
    for (guint i = 1; i < usage->taps->len; i++) {
        double gap_bytes = (double)(taps[i] - taps[i - 1]);
        resources_add_delay(resources, 8 * fmin(gap_bytes, step), ceil(gap_bytes / step));
    }
    resources_add_part(resources, PART_REGISTER_BIT, 8.0 * (double)object->element_bytes);
}

static void count_memory(ResourceCounter resources, const HwObject *object, DesignMemory *memory,
                         const ArrayUsage *usage)
{
    resources.memory = memory;
    double blocks_before = resources.usage->total.ram_blocks;
    if (memory->storage == STORAGE_RAM || memory->storage == STORAGE_ROM)
        count_ram(resources, memory, usage->reach_bytes);
    else if (usage->taps && !usage->is_indexed)
        count_shift_register(resources, object, usage);
    else
        resources_add_part(resources, PART_REGISTER_BIT, 8.0 * (double)memory->bytes);
    if (memory->storage == STORAGE_SHIFT_REGISTER)
        memory->ram_blocks = round(resources.usage->total.ram_blocks - blocks_before);
}

void resources_count_storage(ResourceCounter resources, Circuit *circuit)
{
    const HwKernel *hw = circuit->hw;
    ArrayUsage *usages = ARENA_ARRAY(circuit->scratch, ArrayUsage, hw->object_count);
    for (const Access *access = circuit->accesses; access < circuit->accesses_end; access++) {
        const HwObject *object = access->op->object;
        if (object && object->is_shifted)
            add_tap(circuit->scratch, &usages[object->index], access);
        if (access->leader != access)
            continue;
        count_access(resources, circuit, access);
        if (access_is_on_chip(access)) {
            ArrayUsage *usage = &usages[access->object->index];
            bool is_fixed = affine_is_constant(access->start);
            usage->reach_bytes = fmax(
                usage->reach_bytes,
                is_fixed ? (double)access->start.constant + (double)access->span_bytes : INFINITY);
        }
    }
    for (size_t i = 0; i < hw->object_count; i++)
        if (circuit->memory_of[i] != NO_MEMORY)
            count_memory(resources, &hw->objects[i],
                         &circuit->design->memories[circuit->memory_of[i]], &usages[i]);
}
