#include "clients/driver/lifecycle.h"

#include <pthread.h>
#include <stdlib.h>

#include "clients/driver/lock.h"
#include "clients/driver/process.h"
#include "clients/driver/record.h"
#include "clients/driver/reporting.h"
#include "clients/driver/schedule.h"
#include "clients/driver/wait.h"
#include "runtime/board_open.h"
#include "runtime/host/host_socket.h"

/* False while the driver itself forks, to start the compiler. */
static _Thread_local bool is_host_forking;

static void handle_exit(void)
{
    if (lock_is_held())
        return;
    LOCKED();
    process.is_exiting = true;
    if (!process.is_active)
        return;
    schedule_end_process();
    reporting_end_process();
}

/* The child must not inherit a state that another thread is changing. */
static void prepare_fork(void)
{
    is_host_forking = !lock_is_held();
    if (is_host_forking)
        lock_acquire();
}

static void resume_parent(void)
{
    if (is_host_forking)
        lock_release(NULL);
}

static void resume_child(void)
{
    if (!is_host_forking)
        return;
    process.is_active = false;
    lock_reset_after_fork();
    wait_reset_after_fork();
    reporting_reset_after_fork();
    record_reset_after_fork();
    lock_release(NULL);
}

static void read_environment(Diagnostics *diags)
{
    Container *container = container_new(process.arena);
    const char *text = g_getenv(HOST_OPTIONS_VARIABLE);
    if (text && !container_add_command_line(container, text))
        diag_fail(diags, NO_LOCATION, "unterminated quote");
    process.arguments = container->arguments;
    process.options = DEFAULT_HOST_OPTIONS;
    const CommandLine *line =
        container_parse(container, &(Syntax){.groups = {&host_options}, .shared = SHARED_DRIVER},
                        &process.options, diags);
    if (!line)
        return;
    if (line->operand_count > 0)
        diag_fail(diags, NO_LOCATION, "'%s' is not an option", line->operands[0]);
    process.request = &line->request;
    if (process.options.report_socket)
        host_socket_send(process.options.report_socket, "", diags);
    if (!diag_has_errors(diags))
        process.board = board_open(process.arena, line->request.board, diags);
}

bool lifecycle_start(void)
{
    if (process.arena)
        return process.board;
    process.arena = arena_new();
    process.diags = diag_new();
    g_autoptr(Diagnostics) diags = diag_new();
    read_environment(diags);
    if (!process.board) {
        diag_fail(diags, NO_LOCATION,
                  "no simulated board is available: " HOST_OPTIONS_VARIABLE " is invalid");
        process_print_errors(NULL, diags);
        return false;
    }
    pthread_atfork(prepare_fork, resume_parent, resume_child);
    atexit(handle_exit);
    return true;
}
