/* OpenCL's scalar types as bit patterns: inputs that are worth trying, and how far results differ.
 */
#pragma once
#include <glib.h>
#include <stdint.h>

typedef struct {
    const char *name;
    unsigned bytes;
    bool is_signed;
    int fraction_bits; /* 0 for an integer. */
} NumberType;

constexpr int NUMBER_TYPE_COUNT = 11;
constexpr int NUMBER_EDGE_COUNT = 32;

/* The integers, then half, float and double. */
extern const NumberType number_types[NUMBER_TYPE_COUNT];

const NumberType *number_type(const char *name);
const NumberType *number_integer_like(const NumberType *type, bool is_signed);

uint64_t number_load(const NumberType *type, const void *array, size_t index);
void number_store(const NumberType *type, void *array, size_t index, uint64_t bits);

/* Zeros, limits, denormals, infinities, NaN, ties and their like. */
uint64_t number_edge(const NumberType *type, size_t index);
/* Any bits at all, or a value of everyday size. */
uint64_t number_random(const NumberType *type, GRand *random);
/* Positive and at most 16, with so few bits that short sums of products are exact. */
uint64_t number_draw_moderate(const NumberType *type, GRand *random);

/* Whether they are at most `ulps` apart. NaNs agree only with each other, and zeros only if they
 * have the same sign. */
bool number_agree(const NumberType *type, uint64_t a, uint64_t b, unsigned ulps);
