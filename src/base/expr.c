#include "base/expr.h"

#include <errno.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <string.h>

#include "base/arena.h"

constexpr int MAX_NESTING = 200;   /* Limit for macros, and for brackets and operators. */
constexpr int MAX_TOKENS = 100000; /* Ends the exponential expansion of nested macros. */

typedef struct {
    Arena *arena;
    Macros macros;
    GPtrArray *tokens;
    GPtrArray *open_macros; /* The macros being expanded, outermost first. */
    size_t scanned, next;
    int nesting;
    bool skipped; /* In an operand that C does not evaluate, where nothing can overflow. */
    char *error_text;
    GPtrArray *variables; /* Names that are not replaced. NULL unless compiling. */
    GArray *steps;        /* Receives the postfix form. NULL unless compiling. */
} Parser;

/* Longer spellings stand before their prefixes. */
static const struct {
    const char *text;
    int precedence; /* 0 if not a binary operator. */
} operators[] = {
    {"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8},
    {"|", 3},  {"^", 4},  {"&", 5},  {"<", 7},  {">", 7},  {"+", 9},  {"-", 9},  {"*", 10},
    {"/", 10}, {"%", 10}, {"!", 0},  {"~", 0},  {"?", 0},  {":", 0},  {"(", 0},  {")", 0},
};

/* Keeps only the first error. Returns a dummy value, so that parsing can continue. */
static int64_t G_GNUC_PRINTF(2, 3) report_error(Parser *parser, const char *format, ...)
{
    if (!parser->error_text) {
        va_list arguments;
        va_start(arguments, format);
        parser->error_text = g_strdup_vprintf(format, arguments);
        va_end(arguments);
    }
    return 0;
}

static int64_t report_evaluation_error(Parser *parser, const char *error_text)
{
    return parser->skipped ? 0 : report_error(parser, "%s", error_text);
}

static void emit_step(const Parser *parser, ExprStep step)
{
    if (parser->steps)
        g_array_append_val(parser->steps, step);
}

/* `text` must be one of `operators`, and may be freed after the call. */
static void emit_operator(const Parser *parser, ExprStepKind kind, const char *text)
{
    ExprStep step = {.kind = kind};
    g_strlcpy(step.operator_text, text, sizeof step.operator_text);
    emit_step(parser, step);
}

static bool find_variable(const Parser *parser, const char *name, guint *index)
{
    return parser->variables &&
           g_ptr_array_find_with_equal_func(parser->variables, name, g_str_equal, index);
}

static bool is_identifier_start(char character)
{
    return g_ascii_isalpha(character) || character == '_';
}

static size_t measure_token(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || text[length] == '_' || text[length] == '.')
        length++;
    for (size_t i = 0; length == 0 && i < G_N_ELEMENTS(operators); i++)
        if (g_str_has_prefix(text, operators[i].text))
            length = strlen(operators[i].text);
    return length;
}

static void scan_tokens(Parser *parser, const char *text);

static void replace_macro(Parser *parser, char *name)
{
    const char *body = parser->macros.lookup(parser->macros.context, name);
    if (!body) {
        report_error(parser, "%s is neither a number nor a macro without parameters", name);
    } else if (g_ptr_array_find_with_equal_func(parser->open_macros, name, g_str_equal, NULL)) {
        report_error(parser, "the macro %s is defined in terms of itself", name);
    } else if (parser->open_macros->len == MAX_NESTING) {
        report_error(parser, "macros nest more than %d deep", MAX_NESTING);
    } else {
        g_ptr_array_add(parser->open_macros, name);
        scan_tokens(parser, body);
        g_ptr_array_remove_index(parser->open_macros, parser->open_macros->len - 1);
    }
}

static void scan_tokens(Parser *parser, const char *text)
{
    while (!parser->error_text) {
        while (g_ascii_isspace(*text))
            text++;
        if (!*text)
            return;
        size_t length = measure_token(text);
        if (length == 0) {
            report_error(parser, "'%s' does not belong in an integer expression", text);
            return;
        }
        char *token = arena_printf(parser->arena, "%.*s", (int)length, text);
        text += length;
        if (++parser->scanned > MAX_TOKENS)
            report_error(parser, "the expression expands to more than %d tokens", MAX_TOKENS);
        else if (is_identifier_start(token[0]) && !find_variable(parser, token, NULL))
            replace_macro(parser, token);
        else
            g_ptr_array_add(parser->tokens, token);
    }
}

/* "" at the end, and after an error. */
static const char *peek_token(const Parser *parser)
{
    if (parser->error_text || parser->next == parser->tokens->len)
        return "";
    return g_ptr_array_index(parser->tokens, parser->next);
}

static bool accept_token(Parser *parser, const char *token)
{
    bool found = g_str_equal(peek_token(parser), token);
    parser->next += found;
    return found;
}

static void expect_token(Parser *parser, const char *token)
{
    if (!accept_token(parser, token))
        report_error(parser, "a '%s' is missing", token);
}

static int64_t parse_number(Parser *parser)
{
    const char *token = peek_token(parser);
    if (!*token)
        return report_error(parser, "the expression ends where a number should follow");
    parser->next++;
    guint variable;
    if (find_variable(parser, token, &variable)) {
        emit_step(parser, (ExprStep){.kind = EXPR_VARIABLE, .value = variable});
        return 0;
    }
    char *suffix;
    errno = 0;
    uint64_t value = g_ascii_strtoull(token, &suffix, 0);
    if (suffix == token || suffix[strspn(suffix, "uUlL")])
        return report_error(parser, "'%s' is not an integer", token);
    if (errno == ERANGE || value > INT64_MAX)
        return report_error(parser, "%s overflows a signed 64-bit integer", token);
    emit_step(parser, (ExprStep){.kind = EXPR_CONSTANT, .value = (int64_t)value});
    return (int64_t)value;
}

static int64_t evaluate_shift(Parser *parser, bool leftward, int64_t value, int64_t bits)
{
    if (bits < 0 || bits > 63)
        return report_evaluation_error(parser, "it shifts by less than 0 or more than 63 bits");
    if (!leftward)
        return value >> bits;
    int64_t result;
    if (ckd_mul(&result, value, UINT64_C(1) << bits))
        return report_evaluation_error(parser, "it overflows a signed 64-bit integer");
    return result;
}

static int64_t evaluate_arithmetic(Parser *parser, char op, int64_t left, int64_t right)
{
    int64_t result = 0;
    bool overflows;
    if (op == '+') {
        overflows = ckd_add(&result, left, right);
    } else if (op == '-') {
        overflows = ckd_sub(&result, left, right);
    } else if (op == '*') {
        overflows = ckd_mul(&result, left, right);
    } else if (right == 0) {
        return report_evaluation_error(parser, "it divides by zero");
    } else {
        overflows = left == INT64_MIN && right == -1;
        if (!overflows)
            result = op == '/' ? left / right : left % right;
    }
    return overflows ? report_evaluation_error(parser, "it overflows a signed 64-bit integer")
                     : result;
}

static int64_t apply_operator(Parser *parser, const char *op, int64_t left, int64_t right)
{
    bool doubled = op[1] == op[0];
    bool or_equal = op[1] == '=' && left == right;
    switch (op[0]) {
    case '|':
        return doubled ? left || right : left | right;
    case '&':
        return doubled ? left && right : left & right;
    case '^':
        return left ^ right;
    case '=':
        return left == right;
    case '!':
        return left != right;
    case '<':
        return doubled ? evaluate_shift(parser, true, left, right) : left < right || or_equal;
    case '>':
        return doubled ? evaluate_shift(parser, false, left, right) : left > right || or_equal;
    default:
        return evaluate_arithmetic(parser, op[0], left, right);
    }
}

static int64_t parse_conditional(Parser *parser);

static int64_t parse_nested(Parser *parser, int64_t (*parse)(Parser *), bool evaluated)
{
    if (parser->nesting == MAX_NESTING)
        return report_error(parser, "the expression nests more than %d deep", MAX_NESTING);
    bool was_skipped = parser->skipped;
    parser->skipped |= !evaluated;
    parser->nesting++;
    int64_t value = parse(parser);
    parser->nesting--;
    parser->skipped = was_skipped;
    return value;
}

static int64_t parse_unary(Parser *parser);

static int64_t parse_unary_operand(Parser *parser, const char *op)
{
    int64_t operand = parse_nested(parser, parse_unary, true);
    emit_operator(parser, EXPR_UNARY, op);
    return operand;
}

static int64_t parse_unary(Parser *parser)
{
    if (accept_token(parser, "+"))
        return parse_nested(parser, parse_unary, true);
    if (accept_token(parser, "-"))
        return evaluate_arithmetic(parser, '-', 0, parse_unary_operand(parser, "-"));
    if (accept_token(parser, "~"))
        return ~parse_unary_operand(parser, "~");
    if (accept_token(parser, "!"))
        return !parse_unary_operand(parser, "!");
    if (!accept_token(parser, "("))
        return parse_number(parser);
    int64_t value = parse_nested(parser, parse_conditional, true);
    expect_token(parser, ")");
    return value;
}

static int get_precedence(const char *token)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (g_str_equal(token, operators[i].text))
            return operators[i].precedence;
    return 0;
}

static int64_t parse_binary(Parser *parser, int min_precedence)
{
    int64_t left = parse_unary(parser);
    while (get_precedence(peek_token(parser)) >= min_precedence) {
        const char *op = peek_token(parser);
        parser->next++;
        bool was_skipped = parser->skipped;
        parser->skipped |= g_str_equal(op, left ? "||" : "&&");
        int64_t right = parse_binary(parser, get_precedence(op) + 1);
        parser->skipped = was_skipped;
        left = apply_operator(parser, op, left, right);
        emit_operator(parser, EXPR_BINARY, op);
    }
    return left;
}

static int64_t parse_conditional(Parser *parser)
{
    int64_t condition = parse_binary(parser, 1);
    if (!accept_token(parser, "?"))
        return condition;
    int64_t if_true = parse_nested(parser, parse_conditional, condition != 0);
    expect_token(parser, ":");
    int64_t if_false = parse_nested(parser, parse_conditional, condition == 0);
    emit_operator(parser, EXPR_CONDITIONAL, "?");
    return condition ? if_true : if_false;
}

/* In C, 2^16 is 18. */
static void refuse_exponentiation(Parser *parser)
{
    char **tokens = (char **)parser->tokens->pdata;
    for (guint i = 1; i + 1 < parser->tokens->len; i++)
        if (g_str_equal(tokens[i], "^") &&
            (g_str_equal(tokens[i - 1], "2") || g_str_equal(tokens[i - 1], "10")))
            report_error(parser, "^ is exclusive or, not a power: write 1<<N for 2 to the N");
}

static bool parse_text(Parser parser, const char *text, int64_t *value, char **error_text)
{
    g_autoptr(Arena) arena = arena_new();
    parser.arena = arena;
    parser.tokens = arena_new_list(arena);
    parser.open_macros = arena_new_list(arena);
    scan_tokens(&parser, text);
    refuse_exponentiation(&parser);
    *value = parse_conditional(&parser);
    if (*peek_token(&parser))
        report_error(&parser, "an operator should stand before '%s'", peek_token(&parser));
    *error_text = parser.error_text;
    return !parser.error_text;
}

bool expr_evaluate(const char *text, Macros macros, int64_t *value, char **error_text)
{
    return parse_text((Parser){.macros = macros}, text, value, error_text);
}

bool expr_compile(const char *text, Macros macros, GPtrArray *variables, GArray *steps,
                  char **error_text)
{
    int64_t unused;
    return parse_text(
        (Parser){.macros = macros, .skipped = true, .variables = variables, .steps = steps}, text,
        &unused, error_text);
}
