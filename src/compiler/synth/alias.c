/* Alias analysis: partitions accesses into classes that never overlap. Each array and each
 * `restrict` argument is a class, all other global arguments are one class, and a pointer with
 * several possible targets unites their classes. */
#include "compiler/synth/circuit.h"

constexpr int MAX_POINTER_STEPS = 256;

typedef struct {
    const HwKernel *hw;
    GHashTable *objects; /* By value. */
    uint32_t *parents;   /* Disjoint sets: the objects, and then one for each address space. */
} Classes;

static uint32_t find_root(Classes *classes, uint32_t member)
{
    while (classes->parents[member] != member)
        member = classes->parents[member] = classes->parents[classes->parents[member]];
    return member;
}

static void unite_classes(Classes *classes, uint32_t a, uint32_t b)
{
    uint32_t root = find_root(classes, a);
    classes->parents[find_root(classes, b)] = root;
}

static uint32_t get_space_member(const Classes *classes, AddressSpace space)
{
    return (uint32_t)classes->hw->object_count + space;
}

static bool is_unrestricted(const HwObject *object)
{
    return object->space == SPACE_GLOBAL && object->arg && !object->arg->is_restrict;
}

bool access_may_alias(const Access *a, const Access *b)
{
    const HwObject *first = a->op->object;
    const HwObject *second = b->op->object;
    return !first || !second || first == second ||
           (is_unrestricted(first) && is_unrestricted(second));
}

static void add_object(Classes *classes, Access *access, const HwObject *object)
{
    if (access->object)
        unite_classes(classes, access->object->index, object->index);
    if (!access->object || object->index < access->object->index)
        access->object = object;
}

/* Traces a pointer to its objects through selections. Returns false if its origin is unknown. */
static bool trace_pointer(Classes *classes, Access *access)
{
    g_autoptr(GPtrArray) worklist = g_ptr_array_new();
    g_ptr_array_add(worklist, LLVMGetOperand(access->op->instruction, access->op->pointer_operand));
    for (guint i = 0; i < worklist->len; i++) {
        LLVMValueRef value = worklist->pdata[i];
        const HwObject *object = g_hash_table_lookup(classes->objects, value);
        if (object)
            add_object(classes, access, object);
        if (object || LLVMIsNull(value) || LLVMIsUndef(value))
            continue;
        LLVMOpcode opcode = lir_get_opcode(value);
        bool chooses = lir_is_choice(value);
        if (worklist->len > MAX_POINTER_STEPS ||
            (!chooses && opcode != LLVMGetElementPtr && opcode != LLVMFreeze))
            return false;
        unsigned end = chooses ? (unsigned)LLVMGetNumOperands(value) : 1;
        for (unsigned k = opcode == LLVMSelect; k < end; k++)
            if (!g_ptr_array_find(worklist, LLVMGetOperand(value, k), NULL))
                g_ptr_array_add(worklist, LLVMGetOperand(value, k));
    }
    return true;
}

void alias_classify(Circuit *circuit)
{
    const HwKernel *hw = circuit->hw;
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);
    circuit->class_count = hw->object_count + SPACE_LOCAL + 1;
    Classes classes = {hw, objects, ARENA_ARRAY(circuit->scratch, uint32_t, circuit->class_count)};
    for (uint32_t i = 0; i < circuit->class_count; i++)
        classes.parents[i] = i;
    for (uint32_t i = 0; i < hw->object_count; i++) {
        g_hash_table_insert(objects, hw->objects[i].value, &hw->objects[i]);
        if (is_unrestricted(&hw->objects[i]))
            unite_classes(&classes, get_space_member(&classes, SPACE_GLOBAL), i);
    }
    for (Access *access = circuit->accesses; access < circuit->accesses_end; access++) {
        access->object = access->op->object;
        if (!hw_is_access(access->op) || access->object || trace_pointer(&classes, access))
            continue;
        for (size_t i = 0; i < hw->object_count; i++)
            if (hw->objects[i].space == access->op->space)
                add_object(&classes, access, &hw->objects[i]);
    }
    circuit->class_written = ARENA_ARRAY(circuit->scratch, bool, circuit->class_count);
    for (Access *access = circuit->accesses; access < circuit->accesses_end; access++) {
        access->alias_class =
            find_root(&classes, access->object ? access->object->index
                                               : get_space_member(&classes, access->op->space));
        if (access_writes(access) || access->op->kind == HW_SHIFT)
            circuit->class_written[access->alias_class] = true;
    }
}
