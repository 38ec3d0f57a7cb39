/* The cases about global memory. Buffers are smaller than in the kernels' headers, which does not
 * change the rates. */
#include "base/arena.h"
#include "system/cases/case.h"

#define BOARD "--board p385a --clock-mhz 266.67"

/* Returns the buffer size for which a kernel of `width` floats runs at least 16,384 iterations. */
static int count_floats(int width)
{
    return 32768 * MIN(width, 16);
}

static void test_misaligned(void)
{
    static const int skews[] = {0, 1, 8, 16};
    static const double observed_gb_per_s[4][4] = {{4.20, 3.76, 4.21, 4.20},
                                                   {8.39, 6.82, 8.39, 8.39},
                                                   {16.77, 11.37, 16.77, 16.78},
                                                   {32.57, 17.04, 17.04, 32.58}};
    g_autoptr(Scratch) scratch = scratch_new();
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++) {
            int width = 2 << row, skew = skews[column], floats = count_floats(width),
                steps = floats / width;
            g_test_message("W %d, skew %d", width, skew);
            g_autoptr(Run) run =
                case_simulate(scratch, "misaligned.cl", 0,
                              BOARD " -no-interleaving=default -DW=%d --arg src=buf:%d+16:iota "
                                    "--arg dst=buf:%d+16 --arg skew=%d --arg steps=%d --bank src=1 "
                                    "--bank dst=2 --dump dst=dst.bin --no-ideal --advice none",
                              width, floats, floats, skew, steps);
            g_autofree float *dst = case_read(scratch, "dst.bin", (size_t)floats + 16, 4);
            for (int i = 0; i < floats + 16; i++)
                g_assert_cmpfloat(dst[i], ==, i >= skew && i < skew + floats ? (float)-i : 0);
            expect_within_pct(2 * 4e-6 * floats / json_get_number(run->json, "time_ms"),
                              observed_gb_per_s[row][column], 4);
            if (skew == 1)
                expect_within_pct(case_count_cycles(run) / steps, 1 + width / 16.0, 3);
        }
}

static const char *const stream_kernels[] = {"one_in", "two_in", "three_in"};

static Run *run_streams(int inputs, int width, bool placed, const char *options)
{
    int floats = count_floats(width);
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(GString) args = g_string_new(placed ? "-no-interleaving=default --bank out=2" : "");
    for (int i = 0; i < inputs; i++) {
        g_string_append_printf(args, " --arg %c=buf:%d:%d", "pqr"[i], floats, i + 1);
        if (placed)
            g_string_append_printf(args, " --bank %c=%d", "pqr"[i], i % 2 + 1);
    }
    Run *run = case_simulate(scratch, "stream_banks.cl", 0,
                             BOARD " -DW=%d --kernel %s %s --arg out=buf:%d --arg steps=%d/W "
                                   "--dump out=out.bin --advice none %s",
                             width, stream_kernels[inputs - 1], args->str, floats, floats, options);
    g_autofree float *out = case_read(scratch, "out.bin", (size_t)floats, 4);
    for (int i = 0; i < floats; i++)
        g_assert_cmpfloat(out[i], ==, inputs == 3 ? 6 : inputs + 1);
    return run;
}

static double measure_streams(int inputs, int width, bool placed)
{
    int floats = count_floats(width);
    g_test_message("%s, W %d, placed %d", stream_kernels[inputs - 1], width, placed);
    g_autoptr(Run) run = run_streams(inputs, width, placed, "");
    expect_within_pct(json_get_number(run->json, "ideal_memory_cycles"), (double)floats / width, 1);
    return (inputs + 1) * 4e-6 * floats / json_get_number(run->json, "time_ms");
}

static void test_narrow_streams(void)
{
    static const double observed[2][3][2] = {{{2.10, 2.10}, {3.15, 3.15}, {4.20, 4.20}},
                                             {{4.20, 4.20}, {6.30, 6.30}, {8.39, 7.90}}};
    for (int width = 1; width <= 2; width++)
        for (int inputs = 1; inputs <= 3; inputs++)
            for (int interleaved = 0; interleaved < 2; interleaved++)
                expect_within_pct(measure_streams(inputs, width, !interleaved),
                                  observed[width - 1][inputs - 1][interleaved], 5);
}

static void test_wide_streams(void)
{
    for (int inputs = 1; inputs <= 3; inputs++)
        g_assert_cmpfloat(measure_streams(inputs, 16, true), >, measure_streams(inputs, 16, false));
    /* Twice the width could give twice the rate. */
    g_assert_cmpfloat(measure_streams(3, 16, false), <, 1.15 * measure_streams(3, 8, false));
    expect_within_pct(measure_streams(1, 32, true), 32.58, 5);
}

static void test_interconnect_limit(void)
{
    for (int inputs = 1; inputs <= 3; inputs++) {
        g_autoptr(Run) run = run_streams(inputs, 16, false, "--clock-mhz 100 --no-ideal");
        expect_within_pct(case_count_cycles(run), inputs * count_floats(16) / 16.0, 5);
    }
}

static double measure_tile_ms(int tile_x, int simd, int units, double clock_mhz)
{
    constexpr int WIDTH = 1024;
    constexpr int HEIGHT = 512;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Arena) arena = arena_new();
    uint32_t *img = ARENA_ARRAY(arena, uint32_t, (size_t)WIDTH *HEIGHT);
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++)
        img[i] = 3 * (i % WIDTH) + 5 * (i / WIDTH);
    scratch_write(scratch, "img.bin", img, sizeof *img * WIDTH * HEIGHT);
    int tile_y = tile_x / 2;
    g_autoptr(Run) run = case_simulate(
        scratch, "tile_sweep.cl", 0,
        "--board de5net --clock-mhz %g -DTX=%d -DTY=%d -DSIMD=%d -DUNITS=%d --global 1024,512 "
        "--local TX,TY --arg img=file:img.bin --arg out=buf:1024*512 --arg width=1024 "
        "--dump out=out.bin --no-ideal --advice none",
        clock_mhz, tile_x, tile_y, simd, units);
    g_autofree uint32_t *out = case_read(scratch, "out.bin", (size_t)WIDTH * HEIGHT, 4);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        g_assert_cmpuint(out[i], ==,
                         (i % tile_x == tile_x - 1 ? 0U : 3U) +
                             (i / WIDTH % tile_y == tile_y - 1 ? 0U : 5U));
    return json_get_number(run->json, "time_ms");
}

static void test_tile_sweep(void)
{
    static const struct {
        int simd, units;
        double small_mhz, large_mhz;
    } designs[] = {
        {1, 1, 265, 274}, {1, 4, 241, 218}, {2, 2, 243, 249}, {4, 4, 221, 199}, {8, 2, 232, 235}};
    double plain_ms = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(designs); i++) {
        double ms = measure_tile_ms(16, designs[i].simd, designs[i].units, designs[i].large_mhz);
        g_assert_cmpfloat(
            ms, <, measure_tile_ms(8, designs[i].simd, designs[i].units, designs[i].small_mhz));
        plain_ms = i == 0 ? ms : plain_ms;
        g_assert_cmpfloat(plain_ms / ms, <, 8);
    }
}

static void test_illegal_simd(void)
{
    static const char *const illegal[] = {"-DSIMD=16 -DTX=8", "-DSIMD=3"};
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(illegal); i++) {
        g_autoptr(Run) run = case_simulate(
            scratch, "tile_sweep.cl", 1,
            "%s --global 32,32 --arg img=buf:1024 --arg out=buf:1024 --arg width=32", illegal[i]);
        expect_contains(json_get_text(run->json, "errors.0"), "num_simd_work_items");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cases/misaligned", test_misaligned);
    g_test_add_func("/cases/stream-banks/narrow", test_narrow_streams);
    g_test_add_func("/cases/stream-banks/wide", test_wide_streams);
    g_test_add_func("/cases/stream-banks/interconnect", test_interconnect_limit);
    g_test_add_func("/cases/tile-sweep/trend", test_tile_sweep);
    g_test_add_func("/cases/tile-sweep/illegal-simd", test_illegal_simd);
    return g_test_run();
}
