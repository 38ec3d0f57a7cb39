#include "tools/validate/numerals.h"

#include <string.h>

/* The notations in which a cell is a number. */
constexpr int WITH_POINT = 1; /* 1,234.5 */
constexpr int WITH_COMMA = 2; /* 1.234,5 */
constexpr int WITH_EITHER = WITH_POINT | WITH_COMMA;

#define GROUPING "|\u00a0|\u202f| |'|\u2019"
#define NUMBER(group, mark)                                                                 \
    "^[-+]?((\\d+|[1-9]\\d{0,2}((" group GROUPING ")\\d{3})+)(" mark "\\d*)?|" mark "\\d+)" \
    "([eE][-+]?\\d+)?$"

typedef struct {
    GRegex *with_point, *with_comma;
} Notations;

static unsigned find_notations(const Notations *notations, const char *cell)
{
    if (!cell[strspn(cell, G_CSET_DIGITS)])
        return WITH_EITHER;
    return (g_regex_match(notations->with_point, cell, 0, NULL) ? WITH_POINT : 0) |
           (g_regex_match(notations->with_comma, cell, 0, NULL) ? WITH_COMMA : 0);
}

static const char *convert_to_c_notation(Arena *arena, const char *cell, unsigned notation)
{
    char *plain = arena_strdup(arena, cell), *out = plain;
    for (; *cell; cell++)
        if (*cell == (notation == WITH_COMMA ? ',' : '.'))
            *out++ = '.';
        else if (strchr(G_CSET_DIGITS "+-eE", *cell))
            *out++ = *cell;
    *out = '\0';
    return plain;
}

/* Returns the majority notation of the unambiguous measurements. A cell in the other notation is
 * later rejected as not a number. */
static unsigned find_notation(const Notations *notations, const CsvTable *table)
{
    size_t votes[WITH_EITHER + 1] = {0};
    for (size_t r = 0; r < table->row_count; r++)
        for (size_t c = 0; c < table->column_count; c++)
            if (table->is_measurement[c])
                votes[find_notations(notations, table->rows[r].cells[c])]++;
    if (votes[WITH_POINT] + votes[WITH_COMMA] == 0)
        return WITH_EITHER;
    return votes[WITH_COMMA] > votes[WITH_POINT] ? WITH_COMMA : WITH_POINT;
}

static bool is_all_numbers(const Notations *notations, const CsvTable *table, size_t column,
                           unsigned notation)
{
    for (size_t r = 0; r < table->row_count; r++)
        if (!(find_notations(notations, table->rows[r].cells[column]) & notation))
            return false;
    return true;
}

static bool normalise_column(Arena *arena, const Notations *notations, CsvTable *table,
                             size_t column, unsigned notation, char delimiter, Diagnostics *diags)
{
    if (!table->is_measurement[column] && !is_all_numbers(notations, table, column, notation))
        return true;
    FOR_EACH (row, table->rows, table->row_count) {
        const char *cell = row->cells[column];
        unsigned possible = find_notations(notations, cell) & notation;
        bool has_comma = strchr(cell, ',');
        /* Without other evidence, only a semicolon delimiter implies a decimal comma. */
        if (notation == WITH_EITHER && delimiter != ';' && has_comma && possible == WITH_COMMA)
            continue;
        if (possible == WITH_EITHER && has_comma && delimiter != ';')
            return csv_table_fail(
                table, row, column,
                "may have a decimal comma or a thousands separator; write a decimal "
                "point, and no separators",
                diags);
        if (possible == WITH_EITHER)
            possible = has_comma ? WITH_COMMA : WITH_POINT;
        if (possible && cell[strspn(cell, G_CSET_DIGITS)])
            row->cells[column] = convert_to_c_notation(arena, cell, possible);
    }
    return true;
}

/* A data frame writes 4.0 for 4 once a column has an empty cell, an invalid array size. */
static void drop_zero_fractions(Arena *arena, CsvTable *table, size_t column, Diagnostics *diags)
{
    bool any = false;
    for (size_t r = 0; r < table->row_count; r++) {
        const char *cell = table->rows[r].cells[column];
        const char *rest = cell + strspn(cell, G_CSET_DIGITS "-");
        if (*rest && (rest == cell || *rest != '.' || rest[1 + strspn(rest + 1, "0")]))
            return;
        any |= *rest == '.';
    }
    for (size_t r = 0; any && r < table->row_count; r++) {
        const char **cell = &table->rows[r].cells[column];
        *cell = arena_printf(arena, "%.*s", (int)strcspn(*cell, "."), *cell);
    }
    if (any)
        diag_assume(
            diags, NO_LOCATION,
            "the column %s holds integers, since all its numbers are whole; write a float as 2.0f",
            table->columns[column]);
}

bool numerals_normalise(Arena *arena, CsvTable *table, char delimiter, Diagnostics *diags)
{
    g_autoptr(GRegex) with_point = g_regex_new(NUMBER(",", "\\."), G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) with_comma = g_regex_new(NUMBER("\\.", ","), G_REGEX_RAW, 0, NULL);
    Notations notations = {with_point, with_comma};
    unsigned notation = find_notation(&notations, table);
    for (size_t c = 0; c < table->column_count; c++) {
        if (!normalise_column(arena, &notations, table, c, notation, delimiter, diags))
            return false;
        if (!table->is_measurement[c])
            drop_zero_fractions(arena, table, c, diags);
    }
    return true;
}
