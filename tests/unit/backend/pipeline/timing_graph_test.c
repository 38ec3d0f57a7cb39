/* The engine obeys the edges of the timing graph, which this file evaluates as a max-plus
 * recurrence over tokens, with no notion of ticks or FIFOs. */
#include "model/timing_graph.h"
#include "unit/backend/pipeline/script.h"

constexpr int SEED_COUNT = 200;
constexpr int TRIP_COUNT = 60;

static uint32_t draw_integer(GRand *random, uint32_t min, uint32_t max)
{
    return (uint32_t)g_rand_int_range(random, (int32_t)min, (int32_t)max + 1);
}

/* A task with one loop, whose body has accesses and concurrency limits. */
static Script *make_loop(Arena *arena, GRand *random)
{
    Script *script = script_new(arena, "a10gx");
    ScriptLoop *loop = script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1),
                                       TRIP_COUNT, draw_integer(random, 1, 4));
    loop->design.mode = draw_integer(random, 0, 4) ? LOOP_PIPELINED : LOOP_SERIAL_ITERATIONS;
    DesignBody *body = &loop->design.body;
    script_add_delay(body, 50);
    for (uint32_t count = draw_integer(random, 0, 3); count > 0; count--)
        script_add_site(script, body, count % 2 ? SITE_GLOBAL_STORE : SITE_GLOBAL_LOAD,
                        draw_integer(random, 0, 50));
    for (uint32_t count = draw_integer(random, 0, 3); count > 0; count--)
        script_add_limit(body, (DesignPoint){0, draw_integer(random, 0, 24)},
                         (DesignPoint){0, draw_integer(random, 25, 50)},
                         draw_integer(random, 1, 12));
    return script;
}

/* Returns the cycle in which the last iteration passes the loop's exit. */
static uint64_t evaluate_edges(Arena *arena, const KernelTiming *timing)
{
    size_t header = 1, exit = timing->node_count - 2;
    uint64_t (*cycles)[TRIP_COUNT] = arena_alloc(arena, timing->node_count, sizeof *cycles);
    for (uint32_t token = 0; token < TRIP_COUNT; token++) {
        for (size_t node = header; node <= exit; node++) {
            uint64_t cycle = token > 0 ? cycles[node][token - 1] + 1 : 0;
            for (const TimingEdge *e = timing->edges; e < timing->edges + timing->edge_count; e++)
                if (e->to == node && e->from >= header && e->from <= exit &&
                    e->kind != EDGE_INVOCATIONS && e->token_offset <= token)
                    cycle = MAX(cycle, cycles[e->from][token - e->token_offset] + e->cycles);
            cycles[node][token] = cycle;
        }
    }
    return cycles[exit][TRIP_COUNT - 1];
}

static void test_engine_obeys_edges(void)
{
    for (uint32_t seed = 0; seed < SEED_COUNT; seed++) {
        g_test_message("seed %u", seed);
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Script *script = make_loop(arena, random);
        RunOptions options = {.ideal_memory = true};
        TimingGraph graph = timing_graph_derive(arena, &script->design, &options);
        g_assert_cmpuint(script_run(script, options)->cycles, ==,
                         evaluate_edges(arena, graph.kernels));
    }
}

static void test_channel_edges(void)
{
    g_autoptr(Arena) arena = arena_new();
    Script *script = script_new(arena, "a10gx");
    uint32_t deep = script_add_channel(script, 32, 3), shallow = script_add_channel(script, 0, 3);
    TimingGraph graph = timing_graph_derive(arena, &script->design, &(RunOptions){});
    g_assert_cmpuint(graph.channels[deep].latency.cycles, ==, 3);
    g_assert_cmpuint(graph.channels[deep].capacity.token_offset, ==, 32);
    /* One element per cycle needs a slot for each cycle of the round trip. */
    g_assert_cmpuint(graph.channels[shallow].capacity.token_offset, ==, 3 + 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/timing-graph/engine-obeys-edges", test_engine_obeys_edges);
    g_test_add_func("/timing-graph/channel-edges", test_channel_edges);
    return g_test_run();
}
