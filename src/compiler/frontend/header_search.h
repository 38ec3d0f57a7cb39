/* The paths whose existence decides what #include and __has_include find. */
#pragma once
#include "compiler/frontend/source_text.h"

/* Adds to the set `searched` each path at which a header may have been looked for, whether it
 * exists or not. `files` lists the files that were read, and receives those that __has_include
 * found. The strings live in source->arena. */
void header_search_list_paths(const SourceText *source, const BuildOptions *options,
                              GPtrArray *files, GHashTable *searched);
