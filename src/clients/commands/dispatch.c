#include "clients/commands/dispatch.h"

#include <string.h>

#include "base/output_file.h"
#include "render/html.h"
#include "render/render.h"

/* In the order of the help. Each is defined in a *_command.c file. */
#define COMMANDS(X) \
    X(sim)          \
    X(analyze)      \
    X(estimate)     \
    X(explore)      \
    X(link)         \
    X(compile)      \
    X(run)          \
    X(validate)     \
    X(calibrate)    \
    X(clock)        \
    X(profile)      \
    X(diff)         \
    X(boards)

#define DECLARE(name) extern const Command name##_command;
COMMANDS(DECLARE)
#define POINT_TO(name) &name##_command,
static const Command *const commands[] = {COMMANDS(POINT_TO) NULL};

constexpr int HELP_COLUMN = 29;
constexpr size_t HELP_WIDTH = 100 - HELP_COLUMN;

/* Appends `text` from HELP_COLUMN on, with line breaks at its newlines and at HELP_WIDTH. */
static void append_wrapped(GString *out, const char *text)
{
    for (;;) {
        size_t length = strcspn(text, "\n");
        const char *space = length > HELP_WIDTH ? g_strrstr_len(text, HELP_WIDTH + 1, " ") : NULL;
        length = space ? (size_t)(space - text) : length;
        g_string_append_printf(out, "%.*s\n", (int)length, text);
        if (!text[length])
            return;
        g_string_append_printf(out, "%*s", HELP_COLUMN, "");
        text += length + 1;
    }
}

static void append_option(GString *out, const Option *entry)
{
    const Option *option = option_get_declaration(entry);
    const char *help = entry->help ? entry->help : option->help;
    if (!help)
        return;
    g_autofree char *usage =
        !option->placeholder
            ? g_strdup(option->name)
            : g_strdup_printf(option->syntax >= VALUE_OPTIONAL ? "%s[=%s]" : "%s %s", option->name,
                              option->placeholder);
    if (strlen(usage) + 3 > HELP_COLUMN)
        g_string_append_printf(out, "  %s\n%*s", usage, HELP_COLUMN, "");
    else
        g_string_append_printf(out, "  %-*s", HELP_COLUMN - 2, usage);
    append_wrapped(out, help);
}

static void append_group(GString *out, const OptionGroup *group)
{
    if (group->title)
        g_string_append_printf(out, "\n%s:\n", group->title);
    for (const Option *option = group->options; option->name; option++)
        append_option(out, option);
    g_string_append(out, group->footer ? group->footer : "");
}

static void append_driver_options(GString *out)
{
    g_string_append(out, "\nThese override the options with which a program was compiled:\n");
    for (const OptionGroup *const *group = shared_groups; *group; group++)
        for (const Option *option = (*group)->options; option->name; option++)
            if (option->is_for_driver)
                append_option(out, option);
}

/* Generates --help from the option declarations. The caller frees the result. */
static char *format_help(const Command *command)
{
    const Syntax *syntax = &command->syntax;
    GString *out = g_string_new(command->description);
    if (!syntax->groups[0] || !syntax->groups[0]->title)
        g_string_append_c(out, '\n');
    for (const OptionGroup *const *group = syntax->groups; *group; group++) {
        if (*group != command->unlisted_group)
            append_group(out, *group);
        if (*group == &build_options)
            append_group(out, &aoc_flags);
    }
    if (syntax->shared == SHARED_DRIVER)
        append_driver_options(out);
    else
        append_group(out, &output_options);
    g_string_append_printf(out, "\n%s", command->epilogue);
    return g_string_free(out, false);
}

static const char *format_overview(Arena *arena)
{
    const char *list = "";
    for (const Command *const *command = commands; *command; command++) {
        const char *usage = arena_printf(arena, "%s %s", (*command)->name, (*command)->operands);
        list = arena_printf(arena, "%s  %-33s%s\n", list, usage, (*command)->summary);
    }
    return arena_printf(
        arena,
        "stallcast simulates Intel/Altera FPGA OpenCL kernels at the cycle level, without a board\n"
        "or the vendor's tools.\n"
        "\n"
        "Usage: stallcast COMMAND [OPTIONS]\n"
        "\n%s\n"
        "`stallcast COMMAND --help` describes a command, and `stallcast --version` gives the "
        "version.\n"
        "Exit status: 0 done, 1 bad input, 2 wrong usage, 3 the design failed.\n"
        "\n"
        "Example:\n"
        "  stallcast sim @examples/vector_add.args\n",
        list);
}

static const Command *find_command(const Call *call, const char *name)
{
    const char *names = NULL, *nearest = NULL;
    for (const Command *const *command = commands; *command; command++) {
        const char *known = (*command)->name;
        if (g_str_equal(name, known))
            return *command;
        if (!nearest &&
            (get_edit_distance(name, known) != SIZE_MAX || g_str_has_prefix(name, known)))
            nearest = known;
        names = names
                    ? arena_printf(call->arena, "%s%s%s", names, command[1] ? ", " : " and ", known)
                    : known;
    }
    if (nearest)
        diag_fail(call->diags, NO_LOCATION, "'%s' is not a command; did you mean %s?", name,
                  nearest);
    else
        diag_fail(call->diags, NO_LOCATION, "'%s' is not a command; the commands are %s", name,
                  names);
    return NULL;
}

static bool has_argument(const Arguments *arguments, const char *text)
{
    for (size_t i = 0; i < arguments->count && !g_str_equal(arguments->items[i].text, "--"); i++)
        if (g_str_equal(arguments->items[i].text, text))
            return true;
    return false;
}

/* Removes and returns the first argument; NULL if there is none. */
static const char *take_argument(Arguments *arguments)
{
    if (arguments->count == 0)
        return NULL;
    arguments->count--;
    return (arguments->items++)->text;
}

static ExitStatus run_selected_command(Call *call)
{
    ExitStatus status = call->command->run(call);
    if (status == EXIT_DONE && call->dumps && call->dumps->len == 0)
        diag_add(call->diags, DIAG_NOTE, NO_LOCATION,
                 "--dump-ir and --dump-schedule print nothing here; use them with `analyze`");
    if (call->is_html_path_refused)
        return EXIT_BAD_INPUT;
    g_autofree char *json = g_steal_pointer(&call->html_json);
    if (!json)
        return status;
    g_autofree char *html =
        render_html(call->command->name, json, g_steal_pointer(&call->timeline));
    bool is_written = output_write(call->html_path, OUTPUT_HTML, html, strlen(html), call->diags);
    return is_written || status != EXIT_DONE ? status : EXIT_BAD_INPUT;
}

static ExitStatus dispatch_arguments(Call *call)
{
    bool is_help = has_argument(&call->arguments, "--help") || has_argument(&call->arguments, "-h");
    if (has_argument(&call->arguments, "--version")) {
        call->output = g_strdup("stallcast " STALLCAST_VERSION "\n");
        return EXIT_DONE;
    }
    const char *name = take_argument(&call->arguments);
    if (name && (g_str_equal(name, "help") || g_str_equal(name, "--json"))) {
        is_help |= g_str_equal(name, "help");
        name = take_argument(&call->arguments);
    }
    if (is_help && (!name || name[0] == '-')) {
        call->output = g_strdup(format_overview(call->arena));
        return EXIT_DONE;
    }
    if (!name)
        return call_fail_usage(call, "name a command\n\n%s", format_overview(call->arena));
    call->command = find_command(call, name);
    if (!call->command)
        return EXIT_USAGE;
    if (!is_help)
        return run_selected_command(call);
    call->output = format_help(call->command);
    return EXIT_DONE;
}

ExitStatus dispatch_command(Call *call, char **argv, size_t count)
{
    call->arguments = arguments_expand(call->arena, argv, count, call->diags);
    call->json = has_argument(&call->arguments, "--json");
    ExitStatus status = diag_has_errors(call->diags) ? EXIT_BAD_INPUT : dispatch_arguments(call);
    if (call->json && !call->output)
        call->output = render_errors_json(call->diags);
    return status;
}

char *call_take_messages(Call *call)
{
    g_autofree char *diagnostics = render_diagnostics_text(call->diags, call->error_has_colour);
    g_autoptr(GString) dumps = g_steal_pointer(&call->dumps);
    return g_strconcat(dumps ? dumps->str : "", diagnostics, NULL);
}
