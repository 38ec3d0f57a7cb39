/* Searches for channel depths by running a simulation again with other depth attributes. */
#pragma once
#include "model/streams.h"
#include "runtime/simulation.h"

constexpr int DEPTHS_MAX_IO_WORDS = 1 << 20;

/* Returns the declared depths, indexed as Design.channels. */
uint32_t *depths_get_declared(Arena *arena, const Design *design);

/* In both searches, `result` is the simulation's latest, and stays valid. */

/* Returns the smallest depths with which the design finishes within 1% of its best time: lowering
 * any one of them would not. The plan has a choice for each declaration of channels between
 * kernels. The search takes a few runs per declaration, and at most some hundreds in total. */
const DepthPlan *depths_search(Arena *arena, Simulation *simulation, const Result *result);

/* Returns the smallest depths that clear a deadlock, with a choice for each declaration that must
 * change. NULL unless the result is a deadlock at a channel. */
const DepthPlan *depths_clear_deadlock(Arena *arena, Simulation *simulation, const Result *result);
