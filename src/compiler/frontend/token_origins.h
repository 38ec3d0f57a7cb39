/* Aligns preprocessed tokens with the text of the user's files. */
#pragma once
#include "compiler/frontend/source_text.h"

/* Sets the location and the file of each token and pragma, and Pragma.written_text. If the tokens
 * of a macro invocation cannot be told from those after it, all get the rest of the line. */
void token_origins_assign(Tokens *tokens, const SourceText *source);
