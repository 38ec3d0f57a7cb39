/* One timing rule a test, against what theory gives. The board has round parameters: both clocks
 * are 250 MHz, so a cycle is 4 ns, and it never refreshes unless a test says so. */
#include "unit/backend/pipeline/lsu/testbench.h"

constexpr int WORD = 64;
constexpr int ROW = 8192;
constexpr int DRAM_BANKS = 16;
constexpr int IDLE = 8; /* Cycles, as are the rest. */
constexpr int STORE_IDLE = 16;
constexpr int LATENCY = 50;
constexpr int ROW_CHANGE = 7;
constexpr int RECOVERY = 4;
constexpr int READ_TO_WRITE = 2;
constexpr int WRITE_TO_READ = 6;
constexpr int ACK = 20;
constexpr int ARBITRATION = 4;
constexpr int CROSSING = 2; /* From an LSU to its path, and from the port to the controller. */

typedef struct {
    Arena *arena;
    Board *board;
    BoardDram *dram;
    Testbench bench;
    TestbenchPipeline pipelines[2], *pipeline;
} Fixture;

static void set_up(Fixture *f, const void *)
{
    f->arena = arena_new();
    f->board = testbench_copy_board(f->arena, "p385a");
    f->board->memories[0].controller_mhz = 250;
    f->board->interconnect.round_trip_cycles = 0;
    f->dram = &f->board->memories[0].dram;
    *f->dram = (BoardDram){.row_bytes = ROW,
                           .dram_banks = DRAM_BANKS,
                           .queue_words = 80,
                           .row_change_ns = 4 * ROW_CHANGE,
                           .write_recovery_ns = 4 * RECOVERY,
                           .write_to_read_ns = 4 * WRITE_TO_READ,
                           .read_to_write_ns = 4 * READ_TO_WRITE,
                           .refresh_interval_ns = 8000,
                           .read_latency_ns = 4 * LATENCY,
                           .write_ack_ns = 4 * ACK};
    f->bench = (Testbench){.board = f->board, .clock_mhz = 250};
    f->pipelines[0] = f->pipelines[1] = (TestbenchPipeline){.tokens = 50000, .depth = 256};
    f->pipeline = f->pipelines;
}

static void tear_down(Fixture *f, const void *)
{
    arena_free(f->arena);
}

static TestbenchPort *add_port(Fixture *f, SiteKind kind, uint32_t bytes, uint32_t bank)
{
    return testbench_add_port(
        f->pipeline, kind, bytes,
        testbench_get_buffer(&f->bench, (uint32_t)f->pipeline->port_count, bank));
}

/* Within half a percent, which allows for filling and draining. */
#define ASSERT_CYCLES(f, expected)                                                       \
    g_assert_cmpfloat_with_epsilon(testbench_measure_cycles(&(f)->bench, (f)->pipeline), \
                                   (expected), (expected) / 200.0)

#define RULE(name) static void name(Fixture *f, const void *)

RULE(a_lone_stream_gets_what_refresh_leaves)
{
    f->dram->refresh_ns = 800;
    TestbenchPort *port = add_port(f, SITE_GLOBAL_LOAD, WORD, 0);
    f->bench.clock_mhz = 500;
    ASSERT_CYCLES(f, 2 / 0.9);
    g_assert_cmpuint(port->result.moved_bytes, ==, f->pipeline->tokens * WORD);
    port->site.kind = SITE_GLOBAL_STORE;
    ASSERT_CYCLES(f, 2 / 0.9);
}

RULE(straddling_costs_a_cycle)
{
    for (uint32_t floats = 2; floats <= 16; floats *= 2) {
        f->pipeline->port_count = 0;
        add_port(f, SITE_GLOBAL_LOAD, 4 * floats, 0)->start += 4;
        add_port(f, SITE_GLOBAL_STORE, 4 * floats, 1)->start += 4;
        ASSERT_CYCLES(f, 1 + floats / 16.0);
    }
}

RULE(a_wide_access_takes_a_cycle_a_word)
{
    f->pipeline->tokens = 1000;
    add_port(f, SITE_GLOBAL_LOAD, 128 * WORD, 0)->start += 4;
    add_port(f, SITE_GLOBAL_STORE, 128 * WORD, 1);
    ASSERT_CYCLES(f, 128);
}

RULE(a_narrower_word_halves_the_rate)
{
    f->board->memories[0].width_bits = 256;
    add_port(f, SITE_GLOBAL_LOAD, WORD, 0);
    ASSERT_CYCLES(f, 2);
}

RULE(only_rows_of_one_dram_bank_wait_for_each_other)
{
    TestbenchPort *port = add_port(f, SITE_GLOBAL_LOAD, 4, 0);
    port->stride_bytes = ROW;
    ASSERT_CYCLES(f, 1);
    port->stride_bytes = (uint64_t)ROW * DRAM_BANKS;
    ASSERT_CYCLES(f, 1 + ROW_CHANGE);
    port->site.kind = SITE_GLOBAL_STORE;
    ASSERT_CYCLES(f, 1 + RECOVERY + ROW_CHANGE);
}

RULE(an_atomic_waits_for_its_read_data)
{
    f->board->interconnect.round_trip_cycles = 30;
    add_port(f, SITE_GLOBAL_ATOMIC, 4, 0)->stride_bytes = 0;
    double with = testbench_measure_cycles(&f->bench, f->pipeline);
    f->board->interconnect.round_trip_cycles = 0;
    *f->pipeline = (TestbenchPipeline){.tokens = 50000, .depth = 256};
    add_port(f, SITE_GLOBAL_ATOMIC, 4, 0)->stride_bytes = 0;
    ASSERT_CYCLES(f, with - 30);
}

/* With no latency to hide them, the two turnarounds are all that an atomic costs. */
RULE(turnaround_separates_reads_from_writes)
{
    f->dram->read_latency_ns = f->dram->write_ack_ns = 0;
    add_port(f, SITE_GLOBAL_ATOMIC, 4, 0)->stride_bytes = 0;
    ASSERT_CYCLES(f, 1 + READ_TO_WRITE + 1 + WRITE_TO_READ);
}

RULE(atomics_are_serial_in_each_bank)
{
    const int round_trip = 1 + LATENCY + 2 + ACK;
    f->pipeline->tokens = 2000;
    TestbenchPort *port = add_port(f, SITE_GLOBAL_ATOMIC, 4, 0);
    port->stride_bytes = 0;
    add_port(f, SITE_GLOBAL_ATOMIC, 4, 1)->stride_bytes = 0;
    ASSERT_CYCLES(f, round_trip);
    g_assert_cmpuint(port->result.moved_bytes, ==, f->pipeline->tokens * 2 * WORD);
    f->pipeline->ports[1].start = port->start + WORD;
    ASSERT_CYCLES(f, 2 * round_trip);
}

RULE(a_dependent_load_waits_for_the_timeout)
{
    f->pipeline->depth = 1;
    TestbenchPort *port = add_port(f, SITE_GLOBAL_LOAD, 4, 0);
    port->wrap_bytes = 512;
    ASSERT_CYCLES(f, IDLE + 1 + CROSSING + LATENCY);
    port->site.lsu_kind = LSU_PIPELINED;
    ASSERT_CYCLES(f, CROSSING + LATENCY);
    g_assert_cmpuint(port->result.moved_bytes, ==, f->pipeline->tokens * WORD);
}

RULE(write_ack_waits_for_the_controller)
{
    f->pipeline->depth = 1;
    TestbenchPort *port = add_port(f, SITE_GLOBAL_STORE, 4, 0);
    port->wrap_bytes = 512;
    ASSERT_CYCLES(f, 1);
    port->site.write_ack = true;
    ASSERT_CYCLES(f, STORE_IDLE + 1 + CROSSING + 1 + ACK);
}

RULE(a_slow_store_still_fills_its_words)
{
    f->pipeline->tokens = 1600;
    f->pipeline->ii_cycles = 100;
    TestbenchPort *port = add_port(f, SITE_GLOBAL_STORE, 4, 0);
    testbench_run(&f->bench, f->pipeline, 1);
    g_assert_cmpuint(port->result.moved_bytes, ==, f->pipeline->tokens * 4);
    f->pipeline->ii_cycles = 600;
    testbench_run(&f->bench, f->pipeline, 1);
    g_assert_cmpuint(port->result.moved_bytes, ==, f->pipeline->tokens * WORD);
}

RULE(predicated_off_accesses_move_nothing)
{
    TestbenchPort *load = add_port(f, SITE_GLOBAL_LOAD, 4, 0),
                  *store = add_port(f, SITE_GLOBAL_STORE, 4, 0);
    load->skip_pct = store->skip_pct = 100;
    load->site.cache_bytes = 1024;
    ASSERT_CYCLES(f, 1);
    g_assert_cmpuint(load->result.moved_bytes + store->result.moved_bytes, ==, 0);
    g_assert_cmpuint(load->result.cache_hits, ==, 0);
}

RULE(a_cache_is_indexed_directly_and_emptied_at_launch)
{
    f->pipeline->launches = 2;
    TestbenchPort *port = add_port(f, SITE_GLOBAL_LOAD, 4, 0);
    port->site.cache_bytes = 65536;
    port->wrap_bytes = 65536;
    ASSERT_CYCLES(f, 1);
    g_assert_cmpuint(port->result.moved_bytes, ==, 2 * port->wrap_bytes);
    g_assert_cmpuint(port->result.cache_hits, ==, 2 * (f->pipeline->tokens - 1024));
    port->stride_bytes = 65536;
    port->wrap_bytes = 2 * port->stride_bytes;
    testbench_run(&f->bench, f->pipeline, 1);
    g_assert_cmpuint(port->result.cache_hits, ==, 0);
}

RULE(only_an_aligned_cache_is_as_wide_as_its_load)
{
    TestbenchPort *port = add_port(f, SITE_GLOBAL_LOAD, 4 * WORD, 0);
    port->site.cache_bytes = 65536;
    port->wrap_bytes = 1024;
    ASSERT_CYCLES(f, 1);
    port->site.non_aligned = true;
    ASSERT_CYCLES(f, 4);
}

RULE(the_constant_cache_outlives_a_launch)
{
    f->pipeline->launches = 2;
    TestbenchPort *port = add_port(f, SITE_GLOBAL_LOAD, 4, 0);
    port->site.lsu_kind = LSU_CONSTANT_PIPELINED;
    port->wrap_bytes = 4096;
    testbench_run(&f->bench, f->pipeline, 1);
    g_assert_cmpuint(port->result.moved_bytes, ==, port->wrap_bytes);
}

RULE(a_constant_miss_blocks_its_port)
{
    TestbenchPort *port = add_port(f, SITE_GLOBAL_LOAD, 4, 0);
    port->site.lsu_kind = LSU_CONSTANT_PIPELINED;
    port->wrap_bytes = 32768; /* Twice the cache, so that every word misses. */
    ASSERT_CYCLES(f, (15 + CROSSING + LATENCY) / 16.0);
}

RULE(the_constant_cache_is_shared)
{
    f->pipeline->tokens = 4096;
    TestbenchPort *ahead = add_port(f, SITE_GLOBAL_LOAD, 4, 0),
                  *behind = add_port(f, SITE_GLOBAL_LOAD, 4, 0);
    ahead->site.lsu_kind = behind->site.lsu_kind = LSU_CONSTANT_PIPELINED;
    behind->start = ahead->start - (uint64_t)2 * WORD;
    testbench_run(&f->bench, f->pipeline, 1);
    g_assert_cmpuint(ahead->result.moved_bytes, ==, 16384);
    g_assert_cmpuint(behind->result.moved_bytes, ==, (uint64_t)2 * WORD);
}

RULE(a_prefetcher_needs_no_depth_until_it_jumps)
{
    f->pipeline->depth = 3;
    TestbenchPort *port = add_port(f, SITE_GLOBAL_LOAD, WORD, 0);
    port->site.lsu_kind = LSU_PREFETCHING;
    ASSERT_CYCLES(f, 1);

    /* Each run waits for memory, and at worst for a FIFO of 64 words and a change of row too. */
    port->stride_bytes = port->site.used_bytes = 4;
    port->run_tokens = 200;
    port->wrap_bytes = 1 << 24;
    double stall = (testbench_measure_cycles(&f->bench, f->pipeline) - 1) * port->run_tokens;
    g_assert_cmpfloat(stall, >=, LATENCY - 3);
    g_assert_cmpfloat(stall, <=, LATENCY + 64 + ROW_CHANGE);
    g_assert_cmpuint(port->result.moved_bytes, >, f->pipeline->tokens * 4 * 3);
}

RULE(striped_loads_share_their_paths)
{
    f->bench.interleaved = true;
    f->bench.clock_mhz = 50;
    add_port(f, SITE_GLOBAL_LOAD, WORD, 0);
    add_port(f, SITE_GLOBAL_LOAD, WORD, 0)->start += 1024;
    ASSERT_CYCLES(f, 2);
    f->board->interconnect.striped_load_paths = 2;
    ASSERT_CYCLES(f, 1);
}

RULE(stores_share_their_path)
{
    add_port(f, SITE_GLOBAL_STORE, WORD, 0);
    add_port(f, SITE_GLOBAL_STORE, WORD, 1);
    f->board->lsus.store_buffer_words = 256;
    f->board->interconnect.arbitration_cycles = 0;
    ASSERT_CYCLES(f, 2);
    f->board->interconnect.store_paths = 2;
    ASSERT_CYCLES(f, 1);
}

RULE(a_change_of_owner_costs_arbitration)
{
    f->board->interconnect.load_grant_words = 1;
    add_port(f, SITE_GLOBAL_LOAD, 4, 0)->site.lsu_kind = LSU_PIPELINED;
    TestbenchPort *second = add_port(f, SITE_GLOBAL_LOAD, 4, 0);
    second->site.lsu_kind = LSU_PIPELINED;
    second->start += (uint64_t)4 * ROW;
    ASSERT_CYCLES(f, 2 * (1 + ARBITRATION));
}

RULE(short_reads_take_the_minimum_time)
{
    f->dram->shortest_read_cycles = 3;
    TestbenchPort *port = add_port(f, SITE_GLOBAL_LOAD, WORD, 0);
    ASSERT_CYCLES(f, 1);
    port->site.lsu_kind = LSU_PIPELINED;
    ASSERT_CYCLES(f, 3);
}

RULE(short_writes_have_no_minimum_time)
{
    f->dram->shortest_read_cycles = 3;
    add_port(f, SITE_GLOBAL_STORE, WORD, 0)->site.lsu_kind = LSU_PIPELINED;
    ASSERT_CYCLES(f, 1);
}

/* A bank takes four kernel cycles for a word, and holds the path meanwhile unless it has a FIFO. */
RULE(write_fifos_let_one_path_feed_two_banks)
{
    f->bench.clock_mhz = 1000;
    f->dram->queue_words = 1;
    f->dram->row_change_ns = 0;
    add_port(f, SITE_GLOBAL_STORE, WORD, 0);
    add_port(f, SITE_GLOBAL_STORE, WORD, 1);
    g_assert_cmpfloat(testbench_measure_cycles(&f->bench, f->pipeline), >, 7);
    f->board->interconnect.write_fifo_words = 64;
    ASSERT_CYCLES(f, 4);
}

RULE(a_write_may_pass_the_reads_at_a_port)
{
    const Cycle read_cycles = 4, queued_reads = 80;
    f->bench.clock_mhz = 1000;
    f->pipeline->depth = 1024;
    add_port(f, SITE_GLOBAL_LOAD, WORD, 0)->site.lsu_kind = LSU_PIPELINED;
    f->pipeline++;
    f->pipeline->tokens = 2;
    f->pipeline->ii_cycles = 1000; /* By then the reads have filled the controller's queue. */
    add_port(f, SITE_GLOBAL_STORE, WORD, 0);
    f->board->interconnect.read_fifo_bursts = 100;
    testbench_run(&f->bench, f->pipelines, 2);
    g_assert_cmpuint(f->pipeline->end_cycle, >, 1000 + 4 * queued_reads * read_cycles);
    f->board->interconnect.writes_first = true;
    testbench_run(&f->bench, f->pipelines, 2);
    g_assert_cmpuint(f->pipeline->end_cycle, <, 1000 + queued_reads * read_cycles);
}

RULE(stripes_use_every_bank)
{
    f->bench.interleaved = true;
    f->bench.clock_mhz = 2000;
    f->pipeline->depth = 4096;
    f->pipeline->tokens = 400000;
    add_port(f, SITE_GLOBAL_LOAD, WORD, 0);
    for (uint32_t banks = 2; banks <= 5; banks++) {
        f->board->memories[0].banks = banks;
        ASSERT_CYCLES(f, 8.0 / banks);
    }
}

RULE(placed_banks_work_side_by_side)
{
    f->board->memories[0].banks = BOARD_MAX_BANKS;
    for (uint32_t bank = 0; bank < BOARD_MAX_BANKS; bank++)
        add_port(f, SITE_GLOBAL_LOAD, WORD, bank);
    ASSERT_CYCLES(f, 1);
}

RULE(uncollected_responses_block_no_lsu)
{
    for (f->pipeline = f->pipelines; f->pipeline < f->pipelines + 2; f->pipeline++)
        add_port(f, SITE_GLOBAL_LOAD, WORD, 0);
    f->pipelines[0].collect_from = 1000000;
    testbench_run(&f->bench, f->pipelines, 2);
    g_assert_cmpuint(f->pipelines[1].end_cycle, <,
                     f->pipelines[1].tokens + 256 + UINT64_C(2) * LATENCY);
}

RULE(a_busy_lsu_starves_no_other)
{
    f->bench.clock_mhz = 50;
    add_port(f, SITE_GLOBAL_LOAD, 4, 0)->site.lsu_kind = LSU_PIPELINED;
    f->pipeline++;
    f->pipeline->tokens = 1;
    add_port(f, SITE_GLOBAL_LOAD, 4, 0);
    add_port(f, SITE_GLOBAL_STORE, 4, 0);
    testbench_run(&f->bench, f->pipelines, 2);
    g_assert_cmpuint(f->pipelines[1].end_cycle, <, f->pipelines[0].end_cycle / 2);
}

/* Timeouts could split a stalled stream into tiny bursts that keep it stalled. By Little's law a
 * depth allows a token every (round trip / depth) cycles, where the round trip may include the
 * forming of a burst, a change of row and a refresh. */
RULE(no_depth_traps_a_stream)
{
    f->dram->refresh_ns = 350;
    f->pipeline->tokens = 10000;
    for (int variant = 0; variant < 2; variant++)
        for (uint32_t bytes = 4; bytes <= WORD; bytes *= 4)
            for (uint32_t depth = 32; depth <= 320; depth += 6) {
                f->board->lsus.high_clock = variant;
                f->pipeline->port_count = 0;
                f->pipeline->depth = depth;
                for (uint32_t i = 0; i < 3; i++)
                    add_port(f, i < 2 ? SITE_GLOBAL_LOAD : SITE_GLOBAL_STORE, bytes, MIN(i, 1));
                double by_depth = (64.0 + IDLE + LATENCY + ROW_CHANGE + 32) / depth;
                double bound = MAX(MAX(1, by_depth), 2.0 * bytes / WORD);
                g_assert_cmpfloat(testbench_measure_cycles(&f->bench, f->pipeline), <, 1.5 * bound);
            }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(rule) g_test_add("/memory/" #rule, Fixture, NULL, set_up, rule, tear_down)
    ADD(a_lone_stream_gets_what_refresh_leaves);
    ADD(straddling_costs_a_cycle);
    ADD(a_wide_access_takes_a_cycle_a_word);
    ADD(a_narrower_word_halves_the_rate);
    ADD(only_rows_of_one_dram_bank_wait_for_each_other);
    ADD(turnaround_separates_reads_from_writes);
    ADD(an_atomic_waits_for_its_read_data);
    ADD(atomics_are_serial_in_each_bank);
    ADD(a_dependent_load_waits_for_the_timeout);
    ADD(write_ack_waits_for_the_controller);
    ADD(a_slow_store_still_fills_its_words);
    ADD(predicated_off_accesses_move_nothing);
    ADD(a_cache_is_indexed_directly_and_emptied_at_launch);
    ADD(only_an_aligned_cache_is_as_wide_as_its_load);
    ADD(the_constant_cache_outlives_a_launch);
    ADD(a_constant_miss_blocks_its_port);
    ADD(the_constant_cache_is_shared);
    ADD(a_prefetcher_needs_no_depth_until_it_jumps);
    ADD(striped_loads_share_their_paths);
    ADD(stores_share_their_path);
    ADD(a_change_of_owner_costs_arbitration);
    ADD(short_reads_take_the_minimum_time);
    ADD(short_writes_have_no_minimum_time);
    ADD(write_fifos_let_one_path_feed_two_banks);
    ADD(a_write_may_pass_the_reads_at_a_port);
    ADD(stripes_use_every_bank);
    ADD(placed_banks_work_side_by_side);
    ADD(uncollected_responses_block_no_lsu);
    ADD(a_busy_lsu_starves_no_other);
    ADD(no_depth_traps_a_stream);
    return g_test_run();
}
