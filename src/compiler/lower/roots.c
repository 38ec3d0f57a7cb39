#include "compiler/lower/roots.h"

struct Roots {
    GHashTable *found;   /* Instruction to its root, or to NULL for several. Absent: none so far. */
    GHashTable *escaped; /* The roots that are not tracked. */
};

static bool keeps_root(LLVMOpcode opcode)
{
    return opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMBitCast ||
           opcode == LLVMFreeze;
}

/* Returns false if no root of `pointer` has been found yet. */
static bool look_up_root(const Roots *roots, LLVMValueRef pointer, LLVMValueRef *root)
{
    while (LLVMIsAConstantExpr(pointer) && keeps_root(LLVMGetConstOpcode(pointer)))
        pointer = LLVMGetOperand(pointer, 0);
    *root = NULL;
    if (LLVMIsAArgument(pointer) || LLVMIsAAllocaInst(pointer) || LLVMIsAGlobalVariable(pointer)) {
        *root = pointer;
        return true;
    }
    if (LLVMIsAInstruction(pointer))
        return g_hash_table_lookup_extended(roots->found, pointer, NULL, (gpointer *)root);
    return !LLVMIsUndef(pointer);
}

static bool forwards_pointer(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return keeps_root(opcode) || opcode == LLVMPHI || opcode == LLVMSelect;
}

/* Returns whether the root of `instruction` changed. */
static bool update_root(Roots *roots, LLVMValueRef instruction)
{
    LLVMValueRef root = NULL, before;
    bool is_known = !forwards_pointer(instruction);
    unsigned count = is_known ? 0 : (unsigned)LLVMGetNumOperands(instruction);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i), other;
        if (!lir_is_pointer(operand) || !look_up_root(roots, operand, &other))
            continue;
        root = !is_known || root == other ? other : NULL;
        is_known = true;
    }
    if (!is_known || (look_up_root(roots, instruction, &before) && before == root))
        return false;
    g_hash_table_insert(roots->found, instruction, root);
    return true;
}

static bool is_escaping_use(const Roots *roots, LLVMValueRef instruction, unsigned operand)
{
    if (forwards_pointer(instruction))
        return !roots_find(roots, instruction);
    if (LLVMIsAStoreInst(instruction))
        return operand == 0;
    return LLVMIsAPtrToIntInst(instruction) || LLVMIsAInsertValueInst(instruction);
}

static void find_escapes(Roots *roots, LLVMValueRef instruction)
{
    unsigned count = (unsigned)LLVMGetNumOperands(instruction);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (LLVMIsAConstantExpr(operand) && LLVMGetConstOpcode(operand) == LLVMPtrToInt)
            g_hash_table_add(roots->escaped, roots_find(roots, LLVMGetOperand(operand, 0)));
        else if (lir_is_pointer(operand) && is_escaping_use(roots, instruction, i))
            g_hash_table_add(roots->escaped, roots_find(roots, operand));
    }
}

Roots *roots_new(Arena *arena, const Cfg *cfg)
{
    Roots *roots = ARENA_NEW(arena, Roots);
    roots->found = lir_new_table(arena);
    roots->escaped = lir_new_table(arena);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t b = 0; b < cfg->block_count; b++)
            LIR_EACH_IN_BLOCK (instruction, cfg->blocks[b].ref)
                if (lir_is_pointer(instruction) && !LLVMIsAAllocaInst(instruction))
                    changed |= update_root(roots, instruction);
    }
    for (uint32_t b = 0; b < cfg->block_count; b++)
        LIR_EACH_IN_BLOCK (instruction, cfg->blocks[b].ref)
            find_escapes(roots, instruction);
    return roots;
}

LLVMValueRef roots_find(const Roots *roots, LLVMValueRef pointer)
{
    LLVMValueRef root;
    return look_up_root(roots, pointer, &root) ? root : NULL;
}

bool roots_is_tracked(const Roots *roots, LLVMValueRef root)
{
    return !g_hash_table_contains(roots->escaped, root);
}
