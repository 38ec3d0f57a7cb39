/* Hosts that others' libraries drive. */
#include <string.h>

#include "support/run.h"

#define HERE PROJECT_ROOT "/tests/heavy/host"
#define KERNELS PROJECT_ROOT "/tests/system/host/kernels.cl"
#define SUM_TO_1000 "500500\n"

static void test_clinfo(void)
{
    g_autoptr(Run) run = run_stallcast(".", "run --platform 'My SDK' -- clinfo");
    run_expect_status(run, 0);
    expect_contains(run->out, "My SDK");
    expect_contains(run->out, "simulated");
    g_assert_null(strstr(run->out, ": error "));
}

static void test_cpp(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) build = run_program(scratch, "g++ '" HERE "/host.cpp' -o host -lOpenCL");
    run_expect_status(build, 0);
    g_autoptr(Run) run = run_stallcast(scratch, "run -- ./host '" KERNELS "'");
    run_expect_status(run, 0);
    g_assert_cmpstr(run->out, ==, SUM_TO_1000);
}

static void test_pyopencl(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = run_stallcast(
        scratch, "run -- env XDG_CACHE_HOME='%s' /usr/bin/python3 '" HERE "/host.py' '" KERNELS "'",
        scratch);
    run_expect_status(run, 0);
    g_assert_cmpstr(run->out, ==, SUM_TO_1000);
    expect_contains(run->err, "consume");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hosts/clinfo", test_clinfo);
    g_test_add_func("/hosts/cpp", test_cpp);
    g_test_add_func("/hosts/pyopencl", test_pyopencl);
    return g_test_run();
}
