#include "memory/burst_port.h"

void burst_port_init(BurstPort *port, Arena *arena, const BoardInterconnect *interconnect,
                     const BoardMemory *memory, double clock_mhz)
{
    g_assert(memory->burst_words <= BURST_MAX_WORDS);
    uint32_t slot_count = 1U << g_bit_storage(memory->dram.queue_words - 1);
    *port = (BurstPort){
        .due_cycle = NEVER,
        .free_read_bursts = interconnect->read_fifo_bursts,
        .free_write_words = interconnect->write_fifo_words,
        .writes_first = interconnect->writes_first,
        .round_trip = cycle_to_fixed_point(interconnect->round_trip_cycles),
        .served_cycles = ARENA_ARRAY(arena, Cycle, slot_count),
        .queue_words = memory->dram.queue_words,
        .queue_mask = slot_count - 1,
    };
    dram_init(&port->dram, memory, clock_mhz);
}

/* Returns the first cycle from `cycle` on in which the controller's queue has a free slot. */
static Cycle find_free_slot_cycle(const BurstPort *port, Cycle cycle)
{
    return MAX(cycle,
               port->served_cycles[(port->admitted_words - port->queue_words) & port->queue_mask]);
}

static void enqueue_word(BurstPort *port, FixedPointCycles served)
{
    port->served_cycles[port->admitted_words++ & port->queue_mask] = fixed_point_to_cycle(served);
}

/* The clock crossing takes one cycle of the controller. */
static FixedPointCycles cross_to_controller(const BurstPort *port, Cycle cycle)
{
    return cycle_to_fixed_point(cycle) + port->dram.period;
}

/* The write follows the read's data. Returns the cycle of its acknowledgement. */
static Cycle write_back_atomic(Dram *dram, const Burst *burst)
{
    FixedPointCycles start =
        dram_start_burst(dram, true, burst->address, burst->first_data + dram->period);
    dram_end_burst(dram, start + burst->word_count * dram->period);
    return fixed_point_to_cycle(dram->end + dram->write_ack);
}

static void admit_read(BurstPort *port, Cycle now, Admission *admission)
{
    Burst *burst = admission->burst = burst_queue_pop(&port->reads);
    Dram *dram = &port->dram;
    FixedPointCycles arrival = cross_to_controller(port, now), busy_from = MAX(dram->end, arrival);
    FixedPointCycles served = dram_start_burst(dram, false, burst->address, arrival);
    burst->first_data = served + dram->read_latency + port->round_trip;
    for (uint32_t i = 0; i < burst->word_count; i++, served += dram->period)
        enqueue_word(port, served);
    dram_end_burst(dram, served);
    Cycle open_cycle = burst->kind == BURST_ATOMIC ? write_back_atomic(dram, burst) : now + 1;
    port->open_cycle = find_free_slot_cycle(port, open_cycle);
    admission->busy = MAX(served, cycle_to_fixed_point(open_cycle)) - busy_from;

    port->free_read_bursts++;
    Burst *blocked = admission->accepted = port->blocked_read;
    if (blocked) {
        blocked->arrival_cycle = MAX(blocked->arrival_cycle, now + 1);
        burst_port_accept_read(port, blocked);
    }
}

/* A write passes one word a cycle, as the queue has free slots, and is never interrupted. */
static void admit_write(BurstPort *port, Cycle now, Admission *admission)
{
    Burst *burst = admission->burst = burst_queue_pop(&port->writes);
    Dram *dram = &port->dram;
    FixedPointCycles arrival = cross_to_controller(port, now), busy_from = MAX(dram->end, arrival);
    FixedPointCycles served = dram_start_burst(dram, true, burst->address, arrival);
    Cycle cycle = now;
    for (uint32_t i = 0; i < burst->word_count; i++, cycle++) {
        cycle = find_free_slot_cycle(port, cycle);
        served = MAX(served, cross_to_controller(port, cycle));
        enqueue_word(port, served);
        served += dram->period;
        admission->words[i].admit_cycle = cycle;
        admission->words[i].ack_cycle =
            fixed_point_to_cycle(served + dram->write_ack + port->round_trip);
    }
    dram_end_burst(dram, served);
    port->open_cycle = find_free_slot_cycle(port, cycle);
    admission->busy = served - busy_from;

    port->free_write_words += burst->is_buffered ? burst->word_count : 0;
    Burst *blocked = admission->accepted = port->blocked_write;
    if (blocked == burst) {
        burst->release_cycle = cycle;
        port->blocked_write = NULL;
    } else if (blocked) {
        blocked->arrival_cycle = MAX(blocked->arrival_cycle, now + 1);
        admission->accepted = burst_port_accept_write(port, blocked) ? blocked : NULL;
    }
}

static Cycle get_head_arrival_cycle(const BurstQueue *queue)
{
    return queue->head ? queue->head->arrival_cycle : NEVER;
}

void burst_port_admit(BurstPort *port, Admission *admission)
{
    Cycle now = port->due_cycle;
    bool is_write = get_head_arrival_cycle(&port->writes) <= now;
    if (is_write && get_head_arrival_cycle(&port->reads) <= now)
        is_write = port->grant_bursts >= MAX_GRANT_BURSTS ? !port->wrote_last
                                                          : port->wrote_last || port->writes_first;
    port->grant_bursts =
        is_write == port->wrote_last ? MIN(port->grant_bursts + 1, MAX_GRANT_BURSTS) : 0;
    port->wrote_last = is_write;
    if (is_write)
        admit_write(port, now, admission);
    else
        admit_read(port, now, admission);
    Cycle arrival_cycle =
        MIN(get_head_arrival_cycle(&port->writes), get_head_arrival_cycle(&port->reads));
    port->due_cycle = MAX(port->open_cycle, arrival_cycle);
}
