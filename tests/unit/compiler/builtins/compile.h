/* OpenCL C to a spir64 module, for tests that look at the IR. */
#pragma once
#include <llvm-c/Core.h>

/* Runs clang for spir64, with the options that are given after the default ones. The caller frees
 * the output. */
char *capture_clang_output(const char *source, const char *options);

/* The module belongs to the context. */
LLVMModuleRef compile_source(LLVMContextRef context, const char *source);

void run_passes(LLVMModuleRef module, const char *passes);
const char *value_name(LLVMValueRef value);
