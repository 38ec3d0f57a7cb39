#include "compiler/frontend/edit.h"

#include <string.h>

#include "compiler/frontend/containers.h"
#include "compiler/frontend/edit_recurrence.h"

/* Returns the last directive before `loop` that `#pragma text` overrides, or NULL. */
static const Pragma *find_overridden_pragma(const Tokens *tokens, const Token *loop,
                                            const char *text)
{
    size_t name_bytes = strcspn(text, " ");
    for (size_t i = tokens->pragma_count; i-- > 0 && !g_str_has_prefix(text, "ivdep");) {
        const Pragma *pragma = &tokens->pragmas[i];
        if (pragma->next == loop && strcspn(pragma->text, " (") == name_bytes &&
            strncmp(pragma->text, text, name_bytes) == 0)
            return pragma->written_text ? pragma : NULL;
    }
    return NULL;
}

static bool set_pragma(Editor *editor, const SourceEdit *edit)
{
    Token *loop = editor_find_loop(editor, edit->location);
    if (!loop)
        return false;
    const char *directive = arena_printf(editor->arena, "#pragma %s", edit->text);
    const Pragma *overridden = find_overridden_pragma(editor->tokens, loop, edit->text);
    if (overridden)
        editor_replace_pragma(editor, overridden, directive);
    else
        editor_insert_before(editor, loop, arena_printf(editor->arena, "\n%s\n", directive));
    g_string_append_printf(editor->summary, "%s\n", directive);
    return true;
}

/* Removes the attributes in [begin, end) that `text` overrides. An attribute list may have gaps. */
static void drop_attributes(Editor *editor, const Token *begin, const Token *end, const char *text)
{
    for (const Token *token = begin; token < end; token++)
        if (token->kind == TOKEN_IDENTIFIER && token_is(token + 1, "(") &&
            strstr(text, arena_printf(editor->arena, "%.*s(", (int)token->bytes, token->text)))
            editor_replace(editor, token, token[1].match + 1, "");
}

/* In each declaration of the kernel, inserts `text` before the pointer argument `name`, and removes
 * the attributes that it overrides. */
static bool qualify_argument(Editor *editor, const char *kernel_name, const char *name,
                             const char *text)
{
    const Token *found = NULL;
    for (Token *kernel = editor->tokens->begin; kernel < editor->tokens->end;
         kernel = token_skip(kernel)) {
        if (!token_is(kernel, kernel_name) || !token_is(kernel + 1, "("))
            continue;
        for (Token *token = kernel + 2; token < kernel[1].match; token = token_skip(token)) {
            if (!token_is(token, name) || !token_follows(token, WORDS("*")))
                continue;
            drop_attributes(editor, token->first, token, text);
            editor_insert_before(editor, token, arena_printf(editor->arena, "%s ", text));
            found = token;
        }
    }
    if (!found)
        return false;
    const char *type = editor_get_spelling(editor, found->first, found);
    g_string_append_printf(editor->summary, "%s%s%s %s\n", type,
                           g_str_has_suffix(type, "*") ? "" : " ", text, name);
    return true;
}

static bool add_restrict(Editor *editor, const SourceEdit *edit)
{
    return qualify_argument(editor, edit->text, edit->name, "restrict");
}

static bool set_buffer_location(Editor *editor, const SourceEdit *edit)
{
    g_auto(GStrv) names = g_strsplit(edit->name, ".", 2);
    return qualify_argument(
        editor, names[0], names[1],
        arena_printf(editor->arena, "__attribute__((buffer_location(\"%s\")))", edit->text));
}

static bool set_attribute(Editor *editor, const SourceEdit *edit)
{
    for (Token *name = editor->tokens->begin; name < editor->tokens->end; name++) {
        if (!editor_is_at(name, edit->location) || !token_is(name, edit->name))
            continue;
        Token *end = token_skip_subscripts(name);
        const char *attribute = arena_printf(editor->arena, " __attribute__((%s))", edit->text);
        g_string_append_printf(editor->summary, "%s%s\n",
                               editor_get_spelling(editor, name->first, end), attribute);
        end = token_skip_attributes(end);
        drop_attributes(editor, name->first, end, edit->text);
        editor_insert_after(editor, end - 1, name, attribute);
        return true;
    }
    return false;
}

/* Whether the header of `loop` uses a variable that the increment clause of `other` modifies. */
static bool depends_on(const Token *loop, const Token *other)
{
    for (const Token *step = other[1].match - 1; !token_is(step, ";"); step--) {
        bool is_stepped =
            step->kind == TOKEN_IDENTIFIER && step->parent == other + 1 && !token_is(step - 1, "=");
        for (const Token *token = loop + 2; is_stepped && token < loop[1].match; token++)
            if (token_has_same_text(token, step))
                return true;
    }
    return false;
}

static bool interchange_loops(Editor *editor, const SourceEdit *edit)
{
    Token *outer = editor_find_loop(editor, edit->location);
    if (!outer || !token_is(outer, "for"))
        return false;
    Token *body = outer[1].match + 1, *inner = body + token_is(body, "{");
    if (!token_is(inner, "for") || !token_is(inner + 1, "(") || depends_on(inner, outer) ||
        (inner != body && token_find_statement_end(inner) + 1 != body->match))
        return false;
    const char *first = editor_get_spelling(editor, inner, inner[1].match + 1);
    const char *second = editor_get_spelling(editor, outer, body);
    editor_replace(editor, outer, body, first);
    editor_replace(editor, inner, inner[1].match + 1, second);
    g_string_append_printf(editor->summary, "%s\n    %s\n", first, second);
    return true;
}

static bool apply_edit(Editor *editor, const SourceEdit *edit, Diagnostics *diags)
{
    static bool (*const functions[])(Editor *, const SourceEdit *) = {
        [EDIT_PRAGMA] = set_pragma,
        [EDIT_RESTRICT] = add_restrict,
        [EDIT_ATTRIBUTE] = set_attribute,
        [EDIT_PARTIAL_SUMS] = edit_split_sums,
        [EDIT_FORWARD] = edit_forward_store,
        [EDIT_SWAP_LOOPS] = interchange_loops,
        [EDIT_BUFFER_LOCATION] = set_buffer_location,
        [EDIT_ACCUMULATE] = edit_accumulate_in_variable,
    };
    return functions[edit->kind](editor, edit) ||
           diag_fail(diags, edit->location,
                     "the code here does not have the form that the source edit requires");
}

/* Linked objects that share a header resolve an edit in it to the same replacements. */
static void extend_patch(Arena *arena, SourcePatch *patch, const GArray *replacements)
{
    GArray *all = create_array(arena, sizeof(SourceReplacement));
    g_array_append_vals(all, patch->replacements, (guint)patch->replacement_count);
    FOR_EACH (added, (const SourceReplacement *)replacements->data, replacements->len) {
        bool is_repeat = false;
        FOR_EACH (earlier, patch->replacements, patch->replacement_count)
            is_repeat |=
                g_str_equal(earlier->file, added->file) && earlier->begin_byte == added->begin_byte;
        if (!is_repeat)
            g_array_append_val(all, *added);
    }
    patch->replacements = (const SourceReplacement *)all->data;
    patch->replacement_count = all->len;
}

GArray *edits_resolve(Arena *arena, const BuildOptions *options, const Tokens *tokens,
                      SourcePatch *patch, Diagnostics *diags)
{
    Editor editor = editor_create(arena, tokens, create_string(arena, patch->summary));
    for (size_t i = 0; i < options->edit_count; i++) {
        const char *file = options->edits[i].location.file;
        bool is_in_other_object =
            options->object_count > 0 && file &&
            !g_ptr_array_find_with_equal_func(tokens->files, file, g_str_equal, NULL);
        if (!is_in_other_object && !apply_edit(&editor, &options->edits[i], diags))
            return NULL;
    }
    if (!editor_resolve(&editor, diags))
        return NULL;
    patch->summary = editor.summary->str;
    extend_patch(arena, patch, editor.replacements);
    return editor.replacements;
}

/* Returns the number of the replacements in `file`, and sets `first` to the first of them. */
static size_t find_replacements(const GArray *replacements, const SourceFile *file,
                                const SourceReplacement **first)
{
    size_t count = 0;
    FOR_EACH (replacement, (const SourceReplacement *)replacements->data, replacements->len)
        if (replacement->file == file->path && count++ == 0)
            *first = replacement;
    return count;
}

const BuildOptions *edits_overlay_files(const BuildOptions *options, const SourceText *source,
                                        const GArray *replacements)
{
    Arena *arena = source->arena;
    GArray *in_memory_files = create_array(arena, sizeof(InMemoryFile));
    FOR_EACH_IN_LIST (const SourceFile, file, source->files) {
        const SourceReplacement *first = NULL;
        size_t count = find_replacements(replacements, file, &first);
        if (count == 0)
            continue;
        GString *text =
            g_string_append_len(create_string(arena, NULL), file->text, (gssize)file->bytes);
        while (count-- > 0) {
            g_string_erase(text, first[count].begin_byte,
                           first[count].end_byte - first[count].begin_byte);
            g_string_insert(text, first[count].begin_byte, first[count].text);
        }
        InMemoryFile held = {arena_adopt(arena, g_canonicalize_filename(file->path, NULL), g_free),
                             text->str, text->len, 0};
        g_array_append_val(in_memory_files, held);
    }
    g_array_append_vals(in_memory_files, options->in_memory_files,
                        (guint)options->in_memory_file_count);
    BuildOptions *patched = arena_copy(arena, options, 1, sizeof *options);
    patched->in_memory_files = (const InMemoryFile *)in_memory_files->data;
    patched->in_memory_file_count = in_memory_files->len;
    return patched;
}

void edits_link_originals(SourceText *patched, const SourceText *original,
                          const GArray *replacements)
{
    for (guint i = 0; i < MIN(patched->files->len, original->files->len); i++) {
        SourceFile *file = patched->files->pdata[i];
        file->original = original->files->pdata[i];
        file->replacement_count =
            find_replacements(replacements, file->original, &file->replacements);
    }
}
