#include "base/text_file.h"

#include <string.h>

#include "base/file.h"

bool text_is_utf16(const void *data, size_t bytes)
{
    return bytes >= 2 && (memcmp(data, "\xFF\xFE", 2) == 0 || memcmp(data, "\xFE\xFF", 2) == 0);
}

GString *text_decode(const void *data, size_t bytes)
{
    /* With `read_bytes`, g_convert accepts a file that is truncated within a character. */
    size_t read_bytes, converted_bytes;
    g_autofree char *converted =
        text_is_utf16(data, bytes)
            ? g_convert(data, (gssize)bytes, "UTF-8", "UTF-16", &read_bytes, &converted_bytes, NULL)
            : NULL;
    const char *input = converted ? converted : data;
    size_t input_bytes = converted ? converted_bytes : bytes;

    /* One pass, since g_string_replace is quadratic in the number of matches. */
    GString *text = g_string_sized_new(input_bytes);
    char *output = text->str;
    for (size_t i = 0; i < input_bytes; i++)
        if (input[i] == '\xEF' && input_bytes - i >= 3 && memcmp(input + i, "\uFEFF", 3) == 0)
            i += 2;
        else if (input[i] != '\n' || i == 0 || input[i - 1] != '\r')
            *output++ = input[i] == '\r' ? '\n' : input[i];
    return g_string_set_size(text, (size_t)(output - text->str));
}

GString *text_decode_bytes(GBytes *contents)
{
    return text_decode(g_bytes_get_data(contents, NULL), g_bytes_get_size(contents));
}

char *text_file_read(const char *path, unsigned max_mib, Diagnostics *diags)
{
    g_autoptr(GBytes) contents = file_read(path, diags);
    if (!contents)
        return NULL;
    if (g_bytes_get_size(contents) > (size_t)max_mib << 20)
        return diag_fail_null(diags, LINE_LOCATION(path, 0),
                              "the file has %zu bytes; the limit is %u MiB",
                              g_bytes_get_size(contents), max_mib);
    g_autoptr(GString) text = text_decode_bytes(contents);
    if (strlen(text->str) == text->len)
        return g_string_free(g_steal_pointer(&text), false);
    return diag_fail_null(
        diags, LINE_LOCATION(path, 0),
        "this is a binary file (it contains a NUL character); save it as text in UTF-8");
}

char *text_file_try_read(const char *path)
{
    g_autoptr(Diagnostics) ignored = diag_new();
    g_autoptr(GBytes) contents = file_read(path, ignored);
    return contents ? g_string_free(text_decode_bytes(contents), false) : NULL;
}
