/* libFuzzer's entry. scripts/fuzz names the target and a scratch directory in the environment. */
#include <glib.h>

#include "system/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    const FuzzTarget *target = fuzz_targets;
    while (target->name && g_strcmp0(target->name, g_getenv("FUZZ_TARGET")) != 0)
        target++;
    g_assert_nonnull(target->name);
    fuzz_run(target, g_getenv("FUZZ_DIRECTORY"), data, bytes);
    return 0;
}
