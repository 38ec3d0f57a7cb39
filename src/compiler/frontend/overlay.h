/* Shows clang the held files of a build at their own paths, through its virtual file system. */
#pragma once
#include "model/build.h"

/* The first held file with that path, or NULL. */
const InMemoryFile *overlay_find_file(const BuildOptions *options, const char *path);

/* The file for -ivfsoverlay, in a temporary directory that is removed with the arena. NULL on
 * failure. */
const char *overlay_write(Arena *arena, const BuildOptions *options, Diagnostics *diags);
