/* Real reports of every generation, against the values that two other readers found in them. */
#include "support/run.h"
#include "vendor/aoc_report.h"

#define REPORTS PROJECT_ROOT "/../shared/aoc-reports"

static double get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static const char *get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void check_loop(const AocKernel *kernel, const AocLoop *loop, const json_t *expected)
{
    bool is_garbage = json_is_true(json_object_get(expected, "ii_is_garbage"));
    g_assert_cmpstr(kernel->name, ==, get_text(expected, "kernel"));
    g_assert_cmpstr(loop->header->name, ==, get_text(expected, "block"));
    g_assert_cmpstr(loop->location.file, ==, get_text(expected, "file"));
    g_assert_cmpfloat(loop->location.line, ==, get_number(expected, "line"));
    if (json_is_number(json_object_get(expected, "depth")))
        g_assert_cmpfloat(loop->depth, ==, get_number(expected, "depth"));
    g_assert_cmpstr(loop->ii_text, ==, get_text(expected, "ii_text"));
    g_assert_cmpint(loop->has_invalid_ii, ==, is_garbage);
    g_assert_cmpint(loop->pipelined, ==,
                    !is_garbage && json_is_true(json_object_get(expected, "pipelined")));
    g_assert_cmpfloat(loop->ii_cycles, ==, is_garbage ? 0 : get_number(expected, "ii"));
    g_assert_cmpfloat(loop->header->latency_cycles, ==, get_number(expected, "latency"));
    g_assert_cmpfloat(loop->speculated, ==, get_number(expected, "speculated_iterations"));
    g_assert_cmpfloat((double)loop->trip_count, ==, get_number(expected, "trip_count"));
}

static void check_kernels(const AocReport *report, const json_t *expected)
{
    static const char *const kinds[] = {
        [AOC_TASK] = "Single work-item", [AOC_NDRANGE] = "NDRange", [AOC_COMPONENT] = "component"};
    const json_t *kernels = json_object_get(expected, "kernels"),
                 *loops = json_object_get(expected, "loops");
    double sites[SITE_PRINTF + 1] = {0};
    size_t loop_count = 0;
    g_assert_cmpuint(report->kernels->len, ==, json_array_size(kernels));
    for (guint i = 0; i < report->kernels->len; i++) {
        const AocKernel *kernel = report->kernels->pdata[i];
        const json_t *row = json_array_get(kernels, i);
        g_assert_cmpstr(kernel->name, ==, get_text(row, "name"));
        if (get_text(row, "type"))
            g_assert_cmpstr(kinds[kernel->kind], ==, get_text(row, "type"));
        g_assert_cmpint(kernel->is_autorun, ==, json_is_true(json_object_get(row, "autorun")));
        for (size_t k = 0, next = 0; k < json_array_size(loops); k++)
            if (g_str_equal(get_text(json_array_get(loops, k), "kernel"), kernel->name)) {
                g_assert_cmpuint(next, <, kernel->loops->len);
                check_loop(kernel, kernel->loops->pdata[next++], json_array_get(loops, k));
            }
        loop_count += kernel->loops->len;
        for (guint k = 0; k < kernel->blocks->len; k++) {
            const GPtrArray *accesses = ((AocBlock *)kernel->blocks->pdata[k])->accesses;
            for (guint a = 0; a < accesses->len; a++)
                sites[((AocAccess *)accesses->pdata[a])->site.kind]++;
        }
    }
    g_assert_cmpuint(loop_count, ==, json_array_size(loops));
    g_assert_cmpfloat(sites[SITE_GLOBAL_LOAD], ==, get_number(expected, "global_loads"));
    g_assert_cmpfloat(sites[SITE_GLOBAL_STORE], ==, get_number(expected, "global_stores"));
    g_assert_cmpfloat(sites[SITE_GLOBAL_ATOMIC], ==, get_number(expected, "global_atomics"));
}

static void check_report(const char *path, const json_t *expected)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    g_test_message("%s", path);
    const AocReport *report = aoc_report_read(arena, path, diags);
    g_assert_nonnull(report);
    g_assert_cmpstr(report->version, ==, get_text(expected, "compiler_version"));
    g_assert_cmpstr(report->device, ==, get_text(expected, "device"));
    check_kernels(report, expected);
    g_assert_cmpfloat((double)report->eliminated_loops, ==,
                      get_number(expected, "rows_without_hardware_loop"));
    g_assert_cmpfloat(report->channels->len, ==, get_number(expected, "channels"));
    g_assert_cmpfloat(report->fmax_mhz, ==, get_number(expected, "fitted_fmax_mhz"));
    const json_t *area = json_object_get(expected, "area_total");
    g_assert_cmpuint(report->area.count, ==, json_array_size(area));
    for (size_t i = 0; i < report->area.count; i++)
        g_assert_cmpfloat(report->area.total[i], ==, json_number_value(json_array_get(area, i)));
}

static void test_published(void)
{
    json_t *all = json_load_file(REPORTS "/expected.json", 0, NULL), *expected;
    if (!all) {
        g_test_skip("the published reports are not in ../shared");
        return;
    }
    const char *name;
    json_object_foreach (all, name, expected) {
        g_autofree char *directory = g_build_filename(REPORTS, name, NULL);
        g_autofree char *script = g_build_filename(directory, "reports/lib/report_data.js", NULL);
        check_report(directory, expected);
        if (g_file_test(script, G_FILE_TEST_EXISTS))
            check_report(script, expected); /* Naming the script reads the JavaScript copies. */
    }
    json_decref(all);
}

/* The report's source requires groups of 64,64,1 and has 16 SIMD lanes. */
static void test_simd_group(void)
{
    if (!g_file_test(REPORTS "/18.1-matmul-ndrange", G_FILE_TEST_IS_DIR)) {
        g_test_skip("the published reports are not in ../shared");
        return;
    }
    static const char line[] = "18.1-matmul-ndrange --global 1024,1024 --trips matrixMult.B2=16";
    g_autoptr(Run) right = run_stallcast(REPORTS, "estimate %s --local 64,64", line);
    run_expect_status(right, 0);
    g_autoptr(Run) wrong = run_stallcast(REPORTS, "estimate %s --local 4,64", line);
    run_expect_status(wrong, 1);
    expect_contains(wrong->err, "64,64,1");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/reports/published", test_published);
    g_test_add_func("/reports/simd-group", test_simd_group);
    return g_test_run();
}
