/* The watchdog fails runs that appear not to terminate. */
#pragma once
#include "backend/pipeline/deadlock.h"

/* Timeout for a loop that does not provably end, or for stalled launches: about two seconds on a
 * board. */
#define ENDLESS_CYCLES UINT64_C(500000000)

typedef struct {
    Cycle observed_cycle;
    uint64_t transfers, input_reads, launch_count; /* At `observed_cycle`. */
    Cycle launch_end;                              /* Sim.end at `observed_cycle`. */
    /* The latest engine cycles with activity other than failing polls. */
    Cycle host_moved, autorun_moved, channels_moved;
    Cycle progress_time; /* The latest reported cycle with work that must end. */
    /* A kernel that never returns has a monotonic counter, as for a timeout. */
    bool is_counting;
    bool is_converging;    /* Such a counter has long been approaching its bound. */
    bool is_quiescent;     /* Kernels only poll for input that does not arrive. */
    Cycle quiescent_since; /* The engine cycle in which `is_quiescent` began. */
    /* With `tolerates_stall`, blocked launches only set `is_stuck`: a host may unblock them. */
    bool tolerates_stall, is_stuck;
} Watchdog;

/* Records the activity since the last call. */
void watchdog_observe(Watchdog *watchdog, Sim *sim);

/* Call it at fixed intervals. It observes, and fails the run if it has passed max_cycles or,
 * without that, if it seems endless. */
void watchdog_check(Watchdog *watchdog, Sim *sim);

/* The same check for an invocation of which sampling has executed `trip_count` iterations.
 * Returns false if the run has failed. */
bool watchdog_check_untimed(KernelJob *job, const DesignLoop *design, uint64_t trip_count);
