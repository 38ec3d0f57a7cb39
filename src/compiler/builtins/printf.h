/* OpenCL C's printf, with its vector conversions. */
#pragma once
#include <glib.h>
#include <stdint.h>

typedef enum {
    PRINTF_INTEGER,
    PRINTF_FLOAT,
    PRINTF_STRING,  /* The value is a pointer to a literal. */
    PRINTF_POINTER, /* Any other pointer; never followed. */
} PrintfKind;

/* An argument as the call passed it. */
typedef struct {
    PrintfKind kind;
    uint32_t lane_bytes, lanes;
    uint32_t offset; /* The offset of the value in `values`. */
} PrintfArg;

/* Appends the text. False if the format and the arguments do not match; it then appends
 * what it can, and reads nothing that was not passed. */
bool printf_format(GString *out, const char *format, const PrintfArg *args, size_t arg_count,
                   const void *values);
