/* `stallcast estimate`. */
#include <stdckdint.h>
#include <string.h>

#include "clients/commands/call.h"
#include "runtime/board_open.h"
#include "tools/estimate/estimate_render.h"

static const char *find_no_macro(const void *, const char *)
{
    return NULL;
}

/* An integer expression, or a number such as 1e9. */
static bool parse_count(const CommandLine *line, const char *text, int64_t min, uint64_t *count)
{
    int64_t value;
    g_autofree char *error = NULL;
    if (!expr_evaluate(text, (Macros){find_no_macro, NULL}, &value, &error) || value < min)
        return option_parse_integer(line, text, (double)min, 1e18, count);
    *count = (uint64_t)value;
    return true;
}

static bool add_trip_count(CommandLine *line, const char *value)
{
    EstimateRequest *request = line->target;
    const char *equals = strrchr(value, '=');
    if (!equals || equals == value)
        return option_fail(line, "takes LOOP=N, such as k.B2=1024 or k.cl:12=1024, not '%s'",
                           value);
    EstimateTripCount *list =
        option_grow_array(line->arena, request->trip_counts, request->loop_count, sizeof *list);
    EstimateTripCount *entry = &list[request->loop_count++];
    request->trip_counts = list;
    entry->loop = arena_printf(line->arena, "%.*s", (int)(equals - value), value);
    return parse_count(line, equals + 1, 0, &entry->trip_count);
}

static bool parse_item_count(CommandLine *line, const char *option, const char *text,
                             uint64_t *items)
{
    if (!text)
        return true;
    g_auto(GStrv) sizes = g_strsplit(text, ",", -1);
    line->option_name = option;
    *items = 1;
    for (size_t i = 0; sizes[i]; i++) {
        uint64_t size;
        if (!parse_count(line, sizes[i], 1, &size))
            return false;
        if (i >= 3 || ckd_mul(items, *items, size))
            return option_fail(line, "takes up to three sizes whose product fits 64 bits");
    }
    return true;
}

static bool parse_launches(CommandLine *line, EstimateRequest *request)
{
    const Workload *workload = &line->request.workload;
    EstimateLaunch *launches = ARENA_ARRAY(line->arena, EstimateLaunch, workload->launch_count);
    request->launches = launches;
    request->launch_count = workload->launch_count;
    for (size_t i = 0; i < workload->launch_count; i++) {
        const WorkloadLaunch *given = &workload->launches[i];
        launches[i].kernel = given->kernel;
        if (!parse_item_count(line, "--global", given->global, &launches[i].global_items) ||
            !parse_item_count(line, "--local", given->local, &launches[i].group_items))
            return false;
    }
    return true;
}

static ExitStatus run_estimate(Call *call)
{
    EstimateRequest request = {};
    CommandLine *line = call_parse(call, &request);
    if (!line || !parse_launches(line, &request))
        return EXIT_USAGE;
    if (line->operand_count != 1)
        return call_fail_usage(call, "name one report; --help shows an example");
    if (line->request.names_board)
        request.board = board_open(call->arena, line->request.board, call->diags);
    if (line->request.names_board && !request.board)
        return EXIT_BAD_INPUT;
    request.clock_mhz = line->request.run.clock_mhz;
    const AocReport *report = aoc_report_read(call->arena, line->operands[0], call->diags);
    const Estimate *estimate =
        report ? estimate_report(call->arena, report, &request, call->diags) : NULL;
    if (!estimate)
        return EXIT_BAD_INPUT;
    call->html_json = call->html_path ? estimate_format_json(estimate, call->diags) : NULL;
    call->output = call->json ? estimate_format_json(estimate, call->diags)
                              : estimate_format_text(estimate, call->diags, call->colour);
    return EXIT_DONE;
}

static const OptionGroup estimate_options = {
    .options = (const Option[]){
        {"--trips", "LOOP=N",
         "the trip count per invocation, after unrolling; LOOP is a block's name or FILE:LINE",
         .set = add_trip_count},
        {"--kernel", .help = "run only the named kernels, concurrently (default: all)"},
        {"--global", .help = "the NDRange of the last --kernel"},
        {.name = "--local"},
        {"--board", .help = "for the memory bound (default: the report's)"},
        {"--clock-mhz", .help = "the kernel clock (default: the report's fmax)"},
        {},
    }};

const Command estimate_command = {
    .name = "estimate",
    .operands = "REPORT",
    .summary = "How many cycles, from the vendor's report alone?",
    .description =
        "Usage: stallcast estimate REPORT [OPTIONS]\n"
        "\n"
        "Times a design from the report of aoc, i++ or oneAPI alone. REPORT is a build directory,\n"
        "its reports directory, report.html or a data file. Unknown trip counts give a formula.\n",
    .syntax = {.groups = {&estimate_options, &html_options}},
    .epilogue =
        "Example:\n"
        "  stallcast estimate bin/matmul/reports --trips matmul.cl:12=1024 --trips matmul.B3=64\n",
    .run = run_estimate,
};
