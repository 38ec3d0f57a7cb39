/* The cache of compiled kernels never changes a result. */
#include "support/run.h"

#define SIM                                                                                   \
    "XDG_CACHE_HOME=\"$PWD/cache\" \"$0\" sim k.cl --global 1 --arg a=buf:1:6 --advice none " \
    "--dump a=out"

static void run_script(const Scratch *scratch, const char *script)
{
    scratch_write_text(scratch, "k.cl", "kernel void k(global int *a) { *a *= FACTOR; }\n");
    g_autofree char *quoted = g_shell_quote(script);
    g_autoptr(Run) run = run_program(scratch, "bash -ec %s '%s'", quoted, STALLCAST_PATH);
    run_expect_status(run, 0);
}

static void expect_product(const Scratch *scratch, const char *name, int32_t factor)
{
    size_t bytes = 0;
    g_autofree void *data = scratch_read(scratch, name, &bytes);
    int32_t product = 6 * factor;
    expect_bytes(data, bytes, &product, sizeof product);
}

/* An entry that is written again has a new inode. */
static void test_reuse(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    run_script(scratch,
               SIM "1 -DFACTOR=7; ls -i cache/stallcast >before; test -s before;" SIM
                   "2 -DFACTOR=7; ls -i cache/stallcast | cmp - before;" SIM "3 -DFACTOR=11");
    expect_product(scratch, "out2", 7);
    expect_product(scratch, "out3", 11);
}

static void test_damage(void)
{
    static const char *const harms[] = {
        "truncate -s 0 $f",
        "truncate -s 200 $f",
        "dd if=/dev/zero of=$f bs=1 seek=128 count=64 conv=notrunc",
        "cp other/stallcast/* $f",
        "rm $f; mkdir $f",
        "rm -r cache; touch cache",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(harms); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        g_autofree char *script =
            g_strdup_printf(SIM " -DFACTOR=11; mv cache other;" SIM
                                " -DFACTOR=7; f=$(echo cache/stallcast/*); %s;" SIM "2 -DFACTOR=7",
                            harms[i]);
        run_script(scratch, script);
        expect_product(scratch, "out2", 7);
    }
}

static void test_concurrent_runs(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    run_script(scratch, "for i in {0..7}; do " SIM "$i -DFACTOR=7 & done; wait;"
                        "test $(ls -A cache/stallcast | wc -l) = 1");
    for (int i = 0; i < 8; i++) {
        g_autofree char *name = g_strdup_printf("out%d", i);
        expect_product(scratch, name, 7);
    }
}

static void test_turned_off(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    run_script(scratch, "STALLCAST_NO_CACHE=1 " SIM " -DFACTOR=7; test ! -e cache");
    expect_product(scratch, "out", 7);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cache/reuse", test_reuse);
    g_test_add_func("/cache/damage", test_damage);
    g_test_add_func("/cache/concurrent-runs", test_concurrent_runs);
    g_test_add_func("/cache/turned-off", test_turned_off);
    return g_test_run();
}
