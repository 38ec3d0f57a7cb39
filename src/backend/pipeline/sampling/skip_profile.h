/* Work profiles: histograms of the events that determine throughput. They count each loop's
 * invocations and iterations, and each site's requests, strides, cache misses and bank conflicts.
 * Two intervals whose profiles differ only by statistical noise are assumed to run at the same
 * rate. */
#pragma once
#include "backend/pipeline/sampling/skip_count.h"

typedef struct {
    uint64_t work; /* As WorkMark.work. */
    uint64_t *counts;
    size_t count_total; /* The length of `counts`. */
} WorkProfile;

typedef struct RowHistory RowHistory;
typedef struct DramSlot DramSlot;

/* Profiles one loop of a task with its inner loops, or an NDRange launch. */
struct Profiler {
    const SkippedBody *body;
    RowHistory *rows;
    DramSlot *dram_slots;
    uint64_t slice_work;     /* How much work is compared at once. */
    WorkProfile reference;   /* The work for which the measured rate is valid. */
    WorkProfile slice;       /* profiler_add_* write to this one. */
    WorkProfile window;      /* What has been timed since the reference. Only for loops. */
    WorkProfile block, skip; /* The latest accepted slices, and all those of the current skip. */

    /* For loops, in iterations of the invocation. */
    uint64_t profiled_end, accepted_end;
    uint64_t min_finished; /* Execution runs ahead only after this many iterations have left. */
};

/* `loop` is NULL for an NDRange launch. The profiler lives as long as the simulator. */
Profiler *profiler_new(const Skipped *skipped, const PipelineLoop *loop);
void profiler_reset(Profiler *profiler);
void profile_clear(WorkProfile *profile);
void profile_add(WorkProfile *sum, const WorkProfile *term);

/* The events of a closed frame's sites. */
void profiler_add_frame(Profiler *profiler, const SkippedBody *body, const Frame *frame);
void profiler_add_invocation(Profiler *profiler, const SkippedBody *body, uint64_t trip_count);

/* Whether the slice resembles the reference. If so, it counts as skipped. */
bool profiler_accept_slice(Profiler *profiler);
void profiler_extend_reference(Profiler *profiler); /* By the slice. */
void profiler_lengthen_slices(Profiler *profiler);
/* Whether the window so far resembles the reference. */
bool profiler_is_steady(const Profiler *profiler);
/* Makes the window the reference. Returns whether it resembled the previous one. */
bool profiler_close_window(Profiler *profiler);
/* Returns an error bound for crediting `cycles` for `sample` at the reference's rate. */
double profiler_bound_error(const Profiler *profiler, const WorkProfile *sample, double cycles);
/* Returns that bound for a skip of `work`, from its accepted slices, and forgets them. */
double profiler_close_skip(Profiler *profiler, uint64_t work, double cycles_per_work);
