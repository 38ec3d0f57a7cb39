/* Counts follow from the source and from the shapes of the blocks. Costs are compared with the
 * values of the vendor compiler's published reports. */
#include <math.h>

#include "fixture.h"

#define CHANNELS "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
#define ITEMS(attributes, body)                                                        \
    "__attribute__((reqd_work_group_size(64, 1, 1)))" attributes                       \
    " kernel void k(global const float *restrict x, global const int *restrict key,\n" \
    "global float *restrict y, int n) {\nint i = get_global_id(0);\n" body "\n}"
#define SIMD(lanes) "__attribute__((num_simd_work_items(" #lanes ")))"
#define UNITS(units) "__attribute__((num_compute_units(" #units ")))"
/* One loop fills `m`, and another reads it as `reads` says. */
#define TABLE(declaration, reads) \
    TASK(declaration ";\n" LOOP "m[key[i]] = i;\n" LOOP "z[i] = " reads ";")
#define SINGLE "__attribute__((singlepump, numbanks(1))) "

static const DesignArea *get_area(const SynthFixture *fixture)
{
    return &fixture->synthesis->design.area;
}

static const DesignClock *get_clock(const SynthFixture *fixture)
{
    return &fixture->synthesis->design.clock;
}

typedef struct {
    const char *name, *board, *source;
    double blocks;
} Blocks;

static const Blocks ram_cases[] = {
    {"one-block-of-512x40", "a10gx", TABLE(SINGLE "int m[512]", "m[key[i]]"), 1},
    {"one-word-more", "a10gx", TABLE(SINGLE "int m[513]", "m[key[i]]"), 2},
    {"bytes-as-2048x10", "a10gx", TABLE(SINGLE "char m[2048]", "m[key[i]]"), 1},
    {"wide-and-shallow", "a10gx", TABLE(SINGLE "long m[64]", "m[key[i]]"), 2},
    /* Seven of 4096 x 5, where 512 x 40 would take eight. */
    {"narrow-slices", "a10gx", TABLE(SINGLE "int m[4096]", "m[key[i]]"), 7},
    {"m10k-is-half", "de1soc", TABLE(SINGLE "int m[512]", "m[key[i]]"), 2},
    {"true-dual-port-is-20-wide", "a10gx",
     TABLE("__attribute__((doublepump)) int m[512]", "m[key[i]]"), 2},
    {"a-replicate-for-each-read", "a10gx",
     TABLE(SINGLE "int m[512]", "m[key[i]] + m[key[i] / 3] + m[key[i] / 5]"), 3},
    {"a-block-for-each-bank", "a10gx",
     TABLE("__attribute__((singlepump, numbanks(4), bankwidth(4))) int m[512]", "m[key[i]]"), 4},
    {"two-readers-share-a-rom", "a10gx",
     "constant short m[1024] = {1, 2, 3};" TASK(LOOP "z[i] = m[key[i]] + m[key[i] / 3];"), 1},
    {"mlab", "s10gx", TABLE(SINGLE "int m[32]", "m[key[i]]"), 0},
    /* Two delay lines of 2,048 words between three taps. */
    {"line-buffer", "a10gx",
     TASK("int m[4097];\n" LOOP "{" UNROLL "for (int s = 4096; s > 0; s--) m[s] = m[s - 1];\n"
          "m[0] = key[i]; z[i] = m[0] + m[2048] + m[4096]; }"),
     8},
};

static void test_ram_blocks(const void *data)
{
    const Blocks *expected = data;
    g_autoptr(SynthFixture) fixture = fixture_build(expected->board, NULL, expected->source);
    g_assert_cmpfloat(fixture_get_memory(fixture, "m")->ram_blocks, ==, expected->blocks);
}

static const Blocks dsp_cases[] = {
    {"float-add", "a10gx", ITEMS("", "y[i] = x[i] + n;"), 1},
    {"soft-float-add", "de5net", ITEMS("", "y[i] = x[i] + n;"), 0},
    {"multiply-add", "a10gx", ITEMS("", "y[i] = x[i] * x[i] + 3;"), 1},
    {"dot-product-of-8", "s10gx",
     ITEMS("", "float s = 1;" UNROLL "for (int j = 0; j < 8; j++) s += x[8 * i + j] * x[j];\n"
               "y[i] = s;"),
     8},
    {"divide", "a10gx", ITEMS("", "y[i] = 3 / x[i];"), 5},
    {"int-multiply", "de5net", ITEMS("", "y[i] = key[i] * n;"), 2},
    {"bytes-share-a-block", "de5net",
     ITEMS("", "y[i] = (key[i] & 255) * (n & 255) + (key[i] >> 24) * (n >> 24);"), 1},
    {"shift-is-no-product", "de5net", ITEMS("", "y[i] = key[i] * 64;"), 0},
    {"vector", "a10gx", ITEMS("", "vstore4(vload4(i, x) * 3, i, y);"), 4},
    {"lanes-and-compute-units", "a10gx", ITEMS(SIMD(4) UNITS(3), "y[i] = x[i] * 3;"), 12},
    {"lanes-share-what-is-uniform", "a10gx",
     ITEMS(SIMD(4), "y[i] = x[i] * (x[get_group_id(0)] * 3);"), 5},
};

static void test_dsp_blocks(const void *data)
{
    const Blocks *expected = data;
    g_autoptr(SynthFixture) fixture = fixture_build(expected->board, NULL, expected->source);
    g_assert_cmpfloat(fixture->kernel->area.total.dsp_blocks, ==, expected->blocks);
}

/* mix(a, b, c) is a + (b - a) * c: two adders of 6 cycles and a multiplier of 5, in series. */
static void test_builtin_decomposition(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_build("de5net", NULL,
                      "channel float a, b; kernel void k(float y, float c) {"
                      "write_channel_intel(b, mix(read_channel_intel(a), y, c)); }");
    g_assert_cmpfloat(fixture->kernel->area.parts[PART_FLOAT_ADD], ==, 2);
    g_assert_cmpfloat(fixture->kernel->area.parts[PART_FLOAT_MULTIPLY], ==, 1);
    g_assert_cmpuint(fixture_get_site(fixture, SITE_CHANNEL_WRITE, 0)->start_cycle, ==, 2 * 6 + 5);
}

static void expect_same(Area a, Area b)
{
    g_assert_cmpfloat_with_epsilon(a.alms, b.alms, 1e-3);
    g_assert_cmpfloat_with_epsilon(a.ram_blocks, b.ram_blocks, 1e-3);
    g_assert_cmpfloat_with_epsilon(a.dsp_blocks, b.dsp_blocks, 1e-3);
}

static void expect_causes_add_up(const ResourceUsage *usage)
{
    Area sum = {0};
    for (AreaCause cause = 0; cause < AREA_CAUSE_COUNT; cause++) {
        g_assert_cmpfloat(usage->causes[cause].alms, >=, 0);
        area_add(&sum, usage->causes[cause], 1);
    }
    expect_same(sum, usage->total);
}

#define TILE                                                                        \
    "local float t[64]; t[get_local_id(0)] = x[i]; barrier(CLK_LOCAL_MEM_FENCE);\n" \
    "y[i] = t[key[i]] * n;"

static void test_compute_units_multiply_a_kernel(void)
{
    g_autoptr(SynthFixture) one = fixture_new(ITEMS("", TILE));
    g_autoptr(SynthFixture) three = fixture_new(ITEMS(UNITS(3), TILE));
    Area tripled = {0};
    area_add(&tripled, one->kernel->area.total, 3);
    expect_same(three->kernel->area.total, tripled);
    expect_causes_add_up(&get_area(three)->usage);
    expect_same(get_area(three)->usage.causes[AREA_BSP], (Area){33400, 182, 0});
    g_assert_cmpfloat(get_area(three)->usage.parts[PART_BARRIER], ==, 3);
    g_assert_true(get_area(three)->fits);
    g_assert_false(fixture_has_message(three, DIAG_WARNING, "*"));
}

/* Reports give a cache 30 RAM blocks; the fitter saves some. */
static void test_a_cache_costs_ram(void)
{
    g_autoptr(SynthFixture) cached = fixture_build("de5net", NULL, ITEMS("", "y[i] = x[key[i]];"));
    g_autoptr(SynthFixture) plain =
        fixture_build("de5net", NULL, ITEMS("", "y[i] = ((volatile global float *)x)[key[i]];"));
    g_assert_cmpfloat_with_epsilon(cached->kernel->area.causes[AREA_LSUS].ram_blocks -
                                       plain->kernel->area.causes[AREA_LSUS].ram_blocks,
                                   30, 10);
}

/* The first operand waits for as long as the second load takes. */
static void test_live_value_needs_a_fifo(void)
{
    g_autoptr(SynthFixture) direct = fixture_new(ITEMS("", "y[i] = key[key[i]];"));
    g_autoptr(SynthFixture) waiting = fixture_new(ITEMS("", "y[i] = key[key[i]] ^ key[i];"));
    g_assert_cmpfloat(waiting->kernel->area.parts[PART_LONG_FIFO_BIT] -
                          direct->kernel->area.parts[PART_LONG_FIFO_BIT],
                      ==, 32);
}

/* Reports give registers to a channel of depth 4, and no RAM block to one of depth 16. */
static void test_channels(void)
{
    static const char source[] =
        CHANNELS "channel int4 c __attribute__((depth(DEPTH)));\n"
                 "kernel void a(int4 v) { write_channel_intel(c, v); }\n"
                 "kernel void b(global int4 *z) { *z = read_channel_intel(c); }";
    g_autoptr(SynthFixture) shallow = fixture_build("a10gx", "DEPTH=16", source);
    g_autoptr(SynthFixture) deep = fixture_build("a10gx", "DEPTH=2000", source);
    g_assert_cmpfloat(get_area(shallow)->usage.causes[AREA_CHANNELS].ram_blocks, <, 1);
    /* 128 bits in slices of 2048 x 10. */
    g_assert_cmpfloat(floor(get_area(deep)->usage.causes[AREA_CHANNELS].ram_blocks), ==, 13);
}

/* A user's 2 MiB array in a loop got 16 private copies, and 697% of the RAM (forum, 247167). */
static void test_ram_overflow_is_explained(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new(TASK("for (int r = 0; r < n; r++) {\n"
                         "__attribute__((private_copies(16))) int m[1 << 19];\n" LOOP
                         "m[i] = key[i];\n" LOOP "z[r * n + i] = m[key[i]]; }"));
    g_assert_false(get_area(fixture)->fits);
    /* 2^23 words of 32 bits, in seven slices of 4096 x 5. */
    g_assert_cmpfloat(fixture_get_memory(fixture, "m")->ram_blocks, ==, 7 * 2048);
    g_assert_true(
        fixture_has_message(fixture, DIAG_WARNING,
                            "*does not fit a10gx*RAM blocks; `m` takes 14336 blocks, as 1 bank x "
                            "1 replicate x 16 private copies x 2097152 bytes*"));
}

static void test_work_items_have_their_own_arrays(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new(
        ITEMS("", "int m[256]; for (int j = 0; j < n; j++) m[key[j]] = j;\ny[i] = m[key[i]];"));
    const DesignSite *load = fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0);
    g_assert_cmpuint(fixture_get_memory(fixture, "m")->private_copies, >=, load->latency_cycles);
}

static void test_replicates_go_when_ram_overflows(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new(TABLE(SINGLE "int m[1 << 20]", "m[key[i]] + m[key[i] / 3] + m[key[i] / 5]"));
    g_assert_true(get_area(fixture)->fits);
    g_assert_cmpfloat(fixture_get_memory(fixture, "m")->ram_blocks, ==, 7 * 256);
    g_assert_true(fixture_has_message(fixture, DIAG_WARNING, "*without replication*not timed*"));
    expect_causes_add_up(&get_area(fixture)->usage);
}

#define POWERS(type, input)                        \
    ITEMS("", type " v = " input ", p = v;" UNROLL \
                   "for (int j = 0; j < COUNT; j++) p = p * v + n;\ny[i] = p;")

static void test_dsp_blocks_run_out(void)
{
    g_autoptr(SynthFixture) integers =
        fixture_build("de5net", "COUNT=150", POWERS("int", "key[i]"));
    g_assert_true(get_area(integers)->fits);
    g_assert_cmpfloat_with_epsilon(get_area(integers)->usage.total.dsp_blocks, 256, 1e-6);
    g_assert_true(fixture_has_message(integers, DIAG_ASSUMPTION, "*worth 44 of them*from logic*"));

    g_autoptr(SynthFixture) floats = fixture_build("a10gx", "COUNT=1600", POWERS("float", "x[i]"));
    g_assert_false(get_area(floats)->fits);
    g_assert_true(
        fixture_has_message(floats, DIAG_WARNING, "*does not fit*106% of the DSP blocks*"));
}

#define CHAIN \
    ITEMS("", "float p = x[i];" UNROLL "for (int j = 0; j < COUNT; j++) p += n;\ny[i] = p;")

/* Spector's median clock falls from 260 MHz at a quarter of the ALMs to 165 at four fifths. */
static void test_rising_utilization(void)
{
    double last_mhz = INFINITY;
    bool was_warned = false;
    bool fits = true;
    for (int count = 20; fits; count += count / 4) {
        g_autofree char *define = g_strdup_printf("COUNT=%d", count);
        g_autoptr(SynthFixture) fixture = fixture_build("de5net", define, CHAIN);
        const DesignClock *clock = get_clock(fixture);
        fits = get_area(fixture)->fits;
        g_assert_cmpint(fits, ==, get_area(fixture)->usage.total.alms <= 234720);
        g_assert_cmpint(fits, !=,
                        fixture_has_message(fixture, DIAG_WARNING, "*does not fit*ALMs*"));
        was_warned |= fixture_has_message(fixture, DIAG_WARNING, "*may fail to fit or route*");
        g_assert_true(!was_warned || area_get_utilization(get_area(fixture)).alms > 0.7);
        expect_causes_add_up(&get_area(fixture)->usage);
        g_assert_cmpfloat(clock->mhz, <=, last_mhz);
        g_assert_true(clock->low_mhz < clock->mhz && clock->mhz < clock->high_mhz);
        last_mhz = clock->mhz;
    }
    g_assert_true(was_warned);
    g_assert_cmpfloat(last_mhz, <, 220);
}

typedef struct {
    const char *name;
    double mhz; /* Of a published build of a small kernel. */
} SmallBuild;

static const SmallBuild small_builds[] = {
    {"de5net", 302}, /* Jia and Zhou's convolutions. */
    {"p385a", 335},  /* Boyi's matrix product with channels, on the same device. */
    {"de1soc", 149},
    {"s10mx", 441},
};

static void test_small_kernel_clock(const void *data)
{
    const SmallBuild *expected = data;
    g_autoptr(SynthFixture) fixture =
        fixture_build(expected->name, NULL, TASK(LOOP "y[i] = x[i] * 3;"));
    const DesignClock *clock = get_clock(fixture);
    g_assert_cmpfloat(clock->low_mhz, <=, expected->mhz);
    g_assert_cmpfloat(clock->high_mhz, >=, expected->mhz);
    double period_ns = 0;
    for (Delay delay = 0; delay < DELAY_COUNT; delay++)
        period_ns += clock->delays_ns[delay];
    g_assert_cmpfloat_with_epsilon(1000 / period_ns, clock->mhz, 0.5);
}

static bool has_reason(const SynthFixture *fixture, const char *pattern)
{
    const char *const *reason = get_clock(fixture)->reasons;
    while (*reason && !g_pattern_match_simple(pattern, *reason))
        reason++;
    return *reason != NULL;
}

static void test_memories_lower_the_clock(void)
{
    g_autoptr(SynthFixture) single = fixture_new(TABLE(SINGLE "int m[1 << 16]", "m[key[i]]"));
    g_autoptr(SynthFixture) pumped =
        fixture_new(TABLE("__attribute__((doublepump)) int m[1 << 16]", "m[key[i]]"));
    g_autoptr(SynthFixture) updated = fixture_new(TASK(
        "__attribute__((doublepump)) int m[1 << 16];\n" LOOP "m[key[i]]++;\n" LOOP "z[i] = m[i];"));
    g_assert_cmpfloat(get_clock(pumped)->mhz, <, get_clock(single)->mhz);
    g_assert_cmpfloat(get_clock(updated)->mhz, <, get_clock(pumped)->mhz);
    g_assert_false(has_reason(single, "*twice the clock*"));
    g_assert_true(has_reason(pumped, "Running `m` at twice the clock*"));
    g_assert_false(has_reason(pumped, "*recurrence*"));
    g_assert_true(has_reason(updated, "A tight recurrence through `m`*"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ENQUEUE_CASES(ram_cases, row->board, NULL);
    ENQUEUE_CASES(dsp_cases, row->board, NULL);
    ADD_CASES("/area/ram/", ram_cases, test_ram_blocks);
    ADD_CASES("/area/dsp/", dsp_cases, test_dsp_blocks);
    g_test_add_func("/area/compute-units", test_compute_units_multiply_a_kernel);
    g_test_add_func("/area/builtin-decomposition", test_builtin_decomposition);
    g_test_add_func("/area/cache", test_a_cache_costs_ram);
    g_test_add_func("/area/live-value", test_live_value_needs_a_fifo);
    g_test_add_func("/area/channels", test_channels);
    g_test_add_func("/area/ram-overflow", test_ram_overflow_is_explained);
    g_test_add_func("/area/private-arrays", test_work_items_have_their_own_arrays);
    g_test_add_func("/area/without-replicates", test_replicates_go_when_ram_overflows);
    g_test_add_func("/area/dsp-run-out", test_dsp_blocks_run_out);
    g_test_add_func("/area/rising-utilization", test_rising_utilization);
    ADD_CASES("/clock/small/", small_builds, test_small_kernel_clock);
    g_test_add_func("/clock/memories", test_memories_lower_the_clock);
    return g_test_run();
}
