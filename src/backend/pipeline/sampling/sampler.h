/* Sampling: times some windows of a long run in detail, and extrapolates over the rest. */
#pragma once
#include "backend/pipeline/pipeline.h"

constexpr int SAMPLER_STEP_CYCLES = 4096;

typedef struct Sampler Sampler;

/* Returns NULL, with a note, if the design must be timed in full. */
Sampler *sampler_new(Sim *sim, Diagnostics *diags);

/* Call it every SAMPLER_STEP_CYCLES. It may take work out of the launches and add to
 * skipped_cycles. */
void sampler_step(Sampler *sampler);
