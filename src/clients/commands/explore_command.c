/* `stallcast explore`. */
#include <string.h>

#include "clients/commands/job_options.h"
#include "tools/explore/exploration_render.h"
#include "tools/explore/explore.h"

constexpr int DEFAULT_RECOMMENDATIONS = 3;
constexpr int DEFAULT_BUDGET = 2000;
constexpr int DEFAULT_TIMEOUT_S = 300;
constexpr int MAX_PARAMETERS = 64;
constexpr int MAX_VALUES = 10000;

typedef struct {
    ServiceOptions service; /* First, for job_options.h. */
    ExploreRequest request;
    ExploredSource *source; /* The source whose arguments are being parsed. */
} ExploreArguments;

static ExploredSource *get_source(const CommandLine *line)
{
    return ((ExploreArguments *)line->target)->source;
}

/* Commas within brackets belong to a value. */
static size_t measure_value(const char *text)
{
    size_t bytes = 0;
    for (int depth = 0; text[bytes] && (text[bytes] != ',' || depth > 0); bytes++)
        depth += !!strchr("([{", text[bytes]) - !!strchr(")]}", text[bytes]);
    return bytes;
}

static bool add_values(const CommandLine *line, const char *text, GPtrArray *values)
{
    if (g_regex_match_simple("^[0-9]+ *- *[0-9]+$", text, G_REGEX_RAW, 0))
        return option_fail(line, "takes a range as 1..8 and a difference in brackets, not '%s'",
                           text);
    if (g_regex_match_simple("^0[0-9]+$", text, G_REGEX_RAW, 0))
        return option_fail(line,
                           "cannot take '%s', which C reads as octal; write numbers without "
                           "leading zeros or thousands separators",
                           text);
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    gint64 first = 0, last = 0;
    bool is_range = g_strv_length(ends) == 2;
    if (is_range &&
        (!g_ascii_string_to_signed(g_strstrip(ends[0]), 10, G_MININT32, G_MAXINT32, &first, NULL) ||
         !g_ascii_string_to_signed(g_strstrip(ends[1]), 10, first, G_MAXINT32, &last, NULL)))
        return option_fail(line, "takes a range as two rising integers, such as 1..8, not '%s'",
                           text);
    for (gint64 number = first; number <= last; number++) {
        const char *value =
            is_range ? arena_printf(line->arena, "%" G_GINT64_FORMAT, number) : text;
        if (!g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL))
            g_ptr_array_add(values, (char *)value);
        if (values->len > MAX_VALUES)
            return option_fail(line, "takes at most %d values", MAX_VALUES);
    }
    return true;
}

static bool add_parameter(CommandLine *line, const char *text)
{
    Arena *arena = line->arena;
    if (!g_regex_match_simple("^ *[A-Za-z_][A-Za-z0-9_]* *=[^\r\n]*$", text,
                              G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return option_fail(line, "takes MACRO=VALUE,VALUE,... such as SIMD=1,2,4, not '%s'", text);
    const char *name = g_strstrip(arena_printf(arena, "%.*s", (int)strcspn(text, "="), text));
    GPtrArray *values = arena_new_list(arena);
    for (const char *at = text + strcspn(text, "="); *at;) {
        size_t bytes = measure_value(++at);
        const char *value = g_strstrip(arena_printf(arena, "%.*s", (int)bytes, at));
        if (!*value)
            return option_fail(
                line, "%s has an empty value; write the values without spaces, as in %s=1,2,4",
                name, name);
        if (!add_values(line, value, values))
            return false;
        at += bytes;
    }
    /* The last list for a name wins, so that a command line can override an @FILE. */
    ExploredSource *source = get_source(line);
    size_t k = 0;
    while (k < source->parameter_count && !g_str_equal(source->parameters[k].name, name))
        k++;
    if (k == MAX_PARAMETERS)
        return option_fail(line, "can be given for at most %d macros", MAX_PARAMETERS);
    if (k == source->parameter_count)
        source->parameters = option_grow_array(arena, source->parameters, source->parameter_count++,
                                               sizeof(DesignParameter));
    ((DesignParameter *)source->parameters)[k] =
        (DesignParameter){.kind = PARAMETER_MACRO,
                          .name = name,
                          .values = (const char *const *)values->pdata,
                          .value_count = values->len};
    return true;
}

static bool add_condition(CommandLine *line, const char *text)
{
    static const char chained_comparison[] =
        "(?<![<>])[<>]=?[^<>&|?:()=]+[<>](?![<>])|==[^<>&|?:()=]+==";
    if (g_regex_match_simple(chained_comparison, text, G_REGEX_RAW, 0))
        return option_fail(line,
                           "'%s' chains comparisons, so it would compare 0 or 1 with the last "
                           "operand; join them with &&, as in '1<V && V<8'",
                           text);
    ExploredSource *source = get_source(line);
    option_append_text(line->arena, &source->conditions, &source->condition_count, text);
    return true;
}

static bool add_output_parameter(CommandLine *line, const char *name)
{
    ExploredSource *source = get_source(line);
    option_append_text(line->arena, &source->output_parameters, &source->output_parameter_count,
                       name);
    return true;
}

static bool set_sampling(CommandLine *line, const char *)
{
    ExploreRequest *request = &((ExploreArguments *)line->target)->request;
    request->only_samples = g_str_equal(line->option_name, "--sample");
    request->never_samples = !request->only_samples;
    return true;
}

/* parse_sources splits the arguments at each valid --versus. */
static bool reject_versus(CommandLine *line, const char *)
{
    return option_fail(line, "must stand alone, between two sources");
}

static bool reject_report(CommandLine *line, const char *)
{
    return option_fail(line, "is for one compiled design, and explore builds others");
}

static const OptionGroup design_options = {
    .title = "Designs (these apply to the source between the same --versus options)",
    .options = (const Option[]){
        {"--vary", "MACRO=1,2,4",
         "the values of a macro, or a range such as 1..8; launch sizes may use the macro",
         .set = add_parameter},
        {"--where", "EXPR", "keep only the designs that satisfy EXPR, such as 'TX*TY<=256'",
         .set = add_condition},
        {"--expect",
         .help = "the reference file for buffer NAME, in place of the least parallel design"},
        {"--tolerance",
         .help =
             "the accepted relative error (default: 0 for --expect and integers, 1e-5 for float)"},
        {"--changes-output", "MACRO", "compare only designs that have the same value of MACRO",
         .set = add_output_parameter},
        {"--versus", NULL, "start another source, with its own flags, launch and design parameters",
         .set = reject_versus, .syntax = VALUE_OPTIONAL},
        {"--from-report", .set = reject_report, .syntax = VALUE_OPTIONAL},
        {},
    }};

static const OptionGroup search_options = {
    .title = "Sweep",
    .options = (const Option[]){
        {"--top", "N", "the number of designs to recommend (default 3)",
         OPTION_FIELD(ExploreArguments, request.exploration.max_recommendations), .min = 1,
         .max = 1000},
        {"--budget", "N", "the maximum number of designs for each source (default 2000)",
         OPTION_FIELD(ExploreArguments, request.budget), .min = 1, .max = 100000},
        {"--no-sample", NULL, "time every design in full", .set = set_sampling},
        {"--sample", NULL, "sample even the recommended designs", .set = set_sampling},
        {"--design-limit-s", "N", "CPU timeout for each design, in seconds (default 300)",
         OPTION_FIELD(ExploreArguments, service.cpu_timeout_s), .min = 1, .max = 1e6},
        {},
    }};

static bool check_output_parameters(const ExploredSource *source, Diagnostics *diags)
{
    for (size_t i = 0; i < source->output_parameter_count; i++) {
        bool is_varied = false;
        for (size_t k = 0; k < source->parameter_count; k++)
            is_varied |= g_str_equal(source->parameters[k].name, source->output_parameters[i]);
        if (!is_varied)
            return diag_fail(diags, NO_LOCATION,
                             "--changes-output takes one macro that --vary sets for the same "
                             "source, not '%s'",
                             source->output_parameters[i]);
    }
    return true;
}

/* A board or a clock that is given with one source holds for those that are given none. */
static void share_board(ExploredSource *sources, size_t count)
{
    const char *board = NULL;
    double clock_mhz = 0;
    FOR_EACH (source, sources, count) {
        board = !board && source->request.names_board ? source->request.board : board;
        clock_mhz = clock_mhz > 0 ? clock_mhz : source->request.run.clock_mhz;
    }
    FOR_EACH (source, sources, count) {
        SimulationRequest *request = &source->request;
        request->board = board && !request->names_board ? board : request->board;
        request->names_board = board;
        request->run.clock_mhz = request->run.clock_mhz > 0 ? request->run.clock_mhz : clock_mhz;
    }
}

static bool parse_sources(Call *call, ExploreArguments *arguments)
{
    size_t argument_count = call->arguments.count, count = 0;
    ExploredSource *sources = ARENA_ARRAY(call->arena, ExploredSource, argument_count + 1);
    for (size_t start = 0, end = 0; end <= argument_count; end++) {
        if (end < argument_count && !g_str_equal(call->arguments.items[end].text, "--versus"))
            continue;
        arguments->source = &sources[count++];
        const CommandLine *line = call_parse_range(call, start, end - start, arguments);
        if (!line || !check_output_parameters(arguments->source, call->diags))
            return false;
        arguments->source->request = line->request;
        job_options_note_outputs(call, &line->request);
        start = end + 1;
    }
    share_board(sources, count);
    arguments->request.exploration.sources = sources;
    arguments->request.exploration.source_count = count;
    return true;
}

/* Reports an unreadable source once, rather than for every design. */
static bool check_sources(const Exploration *exploration, Diagnostics *diags)
{
    FOR_EACH (source, exploration->sources, exploration->source_count)
        FOR_EACH (path, source->request.build.source_paths, source->request.build.source_count)
            g_bytes_unref(file_read(*path, diags));
    return !diag_has_errors(diags);
}

static ExitStatus write_results(Call *call, const EvaluationService *service,
                                const Exploration *exploration)
{
    g_autofree char *json = exploration_render_json(exploration, call->diags);
    g_autofree char *csv = exploration_render_csv(exploration);
    call->html_json = call->html_path ? g_strdup(json) : NULL;
    call->output = call->json ? g_strdup(json)
                              : exploration_render_text(exploration, call->diags, call->colour);
    service_report_reuse(service, call->diags);
    if (!service_write_summary(service, OUTPUT_DESIGN_TABLE, csv, call->diags) ||
        !service_write_summary(service, OUTPUT_RESULT, json, call->diags) ||
        diag_has_errors(call->diags))
        return EXIT_BAD_INPUT;
    return exploration->recommendation_count > 0 ? EXIT_DONE : EXIT_DESIGN_FAILED;
}

static ExitStatus run_explore(Call *call)
{
    Progress progress = progress_start(call);
    ExploreArguments arguments = {
        .service = {.cpu_timeout_s = DEFAULT_TIMEOUT_S,
                    .timeout_option = "--design-limit-s",
                    .progress = progress_show_designs,
                    .progress_context = &progress},
        .request = {.exploration.max_recommendations = DEFAULT_RECOMMENDATIONS,
                    .budget = DEFAULT_BUDGET}};
    ExploreRequest *request = &arguments.request;
    if (!parse_sources(call, &arguments))
        return EXIT_USAGE;
    ExitStatus status = EXIT_BAD_INPUT;
    if (check_sources(&request->exploration, call->diags))
        request->service = job_options_open_service(call, &arguments.service, &status);
    if (!request->service)
        return status;
    bool is_explored = explore_designs(call->arena, request, call->diags);
    progress_end(&progress);
    return is_explored ? write_results(call, request->service, &request->exploration)
                       : EXIT_BAD_INPUT;
}

const Command explore_command = {
    .name = "explore",
    .operands = "K.cl LAUNCH",
    .summary = "Which design is worth compiling?",
    .description =
        "Usage: stallcast explore K.cl LAUNCH [OPTIONS] [--versus OTHER.cl LAUNCH]...\n"
        "\n"
        "Ranks designs by their time at their predicted fmax, and recommends those worth "
        "compiling.\n"
        "Without --vary it varies the work-group size, SIMD width and compute units or, for a "
        "single\n"
        "work-item kernel, unroll factors. The build line and the launch are those of `sim`.\n"
        "Each recommended design is executed in full, and its output must match that of the least\n"
        "parallel design with the same inputs.\n",
    .syntax = {{&design_options, &search_options, &job_options, &sweep_options, &html_options},
               .shared = SHARED_ALL},
    .epilogue = "Exit status 3 means that no design can be recommended.\n"
                "\n"
                "Examples:\n"
                "  stallcast explore @examples/sobel_ndrange.args --versus "
                "@examples/sobel_line_buffer.args\n"
                "  stallcast explore @examples/sobel_tiled.args --vary BLOCKDIM_X=8,16,32 --vary "
                "SIMD_X=1,2,4\n",
    .run = run_explore,
};
