/* Lowers a kernel source for a test, and checks the invariants of lower/hw.h on the result. */
#pragma once
#include "compiler/lower/lower.h"

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    HwProgram *program;     /* NULL if lowering failed. */
    const HwKernel *kernel; /* The first. */
} Lowered;

typedef struct {
    const char *models;       /* A second source, with the bodies of library functions, or NULL. */
    const char *flipped_rule; /* A rule that takes its alternative, or NULL. */
    uint32_t flipped_line;    /* The line at which it does; 0 for all. */
} LoweredOptions;

Lowered *lowered_new_with_options(const char *source, LoweredOptions options);
Lowered *lowered_new(const char *source);
void lowered_free(Lowered *lowered);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lowered, lowered_free)

void lowered_check(const HwProgram *program);

/* Writes the text to a file that lasts as long as the arena. Returns its path. */
const char *lowered_write_source(Arena *arena, const char *text);

size_t lowered_count_ops(const HwKernel *kernel, HwOpKind kind);
const HwOp *lowered_get_op(const HwKernel *kernel, HwOpKind kind, size_t ordinal);
const HwObject *lowered_find_object(const HwKernel *kernel, const char *name); /* May be NULL. */
size_t lowered_count_instructions(const HwKernel *kernel);
/* The first message of that level that contains the text, or NULL. */
const Diagnostic *lowered_find_message(const Lowered *lowered, DiagLevel level, const char *text);
