/* --trace, --vcd and --html of `run_sim`, against the run's own totals. */
#include <string.h>

#include "support/run.h"

/* The loop reads 1,000 words at an II of 4, at 10 ns a cycle. */
static const char source[] =
    "channel int c;\n"
    "kernel void give(void) {\n"
    "    for (int i = 0; i < 1000; i++) write_channel_intel(c, i); }\n"
    "kernel void take(global int *restrict out) {\n"
    "#pragma ii 4\n"
    "    for (int i = 0; i < 1000; i++) out[i] = read_channel_intel(c); }\n"
    "// </script><script>alert(1)</script>\n";

static Run *run_recorder(const Scratch *scratch, const char *arguments, int status)
{
    scratch_write_text(scratch, "k.cl", source);
    Run *run = run_stallcast(scratch,
                             "sim k.cl --kernel give --kernel take --arg out=buf:1000 "
                             "--clock-mhz 100 --no-ideal --json %s",
                             arguments);
    run_expect_status(run, status);
    return run;
}

/* Over the events of the process with this id. */
static double sum_traced_cycles(const Scratch *scratch, double process, const char *cause,
                                double *end_us)
{
    g_autofree char *text = scratch_read(scratch, "t.json", NULL);
    json_t *trace = json_loads(text, 0, NULL), *event;
    double cycles = 0;
    size_t i;
    json_array_foreach (json_get_path(trace, "traceEvents"), i, event)
        if (g_str_equal(json_get_text(event, "ph"), "X") &&
            json_get_number(event, "pid") == process) {
            cycles += json_number_value(json_object_get(json_get_path(event, "args"), cause));
            *end_us = json_get_number(event, "ts") + json_get_number(event, "dur");
        }
    json_decref(trace);
    return cycles;
}

static void test_trace(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) plain = run_recorder(scratch, "", 0);
    g_autoptr(Run) run = run_recorder(scratch, "--trace t.json --vcd w.vcd --html p.html", 0);
    g_assert_true(json_equal(run->json, plain->json));
    double end_us = 0;
    g_assert_cmpfloat(sum_traced_cycles(scratch, 3, "dependence", &end_us), ==,
                      json_get_number(run->json, "kernels.1.breakdown.dependence"));
    g_assert_cmpfloat_with_epsilon(end_us, json_get_number(run->json, "cycles") / 100, 0.02);
    run_free(run_recorder(scratch, "--trace t.json --window 1000:1400", 0));
    g_assert_cmpfloat(sum_traced_cycles(scratch, 3, "dependence", &end_us), ==, 300);
    g_assert_cmpfloat_with_epsilon(end_us, 14, 1e-6);
}

static double sum_high_ps(const char *dump, const char *name)
{
    g_auto(GStrv) lines = g_strsplit(dump, "\n", -1);
    g_autofree char *code = NULL;
    double now = 0, total = 0;
    gboolean is_high = FALSE;
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "$var wire 1 ") && strstr(*line, name)) {
            code = g_strndup(*line + 12, strcspn(*line + 12, " "));
        } else if (**line == '#') {
            total += is_high * (g_ascii_strtod(*line + 1, NULL) - now);
            now = g_ascii_strtod(*line + 1, NULL);
        } else if (**line && g_strcmp0(*line + 1, code) == 0) {
            is_high = **line == '1';
        }
    }
    return total;
}

static void test_vcd(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    run_free(run_recorder(scratch, "--vcd w.vcd --window 1000:1400", 0));
    g_autofree char *dump = scratch_read(scratch, "w.vcd", NULL);
    g_assert_cmpfloat(sum_high_ps(dump, "read1_c_line6_valid"), ==, 100 * 10000);
    g_assert_cmpfloat(sum_high_ps(dump, "write1_c_line3_stall"), ==, 300 * 10000);
    g_assert_true(g_str_has_suffix(dump, "#14000000\n"));
}

static void test_html_escapes_text(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    for (int again = 0; again < 2; again++)
        run_free(run_recorder(scratch, "--html page", 0));
    g_autofree char *document = scratch_read(scratch, "page", NULL);
    expect_contains(document, "\\u003c/script>\\u003cscript>alert(1)");
    g_assert_null(strstr(document, "://"));
}

static void test_inputs_are_safe(void)
{
    static const char *const refused[] = {"--html k.cl", "--trace k.cl", "--vcd k.cl",
                                          "--vcd x --trace x", "--html absent/p.html"};
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        run_free(run_recorder(scratch, refused[i], 1));
        g_autofree char *kept = scratch_read(scratch, "k.cl", NULL);
        g_assert_cmpstr(kept, ==, source);
    }
    run_free(run_recorder(scratch, "--window 9:3", 2));
    g_autoptr(Scratch) reports = scratch_copy(PROJECT_ROOT "/tests/system/reports/fixtures");
    g_autoptr(Run) run = run_stallcast(reports, "estimate 18 --html 18/reports/report.html");
    run_expect_status(run, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/recorders/trace", test_trace);
    g_test_add_func("/recorders/vcd", test_vcd);
    g_test_add_func("/recorders/html-escapes-text", test_html_escapes_text);
    g_test_add_func("/recorders/inputs-are-safe", test_inputs_are_safe);
    return g_test_run();
}
