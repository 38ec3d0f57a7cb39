#include "system/cases/case.h"

#include <stdarg.h>

Run *case_simulate(const Scratch *scratch, const char *file, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *options = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = g_build_filename(PROJECT_ROOT, "tests", "system", "cases", file, NULL);
    g_autofree char *quoted = g_shell_quote(path);
    Run *run = run_stallcast(scratch, "sim %s %s --json", quoted, options);
    run_expect_status(run, status);
    return run;
}

double case_count_cycles(const Run *run)
{
    return json_get_number(run->json, "cycles");
}

json_t *case_find_loop(const Run *run, uint32_t line)
{
    json_t *loops = json_get_path(run->json, "kernels.0.loops");
    for (size_t i = 0; i < json_array_size(loops); i++)
        if (json_get_number(json_array_get(loops, i), "line") == line)
            return json_array_get(loops, i);
    g_error("no loop on line %u", line);
}

void *case_read(const Scratch *scratch, const char *name, size_t count, size_t element_bytes)
{
    size_t bytes = 0;
    void *data = scratch_read(scratch, name, &bytes);
    g_assert_nonnull(data);
    g_assert_cmpuint(bytes, ==, count * element_bytes);
    return data;
}
