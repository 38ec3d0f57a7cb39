#include "base/text_file.h"

#include <string.h>

#include "support/run.h"

#define BYTES(literal) (literal), sizeof(literal) - 1

typedef struct {
    const char *name, *input;
    size_t input_bytes;
    const char *expected;
} DecodeCase;

static const DecodeCase decode_cases[] = {
    {"/text/empty", NULL, 0, ""},
    {"/text/line-ends", BYTES("\na\r\nb\rc\r\r\nd\r"), "\na\nb\nc\n\nd\n"},
    {"/text/concatenated-files", BYTES("\uFEFFx\n\uFEFFy\n"), "x\ny\n"},
    {"/text/latin-1-is-kept", BYTES("na\xEFve \xEF\xBB"), "na\xEFve \xEF\xBB"},
    {"/text/utf-16-le", BYTES("\xFF\xFEx\0\r\0\n\0\xAC\x20"), "x\n\u20AC"},
    {"/text/utf-16-be", BYTES("\xFE\xFF\0x\xD8\x3D\xDE\x00"), "x\U0001F600"},
    {"/text/utf-16-truncated", BYTES("\xFF\xFEx\0y"), "x"},
};

static void run_decode_case(const void *data)
{
    const DecodeCase *test = data;
    g_autoptr(GString) text = text_decode(test->input, test->input_bytes);
    g_assert_cmpstr(text->str, ==, test->expected);
    g_assert_cmpuint(text->len, ==, strlen(test->expected));
}

static void expect_error(const char *path, const char *expected)
{
    g_autoptr(Diagnostics) diags = diag_new();
    g_assert_null(text_file_read(path, 1, diags));
    g_assert_nonnull(strstr(diag_get_item(diags, 0)->text, expected));
}

static void test_read_errors(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *path = g_build_filename(scratch, "file", NULL);
    expect_error(path, "cannot read");
    g_assert_null(text_file_try_read(path));

    scratch_write(scratch, "file", BYTES("a\r\n\0b"));
    expect_error(path, "binary file");
    g_autofree char *prefix = text_file_try_read(path);
    g_assert_cmpstr(prefix, ==, "a\n");

    g_autofree char *large = g_strnfill((1 << 20) + 1, 'x');
    scratch_write_text(scratch, "file", large);
    expect_error(path, "1048577 bytes; the limit is 1 MiB");
    scratch_write_text(scratch, "file", large + 1);
    g_autoptr(Diagnostics) diags = diag_new();
    g_autofree char *text = text_file_read(path, 1, diags);
    g_assert_true(g_str_equal(text, large + 1));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(decode_cases); i++)
        g_test_add_data_func(decode_cases[i].name, &decode_cases[i], run_decode_case);
    g_test_add_func("/text/read-errors", test_read_errors);
    return g_test_run();
}
