/* Advice never asserts what the run contradicts, and never changes the output. */
#include "support/run.h"

static Run *run_advice(const char *source, const char *options, int expected_status)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", source);
    Run *run = run_stallcast(scratch, "sim k.cl %s --json", options);
    run_expect_status(run, expected_status);
    return run;
}

static size_t count_advice(const Run *run, const char *kind)
{
    size_t count = 0, i;
    json_t *item;
    json_array_foreach (json_get_path(run->json, "advice"), i, item)
        count += g_str_equal(json_get_text(item, "kind"), kind);
    return count;
}

#define TRIANGLE(BEFORE_COLUMN, TERM_LOOP)                        \
    "kernel void k(global float *restrict matrix, int order) {\n" \
    "for (int row = 0; row < order; row++)\n" BEFORE_COLUMN       \
    "for (int column = row; column < order; column++) {\n" TERM_LOOP "} }"
#define TERMS "for (int term = 0; term < row; term++)\n"
#define ELEMENT "matrix[row * order + column]"
#define PRODUCT " -= matrix[row * order + term] * matrix[term * order + column];\n"
#define TRIANGLE_OPTIONS "--board de5net --clock-mhz 250 --arg matrix=buf:1024:0.001 --arg order=32"

/* Every iteration of the `term` loop reads and writes one element, though licm hoists the load. */
static void test_triangular_update(void)
{
    g_autoptr(Run) run = run_advice(TRIANGLE("", TERMS ELEMENT PRODUCT), TRIANGLE_OPTIONS, 0);
    g_assert_cmpuint(count_advice(run, "ivdep"), ==, 0);
    expect_contains(json_get_text(run->json, "notes.0"), "do not add `ivdep`");
    g_assert_cmpstr(json_get_text(run->json, "advice.0.kind"), ==, "accumulate");
    g_assert_cmpfloat(json_get_number(run->json, "advice.0.line"), ==, 3);
    expect_contains(json_get_text(run->json, "advice.0.write"), "#pragma ivdep array(matrix)");

    g_autoptr(Run) manual =
        run_advice(TRIANGLE("#pragma ivdep array(matrix)\n",
                            "float sum = " ELEMENT ";\n" TERMS "sum" PRODUCT ELEMENT " = sum;\n"),
                   TRIANGLE_OPTIONS " --no-ideal", 0);
    g_assert_cmpfloat(json_get_number(run->json, "advice.0.cycles"), ==,
                      json_get_number(manual->json, "cycles"));
}

static void test_false_ivdep_on_the_term_loop(void)
{
    g_autoptr(Run) run =
        run_advice(TRIANGLE("", "#pragma ivdep array(matrix)\n" TERMS ELEMENT PRODUCT),
                   TRIANGLE_OPTIONS " --no-ideal", 3);
    g_assert_cmpstr(json_get_text(run->json, "broken_promises.0.promise"), ==, "ivdep");
}

/* The dependence is longer than the pipeline, but the assertion would be false all the same. */
static void test_long_dependence(void)
{
    g_autoptr(Run) run = run_advice("kernel void k(global int *restrict a, int back) {\n"
                                    "for (int i = back; i < 4096; i++) a[i] = a[i - back] + 1; }",
                                    "--arg a=buf:4096 --arg back=2000 --advice all", 0);
    g_assert_cmpuint(count_advice(run, "ivdep") + count_advice(run, "forward"), ==, 0);
}

/* Unrolling would bring the dependence inside the pipeline. */
static void test_unrolling_breaks_ivdep(void)
{
    static const char source[] = "kernel void k(global int *restrict a) {\n#pragma ivdep\n"
                                 "for (int i = 800; i < 65536; i++) a[i] = a[i - BACK] + 1; }";
    g_autoptr(Run) dependent = run_advice(source, "-DBACK=800 --arg a=buf:65536 --advice all", 0);
    g_assert_cmpuint(count_advice(dependent, "unroll"), ==, 0);
    g_autoptr(Run) independent = run_advice(source, "-DBACK=0 --arg a=buf:65536 --advice all", 0);
    g_assert_cmpuint(count_advice(independent, "unroll"), ==, 1);
}

/* With zeros the race changes nothing, and with other data it fails the run. */
static void test_no_lanes_for_a_race(void)
{
    static const char source[] =
        "kernel void k(global uchar *restrict in, global int *restrict sum)"
        "{ int i = get_global_id(0); sum[i & 3] += in[i]; }";
    for (int fill = 0; fill <= 1; fill++) {
        g_autofree char *options = g_strdup_printf(
            "--global 65536 --local 64 --arg in=buf:65536:%d --arg sum=buf:4 --advice all", fill);
        g_autoptr(Run) run = run_advice(source, options, fill ? 3 : 0);
        g_assert_cmpuint(count_advice(run, "simd") + count_advice(run, "units"), ==, 0);
    }
}

/* Each addition truncates towards zero, so partial sums would give another result. */
static void test_changed_output(void)
{
    static const char source[] =
        "kernel void k(global double *restrict x, global SUM *restrict out) { SUM sum = 0;\n"
        "for (int i = 0; i < 4096; i++) sum += x[i] * (i & 1 ? -0.5 : 1.5);\n*out = sum; }";
    const char *launch = "--arg x=buf:4096:1 --arg out=buf:1 --advice all";
    g_autofree char *narrow = g_strconcat("-DSUM=int ", launch, NULL);
    g_autofree char *wide = g_strconcat("-DSUM=double ", launch, NULL);
    g_autoptr(Run) truncating = run_advice(source, narrow, 0);
    g_assert_cmpuint(count_advice(truncating, "partial_sums"), ==, 0);
    g_autoptr(Run) exact = run_advice(source, wide, 0);
    g_assert_cmpuint(count_advice(exact, "partial_sums"), ==, 1);
}

/* The digests of a reordered sum may differ; an integer output must then stay within 1%. */
static void test_rounded_integer_output(void)
{
    g_autoptr(Run) run = run_advice(
        "kernel void k(global double *restrict x, global long *restrict out) { double sum = 0;\n"
        "for (int i = 0; i < 4096; i++) sum += x[i];\n*out = sum * 1e14; }",
        "--arg x=buf:4096:0.1 --arg out=buf:1 --advice all", 0);
    g_assert_cmpstr(json_get_text(run->json, "advice.0.kind"), ==, "partial_sums");
    expect_contains(json_get_text(run->json, "advice.0.caution"), "This run's output changes");
}

/* Trials run at the clock of --clock-mhz, and compare a buffer that --expect names. */
static void test_trial_inherits_options(void)
{
    static const int32_t zeros[8192];
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(
        scratch, "k.cl",
        "kernel void k(global int *restrict b) {\nfor (int i = 0; i < 8192; i++) b[i] = 0; }");
    scratch_write(scratch, "zeros.bin", zeros, sizeof zeros);
    g_autoptr(Run) run = run_stallcast(
        scratch, "sim k.cl --arg b=buf:8192:1 --expect b=zeros.bin --clock-mhz 123 --json");
    run_expect_status(run, 0);
    g_assert_cmpfloat(json_get_number(run->json, "advice.0.clock_mhz"), ==, 123);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/safe-advice/triangular-update", test_triangular_update);
    g_test_add_func("/safe-advice/false-ivdep-on-the-term-loop", test_false_ivdep_on_the_term_loop);
    g_test_add_func("/safe-advice/long-dependence", test_long_dependence);
    g_test_add_func("/safe-advice/unrolling-breaks-ivdep", test_unrolling_breaks_ivdep);
    g_test_add_func("/safe-advice/no-lanes-for-a-race", test_no_lanes_for_a_race);
    g_test_add_func("/safe-advice/changed-output", test_changed_output);
    g_test_add_func("/safe-advice/rounded-integer-output", test_rounded_integer_output);
    g_test_add_func("/safe-advice/trial-inherits-options", test_trial_inherits_options);
    return g_test_run();
}
