#include "runtime/options/shared_options.h"

#include <string.h>

/* Splits NAME=VALUE. */
static bool parse_setting(const CommandLine *line, const char *text, Setting *setting)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1]) {
        option_fail(line, "takes %s, not '%s'", line->current.option->placeholder, text);
        return false;
    }
    *setting = (Setting){arena_printf(line->arena, "%.*s", (int)(equals - text), text), equals + 1};
    return true;
}

/* The last value for a name wins, so that a command line can override an @FILE. */
static bool store_setting(CommandLine *line, Setting setting)
{
    Settings *settings = line->field;
    size_t index = 0;
    while (index < settings->count && !g_str_equal(settings->items[index].name, setting.name))
        index++;
    if (index == settings->count)
        settings->items =
            option_grow_array(line->arena, settings->items, settings->count++, sizeof setting);
    settings->items[index] = setting;
    return true;
}

static bool add_setting(CommandLine *line, const char *value)
{
    Setting setting;
    return parse_setting(line, value, &setting) && store_setting(line, setting);
}

static bool add_path_setting(CommandLine *line, const char *value)
{
    Setting setting;
    return parse_setting(line, value, &setting) &&
           store_setting(line, (Setting){setting.name, option_resolve_path(line, setting.value)});
}

static bool add_kernel_argument(CommandLine *line, const char *value)
{
    Setting setting;
    if (!parse_setting(line, value, &setting))
        return false;
    if (g_str_has_prefix(setting.value, "file:"))
        setting.value = arena_printf(line->arena, "file:%s",
                                     option_resolve_path(line, setting.value + strlen("file:")));
    return store_setting(line, setting);
}

static bool set_board(CommandLine *line, const char *value)
{
    bool is_path = strpbrk(value, "./") ||
                   (!line->argument.location.file && g_file_test(value, G_FILE_TEST_IS_REGULAR));
    line->request.names_board = true;
    line->request.board = is_path ? option_resolve_path(line, value) : value;
    return true;
}

static bool add_rtl_model(CommandLine *line, const char *value)
{
    BuildOptions *build = &line->request.build;
    option_append_text(line->arena, &build->model_paths, &build->model_count,
                       option_resolve_path(line, value));
    return true;
}

static bool add_rtl_latency(CommandLine *line, const char *value)
{
    BuildOptions *build = &line->request.build;
    Setting setting;
    uint64_t cycles;
    if (!parse_setting(line, value, &setting) ||
        !option_parse_integer(line, setting.value, 0, 100000, &cycles))
        return false;
    size_t index = 0;
    while (index < build->latency_count &&
           !g_str_equal(build->latencies[index].function, setting.name))
        index++;
    if (index == build->latency_count)
        build->latencies = option_grow_array(line->arena, build->latencies, build->latency_count++,
                                             sizeof(LibraryLatency));
    ((LibraryLatency *)build->latencies)[index] = (LibraryLatency){setting.name, (uint32_t)cycles};
    return true;
}

static bool add_flipped_rule(CommandLine *line, const char *value)
{
    BuildOptions *build = &line->request.build;
    option_append_text(line->arena, &build->flipped_rules, &build->flipped_rule_count, value);
    return true;
}

/* There is always a launch, which the first --kernel only names. */
static bool add_launch(CommandLine *line, const char *kernel)
{
    Workload *workload = &line->request.workload;
    if (workload->launches[workload->launch_count - 1].kernel || line->is_then_pending)
        workload->launches = option_grow_array(line->arena, workload->launches,
                                               workload->launch_count++, sizeof(WorkloadLaunch));
    workload->launches[workload->launch_count - 1].kernel = kernel;
    workload->launches[workload->launch_count - 1].after_earlier = line->is_then_pending;
    line->is_then_pending = false;
    return true;
}

static bool add_dependency(CommandLine *line, const char *value)
{
    WorkloadLaunch *launch = line->field;
    option_append_text(line->arena, &launch->after, &launch->after_count, value);
    return true;
}

static bool add_expectation(CommandLine *line, const char *value)
{
    line->request.run.needs_values = true;
    return add_path_setting(line, value);
}

static bool set_tolerance(CommandLine *line, const char *value)
{
    line->request.workload.has_tolerance = true;
    return option_set_real(line, value);
}

/* Parses ID=VALUE. Returns the entry for the I/O channel ID, and leaves VALUE in `*value`. */
static WorkloadIo *parse_io_setting(CommandLine *line, const char **value)
{
    Setting setting;
    if (!parse_setting(line, *value, &setting))
        return NULL;
    *value = setting.value;
    Workload *workload = &line->request.workload;
    for (size_t i = 0; i < workload->io_count; i++)
        if (g_str_equal(workload->io[i].io_name, setting.name))
            return &workload->io[i];
    workload->io =
        option_grow_array(line->arena, workload->io, workload->io_count, sizeof(WorkloadIo));
    workload->io[workload->io_count].io_name = setting.name;
    return &workload->io[workload->io_count++];
}

static bool set_io_input(CommandLine *line, const char *value)
{
    WorkloadIo *io = parse_io_setting(line, &value);
    if (!io)
        return false;
    io->generated = g_str_has_prefix(value, "buf:") ? value + strlen("buf:") : NULL;
    io->input_path = io->generated ? NULL : option_resolve_path(line, value);
    return true;
}

static bool set_io_output(CommandLine *line, const char *value)
{
    WorkloadIo *io = parse_io_setting(line, &value);
    if (io)
        io->output_path = option_resolve_path(line, value);
    return io;
}

static bool set_io_loop(CommandLine *line, const char *value)
{
    WorkloadIo *io = parse_io_setting(line, &value);
    if (io)
        io->loops_to = value;
    return io;
}

/* Option.offset is that of a rate in WorkloadIo. */
static bool set_io_rate(CommandLine *line, const char *value)
{
    WorkloadIo *io = parse_io_setting(line, &value);
    return io &&
           option_parse_rate(line, value, G_STRUCT_MEMBER_P(io, line->current.option->offset));
}

static bool set_check(CommandLine *line, const char *)
{
    line->request.build.check_assertions = g_str_equal(line->option_name, "--check");
    return true;
}

static bool set_advice(CommandLine *line, const char *value)
{
    line->advice = value;
    return g_strv_contains((const char *const[]){"top", "all", "none", NULL}, value) ||
           option_fail(line, "takes top, all or none, not '%s'", value);
}

/* --json and --help also apply to a wrong command line, so the caller looks for them first. */
static bool ignore_option(CommandLine *, const char *)
{
    return true;
}

#define REQUEST_FIELD(member) OPTION_FIELD(CommandLine, request.member)
#define LAUNCH_FIELD(member) OPTION_FIELD(WorkloadLaunch, member)

static const Option build_table[] = {
    {"--board", "NAME|FILE", "see `stallcast boards` (default a10gx)", .set = set_board,
     .is_for_driver = true},
    {"--clock-mhz", "F", "the kernel clock (default: the predicted fmax)",
     REQUEST_FIELD(run.clock_mhz), .min = 1, .max = 10000, .is_for_driver = true},
    {"--from-report", "DIR", "take II, latencies, LSU types and fmax from aoc's report",
     OPTION_PATH(CommandLine, request.report_path)},
    {"--rtl-model", "FILE.cl", "OpenCL C bodies for the functions of an RTL library",
     .set = add_rtl_model, .is_for_driver = true},
    {"--rtl-latency", "FUNCTION=CYCLES", "the latency of an RTL library function",
     .set = add_rtl_latency, .is_for_driver = true},
    {"--aoc-version", "V",
     "the version of aoc to model, such as 16.1 (default: the report's, else the board's typical "
     "version)",
     REQUEST_FIELD(build.aoc_version), .is_for_driver = true},
    {"--flip-rule", "NAME[@FILE:LINE]",
     "use the alternative of a compiler rule, everywhere or at one source line",
     .set = add_flipped_rule, .is_for_driver = true},
    {"--dump-ir", "STAGE", "print the LLVM IR after STAGE on standard error",
     REQUEST_FIELD(build.dump_ir_stage)},
    {"--dump-schedule", NULL, "print the cycle of each operator on standard error",
     REQUEST_FIELD(build.dump_schedule)},
    {},
};

static const Option launch_table[] = {
    {"--kernel", "NAME", "kernels run concurrently; optional if the source has only one",
     .set = add_launch},
    {"--global", "X[,Y[,Z]]", "the NDRange; without it, a single work-item task",
     LAUNCH_FIELD(global)},
    {"--local", "X[,Y[,Z]]", "the work-group size", LAUNCH_FIELD(local)},
    {"--offset", "X[,Y[,Z]]", "the offset of the global ids", LAUNCH_FIELD(offset)},
    {"--repeat-task", NULL, "run a single work-item kernel once for each item of --global",
     LAUNCH_FIELD(repeats_task)},
    {"--after", "KERNEL[#N]", "start when that earlier launch has finished", .set = add_dependency},
    {"--simd", "N", "set num_simd_work_items", LAUNCH_FIELD(simd)},
    {"--units", "N", "set num_compute_units", LAUNCH_FIELD(units)},
    {"--arg", "NAME=VALUE",
     "a scalar, a vector such as 1,2,3,4, or one of:\n"
     "buf:COUNT[:FILL]  a buffer: zero (default), iota, random or a number\n"
     "file:PATH         a buffer from a raw, .npy, .csv or .txt file\n"
     "same:KERNEL.ARG   another launch's buffer\n"
     "local:BYTES       local memory\n"
     "null              a null pointer",
     OPTION_SETTER(add_kernel_argument, WorkloadLaunch, args)},
    {"--bank", "NAME=N", "place a buffer in bank N, from 1",
     OPTION_SETTER(add_setting, WorkloadLaunch, banks)},
    {"--pad", "NAME=BYTES", "time a buffer as if it began BYTES past an aligned address",
     OPTION_SETTER(add_setting, WorkloadLaunch, pads)},
    {"--dump", "NAME=PATH", "write a buffer after the run: raw, .npy, .csv or .txt",
     OPTION_SETTER(add_path_setting, WorkloadLaunch, dumps)},
    {"--expect", "NAME=PATH", "compare a buffer with a reference after the run",
     OPTION_SETTER(add_expectation, WorkloadLaunch, expects)},
    {},
};

static const Option simulation_table[] = {
    {"--then", NULL, "later kernels start when the earlier ones have finished",
     OPTION_FIELD(CommandLine, is_then_pending)},
    {"--io-in", "ID=PATH", "the input of the channel with io(\"ID\"); or ID=buf:COUNT[:FILL]",
     .set = set_io_input, .is_for_driver = true},
    {"--io-out", "ID=PATH", "the output file of I/O channel ID (default: count and discard)",
     .set = set_io_output, .is_for_driver = true},
    {"--io-rate", "ID=WORDS_PER_S", "the link rate of I/O channel ID, such as 156.25M",
     OPTION_SETTER(set_io_rate, WorkloadIo, words_per_s), .is_for_driver = true},
    {"--io-loop", "OUTPUT_ID=INPUT_ID", "loop an output back to an input", .set = set_io_loop,
     .is_for_driver = true},
    {"--need-rate", "ID=WORDS_PER_S", "ID is a real-time source or sink with no backpressure",
     OPTION_SETTER(set_io_rate, WorkloadIo, need_per_s), .is_for_driver = true},
    {"--tolerance", "X", "the relative error that --expect accepts (default: 0)",
     OPTION_SETTER(set_tolerance, CommandLine, request.workload.tolerance), .max = 1e6},
    {"--size-channels", NULL, "find the smallest channel depths within 1% of the best time",
     OPTION_FIELD(CommandLine, size_channels)},
    {"--measured-ms", "T", "the time on your board, to compare with the prediction",
     OPTION_FIELD(CommandLine, measured_ms), .min = 1e-6, .max = 1e12},
    {"--max-cycles", "N", "stop after N cycles, such as 1e9", REQUEST_FIELD(run.max_cycles),
     .min = 1, .max = 1e18, .is_for_driver = true},
    {"--sample", NULL, "simulate intervals of a long run, and extrapolate",
     REQUEST_FIELD(run.sample)},
    {"--allow-stray-reads", NULL, "an out-of-bounds read gives 0 and a warning, not a fault",
     REQUEST_FIELD(build.allow_out_of_bounds_reads), .is_for_driver = true},
    {"--check", .set = set_check, .is_for_driver = true},
    {"--no-check", NULL, "skip the checks of ivdep, restrict and data races", .set = set_check,
     .is_for_driver = true},
    {"--advice", "top|all|none", "which design changes to simulate and advise (default: top)",
     .set = set_advice},
    {"--no-ideal", NULL, "skip the second run, with an ideal memory, and the advice",
     REQUEST_FIELD(skip_ideal), .is_for_driver = true},
    {"--stepper", NULL, "use the reference engine: slower, with the same result",
     REQUEST_FIELD(run.use_reference_engine), .is_for_driver = true},
    {},
};

static const Option output_table[] = {
    {"--json", NULL, "print one JSON object in place of the text", .set = ignore_option},
    {"--help", .set = ignore_option},
    {},
};

const OptionGroup build_options = {"Building the design", build_table,
                                   .target = TARGET_COMMAND_LINE};
const OptionGroup launch_options = {
    "A launch (these apply to the last --kernel)", launch_table,
    "Sizes, counts and integers may be expressions over the macros: --global WIDTH/VEC,HEIGHT\n",
    TARGET_LAUNCH};
const OptionGroup simulation_options = {"The whole run", simulation_table,
                                        .target = TARGET_COMMAND_LINE};
const OptionGroup output_options = {
    .options = output_table,
    .footer = "  @FILE                      the arguments in FILE; its paths are relative to it\n"};
