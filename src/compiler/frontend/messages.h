/* Converts clang's messages to diagnostics about the user's own text. */
#pragma once
#include "model/build.h"

typedef struct {
    DiagLevel level;
    SourceLocation location; /* NO_LOCATION unless in a user's file. */
    const char *text;
    const char *before_caret; /* The start of the line as clang saw it, or NULL. */
    bool is_from_werror;
} Message;

/* The errors and warnings, as an array of Message that lives in the arena. */
GArray *messages_parse(Arena *arena, const char *printed);

/* Applies -w and -Werror, and replaces the warnings that aoc's compiler does not give by default by
 * diagnostics of our own. False if a warning has become an error. */
bool messages_apply_options(GArray *messages, const BuildOptions *options, Diagnostics *diags);

/* Adds the messages to `diags`, each error with its line of source. A message with no location gets
 * `fallback`. */
void messages_report(const GArray *messages, SourceLocation fallback, Diagnostics *diags);
