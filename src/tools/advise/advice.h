/* The result of advice: changes that would make a design faster, with their simulated gains. */
#pragma once
#include "base/diag.h"
#include "model/area.h"

typedef struct {
    const char *kind;   /* "restrict", "partial_sums": docs/advice.md lists them. */
    const char *kernel; /* May be NULL. */
    SourceLocation location;
    const char *title;        /* A sentence. */
    const char *write;        /* Lines of source or of options. */
    const char *precondition; /* What the user must ensure, or NULL. */
    /* Why the gain was not simulated; the following members are then unknown. Otherwise NULL. */
    const char *skip_reason;
    uint64_t cycles;
    double clock_mhz, time_ms;
    double saved_ms; /* NAN if the design did not finish before. */
    bool sampled;
    Area extra_area; /* May be negative. */
} AdviceItem;

typedef struct {
    AdviceItem *items; /* By descending saved_ms; items that were not simulated come last. */
    size_t count;
    size_t trial_count,
        skipped_count;    /* The changes that were simulated, and that exceeded the budget. */
    const char *at_limit; /* A sentence if the design is at the board's limit; else NULL. */
} Advice;
