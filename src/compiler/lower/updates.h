/* Records which stores are the second half of a read-modify-write in the source. licm may hoist the
 * load of such a pair out of its loop, and the check of an ivdep must still see the dependence. */
#pragma once
#include <llvm-c/Types.h>

/* Marks each store whose pointer is also loaded in the same innermost loop. Call it before licm. */
void updates_mark(LLVMValueRef function);
bool updates_is_marked(LLVMValueRef instruction);
