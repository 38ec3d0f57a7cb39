/* Every example runs as its @FILE says, and gives the values that plain C gives. */
#include <stdlib.h>
#include <string.h>

#include "support/run.h"

static Run *run_sim(const Scratch *scratch, const char *example, const char *arguments)
{
    Run *run = run_stallcast(scratch, "sim '@%s/examples/%s.args' --json --advice none %s",
                             PROJECT_ROOT, example, arguments);
    run_expect_status(run, 0);
    return run;
}

static void *read_dump(const Scratch *scratch, const char *name, size_t expected_bytes)
{
    size_t bytes = 0;
    void *data = scratch_read(scratch, name, &bytes);
    g_assert_cmpuint(bytes, ==, expected_bytes);
    return data;
}

static void test_all_run_without_warnings(void)
{
    static const char *const commands[] = {"sim", "analyze"};
    g_autoptr(GDir) directory = g_dir_open(PROJECT_ROOT "/examples", 0, NULL);
    size_t count = 0;
    for (const char *name; (name = g_dir_read_name(directory));)
        for (size_t i = 0; g_str_has_suffix(name, ".args") && i < G_N_ELEMENTS(commands); i++) {
            g_autoptr(Run) run = run_stallcast(PROJECT_ROOT, "%s @examples/%s", commands[i], name);
            run_expect_status(run, 0);
            expect_max_100_columns(run->out);
            g_assert_null(strchr(run->out, '\033'));
            g_assert_cmpstr(strstr(run->err, "warning"), ==, NULL);
            count++;
        }
    g_assert_cmpuint(count, >, 0);
}

static void test_vector_add(void)
{
    constexpr int N = 65536;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = run_sim(scratch, "vector_add", "--dump sum=sum");
    g_autofree float *sum = read_dump(scratch, "sum", N * sizeof *sum);
    for (int i = 0; i < N; i++)
        g_assert_cmpfloat(sum[i], ==, i + 2.5);
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "ideal_memory_cycles"), N, 0.01 * N);
}

constexpr int WIDTH = 640;
constexpr int HEIGHT = 480;
constexpr int PIXELS = WIDTH * HEIGHT;

static int compute_sobel(const uint8_t *image, int x, int y)
{
    if (x == 0 || y == 0 || x == WIDTH - 1 || y == HEIGHT - 1)
        return 0;
    int across = 0, down = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int pixel = image[(y + dy) * WIDTH + x + dx];
            across += pixel * dx * (2 - abs(dy));
            down += pixel * dy * (2 - abs(dx));
        }
    return MIN((abs(across) + abs(down)) / 4, 255);
}

static void test_sobel(const void *example)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        run_sim(scratch, example, "--dump image=image --dump edges=edges --no-ideal");
    g_autofree uint8_t *image = read_dump(scratch, "image", PIXELS);
    g_autofree uint8_t *edges = read_dump(scratch, "edges", PIXELS);
    int sum = 0;
    for (int i = 0; i < PIXELS; i++) {
        g_assert_cmpint(edges[i], ==, compute_sobel(image, i % WIDTH, i / WIDTH));
        sum += edges[i];
    }
    g_assert_cmpint(sum, >, 0);
}

static void expect_product(const char *example, const char *parameters)
{
    constexpr int N = 128;
    constexpr int BYTES = sizeof(float) * N * N;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *arguments =
        g_strconcat("--dump a=a --dump b=b --dump c=c --no-ideal ", parameters, NULL);
    g_autoptr(Run) run = run_sim(scratch, example, arguments);
    g_autofree float *a = read_dump(scratch, "a", BYTES);
    g_autofree float *b = read_dump(scratch, "b", BYTES);
    g_autofree float *c = read_dump(scratch, "c", BYTES);
    for (int i = 0; i < N * N; i++) {
        double sum = 0;
        for (int k = 0; k < N; k++)
            sum += (double)a[i / N * N + k] * b[k * N + i % N];
        g_assert_cmpfloat_with_epsilon(c[i], sum, sum * 1e-5);
    }
}

static void test_matrix_product(void)
{
    expect_product("matrix_product", "");
}

static void test_matrix_tiled(void)
{
    expect_product("matrix_tiled", "-DN=128 -DSIMD_X=2 -DSUBDIM_Y=4 --simd 2");
    expect_product("matrix_tiled", "-DN=128 -DSIMD_Y=4 -DSUBDIM_X=2 -Dunroll_position=1");
}

static int get_luma(const uint32_t *image, int side, int x, int y)
{
    uint32_t pixel = x < 0 || y < 0 || x == side || y == side ? 0 : image[y * side + x];
    uint32_t weighted = 66 * (pixel >> 16 & 255) + 129 * (pixel >> 8 & 255) + 25 * (pixel & 255);
    return 16 + (int)(weighted + 128) / 256;
}

static void test_sobel_tiled(const void *parameters)
{
    constexpr int SIDE = 64;
    constexpr int COUNT = SIDE * SIDE;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    uint32_t image[COUNT]; /* So dark that about half of it is edges. */
    for (int i = 0; i < COUNT; i++)
        image[i] = g_rand_int(rand) & 0x1f1f1f;
    scratch_write(scratch, "image", image, sizeof image);
    g_autofree char *arguments = g_strconcat(
        "-DWIDTH=64 -DHEIGHT=64 -DBLOCKDIM_X=4 -DBLOCKDIM_Y=2 --arg image=file:image --no-ideal "
        "--dump edges=edges ",
        parameters, NULL);
    g_autoptr(Run) run = run_sim(scratch, "sobel_tiled", arguments);
    g_autofree uint32_t *edges = read_dump(scratch, "edges", sizeof image);
    for (int i = 0; i < COUNT; i++) {
        int across = 0, down = 0;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++) {
                int luma = get_luma(image, SIDE, i % SIDE + dx, i / SIDE + dy);
                across += luma * dx * (2 - abs(dy));
                down += luma * dy * (2 - abs(dx));
            }
        g_assert_cmpuint(edges[i], ==, abs(across) + abs(down) > 32);
    }
}

static void test_channel_pipeline(void)
{
    constexpr int N = 65536;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = run_sim(scratch, "channel_pipeline", "--dump levels=levels");
    g_autofree float *levels = read_dump(scratch, "levels", N * sizeof *levels);
    float level = 0;
    for (int i = 0; i < N; i++) {
        level = 0.5F * level + (float)i;
        g_assert_cmpfloat(levels[i], ==, level);
    }
    g_assert_cmpstr(json_get_text(run->json, "kernels.2.kind"), ==, "autorun");
    g_assert_cmpstr(json_get_text(run->json, "bottleneck.kernel"), ==, "smooth");
    double expected_cycles = N * json_get_number(run->json, "kernels.2.loops.0.ii");
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "cycles"), expected_cycles, 0.01 * N);
}

static void test_io_channel(void)
{
    constexpr int WORDS = 32768;
    constexpr int NUMBERS = 8 * WORDS;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = run_sim(scratch, "io_channel", "--io-out kernel_output_ch0=sent");
    g_autofree uint32_t *sent = read_dump(scratch, "sent", NUMBERS * sizeof *sent);
    for (uint32_t i = 0; i < NUMBERS; i++)
        g_assert_cmpuint(sent[i], ==, i);
    double link_ms = WORDS / 156.25e3;
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "time_ms"), link_ms, 0.02 * link_ms);
    g_assert_cmpstr(json_get_text(run->json, "bottleneck.kind"), ==, "io");
}

/* The check value by which catalogues identify CRC-32. */
static void test_rtl_library(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "digits", "123456789");
    g_autoptr(Run) run = run_sim(scratch, "rtl_library",
                                 "--arg bytes=file:digits --arg n=9 --dump result=crc "
                                 "--rtl-latency crc_step=20");
    g_autofree uint32_t *crc = read_dump(scratch, "crc", sizeof *crc);
    g_assert_cmphex(*crc, ==, 0xcbf43926);
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "kernels.0.loops.0.ii"), 20, 1.5);

    g_autoptr(Run) bare = run_stallcast(
        PROJECT_ROOT, "sim examples/rtl_library.cl --arg bytes=buf:1 --arg result=buf:1 --arg n=1");
    run_expect_status(bare, 1);
    expect_contains(bare->err, "crc_step");
    expect_contains(bare->err, "--rtl-model");
    expect_contains(bare->err, "--rtl-latency");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/examples/all-run-without-warnings", test_all_run_without_warnings);
    g_test_add_func("/examples/vector-add", test_vector_add);
    g_test_add_data_func("/examples/sobel-ndrange", "sobel_ndrange", test_sobel);
    g_test_add_data_func("/examples/sobel-line-buffer", "sobel_line_buffer", test_sobel);
    g_test_add_func("/examples/matrix-product", test_matrix_product);
    g_test_add_func("/examples/matrix-tiled", test_matrix_tiled);
    g_test_add_data_func("/examples/sobel-tiled/down", "-DSIMD_X=4 -DSUBDIM_Y=2 --simd 2",
                         test_sobel_tiled);
    g_test_add_data_func("/examples/sobel-tiled/across", "-DSIMD_Y=2 -DSUBDIM_X=4 --units 2",
                         test_sobel_tiled);
    g_test_add_func("/examples/channel-pipeline", test_channel_pipeline);
    g_test_add_func("/examples/io-channel", test_io_channel);
    g_test_add_func("/examples/rtl-library", test_rtl_library);
    return g_test_run();
}
