/* Real-time ends keep running between launches, and a failed run's metrics are consistent. */
#include "system/kernels/kernel.h"

#define REAL_TIME(key) json_get_number(run->json, "links.0.real_time." key)

static const char source[] =
    "channel int adc __attribute__((depth(DEPTH), io(\"adc\")));\n"
    "kernel void capture(global int *restrict block) {\n"
    "  for (int i = 0; i < 4096; i++) block[i] = read_channel_intel(adc); }\n";
static const char sink[] =
    "channel int dac __attribute__((depth(DEPTH), io(\"dac\")));\n"
    "kernel void capture(global int *restrict block) {\n"
    "  for (int i = 0; i < 4096; i++) write_channel_intel(dac, block[i]); }\n";
static const char relay[] =
    "channel int adc __attribute__((io(\"adc\"))), samples __attribute__((depth(DEPTH)));\n"
    "kernel void relay(void) { while (1) write_channel_intel(samples, read_channel_intel(adc)); }\n"
    "kernel void capture(global int *restrict block) {\n"
    "  for (int i = 0; i < 4096; i++) block[i] = read_channel_intel(samples); }\n";

#define BOARD "--board de1soc --clock-mhz 160 --advice none "
#define CAPTURE " --kernel capture --arg block=buf:4096 "
#define ADC "--io-in adc=buf:8192:iota --need-rate adc=16M"

/* The board's launch overhead of 0.05 ms is 800 words at 16M/s. */
constexpr int GAP_WORDS = 800;

typedef struct {
    const char *name, *source, *options;
} GapCase;

static const GapCase gap_cases[] = {
    {"/gap/source", source, CAPTURE "--then" CAPTURE ADC},
    {"/gap/queued-relaunch", source, CAPTURE CAPTURE ADC},
    {"/gap/sink", sink, CAPTURE "--then" CAPTURE "--need-rate dac=16M"},
    {"/gap/behind-a-relay", relay, "--kernel relay" CAPTURE "--then" CAPTURE ADC},
};

static void test_gap(const void *data)
{
    const GapCase *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) shallow = kernel_simulate(scratch, test->source, 3, BOARD "-DDEPTH=%d %s",
                                             GAP_WORDS - 50, test->options);
    g_assert_cmpstr(json_get_text(shallow->json, "status"), ==, "overrun");
    expect_contains(json_get_text(shallow->json, "failure.text"), "between launches");
    g_autoptr(Run) deep = kernel_simulate(scratch, test->source, 0, BOARD "-DDEPTH=%d %s",
                                          GAP_WORDS + 50, test->options);
    g_autoptr(Run) reference = kernel_simulate(
        scratch, test->source, 0, BOARD "-DDEPTH=%d %s --stepper", GAP_WORDS + 50, test->options);
    g_assert_cmpstr(deep->out, ==, reference->out);
}

static void test_gap_metrics(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        kernel_simulate(scratch, source, 3, BOARD "-DDEPTH=64" CAPTURE "--then" CAPTURE ADC);
    g_assert_cmpfloat_with_epsilon(REAL_TIME("depth_needed"), GAP_WORDS, 10);
    g_assert_cmpfloat_with_epsilon(REAL_TIME("margin_ns"), (64 - GAP_WORDS) / 16e-3, 500);
    /* At a word a cycle, 8,192 words take as many cycles, and the gap 8,000 more. */
    g_assert_cmpfloat_with_epsilon(REAL_TIME("margin_pct"), 100 * (10 * 8192.0 / 16192 - 1), 20);
    /* The stream lasts 0.512 ms, and the first launch's overhead comes before it. */
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "time_ms") +
                                       json_get_number(run->json, "launch_overhead_ms"),
                                   0.512 + 0.05, 0.001);
    g_assert_cmpfloat(json_get_number(run->json, "channels.0.peak_fill"), ==, 64);
    /* The FIFO is full for the gap, a tenth of the run, and otherwise nearly empty. */
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "channels.0.mean_fill"), 6.4, 1);
}

static void test_deadlock_html(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        kernel_simulate(scratch,
                        "channel int c;\n"
                        "kernel void put(global const int *restrict in, int n) {\n"
                        "  for (int i = 0; i < n; i++) write_channel_intel(c, in[i]); }\n"
                        "kernel void get(void) { read_channel_intel(c); }",
                        3,
                        "--board a10gx --kernel put --arg in=buf:4096 --arg n=4096 --kernel get "
                        "--html page.html");
    g_assert_true(json_is_null(json_get_path(run->json, "time_range_ms")));
    g_autofree char *page = scratch_read(scratch, "page.html", NULL);
    const char *series = strchr(strstr(page, "\"read_gb_per_s\""), '[');
    json_t *rates = json_loads(series, JSON_DISABLE_EOF_CHECK, NULL);
    double max_gb_per_s = 0;
    for (size_t i = 0; i < json_array_size(rates); i++)
        max_gb_per_s = MAX(max_gb_per_s, json_number_value(json_array_get(rates, i)));
    json_decref(rates);
    g_assert_cmpfloat(max_gb_per_s, >, 0);
    g_assert_cmpfloat(max_gb_per_s, <=, 19.2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(gap_cases); i++)
        g_test_add_data_func(gap_cases[i].name, &gap_cases[i], test_gap);
    g_test_add_func("/gap/metrics", test_gap_metrics);
    g_test_add_func("/deadlock/html-report-has-no-impossible-value", test_deadlock_html);
    return g_test_run();
}
