/* Estimates area and fmax, after the other passes have decided the hardware. */
#pragma once
#include "compiler/synth/circuit.h"

/* Fills DesignKernel.area, and the ram_blocks of its memories. */
void area_count_kernel(Circuit *circuit);
/* Adds the shared logic, fills Design.area, and warns of high utilization. */
void area_count_design(Arena *arena, Design *design, const Board *board, const Family *family,
                       Diagnostics *diags);
/* Returns the area of `channel` at a FIFO depth of `depth`. */
Area area_estimate_channel(const Design *design, const Family *family, const DesignChannel *channel,
                           uint32_t depth);
/* Fills Design.clock. The area must have been counted. */
void clock_predict(Arena *arena, Design *design, const Family *family);
