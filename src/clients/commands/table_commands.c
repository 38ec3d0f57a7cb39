/* `stallcast validate` and `stallcast calibrate`, which read a table of measurements. */
#include <fnmatch.h>
#include <math.h>

#include "clients/commands/job_options.h"
#include "runtime/board_open.h"
#include "tools/validate/calibrate.h"
#include "tools/validate/choose.h"
#include "tools/validate/fitted_board.h"
#include "tools/validate/validate.h"
#include "tools/validate/validation_render.h"

#define TABLE_DESCRIPTION                                                                        \
    "Each row is a design. time_ms is its time on the board, with launch overhead;\n"            \
    "fmax_mhz, alms, ram_blocks and dsp_blocks are optional. Any other column is a macro, and\n" \
    "{COLUMN} in an option or in the source's path is the row's value. The other options are\n"  \
    "those of `sim`. A cell `n/a` is empty, TRUE is 1, and a warning names unused columns.\n"

constexpr uint32_t DEFAULT_TIMEOUT_S = 600;

/* The values of these commands' options, and what is derived from them. */
typedef struct {
    ServiceOptions service; /* First, for job_options.h. */
    const Call *call;
    const char *table_path, *output_path;
    const CsvTableRow *row; /* The row whose cells are substituted, or NULL. */
    Choice choice;
    Predictor predictor;
    FitOptions fit;
    Progress progress;
    Rows rows;
    const SimulationRequest *request; /* The first row's request. */
    const Board *board;
} ValidationContext;

/* The name of an .aocx, .aoco or .aocr is from a pasted build line. */
static bool set_output(CommandLine *line, const char *value)
{
    if (fnmatch("*.aoc?", value, 0) == 0)
        diag_add(line->diags, DIAG_NOTE, NO_LOCATION, "-o %s has no effect here", value);
    else
        ((ValidationContext *)line->target)->output_path = option_resolve_path(line, value);
    return true;
}

static bool set_fit(CommandLine *line, const char *value)
{
    const char *keys[PARAMETER_COUNT + 1] = {0};
    g_auto(GStrv) names = g_strsplit(value, ",", 0);
    for (ParameterId id = 0; id < PARAMETER_COUNT; id++) {
        keys[id] = parameters[id].key;
        ((ValidationContext *)line->target)->fit.may_change[id] =
            g_strv_contains((const char *const *)names, keys[id]);
    }
    g_autofree char *list = g_strjoinv(", ", (char **)keys);
    for (char **name = names; *name; name++)
        if (!g_strv_contains(keys, *name))
            return option_fail(line, "takes some of %s, not '%s'", list, *name);
    return true;
}

static const OptionGroup row_options = {
    .title = "Row selection",
    .options = (const Option[]){
        {"--where", "EXPR", "the rows that satisfy EXPR, such as 'VEC>=4 && !NDR'",
         OPTION_FIELD(ValidationContext, choice.where)},
        {"--every", "N", "of those, the first and then every Nth",
         OPTION_FIELD(ValidationContext, choice.every), .min = 1, .max = 1e9},
        {"--pick", "N", "of those, a random sample of N",
         OPTION_FIELD(ValidationContext, choice.sample_size), .min = 1, .max = 1e9},
        {"--pick-seed", "S", "the seed of that sample (default 1)",
         OPTION_FIELD(ValidationContext, choice.seed), .max = 4e9},
        {},
    }};

static const OptionGroup prediction_options = {
    .title = "Prediction",
    .options = (const Option[]){
        {"--no-sample", NULL, "time long runs in full",
         OPTION_FIELD(ValidationContext, predictor.times_in_full)},
        {"--predict-clock", NULL, "use the predicted fmax even if the table has fmax_mhz",
         OPTION_FIELD(ValidationContext, predictor.predicts_clock)},
        {"--launch-overhead-ms", "T", "the overhead of a launch, in place of the board's value",
         OPTION_FIELD(ValidationContext, predictor.launch_overhead_ms), .max = 1000},
        {"--row-limit-s", "N", "CPU timeout for each row, in seconds (default 600)",
         OPTION_FIELD(ValidationContext, service.cpu_timeout_s), .min = 1, .max = 1e6},
        {},
    }};

static const OptionGroup validate_options = {
    .options = (const Option[]){
        {"--no-run", NULL, "only build the designs, to compare area and fmax",
         OPTION_FIELD(ValidationContext, predictor.builds_only)},
        {},
    }};

static const OptionGroup fit_options = {
    .title = "Fit",
    .options = (const Option[]){
        {"-o", "FILE", "the board file to write", .set = set_output},
        {"--out", "FILE", .set = set_output},
        {"--fit", "NAME,...",
         "fit only these of launch_overhead_ms, controller_mhz, read_latency_ns, write_ack_ns, "
         "row_change_ns, write_to_read_ns, read_to_write_ns and handover_cycles",
         .set = set_fit},
        {"--fit-rows", "N",
         "the maximum number of training rows (default 24), chosen by --pick-seed",
         OPTION_FIELD(ValidationContext, fit.fit_rows), .min = 2, .max = CALIBRATE_MAX_FIT_ROWS},
        {},
    }};

/* Takes the table's path, and fills in each {COLUMN}. An option with a {COLUMN} is skipped if the
 * cell is empty, or if there is no row yet. A cell is always a value or a path, never an option. */
static bool substitute_cells(CommandLine *line, const char **text)
{
    ValidationContext *context = line->target;
    const Option *option = line->current.option;
    if (line->current.is_shared && !context->row)
        option_append_text(line->arena, &context->predictor.arguments,
                           &context->predictor.argument_count, line->argument.text);
    if (!csv_table_has_placeholder(*text)) {
        if (!option && !context->table_path && !g_str_has_suffix(*text, ".cl")) {
            context->table_path = option_resolve_path(line, *text);
            *text = NULL;
        }
        return true;
    }
    if (!line->current.is_shared)
        return option_fail(line, "is for the whole table, so it takes no {COLUMN}");
    if (!context->row) { /* A source and a launch must exist even while their names are unknown. */
        *text = !option || g_str_equal(option->name, "--kernel") ? *text : NULL;
        return true;
    }
    bool has_empty_cell = false;
    const char *filled = csv_table_fill(line->arena, context->predictor.table, context->row, *text,
                                        &has_empty_cell, line->argument.location, line->diags);
    *text = has_empty_cell ? NULL : filled;
    return filled;
}

static SimulationRequest *make_row_request(const void *data, Arena *arena, const CsvTableRow *row,
                                           Diagnostics *diags)
{
    const ValidationContext *context = data;
    const Call *call = context->call;
    ValidationContext target = {.row = row, .predictor.table = context->predictor.table};
    CommandLine *line = command_line_parse(arena, call->arguments.items, call->arguments.count,
                                           &call->command->syntax, &target, diags);
    return line ? &line->request : NULL;
}

/* Uses the first row whose cells make a valid command line. Invalid rows are reported later. */
static const SimulationRequest *make_first_request(const ValidationContext *context)
{
    const Call *call = context->call;
    for (size_t i = 0; i < context->rows.count; i++) {
        g_autoptr(Arena) scratch = arena_new();
        g_autoptr(Diagnostics) ignored_diags = diag_new();
        if (make_row_request(context, scratch, context->rows.items[i], ignored_diags))
            return make_row_request(context, call->arena, context->rows.items[i], call->diags);
    }
    return make_row_request(context, call->arena, context->rows.items[0], call->diags);
}

static ExitStatus open_context(ValidationContext *context, Call *call)
{
    *context = (ValidationContext){
        .service = {.cpu_timeout_s = DEFAULT_TIMEOUT_S,
                    .timeout_option = "--row-limit-s",
                    .progress = progress_show_rows,
                    .progress_context = &context->progress},
        .call = call,
        .choice.seed = 1,
        .predictor = {.make_request = make_row_request,
                      .context = context,
                      .launch_overhead_ms = NAN},
        .fit.fit_rows = CALIBRATE_FIT_ROWS,
    };
    for (ParameterId id = 0; id < PARAMETER_COUNT; id++)
        context->fit.may_change[id] = true;
    if (!call_parse(call, context))
        return EXIT_USAGE;
    if (!context->table_path)
        return call_fail_usage(call, "name a table of measurements; --help shows an example");
    const CsvTable *table = csv_table_read(call->arena, context->table_path, call->diags);
    context->predictor.table = table;
    context->predictor.row_filter = context->choice.where;
    if (!table || !choose_rows(call->arena, table, context->choice, &context->rows, call->diags))
        return EXIT_BAD_INPUT;
    context->request = make_first_request(context);
    if (!context->request)
        return EXIT_BAD_INPUT;
    job_options_note_outputs(call, context->request);
    context->board = board_open(call->arena, context->request->board, call->diags);
    context->progress = progress_start(call);
    ExitStatus status = EXIT_BAD_INPUT;
    if (context->board)
        context->predictor.service = job_options_open_service(call, &context->service, &status);
    return context->predictor.service ? EXIT_DONE : status;
}

static ExitStatus run_validate(Call *call)
{
    ValidationContext context;
    ExitStatus status = open_context(&context, call);
    if (status != EXIT_DONE)
        return status;
    Validation *validation =
        validate_rows(call->arena, &context.predictor, context.rows, call->diags);
    progress_end(&context.progress);
    if (!validation)
        return EXIT_BAD_INPUT;
    validation->board = context.board;
    validation->clock_from_user = context.request->run.clock_mhz > 0;
    g_autofree char *json = render_validation_json(validation, call->diags);
    call->html_json = call->html_path ? g_strdup(json) : NULL;
    call->output =
        call->json ? g_strdup(json) : render_validation_text(validation, call->diags, call->colour);
    service_report_reuse(context.predictor.service, call->diags);
    if (!service_write_summary(context.predictor.service, OUTPUT_RESULT, json, call->diags))
        return EXIT_BAD_INPUT;
    return validation->failed_count > 0 ? EXIT_DESIGN_FAILED : EXIT_DONE;
}

static bool check_one_board(const ValidationContext *context)
{
    for (size_t i = 0; i < context->rows.count; i++) {
        g_autoptr(Arena) scratch = arena_new();
        g_autoptr(Diagnostics) ignored_diags = diag_new();
        const CsvTableRow *row = context->rows.items[i];
        const SimulationRequest *request = make_row_request(context, scratch, row, ignored_diags);
        if (request && !g_str_equal(request->board, context->request->board))
            return diag_fail(context->call->diags, row->location,
                             "row %u is on %s and an earlier one on %s; a fit is of one board",
                             row->number, request->board, context->request->board);
    }
    return true;
}

static ExitStatus run_calibrate(Call *call)
{
    ValidationContext context;
    ExitStatus status = open_context(&context, call);
    if (status != EXIT_DONE)
        return status;
    const char *path = context.output_path, *start = context.request->board;
    if (!check_one_board(&context) || (path && !fitted_board_check_path(path, start, call->diags)))
        return EXIT_BAD_INPUT;
    context.fit.seed = context.choice.seed;
    /* A stated launch overhead becomes the board's own, and is not fitted. */
    Board *board = arena_copy(call->arena, context.board, 1, sizeof *board);
    if (!isnan(context.predictor.launch_overhead_ms)) {
        board->launch_overhead_ms = context.predictor.launch_overhead_ms;
        context.predictor.launch_overhead_ms = NAN;
        context.fit.may_change[PARAMETER_LAUNCH_OVERHEAD] = false;
    }
    Calibration *calibration = calibrate_board(call->arena, &context.predictor, context.rows, board,
                                               &context.fit, call->diags);
    progress_end(&context.progress);
    if (!calibration)
        return EXIT_BAD_INPUT;
    bool written = !path || fitted_board_write(path, calibration, call->diags);
    calibration->output_path = written ? path : NULL;
    call->output = call->json ? render_calibration_json(calibration, call->diags)
                              : render_calibration_text(calibration, call->diags, call->colour);
    if (!written)
        return EXIT_BAD_INPUT;
    return calibration->failed_count > 0 ? EXIT_DESIGN_FAILED : EXIT_DONE;
}

const Command validate_command = {
    .name = "validate",
    .operands = "TABLE.csv K.cl LAUNCH",
    .summary = "How close is it to my measurements?",
    .description =
        "Usage: stallcast validate TABLE.csv K.cl [OPTIONS]\n"
        "\n"
        "Predicts each row of a table of measurements, and reports the errors of the predictions.\n"
        "\n" TABLE_DESCRIPTION,
    .syntax = {{&row_options, &prediction_options, &validate_options, &job_options, &sweep_options,
                &html_options},
               SHARED_ALL,
               substitute_cells},
    .epilogue = "Exit status 3 means that some rows failed; the others are still reported.\n"
                "\n"
                "Example:\n"
                "  stallcast validate mine.csv examples/vector_add.cl --board p385a --global N "
                "--local 256 \\\n"
                "      --simd {lanes} --arg a=buf:N --arg b=buf:N --arg sum=buf:N\n",
    .run = run_validate,
};

const Command calibrate_command = {
    .name = "calibrate",
    .operands = "TABLE.csv K.cl LAUNCH",
    .summary = "Which board parameters fit them best?",
    .description =
        "Usage: stallcast calibrate TABLE.csv K.cl [OPTIONS] -o FILE\n"
        "\n"
        "Fits timing parameters of --board to at most half of a table's rows, tests them on the\n"
        "held-out rows, and writes a board file.\n"
        "\n" TABLE_DESCRIPTION,
    .syntax = {{&row_options, &prediction_options, &job_options, &fit_options},
               SHARED_ALL,
               substitute_cells},
    .epilogue = "Example:\n"
                "  stallcast calibrate mine.csv @my_kernel.args --board p385a -o my_board.ini\n",
    .run = run_calibrate,
};
