/* Advice in a program that has loaded libstallcast: the library finds its worker executable, and
 * never forks the program. */
#include <dlfcn.h>
#include <pthread.h>
#include <stallcast.h>
#include <string.h>
#include <unistd.h>

#include "support/run.h"

#define LIBRARY_PATH BUILD_DIRECTORY "/lib/libstallcast.so.0"
#define LOAD(library, name) (__extension__(typeof(name) *) dlsym(library, #name))

static int fork_count;

static void count_fork(void)
{
    fork_count++;
}

/* Returns the JSON of `sim`, for a kernel that gains from unrolling. */
static json_t *simulate(const Scratch *scratch, const char *library_name, const char *advice_option)
{
    scratch_write_text(scratch, "k.cl",
                       "kernel void k(global int *restrict b) {\n"
                       " for (int i = 0; i < 8192; i++) b[i] = i; }");
    g_autofree char *source = g_build_filename(scratch, "k.cl", NULL);
    g_autofree char *path = g_build_filename(scratch, library_name, NULL);
    void *library = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    g_assert_nonnull(library);
    StallcastAnswer *answer = LOAD(library, stallcast_ask)(
        (const char *[]){"sim", source, "--arg", "b=buf:8192", advice_option, NULL});
    json_t *json = json_loads(LOAD(library, stallcast_json)(answer), 0, NULL);
    LOAD(library, stallcast_free)(answer);
    dlclose(library);
    return json;
}

/* The library is loaded through a symbolic link in another directory. */
static void test_advice_does_not_fork(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *link_path = g_build_filename(scratch, "link.so", NULL);
    g_assert_no_errno(symlink(LIBRARY_PATH, link_path));
    pthread_atfork(count_fork, NULL, NULL);
    json_decref(simulate(scratch, "link.so", "--advice=none")); /* Fills the compilation cache. */
    fork_count = 0;
    json_decref(simulate(scratch, "link.so", "--advice=none"));
    int forks_without_advice = fork_count;
    fork_count = 0;
    json_t *json = simulate(scratch, "link.so", "--advice=top");
    g_assert_cmpstr(json_get_text(json, "advice.0.kind"), ==, "unroll");
    g_assert_cmpint(fork_count, ==, forks_without_advice);
    json_decref(json);
}

static void test_missing_executable(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *contents = NULL;
    size_t bytes;
    g_assert_true(g_file_get_contents(LIBRARY_PATH, &contents, &bytes, NULL));
    scratch_write(scratch, "lib/libstallcast.so.0", contents, bytes);
    json_t *json = simulate(scratch, "lib/libstallcast.so.0", "--advice=top");
    g_autofree char *text = json_dumps(json, 0);
    expect_contains(text, "/bin/stallcast as a worker process");
    g_assert_cmpfloat(json_get_number(json, "cycles"), >=, 8192);
    json_decref(json);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/library-workers/advice-does-not-fork", test_advice_does_not_fork);
    g_test_add_func("/library-workers/missing-executable", test_missing_executable);
    return g_test_run();
}
