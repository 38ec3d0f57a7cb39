/* The floating-point operators that implement an instruction or a built-in. Latency and area both
 * follow from this one decomposition, which is an assumption for every built-in. */
#pragma once
#include "compiler/synth/circuit.h"

typedef enum {
    FLOAT_NONE,
    FLOAT_SHARED_SQRT, /* One instance for a whole vector; the others exist per element. */
    FLOAT_ADD,
    FLOAT_MULTIPLY,
    FLOAT_DIVIDE,
    FLOAT_SQRT,
    FLOAT_FUNCTION,
    FLOAT_COMPARE,
    FLOAT_CONVERT, /* To or from an integer. */
    FLOAT_RESIZE,  /* Between precisions. */
    FLOAT_ROUND,   /* To an integral value. */
    FLOAT_OPERATOR_COUNT,
} FloatOperator;

/* In single precision. The double-precision rule and part are the next enumerators. */
typedef struct {
    const char *names[2]; /* Single and double precision. */
    Part part;
    Rule latency;
    uint8_t latency_multiple;
} FloatOperatorCost;

typedef struct {
    struct {
        uint8_t count; /* Instances, which take area. */
        uint8_t depth; /* Instances on the critical path, which take cycles. */
    } operators[FLOAT_OPERATOR_COUNT];
    bool ends_in_multiplexer;
} BuiltinDecomposition;

extern const FloatOperatorCost float_operator_costs[FLOAT_OPERATOR_COUNT];

/* Returns the operator of a cell that is exactly one, or FLOAT_NONE. */
FloatOperator cell_get_float_operator(const Cell *cell);
/* The two functions on calls apply to those without such an operator. This one returns NULL
 * for integer operands. */
const BuiltinDecomposition *cell_get_decomposition(const Cell *cell);
/* Whether the result or the first operand has double precision. */
bool cell_is_double(const Cell *cell);
/* Whether a call needs no logic: an id, a hint, a bit permutation or an integer conversion. */
bool cell_is_wiring_call(const Cell *cell);
