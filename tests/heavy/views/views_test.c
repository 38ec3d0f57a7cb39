/* The pages in headless Chromium, and the waveform in GTKWave's converter. */
#include <string.h>

#include "render/html.h"
#include "support/run.h"

#define EXAMPLES "'" PROJECT_ROOT "/examples'"
#define HOSTILE "<img src=x onerror=alert(1)>"

constexpr int MAX_HTML_BYTES = 5000000;

typedef struct {
    const char *name, *arguments, *drawn;
} View;

static const View views[] = {
    {"sim", "sim @" EXAMPLES "/channel_pipeline.args", "the next iteration waits 5 cycles"},
    {"hostile", "sim '" HOSTILE ".cl' --arg a=buf:4", "// &lt;/script&gt;&lt;img"},
    {"analyze", "analyze @" EXAMPLES "/matrix_product.args", "burst-coalesced</td>"},
    {"long", "sim @" EXAMPLES "/matrix_product.args -DN=2048 --simd 1 --sample --no-ideal",
     "share of cycles</text>"},
    {"estimate",
     "estimate '" PROJECT_ROOT "/tests/system/reports/fixtures/19' --trips feed.B1=64 "
     "--trips fold.B1=1 --trips fold.B3=64",
     "fold.B3</td>"},
    {"formula", "estimate '" PROJECT_ROOT "/tests/system/reports/fixtures/19'",
     "trip counts needed</h1>"},
    {"explore", "explore @" EXAMPLES "/vector_add.args", "class=\"front\""},
    {"validate", "validate table.csv @" EXAMPLES "/vector_add.args", "measured, ms</text>"},
    {"clock", "clock " EXAMPLES "/clock/crossing", "limited by a clock crossing</h1>"},
    {"run",
     "run -- '" BUILD_DIRECTORY "/tests/host_run_test' host '" PROJECT_ROOT
     "/tests/system/host/version1.aocx'",
     "Launches over time"},
};

/* What the scripts drew, without the data and the scripts themselves. */
static char *draw(const Scratch *scratch)
{
    g_autoptr(Run) run = run_program(
        scratch,
        "chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
        "--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile --enable-logging=stderr "
        "--dump-dom 'file://%s/page.html'",
        scratch);
    run_expect_status(run, 0);
    /* The page's policy forbids every request, and the console would show the attempt. */
    g_assert_null(strstr(run->err, "CONSOLE"));
    expect_contains(run->out, "default-src 'none'");
    return g_strndup(run->out, (size_t)(strstr(run->out, "</main>") - run->out));
}

static void test_view(const void *data)
{
    const View *view = data;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "table.csv", "X,time_ms\n1,0.3\n2,0.2\n3,4\n");
    scratch_write_text(scratch, HOSTILE ".cl",
                       "kernel void k(global int *a) { a[4] = 1; } // </script>" HOSTILE "\n");
    const char *rest = strchr(view->arguments, ' ');
    run_free(run_stallcast(scratch, "%.*s --html page.html%s", (int)(rest - view->arguments),
                           view->arguments, rest));
    size_t bytes = 0;
    g_free(scratch_read(scratch, "page.html", &bytes));
    g_assert_cmpuint(bytes, <, MAX_HTML_BYTES);
    g_autofree char *drawn = draw(scratch);
    expect_contains(drawn, view->drawn);
    g_assert_false(g_regex_match_simple("<img[^>]*>[^\"]*<|undefined|NaN", drawn, 0, 0));
}

/* A sweep's result with each design repeated, and a script that sorts its table. */
static void test_large_sweep(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = run_stallcast(scratch, "explore @" EXAMPLES "/vector_add.args --json");
    json_t *designs = json_get_path(run->json, "designs");
    for (size_t i = 0; json_array_size(designs) < 5000; i++)
        json_array_append(designs, json_array_get(designs, i));
    char *result = json_dumps(run->json, 0);
    g_autofree char *document = render_html("explore", result, NULL);
    free(result);
    g_assert_cmpuint(strlen(document), <, MAX_HTML_BYTES);
    scratch_write_text(scratch, "page.html", document);
    scratch_edit(
        scratch, "page.html", "</body>",
        "<script>addEventListener('load', () => { const b = "
        "document.querySelector('#ranking button'); b.click(); b.click(); });</script></body>");
    g_autofree char *drawn = draw(scratch);
    expect_contains(drawn, "200 of 5,000 rows");
    expect_contains(drawn, "aria-sort=\"descending\"");
}

static void test_gtkwave(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    run_free(run_stallcast(scratch,
                           "sim @" EXAMPLES "/channel_pipeline.args --vcd w.vcd --window :2000"));
    g_autoptr(Run) run = run_program(scratch, "sh -c 'vcd2fst w.vcd w.fst && fst2vcd w.fst'");
    run_expect_status(run, 0);
    expect_contains(run->out, "write1_raw_line11_stall");
    expect_contains(run->out, "b00000000000000000000000000010000 "); /* A channel is full. */
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        g_autofree char *name = g_strdup_printf("/views/page/%s", views[i].name);
        g_test_add_data_func(name, &views[i], test_view);
    }
    g_test_add_func("/views/large-sweep", test_large_sweep);
    g_test_add_func("/views/gtkwave", test_gtkwave);
    return g_test_run();
}
