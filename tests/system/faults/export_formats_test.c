/* Files for other tools follow their specifications, and `diff` reads stored results right. */
#include <math.h>

#include "support/run.h"

/* Perfetto rounds `ts` and `dur` to nanoseconds separately. */
static void test_trace_slices_do_not_overlap(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = run_stallcast(scratch,
                                       "sim '@%s/examples/channel_pipeline.args' --no-ideal "
                                       "--clock-mhz 347 --trace run.json --window 1000:3000",
                                       PROJECT_ROOT);
    run_expect_status(run, 0);
    g_autofree char *text = scratch_read(scratch, "run.json", NULL);
    json_t *trace = json_loads(text, 0, NULL), *event;
    int64_t end_ns[64] = {0};
    size_t index, slice_count = 0;
    json_array_foreach (json_get_path(trace, "traceEvents"), index, event) {
        if (!g_str_equal(json_get_text(event, "ph"), "X"))
            continue;
        size_t thread = (size_t)json_get_number(event, "tid");
        g_assert_cmpuint(thread, <, G_N_ELEMENTS(end_ns));
        int64_t start_ns = llround(json_get_number(event, "ts") * 1000);
        g_assert_cmpint(start_ns, >=, end_ns[thread]);
        end_ns[thread] = start_ns + llround(json_get_number(event, "dur") * 1000);
        slice_count++;
    }
    g_assert_cmpuint(slice_count, >, 100);
    json_decref(trace);
}

static void test_avalon_symbols_divide_the_link(void)
{
    static const unsigned cases[][2] = {{514, 257}, {521, 1}, {66, 66}, {1024, 8}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        g_autoptr(Run) run = run_stallcast(
            scratch, "link --sample-bits 24 --link-bits %u --link-rate 100M --emit .", cases[i][0]);
        run_expect_status(run, 0);
        g_autofree char *component = scratch_read(scratch, "link_pack_hw.tcl", NULL);
        g_autofree char *expected = g_strdup_printf("out start %u %u ", cases[i][0], cases[i][1]);
        expect_contains(component, expected);
        expect_contains(component, "firstSymbolInHighOrderBits false");
    }
}

#define RESULT(keys) \
    "{\"schema\": 1, \"status\": \"ok\", \"kernels\": [], \"time_ms\": 1, " keys "}"
#define HOST(elapsed_ms, status) \
    RESULT("\"host\": {\"elapsed_ms\": " #elapsed_ms ", \"exit_status\": " #status "}")

static void test_diff_covers_the_whole_result(void)
{
    static const struct {
        const char *after;
        int status;
        const char *output;
    } cases[] = {
        {HOST(20.5, 0), 0, "host: elapsed ms"},
        {HOST(30, 0), 3, "50% slower"},
        {HOST(20, 1), 3, "host error"},
        {RESULT("\"comparisons\": [{\"mismatch_count\": 1}]"), 3, "wrong output"},
        {RESULT("\"broken_promises\": [{\"affects_output\": true}]"), 3, "data race"},
        {RESULT("\"broken_promises\": [{\"affects_output\": false}]"), 0, "Nothing changed"},
        {RESULT("\"cycles\": \"300\""), 1, "\"cycles\" is a string"},
    };
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "before.json", HOST(20, 0));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_write_text(scratch, "after.json", cases[i].after);
        g_autoptr(Run) run = run_stallcast(scratch, "diff before.json after.json --fail-slower 5");
        run_expect_status(run, cases[i].status);
        expect_contains(cases[i].status == 1 ? run->err : run->out, cases[i].output);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/export/trace-slices-do-not-overlap", test_trace_slices_do_not_overlap);
    g_test_add_func("/export/avalon-symbols-divide-the-link", test_avalon_symbols_divide_the_link);
    g_test_add_func("/export/diff-covers-the-whole-result", test_diff_covers_the_whole_result);
    return g_test_run();
}
