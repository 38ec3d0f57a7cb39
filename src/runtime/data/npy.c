#include "runtime/data/npy.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <string.h>

#include "runtime/data/scalars.h"

static const char magic[] = "\x93NUMPY";

constexpr int MAGIC_BYTES = sizeof magic - 1;
constexpr int LENGTH_OFFSET = MAGIC_BYTES + 2; /* After the major and minor version. */
constexpr int DATA_ALIGNMENT_BYTES = 64;

typedef struct {
    char order, kind; /* '<', 'f'. A kind of 0 is a record of fields. */
    uint64_t item_bytes;
    const char *fields; /* The list that describes a record, or NULL. */
    bool is_fortran_order;
    const char *shape;
    uint64_t items, last_extent;
    size_t long_axes; /* Axes with more than one item. */
} Header;

static char get_kind_code(ScalarKind scalar)
{
    static const char codes[] = {
        [SCALAR_OTHER] = 'u', [SCALAR_SIGNED] = 'i', [SCALAR_UNSIGNED] = 'u', [SCALAR_FLOAT] = 'f'};
    return codes[scalar];
}

/* Returns the match of the group of `pattern` in the header's value for `key`, or NULL. */
static const char *find_value(Arena *arena, const char *text, const char *key, const char *pattern)
{
    g_autofree char *entry_pattern = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
    g_autoptr(GRegex) regex = g_regex_new(entry_pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return NULL;
    return arena_adopt(arena, g_match_info_fetch(match, 1), g_free);
}

static bool parse_header(Arena *arena, const char *text, Header *header)
{
    const char *descr = find_value(arena, text, "descr", "['\"]?(\\[|[<>|=][A-Za-z]\\d*)");
    const char *order = find_value(arena, text, "fortran_order", "(True|False)");
    const char *shape = find_value(arena, text, "shape", "\\(([\\d, L]*)\\)");
    if (!descr || !order || !shape)
        return false;
    *header = (Header){descr[0], descr[1], .is_fortran_order = order[0] == 'T', shape, .items = 1};
    header->fields = find_value(arena, text, "descr", "(\\[.*\\])");
    if (header->kind)
        header->item_bytes = g_ascii_strtoull(descr + 2, NULL, 10);
    for (const char *at = shape; *(at += strspn(at, ", L"));) {
        char *end;
        header->last_extent = g_ascii_strtoull(at, &end, 10);
        header->long_axes += header->last_extent > 1;
        if (ckd_mul(&header->items, header->items, header->last_extent))
            return false;
        at = end;
    }
    return true;
}

static const char *format_dtype(Arena *arena, char kind, uint64_t bytes)
{
    const char *name = kind == 'f'   ? "float"
                       : kind == 'i' ? "int"
                       : kind == 'u' ? "uint"
                       : kind == 'c' ? "complex"
                                     : NULL;
    if (!name)
        return kind == 'b' ? "bool" : "not a number";
    return arena_printf(arena, "%s%" PRIu64, name, bytes * 8);
}

static bool is_dtype_compatible(const Header *header, const ValueType *type, bool is_stream)
{
    ScalarLayout layout = scalar_get_field_layout(type);
    bool is_integer = header->kind && strchr("iub", header->kind);
    if (type->scalar == SCALAR_OTHER || is_stream) {
        bool is_opaque =
            header->kind && (strchr("VS", header->kind) || (is_integer && header->item_bytes == 1));
        if (!header->kind || is_opaque)
            return true;
        /* Narrower items are packed into an element, but never converted. */
        if (layout.scalar != SCALAR_FLOAT && (is_stream || !type->field_scalar))
            return header->kind != 'O' && header->item_bytes <= type->bytes;
    }
    if (header->kind == 'c')
        return layout.scalar == SCALAR_FLOAT && header->item_bytes == 2 * layout.bytes;
    return header->item_bytes == layout.bytes &&
           (header->kind == get_kind_code(layout.scalar) || header->kind == 'b');
}

static bool check_record(SourceLocation location, const Header *header, const ValueType *type,
                         bool is_stream, size_t data_bytes, Diagnostics *diags)
{
    const char *fields = header->fields ? header->fields : "";
    if (g_regex_match_simple("['\"]\\|O['\"]", fields, G_REGEX_RAW, 0))
        return diag_fail(diags, location, "its records hold Python objects, not numbers");
    if (g_regex_match_simple("['\"]>[a-zA-Z]\\d", fields, G_REGEX_RAW, 0))
        return diag_fail(diags, location,
                         "it has big-endian fields: save a.astype(a.dtype.newbyteorder('<'))");
    if (header->items == 0 || data_bytes % header->items != 0)
        return data_bytes == 0 ||
               diag_fail(diags, location, "its %zu bytes of data do not match its shape, (%s)",
                         data_bytes, header->shape);
    uint64_t record_bytes = data_bytes / header->items;
    if (record_bytes == type->bytes ||
        (is_stream && record_bytes && type->bytes % record_bytes == 0))
        return true;
    return diag_fail(diags, location,
                     "its records have %" PRIu64 " bytes, but %s has %" PRIu64
                     ": give the dtype the same fields, with align=True for C's padding",
                     record_bytes, type->name, type->bytes);
}

static bool check_header(Arena *arena, SourceLocation location, const Header *header,
                         const ValueType *type, bool is_stream, size_t data_bytes,
                         Diagnostics *diags)
{
    if (!is_dtype_compatible(header, type, is_stream)) {
        ScalarLayout layout = scalar_get_field_layout(type);
        const char *expected = format_dtype(arena, get_kind_code(layout.scalar), layout.bytes);
        return diag_fail(diags, location, "its dtype is %s, but %s needs %s: save a.astype('%s')",
                         format_dtype(arena, header->kind, header->item_bytes), type->name,
                         expected, expected);
    }
    if (header->order == '>' && header->item_bytes > 1)
        return diag_fail(diags, location,
                         "it is big-endian: save a.astype(a.dtype.newbyteorder('<'))");
    if (!header->kind && !check_record(location, header, type, is_stream, data_bytes, diags))
        return false;
    if (header->is_fortran_order && header->long_axes > 1)
        return diag_fail(diags, location,
                         "it is in Fortran order: save numpy.ascontiguousarray(a)");
    if (type->lanes == 3 && header->last_extent == 3)
        return diag_fail(diags, location, "%s is stored as four numbers: pad its rows to four",
                         type->name);
    uint64_t shape_bytes;
    if (header->kind &&
        (ckd_mul(&shape_bytes, header->items, header->item_bytes) || shape_bytes != data_bytes))
        return diag_fail(diags, location, "its %zu bytes of data do not match its shape, (%s)",
                         data_bytes, header->shape);
    return true;
}

bool npy_has_magic(const DataFile *file)
{
    return file->bytes >= MAGIC_BYTES && memcmp(file->data, magic, MAGIC_BYTES) == 0;
}

bool npy_decode(Arena *arena, SourceLocation location, const ValueType *type, bool is_stream,
                DataFile *file, Diagnostics *diags)
{
    const char *start = file->data;
    uint32_t text_bytes = 0;
    if (file->bytes < LENGTH_OFFSET + sizeof text_bytes)
        return diag_fail(diags, location, "its .npy header is truncated");
    int version = (uint8_t)start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return diag_fail(diags, location, "it is .npy version %d; 1 to 3 can be read", version);
    size_t length_bytes = version == 1 ? 2 : 4, text_offset = LENGTH_OFFSET + length_bytes;
    memcpy(&text_bytes, start + LENGTH_OFFSET, length_bytes);
    if (text_bytes > file->bytes - text_offset)
        return diag_fail(diags, location, "its .npy header is truncated");
    g_autofree char *text = g_strndup(start + text_offset, text_bytes);
    Header header;
    if (!parse_header(arena, text, &header))
        return diag_fail(diags, location, "its .npy header lacks a valid descr, order or shape");

    file->data = start + text_offset + text_bytes;
    file->bytes -= text_offset + text_bytes;
    if (type->scalar != SCALAR_OTHER && header.kind != 'c')
        file->npy_shape = header.shape;
    return check_header(arena, location, &header, type, is_stream, file->bytes, diags);
}

GString *npy_encode(const ValueType *type, const DataFile *file)
{
    bool as_bytes = type->scalar == SCALAR_OTHER || type->scalar_bytes > sizeof(uint64_t);
    uint32_t item_bytes = as_bytes ? 1 : type->scalar_bytes;
    uint64_t rows = file->bytes / type->bytes, columns = type->bytes / item_bytes;
    GString *out = g_string_new(magic);
    g_string_append_len(out, "\1\0\0\0", 4); /* Version 1.0, and a placeholder for the length. */
    size_t text_offset = out->len;
    g_string_append_printf(out, "{'descr': '%c%c%u', 'fortran_order': False, 'shape': (",
                           item_bytes == 1 ? '|' : '<',
                           as_bytes ? 'u' : get_kind_code(type->scalar), item_bytes);
    if (file->npy_shape)
        g_string_append(out, file->npy_shape);
    else if (columns == 1)
        g_string_append_printf(out, "%" PRIu64 ",", rows);
    else
        g_string_append_printf(out, "%" PRIu64 ", %" PRIu64, rows, columns);
    g_string_append(out, "), }");
    while ((out->len + 1) % DATA_ALIGNMENT_BYTES != 0)
        g_string_append_c(out, ' ');
    g_string_append_c(out, '\n');
    uint16_t text_bytes = (uint16_t)(out->len - text_offset);
    memcpy(out->str + LENGTH_OFFSET, &text_bytes, sizeof text_bytes);
    g_string_append_len(out, file->data, (gssize)file->bytes);
    return out;
}
