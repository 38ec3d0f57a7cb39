/* Matches a table's columns with the names that the command line and the source use. */
#pragma once
#include "runtime/simulation.h"
#include "tools/validate/csv_table.h"

/* Builds the design of `row`, with its cells as macros. A column also supplies an undefined name
 * that differs from its own only in letter case. `arguments` is the command line, and ends with
 * NULL. Sets is_unused[column] where neither `arguments` nor the source refers to the column. */
Simulation *columns_build_row(Arena *arena, SimulationRequest *request, const CsvTable *table,
                              const CsvTableRow *row, const char *const *arguments, bool *is_unused,
                              Diagnostics *diags);
