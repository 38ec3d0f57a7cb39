/* The interface between the runtime and a back end, which turns launches into a Result.
 *
 * A back end models one board. Its time passes only in `advance` and `pass_time`. There are two
 * kinds of client, and both drive the same `advance`:
 *
 *   Batch (no RunOptions.has_host): submits all launches, then calls backend_run. The back end
 *   starts each launch when its dependences allow, and applies the launch overhead.
 *
 *   Host (RunOptions.has_host): submits launches between calls of `advance`. Each starts at once,
 *   so its kernel must be idle. A stall is an error only when the host calls `fail_stalled_run`.
 *
 * Results are deterministic. An instance may be used on any thread, by one thread at a time. */
#pragma once
#include "model/events.h"
#include "model/launch.h"

typedef enum {
    BACKEND_RUNNING,
    BACKEND_FINISHED,   /* Batch only: no launch is left to wait for. */
    BACKEND_STALLED,    /* Nothing will happen unless an idle kernel is launched. */
    BACKEND_DEADLOCKED, /* Nothing will happen, and no launch can change that. */
    BACKEND_POLLING,    /* Host only: the launches have long been blocked while autoruns run. */
    BACKEND_FAILED,     /* Result.status and Result.failure give the reason. */
} BackendState;

typedef struct {
    uint64_t cycle;         /* The present. Cycles that pass with no launch running are excluded. */
    uint64_t end_cycle;     /* When the latest launch finished. */
    bool has_channel_state; /* A channel between kernels holds data, or an input is partly read. */
} BackendStatus;

typedef struct BackendOps BackendOps;

/* The first member of an implementation's state. */
typedef struct {
    const BackendOps *ops;
} Backend;

struct BackendOps {
    /* Copies `options`. `design`, `board` and the I/O ends must outlive the back end. */
    Backend *(*create)(const Design *design, const Board *board, const RunOptions *options);
    void (*destroy)(Backend *backend);

    /* Adds `launch`, whose global and local sizes are resolved, with the `stream` of its execution,
     * which is ready to run. Launches are indexed from 0 in order of submission. An autorun kernel
     * gets no index: it starts at once, and restarts whenever it returns. */
    void (*submit)(Backend *backend, const Launch *launch, EventStream *stream);
    /* Simulates at most `max_cycles`, and never past the end of a launch. */
    BackendState (*advance)(Backend *backend, uint64_t max_cycles, Diagnostics *diags);
    /* Lets `cycles` pass while the launches are stalled, or while none is running. In the second
     * case real-time I/O and autorun kernels continue, and BackendStatus.cycle does not. */
    void (*pass_time)(Backend *backend, uint64_t cycles);
    /* After BACKEND_STALLED, _DEADLOCKED or _POLLING: fails the run with a diagnosis. */
    void (*fail_stalled_run)(Backend *backend);

    BackendStatus (*get_status)(const Backend *backend);
    /* Returns how many elements the kernels have written to the channel with `index`. */
    uint64_t (*count_channel_writes)(const Backend *backend, uint32_t index);
    /* Returns NULL until the launch with `index` has finished. */
    const KernelResult *(*get_launch_result)(const Backend *backend, size_t index);
    /* If `is_final`, ends the run, and includes unfinished launches and autorun kernels. Otherwise
     * covers the finished launches, and the run can continue. The result lives as long as the back
     * end. The caller fills `printed`, the violations and the ideal-memory fields. */
    Result *(*take_result)(Backend *backend, bool is_final, Diagnostics *diags);
};

/* Moves tokens through the pipelines of a Design; see pipeline/pipeline.h. */
extern const BackendOps pipeline_backend;

/* Advances until the submitted launches have finished or the run has failed, and returns the final
 * result. Without launches, autorun kernels run until they have consumed an I/O channel's input. */
Result *backend_run(Backend *backend, Diagnostics *diags);

/* Accepts NULL. */
void backend_free(Backend *backend);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backend, backend_free)
