/* --aoc-version, --flip-rule and --dump-schedule, through the executable. */
#include <string.h>

#include "support/run.h"

static Scratch *create_kernel_directory(void)
{
    Scratch *scratch = scratch_new();
    scratch_write_text(scratch, "sums.cl",
                       "kernel void k(global const float *restrict x, global float *restrict y,\n"
                       "              int n) { float a = 0, b = 0;\n"
                       "    for (int i = 0; i < n; i++) a += x[i];\n"
                       "    for (int i = 0; i < n; i++) b += x[i + n];\n"
                       "    *y = sqrt(a)\n"
                       "         / b; }\n");
    return scratch;
}

static void test_version_precedence(void)
{
    g_autoptr(Scratch) scratch = create_kernel_directory();
    scratch_write_text(scratch, "old.ini",
                       "[board]\nformat = 1\nname = old\nbase = a10gx\naoc_version = 17.1\n");
    g_autoptr(Run) typical = run_stallcast(scratch, "analyze sums.cl --board old.ini");
    expect_contains(typical->out, "17.1");
    expect_contains(typical->out, "typical");
    g_autoptr(Run) given =
        run_stallcast(scratch, "analyze sums.cl --board old.ini --aoc-version 16.1 --json");
    g_assert_cmpstr(json_get_text(given->json, "aoc_version"), ==, "16.1");
}

/* Without the accumulator, a sum has an II of the adder's 3 cycles plus 1. */
static void test_flip_at_one_line(void)
{
    g_autoptr(Scratch) scratch = create_kernel_directory();
    g_autoptr(Run) run = run_stallcast(
        scratch, "analyze ./sums.cl --board a10gx --json --flip-rule float_accumulator@sums.cl:4 "
                 "--flip-rule float_accumulator@ums.cl:3");
    run_expect_status(run, 0);
    g_assert_cmpfloat(json_get_number(run->json, "kernels.0.loops.0.ii"), ==, 1);
    g_assert_cmpfloat(json_get_number(run->json, "kernels.0.loops.1.ii"), ==, 4);
    g_autofree char *rules = json_dumps(json_get_path(run->json, "kernels.0.loops.1.rules"), 0);
    expect_contains(rules, "\"float_accumulator\"");
    expect_contains(rules, "\"float_add_latency\"");
    g_assert_null(strstr(rules, "float_sqrt_latency"));
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "warnings")), ==, 1);
    expect_contains(json_get_text(run->json, "warnings.0"), "@ums.cl:3 has no effect");
}

static void test_invalid_options(void)
{
    static const char *const cases[][2] = {
        {"--aoc-version 12", "--aoc-version is '12'"},
        {"--flip-rule no_such_rule", "unknown rule 'no_such_rule'"},
        {"--flip-rule barrier_latency", "has no alternative"},
        {"--flip-rule float_accumulator@sums.cl", "NAME@FILE:LINE"},
        {"--flip-rule float_accumulator@sums.cl:0", "NAME@FILE:LINE"},
        {"--flip-rule float_accumulator@sums.cl:99999999999", "NAME@FILE:LINE"},
        {"--flip-rule 'float_\xff'", "unknown rule"},
    };
    g_autoptr(Scratch) scratch = create_kernel_directory();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_stallcast(scratch, "analyze sums.cl %s", cases[i][0]);
        g_assert_cmpint(run->status, !=, 0);
        expect_contains(run->err, cases[i][1]);
    }
}

/* On Arria 10 a square root and a division take 15 cycles each, and a store takes 2. */
static void test_schedule_dump(void)
{
    static const char *const expected_rows[] = {
        "^kernel k, block 1, in loop1: ",
        " float add +\\S*sums.cl:3$",
        "^ +0.00 +15.00  sqrt +\\S*sums.cl:5$",
        "^ +15.00 +15.00  float divide +\\S*sums.cl:6$",
        "^ +30.00 +2.00  global store y +\\S*sums.cl:5$",
    };
    g_autoptr(Scratch) scratch = create_kernel_directory();
    g_autoptr(Run) run = run_stallcast(scratch, "analyze sums.cl --board a10gx --dump-schedule");
    run_expect_status(run, 0);
    g_autofree char *output = g_strconcat(run->out, run->err, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(expected_rows); i++)
        if (!g_regex_match_simple(expected_rows[i], output, G_REGEX_MULTILINE, 0))
            g_error("no line matches \"%s\" in:\n%s", expected_rows[i], output);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rules/version-precedence", test_version_precedence);
    g_test_add_func("/rules/flip-at-one-line", test_flip_at_one_line);
    g_test_add_func("/rules/invalid-options", test_invalid_options);
    g_test_add_func("/rules/schedule-dump", test_schedule_dump);
    return g_test_run();
}
