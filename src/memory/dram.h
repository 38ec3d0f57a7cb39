/* Timing of one bank's controller and DRAM: row changes, bus turnaround and refresh. Bursts are
 * served in order of arrival, so the times of each follow from those of its predecessor. */
#pragma once
#include "memory/cycles.h"
#include "model/board.h"

typedef struct {
    uint64_t row;
    FixedPointCycles free; /* When a row change may start. */
} DramBank;

typedef struct {
    FixedPointCycles period; /* One cycle of the controller, which transfers one word. */
    FixedPointCycles shortest_read, row_change, write_recovery, write_to_read, read_to_write;
    FixedPointCycles refresh, refresh_interval, read_latency, write_ack;

    FixedPointCycles end;        /* End of the latest burst. */
    FixedPointCycles next_start; /* Earliest start of the next burst, however short the latest. */
    FixedPointCycles refresh_due;
    bool wrote_last;
    uint32_t row_shift, bank_mask;
    uint32_t current_bank; /* Index in `banks` of the latest burst. */
    DramBank banks[BOARD_MAX_DRAM_BANKS];
} Dram;

void dram_init(Dram *dram, const BoardMemory *memory, double clock_mhz);
/* Performs the refreshes that are due by `start`, and returns when a burst can start after them. */
FixedPointCycles dram_refresh(Dram *dram, FixedPointCycles start);
/* Returns whether a refresh falls in or just before the cycles [from, to], if that interval is
 * shorter than half the refresh interval. */
bool dram_was_refreshed_once(const Dram *dram, Cycle from, Cycle to);

/* Returns when the first word of the next burst is served. dram_end_burst must follow. */
static inline FixedPointCycles dram_start_burst(Dram *dram, bool is_write, uint64_t address,
                                                FixedPointCycles arrival)
{
    FixedPointCycles start = MAX(arrival, MAX(dram->end, dram->next_start));
    if (start >= dram->refresh_due)
        start = dram_refresh(dram, start);
    if (is_write != dram->wrote_last) {
        start = MAX(start, dram->end + (is_write ? dram->read_to_write : dram->write_to_read));
        dram->wrote_last = is_write;
    }
    /* A row opens while earlier bursts to other DRAM banks are still being served. */
    uint64_t row = address >> dram->row_shift;
    dram->current_bank = (uint32_t)row & dram->bank_mask;
    DramBank *bank = &dram->banks[dram->current_bank];
    if (bank->row != row) {
        start = MAX(start, MAX(arrival, bank->free) + dram->row_change);
        bank->row = row;
    }
    dram->next_start = is_write ? start : start + dram->shortest_read;
    return start;
}

static inline void dram_end_burst(Dram *dram, FixedPointCycles end)
{
    dram->end = end;
    dram->banks[dram->current_bank].free = end + (dram->wrote_last ? dram->write_recovery : 0);
}
