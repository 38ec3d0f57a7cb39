#include "base/diag.h"

static void test_repeats_are_dropped(void)
{
    g_autoptr(Diagnostics) diags = diag_new();
    diag_add(diags, DIAG_WARNING, LINE_LOCATION("k.cl", 3), "unrolled %d times", 4);
    diag_add(diags, DIAG_WARNING, LINE_LOCATION("k.cl", 3), "unrolled 4 times");
    diag_add(diags, DIAG_WARNING, LINE_LOCATION("k.cl", 4), "unrolled 4 times");
    g_assert_cmpuint(diag_count(diags), ==, 2);
    g_assert_false(diag_has_errors(diags));
}

static void test_an_error_names_its_location(void)
{
    g_autoptr(Diagnostics) diags = diag_new();
    g_assert_false(diag_fail(diags, LINE_LOCATION("k.cl", 7), "no %s", "body"));
    g_assert_true(diag_has_errors(diags));
    g_autofree char *text = diag_format(diag_get_item(diags, 0));
    g_assert_cmpstr(text, ==, "k.cl:7: no body");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/diag/repeats-are-dropped", test_repeats_are_dropped);
    g_test_add_func("/diag/an-error-names-its-location", test_an_error_names_its_location);
    return g_test_run();
}
