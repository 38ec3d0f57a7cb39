/* `stallcast estimate`. Expected cycles follow from the fixtures' IIs and latencies. */
#include "fixtures.h"

#define TRIPS " --trips rows.cl:6=6400 --trips rows.cl:12=100 --trips rows.cl:14=64"
#define LOOPS "19/reports/lib/json/loops.json"
#define VIEW "19/reports/lib/json/mav.json"

constexpr int ISSUE_CYCLES = 100 * 64 * 7; /* The inner loop never rests, */
constexpr int ALL_LATENCIES = 182;         /* and nothing else costs more than once. */

typedef struct {
    const char *path, *version, *inner_block;
} Generation;

static const Generation generations[] = {
    {"15", NULL, "for.body3"},
    {"15/rows.log", NULL, "for.body3"},
    {"16", NULL, "Block6"},
    {"16/reports/lib/report_data.js", NULL, "Block6"},
    {"18/reports/report.html", "18.1.0 Build 1", "fold.B3"},
    {"18/reports/lib/report_data.js", "18.1.0 Build 1", "fold.B3"},
    {"19/reports", "19.4.0 Build 1", "fold.B3"},
    {LOOPS, "19.4.0 Build 1", "fold.B3"},
    {"21", "21.2.0 Build 1", "fold.B3"},
    {"2025", "2025.0.0 Build 1", "fold.B3"},
};

static void test_generation(const void *data)
{
    const Generation *generation = data;
    g_autofree char *arguments = g_strdup_printf("estimate %s" TRIPS, generation->path);
    g_autoptr(Run) run = run_json(FIXTURES, arguments);
    json_t *root = run->json;
    bool has_latencies = !g_str_has_prefix(generation->path, "15");
    g_assert_cmpstr(json_string_value(json_get_path(root, "compiler_version")), ==,
                    generation->version);
    g_assert_cmpstr(json_get_text(root, "kernels.1.name"), ==, "fold");
    g_assert_cmpstr(json_get_text(root, "kernels.1.loops.1.block"), ==, generation->inner_block);
    expect_between(run, "kernels.1.loops.1.line", 14, 14);
    expect_between(run, "kernels.1.loops.1.depth", 1, 1);
    expect_between(run, "kernels.1.loops.1.ii", 7, 7);
    expect_between(run, "kernels.1.loops.0.latency", 4 * has_latencies, 4 * has_latencies);
    expect_between(run, "cycles", ISSUE_CYCLES + (has_latencies ? 150 : -7),
                   ISSUE_CYCLES + ALL_LATENCIES);
    expect_between(run, "traffic_bytes", 4 * 6500, 4 * 6500);
    expect_between(run, "clock_mhz", 250, 250);
    g_assert_cmpstr(json_get_text(root, "clock_source"), ==, "report");
    expect_between(run, "area.alms", 40000, 40000);
    expect_between(run, "reported_area.ffs", 150000, 150000);
    g_assert_cmpuint(json_array_size(json_get_path(root, "warnings")), ==, has_latencies ? 0 : 2);
    g_assert_cmpuint(json_array_size(json_get_path(root, "notes")), ==, 0);
}

static void test_plain_sum(void)
{
    g_autoptr(Run) run = run_json(FIXTURES, "estimate 19" TRIPS);
    double feed = 2 + (150 + 6399) + 1, fold = 3 + (4 + 99) + 100 * (12 + 63 * 7) + 9 + 1;
    expect_between(run, "plain_sum_cycles", feed + fold, feed + fold);
    g_assert_cmpstr(json_get_text(run->json, "blocks.5.name"), ==, "fold.B3");
    expect_between(run, "blocks.5.busy_pct", 99, 100);
    g_assert_cmpstr(json_get_text(run->json, "bottleneck.kind"), ==, "dependence");
    g_autoptr(Run) text = run_stallcast(FIXTURES, "estimate 19" TRIPS);
    expect_max_100_columns(text->out);
    expect_contains(text->out, "consecutive addresses");
}

static void test_unknown_trips(void)
{
    g_autoptr(Run) run = run_json(FIXTURES, "estimate 21"); /* It gives the inner loop 64 trips. */
    g_assert_true(json_is_null(json_get_path(run->json, "cycles")));
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "unknown_trips")), ==, 2);
    g_assert_cmpstr(json_get_text(run->json, "unknown_trips.1"), ==, "fold.B1");
    /* 2 + 150 + (L - 1) + 1, and 3 + (L - 1) * 64 * 7 + (4 + 12 + 63 * 7 + 9) + 1. */
    g_assert_cmpstr(json_get_text(run->json, "formula"), ==,
                    "max(L(feed.B1) + 152, 448 * L(fold.B1) + 22)");
    g_autoptr(Run) text = run_stallcast(FIXTURES, "estimate 21");
    expect_contains(text->out, "--trips feed.B1=N  for rows.cl:6");
}

static void test_long_run(void)
{
    g_autoptr(Run) run = run_json(
        FIXTURES, "estimate 19 --trips feed.B1=1e15 --trips fold.B1=1e9 --trips fold.B3=1000*1000");
    expect_between(run, "cycles", 7e15, 7.0001e15);
}

/* One row at a time is in the inner loop, and the next enters a cycle after it has left. */
static void test_serial_region(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_edit(scratch, LOOPS, "\"text\":\" \"",
                 "\"text\":\"Executed serially across fold.B3.\"");
    g_autoptr(Run) run = run_json(scratch, "estimate 19" TRIPS);
    double cycles = 100 * (12 + 63 * 7 + 1);
    expect_between(run, "cycles", cycles, cycles + ALL_LATENCIES);
}

static void test_memory_bound(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_edit(scratch, VIEW, "\"32 bits\"", "\"8192 bits\"");
    g_autoptr(Run) board = run_json(scratch, "boards a10gx");
    g_autoptr(Run) run = run_json(scratch, "estimate 19 --kernel feed --trips feed.B1=1e6");
    double cycles = 1e6 * 1024 * 250 / json_get_number(board->json, "memories.0.peak_mb_per_s");
    expect_between(run, "cycles", cycles, cycles + 1);
    expect_between(run, "ideal_memory_cycles", 1e6, 1e6 + ALL_LATENCIES);
    g_assert_cmpstr(json_get_text(run->json, "bottleneck.kind"), ==, "global_memory");
}

/* Work-items fill the loop, which then does one iteration a cycle. */
static void test_ndrange(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_edit(scratch, "19/reports/lib/json/summary.json", "Single work-item", "NDRange");
    scratch_edit(scratch, "19/reports/lib/json/summary.json", "[1, 1, 1]", "\"n/a\"");
    g_autoptr(Run) run = run_json(
        scratch, "estimate 19 --kernel feed --global 1024,1024 --local 16,16 --trips feed.B1=10");
    expect_between(run, "cycles", 10 << 20, (10 << 20) + 10 * ALL_LATENCIES);
}

/* A change to the files that must not change the result. */
typedef struct {
    const char *name, *report, *file;
    const char *old, *new; /* NULL removes the file. */
    const char *remark;    /* What it must say, or NULL. */
} Damage;

static const Damage damages[] = {
    {"crlf-log", "15", "15/rows.log", "\n", "\r\n", NULL},
    {"crlf-script", "16", "16/reports/lib/report_data.js", "\n", "\r\n", NULL},
    {"crlf-records", "2025", "2025/reports/resources/json/mav.ndjson", "\n", "\r\n\r\n", NULL},
    {"byte-order-mark", "19", LOOPS, "{\"columns\"", "\xef\xbb\xbf{\"columns\"", NULL},
    {"windows-path", "19", LOOPS, "/home/user/", "C:\\My Work\\\\", NULL},
    {"raw-newline", "19", LOOPS, "Data dependency", "Data\ndependency \xe9", NULL},
    {"wrong-version", "19", "19/reports/lib/json/info.json", "19.4.0", "15.0", NULL},
    {"one-copy-broken", "18", "18/reports/lib/json/loops.json", "]", "", "other copy"},
    {"one-copy-missing", "18", "18/reports/lib/json/mav.json", NULL, NULL, NULL},
    {"no-area", "19", "19/reports/lib/json/area.json", NULL, NULL, NULL},
    {"no-summary", "19", "19/reports/lib/json/summary.json", NULL, NULL, NULL},
};

static void test_damage(const void *data)
{
    const Damage *damage = data;
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    g_autofree char *arguments = g_strdup_printf("estimate %s" TRIPS, damage->report);
    g_autoptr(Run) clean = run_json(scratch, arguments);
    if (damage->old)
        scratch_edit(scratch, damage->file, damage->old, damage->new);
    else
        scratch_remove(scratch, damage->file);
    g_autoptr(Run) run = run_json(scratch, arguments);
    g_assert_true(
        json_equal(json_get_path(run->json, "cycles"), json_get_path(clean->json, "cycles")));
    if (damage->remark)
        expect_contains(run->out, damage->remark);
}

static void test_no_loop_analysis(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_remove(scratch, LOOPS);
    g_autoptr(Run) run = run_json(
        scratch, "estimate 19 --trips feed.B1=6400 --trips fold.B1=100 --trips fold.B3=64");
    expect_between(run, "cycles", ISSUE_CYCLES, ISSUE_CYCLES + ALL_LATENCIES);
    expect_contains(json_get_text(run->json, "warnings.0"), "lacks the loop analysis");
}

static void test_garbage_ii(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_edit(scratch, LOOPS, "~7", "52628672");
    g_autoptr(Run) run = run_json(scratch, "estimate 19" TRIPS);
    expect_contains(json_get_text(run->json, "warnings.0"), "52628672 for fold.B3 is invalid");
    expect_between(run, "cycles", 6400 * (12 + 1), 6400 * (12 + 1) + ALL_LATENCIES);
}

static void expect_refusal(const char *directory, const char *arguments, int status,
                           const char *part)
{
    g_autoptr(Run) run = run_stallcast(directory, "estimate %s", arguments);
    run_expect_status(run, status);
    expect_contains(run->err, part);
}

static void test_refusals(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_write_text(scratch, "cut/report_data.js", "var loopsJSON={\"children\":[{\"na");
    scratch_write_text(scratch, "other/loops.json", "[1, 2, 3]");
    scratch_write_text(scratch, "bare/report.html", "<html></html>");
    expect_refusal(scratch, "cut", 1, "cut/report_data.js is truncated or damaged: expected");
    expect_refusal(scratch, "other/loops.json", 1, "is not a compiler's: expected");
    expect_refusal(scratch, "bare/report.html", 1, "no compiler report at bare/report.html");
    expect_refusal(scratch, "rows.cl", 1, "rows.cl is not part of a compiler report: expected");
    expect_refusal(scratch, "absent", 1, "absent");
    expect_refusal(FIXTURES, ".", 1, "name one");
    expect_refusal(scratch, "19 --trips rows.cl:7=1", 1, "names no loop");
    expect_refusal(scratch, "19 --kernel fill", 1, "no kernel `fill`");
    expect_refusal(scratch, "19 --kernel feed --global 8", 1, "takes no --global");
    expect_refusal(scratch, "19" TRIPS " --trips fold.B1=1e18", 1, "more than 1e+18 cycles");
    expect_refusal(scratch, "19 --trips 5", 2, "LOOP=N");
    expect_refusal(scratch, "19 --trips feed.B1=-1", 2, "--trips");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(generations); i++) {
        g_autofree char *name = g_strdup_printf("/estimate/generation/%s", generations[i].path);
        g_test_add_data_func(name, &generations[i], test_generation);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        g_autofree char *name = g_strdup_printf("/estimate/damage/%s", damages[i].name);
        g_test_add_data_func(name, &damages[i], test_damage);
    }
    g_test_add_func("/estimate/plain-sum", test_plain_sum);
    g_test_add_func("/estimate/unknown-trips", test_unknown_trips);
    g_test_add_func("/estimate/long-run", test_long_run);
    g_test_add_func("/estimate/serial-region", test_serial_region);
    g_test_add_func("/estimate/memory-bound", test_memory_bound);
    g_test_add_func("/estimate/ndrange", test_ndrange);
    g_test_add_func("/estimate/no-loop-analysis", test_no_loop_analysis);
    g_test_add_func("/estimate/garbage-ii", test_garbage_ii);
    g_test_add_func("/estimate/refusals", test_refusals);
    return g_test_run();
}
