#include "runtime/workload/values.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "runtime/buffer_table.h"
#include "runtime/data/data_file.h"
#include "runtime/data/scalars.h"

constexpr int MAX_MACRO_CHAIN = 200;

bool value_fail(const ValueReader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return diag_fail(reader->diags, NO_LOCATION, "%s: %s", reader->subject, text);
}

/* Refuses notation that C accepts with an unexpected meaning. */
static bool evaluate_typed(const ValueReader *reader, const char *text, int64_t *value,
                           char **error)
{
    if (g_regex_match_simple("(?<![\\w.])0\\d", text, G_REGEX_RAW, 0))
        *error = g_strdup("a leading zero means octal in C; write it without leading zeros or "
                          "thousands separators");
    else if (g_regex_match_simple("\\^\\s*\\d+\\b", text, G_REGEX_RAW, 0))
        *error = g_strdup("^ is exclusive or, not a power; write 1<<16 or N*N, or a mask in hex");
    return !*error && expr_evaluate(text, reader->macros, value, error);
}

bool value_read_integer(const ValueReader *reader, const char *text, int64_t min, int64_t max,
                        int64_t *value)
{
    g_autofree char *error = NULL;
    if (!evaluate_typed(reader, text, value, &error))
        return value_fail(reader, "cannot read '%s' as an integer: %s", text, error);
    if (*value >= min && *value <= max)
        return true;
    if (max == INT64_MAX)
        return value_fail(reader, "must be at least %" PRId64 ", not %" PRId64, min, *value);
    return value_fail(reader, "must be from %" PRId64 " to %" PRId64 ", not %" PRId64, min, max,
                      *value);
}

/* Parses the extremes of the 64-bit types, which overflow signed expression arithmetic. */
static bool read_extreme(const char *text, ScalarLayout lanes, uint64_t *bits)
{
    bool is_hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    if (lanes.scalar == SCALAR_UNSIGNED)
        return g_ascii_string_to_unsigned(is_hex ? text + 2 : text, is_hex ? 16 : 10, INT64_MAX,
                                          UINT64_MAX, bits, NULL);
    *bits = (uint64_t)INT64_MIN;
    return g_str_equal(text, "-9223372036854775808");
}

static bool read_integer_lane(const ValueReader *reader, ScalarLayout lanes, const char *text,
                              uint8_t *destination)
{
    bool is_signed = lanes.scalar == SCALAR_SIGNED;
    uint64_t bits;
    if (lanes.bits >= 64 && read_extreme(text, lanes, &bits)) {
        scalar_store_integer(destination, lanes.bytes, bits, is_signed);
        return true;
    }
    size_t value_bits = lanes.bits - is_signed;
    int64_t max = value_bits >= 63 ? INT64_MAX : (INT64_C(1) << value_bits) - 1;
    int64_t value;
    if (!value_read_integer(reader, text, is_signed ? -max - 1 : 0, max, &value))
        return false;
    scalar_store_integer(destination, lanes.bytes, (uint64_t)value, value < 0);
    return true;
}

/* Parses a C literal, optionally in parentheses as in a macro body. */
static bool read_literal(const char *text, double *value, bool *overflows)
{
    const char *start = text + strspn(text, "( ");
    char *end;
    *value = g_ascii_strtod(start, &end);
    *overflows = errno == ERANGE && isinf(*value);
    if (end == start)
        return false;
    end += *end && strchr("fFhH", *end);
    return end[strspn(end, ") ")] == '\0';
}

static bool read_real_lane(const ValueReader *reader, ScalarLayout lanes, const char *text,
                           uint8_t *destination)
{
    const char *literal = text;
    for (int i = 0; i < MAX_MACRO_CHAIN; i++) {
        const char *body = reader->macros.lookup(reader->macros.context, literal);
        literal = body ? body : literal;
    }
    double value;
    bool overflows;
    if (!read_literal(literal, &value, &overflows)) {
        /* Integer division would turn 1/2 into 0. */
        g_autofree char *error = NULL;
        int64_t integer;
        if (strchr(text, '/') || !evaluate_typed(reader, text, &integer, &error))
            return value_fail(reader, "'%s' is not a number such as 0.5 or 1e-3", text);
        value = (double)integer;
    }
    if (!scalar_store_real(destination, lanes.bytes, value) || overflows)
        return value_fail(reader, "%s is too large for a float of %zu bits", text, lanes.bytes * 8);
    return true;
}

const void *value_read(const ValueReader *reader, const ValueType *type, const char *text)
{
    ScalarLayout lanes = scalar_get_layout(type);
    g_auto(GStrv) parts = g_strsplit(*text ? text : " ", ",", -1);
    size_t value_count = g_strv_length(parts);
    if (value_count != 1 && value_count != lanes.count) {
        if (lanes.count == 1)
            value_fail(reader, "'%s' is not one number (write fractions with a point)", text);
        else if (type->scalar == SCALAR_OTHER)
            value_fail(reader,
                       "%s is given byte by byte, not field by field: write its %zu bytes, or one "
                       "for all of them, or give them as file:PATH",
                       type->name, lanes.count);
        else
            value_fail(reader, "%s takes %zu numbers, or one for all of them, not %zu", type->name,
                       lanes.count, value_count);
        return NULL;
    }
    uint8_t *value = arena_alloc(reader->arena, type->bytes, 1);
    for (size_t i = 0; i < lanes.count; i++) {
        uint8_t *destination = value + i * lanes.bytes;
        if (i >= value_count)
            memcpy(destination, value, lanes.bytes);
        else if (!(lanes.scalar == SCALAR_FLOAT ? read_real_lane : read_integer_lane)(
                     reader, lanes, g_strstrip(parts[i]), destination))
            return NULL;
    }
    return value;
}

static HostBuffer *buffer_new(Arena *arena, const ValueType *type, uint64_t bytes,
                              Diagnostics *diags)
{
    void *data = buffer_map_data(bytes);
    if (!data)
        return diag_fail_null(diags, NO_LOCATION, "out of memory for a buffer of %" PRIu64 " bytes",
                              bytes);
    HostBuffer *buffer = ARENA_NEW(arena, HostBuffer);
    *buffer = (HostBuffer){.buffer = {.data = data, .bytes = bytes}, .type = *type};
    return arena_adopt(arena, buffer, (GDestroyNotify)buffer_unmap_data);
}

static bool check_size(const ValueReader *reader, const ValueType *type, uint64_t count,
                       uint64_t max_bytes)
{
    if (count <= max_bytes / type->bytes)
        return true;
    return value_fail(reader,
                      "%" PRIu64 " elements of %s are too many: the limit is %" PRIu64
                      ". The buffers must fit in the board's memory and in host memory",
                      count, type->name, max_bytes / type->bytes);
}

/* The output function of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014). */
static inline uint64_t generate_random_bits(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* Inlined so that the common types get loops with a constant `bytes`. */
G_ALWAYS_INLINE static inline void fill_lanes(uint8_t *destination, uint64_t count, size_t bytes,
                                              bool is_real, bool is_random, uint64_t seed)
{
    /* No more bits than the type holds exactly, so that nothing rounds up to 1. */
    int fraction_bits = bytes == 2 ? 11 : bytes == 4 ? 24 : 53;
    double scale = is_random ? ldexp(1, -fraction_bits) : 1;
    for (uint64_t i = 0; i < count; i++, destination += bytes) {
        uint64_t bits = is_random ? generate_random_bits(seed, i) : i;
        if (is_real)
            scalar_store_real(destination, bytes,
                              (double)(int64_t)(is_random ? bits >> (64 - fraction_bits) : bits) *
                                  scale);
        else
            scalar_store_integer(destination, bytes, bits, false);
    }
}

/* Reduces each scalar to the range of an arbitrary-width integer. */
static void wrap_integers(uint8_t *destination, uint64_t count, ScalarLayout lanes)
{
    uint64_t mask = (UINT64_C(1) << lanes.bits) - 1;
    for (uint64_t i = 0; i < count; i++, destination += lanes.bytes) {
        uint64_t bits = 0;
        memcpy(&bits, destination, MIN(lanes.bytes, sizeof bits));
        bool is_negative = lanes.scalar == SCALAR_SIGNED && (bits >> (lanes.bits - 1) & 1);
        scalar_store_integer(destination, lanes.bytes, is_negative ? bits | ~mask : bits & mask,
                             is_negative);
    }
}

static void fill_sequence(const HostBuffer *host, bool is_random, uint64_t seed)
{
    ScalarLayout lanes = scalar_get_layout(&host->type);
    uint8_t *data = host->buffer.data;
    uint64_t elements = host->buffer.bytes / host->type.bytes, count = elements * lanes.count;
    bool is_real = lanes.scalar == SCALAR_FLOAT;
    if (lanes.bytes == 4 && is_real)
        fill_lanes(data, count, 4, true, is_random, seed);
    else if (lanes.bytes == 4)
        fill_lanes(data, count, 4, false, is_random, seed);
    else if (lanes.bytes == 1)
        fill_lanes(data, count, 1, false, is_random, seed);
    else
        fill_lanes(data, count, lanes.bytes, is_real, is_random, seed);

    if (!is_real && lanes.bits < MIN(8 * lanes.bytes, 64))
        wrap_integers(data, count, lanes);

    size_t used_bytes = lanes.count * lanes.bytes;
    for (uint64_t i = elements; lanes.stored > lanes.count && i-- > 0;) {
        uint8_t *element = data + i * host->type.bytes;
        memmove(element, data + i * used_bytes, used_bytes);
        memset(element + used_bytes, 0, host->type.bytes - used_bytes);
    }
}

static void fill_constant(const HostBuffer *host, const void *value)
{
    constexpr int CACHED_BYTES = 16384;
    uint8_t *data = host->buffer.data;
    uint64_t step = host->type.bytes;
    memcpy(data, value, step);
    for (uint64_t done = step; done < host->buffer.bytes;) {
        memcpy(data + done, data, MIN(step, host->buffer.bytes - done));
        done += step;
        if (done <= CACHED_BYTES)
            step = done;
    }
}

/* Returns the colon after COUNT, skipping those of `?:`; NULL if there is none. */
static const char *find_fill(const char *text)
{
    int open_conditions = 0;
    for (; *text; text++) {
        open_conditions += *text == '?';
        if (*text == ':' && open_conditions-- == 0)
            return text;
    }
    return NULL;
}

HostBuffer *buffer_generate(const ValueReader *reader, const ValueType *type, const char *text,
                            uint64_t seed, uint64_t max_bytes)
{
    const char *colon = find_fill(text), *fill = colon ? colon + 1 : "zero";
    g_autofree char *count_text = colon ? g_strndup(text, (size_t)(colon - text)) : g_strdup(text);
    ValueReader part_reader = *reader;
    part_reader.subject = arena_printf(reader->arena, "the count of %s", reader->subject);
    int64_t count;
    if (!value_read_integer(&part_reader, count_text, 1, INT64_MAX, &count) ||
        !check_size(reader, type, (uint64_t)count, max_bytes))
        return NULL;

    bool is_zero = g_str_equal(fill, "zero"), is_random = g_str_equal(fill, "random");
    const void *constant = NULL;
    if (!is_zero && !is_random && !g_str_equal(fill, "iota")) {
        part_reader.subject = arena_printf(
            reader->arena, "the fill (zero, iota, random or a number) of %s", reader->subject);
        constant = value_read(&part_reader, type, fill);
        if (!constant)
            return NULL;
    }
    HostBuffer *host =
        buffer_new(reader->arena, type, (uint64_t)count * type->bytes, reader->diags);
    if (!host)
        return NULL;
    host->buffer.is_untouched = is_zero;
    if (constant)
        fill_constant(host, constant);
    else if (!is_zero)
        fill_sequence(host, is_random, seed);
    return host;
}

HostBuffer *buffer_load(const ValueReader *reader, const ValueType *type, const char *path,
                        uint64_t max_bytes)
{
    DataFile file;
    if (!data_file_read(reader->arena, path, type, &file, reader->diags))
        return NULL;
    if (file.bytes == 0 || file.bytes % type->bytes != 0) {
        value_fail(reader,
                   "%s holds %zu bytes of data, which is not one or more whole %s of %" PRIu64
                   " bytes",
                   path, file.bytes, type->name, type->bytes);
        return NULL;
    }
    if (!check_size(reader, type, file.bytes / type->bytes, max_bytes))
        return NULL;
    HostBuffer *host = buffer_new(reader->arena, type, file.bytes, reader->diags);
    if (host) {
        memcpy(host->buffer.data, file.data, file.bytes);
        host->npy_shape = file.npy_shape;
    }
    return host;
}
