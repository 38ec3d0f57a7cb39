#include "compiler/frontend/tokens.h"

#include <string.h>

#include "compiler/frontend/clang.h"
#include "compiler/frontend/containers.h"

constexpr int MAX_TOKENS = 8000000;
constexpr int MAX_NESTING = 256; /* As in clang. */

/* A -D option that no #define has overridden yet. */
typedef struct {
    const char *name;
    const char *definition; /* What follows the name: " 4", or "(x) x+1". */
    SourceLocation removal; /* Location of an #undef, or NO_LOCATION. */
} BuildMacro;

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    GArray *tokens, *pragmas, *macro_directives;
    GArray *pragma_positions; /* The index of each one's next token, as long as tokens can move. */
    GHashTable *macros;
    GHashTable *build_macros;  /* From a name to its BuildMacro. */
    GPtrArray *removed_macros; /* The BuildMacro of each #undef, in order. */
    GPtrArray *files;
    SourceLocation location;
    Token line; /* The line that is being read. */
} Reader;

void tokens_replace_no_break_spaces(char *text)
{
    while ((text = strstr(text, "\xC2\xA0")))
        text[0] = text[1] = ' ';
}

bool tokens_is_user_file(const char *path)
{
    return path[0] != '<' && !g_str_equal(path, CLANG_HEADER_PATH) &&
           !g_str_has_suffix(path, "/opencl-c-base.h");
}

const char *tokens_get_plain_path(const char *path)
{
    while (g_str_has_prefix(path, "./") && path[2] != '/')
        path += 2;
    return path;
}

const char *tokens_get_plain_name(Arena *arena, const char *name, size_t bytes)
{
    char *copy = arena_printf(arena, "%.*s", (int)bytes, name);
    char *suffix = g_strrstr(copy, RENAME_SUFFIX);
    if (suffix && g_ascii_isdigit(suffix[strlen(RENAME_SUFFIX)]))
        *suffix = '\0';
    return copy;
}

static bool is_word_byte(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

static const char *find_word_end(const char *at)
{
    while (is_word_byte(*at))
        at++;
    return at;
}

uint32_t tokens_parse_line_marker(Arena *arena, const char *text, const char **path)
{
    const char *open = strchr(text, '"'), *close = strrchr(text, '"');
    if (open != close) {
        g_autofree char *escaped = g_strndup(open + 1, (size_t)(close - open - 1));
        g_autofree char *name = g_strcompress(escaped);
        if (!g_str_equal(*path, tokens_get_plain_path(name)))
            *path = arena_strdup(arena, tokens_get_plain_path(name));
    }
    return (uint32_t)g_ascii_strtoull(text, NULL, 10);
}

/* `12 "file" flags`, where flag 1 enters a file. */
static void read_line_marker(Reader *reader, const char *text)
{
    SourceLocation *location = &reader->location;
    location->line = tokens_parse_line_marker(reader->arena, text, &location->file) - 1;
    const char *close = strrchr(text, '"');
    if (close && g_str_has_prefix(close, "\" 1") && tokens_is_user_file(location->file))
        g_ptr_array_add(reader->files, (char *)location->file);
}

static void warn_of_override(const Reader *reader, const BuildMacro *macro, SourceLocation location,
                             const char *directive, const char *remedy)
{
    int parameter_bytes = (int)strcspn(macro->definition, " ");
    const char *value = macro->definition + parameter_bytes;
    diag_warn(reader->diags, location, "this %s overrides -D%s%.*s=%s; %s to let the option count",
              directive, macro->name, parameter_bytes, macro->definition, value + (*value == ' '),
              remedy);
}

static void track_build_macro(Reader *reader, const char *name, const char *definition)
{
    BuildMacro *macro = g_hash_table_lookup(reader->build_macros, name);
    if (g_str_equal(reader->location.file, BUILD_LINE_FILE)) {
        macro = ARENA_NEW(reader->arena, BuildMacro);
        *macro = (BuildMacro){name, definition, NO_LOCATION};
        g_hash_table_replace(reader->build_macros, (char *)macro->name, macro);
    } else if (macro) {
        macro->removal = NO_LOCATION;
        if (g_str_equal(macro->definition, definition))
            return;
        warn_of_override(reader, macro, reader->location, "#define",
                         arena_printf(reader->arena, "put it inside #ifndef %s", name));
        g_hash_table_remove(reader->build_macros, name);
    }
}

static void add_macro_directive(Reader *reader, const char *name, const char *definition)
{
    MacroDirective directive = {reader->line.text, name, definition};
    g_array_append_val(reader->macro_directives, directive);
    if (definition && *definition != '(')
        g_hash_table_replace(reader->macros, (char *)name,
                             g_strstrip(arena_strdup(reader->arena, definition)));
    else
        g_hash_table_remove(reader->macros, name);
}

static void read_define(Reader *reader, const char *text)
{
    const char *end = find_word_end(text);
    const char *name = arena_printf(reader->arena, "%.*s", (int)(end - text), text);
    const char *definition = arena_strdup(reader->arena, end);
    track_build_macro(reader, name, definition);
    add_macro_directive(reader, name, definition);
}

static void read_undef(Reader *reader, const char *name)
{
    add_macro_directive(reader, arena_strdup(reader->arena, name), NULL);
    BuildMacro *macro = g_hash_table_lookup(reader->build_macros, name);
    if (macro && !macro->removal.file) {
        macro->removal = reader->location;
        g_ptr_array_add(reader->removed_macros, macro);
    }
}

/* Expanding a pragma's arguments expands its name too, if a macro happens to have that name. */
static const char *restore_pragma_name(const Reader *reader, const char *text)
{
    static const char *const names[] = {"unroll", "ii", "II", "max_concurrency"};
    if (g_ascii_isalpha(*text))
        return arena_strdup(reader->arena, text);
    const char *restored = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = g_hash_table_lookup(reader->macros, names[i]);
        if (!value || !g_str_has_prefix(text, value) || is_word_byte(text[strlen(value)]))
            continue;
        if (restored)
            return arena_strdup(reader->arena, text); /* The name is ambiguous. */
        restored = arena_printf(reader->arena, "%s %s", names[i], text + strlen(value));
    }
    return restored ? restored : arena_strdup(reader->arena, text);
}

static void read_pragma(Reader *reader, char *text)
{
    if (!tokens_is_user_file(reader->location.file))
        return;
    tokens_replace_no_break_spaces(text);
    g_strstrip(text);
    Pragma pragma = {.token = reader->line, .text = restore_pragma_name(reader, text)};
    g_array_append_val(reader->pragmas, pragma);
    g_array_append_val(reader->pragma_positions, reader->tokens->len);
}

/* False if the line is no directive, but source with a stray `#`. */
static bool read_directive(Reader *reader, const char *begin, const char *end)
{
    g_autofree char *line = g_strndup(begin, (size_t)(end - begin));
    reader->line = (Token){.text = begin, .location = reader->location, .kind = TOKEN_STRING};
    if (g_str_has_prefix(line, "# ") && g_ascii_isdigit(line[2]))
        read_line_marker(reader, line + 2);
    else if (g_str_has_prefix(line, "#define "))
        read_define(reader, line + strlen("#define "));
    else if (g_str_has_prefix(line, "#undef "))
        read_undef(reader, line + strlen("#undef "));
    else if (g_str_has_prefix(line, "#pragma"))
        read_pragma(reader, line + strlen("#pragma"));
    else
        return false;
    return true;
}

const char *tokens_find_end(const char *at, const char *line_end, uint8_t *kind)
{
    if (g_ascii_isdigit(*at)) {
        *kind = TOKEN_NUMBER;
        while (is_word_byte(*at) || *at == '.')
            at++;
        return at;
    }
    if (is_word_byte(*at)) {
        *kind = TOKEN_IDENTIFIER;
        return find_word_end(at);
    }
    if (*at == '"' || *at == '\'') {
        *kind = TOKEN_STRING;
        char quote = *at++;
        while (at < line_end && *at != quote && *at != '\n')
            at += *at == '\\' && at + 1 < line_end ? 2 : 1;
        return at < line_end ? at + 1 : line_end;
    }
    *kind = TOKEN_SYMBOL;
    return at + 1;
}

static void read_tokens(Reader *reader, const char *at, const char *end)
{
    bool is_spaced = true;
    while (at < end && reader->tokens->len <= MAX_TOKENS) {
        bool is_no_break_space = at[0] == '\xC2' && at[1] == '\xA0';
        if (is_no_break_space || g_ascii_isspace(*at)) {
            at += is_no_break_space ? 2 : 1;
            is_spaced = true;
            continue;
        }
        Token token = {.text = at, .location = reader->location, .is_spaced = is_spaced};
        at = tokens_find_end(at, end, &token.kind);
        token.bytes = (uint32_t)(at - token.text);
        g_array_append_val(reader->tokens, token);
        is_spaced = false;
    }
}

/* The last token before this one that is no part of an attribute. */
static Token *find_previous_plain(Token *token)
{
    Token *previous = token - 1;
    while (token_is(previous, ")") && previous->match && token_is_attribute(previous->match - 1))
        previous = previous->match - 2;
    return previous;
}

static BraceKind classify_brace(Token *brace)
{
    static const char *const tags[] = {"struct", "union", "enum", NULL};
    Token *previous = find_previous_plain(brace);
    if (token_is_any(previous, tags) ||
        (previous->kind == TOKEN_IDENTIFIER && token_is_any(find_previous_plain(previous), tags)))
        return BRACE_FIELDS;
    if (token_is(previous, "=") || (brace->parent && brace->parent->brace == BRACE_VALUES))
        return BRACE_VALUES;
    if (!brace->parent && token_follows(brace, WORDS("=")))
        return BRACE_VALUES;
    return BRACE_CODE;
}

static bool is_closing_bracket(const Token *token, const Token *open)
{
    return open && token->kind == TOKEN_SYMBOL &&
           *token->text == (*open->text == '('   ? ')'
                            : *open->text == '[' ? ']'
                                                 : '}');
}

/* A closing bracket too many stays unmatched, for clang to complain of. */
static bool find_structure(Tokens *tokens, Diagnostics *diags)
{
    Token *parent = NULL, *first = tokens->begin;
    unsigned depth = 0;
    for (Token *token = tokens->begin; token < tokens->end; token++) {
        if (is_closing_bracket(token, parent)) {
            token->match = parent;
            parent->match = token;
            token->first = parent->first;
            first = parent->brace == BRACE_CODE ? token + 1 : parent->first;
            token->parent = parent = parent->parent;
            depth--;
            continue;
        }
        token->parent = parent;
        token->first = first;
        if (token->kind != TOKEN_SYMBOL)
            continue;
        if (*token->text == '{')
            token->brace = (uint8_t)classify_brace(token);
        if (strchr("([{", *token->text)) {
            parent = token;
            first = token + 1;
            if (++depth > MAX_NESTING)
                return diag_fail(diags, token->location, "brackets are nested more than %d deep",
                                 MAX_NESTING);
        } else if (*token->text == ';' || (*token->text == ',' && parent && *parent->text == '(')) {
            first = token + 1;
        }
    }
    return !parent || diag_fail(diags, parent->location, "the '%c' on this line is never closed",
                                *parent->text);
}

static bool read_lines(Reader *reader, const char *text)
{
    Token boundary = {.text = "", .location = reader->location};
    g_array_append_val(reader->tokens, boundary);
    for (const char *line = text; *line; reader->location.line++) {
        const char *end = strchrnul(line, '\n');
        if (*line != '#' || !read_directive(reader, line, end))
            read_tokens(reader, line, end);
        if (reader->tokens->len > MAX_TOKENS)
            return diag_fail(reader->diags, reader->location,
                             "the program grows past the limit of %d tokens; look for a macro "
                             "that multiplies itself",
                             MAX_TOKENS);
        line = *end ? end + 1 : end;
    }
    g_array_append_val(reader->tokens, boundary);
    return true;
}

Tokens *tokens_read(Arena *arena, const char *text, Diagnostics *diags)
{
    Reader reader = {
        .arena = arena,
        .diags = diags,
        .tokens = create_array(arena, sizeof(Token)),
        .pragmas = create_array(arena, sizeof(Pragma)),
        .macro_directives = create_array(arena, sizeof(MacroDirective)),
        .pragma_positions = create_array(arena, sizeof(guint)),
        .macros = create_string_table(arena),
        .build_macros = create_string_table(arena),
        .removed_macros = arena_new_list(arena),
        .files = arena_new_list(arena),
        .location = {"<none>", 1},
    };
    if (!read_lines(&reader, text))
        return NULL;
    FOR_EACH_IN_LIST (const BuildMacro, macro, reader.removed_macros)
        if (macro->removal.file)
            warn_of_override(&reader, macro, macro->removal, "#undef", "remove it");

    Token *array = &g_array_index(reader.tokens, Token, 0);
    Tokens *tokens = ARENA_NEW(arena, Tokens);
    *tokens = (Tokens){
        array + 1,           array + reader.tokens->len - 1, (Pragma *)reader.pragmas->data,
        reader.pragmas->len, reader.macro_directives,        reader.macros,
        reader.files};
    for (size_t i = 0; i < tokens->pragma_count; i++)
        tokens->pragmas[i].next = array + g_array_index(reader.pragma_positions, guint, i);
    return find_structure(tokens, diags) ? tokens : NULL;
}

void tokens_print_location(GString *out, SourceLocation location)
{
    g_autofree char *file = g_strescape(location.file, NULL);
    g_string_append_printf(out, "\n# %u \"%s\"\n", location.line, file);
}

char *tokens_get_text(Arena *arena, const Token *begin, const Token *end)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const Token *token = begin; token < end; token++) {
        if (token->is_spaced && token > begin)
            g_string_append_c(text, ' ');
        g_string_append_len(text, token->text, token->bytes);
    }
    return arena_strdup(arena, text->str);
}

bool token_is(const Token *token, const char *text)
{
    return *token->text == *text && strncmp(token->text, text, token->bytes) == 0 &&
           text[token->bytes] == '\0';
}

bool token_has_same_text(const Token *token, const Token *other)
{
    return token->bytes == other->bytes && memcmp(token->text, other->text, token->bytes) == 0;
}

bool token_is_any(const Token *token, const char *const *texts)
{
    while (*texts && !token_is(token, *texts))
        texts++;
    return *texts != NULL;
}

Token *token_skip(Token *token)
{
    if (token->kind == TOKEN_END)
        return token;
    return token->match && token->match > token ? token->match + 1 : token + 1;
}

bool token_is_attribute(const Token *token)
{
    return (token_is(token, "__attribute__") || token_is(token, "__attribute")) &&
           token_is(token + 1, "(") && token_is(token + 2, "(") &&
           token[1].match == token[2].match + 1;
}

Token *token_skip_attributes(Token *token)
{
    while (token_is_attribute(token))
        token = token[1].match + 1;
    return token;
}

bool token_follows(Token *token, const char *const *words)
{
    for (Token *other = token->first; other < token; other = token_skip(other))
        if (token_is_any(other, words))
            return true;
    return false;
}

Token *token_find_any(Token *token, const char *const *texts)
{
    while (token->kind != TOKEN_END && !token_is_any(token, texts))
        token = token_skip(token);
    return token;
}

Token *token_skip_subscripts(Token *name)
{
    Token *token = name + 1;
    while (token_is(token, "["))
        token = token_skip(token);
    return token;
}

Token *token_get_function(const Token *token)
{
    Token *outermost = token->parent;
    while (outermost && outermost->parent)
        outermost = outermost->parent;
    return outermost && outermost->brace == BRACE_CODE ? outermost : NULL;
}

Token *token_find_statement_end(Token *token)
{
    for (;;) {
        if (token_is(token, "{"))
            return token->match;
        if (token_is(token, "do")) {
            token = token_find_statement_end(token + 1) + 1;
            break;
        }
        if (!token_is(token + 1, "(") ||
            !token_is_any(token, WORDS("for", "while", "switch", "if")))
            break;
        bool is_if = token_is(token, "if");
        token = token[1].match + 1;
        if (is_if) {
            Token *end = token_find_statement_end(token);
            if (end->kind == TOKEN_END || !token_is(end + 1, "else"))
                return end;
            token = end + 2;
        }
    }
    return token_find_any(token, WORDS(";"));
}

bool token_is_member(const Token *token)
{
    return token_is(token - 1, ".") ||
           (token_is(token - 1, ">") && token_is(token - 2, "-") && !token_is(token - 3, "-"));
}

bool token_is_step(const Token *token)
{
    return (token_is(token, "+") || token_is(token, "-")) && *token[1].text == *token->text &&
           !token[1].is_spaced;
}

bool token_has_same_origin(const Token *token, const Token *other)
{
    return token->file && token->file == other->file &&
           token->location.begin_byte == other->location.begin_byte;
}

uint32_t token_count_arguments(Token *open)
{
    uint32_t count = open + 1 < open->match;
    for (Token *token = open + 1; token < open->match; token = token_skip(token))
        count += token_is(token, ",");
    return count;
}

void token_append(Arena *arena, Token *token, const char *text)
{
    token->after = arena_printf(arena, "%s%s", token->after ? token->after : "", text);
}
