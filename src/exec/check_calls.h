/* Implements the calls of HW_CHECK_FUNCTION (lower/hw.h). Private to exec/. */
#pragma once
#include <llvm-c/Types.h>

/* Defines HW_CHECK_FUNCTION, and passes the worker to it through the models that call it. Each
 * external function of `module` must be a KernelCode, and `module` must have no unused function. */
void check_calls_link(LLVMModuleRef module);
