#include "model/board.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/embedded.h"
#include "base/text_file.h"
#include "model/board_file.h"
#include "model/family.h"

constexpr unsigned MAX_FILE_MIB = 1;

extern const EmbeddedFile board_files[];

/* A built-in file is named after its board. */
static const char *get_builtin_name(Arena *arena, const EmbeddedFile *embedded)
{
    return arena_printf(arena, "%.*s", (int)strcspn(embedded->name, "."), embedded->name);
}

static const char *list_builtin_names(Arena *arena)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const EmbeddedFile *embedded = board_files; embedded->name; embedded++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                               get_builtin_name(arena, embedded));
    return arena_strdup(arena, names->str);
}

static BoardFile *parse_builtin(Arena *arena, const EmbeddedFile *embedded, Diagnostics *diags)
{
    g_autoptr(GString) text = text_decode(embedded->data, embedded->bytes);
    BoardFile *file = board_file_parse(arena, embedded->name, text->str, diags);
    g_assert(file);
    return file;
}

static BoardFile *find_builtin(Arena *arena, const char *name, Diagnostics *diags)
{
    for (const EmbeddedFile *embedded = board_files; embedded->name; embedded++)
        if (g_ascii_strcasecmp(name, get_builtin_name(arena, embedded)) == 0)
            return parse_builtin(arena, embedded, diags);
    for (const EmbeddedFile *embedded = board_files; embedded->name; embedded++) {
        BoardFile *file = parse_builtin(arena, embedded, diags);
        for (const char *const *alias = board_file_get_list(arena, file, "aliases"); *alias;
             alias++)
            if (g_ascii_strcasecmp(name, *alias) == 0)
                return file;
    }
    return NULL;
}

static BoardFile *parse_user_file(Arena *arena, const char *path, Diagnostics *diags)
{
    struct stat status;
    g_autofree char *text = NULL;
    if (stat(path, &status) != 0)
        diag_fail(diags, NO_LOCATION,
                  "unknown board '%s' (as a file: %s); the built-in boards are %s", path,
                  g_strerror(errno), list_builtin_names(arena));
    else if (!S_ISREG(status.st_mode))
        diag_fail(diags, NO_LOCATION,
                  "board '%s' is not a regular file; name a board file or one of %s", path,
                  list_builtin_names(arena));
    else
        text = text_file_read(path, MAX_FILE_MIB, diags);
    return text ? board_file_parse(arena, path, text, diags) : NULL;
}

/* Only a built-in board can be a base, so a user cannot create a cycle of bases. */
static bool find_bases(Arena *arena, BoardFile *file, Diagnostics *diags)
{
    for (const char *name; (name = board_file_get_text(arena, file, "base"));) {
        BoardFile *base = find_builtin(arena, name, diags);
        if (!base)
            return diag_fail(diags, LINE_LOCATION(file->path, 0),
                             "[board] base is '%s', and must be a built-in board: %s", name,
                             list_builtin_names(arena));
        file->base = base;
        file = base;
    }
    return true;
}

static bool check_family(Arena *arena, const BoardFile *file, Board *board, Diagnostics *diags)
{
    g_autoptr(Diagnostics) errors = diag_new();
    if (!family_load(arena, board->family, errors))
        return diag_fail(diags, LINE_LOCATION(file->path, 0), "[board] family: %s",
                         diag_get_item(errors, 0)->text);
    board->family = arena_adopt(arena, g_ascii_strdown(board->family, -1), g_free);
    return true;
}

const Board *board_load(Arena *arena, const char *name_or_path, Diagnostics *diags)
{
    BoardFile *file = find_builtin(arena, name_or_path, diags);
    bool built_in = file;
    if (!built_in)
        file = parse_user_file(arena, name_or_path, diags);
    Board *board =
        file && find_bases(arena, file, diags) ? board_file_read(arena, file, diags) : NULL;
    return board && (built_in || check_family(arena, file, board, diags)) ? board : NULL;
}

const Board *const *board_list(Arena *arena)
{
    size_t count = 0;
    while (board_files[count].name)
        count++;
    const Board **boards = ARENA_ARRAY(arena, const Board *, count + 1);
    g_autoptr(Diagnostics) diags = diag_new();
    for (size_t i = 0; i < count; i++) {
        boards[i] = board_load(arena, get_builtin_name(arena, &board_files[i]), diags);
        g_assert(boards[i]);
    }
    return boards;
}

bool board_is_named(const Board *board, const char *name)
{
    for (const char *const *alias = board->aliases; *alias; alias++)
        if (g_ascii_strcasecmp(name, *alias) == 0)
            return true;
    return g_ascii_strcasecmp(name, board->name) == 0;
}

const BoardIoChannel *board_find_io_channel(const Board *board, const char *name)
{
    for (size_t i = 0; i < board->io_channel_count; i++)
        if (g_str_equal(board->io_channels[i].name, name))
            return &board->io_channels[i];
    return NULL;
}
