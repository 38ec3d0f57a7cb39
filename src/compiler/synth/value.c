#include "compiler/synth/value.h"

bool value_get_constant_operand(LLVMValueRef value, unsigned index, int64_t *constant)
{
    LLVMValueRef operand = LLVMGetOperand(value, index);
    if (LLVMIsAConstantDataVector(operand))
        operand = LLVMGetAggregateElement(operand, 0);
    return lir_get_constant(operand, constant);
}

LLVMValueRef value_strip_offsets(LLVMValueRef value, bool strips_casts)
{
    int64_t constant = 0;
    while (
        (strips_casts && LLVMIsACastInst(value)) ||
        (lir_get_opcode(value) == LLVMAdd && lir_get_constant(LLVMGetOperand(value, 1), &constant)))
        value = LLVMGetOperand(value, 0);
    return value;
}

LLVMTypeRef value_get_scalar_type(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

uint32_t value_get_integer_bits(LLVMValueRef value)
{
    LLVMTypeRef type = value_get_scalar_type(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 64;
}

bool value_is_float(LLVMValueRef value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(value_get_scalar_type(value));
    return kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

bool value_is_double(LLVMValueRef value)
{
    return LLVMGetTypeKind(value_get_scalar_type(value)) == LLVMDoubleTypeKind;
}

bool value_has_one_use(LLVMValueRef value)
{
    LLVMUseRef use = LLVMGetFirstUse(value);
    return use && !LLVMGetNextUse(use);
}

LLVMValueRef block_get_condition(LLVMBasicBlockRef block)
{
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    if (LLVMIsASwitchInst(end))
        return LLVMGetOperand(end, 0);
    return LLVMIsABranchInst(end) && LLVMIsConditional(end) ? LLVMGetCondition(end) : NULL;
}
