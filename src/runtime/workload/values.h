/* Values and buffers of any OpenCL type, made from text or from files. A struct is only bytes. */
#pragma once
#include "base/expr.h"
#include "model/launch.h"

/* The context for parsing a value and reporting errors. */
typedef struct {
    Arena *arena;
    Macros macros;
    Diagnostics *diags;
    const char *subject; /* Errors start with this: "argument n of vadd". */
} ValueReader;

typedef struct {
    Buffer buffer; /* First, so that a launch's Buffer leads back here. */
    ValueType type;
    const char *npy_shape; /* The shape of its .npy source file, or NULL. */
} HostBuffer;

/* Adds an error about the reader's subject, and returns false. */
bool value_fail(const ValueReader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool value_read_integer(const ValueReader *reader, const char *text, int64_t min, int64_t max,
                        int64_t *value);
/* Returns type->bytes bytes, from one number for each lane, or one for all of them. NULL on
 * failure. */
const void *value_read(const ValueReader *reader, const ValueType *type, const char *text);

/* The buffers below live in the reader's arena, and are refused above `max_bytes`. */

/* Parses "COUNT[:FILL]". A `random` fill depends on the seed and the type alone. */
HostBuffer *buffer_generate(const ValueReader *reader, const ValueType *type, const char *text,
                            uint64_t seed, uint64_t max_bytes);
/* Reads a data file. */
HostBuffer *buffer_load(const ValueReader *reader, const ValueType *type, const char *path,
                        uint64_t max_bytes);
