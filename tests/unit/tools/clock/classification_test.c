/* The made-up builds of examples/clock, and variants of them. */
#include <string.h>

#include "support/run.h"

#define EXAMPLES PROJECT_ROOT "/examples/clock"
#define REPORT "crossing/top.sta-orig.rpt"
#define PATHS "fixed/kernel_paths.rpt"
#define ADC_CLOCK \
    "the_system|acl_iface|adc_pll|altera_pll_i|general[0].gpll~PLL_OUTPUT_COUNTER|divclk"
#define KERNEL_PLL "the_system|acl_iface|acl_kernel_clk|kernel_pll|altera_pll_i|cyclonev_pll|"
#define KERNEL_CLOCK KERNEL_PLL "counter[0].output_counter|divclk"
#define IN_KERNEL                                                                             \
    "adc_stream_system:adc_stream_system|record_std_ic_partition_wrapper:record_std_ic_inst|" \
    "record_top_wrapper_0:record_inst_0|record_function_wrapper:kernel|"                      \
    "record_function:therecord_function|bb_record_B2:thebb_record_B2|"

static Run *run_clock(const char *directory, const char *arguments, int status,
                      const char *expected_class)
{
    Run *run = run_stallcast(directory, "clock %s --json", arguments);
    run_expect_status(run, status);
    g_assert_cmpstr(json_get_text(run->json, "verdict"), ==, expected_class);
    return run;
}

static void test_crossing(void)
{
    g_autoptr(Run) run = run_clock(EXAMPLES, "crossing --need-mhz 125", 3, "crossing");
    g_assert_cmpstr(json_get_text(run->json, "failing_crossings.0.from_clock"), ==, ADC_CLOCK);
    g_assert_cmpstr(json_get_text(run->json, "failing_crossings.0.to_clock"), ==, KERNEL_CLOCK);
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "margin_mhz"),
                                   1000 / (7.14 + 3.16) - 125, 0.02);
    g_assert_cmpfloat(json_get_number(run->json, "mhz_without_crossing"), ==, 150.15);
    expect_contains(json_get_text(run->json, "sdc"), "synchroniser");
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "warnings")), ==, 0);

    g_autoptr(Run) fixed = run_clock(EXAMPLES, "fixed --need-mhz 125", 0, "kernel");
    g_assert_cmpstr(json_get_text(fixed->json, "cause.block"), ==, "record.B2");
    g_assert_cmpuint(json_array_size(json_get_path(fixed->json, "failing_crossings")), ==, 0);
    g_autoptr(Run) both = run_clock(EXAMPLES, "crossing --baseline fixed", 0, "crossing");
    g_assert_cmpfloat(json_get_number(both->json, "baseline.actual_mhz"), ==, 150.15);
}

/* Every node is on the kernel clock, and some have "kernel" in their names. */
static void test_critical_path_class(void)
{
    static const char *const cases[][2] = {
        {"system_acl_iface:acl_iface|acl_kernel_interface:kernel_interface|", "bsp"},
        {"system_acl_iface:acl_iface|bridge:clock_cross_kernel_mem1|", "bsp"},
        {"adc_stream_system:adc_stream_system|lsu_ic_top:lsu_ic_top|", "interconnect"},
        {"mystery:mystery|", "bsp"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Scratch) scratch = scratch_copy(EXAMPLES);
        scratch_edit(scratch, PATHS, IN_KERNEL, cases[i][0]);
        g_autoptr(Run) run = run_clock(scratch, "fixed", 0, cases[i][1]);
    }
}

static void test_no_paths(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(EXAMPLES);
    scratch_remove(scratch, PATHS);
    g_autoptr(Run) run = run_clock(scratch, "fixed", 0, "undetermined");
    expect_contains(json_get_text(run->json, "paths_command"), "quartus_sta top");
}

static void test_doubled_clock_is_never_cut(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(EXAMPLES);
    scratch_edit(scratch, REPORT, ADC_CLOCK, KERNEL_PLL "counter[1].output_counter|divclk");
    g_autoptr(Run) run = run_stallcast(scratch, "clock crossing --json");
    g_assert_cmpstr(json_get_text(run->json, "verdict"), !=, "crossing");
    g_assert_true(json_is_null(json_get_path(run->json, "sdc")));
}

static void test_saved_on_windows(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(EXAMPLES);
    g_autoptr(Run) clean = run_clock(scratch, "crossing", 0, "crossing");
    scratch_edit(scratch, REPORT, "\n", "\r\n");
    scratch_edit(scratch, REPORT, "Timing Analyzer report", "\xef\xbb\xbfTiming Analyzer report");
    g_autoptr(Run) run = run_clock(scratch, "crossing", 0, "crossing");
    g_assert_true(json_equal(run->json, clean->json));
}

static void expect_message(const char *directory, const char *path, const char *part)
{
    g_autoptr(Run) run = run_stallcast(directory, "clock %s", path);
    expect_contains(run->err, part);
}

static void test_bad_input(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(EXAMPLES);
    g_autofree char *report = scratch_read(scratch, REPORT, NULL);
    scratch_write(scratch, "cut/top.sta.rpt", report, strlen(report) * 2 / 3);
    scratch_write_text(scratch, "failed/top.fit.summary",
                       "Fitter Status : Failed - Mon Jan 1 00:00:00 2024\nDevice : 5CSEMA5F31C6\n");
    scratch_write_text(scratch, "empty/notes.txt", "");
    scratch_write_text(scratch, "rate/acl_quartus_report.txt", "ALUTs: 5\nActual clock freq: 24");
    scratch_write_text(scratch, "bound/top.sta-orig.rpt", report);
    expect_message(scratch, "cut", "truncated");
    expect_message(scratch, "rate", "truncated");
    expect_message(scratch, "bound --need-mhz 50", "only show that the clock is at most");
    expect_message(scratch, "failed", "the build failed");
    expect_message(scratch, "empty", "no timing files");
    expect_message(EXAMPLES, ".", "several builds");
}

/* Quartus's commands are mocked. Each pattern must match its clock, and run nothing. */
static void test_names_in_tcl(void)
{
    static const char *const names[] = {ADC_CLOCK, "a{b [exit 7] $c\\d\"e|f[3]}}"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(Scratch) scratch = scratch_copy(EXAMPLES);
        scratch_edit(scratch, REPORT, ADC_CLOCK, names[i]);
        g_autoptr(Run) run = run_clock(scratch, "crossing --emit .", 0, "crossing");
        g_autofree char *list = g_strconcat(names[i], "\n" KERNEL_CLOCK, NULL);
        scratch_write_text(scratch, "clocks", list);
        scratch_write_text(
            scratch, "read.tcl",
            "set known [split [read [open clocks]] \\n]\n"
            "proc get_clocks patterns {\n"
            "    foreach pattern $patterns {\n"
            "        puts \"clock [lsearch -glob $::known [string map {[ \\\\[ ] \\\\]} "
            "$pattern]]\"\n"
            "    }\n"
            "}\n"
            "proc foreach_in_collection {name all body} { uplevel \"set $name 1; $body\" }\n"
            "proc unknown args { puts [lindex $args 0] }\n"
            "source crossings.sdc\nsource kernel_paths.tcl\n");
        g_autoptr(Run) tcl = run_program(scratch, "tclsh read.tcl");
        run_expect_status(tcl, 0);
        expect_contains(tcl->out, "clock 0\nclock 1\nset_clock_groups\nclock 1\n");
        expect_contains(tcl->out, "report_timing");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/clock/crossing", test_crossing);
    g_test_add_func("/clock/critical-path-class", test_critical_path_class);
    g_test_add_func("/clock/no-paths", test_no_paths);
    g_test_add_func("/clock/doubled-clock-is-never-cut", test_doubled_clock_is_never_cut);
    g_test_add_func("/clock/saved-on-windows", test_saved_on_windows);
    g_test_add_func("/clock/bad-input", test_bad_input);
    g_test_add_func("/clock/names-in-tcl", test_names_in_tcl);
    return g_test_run();
}
