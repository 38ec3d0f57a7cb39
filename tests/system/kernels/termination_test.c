/* Designs that end run to their end, however long that takes, and endless ones are stopped. */
#include "system/kernels/kernel.h"

#define AUTORUN "__attribute__((max_global_work_dim(0), autorun)) kernel void "
#define FENCE "mem_fence(CLK_CHANNEL_MEM_FENCE);"
#define CLIENT                                                                \
    "kernel void k(global int *out) { write_channel_intel(request, 1);" FENCE \
    "*out = read_channel_intel(response); }"
#define POLL "bool ok; int v = read_channel_nb_intel(request, &ok);"
#define CHANNELS "channel int request, response;\n"
#define ADC                                                        \
    "channel short adc __attribute__((depth(16), io(\"adc\")));\n" \
    "channel short dac __attribute__((depth(16), io(\"dac\")));\n"
/* A large II makes many cycles quick to simulate. */
#define SLOW "\n#pragma ii 100\n"

typedef struct {
    const char *name, *source, *options;
    double expected_cycles; /* 0 for status `limit`. */
} TerminationCase;

static const TerminationCase cases[] = {
    {"/ends/flattened-nest",
     "kernel void k(global const uchar *restrict a, global int *restrict out, int w, int h) {\n"
     "  int s = 0, x = 0, y = 0;" SLOW
     "  while (y < h) { s += a[x] ^ y; if (++x == w) { x = 0; y++; } }\n  *out = s; }",
     "--arg a=buf:600:1 --arg out=buf:1 --arg w=600 --arg h=10000", 6e8},
    {"/ends/counter-with-a-stride",
     "kernel void k(global int *out, int n) { int s = 0;" SLOW
     "  for (int i = 0; i <= n; i += 2) s = s * 3 + i;\n  *out = s; }",
     "--arg out=buf:1 --arg n=40000000", 2e9},
    {"/ends/full-period-generator",
     "kernel void k(global int *out, uint mask) { uint x = 0;" SLOW
     "  do x = (x * 1664525 + 1013904223) & mask; while (x);\n  *out = x; }",
     "--arg out=buf:1 --arg mask=8388607", 8388608 * 100.0},
    {"/ends/timeout",
     CHANNELS AUTORUN "watchdog(void) { uint idle = 0; while (1) {" POLL
                      "idle = ok ? 0 : idle + 1;\n"
                      "  if (idle == 3000000) write_channel_intel(response, -1); } }\n" CLIENT,
     "--arg out=buf:1", 3e6},
    {"/ends/timeout-with-a-prescaler",
     CHANNELS AUTORUN "watchdog(void) { int ticks = 0, left = 30;" SLOW "while (1) {" POLL
                      "  if (++ticks == 1000) { ticks = 0;\n"
                      "    if (--left == 0) write_channel_intel(response, -1); } } }\n" CLIENT,
     "--arg out=buf:1", 3e6},
    {"/ends/timeout-in-a-counted-loop",
     CHANNELS AUTORUN "watchdog(void) {" SLOW "for (int t = 0; t < 30000; t++) {" POLL "}" FENCE
                      "write_channel_intel(response, -1); }\n" CLIENT,
     "--arg out=buf:1", 3e6},
    {"/ends/server-outlasts-the-timeout",
     CHANNELS "kernel void serve(void) { while (1) write_channel_intel(response,\n"
              "  read_channel_intel(request)); }\n"
              "kernel void k(global int *out, int n) { int x = 0;" SLOW
              "  for (int i = 0; i < n; i++) x = x * 3 + i;\n"
              "  write_channel_intel(request, x);" FENCE "*out = read_channel_intel(response); }",
     "--kernel serve --kernel k --arg out=buf:1 --arg n=6000000", 6e8},
    {"/ends/polling-server-is-left-running",
     CHANNELS "kernel void serve(void) { while (1) {" POLL
              "  if (ok) write_channel_intel(response, v); } }\n"
              "kernel void k(global int *out) {" SLOW "for (int i = 0; i < 1000; i++) {\n"
              "  write_channel_intel(request, i); *out = read_channel_intel(response); } }",
     "--kernel serve --kernel k --arg out=buf:1", 1e5},
    {"/ends/generator-is-left-running",
     CHANNELS
     "kernel void generate(void) { for (int i = 0;; i++) write_channel_intel(response, i); }"
     "kernel void k(global int *out) {" SLOW
     "  for (int i = 0; i < 1000; i++) out[i] = read_channel_intel(response); }",
     "--kernel generate --kernel k --arg out=buf:1000", 1e5},
    {"/ends/only-autorun",
     ADC AUTORUN "gain(void) { while (1) write_channel_intel(dac, read_channel_intel(adc)); }",
     "--board de1soc --io-in adc=buf:20000", 20000},
    {"/ends/only-autorun-that-polls",
     ADC AUTORUN "gain(void) { while (1) { bool ok; short v = read_channel_nb_intel(adc, &ok);\n"
                 "  if (ok) write_channel_intel(dac, v); } }",
     "--board de1soc --io-in adc=buf:20000", 20000},
    {"/endless/nest-that-never-advances",
     "kernel void k(global int *restrict out, int w, int h, int step) {\n"
     "  int s = 0, x = 0, y = 0;" SLOW
     "  while (y < h) { s += x ^ y; if (++x == w) { x = 0; y += step; } }\n  *out = s; }",
     "--arg out=buf:1 --arg w=12000 --arg h=5 --arg step=0", 0},
    {"/endless/deadlock-beside-a-timer",
     CHANNELS
     "channel uint now;\n" AUTORUN
     "timer(void) { for (uint i = 0; i < 4000000000; i++) write_channel_nb_intel(now, i); }\n"
     "kernel void k(global int *out) {\n"
     "  *out = read_channel_intel(now) + read_channel_intel(response); }",
     "--arg out=buf:1", 0},
    {"/endless/polling-up-to-a-huge-bound",
     CHANNELS AUTORUN "serve(void) { for (long i = 0; i < 1L << 62; i++) {" POLL
                      "  if (ok && v == 2) write_channel_intel(response, v); } }\n" CLIENT,
     "--arg out=buf:1", 0},
    {"/endless/only-autorun-without-input",
     ADC AUTORUN "tone(void) { for (short i = 0;; i++) write_channel_intel(dac, i); }",
     "--board de1soc", 0},
    {"/endless/heartbeat-while-polling",
     CHANNELS AUTORUN "watchdog(void) { int ticks = 0, beats = 0;" SLOW "while (1) {" POLL
                      "  if (++ticks == 30000) { ticks = 0; beats++; }\n"
                      "  if (ok && v == 2) write_channel_intel(response, beats); } }\n" CLIENT,
     "--arg out=buf:1", 0},
};

static void test_termination(const void *data)
{
    const TerminationCase *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(scratch, test->source, test->expected_cycles > 0 ? 0 : 3,
                                         "%s --no-ideal --advice none", test->options);
    if (test->expected_cycles == 0)
        g_assert_cmpstr(json_get_text(run->json, "status"), ==, "limit");
    else
        g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "cycles"), test->expected_cycles,
                                       test->expected_cycles / 100);
}

/* AddressSanitizer reserves terabytes, so no limit on address space can be set under it. */
static void test_address_space(void)
{
#ifdef __SANITIZE_ADDRESS__
    g_test_skip("RLIMIT_AS cannot be combined with AddressSanitizer");
#else
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(
        scratch, "k.cl",
        "channel int c[101] __attribute__((depth(4)));\n"
        "kernel void p(global const int *restrict a) {\n"
        "  for (int i = 0; i < 100; i++) write_channel_intel(c[0], a[i]); }\n"
        "__attribute__((num_compute_units(100)))" AUTORUN "m(void) { int id = get_compute_id(0);\n"
        "  while (1) write_channel_intel(c[id + 1], read_channel_intel(c[id]) + 1); }\n"
        "kernel void q(global int *restrict b) {\n"
        "  for (int i = 0; i < 100; i++) b[i] = read_channel_intel(c[100]); }");
    g_autoptr(Run) run = run_program(scratch,
                                     "sh -c 'ulimit -v 2000000; exec \"$0\" sim k.cl --advice none "
                                     "--kernel p --arg a=buf:100 --kernel q --arg b=buf:100' '%s'",
                                     STALLCAST_PATH);
    run_expect_status(run, 0);
#endif
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_termination);
    g_test_add_func("/ends/many-kernels-in-a-limited-address-space", test_address_space);
    return g_test_run();
}
