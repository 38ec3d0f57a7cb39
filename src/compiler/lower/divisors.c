/* Division by zero, which LLVM treats as undefined behaviour and hardware as an arbitrary value.
 * exec guards the divisions that remain, so all changes here last only while the passes run. */
#include "compiler/lower/checks.h"

#define FROZEN_NAME "frozen.divisor"

static bool may_divide_by_zero(LLVMValueRef instruction)
{
    if (!lir_is_division(instruction))
        return false;
    LLVMValueRef divisor = LLVMGetOperand(instruction, 1);
    return lir_get_int_bits(divisor) && (!LLVMIsConstant(divisor) || LLVMIsNull(divisor));
}

/* The check is 0 < divisor, unsigned. */
static void add_check(Lowering *lowering, LLVMValueRef division)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(division);
    LLVMValueRef divisor = LLVMBuildZExt(builder, LLVMGetOperand(division, 1),
                                         LLVMInt64TypeInContext(lowering->context), "");
    checks_build(lowering, builder,
                 (HwCheck){.kind = HW_CHECK_DIVISOR,
                           .location = hw_locate_value(lowering->program, division),
                           .name = ""},
                 make_i64(lowering, 0), divisor);
}

uint32_t divisors_add_checks(Lowering *lowering)
{
    uint32_t first_check = lowering->checks->len;
    LOWERING_EACH_KERNEL (kernel, lowering)
        LIR_EACH (inst, kernel->hw->function)
            if (may_divide_by_zero(inst))
                add_check(lowering, inst);
    return first_check;
}

void divisors_erase_checks(Lowering *lowering, uint32_t first_check)
{
    if (lowering->checks->len == first_check)
        return;
    LOWERING_EACH_KERNEL (kernel, lowering)
        LIR_EACH (inst, kernel->hw->function)
            if (hw_is_check(inst) && get_u32_operand(inst, 0) >= first_check &&
                !LLVMIsNull(LLVMGetOperand(inst, 2)))
                LLVMInstructionEraseFromParent(inst);
}

void divisors_freeze(Lowering *lowering)
{
    LIR_EACH_FUNCTION (function, lowering->module)
        LIR_EACH (inst, function) {
            if (!lir_is_division(inst) || LLVMIsConstant(LLVMGetOperand(inst, 1)))
                continue;
            g_autoptr(LirBuilder) builder = lir_create_builder(inst);
            LLVMSetOperand(inst, 1, LLVMBuildFreeze(builder, LLVMGetOperand(inst, 1), FROZEN_NAME));
        }
}

void divisors_unfreeze(Lowering *lowering)
{
    LIR_EACH_FUNCTION (function, lowering->module)
        LIR_EACH (inst, function)
            if (LLVMIsAFreezeInst(inst) && g_str_has_prefix(lir_get_name(inst), FROZEN_NAME))
                lir_replace(inst, LLVMGetOperand(inst, 0));
}
