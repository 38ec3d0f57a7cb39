#include "runtime/host/host_options.h"

#include <string.h>

static const Option options[] = {
    {"--result", "FILE", "write the JSON of `sim` for all launches",
     OPTION_PATH(HostOptions, result_path), .is_for_driver = true},
    {"--record", "DIR", "save launches and their data as @FILEs for `sim` and `explore`",
     OPTION_PATH(HostOptions, record_directory), .is_for_driver = true},
    {"--record-limit", "N", "stop recording after about N launches (default 100)",
     OPTION_FIELD(HostOptions, record_limit), .min = 1, .max = 1e9, .is_for_driver = true},
    {"--platform", "NAME", "offer one platform of this name, instead of Intel's and Altera's",
     OPTION_FIELD(HostOptions, platform), .is_for_driver = true},
    {"--patience", "SECONDS",
     "timeout after which blocked kernels are reported as a deadlock (default: "
     "wait while a host thread can unblock them)",
     OPTION_FIELD(HostOptions, timeout_s), .min = 0, .max = 1e6, .is_for_driver = true},
    {"--env", NULL,
     "print the environment for a shell, with our aoc and aocl first on PATH; run nothing",
     OPTION_FIELD(HostOptions, prints_environment)},
    {"--driver-reports", "SOCKET", OPTION_FIELD(HostOptions, report_socket)},
    {},
};

const OptionGroup host_options = {.title = "Options", .options = options};

void host_append_argument(GString *out, const char *option, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    bool is_plain =
        *value && !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:")];
    g_autofree char *quoted = is_plain ? g_strdup(value) : g_shell_quote(value);
    g_string_append_printf(out, "%s%s%s\n", option ? option : "", option ? " " : "", quoted);
}

GString *host_options_format(const CommandLine *line)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < line->parsed_count; i++)
        if (line->parsed[i].option && line->parsed[i].option->is_for_driver)
            host_append_argument(out, NULL, "%s",
                                 parsed_argument_format(line->arena, line->parsed[i], ""));
    return out;
}
