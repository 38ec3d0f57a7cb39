#include "compiler/frontend/macro_expansion.h"

#include <string.h>

#include "compiler/frontend/tokens.h"

constexpr int MAX_DEPTH = 128;
/* Limit for one outermost invocation. */
constexpr int MAX_EXPANDED_BYTES = 1 << 24;

typedef struct {
    GHashTable *macros;
    const char *active[MAX_DEPTH]; /* The definitions being rescanned; NULL for an argument. */
    size_t depth, expanded_bytes;
} MacroExpander;

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\n\v\f");
}

static const char *skip_token(const char *text)
{
    const char *limit = *text == '"' || *text == '\'' ? strchrnul(text, '\n') : NULL;
    return tokens_find_end(text, limit, &(uint8_t){});
}

static const char *find_definition(const MacroExpander *expander, const char *begin,
                                   const char *end)
{
    g_autofree char *name = g_strndup(begin, (size_t)(end - begin));
    const char *definition = g_hash_table_lookup(expander->macros, name);
    for (size_t i = 0; i < expander->depth; i++)
        if (expander->active[i] == definition)
            return NULL;
    return definition;
}

/* Reads a parenthesised list into at most `max_count` items, and returns its end. */
static const char *split_list(const char *open, guint max_count, GPtrArray *items)
{
    const char *begin = open + 1, *at = begin;
    for (int depth = 1; *at && depth > 0; at = skip_token(at)) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 || (depth == 1 && *at == ',' && items->len + 1 < max_count)) {
            g_ptr_array_add(items, g_strstrip(g_strndup(begin, (size_t)(at - begin))));
            begin = at + 1;
        }
    }
    return at;
}

static const char *expand_next(MacroExpander *expander, const char *text, GString *out);

static void expand_text(MacroExpander *expander, const char *definition, const char *text,
                        GString *out)
{
    expander->expanded_bytes += strlen(text) + 1;
    if (expander->depth == MAX_DEPTH || expander->expanded_bytes > MAX_EXPANDED_BYTES)
        return;
    expander->active[expander->depth++] = definition;
    while (*(text = skip_spaces(text)))
        text = expand_next(expander, text, out);
    expander->depth--;
}

/* Returns the argument of the parameter [begin, end), or NULL if that is no parameter. */
static const char *find_argument(const GPtrArray *parameters, const GPtrArray *arguments,
                                 const char *begin, const char *end)
{
    for (guint i = 0; i < parameters->len; i++) {
        const char *name =
            *(char *)parameters->pdata[i] == '.' ? "__VA_ARGS__" : parameters->pdata[i];
        size_t bytes = strcspn(name, ".");
        if (bytes == (size_t)(end - begin) && memcmp(name, begin, bytes) == 0)
            return i < arguments->len ? arguments->pdata[i] : "";
    }
    return NULL;
}

/* Expands the macro whose name ends at `text`, and returns the end of the invocation. */
static const char *expand_invocation(MacroExpander *expander, const char *definition,
                                     const char *text, GString *out)
{
    g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) body = g_string_new(NULL);
    const char *at = definition;
    if (*definition == '(') {
        at = split_list(definition, G_MAXUINT, parameters);
        text = split_list(skip_spaces(text), parameters->len, arguments);
    }
    for (bool is_pasted = false; *(at = skip_spaces(at)) && body->len < MAX_EXPANDED_BYTES;) {
        const char *end = skip_token(*at == '#' && *skip_spaces(at + 1) ? skip_spaces(at + 1) : at);
        const char *argument = find_argument(parameters, arguments, at, end);
        bool pastes = g_str_has_prefix(skip_spaces(end), "##");
        if (argument && !is_pasted && !pastes)
            expand_text(expander, NULL, argument, body);
        else if (argument || *at == '#')
            g_string_append(body, argument ? argument : "\"\"");
        else
            g_string_append_len(body, at, end - at);
        g_string_append(body, pastes ? "" : " ");
        at = pastes ? skip_spaces(end) + strlen("##") : end;
        is_pasted = pastes;
    }
    expand_text(expander, definition, body->str, out);
    return text;
}

static const char *expand_next(MacroExpander *expander, const char *text, GString *out)
{
    const char *end = skip_token(text);
    const char *definition = find_definition(expander, text, end);
    if (!definition || (*definition == '(' && *skip_spaces(end) != '(')) {
        g_string_append_c(g_string_append_len(out, text, end - text), ' ');
        return end;
    }
    size_t start = out->len;
    end = expand_invocation(expander, definition, end, out);
    /* An expansion may end in the name of a function-like macro whose arguments follow it. */
    while (out->len > start && *skip_spaces(end) == '(') {
        size_t name = out->len - 1;
        while (name > start && out->str[name - 1] != ' ')
            name--;
        definition = find_definition(expander, out->str + name, out->str + out->len - 1);
        if (!definition || *definition != '(')
            break;
        end = expand_invocation(expander, definition, end, g_string_truncate(out, name));
    }
    return end;
}

const char *macro_expand_next(GHashTable *macros, const char *text, GString *out)
{
    MacroExpander expander = {.macros = macros};
    return expand_next(&expander, text, out);
}
