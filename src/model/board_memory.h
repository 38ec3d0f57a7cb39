/* Resolves the memory names of buffer_location() and -no-interleaving on a board. */
#pragma once
#include "model/board.h"
#include "model/design.h"

typedef struct {
    uint32_t memory; /* Index in Board.memories. */
    uint32_t bank;   /* From 1 if the memory has named banks; else 0. */
} MemoryLocation;

/* Returns false if the board has no memory called `name`. Names are case-sensitive. */
bool board_find_location(const Board *board, const char *name, MemoryLocation *location);
/* Returns the argument of buffer_location() that selects `location`. */
const char *board_format_location(Arena *arena, const Board *board, MemoryLocation location);
/* Returns the location of `arg`: zeros if `arg` is NULL or has no valid buffer_location. */
MemoryLocation board_locate_argument(const Board *board, const KernelArg *arg);
/* Fails if a buffer_location of `signature` names no memory of the board. */
bool board_check_locations(const Board *board, const KernelSignature *signature,
                           Diagnostics *diags);

/* Returns a mask whose bit i is set if Board.memories[i] is not interleaved. `names` are the values
 * of -no-interleaving other than "default", and `includes_default` says whether that was given. */
uint64_t board_find_non_interleaved(const Board *board, bool includes_default,
                                    const char *const *names, size_t name_count,
                                    Diagnostics *diags);

/* Returns whether `design` stripes addresses over the banks of Board.memories[memory]. */
bool design_is_interleaved(const Design *design, const Board *board, uint32_t memory);

/* Returns the rate of all banks together, in both directions if the memory is duplex. */
double board_compute_peak_mb_per_s(const BoardMemory *memory);
/* Returns the total size of all memories. */
uint64_t board_get_capacity_bytes(const Board *board);
