#include "numbers.h"

#include <math.h>
#include <string.h>

const NumberType number_types[NUMBER_TYPE_COUNT] = {
    {"char", 1, true, 0},  {"uchar", 1, false, 0}, {"short", 2, true, 0},   {"ushort", 2, false, 0},
    {"int", 4, true, 0},   {"uint", 4, false, 0},  {"long", 8, true, 0},    {"ulong", 8, false, 0},
    {"half", 2, true, 10}, {"float", 4, true, 23}, {"double", 8, true, 52},
};

const NumberType *number_type(const char *name)
{
    for (size_t i = 0; i < NUMBER_TYPE_COUNT; i++)
        if (strcmp(number_types[i].name, name) == 0)
            return &number_types[i];
    g_assert_not_reached();
}

const NumberType *number_integer_like(const NumberType *type, bool is_signed)
{
    const NumberType *integer = number_types;
    while (integer->bytes != type->bytes || integer->is_signed != is_signed)
        integer++;
    return integer;
}

uint64_t number_load(const NumberType *type, const void *array, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)array + index * type->bytes, type->bytes);
    return bits;
}

void number_store(const NumberType *type, void *array, size_t index, uint64_t bits)
{
    memcpy((char *)array + index * type->bytes, &bits, type->bytes);
}

static uint64_t get_top_bit(const NumberType *type)
{
    return UINT64_C(1) << (8 * type->bytes - 1);
}

static uint64_t infinity(const NumberType *type)
{
    return get_top_bit(type) - (UINT64_C(1) << type->fraction_bits);
}

/* Rounds towards zero, which will do for making inputs. */
static uint64_t encode(const NumberType *type, double x)
{
    uint64_t sign = signbit(x) ? get_top_bit(type) : 0;
    if (x == 0)
        return sign;
    int64_t bias = (int64_t)(infinity(type) >> type->fraction_bits) / 2;
    int64_t exponent = MAX(ilogb(x), 1 - bias);
    uint64_t significand = (uint64_t)ldexp(fabs(x), type->fraction_bits - (int)exponent);
    uint64_t size = ((uint64_t)(exponent + bias - 1) << type->fraction_bits) + significand;
    return sign | MIN(size, infinity(type));
}

uint64_t number_edge(const NumberType *type, size_t index)
{
    bool negative = index % 2;
    if (!type->fraction_bits) {
        uint64_t top = get_top_bit(type), root = UINT64_C(1) << 4 * type->bytes;
        const uint64_t edges[NUMBER_EDGE_COUNT / 2] = {
            0,    1,     2,     127,   128,       255,     256,        32767,
            root, 32768, 65535, 65520, INT32_MAX, top - 1, UINT32_MAX, (1 << 24) + 1};
        return negative ? ~edges[index / 2] : edges[index / 2];
    }
    uint64_t inf = infinity(type), normal = UINT64_C(1) << type->fraction_bits;
    const uint64_t patterns[] = {0, 1, normal, inf - 1, inf, inf | normal / 2, encode(type, 1) - 1};
    const double values[] = {0.5, 1, 2, 2.5, 3, 127.5, 65520, 0x1p31, 0x1p63};
    G_STATIC_ASSERT(G_N_ELEMENTS(patterns) + G_N_ELEMENTS(values) == NUMBER_EDGE_COUNT / 2);
    size_t which = index / 2;
    uint64_t size = which < G_N_ELEMENTS(patterns)
                        ? patterns[which]
                        : encode(type, values[which - G_N_ELEMENTS(patterns)]);
    return negative ? size | get_top_bit(type) : size;
}

static bool is_nan(const NumberType *type, uint64_t bits)
{
    return (bits & (get_top_bit(type) - 1)) > infinity(type);
}

uint64_t number_random(const NumberType *type, GRand *random)
{
    uint64_t bits = (uint64_t)g_rand_int(random) << 32;
    bits |= g_rand_int(random);
    int style = g_rand_int_range(random, 0, 3);
    if (!type->fraction_bits) {
        uint64_t shorter = bits >> g_rand_int_range(random, 0, 64);
        return style == 0 ? bits : style == 1 ? shorter : ~shorter;
    }
    if (style == 0) /* OpenCL need not support signalling NaNs. */
        return is_nan(type, bits) ? bits | UINT64_C(1) << (type->fraction_bits - 1) : bits;
    double size = style == 1 ? 1 : ldexp(1, g_rand_int_range(random, 1, 9));
    return encode(type, g_rand_double_range(random, -size, size));
}

uint64_t number_draw_moderate(const NumberType *type, GRand *random)
{
    int value = g_rand_int_range(random, 1, 17);
    return type->fraction_bits ? encode(type, value / 4.0) : (uint64_t)value;
}

bool number_agree(const NumberType *type, uint64_t a, uint64_t b, unsigned ulps)
{
    if (type->fraction_bits && (is_nan(type, a) || is_nan(type, b)))
        return is_nan(type, a) == is_nan(type, b);
    return (a & get_top_bit(type)) == (b & get_top_bit(type)) && MAX(a, b) - MIN(a, b) <= ulps;
}
