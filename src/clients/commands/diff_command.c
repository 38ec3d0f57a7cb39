/* `stallcast diff`. */
#include <math.h>

#include "clients/commands/call.h"
#include "tools/diff/diff.h"
#include "tools/diff/difference_render.h"

static bool set_limit(CommandLine *line, const char *value)
{
    g_autofree char *number =
        g_strndup(value, strlen(value) - (g_str_has_suffix(value, "%") ? 1 : 0));
    return option_parse_real(line, number, 0, 1e9, line->target);
}

static ExitStatus run_diff(Call *call)
{
    double limit_pct = NAN;
    const CommandLine *line = call_parse(call, &limit_pct);
    if (!line)
        return EXIT_USAGE;
    if (line->operand_count != 2)
        return call_fail_usage(call, "name two results; --help shows an example");
    const Difference *difference =
        diff_results(call->arena, line->operands[0], line->operands[1], limit_pct, call->diags);
    if (!difference)
        return EXIT_BAD_INPUT;
    call->output = call->json ? render_difference_json(difference, call->diags)
                              : render_difference_text(difference, call->colour);
    return difference->is_too_slow ? EXIT_DESIGN_FAILED : EXIT_DONE;
}

static const OptionGroup diff_options = {
    .options = (const Option[]){
        {"--fail-slower", "PCT",
         "exit status 3 if B failed, or its kernels or host are over PCT% slower",
         .set = set_limit},
        {},
    }};

const Command diff_command = {
    .name = "diff",
    .operands = "A.json B.json",
    .summary = "What changed, and why?",
    .description =
        "Usage: stallcast diff A.json B.json [OPTIONS]\n"
        "\n"
        "Reports the changes in time, II, stalls and area from A to B, and why. Each is the JSON\n"
        "of `sim`, `run`, `estimate` or `analyze`. Loops and LSUs are paired even if they moved.\n",
    .syntax = {.groups = {&diff_options}},
    .epilogue = "Example:\n"
                "  stallcast sim @examples/vector_add.args --json > a.json\n"
                "  stallcast sim @examples/vector_add.args --units 2 --json > b.json\n"
                "  stallcast diff a.json b.json --fail-slower 5\n",
    .run = run_diff,
};
