/* The counters of a launch's skipped work. Private to the skip*.c files. */
#pragma once
#include "backend/pipeline/sampling/skip.h"

typedef struct {
    uint32_t slot;
    uint64_t requests;
    uint64_t *transfers; /* For a channel call: the count of its end of the channel. */
    const DesignSite *design;
} SkippedSite;

typedef struct {
    const DesignNode *node;
    uint64_t arrival_count, expected_count; /* For the current and the group's first token. */
} SkippedBarrier;

typedef struct SkippedBody {
    const DesignLoop *loop; /* NULL for the kernel's. */
    uint32_t slot, weight;
    SkippedSite *sites, *sites_end;
    SkippedBarrier *barriers, *barriers_end;
    GPtrArray *inner;
    /* Rows in a WorkProfile: one for the body, one for each site, then those of inner loops. */
    uint32_t first_row, end_row;
    LoopResult result;
} SkippedBody;

typedef struct Skipped {
    KernelJob *job;
    SkippedBody *bodies; /* Indexed like EventStream.pools. */
    GPtrArray *barriers; /* The barriers of all bodies. */
    uint32_t row_count;
    uint64_t executed_groups, unexecuted_groups;
    struct GapPlanner *planner;
    Frame **roots;      /* Kernel frames of the tokens that are executed together. */
    Frame *root;        /* Kernel frame of the current token. */
    Profiler *profiler; /* If not NULL, it receives all that is counted. */
    uint64_t work;      /* Counted since the caller last cleared it. */
} Skipped;

/* Creates job->skipped on first use. */
Skipped *skip_get_state(KernelJob *job);
/* Executes one pass through `body` to its end, counts it and releases its frames. */
bool skip_count_frame(Skipped *skipped, SkippedBody *body, Frame *frame);
