/* Which floating-point operations the hardware may reorder. See frontend_may_reassociate. */
#pragma once
#include <llvm-c/Types.h>

#include "model/build.h"

/* Replaces clang's `reassoc` flags, with which LLVM would change computed values. */
void reassociation_mark_exceptions(LLVMModuleRef module, const BuildOptions *options);
