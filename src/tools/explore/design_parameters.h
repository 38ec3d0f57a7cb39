/* The default design parameters: the work-group size, SIMD width and compute units of the NDRange
 * kernel that runs longest, or else the unroll factors of the hottest inner loops. */
#pragma once
#include "tools/explore/facts.h"

/* Fills `source->parameters` and `source->choice`. `result` is NULL without a successful run. */
void parameters_choose(const BuiltDesign *built, const Result *result, ExploredSource *source);

/* Returns false for a SIMD width that does not divide the work-group size of `point`. */
bool parameters_are_legal(const ExploredSource *source, const uint32_t *point);
/* Returns the mask of the parameters on which parameters_are_legal depends. */
uint64_t parameters_get_coupled(const ExploredSource *source);
