/* Tests in which the test program starts itself, under `stallcast run`, as the host. */
#pragma once
#include "system/host/host.h"

typedef struct Scenario Scenario;

/* The result of a scenario. */
typedef struct {
    const Scratch *scratch; /* The working directory. */
    const Run *run;
    json_t *result; /* The file of --result. */
} ScenarioResult;

struct Scenario {
    const char *name;    /* The test's path. */
    const char *options; /* For `run`. */
    void (*run_host)(void);
    int expected_status;
    void (*check)(const ScenarioResult *outcome);
};

/* For main: acts as one scenario's host, or else runs a test for each scenario, and those that
 * `add_tests` adds, which may be NULL. */
int scenarios_run(int argc, char **argv, const Scenario *scenarios, size_t count,
                  void (*add_tests)(void));
/* The quoted command line of the host of the scenario with this name. The caller frees it. */
char *scenario_format_command(const char *name);
