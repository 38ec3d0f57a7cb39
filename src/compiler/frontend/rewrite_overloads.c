/* aoc accepts calls such as sqrt(int) and min(uint, int), which clang finds ambiguous. Only the
 * calls that clang complains of are changed, so that correct programs pay nothing. */

#include "compiler/frontend/rewrite.h"

static const char *const integer_functions[] = {
    "abs",     "abs_diff", "add_sat", "clamp",    "clz",   "hadd",   "mad24",   "mad_hi",
    "mad_sat", "mul24",    "mul_hi",  "popcount", "rhadd", "rotate", "sub_sat", NULL,
};

/* The functions whose arguments all have one floating-point type. */
static const char *const real_functions[] = {
    "acos",    "acosh",     "acospi", "asin",  "asinh",    "asinpi",   "atan",  "atan2", "atan2pi",
    "atanh",   "atanpi",    "cbrt",   "ceil",  "copysign", "cos",      "cosh",  "cospi", "degrees",
    "erf",     "erfc",      "exp",    "exp10", "exp2",     "expm1",    "fabs",  "fdim",  "floor",
    "fma",     "fmax",      "fmin",   "fmod",  "hypot",    "isfinite", "isinf", "isnan", "lgamma",
    "log",     "log10",     "log1p",  "log2",  "logb",     "mad",      "mix",   "pow",   "powr",
    "radians", "remainder", "rint",   "round", "rsqrt",    "sign",     "sin",   "sinh",  "sinpi",
    "sqrt",    "step",      "tan",    "tanh",  "tanpi",    "tgamma",   "trunc", NULL,
};

/* The macro of the prelude that takes the call's arguments, up to the first of them, or NULL. */
static const char *get_conversion_macro(Arena *arena, const char *name, unsigned argument_count)
{
    if (argument_count == 2 && (g_str_equal(name, "min") || g_str_equal(name, "max")))
        return g_str_equal(name, "min") ? "__sc_pick(<," : "__sc_pick(>,";
    bool is_real = g_strv_contains(real_functions, name);
    if (argument_count > 3 || (!is_real && !g_strv_contains(integer_functions, name)))
        return NULL;
    return arena_printf(arena, "__sc_call%u(%s, %s,", argument_count,
                        is_real ? "__sc_real" : "__sc_common", name);
}

static bool resolve_call(Rewrite *rewrite, Token *token, const char *name)
{
    const char *macro =
        get_conversion_macro(rewrite->arena, name, token_count_arguments(token + 1));
    if (!macro)
        return false;
    token->replacement = macro;
    token[1].replacement = "";
    diag_assume(rewrite->diags, token->location,
                "no form of %s fits these arguments, so they are converted to their common type%s",
                name, g_strv_contains(real_functions, name) ? ", and integers to float" : "");
    return true;
}

bool rewrite_ambiguous_calls(Rewrite *rewrite, const GArray *messages)
{
    g_autoptr(GHashTable) ambiguous = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (message, (const Message *)messages->data, messages->len)
        if (message->location.file && g_str_has_suffix(message->text, "' is ambiguous"))
            g_hash_table_add(ambiguous, g_strdup_printf("%s:%u:%s", message->location.file,
                                                        message->location.line, message->text));
    if (g_hash_table_size(ambiguous) == 0)
        return false;
    bool changed = false;
    for (Token *token = rewrite->tokens->begin; token < rewrite->tokens->end; token++) {
        if (token->kind != TOKEN_IDENTIFIER || token->replacement || !token_is(token + 1, "(") ||
            !token_get_function(token))
            continue;
        g_autofree char *name = g_strndup(token->text, token->bytes);
        g_autofree char *key = g_strdup_printf("%s:%u:call to '%s' is ambiguous",
                                               token->location.file, token->location.line, name);
        if (g_hash_table_contains(ambiguous, key))
            changed |= resolve_call(rewrite, token, name);
    }
    return changed;
}
