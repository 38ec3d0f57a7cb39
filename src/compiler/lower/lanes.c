/* Splits the phis and selects of a vector that is updated lane by lane, as in `sum.x += a`.
 * Hardware has a register for each lane, and a vector phi would join the lanes' recurrences. */
#include "compiler/lower/lowering.h"

static bool is_vector_choice(LLVMValueRef value)
{
    bool is_choice = LLVMIsAPHINode(value) ||
                     (LLVMIsASelectInst(value) && lir_get_int_bits(LLVMGetOperand(value, 0)) == 1);
    return is_choice && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

/* Whether some lane of `value` was written separately. A shuffle of one vector, such as a splat or
 * the widening of a `float3`, only forwards lanes. */
static bool has_lane_writes(LLVMValueRef value)
{
    while (LLVMIsAShuffleVectorInst(value) && LLVMIsUndef(LLVMGetOperand(value, 1))) {
        if (LLVMGetMaskValue(value, 0) == LLVMGetMaskValue(value, 1))
            return false;
        value = LLVMGetOperand(value, 0);
    }
    return LLVMIsAShuffleVectorInst(value) ||
           (LLVMIsAInsertElementInst(value) && LLVMIsAConstant(LLVMGetOperand(value, 2)));
}

/* An operand of vector arithmetic is not split, so that synth still recognises a vector sum. */
static bool is_worth_splitting(LLVMValueRef choice)
{
    for (LLVMUseRef use = LLVMGetFirstUse(choice); use; use = LLVMGetNextUse(use))
        if (LLVMIsABinaryOperator(LLVMGetUser(use)) || LLVMIsACallInst(LLVMGetUser(use)))
            return false;
    for (int i = 0; i < LLVMGetNumOperands(choice); i++)
        if (has_lane_writes(LLVMGetOperand(choice, (unsigned)i)))
            return true;
    return false;
}

static LLVMValueRef extract_lane_before(LLVMValueRef position, LLVMValueRef vector,
                                        LLVMValueRef lane)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(position);
    return LLVMBuildExtractElement(builder, vector, lane, "");
}

static LLVMValueRef build_lane_choice(LLVMValueRef choice, LLVMValueRef lane)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(choice);
    g_autofree char *name =
        g_strconcat(lir_get_name(choice), *lir_get_name(choice) ? ".lane" : "", NULL);
    if (LLVMIsASelectInst(choice)) {
        LLVMValueRef first = extract_lane_before(choice, LLVMGetOperand(choice, 1), lane);
        LLVMValueRef second = extract_lane_before(choice, LLVMGetOperand(choice, 2), lane);
        return LLVMBuildSelect(builder, LLVMGetOperand(choice, 0), first, second, name);
    }
    LLVMValueRef phi = LLVMBuildPhi(builder, LLVMGetElementType(LLVMTypeOf(choice)), name);
    for (unsigned i = 0; i < LLVMCountIncoming(choice); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(choice, i);
        LLVMValueRef value = lir_get_incoming(phi, from); /* Set for a duplicate edge. */
        if (!value)
            value = extract_lane_before(LLVMGetBasicBlockTerminator(from),
                                        LLVMGetIncomingValue(choice, i), lane);
        LLVMAddIncoming(phi, &value, &from, 1);
    }
    return phi;
}

/* The replacement has lane writes too, so the phis and selects that use it are split next. */
static void split_choice(const Lowering *lowering, LLVMValueRef choice)
{
    LLVMValueRef position =
        LLVMIsAPHINode(choice) ? lir_get_first_non_phi(LLVMGetInstructionParent(choice)) : choice;
    LLVMValueRef vector = LLVMGetPoison(LLVMTypeOf(choice));
    for (uint32_t i = 0; i < LLVMGetVectorSize(LLVMTypeOf(choice)); i++) {
        LLVMValueRef lane = make_i32(lowering, i), value = build_lane_choice(choice, lane);
        g_autoptr(LirBuilder) builder = lir_create_builder(position);
        vector = LLVMBuildInsertElement(builder, vector, value, lane, "");
    }
    lir_replace(choice, vector);
}

/* SROA puts a `float3` into its four lanes with a select, through which no lane can be followed. */
static bool replace_select_with_shuffle(const Lowering *lowering, LLVMValueRef select)
{
    constexpr int MAX_LANES = 16;
    LLVMValueRef condition = LLVMGetOperand(select, 0), mask[MAX_LANES];
    if (!LLVMIsAConstantVector(condition) || LLVMGetNumOperands(condition) > MAX_LANES)
        return false;
    uint32_t count = (uint32_t)LLVMGetNumOperands(condition);
    for (uint32_t i = 0; i < count; i++)
        mask[i] = make_i32(lowering, LLVMIsNull(LLVMGetOperand(condition, i)) ? count + i : i);
    g_autoptr(LirBuilder) builder = lir_create_builder(select);
    lir_replace(select, LLVMBuildShuffleVector(builder, LLVMGetOperand(select, 1),
                                               LLVMGetOperand(select, 2),
                                               LLVMConstVector(mask, count), ""));
    return true;
}

bool lanes_split(const Lowering *lowering, const Kernel *kernel)
{
    bool changed = false;
    LIR_EACH (instruction, kernel->hw->function)
        changed |=
            LLVMIsASelectInst(instruction) && replace_select_with_shuffle(lowering, instruction);
    for (bool again = true; again; changed |= again) {
        again = false;
        LIR_EACH (instruction, kernel->hw->function) {
            if (is_vector_choice(instruction) && is_worth_splitting(instruction)) {
                split_choice(lowering, instruction);
                again = true;
            }
        }
    }
    return changed;
}
