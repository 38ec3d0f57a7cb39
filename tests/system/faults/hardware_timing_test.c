/* Times that were far off or attributed to the wrong cause, and long unrolled code. */
#include <string.h>

#include "support/run.h"

#define UNROLL "_Pragma(\"unroll\") "

static Run *simulate(const char *source, const char *options)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", source);
    Run *run = run_stallcast(scratch, "sim k.cl --json --advice none --clock-mhz 300 %s", options);
    run_expect_status(run, 0);
    return run;
}

/* Each source moves `word_count` words of a RAM in all, one in a cycle. */
typedef struct {
    const char *name, *source, *options;
    double word_count;
} BulkCase;

#define BULK_KERNEL                         \
    "typedef struct { int v[512]; } Block;" \
    "kernel void k(global int *restrict in, global int *restrict out)"
#define EACH_BLOCK "for (int b = 0; b < 100; b++)"
#define USE_ARRAY(array) array "[in[b] & 511] = b; out[b] = " array "[in[b + 1] & 511];"

static const BulkCase bulk_cases[] = {
    {"zero-initialiser", BULK_KERNEL "{" EACH_BLOCK "{ int h[512] = {0};" USE_ARRAY("h") "} }", "",
     100 * 512},
    {"conditional-initialiser",
     BULK_KERNEL "{" EACH_BLOCK "if (b % 2) { int h[512] = {0};" USE_ARRAY("h") "} }", "",
     50 * 512},
    {"table-initialiser",
     BULK_KERNEL "{" EACH_BLOCK "{ int h[512] = {[0 ... 511] = 7, [3] = 1};" USE_ARRAY("h") "} }",
     "", 100 * 512},
    {"work-item-initialiser",
     BULK_KERNEL "{ int b = get_global_id(0); int h[512] = {0};" USE_ARRAY("h") "}", "--global 100",
     100 * 512},
    {"struct-from-global",
     BULK_KERNEL "{" EACH_BLOCK "{ Block s = ((global Block *)in)[b];" USE_ARRAY("s.v") "} }", "",
     100 * 512},
    {"struct-to-global",
     BULK_KERNEL "{" EACH_BLOCK
                 "{ Block s; s.v[in[b] & 511] = b; ((global Block *)out)[b] = s; } }",
     "", 100 * 512},
    {"struct-within-array",
     BULK_KERNEL "{ Block s[2];" EACH_BLOCK "{ s[b & 1] = s[in[b] & 1];" USE_ARRAY("s[0].v") "} }",
     "", 100 * 512},
    {"volatile-struct",
     BULK_KERNEL "{" EACH_BLOCK
                 "{ Block s = ((volatile global Block *)in)[b];" USE_ARRAY("s.v") "} }",
     "", 100 * 512},
};

static void test_bulk_access(const void *data)
{
    const BulkCase *test = data;
    g_autofree char *options =
        g_strconcat("--no-ideal --no-check --arg in=buf:51200:random --arg out=buf:51200 ",
                    test->options, NULL);
    g_autoptr(Run) run = simulate(test->source, options);
    g_assert_cmpfloat(json_get_number(run->json, "cycles"), >=, test->word_count);
    g_assert_cmpfloat(json_get_number(run->json, "cycles"), <, 1.15 * test->word_count);
}

static void test_copied_values(void)
{
    g_autoptr(Run) run = simulate(
        "typedef struct { short v[99]; } Block;"
        "kernel void k(global const Block *restrict in, int n) { for (int b = 0; b < n; b++) {"
        "Block s = in[b]; int h[64]; __builtin_memset(h, b + 1, sizeof h); h[b] = 0; s.v[b] = -1;"
        "printf(\"%d %d %x;\", s.v[n - 2], s.v[96 + n], h[61 + n]); } }",
        "--arg in=buf:2 --arg n=2");
    g_assert_cmpstr(json_get_text(run->json, "printf"), ==, "-1 0 1010101;0 0 2020202;");
}

/* Two loops in a row, of 16 iterations for each of 4,096 work-items. */
#define SIBLING_KERNEL(first_loop, between, after)                                         \
    "__attribute__((reqd_work_group_size(64, 1, 1)))"                                      \
    "kernel void k(global const float *restrict in, global float *restrict out, int n) {"  \
    "local float t[1024]; int l = get_local_id(0); float a = 0, s = l;" first_loop between \
    "for (int j = 0; j < n; j++) s = s * 1.5f + j;" after "out[get_global_id(0)] = s + a; }"
#define SUM_LOOP "for (int j = 0; j < n; j++) a += in[get_group_id(0) * 1024 + j * 64 + l];"
#define COPY_LOOP "event_t e = async_work_group_copy(t, in + get_group_id(0) * 1024, 1024, 0);"
#define WAIT "wait_group_events(1, &e); a = t[l * 16];"

static void test_sibling_loops_overlap(void)
{
    static const char *const sources[] = {
        SIBLING_KERNEL(SUM_LOOP, "", ""),
        SIBLING_KERNEL(SUM_LOOP, "barrier(CLK_LOCAL_MEM_FENCE);", ""),
        SIBLING_KERNEL(COPY_LOOP, "", WAIT),
        SIBLING_KERNEL(COPY_LOOP, WAIT, ""),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autoptr(Run) run = simulate(sources[i], "--global 4096 --local 64 --arg n=16 --no-ideal "
                                                  "--arg in=buf:65536 --arg out=buf:4096");
        g_assert_cmpfloat(json_get_number(run->json, "cycles"), >=, 4096 * 16);
        g_assert_cmpfloat(json_get_number(run->json, "cycles"), <, 1.15 * 4096 * 16);
    }
}

static void test_recurrence_variable(void)
{
    static const struct {
        const char *declaration, *sum, *expected_name;
    } cases[] = {
        {"float acc[1] = {0};", UNROLL "for (int j = 0; j < 1; j++) acc[j]", "`acc`"},
        {"double acc[1] = {1};", UNROLL "for (int j = 0; j < 1; j++) acc[j]", "`acc`"},
        {"double rem = 1, *acc = &rem;", "rem", "`rem`"},
        {"global float *acc = sums + row;", "*acc", "an element of `sums`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *source = g_strdup_printf(
            "kernel void k(global const float *restrict in, global float *restrict out,"
            "global float *restrict sums, int n) { for (int row = 0; row < n; row++) { %s"
            "for (int i = 0; i < 64; i++) { %s += in[i]; } out[row] = acc[0]; } }",
            cases[i].declaration, cases[i].sum);
        g_autoptr(Scratch) scratch = scratch_new();
        scratch_write_text(scratch, "k.cl", source);
        g_autoptr(Run) run = run_stallcast(scratch, "analyze k.cl --json");
        g_autofree char *reason =
            g_ascii_strdown(json_get_text(run->json, "kernels.0.loops.1.reason"), -1);
        expect_contains(reason, cases[i].expected_name);
        g_assert_null(strstr(reason, "`out`"));
    }
}

/* The block is split to keep compile time linear, which bench/cases/unrolled measures. */
static void test_long_unrolled_block(void)
{
    uint32_t expected = 7;
    for (uint32_t j = 0; j < 4000; j++)
        expected = (expected ^ j) + (expected >> 3);
    g_autoptr(Run) run = simulate("kernel void k(uint x) {" UNROLL
                                  "for (int j = 0; j < 4000; j++) x = (x ^ j) + (x >> 3);"
                                  "printf(\"%u\", x); }",
                                  "--no-ideal --arg x=7");
    g_assert_cmpuint(g_ascii_strtoull(json_get_text(run->json, "printf"), NULL, 10), ==, expected);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(bulk_cases); i++) {
        g_autofree char *path = g_strconcat("/timing/bulk/", bulk_cases[i].name, NULL);
        g_test_add_data_func(path, &bulk_cases[i], test_bulk_access);
    }
    g_test_add_func("/timing/bulk/values", test_copied_values);
    g_test_add_func("/timing/sibling-loops-overlap", test_sibling_loops_overlap);
    g_test_add_func("/timing/recurrence-variable", test_recurrence_variable);
    g_test_add_func("/timing/long-unrolled-block", test_long_unrolled_block);
    return g_test_run();
}
