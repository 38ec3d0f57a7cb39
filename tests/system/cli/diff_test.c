/* `stallcast diff`. */
#include "support/run.h"

#define CLEAR "    for (int i = 0; i < 500; i++)\n        b[i] = 0;\n"
#define COPY "    for (int i = 0; i < 4000; i++)\n        b[i] = a[i];\n}\n"
#define LAUNCH " --arg a=buf:4000 --arg b=buf:4000 --clock-mhz 200 --no-ideal"

static void store(const Scratch *scratch, const char *name, const char *source,
                  const char *arguments)
{
    scratch_write_text(scratch, "k.cl", source);
    g_autoptr(Run) run = run_stallcast(scratch, "%s k.cl --json", arguments);
    scratch_write_text(scratch, name, run->out);
}

/* The fast version has restrict, starts lower, and has a new loop where the old one stood. */
static Scratch *store_pair(void)
{
    Scratch *scratch = scratch_new();
    store(scratch, "slow.json", "\nkernel void k(global int *a, global int *b) {\n" COPY,
          "sim" LAUNCH);
    store(scratch, "fast.json",
          "\nkernel void k(global int *restrict a, global int *restrict b) {\n" CLEAR COPY,
          "sim" LAUNCH);
    return scratch;
}

static json_t *find_change(const Run *run, const char *what)
{
    json_t *change;
    size_t i;
    json_array_foreach (json_get_path(run->json, "changes"), i, change)
        if (g_str_equal(json_get_text(change, "what"), what))
            return change;
    g_error("no change of %s in %s", what, run->out);
}

static void test_moved_lines(void)
{
    g_autoptr(Scratch) scratch = store_pair();
    g_autoptr(Run) run = run_stallcast(scratch, "diff slow.json fast.json --json");
    json_t *ii = find_change(run, "ii");
    g_assert_cmpfloat(json_get_number(ii, "before.line"), ==, 3);
    g_assert_cmpfloat(json_get_number(ii, "after.line"), ==, 5);
    g_assert_cmpfloat(json_get_number(ii, "after.value"), ==, 1);
    expect_contains(json_get_text(ii, "why"), "restrict");
    g_assert_cmpfloat(json_get_number(find_change(run, "loop"), "after.line"), ==, 3);
    find_change(run, "alms");
    g_autoptr(Run) text = run_stallcast(scratch, "diff slow.json fast.json");
    expect_max_100_columns(text->out);
    expect_contains(text->out, "times as fast");
    g_autoptr(Run) same = run_stallcast(scratch, "diff fast.json fast.json --json");
    g_assert_cmpuint(json_array_size(json_get_path(same->json, "changes")), ==, 0);
}

static void expect_diff(const Scratch *scratch, const char *arguments, int status, const char *part)
{
    g_autoptr(Run) run = run_stallcast(scratch, "diff %s", arguments);
    run_expect_status(run, status);
    expect_contains(status == 1 || status == 2 ? run->err : run->out, part);
}

static void test_check(void)
{
    g_autoptr(Scratch) scratch = store_pair();
    store(scratch, "fault.json", "kernel void k(global int *a, global int *b) { b[4000] = *a; }",
          "sim" LAUNCH);
    store(scratch, "design.json", "kernel void k(global int *a) { *a = 1; }", "analyze");
    expect_diff(scratch, "slow.json fast.json --fail-slower 0", 0, "as fast");
    expect_diff(scratch, "fast.json fast.json --fail-slower 0", 0, "Nothing changed");
    expect_diff(scratch, "fast.json slow.json --fail-slower 5%", 3, "slower");
    expect_diff(scratch, "fast.json slow.json --fail-slower 1e6", 0, "slower");
    expect_diff(scratch, "fast.json fault.json --fail-slower 5", 3, "fault");
    expect_diff(scratch, "fast.json design.json", 0, "unknown");
    expect_diff(scratch, "fast.json design.json --fail-slower 5", 1, "design.json has none");
}

static void test_files(void)
{
    g_autoptr(Scratch) scratch = store_pair();
    scratch_edit(scratch, "fast.json", "{\n  \"schema\"", "\xef\xbb\xbf{\n  \"schema\"");
    scratch_edit(scratch, "fast.json", "\n", "\r\n");
    scratch_write_text(scratch, "cut.json", "{\n\"schema\": 1,");
    scratch_write_text(scratch, "later.json", "{\"schema\": 2}");
    scratch_write_text(scratch, "odd.json",
                       "{\"status\": \"ok\", \"kernels\": [1, {\"sites\": [2]}]}");
    expect_diff(scratch, "slow.json fast.json", 0, "as fast");
    expect_diff(scratch, "slow.json odd.json", 0, "unknown");
    expect_diff(scratch, "slow.json cut.json", 1, "cut.json:2");
    expect_diff(scratch, "slow.json later.json", 1, "later stallcast");
    expect_diff(scratch, "slow.json", 2, "two results");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/diff/moved-lines", test_moved_lines);
    g_test_add_func("/diff/check", test_check);
    g_test_add_func("/diff/files", test_files);
    return g_test_run();
}
