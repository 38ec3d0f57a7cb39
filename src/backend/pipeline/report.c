#include "backend/pipeline/report.h"

#include "backend/pipeline/sampling/skip.h"
#include "model/board_memory.h"

constexpr int LOOKAHEAD_WARNING_PCT = 5;
constexpr int SATURATED_BUSY_PCT = 98;
constexpr int SATURATED_PEAK_PCT = 90;
constexpr int SATURATED_STALL_PCT = 2;

static void add_op(SiteResult *sites, Op *op, Cycle end)
{
    const DesignSite *design = op->wait.site;
    if (!design)
        return;
    SiteResult *site = &sites[design->index];
    site->observed = true;
    site->requests += op->requests - op->refusals;
    site->used_bytes += (op->requests - op->refusals) * design->used_bytes;
    /* The wait for a response counts as a stall only while it prevents an issue. */
    site->stall_cycles += op->kind == OP_COLLECT
                              ? op->wait.charged_cycles
                              : wait_get_active_cycles(&op->wait, end) + op->refusals;
    if (op->kind == OP_REQUEST)
        lsu_finish(op->lsu, site);
}

/* Returns the maximum over all sites of the cycles in which a non-blocking call failed. */
static uint64_t add_compute_unit(KernelJob *job, ComputeUnit *cu, Cycle end)
{
    KernelResult *result = &job->result;
    uint64_t refusals = 0;
    FOR_EACH (op, cu->ops, cu->op_count) {
        add_op(result->sites, op, end);
        refusals = MAX(refusals, op->refusals);
    }
    result->breakdown[CAUSE_COMPUTE] += cu->stalls.compute_cycles;
    for (size_t i = 0; i < result->kernel->loop_count; i++) {
        result->loops[i].iterations += cu->loops[i]->result.iterations;
        result->loops[i].invocations += cu->loops[i]->result.invocations;
    }
    FOR_EACH_IN_LIST (const Wait, wait, cu->stalls.waits) {
        result->breakdown[wait->cause] += wait->charged_cycles;
        if (wait->rank == RANK_LOOKAHEAD)
            job->lookahead_cycles += wait->charged_cycles;
    }
    return refusals;
}

/* A kernel's breakdown is the mean over its compute units. */
static void scale_breakdown(KernelResult *result)
{
    uint64_t total = 0, scaled = 0;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        total += result->breakdown[cause];
    if (total == result->cycles)
        return;
    for (int cause = CAUSE_COMPUTE + 1; total > 0 && cause < CAUSE_COUNT; cause++) {
        double share = (double)result->breakdown[cause] / (double)total;
        result->breakdown[cause] =
            MIN((uint64_t)(share * (double)result->cycles), result->cycles - scaled);
        scaled += result->breakdown[cause];
    }
    result->breakdown[CAUSE_COMPUTE] = result->cycles - scaled;
}

/* Returns whether `traffic` kept `bank_count` banks of `memory` busy at nearly their peak rate. */
static bool saturates_banks(const KernelJob *job, const BoardMemory *memory, uint32_t bank_count,
                            const SiteResult *traffic)
{
    const Sim *sim = job->sim;
    uint64_t bank_cycles = (sim->engine->now - job->engine_start) * bank_count;
    double peak_bytes = memory->peak_mb_per_s / sim->options.clock_mhz *
                        (double)job->result.cycles * bank_count / memory->banks;
    return traffic->busy_cycles * 100 > bank_cycles * SATURATED_BUSY_PCT &&
           (double)traffic->moved_bytes * 100 > peak_bytes * SATURATED_PEAK_PCT;
}

/* A kernel that is barely faster than its memory hardly stalls, yet a faster one gains nothing. */
static bool saturates_memory(const KernelJob *job)
{
    const Sim *sim = job->sim;
    const DesignKernel *kernel = job->kernel;
    for (uint32_t m = 0; m < sim->board->memory_count; m++) {
        const BoardMemory *memory = &sim->board->memories[m];
        SiteResult total = {0};
        for (size_t i = 0; i < kernel->site_count; i++) {
            const SiteResult *site = &job->result.sites[i];
            if (kernel->sites[i]->global_memory != m)
                continue;
            /* Without interleaving, a buffer lies in one bank. */
            if (!design_is_interleaved(sim->design, sim->board, m) &&
                saturates_banks(job, memory, 1, site))
                return true;
            total.busy_cycles += site->busy_cycles;
            total.moved_bytes += site->moved_bytes;
        }
        if (saturates_banks(job, memory, memory->banks, &total))
            return true;
    }
    return false;
}

static const Wait *find_costliest_wait(const KernelJob *job)
{
    const uint64_t *breakdown = job->result.breakdown;
    Cause worst = CAUSE_DEPENDENCE;
    /* Every kernel of a chain waits while the chain fills and drains, which limits nothing. */
    bool mostly_waits = breakdown[CAUSE_CHANNEL] * 2 > job->result.cycles;
    for (Cause cause = CAUSE_DEPENDENCE; cause < CAUSE_COUNT; cause++)
        if ((cause != CAUSE_CHANNEL || mostly_waits) && breakdown[cause] > breakdown[worst])
            worst = cause;
    bool hardly_stalls =
        breakdown[worst] == 0 || breakdown[worst] * 100 < job->result.cycles * BOTTLENECK_PCT;
    if (hardly_stalls) {
        if (breakdown[CAUSE_GLOBAL_MEMORY] * 100 <= job->result.cycles * SATURATED_STALL_PCT ||
            !saturates_memory(job))
            return NULL;
        worst = CAUSE_GLOBAL_MEMORY;
    }

    const Wait *costliest = NULL;
    FOR_EACH (cu, job->hardware->cus, job->hardware->cu_count) {
        const GPtrArray *waits = cu->stalls.waits;
        FOR_EACH_IN_LIST (const Wait, wait, waits)
            if (wait->cause == worst &&
                (!costliest || wait->charged_cycles > costliest->charged_cycles))
                costliest = wait;
    }
    return hardly_stalls && costliest && !costliest->site ? NULL : costliest;
}

void report_job(KernelJob *job, Cycle end)
{
    Arena *arena = job->sim->arena;
    const DesignKernel *kernel = job->kernel;
    KernelResult *result = &job->result;
    *result = (KernelResult){
        .name = kernel->signature->name,
        .kind = kernel->kind,
        .kernel = kernel,
        .launch = result->launch,
        .start_cycle = result->start_cycle,
        .work_items = job->tokens_issued * kernel->simd_lanes,
        .loops = ARENA_ARRAY(arena, LoopResult, kernel->loop_count),
        .sites = ARENA_ARRAY(arena, SiteResult, kernel->site_count),
    };
    if (job->state == JOB_QUEUED)
        return;
    Cycle end_time = sim_to_user_time(job->sim, end);
    result->cycles = end_time > result->start_cycle ? end_time - result->start_cycle : 0;
    job->lookahead_cycles = 0;
    uint64_t polling = 0;
    FOR_EACH (cu, job->hardware->cus, job->hardware->cu_count) {
        if (job->state == JOB_RUNNING)
            stall_counters_settle(&cu->stalls, end);
        polling = add_compute_unit(job, cu, end);
    }
    scale_breakdown(result);
    skip_complete_result(job);
    job->busy_cycles =
        result->cycles - MIN(result->cycles, result->breakdown[CAUSE_CHANNEL] + polling);
    result->bottleneck = bottleneck_describe(job, find_costliest_wait(job));
}

static void warn_of_lookahead(const KernelJob *job, Diagnostics *diags)
{
    uint64_t cycles = job->result.cycles * job->hardware->cu_count;
    if (job->lookahead_cycles * 100 <= cycles * LOOKAHEAD_WARNING_PCT)
        return;
    const KernelSignature *signature = job->kernel->signature;
    diag_warn(diags, signature->location,
              "`%s` may be up to %.0f%% too slow here: for that long its next iteration was not "
              "yet computed, as happens behind a non-blocking call or a very long inner loop",
              signature->name, 100.0 * (double)job->lookahead_cycles / (double)cycles);
}

Result *report_run(Sim *sim, bool is_final, Diagnostics *diags)
{
    Result *result = ARENA_NEW(sim->arena, Result);
    *result = (Result){
        .status = sim->status,
        .failure = sim->failure,
        .design = sim->design,
        .board = sim->board,
        .clock_mhz = sim->options.clock_mhz,
        .cycles = sim->end,
        .sampled = sim->skipped_cycles > 0,
        .sample_error_pct = sim->end ? 100 * sim->skipped_error_cycles / (double)sim->end : 0,
        .launch_overhead_ms = sim->board->launch_overhead_ms * sim->chain_length,
        .channels = ARENA_ARRAY(sim->arena, ChannelResult, sim->design->channel_count),
        .channel_count = sim->design->channel_count,
        .blocked = ARENA_FROM_ARRAY(sim->arena, Blocked, sim->blocked),
        .blocked_count = sim->blocked->len,
        .printed = "",
    };
    uint32_t job_count = sim->jobs->len + sim->autoruns->len;
    result->kernels = ARENA_ARRAY(sim->arena, KernelResult, job_count);

    /* Among kernels that wait for each other, the one that waits least limits the throughput. */
    const KernelJob *busiest = NULL;
    for (uint32_t i = 0; i < job_count; i++) {
        KernelJob *job = i < sim->jobs->len ? g_ptr_array_index(sim->jobs, i)
                                            : g_ptr_array_index(sim->autoruns, i - sim->jobs->len);
        if (job->state != JOB_DONE && !is_final)
            continue;
        if (job->state != JOB_DONE)
            report_job(job, sim_to_engine_time(sim, sim->end));
        result->kernels[result->kernel_count++] = job->result;
        if (job->state != JOB_QUEUED && (!busiest || job->busy_cycles > busiest->busy_cycles))
            busiest = job;
    }
    if (busiest) {
        result->bottleneck = busiest->result.bottleneck;
        if (result->bottleneck.kind == CAUSE_CHANNEL)
            bottleneck_find_round_trip(sim, &result->bottleneck);
        if (sim->status == RUN_OK)
            warn_of_lookahead(busiest, diags);
    }
    for (size_t i = 0; i < sim->design->channel_count; i++)
        result->channels[i] = channel_get_result(&sim->channels[i], sim->end + sim->idle_cycles);
    link_report(sim, result);
    return result;
}
