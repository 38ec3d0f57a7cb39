/* Edits the tokens of aoc's dialect into OpenCL C that stock clang accepts and keeps whole. */
#pragma once
#include "compiler/frontend/marks.h"
#include "compiler/frontend/messages.h"
#include "compiler/frontend/tokens.h"

/* Precedes the array of an ivdep pragma, in the text that is added to its loop. */
#define IVDEP_ARRAY "__sc_array("

typedef struct {
    Arena *arena; /* Owns the tokens. */
    Tokens *tokens;
    Marks *marks;
    GString *tables; /* The arguments of marks, to follow the last token. */
    Diagnostics *diags;
    /* The latest aoc version that must accept the syntax, as in CompilerProfile.version_number.
     * UINT32_MAX if the version is unknown, and 0 if aoc has already built this source. */
    uint32_t checked_version;
    bool enables_channels, has_reassociate_pragma; /* Set by rewrite_pragmas. */
    bool failed;
} Rewrite;

#define REWRITE_FAIL(rewrite, ...) ((rewrite)->failed = !diag_fail((rewrite)->diags, __VA_ARGS__))

/* The passes, in the order in which they must run. They add any errors and set `failed`. */
void rewrite_attributes(Rewrite *rewrite);
void rewrite_pragmas(Rewrite *rewrite);
void rewrite_keywords(Rewrite *rewrite);
void rewrite_local_variables(Rewrite *rewrite);

/* Settles the calls of built-ins that clang's messages call ambiguous. False if there is none. */
bool rewrite_ambiguous_calls(Rewrite *rewrite, const GArray *messages);

/* For the passes: a new mark as an attribute, and the declaration of a mark's arguments. */
const char *rewrite_annotation(Rewrite *rewrite, const MarkRule *rule, SourceLocation location);
const char *rewrite_table(Rewrite *rewrite, uint32_t mark, const char *arguments);
