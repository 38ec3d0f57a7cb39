#include "tools/validate/columns.h"

#include <string.h>

#include "base/text_file.h"
#include "runtime/macros.h"

/* Each pattern captures in group 1; an alternative without that group is text to skip. */
#define NAME "\\b([A-Za-z_]\\w*+)"
#define COMMENT "//[^\\n]*+|/\\*(?s:.*?)\\*/"
#define NAME_IN_SOURCE COMMENT "|" NAME
#define CONDITION_IN_SOURCE COMMENT "|#[ \\t]*(?:el)?if((?:[^\\n\\\\/]|\\\\\\r?\\n|/(?![/*]))*+)"
/* Not an option, a placeholder, a file name or the NAME of NAME=VALUE. */
#define NAME_IN_ARGUMENT "^-[-\\w]+|\\{[^{}]*\\}|" NAME "(?!\\.|=[^=])"
#define PLACEHOLDER "\\{([^{}]+)\\}"
#define QUOTED_NAME "['`]" NAME "['`]"

typedef struct {
    Arena *arena;
    const CsvTable *table;
    const CsvTableRow *row;
    Settings macros; /* The columns, and then other spellings of them. */
    GPtrArray *argument_names;
    bool *is_used;
} RowBuilder;

static void find_matches(Arena *arena, const char *pattern, const char *text, GPtrArray *matches)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *captured = g_match_info_fetch(match, 1);
        if (captured && *captured)
            g_ptr_array_add(matches, arena_strdup(arena, captured));
    }
}

static GPtrArray *find_in_texts(Arena *arena, const char *pattern, const char *const *texts)
{
    GPtrArray *matches = arena_new_list(arena);
    for (; *texts; texts++)
        find_matches(arena, pattern, *texts, matches);
    return matches;
}

static GPtrArray *find_in_sources(Arena *arena, const char *pattern, const Simulation *simulation)
{
    GPtrArray *matches = arena_new_list(arena);
    for (const char *const *path = simulation_get_built(simulation)->files; *path; path++) {
        g_autofree char *text = text_file_try_read(*path);
        if (text)
            find_matches(arena, pattern, text, matches);
    }
    return matches;
}

static bool has_name(GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}

static bool has_macro(const RowBuilder *builder, const char *name)
{
    for (size_t i = 0; i < builder->macros.count; i++)
        if (g_str_equal(builder->macros.items[i].name, name))
            return true;
    return false;
}

/* Defines each undefined element of `names` from the column of that name in another case.
 * `simulation` is NULL if the source did not compile. A name in lower case may be a mere keyword,
 * such as `random`, so it matches only a column that has no other use. */
static void add_spellings(RowBuilder *builder, const GPtrArray *names, const Simulation *simulation,
                          bool requires_unused_column)
{
    const CsvTable *table = builder->table;
    for (guint i = 0; i < names->len && builder->macros.count < 2 * table->column_count; i++) {
        const char *name = g_ptr_array_index(names, i);
        int column = csv_table_find_column(table, name);
        if (column < 0 || table->is_measurement[column] || has_macro(builder, name) ||
            (simulation && simulation_get_macro(simulation, name)) ||
            ((requires_unused_column || strpbrk(name, G_CSET_a_2_z)) && builder->is_used[column]))
            continue;
        builder->macros.items[builder->macros.count++] =
            (Setting){name, builder->row->cells[column]};
    }
}

static void mark_named_columns(RowBuilder *builder, const Simulation *simulation)
{
    const CsvTable *table = builder->table;
    GPtrArray *source_names = find_in_sources(builder->arena, NAME_IN_SOURCE, simulation);
    FOR_EACH (macro, builder->macros.items, builder->macros.count) {
        bool is_defined = !*macro->value || simulation_get_macro(simulation, macro->name);
        builder->is_used[csv_table_find_column(table, macro->name)] |=
            has_name(builder->argument_names, macro->name) ||
            (is_defined && has_name(source_names, macro->name));
    }
}

/* Adds the spellings that the launch or an #if lacks, or that the errors quote. */
static void add_missing_spellings(RowBuilder *builder, const Simulation *simulation,
                                  const Diagnostics *diags)
{
    GPtrArray *names = arena_new_list(builder->arena);
    if (!simulation) {
        for (size_t i = 0; i < diag_count(diags); i++)
            if (diag_get_item(diags, i)->level == DIAG_ERROR)
                find_matches(builder->arena, QUOTED_NAME, diag_get_item(diags, i)->text, names);
        add_spellings(builder, names, NULL, false);
        return;
    }
    mark_named_columns(builder, simulation);
    GPtrArray *conditions = find_in_sources(builder->arena, CONDITION_IN_SOURCE, simulation);
    for (guint i = 0; i < conditions->len; i++)
        find_matches(builder->arena, NAME, g_ptr_array_index(conditions, i), names);
    add_spellings(builder, names, simulation, true);
    add_spellings(builder, builder->argument_names, simulation, false);
}

static void mark_placeholders(const RowBuilder *builder, const char *const *arguments)
{
    GPtrArray *names = find_in_texts(builder->arena, PLACEHOLDER, arguments);
    for (guint i = 0; i < names->len; i++) {
        int column = csv_table_find_column(builder->table, g_ptr_array_index(names, i));
        if (column >= 0)
            builder->is_used[column] = true;
    }
}

Simulation *columns_build_row(Arena *arena, SimulationRequest *request, const CsvTable *table,
                              const CsvTableRow *row, const char *const *arguments, bool *is_unused,
                              Diagnostics *diags)
{
    RowBuilder builder = {arena,
                          table,
                          row,
                          {ARENA_ARRAY(arena, Setting, 2 * table->column_count), 0},
                          find_in_texts(arena, NAME_IN_ARGUMENT, arguments),
                          ARENA_ARRAY(arena, bool, table->column_count)};
    for (size_t c = 0; c < table->column_count; c++)
        if (!table->is_measurement[c])
            builder.macros.items[builder.macros.count++] =
                (Setting){table->columns[c], row->cells[c]};
    size_t column_macro_count = builder.macros.count;
    mark_placeholders(&builder, arguments);
    for (;;) {
        g_autoptr(Diagnostics) build_diags = diag_new();
        g_autoptr(Simulation) simulation =
            macros_build(arena, request, builder.macros, "column", build_diags);
        size_t macro_count = builder.macros.count;
        add_missing_spellings(&builder, simulation, build_diags);
        if (builder.macros.count > macro_count)
            continue;
        diag_add_all(diags, build_diags);
        for (size_t i = column_macro_count; i < macro_count; i++) {
            const char *name = builder.macros.items[i].name;
            diag_assume(diags, NO_LOCATION, "the column %s gives the value of %s",
                        table->columns[csv_table_find_column(table, name)], name);
        }
        for (size_t c = 0; simulation && c < table->column_count; c++)
            is_unused[c] = !table->is_measurement[c] && !builder.is_used[c];
        return g_steal_pointer(&simulation);
    }
}
