#include "render/table.h"

#include <string.h>

constexpr int MAX_COLUMNS = 12;
constexpr int INDENT = 2;
constexpr int GAP = 2;
constexpr int NOTE_INDENT = 8;
constexpr int MIN_COLUMNS = 6; /* Minimum width of a shortened cell. */

typedef struct {
    const char *title;
    bool to_right, flexible;
    size_t width; /* 0 if the column is omitted. */
} Column;

typedef struct {
    TableRow given;
    const char *cells[MAX_COLUMNS];
    size_t order, merged_count;
} Row;

struct Table {
    TextWriter *writer;
    TableLayout layout;
    Column columns[MAX_COLUMNS];
    size_t column_count;
    GPtrArray *rows;
    GHashTable *rows_by_key;
};

Table *table_new(TextWriter *writer, TableLayout layout)
{
    Arena *arena = writer->arena;
    Table *table = ARENA_NEW(arena, Table);
    table->writer = writer;
    table->layout = layout;
    table->rows = arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    table->rows_by_key = arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal),
                                     (GDestroyNotify)g_hash_table_unref);
    g_auto(GStrv) titles = g_strsplit(layout.columns, "|", MAX_COLUMNS);
    for (char **title = titles; *title; title++)
        table->columns[table->column_count++] =
            (Column){.title = arena_strdup(arena, *title + strspn(*title, ">~")),
                     .to_right = **title == '>',
                     .flexible = **title == '~'};
    return table;
}

void table_add(Table *table, TableRow row)
{
    TextWriter *writer = table->writer;
    g_autoptr(GString) key = g_string_new(row.note);
    g_string_append_printf(key, "\n%s", row.section ? row.section : "");
    for (size_t i = 0; i < table->layout.key_columns; i++)
        g_string_append_printf(key, "\n%s", row.cells[i] ? row.cells[i] : "");
    Row *kept = g_hash_table_lookup(table->rows_by_key, key->str);
    if (!kept) {
        kept = ARENA_NEW(writer->arena, Row);
        kept->order = table->rows->len;
        g_ptr_array_add(table->rows, kept);
        if (table->layout.key_columns > 0)
            g_hash_table_insert(table->rows_by_key, arena_strdup(writer->arena, key->str), kept);
    }
    if (kept->merged_count++ > 0 && row.weight <= kept->given.weight)
        return;
    kept->given = row;
    for (size_t i = 0; i < table->column_count; i++)
        kept->cells[i] = text_sanitize(writer, row.cells[i]);
}

static int compare_by_order(const void *first, const void *second)
{
    const Row *a = *(const Row *const *)first, *b = *(const Row *const *)second;
    return (a->order > b->order) - (a->order < b->order);
}

static int compare_by_weight(const void *first, const void *second)
{
    const Row *a = *(const Row *const *)first, *b = *(const Row *const *)second;
    if (a->given.weight != b->given.weight)
        return a->given.weight > b->given.weight ? -1 : 1;
    return compare_by_order(first, second);
}

/* Returns the number of dropped rows. */
static size_t drop_excess_rows(Table *table)
{
    size_t dropped = 0;
    g_ptr_array_sort(table->rows, compare_by_weight);
    while (table->rows->len > table->layout.max_rows) {
        const Row *row = g_ptr_array_remove_index(table->rows, table->rows->len - 1);
        dropped += row->merged_count;
    }
    g_ptr_array_sort(table->rows, compare_by_order);
    return dropped;
}

static void measure_columns(Table *table)
{
    FOR_EACH_IN_LIST (Row, row, table->rows) {
        if (row->merged_count > 1) {
            const char **cell = &row->cells[table->layout.key_columns - 1];
            *cell = arena_printf(table->writer->arena, "%s (x%zu)", *cell, row->merged_count);
        }
        for (size_t i = 0; i < table->column_count; i++) {
            Column *column = &table->columns[i];
            size_t width = text_count_columns(row->cells[i]);
            if (width > 0)
                column->width = MAX(column->width, MAX(width, strlen(column->title)));
        }
    }
}

/* The widest column that can still be narrowed, or NULL. */
static Column *find_widest_column(Table *table, bool flexible)
{
    Column *found = NULL;
    FOR_EACH (column, table->columns, table->column_count)
        if (column->flexible == flexible && column->width > (found ? found->width : MIN_COLUMNS))
            found = column;
    return found;
}

static void fit_columns(Table *table)
{
    size_t total = INDENT - GAP;
    for (size_t i = 0; i < table->column_count; i++)
        total += table->columns[i].width ? table->columns[i].width + GAP : 0;
    for (; total > TEXT_COLUMNS; total--) {
        Column *column = find_widest_column(table, true);
        column = column ? column : find_widest_column(table, false);
        g_assert(column);
        column->width--;
    }
}

static void write_cells(const Table *table, const char *const *cells, Style style)
{
    TextWriter *writer = table->writer;
    text_pad(writer, INDENT);
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (column->width == 0)
            continue;
        const char *text = text_shorten(writer, cells[i], column->width);
        size_t spare = column->width - text_count_columns(text);
        text_pad(writer, column->to_right ? spare : 0);
        text_write(writer, style, text);
        text_pad(writer, (column->to_right ? 0 : spare) + GAP);
    }
    text_end_line(writer);
}

void table_write(Table *table, const char *title, const char *remark)
{
    TextWriter *writer = table->writer;
    if (table->rows->len == 0)
        return;
    size_t dropped = drop_excess_rows(table);
    measure_columns(table);
    fit_columns(table);
    if (title)
        text_write_heading(writer, title, remark);
    const char *titles[MAX_COLUMNS] = {0};
    for (size_t i = 0; i < table->column_count; i++)
        titles[i] = table->columns[i].title;
    write_cells(table, titles, STYLE_FAINT);
    const char *section = NULL;
    FOR_EACH_IN_LIST (const Row, row, table->rows) {
        if (g_strcmp0(section, row->given.section) != 0) {
            section = row->given.section;
            text_write_indented(writer, INDENT, "%s:", section);
        }
        write_cells(table, row->cells, row->given.style);
        if (row->given.note && *row->given.note)
            text_write_indented(writer, NOTE_INDENT, "%s",
                                text_format_sentence(writer, row->given.note));
        for (size_t i = 0; i < row->given.quote_count; i++)
            text_quote(writer, NOTE_INDENT, row->given.quotes[i]);
    }
    if (dropped > 0)
        text_write_indented(writer, INDENT, "... and %s more (--json lists all)",
                            text_format_count(writer, dropped));
}
