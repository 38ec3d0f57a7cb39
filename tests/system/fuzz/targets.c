#include "system/fuzz/targets.h"

#include <stdio.h>
#include <string.h>

#include "base/expr.h"
#include "base/file.h"
#include "clients/commands/dispatch.h"
#include "compiler/frontend/header_search.h"
#include "compiler/frontend/macro_checks.h"
#include "compiler/frontend/promotion.h"
#include "compiler/frontend/rewrite.h"
#include "compiler/frontend/source_map.h"
#include "compiler/frontend/token_origins.h"
#include "evaluation/variant.h"
#include "model/compiler_profile.h"
#include "runtime/container/container.h"
#include "runtime/data/data_file.h"
#include "tools/explore/interval.h"
#include "tools/validate/csv_table.h"

#define SCOPE()                           \
    g_autoptr(Arena) arena = arena_new(); \
    g_autoptr(Diagnostics) diags = diag_new()

static char *read_input(Arena *arena, const char *path)
{
    char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return arena_adopt(arena, text, g_free);
}

static void read_tokens(const char *path)
{
    SCOPE();
    Tokens *tokens = tokens_read(
        arena, arena_printf(arena, "# 1 \"%s\"\n%s", path, read_input(arena, path)), diags);
    if (!tokens)
        return;
    g_autoptr(GString) out = g_string_new(NULL);
    GPtrArray *paths = arena_new_list(arena);
    g_ptr_array_add(paths, (char *)path);
    const BuildOptions options = {.defines = (const char *[]){"n=TRUE"}, .define_count = 1};
    const SourceText *source = source_text_read(arena, &options, paths);
    token_origins_assign(tokens, source);
    macro_check_letter_case(source, &options, diags);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GHashTable) searched = g_hash_table_new(g_str_hash, g_str_equal);
    header_search_list_paths(source, &options, files, searched);
    Rewrite rewrite = {
        .arena = arena, .tokens = tokens, .marks = marks_new(arena), .tables = out, .diags = diags};
    rewrite_attributes(&rewrite);
    rewrite_pragmas(&rewrite);
    rewrite_keywords(&rewrite);
    rewrite_local_variables(&rewrite);
    source_map_print(NULL, out, tokens->begin, tokens->end);
}

static void read_syntax_tree(const char *path)
{
    g_autoptr(Arena) arena = arena_new();
    promotion_insert_casts(arena, "x = a + b[1] << 'c'; y /= 1e+2;", read_input(arena, path));
}

static void read_options(const char *path)
{
    SCOPE();
    Arguments arguments =
        arguments_expand(arena, &(char *){arena_printf(arena, "@%s", path)}, 1, diags);
    command_line_parse(arena, arguments.items, arguments.count, &(Syntax){.shared = SHARED_ALL},
                       NULL, diags);
}

/* A macro of one letter is the line of that number. */
static const char *look_up_line(const void *lines, const char *name)
{
    guint index = (guint)(name[0] - 'A');
    return !name[1] && index < g_strv_length((char **)lines) ? ((char *const *)lines)[index] : NULL;
}

static void read_expression(const char *path)
{
    g_autoptr(Arena) arena = arena_new();
    g_auto(GStrv) lines = g_strsplit(read_input(arena, path), "\n", -1);
    int64_t value = 0;
    g_autofree char *error_text = NULL;
    expr_evaluate("A", (Macros){look_up_line, lines}, &value, &error_text);
}

static const char *find_no_macro(const void *, const char *)
{
    return NULL;
}

static void read_condition(const char *path)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(ExprStep));
    g_autofree char *error_text = NULL;
    GPtrArray *names = arena_new_list(arena);
    g_ptr_array_add(names, (char *)"A");
    g_ptr_array_add(names, (char *)"B");
    const Interval ranges[] = {{-5, 1000, false, 1}, {1, INT64_MAX, false, 2}};
    if (expr_compile(read_input(arena, path), (Macros){find_no_macro, NULL}, names, steps,
                     &error_text))
        interval_evaluate(steps, ranges, ARENA_ARRAY(arena, Interval, steps->len));
}

static void read_data_file(const char *path)
{
    SCOPE();
    static const ValueType types[] = {{"float", SCALAR_FLOAT, 4, 1, 4, .field_bytes = 4},
                                      {"int3", SCALAR_SIGNED, 4, 3, 16, .field_bytes = 4},
                                      {"uchar", SCALAR_UNSIGNED, 1, 1, 1, .field_bytes = 1},
                                      {"struct", SCALAR_OTHER, 6, 1, 6, .field_bytes = 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        data_file_read(arena, path, &types[i], &(DataFile){0}, diags);
}

static void read_table(const char *path)
{
    SCOPE();
    csv_table_read(arena, path, diags);
}

static void read_program(const char *path)
{
    SCOPE();
    g_autoptr(GBytes) bytes = file_read(path, diags);
    container_load(arena, path, bytes, diags);
    /* With a valid checksum, so that the input reaches the parser behind it. */
    g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    GString *container = g_string_new(NULL);
    g_string_printf(container, "stallcast program 1 %zu %s\n", g_bytes_get_size(bytes), sum);
    g_string_append_len(container, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    g_autoptr(GBytes) sealed = g_string_free_to_bytes(container);
    container_load(arena, path, sealed, diags);
}

static void read_sweep_record(const char *path)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(json_t) record = json_load_file(path, 0, NULL);
    const json_t *variant = json_object_get(json_object_get(record, "order"), "variant");
    const json_t *evaluation = json_object_get(record, "answer");
    json_decref(schema_encode(&variant_schema, schema_decode(arena, &variant_schema, variant)));
    json_decref(
        schema_encode(&evaluation_schema, schema_decode(arena, &evaluation_schema, evaluation)));
}

static void read_compiler_request(const char *path)
{
    SCOPE();
    const char *text = read_input(arena, path);
    compiler_profile_load(arena, (CompilerRequest){.family = "arria10", .user_version = text},
                          diags);
    compiler_profile_load(arena, (CompilerRequest){"arria10", NULL, text, NULL, &text, 1}, diags);
}

const FuzzTarget fuzz_targets[] = {
    {"tokens", "k.cl", read_tokens, NULL, NULL},
    {"syntax_tree", "tree.txt", read_syntax_tree, NULL, NULL},
    {"options", "k.args", read_options, NULL, NULL},
    {"expression", "lines", read_expression, NULL, NULL},
    {"condition", "where.txt", read_condition, NULL, NULL},
    {"npy", "a.npy", read_data_file, NULL, NULL},
    {"text_data", "a.txt", read_data_file, NULL, NULL},
    {"table", "t.csv", read_table, NULL, NULL},
    {"program", "k.aocx", read_program, NULL, NULL},
    {"sweep_record", "record.json", read_sweep_record, NULL, NULL},
    {"compiler_request", "text", read_compiler_request, NULL, NULL},
    {"board", "b.ini", NULL, "boards", ""},
    {"board_spec", "board_spec.xml", NULL, "boards", ""},
    {"report", "report_data.js", NULL, "estimate",
     "--trips rows.cl:6=9 --trips rows.cl:12=3 --trips rows.cl:14=3"},
    {"report_log", "k.log", NULL, "estimate", ""},
    {"timing", "top.sta.rpt", NULL, "clock", ""},
    {"profile", "profile.mon", NULL, "profile", ""},
    {"result", "a.json", NULL, "diff", "{}"},
    {0},
};

static void run_command(const FuzzTarget *target, const char *path, const char *format)
{
    SCOPE();
    GPtrArray *arguments = arena_new_list(arena);
    g_auto(GStrv) last = g_strsplit(target->last_arguments, " ", -1);
    g_ptr_array_add(arguments, (char *)target->command);
    g_ptr_array_add(arguments, (char *)path);
    for (char **argument = last; *argument; argument++)
        g_ptr_array_add(arguments, g_str_equal(*argument, "{}") ? (char *)path : *argument);
    if (format)
        g_ptr_array_add(arguments, (char *)format);
    Call call = {.arena = arena, .diags = diags};
    ExitStatus status = dispatch_command(&call, (char **)arguments->pdata, arguments->len);
    g_assert_true(status == EXIT_BAD_INPUT ? diag_has_errors(diags) : call.output != NULL);
    g_assert_true(!call.output || g_utf8_validate(call.output, -1, NULL));
    g_free(call.output);
}

void fuzz_run(const FuzzTarget *target, const char *directory, const uint8_t *data, size_t bytes)
{
    g_autofree char *path = g_build_filename(directory, target->file, NULL);
    g_assert_true(g_file_set_contents_full(path, (const char *)data, (gssize)bytes, 0, 0600, NULL));
    if (target->read) {
        target->read(path);
    } else {
        run_command(target, path, NULL);
        run_command(target, path, "--json");
    }
    remove(path);
}
