/* The diagnostics of a finished sweep. */
#pragma once
#include "tools/explore/exploration.h"

/* Adds an error for a source of which no design can be built, a warning for a parameter without
 * effect, and the assumptions and warnings of the best designs. */
void sweep_add_diagnostics(Arena *arena, const Exploration *exploration, Diagnostics *diags);
