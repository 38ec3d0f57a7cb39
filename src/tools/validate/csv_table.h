/* CsvTable: a table of measurements, with one design in each row. */
#pragma once
#include "tools/validate/validation.h"

constexpr int CSV_TABLE_MAX_MIB = 16;
constexpr int CSV_TABLE_MAX_ROWS = 100000;
constexpr int CSV_TABLE_MAX_COLUMNS = 200;

typedef struct {
    uint32_t number; /* Position among the data rows, from 1. */
    SourceLocation location;
    const char **cells;       /* One for each column, trimmed, with numbers in C's notation. */
    const char **typed_cells; /* The same, with leading zeros and Booleans as typed. */
    double measured[MEASURE_COUNT];
} CsvTableRow;

typedef struct {
    const char *path;
    const char **columns; /* Unique names. */
    const char **headers; /* As typed: "Time (ms)" for the column time_ms. */
    bool *is_measurement;
    size_t column_count;
    CsvTableRow *rows;
    size_t row_count; /* At least 1. */
} CsvTable;

/* The header is the first row that names a measurement. */
const CsvTable *csv_table_read(Arena *arena, const char *path, Diagnostics *diags);
/* The index of the column of this name or header, or else of this name in another letter case, or
 * -1. */
int csv_table_find_column(const CsvTable *table, const char *name);
char *
csv_table_format_column_names(const CsvTable *table); /* Comma-separated. The caller frees it. */
/* Adds an error about one cell, which it quotes, and returns false. */
bool csv_table_fail(const CsvTable *table, const CsvTableRow *row, size_t column,
                    const char *error_text, Diagnostics *diags);

/* The text with each {COLUMN} replaced by the row's cell, or NULL if a column is unknown. A cell's
 * own braces stay as they are, and a cell in a file name or an identifier stays as it was typed.
 * `*has_empty_cell` tells whether one of the cells was empty. */
const char *csv_table_fill(Arena *arena, const CsvTable *table, const CsvTableRow *row,
                           const char *text, bool *has_empty_cell, SourceLocation location,
                           Diagnostics *diags);
bool csv_table_has_placeholder(const char *text);
