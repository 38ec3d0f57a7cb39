/* The names of LSU kinds in reports. */
#pragma once
#include "model/design.h"

/* Returns the vendor's name for the LSU of `site`, such as "burst-coalesced cached", or NULL if the
 * site is not a memory access. */
const char *design_format_lsu_kind(Arena *arena, const DesignSite *site);
