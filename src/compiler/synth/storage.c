/* Selects the storage of each array: registers, a shift register, RAM or ROM. */
#include <math.h>

#include "compiler/synth/circuit.h"

typedef struct {
    bool accessed, indexed;
} ObjectUsage;

static uint64_t get_object_bytes(const HwObject *object)
{
    if (object->bytes || !object->arg)
        return object->bytes;
    return object->arg->local_mem_bytes ? object->arg->local_mem_bytes : LOCAL_ARGUMENT_BYTES;
}

Range storage_compute_extent(const Circuit *circuit, const Access *access, Affine address,
                             uint64_t bytes)
{
    Range extent = affine_get_range(address);
    extent.high += (double)bytes - 1;
    if (isfinite(extent.low) && isfinite(extent.high))
        return extent;
    /* An index stays within its dimension, so a[2][i] stays within row 2. */
    uint64_t widest = bytes;
    for (uint32_t i = 0; i < address.form->term_count; i++)
        widest = MAX(widest, get_magnitude(address.form->terms[i].coefficient));
    const HwObject *object = access->op->object;
    LLVMTypeRef type = object && !object->arg ? lir_get_storage_type(object->value) : NULL;
    for (; type && LLVMGetTypeKind(type) == LLVMArrayTypeKind; type = LLVMGetElementType(type)) {
        LLVMTypeRef row = LLVMGetElementType(type);
        uint64_t row_bytes = LLVMABISizeOfType(circuit->layout, row);
        if (LLVMGetTypeKind(row) != LLVMArrayTypeKind || row_bytes <= widest ||
            address.constant < 0)
            break;
        /* Late in a row, the constant may be that of a[3][i - 1]. */
        uint64_t within = (uint64_t)address.constant % row_bytes;
        uint64_t rows = within > row_bytes / 2 ? 2 : 1;
        double first = (double)((uint64_t)address.constant - within);
        extent = (Range){first, first + (double)(rows * row_bytes) - 1};
    }
    return extent;
}

static bool is_on_chip(const HwObject *object)
{
    return object->space != SPACE_GLOBAL && !(object->space == SPACE_CONSTANT && object->arg);
}

static StorageKind choose_storage(const Circuit *circuit, const HwObject *object, ObjectUsage usage,
                                  DesignMemory *memory)
{
    const char **reason = &memory->reason;
    const HwMemoryHints *hints = &object->hints;
    bool needs_ram = object->space == SPACE_LOCAL &&
                     (circuit->hw->kind == KERNEL_NDRANGE || object->arg || usage.indexed);
    if (object->space == SPACE_CONSTANT) {
        *reason = "A constant table is a ROM, with a copy for each reader.";
        return STORAGE_ROM;
    }
    if (object->is_shifted) {
        *reason = usage.indexed ? "An unrolled loop shifts it. A variable index into it takes a "
                                  "multiplexer as wide as the array."
                                : "An unrolled loop shifts it and every tap is at a constant "
                                  "index, so it has no port limit.";
        return STORAGE_SHIFT_REGISTER;
    }
    if (hints->in_registers)
        *reason = "The `register` attribute requests registers.";
    else if (hints->in_memory || hints->banks || hints->bank_width_bytes || hints->single_pump ||
             hints->double_pump || needs_ram ||
             (usage.indexed && memory->bytes > memory_apply_rule(circuit->compiler, memory,
                                                                 RULE_REGISTER_MAX_BYTES)))
        return STORAGE_RAM;
    else if (!usage.indexed)
        *reason = "Every index is a constant after unrolling.";
    else
        *reason = "It is small enough for registers, with a multiplexer for each variable index.";
    return STORAGE_REGISTERS;
}

static StorageClass classify_access(const Circuit *circuit, const Access *access)
{
    if (access->op->space == SPACE_GLOBAL)
        return STORAGE_CLASS_GLOBAL;
    if (!access->object) /* Such as a null pointer. */
        return access->op->space == SPACE_CONSTANT ? STORAGE_CLASS_CONSTANT_CACHE
                                                   : STORAGE_CLASS_REGISTERS;
    if (!is_on_chip(access->object))
        return STORAGE_CLASS_CONSTANT_CACHE;
    StorageKind storage =
        circuit->design->memories[circuit->memory_of[access->object->index]].storage;
    return storage == STORAGE_RAM   ? STORAGE_CLASS_RAM
           : storage == STORAGE_ROM ? STORAGE_CLASS_ROM
                                    : STORAGE_CLASS_REGISTERS;
}

static DesignMemory *add_memory(Circuit *circuit, const char *name, SourceLocation location,
                                uint64_t bytes)
{
    DesignMemory *memory = &circuit->design->memories[circuit->design->memory_count++];
    *memory = (DesignMemory){.name = arena_strdup(circuit->arena, name ? name : "temporary"),
                             .location = location,
                             .bytes = bytes,
                             .banks = 1,
                             .replicates = 1,
                             .private_copies = 1};
    return memory;
}

void storage_assign(Circuit *circuit)
{
    const HwKernel *hw = circuit->hw;
    ObjectUsage *usage = ARENA_ARRAY(circuit->scratch, ObjectUsage, hw->object_count);
    for (Access *access = circuit->accesses; access < circuit->accesses_end; access++) {
        if (!hw_is_access(access->op) || !access->object)
            continue;
        usage[access->object->index].accessed = true;
        usage[access->object->index].indexed |= !affine_is_constant(access->address);
    }
    circuit->memory_of = ARENA_ARRAY(circuit->scratch, uint32_t, hw->object_count);
    circuit->design->memories =
        ARENA_ARRAY(circuit->arena, DesignMemory, hw->object_count + hw->register_count);
    for (size_t i = 0; i < hw->object_count; i++) {
        const HwObject *object = &hw->objects[i];
        circuit->memory_of[i] = NO_MEMORY;
        if (!usage[i].accessed || !is_on_chip(object))
            continue;
        circuit->memory_of[i] = (uint32_t)circuit->design->memory_count;
        DesignMemory *memory =
            add_memory(circuit, object->name, object->location, get_object_bytes(object));
        memory->bank_width_bytes = (uint32_t)round_up_to_power_of_two(object->element_bytes);
        memory->is_local = object->space == SPACE_LOCAL;
        memory->storage = choose_storage(circuit, object, usage[i], memory);
    }
    FOR_EACH (at, hw->registers, hw->register_count) {
        DesignMemory *memory = add_memory(circuit, at->name, at->location, at->bytes);
        memory->storage = at->storage;
        memory->is_local = at->is_local;
        memory->reason = at->reason;
        memory->rules = at->rules;
    }
    for (Access *access = circuit->accesses; access < circuit->accesses_end; access++)
        if (hw_is_access(access->op))
            access->storage_class = classify_access(circuit, access);
}
