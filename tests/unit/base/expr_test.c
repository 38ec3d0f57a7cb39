#include "base/expr.h"

#include <glib.h>
#include <string.h>

static const char *lookup(G_GNUC_UNUSED const void *context, const char *name)
{
    static const char *const macros[][2] = {
        {"WIDTH", "1920"},  {"VEC", "(2 * HALF)"}, {"HALF", "4u"},   {"BARE", "1 + 2"},
        {"PING", "1+PONG"}, {"PONG", "PING"},      {"REAL", "0.5f"}, {"EMPTY", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(macros); i++)
        if (g_str_equal(name, macros[i][0]))
            return macros[i][1];
    return NULL;
}

static void expect_error_text(const char *text, Macros macros, const char *part)
{
    g_autofree char *error_text = NULL;
    int64_t value;
    g_assert_false(expr_evaluate(text, macros, &value, &error_text));
    if (!strstr(error_text, part))
        g_error("%.40s: '%s' is not in '%s'", text, part, error_text);
}

static void expect_value(const char *text, int64_t expected)
{
    g_autofree char *error_text = NULL;
    int64_t value;
    expr_evaluate(text, (Macros){lookup, NULL}, &value, &error_text);
    g_assert_cmpstr(error_text, ==, NULL);
    g_assert_cmpint(value, ==, expected);
}

/* The C compiler gives the expected value. */
#define AS_IN_C(expression) expect_value(#expression, (expression))
#pragma GCC diagnostic ignored "-Wparentheses"

static void test_operators_are_those_of_c(void)
{
    // NOLINTBEGIN(misc-redundant-expression)
    AS_IN_C(2 + 3 * 4 - 10 / 3 % 2);
    AS_IN_C(100 - 20 - 3);
    AS_IN_C(-7 / 2 + -7 % 2 * 100);
    AS_IN_C(1 << 2 + 3 >> 1);
    AS_IN_C(6 & 3 | 8 ^ 9);
    AS_IN_C(1 | 2 == 2);
    AS_IN_C((3 < 3) + 2 * (3 <= 3) + 4 * (4 > 3) + 8 * (2 >= 3) + 16 * (1 != 2));
    AS_IN_C(1 || 0 && 0);
    AS_IN_C(~5 + !0 + !7 - -+3);
    AS_IN_C(0 ? 1 : 0 ? 2 : 3);
    AS_IN_C(0x1F + 010 + 5L);
    AS_IN_C(9223372036854775807);
    // NOLINTEND(misc-redundant-expression)
}

static void test_macros_are_replaced_as_text(void)
{
    expect_value("WIDTH/VEC", 240);
    expect_value("BARE * 3", 7);
    expect_value("EMPTY 5", 5);
}

static void test_unevaluated_operands_cannot_fail(void)
{
    expect_value("0 && 1 / 0", 0);
    expect_value("1 || 1 << 99", 1);
    expect_value("1 ? 2 : 1 % 0", 2);
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        {"1 / 0", "divides by zero"},
        {"1 && 1 % (2 - 2)", "divides by zero"},
        {"9223372036854775807 + 1", "overflows"},
        {"9223372036854775808", "overflows"},
        {"4294967296 * 4294967296", "overflows"},
        {"(-9223372036854775807 - 1) / -1", "overflows"},
        {"1 << 63", "overflows"},
        {"1 << -1", "shifts"},
        {"PING", "PING is defined in terms of itself"},
        {"HEIGHT", "HEIGHT is neither"},
        {"REAL", "'0.5f' is not an integer"},
        {"4k", "'4k' is not an integer"},
        {"09", "'09' is not an integer"},
        {"", "ends where"},
        {"2 *", "ends where"},
        {"(1", "')' is missing"},
        {"1 ? 2", "':' is missing"},
        {"1 000", "operator should stand before '000'"},
        {"1 = 1", "does not belong"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_error_text(cases[i][0], (Macros){lookup, NULL}, cases[i][1]);
}

/* a is "b+b", b is "c+c", and so on. */
static const char *lookup_doubling(const void *context, const char *name)
{
    char *const *bodies = context;
    return bodies[name[0] - 'a'];
}

static void test_limits(void)
{
    for (const char *opener = "(-"; *opener; opener++) {
        g_autofree char *text = g_strnfill(50000, *opener);
        expect_error_text(text, (Macros){lookup, NULL}, "nests more than");
    }
    g_autoptr(GPtrArray) bodies = g_ptr_array_new_with_free_func(g_free);
    for (int letter = 'b'; letter <= 'z'; letter++)
        g_ptr_array_add(bodies, g_strdup_printf("%c+%c", letter, letter));
    g_ptr_array_add(bodies, g_strdup("1"));
    expect_error_text("a", (Macros){lookup_doubling, bodies->pdata}, "expands to more than");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/expr/operators-are-those-of-c", test_operators_are_those_of_c);
    g_test_add_func("/expr/macros-are-replaced-as-text", test_macros_are_replaced_as_text);
    g_test_add_func("/expr/unevaluated-operands", test_unevaluated_operands_cannot_fail);
    g_test_add_func("/expr/refusals", test_refusals);
    g_test_add_func("/expr/limits", test_limits);
    return g_test_run();
}
