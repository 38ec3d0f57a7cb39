#include "tools/validate/cells.h"

#include <string.h>

/* Missing values, as people, spreadsheets, R and pandas write them. */
#define MISSING "^(#?n/a|n\\.?a\\.?|<na>|nan|null|none|-+|\u2013|\u2014|\\?|#[a-z/0]+[!?])$"
#define MISSING_OR_NUMBER MISSING "|^[-+]?[.,]?\\d"
#define TRUE_WORDS "true|yes|on"
#define BOOLEAN "^(" TRUE_WORDS "|false|no|off|0|1)$"
#define NUMBER "^[-+]?(\\d+\\.?\\d*|\\.\\d+)(e[-+]?\\d+)?$"

static GRegex *compile_pattern(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
}

static bool matches_all_cells(const GRegex *pattern, const CsvTable *table, size_t column)
{
    FOR_EACH (row, table->rows, table->row_count)
        if (*row->cells[column] && !g_regex_match(pattern, row->cells[column], 0, NULL))
            return false;
    return true;
}

static bool has_number(const CsvTable *table, size_t column)
{
    FOR_EACH (row, table->rows, table->row_count)
        if (g_ascii_isdigit(*row->cells[column]))
            return true;
    return false;
}

static void report_reading(const CsvTable *table, size_t column, const char *cell,
                           const char *reading, Diagnostics *diags)
{
    diag_assume(diags, NO_LOCATION, "in the column %s, a cell such as '%.40s' is read as %s",
                table->columns[column], cell, reading);
}

/* In a column of names, `none` may be a name, but `n/a` is not valid C. */
void cells_clear_missing(CsvTable *table, Diagnostics *diags)
{
    g_autoptr(GRegex) missing = compile_pattern(MISSING);
    g_autoptr(GRegex) missing_or_number = compile_pattern(MISSING_OR_NUMBER);
    g_autoptr(GRegex) not_applicable = compile_pattern("^#?n/a$");
    for (size_t c = 0; c < table->column_count; c++) {
        bool is_numeric = table->is_measurement[c] ||
                          (has_number(table, c) && matches_all_cells(missing_or_number, table, c));
        size_t cleared_count = 0;
        FOR_EACH (row, table->rows, table->row_count) {
            if (!g_regex_match(is_numeric ? missing : not_applicable, row->cells[c], 0, NULL))
                continue;
            if (cleared_count++ == 0)
                report_reading(table, c, row->cells[c], "empty", diags);
            row->cells[c] = "";
        }
    }
}

static const char *strip_leading_zeros(Arena *arena, const char *number)
{
    size_t sign_length = strspn(number, "+-");
    const char *digits = number + sign_length;
    while (*digits == '0' && g_ascii_isdigit(digits[1]))
        digits++;
    return digits == number + sign_length
               ? number
               : arena_printf(arena, "%.*s%s", (int)sign_length, number, digits);
}

void cells_normalise(Arena *arena, CsvTable *table, Diagnostics *diags)
{
    g_autoptr(GRegex) boolean = compile_pattern(BOOLEAN);
    g_autoptr(GRegex) true_word = compile_pattern("^(" TRUE_WORDS "|1)$");
    g_autoptr(GRegex) number = compile_pattern(NUMBER);
    for (size_t c = 0; c < table->column_count; c++) {
        bool is_boolean = matches_all_cells(boolean, table, c);
        size_t changed_count = 0;
        FOR_EACH (row, table->rows, table->row_count) {
            const char *cell = row->cells[c];
            if (table->is_measurement[c] || !*cell)
                continue;
            if (is_boolean)
                row->cells[c] = g_regex_match(true_word, cell, 0, NULL) ? "1" : "0";
            else if (g_regex_match(number, cell, 0, NULL))
                row->cells[c] = strip_leading_zeros(arena, cell);
            if (!g_str_equal(cell, row->cells[c]) && changed_count++ == 0)
                report_reading(table, c, cell, row->cells[c], diags);
        }
    }
}
