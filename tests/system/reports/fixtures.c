#include "fixtures.h"

Run *run_json(const char *directory, const char *words)
{
    Run *run = run_stallcast(directory, "%s --json", words);
    run_expect_status(run, 0);
    return run;
}

void expect_between(const Run *run, const char *path, double min, double max)
{
    g_assert_cmpfloat(json_get_number(run->json, path), >=, min);
    g_assert_cmpfloat(json_get_number(run->json, path), <=, max);
}
