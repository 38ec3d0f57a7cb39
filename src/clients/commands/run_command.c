/* `stallcast run`: starts a host with the OpenCL driver, and summarizes the driver's reports. */
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clients/commands/call.h"
#include "clients/commands/host_process.h"
#include "clients/commands/outputs.h"
#include "render/host.h"
#include "runtime/board_open.h"
#include "runtime/host/host_options.h"
#include "runtime/host/host_socket.h"
#include "runtime/host/host_streams.h"

/* Returns the path of a file of this installation, or NULL after adding an error. */
static const char *find_installed_file(const Call *call, const char *relative)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *above = g_strconcat(program ? program : "", "/../../", relative, NULL);
    const char *path = arena_adopt(call->arena, g_canonicalize_filename(above, NULL), g_free);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return path;
    return diag_fail_null(call->diags, NO_LOCATION, "this installation lacks %s", path);
}

/* Adds our variables to `environment`. Unless `overrides_sdk`, a vendor's SDK takes precedence. */
static char **set_environment(const Call *call, char **environment, const char *arguments,
                              bool overrides_sdk)
{
    const char *driver = find_installed_file(call, STALLCAST_DRIVER),
               *sdk = find_installed_file(call, STALLCAST_SDK);
    if (!driver || !sdk) {
        g_strfreev(environment);
        return NULL;
    }
    environment = g_environ_setenv(environment, "OCL_ICD_VENDORS", driver, true);
    environment = g_environ_setenv(environment, "OCL_ICD_PLATFORM_SORT", "none", true);
    environment = g_environ_setenv(environment, HOST_OPTIONS_VARIABLE, arguments, true);
    g_autofree char *aoc = g_find_program_in_path("aoc");
    if (!overrides_sdk && (aoc || g_getenv("INTELFPGAOCLSDKROOT") || g_getenv("ALTERAOCLSDKROOT")))
        return environment;
    const char *path = g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin:/bin";
    path = overrides_sdk ? arena_printf(call->arena, "%s/bin:%s", sdk, path)
                         : arena_printf(call->arena, "%s:%s/bin", path, sdk);
    environment = g_environ_setenv(environment, "PATH", path, true);
    environment = g_environ_setenv(environment, "INTELFPGAOCLSDKROOT", sdk, true);
    return g_environ_setenv(environment, "ALTERAOCLSDKROOT", sdk, true);
}

static ExitStatus print_environment(Call *call, const CommandLine *line)
{
    g_autoptr(GString) arguments = host_options_format(line);
    g_auto(GStrv) environment = set_environment(call, NULL, arguments->str, true);
    if (!environment)
        return EXIT_BAD_INPUT;
    GString *out = g_string_new(NULL);
    for (char **setting = environment; *setting; setting++)
        host_append_argument(out, "export", "%s", *setting);
    call->output = g_string_free(out, false);
    return EXIT_DONE;
}

/* The files that the host opens are unknown, so each of its arguments counts as an input. */
static const char *const *list_inputs(const Call *call, const SimulationRequest *request,
                                      const GPtrArray *argv)
{
    GPtrArray *paths = arena_new_list(call->arena);
    g_ptr_array_extend(paths, (GPtrArray *)argv, NULL, NULL);
    g_ptr_array_add(paths, (char *)request->board);
    for (const char *const *file = call->arguments.files; *file; file++)
        g_ptr_array_add(paths, (char *)*file);
    for (size_t i = 0; i < request->workload.io_count; i++)
        if (request->workload.io[i].input_path)
            g_ptr_array_add(paths, (char *)request->workload.io[i].input_path);
    g_ptr_array_add(paths, NULL);
    return (const char *const *)paths->pdata;
}

static bool check_record_directory(const char *path, Diagnostics *diags)
{
    return !path || (g_mkdir_with_parents(path, 0777) == 0 && access(path, W_OK | X_OK) == 0) ||
           diag_fail(diags, NO_LOCATION, "cannot record in the directory %s: %s", path,
                     g_strerror(errno));
}

static bool check_files(const Call *call, const SimulationRequest *request,
                        const HostOptions *options, const GPtrArray *argv)
{
    const OutputPath outputs[] = {{options->result_path, OUTPUT_RESULT},
                                  {call->html_path, OUTPUT_HTML}};
    return board_open(call->arena, request->board, call->diags) &&
           outputs_check(request, NULL, list_inputs(call, request, argv), outputs,
                         G_N_ELEMENTS(outputs), call->diags) &&
           check_record_directory(options->record_directory, call->diags);
}

typedef struct {
    HostRun *run;
    HostStreams *streams;
} DriverOutput;

static void receive_line(void *context, const char *line)
{
    const DriverOutput *output = context;
    if (!host_streams_add_line(output->streams, line))
        host_run_add_report(output->run, line);
}

/* Returns the host's wait status, or -1 after adding an error. */
static int run_host(const Call *call, const CommandLine *line, const HostOptions *options,
                    char **argv, DriverOutput *output)
{
    HostSocket *server = host_socket_open(receive_line, output, call->diags);
    if (!server)
        return -1;
    g_autoptr(GString) arguments = host_options_format(line);
    host_append_argument(arguments, "--driver-reports", "%s", host_socket_get_name(server));
    if (call->html_path && !options->result_path) /* The driver then reports every launch. */
        host_append_argument(arguments, NULL, "--result=%s", call->html_path);
    g_auto(GStrv) environment = set_environment(call, g_get_environ(), arguments->str, false);
    int wait_status = environment ? host_process_run(argv, environment, call->diags) : -1;
    host_socket_close(server);
    return wait_status;
}

static ExitStatus run_and_report(Call *call, const CommandLine *line, const HostOptions *options,
                                 char **argv)
{
    HostRun *run = host_run_new(call->arena);
    DriverOutput output = {run, host_streams_new(call->arena, &line->request.workload)};
    int wait_status = run_host(call, line, options, argv, &output);
    if (wait_status < 0)
        return EXIT_BAD_INPUT;
    int status = WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    host_run_finish(run, status);
    if (WIFSIGNALED(wait_status))
        diag_warn(call->diags, NO_LOCATION, "the host was terminated by a signal (%s)",
                  g_strsignal(WTERMSIG(wait_status)));
    g_autofree char *summary = render_host_text(run, call->error_has_colour);
    if (call->error_stream)
        fputs(summary, call->error_stream);
    g_autofree char *json = options->result_path ? render_host_json(run) : NULL;
    call->html_json = call->html_path ? render_host_json(run) : NULL;
    bool written =
        !json || output_write(options->result_path, OUTPUT_RESULT, json, strlen(json), call->diags);
    written &= host_streams_write(output.streams, call->diags);
    written &= !host_run_has_failed_output(run);
    if (status != 0)
        return (ExitStatus)status;
    return host_run_has_silent_failure(run) ? EXIT_DESIGN_FAILED
           : written                        ? EXIT_DONE
                                            : EXIT_BAD_INPUT;
}

static ExitStatus run_host_command(Call *call)
{
    const Arguments *arguments = &call->arguments;
    size_t own = 0;
    while (own < arguments->count && !g_str_equal(arguments->items[own].text, "--"))
        own++;
    HostOptions options = DEFAULT_HOST_OPTIONS;
    const CommandLine *line = call_parse_range(call, 0, own, &options);
    if (!line)
        return EXIT_USAGE;
    GPtrArray *argv = arena_new_list(call->arena);
    for (size_t i = 0; i < line->operand_count; i++)
        g_ptr_array_add(argv, (char *)line->operands[i]);
    for (size_t i = own + 1; i < arguments->count; i++)
        g_ptr_array_add(argv, (char *)arguments->items[i].text);
    if (call->json)
        return call_fail_usage(
            call, "standard output is the host's, so write the JSON with --result FILE");
    if (options.prints_environment && (argv->len > 0 || options.result_path))
        return call_fail_usage(call, "--env runs nothing, so it takes neither a host nor --result");
    if (!options.prints_environment && argv->len == 0)
        return call_fail_usage(call, "name a host program: stallcast run -- HOST [ARGUMENTS]");
    if (!check_files(call, &line->request, &options, argv))
        return EXIT_BAD_INPUT;
    if (options.prints_environment)
        return print_environment(call, line);
    g_ptr_array_add(argv, NULL);
    return run_and_report(call, line, &options, (char **)argv->pdata);
}

const Command run_command = {
    .name = "run",
    .operands = "-- HOST...",
    .summary = "How long do my own host's launches take?",
    .description =
        "Usage: stallcast run [OPTIONS] -- HOST [ARGUMENTS]\n"
        "\n"
        "Runs your OpenCL host program, unchanged, on a simulated board, and then prints a\n"
        "summary by kernel on standard error. Profiling events give simulated time; the host's\n"
        "own clock does not. The exit status is the host's, or 3 if that is 0 after an overrun\n"
        "or a failed check.\n",
    .syntax = {.groups = {&host_options, &html_options}, .shared = SHARED_DRIVER},
    .epilogue = "Example:\n"
                "  stallcast run -- make\n"
                "  stallcast run --result result.json -- bin/host -n=4096\n",
    .run = run_host_command,
};
