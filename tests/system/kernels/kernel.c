#include "system/kernels/kernel.h"

#include <stdarg.h>
#include <stdlib.h>

Run *kernel_simulate(const Scratch *scratch, const char *source, int status, const char *format,
                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *options = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    scratch_write_text(scratch, "k.cl", source);
    Run *run = run_stallcast(scratch, "sim k.cl %s --json", options);
    run_expect_status(run, status);
    return run;
}

int32_t *kernel_read_output(const Scratch *scratch, size_t count)
{
    size_t bytes = 0;
    int32_t *values = scratch_read(scratch, "out.bin", &bytes);
    g_assert_nonnull(values);
    g_assert_cmpuint(bytes, ==, count * sizeof *values);
    return values;
}

void expect_listed(const Run *run, const char *list, const char *part)
{
    char *text = json_dumps(json_get_path(run->json, list), 0);
    expect_contains(text, part);
    free(text);
}
