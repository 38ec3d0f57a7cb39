/* Reads the simulator's counters into a Result. */
#pragma once
#include "backend/pipeline/pipeline.h"

/* Fills in the job's result and its own bottleneck, up to the engine's cycle `end`. */
void report_job(KernelJob *job, Cycle end);

/* As BackendOps.take_result. */
Result *report_run(Sim *sim, bool is_final, Diagnostics *diags);

/* Describes `wait`, the job's largest stall, or computation if `wait` is NULL. */
Bottleneck bottleneck_describe(const KernelJob *job, const Wait *wait);
/* When all kernels wait for each other, the latency of their channel cycle limits them. If most of
 * it is that of global memory, this replaces `bottleneck`. */
void bottleneck_find_round_trip(const Sim *sim, Bottleneck *bottleneck);
