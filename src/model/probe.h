/* Probes sample a run over time. The simulator cuts the run into slices where a probe requests it,
 * and reads its own counters between them. A probe changes no cycle count. */
#pragma once
#include "model/result.h"

typedef struct {
    uint64_t requests;        /* Accepted accesses. */
    uint64_t stall_cycles;    /* The site stalled a token, or a non-blocking call failed. */
    uint64_t response_cycles; /* The pipeline waited for the site's response. */
} SiteSlice;

/* One compute unit. */
typedef struct {
    const DesignKernel *kernel;
    uint32_t compute_unit;
    uint64_t causes[CAUSE_COUNT]; /* Sums to the cycles for which the kernel ran. */
    SiteSlice *sites;             /* Indexed like DesignKernel.sites. */
} ComputeUnitSlice;

typedef struct {
    uint64_t start_cycle, cycles;
    bool is_extrapolated;            /* Skipped by sampling, so `sites` is unknown. */
    ComputeUnitSlice *compute_units; /* In kernel order; the same array in every slice. */
    size_t compute_unit_count;
    double read_bytes, written_bytes; /* Requested by the LSUs. */
    /* The requested bytes, delayed so that they never exceed the peak bandwidth. */
    double served_read_bytes, served_written_bytes;
    double *occupancies; /* The mean occupancy of each channel. */
} Slice;

#define PROBE_DONE UINT64_MAX

/* Embed it as the first member. */
typedef struct Probe Probe;
struct Probe {
    /* Receives an empty slice, and then contiguous ones. Returns the cycle before which the next
     * should end, or PROBE_DONE. A slice ends earlier with a launch or at a skip, and later if the
     * simulator jumps over that cycle. */
    uint64_t (*take)(Probe *probe, const Slice *slice);
    Probe *next; /* The next probe of the run, or NULL. */
};
