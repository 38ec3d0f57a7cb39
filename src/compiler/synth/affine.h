/* Affine forms: integers as sums of products of unknowns, for comparing addresses. Integers of 32
 * bits or more are assumed not to overflow. */
#pragma once
#include "base/arena.h"

typedef struct Cell Cell;
typedef struct CircuitLoop CircuitLoop;

/* A closed interval; its bounds may be infinite. */
typedef struct {
    double low, high;
} Range;

/* An unknown. */
typedef struct {
    uint32_t number;           /* The sort key. */
    const Cell *cell;          /* The defining cell; NULL if invariant for a work-item. */
    const CircuitLoop *counts; /* The loop whose iteration index this is, or NULL. */
    bool is_lane_id;           /* Increases by 1 from each SIMD lane to the next. */
    uint64_t varies;
    Range range;
} Atom;

constexpr int MAX_FACTORS = 4;
constexpr int MAX_TERMS = 16;

typedef struct {
    const Atom *factors[MAX_FACTORS]; /* By number; the unused ones are NULL. */
    int64_t coefficient;
} Term;

/* The variable part of a value. Equal forms are one object. */
typedef struct {
    uint64_t varies;
    uint64_t divisor; /* The GCD of the coefficients; 0 without terms. */
    uint32_t term_count;
    const Term *terms; /* In the order of term_compare. */
} Form;

/* A NULL form marks a value that is not representable, and propagates through all arithmetic. */
typedef struct {
    const Form *form;
    int64_t constant;
} Affine;

typedef struct Forms Forms;

Forms *forms_new(Arena *arena);
/* Returns an atom with an unbounded range. */
Atom *forms_add_atom(Forms *forms, const Cell *cell, uint64_t varies);

Affine affine_make_constant(Forms *forms, int64_t constant);
Affine affine_make_term(Forms *forms, const Atom *atom, int64_t coefficient);
/* a + scale * b */
Affine affine_add(Forms *forms, Affine a, Affine b, int64_t scale);
Affine affine_multiply(Forms *forms, Affine a, Affine b);
/* Rounds down. Every coefficient must be a multiple of the divisor, which is positive. */
Affine affine_divide(Forms *forms, Affine a, int64_t divisor);

Range affine_get_range(Affine a);
/* Returns the range of the term's factors times `coefficient`, which replaces the term's own. */
Range term_get_range(const Term *term, double coefficient);
/* Orders terms by their factors alone. */
int term_compare(const Term *a, const Term *b);
uint64_t compute_gcd(uint64_t a, uint64_t b);

static inline bool affine_is_constant(Affine a)
{
    return a.form && a.form->term_count == 0;
}

/* Whether a multiple of `divisor`, which is not 0, lies in [low, high]. */
static inline bool has_multiple(int64_t low, int64_t high, uint64_t divisor)
{
    int64_t step = (int64_t)divisor;
    return high - (high % step + step) % step >= low;
}

static inline uint64_t get_magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}
