#include "compiler/frontend/promotion.h"

#include <string.h>

#include "compiler/frontend/tokens.h"

constexpr int INT_BITS = 32;
constexpr int LONG_BITS = 64;

/* A node of the tree that `clang -ast-dump` prints for a source that is all on one line. */
typedef struct AstNode {
    const char *kind;    /* "BinaryOperator" */
    const char *details; /* The type and all else that follows the source range. */
    /* Byte offsets in the source line of its first and last token; both 0 if it has none. */
    size_t first_token, last_token;
    struct AstNode *first_child, *next_sibling;
} AstNode;

typedef struct {
    uint32_t bits; /* 0 for a type that is not an integer. */
    bool is_unsigned, is_arbitrary;
    bool is_changed; /* For an expression: casts have made its type differ from that in the tree. */
} IntegerType;

typedef struct {
    size_t offset, removed_bytes;
    int64_t order; /* Among the insertions at one offset. */
    const char *text;
} Insertion;

typedef struct {
    Arena *arena;
    const char *source; /* Flattened. */
    size_t source_bytes;
    GArray *insertions;
    GHashTable *visited; /* The source ranges of the operators that have casts. */
} Promoter;

/* A location is "col:N", "line:L:N" or "<stdin>:L:N". Returns what follows it. */
static char *read_location(char *text, size_t *offset)
{
    if (*text == '<')
        text += strcspn(text, ">");
    text += *text == '>';
    for (; *text && *text != ',' && *text != '>'; text++)
        if (*text == ':')
            *offset = MAX(g_ascii_strtoull(text + 1, NULL, 10), 1) - 1;
    return text;
}

static AstNode *read_node(Arena *arena, char *text)
{
    AstNode *node = ARENA_NEW(arena, AstNode);
    char *kind_end = text + strcspn(text, " "), *range = strstr(kind_end, " <");
    node->kind = text;
    node->details = "";
    if (range) {
        char *end = read_location(range + strlen(" <"), &node->first_token);
        node->last_token = node->first_token;
        if (g_str_has_prefix(end, ", "))
            end = read_location(end + strlen(", "), &node->last_token);
        node->details = end + strspn(end, "> ");
    }
    *kind_end = '\0';
    return node;
}

/* Returns the root, or NULL if `dump` is empty. The nodes point into `dump`, which is modified. A
 * line is "| `-Kind 0xADDRESS <col:12, col:16> DETAILS", with two bytes of prefix a level. */
static AstNode *parse_ast_dump(Arena *arena, char *dump)
{
    g_autoptr(GPtrArray) latest = g_ptr_array_new(); /* The latest node at each depth. */
    char *position = NULL;
    for (char *line = strtok_r(dump, "\n", &position); line;
         line = strtok_r(NULL, "\n", &position)) {
        size_t prefix_bytes = strspn(line, "|` -"), depth = prefix_bytes / 2;
        if (depth > latest->len || (depth == 0 && latest->len > 0))
            continue;
        AstNode *node = read_node(arena, line + prefix_bytes);
        if (depth < latest->len)
            ((AstNode *)latest->pdata[depth])->next_sibling = node;
        else if (depth > 0)
            ((AstNode *)latest->pdata[depth - 1])->first_child = node;
        g_ptr_array_set_size(latest, (gint)depth);
        g_ptr_array_add(latest, node);
    }
    return latest->len > 0 ? latest->pdata[0] : NULL;
}

static IntegerType parse_type_name(const char *name)
{
    static const struct {
        const char *name;
        uint32_t bits;
    } widths[] = {{"bool", 1},   {"_Bool", 1},      {"char", 8},
                  {"short", 16}, {"int", INT_BITS}, {"long", LONG_BITS}};
    static const char *const qualifiers[] = {"const",   "volatile",   "signed",    "__global",
                                             "__local", "__constant", "__private", NULL};
    IntegerType type = {};
    g_auto(GStrv) words = g_strsplit(name, " ", -1);
    for (char **word = words; *word; word++) {
        size_t index = 0;
        while (index < G_N_ELEMENTS(widths) && !g_str_equal(*word, widths[index].name))
            index++;
        if (index < G_N_ELEMENTS(widths)) {
            type.bits += widths[index].bits; /* `long long` has 128. */
            type.is_unsigned |= widths[index].bits == 1;
        } else if (g_str_equal(*word, "unsigned")) {
            type.is_unsigned = true;
        } else if (g_str_has_prefix(*word, "_BitInt(") && g_str_has_suffix(*word, ")")) {
            type.bits = (uint32_t)g_ascii_strtoull(*word + strlen("_BitInt("), NULL, 10);
            type.is_arbitrary = true;
        } else if (!g_strv_contains(qualifiers, *word)) {
            return (IntegerType){};
        }
    }
    return type;
}

/* `text` begins with 'type' or 'typedef':'type'. */
static IntegerType parse_quoted_type(const char *text)
{
    const char *end = *text == '\'' ? strchr(text + 1, '\'') : NULL;
    if (end && end[1] == ':')
        return parse_quoted_type(end + 2);
    g_autofree char *name = end ? g_strndup(text + 1, (size_t)(end - text - 1)) : g_strdup("?");
    return parse_type_name(name);
}

static const char *spell_type(Arena *arena, IntegerType type)
{
    return arena_printf(arena, "%s%s", type.is_unsigned ? "unsigned " : "",
                        type.bits == INT_BITS    ? "int"
                        : type.bits == LONG_BITS ? "long"
                                                 : arena_printf(arena, "_BitInt(%u)", type.bits));
}

static bool is_same_type(IntegerType first, IntegerType second)
{
    return first.bits == second.bits && first.is_unsigned == second.is_unsigned;
}

/* The type in which aoc computes. Its `bits` are 0 if C's rules apply. A shift count never makes a
 * signed left operand unsigned. */
static IntegerType find_common_type(IntegerType left, IntegerType right, bool is_shift)
{
    if (!left.bits || !right.bits || (!left.is_arbitrary && !right.is_arbitrary))
        return (IntegerType){};
    bool is_unsigned = (left.is_unsigned && left.bits >= right.bits) ||
                       (right.is_unsigned && right.bits >= left.bits);
    return (IntegerType){.bits = MAX(left.bits, right.bits),
                         .is_unsigned = is_unsigned && (!is_shift || left.is_unsigned),
                         .is_arbitrary = true};
}

/* The last token of an expression is a word, a number, a literal, a bracket, `++` or `--`. */
static size_t find_end(const Promoter *promoter, const AstNode *node)
{
    const char *start = promoter->source + MIN(node->last_token, promoter->source_bytes);
    const char *end = start;
    while (g_ascii_isalnum(*end) || *end == '_' || *end == '$' || (unsigned char)*end >= 0x80 ||
           *end == '.' ||
           (end > start && (*end == '+' || *end == '-') && strchr("eEpP", end[-1]) &&
            (g_ascii_isdigit(*start) || *start == '.')))
        end++;
    if (*end == '\'' || *end == '"') {
        char quote = *end++;
        while (*end && *end != quote)
            end += *end == '\\' && end[1] ? 2 : 1;
        end += *end != '\0';
    } else if (end == start && *end) {
        end += *end == '+' || *end == '-' ? 2 : 1;
    }
    return MIN((size_t)(end - promoter->source), promoter->source_bytes);
}

/* Inner expressions are enclosed first. */
static void enclose_node(Promoter *promoter, const AstNode *node, const char *before,
                         const char *after)
{
    int64_t serial = promoter->insertions->len + 1;
    Insertion pair[] = {
        {MIN(node->first_token, promoter->source_bytes), 0, INT64_MAX - serial, before},
        {find_end(promoter, node), 0, serial, after}};
    g_array_append_vals(promoter->insertions, pair, G_N_ELEMENTS(pair));
}

static void insert_cast(Promoter *promoter, const AstNode *node, IntegerType type)
{
    enclose_node(promoter, node,
                 arena_printf(promoter->arena, " ((%s)(", spell_type(promoter->arena, type)), "))");
}

/* The tree may show one expression twice, as for `a ?: b`. */
static bool is_first_visit(Promoter *promoter, const AstNode *node)
{
    return g_hash_table_add(promoter->visited, arena_printf(promoter->arena, "%zu %zu",
                                                            node->first_token, node->last_token));
}

static IntegerType evaluate_node(Promoter *promoter, const AstNode *node);

/* For a value that no integer operator takes. It keeps C's `int`, so that the choice of a
 * built-in's overload is as without the casts. */
static void restore_int(Promoter *promoter, const AstNode *node, IntegerType type)
{
    if (type.is_changed && type.bits < INT_BITS)
        insert_cast(promoter, node, (IntegerType){.bits = INT_BITS});
}

static IntegerType convert_operands(Promoter *promoter, const AstNode *node, const AstNode *left,
                                    bool is_shift)
{
    const AstNode *right = left->next_sibling;
    IntegerType left_type = evaluate_node(promoter, left);
    IntegerType right_type = evaluate_node(promoter, right);
    IntegerType common = find_common_type(left_type, right_type, is_shift);
    if (!common.bits) {
        restore_int(promoter, left, left_type);
        restore_int(promoter, right, right_type);
        return parse_quoted_type(node->details);
    }
    common.is_changed = !is_same_type(common, parse_quoted_type(left->details));
    if ((common.is_changed || left_type.is_changed || right_type.is_changed) &&
        is_first_visit(promoter, node)) {
        /* Otherwise the casts of a long sum would nest beyond clang's limit. */
        if (!left_type.is_arbitrary || !is_same_type(left_type, common))
            insert_cast(promoter, left, common);
        if (!is_shift)
            insert_cast(promoter, right, common);
    }
    return common;
}

static bool has_operator(const AstNode *node, const char *const *operators)
{
    for (; *operators; operators++) {
        g_autofree char *quoted = g_strdup_printf(" '%s'", *operators);
        if (strstr(node->details, quoted))
            return true;
    }
    return false;
}

/* `a OP= b` becomes `({ p = &(a); *p = (T)*p OP (T)(b); })`. A bit-field or an element of a vector
 * has no address, so its text is repeated. */
static void expand_assignment(Promoter *promoter, const AstNode *left, IntegerType common,
                              bool is_shift)
{
    Arena *arena = promoter->arena;
    size_t left_end = find_end(promoter, left);
    size_t start = left_end + strspn(promoter->source + left_end, " \t");
    size_t operator_bytes = MIN(strcspn(promoter->source + start, "="), 2);
    bool has_address = !strstr(left->details, " lvalue bitfield") &&
                       !strstr(left->details, " lvalue vectorcomponent");
    const char *target = has_address || left_end < left->first_token
                             ? "*__sc_target"
                             : arena_printf(arena, "%.*s", (int)(left_end - left->first_token),
                                            promoter->source + left->first_token);
    const char *type = spell_type(arena, common);
    enclose_node(promoter, left, has_address ? " ({ __auto_type __sc_target = &(" : " ({ (",
                 arena_printf(arena, ")%s = (%s)(%s) %.*s ", has_address ? "; *__sc_target" : "",
                              type, target, (int)operator_bytes, promoter->source + start));
    enclose_node(promoter, left->next_sibling, is_shift ? "(" : arena_printf(arena, "(%s)(", type),
                 "); })");
    Insertion removal = {start, operator_bytes + 1, INT64_MAX, ""};
    g_array_append_val(promoter->insertions, removal);
}

/* The other compound operators give the same low bits in any type that is wide enough. */
static void convert_assignment(Promoter *promoter, const AstNode *node)
{
    const AstNode *left = node->first_child;
    bool is_shift = has_operator(node, WORDS("<<=", ">>="));
    IntegerType left_type = evaluate_node(promoter, left);
    IntegerType right_type = evaluate_node(promoter, left->next_sibling);
    IntegerType common = find_common_type(left_type, right_type, is_shift);
    const char *computed = strstr(node->details, "ComputeLHSTy=");
    if (!common.bits || !computed)
        restore_int(promoter, left->next_sibling, right_type);
    else if ((is_shift || has_operator(node, WORDS("/=", "%="))) &&
             (right_type.is_changed ||
              !is_same_type(common, parse_quoted_type(computed + strlen("ComputeLHSTy=")))) &&
             is_first_visit(promoter, node))
        expand_assignment(promoter, left, common, is_shift);
}

/* Whether the node has the type of its last child, C's implicit promotion aside. */
static bool is_transparent(const AstNode *node)
{
    return g_str_equal(node->kind, "ParenExpr") ||
           (g_str_equal(node->kind, "ImplicitCastExpr") &&
            strstr(node->details, "<IntegralCast>") && !strstr(node->details, "explicit_cast")) ||
           (g_str_equal(node->kind, "BinaryOperator") && has_operator(node, WORDS(",")));
}

static bool is_printf_call(const AstNode *node)
{
    const AstNode *callee = node->first_child ? node->first_child->first_child : NULL;
    return g_str_equal(node->kind, "CallExpr") && callee && strstr(callee->details, " 'printf' ");
}

/* C does not promote a _BitInt that it passes to a variadic function. */
static void widen_printf_arguments(Promoter *promoter, const AstNode *call)
{
    for (const AstNode *argument = call->first_child->next_sibling; argument;
         argument = argument->next_sibling) {
        IntegerType type = evaluate_node(promoter, argument);
        if (type.is_arbitrary && type.bits < LONG_BITS && type.bits != INT_BITS)
            insert_cast(promoter, argument,
                        (IntegerType){.bits = type.bits < INT_BITS ? INT_BITS : LONG_BITS});
    }
}

static IntegerType evaluate_other_node(Promoter *promoter, const AstNode *node)
{
    bool is_sign_or_complement =
        g_str_equal(node->kind, "UnaryOperator") && has_operator(node, WORDS("-", "+", "~"));
    for (const AstNode *child = node->first_child; child; child = child->next_sibling) {
        IntegerType type = evaluate_node(promoter, child);
        if (!child->next_sibling && type.bits &&
            (is_transparent(node) || (is_sign_or_complement && type.is_arbitrary)))
            return type;
        if (!g_str_equal(node->kind, "UnaryExprOrTypeTraitExpr")) /* sizeof */
            restore_int(promoter, child, type);
    }
    return parse_quoted_type(node->details);
}

/* Inserts the casts within the node, and returns the type that aoc gives it. */
static IntegerType evaluate_node(Promoter *promoter, const AstNode *node)
{
    size_t child_count = 0;
    for (const AstNode *child = node->first_child; child; child = child->next_sibling)
        child_count++;
    if (child_count == 2 && g_str_equal(node->kind, "BinaryOperator") &&
        !has_operator(node, WORDS("=", ",", "&&", "||"))) {
        bool is_shift = has_operator(node, WORDS("<<", ">>"));
        bool is_comparison = has_operator(node, WORDS("<", ">", "<=", ">=", "==", "!="));
        IntegerType type = convert_operands(promoter, node, node->first_child, is_shift);
        return is_comparison ? parse_quoted_type(node->details) : type;
    }
    if (child_count == 2 && g_str_equal(node->kind, "CompoundAssignOperator")) {
        convert_assignment(promoter, node);
        return parse_quoted_type(node->details);
    }
    if (is_printf_call(node)) {
        widen_printf_arguments(promoter, node);
        return parse_quoted_type(node->details);
    }
    if (child_count == 3 && g_str_equal(node->kind, "ConditionalOperator")) {
        evaluate_node(promoter, node->first_child);
        return convert_operands(promoter, node, node->first_child->next_sibling, false);
    }
    return evaluate_other_node(promoter, node);
}

char *promotion_flatten_source(Arena *arena, const char *source)
{
    char *flat = arena_printf(arena, "%s\n", source);
    for (char *line = flat; *line;) {
        char *end = strchrnul(line, '\n');
        if (*line == '#')
            memset(line, ' ', (size_t)(end - line));
        /* clang takes quadratic time for the columns of a last line that has no line break. */
        *end = end[1] ? ' ' : '\n';
        line = end + 1;
    }
    return flat;
}

static int compare_insertions(const void *a, const void *b)
{
    const Insertion *first = a, *second = b;
    if (first->offset != second->offset)
        return first->offset > second->offset ? 1 : -1;
    return (first->order > second->order) - (first->order < second->order);
}

char *promotion_insert_casts(Arena *arena, const char *source, char *dump)
{
    g_autoptr(GArray) insertions = g_array_new(false, false, sizeof(Insertion));
    g_autoptr(GHashTable) visited = g_hash_table_new(g_str_hash, g_str_equal);
    Promoter promoter = {arena, promotion_flatten_source(arena, source), strlen(source), insertions,
                         visited};
    const AstNode *root = parse_ast_dump(arena, dump);
    if (root)
        evaluate_node(&promoter, root);
    if (insertions->len == 0)
        return NULL;
    g_array_sort(insertions, compare_insertions);
    GString *text = g_string_new(NULL);
    size_t copied = 0;
    FOR_EACH (insertion, (const Insertion *)insertions->data, insertions->len) {
        if (insertion->offset > copied)
            g_string_append_len(text, source + copied, (gssize)(insertion->offset - copied));
        g_string_append(text, insertion->text);
        copied =
            MAX(copied, MIN(insertion->offset + insertion->removed_bytes, promoter.source_bytes));
    }
    g_string_append(text, source + copied);
    return arena_adopt(arena, g_string_free(text, false), g_free);
}
