/* Integers as linear forms over bounded symbols, for range analysis.
 *
 * A form stands for a machine integer modulo 2^bits, so addition, multiplication and truncation
 * need no overflow check. linear_wrap picks the representative where signedness matters. A result
 * that is not linear becomes a new symbol. */
#pragma once
#include <glib.h>
#include <stdint.h>

__extension__ typedef __int128 Int128;

/* Inclusive. Empty if low > high. */
typedef struct {
    Int128 low, high;
} Interval;

/* The dependences of a symbol. */
typedef enum {
    TRAIT_GROUP = 1,
    TRAIT_WORK_ITEM = 2,
    TRAIT_IRREGULAR = 4, /* On loaded data, or non-linearly on a group id. */
    TRAIT_BOUNDARY = 8,  /* On a linear comparison of group ids that has both outcomes. */
    TRAITS_OF_DATA = TRAIT_GROUP | TRAIT_WORK_ITEM | TRAIT_IRREGULAR,
} SymbolTrait;

typedef struct {
    Interval range;
    uint32_t traits;
} Symbol;

typedef GArray SymbolTable; /* The elements are Symbol. */

constexpr int LINEAR_MAX_TERMS = 10;

typedef struct {
    uint32_t symbol;
    int64_t coefficient; /* Never 0. */
} LinearTerm;

typedef struct {
    Int128 constant;
    Interval range; /* May be narrower than the terms imply. */
    uint32_t term_count;
    LinearTerm terms[LINEAR_MAX_TERMS]; /* In ascending order of symbol. */
} Linear;

/* A form whose `range` is known to hold on some path. The coefficients are coprime. */
typedef struct Constraint {
    Linear form;
    const struct Constraint *next;
    uint32_t length; /* The number of constraints from this one on. */
} Constraint;

static inline Int128 compute_power_of_two(unsigned exponent)
{
    return (Int128)1 << exponent;
}

static inline bool linear_is_constant(const Linear *form)
{
    return form->range.low == form->range.high;
}

Int128 divide_rounding_down(Int128 dividend, Int128 divisor);
Interval interval_from_type(unsigned bits, bool is_signed);
Interval interval_intersect(Interval a, Interval b);

Linear linear_make_constant(Int128 constant);
/* A new symbol, or a constant if `range` has one value. */
Linear linear_make_symbol(SymbolTable *symbols, Interval range, uint32_t traits);
/* Like linear_make_symbol, for a non-linear function of values that have `traits`. */
Linear linear_make_opaque(SymbolTable *symbols, Interval range, uint32_t traits);
uint32_t linear_get_traits(const SymbolTable *symbols, const Linear *form);
int64_t linear_get_coefficient(const Linear *form, uint32_t symbol);

/* a + scale * b, modulo 2^64. */
Linear linear_add(SymbolTable *symbols, const Linear *a, const Linear *b, int64_t scale);
/* a * b, modulo 2^bits. */
Linear linear_multiply(SymbolTable *symbols, const Linear *a, const Linear *b, unsigned bits);
/* Rounds down. `divisor` is positive. */
Linear linear_divide(SymbolTable *symbols, const Linear *form, Int128 divisor);
/* The value in `target` that is congruent to `form`, modulo the size of `target`. */
Linear linear_wrap(SymbolTable *symbols, const Linear *form, Interval target);
/* Either of two values. `choice_traits` are those of the condition that selects one. */
Linear linear_join(SymbolTable *symbols, const Linear *a, const Linear *b, uint32_t choice_traits);

/* `form` in `range`, divided by the common factor of its coefficients. */
Linear linear_make_constraint(const Linear *form, Interval range);
/* Narrows form->range by `constraints`. The range becomes empty if they contradict it. */
void linear_narrow(const SymbolTable *symbols, Linear *form, const Constraint *constraints);
