/* Finds the root cause of a real-time stream's loss, among the stalls since the stream was last on
 * schedule. It follows full and empty channels to the kernel where the stall began. */
#pragma once
#include "backend/pipeline/pipeline.h"

/* The tracer lives as long as `sim`. */
StallTracer *stall_tracer_new(Sim *sim, const Channel *channel, Cycle now);
/* Call it while the stream is on schedule. */
void stall_tracer_reset(StallTracer *tracer, Cycle now);
/* Fills in the cause, kernel, location and text of `loss`. */
void stall_tracer_explain(const StallTracer *tracer, double need_cycles, Cycle now, Loss *loss);
