/* The lexical form of a board file: comments, letter case and lists. */
#pragma once
#include "base/diag.h"

/* Loads `text` into `keys`, without its comments. `path` is only for messages. */
bool board_syntax_parse(GKeyFile *keys, const char *path, const char *text, Diagnostics *diags);
