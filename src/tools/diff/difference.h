/* What changed between two stored results. An unknown real is NAN. */
#pragma once
#include "base/diag.h"

typedef struct {
    const char *kernel;  /* NULL for the whole design. */
    const char *what;    /* "ii", "stall_pct", "alms", ... */
    const char *subject; /* A loop, an access, a cause or a channel. Or NULL. */
    SourceLocation location_before, location_after;
    const char *before, *after; /* As text; NULL if there was none. */
    double value_before, value_after;
    const char *why; /* May be NULL. */
} Change;

typedef struct {
    double before_ms, after_ms, slower_pct;
} TimeChange;

typedef struct {
    TimeChange kernels;
    TimeChange host; /* The elapsed time of `run`, with transfers and launch overhead. */
    const char *status_before, *status_after;
    const char *summary; /* Why the time changed. */
    const Change *changes;
    size_t change_count;
    bool is_too_slow;
} Difference;
