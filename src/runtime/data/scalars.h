/* A value of any OpenCL type as a sequence of scalars, in little-endian order. */
#pragma once
#include <math.h>
#include <string.h>

#include "model/signature.h"

__extension__ typedef _Float16 Half;

typedef struct {
    ScalarKind scalar; /* Never SCALAR_OTHER. */
    size_t bytes;      /* Per scalar. */
    size_t count;      /* Scalars in a value. */
    size_t stored;     /* With padding: a vector of three is stored as four. */
    size_t bits;       /* The width of an integer, sign included. */
} ScalarLayout;

/* A struct is a sequence of bytes. */
static inline ScalarLayout scalar_get_layout(const ValueType *type)
{
    if (type->scalar == SCALAR_OTHER)
        return (ScalarLayout){SCALAR_UNSIGNED, 1, type->bytes, type->bytes, 8};
    return (ScalarLayout){type->scalar, type->scalar_bytes, type->lanes,
                          type->bytes / type->scalar_bytes,
                          type->value_bits ? type->value_bits : 8 * (size_t)type->scalar_bytes};
}

/* As scalar_get_layout, but a struct whose fields have one type is a sequence of fields. */
static inline ScalarLayout scalar_get_field_layout(const ValueType *type)
{
    if (type->scalar != SCALAR_OTHER || type->field_scalar == SCALAR_OTHER)
        return scalar_get_layout(type);
    size_t count = type->bytes / type->field_bytes;
    return (ScalarLayout){type->field_scalar, type->field_bytes, count, count,
                          8 * (size_t)type->field_bytes};
}

/* Returns whether an integer type can represent `value`. */
static inline bool scalar_is_in_range(const ScalarLayout *layout, long double value)
{
    bool is_signed = layout->scalar == SCALAR_SIGNED;
    long double limit = ldexpl(1, (int)layout->bits - is_signed);
    return value < limit && value >= (is_signed ? -limit : 0);
}

static inline void scalar_store_integer(uint8_t *at, size_t bytes, uint64_t value, bool negative)
{
    memcpy(at, &value, MIN(bytes, sizeof value));
    if (bytes > sizeof value)
        memset(at + sizeof value, negative ? 0xff : 0, bytes - sizeof value);
}

/* Returns false if a finite `value` overflows the type. */
static inline bool scalar_store_real(uint8_t *at, size_t bytes, double value)
{
    if (bytes == sizeof(Half)) {
        Half half = (Half)value;
        memcpy(at, &half, sizeof half);
        return !isinf((float)half) || isinf(value);
    }
    if (bytes == sizeof(float)) {
        float single = (float)value;
        memcpy(at, &single, sizeof single);
        return !isinf(single) || isinf(value);
    }
    memcpy(at, &value, sizeof value);
    return true;
}

/* The result is exact, since a long double has at least 64 bits of mantissa. */
static inline long double scalar_load(const uint8_t *at, const ScalarLayout *layout)
{
    union {
        uint64_t bits;
        Half half;
        float single;
        double real;
    } value = {};
    size_t bytes = MIN(layout->bytes, sizeof value);
    memcpy(&value, at, bytes);
    if (layout->scalar == SCALAR_FLOAT)
        return bytes == sizeof(Half)    ? (float)value.half
               : bytes == sizeof(float) ? value.single
                                        : value.real;
    if (layout->scalar == SCALAR_UNSIGNED)
        return value.bits;
    size_t unused_bits = 64 - 8 * bytes;
    return (int64_t)(value.bits << unused_bits) >> unused_bits;
}
