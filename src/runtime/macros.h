/* Builds one design of a sweep or a table, with its design parameters as macros, such that a
 * parameter named `row` or `num_compute_units` cannot break the source.
 *
 * A name in capitals is always defined. Any other is defined only if the source does not
 * compile without it, or tests it in a conditional directive. Every parameter can be used in the
 * launch's expressions. An empty value leaves its macro undefined. */
#pragma once
#include "runtime/simulation.h"

/* As simulation_new, with a copy of the request that lives in the arena. `noun` is what a message
 * calls a parameter: "column". */
Simulation *macros_build(Arena *arena, SimulationRequest *request, Settings parameters,
                         const char *noun, Diagnostics *diags);
