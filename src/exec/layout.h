/* The memory layout of a running kernel's arguments and arrays, and its native code. */
#pragma once
#include "compiler/builtins/printf.h"
#include "exec/exec.h"

typedef struct Worker Worker;
typedef struct CheckerPlan CheckerPlan;
typedef void (*KernelCode)(Worker *worker);

constexpr int STORAGE_ALIGNMENT_BYTES = 64;
/* A shifted array is a window that slides through storage this many times its size. */
constexpr int WINDOW_SPANS = 3;

typedef struct {
    PrintfArg *args;
    size_t arg_count;
} PrintfCall;

typedef struct {
    const Native *native;
    const HwKernel *hw;
    const DesignKernel *design;
    const EventMap *events;

    uint64_t *value_offsets; /* The offset in KernelRun.values of each by-value argument. */
    uint64_t value_bytes;
    /* Offsets in Worker.storage (private) or WorkGroup.storage (local). */
    uint64_t *object_offsets;
    uint64_t private_bytes, local_bytes;
    bool may_suspend; /* If false, a work-item is a plain call, without its own stack. */
    bool uses_channels, allow_out_of_bounds_reads;
    const CheckerPlan *checker_plan; /* NULL if no access needs the dependence checker. */

    /* Once compiled. */
    const char *symbol; /* The name of `code`. */
    KernelCode code;
    uint64_t stack_bytes;
    PrintfCall *printf_calls;   /* Indexed like HwKernel.ops. */
    SourceLocation *divisions;  /* The divisions whose divisor may be zero. */
    SourceLocation *block_ends; /* For each block that ends in `unreachable`. */
} KernelLayout;

struct Native {
    Arena *arena;
    const HwProgram *program;
    const Design *design;
    KernelLayout *layouts; /* Indexed like Design.kernels. */
    bool check_assertions;
    GMutex lock; /* Guards the members below, the arena and the LLVM context. */
    struct Jit *jit;
};

/* Compiles, in one module, the kernels of `layouts` that have no code yet. */
bool native_compile(Native *native, KernelLayout *const *layouts, size_t count, Diagnostics *diags);

static inline uint64_t storage_align(uint64_t bytes)
{
    return (bytes + STORAGE_ALIGNMENT_BYTES - 1) & ~(uint64_t)(STORAGE_ALIGNMENT_BYTES - 1);
}
