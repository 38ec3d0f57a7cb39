/* The program behind `make accuracy`, on a project of one table. */

#include "support/run.h"

/* Whether it succeeded. */
static bool run_generator(const char *directory, const char *mode, const char *data)
{
    const char *arguments[] = {BUILD_DIRECTORY "/bin/accuracy-page", mode, data, NULL};
    g_autofree char *out = NULL, *err = NULL;
    int status;
    g_assert_true(g_spawn_sync(directory, (char **)arguments, NULL, 0, NULL, NULL, &out, &err,
                               &status, NULL));
    g_test_message("%s%s", out, err);
    return status == 0;
}

static void test_document(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", "kernel void k(global int *out) { out[0] = N; }\n");
    /* A launch of 1000 ms hides the kernel, so the errors are 25%, 100% and 0. */
    scratch_write_text(scratch, "data/t.csv",
                       "N,time_ms,fmax_mhz\n1,800,200\n2,500,200\n3,1000,200\n");
    scratch_write_text(scratch, "validation/introduction.md", "# Accuracy\n");
    scratch_write_text(scratch, "validation/tables.ini",
                       "[source lab]\ntitle = Lab\ncredit = Measured in a test.\n"
                       "[table test_fixture]\nsource = lab\nfile = t.csv\nfitted = ROW == 1\n"
                       "launch = k.cl --arg out=buf:1 --launch-overhead-ms 1000\n"
                       "target_mean_pct = 45\ntarget_regret_pct = 500\n"
                       "quick = --pick 3\nquick_mean_pct = 40\n");
    scratch_write_text(scratch, "validation/by_hand.ini",
                       "[table external]\nsource = lab\nfitted = 0\nrows = 5\ntable_rows = 9\n"
                       "failed_rows = 1\nclock = predicted\nmean_pct = 12.5\n");
    g_assert_true(run_generator(scratch, "write", "data"));
    g_autofree char *document = scratch_read(scratch, "docs/accuracy.md", NULL);
    expect_contains(document, "| test_fixture | 3 | measured | 41.7% | 25.0% (1) | 50.0% (2) |");
    expect_contains(document, "mean \u2264 45%: **missed**; regret \u2264 500%: met");
    expect_contains(document, "| external \u2020 | 5 of 9, **1 failed** | predicted | 12.5% |");
    expect_contains(document, "Measured in a test.");
    expect_contains(document, "(plots/test_fixture-time_ms.svg)");
    g_autofree char *plot = scratch_read(scratch, "docs/plots/test_fixture-time_ms.svg", NULL);
    g_auto(GStrv) marks = g_strsplit(plot, "<circle", 0);
    g_assert_cmpuint(g_strv_length(marks) - 1, ==, 3 + 2); /* With the legend's. */

    g_assert_false(run_generator(scratch, "guard", "data"));

    scratch_write_text(scratch, "k.cl", "not run again\n");
    scratch_write_text(scratch, "validation/reports.md", "## Reports\n");
    g_assert_true(run_generator(scratch, "keep", "data"));
    g_autofree char *kept = scratch_read(scratch, "docs/accuracy.md", NULL);
    expect_contains(kept, "| test_fixture | 3 | measured | 41.7% |");
    expect_contains(kept, "\n## Reports\n");
    g_assert_false(run_generator(scratch, "write", "no-data"));
}

static void test_picks(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl",
                       "kernel void k(global int *restrict out) {\n"
                       "  for (int i = 0; i < N * 1000; i++) out[i] = i; }\n");
    /* The model favours small N, but the board the largest. */
    scratch_write_text(scratch, "data/t.csv", "N,time_ms\n4,2\n1,5\n2,3\n3,4\n");
    scratch_write_text(scratch, "validation/introduction.md", "# Accuracy\n");
    scratch_write_text(scratch, "validation/by_hand.ini", "");
    scratch_write_text(scratch, "validation/tables.ini",
                       "[source lab]\ntitle = Lab\ncredit = Measured in a test.\n"
                       "[table test_picks]\nsource = lab\nfile = t.csv\nfitted = 0\n"
                       "launch = k.cl --arg out=buf:4000\ntarget_picks_pct = 10\n");
    g_assert_true(run_generator(scratch, "write", "data"));
    g_autofree char *document = scratch_read(scratch, "docs/accuracy.md", NULL);
    expect_contains(document, "| test_picks | 4 | predicted | row 2: ");
    expect_contains(document, ", 4.00 | 2.00 | 50.0% | best of three \u2264 10%: **missed** |");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/page/page", test_document);
    g_test_add_func("/page/picks", test_picks);
    return g_test_run();
}
