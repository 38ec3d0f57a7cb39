/* Decides when each submitted launch starts, and when one that never returns is left running. */
#pragma once
#include "backend/pipeline/pipeline.h"

/* Starts the launches that are due. Returns whether the run continues. `*next_start` becomes the
 * engine cycle in which the overhead of a further launch ends, or NEVER. */
bool launches_start_due(Sim *sim, Cycle *next_start, Diagnostics *diags);

/* Returns whether a launch that the host waits for is running. */
bool launches_has_running(const Sim *sim);

/* At quiescence: ends the wait for kernels that never return, if all other work is done. `end` is
 * the reported cycle in which the design was last active. */
bool launches_leave_endless(Sim *sim, Cycle end, Diagnostics *diags);

/* As BackendOps.submit. */
void launches_submit(Sim *sim, const Launch *launch, EventStream *stream);
/* Records the job's result, and stops the engine after this cycle. */
void job_finish(KernelJob *job, Cycle now);
