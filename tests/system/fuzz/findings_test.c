/* findings/TARGET-WHAT holds an input with which the fuzzer broke that target. A crash, a report of
 * a sanitizer or a failed assertion of fuzz_run fails the test. */
#include "support/run.h"
#include "system/fuzz/targets.h"

#define FINDINGS PROJECT_ROOT "/tests/system/fuzz/findings"

static void test_target(const void *data)
{
    const FuzzTarget *target = data;
    g_autoptr(Scratch) scratch = scratch_new();
    fuzz_run(target, scratch, (const uint8_t *)"", 0);
    g_autofree char *prefix = g_strconcat(target->name, "-", NULL);
    g_autoptr(GDir) directory = g_dir_open(FINDINGS, 0, NULL);
    for (const char *name; (name = g_dir_read_name(directory));) {
        if (!g_str_has_prefix(name, prefix))
            continue;
        size_t bytes = 0;
        g_autofree uint8_t *input = scratch_read(FINDINGS, name, &bytes);
        g_test_message("%s", name);
        fuzz_run(target, scratch, input, bytes);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
        g_autofree char *name = g_strconcat("/findings/", target->name, NULL);
        g_test_add_data_func(name, target, test_target);
    }
    return g_test_run();
}
