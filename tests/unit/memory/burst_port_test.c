/* Drives the burst ports with no LSU and no engine, as a bus model would, and compares their cycles
 * with DRAM timing formulas. Both clocks are 250 MHz unless a test changes one: a cycle is 4 ns. */
#include "memory/global_memory.h"
#include "model/address.h"

constexpr int WORD_BYTES = 64;
constexpr int ROW_BYTES = 8192;
constexpr int DRAM_BANKS = 16;
constexpr int QUEUE_WORDS = 32;
/* Delays, in cycles. */
constexpr int CROSSING = 1;
constexpr int ROUND_TRIP = 3;
constexpr int LATENCY = 50;
constexpr int ACK = 20;
constexpr int ROW_CHANGE = 7;
constexpr int RECOVERY = 4;
constexpr int READ_TO_WRITE = 2;
constexpr int WRITE_TO_READ = 6;
/* From the submission of a burst to an idle bank until its first word is served. */
constexpr int FIRST_SERVED = CROSSING + ROW_CHANGE;

typedef struct {
    Arena *arena;
    BoardMemory parameters;
    Board board;
    double clock_mhz;
    GlobalMemory memory;
    BurstPort *port;
    Admission admission; /* The latest. */
} Fixture;

/* Creates idle memory from the fixture's parameters. */
static void reset_memory(Fixture *f)
{
    bool is_interleaved = f->parameters.interleave_bytes > 0;
    f->memory = global_memory_create(f->arena, &f->board, is_interleaved, f->clock_mhz);
    f->port = f->memory.groups[0].read_ports;
}

static void set_up(Fixture *f, const void *)
{
    f->arena = arena_new();
    f->parameters = (BoardMemory){.banks = 3,
                                  .bank_bytes = 1 << 30,
                                  .width_bits = 8 * WORD_BYTES,
                                  .burst_words = 16,
                                  .controller_mhz = 250,
                                  .dram = {.row_bytes = ROW_BYTES,
                                           .dram_banks = DRAM_BANKS,
                                           .queue_words = QUEUE_WORDS,
                                           .shortest_read_cycles = 1,
                                           .row_change_ns = 4 * ROW_CHANGE,
                                           .write_recovery_ns = 4 * RECOVERY,
                                           .write_to_read_ns = 4 * WRITE_TO_READ,
                                           .read_to_write_ns = 4 * READ_TO_WRITE,
                                           .refresh_interval_ns = 8000,
                                           .read_latency_ns = 4 * LATENCY,
                                           .write_ack_ns = 4 * ACK}};
    f->board = (Board){.memories = &f->parameters,
                       .memory_count = 1,
                       .interconnect = {.read_fifo_bursts = 2, .round_trip_cycles = ROUND_TRIP}};
    f->clock_mhz = 250;
    reset_memory(f);
}

static void tear_down(Fixture *f, const void *)
{
    arena_free(f->arena);
}

static Burst *submit_burst(Fixture *f, BurstKind kind, uint64_t address, uint32_t word_count,
                           Cycle cycle)
{
    Burst *burst = ARENA_NEW(f->arena, Burst);
    *burst = (Burst){.address = address, .word_count = word_count, .kind = kind};
    bool is_accepted = burst_port_submit(f->port, burst, cycle);
    g_assert_true(is_accepted == (burst->release_cycle != NEVER));
    return burst;
}

static void admit_before(Fixture *f, Cycle end)
{
    while (f->port->due_cycle < end)
        burst_port_admit(f->port, &f->admission);
}

/* Admits all bursts. Returns the cycle of the last data or acknowledgement of the last burst. */
static Cycle drain_port(Fixture *f)
{
    admit_before(f, NEVER);
    const Burst *burst = f->admission.burst;
    uint32_t last = burst->word_count - 1;
    return burst->kind == BURST_WRITE ? f->admission.words[last].ack_cycle
                                      : burst_port_get_data_cycle(f->port, burst, last);
}

/* Submits bursts back to back to an idle bank, and checks the mean cycles per burst to 0.5%. */
static void assert_period(Fixture *f, BurstKind kind, uint32_t word_count, uint64_t stride_bytes,
                          double expected_cycles)
{
    constexpr uint64_t burst_count = 20000;
    reset_memory(f);
    Cycle cycle = 0;
    for (uint64_t i = 0; i < burst_count; i++) {
        admit_before(f, cycle);
        const Burst *burst = submit_burst(f, kind, i * stride_bytes, word_count, cycle);
        while (burst->release_cycle == NEVER)
            burst_port_admit(f->port, &f->admission);
        cycle = burst->release_cycle;
    }
    g_assert_cmpfloat_with_epsilon((double)drain_port(f) / burst_count, expected_cycles,
                                   expected_cycles / 200);
}

static void test_read_latency(Fixture *f, const void *)
{
    const Burst *burst = submit_burst(f, BURST_READ, 0, 4, 100);
    g_assert_cmpuint(burst->release_cycle, ==, 101);
    admit_before(f, NEVER);
    for (uint32_t i = 0; i < 4; i++)
        g_assert_cmpuint(burst_port_get_data_cycle(f->port, burst, i), ==,
                         100 + FIRST_SERVED + LATENCY + ROUND_TRIP + i);
    submit_burst(f, BURST_READ, ROW_BYTES - WORD_BYTES, 1, 200); /* The row is open. */
    g_assert_cmpuint(drain_port(f), ==, 200 + CROSSING + LATENCY + ROUND_TRIP);
}

static void test_write_acknowledgements(Fixture *f, const void *)
{
    const Burst *burst = submit_burst(f, BURST_WRITE, 0, 4, 100);
    g_assert_cmpuint(burst->release_cycle, ==, NEVER); /* The port has no write FIFO. */
    admit_before(f, NEVER);
    g_assert_true(f->admission.accepted == burst);
    g_assert_cmpuint(burst->release_cycle, ==, 104);
    for (uint32_t i = 0; i < 4; i++) {
        g_assert_cmpuint(f->admission.words[i].admit_cycle, ==, 100 + i);
        g_assert_cmpuint(f->admission.words[i].ack_cycle, ==,
                         100 + FIRST_SERVED + (i + 1) + ACK + ROUND_TRIP);
    }
}

static void test_turnaround(Fixture *f, const void *)
{
    submit_burst(f, BURST_READ, 0, 8, 0);
    submit_burst(f, BURST_WRITE, 0, 8, 1);
    Cycle write_end = FIRST_SERVED + 8 + READ_TO_WRITE + 8;
    g_assert_cmpuint(drain_port(f), ==, write_end + ACK + ROUND_TRIP);
    submit_burst(f, BURST_READ, 0, 1, 10);
    g_assert_cmpuint(drain_port(f), ==, write_end + WRITE_TO_READ + LATENCY + ROUND_TRIP);
}

static void test_read_fifo_back_pressure(Fixture *f, const void *)
{
    /* The atomic blocks the port until its write-back is acknowledged. */
    submit_burst(f, BURST_ATOMIC, 0, 1, 0);
    Cycle open_cycle = drain_port(f) + CROSSING + 1 + ACK;
    g_assert_cmpuint(submit_burst(f, BURST_READ, 0, 1, 1)->release_cycle, ==, 2);
    g_assert_cmpuint(submit_burst(f, BURST_READ, 0, 1, 2)->release_cycle, ==, 3);
    const Burst *third = submit_burst(f, BURST_READ, 0, 1, 3);
    g_assert_cmpuint(third->release_cycle, ==, NEVER);
    g_assert_cmpuint(f->port->due_cycle, ==, open_cycle);
    burst_port_admit(f->port, &f->admission);
    g_assert_true(f->admission.accepted == third);
    g_assert_cmpuint(third->release_cycle, ==, open_cycle + 2);
}

static void test_write_fifo(Fixture *f, const void *)
{
    f->board.interconnect.write_fifo_words = 20;
    reset_memory(f);
    g_assert_cmpuint(submit_burst(f, BURST_WRITE, 0, 16, 0)->release_cycle, ==, 16);
    const Burst *second = submit_burst(f, BURST_WRITE, 0, 5, 16);
    g_assert_cmpuint(second->release_cycle, ==, NEVER);
    burst_port_admit(f->port, &f->admission);
    g_assert_true(f->admission.accepted == second && second->is_buffered);
    g_assert_cmpuint(second->release_cycle, ==, 16 + 5);
}

static void test_row_conflicts(Fixture *f, const void *)
{
    assert_period(f, BURST_READ, 1, ROW_BYTES, 1);
    assert_period(f, BURST_READ, 2, (uint64_t)ROW_BYTES * DRAM_BANKS, 2 + ROW_CHANGE);
    assert_period(f, BURST_WRITE, 2, (uint64_t)ROW_BYTES * DRAM_BANKS, 2 + RECOVERY + ROW_CHANGE);
}

static void test_bandwidth_with_refresh(Fixture *f, const void *)
{
    f->parameters.dram.refresh_ns = 800;
    f->clock_mhz = 400;
    double expected_cycles = 16 * (400.0 / 250) / (1 - 800.0 / 8000);
    assert_period(f, BURST_READ, 16, UINT64_C(16) * WORD_BYTES, expected_cycles);
    assert_period(f, BURST_WRITE, 16, UINT64_C(16) * WORD_BYTES, expected_cycles);
}

static void test_routing(Fixture *f, const void *)
{
    Burst burst = {.kind = BURST_WRITE};
    uint64_t in_bank_2 = (UINT64_C(2) << ADDRESS_BANK_SHIFT) + ADDRESS_BASE_BYTES;
    g_assert_true(global_memory_route(&f->memory, in_bank_2, &burst) == f->port + 2);

    f->parameters.interleave_bytes = 1024;
    f->parameters.is_duplex = true;
    reset_memory(f);
    BurstPort *write_ports = f->memory.groups[0].write_ports;
    g_assert_true(write_ports != f->port);
    for (uint64_t stripe = 0; stripe < 10; stripe++) {
        const BurstPort *port = global_memory_route(&f->memory, stripe * 1024 + 64, &burst);
        g_assert_true(port == write_ports + stripe % 3);
        g_assert_cmpuint(burst.address, ==, stripe / 3 * 1024 + 64);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(Fixture *, const void *);
    } tests[] = {
        {"/burst-port/read-latency", test_read_latency},
        {"/burst-port/write-acknowledgements", test_write_acknowledgements},
        {"/burst-port/turnaround", test_turnaround},
        {"/burst-port/read-fifo-back-pressure", test_read_fifo_back_pressure},
        {"/burst-port/write-fifo", test_write_fifo},
        {"/burst-port/row-conflicts", test_row_conflicts},
        {"/burst-port/bandwidth-with-refresh", test_bandwidth_with_refresh},
        {"/burst-port/routing", test_routing},
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add(tests[i].name, Fixture, NULL, set_up, tests[i].run, tear_down);
    return g_test_run();
}
