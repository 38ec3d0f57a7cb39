/* `stallcast sim` and `stallcast analyze`. */
#include "clients/commands/outputs.h"
#include "clients/commands/progress.h"
#include "clients/commands/recorders.h"
#include "runtime/data/compare.h"
#include "tools/advise/advice_render.h"
#include "tools/advise/advise.h"
#include "tools/realtime/depths.h"
#include "tools/realtime/realtime.h"

static Report make_report(const Call *call, const Simulation *simulation)
{
    const Built *built = simulation_get_built(simulation);
    return (Report){.design = built->design,
                    .board = built->board,
                    .clock_mhz = built->clock_mhz,
                    .clock_from_user = built->clock_from_user,
                    .clock_from_report = built->clock_from_report,
                    .comparison = built->comparison,
                    .diags = call->diags};
}

/* Fills the parts of `report` that need further runs. */
static void analyze_streams(Report *report, const Call *call, Simulation *simulation,
                            bool size_channels)
{
    report->real_time = realtime_analyze(call->arena, simulation, report->result, call->diags);
    report->deadlock_fix = depths_clear_deadlock(call->arena, simulation, report->result);
    if (size_channels)
        report->channel_sizes = depths_search(call->arena, simulation, report->result);
}

/* Returns whether every buffer of an --expect matches its file. */
static bool compare_outputs(Report *report, const Call *call, const Simulation *simulation,
                            double tolerance)
{
    const BoundWorkload *bound = simulation_get_workload(simulation);
    report->buffer_comparisons = compare_expectations(call->arena, bound, tolerance);
    report->buffer_comparison_count = bound->expectation_count;
    for (size_t i = 0; i < bound->expectation_count; i++)
        if (report->buffer_comparisons[i].mismatch_count > 0)
            return false;
    return true;
}

static AdviceLevel get_advice_level(const CommandLine *line)
{
    /* Advice needs the ideal-memory run, and a changed design is not the one in aoc's report. */
    if (!line->advice)
        return line->request.skip_ideal || line->request.report_path ? ADVICE_NONE : ADVICE_TOP;
    return g_str_equal(line->advice, "top")   ? ADVICE_TOP
           : g_str_equal(line->advice, "all") ? ADVICE_ALL
                                              : ADVICE_NONE;
}

static ExitStatus run_sim(Call *call)
{
    Recorders recorders = {};
    CommandLine *line = call_parse(call, &recorders);
    if (!line)
        return EXIT_USAGE;
    SimulationRequest request = line->request;
    if (request.report_path && get_advice_level(line) != ADVICE_NONE)
        return call_fail_usage(
            call, "--advice changes the design, and --from-report is of this one; give only one");
    Progress progress;
    request.run.progress = call->error_stream ? progress_show : NULL;
    request.run.progress_context = &progress;
    g_autoptr(Simulation) simulation = simulation_new(&request, call->diags);
    const OutputPath outputs[] = {{call->html_path, OUTPUT_HTML},
                                  {recorders.paths[RECORDER_TRACE], OUTPUT_TRACE},
                                  {recorders.paths[RECORDER_VCD], OUTPUT_VCD}};
    if (!simulation ||
        !outputs_check(&request, simulation, call->arguments.files, outputs, G_N_ELEMENTS(outputs),
                       call->diags) ||
        !recorders_start(&recorders, call, simulation))
        return EXIT_BAD_INPUT;

    Report report = make_report(call, simulation);
    report.measured_ms = line->measured_ms;
    progress = progress_start(call);
    report.result = simulation_run(simulation, call->diags);
    bool is_correct = report.result && report.result->status == RUN_OK &&
                      compare_outputs(&report, call, simulation, request.workload.tolerance) &&
                      !result_find_output_violation(report.result);
    if (report.result) {
        analyze_streams(&report, call, simulation, line->size_channels);
        AdviceSubject subject = {&request, simulation, report.result, report.deadlock_fix};
        report.advice = advice_make_section(
            advise_changes(call->arena, subject, get_advice_level(line), call->diags));
    }
    progress_end(&progress);
    if (!report.result)
        return EXIT_BAD_INPUT;
    bool written = simulation_write_outputs(simulation, call->diags);
    written &= recorders_finish(&recorders, call, report.result);
    call->html_json = call->html_path ? render_report_json(&report) : NULL;
    call->output =
        call->json ? render_report_json(&report) : render_run_text(&report, call->colour);
    if (!is_correct)
        return EXIT_DESIGN_FAILED;
    return written ? EXIT_DONE : EXIT_BAD_INPUT;
}

/* Returns the names given with --kernel, NULL-terminated; NULL if there are none. */
static const char *const *list_named_kernels(Arena *arena, const Workload *workload)
{
    const char **names = ARENA_ARRAY(arena, const char *, workload->launch_count + 1);
    for (size_t i = 0; i < workload->launch_count; i++)
        names[i] = workload->launches[i].kernel;
    return names[0] ? names : NULL;
}

static ExitStatus run_analyze(Call *call)
{
    const CommandLine *line = call_parse(call, &(Recorders){});
    if (!line)
        return EXIT_USAGE;
    g_autoptr(Simulation) simulation = simulation_new(&line->request, call->diags);
    if (!simulation)
        return EXIT_BAD_INPUT;
    Report report = make_report(call, simulation);
    report.kernels = list_named_kernels(call->arena, &line->request.workload);
    call->html_json = call->html_path ? render_report_json(&report) : NULL;
    call->output =
        call->json ? render_report_json(&report) : render_design_text(&report, call->colour);
    return EXIT_DONE;
}

const Command sim_command = {
    .name = "sim",
    .operands = "K.cl LAUNCH",
    .summary = "How long does it take, and where do the cycles go?",
    .description = "Usage: stallcast sim K.cl [OPTIONS]\n"
                   "\n"
                   "Simulates kernels, and reports their run time and the causes of stalls.\n",
    .syntax = {{&build_options, &launch_options, &simulation_options, &recorder_options,
                &html_options},
               .shared = SHARED_ALL},
    .epilogue = "Example:\n"
                "  stallcast sim examples/vector_add.cl --board p385a --global 65536 \\\n"
                "      --arg a=buf:65536:iota --arg b=buf:65536:2.5 --arg sum=buf:65536 --dump "
                "sum=sum.npy\n",
    .run = run_sim,
};

static const OptionGroup analyze_options = {
    "Other options", .options = (const Option[]){
                         {"--kernel", .help = "show only the named kernels"},
                         {.name = "--simd"},
                         {.name = "--units"},
                         {"--local", .help = "with --simd, the required work-group size"},
                         {},
                     }};

const Command analyze_command = {
    .name = "analyze",
    .operands = "K.cl",
    .summary = "What hardware does it become?",
    .description =
        "Usage: stallcast analyze K.cl [OPTIONS]\n"
        "\n"
        "Reports the hardware that the kernels become, and why: loops and their II, LSUs, on-chip\n"
        "memories and channels. It needs no launch. The other options of `sim` are accepted, so "
        "that\n"
        "one @FILE serves both commands.\n",
    .syntax = {{&build_options, &analyze_options, &html_options, &recorder_options},
               .shared = SHARED_ALL},
    .epilogue = "Example:\n"
                "  stallcast analyze examples/sobel_line_buffer.cl -DWIDTH=1920 -board=de5net_a7\n",
    .unlisted_group = &recorder_options,
    .run = run_analyze,
};
