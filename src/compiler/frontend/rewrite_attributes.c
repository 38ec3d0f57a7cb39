/* Intel's attributes become annotations. Others stay, and clang warns of those it does not know. */

#include "compiler/frontend/rewrite.h"

constexpr int MAX_BANK_BITS = 32;
constexpr int MAX_TARGET_ADDRESS_SPACE = 8388586; /* clang's limit. */

static const MarkRule rules[] = {
    {"autorun", MARK_AUTORUN, 0, 0, 0, false},
    {"task", MARK_TASK, 0, 0, 0, false},
    {"max_global_work_dim", MARK_MAX_GLOBAL_DIMS, 1, 1, 0, false},
    {"max_work_group_size", MARK_MAX_GROUP, 1, 3, 1, false},
    {"num_compute_units", MARK_COMPUTE_UNITS, 1, 3, 1, false},
    {"num_simd_work_items", MARK_SIMD, 1, 1, 1, false},
    {"scheduler_target_fmax_mhz", MARK_TARGET_MHZ, 1, 1, 0, false},
    {"uses_global_work_offset", MARK_GLOBAL_OFFSET, 0, 1, 0, false},
    {"depth", MARK_DEPTH, 1, 1, 0, false},
    {"io", MARK_IO, 1, 1, 0, true},
    {"blocking", MARK_BLOCKING, 0, 0, 0, false},
    {"intel_host_accessible", MARK_HOST_PIPE, 0, 0, 0, false},
    {"buffer_location", MARK_BUFFER_LOCATION, 1, 1, 0, true},
    {"local_mem_size", MARK_LOCAL_BYTES, 1, 1, 1, false},
    {"register", MARK_REGISTER, 0, 0, 0, false},
    {"memory", MARK_MEMORY, 0, 1, 0, true},
    {"numbanks", MARK_BANKS, 1, 1, 1, false},
    {"bankwidth", MARK_BANK_WIDTH, 1, 1, 1, false},
    {"bank_bits", MARK_BANK_BITS, 1, MAX_BANK_BITS, 0, false},
    {"singlepump", MARK_SINGLE_PUMP, 0, 0, 0, false},
    {"doublepump", MARK_DOUBLE_PUMP, 0, 0, 0, false},
    {"simple_dual_port_memory", MARK_SIMPLE_DUAL_PORT, 0, 0, 0, false},
    {"simple_dual_port", MARK_SIMPLE_DUAL_PORT, 0, 0, 0, false},
    {"max_replicates", MARK_MAX_REPLICATES, 1, 1, 1, false},
    {"private_copies", MARK_PRIVATE_COPIES, 1, 1, 0, false},
    {"max_concurrency", MARK_PRIVATE_COPIES, 1, 1, 0, false},
    {"numreadports", MARK_READ_PORTS, 1, 1, 0, false},
    {"numwriteports", MARK_WRITE_PORTS, 1, 1, 0, false},
};

/* Attributes that aoc acts on and we do not. */
static const char *const not_modelled[] = {
    "merge",
    "force_pow2_depth",
    "num_vector_lanes",
    "max_unroll_loops",
    "stall_free",
    "num_share_resources",
    "max_share_resources",
    "use_stall_enable_clusters",
    "stall_enable",
    "static_array_reset",
    "cluster",
    NULL,
};

/* One item of an attribute list. */
typedef struct {
    Token *keyword; /* `__attribute__` */
    Token *begin, *end;
    const char *name;
    Token *open; /* The parenthesis before the arguments, or NULL. */
} Attribute;

const char *rewrite_annotation(Rewrite *rewrite, const MarkRule *rule, SourceLocation location)
{
    return arena_printf(rewrite->arena, "__attribute__((annotate(\"" MARK_ANNOTATION "%u\")))",
                        marks_add(rewrite->marks, rule, location, NULL));
}

const char *rewrite_table(Rewrite *rewrite, uint32_t mark, const char *arguments)
{
    return arena_printf(rewrite->arena, "__constant double " MARK_TABLE "%u[] = {%s};", mark,
                        arguments);
}

static void replace_attribute(const Attribute *attribute, const char *text)
{
    for (Token *token = attribute->begin; token < attribute->end; token++)
        token->replacement = token == attribute->begin ? text : "";
}

static const char *get_argument_text(Rewrite *rewrite, const Attribute *attribute)
{
    return attribute->open
               ? tokens_get_text(rewrite->arena, attribute->open + 1, attribute->end - 1)
               : "";
}

/* Adjacent literals are joined. NULL if anything else is there. */
static const char *get_string_argument(Rewrite *rewrite, const Attribute *attribute)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const Token *token = attribute->open + 1; token < attribute->end - 1; token++) {
        if (*token->text != '"' || token->bytes < 2)
            return NULL;
        g_string_append_len(text, token->text + 1, token->bytes - 2);
    }
    return arena_adopt(rewrite->arena, g_utf8_make_valid(text->str, -1), g_free);
}

/* In a function the table follows the declaration, so that it sees the same constants. */
static void declare_arguments(Rewrite *rewrite, const Attribute *attribute, uint32_t mark)
{
    const char *table = rewrite_table(rewrite, mark, get_argument_text(rewrite, attribute));
    const Token *block = attribute->keyword->parent;
    bool is_in_code = block && block->brace == BRACE_CODE;
    Token *end = is_in_code ? token_find_any(attribute->keyword, WORDS(";", "}")) : NULL;
    if (end && token_is(end, ";")) {
        token_append(rewrite->arena, end, arena_printf(rewrite->arena, " static %s", table));
        return;
    }
    tokens_print_location(rewrite->tables, attribute->begin->location);
    g_string_append(rewrite->tables, table);
}

static void fail_arguments(Rewrite *rewrite, const Attribute *attribute, const MarkRule *rule)
{
    g_autofree char *given = g_utf8_make_valid(get_argument_text(rewrite, attribute), -1);
    const char *expected = rule->takes_string     ? "a string in double quotes"
                           : rule->max_count == 0 ? "no argument"
                           : rule->max_count == 1
                               ? "one number"
                               : arena_printf(rewrite->arena, "1 to %u numbers", rule->max_count);
    REWRITE_FAIL(rewrite, attribute->begin->location, "the attribute '%s' takes %s, but has %.100s",
                 rule->name, expected, *given ? given : "none");
}

static void mark_attribute(Rewrite *rewrite, const Attribute *attribute, const MarkRule *rule)
{
    Token *keyword = attribute->keyword;
    SourceLocation location = attribute->begin->location;
    replace_attribute(attribute, "");
    uint32_t count = attribute->open ? token_count_arguments(attribute->open) : 0;
    const char *string =
        count && rule->takes_string ? get_string_argument(rewrite, attribute) : NULL;
    if (count < rule->min_count || count > rule->max_count ||
        (count && rule->takes_string && !string)) {
        fail_arguments(rewrite, attribute, rule);
        return;
    }
    if ((keyword->parent && keyword->parent->brace == BRACE_FIELDS) ||
        token_follows(keyword, WORDS("typedef"))) {
        diag_warn(rewrite->diags, location,
                  "the attribute '%s' is not modelled on a type or a member, and is ignored; put "
                  "it on the variable",
                  rule->name);
        return;
    }
    uint32_t mark = marks_add(rewrite->marks, rule, location, string);
    replace_attribute(attribute,
                      arena_printf(rewrite->arena, "annotate(\"" MARK_ANNOTATION "%u\")", mark));
    if (count && !string)
        declare_arguments(rewrite, attribute, mark);
}

/* `unsigned int __attribute__((__ap_int(N)))` becomes `unsigned _BitInt(N)`. */
static void set_integer_width(Rewrite *rewrite, const Attribute *attribute)
{
    const char *type =
        arena_printf(rewrite->arena, " _BitInt(%s)", get_argument_text(rewrite, attribute));
    Token *sign = NULL, *token = attribute->keyword->first;
    replace_attribute(attribute, "");
    for (; token->kind == TOKEN_IDENTIFIER; token = token_skip_attributes(token + 1)) {
        token = token_skip_attributes(token);
        if (token_is(token, "int") || token_is(token, "uint")) {
            token->replacement =
                arena_printf(rewrite->arena, "%s%s", *token->text == 'u' ? "unsigned" : "", type);
            return;
        }
        if (token_is(token, "unsigned") || token_is(token, "signed"))
            sign = token;
        if (token->kind != TOKEN_IDENTIFIER)
            break;
    }
    if (sign)
        token_append(rewrite->arena, sign, type);
    else
        REWRITE_FAIL(rewrite, attribute->begin->location,
                     "the attribute '__ap_int' applies to int and unsigned int only");
}

/* The hint joins the pragmas of its loop. */
static void add_unroll_pragma(Rewrite *rewrite, const Attribute *attribute, GArray *pragmas)
{
    Pragma pragma = {
        *attribute->begin,
        arena_printf(rewrite->arena, "unroll %s", get_argument_text(rewrite, attribute)), NULL,
        attribute->keyword};
    g_array_append_val(pragmas, pragma);
    replace_attribute(attribute, "");
}

/* aoc numbers the kinds of global memory far above the address spaces that clang knows. */
static bool is_vendor_address_space(const Attribute *attribute)
{
    return g_str_equal(attribute->name, "address_space") && attribute->open &&
           g_ascii_strtoull(attribute->open[1].text, NULL, 0) > MAX_TARGET_ADDRESS_SPACE;
}

static void rewrite_attribute(Rewrite *rewrite, const Attribute *attribute, GArray *pragmas)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (g_str_equal(attribute->name, rules[i].name)) {
            mark_attribute(rewrite, attribute, &rules[i]);
            return;
        }
    }
    if (g_str_equal(attribute->name, "__ap_int")) {
        set_integer_width(rewrite, attribute);
    } else if (g_str_equal(attribute->name, "opencl_unroll_hint")) {
        add_unroll_pragma(rewrite, attribute, pragmas);
    } else if (is_vendor_address_space(attribute)) {
        replace_attribute(attribute, "opencl_global");
    } else if (g_strv_contains(not_modelled, attribute->name)) {
        diag_warn(rewrite->diags, attribute->begin->location,
                  "the attribute '%s' is not modelled, and is ignored", attribute->name);
        replace_attribute(attribute, "");
    }
}

/* `__name__` is another spelling of `name`. */
static const char *get_attribute_name(Arena *arena, const Token *token)
{
    char *name = tokens_get_text(arena, token, token + 1);
    if (token->bytes <= 4 || !g_str_has_prefix(name, "__") || !g_str_has_suffix(name, "__"))
        return name;
    name[token->bytes - 2] = '\0';
    return name + 2;
}

/* The name of the function in whose file-scope declaration `token` stands, or NULL. */
static const Token *find_declared_function(const Token *token)
{
    if (token->parent)
        return NULL;
    for (Token *name = token_skip_attributes(token->first); name->kind != TOKEN_END;
         name = token_skip_attributes(token_skip(name))) {
        if (token_is(name, ";") || token_is(name, "{"))
            break;
        if (name->kind == TOKEN_IDENTIFIER && token_is(name + 1, "("))
            return name;
    }
    return NULL;
}

/* For CL_KERNEL_ATTRIBUTES, where a space separates one attribute from the next. */
static void record_attribute_text(Rewrite *rewrite, const Attribute *attribute)
{
    const Token *function = find_declared_function(attribute->keyword);
    if (!function)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const Token *token = attribute->begin; token < attribute->end; token++) {
        if (token > attribute->begin && token->kind == TOKEN_IDENTIFIER &&
            token[-1].kind == TOKEN_IDENTIFIER)
            g_string_append_c(text, ' ');
        g_string_append_len(text, token->text, token->bytes);
    }
    Marks *marks = rewrite->marks;
    char *name = tokens_get_text(marks->arena, function, function + 1);
    const char *previous = g_hash_table_lookup(marks->attribute_texts, name);
    if (previous && strstr(previous, text->str))
        return;
    if (previous)
        g_string_prepend(g_string_prepend_c(text, ' '), previous);
    g_hash_table_replace(marks->attribute_texts, name, arena_strdup(marks->arena, text->str));
}

static void rewrite_list(Rewrite *rewrite, Token *keyword, GArray *pragmas)
{
    Token *close = keyword[2].match;
    for (Token *token = keyword + 3; token < close; token = token_skip(token)) {
        if (token->kind != TOKEN_IDENTIFIER)
            continue;
        Token *open = token_is(token + 1, "(") ? token + 1 : NULL;
        Attribute attribute = {keyword, token, open ? open->match + 1 : token + 1,
                               get_attribute_name(rewrite->arena, token), open};
        record_attribute_text(rewrite, &attribute);
        rewrite_attribute(rewrite, &attribute, pragmas);
    }
}

void rewrite_attributes(Rewrite *rewrite)
{
    Tokens *tokens = rewrite->tokens;
    g_autoptr(GArray) pragmas = g_array_new(false, false, sizeof(Pragma));
    size_t copied = 0;
    for (Token *token = tokens->begin; token <= tokens->end; token++) {
        for (; copied < tokens->pragma_count && tokens->pragmas[copied].next == token; copied++)
            g_array_append_val(pragmas, tokens->pragmas[copied]);
        if (token->kind == TOKEN_IDENTIFIER && token_is_attribute(token))
            rewrite_list(rewrite, token, pragmas);
    }
    tokens->pragmas = ARENA_FROM_ARRAY(rewrite->arena, Pragma, pragmas);
    tokens->pragma_count = pragmas->len;
}
