/* Generates the stores from which the watchdog tells whether a loop approaches its exit. */
#include "exec/emit.h"

constexpr int MAX_SEARCH_DEPTH = 5;

/* Whether additions, selections and casts lead from a phi of the loop's header to `value`. */
static bool is_loop_variable(LLVMValueRef value, LLVMBasicBlockRef header, int depth)
{
    if (!LLVMIsAInstruction(value) || depth == MAX_SEARCH_DEPTH)
        return false;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if (opcode == LLVMPHI && LLVMGetInstructionParent(value) == header)
        return true;
    if (opcode != LLVMPHI && opcode != LLVMSelect && opcode != LLVMAdd && opcode != LLVMSub &&
        opcode != LLVMGetElementPtr && opcode != LLVMFreeze && !LLVMIsACastInst(value))
        return false;
    for (int i = opcode == LLVMSelect; i < LLVMGetNumOperands(value); i++)
        if (is_loop_variable(LLVMGetOperand(value, (unsigned)i), header, depth + 1))
            return true;
    return false;
}

static bool compares_loop_variable(LLVMValueRef instruction, LLVMBasicBlockRef header)
{
    if (!LLVMIsAICmpInst(instruction))
        return false;
    LLVMValueRef left = LLVMGetOperand(instruction, 0), right = LLVMGetOperand(instruction, 1);
    return (lir_is_pointer(left) || lir_get_int_bits(left)) &&
           (is_loop_variable(left, header, 0) || is_loop_variable(right, header, 0));
}

static LLVMValueRef emit_wide_operand(const Emitter *e, LLVMValueRef comparison, unsigned index)
{
    LLVMValueRef operand = LLVMGetOperand(comparison, index);
    if (lir_is_pointer(operand))
        return LLVMBuildPtrToInt(e->code, operand, e->i64, "");
    return LLVMBuildIntCast2(e->code, operand, e->i64,
                             LLVMGetICmpPredicate(comparison) >= LLVMIntSGT, "");
}

static bool polls_channels(const DesignKernel *kernel)
{
    for (size_t i = 0; i < kernel->site_count; i++)
        if (kernel->sites[i]->non_blocking)
            return true;
    return false;
}

void emit_distances(const Emitter *e)
{
    const HwKernel *hw = e->layout->hw;
    const HwLoop *loop = hw->blocks[e->block].loop;
    const DesignLoop *design = loop ? e->layout->design->loops[loop->index] : NULL;
    /* The watchdog relies on a plain counter, unless the loop polls: its bound may mean
     * "infinite". */
    if (!design || ((design->counted || design->has_counter) && !polls_channels(e->layout->design)))
        return;
    uint32_t *count = &e->loops[loop->index].distance_count;
    for (LLVMValueRef original = LLVMGetFirstInstruction(hw->blocks[e->block].ref);
         original && *count < LOOP_DISTANCE_COUNT; original = LLVMGetNextInstruction(original)) {
        if (!compares_loop_variable(original, hw->blocks[loop->first_block].ref))
            continue;
        LLVMValueRef clone = g_hash_table_lookup(e->clones, original);
        LLVMValueRef left = emit_wide_operand(e, clone, 0), right = emit_wide_operand(e, clone, 1);
        LLVMValueRef distances =
            emit_load(e, e->entry, e->pointer, e->run, offsetof(KernelRun, stream.distances));
        emit_store(e, LLVMBuildSub(e->code, left, right, ""), distances,
                   loop->index * sizeof(LoopDistances) + (*count)++ * sizeof(int64_t));
    }
}
