#include "compiler/frontend/source_map.h"

#include <string.h>

#include "compiler/frontend/containers.h"
#include "compiler/frontend/source_text.h"

#define NUMBERED_FILE "<tokens>"

constexpr int MAX_BLANK_LINES = 8; /* A longer gap takes a line marker. */
constexpr int MAX_PADDING = 4096;

struct SourceMap {
    Arena *arena;
    GHashTable *lines; /* From "LINE:FILE" to a GArray of PrintedToken, sorted by column. */
};

typedef struct {
    uint32_t column;
    Token *token;
} PrintedToken;

typedef struct {
    SourceMap *map;
    GString *out;
    SourceLocation location; /* The origin of the current output line. */
    size_t line_start;
    GArray *line; /* NULL if the current line is not recorded. */
} Printer;

SourceMap *source_map_create(Arena *arena)
{
    SourceMap map = {arena, create_string_table(arena)};
    return arena_copy(arena, &map, 1, sizeof map);
}

static GArray *find_line(const SourceMap *map, SourceLocation location)
{
    g_autofree char *key = g_strdup_printf("%u:%s", location.line, location.file);
    return g_hash_table_lookup(map->lines, key);
}

static void add_line(SourceMap *map, SourceLocation location, GArray *line)
{
    g_hash_table_insert(map->lines, arena_printf(map->arena, "%u:%s", location.line, location.file),
                        line);
}

/* A line may be printed again, as when a header is included twice. Padding then keeps its columns
 * distinct from those already recorded. Line tables without lexical blocks attribute a file that is
 * included inside a function to the function's file, so the two share their lines. */
static void open_line(Printer *printer, const Token *token)
{
    SourceLocation location = token->location;
    const Token *function = token_get_function(token);
    location.file = function ? function->location.file : location.file;
    GArray *line = find_line(printer->map, location);
    uint32_t padding = line ? g_array_index(line, PrintedToken, line->len - 1).column : 0;
    if (padding > MAX_PADDING)
        return;
    if (!line)
        add_line(printer->map, location,
                 line = create_array(printer->map->arena, sizeof(PrintedToken)));
    if (location.file != token->location.file)
        add_line(printer->map, token->location, line);
    g_string_append_printf(printer->out, "%*s", (int)padding, "");
    printer->line = line;
}

/* Moves the output to the line of `token`, and records the column at which its text will start. */
static void start_token(Printer *printer, const Token *token)
{
    SourceLocation *location = &printer->location;
    bool is_other_file = token->location.file != location->file;
    /* An operator of several tokens may contain a line continuation, and must not be split. */
    if (is_other_file || (token->location.line != location->line &&
                          (token->is_spaced || token->kind == TOKEN_IDENTIFIER))) {
        if (is_other_file || token->location.line - location->line > MAX_BLANK_LINES)
            tokens_print_location(printer->out, *location = token->location);
        for (; location->line < token->location.line; location->line++)
            g_string_append_c(printer->out, '\n');
        printer->line_start = printer->out->len;
        printer->line = NULL;
        if (printer->map && token->file)
            open_line(printer, token);
    }
    if (token->is_spaced)
        g_string_append_c(printer->out, ' ');
    PrintedToken printed = {(uint32_t)(printer->out->len - printer->line_start + 1),
                            (Token *)token};
    if (printer->line)
        g_array_append_val(printer->line, printed);
}

static void print_text(GString *out, const Token *token)
{
    if (token->is_moved)
        return;
    if (token->replacement)
        g_string_append(out, token->replacement);
    else
        g_string_append_len(out, token->text, token->bytes);
    if (token->after)
        g_string_append(out, token->after);
}

void source_map_print(SourceMap *map, GString *out, const Token *begin, const Token *end)
{
    Printer printer = {.map = map, .out = out};
    for (const Token *token = begin; token < end; token++) {
        start_token(&printer, token);
        print_text(out, token);
        if (token->after && strchr(token->after, '\n'))
            printer.location = NO_LOCATION;
    }
}

void source_map_print_numbered(GString *out, const Tokens *tokens)
{
    for (const Token *token = tokens->begin; token < tokens->end; token++) {
        /* A directive may not separate the name of a macro from its arguments. */
        if (!token_is(token, "(") &&
            (token->is_spaced || token->kind == TOKEN_IDENTIFIER || token_is(token - 1, "]")))
            tokens_print_location(
                out, LINE_LOCATION(NUMBERED_FILE, (uint32_t)(token - tokens->begin + 1)));
        else if (token->is_spaced)
            g_string_append_c(out, ' ');
        print_text(out, token);
    }
}

void source_map_print_renumbered(SourceMap *map, GString *out, const Tokens *tokens,
                                 const char *numbered_text)
{
    Printer printer = {.map = map, .out = out};
    const Token *token = tokens->begin;
    SourceLocation number = LINE_LOCATION("", 0);
    g_auto(GStrv) lines = g_strsplit(numbered_text, "\n", -1);
    for (char **line = lines; *line; line++, number.line++) {
        if (g_str_has_prefix(*line, "# ")) {
            number.line = tokens_parse_line_marker(map->arena, *line + 2, &number.file) - 1;
        } else if (**line == '#') {
            g_string_append_printf(out, "\n%s", *line);
            printer.location = NO_LOCATION;
        } else if (**line) {
            if (g_str_equal(number.file, NUMBERED_FILE))
                token = tokens->begin + MIN(number.line, tokens->end - tokens->begin) - 1;
            start_token(&printer, token);
            g_string_append_printf(out, "%s ", g_strchug(*line));
        }
    }
}

/* Returns the first token of the postfix expression that contains the word or bracket `token`. */
static Token *find_operand_begin(Token *token)
{
    for (;;) {
        Token *open = token->match && token->match < token ? token->match : token;
        if (token_is_member(token))
            token -= token_is(token - 1, ".") ? 2 : 3;
        else if (token_is(open, "["))
            token = open - 1;
        else
            return open;
    }
}

/* Returns the last token of the postfix expression that continues from `token`. */
static Token *find_operand_end(Token *token)
{
    while (token_is(token, "*"))
        token++;
    for (token = token_skip(token);; token = token_skip(token)) {
        if (token_is(token, "."))
            token++;
        else if (token_is(token, "-") && token_is(token + 1, ">"))
            token += 2;
        else if (!token_is(token, "[") && !token_is(token, "("))
            return token - 1;
    }
}

/* Whether `token` starts `=`, a compound assignment, `++` or `--`. */
static bool is_assignment(const Token *token)
{
    if (token_is(token, "="))
        return !token_is(token + 1, "=");
    if (token->kind != TOKEN_SYMBOL || !strchr("+-*/%&|^<>", *token->text))
        return false;
    if (strchr("<>", *token->text))
        return *token[1].text == *token->text && token_is(token + 2, "=");
    return token_is_step(token) || token_is(token + 1, "=");
}

/* The line and the column stay those of `anchor` if `first` is on another line. */
static SourceLocation get_range(const Token *anchor, const Token *first, const Token *last)
{
    if (!anchor->file || !g_str_equal(anchor->location.file, anchor->file->path))
        return LINE_LOCATION(anchor->location.file, anchor->location.line); /* After a #line. */
    if (first->file != anchor->file || last->file != anchor->file)
        return anchor->location;
    SourceLocation location =
        (first->location.line == anchor->location.line ? first : anchor)->location;
    location.begin_byte = first->location.begin_byte;
    location.end_byte = last->location.end_byte;
    return location;
}

/* clang locates a store at its assignment operator, and a load at the array, the member or `*`. */
static SourceLocation locate_construct(Token *token)
{
    bool follows_operand = token_is(token - 1, "]") || token[-1].kind == TOKEN_NUMBER ||
                           (token[-1].kind == TOKEN_IDENTIFIER && !token_is(token - 1, "return"));
    if (token_is_any(token, WORDS("for", "while", "do")))
        return get_range(token, token, token_find_statement_end(token));
    if (is_assignment(token) && (follows_operand || token_is(token - 1, ")"))) {
        Token *first = find_operand_begin(token - 1);
        while (token_is(first - 1, "*") && !token_is_step(token))
            first--;
        return get_range(token, first, token - 1);
    }
    if (token_is_step(token))
        return get_range(token, token + 2, find_operand_end(token + 2));
    if (token->kind == TOKEN_IDENTIFIER || (token_is(token, "*") && !follows_operand))
        return get_range(token, find_operand_begin(token), find_operand_end(token));
    return get_range(token, token, token);
}

static const PrintedToken *find_column(const GArray *line, uint32_t column)
{
    const PrintedToken *printed = &g_array_index(line, PrintedToken, 0);
    for (guint count = line->len; count > 1; count -= count / 2)
        printed += printed[count / 2].column <= column ? count / 2 : 0;
    return printed;
}

SourceLocation source_map_locate_construct(const SourceMap *map, SourceLocation position)
{
    const GArray *line = find_line(map, position);
    if (!line)
        return LINE_LOCATION(position.file, position.line);
    Token *token = find_column(line, position.column)->token;
    /* LLVM drops the column of an instruction that replaces several. */
    return position.column ? locate_construct(token)
                           : get_range(token, token, find_column(line, UINT32_MAX)->token);
}

SourceLocation source_map_locate_name(const SourceMap *map, SourceLocation position,
                                      const char *name, const char *parameter)
{
    const GArray *line = find_line(map, position);
    const PrintedToken *last = line ? find_column(line, UINT32_MAX) : NULL;
    for (const PrintedToken *printed = line ? find_column(line, position.column) : NULL;
         line && printed <= last; printed++) {
        const Token *token = printed->token;
        if (!token_is(token, name) || (parameter && !token_is(token + 1, "(")))
            continue;
        for (const Token *other = token + 2; parameter && other < printed->token[1].match; other++)
            token = token_is(other, parameter) ? other : token;
        return get_range(token, token, token);
    }
    return LINE_LOCATION(position.file, position.line);
}
