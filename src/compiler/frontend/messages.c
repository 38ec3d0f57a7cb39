#include "compiler/frontend/messages.h"

#include <string.h>

#include "base/text_file.h"
#include "compiler/frontend/containers.h"
#include "compiler/frontend/macro_checks.h"

constexpr int MAX_ERRORS = 10; /* Later errors are usually consequences. */
constexpr int MAX_WARNINGS = 50;
constexpr int MAX_QUOTED_BYTES = 200;

/* Messages of clang that would mislead, or that lack the remedy. */
static const struct {
    const char *pattern, *replacement;
} rewordings[] = {
    {RENAME_SUFFIX "\\d+|__private ", ""},
    {"^unknown attribute (.*) ignored$", "the attribute \\1 is unknown, and is ignored"},
    {"^(unknown type name|use of undeclared identifier) '([A-Z][A-Z0-9_]+)'.*",
     "\\1 '\\2'; if it is a macro of the build line, add -D\\2=VALUE"},
    {"^'.*' file not found$", "\\0; name its directory with -I"},
    {"^non-kernel function variable cannot be declared in local address space$",
     "a function that declares local variables must return void; or declare them in the kernel and "
     "pass a pointer"},
    {"^pointer arguments to kernel functions must reside in .*",
     "a kernel, or a function that declares local variables, takes only global, constant and local "
     "pointers"},
    {"^static assertion failed due to requirement '!.__builtin_classify_type.*': ", ""},
    {"'typeof_unqual [^']*' \\(aka ('[^']*')\\)", "\\1"},
    {"^use of undeclared identifier '((read|write)_pipe)'$",
     "the first argument of \\1 must be a pipe parameter of this function"},
    {"^initializer element is not a compile-time constant$",
     "this must be a constant, known when the kernel is compiled"},
    {"^too (few|many) arguments provided to function-like macro invocation$",
     "too \\1 arguments in this call"},
};

static const char *reword_message(Arena *arena, const char *original)
{
    char *text = g_utf8_make_valid(original, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(rewordings); i++) {
        g_autoptr(GRegex) regex = g_regex_new(rewordings[i].pattern, 0, 0, NULL);
        g_autofree char *before = text;
        text = g_regex_replace(regex, before, -1, 0, rewordings[i].replacement, 0, NULL);
    }
    return arena_adopt(arena, text, g_free);
}

/* `lines` begins at the message. clang prints the source line and a caret under it. */
static const char *get_text_before_caret(Arena *arena, char **lines)
{
    if (!lines[1] || !lines[2])
        return NULL;
    size_t column = strspn(lines[2], " ~");
    if (lines[2][column] != '^' || column > strlen(lines[1]))
        return NULL;
    return arena_printf(arena, "%.*s", (int)column, lines[1]);
}

GArray *messages_parse(Arena *arena, const char *printed)
{
    GArray *messages = create_array(arena, sizeof(Message));
    if (!*printed)
        return messages;
    g_autoptr(GRegex) regex = g_regex_new(
        "^(?:(.*?):(\\d+):\\d+: )?(?:fatal )?(error|warning): (.*)$", G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(printed, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex, *line, 0, &match))
            continue;
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        Message message = {
            .level = g_str_equal(parts[3], "error") ? DIAG_ERROR : DIAG_WARNING,
            .text = arena_strdup(arena, parts[4]),
            .before_caret = get_text_before_caret(arena, line),
        };
        if (*parts[1] && tokens_is_user_file(parts[1]))
            message.location = LINE_LOCATION(arena_strdup(arena, tokens_get_plain_path(parts[1])),
                                             (uint32_t)g_ascii_strtoull(parts[2], NULL, 10));
        g_array_append_val(messages, message);
        if (message.before_caret)
            line += 2;
    }
    return messages;
}

/* False if the warning is not one of -Wundef or -Wcomment. */
static bool take_optional_warning(const Message *message, const BuildOptions *options,
                                  Diagnostics *diags)
{
    const char *text = message->text;
    if (*text == '\'' && g_str_has_suffix(text, "' is not defined, evaluates to 0")) {
        g_autofree char *identifier = g_strndup(text + 1, strcspn(text + 1, "'"));
        if (message->location.file)
            macro_check_undefined(options, identifier, message->location, diags);
        return true;
    }
    if (g_str_equal(text, "multi-line // comment")) {
        diag_warn(
            diags, message->location,
            "this // comment ends in a backslash, so the next line is part of the comment and "
            "is not compiled. In Shift-JIS, Big5 and GBK a character can end in that byte; "
            "save the file as UTF-8");
        return true;
    }
    return g_str_equal(text, "'/*' within block comment") ||
           g_str_has_prefix(text, "escaped newline between */");
}

bool messages_apply_options(GArray *messages, const BuildOptions *options, Diagnostics *diags)
{
    bool ok = true;
    guint kept_count = 0;
    for (guint i = 0; i < messages->len; i++) {
        Message message = g_array_index(messages, Message, i);
        bool is_warning = message.level == DIAG_WARNING;
        if (is_warning && (take_optional_warning(&message, options, diags) ||
                           options->language.suppresses_warnings))
            continue;
        if (is_warning && options->language.warnings_are_errors) {
            message.level = DIAG_ERROR;
            message.is_from_werror = true;
            ok = false;
        }
        g_array_index(messages, Message, kept_count++) = message;
    }
    g_array_set_size(messages, kept_count);
    return ok;
}

/* NULL if the line cannot be read, or is too long to show. */
static char *read_source_line(SourceLocation location)
{
    g_autofree char *text = location.line ? text_file_try_read(location.file) : NULL;
    const char *start = text ? text : "";
    for (uint32_t line = 1; line < location.line && *start; start++)
        line += *start == '\n';
    size_t bytes = strcspn(start, "\n");
    if (bytes == 0 || bytes > MAX_QUOTED_BYTES)
        return NULL;
    char *line = g_utf8_make_valid(start, (gssize)bytes);
    for (char *c = line; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    return g_strstrip(line);
}

/* clang saw the line after expansion and rewriting. Its caret is true only if all that precedes it
 * is the user's text, spaces aside. Returns the column from 0, or -1. */
static long find_source_column(const char *line, const char *before_caret)
{
    const char *at = line;
    for (const char *seen = before_caret; *seen; seen++) {
        if (*seen == ' ')
            continue;
        at += strspn(at, " ");
        if (*at++ != *seen)
            return -1;
    }
    if (g_str_has_suffix(before_caret, " "))
        at += strspn(at, " ");
    return g_utf8_pointer_to_offset(line, at);
}

static void report_message(const Message *message, SourceLocation fallback, Diagnostics *diags)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(GString) text = g_string_new(reword_message(scratch, message->text));
    if (message->is_from_werror)
        g_string_append(text, " [-Werror]");
    g_autofree char *line =
        message->level == DIAG_ERROR ? read_source_line(message->location) : NULL;
    if (line) {
        g_string_append_printf(text, "\n    %s", line);
        long column = message->before_caret ? find_source_column(line, message->before_caret) : -1;
        if (column >= 0)
            g_string_append_printf(text, "\n    %*s^", (int)column, "");
    }
    diag_add(diags, message->level, message->location.file ? message->location : fallback, "%s",
             text->str);
}

void messages_report(const GArray *messages, SourceLocation fallback, Diagnostics *diags)
{
    unsigned errors = 0, warnings = 0;
    for (guint i = 0; i < messages->len; i++) {
        const Message *message = &g_array_index(messages, Message, i);
        /* A macro that uses its argument twice repeats the error. */
        if (i > 0 && message->location.line == message[-1].location.line &&
            g_strcmp0(message->location.file, message[-1].location.file) == 0 &&
            g_str_equal(message->text, message[-1].text))
            continue;
        if (message->level == DIAG_ERROR ? ++errors <= MAX_ERRORS : ++warnings <= MAX_WARNINGS)
            report_message(message, fallback, diags);
    }
    if (warnings > MAX_WARNINGS)
        diag_warn(diags, fallback, "%u more warnings about the source are not shown",
                  warnings - MAX_WARNINGS);
}
