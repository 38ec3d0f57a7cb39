#include "system/host/scenario.h"

char *scenario_format_command(const char *name)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    return g_strdup_printf("'%s' host %s", program, name);
}

static void test_scenario(const void *data)
{
    const Scenario *scenario = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *command = scenario_format_command(scenario->name);
    g_autoptr(Run) run =
        run_stallcast(scratch, "run --result result.json %s -- %s", scenario->options, command);
    run_expect_status(run, scenario->expected_status);
    g_autofree char *text = scratch_read(scratch, "result.json", NULL);
    json_t *result = json_loads(text, 0, NULL);
    scenario->check(&(ScenarioResult){scratch, run, result});
    json_decref(result);
}

int scenarios_run(int argc, char **argv, const Scenario *scenarios, size_t count,
                  void (*add_tests)(void))
{
    if (argc == 3 && g_str_equal(argv[1], "host")) {
        for (size_t i = 0; i < count; i++)
            if (g_str_equal(argv[2], scenarios[i].name))
                scenarios[i].run_host();
        return 0;
    }
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < count; i++)
        g_test_add_data_func(scenarios[i].name, &scenarios[i], test_scenario);
    if (add_tests)
        add_tests();
    return g_test_run();
}
