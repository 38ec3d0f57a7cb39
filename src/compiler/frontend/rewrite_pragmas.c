/* Loop pragmas become calls at the head of their loop:
 *
 *     for (i = 0; ({ TABLES __sc_loop(3); __sc_ivdep(8, __sc_array(a)); }), i < n; i++) */
#include <string.h>

#include "compiler/frontend/rewrite.h"

static const MarkRule rules[] = {
    {"unroll", MARK_UNROLL, 0, 1, 0, false},
    {"nounroll", MARK_NO_UNROLL, 0, 0, 0, false},
    {"ii", MARK_II, 1, 1, 1, false},
    {"II", MARK_II, 1, 1, 1, false},
    {"max_concurrency", MARK_MAX_CONCURRENCY, 1, 1, 0, false},
    {"max_interleaving", MARK_MAX_INTERLEAVING, 1, 1, 0, false},
    {"speculated_iterations", MARK_SPECULATED, 1, 1, 0, false},
    {"loop_coalesce", MARK_COALESCE, 0, 1, 0, false},
    {"disable_loop_pipelining", MARK_NO_PIPELINING, 0, 0, 0, false},
    {"ivdep", MARK_IVDEP, 0, 1, 0, false},
};

/* These pragmas have no effect: every extension is on, contraction is only ever allowed, and
 * loops are never fused. The rest concern only the preprocessor or an editor. */
static const char *const harmless[] = {
    "OPENCL EXTENSION", "OPENCL FP_CONTRACT", "STDC FP_CONTRACT", "nofusion", "once",
    "message",          "clang diagnostic",   "GCC diagnostic",   "warning",  "region",
    "endregion",
};

/* The loop whose pragmas are being gathered. */
typedef struct {
    Token *keyword;
    uint32_t index;
    GString *tables, *ivdeps;
} PragmaLoop;

/* What follows `word` at the start of the text, or NULL if it is not there. A space in `word`
 * matches any number of spaces. */
static const char *skip_word(const char *text, const char *word)
{
    for (; *word; word++) {
        if (*text != *word)
            return NULL;
        text += *word == ' ' ? strspn(text, " ") : 1;
    }
    return g_ascii_isalnum(*text) || *text == '_' ? NULL : text + strspn(text, " ");
}

/* Takes `word(ARGUMENT)` from the start of the text. NULL if it is not there. */
static const char *take_clause(Arena *arena, const char **text, const char *word)
{
    const char *open = skip_word(*text, word);
    if (!open || *open != '(')
        return NULL;

    int depth = 0;
    for (const char *at = open; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0) {
            *text = at + 1 + strspn(at + 1, " ,");
            return g_strstrip(arena_printf(arena, "%.*s", (int)(at - open - 1), open + 1));
        }
    }
    return NULL;
}

/* Attributes and labels may stand between a pragma and its loop. */
static Token *find_loop(Token *token)
{
    token = token_skip_attributes(token);
    while (token->kind == TOKEN_IDENTIFIER && token_is(token + 1, ":"))
        token = token_skip_attributes(token + 2);
    if (token_is(token, "do"))
        return token;
    bool is_loop = token_is(token, "for") || token_is(token, "while");
    return is_loop && token_is(token + 1, "(") ? token : NULL;
}

static void insert_calls(Rewrite *rewrite, const PragmaLoop *loop)
{
    Arena *arena = rewrite->arena;
    Token *keyword = loop->keyword;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, " ({%s", loop->tables->str);
    if (loop->tables->len)
        tokens_print_location(text, keyword->location);
    g_string_append_printf(text, " __sc_loop(%u);%s })", loop->index, loop->ivdeps->str);
    const char *calls = text->str;

    if (token_is(keyword, "while")) {
        token_append(arena, keyword + 1, arena_printf(arena, "%s,", calls));
    } else if (token_is(keyword, "for")) {
        Token *token = token_find_any(keyword + 2, WORDS(";", ")"));
        if (token_is(token, ";"))
            token_append(arena, token,
                         arena_printf(arena, "%s,%s", calls, token_is(token + 1, ";") ? "1" : ""));
    } else if (token_is(keyword + 1, "{")) {
        token_append(arena, keyword + 1, arena_printf(arena, "%s;", calls));
    } else {
        token_append(arena, keyword, arena_printf(arena, " if (%s, 0); else ", calls));
    }
}

static void finish_loop(Rewrite *rewrite, PragmaLoop *loop)
{
    if (loop->keyword)
        insert_calls(rewrite, loop);
    loop->keyword = NULL;
    g_string_truncate(loop->tables, 0);
    g_string_truncate(loop->ivdeps, 0);
}

static uint32_t add_mark(Rewrite *rewrite, PragmaLoop *loop, const MarkRule *rule,
                         SourceLocation location, const char *argument)
{
    uint32_t mark = marks_add(rewrite->marks, rule, location, NULL);
    marks_get(rewrite->marks, mark)->loop = loop->index;
    if (*argument) {
        tokens_print_location(loop->tables, location);
        const char *value = arena_printf(rewrite->arena, "(%s)", argument);
        g_string_append_printf(loop->tables, " static %s", rewrite_table(rewrite, mark, value));
    }
    return mark;
}

static void add_ivdep(Rewrite *rewrite, PragmaLoop *loop, const MarkRule *rule,
                      SourceLocation location, const char *text)
{
    g_autoptr(GPtrArray) arrays = g_ptr_array_new();
    const char *safelen = "";
    while (*text) {
        const char *array = take_clause(rewrite->arena, &text, "array");
        const char *length = array ? NULL : take_clause(rewrite->arena, &text, "safelen");
        if (array) {
            g_ptr_array_add(arrays, arena_printf(rewrite->arena, ", " IVDEP_ARRAY "%s)", array));
        } else if (length) {
            safelen = length;
        } else {
            diag_warn(
                rewrite->diags, location,
                "this #pragma ivdep is ignored: it takes array(NAME) and safelen(N), not '%s'",
                text);
            return;
        }
    }
    uint32_t mark = add_mark(rewrite, loop, rule, location, safelen);
    for (guint i = 0; i < MAX(arrays->len, 1); i++)
        g_string_append_printf(loop->ivdeps, " __sc_ivdep(%u%s);", mark,
                               arrays->len ? (const char *)arrays->pdata[i] : "");
}

static void add_loop_pragma(Rewrite *rewrite, PragmaLoop *loop, const Pragma *pragma,
                            const MarkRule *rule)
{
    Token *keyword = find_loop(pragma->next);
    if (!keyword) {
        diag_warn(rewrite->diags, pragma->token.location,
                  "this #pragma %s is ignored: no loop follows it", rule->name);
        return;
    }
    if (keyword != token_skip_attributes(pragma->next) && rewrite->checked_version > 0)
        diag_warn(rewrite->diags, pragma->token.location,
                  "aoc 19.2 refuses a label between #pragma %s and its loop; move the label before "
                  "the pragma",
                  rule->name);
    if (keyword != loop->keyword) {
        finish_loop(rewrite, loop);
        loop->keyword = keyword;
        loop->index = rewrite->marks->loops->len;
        g_array_append_val(rewrite->marks->loops, keyword->location);
    }
    char *argument = arena_strdup(rewrite->arena, skip_word(pragma->text, rule->name));
    g_strstrip(g_strdelimit(argument, ";", ' '));
    if (rule->kind == MARK_IVDEP) {
        add_ivdep(rewrite, loop, rule, pragma->token.location, argument);
    } else if (*argument ? rule->max_count == 0 : rule->min_count > 0) {
        REWRITE_FAIL(rewrite, pragma->token.location, "#pragma %s takes %s", rule->name,
                     *argument ? "no argument" : "a number");
    } else {
        add_mark(rewrite, loop, rule, pragma->token.location, argument);
    }
}

static void pass_to_clang(Rewrite *rewrite, const Pragma *pragma, const char *text)
{
    token_append(rewrite->arena, pragma->next - 1,
                 arena_printf(rewrite->arena, "\n#pragma %s\n", text));
}

/* False unless the pragma is `clang fp` with only clauses for reassociation and contraction. Some
 * releases of aoc spell the first `reassoc`. */
static bool rewrite_fp_pragma(Rewrite *rewrite, const Pragma *pragma)
{
    const char *text = skip_word(pragma->text, "clang fp");
    const char *state = NULL;
    while (text && *text) {
        const char *value = take_clause(rewrite->arena, &text, "reassociate");
        value = value ? value : take_clause(rewrite->arena, &text, "reassoc");
        if (!value && !take_clause(rewrite->arena, &text, "contract"))
            return false;
        state = value ? value : state;
    }
    if (!state)
        return text != NULL;
    const Token *next = pragma->next;
    if (next[-1].brace == BRACE_CODE || (!next->parent && next->first == next)) {
        pass_to_clang(rewrite, pragma,
                      arena_printf(rewrite->arena, "clang fp reassociate(%s)", state));
        rewrite->has_reassociate_pragma = true;
    } else {
        diag_warn(rewrite->diags, pragma->token.location,
                  "this #pragma clang fp is ignored: it must be at file scope or at the start of a "
                  "{ } block");
    }
    return true;
}

/* The name of an extension is a macro, which has been expanded to 1 in the text of a _Pragma. */
static bool enables_channels(const char *text)
{
    return g_regex_match_simple(
        "^OPENCL\\s+EXTENSION\\s+(cl_(intel|altera)_channels|all|1)\\s*:\\s*enable", text,
        G_REGEX_RAW, 0);
}

static void rewrite_pragma(Rewrite *rewrite, PragmaLoop *loop, const Pragma *pragma)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (skip_word(pragma->text, rules[i].name)) {
            add_loop_pragma(rewrite, loop, pragma, &rules[i]);
            return;
        }
    }
    const char *written = pragma->written_text ? pragma->written_text : pragma->text;
    rewrite->enables_channels |= enables_channels(written);
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++)
        if (skip_word(pragma->text, harmless[i]) || skip_word(written, harmless[i]))
            return;
    if (skip_word(pragma->text, "pack")) {
        pass_to_clang(rewrite, pragma, pragma->text);
    } else if (*pragma->text && !rewrite_fp_pragma(rewrite, pragma)) {
        g_autofree char *text = g_utf8_make_valid(written, -1);
        diag_warn(rewrite->diags, pragma->token.location,
                  "#pragma %s is unknown or not modelled, and is ignored", text);
    }
}

void rewrite_pragmas(Rewrite *rewrite)
{
    g_autoptr(GString) tables = g_string_new(NULL);
    g_autoptr(GString) ivdeps = g_string_new(NULL);
    PragmaLoop loop = {.tables = tables, .ivdeps = ivdeps};
    for (size_t i = 0; i < rewrite->tokens->pragma_count; i++)
        rewrite_pragma(rewrite, &loop, &rewrite->tokens->pragmas[i]);
    finish_loop(rewrite, &loop);
}
