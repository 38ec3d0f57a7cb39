/* Edits in memory. What they do to values and times is tested with the advice that uses them. */
#include "unit/compiler/frontend/compiled.h"

static const char source[] =
    "#define N 4\n"
    "kernel void k(global const int *a, global int *const b) {\n"
    "    local int t[8][N];\n"
    "#pragma unroll 2\n"
    "    for (int i = 0; i < 8; i++)\n"
    "        for (int j = 0; j < i; j++) { t[i][j % N] = a[j]; }\n"
    "    float sum = 0;\n"
    "    for (int i = 0; i < 8; i++) { sum += a[i]; b[i] = sum + t[i][0]; }\n"
    "}\n";

static void edit(Compiled *compiled, const SourceEdit *edits, size_t count)
{
    compiled->options.edits = edits;
    compiled->options.edit_count = count;
    compiled_try(compiled, source);
}

static void test_edits_keep_lines(void)
{
    g_autoptr(Compiled) compiled = compiled_new();
    const SourceEdit edits[] = {
        {EDIT_PRAGMA, {"k.cl", .line = 5}, .text = "unroll 4"},
        {EDIT_PRAGMA, {"k.cl", .line = 8}, .text = "ii 3"},
        {EDIT_RESTRICT, .name = "b", .text = "k"},
        {EDIT_ATTRIBUTE, {"k.cl", .line = 3}, "t", .text = "numbanks(8)"},
    };
    edit(compiled, edits, G_N_ELEMENTS(edits));
    const FrontendProgram *program = compiled->program;
    g_assert_nonnull(program);
    g_assert_cmpuint(program->loop_count, ==, 2);
    g_assert_cmpuint(program->loops[0].location.line, ==, 5);
    g_assert_cmpuint(program->loops[0].unroll, ==, 4);
    g_assert_cmpuint(program->loops[1].location.line, ==, 8);
    g_assert_cmpuint(program->loops[1].ii, ==, 3);
    g_assert_false(program->signatures->args[0].is_restrict);
    g_assert_true(program->signatures->args[1].is_restrict);
    uint32_t banks = 0;
    for (size_t i = 0; i < program->variable_count; i++)
        banks += program->variables[i].banks;
    g_assert_cmpuint(banks, ==, 8);
    g_assert_cmpstr(program->patch.summary, ==,
                    "#pragma unroll 4\n#pragma ii 3\nglobal int *const restrict b\n"
                    "local int t[8][N] __attribute__((numbanks(8)))\n");
}

/* Returns the text of `path` with the program's patch applied. */
static const char *apply_patch(const Compiled *compiled, const char *path)
{
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    const SourcePatch *patch = &compiled->program->patch;
    const char *patched = "";
    uint32_t copied = 0;
    for (size_t i = 0; i < patch->replacement_count; i++) {
        const SourceReplacement *replacement = &patch->replacements[i];
        if (!g_str_equal(replacement->file, path))
            continue;
        g_assert_cmpuint(replacement->begin_byte, >=, copied);
        patched =
            arena_printf(compiled->arena, "%s%.*s%s", patched,
                         (int)(replacement->begin_byte - copied), text + copied, replacement->text);
        copied = replacement->end_byte;
    }
    return arena_printf(compiled->arena, "%s%s", patched, text + copied);
}

typedef struct {
    const char *name, *macros, *body, *expected_body;
    SourceEdit edit; /* Its line counts from the start of the body. */
} PatchCase;

#define LINE(number) {"k.cl", .line = (number)}

static const PatchCase patch_cases[] = {
    {"pragma",
     "",
     "\tfor (; n; n--) a[n] = 0; // fill\n",
     "\t#pragma ii 2\n\tfor (; n; n--) a[n] = 0; // fill\n",
     {EDIT_PRAGMA, LINE(1), .text = "ii 2"}},
    {"pragma-with-crlf",
     "",
     "  n++; for (; n; n--)\r\n a[n] = 0;\r\n",
     "  n++; \r\n  #pragma ii 2\r\n  for (; n; n--)\r\n a[n] = 0;\r\n",
     {EDIT_PRAGMA, LINE(1), .text = "ii 2"}},
    {"pragma-overrides",
     "#define U 2\n",
     "#pragma unroll U // why\nwhile (n--) a[n] = 0;\n",
     "#pragma unroll 4 // why\nwhile (n--) a[n] = 0;\n",
     {EDIT_PRAGMA, LINE(2), .text = "unroll 4"}},
    {"column-selects-loop",
     "",
     "for (;;) for (;;) a[0] = 0;\n",
     "for (;;) \n#pragma ii 2\nfor (;;) a[0] = 0;\n",
     {EDIT_PRAGMA, {"k.cl", .line = 1, .column = 10}, .text = "ii 2"}},
    {"loop-starts-macro",
     "#define FOR(i) for (int i = 0; i < n; i++)\n",
     "FOR(j) a[j] = 0;\n",
     "#pragma ii 2\nFOR(j) a[j] = 0;\n",
     {EDIT_PRAGMA, LINE(1), .text = "ii 2"}},
    {"loop-inside-macro",
     "#define FILL(x) x[0] = 1; _Pragma(\"ivdep\") while (n--) x[n] = 0;\n",
     "FILL(a) n = 0;\n",
     "a[0] = 1;\n#pragma ivdep\n#pragma ii 2\nwhile (n--) a[n] = 0; n = 0;\n",
     {EDIT_PRAGMA, LINE(1), .text = "ii 2"}},
    {"attribute",
     "#define N 8\n",
     "local int t[N] __attribute__((numbanks(2))); t[n] = 0;\n",
     "local int t[N] __attribute__(()) __attribute__((numbanks(4))); t[n] = 0;\n",
     {EDIT_ATTRIBUTE, LINE(1), "t", .text = "numbanks(4)"}},
    {"interchange-keeps-macros",
     "#define W 8\n#define H (W + 1)\n",
     "for (int x = 0; x < W; x++)\n  for (int y = 0; y < H; y++) a[y * W + x] = 0;\n",
     "for (int y = 0; y < H; y++)\n  for (int x = 0; x < W; x++) a[y * W + x] = 0;\n",
     {EDIT_SWAP_LOOPS, .location = LINE(1)}},
    {"accumulate",
     "#define M 3\n#define ADD(x, y) x += y\n",
     "  n++; // count\n  while (n--) ADD(a[M], n);\n",
     "  n++; // count\n  {\n  int a_sum = a[3];\n  while (n--) a_sum += n;\n  a[3] = a_sum;\n  }\n",
     {EDIT_ACCUMULATE, LINE(2), .name = "a"}},
};

static void test_patch(const void *data)
{
    static const char format[] = "\xEF\xBB\xBF%skernel void k(global int *a, int n) {\n%s}\n";
    const PatchCase *test = data;
    g_autoptr(Compiled) compiled = compiled_new();
    SourceEdit shifted = test->edit;
    shifted.location.line++;
    for (const char *at = test->macros; *at; at++)
        shifted.location.line += *at == '\n';
    compiled->options.edits = &shifted;
    compiled->options.edit_count = 1;
    compiled_clean(compiled, arena_printf(compiled->arena, format, test->macros, test->body));
    g_assert_cmpstr(apply_patch(compiled, "k.cl"), ==,
                    arena_printf(compiled->arena, format, test->macros, test->expected_body));
}

/* The header's lines are renumbered, and the kernel has a prototype. */
static void test_patch_of_header(void)
{
    g_autoptr(Compiled) compiled = compiled_new();
    compiled_write("inc/f.h",
                   "kernel void k(global int *a);\n#line 70 \"f.in\"\n"
                   "void f(int n) {\nwhile (n--);\n}\n",
                   -1);
    const SourceEdit edits[] = {{EDIT_PRAGMA, {"f.in", .line = 71}, .text = "ii 5"},
                                {EDIT_RESTRICT, .name = "a", .text = "k"}};
    compiled->options.edits = edits;
    compiled->options.edit_count = G_N_ELEMENTS(edits);
    const FrontendProgram *program =
        compiled_clean(compiled, "#include \"inc/f.h\"\nkernel void k(global int *a) { f(*a); }");
    g_assert_cmpstr(apply_patch(compiled, "inc/f.h"), ==,
                    "kernel void k(global int *restrict a);\n#line 70 \"f.in\"\n"
                    "void f(int n) {\n#pragma ii 5\nwhile (n--);\n}\n");
    g_assert_cmpstr(apply_patch(compiled, "k.cl"), ==,
                    "#include \"inc/f.h\"\nkernel void k(global int *restrict a) { f(*a); }");
    g_assert_cmpuint(program->loops[0].ii, ==, 5);
    g_assert_cmpuint(program->loops[0].location.line, ==, 71);
    g_assert_cmpuint(program->signatures->args[0].location.column, ==,
                     strlen("kernel void k(global int *a"));
}

static void test_overlapping_edits(void)
{
    g_autoptr(Compiled) compiled = compiled_new();
    const SourceEdit edits[] = {{EDIT_PRAGMA, LINE(5), .text = "unroll 4"},
                                {EDIT_PRAGMA, LINE(5), .text = "unroll 8"}};
    edit(compiled, edits, G_N_ELEMENTS(edits));
    compiled_expect(compiled, DIAG_ERROR, "k.cl*source edits overlap*");
}

static void test_wrong_forms(void)
{
    const SourceEdit edits[] = {
        {EDIT_PRAGMA, {"k.cl", .line = 7}, .text = "unroll"},        /* No loop. */
        {EDIT_SWAP_LOOPS, .location = {"k.cl", .line = 5}},          /* The inner bound is `i`. */
        {EDIT_PARTIAL_SUMS, {"k.cl", .line = 8}, "sum", .count = 4}, /* The running sum is used. */
        {EDIT_FORWARD, {"k.cl", .line = 8}, .name = "a"},            /* Nothing is stored. */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(Compiled) compiled = compiled_new();
        edit(compiled, &edits[i], 1);
        compiled_expect(compiled, DIAG_ERROR, "k.cl:*does not have the form*");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/edit/edits-keep-lines", test_edits_keep_lines);
    for (size_t i = 0; i < G_N_ELEMENTS(patch_cases); i++) {
        g_autofree char *path = g_strconcat("/edit/patch/", patch_cases[i].name, NULL);
        g_test_add_data_func(path, &patch_cases[i], test_patch);
    }
    g_test_add_func("/edit/patch/header", test_patch_of_header);
    g_test_add_func("/edit/overlapping-edits", test_overlapping_edits);
    g_test_add_func("/edit/wrong-forms", test_wrong_forms);
    return g_test_run();
}
