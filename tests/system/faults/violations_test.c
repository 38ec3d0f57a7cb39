/* The dependence checker reports by default what passes in an emulator and fails on a board: a
 * violated ivdep or restrict, and data races. Only a violation that can change the output fails the
 * run. */
#include "support/run.h"

typedef enum {
    CLEAN,
    HARMLESS,
    FAILS,
} Expected;

typedef struct {
    const char *name; /* Begins with the kind of violation. */
    Expected expected;
    const char *parameters, *body, *options;
    const char *expected_text; /* May be NULL. */
} Case;

#define ONE "global int *restrict a"
#define TWO "global int *restrict a, global int *restrict b"
#define IDS "int g = get_global_id(0), l = get_local_id(0);\n"
#define BARRIER "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
#define IVDEP "#pragma ivdep\n"
#define A "--arg a=buf:8192:iota "
#define A_B A "--arg b=buf:8192 "
#define B_IS_A A "--arg b=same:k.a "
#define GROUPS "--global 256 --local 64 "
#define ONE_GROUP "--global 64 --local 64 "

static const Case cases[] = {
    {"ivdep/previous-element", FAILS, ONE ", int n",
     IVDEP "for (int i = 1; i < n; i++) a[i] = a[i - 1] + 1;", "--arg a=buf:10000 --arg n=10000",
     "1 iteration later"},
    {"ivdep/inside-the-pipeline", FAILS, ONE,
     IVDEP "for (int i = 100; i < 8192; i++) a[i] = a[i - 100] + 1;", A, "100 iterations later"},
    {"ivdep/longer-than-the-pipeline", HARMLESS, ONE,
     IVDEP "for (int i = 2000; i < 8192; i++) a[i] = a[i - 2000] + 1;", A, "longer than"},
    {"ivdep/unrolled-into-the-pipeline", FAILS, ONE,
     IVDEP "#pragma unroll 16\nfor (int i = 2048; i < 8192; i++) a[i] = a[i - 2048] + 1;", A, NULL},
    {"ivdep/long-and-then-short", FAILS, ONE,
     IVDEP "for (int i = 2000; i < 8192; i++) a[i] = a[i - (i < 8000 ? 2000 : 1)] + 1;", A, NULL},
    {"ivdep/long-rows", HARMLESS, ONE ", int n",
     IVDEP "for (int r = 1; r < 4; r++)\n" IVDEP "for (int c = 0; c < n; c++)\n"
           "a[r * n + c] = a[(r - 1) * n + c] + 1;",
     A "--arg n=2048", NULL},
    {"ivdep/short-rows", FAILS, ONE ", int n",
     IVDEP "for (int r = 1; r < 4; r++)\n" IVDEP "for (int c = 0; c < n; c++)\n"
           "a[r * n + c] = a[(r - 1) * n + c] + 1;",
     A "--arg n=8", NULL},
    {"ivdep/overlapping-phases", FAILS, ONE ", int n",
     IVDEP "for (int r = 1; r < 4; r++) { int t[2048];\n"
           "for (int c = 0; c < n; c++) t[c] = a[(r - 1) * n + c];\n"
           "for (int c = 0; c < n; c++) a[r * n + c] = t[n - 1 - c] + 1; }",
     A "--arg n=2048", NULL},
    {"ivdep/on-chip-and-long", HARMLESS, ONE,
     "local int t[64];\n" IVDEP "for (int i = 0; i < 4096; i++)\n"
     "t[i % 64] = i < 64 ? i : t[i % 64] + 1;\na[0] = t[a[1]];",
     A, NULL},
    {"ivdep/store-of-the-same-value", HARMLESS, ONE ", int k",
     IVDEP "for (int j = 0; j < 64; j++) a[j] = min(a[j], a[k] + a[64 + j]);", A "--arg k=5",
     "does not change"},
    {"ivdep/hoisted-load", FAILS, ONE ", int n", IVDEP "for (int i = 0; i < n; i++) a[n] += a[i];",
     A "--arg n=64", "reads `a`"},
    {"ivdep/store-of-a-running-sum", CLEAN, ONE ", int n",
     "int sum = a[n];\n" IVDEP "for (int i = 0; i < n; i++) { sum += a[i]; a[n] = sum; }",
     A "--arg n=64", NULL},
    {"ivdep/stores-reordered", FAILS, ONE ", int n",
     IVDEP "for (int i = 0; i < 999; i++) { a[i] = i; a[i + n] = -i; }", A "--arg n=3", NULL},
    {"ivdep/stores-far-apart", HARMLESS, ONE ", int n",
     IVDEP "for (int i = 0; i < 999; i++) { a[i] = i; a[i + n] = -i; }", A "--arg n=400", NULL},
    {"ivdep/byte-of-a-word", FAILS, ONE,
     IVDEP "for (int i = 1; i < 999; i++) a[i] = ((global char *)a)[4 * i - 3] + 999;", A, NULL},

    {"restrict/previous-element", FAILS, TWO ", int n",
     "for (int i = 1; i < n; i++) b[i] = a[i - 1] + 1;",
     "--arg a=buf:10000 --arg b=same:k.a --arg n=10000", "`restrict` on `b`"},
    {"restrict/in-place", HARMLESS, TWO, "for (int i = 0; i < 999; i++) b[i] = a[i] + 1;", B_IS_A,
     NULL},
    {"restrict/in-place-by-work-items", HARMLESS, TWO, IDS "b[g] = a[g] + 1;", B_IS_A GROUPS, NULL},
    {"restrict/independent-store", FAILS, TWO,
     "for (int i = 0; i < 999; i++) { int x = a[i]; b[i] = 7; b[4096 + i] = x; }", B_IS_A, NULL},
    {"restrict/longer-than-the-pipeline", HARMLESS, TWO,
     "for (int i = 4000; i < 8192; i++) b[i] = a[i - 4000] + 1;", B_IS_A, NULL},
    {"restrict/disjoint-halves", CLEAN, TWO, "for (int i = 0; i < 999; i++) b[4096 + i] = a[i];",
     B_IS_A, NULL},

    {"race/histogram", FAILS, TWO, "b[a[get_global_id(0)] & 3]++;", A_B GROUPS, "`b`"},
    {"race/atomic-histogram", CLEAN, TWO, "atomic_inc(&b[a[get_global_id(0)] & 3]);", A_B GROUPS,
     NULL},
    {"race/read-after-local-write", FAILS, TWO,
     IDS "local int t[64]; t[l] = b[g]; a[g] = l ? t[l - 1] : 0;", A_B GROUPS, "no barrier"},
    {"race/read-before-local-write", FAILS, TWO,
     IDS "local int t[64]; t[l] = a[g]; b[g] = l < 63 ? t[l + 1] : 0;", A_B GROUPS, NULL},
    {"race/barrier", CLEAN, TWO, IDS "local int t[64]; t[l] = a[g];" BARRIER "b[g] = t[63 - l];",
     A_B GROUPS, NULL},
    {"race/missing-second-barrier", FAILS, TWO ", int n",
     IDS "local int t[64];\nfor (int i = 0; i < n; i++) { t[l] = a[g] + i;" BARRIER
         "b[g] += t[63 - l]; }",
     A_B GROUPS "--arg n=3", NULL},
    {"race/tree-reduction", CLEAN, TWO,
     IDS "local int t[64]; t[l] = a[g];\nfor (int s = get_local_size(0) / 2; s; s /= 2) {" BARRIER
         "if (l < s) t[l] += t[l + s]; }\nif (l == 0) b[get_group_id(0)] = t[0];",
     A_B GROUPS, NULL},
    {"race/speculated-load", CLEAN, TWO,
     IDS "local int t[64]; t[a[l]] = g; b[g] = l == 0 ? t[0] : 5;", A_B GROUPS, NULL},
    {"race/local-argument", FAILS, TWO ", local int *t", IDS "t[l / 2] = g;" BARRIER "b[g] = t[0];",
     A_B GROUPS "--arg t=local:256", "`t`"},
    {"race/barrier-within-one-group", CLEAN, TWO, IDS "a[g] = 7;" BARRIER "b[g] = a[g ^ 1];",
     A_B GROUPS, NULL},
    {"race/barrier-between-groups", FAILS, TWO, IDS "a[g] = 7;" BARRIER "b[g] = a[g ^ 64];",
     A_B GROUPS, "another work-group"},
    {"race/different-values", FAILS, TWO, IDS "b[0] = a[g];", A_B GROUPS, NULL},
    {"race/different-values-by-groups", FAILS, TWO, IDS "b[l] = a[g];", A_B GROUPS, NULL},
    {"race/stores-in-channel-order", HARMLESS, TWO, IDS "b[l] = a[g]; write_channel_intel(out, g);",
     A_B GROUPS, "in order"},
    {"race/equal-values", HARMLESS, TWO, IDS "if (a[g] > 9) b[0] = 1;", A_B GROUPS, "same value"},
    {"race/equal-values-read-back", HARMLESS, TWO ", int n",
     IDS "local int t[256];\nfor (int i = 0; i < n; i++) t[i] = a[i];\nb[g] = t[l];",
     A_B GROUPS "--arg n=200", NULL},
    {"race/flag-read-without-barrier", FAILS, TWO,
     IDS "local int t[2]; if (l < 2) t[a[0]] = 1; b[g] = t[a[0]];", A_B GROUPS, NULL},
    {"race/test-and-set", HARMLESS, TWO, IDS "if (!b[a[g] / 4]) b[a[g] / 4] = 1;", A_B GROUPS,
     NULL},
    {"race/running-maximum", FAILS, TWO, IDS "if (b[0] < a[g]) b[0] = a[g];", A_B GROUPS, NULL},
    {"race/neighbouring-bytes", CLEAN, "global int *restrict a, global char *restrict b",
     IDS "b[a[g]] = 1 + g;", A_B GROUPS, NULL},
    {"race/overlapping-vectors", FAILS, TWO, IDS "vstore4((int4)g, 0, b + 3 * g);", A_B GROUPS,
     NULL},
    {"race/rows-overlap", FAILS, TWO ", int width",
     "int x = get_global_id(0), y = get_global_id(1); b[y * width + x] = y + 1;",
     A_B "--global 16,16 --local 4,4 --arg width=15", NULL},
    {"race/rows-apart", CLEAN, TWO ", int width",
     "int x = get_global_id(0), y = get_global_id(1); b[y * width + x] = y + 1;",
     A_B "--global 16,16 --local 4,4 --arg width=16", NULL},
    {"race/index-wraps", FAILS, TWO, IDS "b[(uchar)g] = g;", A_B "--global 512 --local 64", NULL},
    {"race/second-half-overlaps", FAILS, TWO, IDS "b[g] = 1; b[g + 255] = 2;", A_B GROUPS, NULL},
    {"race/arguments-share-a-buffer", FAILS, "global int *a, global int *b", IDS "b[g] = a[g + 1];",
     B_IS_A GROUPS, NULL},
    {"race/chosen-pointer", FAILS, TWO, IDS "(a[4096 + g] & 1 ? a : b)[g / 4] = g;", A_B GROUPS,
     NULL},
    {"race/simd-lanes", FAILS, TWO, IDS "b[g / 2] = g;", A_B GROUPS "--simd 4", NULL},
    {"race/counter-reset-without-barrier", FAILS, TWO,
     IDS "local int n; if (l == 0) n = 0; b[g] = atomic_inc(&n);", A_B ONE_GROUP, NULL},
    {"race/compare-and-swap", CLEAN, "global int *a, volatile global int *b",
     IDS "int old; do old = b[0]; while (atomic_cmpxchg(b, old, old + a[g]) != old);",
     A_B ONE_GROUP, NULL},
    {"race/last-work-item-sums", CLEAN, "volatile global int *a, global int *b",
     IDS "a[g] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE);\n"
         "if (atomic_inc(b) == 63) for (int i = 0; i < 64; i++) b[1] += a[i];",
     A_B ONE_GROUP, NULL},
    {"race/struct-copies", FAILS, "global S *restrict a, global S *restrict b",
     IDS "b[g / 2] = a[g];", "--arg a=buf:256:random --arg b=buf:256 " GROUPS, NULL},
    {"race/async-copy", CLEAN, TWO,
     IDS "local int t[128]; event_t e = async_work_group_copy(t, a, 128, 0);\n"
         "wait_group_events(1, &e); b[g] = t[127 - l];",
     A_B GROUPS, NULL},
};

static Run *simulate_case(const Case *test, const char *extra_options)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *source =
        g_strdup_printf("#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
                        "channel int out __attribute__((io(\"tx\")));\n"
                        "typedef struct { int v[5]; } S;\nkernel void k(%s) {\n%s\n}\n",
                        test->parameters, test->body);
    scratch_write_text(scratch, "k.cl", source);
    return run_stallcast(scratch, "sim k.cl %s %s --json", test->options, extra_options);
}

static void test_case(const void *data)
{
    const Case *test = data;
    g_autoptr(Run) run = simulate_case(test, "--no-ideal");
    run_expect_status(run, test->expected == FAILS ? 3 : 0);
    g_assert_cmpstr(json_get_text(run->json, "status"), ==, "ok");
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "broken_promises")), ==,
                     test->expected != CLEAN);
    if (test->expected == CLEAN)
        return;
    json_t *entry = json_get_path(run->json, "broken_promises.0");
    g_assert_true(g_str_has_prefix(test->name, json_get_text(entry, "promise")));
    g_assert_cmpint(json_is_true(json_get_path(entry, "affects_output")), ==,
                    test->expected == FAILS);
    if (test->expected_text)
        expect_contains(json_get_text(entry, "text"), test->expected_text);
}

static void test_no_check(void)
{
    g_autoptr(Run) run = simulate_case(&cases[0], "--no-ideal --no-check");
    run_expect_status(run, 0);
    g_assert_true(json_is_null(json_get_path(run->json, "broken_promises")));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strconcat("/violations/", cases[i].name, NULL);
        g_test_add_data_func(name, &cases[i], test_case);
    }
    g_test_add_func("/violations/no-check", test_no_check);
    return g_test_run();
}
