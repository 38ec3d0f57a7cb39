/* Rewrites the dialect's keywords: channel, pipe and ap_int. None is reserved, so each is told from
 * a user's name by what surrounds it.
 *
 * `channel T c[N]` becomes `__global T c[N][1]`. The added dimension makes every channel decay to a
 * pointer to its type, so that arrays of channels and parameters need nothing more. */

#include "compiler/frontend/rewrite.h"

static const MarkRule channel_rule = {.name = "channel", .kind = MARK_CHANNEL};
static const MarkRule pipe_rule = {.name = "pipe", .kind = MARK_PIPE};

static void rename_word(Rewrite *rewrite, Token *token)
{
    token->replacement =
        arena_printf(rewrite->arena, "%.*s" RENAME_SUFFIX "0", (int)token->bytes, token->text);
}

/* Whether a type follows the word, as it does a qualifier and never a name. */
static bool is_qualifier(Token *token)
{
    return token_skip_attributes(token + 1)->kind == TOKEN_IDENTIFIER &&
           !token_is_any(token - 1, WORDS("struct", "union", "enum"));
}

static bool is_parameter(const Token *token)
{
    return token->parent && token_is(token->parent, "(") && !token->parent->parent;
}

/* Gives each declarator its added dimension. */
static void make_channels(Rewrite *rewrite, Token *keyword, const MarkRule *rule)
{
    keyword->replacement = arena_printf(rewrite->arena, "%s __global",
                                        rewrite_annotation(rewrite, rule, keyword->location));
    Token *last = keyword;
    for (Token *token = keyword + 1;; token = token_skip(token)) {
        token = token_skip_attributes(token);
        bool is_end = token->kind == TOKEN_END || token_is(token, ";") || token_is(token, ")");
        if (token_is(token, "*") || token_is(token, "=")) {
            REWRITE_FAIL(rewrite, token->location,
                         "a channel or pipe cannot be a pointer or have an initial value");
            return;
        }
        if (is_end || token_is(token, ",")) {
            token_append(rewrite->arena, last, "[1]");
            if (is_end || keyword->parent)
                return;
        }
        last = token_skip(token) - 1;
    }
}

static void rewrite_channel(Rewrite *rewrite, Token *token)
{
    if (token_follows(token, WORDS("typedef")))
        REWRITE_FAIL(rewrite, token->location,
                     "a typedef cannot include 'channel'; name the element's type instead");
    else if (token->parent && !is_parameter(token))
        REWRITE_FAIL(rewrite, token->location,
                     "a channel must be declared outside any function or struct");
    else
        make_channels(rewrite, token, &channel_rule);
    if (!rewrite->enables_channels && rewrite->checked_version >= 171)
        diag_warn(rewrite->diags, token->location,
                  "aoc 17.1 and later refuse a channel without the line "
                  "`#pragma OPENCL EXTENSION cl_intel_channels : enable`");
    rewrite->enables_channels = true; /* One warning is enough. */
}

static void warn_of_altera_calls(Rewrite *rewrite)
{
    static const char *const calls[] = {"read_channel_altera", "read_channel_nb_altera",
                                        "write_channel_altera", "write_channel_nb_altera", NULL};
    for (Token *token = rewrite->tokens->begin; token < rewrite->tokens->end; token++) {
        if (!token_is_any(token, calls))
            continue;
        diag_warn(rewrite->diags, token->location,
                  "aoc 17.0 and later refuse %.*s; the names of channel calls end in _intel there",
                  (int)token->bytes, token->text);
        return;
    }
}

/* The calls on a pipe block if its parameter says so. */
static void rewrite_pipe_calls(Rewrite *rewrite, Token *keyword)
{
    Token *close = keyword->parent->match, *name = keyword;
    bool is_blocking = false;
    for (Token *token = keyword->first; token < close; token++) {
        if (token->parent != keyword->parent)
            is_blocking |= token_is(token, "blocking") || token_is(token, "__blocking__");
        else if (token_is(token, ","))
            break;
        else if (token->kind == TOKEN_IDENTIFIER && !token_is_attribute(token))
            name = token;
    }
    Token *body = token_skip_attributes(close + 1);
    if (body->brace != BRACE_CODE)
        return;
    for (Token *token = body; token < body->match; token++)
        if ((token_is(token, "read_pipe") || token_is(token, "write_pipe")) &&
            token_is(token + 1, "(") && token_has_same_text(token + 2, name))
            token->replacement = arena_printf(rewrite->arena, "__sc_%.*s%s", (int)token->bytes,
                                              token->text, is_blocking ? "_blocking" : "");
}

static void rewrite_pipe(Rewrite *rewrite, Token *keyword)
{
    for (Token *token = keyword->first; token->kind == TOKEN_IDENTIFIER || token_is(token, "(");
         token = token_skip(token))
        if (token_is_any(token, WORDS("read_only", "__read_only", "write_only", "__write_only")))
            token->replacement = "";
    make_channels(rewrite, keyword, &pipe_rule);
    rewrite_pipe_calls(rewrite, keyword);
}

/* `ap_int<N>` becomes `_BitInt(N)`. */
static void rewrite_ap_int(Token *keyword)
{
    Token *close = token_find_any(keyword + 2, WORDS(">", ";", ")"));
    if (!token_is(close, ">"))
        return;
    keyword->replacement = token_is(keyword, "ap_int") ? "_BitInt" : "unsigned _BitInt";
    keyword[1].replacement = "(";
    close->replacement = ")";
}

static bool names_typedef(Token *token)
{
    return !is_qualifier(token) && token_follows(token, WORDS("typedef"));
}

void rewrite_keywords(Rewrite *rewrite)
{
    if (rewrite->checked_version >= 170)
        warn_of_altera_calls(rewrite);
    bool channel_is_type = false, pipe_is_type = false;
    for (Token *token = rewrite->tokens->begin; token < rewrite->tokens->end; token++) {
        if (token->kind != TOKEN_IDENTIFIER || token->replacement)
            continue;
        if (token_is(token, "channel")) {
            channel_is_type = channel_is_type || names_typedef(token);
            if (!channel_is_type && is_qualifier(token))
                rewrite_channel(rewrite, token);
        } else if (token_is(token, "pipe")) {
            pipe_is_type = pipe_is_type || names_typedef(token);
            if (!pipe_is_type && is_qualifier(token) && is_parameter(token))
                rewrite_pipe(rewrite, token);
            else
                rename_word(rewrite, token);
        } else if (token_is(token, "generic")) {
            rename_word(rewrite, token); /* A keyword only since OpenCL 2.0. */
        } else if ((token_is(token, "ap_int") || token_is(token, "ap_uint")) &&
                   token_is(token + 1, "<")) {
            rewrite_ap_int(token);
        }
    }
}
