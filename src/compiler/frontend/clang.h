/* One run of clang's compiler proper, within limits of time and size. It touches no file: the
 * source goes in through standard input. Most of a short run is spent loading clang's libraries, so
 * a process can be started before its input is known. */
#pragma once
#include "base/diag.h"

/* Where a process finds the `header` of clang_start. */
#define CLANG_HEADER_PATH "/dev/fd/3"

typedef struct Clang Clang;

/* `arguments` follow those that set the language, and end with NULL. `header` may be NULL. */
Clang *clang_start(const char *const *arguments, const char *header, Diagnostics *diags);
void clang_free(Clang *clang); /* Ends the process if it still runs. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Clang, clang_free)

typedef enum {
    CLANG_ACCEPTED,
    CLANG_REJECTED, /* The messages give the reason. */
    CLANG_STOPPED,  /* By a limit or a crash; an error was added at `location`. */
} ClangOutcome;

/* Writes `input` and waits for the exit, once. Appends the standard output and standard error. */
ClangOutcome clang_finish(Clang *clang, const GString *input, GString *output, GString *messages,
                          SourceLocation location, Diagnostics *diags);
