/* The preprocessor's input: the predefined macros, the -D options and an #include for each path. */
#pragma once
#include "model/board.h"
#include "model/build.h"
#include "model/compiler_profile.h"

/* `board` and `compiler` may be NULL, which leaves their macros undefined. */
bool root_file_write(GString *text, const BuildOptions *options, const Board *board,
                     const CompilerProfile *compiler, const char *const *paths, size_t path_count,
                     Diagnostics *diags);
