/* A small sample of each published table stays within the error that tables.ini allows. */
#include "support/run.h"

#define MEASURED PROJECT_ROOT "/../shared/measured"

static void test_guard(void)
{
    if (!g_file_test(MEASURED, G_FILE_TEST_IS_DIR)) {
        g_test_skip("../shared/measured does not exist");
        return;
    }
    g_autoptr(Run) run =
        run_program(PROJECT_ROOT, "'%s/bin/accuracy-page' guard '%s'", BUILD_DIRECTORY, MEASURED);
    run_expect_status(run, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/accuracy/guard", test_guard);
    return g_test_run();
}
