/* `stallcast link`. */
#include <math.h>

#include "clients/commands/emit.h"
#include "runtime/board_open.h"
#include "tools/width_adapter/adapter_plan_render.h"
#include "tools/width_adapter/width_adapter.h"

typedef struct {
    AdapterRequest request;
    const char *emit_directory, *name;
    Scheme scheme; /* SCHEME_COUNT unless one was named. */
    bool replaces;
} AdapterArguments;

static bool set_scheme(CommandLine *line, const char *value)
{
    AdapterArguments *arguments = line->target;
    for (arguments->scheme = 0; arguments->scheme < SCHEME_COUNT; arguments->scheme++)
        if (g_ascii_strcasecmp(value, adapter_scheme_names[arguments->scheme]) == 0)
            return true;
    return option_fail(line, "'%s' is not pad, pack or gearbox", value);
}

static bool set_name(CommandLine *line, const char *value)
{
    ((AdapterArguments *)line->target)->name = value;
    return g_regex_match_simple("^[A-Za-z][A-Za-z0-9_]{0,63}\\z", value, 0, 0) ||
           option_fail(line, "a name is a letter, then up to 63 letters, digits and _");
}

static bool emit_adapters(Call *call, const AdapterArguments *arguments, const AdapterPlan *plan)
{
    const AdapterOption *option = arguments->scheme < SCHEME_COUNT
                                      ? &plan->options[arguments->scheme]
                                  : plan->recommended ? plan->recommended
                                                      : plan->fastest;
    const TextFile *files = adapter_emit_files(call->arena, &option->layout, arguments->name);
    if (!emit_files(call, arguments->emit_directory, files, arguments->replaces,
                    ". --force replaces it, and --name chooses other names"))
        return false;
    diag_add(call->diags, DIAG_NOTE, NO_LOCATION,
             "these adapters are for the scheme `%s`; they and the Platform Designer files have "
             "not been through aoc or Quartus",
             option->layout.name);
    return true;
}

static ExitStatus run_width_adapter(Call *call)
{
    AdapterArguments arguments = {
        .request = {.link_rate = NAN, .sample_rate = NAN}, .name = "link", .scheme = SCHEME_COUNT};
    const CommandLine *line = call_parse(call, &arguments);
    if (!line)
        return EXIT_USAGE;
    AdapterRequest *request = &arguments.request;
    if (line->operand_count > 0)
        return call_fail_usage(call, "`link` takes only options, not '%s'", line->operands[0]);
    if (!request->sample_bits)
        return call_fail_usage(call, "`link` needs --sample-bits N");
    if (!request->link_bits)
        return call_fail_usage(call, "`link` needs --link-bits N");
    if (isnan(request->link_rate))
        return call_fail_usage(call, "`link` needs --link-rate WORDS_PER_S");
    request->clock_mhz = line->request.run.clock_mhz > 0 ? line->request.run.clock_mhz : NAN;
    const Board *board = board_open(call->arena, line->request.board, call->diags);
    const Family *family = board ? family_load(call->arena, board->family, call->diags) : NULL;
    if (!family)
        return EXIT_BAD_INPUT;
    const AdapterPlan *plan = adapter_create_plan(call->arena, request, family, call->diags);
    if (arguments.emit_directory && !emit_adapters(call, &arguments, plan))
        return EXIT_BAD_INPUT;
    call->output = call->json ? adapter_render_json(plan, call->diags)
                              : adapter_render_text(plan, call->diags, call->colour);
    return plan->recommended ? EXIT_DONE : EXIT_DESIGN_FAILED;
}

static const Option adapter_options[] = {
    {"--sample-bits", "N", "the width of a sample, up to 4096",
     OPTION_FIELD(AdapterArguments, request.sample_bits), .min = 1, .max = ADAPTER_MAX_BITS},
    {"--link-bits", "N", "the width of the link's words, up to 4096",
     OPTION_FIELD(AdapterArguments, request.link_bits), .min = 1, .max = ADAPTER_MAX_BITS},
    {"--link-rate", "R", "the link's words per second, such as 156.25M",
     OPTION_SETTER(option_set_rate, AdapterArguments, request.link_rate)},
    {"--sample-rate", "R", "the required samples per second; exit status 3 if it is missed",
     OPTION_SETTER(option_set_rate, AdapterArguments, request.sample_rate)},
    {"--clock-mhz", .help = "the kernel clock; an adapter moves at most one sample per cycle"},
    {"--board", .help = "the board whose device gives the area (default a10gx)"},
    {"--emit", "DIR", "write adapters in OpenCL and Verilog, with a test bench",
     OPTION_PATH(AdapterArguments, emit_directory)},
    {"--scheme", "pad|pack|gearbox",
     "the scheme to write (default: the recommended one, or the fastest)", .set = set_scheme},
    {"--name", "NAME", "the prefix of the files and identifiers (default: link)", .set = set_name},
    {"--force", NULL, "replace existing files", OPTION_FIELD(AdapterArguments, replaces)},
    {},
};

const Command link_command = {
    .name = "link",
    .operands = "WIDTHS RATES",
    .summary = "How do narrow samples best cross a wide I/O channel?",
    .description =
        "Usage: stallcast link --sample-bits N --link-bits N --link-rate R [OPTIONS]\n"
        "\n"
        "Compares three ways of sending samples over an I/O channel of another width: padding,\n"
        "packing whole samples, and a gearbox in which samples straddle words.\n",
    .syntax = {.groups = {&(const OptionGroup){.options = adapter_options}}},
    .epilogue =
        "Example:\n"
        "  stallcast link --sample-bits 24 --link-bits 64 --link-rate 100M --sample-rate 250M\n",
    .run = run_width_adapter,
};
