/* Results for I/O links, real-time endpoints and channel depths, from one run or a series of trial
 * runs. docs/link.md defines each metric. An unknown real value is NAN. */
#pragma once
#include "model/result.h"

/* The first word that a real-time source lost, or that reached a real-time sink too late. */
typedef struct {
    uint64_t word, cycle;
    Cause cause;
    const DesignKernel *kernel; /* NULL if the link itself is too slow. */
    SourceLocation location;
    const char *text;
} Loss;

/* An I/O channel. Its words are the elements of the channel. */
struct LinkResult {
    bool is_input;
    bool is_custom; /* The board does not list the channel. */
    uint32_t port_bits, type_bits;
    double words_per_s; /* Counts words of the port's width. */
    double latency_ns;
    uint64_t fifo_words;
    const DesignChannel *peer; /* The other end of a loop-back, or NULL. */

    uint64_t words;         /* Transferred by the kernel. */
    double moved_per_s;     /* Rate from the first transfer to the last. */
    uint64_t stall_cycles;  /* Calls on the channel stalled or failed. */
    double stall_pct;       /* Relative to the cycles of the calling kernels. */
    double use_pct;         /* Share of the run in which the link carried a word. */
    double payload_pct;     /* Share of the link's bits in fields that were ever nonzero. */
    double active_bits_pct; /* Share of the link's bits that were ever 1. */

    double need_per_s;   /* Required rate. If 0, the members below do not apply. */
    double margin_ns;    /* How much longer the worst stall could have been; negative if lost. */
    uint64_t peak_words; /* For a source: the peak occupancy of an unbounded FIFO. */
    bool keeps_up;       /* The kernel's lag is bounded. */
    const Loss *loss;    /* May be NULL. */
};

typedef struct {
    double margin_pct;    /* How far the rate that the design can sustain exceeds the need. */
    uint64_t depth_words; /* Minimum FIFO depth without loss; 0 if none suffices. */
} RealTimeEnd;

typedef struct {
    RealTimeEnd *ends; /* Indexed like Design.channels. */
    double lowest_mhz; /* Minimum clock without loss, at the present FIFO depths. */
    double highest_tried_mhz;
} RealTime;

/* One declaration: a channel, or an array of them, which has a single depth attribute. */
typedef struct {
    const char *name;             /* Without indices. */
    const DesignChannel *channel; /* The first. */
    uint32_t count;
    uint32_t depth;
    Area declared_area, area; /* Totals, as declared and at `depth`. */
} DepthChoice;

typedef struct {
    bool found;      /* The design finishes with `choices`; else `text` gives the reason. */
    bool is_minimal; /* The search was not cut short. */
    const char *text;
    DepthChoice *choices;
    size_t choice_count;
    uint64_t cycles, best_cycles; /* With these depths, and with the best that were tried. */
    uint32_t runs;
} DepthPlan;
