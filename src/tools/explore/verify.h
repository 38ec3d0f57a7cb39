/* Verification of the outputs of designs.
 *
 * The designs of one source that get the same inputs form a group. The reference is its least
 * parallel design that runs without a failure. A design whose output does not match that of the
 * reference is rejected, unless --expect names the outputs that matter; then it is only marked. */
#pragma once
#include "tools/explore/exploration.h"

/* Extends `design->group`, the digest of its inputs, by its source and by the values of the
 * parameters of --changes-output. */
void verify_assign_group(Arena *arena, ExploredDesign *design);

/* Gives each ExploredDesign the current reference of its group, and compares their digests. */
void verify_designs(Arena *arena, const GPtrArray *designs);

/* Whether the outputs of `design` are unknown, and a run may still give them. */
bool verify_needs_execution(const ExploredDesign *design);
/* Whether only STEP_COMPARE can decide if `design` matches its reference. */
bool verify_needs_comparison(const ExploredDesign *design);
void verify_take_comparison(Arena *arena, ExploredDesign *design, const Evaluation *evaluation);

/* At the end: marks outputs that differ between sources, and warns of what was not verified. */
void verify_finish(Arena *arena, const Exploration *exploration, Diagnostics *diags);
