/* The port of one bank of global memory: an interface of timestamped bursts in front of the bank's
 * FIFOs, controller and DRAM. It models time only, moves no data, and has no clock of its own.
 *
 * A master submits a burst, and calls burst_port_admit in each `due_cycle`. A burst is *accepted*
 * when the master's bus is free again, and *admitted* when it enters the controller's queue. On
 * admission, the cycles of all its data or acknowledgements are known. The port has one bus for
 * reads and one for writes: each carries one burst at a time, until its `release_cycle`. */
#pragma once
#include "memory/dram.h"

constexpr int BURST_MAX_WORDS = 128;
/* An arbiter keeps its grant for at most this many bursts, so that no master starves. The limit is
 * assumed, and exceeds the number of bursts that a load LSU has in flight. */
constexpr int MAX_GRANT_BURSTS = 1024;

typedef enum : uint8_t {
    BURST_READ,
    BURST_WRITE,
    BURST_ATOMIC, /* A read that blocks the port until its write-back is acknowledged. */
} BurstKind;

/* Adjacent words of one DRAM row. The master owns the struct, and keeps it until it is admitted. */
typedef struct Burst {
    /* Set by the master. */
    uint64_t address; /* In bytes, within the bank. */
    uint32_t word_count;
    BurstKind kind;

    /* Set by the port. */
    bool is_buffered;    /* A write that the FIFO accepted: one word a cycle up to release_cycle. */
    Cycle arrival_cycle; /* When word 0 reaches the FIFO or the controller. */
    Cycle release_cycle; /* NEVER until it is accepted. */
    FixedPointCycles first_data; /* When word 0 of a read returns; 0 until it is admitted. */
    struct Burst *next;          /* In a BurstQueue. */
} Burst;

typedef struct {
    Burst *head, *tail;
} BurstQueue;

static inline void burst_queue_push(BurstQueue *queue, Burst *burst)
{
    burst->next = NULL;
    *(queue->head ? &queue->tail->next : &queue->head) = burst;
    queue->tail = burst;
}

static inline Burst *burst_queue_pop(BurstQueue *queue)
{
    Burst *burst = queue->head;
    queue->head = burst->next;
    return burst;
}

typedef struct {
    Cycle due_cycle; /* The cycle of the next admission, or NEVER. */
    void *master;    /* For the master's use. */

    /* Private. */
    Cycle open_cycle; /* The first in which another burst can be admitted. */
    BurstQueue reads, writes;
    Burst *blocked_read, *blocked_write; /* Queued, but not accepted; or NULL. */
    uint32_t free_read_bursts, free_write_words;
    bool wrote_last, writes_first;
    uint32_t grant_bursts;
    FixedPointCycles round_trip;
    Cycle *served_cycles; /* A ring: when each of the latest words leaves the controller's queue. */
    uint32_t admitted_words, queue_words, queue_mask;
    Dram dram;
} BurstPort;

typedef struct {
    Burst *burst;
    Burst *accepted; /* The blocked burst that this admission released (maybe `burst`), or NULL. */
    FixedPointCycles busy; /* The time for which `burst` occupies the controller. */
    struct {
        Cycle admit_cycle, ack_cycle;
    } words[BURST_MAX_WORDS]; /* Only for a write. */
} Admission;

void burst_port_init(BurstPort *port, Arena *arena, const BoardInterconnect *interconnect,
                     const BoardMemory *memory, double clock_mhz);

/* Private. A read is one command, whatever its length. */
static inline bool burst_port_accept_read(BurstPort *port, Burst *burst)
{
    port->blocked_read = port->free_read_bursts ? NULL : burst;
    if (port->blocked_read)
        return false;
    port->free_read_bursts--;
    burst->release_cycle = burst->arrival_cycle + 1;
    return true;
}

/* Private. The FIFO accepts a write only if all its words fit. */
static inline bool burst_port_accept_write(BurstPort *port, Burst *burst)
{
    burst->is_buffered = burst->word_count <= port->free_write_words;
    port->blocked_write = burst->is_buffered ? NULL : burst;
    if (!burst->is_buffered)
        return false;
    port->free_write_words -= burst->word_count;
    burst->release_cycle = burst->arrival_cycle + burst->word_count;
    return true;
}

/* Presents `burst` to the port from `cycle` on. Returns whether it is accepted at once; otherwise a
 * later Admission reports it. The previous burst on the same bus must have been accepted. */
static inline bool burst_port_submit(BurstPort *port, Burst *burst, Cycle cycle)
{
    bool is_write = burst->kind == BURST_WRITE;
    BurstQueue *queue = is_write ? &port->writes : &port->reads;
    if (!queue->head)
        port->due_cycle = MIN(port->due_cycle, MAX(cycle, port->open_cycle));
    burst->arrival_cycle = cycle;
    burst->release_cycle = NEVER;
    burst->first_data = 0;
    burst_queue_push(queue, burst);
    return is_write ? burst_port_accept_write(port, burst) : burst_port_accept_read(port, burst);
}

/* Admits one burst in cycle port->due_cycle. Submit all bursts of that cycle first. */
void burst_port_admit(BurstPort *port, Admission *admission);

/* Returns the cycle in which word `index` of an admitted read reaches the master. */
static inline Cycle burst_port_get_data_cycle(const BurstPort *port, const Burst *burst,
                                              uint32_t index)
{
    return fixed_point_to_cycle(burst->first_data + index * port->dram.period);
}
