/* The timing rules of a Design as data: for each kernel, a chain of nodes and the edges that
 * constrain when tokens pass them. An engine takes every static delay and capacity from here.
 *
 * A node passes at most one token in a cycle, at the earliest time that its edges allow. Delays
 * that depend on events are not edges: those of LSUs, RAM ports, I/O links and barriers. The graph
 * is a snapshot, so derive it after back-annotation or any other change to the Design. */
#pragma once
#include "model/launch.h"

typedef enum {
    EDGE_LATENCY,     /* To the next node, or from a channel's write to its read. */
    EDGE_CAPACITY,    /* The reverse: the depth of the FIFO between the two. */
    EDGE_INTERVAL,    /* The II, from a loop header to itself, within one invocation. */
    EDGE_RECURRENCE,  /* From the exit of a serial loop to its header, within one invocation. */
    EDGE_INVOCATIONS, /* To a loop header; `token_offset` counts invocations. */
    EDGE_CREDITS,     /* A concurrency limit, from its TIMING_RELEASE to its TIMING_ACQUIRE. */
    EDGE_GROUPS,      /* From the kernel's exit to its entry; `token_offset` counts work-groups. */
} TimingEdgeKind;

/* Token i passes node `to` no sooner than `cycles` after token i - `token_offset` passed `from`. */
typedef struct {
    TimingEdgeKind kind;
    uint32_t from, to; /* Indices in KernelTiming.nodes. Both are 0 in a ChannelTiming. */
    uint32_t token_offset, cycles;
} TimingEdge;

/* In order of evaluation within a cycle. */
typedef enum {
    TIMING_RESPONSE, /* Takes the response to a global access. */
    TIMING_RELEASE,
    TIMING_ACQUIRE,
    TIMING_ACCESS, /* A request, a channel call or a printf. */
} TimingOpKind;

typedef struct {
    TimingOpKind kind;
    uint32_t cycle;                /* In the schedule of its block. */
    const DesignSite *site;        /* NULL for TIMING_RELEASE and TIMING_ACQUIRE. */
    const ConcurrencyLimit *limit; /* NULL for the other kinds. */
    uint32_t edge;                 /* With `limit`: the index of its EDGE_CREDITS. */
} TimingOp;

typedef enum {
    TIMING_ENTRY,
    TIMING_STAGE, /* The ops of one cycle of a block's schedule. */
    TIMING_LOOP_HEADER,
    TIMING_LOOP_EXIT,
    TIMING_BARRIER,
    TIMING_EXIT,
} TimingNodeKind;

typedef struct {
    TimingNodeKind kind;
    const DesignNode *source; /* The loop or barrier; else NULL. */
    const TimingOp *ops;
    size_t op_count;
    uint32_t speculated_tokens; /* Header: issue slots that follow each invocation's last. */
    bool has_barrier;           /* Loop exit and kernel exit: the body contains one. */
} TimingNode;

typedef struct {
    const TimingNode *nodes; /* From the entry to the exit. */
    size_t node_count;
    const TimingEdge *edges;
    size_t edge_count;
    bool has_memory_on_cycle; /* Accesses global memory, and lies on a cycle of channels. */
} KernelTiming;

typedef struct {
    TimingEdge latency, capacity;
} ChannelTiming;

typedef struct {
    KernelTiming *kernels;   /* Indexed like Design.kernels. */
    ChannelTiming *channels; /* Indexed like Design.channels. */
} TimingGraph;

/* Reads `ideal_memory` and the I/O loop-backs from `options`. The graph points into `design`. */
TimingGraph timing_graph_derive(Arena *arena, const Design *design, const RunOptions *options);

/* Returns whether a token waits for a response from the global access `site`. */
static inline bool site_has_response(const DesignSite *site)
{
    return site->kind <= SITE_GLOBAL_ATOMIC && (site->kind != SITE_GLOBAL_STORE || site->write_ack);
}
