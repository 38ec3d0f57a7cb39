/* Binds the kernels, sizes and order of a Workload's launches. */
#pragma once
#include "runtime/workload/workload_text.h"

typedef struct {
    ValueReader reader;
    const Workload *workload;
    const Board *board;
    BoundWorkload *bound;
    LaunchArg **args;    /* By launch index. */
    uint64_t free_bytes; /* Left for further buffers. */
} Binder;

/* Fills `binder->bound` with all but the values of the arguments, whose names it checks. */
bool binder_init(Binder *binder, Arena *arena, const Workload *workload, Program *program,
                 const Design *design, Diagnostics *diags);

/* Adds an error with the formatted text and the arguments that `kernel` takes. Returns false. */
bool binder_fail_listing_arguments(const Binder *binder, const KernelSignature *kernel,
                                   const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Resolves a `reference` made by launch `from`. KERNEL#N is the kernel's Nth launch, and KERNEL its
 * latest before `from`, or else its first. */
bool workload_find_launch(const BoundWorkload *bound, size_t from, const char *reference,
                          size_t *found);
