#include "exec/range/linear.h"

#include "base/arena.h"

/* With coefficients below 2^63, bounds below 2^66 keep most products within 128 bits; the rest
 * are caught by fits_product. */
constexpr int MAX_BOUND_BITS = 66;
constexpr int MAX_PRODUCT_BITS = 120;
constexpr int MAX_CONSTRAINTS_APPLIED = 48; /* The most recent constraints. */

Int128 divide_rounding_down(Int128 dividend, Int128 divisor)
{
    Int128 remainder = dividend % divisor;
    return dividend / divisor - (remainder != 0 && (remainder < 0) != (divisor < 0));
}

static Int128 get_magnitude(Int128 value)
{
    return value < 0 ? -value : value;
}

static Int128 get_largest_magnitude(Interval range)
{
    return MAX(get_magnitude(range.low), get_magnitude(range.high));
}

static bool fits_product(Interval range, Int128 factor)
{
    return (double)get_largest_magnitude(range) * (double)get_magnitude(factor) <
           (double)compute_power_of_two(MAX_PRODUCT_BITS);
}

Interval interval_from_type(unsigned bits, bool is_signed)
{
    Int128 low = is_signed ? -compute_power_of_two(bits - 1) : 0;
    return (Interval){low, low + compute_power_of_two(bits) - 1};
}

Interval interval_intersect(Interval a, Interval b)
{
    return (Interval){MAX(a.low, b.low), MIN(a.high, b.high)};
}

/* a + scale * b */
static Interval interval_add(Interval a, Interval b, Int128 scale)
{
    return (Interval){a.low + scale * (scale < 0 ? b.high : b.low),
                      a.high + scale * (scale < 0 ? b.low : b.high)};
}

static const Symbol *get_symbol(const SymbolTable *symbols, uint32_t index)
{
    return &g_array_index(symbols, Symbol, index);
}

/* The range that the symbols' own ranges imply. */
static Interval compute_range(const SymbolTable *symbols, const Linear *form)
{
    Interval range = {form->constant, form->constant};
    FOR_EACH (term, form->terms, form->term_count)
        range = interval_add(range, get_symbol(symbols, term->symbol)->range, term->coefficient);
    return range;
}

Linear linear_make_constant(Int128 constant)
{
    return (Linear){.constant = constant, .range = {constant, constant}};
}

Linear linear_make_symbol(SymbolTable *symbols, Interval range, uint32_t traits)
{
    if (range.low >= range.high)
        return linear_make_constant(range.low);
    Symbol symbol = {range, traits};
    g_array_append_val(symbols, symbol);
    return (Linear){.range = range, .term_count = 1, .terms = {{symbols->len - 1, 1}}};
}

Linear linear_make_opaque(SymbolTable *symbols, Interval range, uint32_t traits)
{
    if (get_largest_magnitude(range) > compute_power_of_two(MAX_BOUND_BITS))
        range = interval_from_type(64, true);
    return linear_make_symbol(symbols, range,
                              traits & TRAIT_GROUP ? traits | TRAIT_IRREGULAR : traits);
}

uint32_t linear_get_traits(const SymbolTable *symbols, const Linear *form)
{
    uint32_t traits = 0;
    for (uint32_t i = 0; i < form->term_count; i++)
        traits |= get_symbol(symbols, form->terms[i].symbol)->traits;
    return traits;
}

int64_t linear_get_coefficient(const Linear *form, uint32_t symbol)
{
    for (uint32_t i = 0; i < form->term_count; i++)
        if (form->terms[i].symbol == symbol)
            return form->terms[i].coefficient;
    return 0;
}

/* Sets the terms of `sum` to those of a + scale * b. False if they do not fit. */
static bool merge_terms(const SymbolTable *symbols, const Linear *a, const Linear *b, int64_t scale,
                        Linear *sum)
{
    sum->term_count = 0;
    for (uint32_t i = 0, j = 0; i < a->term_count || j < b->term_count;) {
        uint32_t left = i < a->term_count ? a->terms[i].symbol : UINT32_MAX;
        uint32_t right = j < b->term_count ? b->terms[j].symbol : UINT32_MAX;
        uint32_t symbol = MIN(left, right);
        Int128 coefficient = left == symbol ? a->terms[i++].coefficient : 0;
        coefficient += right == symbol ? (Int128)scale * b->terms[j++].coefficient : 0;
        if (coefficient == 0)
            continue;
        if (sum->term_count == LINEAR_MAX_TERMS || get_magnitude(coefficient) > INT64_MAX ||
            !fits_product(get_symbol(symbols, symbol)->range, coefficient))
            return false;
        sum->terms[sum->term_count++] = (LinearTerm){symbol, (int64_t)coefficient};
    }
    return true;
}

Linear linear_add(SymbolTable *symbols, const Linear *a, const Linear *b, int64_t scale)
{
    uint32_t traits = linear_get_traits(symbols, a) | linear_get_traits(symbols, b);
    if (!fits_product(b->range, scale) ||
        !fits_product((Interval){b->constant, b->constant}, scale))
        return linear_make_opaque(symbols, interval_from_type(64, true), traits);
    Linear sum = {.constant = a->constant + scale * b->constant,
                  .range = interval_add(a->range, b->range, scale)};
    if (!merge_terms(symbols, a, b, scale, &sum) ||
        MAX(get_largest_magnitude(sum.range), get_magnitude(sum.constant)) >
            compute_power_of_two(MAX_BOUND_BITS))
        return linear_make_opaque(symbols, sum.range, traits);
    sum.range = interval_intersect(sum.range, compute_range(symbols, &sum));
    return sum;
}

Linear linear_multiply(SymbolTable *symbols, const Linear *a, const Linear *b, unsigned bits)
{
    Linear x = linear_wrap(symbols, a, interval_from_type(bits, true));
    Linear y = linear_wrap(symbols, b, interval_from_type(bits, true));
    Linear zero = linear_make_constant(0);
    if (linear_is_constant(&y))
        return linear_add(symbols, &zero, a, (int64_t)y.range.low);
    if (linear_is_constant(&x))
        return linear_add(symbols, &zero, b, (int64_t)x.range.low);
    Interval first = interval_add(zero.range, x.range, y.range.low);
    Interval second = interval_add(zero.range, x.range, y.range.high);
    return linear_make_opaque(symbols,
                              (Interval){MIN(first.low, second.low), MAX(first.high, second.high)},
                              linear_get_traits(symbols, a) | linear_get_traits(symbols, b));
}

Linear linear_divide(SymbolTable *symbols, const Linear *form, Int128 divisor)
{
    Linear quotient = *form;
    quotient.constant = divide_rounding_down(form->constant, divisor);
    quotient.range = (Interval){divide_rounding_down(form->range.low, divisor),
                                divide_rounding_down(form->range.high, divisor)};
    FOR_EACH (term, quotient.terms, quotient.term_count) {
        if (term->coefficient % divisor != 0)
            return linear_make_opaque(symbols, quotient.range, linear_get_traits(symbols, form));
        term->coefficient = (int64_t)(term->coefficient / divisor);
    }
    return quotient;
}

Linear linear_wrap(SymbolTable *symbols, const Linear *form, Interval target)
{
    if (form->range.low >= target.low && form->range.high <= target.high)
        return *form;
    Int128 modulus = target.high - target.low + 1;
    Int128 shift = divide_rounding_down(form->range.low - target.low, modulus) * modulus;
    if (form->range.high - shift > target.high)
        return linear_make_opaque(symbols, target, linear_get_traits(symbols, form));
    Linear wrapped = *form;
    wrapped.constant -= shift;
    wrapped.range = (Interval){form->range.low - shift, form->range.high - shift};
    return wrapped;
}

static bool are_same_form(const Linear *a, const Linear *b)
{
    bool is_same = a->constant == b->constant && a->term_count == b->term_count;
    for (uint32_t i = 0; is_same && i < a->term_count; i++)
        is_same = linear_get_coefficient(b, a->terms[i].symbol) == a->terms[i].coefficient;
    return is_same;
}

Linear linear_join(SymbolTable *symbols, const Linear *a, const Linear *b, uint32_t choice_traits)
{
    Linear joined = *a;
    joined.range = (Interval){MIN(a->range.low, b->range.low), MAX(a->range.high, b->range.high)};
    if (are_same_form(a, b))
        return joined;
    return linear_make_opaque(symbols, joined.range,
                              choice_traits | linear_get_traits(symbols, a) |
                                  linear_get_traits(symbols, b));
}

static Int128 find_common_factor(const Linear *form)
{
    Int128 factor = 0;
    for (uint32_t i = 0; i < form->term_count; i++) {
        for (Int128 other = get_magnitude(form->terms[i].coefficient); other != 0;) {
            Int128 remainder = factor % other;
            factor = other;
            other = remainder;
        }
    }
    return MAX(factor, 1);
}

Linear linear_make_constraint(const Linear *form, Interval range)
{
    Int128 factor = find_common_factor(form);
    Linear constraint = *form;
    constraint.constant = 0;
    constraint.range = (Interval){-divide_rounding_down(form->constant - range.low, factor),
                                  divide_rounding_down(range.high - form->constant, factor)};
    for (uint32_t i = 0; i < form->term_count; i++)
        constraint.terms[i].coefficient = (int64_t)(form->terms[i].coefficient / factor);
    return constraint;
}

/* If `form` holds a multiple of all terms of `part`, removes them and adds their range to `sum`. */
static bool extract_multiple(const SymbolTable *symbols, Linear *form, const Linear *part,
                             Interval *sum)
{
    int64_t factor =
        linear_get_coefficient(form, part->terms[0].symbol) / part->terms[0].coefficient;
    FOR_EACH (term, part->terms, part->term_count)
        if (linear_get_coefficient(form, term->symbol) != (Int128)factor * term->coefficient)
            return false;
    Linear rest = *form;
    if (factor == 0 || !fits_product(part->range, factor) ||
        !merge_terms(symbols, form, part, -factor, &rest))
        return false;
    *form = rest;
    *sum = interval_add(*sum, part->range, factor);
    return true;
}

/* Applies each constraint on its own, and then all that concern distinct symbols together. */
void linear_narrow(const SymbolTable *symbols, Linear *form, const Constraint *constraints)
{
    Linear joint_rest = *form;
    Interval joint_sum = {0, 0};
    const Constraint *constraint = form->term_count > 0 ? constraints : NULL;
    for (int i = 0; constraint && i < MAX_CONSTRAINTS_APPLIED; i++, constraint = constraint->next) {
        if (!linear_get_coefficient(form, constraint->form.terms[0].symbol))
            continue;
        Linear rest = *form;
        Interval sum = {0, 0};
        if (!extract_multiple(symbols, &rest, &constraint->form, &sum))
            continue;
        form->range =
            interval_intersect(form->range, interval_add(sum, compute_range(symbols, &rest), 1));
        if (extract_multiple(symbols, &joint_rest, &constraint->form, &joint_sum))
            form->range = interval_intersect(
                form->range, interval_add(joint_sum, compute_range(symbols, &joint_rest), 1));
    }
}
