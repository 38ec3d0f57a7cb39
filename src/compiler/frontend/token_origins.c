#include "compiler/frontend/token_origins.h"

#include <string.h>

#include "compiler/frontend/macro_expansion.h"

typedef struct {
    const SourceText *source;
    GHashTable *macros;
    GString *expansion;
    Token **next; /* Into a NULL-terminated list of the tokens and pragmas, in text order. */
} Aligner;

static bool is_pragma(const Token *token)
{
    return token->kind == TOKEN_STRING && *token->text == '#';
}

/* Returns the item after those that spell aligner->expansion, or NULL if they differ from it. Any
 * string matches another or a pragma, and a built-in macro such as __LINE__ matches any token. */
static Token **match_expansion(const Aligner *aligner)
{
    Token **item = aligner->next;
    const char *limit = aligner->expansion->str + aligner->expansion->len;
    for (const char *text = aligner->expansion->str, *end; text < limit; text = end + 1, item++) {
        uint8_t kind;
        end = tokens_find_end(text, limit, &kind);
        if (!*item ||
            !((kind == TOKEN_STRING && (*item)->kind == kind) || g_str_has_prefix(text, "__") ||
              ((*item)->bytes == end - text && !memcmp(text, (*item)->text, (*item)->bytes))))
            return NULL;
    }
    return item;
}

static void assign_origin(Aligner *aligner, Token **end, CodePosition begin, const char *code_end)
{
    SourceLocation location = source_file_get_location(begin.file, begin.code, code_end);
    for (; aligner->next < end; aligner->next++) {
        (*aligner->next)->location = location;
        (*aligner->next)->file = begin.file;
    }
}

/* Returns the first item that clang does not report between lines `first` and `last_line`. */
static Token **skip_lines(Token **item, SourceLocation first, uint32_t last_line)
{
    while (*item && (*item)->location.line >= first.line && (*item)->location.line <= last_line &&
           g_str_equal((*item)->location.file, first.file))
        item++;
    return item;
}

/* Returns the end of the last token on the line of `code`, which follows a token. */
static const char *find_line_end(const char *code)
{
    const char *end = strchrnul(code, '\n');
    while (end > code && g_ascii_isspace(end[-1]))
        end--;
    return end;
}

static void align_directive(Aligner *aligner, CodePosition at)
{
    const char *end = find_line_end(at.code + 1);
    char *line = arena_printf(aligner->source->arena, "%.*s", (int)(end - at.code), at.code);
    char *keyword = strstr(line, "pragma");
    ((Pragma *)*aligner->next)->written_text = keyword ? g_strchug(keyword + strlen("pragma")) : "";
    assign_origin(aligner, aligner->next + 1, at, end);
}

/* Aligns one logical line, with any further lines over which a macro invocation extends. */
static void align_line(Aligner *aligner, CodePosition at)
{
    SourceLocation first = (*aligner->next)->location;
    while (*(at.code += strspn(at.code, " \t\v\f")) && *at.code != '\n') {
        if (*at.code == '#' && *aligner->next && is_pragma(*aligner->next)) {
            align_directive(aligner, at);
            return;
        }
        const char *end =
            macro_expand_next(aligner->macros, at.code, g_string_truncate(aligner->expansion, 0));
        Token **items_end = match_expansion(aligner);
        if (!items_end && !g_ascii_isalpha(*at.code) && *at.code != '_')
            return; /* No macro explains the difference, so the origins stay unknown. */
        if (!items_end) {
            end = find_line_end(end);
            items_end = skip_lines(aligner->next, first, source_file_get_line(at.file, end - 1));
        }
        assign_origin(aligner, items_end, at, end);
        at.code = end;
    }
}

static GPtrArray *merge_items(Tokens *tokens)
{
    GPtrArray *items = g_ptr_array_new_null_terminated(1, NULL, true);
    size_t pragma_index = 0;
    for (Token *token = tokens->begin; token <= tokens->end; token++) {
        while (pragma_index < tokens->pragma_count && tokens->pragmas[pragma_index].next == token)
            g_ptr_array_add(items, &tokens->pragmas[pragma_index++].token);
        if (token < tokens->end)
            g_ptr_array_add(items, token);
    }
    return items;
}

void token_origins_assign(Tokens *tokens, const SourceText *source)
{
    g_autoptr(GPtrArray) items = merge_items(tokens);
    g_autoptr(GHashTable) macros = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) expansion = g_string_new(NULL);
    g_hash_table_insert(macros, (char *)"_Pragma", (char *)"(text) #text");
    Aligner aligner = {source, macros, expansion, (Token **)items->pdata};
    for (guint applied_count = 0; *aligner.next;) {
        Token **first = aligner.next;
        for (; applied_count < tokens->macro_directives->len; applied_count++) {
            const MacroDirective *directive =
                &g_array_index(tokens->macro_directives, MacroDirective, applied_count);
            if (directive->position > (*first)->text)
                break;
            g_hash_table_insert(macros, (char *)directive->name, (char *)directive->definition);
        }
        SourceLocation line = (*first)->location;
        CodePosition position = source_text_find_line(source, line);
        if (position.file)
            align_line(&aligner, position);
        if (aligner.next == first)
            aligner.next = skip_lines(first, line, line.line);
    }
}
