/* Error statistics of predictions against measurements. */
#pragma once
#include "tools/validate/validation.h"

typedef struct {
    double predicted, measured;
} Pair;

/* Omits the pairs that have no error_pct. Percentiles interpolate between neighbours. The rank
 * correlation is Spearman's, with ties at their mean rank. If several rows tie for the minimum
 * prediction, the regret is their mean regret. */
Errors errors_compute(const Pair *pairs, size_t count);
