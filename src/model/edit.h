/* Source edits: transformations of the user's source that a build applies in memory, and the
 * textual patch to which they resolve. Both are plain data. */
#pragma once
#include "base/diag.h"

/* NAME, TEXT and COUNT are the members of SourceEdit. A build fails if the code at the edit's
 * location does not have the required form. */
typedef enum {
    EDIT_PRAGMA,    /* The loop gets `#pragma TEXT`, which overrides one of the same name. */
    EDIT_RESTRICT,  /* The argument NAME of the kernel TEXT becomes `restrict`. */
    EDIT_ATTRIBUTE, /* The variable NAME gets `__attribute__((TEXT))`, which overrides. */
    /* The loop splits each accumulator in the space-separated NAME into COUNT partial sums. */
    EDIT_PARTIAL_SUMS,
    /* The loop forwards its latest store to the array NAME through a variable, and gets an ivdep
     * with a safelen of COUNT, or none if that is 0. */
    EDIT_FORWARD,
    EDIT_SWAP_LOOPS,      /* Interchanges the loop with the loop that is its whole body. */
    EDIT_BUFFER_LOCATION, /* The argument NAME, as KERNEL.ARGUMENT, gets buffer_location("TEXT"). */
    /* The loop updates a variable instead of the one element of the array NAME that it stores. */
    EDIT_ACCUMULATE,
} EditKind;

typedef struct {
    EditKind kind;
    /* The loop or variable in the unedited source. Column 0 selects the line's first. */
    SourceLocation location;
    const char *name, *text;
    uint32_t count;
} SourceEdit;

/* Replaces the bytes [begin_byte, end_byte) of a user's file by `text`. */
typedef struct {
    const char *file;
    uint32_t begin_byte, end_byte;
    const char *text;
} SourceReplacement;

/* The effect of a build's edits. Applying it to the files gives the source that was compiled. */
typedef struct {
    const SourceReplacement *replacements; /* Disjoint, and sorted by offset in a file. */
    size_t replacement_count;
    const char *summary; /* The edits as instructions for a user; "" if there are none. */
} SourcePatch;
