/* `stallcast boards`. */
#include "clients/commands/call.h"
#include "render/render.h"
#include "runtime/board_open.h"

static ExitStatus run_boards(Call *call)
{
    const char *name = NULL;
    for (size_t i = 0; i < call->arguments.count; i++) {
        Argument argument = call->arguments.items[i];
        const char *text = argument.text;
        if (g_str_equal(text, "--json"))
            continue;
        if (name || text[0] == '-') {
            diag_fail(call->diags, argument.location,
                      "boards takes only one name or file, and --json, so not '%s'", text);
            return EXIT_USAGE;
        }
        name = strpbrk(text, "./") ? argument_resolve_path(call->arena, argument, text) : text;
    }
    if (!name) {
        const Board *const *boards = board_list(call->arena);
        call->output =
            call->json ? render_boards_json(boards) : render_boards_text(boards, call->colour);
        return EXIT_DONE;
    }
    const Board *board = board_open(call->arena, name, call->diags);
    if (!board)
        return EXIT_BAD_INPUT;
    call->output =
        call->json ? render_board_json(board, call->diags) : render_board_text(board, call->colour);
    return EXIT_DONE;
}

const Command boards_command = {
    .name = "boards",
    .operands = "[NAME|FILE]",
    .summary = "Which boards are there?",
    .description = "Usage: stallcast boards [NAME|FILE] [OPTIONS]\n"
                   "\n"
                   "Lists the built-in boards, or describes one of them, a board file, a BSP's\n"
                   "board_spec.xml or the board of a hardware .aocx.\n",
    .epilogue = "Example:\n  stallcast boards p520\n",
    .run = run_boards,
};
