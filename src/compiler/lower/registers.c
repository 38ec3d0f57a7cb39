/* Promotes arrays to SSA values. SROA handles most; is_candidate describes the two exceptions. */
#include "compiler/lower/lowering.h"

/* A longer copy is not split, and its arrays remain objects. */
#define MAX_SPLIT_COPY_BYTES 1024

/* One pointer operand whose root is a candidate. */
typedef struct {
    LLVMValueRef instruction;
    unsigned operand;
    int64_t offset_bytes;
} ArrayAccess;

typedef struct {
    LLVMValueRef root;
    GArray *accesses;
    bool is_rejected;
} PromotionCandidate;

/* An alloca that is used only in struct copies gives SROA no fields to split it by. A `local` array
 * of a single work-item kernel is treated as private if it is shifted or has the `register`
 * attribute. */
static bool is_candidate(Lowering *lowering, Kernel *kernel, LLVMValueRef root)
{
    if (LLVMIsAAllocaInst(root))
        return true;
    if (!LLVMIsAGlobalVariable(root) || lir_get_space(root) != SPACE_LOCAL ||
        kernel->hw->kind == KERNEL_NDRANGE)
        return false;
    const Variable *variable = markers_get_variable(lowering, kernel, root);
    const FrontendVariable *source = variable->source;
    return variable->bytes <= LOWER_MAX_SPLIT_ELEMENTS * variable->element_bytes &&
           !markers_has_memory_attribute(source) &&
           (variable->is_shifted || (source && source->in_registers));
}

static void record_use(Lowering *lowering, Kernel *kernel, PromotionCandidate *candidate,
                       LLVMValueRef inst, unsigned operand)
{
    if (candidate->is_rejected || LLVMIsAGetElementPtrInst(inst))
        return;
    ArrayAccess access = {inst, operand, 0};
    LLVMValueRef base =
        lir_strip_offsets(lowering->layout, LLVMGetOperand(inst, operand), &access.offset_bytes);
    uint64_t bytes = lir_get_access_bytes(lowering->layout, inst, operand);
    candidate->is_rejected =
        base != candidate->root || bytes == 0 || access.offset_bytes < 0 ||
        (lir_is_copy(inst) && bytes > MAX_SPLIT_COPY_BYTES) ||
        (uint64_t)access.offset_bytes + bytes > markers_get_variable(lowering, kernel, base)->bytes;
    g_array_append_val(candidate->accesses, access);
}

static GPtrArray *find_candidates(Lowering *lowering, Kernel *kernel, Arena *arena)
{
    const Roots *roots = roots_new(arena, cfg_new(arena, kernel->hw->function));
    GHashTable *by_root = lir_new_table(arena);
    GPtrArray *candidates = arena_new_list(arena);
    LIR_EACH (inst, kernel->hw->function) {
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(inst); i++) {
            LLVMValueRef operand = LLVMGetOperand(inst, i);
            LLVMValueRef root = lir_is_pointer(operand) ? roots_find(roots, operand) : NULL;
            if (!root || !is_candidate(lowering, kernel, root))
                continue;
            PromotionCandidate *candidate = g_hash_table_lookup(by_root, root);
            if (!candidate) {
                candidate = ARENA_NEW(arena, PromotionCandidate);
                *candidate = (PromotionCandidate){root, lir_new_array(arena, sizeof(ArrayAccess)),
                                                  !roots_is_tracked(roots, root)};
                g_hash_table_insert(by_root, root, candidate);
                g_ptr_array_add(candidates, candidate);
            }
            record_use(lowering, kernel, candidate, inst, i);
        }
    }
    return candidates;
}

/* The caller must rebuild copies and fills, whose operands then have the wrong address space. */
static void make_private(Lowering *lowering, Kernel *kernel, const PromotionCandidate *candidate)
{
    LLVMValueRef storage =
        lir_add_entry_alloca(kernel->hw->function, LLVMGlobalGetValueType(candidate->root));
    LLVMSetAlignment(storage, MAX(LLVMGetAlignment(storage), LLVMGetAlignment(candidate->root)));
    Variable *replacement = markers_get_variable(lowering, kernel, storage);
    *replacement = *markers_get_variable(lowering, kernel, candidate->root);
    replacement->is_private = true;
    FOR_EACH (access, (ArrayAccess *)candidate->accesses->data, candidate->accesses->len) {
        g_autoptr(LirBuilder) builder = lir_create_builder(access->instruction);
        LLVMSetOperand(access->instruction, access->operand,
                       lir_build_offset(builder, storage, access->offset_bytes));
    }
}

static unsigned get_operand_alignment(LLVMValueRef call, unsigned operand)
{
    LLVMAttributeRef attribute =
        LLVMGetCallSiteEnumAttribute(call, operand + 1, lir_get_attribute_kind("align"));
    return attribute ? (unsigned)LLVMGetEnumAttributeValue(attribute) : 1;
}

/* Replaces `copy` with word loads followed by word stores. */
static void split_copy(const Lowering *lowering, LLVMValueRef copy)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(copy);
    unsigned bytes = get_u32_operand(copy, 2), word_bytes = 8;
    while (bytes % word_bytes != 0 ||
           word_bytes > MIN(get_operand_alignment(copy, 0), get_operand_alignment(copy, 1)))
        word_bytes /= 2;
    LLVMTypeRef word = LLVMIntTypeInContext(lowering->context, 8 * word_bytes);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (unsigned offset = 0; offset < bytes; offset += word_bytes) {
        LLVMValueRef from = lir_build_offset(builder, LLVMGetOperand(copy, 1), offset);
        g_ptr_array_add(words, LLVMBuildLoad2(builder, word, from, ""));
    }
    for (unsigned offset = 0; offset < bytes; offset += word_bytes)
        LLVMBuildStore(builder, g_ptr_array_index(words, offset / word_bytes),
                       lir_build_offset(builder, LLVMGetOperand(copy, 0), offset));
    LLVMInstructionEraseFromParent(copy);
}

static void rebuild_fill(LLVMValueRef fill)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(fill);
    LLVMBuildMemSet(builder, LLVMGetOperand(fill, 0), LLVMGetOperand(fill, 1),
                    LLVMGetOperand(fill, 2), get_operand_alignment(fill, 0));
    LLVMInstructionEraseFromParent(fill);
}

bool registers_promote(Lowering *lowering, Kernel *kernel)
{
    g_autoptr(Arena) arena = arena_new();
    const GPtrArray *candidates = find_candidates(lowering, kernel, arena);
    GHashTable *touched = lir_new_table(arena);
    FOR_EACH_IN_LIST (const PromotionCandidate, candidate, candidates) {
        if (candidate->is_rejected)
            continue;
        if (LLVMIsAGlobalVariable(candidate->root))
            make_private(lowering, kernel, candidate);
        FOR_EACH (access, (ArrayAccess *)candidate->accesses->data, candidate->accesses->len)
            g_hash_table_add(touched, access->instruction);
    }
    LIR_EACH (inst, kernel->hw->function) {
        if (!LLVMIsAMemIntrinsic(inst) || !g_hash_table_contains(touched, inst))
            continue;
        if (lir_is_copy(inst))
            split_copy(lowering, inst);
        else
            rebuild_fill(inst);
    }
    return g_hash_table_size(touched) > 0;
}

static DesignMemory describe_registers(const Variable *variable)
{
    return (DesignMemory){
        .name = variable->name,
        .location = variable->source->location,
        .storage = variable->is_shifted ? STORAGE_SHIFT_REGISTER : STORAGE_REGISTERS,
        .is_local = variable->is_local,
        .bytes = variable->bytes,
        .banks = 1,
        .replicates = 1,
        .private_copies = 1,
        .rules = (RuleSet)(variable->is_local && variable->is_shifted)
                 << RULE_LOCAL_SHIFT_REGISTERS,
        .reason = variable->is_shifted ? "an unrolled loop shifts it, and every index is a constant"
                                       : "every index is a constant",
    };
}

void registers_list(Lowering *lowering, Kernel *kernel)
{
    HwKernel *hw = kernel->hw;
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < hw->object_count; i++)
        g_hash_table_add(
            listed, (gpointer)markers_get_variable(lowering, kernel, hw->objects[i].value)->source);
    hw->registers = ARENA_ARRAY(lowering->arena, DesignMemory, kernel->variables->len);
    FOR_EACH_IN_LIST (const Variable, variable, kernel->variables)
        if (variable->is_private && variable->is_array && variable->source &&
            g_hash_table_add(listed, (gpointer)variable->source))
            hw->registers[hw->register_count++] = describe_registers(variable);
}
