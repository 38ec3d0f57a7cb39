#include "runtime/data/data_file.h"

#include "base/file_format.h"
#include "base/text_file.h"
#include "runtime/data/npy.h"
#include "runtime/data/scalars.h"
#include "runtime/data/text_data.h"

#define RAW_REMEDY "to load its bytes as they are, name it .bin"

static bool has_extension(const char *path, const char *alternatives)
{
    g_autofree char *pattern = g_strdup_printf("\\.(%s)$", alternatives);
    return g_regex_match_simple(pattern, path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

OutputKind data_file_get_kind(const char *path)
{
    return has_extension(path, "npy")           ? OUTPUT_NPY
           : has_extension(path, "csv|tsv|txt") ? OUTPUT_TEXT_DATA
                                                : OUTPUT_RAW;
}

/* An arbitrary-width integer has a smaller range than the bytes that store it. */
static bool check_value_range(SourceLocation location, const ValueType *type, const DataFile *file,
                              Diagnostics *diags)
{
    ScalarLayout layout = scalar_get_layout(type);
    if (layout.scalar == SCALAR_FLOAT || layout.bits == 8 * layout.bytes)
        return true;
    for (size_t i = 0; i < file->bytes / layout.bytes; i++) {
        long double value = scalar_load((const uint8_t *)file->data + i * layout.bytes, &layout);
        if (!scalar_is_in_range(&layout, value))
            return diag_fail(diags, location, "the value %.0Lf at index %zu does not fit %s", value,
                             i, type->name);
    }
    return true;
}

static bool decode_text(Arena *arena, const char *path, const ValueType *type, DataFile *file,
                        Diagnostics *diags)
{
    SourceLocation location = LINE_LOCATION(path, 0);
    bool is_named_text = data_file_get_kind(path) == OUTPUT_TEXT_DATA;
    g_autoptr(GString) text = text_decode(file->data, file->bytes);
    if (strlen(text->str) != text->len)
        return diag_fail(diags, location, "this is binary data: save it as text or, " RAW_REMEDY);
    if (scalar_get_field_layout(type).bytes > 1)
        return text_data_parse(arena, path, text->str, type, file, diags);
    if (!has_extension(path, "csv|tsv") && !text_data_is_numeric(text->str)) {
        if (text_is_utf16(file->data, file->bytes))
            return diag_fail(diags, location, "this is UTF-16: save it as UTF-8 or, " RAW_REMEDY);
        diag_add(diags, DIAG_NOTE, location, "this text is loaded as characters, not as numbers");
        return true;
    }
    return is_named_text ? text_data_parse(arena, path, text->str, type, file, diags)
                         : diag_fail(diags, location,
                                     "this text could be numbers or characters of %s: for numbers, "
                                     "name it .txt; " RAW_REMEDY,
                                     type->name);
}

static bool read_file(Arena *arena, const char *path, const ValueType *type, bool is_stream,
                      DataFile *file, Diagnostics *diags)
{
    GBytes *contents = file_read(path, diags);
    if (!contents)
        return false;
    arena_adopt(arena, contents, (GDestroyNotify)g_bytes_unref);
    *file = (DataFile){};
    file->data = g_bytes_get_data(contents, &file->bytes);
    SourceLocation location = LINE_LOCATION(path, 0);
    OutputKind kind = data_file_get_kind(path);
    if (npy_has_magic(file))
        return npy_decode(arena, location, type, is_stream, file, diags) &&
               check_value_range(location, type, file, diags);
    if (kind == OUTPUT_NPY)
        return diag_fail(diags, location,
                         "not a .npy file: write it with numpy.save, or rename it if raw");
    if (file->bytes == 0 || has_extension(path, "bin|raw"))
        return true;
    const char *format = file_format_identify(file->data, file->bytes);
    if (format)
        return diag_fail(diags, location,
                         "this is %s: convert it to .npy, .csv or raw elements or, " RAW_REMEDY,
                         format);
    /* Raw elements can consist of printable bytes, but then rarely have a line end too. */
    bool has_lines =
        file_format_is_text(file->data, file->bytes) &&
        file_format_matches("[\\r\\n]|\\A[-+.\\d]+[ \\t,;]+[-+.\\d]", file->data, file->bytes);
    return (kind == OUTPUT_RAW && !has_lines) || decode_text(arena, path, type, file, diags);
}

bool data_file_read(Arena *arena, const char *path, const ValueType *type, DataFile *file,
                    Diagnostics *diags)
{
    return read_file(arena, path, type, false, file, diags);
}

bool data_file_read_words(Arena *arena, const char *path, const ValueType *type, DataFile *file,
                          Diagnostics *diags)
{
    return read_file(arena, path, type, true, file, diags);
}

bool data_file_write(const char *path, const ValueType *type, const DataFile *file,
                     Diagnostics *diags)
{
    OutputKind kind = data_file_get_kind(path);
    if (kind == OUTPUT_RAW)
        return output_write(path, kind, file->data, file->bytes, diags);
    const char *separator = has_extension(path, "csv")   ? ","
                            : has_extension(path, "tsv") ? "\t"
                                                         : " ";
    g_autoptr(GString) contents =
        kind == OUTPUT_NPY ? npy_encode(type, file) : text_data_format(type, file, separator);
    return output_write(path, kind, contents->str, contents->len, diags);
}

bool data_file_write_words(const char *path, const ValueType *type, const DataFile *file,
                           Diagnostics *diags)
{
    ValueType word = {.bytes = type->bytes};
    return data_file_write(path, data_file_get_kind(path) == OUTPUT_TEXT_DATA ? type : &word, file,
                           diags);
}
