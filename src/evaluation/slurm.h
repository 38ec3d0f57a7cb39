/* Submission and monitoring of one job array, with sbatch, squeue, scancel and scontrol. */
#pragma once
#include "base/diag.h"

typedef struct {
    const char *stem; /* The path of the script and the log, without an extension. */
    size_t task_count;
    const char *const *sbatch_options;
    size_t sbatch_option_count;
    const char *const *command; /* The argv of each task. */
    /* Polled during the wait, which ends when it returns true. */
    bool (*is_done)(void *context);
    /* Called when all remaining tasks start to be pending, and when Slurm's reason changes. */
    void (*report_pending)(void *context, const char *job_id, const char *reason);
    void *context, *pending_context;
} SlurmArray;

/* Returns the maximum number of tasks in an array, or 0 after an error. */
size_t slurm_get_max_array_size(Diagnostics *diags);

/* Submits `array`, and waits until it is done or has left the queue. It is cancelled if it can
 * never start, on an error, and by a signal that ends this process. */
bool slurm_run_array(const SlurmArray *array, Diagnostics *diags);
