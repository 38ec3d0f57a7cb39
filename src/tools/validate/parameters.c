#include "tools/validate/parameters.h"

/* The controller's bounds are those of DDR3-800 and DDR4-3600 at a quarter rate. */
const Parameter parameters[PARAMETER_COUNT] = {
    [PARAMETER_LAUNCH_OVERHEAD] = {"board", "launch_overhead_ms", 0, 5, 0.5, 0.0001},
    [PARAMETER_CONTROLLER] = {"memory", "controller_mhz", 100, 450, -40, 0.1},
    [PARAMETER_READ_LATENCY] = {"dram", "read_latency_ns", 30, 2000, 100, 0.1},
    [PARAMETER_WRITE_ACK] = {"dram", "write_ack_ns", 10, 2000, 100, 0.1},
    [PARAMETER_ROW_CHANGE] = {"dram", "row_change_ns", 15, 120, 20, 0.1},
    [PARAMETER_WRITE_TO_READ] = {"dram", "write_to_read_ns", 0, 120, 20, 0.1},
    [PARAMETER_READ_TO_WRITE] = {"dram", "read_to_write_ns", 0, 120, 20, 0.1},
    [PARAMETER_ARBITRATION] = {"interconnect", "handover_cycles", 0, 16, 3, 1},
};

Values parameters_read_board(const Board *board)
{
    const BoardMemory *memory = &board->memories[0];
    return (Values){{
        [PARAMETER_LAUNCH_OVERHEAD] = board->launch_overhead_ms,
        [PARAMETER_CONTROLLER] = memory->controller_mhz,
        [PARAMETER_READ_LATENCY] = memory->dram.read_latency_ns,
        [PARAMETER_WRITE_ACK] = memory->dram.write_ack_ns,
        [PARAMETER_ROW_CHANGE] = memory->dram.row_change_ns,
        [PARAMETER_WRITE_TO_READ] = memory->dram.write_to_read_ns,
        [PARAMETER_READ_TO_WRITE] = memory->dram.read_to_write_ns,
        [PARAMETER_ARBITRATION] = board->interconnect.arbitration_cycles,
    }};
}

Board parameters_apply(Arena *arena, const Board *board, const Values *values)
{
    Board copy = *board;
    copy.memories = arena_copy(arena, board->memories, board->memory_count, sizeof(BoardMemory));
    BoardMemory *memory = &copy.memories[0];
    copy.launch_overhead_ms = values->of[PARAMETER_LAUNCH_OVERHEAD];
    memory->peak_mb_per_s *= values->of[PARAMETER_CONTROLLER] / memory->controller_mhz;
    memory->controller_mhz = values->of[PARAMETER_CONTROLLER];
    memory->dram.read_latency_ns = values->of[PARAMETER_READ_LATENCY];
    memory->dram.write_ack_ns = values->of[PARAMETER_WRITE_ACK];
    memory->dram.row_change_ns = values->of[PARAMETER_ROW_CHANGE];
    memory->dram.write_to_read_ns = values->of[PARAMETER_WRITE_TO_READ];
    memory->dram.read_to_write_ns = values->of[PARAMETER_READ_TO_WRITE];
    copy.interconnect.arbitration_cycles = (uint32_t)values->of[PARAMETER_ARBITRATION];
    return copy;
}
