/* From a spir64 module to machine code in this process. */
#pragma once
#include <llvm-c/Types.h>

#include "exec/layout.h"

typedef struct Jit Jit;

Jit *jit_new(Diagnostics *diags);
void jit_free(Jit *jit);

/* Compiles the external functions of `module`, with the built-ins that they call. The module is
 * modified, and the caller still owns it. */
bool jit_add(Jit *jit, LLVMModuleRef module, Diagnostics *diags);
KernelCode jit_find(Jit *jit, const char *name, Diagnostics *diags);
