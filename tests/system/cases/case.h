/* Runs one of the kernels of this directory. Each has its launch and its expectations in its
 * header.
 */
#pragma once
#include <stdint.h>

#include "support/run.h"

/* `sim FILE OPTIONS --json` in the scratch directory. It must exit with `status`. */
Run *case_simulate(const Scratch *scratch, const char *file, int status, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

double case_count_cycles(const Run *run);
/* Returns the loop of the first kernel that starts on `line`. */
json_t *case_find_loop(const Run *run, uint32_t line);
/* Returns the `count` elements of a dumped buffer. The caller frees them. */
void *case_read(const Scratch *scratch, const char *name, size_t count, size_t element_bytes);

#define expect_within_pct(value, expected, pct) \
    g_assert_cmpfloat_with_epsilon(value, expected, (expected) * (pct) / 100.0)
