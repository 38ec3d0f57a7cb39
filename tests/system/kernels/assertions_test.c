/* Violations of ivdep and restrict by the addresses of a run. */
#include "system/kernels/kernel.h"

/* `expected` is part of the one complaint, or NULL if there is to be none. */
static Run *check(const char *source, const char *options, const char *expected)
{
    g_autoptr(Scratch) scratch = scratch_new();
    Run *run = kernel_simulate(scratch, source, expected ? 3 : 0, "--check --no-ideal %s", options);
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "broken_promises")), ==,
                     expected != NULL);
    if (expected)
        expect_contains(json_get_text(run->json, "broken_promises.0.text"), expected);
    return run;
}

static void test_safelen(void)
{
    static const char source[] = "kernel void k(global int *a, int back) {\n"
                                 "#pragma ivdep safelen(8)\n"
                                 "    for (int i = 16; i < 4000; i++) {\n"
                                 "        int old = a[i - back];\n"
                                 "        a[i] = old + 1;\n"
                                 "    }\n"
                                 "}\n";
    run_free(check(source, "--arg a=buf:4096 --arg back=8", NULL));
    run_free(check(source, "--arg a=buf:4096 --arg back=-1", NULL)); /* It reads, then writes. */
    g_autoptr(Run) run = check(source, "--arg a=buf:4096 --arg back=7", "7 iterations later");
    g_assert_cmpstr(json_get_text(run->json, "broken_promises.0.promise"), ==, "ivdep");
    g_assert_cmpfloat(json_get_number(run->json, "broken_promises.0.line"), ==, 3);
    g_assert_cmpfloat(json_get_number(run->json, "broken_promises.0.earlier.line"), ==, 5);
    g_assert_cmpfloat(json_get_number(run->json, "broken_promises.0.later.line"), ==, 4);
    expect_listed(run, "warnings", "safelen(8) is false");
}

/* An ivdep applies to one invocation of its loop, the arrays that it names, and single bytes. */
static void test_scope(void)
{
    static const char source[] = "kernel void k(global char *restrict a, global int *restrict b,\n"
                                 "              int n) {\n"
                                 "    for (int r = 1; r < n; r++)\n"
                                 "#pragma ivdep array(ARRAY)\n"
                                 "        for (int c = 1; c < n; c++) {\n"
                                 "            a[r * n + c] += a[(r - 1) * n + c - 1];\n"
                                 "            b[c / 2] += c;\n"
                                 "        }\n"
                                 "}\n";
    run_free(check(source, "-DARRAY=a --arg a=buf:256 --arg b=buf:16 --arg n=16", NULL));
    run_free(check(source, "-DARRAY=b --arg a=buf:256 --arg b=buf:16 --arg n=16", "reads `b`"));
}

static void test_forwarding(void)
{
    static const char source[] = "kernel void k(global uint *restrict out, int n) {\n"
                                 "    local uint bin[64];\n"
                                 "    uint last_bin = 64, last = 0;\n"
                                 "#pragma ivdep safelen(2)\n"
                                 "    for (int i = 0; i < n; i++) {\n"
                                 "        uint b = i / 3 % 64, stored = bin[b];\n"
                                 "        last = (FORWARD && b == last_bin ? last : stored) + 1;\n"
                                 "        last_bin = b;\n"
                                 "        bin[b] = last;\n"
                                 "    }\n"
                                 "    *out = bin[n % 64];\n"
                                 "}\n";
    run_free(check(source, "-DFORWARD=1 --arg out=buf:1 --arg n=999", NULL));
    run_free(check(source, "-DFORWARD=0 --arg out=buf:1 --arg n=999", "1 iteration later"));
}

static void test_restrict(void)
{
    static const char source[] =
        "kernel void k(global const int *restrict from, global int *restrict to, int skip) {\n"
        "    int value = from[get_global_id(0)];\n"
        "    to[get_global_id(0) + skip] = value;\n"
        "}\n";
    const char *shared = "--global 64 --arg from=buf:128 --arg to=same:k.from --arg skip";
    g_autofree char *apart = g_strconcat(shared, "=64", NULL);
    g_autofree char *touching = g_strconcat(shared, "=63", NULL);
    run_free(check(source, apart, NULL));
    g_autoptr(Run) run = check(source, touching, "`restrict`");
    double earlier = json_get_number(run->json, "broken_promises.0.earlier.line");
    double later = json_get_number(run->json, "broken_promises.0.later.line");
    g_assert_cmpfloat(MIN(earlier, later), ==, 2);
    g_assert_cmpfloat(MAX(earlier, later), ==, 3);

    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) unchecked =
        kernel_simulate(scratch, source, 0, "--no-ideal --no-check %s", touching);
    g_assert_true(json_is_null(json_get_path(unchecked->json, "broken_promises")));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/assertions/safelen", test_safelen);
    g_test_add_func("/assertions/scope", test_scope);
    g_test_add_func("/assertions/forwarding", test_forwarding);
    g_test_add_func("/assertions/restrict", test_restrict);
    return g_test_run();
}
