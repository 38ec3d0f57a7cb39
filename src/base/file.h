/* Reading and writing a user's files. */
#pragma once
#include <stdio.h>

#include "base/diag.h"

/* A generated file. A list of these ends with a NULL name. */
typedef struct {
    const char *name;
    const char *text; /* NULL if there is nothing to write. */
} TextFile;

/* Returns the contents of a regular file, mapped read-only. The caller unrefs them. */
GBytes *file_read(const char *path, Diagnostics *diags);
/* Until this is called with NULL, each file_read of this thread adds a g_strdup of its path. */
void file_list_reads(GPtrArray *paths);

/* Writes a temporary file and renames it, so that a failure leaves the old file intact. A symbolic
 * link is followed, and a device or a pipe is written directly. */
bool file_write(const char *path, const void *data, size_t bytes, Diagnostics *diags);
/* Returns whether file_write is expected to succeed. Changes nothing. */
bool file_check_writable(const char *path, Diagnostics *diags);

/* A file that is too long to keep in memory. It has no name until it is published, so a run that
 * ends early leaves nothing behind. */
typedef struct {
    FILE *stream;
    const char *path;
    bool is_direct; /* The path is a device or a pipe. */
} AtomicFile;

AtomicFile *atomic_file_open(Arena *arena, const char *path, Diagnostics *diags);
bool atomic_file_publish(AtomicFile *atomic_file, Diagnostics *diags);

/* Returns whether both paths name one regular file, by any link or spelling. It may not exist. */
bool file_is_same(const char *first, const char *second);
