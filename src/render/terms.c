#include "render/terms.h"

#include <math.h>

#include "model/lsu_name.h"

const char *get_status_keyword(RunStatus status)
{
    static const char *const names[] = {[RUN_OK] = "ok",
                                        [RUN_DEADLOCK] = "deadlock",
                                        [RUN_FAULT] = "fault",
                                        [RUN_LIMIT] = "limit",
                                        [RUN_OVERRUN] = "overrun"};
    return names[status];
}

const char *get_cause_keyword(Cause cause)
{
    static const char *const names[CAUSE_COUNT] = {
        [CAUSE_COMPUTE] = "compute",
        [CAUSE_DEPENDENCE] = "dependence",
        [CAUSE_GLOBAL_MEMORY] = "global_memory",
        [CAUSE_LOCAL_MEMORY] = "local_memory",
        [CAUSE_BARRIER] = "barrier",
        [CAUSE_CHANNEL] = "channel",
        [CAUSE_IO] = "io",
    };
    return names[cause];
}

const char *get_kernel_kind_keyword(KernelKind kind)
{
    static const char *const names[] = {
        [KERNEL_TASK] = "task", [KERNEL_NDRANGE] = "ndrange", [KERNEL_AUTORUN] = "autorun"};
    return names[kind];
}

const char *get_site_kind_keyword(SiteKind kind)
{
    static const char *const names[] = {
        [SITE_GLOBAL_LOAD] = "global_load",
        [SITE_GLOBAL_STORE] = "global_store",
        [SITE_GLOBAL_ATOMIC] = "global_atomic",
        [SITE_LOCAL_LOAD] = "local_load",
        [SITE_LOCAL_STORE] = "local_store",
        [SITE_LOCAL_ATOMIC] = "local_atomic",
        [SITE_CHANNEL_READ] = "channel_read",
        [SITE_CHANNEL_WRITE] = "channel_write",
        [SITE_PRINTF] = "printf",
    };
    return names[kind];
}

const char *get_storage_keyword(StorageKind storage)
{
    static const char *const names[] = {
        [STORAGE_REGISTERS] = "registers",
        [STORAGE_SHIFT_REGISTER] = "shift_register",
        [STORAGE_RAM] = "ram",
        [STORAGE_ROM] = "rom",
    };
    return names[storage];
}

const char *get_origin_keyword(Origin origin)
{
    static const char *const names[] = {
        [ORIGIN_MODEL] = "model", [ORIGIN_REPORT] = "report", [ORIGIN_USER] = "user"};
    return names[origin];
}

const char *format_lsu_kind(Arena *arena, const DesignSite *site)
{
    if (site->lsu_kind == LSU_PIPELINED && site_is_local(site) && site->slot == NO_SLOT)
        return "pipelined never-stall";
    return design_format_lsu_kind(arena, site);
}

bool site_is_global(const DesignSite *site)
{
    return site->kind <= SITE_GLOBAL_ATOMIC;
}

bool site_is_local(const DesignSite *site)
{
    return site->kind >= SITE_LOCAL_LOAD && site->kind <= SITE_LOCAL_ATOMIC;
}

bool report_shows_kernel(const Report *report, const DesignKernel *kernel)
{
    return !report->kernels || g_strv_contains(report->kernels, kernel->signature->name);
}

bool report_get_time_range(const Report *report, double *low_ms, double *high_ms)
{
    const Result *result = report->result;
    bool has_finished = result->status == RUN_OK || result->status == RUN_OVERRUN;
    if (report->clock_from_user || !report->design || !has_finished)
        return false;
    const DesignClock *clock = &report->design->clock;
    double ms = report_cycles_to_ms(report, result->cycles);
    double clocked_ms =
        result->has_ideal ? MIN(report_cycles_to_ms(report, result->ideal_memory_cycles), ms) : ms;
    /* A pipeline that waits for memory gains nothing from a faster clock. */
    *low_ms = ms - clocked_ms + clocked_ms * report->clock_mhz / clock->high_mhz;
    *high_ms = ms - clocked_ms + clocked_ms * report->clock_mhz / clock->low_mhz;
    return true;
}

double report_cycles_to_ms(const Report *report, uint64_t cycles)
{
    return (double)cycles / (report->clock_mhz * 1e3);
}

double report_get_measured_memory_pct(const Report *report)
{
    double ideal_ms = report_cycles_to_ms(report, report->result->ideal_memory_cycles);
    bool known =
        report->result->has_ideal && report->measured_ms > 0 && report->measured_ms >= ideal_ms;
    return known ? 100 * (1 - ideal_ms / report->measured_ms) : NAN;
}

static double compute_percent(uint64_t part, double total)
{
    return total > 0 ? MIN(100, 100 * (double)part / total) : NAN;
}

SiteProfile compute_site_profile(const Report *report, const KernelResult *run, size_t site_index)
{
    const DesignSite *site = run->kernel->sites[site_index];
    const SiteResult *counts = &run->sites[site_index];
    SiteProfile profile = {NAN, NAN, NAN, NAN, NAN};
    if (site_is_local(site) && site->slot == NO_SLOT)
        profile.stall_pct = 0;
    if (!counts->observed || run->cycles == 0)
        return profile;
    double unit_cycles = (double)run->cycles * MAX(run->kernel->compute_units, 1);
    profile.stall_pct = compute_percent(counts->stall_cycles, unit_cycles);
    profile.occupancy_pct = compute_percent(counts->requests, unit_cycles);
    if (counts->used_bytes > 0 || counts->requests == 0)
        profile.gb_per_s =
            (double)counts->used_bytes / (report_cycles_to_ms(report, run->cycles) * 1e6);
    if (site_is_global(site))
        profile.efficiency_pct = compute_percent(counts->used_bytes, (double)counts->moved_bytes);
    if (site->cache_bytes > 0)
        profile.cache_hit_pct = compute_percent(counts->cache_hits, (double)counts->requests);
    return profile;
}
