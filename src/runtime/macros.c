#include "runtime/macros.h"

#include <string.h>

#include "base/text_file.h"
#include "runtime/workload/workload_text.h"

#define NAME_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef struct {
    Arena *arena;
    Settings parameters; /* The parameters whose names are identifiers. */
    const char *noun;
    BuildOptions original;
} Builder;

typedef struct {
    bool *is_defined; /* For each parameter. */
    SimulationRequest *request;
    Simulation *simulation; /* NULL if it failed. */
    Diagnostics *diags;     /* Freed with the arena. */
} Attempt;

static bool is_identifier(const char *name)
{
    return !g_ascii_isdigit(*name) && !name[strspn(name, NAME_LETTERS)];
}

static bool is_defined_by_build_line(const BuildOptions *build, const char *name)
{
    FOR_EACH (define, build->defines, build->define_count)
        if (strcspn(*define, "=(") == strlen(name) && g_str_has_prefix(*define, name))
            return true;
    return false;
}

/* Later definitions replace earlier ones, so a parameter wins over the build line. */
static void try_build(const Builder *builder, Attempt *attempt)
{
    SimulationRequest *request = arena_copy(builder->arena, attempt->request, 1, sizeof *request);
    GPtrArray *defines = arena_new_list(builder->arena), *values = arena_new_list(builder->arena);
    for (size_t i = 0; i < builder->original.define_count; i++)
        g_ptr_array_add(defines, (char *)builder->original.defines[i]);
    for (size_t c = 0; c < builder->parameters.count; c++)
        g_ptr_array_add(attempt->is_defined[c] ? defines : values,
                        arena_printf(builder->arena, "%s=%s", builder->parameters.items[c].name,
                                     builder->parameters.items[c].value));
    request->build.defines = (const char *const *)defines->pdata;
    request->build.define_count = defines->len;
    request->build.launch_values = (const char *const *)values->pdata;
    request->build.launch_value_count = values->len;
    attempt->request = request;
    attempt->diags = arena_adopt(builder->arena, diag_new(), (GDestroyNotify)diag_free);
    attempt->simulation = simulation_new(request, attempt->diags);
}

static bool is_quoted_in_errors(const Diagnostics *diags, const char *name)
{
    g_autofree char *quoted = g_strdup_printf("'%s'", name);
    for (size_t i = 0; i < diag_count(diags); i++)
        if (diag_get_item(diags, i)->level == DIAG_ERROR &&
            strstr(diag_get_item(diags, i)->text, quoted))
            return true;
    return false;
}

/* Defines the further parameters that `errors` name, or all if `errors` is NULL. */
static bool define_more_parameters(const Builder *builder, Attempt *attempt,
                                   const Diagnostics *errors)
{
    bool has_changed = false;
    for (size_t c = 0; c < builder->parameters.count; c++)
        if (!attempt->is_defined[c] &&
            (!errors || is_quoted_in_errors(errors, builder->parameters.items[c].name)))
            has_changed = attempt->is_defined[c] = true;
    return has_changed;
}

/* Defines further parameters while the compiler reports them as undeclared. */
static void build_with_required_parameters(const Builder *builder, Attempt *attempt)
{
    try_build(builder, attempt);
    while (!attempt->simulation && define_more_parameters(builder, attempt, attempt->diags))
        try_build(builder, attempt);
    /* An error need not name what is missing: it may have been pasted into another token. */
    Attempt with_all = *attempt;
    with_all.is_defined =
        arena_copy(builder->arena, attempt->is_defined, builder->parameters.count, sizeof(bool));
    if (attempt->simulation || !define_more_parameters(builder, &with_all, NULL))
        return;
    try_build(builder, &with_all);
    if (with_all.simulation)
        *attempt = with_all;
}

/* The identifiers in the preprocessor directives of the sources. */
typedef struct {
    Arena *arena;
    GPtrArray *tested;       /* The identifiers in conditional directives. */
    GHashTable *definitions; /* From a macro to the identifiers in its definitions. */
} Directives;

static void read_directive(Directives *directives, char *line)
{
    g_auto(GStrv) tokens = g_strsplit(g_strcanon(line, NAME_LETTERS, ' '), " ", 0);
    GPtrArray *list = NULL;
    const char *keyword = NULL;
    for (char **token = tokens; *token; token++) {
        if (!**token)
            continue;
        if (list) {
            g_ptr_array_add(list, arena_strdup(directives->arena, *token));
        } else if (!keyword) {
            keyword = *token;
            if (g_str_has_prefix(keyword, "if") || g_str_has_prefix(keyword, "elif"))
                list = directives->tested;
        } else if (g_str_equal(keyword, "define")) {
            list = g_hash_table_lookup(directives->definitions, *token);
            list = list ? list : arena_new_list(directives->arena);
            g_hash_table_insert(directives->definitions, arena_strdup(directives->arena, *token),
                                list);
        }
    }
}

static void read_directives(Directives *directives, const char *path)
{
    g_autofree char *text = text_file_try_read(path);
    if (!text)
        return;
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", 0);
    g_autoptr(GString) joined = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        if (g_str_has_suffix(g_string_append(joined, g_strchomp(*line))->str, "\\"))
            continue;
        if (joined->str[strspn(joined->str, " \t")] == '#')
            read_directive(directives, joined->str);
        g_string_truncate(joined, 0);
    }
}

/* Returns the names on which a conditional directive depends, directly or through macros. */
static GHashTable *find_tested_names(Arena *arena, const char *const *paths)
{
    g_autoptr(GHashTable) definitions = g_hash_table_new(g_str_hash, g_str_equal);
    Directives directives = {arena, arena_new_list(arena), definitions};
    for (; *paths; paths++)
        read_directives(&directives, *paths);
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_IN_LIST (char, name, directives.tested) {
        GPtrArray *further = g_hash_table_lookup(definitions, name);
        if (g_hash_table_add(names, name) && further)
            g_ptr_array_extend(directives.tested, further, NULL, NULL);
    }
    return names;
}

/* A source with `#ifndef tile` compiles without the parameter, but into another design. */
static bool define_tested_parameters(const Builder *builder, Attempt *attempt)
{
    g_autoptr(GHashTable) tested =
        find_tested_names(builder->arena, simulation_get_built(attempt->simulation)->files);
    bool has_changed = false;
    for (size_t c = 0; c < builder->parameters.count; c++)
        if (!attempt->is_defined[c] &&
            g_hash_table_contains(tested, builder->parameters.items[c].name))
            has_changed = attempt->is_defined[c] = true;
    return has_changed;
}

/* Either case would silently make all the designs the same. */
static void warn_about_ineffective_parameters(const Builder *builder, const Attempt *attempt)
{
    for (size_t c = 0; c < builder->parameters.count; c++) {
        const char *name = builder->parameters.items[c].name,
                   *parameter_value = builder->parameters.items[c].value;
        g_autofree char *capitals = g_ascii_strup(name, -1);
        const char *value =
            simulation_get_macro(attempt->simulation, attempt->is_defined[c] ? name : capitals);
        if (!value || g_str_equal(value, parameter_value) || strpbrk(parameter_value, " \t/"))
            continue;
        if (attempt->is_defined[c])
            diag_warn(attempt->diags, NO_LOCATION,
                      "the source defines %s itself, so the %s has no effect; put #ifndef %s "
                      "around that definition",
                      name, builder->noun, name);
        else if (!workload_get_setting(builder->parameters, capitals))
            diag_warn(attempt->diags, NO_LOCATION,
                      "the %s %s does not set the macro %s, since letter case matters",
                      builder->noun, name, capitals);
    }
}

Simulation *macros_build(Arena *arena, SimulationRequest *request, Settings parameters,
                         const char *noun, Diagnostics *diags)
{
    Builder builder = {
        arena, {ARENA_ARRAY(arena, Setting, parameters.count), 0}, noun, request->build};
    Attempt attempt = {.is_defined = ARENA_ARRAY(arena, bool, parameters.count),
                       .request = request};
    FOR_EACH (parameter, parameters.items, parameters.count) {
        if (!is_identifier(parameter->name) || !*parameter->value || strchr(parameter->value, '\n'))
            continue;
        attempt.is_defined[builder.parameters.count] =
            !strpbrk(parameter->name, G_CSET_a_2_z) ||
            is_defined_by_build_line(&request->build, parameter->name);
        builder.parameters.items[builder.parameters.count++] = *parameter;
    }
    build_with_required_parameters(&builder, &attempt);
    while (attempt.simulation && define_tested_parameters(&builder, &attempt)) {
        simulation_free(attempt.simulation);
        build_with_required_parameters(&builder, &attempt);
    }
    if (attempt.simulation)
        warn_about_ineffective_parameters(&builder, &attempt);
    diag_add_all(diags, attempt.diags);
    return attempt.simulation;
}
