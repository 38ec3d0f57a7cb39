#include "clients/commands/job_options.h"

constexpr uint32_t MAX_LOCAL_JOBS = 512;

static bool add_sbatch_options(CommandLine *line, const char *value)
{
    ServiceOptions *options = line->target;
    options->uses_slurm |= g_str_equal(line->option_name, "--slurm");
    g_auto(GStrv) arguments = NULL;
    if (!value || !*value)
        return true;
    if (!g_shell_parse_argv(value, NULL, &arguments, NULL) || arguments[0][0] != '-')
        return option_fail(line, "takes options of sbatch, such as '--time=30', not '%s'", value);
    for (char **argument = arguments; *argument; argument++) {
        if (g_regex_match_simple("^(-a|--(array|wrap|wait)(=|$)|-W$)", *argument, 0, 0))
            return option_fail(
                line,
                "cannot take %s, since stallcast submits the array and waits for it; "
                "--jobs limits its tasks",
                *argument);
        if (g_str_has_prefix(*argument, "--test"))
            return option_fail(line, "cannot take %s, with which sbatch submits no job", *argument);
        option_append_text(line->arena, &options->sbatch_options, &options->sbatch_option_count,
                           arena_strdup(line->arena, *argument));
    }
    return true;
}

const OptionGroup job_options = {
    .options = (const Option[]){
        {"--jobs", "N", "the number of worker processes (default: one for each CPU)",
         OPTION_FIELD(ServiceOptions, max_jobs), .min = 1, .max = 100000},
        {},
    }};

const OptionGroup sweep_options = {
    .options = (const Option[]){
        {"--out", "DIR", "store the results in this sweep directory, and resume from it",
         OPTION_PATH(ServiceOptions, directory)},
        {"--slurm", NULL,
         "run as Slurm job arrays of at most --jobs tasks (default 64); the nodes must share --out",
         .set = add_sbatch_options, .syntax = VALUE_OPTIONAL},
        {"--sbatch", "'OPTIONS'", "options for sbatch, such as '--partition=short --time=30'",
         .set = add_sbatch_options},
        {},
    }};

static bool check_usage(const ServiceOptions *options, Diagnostics *diags)
{
    if (options->uses_slurm)
        return options->directory ||
               diag_fail(diags, NO_LOCATION,
                         "--slurm needs --out DIR, a directory that the nodes share");
    if (options->sbatch_option_count > 0)
        return diag_fail(diags, NO_LOCATION, "--sbatch needs --slurm");
    return options->max_jobs <= MAX_LOCAL_JOBS ||
           diag_fail(diags, NO_LOCATION, "--jobs takes at most %u without --slurm", MAX_LOCAL_JOBS);
}

static void print_pending_job(void *context, const char *job_id, const char *reason)
{
    const Progress *progress = context;
    if (progress->stream)
        fprintf(progress->stream, "stallcast: Slurm job %s is pending (%s)\n", job_id, reason);
}

EvaluationService *job_options_open_service(const Call *call, ServiceOptions *options,
                                            ExitStatus *status)
{
    bool is_valid = check_usage(options, call->diags);
    *status = is_valid ? EXIT_BAD_INPUT : EXIT_USAGE;
    options->start_stage = progress_start_stage;
    options->report_pending = print_pending_job;
    return is_valid ? service_new(call->arena, options, call->diags) : NULL;
}

void job_options_note_outputs(const Call *call, const SimulationRequest *request)
{
    if (workload_has_outputs(&request->workload))
        diag_add(call->diags, DIAG_NOTE, NO_LOCATION, "--dump and --io-out have no effect here");
}
