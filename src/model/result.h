/* The outcome of a run on any back end.
 *
 * Names, the clock and the totals stand alone. Pointers into a Design, and the arrays that are
 * indexed like one of its arrays, are optional detail: a back end without a Design leaves them
 * NULL, and a reader tests Result.design or KernelResult.kernel before it uses them. */
#pragma once
#include "model/board.h"
#include "model/design.h"

typedef enum {
    RUN_OK,
    RUN_DEADLOCK,
    RUN_FAULT,
    RUN_LIMIT,
    RUN_OVERRUN, /* A real-time endpoint lost a word. The run continued without the loss. */
} RunStatus;

/* The cause to which a cycle of a kernel is attributed. */
typedef enum {
    CAUSE_COMPUTE, /* A token issued, or the pipeline was filling or draining. */
    CAUSE_DEPENDENCE,
    CAUSE_GLOBAL_MEMORY,
    CAUSE_LOCAL_MEMORY,
    CAUSE_BARRIER,
    CAUSE_CHANNEL,
    CAUSE_IO,
    CAUSE_COUNT,
} Cause;

/* Minimum share of the cycles at which a stall cause is reported as the bottleneck. */
constexpr int BOTTLENECK_PCT = 10;

typedef struct {
    uint64_t iterations, invocations;
} LoopResult;

/* Sums over the kernel's compute units: divide cycles by their count times `cycles` for a share. */
typedef struct {
    bool observed;         /* False for a site with no event, whose counts are unknown. */
    uint64_t requests;     /* Tokens that used the site: the profiler's occupancy. */
    uint64_t stall_cycles; /* The site stalled a token, or a non-blocking call failed. */
    uint64_t used_bytes;   /* Requested by the kernel. */
    uint64_t moved_bytes;  /* Transferred by global memory. */
    uint64_t busy_cycles;  /* A bank served only this site. Not scaled by sampling. */
    uint64_t cache_hits;
    double split_share;     /* Fraction of requests that touched one more word than necessary. */
    uint64_t split_address; /* The latest such request. */
} SiteResult;

typedef struct {
    Cause kind;
    const DesignKernel *kernel;
    SourceLocation location;
    const char *text;
    const char *kernel_name; /* NULL if nothing ran. */
} Bottleneck;

/* One launch, over all its compute units, or one copy of an autorun kernel. */
typedef struct {
    const char *name;
    KernelKind kind;
    uint32_t launch; /* Number of earlier launches of this kernel. */
    uint64_t start_cycle, cycles;
    uint64_t ideal_memory_cycles; /* If Result.has_ideal. */
    uint64_t work_items;
    uint64_t breakdown[CAUSE_COUNT]; /* Sums to `cycles`. */
    Bottleneck bottleneck;
    const DesignKernel *kernel;
    LoopResult *loops; /* Indexed like DesignKernel.loops. */
    SiteResult *sites; /* Indexed like DesignKernel.sites. */
} KernelResult;

typedef struct LinkResult LinkResult; /* In model/streams.h. */

typedef struct {
    const char *name;
    uint64_t writes, reads, peak_occupancy;
    double mean_occupancy;
    LinkResult *link; /* NULL except for an I/O channel. */
} ChannelResult;

typedef struct {
    const DesignKernel *kernel;
    SourceLocation location;
    const DesignChannel *channel; /* NULL at a barrier. */
    const char *state;            /* "full", "empty" or "barrier". */
} Blocked;

/* The reason for a status other than RUN_OK. */
typedef struct {
    const char *kernel_name; /* May be NULL. */
    SourceLocation location;
    const char *text;
    const char *buffer; /* For an access out of bounds: the argument or array. Else NULL. */
    int64_t index;      /* The element that was accessed. */
    uint64_t count;     /* Elements in `buffer`. */
} Failure;

/* An ivdep or a restrict assertion that the run's addresses violated, or a data race. */
typedef struct {
    const char *assertion; /* "ivdep", "restrict" or "race". */
    const DesignKernel *kernel;
    SourceLocation location;       /* The loop or the kernel. */
    SourceLocation earlier, later; /* The two accesses. */
    const char *text;
    bool affects_output; /* A board could compute other values. */
} Violation;

typedef struct {
    RunStatus status;
    Failure failure;
    const Design *design;
    const Board *board;
    double clock_mhz;
    uint64_t cycles;
    double launch_overhead_ms;
    bool sampled;            /* Part of `cycles` was extrapolated. */
    double sample_error_pct; /* Estimated bound on the error of that extrapolation. */
    bool has_ideal;
    uint64_t ideal_memory_cycles;
    Bottleneck bottleneck;
    KernelResult *kernels; /* The launches in order, then the autorun kernels. */
    size_t kernel_count;
    ChannelResult *channels; /* In the order of Design.channels. */
    size_t channel_count;
    Blocked *blocked;
    size_t blocked_count;
    bool checked; /* The dependence checker was enabled. */
    const Violation *violations;
    size_t violation_count;
    const char *printed; /* Output of the kernels' printf calls. Never NULL. */
} Result;

static inline Bottleneck make_bottleneck(Cause kind, const DesignKernel *kernel,
                                         SourceLocation location, const char *text)
{
    return (Bottleneck){kind, kernel, location, text, kernel->signature->name};
}

/* Returns the first entry of `result->broken` that affects the output, or NULL. */
static inline const Violation *result_find_output_violation(const Result *result)
{
    for (size_t i = 0; i < result->violation_count; i++)
        if (result->violations[i].affects_output)
            return &result->violations[i];
    return NULL;
}
