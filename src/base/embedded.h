/* Files built into the program by stallcast_embed() of cmake/embed.cmake. */
#pragma once
#include <stddef.h>

/* A table of files ends with a NULL name. */
typedef struct {
    const char *name; /* Without its directory. */
    const char *data; /* Aligned to 16 bytes, and followed by a zero byte. */
    size_t bytes;
} EmbeddedFile;
