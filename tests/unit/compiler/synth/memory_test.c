/* LSUs and on-chip memories (Best Practices Guide 3.3, 3.6 and 8.5). */
#include "fixture.h"

#define EACH(count) UNROLL "for (int j = 0; j < " #count "; j++) "
#define SIMD(body)                                                                  \
    "__attribute__((reqd_work_group_size(64, 1, 1), num_simd_work_items(4)))" TASK( \
        "int g = get_global_id(0);" body)

/* The kernel's global loads, and the first of them. */
typedef struct {
    const char *name;
    size_t count;
    uint32_t width_bits;
    LsuKind lsu_kind;
    bool cached, non_aligned;
    const char *source;
} LoadCase;

#define BURST LSU_BURST_COALESCED

static const LoadCase load_cases[] = {
    {"sweep", 1, 32, LSU_PREFETCHING, false, false, TASK(LOOP "y[i] = x[i];")},
    {"conditional", 1, 32, BURST, false, false, TASK(LOOP "if (i % 3) y[i] = x[i];")},
    {"strided", 1, 32, BURST, false, false, TASK(LOOP "y[i] = x[i * n];")},
    {"unrolled", 1, 512, BURST, false, false, TASK(LOOP EACH(16) "y[16 * i + j] = x[16 * i + j];")},
    {"reversed", 1, 128, BURST, false, false,
     TASK(LOOP EACH(4) "y[4 * i + j] = x[4 * i + 3 - j];")},
    {"three", 1, 128, BURST, false, true, TASK(LOOP EACH(3) "y[3 * i + j] = x[3 * i + j];")},
    {"skewed", 1, 256, BURST, false, true, TASK(LOOP EACH(8) "y[8 * i + j] = x[8 * i + j + n];")},
    {"padded-volume", 1, 128, BURST, false, true,
     "kernel void k(global const int *restrict x, global int *restrict y, int n, int a, int b, "
     "int c, int d, int e, int f, int g, int h) {" LOOP EACH(
         4) "y[4 * i + j] = x[(a + b) * (c + d) * (e + f + g + h) + (a + 4 * i + j)]; }"},
    {"each-guarded", 1, 128, BURST, false, false,
     TASK(LOOP EACH(4) "if (4 * i + j < n) y[4 * i + j] = x[4 * i + j];")},
    {"in-place", 1, 128, BURST, false, false, TASK(LOOP EACH(4) "y[4 * i + j] *= 2;")},
    {"in-a-ring", 1, 128, BURST, false, false,
     TASK(LOOP EACH(4) "y[4 * i + j] = x[(4 * i + j) & 1023];")},
    {"may-alias", 4, 32, BURST, false, false,
     "kernel void k(global int *a, global int *b, int n) {" LOOP EACH(
         4) "b[4 * i + j] = a[4 * i + j]; }"},
    {"between-channel-calls", 1, 128, BURST, false, false,
     "channel float c[4];" TASK(LOOP EACH(4) "write_channel_intel(c[j], x[4 * i + j]);")},
    {"fields", 1, 128, BURST, false, false,
     "typedef struct { int a; short b, c; float d, e; } S;"
     "kernel void k(global S *restrict s, global float *restrict y, int n) {" LOOP
     "y[i] = s[i].e + s[i].a + s[i].c + s[i].b + s[i].d; }"},
    {"struct-copy", 1, 256, BURST, false, false,
     "typedef struct { int v[8]; } S;"
     "kernel void k(global S *restrict a, global S *restrict b, int n) {" LOOP "b[i] = a[i]; }"},
    {"repeated", 1, 32, BURST, true, false,
     TASK("for (int r = 0; r < n; r++)" LOOP "y[r * n + i] = x[i];")},
    {"sliding", 1, 32, BURST, true, false,
     TASK("for (int r = 0; r < n; r++)" LOOP "y[r * n + i] = x[r + i];")},
    {"taps", 2, 32, BURST, false, false, TASK("int g = get_global_id(0); y[g] = x[g] + x[g + n];")},
    {"volatile", 1, 128, BURST, false, false,
     "kernel void k(global volatile int *restrict a, global int *restrict b, int n) {"
     "for (int r = 0; r < n; r++)" LOOP EACH(4) "b[4 * i + j] = a[4 * i + j]; }"},
    {"requested", 1, 32, LSU_PIPELINED, false, false, TASK(LOOP "y[i] = __pipelined_load(x + i);")},
    {"constant", 1, 32, LSU_CONSTANT_PIPELINED, false, false,
     "kernel void k(constant int *a, global int *b, int n) {" LOOP "b[i] = a[i]; }"},
    {"lanes-adjacent", 1, 128, BURST, false, false, SIMD("y[g] = x[g];")},
    {"lanes-of-pairs", 1, 256, BURST, false, false, SIMD("y[g] = x[2 * g] + x[2 * g + 1];")},
    {"lanes-alike", 1, 32, BURST, true, false, SIMD("y[g] = x[get_group_id(0)];")},
    {"lanes-three-apart", 1, 512, BURST, false, true, SIMD("y[g] = x[3 * g];")},
    {"lanes-four-apart", 1, 512, BURST, false, false, SIMD("y[g] = x[4 * g];")},
    {"lanes-nine-apart", 4, 32, BURST, false, false, SIMD("y[g] = x[9 * g];")},
    {"rows-of-whole-groups", 1, 128, BURST, false, false,
     SIMD("y[g] = x[get_global_id(1) * get_global_size(0) + g];")},
    {"lanes-apart", 4, 32, BURST, false, false, SIMD("y[g] = x[g * n];")},
};

static void test_load(const void *data)
{
    const LoadCase *c = data;
    g_autoptr(SynthFixture) fixture = fixture_new(c->source);
    const DesignSite *site = fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0);
    g_assert_cmpuint(fixture_count_sites(fixture, SITE_GLOBAL_LOAD), ==, c->count);
    g_assert_cmpuint(site->width_bits, ==, c->width_bits);
    g_assert_cmpint(site->lsu_kind, ==, c->lsu_kind);
    g_assert_cmpuint(site->cache_bytes, ==, c->cached ? 64 * 1024 : 0);
    g_assert_cmpint(site->non_aligned, ==, c->non_aligned);
}

/* As in the reports of aoc 18.1 to 19.4. */
static void test_stratix10_does_not_prefetch(void)
{
    g_autoptr(SynthFixture) fixture = fixture_build("s10gx", NULL, TASK(LOOP "y[i] = x[i];"));
    g_assert_cmpint(fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0)->lsu_kind, ==, BURST);
}

static void test_old_compiler_keeps_unaligned_lanes_apart(void)
{
    static const char unaligned[] = SIMD("y[g] = x[2 * g + n] + x[2 * g + n + 1];");
    g_autoptr(SynthFixture) old = fixture_build("de5net", NULL, unaligned);
    g_assert_cmpuint(fixture_count_sites(old, SITE_GLOBAL_LOAD), ==, 2);
    g_assert_cmpuint(fixture_get_site(old, SITE_GLOBAL_LOAD, 1)->used_bytes, ==, 7 * sizeof(float));
    g_autoptr(SynthFixture) aligned =
        fixture_build("de5net", NULL, SIMD("y[g] = x[2 * g] + x[2 * g + 1];"));
    g_assert_cmpuint(fixture_count_sites(aligned, SITE_GLOBAL_LOAD), ==, 1);
    g_autoptr(SynthFixture) recent = fixture_new(unaligned);
    g_assert_cmpuint(fixture_count_sites(recent, SITE_GLOBAL_LOAD), ==, 1);
}

#define ROW_SUM(step) \
    TASK("float s = 0;" LOOP EACH(4) "s += x[n + " #step " * i + j]; y[get_global_id(0)] = s;")

static void test_old_compiler_caches_no_unaligned_sweep(void)
{
    g_autoptr(SynthFixture) sweep = fixture_build("de5net", NULL, ROW_SUM(4));
    g_assert_cmpuint(fixture_get_site(sweep, SITE_GLOBAL_LOAD, 0)->cache_bytes, ==, 0);
    g_autoptr(SynthFixture) strided = fixture_build("de5net", NULL, ROW_SUM(8));
    g_assert_cmpuint(fixture_get_site(strided, SITE_GLOBAL_LOAD, 0)->cache_bytes, >, 0);
    g_autoptr(SynthFixture) recent = fixture_new(ROW_SUM(4));
    g_assert_cmpuint(fixture_get_site(recent, SITE_GLOBAL_LOAD, 0)->cache_bytes, >, 0);
}

static void test_gather_is_cached(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new(TASK(LOOP "y[i] = x[key[i]];"));
    g_assert_cmpuint(fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0)->cache_bytes, ==, 0);
    expect_text(fixture_get_site(fixture, SITE_GLOBAL_LOAD, 1)->reason, "*cache*depends on data*");
    g_assert_false(fixture_get_site(fixture, SITE_GLOBAL_STORE, 0)->write_ack);
}

static void test_table_of_indices_is_no_data(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new("constant int order[4] = {9, 2, 70, 4};" TASK(LOOP "y[i] = x[order[i & 3]];"));
    g_assert_cmpuint(fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0)->cache_bytes, ==, 0);
}

#define BRANCHES(other_arm)                                                                  \
    TASK("int g = 8 * get_global_id(0);" EACH(4) "if (key[g + j]) {"                         \
                                                 "z[g + 2 * j] = j; z[g + 2 * j + 1] = n; }" \
                                                 "else {" other_arm "}")

static void test_arms_that_store_alike_merge(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new(BRANCHES("z[g + 2 * j + 1] = 0; z[g + 2 * j] = n / 3;"));
    g_assert_cmpuint(fixture_count_sites(fixture, SITE_GLOBAL_STORE), ==, 1);
    g_assert_false(fixture_get_site(fixture, SITE_GLOBAL_STORE, 0)->write_ack);
}

static void test_partially_overlapping_arms_wait_for_each_other(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new(BRANCHES("z[g + 2 * j] = -1;"));
    g_assert_cmpuint(fixture_count_sites(fixture, SITE_GLOBAL_STORE), ==, 8);
    for (size_t i = 0; i < 6; i++) {
        const DesignSite *store = fixture_get_site(fixture, SITE_GLOBAL_STORE, i);
        g_assert_true(store->write_ack);
        g_assert_cmpuint(fixture_get_site(fixture, SITE_GLOBAL_STORE, i + 2)->start_cycle, >=,
                         store->start_cycle + store->latency_cycles);
    }
    g_assert_true(fixture_has_message(fixture, DIAG_ASSUMPTION, "*store different parts*"));
}

/* Lanes 0 to 3 read x[n - g] downwards, so the whole access starts 12 bytes below lane 0's. */
static void test_events_of_descending_lanes(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new(SIMD("y[g * n] = x[n - g];"));
    const OpEvent *events = fixture->synthesis->event_maps[0].ops;
    g_assert_cmpuint(fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0)->used_bytes, ==, 16);
    g_assert_cmpint(events[0].offset_bytes, ==, 12);
    g_assert_cmpint(events[0].lane_stride_bytes, ==, -4);
    g_assert_cmpuint(events[0].lane_slots, ==, 0);
    g_assert_cmpuint(events[1].slot, ==, 1);
    g_assert_cmpuint(events[1].lane_slots, ==, 1);
    g_assert_cmpint(events[1].lane_stride_bytes, ==, 0);
}

static void test_events_of_guarded_stores(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new(TASK("if (n > 1) z[5] = 1; if (n & 1) z[4] = 2;"));
    const OpEvent *events = fixture->synthesis->event_maps[0].ops;
    g_assert_cmpuint(events[0].slot, ==, 0);
    g_assert_cmpuint(events[1].slot, ==, 0);
    g_assert_cmpint(events[0].offset_bytes, ==, 4);
    g_assert_cmpint(events[1].offset_bytes, ==, 0);
}

/* A double-pumped copy has four ports, and every write goes to every copy. */
typedef struct {
    const char *name, *board;
    uint32_t banks, replicates;
    bool double_pumped, can_stall;
    const char *source;
} RamCase;

#define GROUP(declaration, writes, reads)                                    \
    TASK("local int " declaration "; int g = get_local_id(0), s = 0;" writes \
         "barrier(CLK_LOCAL_MEM_FENCE);" reads "z[g] = s;")
#define WRITES(count) EACH(count) "t[key[g + j]] = j;"
#define READS(count) EACH(count) "s += t[key[g + 9 + j]];"

static const RamCase ram_cases[] = {
    {"one-each", "a10gx", 1, 1, false, false, GROUP("t[256]", WRITES(1), READS(1))},
    {"three-reads", "a10gx", 1, 1, true, false, GROUP("t[256]", WRITES(1), READS(3))},
    {"seven-reads", "a10gx", 1, 3, true, false, GROUP("t[256]", WRITES(1), READS(7))},
    {"three-writes", "a10gx", 1, 4, true, false, GROUP("t[256]", WRITES(3), READS(4))},
    {"four-writes", "a10gx", 1, 1, true, true, GROUP("t[256]", WRITES(4), READS(1))},
    {"stratix10-replicates", "s10gx", 1, 3, false, false, GROUP("t[256]", WRITES(1), READS(3))},
    {"single-pump", "a10gx", 1, 1, false, true,
     GROUP("__attribute__((singlepump)) t[256]", WRITES(2), READS(1))},
    {"few-replicates", "a10gx", 1, 1, true, true,
     GROUP("__attribute__((max_replicates(2))) t[256]", WRITES(1), READS(7))},
    {"one-wide-word", "a10gx", 1, 1, false, false,
     GROUP("t[64][8]", EACH(8) "t[g][j] = j;", EACH(8) "s += t[n][j];")},
    {"row-from-row", "a10gx", 1, 1, true, false,
     GROUP("t[64][8]", EACH(8) "t[g][j] = t[n][j] + 1;", "s = t[n][g];")},
    {"constant-low-index", "a10gx", 8, 1, false, false,
     GROUP("t[64][8]", EACH(8) "t[key[g + j]][j] = j;", "s = t[g][n];")},
    {"constant-high-index", "a10gx", 8, 1, false, false,
     GROUP("t[8][64]", EACH(8) "t[j][g] = j;", EACH(8) "s += t[j][n];")},
    {"a-bank-for-each-row", "a10gx", 4, 1, false, false,
     GROUP("t[64][64]", EACH(4) "t[4 * n + j][g & 63] = j;", EACH(64) "s += t[n][j];")},
    {"arbitrated-taps", "a10gx", 8, 1, true, true,
     GROUP("t[256]", WRITES(4), EACH(8) "s += t[g + j];")},
    {"requested-banks", "a10gx", 8, 1, false, false,
     GROUP("__attribute__((numbanks(8), bankwidth(16))) t[8][4]", EACH(8) "t[j][g & 3] = j;",
           EACH(8) "s += t[j][n & 3];")},
    {"bank-bits", "a10gx", 4, 1, false, false,
     GROUP("__attribute__((bank_bits(8, 7), bankwidth(4))) t[4][128]", EACH(4) "t[j][g] = j;",
           EACH(4) "s += t[j][n];")},
};

static void test_ram(const void *data)
{
    const RamCase *c = data;
    g_autoptr(SynthFixture) fixture = fixture_build(c->board, NULL, c->source);
    const DesignMemory *memory = fixture_get_memory(fixture, "t");
    g_assert_cmpint(memory->storage, ==, STORAGE_RAM);
    g_assert_cmpint(memory->can_stall, ==, c->can_stall);
    g_assert_cmpuint(memory->banks, ==, c->banks);
    g_assert_cmpuint(memory->replicates, ==, c->replicates);
    g_assert_cmpint(memory->double_pumped, ==, c->double_pumped);
    g_assert_cmpuint(memory->private_copies, ==, fixture->kernel->groups_in_flight);
    g_assert_cmpint(fixture_get_site(fixture, SITE_LOCAL_STORE, 0)->slot != NO_SLOT, ==,
                    c->can_stall);
}

static void test_storage(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new("constant int table[4] = {3, 1, 4, 1};" TASK(
        "int small[8], large[99], line[900];" LOOP "{ small[i & 7] = large[i] = table[i & 3];" EACH(
            899) "line[j] = line[j + 1]; line[899] = i;"
                 "z[i] = small[n] + large[n] + line[0]; }"));
    g_assert_cmpint(fixture_get_memory(fixture, "table")->storage, ==, STORAGE_ROM);
    g_assert_cmpint(fixture_get_memory(fixture, "small")->storage, ==, STORAGE_REGISTERS);
    g_assert_cmpint(fixture_get_memory(fixture, "large")->storage, ==, STORAGE_RAM);
    g_assert_cmpint(fixture_get_memory(fixture, "line")->storage, ==, STORAGE_SHIFT_REGISTER);
}

static void test_clearing_a_ram(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new(TASK("int t[200] = {0};" LOOP "t[key[i]]++; z[0] = t[n];"));
    g_assert_cmpuint(fixture_get_memory(fixture, "t")->bank_width_bytes, ==, sizeof(int32_t));
    g_assert_cmpuint(fixture->kernel->body.nodes[0].latency_cycles, >=, 200);
    g_assert_cmpuint(fixture->kernel->loops[0]->ii_cycles, ==, 2);
}

static void test_store_before_an_early_exit(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new(
        TASK("for (int i = 0; i < n; i++) { if (key[i]) { y[0] = z[n]; return; } z[i] = 1; }"));
    g_assert_true(fixture_get_site(fixture, SITE_GLOBAL_STORE, 0)->write_ack);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ENQUEUE_CASES(load_cases, "a10gx", NULL);
    ENQUEUE_CASES(ram_cases, row->board, NULL);
    ADD_CASES("/memory/load/", load_cases, test_load);
    g_test_add_func("/memory/stratix10-does-not-prefetch", test_stratix10_does_not_prefetch);
    g_test_add_func("/memory/old-compiler/lanes-apart",
                    test_old_compiler_keeps_unaligned_lanes_apart);
    g_test_add_func("/memory/old-compiler/sweep", test_old_compiler_caches_no_unaligned_sweep);
    g_test_add_func("/memory/gather-is-cached", test_gather_is_cached);
    g_test_add_func("/memory/events-of-descending-lanes", test_events_of_descending_lanes);
    g_test_add_func("/memory/events-of-guarded-stores", test_events_of_guarded_stores);
    g_test_add_func("/memory/table-of-indices-is-no-data", test_table_of_indices_is_no_data);
    g_test_add_func("/memory/arms-that-store-alike-merge", test_arms_that_store_alike_merge);
    g_test_add_func("/memory/partially-overlapping-arms-wait",
                    test_partially_overlapping_arms_wait_for_each_other);
    ADD_CASES("/memory/ram/", ram_cases, test_ram);
    g_test_add_func("/memory/storage", test_storage);
    g_test_add_func("/memory/clearing-a-ram", test_clearing_a_ram);
    g_test_add_func("/memory/store-before-an-early-exit", test_store_before_an_early_exit);
    return g_test_run();
}
