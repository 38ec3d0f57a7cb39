/* Indices that lowering could fold away unchecked: constant ones, vector lanes, channels, and those
 * in the models of RTL functions. */
#include <string.h>

#include "support/run.h"

#define KERNEL "kernel void k(global const int *restrict in, global int *restrict out, int n)"
#define ARGUMENTS "--kernel k --arg in=buf:16:iota --arg out=buf:16"
#define UNROLL "_Pragma(\"unroll\") "
#define CHANNELS "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"

/* The access is on line 2. It is out of bounds with n = 16, and not executed with n = 0. */
typedef struct {
    const char *name, *source, *expected_text;
} BoundsCase;

static const BoundsCase bounds_cases[] = {
    {"private-write",
     KERNEL "{ int taps[4] = {0}; for (int i = 0; i < n; i++) {\n" UNROLL
            "for (int j = 4; j > 0; j--) taps[j] = taps[j - 1];\n"
            "taps[0] = in[i]; int s = 0;" UNROLL
            "for (int j = 0; j <= 4; j++) s += taps[j]; out[i] = s; } }",
     "write out of bounds: index 4 of `taps`, which has 4 elements"},
    {"private-read-below",
     KERNEL "{ int a[4] = {in[0], in[1]}; if (n) {\n" UNROLL
            "for (int j = 0; j < 4; j++) out[j] = a[j - 1]; } }",
     "read out of bounds: index -1 of `a`"},
    {"private-partial-overlap",
     KERNEL "{ int a[4] = {in[0], in[1], in[2], in[3]}; if (n)\n"
            "vstore2(vload2(0, a + 3), 0, out); }",
     "read out of bounds: index 4 of `a`"},
    {"private-struct-copy",
     "typedef struct { int x, y; } Pair;" KERNEL "{ Pair a[2] = {{in[0], in[1]}}; int j = 2;\n"
     "if (n) a[j] = a[0];\n out[0] = a[1].x; }",
     "write out of bounds: index 2 of `a`"},
    {"private-chosen-pointer",
     KERNEL "{ int a[2] = {in[0], in[1]}; int *p = n ? a + 5 : a;\nout[0] = *p; }",
     "index 5 of `a`"},
    {"private-chosen-index",
     KERNEL "{ int a[2] = {in[0], in[1]}; long j = n ? 5L : 0L;\nout[0] = a[j]; }",
     "index 5 of `a`"},
    {"long-shift-write",
     KERNEL "{ int line[800]; for (int i = 0; i < n; i++) {\n" UNROLL
            "for (int j = 800; j > 0; j--) line[j] = line[j - 1];\n"
            "line[0] = in[i]; out[i] = line[799]; } }",
     "write out of bounds: index 800 of `line`"},
    {"long-shift-read",
     KERNEL "{ int line[800]; for (int i = 0; i < n; i++) {\n" UNROLL
            "for (int j = 0; j < 800; j++) line[j] = line[j + 1];\n"
            "line[799] = in[i]; out[i] = line[0]; } }",
     "read out of bounds: index 800 of `line`"},
    {"local", KERNEL "{ local int t[4]; int j = 4; if (n) {\nt[j] = in[0];\nout[0] = t[j]; } }",
     "write out of bounds: index 4 of `t`"},
    {"constant-table",
     "constant int weights[3] = {1, 2, 3};" KERNEL "{ if (n) {\n" UNROLL
     "for (int j = 0; j < 4; j++) out[j] = in[j] * weights[j]; } }",
     "read out of bounds: index 3 of `weights`"},
    {"table-through-table",
     "constant int order[2] = {0, 7}, weights[3] = {1, 2, 3};" KERNEL "{ if (n) {\n" UNROLL
     "for (int j = 0; j < 2; j++) out[j] = weights[order[j]]; } }",
     "index 7 of `weights`"},
    {"private-table",
     KERNEL "{ const int weights[3] = {1, 2, 3}; if (n) {\n" UNROLL
            "for (int j = 0; j < 4; j++) out[j] = weights[j]; } }",
     "index 3 of `weights`"},
    {"constant-lane",
     KERNEL "{ int4 v = vload4(0, in); if (n) {\n" UNROLL
            "for (int j = 0; j <= 4; j++) out[j] = v[j]; } }",
     "read out of bounds: index 4 of `v`, which has 4 elements"},
    {"variable-lane", KERNEL "{ int4 v = 0;\nv[n] = in[1];\nvstore4(v, 0, out); }",
     "write out of bounds: index 16 of `v`"},
    {"variable-channel",
     CHANNELS "channel int c[2] __attribute__((depth(8)));" KERNEL
              "{ for (int i = 0; i < n; i++) write_channel_intel(c[i % 3], i); }",
     "write out of bounds: index 2 of `c`, which has 2 elements"},
    {"variable-channel-read",
     CHANNELS "channel int c[2];" KERNEL "{ bool ok; out[0] = read_channel_nb_intel(c[-n], &ok); }",
     "read out of bounds: index -16 of `c`"},
    {"channel-row",
     CHANNELS "channel int c[2][2] __attribute__((depth(8)));" KERNEL
              "{ write_channel_intel(c[0][n / 8], 1); }",
     "an index of `c` exceeds its dimension"},
    {"constant-channel",
     CHANNELS "channel int c[2];" KERNEL "{ int j = 2; if (n) write_channel_intel(c[j], 1); }",
     "write out of bounds: index 2 of `c`"},
};

static Run *run_source(const Scratch *scratch, const char *source, const char *options)
{
    scratch_write_text(scratch, "k.cl", source);
    return run_stallcast(scratch, "sim k.cl --json --no-ideal --advice none " ARGUMENTS " %s",
                         options);
}

static void expect_fault(const Run *run, const char *file, int line, const char *text)
{
    run_expect_status(run, 3);
    g_assert_cmpstr(json_get_text(run->json, "status"), ==, "fault");
    expect_contains(json_get_text(run->json, "failure.text"), text);
    expect_contains(json_get_text(run->json, "failure.file"), file);
    g_assert_cmpfloat(json_get_number(run->json, "failure.line"), ==, line);
}

static void expect_output(const Scratch *scratch, const int *expected, size_t count)
{
    size_t bytes = 0;
    g_autofree int *output = scratch_read(scratch, "out.bin", &bytes);
    expect_bytes(output, MIN(bytes, count * sizeof(int)), expected, count * sizeof(int));
}

static void test_violation(const void *data)
{
    const BoundsCase *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) executed = run_source(scratch, test->source, "--arg n=16");
    expect_fault(executed, "k.cl", 2, test->expected_text);
    g_autoptr(Run) skipped = run_source(scratch, test->source, "--arg n=0");
    run_expect_status(skipped, 0);
}

static void test_work_item_violation(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        run_source(scratch,
                   KERNEL "{ int a[2] = {in[0], in[1]}, i = get_global_id(0), j = 2;\n"
                          "out[i] = i == n ? a[j] : a[1]; }",
                   "--global 16 --arg n=5");
    expect_fault(run, "k.cl", 2, "index 2 of `a`, which has 2 elements (work-item 5)");
}

static void test_guarded_index(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        run_source(scratch,
                   "constant int weights[3] = {1, 2, 3};" KERNEL
                   "{ int a[3] = {in[1], in[2], in[3]}; int4 v = vload4(0, in);" UNROLL
                   "for (int j = 0; j < 6; j++) out[j] = j < 3 ? a[j] * weights[j] + v[j] : -1; }",
                   "--arg n=0 --dump out=out.bin");
    run_expect_status(run, 0);
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "warnings")), ==, 0);
    expect_output(scratch, (const int[]){1, 5, 11, -1, -1, -1}, 6);
}

static void test_out_of_bounds_read(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = run_source(
        scratch,
        "constant int weights[2] = {10, 20};" KERNEL "{ int a[2] = {in[1], in[2]}, sum = 0;" UNROLL
        "for (int j = 0; j < 3; j++) sum += a[j] + weights[j]; out[0] = sum; }",
        "--arg n=0 --allow-stray-reads --dump out=out.bin");
    run_expect_status(run, 0);
    expect_contains(run->out, "reads out of bounds");
    expect_output(scratch, (const int[]){1 + 2 + 10 + 20}, 1);
}

static void test_unrolled_division(void)
{
    static const char source[] = KERNEL "{ if (n) {" UNROLL "for (int j = 0; j < 4; j++)\n"
                                        "out[j] = in[9] / j; } }";
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) executed = run_source(scratch, source, "--arg n=1");
    run_expect_status(executed, 0);
    expect_contains(executed->out, "k.cl:2: integer division by zero");
    g_autoptr(Run) skipped = run_source(scratch, source, "--arg n=0");
    g_assert_cmpuint(json_array_size(json_get_path(skipped->json, "warnings")), ==, 0);
}

/* The last of the cells never forwards a value, so it never reaches hop[4]. */
static void test_dead_channel_index(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = run_source(
        scratch,
        CHANNELS
        "channel int hop[4], kept[4];\n"
        "kernel void deal(void) { for (int i = 0; i < 16; i++) "
        "write_channel_intel(hop[0], i); }\n"
        "__attribute__((max_global_work_dim(0), autorun, num_compute_units(4)))\n"
        "kernel void cell(void) { int me = get_compute_id(0), passed = 0; while (1) {\n"
        "int v = read_channel_intel(hop[me]);\n"
        "if (passed < 3 - me) { write_channel_intel(hop[me + 1], v); passed++; }\n"
        "else { write_channel_intel(kept[me], v); passed = v < 0 ? passed : 0; } } }\n" KERNEL
        "{ for (int i = 0; i < n; i++) {" UNROLL
        "for (int j = 0; j < 4; j++) out[4 * i + j] = read_channel_intel(kept[j]); } }",
        "--arg n=4 --dump out=out.bin --kernel deal");
    run_expect_status(run, 0);
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "warnings")), ==, 0);
    expect_output(scratch, (const int[]){3, 2, 1, 0, 7, 6, 5, 4}, 8);
}

/* The model gives 6 for 2. For `argument` it faults on line 2. */
typedef struct {
    const char *name, *source;
    int argument;
    const char *expected_text;
} ModelFault;

#define FILLED_TABLE "int table[16]; for (int i = 0; i < 16; i++) table[i] = 3 * i;\n"

static const ModelFault model_faults[] = {
    {"near-read", "int model(int x) {" FILLED_TABLE "return table[x]; }", 20,
     "read out of bounds: index 20 of `table`, which has 16 elements"},
    {"far-write", "int model(int x) {" FILLED_TABLE "table[x] = 6;\nreturn table[2]; }", 100000000,
     "write out of bounds: index 100000000 of `table`"},
    {"constant-table", "constant int table[3] = {0, 3, 6}; int model(int x) {\nreturn table[x]; }",
     -1, "index -1 of `table`"},
    {"constant-index",
     "int model(int x) { int a[2] = {x, 6}, j = 2;\nreturn x == 2 ? a[1] : a[j]; }", 0,
     "index 2 of `a`"},
    {"helper",
     "int get(int *p, int i) {\nreturn p[i]; }\nint model(int x) {" FILLED_TABLE
     "return get(table, x); }",
     16, "index 16 of `table`"},
    {"chosen-array",
     "int model(int x) { int a[3] = {x, x, 6}, b[3] = {x, 0, 1}, *p = x & 1 ? b : a;\n"
     "return p[x]; }",
     1000001, "accesses memory outside all of its arrays"},
    {"lane", "int model(int x) { int4 v = (int4)(0, 3, 6, 9);\nreturn v[x]; }", 4,
     "index 4 of `v`"},
    {"endless-loop",
     "int model(int x) { int sum = 0;\nwhile (x != 0) { x = (x - 2) % 64; sum += 6; }\n"
     "return sum; }",
     1, "has not returned after 100000000 loop iterations"},
};

static Run *run_model(const Scratch *scratch, const char *model, int argument)
{
    scratch_write_text(scratch, "model.cl", model);
    g_autofree char *options = g_strdup_printf(
        "--arg n=%d --dump out=out.bin --rtl-model model.cl --rtl-latency model=2", argument);
    return run_source(scratch, "int model(int x);" KERNEL "{ out[0] = model(n); }", options);
}

static void test_model_fault(const void *data)
{
    const ModelFault *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) valid = run_model(scratch, test->source, 2);
    run_expect_status(valid, 0);
    expect_output(scratch, (const int[]){6}, 1);
    g_autoptr(Run) invalid = run_model(scratch, test->source, test->argument);
    expect_fault(invalid, "model.cl", 2, test->expected_text);
}

static void test_model_division(void)
{
    static const char model[] = "int model(int x) {\nreturn 100 / x; }";
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) by_zero = run_model(scratch, model, 0);
    run_expect_status(by_zero, 0);
    expect_contains(by_zero->out, "model.cl:2: integer division by zero");
    g_autoptr(Run) by_four = run_model(scratch, model, 4);
    g_assert_null(strstr(by_four->out, "division by zero"));
    expect_output(scratch, (const int[]){25}, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(bounds_cases); i++) {
        g_autofree char *path = g_strconcat("/bounds/kernel/", bounds_cases[i].name, NULL);
        g_test_add_data_func(path, &bounds_cases[i], test_violation);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(model_faults); i++) {
        g_autofree char *path = g_strconcat("/bounds/model/", model_faults[i].name, NULL);
        g_test_add_data_func(path, &model_faults[i], test_model_fault);
    }
    g_test_add_func("/bounds/model/division", test_model_division);
    g_test_add_func("/bounds/kernel/work-item", test_work_item_violation);
    g_test_add_func("/bounds/kernel/guarded-index", test_guarded_index);
    g_test_add_func("/bounds/kernel/unrolled-division", test_unrolled_division);
    g_test_add_func("/bounds/kernel/out-of-bounds-read", test_out_of_bounds_read);
    g_test_add_func("/bounds/kernel/dead-channel-index", test_dead_channel_index);
    return g_test_run();
}
