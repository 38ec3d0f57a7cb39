/* Data files as users save them: each is read right, or refused with its cause. */
#include "runtime/data/data_file.h"

#include <string.h>

#include "runtime/data/scalars.h"
#include "support/run.h"

static const ValueType int_type = {"int", SCALAR_SIGNED, 4, 1, 4, .field_bytes = 4};
static const ValueType uchar_type = {"uchar", SCALAR_UNSIGNED, 1, 1, 1, .field_bytes = 1};
static const ValueType ulong_type = {"ulong", SCALAR_UNSIGNED, 8, 1, 8, .field_bytes = 8};
static const ValueType half_type = {"half", SCALAR_FLOAT, 2, 1, 2, .field_bytes = 2};
static const ValueType float_type = {"float", SCALAR_FLOAT, 4, 1, 4, .field_bytes = 4};
static const ValueType double_type = {"double", SCALAR_FLOAT, 8, 1, 8, .field_bytes = 8};
static const ValueType float3_type = {"float3", SCALAR_FLOAT, 4, 3, 16, .field_bytes = 4};
static const ValueType uint5_type = {"uint5_t", SCALAR_UNSIGNED, 1, 1, 1, 1, .value_bits = 5};
static const ValueType complex_type = {
    "complex", SCALAR_OTHER, 0, 1, 8, 4, .field_scalar = SCALAR_FLOAT};
static const ValueType mixed_type = {"mixed", SCALAR_OTHER, 0, 1, 8, .field_bytes = 4};

typedef struct {
    const char *name, *text; /* The name is also the file's. */
    const ValueType *type;
    const char *error; /* A part of the message, or NULL. */
    double expected[4];
} TextCase;

static const TextCase text_cases[] = {
    {"column.csv", "1\n2\n3\n4\n", &int_type, NULL, {1, 2, 3, 4}},
    {"spaces.txt", " 1  2\t3\n\n4", &int_type, NULL, {1, 2, 3, 4}},
    {"windows.CSV", "\ufeff1,2\r\n3,4\r\n,\r\n", &int_type, NULL, {1, 2, 3, 4}},
    {"title.csv", "Run 5, samples\n\nx,y\n1,2\n3,4\n", &float_type, NULL, {1, 2, 3, 4}},
    {"comments.txt", "# 7 8\n1 2 # 9\n3 4\n", &int_type, NULL, {1, 2, 3, 4}},
    {"index.csv", ",value\n0,5\n1,6\n2,7\n3,8\n", &int_type, NULL, {5, 6, 7, 8}},
    {"margin.csv", ",1,2,\n,3,4,\n", &int_type, NULL, {1, 2, 3, 4}},
    {"quoted.csv", "\"1,5\",\"2\"\n\"3\", \"4\"\n", &float_type, NULL, {1.5, 2, 3, 4}},
    {"semicolons.csv", "1,5;2,250\n-3;4e1\n", &float_type, NULL, {1.5, 2.25, -3, 40}},
    {"tabs.txt", "1,5\t2\n3\t\u22124,5\n", &float_type, NULL, {1.5, 2, 3, -4.5}},
    {"notations.txt", "010 0x10 2.000000e+01 TRUE", &int_type, NULL, {10, 16, 20, 1}},
    {"unknown-extension.dat", "1\n2\n3\n4\n", &int_type, NULL, {1, 2, 3, 4}},
    {"bytes.txt", "1 2 3 255\n", &uchar_type, NULL, {1, 2, 3, 255}},
    {"prose.txt", "abc\n", &uchar_type, NULL, {'a', 'b', 'c', '\n'}},
    {"raw.bin", "1\n2\n", &uchar_type, NULL, {'1', '\n', '2', '\n'}},
    {"padded-lane.csv", "1,2,3\n", &float3_type, NULL, {1, 2, 3, 0}},
    {"uniform-struct.csv", "1,2\n3,4.5\n", &complex_type, NULL, {1, 2, 3, 4.5}},
    {"typo.csv", "1\n2\n3O\n", &int_type, .error = "typo.csv:3: column 1, for int: '3O' is not"},
    {"first-row.csv", "x,y\nabout 1,2\n3,4\n", &int_type, .error = "first-row.csv:2"},
    {"fullwidth.csv", "\uff11\n2\n", &int_type, .error = "fullwidth.csv:1"},
    {"fraction.csv", "1.5\n", &int_type, .error = "is not an integer"},
    {"range.csv", "256\n", &uchar_type, .error = "out of range"},
    {"negative.csv", "-1\n", &ulong_type, .error = "out of range"},
    {"narrow.csv", "31\n32\n", &uint5_type, .error = "narrow.csv:2"},
    {"overflow.csv", "1e6\n", &half_type, .error = "too large"},
    {"empty-cell.csv", "1,2,3\n4,,6\n", &int_type, .error = "empty-cell.csv:2"},
    {"short-row.csv", "1,2,3\n4,5\n6,7,8\n", &int_type, .error = "short-row.csv:2"},
    {"missing.csv", "#N/A\n1\n", &int_type, .error = "is not a number"},
    {"decimal-commas.csv", "1,5\n2,25\n", &float_type, .error = "decimal marks"},
    {"thousands.csv", "1,024\n2,048\n", &int_type, .error = "thousands separators"},
    {"quoted-thousands.csv", "\"1,024\"\n", &float_type, .error = "thousands separator"},
    {"incomplete.csv", "1,2,3\n4,5\n", &float3_type, .error = "each float3 takes 3"},
    {"fields.csv", "1,2\n", &mixed_type, .error = "fields of different types"},
    {"ambiguous.dat", "1\n2\n", &uchar_type, .error = "numbers or characters"},
    {"image.pgm", "P5\n2 2\n255\nabcd", &uchar_type, .error = "Netpbm"},
};

static bool read_contents(Arena *arena, const char *name, const void *data, size_t bytes,
                          const ValueType *type, DataFile *file, const char *error)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Diagnostics) diags = diag_new();
    scratch_write(scratch, name, data, bytes);
    bool is_read =
        data_file_read(arena, arena_printf(arena, "%s/%s", scratch, name), type, file, diags);
    g_autofree char *message =
        is_read ? NULL : diag_format(diag_get_item(diags, diag_count(diags) - 1));
    if (!error)
        g_assert_cmpstr(message, ==, NULL);
    else
        expect_contains(message ? message : "no error", error);
    return is_read;
}

static void test_text_is_read(const void *data)
{
    const TextCase *test = data;
    g_autoptr(Arena) arena = arena_new();
    DataFile file;
    if (!read_contents(arena, test->name, test->text, strlen(test->text), test->type, &file,
                       test->error))
        return;
    ScalarLayout layout = scalar_get_field_layout(test->type);
    g_assert_cmpuint(file.bytes, ==, 4 * layout.bytes);
    for (size_t i = 0; i < 4; i++)
        g_assert_cmpfloat(
            (double)scalar_load((const uint8_t *)file.data + i * layout.bytes, &layout), ==,
            test->expected[i]);
}

static void test_text_round_trip_is_exact(void)
{
    const ValueType *types[] = {&int_type,   &uchar_type,  &ulong_type,   &half_type,
                                &float_type, &double_type, &complex_type, &mixed_type};
    const char *const names[] = {"a.csv", "a.txt", "a.tsv"};
    g_autoptr(GRand) random = g_rand_new_with_seed(13);
    for (size_t i = 0; i < G_N_ELEMENTS(types) * G_N_ELEMENTS(names); i++) {
        const ValueType *type = types[i / G_N_ELEMENTS(names)];
        ScalarLayout layout = scalar_get_field_layout(type);
        uint8_t values[4096];
        for (size_t b = 0; b < sizeof values; b++)
            values[b] = (uint8_t)g_rand_int(random);
        for (size_t b = 0; b < sizeof values; b += layout.bytes)
            if (isnan(scalar_load(values + b, &layout))) /* Text keeps no payload. */
                scalar_store_real(values + b, layout.bytes, -INFINITY);
        g_autoptr(Scratch) scratch = scratch_new();
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(Diagnostics) diags = diag_new();
        const char *path = arena_printf(arena, "%s/%s", scratch, names[i % G_N_ELEMENTS(names)]);
        DataFile file;
        g_assert_true(data_file_write(path, type, &(DataFile){values, sizeof values, NULL}, diags));
        g_assert_true(data_file_read(arena, path, type, &file, diags));
        expect_bytes(file.data, file.bytes, values, sizeof values);
    }
}

static void test_npy_items_match_the_struct(void)
{
    static const struct {
        const char *descr, *shape;
        const ValueType *type;
        const char *error;
    } cases[] = {
        {"[('a', '|u1'), ('b', '<i4')]", "8,", &mixed_type, "records have 5 bytes"},
        {"[('a', '|u1'), ('', '|V3'), ('b', '<i4')]", "5,", &mixed_type, NULL},
        {"[('a', '<i4'), ('b', '>i4')]", "5,", &mixed_type, "big-endian"},
        {"[('a', '|O')]", "5,", &mixed_type, "Python objects"},
        {"'<f8'", "5,", &complex_type, "astype('float32')"},
        {"'<c8'", "5,", &complex_type, NULL},
        {"'|u1'", "5, 8", &complex_type, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Arena) arena = arena_new();
        char contents[128 + 40] = "\x93NUMPY\1\0\x76";
        g_snprintf(contents + 10, 119, "%-117s\n",
                   arena_printf(arena, "{'descr': %s, 'fortran_order': False, 'shape': (%s), }",
                                cases[i].descr, cases[i].shape));
        read_contents(arena, "a.npy", contents, sizeof contents, cases[i].type, &(DataFile){0},
                      cases[i].error);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(text_cases); i++) {
        g_autofree char *path = g_strconcat("/data-file/text/", text_cases[i].name, NULL);
        g_test_add_data_func(path, &text_cases[i], test_text_is_read);
    }
    g_test_add_func("/data-file/text-round-trip-is-exact", test_text_round_trip_is_exact);
    g_test_add_func("/data-file/npy-items-match-the-struct", test_npy_items_match_the_struct);
    return g_test_run();
}
