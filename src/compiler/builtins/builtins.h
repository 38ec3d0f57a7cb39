/* OpenCL C's built-in library, as spir64 bitcode that is built into the program. */
#pragma once
#include <llvm-c/Types.h>

#include "base/diag.h"

typedef enum {
    /* The functions that take a pointer or only move lanes: vload, vstore, atomics, async copies,
     * prefetch, sincos and its like, shuffles. Linked before lowering, so that their accesses are
     * seen. Their bodies may call barrier, the work-item functions and the built-ins of the other
     * set. */
    BUILTINS_MEMORY,
    /* The rest, which are pure. Linked after synthesis, so that `exp` stays one operator. Their
     * bodies may call the functions of builtins_get_host_functions. */
    BUILTINS_VALUE,
} BuiltinSet;

/* Gives a body to each function of the set that the spir64 module declares. The work-item
 * functions, barriers, fences and printf are in neither set. */
bool builtins_link(LLVMModuleRef module, BuiltinSet set, Diagnostics *diags);

typedef struct {
    const char *name;
    void (*address)(void);
} HostFunction;

/* Every function of this process that native code may need: those that the library calls, and those
 * that LLVM's code generator calls itself (memcpy, fmodf, half conversions, 128-bit division). */
const HostFunction *builtins_get_host_functions(size_t *count);
