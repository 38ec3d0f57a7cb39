#include "tools/validate/csv_table.h"

#include <string.h>

constexpr int MAX_QUOTED_BYTES = 40;

int csv_table_find_column(const CsvTable *table, const char *name)
{
    int case_insensitive_match = -1;
    for (int c = 0; c < (int)table->column_count; c++) {
        if (g_str_equal(table->columns[c], name))
            return c;
        if (case_insensitive_match < 0 && (g_ascii_strcasecmp(table->columns[c], name) == 0 ||
                                           g_ascii_strcasecmp(table->headers[c], name) == 0))
            case_insensitive_match = c;
    }
    return case_insensitive_match;
}

bool csv_table_fail(const CsvTable *table, const CsvTableRow *row, size_t column,
                    const char *error_text, Diagnostics *diags)
{
    const char *cell = row->cells[column];
    return diag_fail(diags, row->location, "row %u, column %s: '%.*s%s' %s", row->number,
                     table->columns[column], MAX_QUOTED_BYTES, cell,
                     strlen(cell) > MAX_QUOTED_BYTES ? "..." : "", error_text);
}

/* Braces that hold a list, a statement or nothing are C's, as in -DTAPS={1,2,1}. */
static const char *find_placeholder(const char *text, size_t *name_bytes)
{
    for (; (text = strchr(text, '{')); text++) {
        *name_bytes = strcspn(text + 1, "{},;");
        if (*name_bytes > strspn(text + 1, G_CSET_DIGITS ".- ") && text[1 + *name_bytes] == '}')
            return text;
    }
    return NULL;
}

bool csv_table_has_placeholder(const char *text)
{
    size_t name_bytes;
    return find_placeholder(text, &name_bytes);
}

char *csv_table_format_column_names(const CsvTable *table)
{
    GString *names = g_string_new(NULL);
    for (size_t c = 0; c < table->column_count; c++)
        g_string_append_printf(names, "%s%s", c ? ", " : "", table->columns[c]);
    return g_string_free(names, false);
}

/* Whether a placeholder is part of a file name or an identifier, in which 007 is not 7. */
static bool is_in_name(const char *text)
{
    return g_regex_match_simple("\\bfile:|\\.[a-z]\\w*$|[a-z_]\\{|\\}[a-z]*_|\\}[a-z]{3}", text,
                                G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

const char *csv_table_fill(Arena *arena, const CsvTable *table, const CsvTableRow *row,
                           const char *text, bool *has_empty_cell, SourceLocation location,
                           Diagnostics *diags)
{
    g_autoptr(GString) filled = g_string_new(NULL);
    *has_empty_cell = false;
    const char *const *cells = is_in_name(text) ? row->typed_cells : row->cells;
    size_t name_bytes;
    for (const char *open; (open = find_placeholder(text, &name_bytes));
         text = open + name_bytes + 2) {
        g_autofree char *name = g_strndup(open + 1, name_bytes);
        int column = csv_table_find_column(table, name);
        if (column < 0) {
            g_autofree char *names = csv_table_format_column_names(table);
            return diag_fail_null(diags, location, "{%s} is not a column of %s, which has %s", name,
                                  table->path, names);
        }
        g_string_append(g_string_append_len(filled, text, open - text), cells[column]);
        *has_empty_cell |= !*row->cells[column];
    }
    return arena_strdup(arena, g_string_append(filled, text)->str);
}
