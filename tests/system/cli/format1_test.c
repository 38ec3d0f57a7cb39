/* format1/ holds results that release 0.1.0 wrote for format1/sum.cl. */
#include "support/run.h"

#define FIXTURES PROJECT_ROOT "/tests/system/cli/format1"
#define DESIGN "sum.cl --board de5net --clock-mhz 200 --json"

/* The keys of `parts` and `delays_ns` depend on the design. */
static void expect_same_keys(json_t *stored, json_t *current)
{
    const char *key;
    json_t *member;
    json_object_foreach (stored, key, member)
        if (!g_str_equal(key, "parts") && !g_str_equal(key, "delays_ns"))
            expect_same_keys(member, json_get_path(current, key));
    if (json_array_size(stored) > 0)
        expect_same_keys(json_array_get(stored, 0), json_get_path(current, "0"));
}

static void test_stored_result(const char *command, const char *launch)
{
    g_autoptr(Scratch) scratch = scratch_copy(FIXTURES);
    g_autoptr(Run) current = run_stallcast(scratch, "%s " DESIGN " %s", command, launch);
    scratch_write_text(scratch, "current.json", current->out);
    g_autofree char *path = g_strdup_printf(FIXTURES "/%s.json", command);
    json_t *stored = json_load_file(path, 0, nullptr);
    g_assert_nonnull(stored);
    expect_same_keys(stored, current->json);

    g_autoptr(Run) diff = run_stallcast(scratch, "diff %s.json current.json --json", command);
    run_expect_status(diff, 0);
    g_assert_cmpfloat(json_number_value(json_get_path(diff->json, "time_before_ms")), ==,
                      json_number_value(json_object_get(stored, "time_ms")));
    /* The kernel, its loop and its accesses all have a counterpart. */
    size_t index;
    json_t *change;
    json_array_foreach (json_get_path(diff->json, "changes"), index, change)
        g_assert_true(json_is_object(json_get_path(change, "before")) &&
                      json_is_object(json_get_path(change, "after")));
    json_decref(stored);
}

static void test_sim_result(void)
{
    test_stored_result("sim", "--arg in=buf:1000:1 --arg out=buf:1 --arg n=1000 --advice none");
}

static void test_analyze_result(void)
{
    test_stored_result("analyze", "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/format1/sim", test_sim_result);
    g_test_add_func("/format1/analyze", test_analyze_result);
    return g_test_run();
}
