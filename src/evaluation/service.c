#include "evaluation/service.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "evaluation/slurm.h"
#include "evaluation/store.h"
#include "evaluation/worker_pool.h"

constexpr uint32_t DEFAULT_TASK_COUNT = 64;
constexpr int MAX_ARRAYS_WITHOUT_PROGRESS = 3; /* Consecutive. */

struct EvaluationService {
    const ServiceOptions *options;
    WorkerPool *pool;
    Store *store; /* May be NULL. */
    size_t reused_count;
    size_t max_array_size, array_count;
    bool has_slurm_result;
};

typedef struct {
    const char *request; /* As in worker.h. */
    const char *key;     /* NULL without a store. */
    Evaluation *evaluation;
} Job;

typedef struct {
    EvaluationService *service;
    Arena *arena;
    const Evaluator *evaluator;
    Diagnostics *diags;
    Job *pending;
    size_t pending_count, count;
    bool is_slurm_task;
} Batch;

/* The file from which the tasks of a job array get their jobs. */
typedef struct {
    uint32_t format;
    const char *session, *program_digest, *working_directory;
    ServiceOptions options;
    size_t task_count;
    Job *jobs;
    size_t job_count;
} SlurmPlan;

static const Schema job_schema =
    STRUCT_SCHEMA(Job, FIELDS(Job, key), NAMED_FIELD("order", Job, request));
static const Schema plan_schema =
    STRUCT_SCHEMA(SlurmPlan,
                  FIELDS(SlurmPlan, format, session, program_digest, options.directory,
                         options.cpu_timeout_s, options.timeout_option),
                  NAMED_FIELD("working_folder", SlurmPlan, working_directory),
                  NAMED_FIELD("tasks", SlurmPlan, task_count),
                  STRUCT_ARRAY(SlurmPlan, jobs, job_count, &job_schema));

EvaluationService *service_new(Arena *arena, const ServiceOptions *options, Diagnostics *diags)
{
    uint32_t max_workers = options->uses_slurm ? 1
                           : options->max_jobs ? options->max_jobs
                                               : g_get_num_processors();
    EvaluationService *service = ARENA_NEW(arena, EvaluationService);
    service->options = options;
    service->pool = worker_pool_new(arena, max_workers, options->cpu_timeout_s);
    if (!options->directory)
        return service;
    service->store =
        store_open(arena, options->directory, worker_pool_find_executable(arena), diags);
    return service->store ? service : NULL;
}

/* A stored record may have been edited, so enumerators that index tables are range-checked. */
static void decode_record(const Batch *batch, const Job *job, const json_t *record)
{
    const json_t *result = json_object_get(record, "answer");
    Evaluation *evaluation = job->evaluation;
    *evaluation = *(Evaluation *)schema_decode(batch->arena, &evaluation_schema, result);
    evaluation->status = MIN(evaluation->status, VARIANT_CRASH);
    evaluation->timing.bottleneck_kind %= CAUSE_COUNT;
    if (evaluation->status != VARIANT_OK && !evaluation->reason)
        evaluation->reason = "its result cannot be read";
    if (batch->evaluator)
        evaluation->details = schema_decode(batch->arena, batch->evaluator->details_schema,
                                            json_object_get(result, "details"));
}

static void report_progress(void *context, size_t finished_count)
{
    const Batch *batch = context;
    const ServiceOptions *options = batch->service->options;
    if (options->progress)
        options->progress(options->progress_context, finished_count, batch->count);
}

/* Removes the jobs that have a valid record from `batch->pending`. */
static void load_stored_results(Batch *batch)
{
    store_list_records(batch->service->store);
    size_t remaining_count = 0;
    FOR_EACH (job, batch->pending, batch->pending_count) {
        g_autoptr(json_t) record = store_load(batch->service->store, job->key, batch->diags);
        if (record)
            decode_record(batch, job, record);
        else
            batch->pending[remaining_count++] = *job;
    }
    batch->pending_count = remaining_count;
}

static json_t *make_failure_record(bool timed_out, const char *reason)
{
    Evaluation evaluation = {timed_out ? VARIANT_LIMIT : VARIANT_CRASH, reason,
                             .timed_out = timed_out};
    return json_pack("{so sb}", "answer", schema_encode(&evaluation_schema, &evaluation),
                     "is_transient", true);
}

static const char *describe_exit(const Batch *batch, JobExit job_exit)
{
    const ServiceOptions *options = batch->service->options;
    if (job_exit.timed_out)
        return arena_printf(batch->arena, "it exceeded the CPU timeout of %u s; increase %s",
                            options->cpu_timeout_s, options->timeout_option);
    return arena_printf(
        batch->arena, "its worker process ended (%s); if it ran out of memory, reduce --jobs",
        job_exit.signal_number ? g_strsignal(job_exit.signal_number) : "with an error");
}

static bool finish_job(void *context, size_t index, JobExit job_exit)
{
    const Batch *batch = context;
    const Job *job = &batch->pending[index];
    /* Slurm is cancelling the task. A job without a record is submitted again. */
    if (batch->is_slurm_task &&
        (job_exit.signal_number == SIGTERM || job_exit.signal_number == SIGKILL))
        return true;
    g_autoptr(json_t) record = job_exit.response ? json_loads(job_exit.response, 0, NULL) : NULL;
    if (!record)
        record = make_failure_record(job_exit.timed_out, describe_exit(batch, job_exit));
    decode_record(batch, job, record);
    return !batch->service->store ||
           store_save(batch->service->store, job->key, job->request, record, batch->diags);
}

static bool run_locally(Batch *batch)
{
    g_autofree const char **requests = g_new(const char *, batch->pending_count);
    for (size_t i = 0; i < batch->pending_count; i++)
        requests[i] = batch->pending[i].request;
    PoolJobs jobs = {batch->pending_count, requests, finish_job, report_progress, batch};
    return worker_pool_run(batch->service->pool, jobs, batch->diags) &&
           !diag_has_errors(batch->diags);
}

static bool poll_array(void *context)
{
    Batch *batch = context;
    load_stored_results(batch);
    report_progress(batch, batch->count - batch->pending_count);
    return batch->pending_count == 0 || diag_has_errors(batch->diags);
}

static bool write_plan(const Batch *batch, const char *path, size_t task_count)
{
    const Store *store = batch->service->store;
    g_autofree char *working_directory = g_get_current_dir();
    SlurmPlan plan = {.format = STORE_FORMAT,
                      .session = store->session,
                      .program_digest = store->program_digest,
                      .working_directory = working_directory,
                      .options = *batch->service->options,
                      .task_count = task_count,
                      .jobs = batch->pending,
                      .job_count = batch->pending_count};
    g_autoptr(json_t) json = schema_encode(&plan_schema, &plan);
    return store_write_json(path, json, batch->diags);
}

/* Sets `*stem` to the path of the array's plan, script and log, without an extension. */
static bool run_array(Batch *batch, const char **stem)
{
    EvaluationService *service = batch->service;
    const ServiceOptions *options = service->options;
    g_autofree char *sweep_directory = g_canonicalize_filename(options->directory, NULL);
    const char *directory = arena_printf(batch->arena, "%s/slurm", sweep_directory);
    g_mkdir_with_parents(directory, 0777); /* write_plan reports a failure. */
    *stem = arena_printf(batch->arena, "%s/%s-%zu", directory, service->store->session,
                         ++service->array_count);
    const char *plan_path = arena_printf(batch->arena, "%s.json", *stem);
    g_autofree char *executable = realpath(worker_pool_find_executable(batch->arena), NULL);
    if (!executable)
        return diag_fail(batch->diags, NO_LOCATION, "the stallcast executable has been removed");
    size_t max_tasks =
        MIN(options->max_jobs ? options->max_jobs : DEFAULT_TASK_COUNT, service->max_array_size);
    SlurmArray array = {
        .stem = *stem,
        .task_count = MIN(batch->pending_count, max_tasks),
        .sbatch_options = options->sbatch_options,
        .sbatch_option_count = options->sbatch_option_count,
        .command = (const char *[]){executable, SLURM_TASK_OPTION, plan_path, NULL},
        .is_done = poll_array,
        .report_pending = options->report_pending,
        .pending_context = options->progress_context,
        .context = batch,
    };
    if (!write_plan(batch, plan_path, array.task_count) || !slurm_run_array(&array, batch->diags))
        return false;
    load_stored_results(batch);
    return !diag_has_errors(batch->diags);
}

/* Lost jobs are redistributed, so a job that kills its task ends up alone in one. */
static bool run_on_slurm(Batch *batch)
{
    EvaluationService *service = batch->service;
    if (!service->max_array_size)
        service->max_array_size = slurm_get_max_array_size(batch->diags);
    if (!service->max_array_size)
        return false;
    const char *stem = NULL;
    for (int failures = 0; batch->pending_count > 0 && failures < MAX_ARRAYS_WITHOUT_PROGRESS;) {
        size_t previous_count = batch->pending_count;
        if (!run_array(batch, &stem))
            return false;
        failures = batch->pending_count < previous_count ? 0 : failures + 1;
        service->has_slurm_result |= failures == 0;
    }
    if (!service->has_slurm_result)
        return diag_fail(batch->diags, NO_LOCATION,
                         "%d job arrays ended without a result. The nodes must see this program, "
                         "the sources and %s under the same paths; the log is %s.log",
                         MAX_ARRAYS_WITHOUT_PROGRESS, service->options->directory, stem);
    g_autoptr(json_t) record = make_failure_record(
        false,
        arena_printf(batch->arena,
                     "its Slurm task was lost %d times; increase --time or --mem. See %s.log",
                     MAX_ARRAYS_WITHOUT_PROGRESS, stem));
    for (size_t i = 0; i < batch->pending_count; i++)
        decode_record(batch, &batch->pending[i], record);
    return true;
}

static const char *encode_request(Arena *arena, const Evaluator *evaluator, const Variant *variant)
{
    g_autoptr(json_t) request = json_pack(
        "{so ss* so*}", "variant", schema_encode(&variant_schema, variant), "evaluator",
        evaluator ? evaluator->name : NULL, "parameters",
        evaluator ? schema_encode(evaluator->parameter_schema, variant->parameters) : NULL);
    return arena_adopt(arena, json_dumps(request, JSON_COMPACT), free);
}

const Evaluation *service_evaluate(EvaluationService *service, Arena *arena, VariantBatch variants,
                                   Diagnostics *diags)
{
    if (variants.stage && service->options->start_stage)
        service->options->start_stage(service->options->progress_context, variants.stage);
    g_autoptr(Arena) scratch = arena_new();
    Evaluation *evaluations = ARENA_ARRAY(arena, Evaluation, variants.count);
    Batch batch = {service, arena, variants.evaluator, diags, .pending_count = variants.count};
    batch.pending = ARENA_ARRAY(scratch, Job, variants.count);
    for (size_t i = 0; i < variants.count; i++) {
        const char *request = encode_request(scratch, variants.evaluator, &variants.variants[i]);
        const char *key = service->store ? store_make_key(service->store, scratch, request) : NULL;
        batch.pending[i] = (Job){request, key, &evaluations[i]};
    }
    if (service->store)
        load_stored_results(&batch);
    service->reused_count += variants.count - batch.pending_count;
    batch.count = batch.pending_count;
    if (diag_has_errors(diags))
        return NULL;
    bool uses_slurm = service->options->uses_slurm && !variants.is_local && batch.count > 0;
    return (uses_slurm ? run_on_slurm(&batch) : run_locally(&batch)) ? evaluations : NULL;
}

void service_report_reuse(const EvaluationService *service, Diagnostics *diags)
{
    if (service->reused_count > 0)
        diag_add(diags, DIAG_NOTE, NO_LOCATION, "results reused from %s: %zu",
                 service->options->directory, service->reused_count);
}

bool service_write_summary(const EvaluationService *service, OutputKind kind, const char *text,
                           Diagnostics *diags)
{
    return !service->store || store_write_summary(service->store, kind, text, diags);
}

/* Returns -1 if the variable is not set to a number. */
static int32_t read_environment_number(const char *name)
{
    const char *text = g_getenv(name);
    guint64 value;
    return text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT32, &value, NULL)
               ? (int32_t)value
               : -1;
}

bool service_run_slurm_task(const char *plan_path, Diagnostics *diags)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(json_t) json = json_load_file(plan_path, 0, NULL);
    SlurmPlan *plan = schema_decode(arena, &plan_schema, json);
    size_t task_index = (size_t)read_environment_number("SLURM_ARRAY_TASK_ID");
    if (plan->format != STORE_FORMAT || !plan->working_directory || !plan->options.directory)
        return diag_fail(diags, LINE_LOCATION(plan_path, 0),
                         "this is not a plan that --slurm wrote");
    if (task_index >= plan->task_count)
        return diag_fail(diags, NO_LOCATION, "--slurm-task needs a SLURM_ARRAY_TASK_ID below %zu",
                         plan->task_count);
    if (chdir(plan->working_directory) != 0)
        return diag_fail(diags, NO_LOCATION, "this node cannot enter %s: %s",
                         plan->working_directory, g_strerror(errno));
    plan->options.max_jobs = (uint32_t)MAX(read_environment_number("SLURM_CPUS_PER_TASK"), 1);
    EvaluationService *service = service_new(arena, &plan->options, diags);
    if (!service)
        return false;
    if (g_strcmp0(plan->program_digest, service->store->program_digest) != 0)
        return diag_fail(diags, NO_LOCATION,
                         "the stallcast executable on this node differs from the one that "
                         "submitted the job array");
    service->store->session = plan->session;
    Batch batch = {service, arena, .diags = diags, .pending = plan->jobs, .is_slurm_task = true};
    for (size_t i = task_index; i < plan->job_count; i += plan->task_count) {
        plan->jobs[i].evaluation = ARENA_NEW(arena, Evaluation);
        batch.pending[batch.pending_count++] = plan->jobs[i];
    }
    load_stored_results(&batch); /* Slurm may have requeued this task. */
    return run_locally(&batch);
}
