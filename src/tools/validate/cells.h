/* Rewrites cells that C would misread: missing values, Booleans and zero-padded integers. */
#pragma once
#include "tools/validate/csv_table.h"

/* Empties cells such as `n/a`. Call it before numerals_normalise, which needs all-numeric
 * columns. */
void cells_clear_missing(CsvTable *table, Diagnostics *diags);
/* Converts TRUE to 1 in a column of Booleans, and 0100 to 100 in a column of numbers. */
void cells_normalise(Arena *arena, CsvTable *table, Diagnostics *diags);
