#include "tools/validate/formula.h"

#include <math.h>

static double count_pipeline_cycles(double depth_cycles, double trip_count, double ii_cycles)
{
    return trip_count > 0 ? depth_cycles + (fmax(trip_count, 1) - 1) * ii_cycles : 0;
}

static double count_loop_cycles(const KernelResult *run, const DesignLoop *loop)
{
    const DesignKernel *kernel = run->kernel;
    double trip_count = (double)run->loops[loop->index].iterations / kernel->compute_units;
    bool is_serial = !loop->pipelined && kernel->kind != KERNEL_NDRANGE;
    double ii_cycles = loop->ii_cycles ? loop->ii_cycles : is_serial ? loop->latency_cycles : 1;
    return count_pipeline_cycles(loop->latency_cycles, trip_count, ii_cycles);
}

static double count_kernel_cycles(const KernelResult *run)
{
    const DesignKernel *kernel = run->kernel;
    double depth_cycles = 0, earlier_nests = 0, busiest = 0;
    for (size_t i = 0; i < kernel->body.node_count; i++)
        if (kernel->body.nodes[i].kind != NODE_LOOP)
            depth_cycles += kernel->body.nodes[i].latency_cycles;
    for (size_t i = 0; i < kernel->loop_count; i++) {
        if (kernel->loops[i]->depth == 0 && kernel->kind != KERNEL_NDRANGE) {
            earlier_nests += busiest;
            busiest = 0;
        }
        busiest = fmax(busiest, count_loop_cycles(run, kernel->loops[i]));
    }
    double tokens = (double)run->work_items / kernel->simd_lanes / kernel->compute_units;
    return depth_cycles + fmax(tokens - 1, earlier_nests + busiest);
}

static double count_global_bytes(const KernelResult *run)
{
    double bytes = 0;
    for (size_t i = 0; i < run->kernel->site_count; i++)
        if (run->kernel->sites[i]->kind <= SITE_GLOBAL_ATOMIC)
            bytes += (double)run->sites[i].used_bytes;
    return bytes;
}

double formula_predict_ms(const Result *result)
{
    double bytes_per_ms = result->board->memories[0].peak_mb_per_s * 1e3;
    double earlier_ms = 0, phase_ms = 0, cycles = 0, bytes = 0;
    uint64_t phase_end_cycle = 0;
    FOR_EACH (run, result->kernels, result->kernel_count) {
        if (run->kernel->kind == KERNEL_AUTORUN)
            continue;
        if (run->start_cycle >= phase_end_cycle) {
            earlier_ms += phase_ms;
            cycles = bytes = 0;
        }
        phase_end_cycle = MAX(phase_end_cycle, run->start_cycle + run->cycles);
        cycles = fmax(cycles, count_kernel_cycles(run));
        bytes += count_global_bytes(run);
        phase_ms = fmax(cycles / result->clock_mhz / 1e3, bytes / bytes_per_ms);
    }
    return earlier_ms + phase_ms;
}
