/* Real builds, against the values that another reader found in them. */

#include "support/run.h"

#define QUARTUS PROJECT_ROOT "/../shared/quartus"

static void expect_same(json_t *actual, const char *key, const json_t *expected,
                        const char *expected_key)
{
    const json_t *actual_value = json_get_path(actual, key),
                 *expected_value = json_object_get(expected, expected_key);
    if (json_is_number(expected_value)) {
        g_assert_cmpfloat_with_epsilon(json_get_number(actual, key),
                                       json_number_value(expected_value), 0.001);
    } else if (expected_value) {
        g_assert_cmpstr(json_string_value(actual_value), ==, json_string_value(expected_value));
        g_assert_cmpint(json_is_null(actual_value), ==, json_is_null(expected_value));
    }
}

static json_t *find_element(json_t *list, const char *key, const char *name)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (g_str_equal(json_get_text(json_array_get(list, i), key), name))
            return json_array_get(list, i);
    g_error("no %s is %s", key, name);
}

static void check_clocks(json_t *actual, const json_t *expected)
{
    json_t *slacks = json_object_get(expected, "worst_setup_slack_ns"), *value;
    const char *name;
    json_object_foreach (slacks, name, value)
        expect_same(find_element(json_get_path(actual, "clocks"), "name", name), "setup_slack_ns",
                    slacks, name);
    json_object_foreach (json_object_get(expected, "fmax_per_clock"), name, value) {
        expect_same(find_element(json_get_path(actual, "clocks"), "name", name), "fmax_mhz", value,
                    "fmax_mhz");
        expect_same(find_element(json_get_path(actual, "clocks"), "name", name),
                    "restricted_fmax_mhz", value, "restricted_fmax_mhz");
    }
    size_t i;
    json_array_foreach (json_object_get(expected, "final_failing_clocks"), i, value)
        find_element(json_get_path(actual, "failing_clocks"), "name",
                     json_get_text(value, "clock"));
}

static void check_paths(json_t *actual, const json_t *expected)
{
    static const char *const keys[] = {"worst_setup_path", "worst_hold_path"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (json_is_object(json_object_get(expected, keys[i])))
            expect_same(json_get_path(actual, keys[i]), "slack_ns",
                        json_object_get(expected, keys[i]), "slack_ns");
    json_t *crossings = json_get_path(actual, "failing_crossings"), *pair;
    size_t i, count = 0;
    json_array_foreach (json_object_get(expected, "failing_cross_clock_pairs"), i, pair) {
        if (!g_str_equal(json_get_text(pair, "analysis"), "setup"))
            continue;
        find_element(crossings, "from_clock", json_get_text(pair, "launch_clock"));
        find_element(crossings, "to_clock", json_get_text(pair, "latch_clock"));
        count++;
    }
    g_assert_cmpuint(json_array_size(crossings), ==, count);
}

static void check_retunes(json_t *actual, const json_t *expected)
{
    static const char *const keys[] = {"period_ns", "setup_slack_ns", "adjusted_period_ns",
                                       "kernel_fmax_mhz", "pll_mhz"};
    json_t *rounds = json_object_get(expected, "log_pll_iterations"), *round;
    g_assert_cmpuint(json_array_size(json_get_path(actual, "retunes")), ==,
                     json_array_size(rounds));
    size_t i;
    json_array_foreach (rounds, i, round)
        for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
            expect_same(json_array_get(json_get_path(actual, "retunes"), i), keys[k], round,
                        keys[k]);
}

static void test_published(void)
{
    static const char *const keys[] = {"tool_version", "device", "kernel_clock",
                                       "unconstrained_clocks"};
    json_t *all = json_load_file(QUARTUS "/expected.json", 0, NULL), *expected;
    if (!all) {
        g_test_skip("the published builds are not in ../shared");
        return;
    }
    const char *name;
    json_object_foreach (json_get_path(all, "timing"), name, expected) {
        g_autoptr(Run) run = run_stallcast(QUARTUS "/timing", "clock %s --json", name);
        run_expect_status(run, 0);
        for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
            expect_same(run->json, keys[k], expected, keys[k]);
        const json_t *built = json_object_get(expected, "acl_quartus_report");
        expect_same(run->json, "actual_mhz", built, "actual_clock_mhz");
        check_clocks(run->json, expected);
        check_paths(run->json, expected);
        check_retunes(run->json, expected);
        /* None of the OpenCL builds lists a setup path, and none is slowed by a crossing. */
        g_assert_cmpstr(json_get_text(run->json, "verdict"), ==,
                        json_is_object(built) ? "undetermined" : "not_opencl");
        g_autoptr(Run) text = run_stallcast(QUARTUS "/timing", "clock %s", name);
        run_expect_status(text, 0);
    }
    json_decref(all);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/clock/published", test_published);
    return g_test_run();
}
