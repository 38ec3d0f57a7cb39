/* scripts/packages, with mocks of the compiler, CMake and APT first on PATH. */
#include <glib/gstdio.h>

#include "support/run.h"

typedef struct {
    const char *name, *mode;
    const char *gcc_version, *cmake_version, *candidate_version;
    int expected_status;
    const char *expected_message, *expected_install; /* NULL if apt-get must install nothing. */
} Case;

static const Case cases[] = {
    {"/packages/sufficient", "install", "16.2.0", "4.10.0", "(none)", 0, "", nullptr},
    {"/packages/old-gcc", "install", "12.2.0", "4.4.0", "(none)", 1, "GCC 16 or later\n", nullptr},
    {"/packages/old-candidate", "install", "17.1.0", "3.25.1", "3.25.1-1", 1,
     "CMake 4.4 or later\n", nullptr},
    {"/packages/offered", "install", "16.2.0", "4.3.9", "1:4.4.2-1", 0, "", " cmake\n"},
    {"/packages/check-only", "check", "16.2.0", "4.3.9", "4.4.2-1", 1, "(apt-get install cmake)",
     nullptr},
};

static void write_mock(const Scratch *scratch, const char *name, const char *body)
{
    g_autofree char *text = g_strdup_printf("#!/bin/sh\n%s\n", body);
    g_autofree char *path = g_build_filename(scratch, name, nullptr);
    scratch_write_text(scratch, name, text);
    g_assert_no_errno(g_chmod(path, 0755));
}

static void test_case(const void *data)
{
    const Case *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    write_mock(scratch, "gcc-16", "echo \"$GCC_VERSION\"");
    write_mock(scratch, "cmake", "echo \"cmake version $CMAKE_VERSION\"");
    write_mock(scratch, "apt-cache", "echo \"  Candidate: $CANDIDATE_VERSION\"");
    write_mock(scratch, "apt-get", "[ \"$1\" != install ] || echo \"$@\" >installed");
    write_mock(scratch, "sudo", "exec \"$@\"");
    g_autoptr(Run) run =
        run_program(scratch,
                    "env -u CC 'PATH=%s:%s' GCC_VERSION=%s CMAKE_VERSION=%s 'CANDIDATE_VERSION=%s' "
                    "'%s/scripts/packages' %s build",
                    scratch, g_getenv("PATH"), test->gcc_version, test->cmake_version,
                    test->candidate_version, PROJECT_ROOT, test->mode);
    run_expect_status(run, test->expected_status);
    expect_contains(run->err, test->expected_message);
    g_autofree char *installed = scratch_read(scratch, "installed", nullptr);
    if (test->expected_install)
        expect_contains(installed, test->expected_install);
    else
        g_assert_null(installed);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_case);
    return g_test_run();
}
