/* Sizes, values and reference outputs on the command line mean what the user intends. */
#include <math.h>

#include "support/run.h"

static const char kernel_source[] =
    "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
    "channel short2 adc __attribute__((io(\"adc\")));\n"
    "channel short2 dac __attribute__((io(\"dac\")));\n"
    "kernel void fill(global int *b) { b[get_global_id(0)] = 1; }\n"
    "kernel void scale(global const float *a, global float *b) {\n"
    "    for (int i = 0; i < 4; i++) b[i] = a ? 2 * a[i] : -1;\n"
    "}\n"
    "kernel void swap(void) {\n"
    "    for (int i = 0; i < 2; i++) write_channel_intel(dac, read_channel_intel(adc).yx);\n"
    "}\n";

/* Separate, because the header is slow to compile. */
static const char narrow_source[] = "#include \"ihc_apint.h\"\n"
                                    "kernel void narrow(uint5_t x, global const int5_t *a)\n"
                                    "{ printf(\"%d %d\\n\", (int)x, (int)a[17]); }\n";

static Run *simulate(const Scratch *scratch, int status, const char *options)
{
    scratch_write_text(scratch, "k.cl", strstr(options, "narrow") ? narrow_source : kernel_source);
    Run *run = run_stallcast(scratch, "sim k.cl --no-ideal --board de1soc %s", options);
    run_expect_status(run, status);
    return run;
}

static void expect_file(const Scratch *scratch, const char *name, const char *expected)
{
    g_autofree char *actual = scratch_read(scratch, name, NULL);
    g_assert_cmpstr(actual, ==, expected);
}

#define FILL "--kernel fill --arg b=buf:65536 "

static void test_misleading_values_are_refused(void)
{
    static const char *const cases[][2] = {
        {FILL "--global 2^16", "not a power"},
        {FILL "--global 256^2", "not a power"},
        {FILL "-DN=2^16 --global N", "not a power"},
        {FILL "--global 1,024", "leading zero"},
        {FILL "--global 65,536", "reads no id of dimension 1"},
        {"--kernel fill --global 64 --arg b=buf:0100", "leading zero"},
        {"--kernel narrow --arg x=200 --arg a=buf:32", "from 0 to 31"},
        {"--kernel narrow --arg x=1 --arg a=buf:32:16", "from -16 to 15"},
        {FILL "--global 4 --after fill", "of an earlier launch"},
        {"--kernel scale --arg a=null --arg b=buf:4 --dump a=a.bin", "no buffer 'a'"},
    };
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = simulate(scratch, 1, cases[i][0]);
        expect_contains(run->err, cases[i][1]);
    }
    g_autoptr(Run) repeated = simulate(scratch, 0, FILL "--global 64,4");
    expect_contains(repeated->err, "the same work is done 4 times");
}

static void test_fills_wrap_at_the_type_width(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        simulate(scratch, 0, "--kernel narrow --arg x=31 --arg a=buf:32:iota --dump a=a.txt");
    expect_contains(run->out, "31 -15");
    g_autofree char *dump = scratch_read(scratch, "a.txt", NULL);
    expect_contains(dump, "\n15\n-16\n-15\n");
}

static void test_text_files_reach_buffers_and_channels(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "in.csv", "1,-2\n3,4\n");
    g_autoptr(Run) run = simulate(scratch, 0,
                                  "--kernel scale --arg a=file:in.csv --arg b=buf:4 --dump b=b.csv "
                                  "--kernel swap --io-in adc=in.csv --io-out dac=dac.csv");
    expect_file(scratch, "b.csv", "2\n-4\n6\n8\n");
    expect_file(scratch, "dac.csv", "-2,1\n4,3\n");
}

static void test_launches_are_referenced_by_ordinal(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = simulate(
        scratch, 0,
        "--kernel scale --arg a=null --arg b=buf:4 --kernel scale --arg a=buf:4:5 --arg b=buf:4 "
        "--kernel scale --after scale#2 --arg a=same:scale#1.b --arg b=buf:4 --dump b=b.txt "
        "--kernel fill --global 2 --offset 1 --arg b=buf:4 --dump b=fill.txt");
    expect_file(scratch, "b.txt", "-2\n-2\n-2\n-2\n");
    expect_file(scratch, "fill.txt", "0\n1\n1\n0\n");
}

#define SCALE "--kernel scale --arg a=buf:4:iota --arg b=buf:4 --json --expect b="

static void test_outputs_are_compared(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "right.txt", "0 2 4 6");
    scratch_write_text(scratch, "near.txt", "0 2 5 6");
    scratch_write_text(scratch, "short.txt", "0 2 4");
    g_autoptr(Run) right = simulate(scratch, 0, SCALE "right.txt");
    g_assert_cmpfloat(json_get_number(right->json, "comparisons.0.max_error"), ==, 0);
    g_autoptr(Run) wrong = simulate(scratch, 3, SCALE "near.txt --tolerance 0.19");
    g_assert_cmpfloat(json_get_number(wrong->json, "comparisons.0.mismatch_count"), ==, 1);
    g_assert_cmpfloat(json_get_number(wrong->json, "comparisons.0.first_mismatch_index"), ==, 2);
    g_assert_cmpfloat(json_get_number(wrong->json, "comparisons.0.max_error"), ==, 1);
    g_assert_cmpfloat_with_epsilon(json_get_number(wrong->json, "comparisons.0.snr_db"),
                                   10 * log10(2 * 2 + 5 * 5 + 6 * 6), 1e-4);
    g_autoptr(Run) tolerated = simulate(scratch, 0, SCALE "near.txt --tolerance 0.21");
    g_autoptr(Run) too_short = simulate(scratch, 1, SCALE "short.txt");
    expect_contains(too_short->err, "holds 3 elements of float, but the buffer has 4");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/launch/misleading-values-are-refused", test_misleading_values_are_refused);
    g_test_add_func("/launch/fills-wrap-at-the-type-width", test_fills_wrap_at_the_type_width);
    g_test_add_func("/launch/text-files-reach-buffers-and-channels",
                    test_text_files_reach_buffers_and_channels);
    g_test_add_func("/launch/referenced-by-ordinal", test_launches_are_referenced_by_ordinal);
    g_test_add_func("/launch/outputs-are-compared", test_outputs_are_compared);
    return g_test_run();
}
