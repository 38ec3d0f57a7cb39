/* The board parameters that `calibrate` may fit. None of them affects synthesis. */
#pragma once
#include "model/board.h"

typedef enum {
    PARAMETER_LAUNCH_OVERHEAD,
    PARAMETER_CONTROLLER,
    PARAMETER_READ_LATENCY,
    PARAMETER_WRITE_ACK,
    PARAMETER_ROW_CHANGE,
    PARAMETER_WRITE_TO_READ,
    PARAMETER_READ_TO_WRITE,
    PARAMETER_ARBITRATION,
    PARAMETER_COUNT,
} ParameterId;

typedef struct {
    const char *group, *key;
    double min, max; /* Physical bounds. */
    double probe;    /* Finite-difference step: a typical difference between boards. */
    double grain;    /* Fitted values are multiples of this value. */
} Parameter;

extern const Parameter parameters[PARAMETER_COUNT];

typedef struct {
    double of[PARAMETER_COUNT];
} Values;

Values parameters_read_board(const Board *board);
/* A copy of the board, in the arena, with these values. */
Board parameters_apply(Arena *arena, const Board *board, const Values *values);
