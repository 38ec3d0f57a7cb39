/* Table: a text table of bounded size. Rows with equal leading cells are merged into the one with
 * the highest weight, at most `max_rows` are shown, and empty columns are omitted. */
#pragma once
#include "render/text_writer.h"

typedef struct Table Table;

typedef struct {
    /* Titles, separated by '|'. A leading '>' aligns a column to the right, and '~' lets it be
     * shortened. */
    const char *columns;
    size_t key_columns; /* Leading cells that form the merge key; the last shows the row count. */
    size_t max_rows;    /* Rows with the highest weights are shown, in insertion order. */
} TableLayout;

typedef struct {
    const char *const *cells; /* One for each column. NULL is empty. */
    double weight;
    Style style;
    const char *note;             /* A sentence beneath the row, or NULL. */
    const SourceLocation *quotes; /* Source lines beneath the note, owned by the caller. */
    size_t quote_count;
    const char *section; /* Heading of consecutive rows that share it, or NULL. */
} TableRow;

#define CELLS(...) ((const char *const[]){__VA_ARGS__})

/* The table lives as long as `writer`. */
Table *table_new(TextWriter *writer, TableLayout layout);
void table_add(Table *table, TableRow row);
/* Adds a row that has only cells. */
#define table_add_cells(table, ...) table_add(table, (TableRow){.cells = CELLS(__VA_ARGS__)})
/* Writes nothing if there are no rows. The title may be NULL. */
void table_write(Table *table, const char *title, const char *remark);
