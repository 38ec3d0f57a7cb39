/* Preprocessed source as tokens with matched brackets, which the rewrite passes annotate. That is
 * all the structure that they need: there is no parser. */
#pragma once
#include "base/diag.h"

/* With digits after it, ends a name that the rewrite had to change. */
#define RENAME_SUFFIX "__sc"
/* The file in which macros of the build line are defined. */
#define BUILD_LINE_FILE "<build line>"

typedef enum {
    TOKEN_END,
    TOKEN_IDENTIFIER,
    TOKEN_NUMBER,
    TOKEN_STRING, /* Includes character constants. */
    TOKEN_SYMBOL, /* One character: `->` is two tokens. */
} TokenKind;

typedef enum {
    BRACE_NONE,
    BRACE_CODE,
    BRACE_FIELDS, /* The body of a struct, union or enum. */
    BRACE_VALUES,
} BraceKind;

typedef struct Token Token;
typedef struct SourceFile SourceFile;

/* Tokens lie in an array, between two of TOKEN_END. */
struct Token {
    const char *text; /* Not terminated. */
    /* token_origins.h adds the column and the range, of the token or of the outermost macro
     * invocation that produced it. `file` contains that range, or is NULL if it is unknown. */
    SourceLocation location;
    const SourceFile *file;
    uint32_t bytes;
    uint8_t kind;  /* TokenKind */
    uint8_t brace; /* BraceKind of a `{`. */
    bool is_spaced, is_moved;
    Token *match;  /* A bracket's partner; every opening one has one. */
    Token *parent; /* The opening bracket around it, or NULL. */
    Token *first;  /* The first token of its statement, declaration or parameter. */
    const char *replacement, *after;
};

typedef struct {
    Token token;              /* The whole line, as one TOKEN_STRING. */
    const char *text;         /* What follows `#pragma`, with macros expanded. */
    const char *written_text; /* The same before expansion; NULL unless it is a directive. */
    Token *next;
} Pragma;

/* A #define or an #undef. */
typedef struct {
    const char *position; /* In the preprocessed text. */
    const char *name;
    const char *definition; /* What follows the name: " 4" or "(x) x+1". NULL for an #undef. */
} MacroDirective;

typedef struct {
    Token *begin, *end;
    Pragma *pragmas;
    size_t pragma_count;
    GArray *macro_directives; /* MacroDirective */
    GHashTable *macros;       /* The object-like ones at the end, from name to text. */
    GPtrArray *files;         /* The paths of the user's files that were read, with repeats. */
} Tokens;

/* Reads the output of `clang -E -dD`, which must outlive the result. NULL after an error. */
Tokens *tokens_read(Arena *arena, const char *text, Diagnostics *diags);

/* Returns the end of the token that starts at `at` and ends at `line_end` at the latest. */
const char *tokens_find_end(const char *at, const char *line_end, uint8_t *kind);
/* Parses `12 "file"`: returns the number, and sets `path` if there is a file name. */
uint32_t tokens_parse_line_marker(Arena *arena, const char *text, const char **path);
/* Starts a new line, which clang will take to be at `location`. */
void tokens_print_location(GString *out, SourceLocation location);
/* The unedited text on one line. */
char *tokens_get_text(Arena *arena, const Token *begin, const Token *end);

/* A NULL-terminated list of strings. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

bool token_is(const Token *token, const char *text);
bool token_has_same_text(const Token *token, const Token *other);
bool token_is_any(const Token *token, const char *const *texts); /* `texts` ends with NULL. */
/* Returns the next token, skipping the brackets that `token` opens. TOKEN_END stays. */
Token *token_skip(Token *token);
/* Returns the first of `texts` from `token` on, outside inner brackets, or else TOKEN_END. */
Token *token_find_any(Token *token, const char *const *texts);
/* Returns the token after the array `name` and its subscripts. */
Token *token_skip_subscripts(Token *name);
/* Whether `token` begins a well-formed `__attribute__((...))`. */
bool token_is_attribute(const Token *token);
/* The first token from here on that is no part of an attribute. */
Token *token_skip_attributes(Token *token);
/* Whether one of `words` precedes `token` in its statement, outside brackets. */
bool token_follows(Token *token, const char *const *words);
/* The `{` of the function whose body contains `token`, or NULL. */
Token *token_get_function(const Token *token);
/* Returns the last token of the statement that starts at `token`. */
Token *token_find_statement_end(Token *token);
/* Whether `token` follows `.` or `->`. */
bool token_is_member(const Token *token);
/* Whether `token` starts `++` or `--`. */
bool token_is_step(const Token *token);
/* Whether both tokens come from one macro invocation, or are the same. */
bool token_has_same_origin(const Token *token, const Token *other);
/* Returns the number of comma-separated items in the brackets that `open` opens. */
uint32_t token_count_arguments(Token *open);
void token_append(Arena *arena, Token *token, const char *text);

/* Turns each UTF-8 no-break space, as pasted from a web page, into two spaces. */
void tokens_replace_no_break_spaces(char *text);

/* False for clang's headers and for our own text. */
bool tokens_is_user_file(const char *path);
/* Without the "./" that clang puts before a file in the working directory. */
const char *tokens_get_plain_path(const char *path);
/* The name as the source has it. */
const char *tokens_get_plain_name(Arena *arena, const char *name, size_t bytes);
