#include "compiler/frontend/overlay.h"

#include <stdio.h>

#include "base/file.h"

const InMemoryFile *overlay_find_file(const BuildOptions *options, const char *path)
{
    g_autofree char *absolute_path = g_canonicalize_filename(path, NULL);
    for (size_t i = 0; i < options->in_memory_file_count; i++)
        if (g_str_equal(options->in_memory_files[i].path, absolute_path))
            return &options->in_memory_files[i];
    return NULL;
}

static void remove_path(void *path)
{
    remove(path);
}

static const char *write_temporary(Arena *arena, const char *directory, size_t number,
                                   const char *data, size_t bytes, Diagnostics *diags)
{
    char *path = arena_adopt(arena, arena_printf(arena, "%s/%zu", directory, number), remove_path);
    return file_write(path, data, bytes, diags) ? path : NULL;
}

static const char *yaml_quote(Arena *arena, const char *text)
{
    g_autoptr(GString) quoted = g_string_new(text);
    g_string_replace(quoted, "'", "''", 0);
    return arena_printf(arena, "'%s'", quoted->str);
}

const char *overlay_write(Arena *arena, const BuildOptions *options, Diagnostics *diags)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *made = g_dir_make_tmp("stallcast-XXXXXX", &error);
    if (!made)
        return diag_fail_null(diags, NO_LOCATION, "cannot create a temporary directory: %s",
                              error->message);
    const char *directory = arena_adopt(arena, arena_strdup(arena, made), remove_path);
    g_autoptr(GString) map = g_string_new("{'version': 0, 'use-external-names': false, 'roots': [");
    for (size_t i = 0; i < options->in_memory_file_count; i++) {
        const InMemoryFile *file = &options->in_memory_files[i];
        if (overlay_find_file(options, file->path) != file)
            continue;
        const char *copy = write_temporary(arena, directory, i + 1, file->text, file->bytes, diags);
        if (!copy)
            return NULL;
        g_string_append_printf(map, "%s{'type': 'file', 'name': %s, 'external-contents': %s}",
                               i ? ",\n" : "", yaml_quote(arena, file->path),
                               yaml_quote(arena, copy));
    }
    g_string_append(map, "]}\n");
    return write_temporary(arena, directory, 0, map->str, map->len, diags);
}
