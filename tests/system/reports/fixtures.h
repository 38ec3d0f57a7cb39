/* The made-up reports of fixtures/rows.cl. In each, `feed` has one loop (line 6) of II 1 and
 * latency 150 that writes a channel, and `fold` reads it in a loop (line 14) of II 7 and latency
 * 12, inside another (line 12). The clock is 250 MHz. */
#pragma once
#include "support/run.h"

#define FIXTURES PROJECT_ROOT "/tests/system/reports/fixtures"

/* Runs a command with --json, which must succeed. */
Run *run_json(const char *directory, const char *words);
void expect_between(const Run *run, const char *path, double min, double max);
