/* Times a design from its report and trip counts alone. docs/reports.md gives the method. */
#pragma once
#include "model/result.h"
#include "vendor/aoc_report.h"

/* A trip count, or the global size of an NDRange kernel, that is unknown. */
typedef struct {
    const char *name;   /* The loop's block, or the kernel. */
    const char *symbol; /* In the formula. */
    const char *option; /* The option that sets it: "--trips k.B2=N". */
    SourceLocation location;
} UnknownCount;

typedef struct {
    const char *kernel, *name;
    const DesignLoop *loop; /* The loop that the block heads, or NULL. */
    uint32_t latency_cycles;
    double trip_count;   /* The loop's trip count. These three are NAN if unknown. */
    double plain_cycles; /* P + (L - 1) * II, times its loop's invocations. */
    double busy_pct;     /* Share of the total time in which the block is busy. */
} BlockShare;

typedef struct {
    const char *compiler_version, *device; /* May be NULL. */
    const Design *design;
    const char *const *kernels; /* The kernels that run. Ends with NULL. */
    const Board *board;
    double clock_mhz;
    Origin clock_origin;
    /* The compiler's own estimate, for the whole design. NAN where the report has none. */
    double aluts, ffs, ram_blocks, dsp_blocks;
    const char *formula;
    UnknownCount *unknowns;
    size_t unknown_count;
    BlockShare *blocks;
    size_t block_count;
    /* Only if no count is unknown: */
    const Result *result;
    double plain_cycles;
    double traffic_bytes, memory_bound_cycles; /* 0 without traffic. */
    const char *access_pattern;
} Estimate;

typedef struct {
    const char *loop; /* A block's name, or FILE:LINE. */
    uint64_t trip_count;
} EstimateTripCount;

typedef struct {
    const char *kernel;                 /* NULL for the one NDRange kernel. */
    uint64_t global_items, group_items; /* 0 if not given. */
} EstimateLaunch;

typedef struct {
    const Board *board; /* NULL for the report's. */
    double clock_mhz;   /* 0 for the report's. */
    const EstimateTripCount *trip_counts;
    size_t loop_count;
    const EstimateLaunch *launches; /* If none names a kernel, all kernels run. */
    size_t launch_count;
    bool in_full; /* Never extrapolate, however long it takes. For tests. */
} EstimateRequest;

/* Returns NULL after an error in the input. */
const Estimate *estimate_report(Arena *arena, const AocReport *report,
                                const EstimateRequest *request, Diagnostics *diags);
