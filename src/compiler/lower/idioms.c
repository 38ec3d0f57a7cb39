/* Rewrites two code patterns of clang that would otherwise become hardware. */
#include "compiler/lower/lowering.h"

/* Returns the successor of a cleanup block, which only ends lifetimes and switches on `slot`, when
 * `slot` contains `number`. Returns NULL for any other block. */
static LLVMBasicBlockRef find_cleanup_target(LLVMBasicBlockRef block, LLVMValueRef slot,
                                             LLVMValueRef number)
{
    LLVMValueRef inst = LLVMGetFirstInstruction(block);
    while (lir_is_call_of(inst, "llvm.lifetime.end"))
        inst = LLVMGetNextInstruction(inst);
    if (LLVMIsABranchInst(inst) && !LLVMIsConditional(inst))
        return g_str_has_prefix(LLVMGetBasicBlockName(block), "cleanup") &&
                       !g_str_has_prefix(LLVMGetBasicBlockName(block), "cleanup.cont")
                   ? LLVMGetSuccessor(inst, 0)
                   : NULL;
    LLVMValueRef cases = LLVMIsALoadInst(inst) && LLVMGetOperand(inst, 0) == slot
                             ? LLVMIsASwitchInst(LLVMGetNextInstruction(inst))
                             : NULL;
    if (!cases || LLVMGetOperand(cases, 0) != inst)
        return NULL;
    for (unsigned s = 1; s < LLVMGetNumSuccessors(cases); s++)
        if (LLVMGetSwitchCaseValue(cases, s) == number)
            return LLVMGetSuccessor(cases, s);
    return LLVMGetSuccessor(cases, 0);
}

/* A `break`, `continue` or `return` that leaves a variable's scope stores a number, joins the other
 * paths, and branches off again at a switch. A loop's exit would then depend on all of those
 * paths. */
static void bypass_cleanup_blocks(LLVMValueRef store)
{
    LLVMValueRef number = LLVMGetOperand(store, 0), slot = LLVMGetOperand(store, 1);
    LLVMValueRef branch = LLVMGetNextInstruction(store);
    if (!g_str_has_prefix(lir_get_name(slot), "cleanup.dest.slot") || !LLVMIsAConstantInt(number) ||
        !LLVMIsABranchInst(branch) || LLVMIsConditional(branch))
        return;
    /* No source has this many scopes; the bound only guards against a cycle. */
    for (int scope = 0; scope < 256; scope++) {
        LLVMBasicBlockRef next = find_cleanup_target(LLVMGetSuccessor(branch, 0), slot, number);
        if (!next || LLVMIsAPHINode(LLVMGetFirstInstruction(next)))
            return;
        LLVMSetSuccessor(branch, 0, next);
    }
}

/* For `p->x = value`, clang loads the vector, inserts one lane and stores all lanes. */
static void narrow_lane_store(const Lowering *lowering, LLVMValueRef store)
{
    LLVMValueRef insert = LLVMGetOperand(store, 0), pointer = LLVMGetOperand(store, 1);
    if (!LLVMIsAInsertElementInst(insert) || LLVMIsAAllocaInst(pointer) ||
        LLVMGetNextInstruction(insert) != store)
        return;
    LLVMValueRef load = LLVMGetOperand(insert, 0), value = LLVMGetOperand(insert, 1);
    int64_t lane;
    if (!LLVMIsALoadInst(load) || LLVMGetOperand(load, 0) != pointer ||
        LLVMGetNextInstruction(load) != insert || lir_is_volatile(store) ||
        !lir_get_constant(LLVMGetOperand(insert, 2), &lane))
        return;
    unsigned lane_bytes = (unsigned)LLVMABISizeOfType(lowering->layout, LLVMTypeOf(value));
    g_autoptr(LirBuilder) builder = lir_create_builder(store);
    LLVMSetOperand(store, 0, value);
    LLVMSetOperand(store, 1, lir_build_offset(builder, pointer, lane * lane_bytes));
    if (lane > 0)
        LLVMSetAlignment(store, MIN(LLVMGetAlignment(store), lane_bytes));
}

void idioms_undo(const Lowering *lowering, const Kernel *kernel)
{
    LIR_EACH (instruction, kernel->hw->function) {
        if (LLVMIsAStoreInst(instruction)) {
            bypass_cleanup_blocks(instruction);
            narrow_lane_store(lowering, instruction);
        }
    }
}
