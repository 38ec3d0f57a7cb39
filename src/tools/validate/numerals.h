/* Rewrites a table's numbers in C's notation, from decimal commas and grouped thousands. */
#pragma once
#include "tools/validate/csv_table.h"

/* The measurements decide which mark is the decimal one. Fails on a number such as 1,234 if
 * they are all ambiguous. Any other column is rewritten only if all its cells are numbers. */
bool numerals_normalise(Arena *arena, CsvTable *table, char delimiter, Diagnostics *diags);
