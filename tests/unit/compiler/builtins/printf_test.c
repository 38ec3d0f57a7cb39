/* The expected texts follow section 6.12.13 of OpenCL 1.2, and C99 where that defers to it. */
#include "compiler/builtins/printf.h"

#include <math.h>
#include <string.h>

typedef struct {
    PrintfKind kind;
    uint32_t lane_bytes, lanes;
    const void *value;
} Passed;

#define LANES(kind, Type, ...)                                                     \
    {                                                                              \
        kind, sizeof(Type), sizeof((Type[]){__VA_ARGS__}) / sizeof(Type), (Type[]) \
        {                                                                          \
            __VA_ARGS__                                                            \
        }                                                                          \
    }
#define CHARS(...) LANES(PRINTF_INTEGER, int8_t, __VA_ARGS__)
#define SHORTS(...) LANES(PRINTF_INTEGER, int16_t, __VA_ARGS__)
#define INTS(...) LANES(PRINTF_INTEGER, int32_t, __VA_ARGS__)
#define LONGS(...) LANES(PRINTF_INTEGER, int64_t, __VA_ARGS__)
#define HALVES(...) LANES(PRINTF_FLOAT, uint16_t, __VA_ARGS__)
#define FLOATS(...) LANES(PRINTF_FLOAT, float, __VA_ARGS__)
#define DOUBLES(...) LANES(PRINTF_FLOAT, double, __VA_ARGS__)
#define STRING(text) LANES(PRINTF_STRING, const char *, text)
#define POINTER(address) LANES(PRINTF_POINTER, uint64_t, address)

constexpr int MAX_ARGS = 4;

typedef struct {
    const char *name, *format, *expected;
    Passed args[MAX_ARGS];
} Case;

static const Case suited[] = {
    {"plain", "100%% sure\n", "100% sure\n", {{0}}},
    {"excess-arguments", "%d", "1", {INTS(1), INTS(2)}},
    {"signs", "%d %i %u %+d", "-5 7 4294967295 +0", {INTS(-5), INTS(7), INTS(-1), INTS(0)}},
    {"bases", "%o %#o %x %#X", "10 010 ff 0XFF", {INTS(8), INTS(8), INTS(255), INTS(255)}},
    {"fields", "%4d|%-4d|%04d|% .3d", "   1|2   |-003| 004", {INTS(1), INTS(2), INTS(-3), INTS(4)}},
    {"zero-precision", "[%.0d] %.f", "[] 2", {INTS(0), DOUBLES(2.5)}},
    {"narrowing", "%hhd %hhu %hd", "-1 44 -32768", {INTS(255), INTS(300), INTS(32768)}},
    {"long", "%ld %lx", "-9223372036854775808 ffffffffffffffff", {LONGS(INT64_MIN), LONGS(-1)}},
    {"size-as-int", "%d %u", "7 4294967295", {LONGS(7), LONGS(-1)}},
    {"int-as-long", "%ld", "-2", {INTS(-2), INTS(1)}},
    {"fixed", "%f %5.2lf", "1.500000  3.14", {FLOATS(1.5F), DOUBLES(3.14159)}},
    {"exponent", "%e %.1E", "1.234500e+03 1.0E-10", {DOUBLES(1234.5), DOUBLES(1e-10)}},
    {"general", "%g %G %#.3g", "100000 1E+06 1.00", {DOUBLES(1e5), DOUBLES(1e6), DOUBLES(1)}},
    {"hexadecimal", "%.1a %.1A", "0x1.8p+1 0X1.0P-1", {DOUBLES(3), DOUBLES(0.5)}},
    {"not-finite", "%f %F %f", "-inf INF nan", {FLOATS(-INFINITY), FLOATS(INFINITY), FLOATS(NAN)}},
    {"text",
     "%c%3c %-4s|%.2s",
     "a  b cd  |ef",
     {INTS('a'), INTS('b'), STRING("cd"), STRING("efg")}},
    {"text-is-not-a-format", "%s", "%d%n", {STRING("%d%n")}},
    {"pointer", "%p", "0x400", {POINTER(1024)}},
    {"example-f4", "f4 = %2.2v4hlf", "f4 = 1.00,2.00,3.00,4.00", {FLOATS(1, 2, 3, 4)}},
    {"example-uc", "uc = %#v4hhx", "uc = 0xfa,0xfb,0xfc,0xfd", {CHARS(-6, -5, -4, -3)}},
    {"shorts", "%v3hd %v2hu", "-1,0,1 65535,2", {SHORTS(-1, 0, 1), SHORTS(-1, 2)}},
    {"each-lane-is-padded", "%3v2hld", "  1, 22", {INTS(1, 22)}},
    {"wide-lanes",
     "%v2ld %.1v2lf",
     "4294967296,-1 0.5,2.0",
     {LONGS(1LL << 32, -1), DOUBLES(.5, 2)}},
    {"halves", "%v4hg", "1,-2.5,5.96046e-08,inf", {HALVES(0x3c00, 0xc100, 1, 0x7c00)}},
    {"sixteen",
     "%v16hhx",
     "0,1,2,3,4,5,6,7,8,9,a,b,c,d,e,f",
     {CHARS(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)}},
    {"vector-without-length", "%v2d %v2g", "-1,2 0.5,1", {SHORTS(-1, 2), FLOATS(0.5F, 1)}},
};

/* What cannot be converted is shown as it was written. */
static const Case unsuited[] = {
    {"too-few", "%d and %d", "1 and %d", {INTS(1)}},
    {"float-for-int", "%d %d", "%d 2", {DOUBLES(1), INTS(2)}},
    {"int-for-float", "%f", "%f", {INTS(1)}},
    {"int-for-string", "%s", "%s", {LONGS(1)}},
    {"pointer-is-not-followed", "%s", "%s", {POINTER(8)}},
    {"scalar-for-vector", "%v4hld", "%v4hld", {INTS(1)}},
    {"vector-for-scalar", "%d", "%d", {INTS(1, 2)}},
    {"wrong-lane-size", "%v2ld", "%v2ld", {INTS(1, 2)}},
    {"writes-nothing", "%n", "%n", {POINTER(8)}},
    {"unfinished", "5%", "5%", {INTS(1)}},
    {"huge-width", "%99999999999d", "%99999999999d", {INTS(1)}},
};

static void check(const Case *c, bool want_suited)
{
    PrintfArg args[MAX_ARGS];
    size_t count = 0;
    g_autoptr(GByteArray) values = g_byte_array_new();
    for (; count < MAX_ARGS && c->args[count].value; count++) {
        const Passed *passed = &c->args[count];
        args[count] = (PrintfArg){passed->kind, passed->lane_bytes, passed->lanes, values->len};
        g_byte_array_append(values, passed->value, passed->lane_bytes * passed->lanes);
    }
    /* An exact copy, so that a sanitizer sees any read beyond it. */
    g_autofree void *exact = g_memdup2(values->data, values->len);
    g_autoptr(GString) out = g_string_new(">");
    g_assert_cmpint(printf_format(out, c->format, args, count, exact), ==, want_suited);
    g_assert_cmpstr(out->str + 1, ==, c->expected);
}

static void run_suited(const void *data)
{
    check(data, true);
}

static void run_unsuited(const void *data)
{
    check(data, false);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(suited); i++) {
        g_autofree char *path = g_strconcat("/printf/", suited[i].name, NULL);
        g_test_add_data_func(path, &suited[i], run_suited);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(unsuited); i++) {
        g_autofree char *path = g_strconcat("/printf/unsuited/", unsuited[i].name, NULL);
        g_test_add_data_func(path, &unsuited[i], run_unsuited);
    }
    return g_test_run();
}
