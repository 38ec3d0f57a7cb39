#include "memory/dram.h"

#include <math.h>

/* A controller counts its delays in whole cycles of its own clock. */
static FixedPointCycles convert_delay(const Dram *dram, const BoardMemory *memory, double ns)
{
    const double slack_cycles = 1e-3; /* For clocks such as 266.667 MHz, which are rounded. */
    return (FixedPointCycles)fmax(0, ceil(ns * memory->controller_mhz / 1000 - slack_cycles)) *
           dram->period;
}

void dram_init(Dram *dram, const BoardMemory *memory, double clock_mhz)
{
    const BoardDram *parameters = &memory->dram;
    dram->period = (FixedPointCycles)fmax(
        1, round(ldexp(clock_mhz / memory->controller_mhz, FIXED_POINT_BITS)));
    dram->shortest_read = parameters->shortest_read_cycles * dram->period;
    dram->row_change = convert_delay(dram, memory, parameters->row_change_ns);
    dram->write_recovery = convert_delay(dram, memory, parameters->write_recovery_ns);
    dram->write_to_read = convert_delay(dram, memory, parameters->write_to_read_ns);
    dram->read_to_write = convert_delay(dram, memory, parameters->read_to_write_ns);
    dram->refresh = convert_delay(dram, memory, parameters->refresh_ns);
    dram->refresh_interval = convert_delay(dram, memory, parameters->refresh_interval_ns);
    dram->read_latency = convert_delay(dram, memory, parameters->read_latency_ns);
    dram->write_ack = convert_delay(dram, memory, parameters->write_ack_ns);
    dram->refresh_due = dram->refresh_interval;
    dram->row_shift = (uint32_t)__builtin_ctz(parameters->row_bytes);
    dram->bank_mask = parameters->dram_banks - 1;
    for (uint32_t i = 0; i < parameters->dram_banks; i++)
        dram->banks[i].row = UINT64_MAX;
}

FixedPointCycles dram_refresh(Dram *dram, FixedPointCycles start)
{
    /* All refreshes but the last took place while the controller was idle. */
    FixedPointCycles due = start - (start - dram->refresh_due) % dram->refresh_interval;
    dram->refresh_due = due + dram->refresh_interval;
    return MAX(start, MAX(due, dram->end) + dram->refresh);
}

bool dram_was_refreshed_once(const Dram *dram, Cycle from, Cycle to)
{
    FixedPointCycles end = cycle_to_fixed_point(to);
    FixedPointCycles length = end - cycle_to_fixed_point(from) + dram->refresh + dram->read_latency;
    return dram->refresh > 0 && end >= dram->refresh_interval &&
           2 * length < dram->refresh_interval && end % dram->refresh_interval <= length;
}
