#include "clients/driver/process.h"

#include <stdio.h>
#include <string.h>

#include "clients/driver/lock.h"

Process process = {.now_ns = START_NS};

typedef struct {
    ErrorCallback callback;
    void *data;
    char *text;
} ErrorNotification;

CommandLine *process_parse_build(const Container *container, Diagnostics *diags)
{
    g_autoptr(GArray) arguments = g_array_copy(container->arguments);
    g_array_append_vals(arguments, process.arguments->data, process.arguments->len);
    return command_line_parse(container->arena, (const Argument *)arguments->data, arguments->len,
                              &(Syntax){.groups = {&host_options}, .shared = SHARED_ALL},
                              ARENA_NEW(container->arena, HostOptions), diags);
}

void process_adopt_board(const Board *board)
{
    if (process.request->names_board || g_str_equal(board->name, process.board->name))
        return;
    /* The program may be released, so copy the fields that the driver reads. */
    Board *copy = ARENA_NEW(process.arena, Board);
    *copy = (Board){.name = arena_strdup(process.arena, board->name),
                    .memories = arena_copy(process.arena, board->memories, board->memory_count,
                                           sizeof(BoardMemory)),
                    .memory_count = board->memory_count,
                    .host_gb_per_s = board->host_gb_per_s,
                    .shares_host_memory = board->shares_host_memory};
    process.board = copy;
}

static void call_error_callback(void *data)
{
    ErrorNotification *message = data;
    message->callback(message->text, NULL, 0, message->data);
    g_free(message->text);
    g_free(message);
}

void process_print_message(cl_context context, const char *text)
{
    fputs(text, stderr);
    if (!context || !context->callback)
        return;
    ErrorNotification message = {context->callback, context->callback_data,
                                 g_strndup(text, strcspn(text, "\n"))};
    lock_defer(call_error_callback, g_memdup2(&message, sizeof message));
}

void process_print_errors(cl_context context, const Diagnostics *diags)
{
    g_autoptr(Diagnostics) errors = diag_new();
    for (size_t i = 0; i < diag_count(diags); i++)
        if (diag_get_item(diags, i)->level == DIAG_ERROR)
            diag_fail(errors, diag_get_item(diags, i)->location, "%s",
                      diag_get_item(diags, i)->text);
    g_autofree char *text = render_diagnostics_text(errors, false);
    process_print_message(context, text);
}

cl_int process_fail(cl_context context, cl_int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(Diagnostics) diags = diag_new();
    diag_fail(diags, NO_LOCATION, "%s", text);
    process_print_errors(context, diags);
    return status;
}

void process_note_change(void)
{
    process.change_count++;
    if (process.waiter_count > 0)
        lock_wake();
}
