/* Schedules, NDRange kernels, channels, and the designs that aoc refuses. */
#include "fixture.h"

#define LANES(count, size, body)                                                        \
    "__attribute__((reqd_work_group_size(" #size ", 2, 1), num_simd_work_items(" #count \
    ")))" TASK("int g = get_global_id(0);" body)

/* The cycles from a channel read to the write of the result, by reports for an Arria 10. */
typedef struct {
    const char *name, *type, *expression;
    uint32_t cycles;
} OperatorCase;

static const OperatorCase operator_cases[] = {
    {"chained-logic", "int", "(v + n ^ 5) - 1", 1},
    {"multiply", "int", "v * n", 3},
    {"divide", "uint", "v / n", 26},
    {"float-add", "float", "v + 1", 3},
    {"multiply-add", "float", "v * v + 1", 4},
    {"dot-product", "float", "v * v + v * 3", 6},
    {"sqrt", "float", "sqrt(v)", 15},
    {"log10", "float", "log10(v)", 18},
    {"register", "int", "__fpga_reg(__fpga_reg(v))", 2},
};

static void test_operator(const void *data)
{
    const OperatorCase *c = data;
    g_autofree char *source =
        g_strdup_printf("typedef %s T; channel T a, b;" TASK(
                            "T v = read_channel_intel(a); write_channel_intel(b, %s);"),
                        c->type, c->expression);
    g_autoptr(SynthFixture) fixture = fixture_new(source);
    g_assert_cmpuint(fixture_get_site(fixture, SITE_CHANNEL_WRITE, 0)->start_cycle -
                         fixture_get_site(fixture, SITE_CHANNEL_READ, 0)->start_cycle,
                     ==, c->cycles);
}

static void test_order_is_no_recurrence(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new(
        "channel float a, b;" TASK("float last = 0;" LOOP "{ write_channel_intel(a, sqrt(last));"
                                   "last = read_channel_intel(b); y[i] = 0; }"));
    uint32_t write_cycle = fixture_get_site(fixture, SITE_CHANNEL_WRITE, 0)->start_cycle;
    g_assert_cmpuint(write_cycle, >=, 15);
    g_assert_cmpuint(fixture_get_site(fixture, SITE_GLOBAL_STORE, 0)->start_cycle, >=, write_cycle);
    g_assert_cmpuint(fixture->kernel->loops[0]->ii_cycles, ==, 1);
}

static void test_fence(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new("channel int c;" TASK("z[0] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE | "
                                          "CLK_CHANNEL_MEM_FENCE); write_channel_intel(c, 1);"));
    const DesignSite *store = fixture_get_site(fixture, SITE_GLOBAL_STORE, 0);
    g_assert_true(store->write_ack);
    g_assert_cmpuint(fixture_get_site(fixture, SITE_CHANNEL_WRITE, 0)->start_cycle, >=,
                     store->start_cycle + store->latency_cycles);
}

typedef struct {
    const char *name;
    uint32_t lanes;
    const char *source;
} LaneCase;

static const LaneCase lane_cases[] = {
    {"branch-on-the-id", 4, LANES(4, 8, "if (g < n) y[g] = 1;" LOOP "z[g + i] = 1;")},
    {"trip-count-by-row", 4,
     LANES(4, 8, "for (int i = 0; i < key[get_global_id(1)]; i++) z[g] += i;")},
    {"trip-count-by-id", 1, LANES(4, 8, "for (int i = g; i < n; i++) z[i] = 1;")},
    {"trip-count-by-data", 1, LANES(4, 8, "for (int i = 0; i < key[g]; i++) z[i] = 1;")},
    {"trip-count-by-a-choice", 1,
     LANES(4, 8,
           "int m = 9; if (g & 1) { y[g] = 1; m = n; } for (int i = 0; i < m; i++) z[i] = 1;")},
    {"trip-count-by-private-memory", 1,
     LANES(4, 8, "int t[99]; t[n] = g; for (int i = 0; i < t[n / 2]; i++) z[i] = 1;")},
    {"break-by-id", 1, LANES(4, 8, LOOP "{ if (i == g) break; z[i] = 1; }")},
    {"return-before-a-loop", 1, LANES(4, 8, "if (g >= n) return;" LOOP "z[i] = 1;")},
    {"barrier-by-id", 1, LANES(4, 8, "if (g < n) barrier(CLK_LOCAL_MEM_FENCE); z[g] = 1;")},
    {"channel", 1, "channel int c;" LANES(4, 8, "write_channel_intel(c, g);")},
    {"printf", 1, LANES(4, 8, "printf(\"%d\", g);")},
};

static void test_lanes(const void *data)
{
    const LaneCase *c = data;
    g_autoptr(SynthFixture) fixture = fixture_new(c->source);
    g_assert_cmpuint(fixture->kernel->simd_lanes, ==, c->lanes);
    g_assert_cmpint(fixture_has_message(fixture, DIAG_WARNING, "*built with 1 lane*"), ==,
                    c->lanes == 1);
}

static void test_work_items_in_a_loop(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new(
        TASK("int g = get_global_id(0); double s = 0;" LOOP "s += d[g + i * n]; y[g] = s;"));
    const DesignLoop *loop = fixture->kernel->loops[0];
    g_assert_cmpint(loop->mode, ==, LOOP_SERIAL_ITERATIONS);
    g_assert_cmpuint(loop->ii_cycles, ==, 1);
    g_assert_cmpuint(loop->invocations, >=, loop->latency_cycles);
    g_assert_false(fixture->kernel->observes_groups);
    g_assert_cmpuint(fixture->kernel->groups_in_flight, ==, 0);
    g_assert_cmpuint(fixture->kernel->max_group_items, ==, 0);
}

static void test_barrier(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new("__attribute__((num_compute_units(3)))" TASK(
        LOOP "{ z[get_global_id(0)] = i; barrier(CLK_GLOBAL_MEM_FENCE); }"));
    const DesignKernel *kernel = fixture->kernel;
    g_assert_cmpuint(kernel->loops[0]->invocations, ==, UINT32_MAX);
    g_assert_cmpint(kernel->loops[0]->body.nodes[1].kind, ==, NODE_BARRIER);
    g_assert_true(fixture_get_site(fixture, SITE_GLOBAL_STORE, 0)->write_ack);
    g_assert_true(kernel->observes_groups);
    g_assert_cmpuint(kernel->groups_in_flight, >=, 2);
    g_assert_cmpuint(kernel->max_group_items, ==, 256);
    g_assert_cmpuint(kernel->compute_units, ==, 3);
}

/* `direct` must hold what is on its way through the square root; `extra` merely joins late. */
static void test_reconverging_channels(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new(
        "channel float direct, before, after, extra;"
        "kernel void fork(int n) {" LOOP
        "{ write_channel_intel(direct, i); write_channel_intel(before, i); } }"
        "kernel void side(int n) {" LOOP "write_channel_intel(extra, i); }"
        "kernel void root(int n) {" LOOP
        "write_channel_intel(after, sqrt(read_channel_intel(before))); }"
        "kernel void join(global float *y, int n) {" LOOP "y[i] = read_channel_intel(direct) +"
        "read_channel_intel(after) + read_channel_intel(extra); }");
    g_assert_cmpuint(fixture_get_channel(fixture, "direct")->declared_depth, ==, 0);
    g_assert_cmpuint(fixture_get_channel(fixture, "direct")->depth, >=, 15 + 1);
    g_assert_cmpuint(fixture_get_channel(fixture, "before")->depth, ==, 0);
    g_assert_cmpuint(fixture_get_channel(fixture, "after")->depth, ==, 0);
    g_assert_cmpuint(fixture_get_channel(fixture, "extra")->depth, ==, 0);
}

static void test_channel_ends(void)
{
    g_autoptr(SynthFixture) fixture = fixture_build(
        "de5net", NULL,
        "channel int near __attribute__((depth(6))); channel int far "
        "__attribute__((depth(7)));" TASK("write_channel_intel(near, read_channel_intel(far));"));
    g_assert_cmpuint(fixture_get_channel(fixture, "near")->latency_cycles, ==, 1);
    g_assert_cmpuint(fixture_get_channel(fixture, "far")->latency_cycles, ==, 5);
    g_assert_true(fixture_has_message(fixture, DIAG_WARNING, "no kernel reads channel 'near'*"));
    g_assert_true(fixture_has_message(fixture, DIAG_WARNING, "no kernel writes channel 'far'*"));
}

typedef struct {
    const char *name, *error, *source;
} RefusalCase;

static const RefusalCase refusal_cases[] = {
    {"three-lanes", "*must be 1, 2, 4, 8 or 16", LANES(3, 6, "z[g] = 1;")},
    {"too-many-lanes", "*use num_simd_work_items(8), or a size of 16", LANES(16, 8, "z[g] = 1;")},
    {"lanes-without-a-size", "*needs a reqd_work_group_size*",
     "__attribute__((num_simd_work_items(2)))" TASK("z[get_global_id(0)] = 1;")},
    {"two-writers", "both 'a'*and 'b' write channel 'c'*",
     "channel int c; kernel void a() { write_channel_intel(c, 1); }"
     "kernel void b() { write_channel_intel(c, 2); }"},
    {"copies-share-a-channel", "several copies of 'a' read channel 'c'*",
     "channel int c; __attribute__((max_global_work_dim(0), autorun, num_compute_units(2)))"
     "kernel void a() { read_channel_intel(c); }"},
};

static void test_refusal(const void *data)
{
    const RefusalCase *c = data;
    g_autoptr(SynthFixture) fixture = fixture_build("a10gx", NULL, c->source);
    g_assert_null(fixture->synthesis);
    g_assert_true(fixture_has_message(fixture, DIAG_ERROR, c->error));
}

static void test_families(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    for (const Board *const *board = board_list(arena); *board; board++)
        g_assert_nonnull(family_load(arena, (*board)->family, diags));
    g_assert_null(family_load(arena, "virtex", diags));
    expect_text(diag_get_item(diags, 0)->text, "*'virtex'*arria10*");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_CASES("/kernels/operator/", operator_cases, test_operator);
    g_test_add_func("/kernels/order-is-no-recurrence", test_order_is_no_recurrence);
    g_test_add_func("/kernels/fence", test_fence);
    ADD_CASES("/kernels/lanes/", lane_cases, test_lanes);
    g_test_add_func("/kernels/work-items-in-a-loop", test_work_items_in_a_loop);
    g_test_add_func("/kernels/barrier", test_barrier);
    g_test_add_func("/kernels/reconverging-channels", test_reconverging_channels);
    g_test_add_func("/kernels/channel-ends", test_channel_ends);
    ADD_CASES("/kernels/refusal/", refusal_cases, test_refusal);
    g_test_add_func("/kernels/families", test_families);
    return g_test_run();
}
