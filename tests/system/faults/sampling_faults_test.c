/* Sampling hides no fault, and still leaves provably safe work-groups unexecuted. */
#include <string.h>

#include "support/run.h"

#define SOURCE_FORMAT                                                                           \
    "kernel void k(global const uchar *restrict a, global uchar *restrict b, int n, int w) {\n" \
    "    int i = get_global_id(0), y = get_global_id(1), l = get_local_id(0);\n"                \
    "    local uchar t[256];\n"                                                                 \
    "    %s\n"                                                                                  \
    "}\n"
#define ARGUMENTS "-DN=16777216 -DBAD=9000001 --arg a=buf:N --arg b=buf:N --arg n=N --arg w=4096"
#define LINE "--global N --local 256"
#define PLANE "--global 4096,4096 --local 16,16"

typedef struct {
    const char *name, *statements, *options;
    const char *status; /* NULL if the kernel is valid. */
    const char *text;   /* Part of the JSON result. */
} KernelCase;

static const KernelCase cases[] = {
    {"selected-index", "b[i] = a[i == BAD ? i + n : i];", LINE, "fault", "index 25777217 of `a`"},
    {"guarded-store", "b[i] = 1; if (i == BAD) b[-1] = 2;", LINE " --no-check", "fault",
     "index -1 of `b`"},
    {"row-of-a-plane", "b[y * w + i] = a[y * w + i + (y == 2001 ? n : 0)];", PLANE, "fault",
     "(work-item 0,2001)"},
    {"hashed-index", "b[i] = a[i + ((uint)(i - BAD) * 2654435761u < 1) * n];", LINE, "fault",
     "(work-item 9000001)"},
    {"local-array", "t[l + (i == BAD) * 300] = 1; barrier(CLK_LOCAL_MEM_FENCE); b[i] = t[255 - l];",
     LINE, "fault", "of `t`"},
    {"inner-loop",
     "int s = 0; for (int j = 0; j < w / 2048; j++) s += a[i + (i == BAD) * j * n]; b[i] = s;",
     LINE, "fault", "index 25777217 of `a`"},
    {"divergent-barrier", "t[l] = a[i]; if (i != BAD) barrier(CLK_LOCAL_MEM_FENCE); b[i] = t[l];",
     LINE, "deadlock", "all of them must reach it"},

    {"affine", "b[i] = a[n - 1 - i];", LINE, NULL, NULL},
    {"guarded-tail", "if (i < n) b[i] = a[i];", "--global N+512 --local 256", NULL, NULL},
    {"stencil",
     "if (i > 0 && i < w - 1 && y > 0 && y < w - 1)\n"
     "    b[y * w + i] = a[(y - 1) * w + i - 1] + a[(y + 1) * w + i + 1];",
     PLANE, NULL, NULL},
    {"clamped", "b[i] = a[clamp(i - 3, 0, n - 1)] + a[min(i + 3, n - 1)];", LINE, NULL, NULL},
    {"table-lookup", "b[i] = a[a[i]];", LINE, NULL, NULL},
    {"reduction",
     "t[l] = a[i];\n"
     "for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {\n"
     "    barrier(CLK_LOCAL_MEM_FENCE); if (l < s) t[l] += t[l + s]; }\n"
     "if (l == 0) b[get_group_id(0)] = t[0];",
     LINE, NULL, NULL},
    {"matrix-product",
     "int s = 0; for (int j = 0; j < w / 128; j++) s += a[y * w + j] * a[j * w + i]; b[y * w + i] "
     "= s;",
     "--global 4096,4096 --local 4,4", NULL, NULL},
    {"largest-range", "if (a[get_global_id(0) & (N - 1)]) b[0] = 1;",
     "--global 1<<31,512 --local 256,1", NULL, NULL},
};

static Scratch *create_kernel(const char *statements)
{
    Scratch *scratch = scratch_new();
    g_autofree char *source = g_strdup_printf(SOURCE_FORMAT, statements);
    scratch_write_text(scratch, "k.cl", source);
    return scratch;
}

static void test_kernel(const void *data)
{
    const KernelCase *test = data;
    g_autoptr(Scratch) scratch = create_kernel(test->statements);
    g_autoptr(Run) run =
        run_stallcast(scratch, "sim k.cl " ARGUMENTS " %s --sample --no-ideal --advice none --json",
                      test->options);
    run_expect_status(run, test->status ? 3 : 0);
    g_assert_cmpstr(json_get_text(run->json, "status"), ==, test->status ? test->status : "ok");
    expect_contains(run->out, test->status ? test->text : "were not executed");
}

/* Only two work-items, far apart, store to the same element. */
static void test_distant_race(void)
{
    g_autoptr(Scratch) scratch = create_kernel("b[i == BAD ? 5000001 : i] = i == BAD;");
    g_autoptr(Run) run = run_stallcast(scratch, "sim k.cl " ARGUMENTS " " LINE
                                                " --sample --no-ideal --advice none --json");
    run_expect_status(run, 3);
    g_assert_cmpstr(json_get_text(run->json, "broken_promises.0.promise"), ==, "race");
}

static void test_validate_and_explore(void)
{
    g_autoptr(Scratch) scratch = create_kernel("b[i] = a[i == BAD_INDEX ? i + n : i];");
    scratch_write_text(scratch, "t.csv", "BAD_INDEX,time_ms\n2000000,15\n");
    g_autoptr(Run) table =
        run_stallcast(scratch, "validate t.csv k.cl " ARGUMENTS " " LINE " --json");
    run_expect_status(table, 3);
    g_assert_cmpstr(json_get_text(table->json, "rows.0.status"), ==, "fault");
    g_autoptr(Run) sweep = run_stallcast(scratch, "explore k.cl --vary BAD_INDEX=7000000 " ARGUMENTS
                                                  " " LINE " --sample --json");
    run_expect_status(sweep, 3);
    g_assert_cmpstr(json_get_text(sweep->json, "rejected.0.status"), ==, "fault");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path =
            g_strconcat("/sampling/", cases[i].status ? "fault/" : "safe/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_kernel);
    }
    g_test_add_func("/sampling/distant-race", test_distant_race);
    g_test_add_func("/sampling/validate-and-explore", test_validate_and_explore);
    return g_test_run();
}
