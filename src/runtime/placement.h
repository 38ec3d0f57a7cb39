/* The allocation of buffers in a board's global memories. */
#pragma once
#include "model/launch.h"

typedef struct {
    const Board *board;
    const Design *design;
    GArray *spans; /* The allocated ranges. The owner of the Placement unrefs the array. */
} Placement;

Placement placement_make(const Board *board, const Design *design);
/* Gives `buffer` an address in the memory that `arg` accesses, unless it has one there. */
bool placement_allocate(Placement *placement, const KernelArg *arg, Buffer *buffer,
                        Diagnostics *diags);
void placement_release(Placement *placement, const Buffer *buffer);
/* Converts a host's bank flag to a Buffer.bank. As in Intel's runtime, banks past the last wrap
 * around. Returns 0, with a warning, if the flag has no effect. `arg` and `diags` may be NULL. */
uint32_t placement_wrap_bank(const Placement *placement, const KernelArg *arg, uint32_t bank,
                             Diagnostics *diags);
