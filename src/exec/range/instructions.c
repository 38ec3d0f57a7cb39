/* The abstract result of an instruction: integer operators, work-item functions, integer built-ins,
 * casts and selects. */
#include "compiler/lower/integer.h"
#include "exec/range/analysis.h"

typedef struct {
    SymbolTable *symbols;
    unsigned bits;
    Linear left, right; /* Any representatives modulo 2^bits. */
} Operands;

static Linear wrap_operand(const Operands *operands, const Linear *operand, bool is_signed)
{
    return linear_wrap(operands->symbols, operand, interval_from_type(operands->bits, is_signed));
}

static Linear make_result(const Operands *operands, Interval range)
{
    return linear_make_opaque(operands->symbols, range,
                              linear_get_traits(operands->symbols, &operands->left) |
                                  linear_get_traits(operands->symbols, &operands->right));
}

static Linear make_any_result(const Operands *operands)
{
    return make_result(operands, interval_from_type(operands->bits, operands->bits > 1));
}

/* Returns the smallest power of two above `value`. */
static Int128 find_power_above(Int128 value)
{
    Int128 power = 1;
    while (power <= value)
        power *= 2;
    return power;
}

static Linear evaluate_shift(const Operands *operands, LLVMOpcode opcode)
{
    Linear amount = wrap_operand(operands, &operands->right, false);
    if (amount.range.high >= operands->bits)
        return make_any_result(operands);
    Interval factors = {compute_power_of_two((unsigned)amount.range.low),
                        compute_power_of_two((unsigned)amount.range.high)};
    if (opcode == LLVMShl) {
        Linear factor = linear_make_opaque(operands->symbols, factors,
                                           linear_get_traits(operands->symbols, &amount));
        return linear_multiply(operands->symbols, &operands->left, &factor, operands->bits);
    }
    Linear value = wrap_operand(operands, &operands->left, opcode == LLVMAShr);
    if (linear_is_constant(&amount))
        return linear_divide(operands->symbols, &value, factors.low);
    Int128 low = value.range.low, high = value.range.high;
    return make_result(
        operands, (Interval){divide_rounding_down(low, low < 0 ? factors.low : factors.high),
                             divide_rounding_down(high, high < 0 ? factors.high : factors.low)});
}

static Linear evaluate_division(const Operands *operands, bool is_signed, bool is_remainder)
{
    Linear dividend = wrap_operand(operands, &operands->left, is_signed);
    Linear divisor = wrap_operand(operands, &operands->right, is_signed);
    Int128 low = dividend.range.low, high = dividend.range.high, largest = divisor.range.high;
    if (divisor.range.low <= 0)
        return make_any_result(operands);
    if (low >= 0 && linear_is_constant(&divisor))
        return is_remainder ? linear_wrap(operands->symbols, &dividend, (Interval){0, largest - 1})
                            : linear_divide(operands->symbols, &dividend, largest);
    if (is_remainder)
        return make_result(operands, interval_intersect((Interval){MIN(low, 0), MAX(high, 0)},
                                                        (Interval){1 - largest, largest - 1}));
    return make_result(operands, (Interval){low / (low < 0 ? divisor.range.low : largest),
                                            high / (high < 0 ? largest : divisor.range.low)});
}

/* A mask of consecutive ones is a remainder followed by rounding down. */
static Linear evaluate_and(const Operands *operands)
{
    SymbolTable *symbols = operands->symbols;
    Linear left = wrap_operand(operands, &operands->left, false);
    Linear right = wrap_operand(operands, &operands->right, false);
    bool is_swapped = linear_is_constant(&left);
    const Linear *mask = is_swapped ? &left : &right;
    Int128 set_bits = mask->range.low, lowest_bit = set_bits & -set_bits,
           modulus = set_bits + lowest_bit;
    if (!linear_is_constant(mask) || set_bits == 0 || (modulus & (modulus - 1)) != 0 ||
        lowest_bit > INT64_MAX)
        return make_result(operands, (Interval){0, MIN(left.range.high, right.range.high)});
    Linear remainder = linear_wrap(symbols, is_swapped ? &operands->right : &operands->left,
                                   (Interval){0, modulus - 1});
    Linear quotient = linear_divide(symbols, &remainder, lowest_bit);
    Linear zero = linear_make_constant(0);
    return linear_add(symbols, &zero, &quotient, (int64_t)lowest_bit);
}

/* The smaller operand can change only the low bits of the larger. */
static Linear evaluate_or(const Operands *operands, bool is_exclusive)
{
    Linear left = wrap_operand(operands, &operands->left, false);
    Linear right = wrap_operand(operands, &operands->right, false);
    Linear minus_one = linear_make_constant(-1);
    if (is_exclusive && right.range.low == compute_power_of_two(operands->bits) - 1)
        return linear_add(operands->symbols, &minus_one, &operands->left, -1);
    Interval larger = left.range.high < right.range.high ? right.range : left.range;
    Int128 low_bits = find_power_above(MIN(left.range.high, right.range.high)) - 1;
    Int128 low = is_exclusive ? larger.low & ~low_bits : MAX(left.range.low, right.range.low);
    return make_result(operands, (Interval){low, larger.high | low_bits});
}

static bool fold_constants(const Operands *operands, LLVMValueRef instruction, Linear *result)
{
    if (!linear_is_constant(&operands->left) || !linear_is_constant(&operands->right))
        return false;
    IntegerOp op;
    int64_t number;
    if (!integer_decode(instruction, &op) ||
        !integer_apply(&op, (int64_t)wrap_operand(operands, &operands->left, true).range.low,
                       (int64_t)wrap_operand(operands, &operands->right, true).range.low, &number))
        return false;
    *result = linear_make_constant(number);
    return true;
}

static Operands get_operands(Analysis *analysis, LLVMValueRef instruction)
{
    return (Operands){analysis->symbols, lir_get_int_bits(instruction),
                      analysis_get_value(analysis, LLVMGetOperand(instruction, 0)).form,
                      analysis_get_value(analysis, LLVMGetOperand(instruction, 1)).form};
}

static Linear evaluate_binary(Analysis *analysis, LLVMValueRef instruction)
{
    Operands operands = get_operands(analysis, instruction);
    LLVMOpcode opcode = lir_get_opcode(instruction);
    if (opcode == LLVMAdd || opcode == LLVMSub ||
        (opcode == LLVMOr && LLVMGetIsDisjoint(instruction)))
        return linear_add(operands.symbols, &operands.left, &operands.right,
                          opcode == LLVMSub ? -1 : 1);
    Linear result;
    if (fold_constants(&operands, instruction, &result))
        return result;
    switch (opcode) {
    case LLVMMul:
        return linear_multiply(operands.symbols, &operands.left, &operands.right, operands.bits);
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
        return evaluate_shift(&operands, opcode);
    case LLVMUDiv:
    case LLVMSDiv:
        return evaluate_division(&operands, opcode == LLVMSDiv, false);
    case LLVMURem:
    case LLVMSRem:
        return evaluate_division(&operands, opcode == LLVMSRem, true);
    case LLVMAnd:
        return evaluate_and(&operands);
    case LLVMOr:
    case LLVMXor:
        return evaluate_or(&operands, opcode == LLVMXor);
    default:
        return make_any_result(&operands);
    }
}

static Linear get_global_id(const Analysis *analysis, size_t dimension)
{
    Linear offset = linear_make_constant(analysis->run->global_offset[dimension]);
    Linear id = linear_add(analysis->symbols, &offset, &analysis->local_ids[dimension], 1);
    return linear_add(analysis->symbols, &id, &analysis->group_ids[dimension],
                      (int64_t)analysis->run->local_size[dimension]);
}

static Linear evaluate_work_item_function(Analysis *analysis, LLVMValueRef call,
                                          BuiltinOperation operation)
{
    const uint64_t *geometry = run_get_geometry(analysis->run, operation);
    int64_t dimension;
    if (LLVMGetNumArgOperands(call) != 1 ||
        !lir_get_constant(LLVMGetOperand(call, 0), &dimension) || dimension < 0 || dimension > 2)
        return analysis_make_unknown(analysis, call).form;
    if (geometry)
        return linear_make_constant(geometry[dimension]);
    if (operation == BUILTIN_GLOBAL_ID)
        return get_global_id(analysis, (size_t)dimension);
    return operation == BUILTIN_LOCAL_ID ? analysis->local_ids[dimension]
                                         : analysis->group_ids[dimension];
}

static Linear evaluate_extremum(const Operands *operands, bool is_signed, bool is_maximum)
{
    Linear a = wrap_operand(operands, &operands->left, is_signed);
    Linear b = wrap_operand(operands, &operands->right, is_signed);
    if (a.range.high <= b.range.low)
        return is_maximum ? b : a;
    if (b.range.high <= a.range.low)
        return is_maximum ? a : b;
    if (is_maximum)
        return make_result(
            operands, (Interval){MAX(a.range.low, b.range.low), MAX(a.range.high, b.range.high)});
    return make_result(operands,
                       (Interval){MIN(a.range.low, b.range.low), MIN(a.range.high, b.range.high)});
}

/* mul24 and mad24 are defined only for operands of 24 bits. */
static Linear evaluate_product24(const Operands *operands, bool is_signed)
{
    Interval domain = interval_from_type(24, is_signed);
    Linear a = wrap_operand(operands, &operands->left, is_signed);
    Linear b = wrap_operand(operands, &operands->right, is_signed);
    if (MIN(a.range.low, b.range.low) < domain.low || MAX(a.range.high, b.range.high) > domain.high)
        return make_any_result(operands);
    return linear_multiply(operands->symbols, &a, &b, operands->bits);
}

static Linear evaluate_call(Analysis *analysis, LLVMValueRef call)
{
    Builtin builtin = builtin_classify(call);
    BuiltinOperation operation = builtin.operation;
    if (builtin_is_work_item_function(operation))
        return evaluate_work_item_function(analysis, call, operation);
    if (LLVMGetNumArgOperands(call) < 2)
        return analysis_make_unknown(analysis, call).form;
    Operands operands = get_operands(analysis, call);
    if (operation == BUILTIN_MIN || operation == BUILTIN_MAX)
        return evaluate_extremum(&operands, builtin.is_signed, operation == BUILTIN_MAX);
    if (operation == BUILTIN_MULTIPLY_24)
        return evaluate_product24(&operands, builtin.is_signed);
    bool is_clamp = operation == BUILTIN_CLAMP;
    if (!is_clamp && operation != BUILTIN_MULTIPLY_ADD_24)
        return analysis_make_unknown(analysis, call).form;
    operands.left = is_clamp ? evaluate_extremum(&operands, builtin.is_signed, true)
                             : evaluate_product24(&operands, builtin.is_signed);
    operands.right = analysis_get_value(analysis, LLVMGetOperand(call, 2)).form;
    return is_clamp ? evaluate_extremum(&operands, builtin.is_signed, false)
                    : linear_add(operands.symbols, &operands.left, &operands.right, 1);
}

/* Each arm is evaluated under the outcome that selects it, so a clamp bounds its result. */
static AbstractValue evaluate_select(Analysis *analysis, LLVMValueRef select)
{
    LLVMValueRef condition = LLVMGetOperand(select, 0);
    const Constraint *constraints = analysis->constraints;
    AbstractValue arms[2];
    size_t arm_count = 0;
    for (unsigned operand = 1; operand <= 2; operand++) {
        if (analysis_assume_condition(analysis, condition, operand == 1))
            arms[arm_count++] = analysis_get_value(analysis, LLVMGetOperand(select, operand));
        analysis->constraints = constraints;
    }
    if (arm_count < 2)
        return arm_count == 1 ? arms[0] : analysis_make_unknown(analysis, select);
    Linear choice = analysis_get_integer(analysis, condition, false);
    return analysis_join_values(analysis, &arms[0], &arms[1],
                                linear_get_traits(analysis->symbols, &choice));
}

static Linear evaluate_integer(Analysis *analysis, LLVMValueRef instruction, LLVMOpcode opcode)
{
    if (opcode == LLVMZExt || opcode == LLVMSExt)
        return analysis_get_integer(analysis, LLVMGetOperand(instruction, 0), opcode == LLVMSExt);
    if (opcode == LLVMICmp)
        return analysis_evaluate_comparison(analysis, instruction);
    if (opcode == LLVMCall)
        return evaluate_call(analysis, instruction);
    return LLVMIsABinaryOperator(instruction) ? evaluate_binary(analysis, instruction)
                                              : analysis_make_unknown(analysis, instruction).form;
}

AbstractValue analysis_evaluate(Analysis *analysis, LLVMValueRef instruction)
{
    LLVMOpcode opcode = lir_get_opcode(instruction);
    if (opcode == LLVMSelect)
        return evaluate_select(analysis, instruction);
    if (opcode == LLVMFreeze || opcode == LLVMAddrSpaceCast)
        return analysis_get_value(analysis, LLVMGetOperand(instruction, 0));
    if (opcode == LLVMGetElementPtr)
        return analysis_evaluate_address(analysis, instruction);
    if (!lir_get_int_bits(instruction))
        return analysis_make_unknown(analysis, instruction);
    if (opcode == LLVMTrunc)
        return analysis_get_value(analysis, LLVMGetOperand(instruction, 0));
    return (AbstractValue){evaluate_integer(analysis, instruction, opcode), NULL};
}
