/* Bounds the length of basic blocks. LLVM's instruction selection and scheduling take time that is
 * quadratic in it, and unrolling makes blocks of thousands of instructions. */
#pragma once
#include <llvm-c/Types.h>

/* Runs after the last pass that could merge blocks. */
void split_long_blocks(LLVMModuleRef module);
