/* Diagnostics: located messages for the user. Libraries never print: a function that fails adds an
 * error and returns false or NULL. A message names the cause and, where possible, the remedy. */
#pragma once
#include "base/arena.h"

/* A position in a user's source file, as it is stored: before any preprocessing. */
typedef struct {
    const char *file;              /* NULL if unknown. */
    uint32_t line, column;         /* From 1; 0 if unknown. The column counts bytes. */
    uint32_t begin_byte, end_byte; /* Half-open range of file offsets; both 0 if unknown. */
} SourceLocation;

#define NO_LOCATION ((SourceLocation){})
#define LINE_LOCATION(path, line_number) ((SourceLocation){.file = (path), .line = (line_number)})

typedef enum {
    DIAG_ERROR,
    DIAG_WARNING,    /* Not modelled, or probably not what the user meant. */
    DIAG_ASSUMPTION, /* A value or a rule that the model had to choose. */
    DIAG_NOTE,       /* No effect on the result. */
} DiagLevel;

typedef struct {
    DiagLevel level;
    SourceLocation location;
    const char *text;
} Diagnostic;

typedef struct Diagnostics Diagnostics;

Diagnostics *diag_new(void);
void diag_free(Diagnostics *diags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnostics, diag_free)

/* Copies the strings. A repeat of the same text on the same line is dropped. */
void diag_add(Diagnostics *diags, DiagLevel level, SourceLocation location, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
#define diag_warn(diags, ...) diag_add(diags, DIAG_WARNING, __VA_ARGS__)
#define diag_assume(diags, ...) diag_add(diags, DIAG_ASSUMPTION, __VA_ARGS__)
/* Adds an error and returns false, for `return diag_fail(...)`. */
bool diag_fail(Diagnostics *diags, SourceLocation location, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* The same, for a function that returns a pointer. */
#define diag_fail_null(...) (diag_fail(__VA_ARGS__), nullptr)
/* Copies every diagnostic of `source`, which may be NULL. */
void diag_add_all(Diagnostics *diags, const Diagnostics *source);

size_t diag_count(const Diagnostics *diags);
const Diagnostic *diag_get_item(const Diagnostics *diags, size_t index);
bool diag_has_errors(const Diagnostics *diags);
/* "file:line: text", without the parts that are unknown. The caller frees it. */
char *diag_format(const Diagnostic *diagnostic);
