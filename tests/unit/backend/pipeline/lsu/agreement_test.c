/* Over random boards, LSUs and patterns, every request gets a response. The fast engine with the
 * fast path, and the reference engine with the general path, agree on the cycle of each. */
#include <math.h>

#include "unit/backend/pipeline/lsu/testbench.h"

constexpr int MAX_PIPELINES = 4;

static uint32_t draw_below(GRand *rand, uint32_t end)
{
    return (uint32_t)g_rand_int_range(rand, 0, (int32_t)end);
}

static uint32_t draw_power_of_two(GRand *rand, uint32_t min_log, uint32_t max_log)
{
    return 1U << (min_log + draw_below(rand, max_log - min_log + 1));
}

static void distort_board(GRand *rand, Board *board)
{
    BoardMemory *memory = &board->memories[0];
    memory->banks = 1 + draw_below(rand, draw_below(rand, 2) ? 4 : BOARD_MAX_BANKS);
    memory->width_bits = draw_power_of_two(rand, 8, 9);
    memory->burst_words = draw_power_of_two(rand, 0, 4);
    memory->interleave_bytes = draw_power_of_two(rand, 10, 12);
    memory->dram.queue_words = 1 + draw_below(rand, 100);
    memory->dram.dram_banks = draw_power_of_two(rand, 0, 4);
    memory->dram.read_latency_ns = draw_below(rand, 2) * draw_below(rand, 500);
    memory->dram.write_ack_ns = draw_below(rand, 2) * draw_below(rand, 500);
    board->interconnect = (BoardInterconnect){
        .striped_load_paths = 1 + draw_below(rand, 4),
        .store_paths = 1 + draw_below(rand, 4),
        .arbitration_cycles = draw_below(rand, 6),
        .read_fifo_bursts = 1 + draw_below(rand, 3),
        .round_trip_cycles = draw_below(rand, 2) * draw_below(rand, 40),
        .load_grant_words = draw_power_of_two(rand, 0, 10),
        .write_fifo_words = draw_below(rand, 2) * draw_below(rand, 60),
        .writes_first = draw_below(rand, 2),
    };
    memory->dram.shortest_read_cycles = 1 + draw_below(rand, 3);
    board->lsus =
        (BoardLsus){1 + draw_below(rand, 20),  1 + draw_below(rand, 100), 1 + draw_below(rand, 20),
                    1 + draw_below(rand, 600), 1 + draw_below(rand, 40),  1 + draw_below(rand, 200),
                    draw_below(rand, 2)};
}

static void add_random_port(GRand *rand, const Testbench *bench, TestbenchPipeline *pipeline)
{
    static const SiteKind kinds[] = {SITE_GLOBAL_LOAD,  SITE_GLOBAL_LOAD,  SITE_GLOBAL_LOAD,
                                     SITE_GLOBAL_LOAD,  SITE_GLOBAL_STORE, SITE_GLOBAL_STORE,
                                     SITE_GLOBAL_STORE, SITE_GLOBAL_ATOMIC};
    static const LsuKind units[] = {LSU_BURST_COALESCED, LSU_BURST_COALESCED, LSU_PIPELINED,
                                    LSU_PREFETCHING, LSU_CONSTANT_PIPELINED};
    SiteKind kind = kinds[draw_below(rand, G_N_ELEMENTS(kinds))];
    uint32_t bytes = draw_power_of_two(rand, 0, draw_below(rand, 10) ? 7 : 13);
    bytes -= draw_below(rand, 4) ? 0 : draw_below(rand, bytes);
    uint64_t start = testbench_get_buffer(bench, draw_below(rand, 3),
                                          draw_below(rand, bench->board->memories[0].banks));
    TestbenchPort *port = testbench_add_port(
        pipeline, kind, bytes, start + draw_below(rand, 2) * (uint64_t)draw_below(rand, 999));
    port->site.lsu_kind =
        units[draw_below(rand, kind == SITE_GLOBAL_LOAD ? G_N_ELEMENTS(units) : 3)];
    port->site.cache_bytes = draw_below(rand, 2) ? 0 : draw_power_of_two(rand, 4, 16);
    port->site.write_ack = kind == SITE_GLOBAL_STORE && draw_below(rand, 3) == 0;
    port->stride_bytes =
        draw_below(rand, 2) ? bytes : draw_below(rand, draw_power_of_two(rand, 0, 13));
    port->wrap_bytes = draw_below(rand, 2) ? 0 : draw_power_of_two(rand, 6, 24);
    port->run_tokens = port->wrap_bytes && draw_below(rand, 2) ? 1 + draw_below(rand, 40) : 0;
    port->skip_pct = draw_below(rand, 3) ? 0 : draw_below(rand, 101);
}

static void make_pipeline(GRand *rand, const Testbench *bench, TestbenchPipeline *pipeline)
{
    bool crowded = draw_below(rand, 30) == 0;
    pipeline->tokens = 1 + draw_below(rand, crowded ? 8 : 300);
    pipeline->depth = 1 + draw_below(rand, draw_power_of_two(rand, 0, 8));
    pipeline->ii_cycles = draw_below(rand, 3) ? 1 : 1 + draw_below(rand, 30);
    pipeline->collect_from = draw_below(rand, 4) ? 0 : draw_below(rand, 3000);
    pipeline->compute_cycles = draw_below(rand, TESTBENCH_MAX_COMPUTE_CYCLES);
    pipeline->launches = 1 + draw_below(rand, 2);
    for (uint32_t ports = 1 + draw_below(rand, crowded ? TESTBENCH_MAX_PORTS : 4); ports; ports--)
        add_random_port(rand, bench, pipeline);
}

static void check_seed(uint32_t seed)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    g_autoptr(Arena) arena = arena_new();
    static const char *const boards[] = {"p385a", "de1soc", "de5net", "p520", "s10mx", "n6001"};
    Board *board = testbench_copy_board(arena, boards[draw_below(rand, G_N_ELEMENTS(boards))]);
    if (draw_below(rand, 2))
        distort_board(rand, board);
    Testbench bench = {.board = board,
                       .clock_mhz = draw_below(rand, 4) ? 100 + draw_below(rand, 400)
                                                        : pow(2000, g_rand_double(rand)),
                       .interleaved = board->memories[0].interleave_bytes && draw_below(rand, 2)};
    size_t count = 1 + draw_below(rand, MAX_PIPELINES);
    TestbenchPipeline *run = ARENA_ARRAY(arena, TestbenchPipeline, count);
    for (size_t i = 0; i < count; i++)
        make_pipeline(rand, &bench, &run[i]);
    TestbenchPipeline *reference = arena_copy(arena, run, count, sizeof *run);
    testbench_run(&bench, run, count);
    bench.stepper = true;
    testbench_run(&bench, reference, count);
    for (size_t i = 0; i < count; i++) {
        if (run[i].trace != reference[i].trace)
            g_error("seed %u: pipeline %zu differs", seed, i);
        g_assert_cmpuint(run[i].retired, ==, run[i].tokens * run[i].launches);
        g_assert_cmpuint(run[i].end_cycle, ==, reference[i].end_cycle);
        for (size_t p = 0; p < run[i].port_count; p++) {
            const SiteResult *a = &run[i].ports[p].result, *b = &reference[i].ports[p].result;
            g_assert_cmpuint(a->moved_bytes, ==, b->moved_bytes);
            g_assert_cmpuint(a->cache_hits, ==, b->cache_hits);
            g_assert_cmpuint(a->cache_hits, <=, run[i].retired);
        }
    }
}

static void test_agreement(void)
{
    for (uint32_t seed = 1; seed <= (g_test_thorough() ? 5000 : 200); seed++)
        check_seed(seed);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/memory/engines-agree", test_agreement);
    return g_test_run();
}
