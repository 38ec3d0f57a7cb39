/* Opens the board that --board names. */
#pragma once
#include "model/board.h"

/* `name_or_path` is a built-in board, a board file, a board_spec.xml or a hardware .aocx. */
const Board *board_open(Arena *arena, const char *name_or_path, Diagnostics *diags);
