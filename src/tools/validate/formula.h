/* The estimate that needs no simulator: max(P + (L-1) II, bytes / bandwidth). */
#pragma once
#include "model/result.h"

/* Uses the run's true trip counts and bytes, and the board's peak bandwidth. A task's loops
 * follow each other and an NDRange kernel's overlap; of a nest, the busiest loop counts. Kernels
 * that ran together share the bandwidth. Launch overhead is excluded. */
double formula_predict_ms(const Result *result);
