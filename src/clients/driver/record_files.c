#include "clients/driver/record_files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/output_file.h"
#include "clients/driver/process.h"

constexpr int NAME_DIGITS = 16;

static char *get_path(const char *name)
{
    return g_build_filename(process.options.record_directory, name, NULL);
}

static void stop_recording(const Diagnostics *diags)
{
    if (process.options.record_limit == 0)
        return;
    process_print_errors(NULL, diags);
    diag_warn(process.diags, NO_LOCATION, "recording stopped, since a file could not be written");
    process.totals.failed_outputs++;
    process.options.record_limit = 0;
}

static void stop_after_errno(const char *path)
{
    int error = errno;
    g_autoptr(Diagnostics) diags = diag_new();
    diag_fail(diags, NO_LOCATION, "cannot write %s: %s", path, g_strerror(error));
    stop_recording(diags);
}

bool record_create_file(const char *name)
{
    g_autofree char *path = get_path(name);
    FILE *stream = fopen(path, "wxe");
    if (!stream && errno == EEXIST)
        return false;
    if (!stream || fclose(stream) != 0)
        stop_after_errno(path);
    return true;
}

void record_append_text(const char *name, const char *text)
{
    g_autofree char *path = get_path(name);
    FILE *stream = fopen(path, "ae");
    bool is_written = stream && fputs(text, stream) >= 0;
    if (!stream || fclose(stream) != 0 || !is_written)
        stop_after_errno(path);
}

static bool has_contents(const char *path, const void *data, size_t bytes)
{
    g_autoptr(Diagnostics) ignored = diag_new();
    g_autoptr(GBytes) actual = file_read(path, ignored);
    g_autoptr(GBytes) expected = g_bytes_new_static(data, bytes);
    return actual && g_bytes_equal(actual, expected);
}

/* False if a file of this name has other contents, as when the user has edited it. */
static bool save_file(const char *name, const void *data, size_t bytes)
{
    g_autofree char *path = get_path(name);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return has_contents(path, data, bytes);
    g_autofree char *directory = g_path_get_dirname(path);
    g_mkdir_with_parents(directory, 0777);
    g_autoptr(Diagnostics) diags = diag_new();
    /* Another process of the host may save the same bytes at the same time. */
    if (!output_write(path, OUTPUT_SOURCE, data, bytes, diags) && !has_contents(path, data, bytes))
        stop_recording(diags);
    return true;
}

/* Returns "PREFIXCHECKSUM", and from the second `attempt` on "PREFIXCHECKSUM-ATTEMPT". */
static const char *format_name(Arena *arena, const char *prefix, const char *checksum,
                               unsigned attempt)
{
    const char *name = arena_printf(arena, "%s%.*s", prefix, NAME_DIGITS, checksum);
    return attempt == 1 ? name : arena_printf(arena, "%s-%u", name, attempt);
}

/* Saves `data` under a name that follows from its bytes, so that equal data is saved once. */
static const char *save_once(Arena *arena, const char *prefix, const char *suffix, const void *data,
                             size_t bytes)
{
    g_autofree char *checksum = g_compute_checksum_for_data(G_CHECKSUM_MD5, data, bytes);
    for (unsigned attempt = 1;; attempt++) {
        const char *name =
            arena_printf(arena, "%s%s", format_name(arena, prefix, checksum, attempt), suffix);
        if (save_file(name, data, bytes))
            return name;
    }
}

static bool is_read_by(const InMemoryFile *file, uint32_t object_number)
{
    return file->object_number == 0 || file->object_number == object_number;
}

/* Whether all files that the object reads are now saved under `root`. */
static bool save_sources_under(Arena *arena, const Container *container, uint32_t object_number,
                               const char *root)
{
    const InMemoryFile *files = (const InMemoryFile *)container->files->data;
    for (guint i = 0; i < container->files->len; i++)
        if (is_read_by(&files[i], object_number) &&
            !save_file(arena_printf(arena, "%s%s", root, files[i].path), files[i].text,
                       files[i].bytes))
            return false;
    return true;
}

/* Returns the prefix for the saved paths, which is empty if the user's own files are unchanged.
 * `object_number` is as in InMemoryFile. Two objects may hold different text under one path. */
static const char *save_sources(Arena *arena, const Container *container, uint32_t object_number)
{
    const InMemoryFile *files = (const InMemoryFile *)container->files->data;
    bool is_unchanged = true;
    for (guint i = 0; i < container->files->len && is_unchanged; i++)
        is_unchanged = !is_read_by(&files[i], object_number) ||
                       has_contents(files[i].path, files[i].text, files[i].bytes);
    if (is_unchanged)
        return "";
    g_autoptr(GBytes) packed = container_serialize(container);
    g_autofree char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, packed);
    const char *prefix =
        object_number ? arena_printf(arena, "source-%u-", object_number) : "source-";
    for (unsigned attempt = 1;; attempt++) {
        const char *root = format_name(arena, prefix, checksum, attempt);
        if (save_sources_under(arena, container, object_number, root))
            return root;
    }
}

/* A board file is saved, since it may be temporary. */
static void write_board(GString *out, const Image *image)
{
    const char *board = image->line->request.board, *dot = strrchr(board, '.');
    g_autofree char *path = g_canonicalize_filename(board, image->container->directory);
    g_autoptr(Diagnostics) ignored = diag_new();
    g_autoptr(GBytes) bytes = strpbrk(board, "./") ? file_read(path, ignored) : NULL;
    if (bytes)
        board = save_once(image->arena, "./board-", dot && !strchr(dot, '/') ? dot : "",
                          g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    host_append_argument(out, "--board", "%s", board);
}

static bool is_option(ParsedArgument argument, const char *name)
{
    return argument.option && argument.option == option_find_shared(name, &(const char *){NULL});
}

/* write_board replaces --board, and --no-ideal is left to the command that replays it. */
static bool is_recorded(ParsedArgument argument)
{
    if (!argument.option || is_option(argument, BEGIN_OBJECT_OPTION) ||
        is_option(argument, END_OBJECT_OPTION))
        return true;
    return argument.is_shared && argument.option->is_for_driver &&
           !is_option(argument, "--board") && !is_option(argument, "--no-ideal");
}

/* `root` is the result of save_sources. It does not apply to a data file, which follows "ID=". */
static void write_argument(GString *out, const Image *image, ParsedArgument argument,
                           const char *root)
{
    /* The host may have changed its working directory since the build. */
    g_autofree char *path =
        argument.path ? g_canonicalize_filename(argument.path, image->container->directory) : NULL;
    argument.path = path;
    host_append_argument(
        out, NULL, "%s",
        parsed_argument_format(image->arena, argument, path && *argument.text ? "" : root));
}

const char *record_save_build(const Image *image)
{
    Arena *arena = image->arena;
    const Container *container = image->container;
    const char *program_root = save_sources(arena, container, 0), *root = program_root;
    uint32_t object_count = 0;
    g_autoptr(GString) out = g_string_new("# A program that a host loaded.\n");
    for (size_t i = 0; i < image->line->parsed_count; i++) {
        ParsedArgument argument = image->line->parsed[i];
        if (is_option(argument, BEGIN_OBJECT_OPTION))
            root = save_sources(arena, container, ++object_count);
        if (is_option(argument, END_OBJECT_OPTION)) {
            host_append_argument(out, "-I", "%s%s", root, container->directory);
            root = program_root;
        }
        if (is_recorded(argument))
            write_argument(out, image, argument, root);
    }
    write_board(out, image);
    host_append_argument(out, "-I", "%s%s", root, container->directory);
    return save_once(arena, "build-", ".args", out->str, out->len);
}

/* NULL if `--arg` would not read it back exactly. */
static const char *format_lane(Arena *arena, const ValueType *type, const char *lane)
{
    union {
        uint64_t integer;
        float single;
        double real;
    } value = {0};
    memcpy(&value, lane, MIN(type->scalar_bytes, sizeof value));
    if (type->scalar == SCALAR_FLOAT) {
        bool is_single = type->scalar_bytes == sizeof(float);
        double real = is_single ? value.single : value.real;
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        if (type->scalar_bytes < sizeof(float) || !isfinite(real))
            return NULL;
        return arena_strdup(arena,
                            g_ascii_formatd(text, sizeof text, is_single ? "%.9g" : "%.17g", real));
    }
    if (type->scalar == SCALAR_OTHER || type->scalar_bytes > sizeof value)
        return NULL;
    uint64_t sign = type->scalar == SCALAR_SIGNED ? UINT64_C(1) << (8 * type->scalar_bytes - 1) : 0;
    int64_t number = (int64_t)((value.integer ^ sign) - sign);
    if (number == INT64_MIN || (number < 0 && !sign))
        return NULL;
    return arena_printf(arena, "%" G_GINT64_FORMAT, number);
}

const char *record_format_value(Arena *arena, const ValueType *type, const char *value)
{
    const char *text = NULL;
    for (size_t i = 0; i < type->lanes; i++) {
        const char *lane = format_lane(arena, type, value + i * type->scalar_bytes);
        if (!lane)
            return arena_printf(arena, "file:%s",
                                save_once(arena, "data/", ".bin", value, type->bytes));
        text = text ? arena_printf(arena, "%s,%s", text, lane) : lane;
    }
    return text;
}

const char *record_snapshot_buffer(Arena *arena, const ValueType *type, const Buffer *buffer)
{
    uint64_t element_bytes = MAX(type->bytes, 1);
    uint64_t bytes = buffer->bytes / element_bytes * element_bytes;
    return bytes ? arena_printf(arena, "file:%s",
                                save_once(arena, "data/", ".bin", buffer->data, bytes))
                 : "buf:1";
}
