#include "tools/explore/interval.h"

#include <stdckdint.h>

static const Interval FAILURE = {INT64_MIN, INT64_MAX, true, 0};

static Interval make_interval(int64_t min, int64_t max)
{
    return (Interval){.min = min, .max = max};
}

static Interval make_boolean(bool is_always_true, bool is_always_false)
{
    return make_interval(is_always_true, !is_always_false);
}

static bool is_single(Interval interval)
{
    return interval.min == interval.max;
}

static bool excludes_zero(Interval interval)
{
    return interval.min > 0 || interval.max < 0;
}

static bool is_zero(Interval interval)
{
    return interval.min == 0 && interval.max == 0;
}

bool interval_is_true(Interval interval)
{
    return !interval.may_fail && excludes_zero(interval);
}

bool interval_is_false(Interval interval)
{
    return !interval.may_fail && is_zero(interval);
}

/* Gives `result` the failures and the variables of the operands that it was computed from. */
static Interval inherit_flags(Interval result, Interval left, Interval right)
{
    result.may_fail |= left.may_fail || right.may_fail;
    result.variable_mask =
        is_single(result) && !result.may_fail ? 0 : left.variable_mask | right.variable_mask;
    return result;
}

static Interval negate_condition(Interval operand)
{
    return inherit_flags(make_boolean(is_zero(operand), excludes_zero(operand)), operand, operand);
}

Interval interval_and(Interval left, Interval right)
{
    if (is_zero(left))
        return left;
    Interval result = inherit_flags(
        make_boolean(excludes_zero(left) && excludes_zero(right), is_zero(right)), left, right);
    /* One operand is decided at a time, so that a search does not split the other's variables. */
    if (result.variable_mask)
        result.variable_mask = interval_is_true(left) || !left.variable_mask ? right.variable_mask
                                                                             : left.variable_mask;
    return result;
}

/* `op` is the first character of + - * / << or >>. False on overflow. */
static bool apply_scalar(char op, int64_t left, int64_t right, int64_t *result)
{
    switch (op) {
    case '+':
        return !ckd_add(result, left, right);
    case '-':
        return !ckd_sub(result, left, right);
    case '*':
        return !ckd_mul(result, left, right);
    case '/':
        if (right == 0 || (left == INT64_MIN && right == -1))
            return false;
        *result = left / right;
        return true;
    default:
        if (right < 0 || right > 63)
            return false;
        *result = left >> right;
        return op == '>' || !ckd_mul(result, left, UINT64_C(1) << right);
    }
}

/* An operator that is monotonic in each operand has its extremes at the corners. */
static Interval apply_monotonic(char op, Interval left, Interval right)
{
    if (op == '/' && !excludes_zero(right))
        return FAILURE;
    Interval result = make_interval(INT64_MAX, INT64_MIN);
    for (int corner = 0; corner < 4; corner++) {
        int64_t value;
        if (!apply_scalar(op, corner & 1 ? left.max : left.min, corner & 2 ? right.max : right.min,
                          &value))
            return FAILURE;
        result = make_interval(MIN(result.min, value), MAX(result.max, value));
    }
    return result;
}

static Interval apply_remainder(Interval left, Interval right)
{
    Interval quotient = apply_monotonic('/', left, right);
    if (quotient.may_fail)
        return FAILURE;
    if (is_single(quotient) && is_single(right))
        return make_interval(left.min % right.min, left.max % right.min);
    if (is_zero(quotient))
        return left;
    int64_t limit = right.min > 0 ? right.max - 1 : -(right.min + 1);
    return make_interval(CLAMP(left.min, -limit, 0), CLAMP(left.max, 0, limit));
}

/* The bits that differ between two values of a non-negative interval, and all lower bits. */
static int64_t get_varying_bits(Interval interval)
{
    uint64_t difference = (uint64_t)(interval.min ^ interval.max);
    return difference ? (int64_t)(UINT64_MAX >> __builtin_clzll(difference)) : 0;
}

static Interval apply_bitwise(char op, Interval left, Interval right)
{
    if (!(is_single(left) && is_single(right)) && (left.min < 0 || right.min < 0))
        return make_interval(INT64_MIN, INT64_MAX);
    int64_t left_bits = get_varying_bits(left), right_bits = get_varying_bits(right);
    int64_t left_min = left.min & ~left_bits, right_min = right.min & ~right_bits;
    if (op == '&')
        return make_interval(left_min & right_min,
                             (left_min | left_bits) & (right_min | right_bits));
    if (op == '|')
        return make_interval(left_min | right_min, left_min | right_min | left_bits | right_bits);
    int64_t bits = left_bits | right_bits, min = (left_min ^ right_min) & ~bits;
    return make_interval(min, min | bits);
}

static Interval apply_less(Interval a, Interval b, bool or_equal)
{
    return or_equal ? make_boolean(a.max <= b.min, a.min > b.max)
                    : make_boolean(a.max < b.min, a.min >= b.max);
}

static Interval apply_equal(Interval a, Interval b)
{
    return make_boolean(is_single(a) && is_single(b) && a.min == b.min,
                        a.max < b.min || b.max < a.min);
}

/* The operators that evaluate both operands. */
static Interval apply_strict(const char *op, Interval left, Interval right)
{
    switch (op[0]) {
    case '&':
    case '|':
    case '^':
        return apply_bitwise(op[0], left, right);
    case '%':
        return apply_remainder(left, right);
    case '=':
        return apply_equal(left, right);
    case '!':
        return negate_condition(apply_equal(left, right));
    case '<':
        return op[1] == '<' ? apply_monotonic('<', left, right)
                            : apply_less(left, right, op[1] == '=');
    case '>':
        return op[1] == '>' ? apply_monotonic('>', left, right)
                            : apply_less(right, left, op[1] == '=');
    default:
        return apply_monotonic(op[0], left, right);
    }
}

static Interval apply_binary(const char *op, Interval left, Interval right)
{
    if (op[1] == '&')
        return interval_and(left, right);
    if (op[1] == '|')
        return negate_condition(interval_and(negate_condition(left), negate_condition(right)));
    return inherit_flags(apply_strict(op, left, right), left, right);
}

static Interval apply_unary(char op, Interval operand)
{
    if (op == '!')
        return negate_condition(operand);
    return inherit_flags(op == '~' ? make_interval(~operand.max, ~operand.min)
                                   : apply_monotonic('-', make_interval(0, 0), operand),
                         operand, operand);
}

static Interval apply_conditional(Interval condition, Interval if_true, Interval if_false)
{
    if_true = is_zero(condition) ? if_false : if_true;
    if_false = excludes_zero(condition) ? if_true : if_false;
    Interval either = {MIN(if_true.min, if_false.min), MAX(if_true.max, if_false.max),
                       if_true.may_fail || if_false.may_fail,
                       if_true.variable_mask | if_false.variable_mask};
    return inherit_flags(either, either, condition);
}

Interval interval_evaluate(const GArray *steps, const Interval *variables, Interval *stack)
{
    size_t depth = 0;
    for (guint i = 0; i < steps->len; i++) {
        const ExprStep *step = &g_array_index(steps, ExprStep, i);
        switch (step->kind) {
        case EXPR_CONSTANT:
            stack[depth++] = make_interval(step->value, step->value);
            break;
        case EXPR_VARIABLE:
            stack[depth++] = variables[step->value];
            break;
        case EXPR_UNARY:
            stack[depth - 1] = apply_unary(step->operator_text[0], stack[depth - 1]);
            break;
        case EXPR_BINARY:
            depth--;
            stack[depth - 1] = apply_binary(step->operator_text, stack[depth - 1], stack[depth]);
            break;
        case EXPR_CONDITIONAL:
            depth -= 2;
            stack[depth - 1] = apply_conditional(stack[depth - 1], stack[depth], stack[depth + 1]);
            break;
        }
    }
    return stack[0];
}
