#include "compiler/synth/decomposition.h"

// clang-format off
const FloatOperatorCost float_operator_costs[] = {
    [FLOAT_SHARED_SQRT] = {{}, PART_FLOAT_SQRT, RULE_FLOAT_SQRT_LATENCY, 1},
    [FLOAT_ADD] = {{"float add", "double add"}, PART_FLOAT_ADD, RULE_FLOAT_ADD_LATENCY, 1},
    [FLOAT_MULTIPLY] = {{"float multiply", "double multiply"}, PART_FLOAT_MULTIPLY,
                        RULE_FLOAT_MULTIPLY_LATENCY, 1},
    [FLOAT_DIVIDE] = {{"float divide", "double divide"}, PART_FLOAT_DIVIDE,
                      RULE_FLOAT_DIVIDE_LATENCY, 1},
    [FLOAT_SQRT] = {{}, PART_FLOAT_SQRT, RULE_FLOAT_SQRT_LATENCY, 1},
    [FLOAT_FUNCTION] = {{}, PART_FLOAT_FUNCTION, RULE_FLOAT_FUNCTION_LATENCY, 1},
    [FLOAT_COMPARE] = {{"float compare", "double compare"}, PART_FLOAT_COMPARE,
                       RULE_FLOAT_COMPARE_LATENCY, 1},
    [FLOAT_CONVERT] = {{"conversion", "conversion"}, PART_FLOAT_CONVERT,
                       RULE_FLOAT_CONVERT_LATENCY, 1},
    [FLOAT_RESIZE] = {{"conversion", "conversion"}, PART_FLOAT_COMPARE,
                      RULE_FLOAT_COMPARE_LATENCY, 1},
    /* A converter's shifter and mask, without its normalization stages. */
    [FLOAT_ROUND] = {{}, PART_FLOAT_CONVERT, RULE_FLOAT_COMPARE_LATENCY, 2},
};

/* The additions that reduce a vector have a depth of 2 whatever its length. */
static const BuiltinDecomposition decompositions[BUILTIN_OPERATION_COUNT] = {
    [BUILTIN_SELECT] = {{}, true},
    [BUILTIN_MIN] = {{[FLOAT_COMPARE] = {1, 1}}, true},
    [BUILTIN_MAX] = {{[FLOAT_COMPARE] = {1, 1}}, true},
    [BUILTIN_COMPARE] = {{[FLOAT_COMPARE] = {1, 1}}, true},
    [BUILTIN_CLAMP] = {{[FLOAT_COMPARE] = {2, 2}}, true},
    [BUILTIN_ROUND] = {{[FLOAT_ROUND] = {1, 1}}, true},
    [BUILTIN_FRACTION] = {{[FLOAT_ADD] = {1, 1}, [FLOAT_ROUND] = {1, 1}}, true},
    [BUILTIN_POSITIVE_DIFFERENCE] = {{[FLOAT_ADD] = {1, 1}}, true},
    [BUILTIN_SCALE] = {{[FLOAT_MULTIPLY] = {1, 1}}, false},
    [BUILTIN_CROSS] = {{[FLOAT_ADD] = {1, 1}, [FLOAT_MULTIPLY] = {2, 1}}, false},
    [BUILTIN_DOT] = {{[FLOAT_ADD] = {1, 2}, [FLOAT_MULTIPLY] = {1, 1}}, false},
    [BUILTIN_MIX] = {{[FLOAT_ADD] = {2, 2}, [FLOAT_MULTIPLY] = {1, 1}}, false},
    [BUILTIN_DIVIDE] = {{[FLOAT_DIVIDE] = {1, 1}}, false},
    [BUILTIN_REMAINDER] = {{[FLOAT_ADD] = {2, 1}, [FLOAT_MULTIPLY] = {2, 2},
                            [FLOAT_DIVIDE] = {1, 1}}, false},
    [BUILTIN_SQRT] = {{[FLOAT_SQRT] = {1, 1}}, false},
    [BUILTIN_HYPOT] = {{[FLOAT_ADD] = {1, 2}, [FLOAT_MULTIPLY] = {2, 1},
                        [FLOAT_SQRT] = {1, 1}}, false},
    [BUILTIN_LENGTH] = {{[FLOAT_ADD] = {1, 2}, [FLOAT_MULTIPLY] = {1, 1},
                         [FLOAT_SHARED_SQRT] = {1, 1}}, false},
    [BUILTIN_DISTANCE] = {{[FLOAT_ADD] = {2, 2}, [FLOAT_MULTIPLY] = {1, 1},
                           [FLOAT_SHARED_SQRT] = {1, 1}}, false},
    [BUILTIN_NORMALIZE] = {{[FLOAT_ADD] = {1, 2}, [FLOAT_MULTIPLY] = {2, 2},
                            [FLOAT_SHARED_SQRT] = {1, 1}}, false},
    [BUILTIN_POWER] = {{[FLOAT_MULTIPLY] = {1, 1}, [FLOAT_FUNCTION] = {2, 2}}, false},
    [BUILTIN_TANGENT] = {{[FLOAT_DIVIDE] = {1, 1}, [FLOAT_FUNCTION] = {1, 1}}, false},
    [BUILTIN_OTHER] = {{[FLOAT_FUNCTION] = {1, 1}}, false},
};
// clang-format on

FloatOperator cell_get_float_operator(const Cell *cell)
{
    LLVMValueRef value = cell->value;
    LLVMOpcode opcode = lir_get_opcode(value);
    if (opcode == LLVMFMul || cell->kind == CELL_PRODUCT)
        return FLOAT_MULTIPLY;
    if (opcode == LLVMFAdd || opcode == LLVMFSub || cell->builtin == BUILTIN_MULTIPLY_ADD)
        return FLOAT_ADD;
    if (opcode == LLVMFDiv || opcode == LLVMFRem)
        return FLOAT_DIVIDE;
    if (opcode == LLVMFCmp)
        return FLOAT_COMPARE;
    if (cell->builtin != BUILTIN_CONVERT && (!LLVMIsACastInst(value) || opcode == LLVMBitCast))
        return FLOAT_NONE;
    LLVMValueRef source = LLVMGetOperand(value, 0);
    if (value_is_float(value) != value_is_float(source))
        return FLOAT_CONVERT;
    bool resizes =
        value_is_float(value) && value_get_scalar_type(value) != value_get_scalar_type(source);
    return resizes ? FLOAT_RESIZE : FLOAT_NONE;
}

bool cell_is_wiring_call(const Cell *cell)
{
    return LLVMGetNumArgOperands(cell->value) == 0 ||
           builtin_is_work_item_function(cell->builtin) || cell->builtin == BUILTIN_HINT ||
           cell->builtin == BUILTIN_PERMUTE_BITS || cell->builtin == BUILTIN_CONVERT;
}

const BuiltinDecomposition *cell_get_decomposition(const Cell *cell)
{
    BuiltinOperation operation = cell->builtin == BUILTIN_NONE ? BUILTIN_OTHER : cell->builtin;
    return value_is_float(LLVMGetOperand(cell->value, 0)) ? &decompositions[operation] : NULL;
}

bool cell_is_double(const Cell *cell)
{
    return value_is_double(cell->value) || value_is_double(LLVMGetOperand(cell->value, 0));
}
