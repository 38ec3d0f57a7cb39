/* Writes a set of generated files into a directory. */
#pragma once
#include "base/file.h"
#include "clients/commands/call.h"

/* The user may have edited an earlier file. So unless `replaces`, a file that differs is an error
 * that names `remedy`, and then none is written. */
bool emit_files(Call *call, const char *directory, const TextFile *files, bool replaces,
                const char *remedy);
