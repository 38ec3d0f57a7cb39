/* Selects rows of a table for --where, --every and --pick. */
#pragma once
#include "tools/validate/predict.h"

/* The three filters apply in this order. */
typedef struct {
    const char *where;    /* An integer expression over the columns, or NULL. */
    uint64_t every;       /* Stride, starting at the first row; 0 for all. */
    uint64_t sample_size; /* Size of a random sample; 0 for all. */
    uint32_t seed;
} Choice;

/* Fails if no row is left. */
bool choose_rows(Arena *arena, const CsvTable *table, Choice choice, Rows *chosen,
                 Diagnostics *diags);
/* Splits rows at random, the same way on every machine. A larger count keeps a smaller one's rows.
 * `rest` may be NULL. */
Rows choose_at_random(Arena *arena, Rows rows, size_t count, uint32_t seed, Rows *rest);
