/* Checks a design's I/O channels against the board and the user's sources and sinks. */
#pragma once
#include "exec/exec.h"

/* Warns about I/O channels that aoc would refuse for `board`. */
void io_check_ports(const Design *design, const Board *board, Diagnostics *diags);

/* Refuses an IoEnd that does not suit the design, and adds the assumptions about each link. */
bool io_check(const Design *design, const Board *board, const RunOptions *options,
              Diagnostics *diags);

/* Adds the payload statistics to the result's links, and notes any unread input. */
void io_complete_result(Result *result, const Executor *executor, const RunOptions *options,
                        Diagnostics *diags);
