/* A pool of worker processes (worker.h). A job that crashes or times out ends only its worker,
 * which is replaced. Workers are spawned on demand and reused; the calling process is never forked,
 * and its signal handlers and other children are not affected. */
#pragma once
#include "base/diag.h"

typedef struct WorkerPool WorkerPool;

typedef struct {
    const char *response; /* NULL if the job did not finish. */
    bool timed_out;
    int signal_number; /* The signal that ended the worker; 0 if none or unknown. */
} JobExit;

typedef struct {
    size_t count;
    const char *const *requests; /* Each is one line, without its newline. */
    /* After it returns false, no further job starts. */
    bool (*finish_job)(void *context, size_t index, JobExit job_exit);
    void (*report_progress)(void *context, size_t finished_count); /* Several times a second. */
    void *context;
} PoolJobs;

/* Returns the running executable or, in a shared library, ../bin/stallcast relative to it. */
const char *worker_pool_find_executable(Arena *arena);

/* The workers exit when `arena` is freed, or when the thread that started them ends. */
WorkerPool *worker_pool_new(Arena *arena, uint32_t max_workers, uint32_t cpu_timeout_s);
/* Fails only if no worker can be started. */
bool worker_pool_run(WorkerPool *pool, PoolJobs jobs, Diagnostics *diags);
