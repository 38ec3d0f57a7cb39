/* The cases about initiation intervals and the overlap of loops. */
#include <math.h>

#include "base/arena.h"
#include "system/cases/case.h"

#define TIMING_ONLY " --advice none --no-ideal"

static Run *run_sum(const Scratch *scratch, const char *kernel, const char *options, double total)
{
    bool is_double = g_str_has_prefix(kernel, "sum_double");
    Run *run =
        case_simulate(scratch, "accumulate.cl", 0,
                      "--board a10gx --kernel %s --arg x=file:%s --arg out=buf:1 --arg n=1048576 "
                      "--dump out=out.bin %s" TIMING_ONLY,
                      kernel, is_double ? "double.bin" : "float.bin", options);
    g_autofree void *out = case_read(scratch, "out.bin", 1, is_double ? 8 : 4);
    g_assert_cmpfloat(is_double ? *(double *)out : *(float *)out, ==, total);
    return run;
}

static double get_first_ii(const Run *run)
{
    return json_get_number(run->json, "kernels.0.loops.0.ii");
}

static void test_accumulate(void)
{
    constexpr int N = 1048576;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Arena) arena = arena_new();
    double *doubles = ARENA_ARRAY(arena, double, N);
    float *floats = ARENA_ARRAY(arena, float, N);
    for (int i = 0; i < N; i++)
        doubles[i] = floats[i] = (float)(i % 8);
    scratch_write(scratch, "double.bin", doubles, N * sizeof *doubles);
    scratch_write(scratch, "float.bin", floats, N * sizeof *floats);

    g_autoptr(Run) plain = run_sum(scratch, "sum_double", "", 3670016);
    g_autoptr(Run) lanes = run_sum(scratch, "sum_double_lanes", "", 3670016);
    g_autoptr(Run) four = run_sum(scratch, "sum_double_lanes", "-DLANES=4", 3670016);
    g_autoptr(Run) many = run_sum(scratch, "sum_double_lanes", "-DLANES=100", 3670016);
    g_autoptr(Run) hard = run_sum(scratch, "sum_float", "", 3670016);
    g_autoptr(Run) offset = run_sum(scratch, "sum_float_offset", "--arg first=2.0", 3670018);
    g_assert_cmpfloat(get_first_ii(plain), ==, 12);
    g_assert_cmpfloat(get_first_ii(lanes), ==, 1);
    g_assert_cmpfloat(get_first_ii(four), ==, 3);
    g_assert_cmpfloat(get_first_ii(many), ==, 1);
    g_assert_cmpfloat(get_first_ii(hard), ==, 1);
    g_assert_cmpfloat(get_first_ii(offset), >, 1);
    g_assert_cmpfloat_with_epsilon(case_count_cycles(plain) / case_count_cycles(lanes), 11.5, 0.5);
    expect_contains(json_get_text(plain->json, "kernels.0.loops.0.reason"), "total");
    g_assert_cmpstr(json_get_text(plain->json, "bottleneck.kind"), ==, "dependence");
}

static double measure_cycles_per_cell(const char *kernel, int rows, int cols, double *inner_ii)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        case_simulate(scratch, "global_recurrence.cl", 0,
                      "--kernel %s --arg grid=buf:%d:1 --arg rows=%d --arg cols=%d "
                      "--dump grid=grid.bin" TIMING_ONLY,
                      kernel, rows * cols, rows, cols);
    g_autofree int32_t *grid = case_read(scratch, "grid.bin", (size_t)rows * (size_t)cols, 4);
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < cols; c++)
            g_assert_cmpint(grid[r * cols + c], ==, r && c ? r + c : 1);
    *inner_ii = json_get_number(run->json, "kernels.0.loops.1.ii");
    return case_count_cycles(run) / ((rows - 1) * (cols - 1));
}

static void test_global_recurrence(void)
{
    double ii = 0;
    g_assert_cmpfloat(measure_cycles_per_cell("path_in_place", 16, 1024, &ii), >, 100);
    g_assert_cmpfloat(ii, >, 150);
    double long_rows = measure_cycles_per_cell("path_carried", 16, 1024, &ii);
    g_assert_cmpfloat(ii, ==, 1);
    g_assert_cmpfloat(long_rows, <, 2);
    g_assert_cmpfloat(measure_cycles_per_cell("path_carried", 16, 16, &ii), >, 4 * long_rows);
}

static Run *run_roots(int ways)
{
    g_autoptr(Scratch) scratch = scratch_new();
    float start[128];
    for (int i = 0; i < 128; i++)
        start[i] = (float)((i + 1) * (i + 1));
    scratch_write(scratch, "start.bin", start, sizeof start);
    Run *run =
        case_simulate(scratch, "interleave.cl", 0,
                      "-DWAYS=%d --arg start=file:start.bin --arg root=buf:128 --arg rounds=128 "
                      "--dump root=root.bin" TIMING_ONLY,
                      ways);
    g_autofree float *root = case_read(scratch, "root.bin", 128, 4);
    for (int i = 0; i < 128; i++)
        g_assert_cmpfloat_with_epsilon(root[i], i + 1.0, 1e-3);
    return run;
}

static void test_interleave(void)
{
    g_autoptr(Run) off = run_roots(1), on = run_roots(0);
    double ii = json_get_number(off->json, "kernels.0.loops.1.ii");
    g_assert_cmpfloat(json_get_number(on->json, "kernels.0.loops.1.ii"), ==, ii);
    expect_within_pct(case_count_cycles(off), 128 * 128 * ii, 5);
    g_assert_cmpfloat(case_count_cycles(off) / case_count_cycles(on), >=, 8);
}

static double run_histogram(const Scratch *scratch, const char *kernel, uint32_t line, double ii)
{
    g_autoptr(Run) run = case_simulate(scratch, "local_histogram.cl", 0,
                                       "--kernel %s --arg key=file:key.bin --arg counts=buf:64 "
                                       "--arg n=196608 --dump counts=counts.bin" TIMING_ONLY,
                                       kernel);
    g_autofree uint32_t *counts = case_read(scratch, "counts.bin", 64, 4);
    for (int i = 0; i < 64; i++)
        g_assert_cmpuint(counts[i], ==, 3072);
    g_assert_cmpfloat(json_get_number(case_find_loop(run, line), "ii"), ==, ii);
    return case_count_cycles(run);
}

static void test_local_histogram(void)
{
    constexpr int N = 196608;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Arena) arena = arena_new();
    uint32_t *key = ARENA_ARRAY(arena, uint32_t, N);
    for (uint32_t i = 0; i < N; i++)
        key[i] = i / 3 % 64;
    scratch_write(scratch, "key.bin", key, N * sizeof *key);
    expect_within_pct(run_histogram(scratch, "tally_plain", 23, 2) /
                          run_histogram(scratch, "tally_forwarded", 37, 1),
                      2.0, 3);
}

static Run *run_mask(const char *board, const char *kernel)
{
    g_autoptr(Scratch) scratch = scratch_new();
    Run *run = case_simulate(scratch, "missing_restrict.cl", 0,
                             "--board %s --kernel %s --arg src=buf:20000:iota --arg dst=buf:20000 "
                             "--arg n=20000 --dump dst=dst.bin" TIMING_ONLY,
                             board, kernel);
    g_autofree int32_t *dst = case_read(scratch, "dst.bin", 20000, 4);
    for (int i = 0; i < 20000; i++)
        g_assert_cmpint(dst[i], ==, i ^ 0x55);
    return run;
}

static void test_missing_restrict(void)
{
    static const char *const boards[] = {"de1soc",  "de10nano", "de5net", "a10gx",   "p385a",
                                         "pac_a10", "s10gx",    "p520",   "pac_s10", "n6001"};
    for (size_t i = 0; i < G_N_ELEMENTS(boards); i++) {
        g_test_message("%s", boards[i]);
        g_autoptr(Run) slow = run_mask(boards[i], "mask_may_alias");
        g_autoptr(Run) fast = run_mask(boards[i], "mask_no_alias");
        g_assert_cmpfloat(case_count_cycles(slow) / case_count_cycles(fast), >, 100);
        const char *reason = json_get_text(slow->json, "kernels.0.loops.0.reason");
        expect_contains(reason, "src");
        expect_contains(reason, "dst");
        expect_contains(reason, "restrict");
        expect_contains(json_get_text(slow->json, "bottleneck.text"), "restrict");
    }
}

static double measure_cycles_per_frame(int copies)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        case_simulate(scratch, "overlap_phases.cl", 0,
                      "--board n6001 -DCOPIES=%d --arg samples=buf:8192:1 --arg out=buf:1 "
                      "--arg frames=200 --dump out=out.bin" TIMING_ONLY,
                      copies);
    g_autofree uint32_t *out = case_read(scratch, "out.bin", 1, 4);
    g_assert_cmpuint(*out, ==, 82329600);
    return case_count_cycles(run) / 200;
}

static void test_overlap_phases(void)
{
    expect_within_pct(measure_cycles_per_frame(2), 8192.0, 1);
    expect_within_pct(measure_cycles_per_frame(4), 8192.0, 1);
    double serial = measure_cycles_per_frame(1);
    g_assert_cmpfloat(serial, >, 12288);
    g_assert_cmpfloat(serial, <, 12288 + 1000);
}

static void test_slow_exit(void)
{
    static const int ahead[] = {0, 10, 50};
    double exit_latency = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(ahead); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        g_autoptr(Run) run =
            case_simulate(scratch, "slow_exit.cl", 0,
                          "--board n6001 -DAHEAD=%d --arg out=buf:1 --arg limit=16.5 "
                          "--dump out=out.bin" TIMING_ONLY,
                          ahead[i]);
        g_autofree uint32_t *out = case_read(scratch, "out.bin", 1, 4);
        g_assert_cmpfloat_with_epsilon(*out, 92682, 1.5);
        exit_latency = i == 0 ? get_first_ii(run) : exit_latency;
        g_assert_cmpfloat_with_epsilon(exit_latency, 37.5, 5);
        g_assert_cmpfloat(get_first_ii(run), ==, ceil(exit_latency / (ahead[i] + 1)));
        expect_within_pct(case_count_cycles(run), 92682 * get_first_ii(run), 1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cases/accumulate", test_accumulate);
    g_test_add_func("/cases/global-recurrence", test_global_recurrence);
    g_test_add_func("/cases/interleave", test_interleave);
    g_test_add_func("/cases/local-histogram", test_local_histogram);
    g_test_add_func("/cases/missing-restrict", test_missing_restrict);
    g_test_add_func("/cases/overlap-phases", test_overlap_phases);
    g_test_add_func("/cases/slow-exit", test_slow_exit);
    return g_test_run();
}
