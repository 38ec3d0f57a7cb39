/* aoc accepts `local` and `constant` variables where clang does not: in inner blocks, and outside
 * kernels. */
#include <string.h>

#include "compiler/frontend/rewrite.h"
#include "compiler/frontend/source_map.h"

static const MarkRule helper_rule = {.name = "helper", .kind = MARK_HELPER};

/* The `;` if the statement declares variables in local memory, and not pointers to it. */
static Token *find_declaration_end(Token *keyword)
{
    for (Token *token = keyword->first;; token = token_skip(token)) {
        token = token_skip_attributes(token);
        if (token_is(token, ";"))
            return token;
        if (token_is(token, "typedef") ||
            (token->kind != TOKEN_IDENTIFIER && !token_is(token, "[") && !token_is(token, ",")))
            return NULL;
    }
}

static void rename_in_pragmas(Arena *arena, Token *token, const Token *name, const char *renamed)
{
    g_autoptr(GString) text = g_string_new(token->after);
    for (const char *next = ")[.-"; *next; next++) {
        g_autofree char *from =
            g_strdup_printf(IVDEP_ARRAY "%.*s%c", (int)name->bytes, name->text, *next);
        g_autofree char *to = g_strdup_printf(IVDEP_ARRAY "%s%c", renamed, *next);
        g_string_replace(text, from, to, 0);
    }
    token->after = arena_strdup(arena, text->str);
}

/* Renames the variable to the end of its block. Inner declarations of the name change alike, which
 * keeps the meaning. */
static void rename_variable(Rewrite *rewrite, Token *name)
{
    const char *renamed = arena_printf(rewrite->arena, "%.*s" RENAME_SUFFIX "%td", (int)name->bytes,
                                       name->text, name - rewrite->tokens->begin);
    for (Token *token = name; token < name->parent->match; token++) {
        if (token->after)
            rename_in_pragmas(rewrite->arena, token, name, renamed);
        bool is_member = token_is_member(token) || token->parent->brace == BRACE_FIELDS;
        if (token_has_same_text(token, name) && !is_member &&
            !(token->replacement && !strstr(token->replacement, RENAME_SUFFIX)))
            token->replacement = renamed;
    }
}

/* Moves the declaration to just before the function's own statement that contains it. */
static void hoist_declaration(Rewrite *rewrite, Token *keyword, Token *end, Token *body)
{
    for (Token *token = keyword->first; token < end; token = token_skip(token)) {
        Token *next = token_skip_attributes(token + 1);
        if (token->kind == TOKEN_IDENTIFIER && !token_is_attribute(token) &&
            next->kind != TOKEN_IDENTIFIER)
            rename_variable(rewrite, token);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    source_map_print(NULL, text, keyword->first, end + 1);
    for (Token *token = keyword->first; token <= end; token++)
        token->is_moved = true;

    Token *outer = keyword;
    while (outer->parent != body)
        outer = outer->parent;
    Token *statement = outer->first;
    while (token_is(statement, "else"))
        statement = statement[-1].first;
    token_append(rewrite->arena, statement - 1, text->str);
}

/* Declares the function a kernel, which is possible only if it returns void. */
static void promote_helper(Rewrite *rewrite, Token *body)
{
    if (token_follows(body, WORDS("kernel", "__kernel")))
        return;
    for (Token *token = body->first; token < body; token = token_skip(token)) {
        if (token_is(token, "static"))
            token->replacement = "";
        if (token_is(token, "void") && !token->replacement)
            token->replacement =
                arena_printf(rewrite->arena, "%s __kernel void",
                             rewrite_annotation(rewrite, &helper_rule, token->location));
    }
}

static void rewrite_local(Rewrite *rewrite, Token *keyword)
{
    Token *end = find_declaration_end(keyword), *body = token_get_function(keyword);
    if (!end || !body)
        return;
    promote_helper(rewrite, body);
    if (keyword->parent != body)
        hoist_declaration(rewrite, keyword, end, body);
}

/* A static `constant` variable may be declared anywhere, and means the same. */
static void rewrite_constant(Token *keyword)
{
    static const char *const storage[] = {"static", "extern", "typedef", NULL};
    Token *token = token_skip_attributes(keyword->first);
    while ((token->kind == TOKEN_IDENTIFIER && !token_is_any(token, storage)) ||
           token_is(token, "["))
        token = token_skip_attributes(token_skip(token));
    if (token_is(token, "=") && token > keyword)
        keyword->replacement = "static __constant";
}

void rewrite_local_variables(Rewrite *rewrite)
{
    for (Token *token = rewrite->tokens->begin; token < rewrite->tokens->end; token++) {
        if (token->is_moved || !token->parent || token->parent->brace != BRACE_CODE)
            continue;
        if (token_is(token, "local") || token_is(token, "__local"))
            rewrite_local(rewrite, token);
        else if (token_is(token, "constant") || token_is(token, "__constant"))
            rewrite_constant(token);
    }
}
