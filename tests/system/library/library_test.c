/* The public header. */
#include <math.h>
#include <stallcast.h>

#include "support/run.h"

static void *simulate_cycles(void *cycles)
{
    static const char *const arguments[] = {"sim", "@" PROJECT_ROOT "/examples/vector_add.args",
                                            NULL};
    StallcastAnswer *answer = stallcast_ask(arguments);
    g_assert_cmpint(stallcast_status(answer), ==, STALLCAST_DONE);
    g_assert_cmpstr(stallcast_text(answer, "kernels.0.name"), ==, "vector_add");
    g_assert_cmpfloat(stallcast_number(answer, "kernels"), ==, 1);
    g_assert_cmpfloat(stallcast_number(answer, "area.fits"), ==, 1);
    g_assert_true(isnan(stallcast_number(answer, "kernels.1.cycles")));
    g_assert_null(stallcast_text(answer, "cycles.deeper"));
    *(double *)cycles = stallcast_number(answer, "cycles");
    stallcast_free(answer);
    return NULL;
}

static void test_same_as_the_program(void)
{
    double cycles[3];
    GThread *threads[G_N_ELEMENTS(cycles)];
    g_autoptr(Run) run =
        run_stallcast(PROJECT_ROOT, "sim @examples/vector_add.args --no-ideal --json");
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("client", simulate_cycles, &cycles[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        g_thread_join(threads[i]);
        g_assert_cmpfloat(cycles[i], ==, json_get_number(run->json, "cycles"));
    }
}

static void test_errors(void)
{
    StallcastAnswer *answer = stallcast_ask((const char *const[]){"analyze", "absent.cl", NULL});
    g_assert_cmpint(stallcast_status(answer), ==, STALLCAST_BAD_INPUT);
    expect_contains(stallcast_messages(answer), "absent.cl");
    expect_contains(stallcast_json(answer), "\"errors\"");
    stallcast_free(answer);
    answer = stallcast_ask((const char *const[]){"run", NULL});
    g_assert_cmpint(stallcast_status(answer), ==, STALLCAST_WRONG_USAGE);
    stallcast_free(answer);
}

static void test_dumps_are_messages(void)
{
    static const char *const arguments[] = {"analyze", PROJECT_ROOT "/examples/vector_add.cl",
                                            "--dump-schedule", NULL};
    StallcastAnswer *answer = stallcast_ask(arguments);
    expect_contains(stallcast_messages(answer), "global store sum");
    g_assert_cmpstr(stallcast_text(answer, "status"), ==, "ok");
    stallcast_free(answer);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/api/same-as-the-program", test_same_as_the_program);
    g_test_add_func("/api/errors", test_errors);
    g_test_add_func("/api/dumps-are-messages", test_dumps_are_messages);
    return g_test_run();
}
