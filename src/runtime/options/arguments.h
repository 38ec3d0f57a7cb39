/* Command-line arguments. Each @FILE before any `--` is replaced by the arguments in that file. */
#pragma once
#include "base/diag.h"

typedef struct {
    const char *text;
    SourceLocation location; /* In an @FILE; else NO_LOCATION. */
} Argument;

typedef struct {
    Argument *items;
    size_t count;
    const char **files; /* The @FILEs that were read; NULL-terminated. */
} Arguments;

/* Continues after an error, so that the caller can still find --json among the arguments. */
Arguments arguments_expand(Arena *arena, char **argv, size_t count, Diagnostics *diags);

/* Converts `path` from relative to the @FILE of `argument` to relative to the working directory. */
const char *argument_resolve_path(Arena *arena, Argument argument, const char *path);
