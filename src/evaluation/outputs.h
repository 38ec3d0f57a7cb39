/* Digests and comparisons of the outputs of a simulation that executed all its work: its buffers,
 * the data that its I/O channels sent, and the text of printf. */
#pragma once
#include "runtime/simulation.h"

typedef struct {
    const Simulation *simulation;
    const Result *result;
    const Workload *workload;
    bool includes_expected; /* Otherwise a buffer of --expect is compared only with its file. */
} RunOutputs;

typedef enum {
    FROM_BUFFER,
    FROM_IO_CHANNEL,
    FROM_PRINTF,
} OutputOrigin;

typedef struct {
    const char *name;
    uint64_t digest;
    OutputOrigin origin;
    uint64_t bytes;
    bool is_written; /* The design stores to it. */
    bool is_integer;
    bool is_exact; /* A different digest is certainly a mismatch. */
} OutputDigest;

typedef struct {
    OutputDigest *items;
    size_t count;
} OutputDigests;

typedef struct {
    bool is_mismatch; /* Otherwise any difference is within the tolerance, or only of order. */
    const char *text; /* NULL if the values are equal. */
} OutputDifference;

OutputDigests outputs_compute_digests(Arena *arena, RunOutputs run);
/* Returns the element of `digests` that has this name, or NULL. */
const OutputDigest *outputs_find_digest(OutputDigests digests, const char *name);

/* Describes the first buffer that does not match its --expect file. Returns NULL if all match. */
const char *outputs_check_expectations(Arena *arena, RunOutputs run);

/* Returns the first mismatch between two designs with the same inputs, else the first difference.
 * With `reorders_sums`, only a change of size, or of an integer by more than 1% and by more than 1,
 * is a mismatch: floats have no bound, since the original order may be the inaccurate one. */
OutputDifference outputs_compare(Arena *arena, RunOutputs actual, RunOutputs expected,
                                 bool reorders_sums);
