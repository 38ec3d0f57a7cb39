#include "compiler/frontend/edit_recurrence.h"

#include <string.h>

typedef struct {
    Editor *editor;
    Arena *arena;
    const char *name, *type;
    Token *keyword, *body, *last;
} EditedLoop;

static bool is_reference_to(const Token *token, const char *name)
{
    return token_is(token, name) && !token_is_member(token);
}

/* The words of a declaration's type, without qualifiers. Empty if no declaration starts here. */
static const char *get_declared_type(const Editor *editor, Token *token)
{
    static const char *const qualifiers[] = {
        "*",      "const",    "volatile", "restrict", "__restrict", "__restrict__", "static",
        "global", "__global", "local",    "__local",  "private",    "__private",    NULL};
    const char *type = "", *latest = NULL; /* The last word is the first name that it declares. */
    for (token = token_skip_attributes(token);
         token->kind == TOKEN_IDENTIFIER || token_is(token, "*");
         token = token_skip_attributes(token + 1)) {
        if (token_is_any(token, WORDS("return", "else", "do")))
            return "";
        if (token_is_any(token, qualifiers))
            continue;
        if (latest)
            type = arena_printf(editor->arena, "%s%s%s", type, *type ? " " : "", latest);
        latest = editor_get_spelling(editor, token, token + 1);
    }
    return type;
}

static bool open_loop(EditedLoop *loop, Editor *editor, SourceLocation location, const char *name)
{
    Token *keyword = editor_find_loop(editor, location);
    if (!keyword)
        return false;
    Token *body = keyword[1].match + 1, *last = token_find_statement_end(keyword);
    *loop = (EditedLoop){editor, editor->arena, name, "", keyword, body, last};
    for (Token *token = keyword + 1; token < loop->body; token++)
        if (is_reference_to(token, loop->name))
            return false;
    for (Token *token = keyword; !*loop->type && token >= editor->tokens->begin; token--)
        if (is_reference_to(token, loop->name) &&
            (token_is(token - 1, ",") || !token_follows(token, WORDS("="))))
            loop->type = get_declared_type(editor, token->first);
    return *loop->type && loop->last->kind != TOKEN_END;
}

static void add_summary(const EditedLoop *loop, const char *where, const char *text)
{
    g_string_append_printf(loop->editor->summary, "// %s\n%s\n", where, text);
}

static void insert_after(const EditedLoop *loop, const Token *token, const char *text)
{
    editor_insert_after(loop->editor, token, loop->keyword, text);
}

/* Inserts `text` before the loop's pragmas, in a block that the caller closes. */
static void write_before(const EditedLoop *loop, const char *text)
{
    insert_after(loop, loop->keyword - 1, arena_printf(loop->arena, "\n{\n%s\n", text));
    add_summary(loop, "Before the loop:", text);
}

static bool starts_statement(const Token *token)
{
    return token_is_any(token - 1, WORDS(";", "{", "}", ")", "else"));
}

/* Whether the statement is `sum += x;` or `sum = sum + x;`, with no other `sum`. */
static bool is_accumulation(Token *token, const char *name)
{
    static const char *const signs[] = {"+", "-", NULL};
    static const char *const looser[] = {"?", "<", ">", "&", "|", "^", ",", "=", NULL};
    bool is_short = token_is_any(token + 1, signs) && token_is(token + 2, "=");
    bool is_long =
        token_is(token + 1, "=") && token_is(token + 2, name) && token_is_any(token + 3, signs);
    if (!starts_statement(token) || !(is_short || is_long))
        return false;
    Token *end = token_find_statement_end(token);
    for (Token *term = token + 3; term < end; term++)
        if (is_reference_to(term, name) || (is_long && term->parent == token->parent &&
                                            token_is_any(term, looser) && !token_is(term - 1, "-")))
            return false;
    return true;
}

static bool is_only_added_to(const EditedLoop *loop)
{
    for (Token *token = loop->body; token < loop->last; token++) {
        if (!is_reference_to(token, loop->name))
            continue;
        if (!is_accumulation(token, loop->name))
            return false;
        token = token_find_statement_end(token);
    }
    return true;
}

/* Appends the lines for before the loop, for the end of its body and for after it, each with a line
 * break before it. */
static void split_sum(const EditedLoop *loop, uint32_t count, GString *before, GString *iteration,
                      GString *after)
{
    const char *sum = loop->name;
    if (count == 1) {
        g_string_append_printf(before, "\n%s %s_first = %s;\n%s = 0;", loop->type, sum, sum, sum);
        g_string_append_printf(after, "\n%s += %s_first;", sum, sum);
        return;
    }
    const char *parts = arena_printf(loop->arena, "%s_parts", sum);
    g_string_append_printf(before, "\n%s %s[%u] = {};", loop->type, parts, count);
    g_string_append_printf(
        iteration,
        "\n#pragma unroll\nfor (int part = %u; part > 0; part--)\n    %s[part] = %s[part - 1];\n"
        "%s[0] = %s;\n%s = %s[%u];",
        count - 1, parts, parts, parts, sum, sum, parts, count - 1);
    g_string_append_printf(
        after, "\n#pragma unroll\nfor (int part = 0; part < %u; part++)\n    %s += %s[part];",
        count - 1, sum, parts);
}

bool edit_split_sums(Editor *editor, const SourceEdit *edit)
{
    g_autoptr(GString) before = g_string_new(NULL);
    g_autoptr(GString) iteration = g_string_new(NULL);
    g_autoptr(GString) after = g_string_new(NULL);
    g_auto(GStrv) sums = g_strsplit(edit->name, " ", -1);
    EditedLoop loop;
    char **sum = sums;
    do {
        if (!open_loop(&loop, editor, edit->location, *sum) || !is_only_added_to(&loop))
            return false;
        split_sum(&loop, edit->count, before, iteration, after);
    } while (*++sum);
    write_before(&loop, before->str + 1);
    if (iteration->len) {
        insert_after(&loop, loop.body - 1, " {");
        insert_after(&loop, loop.last, arena_printf(loop.arena, "%s\n}", iteration->str));
        add_summary(&loop, "At the end of its body:", iteration->str + 1);
    }
    insert_after(&loop, loop.last, arena_printf(loop.arena, "%s\n}", after->str));
    add_summary(&loop, "After the loop:", after->str + 1);
    return true;
}

typedef struct {
    Token *first, *element, *end; /* The statement's first token, the array's name, and its `;`. */
    const char *sign;             /* Empty for a plain assignment. */
    Token *value;                 /* NULL for ++ and --. */
} ArrayStore;

/* False if the element that is named here is only read. */
static bool read_store(Arena *arena, Token *element, ArrayStore *store)
{
    Token *next = token_skip_subscripts(element);
    bool steps_first = element[-1].kind != TOKEN_END && token_is_step(element - 2);
    *store = (ArrayStore){steps_first ? element - 2 : element, element, NULL, "", NULL};
    if (steps_first || token_is_step(next)) {
        store->sign = arena_printf(arena, "%c", steps_first ? *element[-1].text : *next->text);
    } else if (token_is(next, "=") && !token_is(next + 1, "=")) {
        store->value = next + 1;
    } else if (next->kind == TOKEN_SYMBOL && strchr("+-*/%&|^", *next->text) &&
               token_is(next + 1, "=")) {
        store->sign = tokens_get_text(arena, next, next + 1);
        store->value = next + 2;
    } else {
        return false;
    }
    store->end = token_find_statement_end(store->first);
    return true;
}

static const char *get_index_name(const EditedLoop *loop, uint32_t dimension)
{
    return arena_printf(loop->arena, dimension ? "%s_at%u" : "%s_at", loop->name, dimension + 1);
}

/* The element, from the variable if it is the one that was stored last. */
static const char *format_forwarded_element(const EditedLoop *loop, Token *element)
{
    const char *test = "";
    Token *open = element + 1;
    for (uint32_t d = 0; token_is(open, "["); open = token_skip(open), d++)
        test = arena_printf(loop->arena, "%s%s%s == (%s)", test, d ? " && " : "",
                            get_index_name(loop, d),
                            editor_get_spelling(loop->editor, open + 1, open->match));
    return arena_printf(loop->arena, "(%s ? %s_last : %s)", test, loop->name,
                        editor_get_spelling(loop->editor, element, open));
}

/* Whether `element` is the stored element with "- 1" or "+ 1" at the end of its last subscript. */
static bool is_neighbour(const EditedLoop *loop, Token *element, Token *stored)
{
    Token *close = token_skip_subscripts(element) - 1;
    return close > element && token_is(close - 1, "1") &&
           g_str_equal(tokens_get_text(loop->arena, element, close - 2),
                       tokens_get_text(loop->arena, stored, token_skip_subscripts(stored) - 1));
}

typedef struct {
    ArrayStore store;
    uint32_t dimensions;
    bool has_neighbour; /* Then only such reads can meet the latest store. */
} Uses;

static bool find_uses(const EditedLoop *loop, Uses *uses)
{
    *uses = (Uses){};
    for (Token *token = loop->body; token < loop->last; token++) {
        if (!is_reference_to(token, loop->name))
            continue;
        uint32_t count = 0;
        Token *next = token + 1;
        for (; token_is(next, "["); next = token_skip(next))
            count++;
        if (count == 0 || (uses->dimensions && count != uses->dimensions) || token_is(next, "."))
            return false;
        uses->dimensions = count;
        for (Token *inner = token + 1; inner < next; inner++)
            if (is_reference_to(inner, loop->name) || token_is_step(inner))
                return false;
        ArrayStore store;
        if (!read_store(loop->arena, token, &store))
            continue;
        if (uses->store.first || !starts_statement(store.first))
            return false;
        uses->store = store;
    }
    for (Token *token = loop->body; uses->store.first && token < loop->last; token++)
        uses->has_neighbour |=
            is_reference_to(token, loop->name) && is_neighbour(loop, token, uses->store.element);
    return uses->store.first != NULL;
}

static bool needs_forwarding(const EditedLoop *loop, const Uses *uses, Token *token)
{
    return is_reference_to(token, loop->name) &&
           (!uses->has_neighbour || is_neighbour(loop, token, uses->store.element));
}

static const char *format_with_forwarding(const EditedLoop *loop, const Uses *uses, Token *begin,
                                          Token *end)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (Token *token = begin, *next; token < end; token = next) {
        bool forwards = needs_forwarding(loop, uses, token);
        next = forwards ? token_skip_subscripts(token) : token + 1;
        while (!forwards && next < end && !needs_forwarding(loop, uses, next))
            next++;
        g_string_append_printf(text, "%s%s", token->is_spaced && token > begin ? " " : "",
                               forwards ? format_forwarded_element(loop, token)
                                        : editor_get_spelling(loop->editor, token, next));
    }
    return arena_strdup(loop->arena, text->str);
}

static void replace_tokens(const EditedLoop *loop, Token *begin, Token *end, const char *text,
                           bool is_block)
{
    editor_replace(loop->editor, begin, end,
                   is_block ? arena_printf(loop->arena, "{ %s }", text) : text);
    add_summary(
        loop,
        arena_printf(loop->arena, "In place of %s", editor_get_spelling(loop->editor, begin, end)),
        text);
}

static void replace_store(const EditedLoop *loop, const Uses *uses)
{
    Arena *arena = loop->arena;
    const ArrayStore *store = &uses->store;
    Token *next = token_skip_subscripts(store->element);
    const char *value =
        store->value ? format_with_forwarding(loop, uses, store->value, store->end) : "1";
    if (*store->sign)
        value = arena_printf(arena, store->value ? "%s %s (%s)" : "%s %s %s",
                             format_with_forwarding(loop, uses, store->element, next), store->sign,
                             value);
    const char *text = arena_printf(arena, "%s_last = %s;", loop->name, value);
    const char *element = loop->name;
    Token *open = store->element + 1;
    for (uint32_t d = 0; open < next; open = token_skip(open), d++) {
        text = arena_printf(arena, "%s\n%s = %s;", text, get_index_name(loop, d),
                            editor_get_spelling(loop->editor, open + 1, open->match));
        element = arena_printf(arena, "%s[%s]", element, get_index_name(loop, d));
    }
    replace_tokens(loop, store->first, store->end + 1,
                   arena_printf(arena, "%s\n%s = %s_last;", text, element, loop->name), true);
}

bool edit_forward_store(Editor *editor, const SourceEdit *edit)
{
    EditedLoop loop;
    Uses uses;
    if (!open_loop(&loop, editor, edit->location, edit->name) || !find_uses(&loop, &uses))
        return false;
    const char *before = arena_printf(loop.arena, "%s %s_last = 0;", loop.type, loop.name);
    for (uint32_t d = 0; d < uses.dimensions; d++)
        before = arena_printf(loop.arena, "%s\nint %s = -1;", before, get_index_name(&loop, d));
    before = arena_printf(loop.arena, "%s\n#pragma ivdep array(%s)%s", before, loop.name,
                          edit->count ? arena_printf(loop.arena, " safelen(%u)", edit->count) : "");
    write_before(&loop, before);
    for (Token *token = loop.body; token < loop.last; token++) {
        if (token == uses.store.first) {
            replace_store(&loop, &uses);
            token = uses.store.end;
        } else if (needs_forwarding(&loop, &uses, token)) {
            replace_tokens(&loop, token, token_skip_subscripts(token),
                           format_forwarded_element(&loop, token), false);
        }
    }
    insert_after(&loop, loop.last, "\n}");
    return true;
}

/* Whether the loop assigns, steps or declares the variable that `word` names. */
static bool is_modified(const EditedLoop *loop, const Token *word)
{
    const char *name = tokens_get_text(loop->arena, word, word + 1);
    ArrayStore store;
    for (Token *token = loop->keyword; token < loop->last; token++)
        if (is_reference_to(token, name) && read_store(loop->arena, token, &store))
            return true;
    return false;
}

/* The name of the element's array and its subscripts, without spaces. */
static const char *spell_element(Arena *arena, Token *element)
{
    const char *text = "";
    for (Token *token = element, *end = token_skip_subscripts(element); token < end; token++)
        text = arena_printf(arena, "%s%.*s", text, (int)token->bytes, token->text);
    return text;
}

bool edit_accumulate_in_variable(Editor *editor, const SourceEdit *edit)
{
    EditedLoop loop;
    Uses uses;
    if (!open_loop(&loop, editor, edit->location, edit->name) || !find_uses(&loop, &uses))
        return false;
    Token *stored = uses.store.element, *end = token_skip_subscripts(stored);
    for (Token *token = stored + 1; token < end; token++)
        if (token->kind == TOKEN_IDENTIFIER && is_modified(&loop, token))
            return false;
    const char *element = editor_get_spelling(editor, stored, end);
    const char *variable = arena_printf(loop.arena, "%s_sum", loop.name);
    write_before(&loop, arena_printf(loop.arena, "%s %s = %s;", loop.type, variable, element));
    const char *spelling = spell_element(loop.arena, stored);
    for (Token *token = loop.body; token < loop.last; token++)
        if (is_reference_to(token, loop.name) &&
            g_str_equal(spell_element(loop.arena, token), spelling))
            editor_replace(editor, token, token_skip_subscripts(token), variable);
    add_summary(&loop, arena_printf(loop.arena, "In the loop, in place of %s", element), variable);
    const char *after = arena_printf(loop.arena, "%s = %s;", element, variable);
    insert_after(&loop, loop.last, arena_printf(loop.arena, "\n%s\n}", after));
    add_summary(&loop, "After the loop:", after);
    return true;
}
