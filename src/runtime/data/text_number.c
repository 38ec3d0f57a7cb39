#include "runtime/data/text_number.h"

#include <errno.h>
#include <inttypes.h>

static bool is_one_of(const char *field, const char *const *spellings)
{
    for (; *spellings; spellings++)
        if (g_ascii_strcasecmp(field, *spellings) == 0)
            return true;
    return false;
}

bool text_number_is_candidate(const char *field)
{
    /* The markers of a missing value are included, so that they are not skipped as a header. */
    static const char *const spellings[] = {"nan", "inf", "infinity", "true", "false",
                                            "n/a", "na",  "null",     "none", NULL};
    if (*field == '#') /* A spreadsheet's #N/A, #DIV/0! or #NAME?. */
        return g_regex_match_simple("^#(N/A|[A-Z/0]+[!?])", field, G_REGEX_RAW, 0);
    field += strspn(field, "+-.");
    return g_unichar_isdigit(g_utf8_get_char_validated(field, -1)) || is_one_of(field, spellings);
}

static const char *parse_real(const char *field, double *value)
{
    char *end;
    *value = g_ascii_strtod(field, &end);
    if (errno == ERANGE && isinf(*value))
        return "is too large";
    return end != field && (!*end || g_ascii_strcasecmp(end, "f") == 0) ? NULL : "is not a number";
}

/* A leading zero does not select octal. An integer may be written as a real, as numpy.savetxt
 * does, if a double holds it exactly. */
static const char *parse_integer(const char *field, long double *value)
{
    const char *digits = field + (*field == '-' || *field == '+');
    char *end;
    errno = 0;
    uint64_t magnitude =
        g_ascii_strtoull(digits, &end, g_ascii_strncasecmp(digits, "0x", 2) == 0 ? 16 : 10);
    if (g_ascii_isdigit(*digits) && !*end) {
        *value = *field == '-' ? -(long double)magnitude : magnitude;
        return errno == ERANGE ? "is out of range" : NULL;
    }
    double real;
    const char *error = parse_real(field, &real);
    *value = real;
    return error                 ? error
           : real != floor(real) ? "is not an integer"
           : fabs(real) > 0x1p53 ? "is too large to be exact as a real"
                                 : NULL;
}

const char *text_number_parse(const char *field, const ScalarLayout *layout, uint8_t *scalar)
{
    if (g_ascii_isalpha(*field))
        field = g_ascii_strcasecmp(field, "true") == 0    ? "1"
                : g_ascii_strcasecmp(field, "false") == 0 ? "0"
                                                          : field;
    if (layout->scalar == SCALAR_FLOAT) {
        double value;
        const char *error = parse_real(field, &value);
        return error || scalar_store_real(scalar, layout->bytes, value) ? error : "is too large";
    }
    long double value;
    const char *error = parse_integer(field, &value);
    if (error || !scalar_is_in_range(layout, value))
        return error ? error : "is out of range";
    scalar_store_integer(scalar, layout->bytes,
                         value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value, value < 0);
    return NULL;
}

void text_number_append(GString *text, const ScalarLayout *layout, const uint8_t *scalar)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    long double value = scalar_load(scalar, layout);
    if (layout->scalar == SCALAR_SIGNED) {
        g_snprintf(digits, sizeof digits, "%" PRId64, (int64_t)value);
    } else if (layout->scalar == SCALAR_UNSIGNED) {
        g_snprintf(digits, sizeof digits, "%" PRIu64, (uint64_t)value);
    } else {
        /* The longer format always restores the value; the shorter prints 0.1f as 0.1. */
        bool is_double = layout->bytes == sizeof(double);
        uint8_t restored[sizeof(double)];
        g_ascii_formatd(digits, sizeof digits, is_double ? "%.15g" : "%.7g", (double)value);
        scalar_store_real(restored, layout->bytes, g_ascii_strtod(digits, NULL));
        if (memcmp(restored, scalar, layout->bytes) != 0)
            g_ascii_formatd(digits, sizeof digits, is_double ? "%.17g" : "%.9g", (double)value);
    }
    g_string_append(text, digits);
}
