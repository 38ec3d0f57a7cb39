/* Turns the marks in clang's module into the tables and calls of frontend.h. */
#pragma once
#include <llvm-c/Types.h>

#include "compiler/frontend/frontend.h"
#include "compiler/frontend/marks.h"

typedef struct {
    Arena *arena;
    FrontendProgram *program;
    LLVMModuleRef module;
    LLVMContextRef context;
    Marks *marks;
    /* From a function, a global, an alloca or a parameter to a GPtrArray of its marks. */
    GHashTable *attached;
    GArray *channels; /* FrontendChannel */
    Diagnostics *diags;
} Recovery;

/* The steps, in the order in which they must run. Each returns false after adding an error. */
bool recover_marks(Recovery *recovery);
bool recover_channels(Recovery *recovery);
bool recover_kernels(Recovery *recovery);
bool recover_variables(Recovery *recovery);
bool recover_calls(Recovery *recovery);

/* The last mark of that kind on the value, or NULL. */
const Mark *recover_find_mark(const Recovery *recovery, LLVMValueRef value, MarkKind kind);

/* Returns false after adding an error. `debug_variable` describes `storage`. */
bool attribute_rules_check_variable(const Recovery *recovery, const FrontendVariable *variable,
                                    LLVMValueRef storage, LLVMValueRef debug_variable);
void attribute_rules_check_kernel(const KernelSignature *signature, Diagnostics *diags);
