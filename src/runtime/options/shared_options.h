/* The options that describe a build or a simulation, which several commands share. */
#pragma once
#include "runtime/options/option.h"

/* The sources between these two form a SourceObject, with the options between them that concern
 * only a translation unit. Other options, such as --board, apply to the whole program. */
#define BEGIN_OBJECT_OPTION "--begin-object"
#define END_OBJECT_OPTION "--end-object"

extern const OptionGroup build_options;
extern const OptionGroup aoc_flags; /* Declared with one dash; old releases of aoc used two. */
extern const OptionGroup launch_options;
extern const OptionGroup simulation_options;
extern const OptionGroup output_options; /* Every command accepts these. */
