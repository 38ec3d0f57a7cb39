/* The queries on LLVM values that only synthesis needs. */
#pragma once
#include "compiler/lower/lir.h"

/* As lir_get_constant, for an operand. A constant vector stands for its first element. */
bool value_get_constant_operand(LLVMValueRef value, unsigned index, int64_t *constant);
/* Returns `value` without additions of constants and, with `strips_casts`, without casts. */
LLVMValueRef value_strip_offsets(LLVMValueRef value, bool strips_casts);
/* A vector's element type; any other type itself. */
LLVMTypeRef value_get_scalar_type(LLVMValueRef value);
/* Returns the width of an integer or of a vector's integer elements, else 64. */
uint32_t value_get_integer_bits(LLVMValueRef value);
bool value_is_float(LLVMValueRef value);
bool value_is_double(LLVMValueRef value);
bool value_has_one_use(LLVMValueRef value);
/* Returns the condition of a conditional branch or a switch, else NULL. */
LLVMValueRef block_get_condition(LLVMBasicBlockRef block);
