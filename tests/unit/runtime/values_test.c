#include "runtime/workload/values.h"

#include <string.h>

#include "runtime/data/data_file.h"
#include "support/run.h"

static const ValueType char_type = {"char", SCALAR_SIGNED, 1, 1, 1, .field_bytes = 1};
static const ValueType int_type = {"int", SCALAR_SIGNED, 4, 1, 4, .field_bytes = 4};
static const ValueType long_type = {"long", SCALAR_SIGNED, 8, 1, 8, .field_bytes = 8};
static const ValueType ulong_type = {"ulong", SCALAR_UNSIGNED, 8, 1, 8, .field_bytes = 8};
static const ValueType ushort3_type = {"ushort3", SCALAR_UNSIGNED, 2, 3, 8, .field_bytes = 2};
static const ValueType half_type = {"half", SCALAR_FLOAT, 2, 1, 2, .field_bytes = 2};
static const ValueType float_type = {"float", SCALAR_FLOAT, 4, 1, 4, .field_bytes = 4};
static const ValueType float2_type = {"float2", SCALAR_FLOAT, 4, 2, 8, .field_bytes = 4};
static const ValueType double_type = {"double", SCALAR_FLOAT, 8, 1, 8, .field_bytes = 8};
static const ValueType struct_type = {"triple", SCALAR_OTHER, 0, 1, 3, .field_bytes = 0};

constexpr int ROOM_BYTES = 1 << 20;

typedef struct {
    ValueReader reader;
    Scratch *scratch;
} Fixture;

static const char *lookup_macro(const void *, const char *name)
{
    return g_str_equal(name, "N") ? "4" : g_str_equal(name, "GAIN") ? "(-0.25f)" : NULL;
}

static void set_up(Fixture *fixture, const void *)
{
    *fixture = (Fixture){{arena_new(), {lookup_macro, NULL}, diag_new(), "x"}, scratch_new()};
}

static void tear_down(Fixture *fixture, const void *)
{
    arena_free(fixture->reader.arena);
    diag_free(fixture->reader.diags);
    scratch_free(fixture->scratch);
}

static void expect_refusal(Fixture *fixture, const void *result, const char *part)
{
    g_assert_null(result);
    expect_contains(diag_get_item(fixture->reader.diags, 0)->text, part);
    diag_free(fixture->reader.diags);
    fixture->reader.diags = diag_new();
}

static void expect_value(Fixture *fixture, const ValueType *type, const char *text,
                         const void *expected)
{
    const void *value = value_read(&fixture->reader, type, text);
    expect_bytes(value, type->bytes, expected, type->bytes);
}

static void test_values(Fixture *fixture, const void *)
{
    expect_value(fixture, &char_type, "-128", &(int8_t){-128});
    expect_value(fixture, &int_type, "N*N-20", &(int32_t){-4});
    expect_value(fixture, &long_type, "-9223372036854775808", &(int64_t){INT64_MIN});
    expect_value(fixture, &ulong_type, "18446744073709551615", &(uint64_t){UINT64_MAX});
    expect_value(fixture, &ulong_type, "0x8000000000000001", &(uint64_t){0x8000000000000001});
    expect_value(fixture, &ushort3_type, "1, N,65535", (uint16_t[]){1, 4, 65535, 0});
    expect_value(fixture, &half_type, "-1.5", &(uint16_t){0xbe00});
    expect_value(fixture, &float_type, "2.0f", &(float){2});
    expect_value(fixture, &float2_type, "GAIN", (float[]){-0.25F, -0.25F});
    expect_value(fixture, &double_type, "1e-300", &(double){1e-300});
    expect_value(fixture, &double_type, "N+1", &(double){5});
    expect_value(fixture, &struct_type, "1,0xff,3", (uint8_t[]){1, 255, 3});
}

static void test_bad_values(Fixture *fixture, const void *)
{
    static const struct {
        const ValueType *type;
        const char *text, *part;
    } cases[] = {
        {&char_type, "128", "from -128 to 127"},   {&ulong_type, "-1", "at least 0"},
        {&int_type, "1.5", "not an integer"},      {&float_type, "1,5", "not one number"},
        {&float_type, "1/2", "not a number"},      {&float_type, "1e39", "too large"},
        {&half_type, "70000", "too large"},        {&double_type, "1e999", "too large"},
        {&ushort3_type, "1,2", "takes 3 numbers"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_refusal(fixture, value_read(&fixture->reader, cases[i].type, cases[i].text),
                       cases[i].part);
}

static const HostBuffer *generate_buffer(Fixture *fixture, const ValueType *type, const char *text)
{
    return buffer_generate(&fixture->reader, type, text, 1, ROOM_BYTES);
}

#define EXPECT_BUFFER(host, Type, ...) \
    expect_buffer(host, (Type[]){__VA_ARGS__}, sizeof((Type[]){__VA_ARGS__}))

static void expect_buffer(const HostBuffer *host, const void *expected, size_t bytes)
{
    g_assert_nonnull(host);
    expect_bytes(host->buffer.data, host->buffer.bytes, expected, bytes);
}

static void test_fills(Fixture *fixture, const void *)
{
    EXPECT_BUFFER(generate_buffer(fixture, &int_type, "N/2"), int32_t, 0, 0);
    EXPECT_BUFFER(generate_buffer(fixture, &int_type, "N>2?3:1:-7"), int32_t, -7, -7, -7);
    EXPECT_BUFFER(generate_buffer(fixture, &float2_type, "2:iota"), float, 0, 1, 2, 3);
    EXPECT_BUFFER(generate_buffer(fixture, &half_type, "3:iota"), uint16_t, 0, 0x3c00, 0x4000);
    EXPECT_BUFFER(generate_buffer(fixture, &ushort3_type, "2:iota"), uint16_t, 0, 1, 2, 0, 3, 4, 5,
                  0);
    EXPECT_BUFFER(generate_buffer(fixture, &struct_type, "2:iota"), uint8_t, 0, 1, 2, 3, 4, 5);
    const HostBuffer *host = generate_buffer(fixture, &struct_type, "100001:7,8,9");
    for (size_t i = 0; i < host->buffer.bytes; i++)
        g_assert_cmpuint(((const uint8_t *)host->buffer.data)[i], ==, 7 + i % 3);
    expect_refusal(fixture, generate_buffer(fixture, &int_type, "0"), "at least 1");
    expect_refusal(fixture, generate_buffer(fixture, &int_type, "4:ones"), "zero, iota, random");
    expect_refusal(fixture, generate_buffer(fixture, &int_type, "1<<62"), "the limit is 262144");
}

static void test_random_fills(Fixture *fixture, const void *)
{
    const Buffer *first = &generate_buffer(fixture, &float_type, "10000:random")->buffer;
    const Buffer *again = &generate_buffer(fixture, &float_type, "10000:random")->buffer;
    const Buffer *other =
        &buffer_generate(&fixture->reader, &float_type, "10000:random", 2, ROOM_BYTES)->buffer;
    expect_bytes(first->data, first->bytes, again->data, again->bytes);
    g_assert_cmpint(memcmp(first->data, other->data, first->bytes), !=, 0);
    double sum = 0;
    for (const float *at = first->data; at < (const float *)first->data + 10000; at++) {
        g_assert_true(*at >= 0 && *at < 1);
        sum += *at;
    }
    g_assert_cmpfloat_with_epsilon(sum / 10000, 0.5, 0.012); /* Four standard errors. */
}

/* A version 1.0 file with this header, and the floats 1 to 6. */
static const HostBuffer *load_npy(Fixture *fixture, const ValueType *type, const char *descr,
                                  const char *order, const char *shape)
{
    g_autofree char *header =
        g_strdup_printf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }", descr, order, shape);
    g_autoptr(GString) file = g_string_new_len("\x93NUMPY\1\0\x76\0", 10);
    g_string_append_printf(file, "%-117s\n", header);
    g_string_append_len(file, (const char *)(float[]){1, 2, 3, 4, 5, 6}, 6 * sizeof(float));
    scratch_write(fixture->scratch, "in.npy", file->str, file->len);
    const char *path = arena_printf(fixture->reader.arena, "%s/in.npy", fixture->scratch);
    return buffer_load(&fixture->reader, type, path, ROOM_BYTES);
}

static void test_reading_npy(Fixture *f, const void *)
{
    EXPECT_BUFFER(load_npy(f, &float_type, "'<f4'", "False", "(2, 3)"), float, 1, 2, 3, 4, 5, 6);
    EXPECT_BUFFER(load_npy(f, &float2_type, "'<c8'", "True", "(3,)"), float, 1, 2, 3, 4, 5, 6);
    EXPECT_BUFFER(load_npy(f, &struct_type, "[('a', '|u1', (3,))]", "False", "(8,)"), float, 1, 2,
                  3, 4, 5, 6);
    expect_refusal(f, load_npy(f, &float_type, "'<f8'", "False", "(3,)"), "float64, but float");
    expect_refusal(f, load_npy(f, &int_type, "'<f4'", "False", "(6,)"), "astype('int32')");
    expect_refusal(f, load_npy(f, &float_type, "'>f4'", "False", "(6,)"), "big-endian");
    expect_refusal(f, load_npy(f, &float_type, "'<f4'", "True", "(2, 3)"), "Fortran");
    expect_refusal(f, load_npy(f, &float_type, "'<f4'", "False", "(7,)"), "do not match");
    expect_refusal(f, load_npy(f, &float_type, "'<f4'", "False", "six"), "lacks a valid");
}

static void test_writing_npy(Fixture *f, const void *)
{
    const HostBuffer *host = load_npy(f, &float2_type, "'<f4'", "False", "(3, 2)");
    const char *path = arena_printf(f->reader.arena, "%s/out.NPY", f->scratch);
    DataFile file = {host->buffer.data, host->buffer.bytes, NULL};
    g_assert_true(data_file_write(path, &float2_type, &file, f->reader.diags));
    size_t expected_bytes, bytes;
    g_autofree void *expected = scratch_read(f->scratch, "in.npy", &expected_bytes);
    g_autofree void *written = scratch_read(f->scratch, "out.NPY", &bytes);
    expect_bytes(written, bytes, expected, expected_bytes);

    for (size_t kept = 0; kept < bytes; kept++) {
        scratch_write(f->scratch, "out.NPY", written, kept);
        g_assert_null(buffer_load(&f->reader, &float2_type, path, ROOM_BYTES));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/values/values", Fixture, NULL, set_up, test_values, tear_down);
    g_test_add("/values/bad-values", Fixture, NULL, set_up, test_bad_values, tear_down);
    g_test_add("/values/fills", Fixture, NULL, set_up, test_fills, tear_down);
    g_test_add("/values/random-fills", Fixture, NULL, set_up, test_random_fills, tear_down);
    g_test_add("/values/reading-npy", Fixture, NULL, set_up, test_reading_npy, tear_down);
    g_test_add("/values/writing-npy", Fixture, NULL, set_up, test_writing_npy, tear_down);
    return g_test_run();
}
