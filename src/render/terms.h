/* Keywords and derived metrics that the text and JSON renderers share. */
#pragma once
#include "render/render.h"

const char *get_status_keyword(RunStatus status);
const char *get_cause_keyword(Cause cause); /* "global_memory" */
const char *get_kernel_kind_keyword(KernelKind kind);
const char *get_site_kind_keyword(SiteKind kind); /* "global_load" */
const char *get_storage_keyword(StorageKind storage);
const char *get_origin_keyword(Origin origin);
/* As the vendor's reports spell it: "burst-coalesced non-aligned cached". NULL if there is none. */
const char *format_lsu_kind(Arena *arena, const DesignSite *site);

bool site_is_global(const DesignSite *site);
bool site_is_local(const DesignSite *site);
bool report_shows_kernel(const Report *report, const DesignKernel *kernel);
double report_cycles_to_ms(const Report *report, uint64_t cycles);
/* The share of the measured time beyond the ideal-memory time. NAN if unknown or negative. */
double report_get_measured_memory_pct(const Report *report);
/* The result's time at the two ends of the predicted clock's range; false if the user gave the
 * clock. The time spent waiting for global memory is assumed independent of the clock. */
bool report_get_time_range(const Report *report, double *low_ms, double *high_ms);

/* The columns of the vendor's profiler (Best Practices Guide 5.6 to 5.8). NAN is unknown. */
typedef struct {
    double stall_pct, occupancy_pct;
    double gb_per_s; /* Counts only the bytes that the kernel requested. */
    double
        efficiency_pct; /* Requested bytes over the bytes that global memory moved, at most 100. */
    double cache_hit_pct;
} SiteProfile;

SiteProfile compute_site_profile(const Report *report, const KernelResult *run, size_t site_index);
