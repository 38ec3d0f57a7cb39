/* Properties of a built design that `explore` needs besides its timing and area. */
#pragma once
#include "tools/explore/exploration.h"

typedef struct {
    Arena *arena;
    const SimulationRequest *request; /* With the design parameters that are not macros. */
    Settings macros;
    Simulation *simulation;
    const Launch *launches; /* From simulation_resolve_launches. */
    size_t launch_count;    /* 0 if the source has only autorun kernels. */
} BuiltDesign;

DesignFacts facts_collect(const BuiltDesign *built);
/* Returns the definition of a macro or a design parameter of the BuiltDesign `context`, or NULL. */
const char *facts_get_macro(const void *context, const char *name);
/* Returns the definition of each macro that `text` uses, directly or through other macros. */
Settings facts_list_macros(const BuiltDesign *built, const char *text);
/* Appends those definitions to `key`. */
void facts_append_macros(const BuiltDesign *built, const char *text, GString *key);
