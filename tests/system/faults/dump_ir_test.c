/* --dump-ir prints the module as the named stage leaves it. */
#include <string.h>

#include "support/run.h"

static const char source[] = "int scale(int x) { return 3 * x; }\n"
                             "kernel void k(global int *restrict out, int n) {\n"
                             "#pragma unroll\n"
                             "    for (int i = 0; i < 4; i++) out[i] = scale(n + i);\n"
                             "    for (int i = 0; i < n; i++) out[4 + i] = i;\n"
                             "}\n";

typedef struct {
    const char *stage;
    int multiply_count; /* `scale` has one, and unrolling makes four of it. */
    const char *present, *absent;
} StageCase;

static const StageCase cases[] = {
    {"frontend", 1, "@scale(", "phi "},
    {"inline", 1, "alloca", "@scale("},
    {"ssa", 1, "phi ", "alloca"},
    {"unroll", 4, "@stallcast.lower.loop", "alloca"},
    {"lower", 4, "@k(", "@stallcast.lower.loop"},
    {"exec", 4, "@stallcast.kernel.k(", "@k("},
};

static Run *dump_stage(const char *stage)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", source);
    return run_stallcast(scratch, "analyze k.cl --dump-ir %s", stage);
}

static void test_stage(const void *data)
{
    const StageCase *test = data;
    g_autoptr(Run) run = dump_stage(test->stage);
    run_expect_status(run, 0);
    expect_contains(run->err, test->present);
    g_assert_null(strstr(run->err, test->absent));
    g_auto(GStrv) parts = g_strsplit(run->err, "mul nsw i32", -1);
    g_assert_cmpint(g_strv_length(parts) - 1, ==, test->multiply_count);
}

static void test_unknown_stage(void)
{
    g_autoptr(Run) run = dump_stage("unrol");
    run_expect_status(run, 1);
    expect_contains(run->err, "`unrol`");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_contains(run->err, cases[i].stage);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/dump-ir/", cases[i].stage, NULL);
        g_test_add_data_func(path, &cases[i], test_stage);
    }
    g_test_add_func("/dump-ir/unknown-stage", test_unknown_stage);
    return g_test_run();
}
