/* Inline shortcuts for LSU requests and responses that only advance counters. They give the same
 * cycles as the functions of lsu.h, which the reference engine uses alone. */
#pragma once
#include "backend/pipeline/lsu/lsu.h"

struct Lsu {
    /* An access that starts in this window lies in the LSU's current word, so it is only counted,
     * until `requests` reaches `window_requests`. */
    uint64_t window_start, window_bytes, window_requests;
    Cycle free_cycle, touched_cycle;
    uint64_t requests, collected;
    uint64_t next_waiting; /* The oldest request that needs a word from memory, or UINT64_MAX. */
    /* The LSU accepts an access in every cycle; all members but `next_waiting` may be stale. */
    bool is_streaming;
};

/* Returns how many accesses in its window the LSU would accept, one a cycle from `first` on. */
static inline uint64_t lsu_get_window_capacity(const Lsu *lsu, Cycle first)
{
    bool is_open = first >= lsu->free_cycle && lsu->requests < lsu->window_requests;
    return is_open ? lsu->window_requests - lsu->requests : 0;
}

/* Records `count` accesses in the window, of which the latest was in cycle `last`. */
static inline void lsu_count_requests(Lsu *lsu, uint64_t count, Cycle last)
{
    lsu->requests += count;
    lsu->touched_cycle = last;
    lsu->free_cycle = last + 1;
}

/* Returns false, with no effect, if the request needs lsu_issue_request. */
static inline bool lsu_request_fast_path(Lsu *lsu, uint64_t address, Cycle now)
{
    if (address - lsu->window_start >= lsu->window_bytes || now < lsu->free_cycle ||
        lsu->requests >= lsu->window_requests)
        return false;
    lsu_count_requests(lsu, 1, now);
    return true;
}

/* Returns false, with no effect, if the response needs lsu_collect_response. */
static inline bool lsu_collect_fast_path(Lsu *lsu)
{
    if (lsu->collected == lsu->next_waiting)
        return false;
    lsu->collected++;
    return true;
}

static inline bool lsu_request(Lsu *lsu, uint64_t address, Cycle now)
{
    return lsu_request_fast_path(lsu, address, now) || lsu_issue_request(lsu, address, now);
}

static inline bool lsu_collect(Lsu *lsu, Cycle now)
{
    return lsu_collect_fast_path(lsu) || lsu_collect_response(lsu, now);
}
