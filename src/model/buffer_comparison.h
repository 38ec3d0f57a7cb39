/* How far a buffer is from its reference. Counts and indices are of scalars: each lane of a vector
 * is one, and so is each byte of a struct whose fields have different types. */
#pragma once
#include <stdint.h>

typedef struct {
    const char *kernel, *argument, *path; /* Set for an --expect; else NULL. */
    double tolerance;
    uint64_t scalar_count, mismatch_count;
    uint64_t first_mismatch_index;
    long double first_actual, first_expected; /* At that index. Exact for 64-bit integers. */
    double max_error;                         /* Absolute. Infinite for a NaN against a number. */
    double max_relative_error;
    double snr_db; /* Infinite if there is no error. */
} BufferComparison;
