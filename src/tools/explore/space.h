/* The design space of one source. A point is the index of each parameter's value. Points are
 * generated in rounds: all at once if the budget allows, else by a seeded search around the fastest
 * designs. */
#pragma once
#include "tools/explore/solver.h"

typedef struct {
    Arena *arena;
    ExploredSource *source;
    const Solutions *solutions;
    size_t budget, misses;
    GHashTable *seen; /* The points that have been returned, as GBytes. */
    GRand *random;
    uint32_t *point; /* The current point. */
    Diagnostics *diags;
} Space;

/* Fills the counts of `source`, and keeps them up to date. The space lives in `arena`. Returns NULL
 * after an error. */
Space *space_new(Arena *arena, ExploredSource *source, size_t budget, Diagnostics *diags);

/* Returns the next round of points, which is empty at the end, or NULL after an error. `best` lists
 * the points that have been timed, fastest first. */
GPtrArray *space_generate_round(Space *space, const GPtrArray *best, Diagnostics *diags);
