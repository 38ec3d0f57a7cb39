/* Fuzz targets: each parser as a function of a file's bytes. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;
    const char *file;                     /* The name under which the bytes are saved. */
    void (*read)(const char *path);       /* If NULL, the command reads them: */
    const char *command, *last_arguments; /* `COMMAND FILE LAST_ARGUMENTS` */
} FuzzTarget;

/* Ends with a NULL name. */
extern const FuzzTarget fuzz_targets[];

/* The file is written in `directory`. */
void fuzz_run(const FuzzTarget *target, const char *directory, const uint8_t *data, size_t bytes);
