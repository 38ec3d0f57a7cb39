/* `sim --from-report` and `analyze --from-report`. */
#include "fixtures.h"

#define LAUNCH                                                                            \
    " --kernel feed --arg in=buf:6400:1 --arg count=6400 --kernel fold --arg out=buf:100" \
    " --arg rows=100 --arg columns=64 --no-ideal"
#define LOOPS "19/reports/lib/json/loops.json"
#define VIEW "19/reports/lib/json/mav.json"

constexpr int ISSUE_CYCLES = 100 * 64 * 7;
constexpr int FILL_CYCLES = 400; /* The latencies of all blocks, and of a real memory. */

/* What the report says in the first disagreement of this kind, or NULL. */
static const char *reported(const Run *run, const char *what)
{
    json_t *list = json_get_path(run->json, "disagreements");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (g_str_equal(json_get_text(json_array_get(list, i), "what"), what))
            return json_get_text(json_array_get(list, i), "report");
    return NULL;
}

static void test_generation(const void *data)
{
    const char *directory = data;
    g_autofree char *words = g_strdup_printf("sim rows.cl --from-report %s" LAUNCH, directory);
    g_autoptr(Run) run = run_json(FIXTURES, words);
    expect_between(run, "cycles", ISSUE_CYCLES, ISSUE_CYCLES + FILL_CYCLES);
    expect_between(run, "kernels.1.loops.1.ii", 7, 7);
    expect_between(run, "kernels.1.loops.1.iterations", 6400, 6400);
    g_assert_cmpstr(json_get_text(run->json, "kernels.1.loops.1.origin"), ==, "report");
    g_assert_cmpstr(reported(run, "ii"), !=, NULL);
    expect_between(run, "clock_mhz", 250, 250);
    g_assert_cmpstr(json_get_text(run->json, "clock_source"), ==, "report");
    expect_between(run, "area.ram_blocks", 300, 300);
    if (g_str_equal(directory, "15"))
        return;
    expect_between(run, "kernels.0.loops.0.latency", 150, 150);
    expect_between(run, "kernels.0.sites.0.latency", 140, 140);
    expect_between(run, "kernels.1.loops.0.latency", 4 + 12 + 9, 4 + 12 + 9);
    expect_between(run, "channels.0.depth", 16, 16);
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "warnings")), ==, 0);
    bool says_write_ack = g_str_has_prefix(directory, "2");
    g_assert_cmpstr(json_get_text(run->json, "kernels.1.sites.1.unit"), ==,
                    says_write_ack ? "burst-coalesced write-ack" : "burst-coalesced");
}

static void test_outputs_spare_the_report(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    g_autoptr(Run) run =
        run_stallcast(scratch, "sim rows.cl --from-report 19 --trace " LOOPS LAUNCH);
    run_expect_status(run, 1);
    expect_contains(run->err, "would overwrite the input");
}

static void test_units_and_text(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_edit(scratch, VIEW, "Burst-coalesced", "Burst-coalesced non-aligned");
    g_autoptr(Run) run = run_stallcast(scratch, "analyze rows.cl --from-report 19 --clock-mhz 99");
    run_expect_status(run, 0);
    expect_max_100_columns(run->out);
    expect_contains(run->out, "at 99 MHz");
    expect_contains(run->out, "disagrees");
    expect_contains(run->out, "burst-coalesced non-aligned");
}

static void test_not_pipelined(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_edit(scratch, LOOPS, "\"Yes\", \"~7\"", "\"No\", \"n/a\"");
    g_autoptr(Run) run = run_json(scratch, "sim rows.cl --from-report 19" LAUNCH);
    expect_between(run, "cycles", 6400 * (12 + 1), 6400 * (12 + 1) + FILL_CYCLES);
    g_assert_cmpstr(reported(run, "pipelined"), ==, "no");
}

static void test_serial_region(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_edit(scratch, LOOPS, "\"text\":\" \"",
                 "\"text\":\"Executed serially across fold.B3.\"");
    g_autoptr(Run) run = run_json(scratch, "sim rows.cl --from-report 19" LAUNCH);
    double cycles = 100 * (12 + 63 * 7 + 1);
    expect_between(run, "cycles", cycles, cycles + FILL_CYCLES);
    g_assert_cmpstr(reported(run, "serial"), ==, "yes");
}

static void test_board(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_edit(scratch, "19/reports/lib/json/info.json", ":a10gx", ":pac_a10");
    g_autoptr(Run) run = run_json(scratch, "analyze rows.cl --from-report 19");
    g_assert_cmpstr(json_get_text(run->json, "board"), ==, "pac_a10");
    g_autoptr(Run) other = run_json(scratch, "analyze rows.cl --from-report 19 --board p520");
    expect_contains(json_get_text(other->json, "warnings.0"), "another family");
}

/* The outer loop moves to the line that the report gives the inner one. */
static void test_moved_source(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_edit(scratch, "rows.cl", "channel float", "\n\nchannel float");
    g_autoptr(Run) run = run_json(scratch, "analyze rows.cl --from-report 19");
    expect_contains(json_get_text(run->json, "warnings.0"), "may not be of this source");
    expect_between(run, "kernels.1.loops.0.ii", 1, 1);
    expect_between(run, "kernels.1.loops.1.ii", 7, 7);
}

static void test_edited_source(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_edit(scratch, "rows.cl", "\n", "\r\n");
    g_autofree char *text = scratch_read(scratch, "rows.cl", NULL);
    scratch_write_text(scratch, "renamed.cl", text);
    g_autoptr(Run) same = run_json(scratch, "analyze renamed.cl --from-report 18");
    g_assert_cmpuint(json_array_size(json_get_path(same->json, "warnings")), ==, 0);
    scratch_edit(scratch, "renamed.cl", "product *=", "product +=");
    g_autoptr(Run) run = run_json(scratch, "analyze renamed.cl --from-report 18");
    expect_contains(json_get_text(run->json, "warnings.0"),
                    "renamed.cl:15: the report is not of this source");
}

static void test_other_build(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    scratch_edit(scratch, LOOPS, "\"feed.B1\"", "\"4X Partially unrolled feed.B1\"");
    g_autoptr(Run) run = run_json(scratch, "analyze rows.cl --from-report 19");
    expect_contains(json_get_text(run->json, "warnings.0"), "unroll_factor is 4, not 1");
}

static void test_foreign_source(void)
{
    static const char *const sources[] = {
        "kernel void other(global int *a) { a[0] = 1; }",
        "kernel void fold(global int *a) { a[0] = a[1]; }",
    };
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        scratch_write_text(scratch, "k.cl", sources[i]);
        g_autoptr(Run) run = run_stallcast(scratch, "sim k.cl --arg a=buf:2 --from-report 19");
        run_expect_status(run, 1);
        expect_contains(run->err, "is not of this source");
    }
}

int main(int argc, char **argv)
{
    static const char *const directories[] = {"15", "16", "18", "19", "21", "2025"};
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
        g_autofree char *name = g_strdup_printf("/from-report/generation/%s", directories[i]);
        g_test_add_data_func(name, directories[i], test_generation);
    }
    g_test_add_func("/from-report/units-and-text", test_units_and_text);
    g_test_add_func("/from-report/not-pipelined", test_not_pipelined);
    g_test_add_func("/from-report/serial-region", test_serial_region);
    g_test_add_func("/from-report/board", test_board);
    g_test_add_func("/from-report/moved-source", test_moved_source);
    g_test_add_func("/from-report/edited-source", test_edited_source);
    g_test_add_func("/from-report/other-build", test_other_build);
    g_test_add_func("/from-report/foreign-source", test_foreign_source);
    g_test_add_func("/from-report/outputs-spare-the-report", test_outputs_spare_the_report);
    return g_test_run();
}
