#include "clients/commands/call.h"

#include "base/output_file.h"

const OptionGroup html_options = {
    .options = (const Option[]){{"--html", "FILE", "also write a self-contained HTML report",
                                 OPTION_PATH(CommandLine, html_path)},
                                {}},
    .target = TARGET_COMMAND_LINE};

CommandLine *call_parse_range(Call *call, size_t first, size_t count, void *target)
{
    CommandLine *line = command_line_parse(call->arena, call->arguments.items + first, count,
                                           &call->command->syntax, target, call->diags);
    if (!line)
        return NULL;
    BuildOptions *build = &line->request.build;
    if (!call->dumps && (build->dump_ir_stage || build->dump_schedule))
        call->dumps = g_string_new(NULL);
    build->dump_output = call->dumps;
    if (!line->html_path)
        return line;
    call->html_path = line->html_path;
    call->is_html_path_refused = !output_check(call->html_path, OUTPUT_HTML, call->diags);
    return call->is_html_path_refused ? NULL : line;
}

CommandLine *call_parse(Call *call, void *target)
{
    return call_parse_range(call, 0, call->arguments.count, target);
}
