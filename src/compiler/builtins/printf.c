/* Follows section 6.12.13 of OpenCL 1.2. */
#include "compiler/builtins/printf.h"

#include <inttypes.h>
#include <string.h>

constexpr int MAX_FIELD = 4096; /* For a width or a precision. C asks for 4095. */

/* %[flags][width][.precision][vN][length]letter */
typedef struct {
    bool left, plus, space, alternate, zeros;
    int width;
    int precision;       /* -1 if not given. */
    int lanes;           /* 1 without a vector specifier. */
    uint32_t lane_bytes; /* What the length modifier says, or 0. */
    char letter;
} Conversion;

static bool take_text(const char **at, const char *text)
{
    if (!g_str_has_prefix(*at, text))
        return false;
    *at += strlen(text);
    return true;
}

static int take_number(const char **at)
{
    int number = 0;
    for (; g_ascii_isdigit(**at); ++*at)
        number = MIN(number * 10 + (**at - '0'), MAX_FIELD + 1);
    return number;
}

static uint32_t take_length(const char **at)
{
    if (take_text(at, "hh"))
        return 1;
    if (take_text(at, "hl"))
        return 4;
    if (take_text(at, "h"))
        return 2;
    /* OpenCL reserves ll and z, but kernels that began as C have them. */
    return take_text(at, "ll") || take_text(at, "l") || take_text(at, "z") ? 8 : 0;
}

/* Reads what follows a percent sign. */
static bool parse_conversion(const char **at, Conversion *conversion)
{
    *conversion = (Conversion){.precision = -1, .lanes = 1};
    for (; **at && strchr("-+ #0", **at); ++*at) {
        conversion->left |= **at == '-';
        conversion->plus |= **at == '+';
        conversion->space |= **at == ' ';
        conversion->alternate |= **at == '#';
        conversion->zeros |= **at == '0';
    }
    conversion->width = take_number(at);
    if (take_text(at, "."))
        conversion->precision = take_number(at);
    bool is_vector = take_text(at, "v");
    if (is_vector)
        conversion->lanes = take_number(at);
    conversion->lane_bytes = take_length(at);
    conversion->letter = **at;
    if (!conversion->letter)
        return false;
    ++*at;
    return conversion->width <= MAX_FIELD && conversion->precision <= MAX_FIELD &&
           (!is_vector || conversion->lanes > 1) && strchr("diouxXfFeEgGaAcsp", conversion->letter);
}

static bool matches_argument(const Conversion *conversion, const PrintfArg *arg)
{
    if (arg->lanes != (uint32_t)conversion->lanes || arg->lane_bytes == 0 || arg->lane_bytes > 8)
        return false;
    if (arg->lanes > 1 && conversion->lane_bytes && conversion->lane_bytes != arg->lane_bytes)
        return false;
    switch (conversion->letter) {
    case 's':
        return arg->kind == PRINTF_STRING;
    case 'p':
        return arg->kind == PRINTF_POINTER || arg->kind == PRINTF_STRING;
    case 'c':
        return arg->kind == PRINTF_INTEGER && arg->lanes == 1;
    default:
        return arg->kind == (strchr("diouxX", conversion->letter) ? PRINTF_INTEGER : PRINTF_FLOAT);
    }
}

/* The host is little-endian, as spir64 is. */
static uint64_t read_bits(const char *value, uint32_t bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, value, bytes);
    return bits;
}

static double read_float(const char *value, uint32_t bytes)
{
    union {
        uint64_t bits;
        double f64;
        float f32;
        _Float16 f16;
    } x = {read_bits(value, bytes)};
    if (bytes == sizeof(double))
        return x.f64;
    return bytes == sizeof(float) ? (double)x.f32 : (double)x.f16;
}

/* Passes one value to C's printf. `type` is its length modifier and letter there. */
static void append_as_c(GString *out, const Conversion *c, const char *type, ...)
{
    g_autoptr(GString) format = g_string_new(NULL);
    g_string_printf(format, "%%%s%s%s%s%s%.0d", c->left ? "-" : "", c->plus ? "+" : "",
                    c->space ? " " : "", c->alternate ? "#" : "", c->zeros ? "0" : "", c->width);
    if (c->precision >= 0)
        g_string_append_printf(format, ".%d", c->precision);
    g_string_append(format, type);
    va_list value;
    va_start(value, type);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    g_string_append_vprintf(out, format->str, value);
#pragma GCC diagnostic pop
    va_end(value);
}

static void append_integer(GString *out, const Conversion *conversion, const PrintfArg *arg,
                           const char *value)
{
    /* Without a length modifier a scalar is an int, and a vector is what was passed. */
    uint32_t bytes = conversion->lane_bytes ? conversion->lane_bytes : arg->lanes > 1 ? 8 : 4;
    bytes = MIN(bytes, arg->lane_bytes);
    uint64_t bits = read_bits(value, bytes), sign = UINT64_C(1) << (8 * bytes - 1);
    const char type[] = {'j', conversion->letter, 0};
    if (strchr("di", conversion->letter))
        append_as_c(out, conversion, type, (intmax_t)((bits ^ sign) - sign));
    else
        append_as_c(out, conversion, type, (uintmax_t)bits);
}

static void append_lane(GString *out, const Conversion *conversion, const PrintfArg *arg,
                        const char *value)
{
    Conversion padded = {.left = conversion->left, .width = conversion->width, .precision = -1};
    if (conversion->letter == 'c') {
        append_as_c(out, &padded, "c", *value);
    } else if (conversion->letter == 's') {
        const char *text;
        memcpy(&text, value, sizeof text);
        padded.precision = conversion->precision;
        append_as_c(out, &padded, "s", text ? text : "(null)");
    } else if (conversion->letter == 'p') {
        g_autofree char *text = g_strdup_printf("0x%" PRIx64, read_bits(value, arg->lane_bytes));
        append_as_c(out, &padded, "s", text);
    } else if (arg->kind == PRINTF_FLOAT) {
        const char type[] = {conversion->letter, 0};
        append_as_c(out, conversion, type, read_float(value, arg->lane_bytes));
    } else {
        append_integer(out, conversion, arg, value);
    }
}

bool printf_format(GString *out, const char *format, const PrintfArg *args, size_t arg_count,
                   const void *values)
{
    bool suited = true;
    size_t used = 0;
    for (const char *at = format; *at;) {
        const char *start = at;
        if (take_text(&at, "%%") || !take_text(&at, "%")) {
            g_string_append_c(out, *start);
            at += at == start;
            continue;
        }
        Conversion conversion;
        bool valid = parse_conversion(&at, &conversion);
        const PrintfArg *arg = used < arg_count ? &args[used++] : NULL;
        if (!valid || !arg || !matches_argument(&conversion, arg)) {
            g_string_append_len(out, start, at - start);
            suited = false;
            continue;
        }
        const char *value = (const char *)values + arg->offset;
        for (size_t lane = 0; lane < arg->lanes; lane++) {
            if (lane > 0)
                g_string_append_c(out, ',');
            append_lane(out, &conversion, arg, value + lane * arg->lane_bytes);
        }
    }
    return suited;
}
