#include "compiler/lower/integer.h"

static uint64_t zero_extend(int64_t number, unsigned bits)
{
    return (uint64_t)number & (UINT64_MAX >> (64 - bits));
}

static int64_t sign_extend(uint64_t number, unsigned bits)
{
    return (int64_t)(number << (64 - bits)) >> (64 - bits);
}

bool integer_decode(LLVMValueRef instruction, IntegerOp *op)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    bool is_unary =
        opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt || opcode == LLVMFreeze;
    if (!is_unary && opcode != LLVMICmp && !LLVMIsABinaryOperator(instruction))
        return false;
    *op = (IntegerOp){
        .opcode = opcode,
        .predicate = opcode == LLVMICmp ? LLVMGetICmpPredicate(instruction) : LLVMIntEQ,
        .bits = lir_get_int_bits(instruction),
        .operand_bits = lir_get_int_bits(LLVMGetOperand(instruction, 0)),
        .operand_count = is_unary ? 1 : 2,
    };
    return op->bits && op->operand_bits;
}

/* Sign extension keeps the unsigned order too. */
static bool evaluate_predicate(LLVMIntPredicate predicate, int64_t left, int64_t right)
{
    static const struct {
        bool if_less, if_equal, if_greater;
    } outcomes[] = {
        [LLVMIntEQ] = {false, true, false},  [LLVMIntNE] = {true, false, true},
        [LLVMIntUGT] = {false, false, true}, [LLVMIntSGT] = {false, false, true},
        [LLVMIntUGE] = {false, true, true},  [LLVMIntSGE] = {false, true, true},
        [LLVMIntULT] = {true, false, false}, [LLVMIntSLT] = {true, false, false},
        [LLVMIntULE] = {true, true, false},  [LLVMIntSLE] = {true, true, false},
    };
    if (left == right)
        return outcomes[predicate].if_equal;
    bool is_less = predicate >= LLVMIntSGT ? left < right : (uint64_t)left < (uint64_t)right;
    return is_less ? outcomes[predicate].if_less : outcomes[predicate].if_greater;
}

static bool is_defined(const IntegerOp *op, int64_t left, int64_t right)
{
    if (op->opcode == LLVMUDiv || op->opcode == LLVMURem)
        return right != 0;
    if (op->opcode == LLVMSDiv || op->opcode == LLVMSRem)
        return right != 0 && !(right == -1 && left == INT64_MIN);
    bool is_shift = op->opcode == LLVMShl || op->opcode == LLVMLShr || op->opcode == LLVMAShr;
    return !is_shift || zero_extend(right, op->bits) < op->bits;
}

/* Returns the result modulo 2^op->bits. */
static uint64_t compute_result(const IntegerOp *op, int64_t left, int64_t right)
{
    uint64_t a = zero_extend(left, op->operand_bits), b = zero_extend(right, op->operand_bits);
    switch (op->opcode) {
    case LLVMAdd:
        return a + b;
    case LLVMSub:
        return a - b;
    case LLVMMul:
        return a * b;
    case LLVMUDiv:
        return a / b;
    case LLVMURem:
        return a % b;
    case LLVMSDiv:
        return (uint64_t)(left / right);
    case LLVMSRem:
        return (uint64_t)(left % right);
    case LLVMShl:
        return a << b;
    case LLVMLShr:
        return a >> b;
    case LLVMAShr:
        return (uint64_t)(left >> b);
    case LLVMAnd:
        return a & b;
    case LLVMOr:
        return a | b;
    case LLVMXor:
        return a ^ b;
    case LLVMICmp:
        return evaluate_predicate(op->predicate, left, right);
    case LLVMSExt:
        return (uint64_t)left;
    default:
        return a;
    }
}

bool integer_apply(const IntegerOp *op, int64_t left, int64_t right, int64_t *result)
{
    if (!is_defined(op, left, right))
        return false;
    *result = sign_extend(compute_result(op, left, right), op->bits);
    return true;
}
