#include "tools/validate/choose.h"

typedef struct {
    const CsvTable *table;
    const CsvTableRow *row;
} Cells;

/* An empty cell is 0, as an undefined macro is in #if. */
static const char *lookup_cell(const void *context, const char *name)
{
    const Cells *cells = context;
    int column = csv_table_find_column(cells->table, name);
    if (column < 0)
        return NULL;
    return *cells->row->cells[column] ? cells->row->cells[column] : "0";
}

static Rows allocate_rows(Arena *arena, size_t capacity)
{
    return (Rows){ARENA_ARRAY(arena, const CsvTableRow *, capacity), 0};
}

Rows choose_at_random(Arena *arena, Rows rows, size_t count, uint32_t seed, Rows *rest)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Arena) scratch = arena_new();
    size_t *order = ARENA_ARRAY(scratch, size_t, rows.count);
    bool *is_taken = ARENA_ARRAY(scratch, bool, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        order[i] = i;
    for (size_t i = 0; i < MIN(count, rows.count); i++) {
        size_t drawn = (size_t)g_rand_int_range(random, (int32_t)i, (int32_t)rows.count);
        is_taken[order[drawn]] = true;
        order[drawn] = order[i];
    }
    Rows taken = allocate_rows(arena, rows.count), left = allocate_rows(arena, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        Rows *side = is_taken[i] ? &taken : &left;
        side->items[side->count++] = rows.items[i];
    }
    if (rest)
        *rest = left;
    return taken;
}

bool choose_rows(Arena *arena, const CsvTable *table, Choice choice, Rows *chosen,
                 Diagnostics *diags)
{
    Rows rows = allocate_rows(arena, table->row_count);
    size_t matches = 0;
    FOR_EACH (row, table->rows, table->row_count) {
        int64_t condition_value = 1;
        g_autofree char *error_text = NULL;
        if (choice.where &&
            !expr_evaluate(choice.where, (Macros){lookup_cell, &(Cells){table, row}},
                           &condition_value, &error_text))
            return diag_fail(diags, row->location, "--where cannot be evaluated for row %u: %s",
                             row->number, error_text);
        if (condition_value && matches++ % MAX(choice.every, 1) == 0)
            rows.items[rows.count++] = row;
    }
    *chosen = choice.sample_size
                  ? choose_at_random(arena, rows, choice.sample_size, choice.seed, NULL)
                  : rows;
    return chosen->count > 0 || diag_fail(diags, NO_LOCATION, "no row of %s satisfies --where %s",
                                          table->path, choice.where);
}
