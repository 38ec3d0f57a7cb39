/* Ranking of designs by time and area: the Pareto front, recommendations and pruning. */
#pragma once
#include "tools/explore/exploration.h"

/* Sorts `designs`, which are Exploreds, into `exploration`, and sets their ranks and marks. A
 * design that has not been timed yet counts as rejected. */
void rank_designs(Arena *arena, const GPtrArray *designs, Exploration *exploration);

/* Returns a ranked design that rules out `design`, which is only built, or NULL. A design that is
 * ruled out can be neither recommended nor on the Pareto front. */
const ExploredDesign *rank_find_better(const Exploration *exploration,
                                       const ExploredDesign *design);

bool rank_is_smaller(const ExploredDesign *a, const ExploredDesign *b);
