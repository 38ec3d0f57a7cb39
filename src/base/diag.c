#include "base/diag.h"

#include <stdarg.h>

struct Diagnostics {
    Arena *arena;
    GPtrArray *items;
    GHashTable *seen;
    bool has_errors;
};

Diagnostics *diag_new(void)
{
    Diagnostics *diags = g_new0(Diagnostics, 1);
    diags->arena = arena_new();
    diags->items = g_ptr_array_new();
    diags->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return diags;
}

void diag_free(Diagnostics *diags)
{
    if (!diags)
        return;
    g_hash_table_unref(diags->seen);
    g_ptr_array_unref(diags->items);
    arena_free(diags->arena);
    g_free(diags);
}

static void G_GNUC_PRINTF(4, 0)
    add_formatted(Diagnostics *diags, DiagLevel level, SourceLocation location, const char *format,
                  va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    Diagnostic item = {level, location, text};
    diags->has_errors |= level == DIAG_ERROR;
    if (!g_hash_table_add(diags->seen, diag_format(&item)))
        return;
    item.location.file = arena_strdup(diags->arena, location.file);
    item.text = arena_strdup(diags->arena, text);
    g_ptr_array_add(diags->items, arena_copy(diags->arena, &item, 1, sizeof item));
}

void diag_add(Diagnostics *diags, DiagLevel level, SourceLocation location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(diags, level, location, format, arguments);
    va_end(arguments);
}

bool diag_fail(Diagnostics *diags, SourceLocation location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(diags, DIAG_ERROR, location, format, arguments);
    va_end(arguments);
    return false;
}

void diag_add_all(Diagnostics *diags, const Diagnostics *source)
{
    for (size_t i = 0; source && i < diag_count(source); i++) {
        const Diagnostic *item = diag_get_item(source, i);
        diag_add(diags, item->level, item->location, "%s", item->text);
    }
}

size_t diag_count(const Diagnostics *diags)
{
    return diags->items->len;
}

const Diagnostic *diag_get_item(const Diagnostics *diags, size_t index)
{
    return g_ptr_array_index(diags->items, index);
}

bool diag_has_errors(const Diagnostics *diags)
{
    return diags->has_errors;
}

char *diag_format(const Diagnostic *diagnostic)
{
    SourceLocation location = diagnostic->location;
    if (!location.file)
        return g_strdup(diagnostic->text);
    if (location.line == 0)
        return g_strdup_printf("%s: %s", location.file, diagnostic->text);
    return g_strdup_printf("%s:%u: %s", location.file, location.line, diagnostic->text);
}
