/* Compiles source text in a temporary directory, and inspects the result. */
#pragma once
#include <llvm-c/Core.h>

#include "compiler/frontend/frontend.h"

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    BuildOptions options;
    const Board *board;
    const CompilerProfile *compiler;
    FrontendProgram *program; /* NULL if it was refused. */
    const char *directory;    /* The working directory until compiled_free. */
} Compiled;

Compiled *compiled_new(void);
void compiled_free(Compiled *compiled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compiled, compiled_free)

/* `bytes` may be -1 for a string. */
void compiled_write(const char *name, const char *text, gssize bytes);
/* Compiles the file, or the options' sources if NULL. A module must pass LLVM's verifier. */
void compiled_run(Compiled *compiled, const char *path);
/* Compiles the text as k.cl. */
void compiled_try(Compiled *compiled, const char *text);
/* The same, and there must be no diagnostic at all. */
FrontendProgram *compiled_clean(Compiled *compiled, const char *text);

/* Asserts that there is a diagnostic of the level whose formatted text matches the glob pattern. */
void compiled_expect(const Compiled *compiled, DiagLevel level, const char *pattern);

GPtrArray *compiled_list_instructions(const Compiled *compiled);
/* The module's calls of that kind, in order. */
GPtrArray *compiled_calls(const Compiled *compiled, FrontendCall kind);
/* Lets LLVM inline and fold all it can. */
void compiled_optimise(const Compiled *compiled);
/* Asserts that the integer expression, after the statements in a kernel, has that value. */
void compiled_expect_value(Compiled *compiled, const char *declarations, const char *statements,
                           const char *expression, int64_t expected);
