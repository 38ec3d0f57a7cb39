/* Runs kernels of the form `kernel void NAME(global const int *in, global int *out, int n)` on a
 * simulated device. */
#pragma once
#include "lowered.h"

constexpr int RUNNER_ELEMENT_COUNT = 4096; /* In each of the two buffers. */

typedef struct {
    Lowered lowered; /* `lowered.arena` owns the runner. */
    const char *source;
    struct Program *program;
    const Design *design;
} Runner;

/* Builds `source` once, for any number of runs. */
Runner *runner_new(Arena *arena, const char *source);
/* Asserts that the kernel of that index runs without a fault, and that `out` equals `expected`. */
void runner_expect_output(const Runner *runner, size_t kernel_index, const int *in, int n,
                          const int *expected);
