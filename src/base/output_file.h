/* The overwrite policy for every file that a command writes for the user. An output replaces only
 * an empty file, or a file of the same kind that stallcast wrote. */
#pragma once
#include "base/file.h"

typedef enum {
    /* Recognised by a signature in the contents. */
    OUTPUT_HTML,
    OUTPUT_RESULT, /* The JSON of a command. */
    OUTPUT_TRACE,
    OUTPUT_VCD,
    OUTPUT_PROGRAM,      /* The .aocx, .aoco or .aocr of `compile`. */
    OUTPUT_BOARD,        /* The board file of `calibrate`. */
    OUTPUT_DESIGN_TABLE, /* A sweep's designs.csv. */
    /* These formats have no field for a signature, so output_write sets an extended attribute. */
    OUTPUT_NPY,
    OUTPUT_TEXT_DATA,
    OUTPUT_RAW, /* Also replaces binary data of no recognised format. */
    /* Generated text that users edit. Replaces only an empty file. */
    OUTPUT_SOURCE,
} OutputKind;

/* Returns whether an output of `kind` may and can be written to `path`, and otherwise adds an
 * error. Changes nothing: call it before a long run. */
bool output_check(const char *path, OutputKind kind, Diagnostics *diags);

/* Calls output_check, and then file_write. */
bool output_write(const char *path, OutputKind kind, const void *data, size_t bytes,
                  Diagnostics *diags);
