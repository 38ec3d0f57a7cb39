/* What `explore` reads: --vary, --where, and the directory of an earlier sweep. */
#include <string.h>

#include "support/run.h"

#define SWEEP "explore k.cl --arg b=buf:4 --vary V=1 --out sweep --json"

static const char store_source[] = "kernel void k(global int *b) { b[0] = V; }";

static void test_sparse_conditions(void)
{
    static const struct {
        const char *arguments;
        double count;
    } cases[] = {
        /* V = 1, 4 or 16 and U = 1 or 2 decide TX and TY. */
        {"--vary TX=1..256 --vary TY=1..256 --vary V=1..16 --vary U=1..8 "
         "--where 'TX*TY==256&&TX==V*U&&V%3==1&&U<3'",
         6},
        /* The divisors of 16. */
        {"--vary TX=1..1024 --vary TY=1..1024 --vary V=1..16 -DU=1 --where 'TX*TY==16&&V==TX'", 5},
    };
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl",
                       "kernel void fill(global int *restrict b) {\n"
                       "#pragma unroll V\n"
                       "  for (int i = 0; i < TX * TY * 256; i++) b[i] = i + U; }");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run =
            run_stallcast(scratch, "explore k.cl --arg b=buf:65536 %s --json", cases[i].arguments);
        run_expect_status(run, 0);
        g_assert_cmpstr(json_get_text(run->json, "sources.0.search"), ==, "exhaustive");
        g_assert_cmpfloat(json_get_number(run->json, "sources.0.space"), ==, cases[i].count);
        g_assert_cmpfloat(json_get_number(run->json, "sources.0.tried"), ==, cases[i].count);
        /* U changes the output, and the reference has U=1. */
        g_assert_cmpfloat(json_get_number(run->json, "picks.0.knobs.V"), ==, 16);
        g_assert_cmpfloat(json_get_number(run->json, "picks.0.knobs.TX"), ==, 16);
        if (i == 0)
            g_assert_cmpfloat(json_get_number(run->json, "rejected.0.time_ms"), >, 0);
    }
}

static void test_ambiguous_options(void)
{
    static const struct {
        const char *options;
        int status;
        const char *message;
    } cases[] = {
        {"--vary V=1-8", 2, "1..8"},
        {"--vary V=1,024", 2, "octal"},
        {"--vary V=1..9 --where '1<V<=8'", 2, "&&"},
        {"--vary V=1..9 --where '8/(V-4)==1'", 1, "divides by zero"},
        {"--vary V=1..9 --where 'V==10'", 1, "no design"},
        {"--vary V=1 --changes-output W", 2, "'W'"},
        {"-DV=1 --vary W=1..9 --where 'W<<1<5'", 0, "--vary W changes neither"},
    };
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", store_source);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run =
            run_stallcast(scratch, "explore k.cl --arg b=buf:4 %s", cases[i].options);
        run_expect_status(run, cases[i].status);
        expect_contains(run->err, cases[i].message);
    }
}

static void test_overridden_macro(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "width.h", "#define V 512\n");
    scratch_write_text(scratch, "k.cl",
                       "#include \"width.h\"\n"
                       "kernel void k(global const int *restrict a, global int *restrict b) {\n"
                       "  for (int i = 0; i < 65536; i += V)\n"
                       "#pragma unroll\n"
                       "    for (int v = 0; v < V; v++) b[i + v] = a[i + v] + 1; }");
    g_autoptr(Run) run = run_stallcast(
        scratch, "explore k.cl --board de1soc --vary V=1,4 --arg a=buf:65536 --arg b=buf:65536");
    run_expect_status(run, 3);
    expect_contains(run->err, "#define overrides -DV=1");
}

/* Designs with one preprocessed source are timed once only if their launches are equal too. */
static void test_launch_only_parameters(void)
{
    static const char *const launches[] = {"--io-in kernel_input_ch0=buf:64 --pad b=V",
                                           "--io-in kernel_input_ch0=buf:64:V"};
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl",
                       "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
                       "channel int in __attribute__((io(\"kernel_input_ch0\")));\n"
                       "kernel void k(global int *b) {\n"
                       "  for (int i = 0; i < 64; i++) b[i] = read_channel_intel(in); }");
    for (size_t i = 0; i < G_N_ELEMENTS(launches); i++) {
        g_autoptr(Run) run = run_stallcast(
            scratch, "explore k.cl --board p520_max_sg280l --arg b=buf:64 --vary V=0,4 %s --json",
            launches[i]);
        run_expect_status(run, 0);
        g_assert_true(json_is_null(json_get_path(run->json, "designs.0.same_as_rank")));
        g_assert_true(json_is_null(json_get_path(run->json, "designs.1.same_as_rank")));
    }
}

static void test_changed_expectation(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", store_source);
    for (int32_t first = 1; first <= 2; first++) {
        const int32_t expected[4] = {first};
        scratch_write(scratch, "expected.bin", expected, sizeof expected);
        g_autoptr(Run) run = run_stallcast(scratch, SWEEP " --expect b=expected.bin");
        run_expect_status(run, first == 1 ? 0 : 3);
    }
}

static void test_foreign_files(void)
{
    static const char *const paths[] = {"sweep/result.json", "sweep/designs.csv", "page.html"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        scratch_write_text(scratch, "k.cl", store_source);
        scratch_write_text(scratch, "sweep/sweep.json", "{\"stallcast_sweep\": 1}");
        scratch_write_text(scratch, paths[i], "measured by hand\n");
        g_autoptr(Run) run = run_stallcast(scratch, SWEEP " --html page.html");
        run_expect_status(run, 1);
        expect_contains(run->err, paths[i]);
        g_autofree char *text = scratch_read(scratch, paths[i], NULL);
        g_assert_cmpstr(text, ==, "measured by hand\n");
    }
}

/* The fixtures were written by version 0.1.0. Their records belong to that executable, so they are
 * neither reused nor changed. */
static void test_released_directory(void)
{
    static const char *const cases[][2] = {
        {"sweep", SWEEP}, {"rows", "validate table.csv k.cl --arg b=buf:4 --out rows --json"}};
    static const char fixture[] = PROJECT_ROOT "/tests/system/faults/inputs/released_sweep";
    g_autoptr(Scratch) scratch = scratch_copy(fixture);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_stallcast(scratch, "%s", cases[i / 2][1]);
        run_expect_status(run, 0);
        g_autofree char *path = g_build_filename(cases[i / 2][0], "result.json", NULL);
        g_autofree char *result = scratch_read(scratch, path, NULL);
        g_assert_cmpstr(result, ==, run->out);
        g_assert_cmpuint(strstr(run->err, "results reused") != NULL, ==, i % 2);
    }
    g_autoptr(Run) difference =
        run_program(scratch, "diff -rq -x '*.csv' -x result.json '%s' .", fixture);
    g_assert_null(strstr(difference->out, fixture)); /* Only new files are listed. */
}

static void test_workers_get_the_aoc_version(void)
{
    static const char *const commands[] = {"explore --vary V=1", "validate table.csv"};
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", store_source);
    scratch_write_text(scratch, "table.csv", "V,time_ms\n1,0.05\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(Run) run =
            run_stallcast(scratch, "%s k.cl --arg b=buf:4 --aoc-version 17.1 --json", commands[i]);
        g_assert_cmpstr(json_get_text(run->json, "aoc_version"), ==, "17.1");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/explore-inputs/sparse-conditions", test_sparse_conditions);
    g_test_add_func("/explore-inputs/ambiguous-options", test_ambiguous_options);
    g_test_add_func("/explore-inputs/overridden-macro", test_overridden_macro);
    g_test_add_func("/explore-inputs/launch-only-parameters", test_launch_only_parameters);
    g_test_add_func("/explore-inputs/changed-expectation", test_changed_expectation);
    g_test_add_func("/explore-inputs/foreign-files", test_foreign_files);
    g_test_add_func("/explore-inputs/released-directory", test_released_directory);
    g_test_add_func("/explore-inputs/workers-get-the-aoc-version",
                    test_workers_get_the_aoc_version);
    return g_test_run();
}
