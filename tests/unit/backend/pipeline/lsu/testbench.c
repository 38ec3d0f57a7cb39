#include "unit/backend/pipeline/lsu/testbench.h"

#include "backend/pipeline/fast/fast_paths.h"
#include "backend/pipeline/lsu/fast_path.h"
#include "model/address.h"

typedef struct {
    Component component;
    TestbenchPipeline *pipeline;
    Lsu *lsus[TESTBENCH_MAX_PORTS];
    uint64_t requested[TESTBENCH_MAX_PORTS], collected[TESTBENCH_MAX_PORTS];
    uint64_t issued, responded, launch_end;
    Cycle computed_cycles[TESTBENCH_MAX_COMPUTE_CYCLES];
    Cycle issue_cycle;
    bool (*request)(Lsu *lsu, uint64_t address, Cycle now);
    bool (*collect)(Lsu *lsu, Cycle now);
} Driver;

Board *testbench_copy_board(Arena *arena, const char *name)
{
    g_autoptr(Diagnostics) diags = diag_new();
    const Board *board = board_load(arena, name, diags);
    g_assert_nonnull(board);
    return arena_copy(arena, board, 1, sizeof *board);
}

uint64_t testbench_get_buffer(const Testbench *bench, uint32_t index, uint32_t bank)
{
    return ((index + UINT64_C(1)) << 30) +
           (bench->interleaved ? 0 : (uint64_t)bank << ADDRESS_BANK_SHIFT);
}

TestbenchPort *testbench_add_port(TestbenchPipeline *pipeline, SiteKind kind, uint32_t bytes,
                                  uint64_t start)
{
    g_assert_cmpuint(pipeline->port_count, <, TESTBENCH_MAX_PORTS);
    TestbenchPort *port = &pipeline->ports[pipeline->port_count++];
    *port = (TestbenchPort){.site = {.kind = kind,
                                     .lsu_kind = LSU_BURST_COALESCED,
                                     .used_bytes = bytes,
                                     .latency_cycles = pipeline->depth - 1},
                            .seed = (uint32_t)pipeline->port_count,
                            .start = start,
                            .stride_bytes = bytes};
    return port;
}

static uint64_t hash_integer(uint64_t x)
{
    for (int round = 0; round < 2; round++)
        x = (x ^ x >> 31) * UINT64_C(0x9E3779B97F4A7C15);
    return x ^ x >> 29;
}

static uint64_t get_address(const TestbenchPort *port, uint64_t token)
{
    if (port->skip_pct &&
        hash_integer(~token - port->seed * UINT64_C(1000003)) % 100 < port->skip_pct)
        return 0;
    if (port->run_tokens)
        token =
            (hash_integer(token / port->run_tokens + port->seed * UINT64_C(1000003) + 1) >> 32) +
            token % port->run_tokens;
    uint64_t offset = token * port->stride_bytes;
    return port->start + (port->wrap_bytes ? offset % port->wrap_bytes : offset);
}

static bool is_late(const TestbenchPort *port)
{
    return port->site.kind == SITE_GLOBAL_STORE && !port->site.write_ack;
}

static void record_event(TestbenchPipeline *pipeline, size_t port, Cycle now)
{
    pipeline->trace =
        (pipeline->trace + now * TESTBENCH_MAX_PORTS + port) * UINT64_C(0x100000001B3);
}

/* Offers the token to each port that has not taken it yet. True once all have. */
static bool request_all(Driver *driver, bool late, uint64_t token, Cycle now)
{
    TestbenchPipeline *pipeline = driver->pipeline;
    bool all = true;
    for (size_t i = 0; i < pipeline->port_count; i++) {
        if (is_late(&pipeline->ports[i]) != late || driver->requested[i] > token)
            continue;
        if (driver->request(driver->lsus[i], get_address(&pipeline->ports[i], token), now)) {
            driver->requested[i]++;
            record_event(pipeline, i, now);
        } else {
            all = false;
        }
    }
    return all;
}

static bool collect(Driver *driver, Cycle now)
{
    TestbenchPipeline *pipeline = driver->pipeline;
    if (driver->responded == driver->issued || now < pipeline->collect_from ||
        driver->responded - pipeline->retired > pipeline->compute_cycles)
        return false;
    for (size_t i = 0; i < pipeline->port_count; i++) {
        if (is_late(&pipeline->ports[i]) || driver->collected[i] > driver->responded)
            continue;
        if (!driver->collect(driver->lsus[i], now))
            return false;
        driver->collected[i]++;
        record_event(pipeline, i, now);
    }
    driver->computed_cycles[driver->responded++ % TESTBENCH_MAX_COMPUTE_CYCLES] =
        now + pipeline->compute_cycles;
    return true;
}

static bool retire_token(Driver *driver, Cycle now)
{
    TestbenchPipeline *pipeline = driver->pipeline;
    if (pipeline->retired == driver->responded)
        return false;
    Cycle computed = driver->computed_cycles[pipeline->retired % TESTBENCH_MAX_COMPUTE_CYCLES];
    if (now < computed) {
        component_wake(&driver->component, computed);
        return false;
    }
    if (!request_all(driver, true, pipeline->retired, now))
        return false;
    pipeline->retired++;
    return true;
}

static bool issue_token(Driver *driver, Cycle now)
{
    TestbenchPipeline *pipeline = driver->pipeline;
    if (driver->issued == driver->launch_end || now < driver->issue_cycle ||
        driver->issued - driver->responded >= pipeline->depth ||
        !request_all(driver, false, driver->issued, now))
        return false;
    driver->issued++;
    driver->issue_cycle = now + pipeline->ii_cycles;
    return true;
}

/* True if another launch follows. */
static bool end_launch(Driver *driver, Cycle now)
{
    TestbenchPipeline *pipeline = driver->pipeline;
    bool drained = true;
    for (size_t i = 0; i < pipeline->port_count; i++)
        drained &= lsu_drain(driver->lsus[i], &driver->component, now);
    if (!drained)
        return false;
    for (size_t i = 0; i < pipeline->port_count; i++)
        lsu_finish(driver->lsus[i], &pipeline->ports[i].result);
    if (driver->launch_end >= pipeline->tokens * pipeline->launches) {
        pipeline->end_cycle = now + 1;
        return false;
    }
    driver->launch_end += pipeline->tokens;
    return true;
}

static Cycle driver_tick(Component *component, Cycle now)
{
    Driver *driver = (Driver *)component;
    TestbenchPipeline *pipeline = driver->pipeline;
    if (pipeline->end_cycle)
        return NEVER;
    if (pipeline->retired == driver->launch_end)
        return end_launch(driver, now) ? now + 1 : NEVER;
    bool moved = collect(driver, now);
    moved |= retire_token(driver, now);
    if (issue_token(driver, now) || moved)
        return now + 1;
    return MIN(now < driver->issue_cycle ? driver->issue_cycle : NEVER,
               now < pipeline->collect_from ? pipeline->collect_from : NEVER);
}

void testbench_run(const Testbench *bench, TestbenchPipeline *pipelines, size_t count)
{
    g_autoptr(Arena) arena = arena_new();
    Engine *engine = engine_new(arena);
    if (!bench->stepper)
        scheduler_install(engine);
    Design design = {.interleaved = bench->interleaved, .const_cache_bytes = 16384};
    LsuSystem *system = lsu_system_new(arena, engine, bench->board, &design, bench->clock_mhz);
    Driver *drivers = ARENA_ARRAY(arena, Driver, count);
    for (size_t i = 0; i < count; i++) {
        TestbenchPipeline *pipeline = &pipelines[i];
        Driver *driver = &drivers[i];
        pipeline->end_cycle = pipeline->retired = pipeline->trace = 0;
        driver->pipeline = pipeline;
        driver->request = bench->stepper ? lsu_issue_request : lsu_request;
        driver->collect = bench->stepper ? lsu_collect_response : lsu_collect;
        driver->launch_end = pipeline->tokens;
        for (size_t p = 0; p < pipeline->port_count; p++) {
            TestbenchPort *port = &pipeline->ports[p];
            port->result = (SiteResult){0};
            driver->lsus[p] = lsu_system_add_lsu(system, &port->site, &driver->component,
                                                 is_late(port) ? NULL : &driver->component);
        }
        engine_add(engine, &driver->component, driver_tick);
    }
    for (size_t i = 0; i < count; i++)
        component_wake(&drivers[i].component, 0);
    engine_run(engine, bench->max_cycles ? bench->max_cycles : NEVER);
    for (size_t i = 0; i < count && !bench->max_cycles; i++)
        g_assert_cmpuint(pipelines[i].end_cycle, >, 0);
}

double testbench_measure_cycles(const Testbench *bench, TestbenchPipeline *pipeline)
{
    testbench_run(bench, pipeline, 1);
    return (double)pipeline->end_cycle / (double)pipeline->retired;
}

double testbench_measure_ns(const Testbench *bench, TestbenchPipeline *pipeline)
{
    return testbench_measure_cycles(bench, pipeline) * 1000 / bench->clock_mhz;
}
