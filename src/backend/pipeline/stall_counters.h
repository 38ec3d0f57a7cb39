/* Charges every cycle of a compute unit to exactly one cause.
 *
 * A cycle in which a work-item or an iteration issues is compute. Any other goes to the
 * highest-ranked Wait that is active at its end, which is the source of the back-pressure; with
 * none, the pipeline is only filling or draining. Charging is deferred until a state changes, so an
 * idle interval costs nothing. */
#pragma once
#include "backend/pipeline/engine.h"
#include "model/result.h"

/* Highest first. Within a rank, the wait that was added first, the one farthest upstream, wins. */
typedef enum {
    RANK_INTERVAL,   /* A loop would not have issued anyway. */
    RANK_SITE,       /* A site stalls a token. */
    RANK_LIMIT,      /* A concurrency limit has no credit. */
    RANK_RECURRENCE, /* Too few tokens occupy a serial loop. */
    RANK_BARRIER,
    RANK_GROUPS,    /* No further group may enter. */
    RANK_LOOKAHEAD, /* A simulation artefact: the next event is not computed yet. */
} WaitRank;

typedef struct {
    Cause cause;
    WaitRank rank;
    SourceLocation location;
    const DesignSite *site; /* The subject: at most one of these three. */
    const DesignLoop *loop;
    const ConcurrencyLimit *limit;

    uint32_t echo_cycles; /* Delay from the end of the stall to the issuing node. */

    uint32_t bit;
    bool active;
    Cycle since;
    uint64_t active_cycles, charged_cycles;
} Wait;

typedef struct {
    GPtrArray *waits; /* By rank, once sealed. */
    uint64_t *active; /* A bit for each. */
    Cycle charged_until;
    uint64_t compute_cycles;
    Wait *echo; /* An ended wait that still stalls the issuing node until `echo_until`. */
    Cycle echo_until;
    /* A fast path may issue without calling stall_counters_issue, in cycles before `skipped_until`.
     * The callback then returns in how many of the cycles from `from` to `to` - 1 it did so. */
    Cycle skipped_until;
    uint64_t (*count_skipped_issues)(const void *context, Cycle from, Cycle to);
    const void *context;
} StallCounters;

/* Call it once `waits` is complete. */
void stall_counters_seal(StallCounters *stalls, Arena *arena);
/* Zeroes the counters, for a launch that starts in cycle `now`. */
void stall_counters_open(StallCounters *stalls, Cycle now);
/* Charges the cycles before `now`. */
void stall_counters_settle(StallCounters *stalls, Cycle now);

static inline void stall_counters_issue(StallCounters *stalls, Cycle now)
{
    if (stalls->charged_until < now)
        stall_counters_settle(stalls, now);
    stalls->compute_cycles += stalls->charged_until == now;
    stalls->charged_until = now + 1;
}

/* Records an issue in every cycle from `charged_until` to `end` - 1. */
static inline void stall_counters_issue_until(StallCounters *stalls, Cycle end)
{
    stalls->compute_cycles += end - stalls->charged_until;
    stalls->charged_until = end;
}

/* Returns the active wait of the highest rank, or NULL. */
Wait *stall_counters_find_active(const StallCounters *stalls);
void stall_counters_toggle(StallCounters *stalls, Wait *wait, Cycle now);

static inline void wait_begin(StallCounters *stalls, Wait *wait, Cycle now)
{
    if (!wait->active)
        stall_counters_toggle(stalls, wait, now);
}

static inline void wait_end(StallCounters *stalls, Wait *wait, Cycle now)
{
    if (wait->active)
        stall_counters_toggle(stalls, wait, now);
}

static inline uint64_t wait_get_active_cycles(const Wait *wait, Cycle now)
{
    return wait->active_cycles + (wait->active && now > wait->since ? now - wait->since : 0);
}
