/* Many expressions over one type and width, evaluated by stallcast and by PoCL in one kernel each.
 *
 * An expression may use these, all as wide as the table:
 *   a, b, c   any values of the type; a and b take every pair of edge cases
 *   p, q, r   moderate values (see number_draw_moderate)
 *   n         ints, most of them small
 *   x, k      a variable of the type and one of int, for second results
 * The macros T and V are the scalar and the vector type, S and U the signed and unsigned scalar
 * types of that size. AS(type, x) and CONVERT(type, how, x) take scalar types' names, and
 * THROUGH_HALF(x, rounding) stores x as halves and loads it again.
 *
 * PoCL has no arithmetic on halves. It gets them as floats, and its results are rounded to half. */
#pragma once
#include "numbers.h"

typedef struct {
    const char *expression;
    unsigned ulps;         /* How far the two may differ. */
    const char *result;    /* "S", "U" or a scalar type's name; NULL for the table's type. */
    const char *reference; /* What PoCL evaluates, if not the same. */
} Formula;

typedef struct FormulaTable FormulaTable;

FormulaTable *formula_table_new(const NumberType *type, unsigned lanes);

/* Copies the strings. */
void formula_table_add(FormulaTable *table, Formula formula);
/* Takes ownership of the table, and adds a test that fails where the two disagree. */
void formula_table_add_test(FormulaTable *table, const char *path);
