/* The FIFO of a channel, which kernels (channel.h) and I/O links (io_link.h) fill and drain. */
#pragma once
#include "backend/pipeline/engine.h"
#include "model/design.h"

/* An element with this many written after it is always readable. */
constexpr int TIMED_ELEMENTS = 4096;

typedef struct Hardware Hardware;

/* The occupancy of a channel over time. */
typedef struct {
    uint64_t crossed; /* Elements that have entered from a link or left over one. */
    uint64_t peak;
    Cycle since;
    double element_cycles; /* Up to `since`. */
} Occupancy;

typedef struct {
    const DesignChannel *design;
    Hardware *reader, *writer;                /* NULL if no kernel calls that end. */
    const DesignSite *read_site, *write_site; /* One call at each end. */
    uint64_t capacity, latency_cycles;
    uint64_t writes, reads;

    /* For the latest elements: when each can be read or, on an output link, has left. */
    Cycle *times;
    uint64_t time_mask;
    Cycle last_read_cycle;
    uint64_t reads_before_last_cycle;
    GPtrArray *blocked;  /* Components that wait for the other end. */
    struct IoLink *link; /* NULL except for an I/O channel. */

    Occupancy occupancy; /* `since` is the cycle of the latest transfer. */
} Channel;

static inline Cycle *channel_get_time(const Channel *channel, uint64_t element)
{
    return &channel->times[element & channel->time_mask];
}

/* Call it only before the first write. */
static inline void channel_resize(Channel *channel, Arena *arena, uint64_t capacity)
{
    uint64_t timed = channel->design->io_name ? capacity : MIN(capacity, TIMED_ELEMENTS);
    channel->capacity = capacity;
    channel->time_mask = (UINT64_C(1) << g_bit_storage(timed)) - 1;
    channel->times = ARENA_ARRAY(arena, Cycle, channel->time_mask + 1);
}

/* Makes the blocked calls retry in cycle `at`. */
static inline void channel_wake(Channel *channel, Cycle at)
{
    if (channel->blocked->len == 0)
        return;
    for (uint32_t i = 0; i < channel->blocked->len; i++)
        component_wake(g_ptr_array_index(channel->blocked, i), at);
    g_ptr_array_set_size(channel->blocked, 0);
}
