/* One timing rule to a test, each against its formula. */
#include "unit/backend/pipeline/script.h"

static Script *create_script(Arena *arena)
{
    return script_new(arena, "a10gx");
}

static uint64_t count_cycles(Script *script)
{
    const Result *result = script_run(script, (RunOptions){.ideal_memory = true});
    g_assert_cmpint(result->status, ==, RUN_OK);
    return result->cycles;
}

/* A site that never stalls under an ideal memory, so that the loop has frames. */
static void add_store(Script *script, DesignBody *body)
{
    script_add_site(script, body, SITE_GLOBAL_STORE, 0);
}

static void test_lone_loop(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 300; round++) {
        g_autoptr(Arena) arena = arena_new();
        Script *script = create_script(arena);
        uint32_t trip_count = (uint32_t)g_rand_int_range(random, 1, 3000);
        uint32_t ii = (uint32_t)g_rand_int_range(random, 1, round % 3 ? 14 : 400);
        uint32_t latency = (uint32_t)g_rand_int_range(random, 1, 600);
        ScriptLoop *loop =
            script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1), trip_count, ii);
        loop->design.speculated = (uint32_t)g_rand_int_range(random, 0, 5);
        script_add_delay(&loop->design.body, latency);
        if (round % 2)
            add_store(script, &loop->design.body);

        const Result *result = script_run(script, (RunOptions){.ideal_memory = true});
        g_assert_cmpuint(result->cycles, ==, latency + (uint64_t)(trip_count - 1) * ii);
        g_assert_cmpuint(result->kernels[0].loops[0].iterations, ==, trip_count);
        g_assert_cmpuint(result->kernels[0].breakdown[CAUSE_DEPENDENCE], >=,
                         (uint64_t)(trip_count - 1) * (ii - 1));
        g_assert_cmpuint(result->kernels[0].breakdown[CAUSE_COMPUTE], >=, trip_count);
    }
}

static void test_nest_pays_latency_once(void)
{
    for (uint32_t speculated = 0; speculated < 4; speculated++) {
        g_autoptr(Arena) arena = arena_new();
        Script *script = create_script(arena);
        ScriptLoop *outer =
            script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1), 50, 1);
        ScriptLoop *inner = script_add_loop(script, &outer->design.body, 100, 2);
        inner->design.speculated = speculated;
        script_add_delay(&inner->design.body, 30);
        g_assert_cmpuint(count_cycles(script), ==, (49 * (100 + speculated) + 99) * 2 + 30);
    }
}

static uint64_t count_sibling_cycles(uint32_t concurrency)
{
    g_autoptr(Arena) arena = arena_new();
    Script *script = create_script(arena);
    DesignBody *body =
        &script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1), 20, 1)->design.body;
    script_add_delay(&script_add_loop(script, body, 800, 1)->design.body, 10);
    script_add_delay(&script_add_loop(script, body, 400, 1)->design.body, 10);
    script_add_limit(body, (DesignPoint){0, 0}, (DesignPoint){4, 0}, concurrency);
    return count_cycles(script);
}

static void test_siblings_overlap(void)
{
    g_assert_cmpuint(count_sibling_cycles(2), ==, 19 * 800 + (799 + 10) + (399 + 10));
}

static void test_serial_region(void)
{
    g_assert_cmpuint(count_sibling_cycles(1), ==, 20 * ((799 + 10) + (399 + 10) + 1) - 1);
}

static void test_interleaving(void)
{
    g_autoptr(Arena) arena = arena_new();
    Script *script = create_script(arena);
    ScriptLoop *outer =
        script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1), 64, 1);
    ScriptLoop *inner = script_add_loop(script, &outer->design.body, 100, 16);
    inner->design.invocations = 16;
    script_add_delay(&inner->design.body, 16);
    g_assert_cmpuint(count_cycles(script), ==, 64 * 100 - 1 + 16);
}

static void test_unpipelined_loop(void)
{
    g_autoptr(Arena) arena = arena_new();
    Script *script = create_script(arena);
    ScriptLoop *loop =
        script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1), 100, 1);
    loop->design.mode = LOOP_SERIAL_ITERATIONS;
    script_add_delay(&loop->design.body, 24);
    g_assert_cmpuint(count_cycles(script), ==, 99 * 25 + 24);
}

static void test_work_items_fill_a_loop(void)
{
    static const uint32_t capacities[] = {1, 5, 20};
    for (size_t i = 0; i < G_N_ELEMENTS(capacities); i++) {
        g_autoptr(Arena) arena = arena_new();
        Script *script = create_script(arena);
        ScriptLoop *loop =
            script_add_loop(script, script_add_kernel(script, KERNEL_NDRANGE, 1, 200), 30, 1);
        loop->design.invocations = capacities[i];
        script_add_delay(&loop->design.body, 19); /* A round takes 20 cycles. */
        g_assert_cmpuint(count_cycles(script), ==,
                         200 * 30 * 20 / capacities[i] + capacities[i] - 2);
    }
}

static uint64_t count_barrier_cycles(uint32_t groups_in_flight, uint32_t units)
{
    g_autoptr(Arena) arena = arena_new();
    Script *script = create_script(arena);
    DesignBody *body = script_add_kernel(script, KERNEL_NDRANGE, 40, 64);
    script->kernel->groups_in_flight = groups_in_flight;
    script->kernel->compute_units = units;
    script_add_barrier(body);
    script_add_delay(body, 10);
    return count_cycles(script);
}

static void test_barrier(void)
{
    uint64_t one_group = 63 + 63 + 10;
    g_assert_cmpuint(count_barrier_cycles(3, 1), ==, UINT64_C(39) * 64 + one_group);
    g_assert_cmpuint(count_barrier_cycles(1, 1), ==, 39 * (one_group + 1) + one_group);
    g_assert_cmpuint(count_barrier_cycles(3, 4), ==, UINT64_C(9) * 64 + one_group + 3);
}

static void test_ram_ports(void)
{
    g_autoptr(Arena) arena = arena_new();
    Script *script = create_script(arena);
    ScriptLoop *loop =
        script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1), 1000, 1);
    for (int i = 0; i < 3; i++)
        script_add_site(script, &loop->design.body, SITE_LOCAL_STORE, 0);
    const Result *result = script_run(script, (RunOptions){0});
    g_assert_cmpuint(result->cycles, ==, 3 * 1000 - 1);
    g_assert_cmpint(result->bottleneck.kind, ==, CAUSE_LOCAL_MEMORY);
}

/* Two replicates of one port: a write takes a cycle, and four reads two more. */
static void test_replicates_share_reads(void)
{
    g_autoptr(Arena) arena = arena_new();
    Script *script = create_script(arena);
    ScriptLoop *loop =
        script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1), 1000, 1);
    script->kernel->memories[0].replicates = 2;
    for (int i = 0; i < 5; i++)
        script_add_site(script, &loop->design.body, i ? SITE_LOCAL_LOAD : SITE_LOCAL_STORE, 0);
    g_assert_cmpuint(count_cycles(script), ==, 3 * 1000 - 1);
}

/* Boyi's histogram takes two cycles for each (Jiang et al., FPGA 2020). */
static void test_local_atomics(void)
{
    g_autoptr(Arena) arena = arena_new();
    Script *script = create_script(arena);
    ScriptLoop *loop =
        script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1), 1000, 1);
    script_add_site(script, &loop->design.body, SITE_LOCAL_ATOMIC, 0);
    g_assert_cmpuint(count_cycles(script), ==, UINT64_C(2) * (1000 - 1));
}

static void add_channel_loop(Script *script, SiteKind kind, uint32_t channel, uint32_t trip_count,
                             uint32_t ii)
{
    ScriptLoop *loop =
        script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1), trip_count, ii);
    script_add_site(script, &loop->design.body, kind, 0)->design.channel = channel;
    script_add_delay(&loop->design.body, 1);
}

static void test_channel_carries_one_a_cycle(void)
{
    for (uint32_t latency = 1; latency < 6; latency++)
        for (int reader_first = 0; reader_first < 2; reader_first++) {
            g_autoptr(Arena) arena = arena_new();
            Script *script = create_script(arena);
            uint32_t channel = script_add_channel(script, 0, latency);
            add_channel_loop(script, reader_first ? SITE_CHANNEL_READ : SITE_CHANNEL_WRITE, channel,
                             500, 1);
            add_channel_loop(script, reader_first ? SITE_CHANNEL_WRITE : SITE_CHANNEL_READ, channel,
                             500, 1);
            g_assert_cmpuint(count_cycles(script), ==, 499 + latency + 1);
        }
}

static void test_back_pressure(void)
{
    g_autoptr(Arena) arena = arena_new();
    Script *script = create_script(arena);
    uint32_t channel = script_add_channel(script, 16, 1);
    add_channel_loop(script, SITE_CHANNEL_WRITE, channel, 1000, 1);
    add_channel_loop(script, SITE_CHANNEL_READ, channel, 1000, 4);
    const Result *result = script_run(script, (RunOptions){0});
    g_assert_cmpuint(result->channels[0].peak_occupancy, ==, 16);
    /* The last write needs the slot of element 983, which is read at 983 * 4. */
    g_assert_cmpuint(result->kernels[0].cycles, ==, 983 * 4 + 2);
    g_assert_cmpuint(result->kernels[0].breakdown[CAUSE_CHANNEL], >, 2900);
    g_assert_true(result->bottleneck.kernel == result->kernels[1].kernel);
    g_assert_cmpint(result->bottleneck.kind, ==, CAUSE_DEPENDENCE);
}

static void test_deadlock(void)
{
    g_autoptr(Arena) arena = arena_new();
    Script *script = create_script(arena);
    add_channel_loop(script, SITE_CHANNEL_WRITE, script_add_channel(script, 8, 1), 9, 1);
    add_channel_loop(script, SITE_CHANNEL_READ, script_add_channel(script, 8, 1), 1, 1);
    const Result *result = script_run(script, (RunOptions){0});
    g_assert_cmpint(result->status, ==, RUN_DEADLOCK);
    g_assert_cmpuint(result->blocked_count, ==, 2);
    g_assert_cmpstr(result->blocked[0].state, ==, "full");
    g_assert_cmpstr(result->blocked[1].state, ==, "empty");
    g_assert_cmpuint(result->channels[0].writes, ==, 8);
}

static void test_link_rate(void)
{
    static const char input[4000] = {0};
    for (int is_input = 0; is_input < 2; is_input++) {
        g_autoptr(Arena) arena = arena_new();
        Script *script = create_script(arena);
        DesignChannel *channel = &script->design.channels[script_add_channel(script, 0, 1)];
        channel->io_name = "link";
        channel->has_reader = is_input;
        channel->has_writer = !is_input;
        add_channel_loop(script, is_input ? SITE_CHANNEL_READ : SITE_CHANNEL_WRITE, 0, 1000, 1);
        IoEnd end = {"link", input, sizeof input, .words_per_s = 100e6};
        const Result *result =
            script_run(script, (RunOptions){.clock_mhz = 250, .io_ends = &end, .io_end_count = 1});
        /* A writer is done when the last 16 words are in the link's FIFO. */
        g_assert_cmpuint(result->cycles, ==, (is_input ? 1000U : 1000U - 16) * 5 / 2 + 1);
        g_assert_cmpint(result->bottleneck.kind, ==, CAUSE_IO);
    }
}

static void test_launch_order(void)
{
    for (int is_sequential = 0; is_sequential < 2; is_sequential++) {
        g_autoptr(Arena) arena = arena_new();
        Script *script = create_script(arena);
        for (uint32_t trip_count = 100; trip_count <= 200; trip_count += 100)
            script_add_delay(&script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1),
                                              trip_count, 1)
                                  ->design.body,
                             5);
        script->launches[1].after_earlier = is_sequential;
        g_assert_cmpuint(count_cycles(script), ==, is_sequential ? 104 + 1 + 204 : 204);
    }
}

static void test_inner_issues_count_as_compute(void)
{
    g_autoptr(Arena) arena = arena_new();
    Script *script = create_script(arena);
    ScriptLoop *outer =
        script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1), 4, 200);
    script_add_loop(script, &outer->design.body, 50, 1);
    const KernelResult *result = script_run(script, (RunOptions){})->kernels;
    g_assert_cmpuint(result->cycles, ==, 3 * 200 + 50);
    g_assert_cmpuint(result->breakdown[CAUSE_COMPUTE], ==, UINT64_C(4) * 50);
}

static void test_max_cycles(void)
{
    g_autoptr(Arena) arena = arena_new();
    Script *script = create_script(arena);
    script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1), 1000000, 3);
    const Result *result = script_run(script, (RunOptions){.max_cycles = 12345});
    g_assert_cmpint(result->status, ==, RUN_LIMIT);
    g_assert_cmpuint(result->cycles, ==, 12345);
    g_assert_cmpuint(result->kernels[0].loops[0].iterations, ==, 12345 / 3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sim/lone-loop-takes-latency-plus-trips-times-ii", test_lone_loop);
    g_test_add_func("/sim/nest-pays-latency-once", test_nest_pays_latency_once);
    g_test_add_func("/sim/siblings-overlap", test_siblings_overlap);
    g_test_add_func("/sim/serial-region-adds-up", test_serial_region);
    g_test_add_func("/sim/interleaving-fills-the-slots", test_interleaving);
    g_test_add_func("/sim/unpipelined-loop", test_unpipelined_loop);
    g_test_add_func("/sim/work-items-fill-a-loop", test_work_items_fill_a_loop);
    g_test_add_func("/sim/barrier-groups-and-compute-units", test_barrier);
    g_test_add_func("/sim/ram-ports-are-arbitrated", test_ram_ports);
    g_test_add_func("/sim/replicates-share-reads", test_replicates_share_reads);
    g_test_add_func("/sim/local-atomic-reads-and-then-writes", test_local_atomics);
    g_test_add_func("/sim/channel-carries-one-a-cycle", test_channel_carries_one_a_cycle);
    g_test_add_func("/sim/back-pressure", test_back_pressure);
    g_test_add_func("/sim/deadlock", test_deadlock);
    g_test_add_func("/sim/link-rate", test_link_rate);
    g_test_add_func("/sim/launch-order", test_launch_order);
    g_test_add_func("/sim/inner-issues-count-as-compute", test_inner_issues_count_as_compute);
    g_test_add_func("/sim/max-cycles", test_max_cycles);
    return g_test_run();
}
