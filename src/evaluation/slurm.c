#include "evaluation/slurm.h"

#include <signal.h>
#include <string.h>

#include "base/file.h"

constexpr long MIN_POLL_MS = 100;
constexpr long MAX_POLL_MS = 2000;
/* The controller serves the whole cluster, so squeue runs less often than the poll for results. */
constexpr size_t POLLS_PER_QUERY = 5;
constexpr size_t MAX_FAILED_QUERIES = 30;
/* Consecutive queries that must give a permanent reason before the array is cancelled. */
constexpr size_t BLOCKED_QUERY_COUNT = 3;
/* Polls for results after the array has left the queue, for a file system that lags. */
constexpr size_t FINAL_POLL_COUNT = 5;
constexpr long FINAL_POLL_MS = 200;

/* User input reaches a task as an argument or in a file, never as text of a script. */
static const char script[] = "#!/bin/sh\nexec \"$@\"\n";

typedef struct {
    bool succeeded;
    const char *out, *err;
} CommandOutput;

/* The user's SQUEUE_* and SCANCEL_* variables are filters that could hide our job from those
 * commands, and SBATCH_WAIT would make sbatch block. */
static GStrv make_environment(void)
{
    g_auto(GStrv) inherited = g_get_environ();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **entry = inherited; *entry; entry++)
        if (!g_str_has_prefix(*entry, "SQUEUE_") && !g_str_has_prefix(*entry, "SCANCEL_") &&
            !g_str_has_prefix(*entry, "SBATCH_WAIT="))
            g_strv_builder_add(builder, *entry);
    return g_strv_builder_end(builder);
}

static CommandOutput run_command(Arena *arena, const char *const *argv)
{
    g_auto(GStrv) environment = make_environment();
    char *out = NULL, *err = NULL;
    int status = -1;
    g_autoptr(GError) error = NULL;
    if (!g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err,
                      &status, &error))
        return (CommandOutput){false, "", arena_strdup(arena, error->message)};
    return (CommandOutput){status == 0, arena_adopt(arena, g_strstrip(out), g_free),
                           arena_adopt(arena, g_strstrip(err), g_free)};
}

static size_t parse_setting(const char *text, const char *name, size_t fallback)
{
    const char *at = strstr(text, name);
    if (!at)
        return fallback;
    at += strlen(name);
    return g_ascii_strtoull(at + strspn(at, " ="), NULL, 10);
}

size_t slurm_get_max_array_size(Diagnostics *diags)
{
    g_autoptr(Arena) arena = arena_new();
    CommandOutput config = run_command(arena, (const char *[]){"scontrol", "show", "config", NULL});
    if (!config.succeeded)
        return diag_fail(diags, NO_LOCATION, "--slurm cannot query the cluster with scontrol: %s",
                         config.err);
    /* Indices lie below MaxArraySize, by default 1001 (slurm.conf(5)). */
    size_t indices = parse_setting(config.out, "\nMaxArraySize", 1001);
    size_t tasks = parse_setting(config.out, "max_array_tasks", indices);
    if (MIN(indices, tasks) == 0)
        diag_fail(diags, NO_LOCATION, "this cluster accepts no job arrays: its MaxArraySize is 0");
    return MIN(indices, tasks);
}

/* sbatch reads % and \ in this name as a pattern, and only % can be escaped. */
static const char *make_log_option(Arena *arena, const char *stem)
{
    g_autoptr(GString) path = g_string_new(stem);
    g_string_replace(path, "%", "%%", 0);
    return strchr(stem, '\\') ? "--output=/dev/null"
                              : arena_printf(arena, "--output=%s.log", path->str);
}

typedef struct {
    Arena *arena;
    const SlurmArray *array;
    const char *id;
    const char *cluster_option, *reported_reason; /* May be NULL. */
    size_t failed_queries, blocked_queries;       /* Consecutive. */
    bool has_left_queue;
} SlurmJob;

/* The fallback if sbatch accepts a job but prints no id. No other job has this script. */
static const char *find_job_id(Arena *arena, const char *script_path)
{
    CommandOutput queue =
        run_command(arena, (const char *[]){"squeue", "--noheader", "--all", "--user",
                                            g_get_user_name(), "--format=%F %o", NULL});
    g_auto(GStrv) lines = g_strsplit(queue.out, "\n", 0);
    for (char **line = lines; *line; line++)
        if (strstr(*line, script_path))
            return arena_printf(arena, "%.*s", (int)strspn(*line, G_CSET_DIGITS), *line);
    return NULL;
}

static bool submit_array(SlurmJob *job, Diagnostics *diags)
{
    Arena *arena = job->arena;
    const SlurmArray *array = job->array;
    const char *script_path = arena_printf(arena, "%s.sh", array->stem);
    if (!file_write(script_path, script, strlen(script), diags))
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "sbatch", "--job-name=stallcast", "--open-mode=append",
                            make_log_option(arena, array->stem), NULL);
    /* With --quiet, sbatch prints no job id, even with --parsable. */
    FOR_EACH (option, array->sbatch_options, array->sbatch_option_count)
        if (!g_regex_match_simple("^(-Q+|--qu(i|ie|iet)?)$", *option, G_REGEX_RAW, 0))
            g_strv_builder_add(builder, *option);
    g_strv_builder_add_many(builder, "--parsable",
                            arena_printf(arena, "--array=0-%zu", array->task_count - 1),
                            script_path, NULL);
    g_strv_builder_addv(builder, (const char **)array->command);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    CommandOutput output = run_command(arena, (const char *const *)argv);

    const char *last_line = strrchr(output.out, '\n'); /* "ID" or "ID;CLUSTER" */
    last_line = last_line ? last_line + 1 : output.out;
    size_t digits = strspn(last_line, G_CSET_DIGITS);
    job->id = output.succeeded && digits > 0 ? arena_printf(arena, "%.*s", (int)digits, last_line)
                                             : find_job_id(arena, script_path);
    if (!job->id)
        return diag_fail(diags, NO_LOCATION, "sbatch rejected the job array: %s",
                         *output.err ? output.err : "it printed no job id");
    if (last_line[digits] == ';')
        job->cluster_option = arena_printf(arena, "--clusters=%s", last_line + digits + 1);
    return true;
}

typedef struct {
    const char *error; /* Set if squeue failed. */
    bool is_queued;
    const char *pending_reason; /* Set if every queued task is pending. */
    bool has_several_partitions;
} ArrayState;

static ArrayState query_job(Arena *arena, const SlurmJob *job)
{
    CommandOutput queue =
        run_command(arena, (const char *[]){"squeue", "--noheader", "--format=%F|%T|%P|%r",
                                            "--jobs", job->id, job->cluster_option, NULL});
    if (!queue.succeeded)
        return (ArrayState){.error = strstr(queue.err, "Invalid job id") ? NULL : queue.err};
    ArrayState state = {0};
    g_auto(GStrv) lines = g_strsplit(queue.out, "\n", 0);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(g_strstrip(*line), "|", 4);
        if (g_strcmp0(fields[0], job->id) != 0)
            continue;
        if (g_strv_length(fields) < 4 || !g_str_equal(fields[1], "PENDING"))
            return (ArrayState){.is_queued = true};
        state = (ArrayState){.is_queued = true,
                             .pending_reason = arena_strdup(arena, fields[3]),
                             .has_several_partitions = strchr(fields[2], ',')};
    }
    return state;
}

/* Whether the job's own request keeps it from ever starting (squeue(1), JOB REASON CODES). A job
 * that names several partitions shows the reason of only one. PartitionNodeLimit is not listed,
 * since nodes that are down cause it too. */
static bool is_blocked_permanently(ArrayState state)
{
    static const char reasons[] =
        "^(PartitionTimeLimit|PartitionConfig|BadConstraints|DependencyNeverSatisfied|"
        "MaxMemPerLimit|Invalid(Account|QOS)|(Account|QOS)NotAllowed|QOSMin.*|"
        "(QOS|Assoc)Max.*Per(Job|Node).*)$";
    return state.pending_reason && !state.has_several_partitions &&
           g_regex_match_simple(reasons, state.pending_reason, G_REGEX_RAW, 0);
}

static bool check_queue(SlurmJob *job, Diagnostics *diags)
{
    g_autoptr(Arena) arena = arena_new();
    ArrayState state = query_job(arena, job);
    job->failed_queries = state.error ? job->failed_queries + 1 : 0;
    job->blocked_queries = is_blocked_permanently(state) ? job->blocked_queries + 1 : 0;
    job->has_left_queue = !state.error && !state.is_queued;
    /* "None": the scheduler has not yet considered the job. */
    if (state.pending_reason && !g_str_equal(state.pending_reason, "None") &&
        g_strcmp0(state.pending_reason, job->reported_reason) != 0) {
        job->reported_reason = arena_strdup(job->arena, state.pending_reason);
        job->array->report_pending(job->array->pending_context, job->id, state.pending_reason);
    }
    if (job->blocked_queries == BLOCKED_QUERY_COUNT)
        return diag_fail(diags, NO_LOCATION,
                         "Slurm job %s cannot start (%s) and was cancelled; change the --sbatch "
                         "options to fit the limits of the partition and the account",
                         job->id, state.pending_reason);
    return job->failed_queries < MAX_FAILED_QUERIES ||
           diag_fail(diags, NO_LOCATION,
                     "squeue failed for job %s: %s. Run the same command to resume the sweep",
                     job->id, state.error);
}

static bool wait_for_array(SlurmJob *job, const sigset_t *signals, Diagnostics *diags)
{
    long poll_ms = MIN_POLL_MS;
    for (size_t poll_count = 1, final_polls = 0;
         !job->array->is_done(job->array->context) && final_polls < FINAL_POLL_COUNT;
         poll_count++) {
        long ms = job->has_left_queue ? FINAL_POLL_MS : poll_ms;
        int signal_number =
            sigtimedwait(signals, NULL, &(struct timespec){ms / 1000, ms % 1000 * 1000000});
        if (signal_number > 0) {
            raise(signal_number); /* Delivered when the caller restores the signal mask. */
            return diag_fail(diags, NO_LOCATION, "job %s was cancelled", job->id);
        }
        poll_ms = MIN(poll_ms + poll_ms / 10, MAX_POLL_MS);
        if (job->has_left_queue)
            final_polls++;
        else if (poll_count % POLLS_PER_QUERY == 0 && !check_queue(job, diags))
            return false;
    }
    return !diag_has_errors(diags);
}

bool slurm_run_array(const SlurmArray *array, Diagnostics *diags)
{
    static const int termination_signals[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t signals, previous_mask;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(termination_signals); i++) {
        struct sigaction action;
        if (sigaction(termination_signals[i], NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN) /* nohup */
            sigaddset(&signals, termination_signals[i]);
    }
    g_autoptr(Arena) arena = arena_new();
    SlurmJob job = {arena, .array = array};
    if (!submit_array(&job, diags))
        return false;
    sigprocmask(SIG_BLOCK, &signals, &previous_mask);
    bool waited = wait_for_array(&job, &signals, diags);
    if (!waited)
        run_command(arena, (const char *[]){"scancel", job.id, job.cluster_option, NULL});
    sigprocmask(SIG_SETMASK, &previous_mask, NULL);
    return waited;
}
