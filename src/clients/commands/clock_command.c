/* `stallcast clock`: diagnoses the kernel clock of a finished build. */
#include "clients/commands/emit.h"
#include "tools/clock/clock.h"

typedef struct {
    ClockRequest request;
    const char *emit_directory;
} ClockOptions;

static const OptionGroup clock_options = {
    .title = "Options",
    .options = (const Option[]){
        {"--need-mhz", "F", "report the margin to F MHz; exit status 3 if it is negative",
         OPTION_FIELD(ClockOptions, request.need_mhz), .min = 1, .max = 10000},
        {"--baseline", "PATH", "compare with the build of an empty kernel",
         OPTION_PATH(ClockOptions, request.baseline_path)},
        {"--emit", "DIR", "write the proposed kernel_paths.tcl, crossings.sdc and empty.cl",
         OPTION_PATH(ClockOptions, emit_directory)},
        {},
    }};

static bool emit_scripts(Call *call, const char *directory, const ClockDiagnosis *diagnosis)
{
    const char *kernel = diagnosis->empty_kernel;
    const TextFile files[] = {
        {"kernel_paths.tcl", diagnosis->paths_script},
        {"crossings.sdc", diagnosis->sdc},
        {"empty.cl", kernel ? arena_printf(call->arena, "%s\n", kernel) : NULL},
        {0},
    };
    return emit_files(call, directory, files, false, "");
}

static ExitStatus run_clock(Call *call)
{
    ClockOptions arguments = {0};
    const CommandLine *line = call_parse(call, &arguments);
    if (!line)
        return EXIT_USAGE;
    if (line->operand_count == 0)
        return call_fail_usage(call, "name a build directory, a timing report or an .aocx");
    arguments.request.paths = line->operands;
    arguments.request.path_count = line->operand_count;
    const ClockDiagnosis *diagnosis = clock_diagnose(call->arena, &arguments.request, call->diags);
    if (!diagnosis ||
        (arguments.emit_directory && !emit_scripts(call, arguments.emit_directory, diagnosis)))
        return EXIT_BAD_INPUT;
    call->html_json = call->html_path ? render_clock_json(diagnosis, call->diags) : NULL;
    call->output = call->json ? render_clock_json(diagnosis, call->diags)
                              : render_clock_text(diagnosis, call->diags, call->colour);
    return diag_has_errors(call->diags) ? EXIT_BAD_INPUT
           : diagnosis->margin_mhz < 0  ? EXIT_DESIGN_FAILED
                                        : EXIT_DONE;
}

const Command clock_command = {
    .name = "clock",
    .operands = "PATH...",
    .summary = "Why is fmax low: kernel or BSP?",
    .description =
        "Usage: stallcast clock PATH... [OPTIONS]\n"
        "\n"
        "Reports how the kernel clock of a finished build was set, and where its critical path\n"
        "lies: in the kernel, the generated interconnect, the BSP or a clock crossing. A PATH is\n"
        "aoc's build directory, a Quartus timing report, summary or log, or an .aocx.\n",
    .syntax = {.groups = {&clock_options, &html_options}},
    .epilogue = "Example:\n"
                "  stallcast clock examples/clock/crossing --need-mhz 125\n",
    .run = run_clock,
};
