/* State that the files of the estimator share. Private to this directory. */
#pragma once
#include <math.h>

#include "backend/backend.h"
#include "tools/estimate/estimate.h"

/* How often a kernel's bodies run. A count is NAN while it is unknown. */
typedef struct {
    const DesignKernel *kernel;
    const AocKernel *source;
    bool runs;
    double tokens;       /* Through each compute unit: work-items or SIMD bundles; 1 for a task. */
    double *trip_counts; /* Per invocation; indexed like DesignKernel.loops. */
    size_t group;        /* The same for kernels that channels join. */
} KernelCounts;

/* The blocking calls on a channel. */
typedef struct {
    double writes, reads;
} ChannelTraffic;

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    Design *design;
    KernelCounts *counts; /* Indexed like Design.kernels. */
    Estimate *estimate;
} EstimatePlan;

/* counts.c */
bool counts_resolve(EstimatePlan *plan, const AocReport *report, const EstimateRequest *request);
/* Returns how many tokens pass through `loop` in a compute unit; NULL is the kernel's body. */
double counts_get_passes(const KernelCounts *counts, const AocLoop *loop);
/* Calls `visit` for each site, with the passes through its body in all compute units. */
void counts_visit(const KernelCounts *counts,
                  void (*visit)(void *, const DesignSite *, double passes), void *context);
/* Returns the traffic of each channel, over the kernels that run. */
ChannelTraffic *counts_sum_traffic(Arena *arena, const Design *design, const KernelCounts *counts);

/* formula.c: returns the cycles of the slowest kernel that runs, without channel stalls. */
double formula_evaluate(const Design *design, const KernelCounts *counts);
const char *formula_format(Arena *arena, const Design *design, const KernelCounts *counts);
const char *formula_format_symbol(Arena *arena, const KernelCounts *counts, const DesignLoop *loop);

/* replay.c: runs the engine. The result lives in the plan's arena. */
const Result *replay_run(const EstimatePlan *plan, const Design *design, const KernelCounts *counts,
                         bool coupled);

/* scale.c: the result of the plan's own counts, with a memory that never stalls. */
Result *scale_run(const EstimatePlan *plan, bool in_full);
