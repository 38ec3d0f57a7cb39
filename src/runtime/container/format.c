/* The file format of a container: one line of text, "stallcast program VERSION BYTES SHA256", and a
 * GVariant of BYTES bytes with the directory, each argument with its @FILE, and each file with its
 * path. The path of a linked object's file has the prefix "OBJECT_NUMBER:". */
#include <string.h>

#include "runtime/container/container.h"

#define MAGIC "stallcast program "
#define VERSION "1"
#define CONTENT_TYPE "(aya(ayay)a(ayay))"

constexpr size_t MAX_HEADER_BYTES = 256;

GBytes *container_serialize(const Container *container)
{
    GVariantBuilder arguments, files;
    g_variant_builder_init(&arguments, G_VARIANT_TYPE("a(ayay)"));
    g_variant_builder_init(&files, G_VARIANT_TYPE("a(ayay)"));
    for (guint i = 0; i < container->arguments->len; i++) {
        const Argument *argument = &g_array_index(container->arguments, Argument, i);
        g_variant_builder_add(&arguments, "(^ay^ay)", argument->text,
                              argument->location.file ? argument->location.file : "");
    }
    for (guint i = 0; i < container->files->len; i++) {
        const InMemoryFile *file = &g_array_index(container->files, InMemoryFile, i);
        g_autofree char *path = file->object_number
                                    ? g_strdup_printf("%u:%s", file->object_number, file->path)
                                    : g_strdup(file->path);
        g_variant_builder_add(
            &files, "(^ay@ay)", path,
            g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, file->text, file->bytes, 1));
    }
    g_autoptr(GVariant) content = g_variant_ref_sink(
        g_variant_new("(^aya(ayay)a(ayay))", container->directory, &arguments, &files));
    g_autoptr(GBytes) bytes = g_variant_get_data_as_bytes(content);
    g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    GString *file_bytes = g_string_new(NULL);
    g_string_printf(file_bytes, MAGIC VERSION " %zu %s\n", g_bytes_get_size(bytes), sum);
    g_string_append_len(file_bytes, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    return g_string_free_to_bytes(file_bytes);
}

bool container_has_signature(GBytes *bytes)
{
    return g_bytes_get_size(bytes) >= strlen(MAGIC) &&
           memcmp(g_bytes_get_data(bytes, NULL), MAGIC, strlen(MAGIC)) == 0;
}

/* Hosts may add bytes at the end, such as a terminator. */
static GBytes *extract_content(SourceLocation location, GBytes *bytes, Diagnostics *diags)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autofree char *header = g_strndup(data, MIN(size, MAX_HEADER_BYTES));
    size_t start = strcspn(header, "\n") + 1;
    header[start - 1] = '\0';
    g_auto(GStrv) fields = g_strsplit(header + strlen(MAGIC), " ", -1);
    if (fields[0] && !g_str_equal(fields[0], VERSION))
        return diag_fail_null(
            diags, location,
            "the container has format %s, but this stallcast reads format " VERSION
            "; " CONTAINER_HINT,
            fields[0]);
    guint64 length = 0;
    if (g_strv_length(fields) == 3 && start <= size &&
        g_ascii_string_to_unsigned(fields[1], 10, 0, size - start, &length, NULL)) {
        g_autoptr(GBytes) content = g_bytes_new(data + start, length);
        g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content);
        if (g_str_equal(sum, fields[2]))
            return g_steal_pointer(&content);
    }
    return diag_fail_null(diags, location,
                          "the container is truncated or corrupt; " CONTAINER_HINT);
}

Container *container_deserialize(Arena *arena, const char *name, GBytes *file, Diagnostics *diags)
{
    g_autoptr(GBytes) bytes = extract_content(LINE_LOCATION(name, 0), file, diags);
    if (!bytes)
        return NULL;
    g_autoptr(GVariant) content =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(CONTENT_TYPE), bytes, false));
    g_autoptr(GVariantIter) arguments = NULL;
    g_autoptr(GVariantIter) files = NULL;
    const char *text = NULL, *path = NULL;
    g_variant_get(content, "(^&aya(ayay)a(ayay))", &path, &arguments, &files);
    Container *container = container_new(arena);
    container->directory = arena_adopt(arena, g_canonicalize_filename(path, "/"), g_free);
    while (g_variant_iter_next(arguments, "(^&ay^&ay)", &text, &path))
        container_add_argument(container, (Argument){text, {.file = *path ? path : NULL}});
    for (GVariant *data = NULL; g_variant_iter_next(files, "(^&ay@ay)", &path, &data);
         g_variant_unref(data)) {
        char *end = NULL;
        uint32_t object_number = (uint32_t)g_ascii_strtoull(path, &end, 10);
        container_add_file(container,
                           (InMemoryFile){*end == ':' ? end + 1 : path, g_variant_get_data(data),
                                          g_variant_get_size(data), object_number});
    }
    return container;
}
