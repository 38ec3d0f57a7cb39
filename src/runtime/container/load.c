/* Loads an .aocx. For the vendor's format, the container is recovered from what aoc embeds. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/container/container.h"
#include "vendor/aocx.h"

static char *copy_text(Arena *arena, GBytes *bytes)
{
    return arena_adopt(arena,
                       bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
                             : g_strdup(""),
                       g_free);
}

static void add_text(Container *container, const char *text)
{
    container_add_argument(container, (Argument){text, NO_LOCATION});
}

/* An .aocx does not record aoc's operands; they are taken to be the sources that none includes. */
static bool is_included(const Container *container, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern =
        g_strdup_printf("^\\s*#\\s*include\\s*[\"<]([^\">]*/)?%s[\">]", escaped);
    for (guint i = 0; i < container->files->len; i++) {
        const InMemoryFile *file = &g_array_index(container->files, InMemoryFile, i);
        g_autofree char *text = g_strndup(file->text, file->bytes);
        if (g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
            return true;
    }
    return false;
}

static bool add_sources(Container *container, const Aocx *aocx)
{
    Arena *arena = container->arena;
    for (int i = 0; i < AOCX_MAX_SOURCES; i++) {
        if (!aocx->sources[i])
            continue;
        const char *name = g_strdelimit(copy_text(arena, aocx->source_names[i]), "\\", '/');
        container_add_file(container,
                           (InMemoryFile){*name ? name : arena_printf(arena, "embedded-%d.cl", i),
                                          g_bytes_get_data(aocx->sources[i], NULL),
                                          g_bytes_get_size(aocx->sources[i]), 0});
    }
    bool found = false;
    for (guint i = 0; i < container->files->len; i++) {
        const char *path = g_array_index(container->files, InMemoryFile, i).path;
        g_autofree char *directory = g_path_get_dirname(path);
        add_text(container, arena_printf(arena, "-I%s", directory));
        if (g_str_has_suffix(path, ".cl") && !is_included(container, path)) {
            add_text(container, path);
            found = true;
        }
    }
    return found;
}

static void remove_path(void *path)
{
    remove(path);
}

static bool add_board(Container *container, const Aocx *aocx, Diagnostics *diags)
{
    Arena *arena = container->arena;
    char *board = copy_text(arena, aocx->board_name);
    if (aocx->board_spec) {
        g_autoptr(GError) error = NULL;
        int fd = g_file_open_tmp("stallcast-XXXXXX-board_spec.xml", &board, &error);
        if (fd < 0)
            return diag_fail(diags, NO_LOCATION, "cannot create a temporary file: %s",
                             error->message);
        close(fd);
        arena_adopt(arena, arena_adopt(arena, board, g_free), remove_path);
        if (!file_write(board, g_bytes_get_data(aocx->board_spec, NULL),
                        g_bytes_get_size(aocx->board_spec), diags))
            return false;
    }
    if (*board)
        add_text(container, arena_printf(arena, "--board=%s", board));
    return true;
}

/* Adds the flags in aoc's command line that affect the design. Returns whether that line is stored.
 * The board and the headers come from the .aocx, and our compiler's warnings are not aoc's. */
static bool add_build_line(Container *container, const Aocx *aocx)
{
    static const char key[] = "INPUT_ARGS=";
    const char *start = strstr(copy_text(container->arena, aocx->environment), key);
    g_autofree char *line =
        start ? g_strndup(start + strlen(key), strcspn(start + strlen(key), "\n")) : g_strdup("");
    Container *stored = container_new(container->arena);
    container_add_command_line(stored, copy_text(container->arena, aocx->compile_options));
    container_add_command_line(stored, line);
    const Argument *arguments = (const Argument *)stored->arguments->data;
    static const char *const excluded[] = {"--board", "-I", "-Werror", NULL};
    for (guint i = 0; i < stored->arguments->len; i++) {
        const char *value = NULL;
        const Option *option = option_find_shared(arguments[i].text, &value);
        if (!option || !option->is_for_driver || g_strv_contains(excluded, option->name))
            continue;
        container_add_argument(container, arguments[i]);
        if (!value && option->placeholder && option->syntax <= VALUE_JOINED &&
            i + 1 < stored->arguments->len)
            container_add_argument(container, arguments[++i]);
    }
    return start;
}

static Container *import_vendor_aocx(Arena *arena, const char *name, GBytes *bytes,
                                     Diagnostics *diags)
{
    Aocx aocx;
    if (!aocx_read(arena, name, bytes, &aocx, diags))
        return NULL;
    Container *container = container_new(arena);
    bool has_line = add_build_line(container, &aocx);
    if (!add_sources(container, &aocx))
        return diag_fail_null(
            diags, LINE_LOCATION(name, 0),
            "the vendor's .aocx does not embed its source, and a bitstream cannot be "
            "simulated; " CONTAINER_HINT);
    if (!add_board(container, &aocx, diags))
        return NULL;
    double mhz = fit_summary_read(aocx.quartus_report).clock_mhz;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (mhz > 0)
        add_text(container,
                 arena_printf(arena, "--clock-mhz=%s", g_ascii_dtostr(number, sizeof number, mhz)));
    diag_assume(
        diags, NO_LOCATION,
        "the design is made from the source in the vendor's .aocx, for the board%s that it names",
        mhz > 0 ? " and the clock" : "");
    if (!has_line)
        diag_warn(
            diags, NO_LOCATION,
            "this .aocx does not record aoc's complete command line, so give any -no-interleaving "
            "or -fp-relaxed to `stallcast run`");
    return container;
}

Container *container_load(Arena *arena, const char *name, GBytes *bytes, Diagnostics *diags)
{
    if (container_has_signature(bytes))
        return container_deserialize(arena, name, bytes, diags);
    if (aocx_is_candidate("", bytes))
        return import_vendor_aocx(arena, name, bytes, diags);
    return diag_fail_null(diags, LINE_LOCATION(name, 0),
                          "the file is not an .aocx; " CONTAINER_HINT);
}
