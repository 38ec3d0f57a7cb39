/* Finds the buffer arguments that a global access can reach. Private to exec/. */
#pragma once
#include "compiler/lower/hw.h"

/* Bit i stands for argument i. Arguments from the 63rd on share one bit. */
typedef uint64_t ArgumentSet;

constexpr int LAST_ARGUMENT_BIT = 62;
/* A pointer that was loaded, read from a channel or cast from an integer: any buffer. */
constexpr int UNKNOWN_POINTER_BIT = 63;

static inline ArgumentSet argument_set_from_index(size_t arg_index)
{
    return UINT64_C(1) << MIN(arg_index, (size_t)LAST_ARGUMENT_BIT);
}

/* Empty unless `op` accesses global memory. */
ArgumentSet provenance_find_arguments(const HwKernel *hw, const HwOp *op);
