/* Simulates a kernel given as text. */
#pragma once
#include <stdint.h>

#include "support/run.h"

/* `sim k.cl OPTIONS --json` in the scratch directory. It must exit with `status`. */
Run *kernel_simulate(const Scratch *scratch, const char *source, int status, const char *format,
                     ...) G_GNUC_PRINTF(4, 5);

/* Returns the `count` ints that `--dump out=out.bin` wrote. The caller frees them. */
int32_t *kernel_read_output(const Scratch *scratch, size_t count);

/* Asserts that a string of the JSON array `list`, such as "warnings", contains `part`. */
void expect_listed(const Run *run, const char *list, const char *part);
