/* A device family: its hard blocks, resource costs and routing delays, from data/families. */
#pragma once
#include "base/diag.h"
#include "model/area.h"

typedef struct {
    const char *name;    /* "arria10" */
    const char *title;   /* "Arria 10" */
    double typical_mhz;  /* The fmax of a design on a board without [resources]. */
    bool hard_float;     /* DSP blocks add, multiply and accumulate in single precision. */
    uint32_t ram_words;  /* The depth of a RAM block at its maximum width, 40 bits. */
    bool is_area_fitted; /* The costs and delays were fitted to placed and routed designs. */
    Area costs[PART_COUNT];
    double delays_ns[DELAY_COUNT];
    /* The relative half-width of the fmax interval in an empty device, and its further extension
     * downwards and upwards in a full one. */
    double clock_spread, crowded_clock_drop, crowded_clock_rise;
} Family;

const Family *family_load(Arena *arena, const char *name, Diagnostics *diags);
