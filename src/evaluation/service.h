/* The evaluation service, which advice, `explore`, `validate` and `calibrate` share. It evaluates
 * design variants in local worker processes or as Slurm job arrays. With a sweep directory, it
 * stores each result at once, and reuses it while the variant and its input files are unchanged. */
#pragma once
#include "base/output_file.h"
#include "evaluation/evaluator.h"

#define SLURM_TASK_OPTION "--slurm-task"

typedef struct {
    const char *directory;      /* The sweep directory, or NULL. Slurm requires one. */
    uint32_t max_jobs;          /* Local workers, or tasks of an array; 0 for the default. */
    uint32_t cpu_timeout_s;     /* For each variant. */
    const char *timeout_option; /* The option that sets cpu_timeout_s, for messages. */

    bool uses_slurm;
    const char *const *sbatch_options;
    size_t sbatch_option_count;

    /* Progress callbacks, which may be NULL. */
    void (*start_stage)(void *context, const char *stage);
    void (*progress)(void *context, size_t finished_count, size_t count);
    /* Called when a job array starts to wait in the queue, and when its reason changes. */
    void (*report_pending)(void *context, const char *job_id, const char *reason);
    void *progress_context;
} ServiceOptions;

typedef struct {
    const Variant *variants;
    size_t count;
    const Evaluator *evaluator; /* NULL to build and simulate. */
    bool is_local;              /* Too little work to wait in Slurm's queue. */
    const char *stage;          /* For ServiceOptions.start_stage, or NULL. */
} VariantBatch;

typedef struct EvaluationService EvaluationService;

/* The service and its workers live in `arena`; `options` must outlive them. Returns NULL if the
 * sweep directory cannot be used. */
EvaluationService *service_new(Arena *arena, const ServiceOptions *options, Diagnostics *diags);

/* Returns one Evaluation for each variant, in `arena`. A variant that fails is not an error; NULL
 * means that the service itself has failed. */
const Evaluation *service_evaluate(EvaluationService *service, Arena *arena, VariantBatch variants,
                                   Diagnostics *diags);
/* Adds a note with the number of results that came from the sweep directory, if any did. */
void service_report_reuse(const EvaluationService *service, Diagnostics *diags);

/* Calls store_write_summary, if there is a sweep directory. */
bool service_write_summary(const EvaluationService *service, OutputKind kind, const char *text,
                           Diagnostics *diags);

/* Runs one task of a job array, which starts as `stallcast --slurm-task PLAN_PATH`. */
bool service_run_slurm_task(const char *plan_path, Diagnostics *diags);
