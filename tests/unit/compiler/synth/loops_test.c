/* The II of single work-item loops. Unless a row says otherwise, its expected value is from the
 * vendor's Best Practices Guide or from published reports for a loop of the same form. */
#include "fixture.h"

#define PARTIAL_SUMS                                                   \
    TASK("double s[N] = {0}; " LOOP "{ double t = s[0] + d[i];" UNROLL \
         "for (int j = 0; j < N - 1; j++) s[j] = s[j + 1]; s[N - 1] = t; } y[0] = s[0];")
#define SLOW_EXIT                                                                                 \
    TASK("uint v = 1;\n#pragma speculated_iterations S\nwhile (log10((float)v) < n) v++; z[0] = " \
         "v;")
#define UNROLLED_SUM                    \
    TASK("float s = 0;" LOOP "{" UNROLL \
         "for (int j = 0; j < 8; j++) s += x[8 * i + j]; } y[0] = s;")

typedef struct {
    const char *name, *board, *flags;
    uint32_t ii_cycles;
    const char *reason, *source;
} IiCase;

static const IiCase ii_cases[] = {
    {"double-sum", "a10gx", NULL, 12, "*`total`*double add (11 cycles)*shift register*",
     TASK("double total = 0;" LOOP "total += d[i]; y[0] = total;")},
    {"four-partial-sums", "a10gx", "N=4", 3, "*`s` from 4 iterations before*", PARTIAL_SUMS},
    {"eleven-partial-sums", "a10gx", "N=11", 2, "*", PARTIAL_SUMS},
    {"twelve-partial-sums", "a10gx", "N=12", 1, "*", PARTIAL_SUMS},
    {"many-partial-sums", "a10gx", "N=500", 1, "*", PARTIAL_SUMS},
    {"accumulator", "a10gx", NULL, 1, "*`s`*accumulator*",
     TASK("float s = 0;" LOOP "s += x[i] * x[i]; y[0] = s;")},
    {"accumulator-with-enable", "a10gx", NULL, 1, "*accumulator*",
     TASK("float s = 0;" LOOP "if (key[i]) s += x[i]; y[0] = s;")},
    /* Partial sums would change what it stores, so the reason ends without that remedy. */
    {"sum-read-in-the-loop", "a10gx", NULL, 4, "*(3 cycles).",
     TASK("float s = 0;" LOOP "{ s += x[i]; y[i] = s; }")},
    {"multiply-add-from-one", "s10gx", NULL, 5, "*multiply-add*starts at zero*",
     TASK("float s = 1;" LOOP "s += x[i] * x[i]; y[0] = s;")},
    {"cyclone5-sum", "de1soc", NULL, 6, "*", TASK("float s = 0;" LOOP "s += x[i]; y[0] = s;")},
    /* Measured by Jia and Zhou, ICCD 2016. */
    {"stratix5-multiply-add", "de5net", NULL, 7, "*",
     TASK("float s = 0;" LOOP "s += x[i] * x[i]; y[0] = s;")},
    {"unrolled-sum", "a10gx", NULL, 8 * 3 + 1, "*8 x float add*-fp-relaxed*", UNROLLED_SUM},
    {"reassociated-sum", "a10gx", "-fp-relaxed", 1, "*accumulator*", UNROLLED_SUM},
    /* Measured by Jiang et al., FPGA 2020. */
    {"reassociated-sum-of-unknown-length", "a10gx", "-fp-relaxed", 1, "*accumulator*",
     TASK("float s = 0;\n#pragma unroll 8\n" LOOP "s += x[i] * x[n + i]; y[0] = s;")},
    {"unrolled-integer-sum", "s10gx", NULL, 1, "*",
     TASK("int s = 0;" LOOP "{" UNROLL "for (int j = 0; j < 64; j++) s += key[64 * i + j]; }"
          "z[0] = s;")},
    {"unrolled-char-sum", "s10gx", NULL, 1, "*",
     TASK("char s = 0;" LOOP "{" UNROLL "for (int j = 0; j < 64; j++) s += key[64 * i + j]; }"
          "z[0] = s;")},
    {"multiply-adds-in-pairs", "s10gx", NULL, 8 * 6 + 1, "*8 x float dot product*",
     TASK("float s = 0;" LOOP "{" UNROLL "for (int j = 0; j < 16; j++) s += x[i + j] * x[n + j]; }"
          "y[0] = s;")},
    {"multiply-adds-that-may-not-run", "s10gx", NULL, 8 * 5 + 1, "*8 x float multiply-add*",
     TASK("float s = 0;\n#pragma unroll 8\n" LOOP "s += x[i] * x[n + i]; y[0] = s;")},
    /* As for four variables. */
    {"elements-summed-apart", "a10gx", NULL, 4, "*",
     TASK("float4 s = 1;" LOOP "{ s.x += x[i]; s.y += x[i]; s.z += x[i]; s.w += x[i];"
          "vstore4(s, i, y); }")},
    {"elements-accumulated-apart", "a10gx", NULL, 1, "*`s`*accumulator*",
     TASK("float3 s = 0;" LOOP
          "{ s.x += x[i]; s.y += x[i + n]; s.z += x[i] * x[i]; } vstore3(s, 0, y);")},
    {"elements-summed-on-a-condition", "a10gx", NULL, 1, "*accumulator*",
     TASK("float2 s = 0;" LOOP "if (key[i]) { s.x += x[i]; s.y -= x[i]; } vstore2(s, 0, y);")},
    {"whole-vector-accumulated", "a10gx", NULL, 1, "*accumulator*",
     TASK("float4 s = 0;" LOOP "s += vload4(i, x); vstore4(s, 0, y);")},
    {"vector-as-a-delay-line", "a10gx", NULL, 1, "*",
     TASK("float2 s = 0;" LOOP "{ s.y = sqrt(s.x); s.x = x[i]; y[i] = s.y; }")},
    {"no-logic-in-an-accumulator", "a10gx", NULL, 4, "*",
     TASK("float s = 0;" LOOP "s = fabs(s - x[i]); y[0] = s;")},
    {"rows-of-a-line-buffer", "a10gx", NULL, 1, "*",
     TASK("float p[2][64] = {0}; int c = 0;" LOOP "{ float u = p[0][c]; y[i] = u + p[1][c];"
          "p[1][c] = u; p[0][c] = x[i]; if (++c == 64) c = 0; }")},
    {"vector-replaced-in-full", "a10gx", NULL, 1, "*",
     TASK("float2 v = 0;" LOOP "{ v.x = x[i]; v.y = x[i + n]; v = sqrt(v); vstore2(v, i, y); }")},
    {"vector-replaced-in-part", "a10gx", NULL, 15 + 1, "*sqrt*",
     TASK("float2 v = 2;" LOOP "{ v.x = x[i]; v = sqrt(v); vstore2(v, i, y); }")},
    {"sum-through-float", "s10gx", NULL, 17, "*",
     TASK("int s = 0;" LOOP "s += x[i] * x[i]; z[0] = s;")},
    {"ram-update", "a10gx", NULL, 2, "*load of `bin`*store to `bin`*ivdep*",
     TASK("local int bin[64];" LOOP "bin[key[i] & 63]++; z[0] = bin[n];")},
    {"ram-update-after-clearing", "s10gx", NULL, 2, "*",
     TASK("local int bin[64]; for (int b = 0; b < 64; b++) bin[b] = 0;" LOOP
          "bin[key[i] & 63]++; z[0] = bin[n];")},
    {"ram-float-update", "a10gx", NULL, 5, "*",
     TASK("local float bin[64];" LOOP "bin[key[i] & 63] += x[i]; y[0] = bin[n];")},
    {"ram-update-with-safelen", "a10gx", NULL, 1, "*",
     TASK("local int bin[64];\n#pragma ivdep safelen(2)\n" LOOP "bin[key[i] & 63]++;"
          "z[0] = bin[n];")},
    {"ivdep-for-another-array", "a10gx", NULL, 2, "*`bin`*",
     TASK("local int bin[64], other[64];\n#pragma ivdep array(other)\n" LOOP
          "{ bin[key[i] & 63]++; other[key[i] & 63] += i; } z[0] = bin[n] + other[n];")},
    {"ram-elements-of-their-own", "a10gx", NULL, 1, "*",
     TASK("local float t[999];" LOOP "t[i] += x[i]; y[0] = t[n];")},
    {"ram-at-distance-three", "a10gx", NULL, 2, "*3 iterations before*", /* 5 / 3 */
     TASK("local float t[999];" LOOP "t[i + 3] = t[i] + x[i]; y[0] = t[n];")},
    {"ram-rows-apart", "a10gx", NULL, 1, "*",
     TASK("local float t[2][64];" LOOP "t[1][key[i]] = t[0][key[i + n]] + 1; y[0] = t[n][n];")},
    {"array-of-the-body", "a10gx", NULL, 1, "*",
     TASK(LOOP "{ float t[64]; t[key[i]] = x[i]; t[i & 63] += 1; y[i] = t[n]; }")},
    {"chained-delay-lines", "a10gx", NULL, 1, "*", /* The second tap feeds nothing earlier. */
     TASK("float r[600];" LOOP "{ r[599] = x[i]; float a = r[1]; r[2] = sqrt(r[300]); y[i] = a;"
          "r[300] = sqrt(sqrt(r[598]));" UNROLL
          "for (int j = 0; j < 599; j++) r[j] = r[j + 1]; }")},
    {"slow-exit", "a10gx", "S=0", 27, "*exit test*log10*speculated_iterations*", SLOW_EXIT},
    {"slow-exit-10", "a10gx", "S=10", 3, "*", SLOW_EXIT},
    {"slow-exit-27", "a10gx", "S=27", 1, "*", SLOW_EXIT},
    {"slow-exit-10-agilex", "n6001", "S=10", 4, "*", SLOW_EXIT},
    {"ii-pragma", "a10gx", NULL, 5, "*#pragma ii 5*", TASK("\n#pragma ii 5\n" LOOP "y[i] = x[i];")},
    {"three-calls", "a10gx", NULL, 3, "*3 calls on channel `c`*",
     "channel int c;" TASK(LOOP "{" UNROLL
                                "for (int j = 0; j < 3; j++) write_channel_intel(c, j); }")},
    {"calls-in-either-branch", "a10gx", NULL, 1, "*",
     "channel int c;" TASK(LOOP "if (key[i]) write_channel_intel(c, 1);"
                                "else write_channel_intel(c, i);")},
    {"exit-flag-after-a-fence", "a10gx", NULL, 1, "*",
     "channel int c, more;" TASK(
         "int i = 0; do { z[i++] = read_channel_intel(c);"
         "mem_fence(CLK_CHANNEL_MEM_FENCE); } while (read_channel_intel(more));")},
    {"exit-on-a-channel", "a10gx", NULL, 1, "*",
     "channel int c;" TASK("int i = 0, v; do z[i++] = v = read_channel_intel(c); while (v);")},
};

/* The II of the kernel's slowest loop. */
static void test_ii(const void *data)
{
    const IiCase *c = data;
    g_autoptr(SynthFixture) fixture = fixture_build(c->board, c->flags, c->source);
    const DesignLoop *slowest = fixture->kernel->loops[0];
    for (size_t i = 1; i < fixture->kernel->loop_count; i++)
        if (fixture->kernel->loops[i]->ii_cycles > slowest->ii_cycles)
            slowest = fixture->kernel->loops[i];
    g_assert_cmpuint(slowest->ii_cycles, ==, c->ii_cycles);
    g_assert_cmpuint(slowest->issue_cycles, ==, c->ii_cycles);
    g_assert_cmpuint(slowest->body.limit_count, ==, 0);
    expect_text(slowest->reason, c->reason);
}

/* Reports give the load's latency plus the store's plus 2. */
static void test_missing_restrict(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new("kernel void k(global int *from, global int *to, int n) {\n" LOOP
                    "{\nint v = from[i];\nto[i] = v ^ 5; } }");
    const DesignLoop *loop = fixture->kernel->loops[0];
    const DesignSite *load = fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0);
    const DesignSite *store = fixture_get_site(fixture, SITE_GLOBAL_STORE, 0);
    g_assert_true(store->write_ack);
    g_assert_cmpuint(loop->ii_cycles, ==, load->latency_cycles + store->latency_cycles + 2);
    g_assert_cmpuint(loop->issue_cycles, ==, 1);
    expect_text(loop->reason, "*load of `from` on line 3*store to `to` on line 4*`restrict`*");
    g_assert_cmpuint(loop->recurrence_count, ==, 2);
    g_assert_cmpuint(loop->recurrence[0].line, ==, 3);
    g_assert_cmpuint(loop->recurrence[1].line, ==, 4);
    g_assert_cmpuint(loop->body.limit_count, ==, 1);
    const ConcurrencyLimit *limit = loop->body.limits;
    g_assert_cmpuint(limit->tokens, ==, 1);
    g_assert_cmpuint(limit->from.cycle, ==, load->start_cycle);
    g_assert_cmpuint(limit->to.cycle, ==, store->start_cycle + store->latency_cycles);
}

typedef struct {
    const char *name;
    uint32_t tokens; /* 0 for no limit. */
    const char *source;
} LimitCase;

static const LimitCase limit_cases[] = {
    {"in-place", 0, TASK(LOOP "z[i] += 1;")},
    {"reads-ahead", 0, TASK(LOOP "z[i] = z[i + 1] + 1;")},
    {"even-from-odd", 0, TASK(LOOP "z[2 * i] = z[4 * i + 1];")},
    {"down-a-column", 0, TASK(LOOP "z[i * n] += 1;")},
    {"halves", 0, TASK("for (int i = 0; i < 100; i++) z[i + 100] = z[i];")},
    {"halves-overlap", 100, TASK("for (int i = 0; i < 101; i++) z[i + 100] = z[i];")},
    {"distance-5", 5, TASK(LOOP "z[i + 5] = z[i] + 1;")},
    {"distance-5-downwards", 5, TASK("for (int i = n; i > 5; i--) z[i - 5] = z[i] + 1;")},
    {"unknown-distance", 1, TASK(LOOP "z[i + n] = z[i] + 1;")},
    {"scatter", 1, TASK(LOOP "z[key[i]] += 1;")},
    {"scatter-with-ivdep", 0, TASK("\n#pragma ivdep\n" LOOP "z[key[i]] += 1;")},
    {"scatter-with-safelen", 16, TASK("\n#pragma ivdep safelen(16)\n" LOOP "z[key[i]] += 1;")},
    {"pointer-chase", 1, TASK("int p = 0;" LOOP "p = key[p]; z[0] = p;")},
    {"two-interleaved-chases", 2,
     TASK("int p = 0, q = 1;" LOOP "{ int t = key[p]; p = q; q = t; } z[0] = p;")},
    {"exit-on-a-load", 1, TASK("int i = 0; while (key[i]) i++; z[0] = i;")},
    {"swapped-buffers", 1,
     "kernel void k(global int *restrict a, global int *restrict b, int n) {" LOOP
     "{ a[i + 1] = b[i]; global int *t = a; a = b; b = t; } }"},
};

static void test_limit(const void *data)
{
    const LimitCase *c = data;
    g_autoptr(SynthFixture) fixture = fixture_new(c->source);
    const DesignLoop *loop = fixture->kernel->loops[0];
    g_assert_cmpuint(loop->issue_cycles, ==, 1);
    g_assert_cmpuint(loop->body.limit_count, ==, c->tokens != 0);
    if (c->tokens)
        g_assert_cmpuint(loop->body.limits[0].tokens, ==, c->tokens);
    else
        g_assert_cmpuint(loop->ii_cycles, ==, 1);
}

/* The load of z could start at once, but would then occupy the concurrency limit during the other
 * two. */
static void test_limit_starts_late(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new(TASK(LOOP "z[i + n] = z[i] + key[key[3 * i]];"));
    const DesignLoop *loop = fixture->kernel->loops[0];
    g_assert_cmpuint(loop->body.limits[0].to.cycle - loop->body.limits[0].from.cycle, <=,
                     loop->ii_cycles);
}

typedef struct {
    const char *name, *source;
    bool counted;
} CountCase;

#define COPY(header) TASK("for (" header ") y[i] = x[i];")

static const CountCase count_cases[] = {
    {"up", COPY("int i = 0; i < n; i++"), true},
    {"down", COPY("int i = n; i > 0; i--"), true},
    {"down-to-zero", COPY("int i = n; i >= 0; i--"), true},
    {"steps-to-a-constant", COPY("int i = 0; i <= 999; i += 4"), true},
    {"odd-steps-until-equal", COPY("uint i = 0; i != n; i += 3"), true},
    {"even-steps-until-equal", COPY("uint i = 0; i != n; i += 2"), false},
    {"may-step-over-the-top", COPY("uint i = 0; i < n; i += 16"), false},
    {"may-include-the-top", COPY("uint i = 0; i <= n; i++"), false},
    {"narrow-counter", COPY("uchar i = 0; i < n; i++"), false},
    {"moving-bound", COPY("int i = 0; i < n; i++, n += key[i]"), false},
};

static void test_counted(const void *data)
{
    const CountCase *c = data;
    g_autoptr(SynthFixture) fixture = fixture_new(c->source);
    g_assert_cmpint(fixture->kernel->loops[0]->counted, ==, c->counted);
}

static void test_speculation(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new(TASK(LOOP "y[i] = x[i];"
                              "uint v = 1; while (log10((float)v) < n) v++; z[0] = v;"));
    g_assert_cmpuint(fixture->kernel->loops[0]->speculated, ==, 3);
    g_assert_cmpuint(fixture->kernel->loops[1]->ii_cycles, ==, 1);
    g_assert_cmpuint(fixture->kernel->loops[1]->speculated, ==, 27 - 1);
    g_assert_cmpuint(fixture->kernel->loops[1]->body.slot_count, ==, 0);
}

static void test_assumptions_are_reported(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new(TASK("float s = 1;\n#pragma ii 1\n" LOOP "s = x[i] / s; y[0] = s;"));
    g_assert_cmpuint(fixture->kernel->loops[0]->ii_cycles, >, 1);
    g_assert_true(fixture_has_message(fixture, DIAG_WARNING, "*#pragma ii 1*cannot be met*"));
    g_assert_true(fixture_has_message(fixture, DIAG_ASSUMPTION, "*float divide*Arria 10*"));
}

/* An index that wraps in its own type meets the same elements as one that is masked. */
static const struct {
    bool wraps;
    const char *source;
} narrow_index_cases[] = {
    {true, TASK(LOOP "y[i & 255] += 1;")},
    {true, TASK(LOOP "y[(uchar)i] += 1;")},
    {true, TASK(LOOP "y[128 + (char)i] += 1;")},
    {true, TASK("uchar p = 0;" LOOP "y[p++] += 1;")},
    {true, TASK("uchar p = 0; for (int i = 0; i < 257; i++) y[p++] += 1;")},
    {true, TASK("ushort p = 0; for (uchar i = 0; i < n; i++, p += 512) y[p] += 1;")},
    {false, TASK("uchar p = 0; for (int i = 0; i < 256; i++) y[p++] += 1;")},
    {false, TASK("for (uchar i = 0; i < n; i++) y[i] += 1;")},
    {false, TASK("for (uchar i = n; i < 200; i = i + 1) y[i] += 1;")},
    {false, TASK("for (short i = 0; i < n; i += 2) y[i] += 1;")},
    {false, TASK("ushort p = 0; for (uchar i = 0; i < n; i++, p += 4) y[p] += 1;")},
};

static void test_narrow_indices(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(narrow_index_cases); i++) {
        g_test_message("%s", narrow_index_cases[i].source);
        g_autoptr(SynthFixture) fixture = fixture_new(narrow_index_cases[i].source);
        g_assert_cmpint(fixture->kernel->loops[0]->ii_cycles > 1, ==, narrow_index_cases[i].wraps);
    }
}

/* Equivalent nests, whose outer iterations overlap without a limit. */
static const char *const nests[] = {
    TASK(LOOP "for (int j = 0; j < 32; j++) y[32 * i + j] = x[32 * i + j];"),
    TASK("int p = 0;" LOOP "for (int j = 0; j < 32; j++, p++) y[p] = x[p];"),
    TASK(LOOP "for (int j = 0; j < 32; j++) *y++ = *x++;"),
    TASK("int b = *key;" LOOP
         "for (int r = 0; r < b; r++) for (int c = 0; c < b; c++) y[c] = i + r;"),
    TASK("int b = *key;" LOOP
         "for (int r = i; r < i + b; r++) for (int c = 0; c < b; c++) y[c] = r;"),
};

static void test_spellings_of_a_nest(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(nests); i++) {
        g_test_message("%s", nests[i]);
        g_autoptr(SynthFixture) fixture = fixture_new(nests[i]);
        g_assert_true(fixture->kernel->loops[0]->pipelined);
        g_assert_cmpuint(fixture->kernel->loops[0]->body.limit_count, ==, 0);
    }
}

static void test_automatic_unrolling_of_a_nest(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new(TASK("for (int c = 0; c < 3; c++)" LOOP "y[c * n + i] = c;"));
    g_assert_true(fixture_has_message(fixture, DIAG_WARNING, "*3 copies of its inner loop*"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ENQUEUE_CASES(ii_cases, row->board, row->flags);
    ENQUEUE_CASES(limit_cases, "a10gx", NULL);
    ENQUEUE_CASES(count_cases, "a10gx", NULL);
    ENQUEUE_CASES(narrow_index_cases, "a10gx", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(nests); i++)
        fixture_enqueue("a10gx", NULL, nests[i]);
    ADD_CASES("/loops/ii/", ii_cases, test_ii);
    ADD_CASES("/loops/limit/", limit_cases, test_limit);
    ADD_CASES("/loops/counted/", count_cases, test_counted);
    g_test_add_func("/loops/missing-restrict", test_missing_restrict);
    g_test_add_func("/loops/limit-starts-late", test_limit_starts_late);
    g_test_add_func("/loops/narrow-indices", test_narrow_indices);
    g_test_add_func("/loops/spellings-of-a-nest", test_spellings_of_a_nest);
    g_test_add_func("/loops/automatic-unrolling-of-a-nest", test_automatic_unrolling_of_a_nest);
    g_test_add_func("/loops/speculation", test_speculation);
    g_test_add_func("/loops/assumptions-are-reported", test_assumptions_are_reported);
    return g_test_run();
}
