/* LLVM's scalar integer instructions, computed on numbers. Numbers are kept sign-extended. */
#pragma once
#include "compiler/lower/lir.h"

typedef struct {
    LLVMOpcode opcode;
    LLVMIntPredicate predicate;
    unsigned bits, operand_bits;
    unsigned operand_count; /* 1 or 2. */
} IntegerOp;

/* Returns false unless `instruction` is arithmetic, a cast or a comparison on at most 64 bits. */
bool integer_decode(LLVMValueRef instruction, IntegerOp *op);
/* Returns false if the result is undefined. */
bool integer_apply(const IntegerOp *op, int64_t left, int64_t right, int64_t *result);
