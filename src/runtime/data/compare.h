/* Compares output buffers with references. */
#pragma once
#include "model/buffer_comparison.h"
#include "runtime/workload/workload.h"

/* A scalar matches if |actual - expected| <= tolerance * max(|expected|, min_magnitude), or if both
 * are NaN. The fourth lane of a vector of three is ignored. */
BufferComparison compare_buffers(const ValueType *type, const void *actual, const void *expected,
                                 uint64_t bytes, double tolerance, double min_magnitude);

/* After a run in which all work was executed, returns one entry for each of
 * `bound->expectations`. */
const BufferComparison *compare_expectations(Arena *arena, const BoundWorkload *bound,
                                             double tolerance);
