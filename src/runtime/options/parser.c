#include "runtime/options/parser.h"

#include <string.h>

#include "base/file.h"

typedef struct {
    CommandLine *line;
    const Argument *next, *end;
    const Syntax *syntax;
} OptionParser;

typedef struct {
    const Option *option; /* NULL if there is no such option. */
    const OptionGroup *group;
} OptionMatch;

const OptionGroup *const shared_groups[] = {&build_options,      &aoc_flags,      &launch_options,
                                            &simulation_options, &output_options, NULL};

size_t get_edit_distance(const char *typed, const char *name)
{
    constexpr size_t MAX_LETTERS = 48;
    typed += strspn(typed, "-");
    name += strspn(name, "-");
    size_t rows = strlen(typed), columns = strlen(name);
    if (rows > MAX_LETTERS || columns > MAX_LETTERS)
        return SIZE_MAX;
    size_t distances[MAX_LETTERS + 1][MAX_LETTERS + 1];
    for (size_t r = 0; r <= rows; r++)
        for (size_t c = 0; c <= columns; c++) {
            if (r == 0 || c == 0) {
                distances[r][c] = r + c;
                continue;
            }
            size_t min = distances[r - 1][c - 1] + (g_ascii_tolower(typed[r - 1]) != name[c - 1]);
            min = MIN(min, MIN(distances[r - 1][c], distances[r][c - 1]) + 1);
            if (r > 1 && c > 1 && typed[r - 1] == name[c - 2] && typed[r - 2] == name[c - 1])
                min = MIN(min, distances[r - 2][c - 2] + 1);
            distances[r][c] = min;
        }
    size_t found = distances[rows][columns];
    return found <= rows / 3 || (rows >= 4 && g_str_has_prefix(name, typed)) ? found : SIZE_MAX;
}

static OptionMatch find_in_groups(const OptionGroup *const *groups, const char *name)
{
    for (; *groups; groups++)
        for (const Option *option = (*groups)->options; option->name; option++)
            if (g_str_equal(option->name, name))
                return (OptionMatch){option, *groups};
    return (OptionMatch){};
}

static OptionMatch find_by_name(const Syntax *syntax, const char *name)
{
    OptionMatch match = find_in_groups(syntax->groups, name);
    return match.option && match.option->set ? match : find_in_groups(shared_groups, name);
}

/* Complete names come first, so that -board is never -b with a value. */
static OptionMatch find_by_argument(const Syntax *syntax, const char *text, const char **value)
{
    g_autofree char *name = g_strndup(text, strcspn(text, "="));
    *value = text[strlen(name)] ? text + strlen(name) + 1 : NULL;
    OptionMatch match = find_by_name(syntax, g_str_equal(name, "-board") ? "--board" : name);
    if (!match.option && strlen(name) > 3 && name[1] == '-')
        match = find_in_groups((const OptionGroup *const[]){&aoc_flags, NULL}, name + 1);
    if (match.option || strlen(text) < 2)
        return match;

    match = find_in_groups(shared_groups, (const char[]){'-', text[1], '\0'});
    bool is_library = text[1] == 'l' && g_str_has_suffix(text, ".aoclib");
    if (!match.option || (match.option->syntax != VALUE_JOINED && !is_library))
        return (OptionMatch){};
    *value = text + 2;
    return match;
}

const Option *option_find_shared(const char *text, const char **value)
{
    return text[0] == '-' ? find_by_argument(&(Syntax){}, text, value).option : NULL;
}

const Option *option_get_declaration(const Option *option)
{
    return option->set ? option : find_in_groups(shared_groups, option->name).option;
}

static bool is_accepted(const Syntax *syntax, OptionMatch match)
{
    return syntax->shared == SHARED_ALL || match.group == &output_options ||
           (syntax->shared == SHARED_DRIVER && match.option->is_for_driver) ||
           find_in_groups(syntax->groups, match.option->name).option;
}

static bool fail_unknown_option(const OptionParser *parser)
{
    const OptionGroup *const *const lists[] = {parser->syntax->groups, shared_groups};
    const char *nearest = NULL;
    size_t min_distance = SIZE_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const OptionGroup *const *group = lists[i]; *group; group++)
            for (const Option *option = (*group)->options; option->name; option++) {
                size_t distance = get_edit_distance(parser->line->option_name, option->name);
                if (distance < min_distance &&
                    is_accepted(parser->syntax, (OptionMatch){option, *group})) {
                    min_distance = distance;
                    nearest = option->name;
                }
            }
    if (nearest)
        return option_fail(parser->line, "is not an option; did you mean %s?", nearest);
    return option_fail(parser->line, "is not an option; --help lists them");
}

static bool requires_value(const Option *option)
{
    return option->placeholder && option->syntax <= VALUE_JOINED;
}

static bool takes_next_argument(const OptionParser *parser, const Option *option)
{
    if (parser->next == parser->end)
        return false;
    const char *text = parser->next->text;
    if (option->syntax == VALUE_KEYWORD)
        return text[0] != '-' && !strpbrk(text, "./");
    OptionMatch next = find_by_name(parser->syntax, text);
    return requires_value(option) && (!next.option || next.group == &aoc_flags);
}

static char *get_target(CommandLine *line, const OptionGroup *group)
{
    const Workload *workload = &line->request.workload;
    return group->target == TARGET_LAUNCH ? (char *)&workload->launches[workload->launch_count - 1]
           : group->target == TARGET_COMMAND_LINE ? (char *)line
                                                  : line->target;
}

/* Applies line->current with `set`, unless Syntax.substitute skips it, and records it. */
static bool apply_current(const OptionParser *parser, OptionSetter *set)
{
    CommandLine *line = parser->line;
    if (line->current.text && parser->syntax->substitute) {
        if (!parser->syntax->substitute(line, &line->current.text))
            return false;
        if (!line->current.text)
            return true;
    }
    if (!set(line, line->current.text))
        return false;
    line->parsed =
        option_grow_array(line->arena, line->parsed, line->parsed_count, sizeof *line->parsed);
    line->parsed[line->parsed_count++] = line->current;
    return true;
}

static bool parse_option(OptionParser *parser)
{
    CommandLine *line = parser->line;
    const char *text = line->argument.text, *value;
    OptionMatch match = find_by_argument(parser->syntax, text, &value);
    const Option *option = match.option;
    size_t name_length = option && value == text + 2 ? 2 : strcspn(text, "=");
    line->option_name = arena_printf(line->arena, "%.*s", (int)name_length, text);
    if (!option)
        return fail_unknown_option(parser);
    if (!is_accepted(parser->syntax, match))
        return option_fail(line, "is not an option of this command; --help lists them");
    if (value && !option->placeholder && option->syntax == VALUE_SEPARATE)
        return option_fail(line, "takes no value");
    if (!value && takes_next_argument(parser, option)) {
        line->argument = *parser->next++;
        value = line->argument.text;
    }
    if ((!value || !*value) && requires_value(option))
        return option_fail(line, "needs a value");
    bool is_shared = find_in_groups(shared_groups, option->name).option == option;
    line->current = (ParsedArgument){option, value, .is_shared = is_shared};
    char *target = get_target(line, match.group);
    line->field = target ? target + option->offset : NULL;
    return apply_current(parser, option->set);
}

static bool add_source(CommandLine *line, const char *text)
{
    BuildOptions *build = &line->request.build;
    const char *path = option_resolve_path(line, text);
    for (size_t i = 0; i < build->source_count; i++)
        if (file_is_same(build->source_paths[i], path))
            return true; /* Named both in an @FILE and on the command line. */
    option_append_text(line->arena, &build->source_paths, &build->source_count, path);
    return true;
}

static bool add_operand(CommandLine *line, const char *text)
{
    option_append_text(line->arena, &line->operands, &line->operand_count,
                       option_resolve_path(line, text));
    return true;
}

static bool parse_operand(const OptionParser *parser)
{
    const char *text = parser->line->argument.text;
    bool is_source = parser->syntax->shared == SHARED_ALL;
    if (is_source && (g_str_equal(text, "aoc") || g_str_has_suffix(text, "/bin/aoc")))
        return true; /* The start of a pasted build line. */
    parser->line->current = (ParsedArgument){.text = text, .is_shared = is_source};
    return apply_current(parser, is_source ? add_source : add_operand);
}

static bool check_complete(const CommandLine *line, const Syntax *syntax)
{
    const char *error = line->enclosing_build ? BEGIN_OBJECT_OPTION " has no " END_OBJECT_OPTION
                        : line->is_then_pending
                            ? "--then must be followed by the --kernel that is to wait"
                        : syntax->shared == SHARED_ALL && line->request.build.source_count == 0
                            ? "name a kernel source file; --help shows an example"
                            : NULL;
    return !error || diag_fail(line->diags, NO_LOCATION, "%s", error);
}

CommandLine *command_line_parse(Arena *arena, const Argument *arguments, size_t count,
                                const Syntax *syntax, void *target, Diagnostics *diags)
{
    CommandLine *line = ARENA_NEW(arena, CommandLine);
    *line = (CommandLine){.arena = arena, .diags = diags, .target = target};
    line->request.board = "a10gx";
    line->request.build.check_assertions = true;
    line->request.workload =
        (Workload){.launches = ARENA_NEW(arena, WorkloadLaunch), .launch_count = 1};
    OptionParser parser = {line, arguments, arguments + count, syntax};
    bool only_operands = false;
    while (parser.next < parser.end) {
        line->argument = *parser.next++;
        bool is_operand = only_operands || line->argument.text[0] != '-';
        if (!is_operand && g_str_equal(line->argument.text, "--"))
            only_operands = true;
        else if (!(is_operand ? parse_operand(&parser) : parse_option(&parser)))
            return NULL;
    }
    return check_complete(line, syntax) ? line : NULL;
}

const char *parsed_argument_format(Arena *arena, ParsedArgument argument, const char *root)
{
    g_autofree char *path = argument.path ? g_canonicalize_filename(argument.path, NULL) : NULL;
    const char *name = argument.option ? argument.option->name : "";
    return arena_printf(arena, "%s%s%s%s%s", name, *name && argument.text ? "=" : "",
                        argument.text ? argument.text : "", path ? root : "", path ? path : "");
}
