/* scripts/check-layout, on a source tree of two files. */
#include "support/run.h"

typedef struct {
    const char *name;
    const char *first_path, *first_text, *second_path, *second_text;
    const char *expected_error; /* NULL if the tree is valid. */
} Case;

#define CALL(caller, callee) "void " #callee "(void); void " #caller "(void) { " #callee "(); }"

static const Case cases[] = {
    {"/layout/valid", "model/a.c", "#include \"base/b.h\"\n", "base/b.h", "", nullptr},
    {"/layout/later-layer", "base/a.c", "\n#include \"model/b.h\"\n", "model/b.h", "",
     "src/base/a.c:2: error: layer base may not include model/b.h"},
    {"/layout/sibling-tool", "tools/diff/a.c", "#include \"tools/clock/b.h\"\n", "tools/clock/b.h",
     "", "layer tools/diff may not include"},
    {"/layout/llvm", "base/a.c", "", "runtime/b.h", "#include <llvm-c/Core.h>\n",
     "only compiler/ and exec/"},
    {"/layout/unknown-layer", "base/a.c", "", "misc/b.h", "#include \"base/c.h\"\n",
     "misc/b.h is not a layer"},
    {"/layout/one-way-call", "base/a.c", CALL(a, b), "base/b.c", CALL(b, c), nullptr},
    {"/layout/call-cycle", "base/a.c", CALL(a, b), "base/b.c", CALL(b, a), "in a cycle"},
};

static void test_case(const void *data)
{
    const Case *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "base/first.h", "#include \"base/second.h\"\n");
    scratch_write_text(scratch, test->first_path, test->first_text);
    scratch_write_text(scratch, test->second_path, test->second_text);
    g_autoptr(Run) run = run_program(
        scratch,
        "sh -ec 'for file in $(find * -name \"*.c\"); do \"$1\" -I. -c $file -o $file.o; done; "
        "exec \"$0\" . $(find * -name \"*.o\")' '%s/scripts/check-layout' '%s'",
        PROJECT_ROOT, STALLCAST_CLANG);
    run_expect_status(run, test->expected_error ? 1 : 0);
    if (test->expected_error)
        expect_contains(run->err, test->expected_error);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_case);
    return g_test_run();
}
