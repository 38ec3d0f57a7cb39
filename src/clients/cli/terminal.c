#include "clients/cli/terminal.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "clients/commands/dispatch.h"

static bool is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static bool has_colour(FILE *stream)
{
    const char *no_colour = g_getenv("NO_COLOR");
    return is_terminal(stream) && !(no_colour && *no_colour);
}

ExitStatus cli_main(int argc, char **argv)
{
    /* A closed pipe or an exceeded file size limit is then an ordinary write error. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* An inherited SIG_IGN would discard the exit status of children. */
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    Call call = {.arena = arena,
                 .diags = diags,
                 .colour = has_colour(stdout),
                 .error_stream = stderr,
                 .error_is_terminal = is_terminal(stderr),
                 .error_has_colour = has_colour(stderr)};
    ExitStatus status = dispatch_command(&call, argv + 1, (size_t)MAX(argc - 1, 0));
    g_autofree char *output = call.output;

    g_autofree char *messages = call_take_messages(&call);
    fputs(messages, stderr);
    if (output && (fputs(output, stdout) == EOF || fflush(stdout) == EOF)) {
        fprintf(stderr, "stallcast: error: cannot write to standard output: %s\n",
                g_strerror(errno));
        return EXIT_BAD_INPUT;
    }
    return status;
}
