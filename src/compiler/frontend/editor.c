#include "compiler/frontend/editor.h"

#include <string.h>

#include "compiler/frontend/containers.h"

/* Position 2i precedes the pragmas before token i, and position 2i + 1 precedes the token. */
typedef struct {
    size_t begin, end;
    const char *text;
    const Token *indented_like;
} Splice;

Editor editor_create(Arena *arena, const Tokens *tokens, GString *summary)
{
    return (Editor){arena, tokens, create_array(arena, sizeof(Splice)),
                    create_array(arena, sizeof(SourceReplacement)), summary};
}

static size_t get_position(const Editor *editor, const Token *token)
{
    return 2 * (size_t)(token - editor->tokens->begin) + 1;
}

void editor_insert_before(Editor *editor, const Token *token, const char *text)
{
    Splice splice = {get_position(editor, token), get_position(editor, token), text, token};
    g_array_append_val(editor->splices, splice);
}

void editor_insert_after(Editor *editor, const Token *token, const Token *statement,
                         const char *text)
{
    size_t position = get_position(editor, token) + 1;
    g_array_append_val(editor->splices, ((Splice){position, position, text, statement}));
}

void editor_replace(Editor *editor, const Token *begin, const Token *end, const char *text)
{
    Splice splice = {get_position(editor, begin), get_position(editor, end) - 1, text, begin};
    g_array_append_val(editor->splices, splice);
}

void editor_replace_pragma(Editor *editor, const Pragma *pragma, const char *text)
{
    const Token *token = &pragma->token;
    SourceReplacement replacement = {token->file->path, token->location.begin_byte,
                                     token->location.end_byte, text};
    g_array_append_val(editor->replacements, replacement);
}

/* Returns the token that determines the file offset of `position`. */
static const Token *get_anchor(const Editor *editor, size_t position)
{
    return editor->tokens->begin + position / 2 - (position % 2 == 0);
}

static bool is_in_expansion(const Editor *editor, size_t position)
{
    const Tokens *tokens = editor->tokens;
    const Token *next = tokens->begin + position / 2;
    FOR_EACH (pragma, tokens->pragmas, tokens->pragma_count)
        if (pragma->next == next &&
            token_has_same_origin(&pragma->token, get_anchor(editor, position)))
            return true;
    return token_has_same_origin(next - 1, next);
}

/* Returns the file offset of `position`, or of the begin or end of the invocation around it. */
static uint32_t get_offset(const Editor *editor, size_t position, bool is_end)
{
    const SourceLocation *location = &get_anchor(editor, position)->location;
    is_end = is_in_expansion(editor, position) ? is_end : position % 2 == 0;
    return is_end ? location->end_byte : location->begin_byte;
}

static bool is_covered(const SourceReplacement *range, const Token *token)
{
    return token->file && token->file->path == range->file &&
           token->location.begin_byte >= range->begin_byte &&
           token->location.end_byte <= range->end_byte;
}

/* Appends the tokens and pragmas between two positions, as far as they come from `range`. */
static void append_expansion(const Editor *editor, GString *text, const SourceReplacement *range,
                             size_t begin, size_t end)
{
    const Tokens *tokens = editor->tokens;
    for (size_t position = begin; position < end; position++) {
        const Token *token = tokens->begin + position / 2;
        for (size_t i = 0; position % 2 == 0 && i < tokens->pragma_count; i++)
            if (tokens->pragmas[i].next == token && is_covered(range, &tokens->pragmas[i].token))
                g_string_append_printf(text, "\n#pragma %s\n", tokens->pragmas[i].text);
        if (position % 2 == 1 && is_covered(range, token))
            g_string_append_len(text, token->text, token->bytes);
        else if (is_covered(range, token) && token->is_spaced && text->len > 0 &&
                 !g_ascii_isspace(text->str[text->len - 1]))
            g_string_append_c(text, ' ');
    }
}

static const char *find_line_start(const SourceFile *file, uint32_t offset)
{
    const char *start = file->text + offset;
    while (start > file->text && !strchr("\r\n", start[-1]))
        start--;
    return start;
}

/* Adapts the line breaks of `text` to its surroundings in `file`, and adds no empty line. */
static void format_lines(GString *text, const SourceFile *file, const Token *indented_like,
                         SourceReplacement *range)
{
    const char *after = file->text + range->end_byte + strspn(file->text + range->end_byte, " \t");
    if (range->begin_byte == range->end_byte && *text->str == '\n' &&
        g_str_has_prefix(after, "//")) {
        after += strcspn(after, "\r\n"); /* The comment stays on the line that it describes. */
        range->begin_byte = range->end_byte = (uint32_t)(after - file->text);
    }
    const char *line = find_line_start(file, range->begin_byte);
    g_string_replace(text, "\n\n", "\n", 0);
    if (g_str_has_suffix(text->str, "\n") && strchr("\r\n", *after))
        g_string_truncate(text, text->len - 1);
    if (*text->str == '\n' && line + strspn(line, " \t") == file->text + range->begin_byte)
        g_string_erase(text, 0, 1);
    if (indented_like->file == file)
        line = find_line_start(file, indented_like->location.begin_byte);
    g_autofree char *line_break = g_strdup_printf(
        "%s%.*s", strstr(file->text, "\r\n") ? "\r\n" : "\n", (int)strspn(line, " \t"), line);
    g_string_replace(text, "\n", line_break, 0);
}

/* Resolves `first` and the following splices that touch the same text to one replacement. Returns
 * the next splice, or NULL if one cannot be located or two overlap. */
static const Splice *resolve_group(Editor *editor, const Splice *first, const Splice *limit)
{
    const Token *token = get_anchor(editor, first->begin);
    const SourceFile *file = token->file;
    if (!file)
        return NULL;
    SourceReplacement range = {file->path, get_offset(editor, first->begin, false), 0, NULL};
    const Splice *end = first;
    do {
        if (get_anchor(editor, end->end)->file != file || (end > first && end->begin < end[-1].end))
            return NULL;
        range.end_byte = get_offset(editor, end++->end, true);
    } while (end < limit && get_anchor(editor, end->begin)->file == file &&
             get_offset(editor, end->begin, false) <= range.end_byte &&
             get_offset(editor, end->end, true) >= range.end_byte);
    while (is_covered(&range, token - 1))
        token--;
    size_t position = get_position(editor, token) - 1;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const Splice *splice = first; splice < end; position = splice++->end) {
        append_expansion(editor, text, &range, position, splice->begin);
        g_string_append(text, splice->text);
    }
    for (token = get_anchor(editor, position | 1); is_covered(&range, token);)
        token++;
    append_expansion(editor, text, &range, position, get_position(editor, token));
    format_lines(text, file, first->indented_like, &range);
    range.text = arena_strdup(editor->arena, text->str);
    g_array_append_val(editor->replacements, range);
    return end;
}

static int compare_splices(const void *a, const void *b)
{
    const Splice *first = a, *second = b;
    return first->begin != second->begin ? (first->begin > second->begin ? 1 : -1)
                                         : (first->end > second->end) - (first->end < second->end);
}

static int compare_replacements(const void *a, const void *b)
{
    const SourceReplacement *first = a, *second = b;
    int order = strcmp(first->file, second->file);
    return order ? order
                 : (first->begin_byte > second->begin_byte) -
                       (first->begin_byte < second->begin_byte);
}

bool editor_resolve(Editor *editor, Diagnostics *diags)
{
    g_array_sort(editor->splices, compare_splices); /* GLib's sort is stable. */
    for (guint i = 0; i < editor->splices->len;) {
        const Splice *splices = &g_array_index(editor->splices, Splice, 0);
        const Splice *next = resolve_group(editor, splices + i, splices + editor->splices->len);
        if (!next)
            return diag_fail(diags, splices[i].indented_like->location,
                             "source edits overlap here, or the code is in no single source file");
        i = (guint)(next - splices);
    }
    g_array_sort(editor->replacements, compare_replacements);
    for (guint i = 1; i < editor->replacements->len; i++) {
        const SourceReplacement *range = &g_array_index(editor->replacements, SourceReplacement, i);
        if (range->file == range[-1].file && range->begin_byte < range[-1].end_byte)
            return diag_fail(diags, LINE_LOCATION(range->file, 0),
                             "source edits overlap at byte %u", range->begin_byte);
    }
    return true;
}

const char *editor_get_spelling(const Editor *editor, const Token *begin, const Token *end)
{
    GString *text = create_string(editor->arena, NULL);
    for (const Token *token = begin, *next; token < end; token = next) {
        for (next = token + 1; token_has_same_origin(token, next);)
            next++;
        if (token->is_spaced && token > begin)
            g_string_append_c(text, ' ');
        if (token->file && next <= end && !token_has_same_origin(token, token - 1))
            g_string_append_len(text, token->file->text + token->location.begin_byte,
                                token->location.end_byte - token->location.begin_byte);
        else
            g_string_append(text, tokens_get_text(editor->arena, token, next = MIN(next, end)));
    }
    g_string_replace(text, "\r\n", "\n", 0);
    return text->str;
}

bool editor_is_at(const Token *token, SourceLocation location)
{
    return token->location.line == location.line && token->location.column >= location.column &&
           g_strcmp0(token->location.file, location.file) == 0;
}

Token *editor_find_loop(const Editor *editor, SourceLocation location)
{
    for (Token *token = editor->tokens->begin; token < editor->tokens->end; token++)
        if (editor_is_at(token, location) && (token_is(token, "for") || token_is(token, "while")) &&
            token_is(token + 1, "("))
            return token;
    return NULL;
}
