/* Finds, by repeated runs, the clock and FIFO depths at which real-time I/O loses no data. */
#pragma once
#include "model/streams.h"
#include "runtime/simulation.h"

/* `result` is the simulation's latest. Returns NULL if it has no real-time I/O, or has a failure
 * other than an overrun. */
const RealTime *realtime_analyze(Arena *arena, Simulation *simulation, const Result *result,
                                 Diagnostics *diags);
