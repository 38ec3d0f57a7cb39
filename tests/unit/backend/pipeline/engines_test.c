/* The default and the reference engine agree on cycles and stall attribution, over seeded random
 * designs. */
#include "unit/backend/pipeline/script.h"

constexpr int DESIGNS = 400;
constexpr int MAX_CYCLES = 30000;

typedef struct {
    Script *script;
    GRand *random;
    uint32_t reads, writes; /* This kernel's channels. */
} Generator;

static uint32_t draw_integer(const Generator *m, uint32_t min, uint32_t max)
{
    return (uint32_t)g_rand_int_range(m->random, (int32_t)min, (int32_t)max + 1);
}

static void add_memory_site(const Generator *m, DesignBody *body, uint32_t start)
{
    static const SiteKind kinds[] = {SITE_GLOBAL_LOAD, SITE_GLOBAL_LOAD, SITE_GLOBAL_STORE,
                                     SITE_LOCAL_LOAD};
    SiteKind kind = kinds[draw_integer(m, 0, G_N_ELEMENTS(kinds) - 1)];
    ScriptSite *site = script_add_site(m->script, body, kind, start);
    site->off_pct = draw_integer(m, 0, 2) ? 0 : draw_integer(m, 0, 100);
    site->design.used_bytes = 4U << draw_integer(m, 0, 5);
    site->design.width_bits = site->design.used_bytes * 8;
    site->design.non_aligned = true;
    site->stride_bytes =
        draw_integer(m, 0, 3) ? site->design.used_bytes : draw_integer(m, 0, 40) * UINT64_C(12);
    if (kind == SITE_GLOBAL_LOAD && draw_integer(m, 0, 2) == 0)
        site->design.cache_bytes = 4096;
    if (kind == SITE_GLOBAL_STORE && draw_integer(m, 0, 2) == 0) {
        site->design.write_ack = true;
        site->design.latency_cycles = 40;
        site->design.shortest_latency_cycles = 4;
    }
}

static void fill_block(const Generator *m, DesignBody *body)
{
    for (uint32_t i = draw_integer(m, 0, 2); i > 0 && m->script->kernel->site_count < 12; i--)
        add_memory_site(m, body, draw_integer(m, 0, 1) ? 0 : draw_integer(m, 0, 160));
    script_add_delay(body, draw_integer(m, 0, 1) ? 0 : draw_integer(m, 0, 30));
}

/* Returns whether it put in a barrier. */
static bool fill_body(const Generator *m, DesignBody *body, uint32_t depth);

static bool add_loop(const Generator *m, DesignBody *body, uint32_t depth)
{
    bool is_ndrange = m->script->kernel->kind == KERNEL_NDRANGE;
    ScriptLoop *loop = script_add_loop(m->script, body, draw_integer(m, 1, 8),
                                       draw_integer(m, 0, 2) ? 1 : draw_integer(m, 2, 9));
    if (fill_body(m, &loop->design.body, depth + 1))
        return true; /* The whole group must have the same trip count. */
    loop->min_trip_count = draw_integer(m, 0, 1);
    loop->max_trip_count *= is_ndrange ? 1 : 3;
    loop->design.speculated = draw_integer(m, 0, 3);
    loop->design.invocations =
        is_ndrange ? draw_integer(m, 1, 40) : draw_integer(m, 1, loop->design.issue_cycles);
    if (!is_ndrange && draw_integer(m, 0, 5) == 0)
        loop->design.mode = LOOP_SERIAL_ITERATIONS;
    return false;
}

static bool fill_body(const Generator *m, DesignBody *body, uint32_t depth)
{
    bool is_ndrange = m->script->kernel->kind == KERNEL_NDRANGE, has_barrier = false;
    fill_block(m, body);
    for (uint32_t i = depth < 3 ? draw_integer(m, 0, 2 - depth / 2) : 0; i > 0; i--) {
        if (is_ndrange && draw_integer(m, 0, 2) == 0) {
            script_add_barrier(body);
            has_barrier = true;
        } else {
            has_barrier |= add_loop(m, body, depth);
        }
        fill_block(m, body);
    }
    uint32_t last = (uint32_t)body->node_count - 1;
    if (!is_ndrange && draw_integer(m, 0, 3) == 0)
        script_add_limit(body, (DesignPoint){0, 0},
                         (DesignPoint){last, body->nodes[last].latency_cycles},
                         draw_integer(m, 1, 4));
    return has_barrier;
}

/* Kernels form a chain, and each passes on as many elements as it gets, or now and then not. */
static void add_kernel(const Generator *m, uint32_t elements, bool may_be_autorun)
{
    Script *script = m->script;
    KernelKind kind = (KernelKind)draw_integer(m, 0, may_be_autorun ? 2 : 1);
    DesignBody *body = script_add_kernel(script, kind, kind == KERNEL_NDRANGE ? elements / 8 : 1,
                                         kind == KERNEL_NDRANGE ? 8 : 1);
    if (kind == KERNEL_NDRANGE) {
        script->kernel->compute_units = draw_integer(m, 1, 3);
        script->kernel->groups_in_flight = draw_integer(m, 1, 4);
        script->kernel->memories[0].banks = 1U << draw_integer(m, 0, 2);
    } else {
        body = &script_add_loop(script, body, elements - (draw_integer(m, 0, 15) == 0), 1)
                    ->design.body;
    }
    if (m->reads != NO_SLOT)
        script_add_site(script, body, SITE_CHANNEL_READ, draw_integer(m, 0, 3))->design.channel =
            m->reads;
    fill_body(m, body, 1);
    if (m->writes != NO_SLOT)
        script_add_site(script, body, SITE_CHANNEL_WRITE, draw_integer(m, 3, 20))->design.channel =
            m->writes;
}

static const char *const boards[] = {"a10gx", "p385a", "de1soc", "p520"};

static Script *make_design(Arena *arena, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Generator m = {script_new(arena, boards[seed % G_N_ELEMENTS(boards)]), random, NO_SLOT,
                   NO_SLOT};
    uint32_t kernels = draw_integer(&m, 1, 4), elements = 8 * draw_integer(&m, 1, 8);
    for (uint32_t i = 0; i < kernels; i++) {
        m.reads = m.writes;
        m.writes =
            i + 1 < kernels && draw_integer(&m, 0, 4)
                ? script_add_channel(m.script, draw_integer(&m, 0, 12), draw_integer(&m, 1, 5))
                : NO_SLOT;
        add_kernel(&m, elements, m.reads != NO_SLOT && m.writes != NO_SLOT);
    }
    if (draw_integer(&m, 0, 4) == 0) {
        m.script->launches[m.script->launch_count] = m.script->launches[0];
        m.script->launches[m.script->launch_count++].after_earlier = draw_integer(&m, 0, 1);
    }
    return m.script;
}

static void add_stream(const Generator *m, DesignBody *body)
{
    static const LsuKind rare_units[] = {LSU_PREFETCHING, LSU_CONSTANT_PIPELINED, LSU_PIPELINED};
    SiteKind kind = draw_integer(m, 0, 2) ? SITE_GLOBAL_LOAD : SITE_GLOBAL_STORE;
    ScriptSite *site =
        script_add_site(m->script, body, kind, draw_integer(m, 0, 1) ? 0 : draw_integer(m, 0, 200));
    site->off_pct = draw_integer(m, 0, 5) ? 0 : draw_integer(m, 1, 3);
    site->design.used_bytes = 1U << draw_integer(m, 0, draw_integer(m, 0, 3) ? 3 : 6);
    site->design.width_bits = site->design.used_bytes * 8;
    site->design.non_aligned = true;
    site->stride_bytes = draw_integer(m, 0, 3) ? site->design.used_bytes : draw_integer(m, 1, 9);
    if (kind == SITE_GLOBAL_STORE)
        site->design.write_ack = draw_integer(m, 0, 5) == 0;
    else if (draw_integer(m, 0, 3) == 0)
        site->design.cache_bytes = 4096;
    else if (draw_integer(m, 0, 3) == 0)
        site->design.lsu_kind = rare_units[draw_integer(m, 0, G_N_ELEMENTS(rare_units) - 1)];
}

/* Long, straight pipelines that seldom stall, which the default engine fast-forwards. */
static Script *make_streams(Arena *arena, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Generator m = {script_new(arena, boards[seed % G_N_ELEMENTS(boards)]), random, NO_SLOT,
                   NO_SLOT};
    m.script->design.const_cache_bytes = 16384;
    for (uint32_t kernels = draw_integer(&m, 1, 2); kernels > 0; kernels--) {
        uint32_t tokens = draw_integer(&m, 1, draw_integer(&m, 0, 1) ? 20 : 700);
        DesignBody *body = script_add_kernel(m.script, KERNEL_NDRANGE,
                                             draw_integer(&m, 1000, 6000) / tokens, tokens);
        m.script->kernel->compute_units = draw_integer(&m, 0, 2) ? 1 : draw_integer(&m, 2, 3);
        m.script->kernel->groups_in_flight = draw_integer(&m, 0, 3) ? 0 : draw_integer(&m, 1, 30);
        for (uint32_t sites = draw_integer(&m, 0, 5); sites > 0; sites--)
            add_stream(&m, body);
        script_add_delay(body, draw_integer(&m, 0, 30));
    }
    return m.script;
}

/* Work-items in serial loops without sites, whose iterations bypass the FIFO by default. */
static Script *make_serial_loops(Arena *arena, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Generator m = {script_new(arena, boards[seed % G_N_ELEMENTS(boards)]), random, NO_SLOT,
                   NO_SLOT};
    m.script->design.const_cache_bytes = 16384;
    DesignBody *body = script_add_kernel(m.script, KERNEL_NDRANGE, draw_integer(&m, 1, 4),
                                         draw_integer(&m, 1, 64));
    m.script->kernel->compute_units = draw_integer(&m, 0, 2) ? 1 : 2;
    for (uint32_t loops = draw_integer(&m, 1, 2); loops > 0; loops--) {
        if (draw_integer(&m, 0, 1))
            add_stream(&m, body);
        ScriptLoop *loop = script_add_loop(m.script, body, draw_integer(&m, 2, 60), 1);
        loop->min_trip_count =
            draw_integer(&m, 0, 1) ? loop->max_trip_count : draw_integer(&m, 0, 2);
        loop->design.invocations = draw_integer(&m, 1, 40);
        script_add_delay(&loop->design.body, draw_integer(&m, 0, 20));
        if (draw_integer(&m, 0, 1))
            script_add_barrier(body);
    }
    if (draw_integer(&m, 0, 1)) /* Scattered stores stall the exit of the last loop. */
        script_add_site(m.script, body, SITE_GLOBAL_STORE, 0)->stride_bytes = 4100;
    return m.script;
}

/* A task with sibling loops without sites, which the default engine skips concurrently. */
static Script *make_empty_nest(Arena *arena, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Generator m = {script_new(arena, boards[seed % G_N_ELEMENTS(boards)]), random, NO_SLOT,
                   NO_SLOT};
    DesignBody *body = script_add_kernel(m.script, KERNEL_TASK, 1, 1);
    body = &script_add_loop(m.script, body, draw_integer(&m, 1, 12), draw_integer(&m, 1, 30))
                ->design.body;
    for (uint32_t loops = draw_integer(&m, 1, 3); loops > 0; loops--) {
        ScriptLoop *loop =
            script_add_loop(m.script, body, draw_integer(&m, 3, 90), draw_integer(&m, 1, 5));
        loop->min_trip_count = draw_integer(&m, 0, 3);
        loop->design.speculated = draw_integer(&m, 0, 3);
        script_add_delay(&loop->design.body, draw_integer(&m, 0, 20));
        fill_block(&m, body);
    }
    return m.script;
}

static void expect_same_kernel(const KernelResult *a, const KernelResult *b)
{
    g_assert_cmpuint(a->start_cycle, ==, b->start_cycle);
    g_assert_cmpuint(a->cycles, ==, b->cycles);
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        g_assert_cmpuint(a->breakdown[cause], ==, b->breakdown[cause]);
    for (size_t i = 0; i < a->kernel->loop_count; i++) {
        g_assert_cmpuint(a->loops[i].iterations, ==, b->loops[i].iterations);
        g_assert_cmpuint(a->loops[i].invocations, ==, b->loops[i].invocations);
    }
    g_assert_cmpint(a->bottleneck.kind, ==, b->bottleneck.kind);
    g_assert_cmpstr(a->bottleneck.text, ==, b->bottleneck.text);
    for (size_t i = 0; i < a->kernel->site_count; i++) {
        g_assert_cmpuint(a->sites[i].requests, ==, b->sites[i].requests);
        g_assert_cmpuint(a->sites[i].stall_cycles, ==, b->sites[i].stall_cycles);
        g_assert_cmpuint(a->sites[i].moved_bytes, ==, b->sites[i].moved_bytes);
    }
}

static RunStatus expect_agreement(Script *script, uint32_t seed, uint64_t max_cycles)
{
    g_test_message("seed %u", seed);
    RunOptions options = {
        .clock_mhz = 100 + seed * 7 % 350, .ideal_memory = seed % 5 == 0, .max_cycles = max_cycles};
    const Result *fast = script_run(script, options);
    options.use_reference_engine = true;
    const Result *reference = script_run(script, options);

    g_assert_cmpint(fast->status, ==, reference->status);
    g_assert_cmpuint(fast->cycles, ==, reference->cycles);
    g_assert_cmpuint(fast->blocked_count, ==, reference->blocked_count);
    for (size_t i = 0; i < fast->kernel_count; i++)
        expect_same_kernel(&fast->kernels[i], &reference->kernels[i]);
    for (size_t i = 0; i < script->design.channel_count; i++)
        g_assert_cmpuint(fast->channels[i].peak_occupancy, ==,
                         reference->channels[i].peak_occupancy);
    /* Nothing but a channel can hold a design up for ever. */
    g_assert_true(fast->status != RUN_DEADLOCK || fast->blocked_count > 0);
    return fast->status;
}

static void test_streams(void)
{
    for (uint32_t seed = 0; seed < DESIGNS; seed++) {
        g_autoptr(Arena) arena = arena_new();
        expect_agreement(make_streams(arena, seed), seed, seed % 7 ? MAX_CYCLES : 900 + seed);
    }
}

static void test_serial_loops(void)
{
    for (uint32_t seed = 0; seed < DESIGNS; seed++) {
        g_autoptr(Arena) arena = arena_new();
        expect_agreement(make_serial_loops(arena, seed), seed, seed % 7 ? MAX_CYCLES : 200 + seed);
    }
}

static void test_empty_nests(void)
{
    for (uint32_t seed = 0; seed < DESIGNS; seed++) {
        g_autoptr(Arena) arena = arena_new();
        expect_agreement(make_empty_nest(arena, seed), seed, seed % 3 ? MAX_CYCLES : 20 + seed);
    }
}

static void test_agreement(void)
{
    uint32_t by_status[RUN_LIMIT + 1] = {0};
    for (uint32_t seed = 0; seed < DESIGNS; seed++) {
        g_autoptr(Arena) arena = arena_new();
        by_status[expect_agreement(make_design(arena, seed), seed, MAX_CYCLES)]++;
    }
    g_assert_cmpuint(by_status[RUN_OK], >, DESIGNS / 2);
    g_assert_cmpuint(by_status[RUN_DEADLOCK], >, 0);
    g_assert_cmpuint(by_status[RUN_LIMIT], >, 0);
}

/* Adds up slices of random lengths. */
typedef struct {
    Probe probe;
    GRand *random;
    const Design *design;
    uint64_t cycles, causes[SCRIPT_MAX][CAUSE_COUNT], requests[SCRIPT_MAX];
    double bytes;
} SumProbe;

static uint64_t add_slice(Probe *probe, const Slice *slice)
{
    SumProbe *sums = (SumProbe *)probe;
    g_assert_cmpuint(slice->start_cycle, ==, sums->cycles);
    g_assert_false(slice->is_extrapolated);
    sums->cycles += slice->cycles;
    sums->bytes += slice->read_bytes + slice->written_bytes;
    for (const ComputeUnitSlice *unit = slice->compute_units;
         unit < slice->compute_units + slice->compute_unit_count; unit++) {
        ptrdiff_t k = unit->kernel - sums->design->kernels;
        uint64_t running = 0;
        for (int cause = 0; cause < CAUSE_COUNT; cause++) {
            sums->causes[k][cause] += unit->causes[cause];
            running += unit->causes[cause];
        }
        g_assert_cmpuint(running, <=, slice->cycles);
        for (size_t i = 0; i < unit->kernel->site_count; i++) {
            g_assert_cmpuint(unit->sites[i].requests + unit->sites[i].stall_cycles, <=,
                             slice->cycles);
            sums->requests[k] += unit->sites[i].requests;
        }
    }
    return sums->cycles + (uint64_t)g_rand_int_range(sums->random, 1, 60);
}

static void expect_totals(SumProbe *sums, const Result *result)
{
    for (const KernelResult *run = result->kernels; run < result->kernels + result->kernel_count;
         run++) {
        ptrdiff_t k = run->kernel - result->design->kernels;
        for (size_t i = 0; i < run->kernel->site_count; i++) {
            sums->requests[k] -= run->sites[i].requests;
            sums->bytes -= (double)run->sites[i].moved_bytes;
        }
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            sums->causes[k][cause] -= run->breakdown[cause];
    }
    g_assert_cmpfloat(sums->bytes, ==, 0);
    for (size_t k = 0; k < result->design->kernel_count; k++) {
        const DesignKernel *kernel = &result->design->kernels[k];
        g_assert_cmpuint(sums->requests[k], ==, 0);
        /* The result has a mean over compute units, and ends an autorun kernel with the last
         * launch. */
        for (int cause = 0; kernel->kind == KERNEL_TASK && cause < CAUSE_COUNT; cause++)
            g_assert_cmpuint(sums->causes[k][cause], ==, 0);
    }
}

static void test_probes(void)
{
    for (uint32_t seed = 0; seed < DESIGNS / 4; seed++) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Script *script = seed % 3 ? make_design(arena, seed) : make_streams(arena, seed);
        g_test_message("seed %u", seed);
        RunOptions options = {.clock_mhz = 250, .max_cycles = MAX_CYCLES};
        const Result *plain = script_run(script, options);
        SumProbe second = {.probe.take = add_slice, .random = random, .design = &script->design};
        SumProbe first = second;
        first.probe.next = &second.probe;
        options.probes = &first.probe;
        const Result *probed = script_run(script, options);

        g_assert_cmpint(plain->status, ==, probed->status);
        g_assert_cmpuint(plain->cycles, ==, probed->cycles);
        for (size_t i = 0; i < plain->kernel_count; i++)
            expect_same_kernel(&plain->kernels[i], &probed->kernels[i]);
        if (probed->status == RUN_OK) {
            expect_totals(&first, probed);
            expect_totals(&second, probed);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/engines/agree-on-random-designs", test_agreement);
    g_test_add_func("/engines/agree-on-straight-pipelines", test_streams);
    g_test_add_func("/engines/agree-on-empty-serial-loops", test_serial_loops);
    g_test_add_func("/engines/agree-on-empty-pipelined-loops", test_empty_nests);
    g_test_add_func("/engines/probes-change-nothing-and-add-up", test_probes);
    return g_test_run();
}
