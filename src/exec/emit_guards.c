/* Guards integer division. In OpenCL a division by zero must not trap; here it divides by 1. */
#include "exec/emit.h"

static bool may_trap(LLVMValueRef instruction)
{
    if (!lir_is_division(instruction))
        return false;
    LLVMValueRef divisor = LLVMGetOperand(instruction, 1);
    return !LLVMIsAConstantInt(divisor) || LLVMIsNull(divisor) ||
           divisor == LLVMConstAllOnes(LLVMTypeOf(divisor));
}

/* Returns, for each lane, whether the divisor was zero. */
static LLVMValueRef replace_divisor(LLVMBuilderRef builder, LLVMValueRef division)
{
    LLVMValueRef dividend = LLVMBuildFreeze(builder, LLVMGetOperand(division, 0), "");
    LLVMValueRef divisor = LLVMBuildFreeze(builder, LLVMGetOperand(division, 1), "");
    LLVMValueRef minus_one = LLVMConstAllOnes(LLVMTypeOf(divisor));
    LLVMValueRef is_zero = LLVMBuildIsNull(builder, divisor, ""), traps = is_zero;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(division);
    if (opcode == LLVMSDiv || opcode == LLVMSRem) {
        /* INT_MIN / -1 overflows. Only INT_MIN and 0 equal their own negations. */
        LLVMValueRef is_extreme =
            LLVMBuildICmp(builder, LLVMIntEQ, dividend, LLVMBuildNeg(builder, dividend, ""), "");
        LLVMValueRef is_minus_one = LLVMBuildICmp(builder, LLVMIntEQ, divisor, minus_one, "");
        traps =
            LLVMBuildOr(builder, traps, LLVMBuildAnd(builder, is_extreme, is_minus_one, ""), "");
    }
    LLVMSetOperand(division, 0, dividend);
    LLVMSetOperand(division, 1,
                   LLVMBuildSelect(builder, traps, LLVMConstNeg(minus_one), divisor, ""));
    return is_zero;
}

void guard_division(Emitter *e, LLVMValueRef instruction, LLVMValueRef original)
{
    if (!may_trap(instruction))
        return;
    LLVMValueRef is_zero = lir_build_any_lane(e->code, replace_divisor(e->code, instruction));
    SourceLocation location = hw_locate_value(e->layout->native->program, original);
    g_array_append_val(e->divisions, location);
    LLVMBasicBlockRef after = emit_if(e, is_zero);
    emit_store(e, emit_constant(e, e->divisions->len), e->run, offsetof(KernelRun, zero_divisor));
    emit_end_if(e, after);
}

void guard_model(LLVMValueRef function)
{
    LIR_EACH (instruction, function) {
        if (!may_trap(instruction))
            continue;
        g_autoptr(LirBuilder) builder = lir_create_builder(instruction);
        replace_divisor(builder, instruction);
    }
}
