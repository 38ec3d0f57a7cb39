/* Pairs of widths to try, and the words that docs/link.md says they put on a link. */
#pragma once
#include "support/run.h"

typedef struct {
    uint32_t sample_bits, link_bits;
    const char *scheme;
} Pair;

/* Typical pairs, the extremes, and some drawn from a fixed seed. Of Pair. */
GArray *pairs_list(void);

/* Writes the adapters into `directory`. Returns the sample rate that `link` predicts. */
double pair_emit(Pair pair, const char *directory, const char *name, double link_rate,
                 double clock_mhz);

/* Samples lie `sample_bytes` apart, and the words take whole bytes. */
GByteArray *pair_words(Pair pair, const uint8_t *samples, size_t sample_bytes, size_t count);

static inline bool get_bit(const uint8_t *bytes, size_t index)
{
    return bytes[index / 8] >> index % 8 & 1;
}
