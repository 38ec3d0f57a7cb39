/* Finds the designs that satisfy the conditions of --where, by branch and prune: a box of parameter
 * values is halved until interval arithmetic shows that all of it, or none of it, satisfies them.
 *
 * A point is the index of each parameter's value. */
#pragma once
#include "tools/explore/exploration.h"

typedef struct Solutions Solutions;

/* The solutions live in the arena, and keep `source`. NULL if a condition cannot be evaluated
 * for some design. */
Solutions *solver_solve(Arena *arena, const ExploredSource *source, Diagnostics *diags);
/* Whether one point is a solution. False, with an error, if a condition cannot be evaluated. */
bool solver_check_point(const ExploredSource *source, const uint32_t *point, Diagnostics *diags);

/* False if the search reached its work limit, so that there may be further solutions. */
bool solutions_are_complete(const Solutions *solutions);
double solutions_get_count(const Solutions *solutions);
/* Writes the solution with this index, from 0, to `point`. */
void solutions_get_point(const Solutions *solutions, double index, uint32_t *point);
/* Writes the solution whose values have the smallest product to `point`. There must be one. */
void solutions_get_lowest_point(const Solutions *solutions, uint32_t *point);

ValueMagnitude solutions_measure_point(const Solutions *solutions, const uint32_t *point);
