#include "runtime/options/arguments.h"

#include <string.h>

#include "base/file.h"
#include "base/text_file.h"

/* In total: files that each include the next twice would otherwise take exponential time. */
constexpr unsigned MAX_FILES = 1000;
constexpr size_t MAX_FILE_MIB = 1;

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    GArray *arguments;
    GPtrArray *files;
    GPtrArray *open_files; /* The files being read, outermost first. */
    bool is_aborted;
} Expander;

const char *argument_resolve_path(Arena *arena, Argument argument, const char *path)
{
    const char *slash = argument.location.file ? strrchr(argument.location.file, '/') : NULL;
    if (!slash || !*path || g_path_is_absolute(path))
        return path;
    return arena_printf(arena, "%.*s/%s", (int)(slash - argument.location.file),
                        argument.location.file, path);
}

static const char *skip_whitespace(const char *at)
{
    for (;;) {
        if (*at == '#')
            at += strcspn(at, "\n");
        else if (g_ascii_isspace(*at) || g_str_has_prefix(at, "\\\n"))
            at++;
        else
            return at;
    }
}

/* Returns NULL if a quote is never closed. */
static const char *skip_argument(const char *at)
{
    char quote = 0;
    for (; *at && (quote || !g_ascii_isspace(*at)); at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
    }
    return quote ? NULL : at;
}

static void add_argument(Expander *expander, Argument argument);

/* GLib's own splitter would lose the line numbers. */
static void add_text(Expander *expander, const char *path, const char *text)
{
    SourceLocation location = LINE_LOCATION(path, 1);
    for (const char *at = skip_whitespace(text); *at && !expander->is_aborted;) {
        for (; text < at; text++)
            location.line += *text == '\n';
        const char *end = skip_argument(at);
        g_autofree char *quoted = end ? g_strndup(at, (size_t)(end - at)) : NULL;
        g_autofree char *plain = quoted ? g_shell_unquote(quoted, NULL) : NULL;
        if (!plain) {
            diag_fail(expander->diags, location, "a quote opens here and is never closed");
            return;
        }
        add_argument(expander, (Argument){arena_strdup(expander->arena, plain), location});
        at = skip_whitespace(end);
    }
}

static void add_file(Expander *expander, Argument argument)
{
    const char *path = argument_resolve_path(expander->arena, argument, argument.text + 1);
    for (size_t i = 0; i < expander->open_files->len; i++)
        if (file_is_same(path, g_ptr_array_index(expander->open_files, i))) {
            diag_fail(expander->diags, argument.location, "%s includes itself", path);
            return;
        }
    if (expander->files->len == MAX_FILES) {
        diag_fail(expander->diags, argument.location, "more than %d @FILEs are included",
                  MAX_FILES);
        expander->is_aborted = true;
        return;
    }
    g_ptr_array_add(expander->files, (char *)path);
    g_autofree char *text = text_file_read(path, MAX_FILE_MIB, expander->diags);
    if (!text)
        return;
    g_ptr_array_add(expander->open_files, (char *)path);
    add_text(expander, path, text);
    g_ptr_array_remove_index(expander->open_files, expander->open_files->len - 1);
}

static void add_argument(Expander *expander, Argument argument)
{
    if (argument.text[0] == '@' && argument.text[1])
        add_file(expander, argument);
    else
        g_array_append_val(expander->arguments, argument);
}

Arguments arguments_expand(Arena *arena, char **argv, size_t count, Diagnostics *diags)
{
    g_autoptr(GArray) arguments = g_array_new(false, false, sizeof(Argument));
    GPtrArray *files = arena_new_list(arena);
    g_autoptr(GPtrArray) open_files = g_ptr_array_new();
    Expander expander = {arena, diags, arguments, files, open_files, false};
    size_t next = 0;
    for (; next < count && !g_str_equal(argv[next], "--"); next++)
        add_argument(&expander, (Argument){argv[next], NO_LOCATION});
    for (; next < count; next++)
        g_array_append_vals(arguments, &(Argument){argv[next], NO_LOCATION}, 1);
    g_ptr_array_add(files, NULL);
    return (Arguments){ARENA_FROM_ARRAY(arena, Argument, arguments), arguments->len,
                       (const char **)files->pdata};
}
