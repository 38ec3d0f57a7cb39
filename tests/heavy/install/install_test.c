/* An installation and the Debian package, each used outside the checkout. */
#include "support/run.h"

static char *capture_output(const char *directory, const char *line)
{
    g_autoptr(Run) run = run_program(directory, "%s", line);
    run_expect_status(run, 0);
    return g_steal_pointer(&run->out);
}

static void check_installation(const Scratch *scratch, const char *prefix)
{
    g_autoptr(Run) run = run_program(scratch, "'%s/tests/heavy/install/check' '%s/%s'",
                                     PROJECT_ROOT, scratch, prefix);
    run_expect_status(run, 0);
}

/* The installation is moved, so it cannot depend on the path of the build or of the prefix. */
static void test_install(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_free(capture_output(scratch, "cmake --install '" BUILD_DIRECTORY "' --prefix first --strip"));
    g_free(capture_output(scratch, "mv first moved"));
    check_installation(scratch, "moved");
    g_autoptr(Run) run = run_program(scratch, "grep -rlF '%s' moved", BUILD_DIRECTORY);
    g_assert_cmpstr(run->out, ==, "");
}

static void test_deb(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_free(capture_output(
        scratch, "sh -c 'cpack --config \"$0/CPackConfig.cmake\" -B \"$PWD\" && "
                 "mv stallcast_*.deb p.deb && dpkg-deb -x p.deb root' '" BUILD_DIRECTORY "'"));
    g_autofree char *depends = capture_output(scratch, "dpkg-deb --field p.deb Depends");
    static const char *const needed[] = {"clang-22",  "libllvm22", "libglib2.0-0", "libjansson4",
                                         "libexpat1", "libelf1",   "libcsv3"};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        expect_contains(depends, needed[i]);
    g_autofree char *dynamic =
        capture_output(scratch, "sh -c 'readelf -d root/usr/bin/* root/usr/lib/*.so'");
    expect_contains(dynamic, "libLLVM");
    g_assert_null(strstr(dynamic, "PATH)")); /* Neither RPATH nor RUNPATH. */
    /* The contact has an address only if the builder sets DEBEMAIL. */
    g_free(
        capture_output(scratch, "lintian --fail-on error --suppress-tags malformed-contact p.deb"));
    check_installation(scratch, "root/usr");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/install/prefix", test_install);
    g_test_add_func("/install/deb", test_deb);
    return g_test_run();
}
