/* Comparisons: whether their outcome is decided, and what each outcome implies. */
#include "exec/range/analysis.h"

constexpr int MAX_CONDITION_DEPTH = 8; /* Nested `and`, `or` and `not`. */

typedef enum {
    RELATION_LESS,
    RELATION_LESS_OR_EQUAL,
    RELATION_EQUAL,
    RELATION_UNEQUAL,
} Relation;

typedef struct {
    LLVMValueRef left, right;
    Relation relation;
    bool is_signed;
} Inequality;

/* Returns false unless the operands are integers, or pointers into one object. */
static bool decode_comparison(Analysis *analysis, LLVMValueRef comparison, bool outcome,
                              Inequality *inequality)
{
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    LLVMValueRef left = LLVMGetOperand(comparison, 0), right = LLVMGetOperand(comparison, 1);
    if (!lir_get_int_bits(left)) {
        const HwObject *object = analysis_get_value(analysis, left).object;
        if (!object || object != analysis_get_value(analysis, right).object)
            return false;
    }
    if (predicate == LLVMIntEQ || predicate == LLVMIntNE) {
        bool is_equal = (predicate == LLVMIntEQ) == outcome;
        *inequality = (Inequality){left, right, is_equal ? RELATION_EQUAL : RELATION_UNEQUAL, true};
        return true;
    }
    bool is_greater = predicate == LLVMIntUGT || predicate == LLVMIntUGE ||
                      predicate == LLVMIntSGT || predicate == LLVMIntSGE;
    bool is_strict = predicate == LLVMIntUGT || predicate == LLVMIntULT ||
                     predicate == LLVMIntSGT || predicate == LLVMIntSLT;
    bool is_swapped = is_greater == outcome;
    *inequality = (Inequality){is_swapped ? right : left, is_swapped ? left : right,
                               is_strict == outcome ? RELATION_LESS : RELATION_LESS_OR_EQUAL,
                               predicate >= LLVMIntSGT || !lir_get_int_bits(left)};
    return true;
}

/* Returns false if `form` cannot be in `range`. */
static bool assume_range(Analysis *analysis, const Linear *form, Interval range)
{
    range = interval_intersect(range, form->range);
    if (range.low > range.high)
        return false;
    if (form->term_count == 0 || (range.low == form->range.low && range.high == form->range.high))
        return true;
    Constraint *constraint = ARENA_NEW(analysis->arena, Constraint);
    *constraint = (Constraint){linear_make_constraint(form, range), analysis->constraints,
                               analysis->constraints ? analysis->constraints->length + 1 : 1};
    analysis->constraints = constraint;
    return constraint->form.range.low <= constraint->form.range.high;
}

static bool assume_inequality(Analysis *analysis, const Inequality *inequality)
{
    Linear right = analysis_get_integer(analysis, inequality->right, inequality->is_signed);
    /* An unsigned `x < n` is also how LLVM writes the signed `0 <= x && x < n`. */
    bool is_range_check =
        !inequality->is_signed &&
        right.range.high < compute_power_of_two(lir_get_int_bits(inequality->left) - 1);
    Linear left =
        analysis_get_integer(analysis, inequality->left, inequality->is_signed || is_range_check);
    Linear difference = linear_add(analysis->symbols, &left, &right, -1);
    linear_narrow(analysis->symbols, &difference, analysis->constraints);
    Interval range = difference.range;
    if (inequality->relation == RELATION_EQUAL)
        return assume_range(analysis, &difference, (Interval){0, 0});
    if (inequality->relation == RELATION_UNEQUAL)
        return assume_range(
            analysis, &difference,
            (Interval){range.low + (range.low == 0), range.high - (range.high == 0)});
    Int128 gap = inequality->relation == RELATION_LESS;
    return assume_range(analysis, &left,
                        (Interval){is_range_check ? 0 : left.range.low, right.range.high - gap}) &&
           assume_range(analysis, &right, (Interval){left.range.low + gap, right.range.high}) &&
           assume_range(analysis, &difference, (Interval){range.low, -gap});
}

Linear analysis_evaluate_comparison(Analysis *analysis, LLVMValueRef comparison)
{
    const Constraint *constraints = analysis->constraints;
    Inequality inequality;
    for (int outcome = 0; outcome <= 1; outcome++) {
        if (!decode_comparison(analysis, comparison, outcome, &inequality))
            return analysis_make_unknown(analysis, comparison).form;
        bool is_possible = assume_inequality(analysis, &inequality);
        analysis->constraints = constraints;
        if (!is_possible)
            return linear_make_constant(!outcome);
    }
    Linear left = analysis_get_integer(analysis, inequality.left, true);
    Linear right = analysis_get_integer(analysis, inequality.right, true);
    Linear difference = linear_add(analysis->symbols, &left, &right, -1);
    uint32_t traits = linear_get_traits(analysis->symbols, &difference);
    if (!inequality.is_signed && MIN(left.range.low, right.range.low) < 0) /* The signs matter. */
        traits |= linear_get_traits(analysis->symbols, &left) |
                  linear_get_traits(analysis->symbols, &right);
    if ((traits & (TRAIT_GROUP | TRAIT_IRREGULAR)) == TRAIT_GROUP)
        traits |= TRAIT_BOUNDARY;
    return linear_make_opaque(analysis->symbols, (Interval){0, 1}, traits);
}

static bool assume_outcome(Analysis *analysis, LLVMValueRef condition, bool outcome, int depth);

/* A true `and` and a false `or` decide both operands. LLVM writes `a && b` as `a ? b : false`, and
 * `a || b` as `a ? true : b`. */
static bool assume_operands(Analysis *analysis, LLVMValueRef condition, bool outcome, int depth)
{
    LLVMOpcode opcode = lir_get_opcode(condition);
    int64_t constant;
    unsigned second = opcode == LLVMSelect && !outcome ? 2 : 1;
    if (opcode == LLVMXor && lir_get_constant(LLVMGetOperand(condition, 1), &constant))
        return assume_outcome(analysis, LLVMGetOperand(condition, 0), outcome != !!constant, depth);
    bool decides_both = opcode == LLVMSelect
                            ? lir_get_constant(LLVMGetOperand(condition, 3 - second), &constant) &&
                                  !!constant != outcome
                            : opcode == (outcome ? LLVMAnd : LLVMOr);
    return !decides_both ||
           (assume_outcome(analysis, LLVMGetOperand(condition, 0), outcome, depth) &&
            assume_outcome(analysis, LLVMGetOperand(condition, second), outcome, depth));
}

static bool assume_outcome(Analysis *analysis, LLVMValueRef condition, bool outcome, int depth)
{
    Linear value = analysis_get_integer(analysis, condition, false);
    if (linear_is_constant(&value))
        return value.range.low == outcome;
    if (!assume_range(analysis, &value, (Interval){outcome, outcome}))
        return false;
    Inequality inequality;
    if (lir_get_opcode(condition) == LLVMICmp)
        return !decode_comparison(analysis, condition, outcome, &inequality) ||
               assume_inequality(analysis, &inequality);
    return depth == MAX_CONDITION_DEPTH || assume_operands(analysis, condition, outcome, depth + 1);
}

bool analysis_assume_condition(Analysis *analysis, LLVMValueRef condition, bool outcome)
{
    return assume_outcome(analysis, condition, outcome, 0);
}
