/* The Variant for each step of a design, and the transfer of each Evaluation into the design. */
#pragma once
#include "tools/explore/inspection.h"

/* If `design->values` is NULL, the variant is the unchanged source. */
Variant sweep_make_variant(Arena *arena, const ExploredDesign *design, Step step);
/* `evaluation` must live as long as `arena`. */
void sweep_record_build(Arena *arena, ExploredDesign *design, const Evaluation *evaluation);
void sweep_record_run(Arena *arena, ExploredDesign *design, const Evaluation *evaluation);
