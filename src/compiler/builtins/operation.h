/* The operation that a call of a built-in performs. This module is the only one after the front end
 * that knows the names of OpenCL's built-ins; the equivalent LLVM intrinsics map to the same
 * operations. Built-ins that no stage distinguishes share an operation. The operand types are not
 * part of an operation: BUILTIN_MIN covers integers and floats, scalars and vectors. */
#pragma once
#include <llvm-c/Types.h>

#include "compiler/builtins/overload.h"

typedef enum {
    BUILTIN_NONE, /* Not a built-in or an intrinsic. */

    /* Work-item IDs. The first three take a dimension. */
    BUILTIN_GLOBAL_ID,
    BUILTIN_LOCAL_ID,
    BUILTIN_GROUP_ID,
    BUILTIN_GLOBAL_LINEAR_ID,
    BUILTIN_LOCAL_LINEAR_ID,
    /* The geometry of the NDRange. All but the last take a dimension. */
    BUILTIN_GLOBAL_OFFSET,
    BUILTIN_GLOBAL_SIZE,
    BUILTIN_LOCAL_SIZE,
    BUILTIN_GROUP_COUNT,
    BUILTIN_DIMENSION_COUNT,

    BUILTIN_BARRIER,
    BUILTIN_FENCE,
    BUILTIN_ASYNC_COPY,
    BUILTIN_PRINTF,
    BUILTIN_HINT, /* An optimizer hint, which computes nothing. */

    BUILTIN_PERMUTE_BITS,
    BUILTIN_CONVERT,
    BUILTIN_MIN,
    BUILTIN_MAX,
    BUILTIN_CLAMP,
    BUILTIN_MULTIPLY_24,
    BUILTIN_MULTIPLY_ADD_24,
    BUILTIN_MULTIPLY_WIDE, /* Needs the upper half of an integer product. */

    BUILTIN_MULTIPLY_ADD,
    BUILTIN_SIGN_BIT, /* Reads or writes only the sign bit. */
    BUILTIN_SELECT,   /* A multiplexer or a test of the floating-point class. */
    BUILTIN_COMPARE,
    BUILTIN_ROUND, /* Rounds to an integer, or manipulates the exponent. */
    BUILTIN_FRACTION,
    BUILTIN_POSITIVE_DIFFERENCE,
    BUILTIN_SCALE,
    BUILTIN_CROSS,
    BUILTIN_DOT,
    BUILTIN_MIX,
    BUILTIN_DIVIDE,
    BUILTIN_REMAINDER,
    BUILTIN_SQRT,
    BUILTIN_HYPOT,
    BUILTIN_LENGTH,
    BUILTIN_DISTANCE,
    BUILTIN_NORMALIZE,
    BUILTIN_POWER,   /* A logarithm, a product and an exponential. */
    BUILTIN_TANGENT, /* An elementary function and a division. */
    BUILTIN_OTHER,   /* An elementary function (exp, sin), or integer logic (abs). */
    BUILTIN_OPERATION_COUNT,
} BuiltinOperation;

typedef struct {
    BuiltinOperation operation;
    bool is_signed; /* For integer operands; LLVM types have no sign. */
    /* For messages only: "native_exp", "smin". For BUILTIN_NONE, the callee's symbol or "". */
    char name[OVERLOAD_NAME_BYTES];
} Builtin;

/* `value` is a call or a function; any other value, and NULL, give BUILTIN_NONE. */
Builtin builtin_classify(LLVMValueRef value);

static inline BuiltinOperation builtin_get_operation(LLVMValueRef value)
{
    return builtin_classify(value).operation;
}

static inline bool builtin_is_work_item_id(BuiltinOperation operation)
{
    return operation >= BUILTIN_GLOBAL_ID && operation <= BUILTIN_LOCAL_LINEAR_ID;
}

/* True for the IDs and for the geometry of the NDRange. */
static inline bool builtin_is_work_item_function(BuiltinOperation operation)
{
    return operation >= BUILTIN_GLOBAL_ID && operation <= BUILTIN_DIMENSION_COUNT;
}
