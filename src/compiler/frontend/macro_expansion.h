/* Macro expansion of source text. clang's output does not say which tokens an invocation produced,
 * so token_origins.c predicts them with this module. The prediction is never compiled: each caller
 * compares it with clang's tokens, so it may be wrong for rare forms such as __VA_OPT__. */
#pragma once
#include <glib.h>

/* `macros` maps a name to its MacroDirective.definition. Appends the expansion of the token or the
 * invocation at `text` to `out`, with a space after each token, and returns the end of what it
 * consumed. Stringified arguments become "". `text` is not empty, and starts with no space. */
const char *macro_expand_next(GHashTable *macros, const char *text, GString *out);
