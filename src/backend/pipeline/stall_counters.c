#include "backend/pipeline/stall_counters.h"

static int compare_ranks(const void *a, const void *b)
{
    return (int)(*(Wait *const *)a)->rank - (int)(*(Wait *const *)b)->rank;
}

void stall_counters_seal(StallCounters *stalls, Arena *arena)
{
    g_ptr_array_sort(stalls->waits, compare_ranks); /* Stable. */
    for (uint32_t i = 0; i < stalls->waits->len; i++)
        ((Wait *)g_ptr_array_index(stalls->waits, i))->bit = i;
    stalls->active = ARENA_ARRAY(arena, uint64_t, stalls->waits->len / 64 + 1);
}

void stall_counters_open(StallCounters *stalls, Cycle now)
{
    stalls->charged_until = now;
    stalls->compute_cycles = 0;
    for (uint32_t i = 0; i < stalls->waits->len; i++) {
        Wait *wait = g_ptr_array_index(stalls->waits, i);
        wait->active_cycles = wait->charged_cycles = 0;
        wait->since = now;
    }
}

Wait *stall_counters_find_active(const StallCounters *stalls)
{
    for (uint32_t word = 0; word * 64 < stalls->waits->len; word++) {
        if (!stalls->active[word])
            continue;
        uint32_t bit = word * 64 + (uint32_t)__builtin_ctzll(stalls->active[word]);
        return g_ptr_array_index(stalls->waits, bit);
    }
    return NULL;
}

static inline void charge_cycles(StallCounters *stalls, uint64_t *counter, Cycle end)
{
    Cycle start = stalls->charged_until;
    uint64_t issue_count = start < stalls->skipped_until
                               ? stalls->count_skipped_issues(stalls->context, start, end)
                               : 0;
    stalls->compute_cycles += issue_count;
    *counter += end - start - issue_count;
    stalls->charged_until = end;
}

void stall_counters_settle(StallCounters *stalls, Cycle now)
{
    if (stalls->charged_until >= now)
        return;
    Wait *wait = stall_counters_find_active(stalls);
    if (stalls->charged_until < stalls->echo_until && (!wait || wait->bit > stalls->echo->bit))
        charge_cycles(stalls, &stalls->echo->charged_cycles, MIN(now, stalls->echo_until));
    charge_cycles(stalls, wait ? &wait->charged_cycles : &stalls->compute_cycles, now);
}

void stall_counters_toggle(StallCounters *stalls, Wait *wait, Cycle now)
{
    stall_counters_settle(stalls, now);
    wait->active_cycles = wait_get_active_cycles(wait, now);
    wait->since = now;
    wait->active = !wait->active;
    if (!wait->active && wait->echo_cycles > 0) {
        stalls->echo = wait;
        stalls->echo_until = now + wait->echo_cycles;
    }
    stalls->active[wait->bit / 64] ^= UINT64_C(1) << wait->bit % 64;
}
