/* Collects changes to preprocessed tokens, and resolves them to replacements in the user's files. A
 * change inside a macro expansion replaces the invocation by its edited expansion. */
#pragma once
#include "compiler/frontend/source_text.h"

typedef struct {
    Arena *arena;
    const Tokens *tokens;
    GArray *splices;      /* Private. */
    GArray *replacements; /* SourceReplacement */
    GString *summary;     /* Receives the changes as instructions for the user. */
} Editor;

Editor editor_create(Arena *arena, const Tokens *tokens, GString *summary);

/* Each line break in `text` gets the file's line end and the indentation of the line of `token`, or
 * of `statement`. Texts at one position keep the order of the calls. The pragmas that precede a
 * token lie before what is inserted before it, and after what is inserted after its predecessor. */
void editor_insert_before(Editor *editor, const Token *token, const char *text);
void editor_insert_after(Editor *editor, const Token *token, const Token *statement,
                         const char *text);
void editor_replace(Editor *editor, const Token *begin, const Token *end, const char *text);
/* `pragma` must be a directive. */
void editor_replace_pragma(Editor *editor, const Pragma *pragma, const char *text);

/* Fills editor->replacements, sorted by file and offset. Returns false after adding an error. */
bool editor_resolve(Editor *editor, Diagnostics *diags);

/* Returns the tokens [begin, end) as the user wrote them, with macro invocations unexpanded. */
const char *editor_get_spelling(const Editor *editor, const Token *begin, const Token *end);
/* Whether `token` is on the line of `location`, and not before its column. */
bool editor_is_at(const Token *token, SourceLocation location);
/* Returns the keyword of the first `for` or `while` loop at `location`, or NULL. */
Token *editor_find_loop(const Editor *editor, SourceLocation location);
