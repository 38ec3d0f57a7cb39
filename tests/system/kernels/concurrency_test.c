/* Concurrent kernels: their values, and the times that they observe, on both engines. */
#include "system/kernels/kernel.h"

#define AUTORUN "__attribute__((max_global_work_dim(0), autorun))"

/* Returns the default engine's run. */
static Run *simulate(const Scratch *scratch, const char *source, const char *options)
{
    g_autoptr(Run) reference =
        kernel_simulate(scratch, source, 0, "%s --advice none --stepper", options);
    Run *engine =
        kernel_simulate(scratch, source, 0, "%s --advice none --dump out=out.bin", options);
    g_assert_cmpstr(engine->out, ==, reference->out);
    return engine;
}

static void test_timer(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        simulate(scratch,
                 "channel int go, elapsed;\n" AUTORUN " kernel void timer(void) {\n"
                 "  for (int now = 0;; now++) {\n"
                 "    bool asked; read_channel_nb_intel(go, &asked);\n"
                 "    if (asked) write_channel_intel(elapsed, now);\n"
                 "  }\n}\n"
                 "kernel void k(global int *restrict out, int n) {\n"
                 "  write_channel_intel(go, 0); mem_fence(CLK_CHANNEL_MEM_FENCE);\n"
                 "  int start = read_channel_intel(elapsed), x = start;\n"
                 "  #pragma ii 7\n"
                 "  for (int i = 0; i < n; i++) x = (x << 1) ^ i;\n"
                 "  write_channel_intel(go, x); mem_fence(CLK_CHANNEL_MEM_FENCE);\n"
                 "  *out = read_channel_intel(elapsed) - start;\n}",
                 "--kernel k --arg out=buf:1 --arg n=5000");
    g_autofree int32_t *out = kernel_read_output(scratch, 1);
    g_assert_cmpfloat_with_epsilon(*out, 7 * 5000, 60);
    g_assert_cmpstr(json_get_text(run->json, "bottleneck.kernel"), ==, "k");
}

static void test_dropped_writes(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        simulate(scratch,
                 "channel int c __attribute__((depth(4)));\n" AUTORUN " kernel void count(void) {\n"
                 "  for (int i = 0;; i++) write_channel_nb_intel(c, i);\n}\n"
                 "kernel void k(global int *restrict out) {\n"
                 "  #pragma ii 10\n"
                 "  for (int i = 0; i < 200; i++) out[i] = read_channel_intel(c);\n}",
                 "--kernel k --arg out=buf:200");
    g_autofree int32_t *out = kernel_read_output(scratch, 200);
    for (int i = 20; i < 200; i++)
        g_assert_cmpint(out[i] - out[i - 1], ==, 10);
}

static void test_merge_by_polling(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = simulate(
        scratch,
        "channel int c[2];\n"
        "kernel void fast(void) {\n  #pragma ii 2\n"
        "  for (int i = 0; i < 3000; i++) write_channel_intel(c[0], 1); }\n"
        "kernel void slow(void) {\n  #pragma ii 6\n"
        "  for (int i = 0; i < 3000; i++) write_channel_intel(c[1], 1); }\n"
        "kernel void k(global int *restrict out) {\n"
        "  int got[2] = {0, 0};\n"
        "  while (got[0] + got[1] < 6000) {\n"
        "    bool a, b; read_channel_nb_intel(c[0], &a); read_channel_nb_intel(c[1], &b);\n"
        "    got[0] += a; got[1] += b;\n"
        "    if (a && got[0] == 3000) *out = got[1];\n"
        "  }\n}",
        "--kernel fast --kernel slow --kernel k --arg out=buf:1");
    g_autofree int32_t *out = kernel_read_output(scratch, 1);
    g_assert_cmpfloat_with_epsilon(*out, 1000, 5);
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "cycles"), 6 * 3000, 200);
}

static void test_systolic_chain(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = simulate(
        scratch,
        "channel int c[9];\n" AUTORUN
        " __attribute__((num_compute_units(8))) kernel void pe(void) {\n"
        "  int id = get_compute_id(0);\n"
        "  while (1) write_channel_intel(c[id + 1], read_channel_intel(c[id]) * 2 + id);\n}\n"
        "kernel void feed(global const int *restrict in) {\n"
        "  for (int i = 0; i < 20000; i++) write_channel_intel(c[0], in[i]); }\n"
        "kernel void k(global int *restrict out) {\n"
        "  for (int i = 0; i < 20000; i++) out[i] = read_channel_intel(c[8]); }",
        "--kernel feed --arg in=buf:20000:iota --kernel k --arg out=buf:20000");
    g_autofree int32_t *out = kernel_read_output(scratch, 20000);
    for (int i = 0; i < 20000; i++) {
        int expected = i;
        for (int id = 0; id < 8; id++)
            expected = expected * 2 + id;
        g_assert_cmpint(out[i], ==, expected);
    }
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "ideal_memory_cycles"), 20000, 150);
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "kernels")), ==, 2 + 8);
}

static void test_request_and_reply(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        simulate(scratch,
                 "channel int request, reply;\n" AUTORUN " kernel void twice(void) {\n"
                 "  write_channel_intel(reply, 2 * read_channel_intel(request)); }\n"
                 "kernel void k(global const int *restrict in, global int *restrict out) {\n"
                 "  for (int i = 0; i < 500; i++) {\n"
                 "    write_channel_intel(request, i);\n"
                 "    out[i] = in[read_channel_intel(reply)];\n"
                 "  }\n}",
                 "--kernel k --arg in=buf:1000:iota --arg out=buf:500");
    g_autofree int32_t *out = kernel_read_output(scratch, 500);
    for (int i = 0; i < 500; i++)
        g_assert_cmpint(out[i], ==, i + i);
}

/* Intel's guide: work-items use a channel in the order of their ids. */
static void test_work_item_order(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        simulate(scratch,
                 "channel int c;\n"
                 "kernel void put(global const int *restrict in) {\n"
                 "  int i = get_global_id(0);\n"
                 "  write_channel_intel(c, in[i]); write_channel_intel(c, -i); }\n"
                 "kernel void k(global const int *restrict in, global int *restrict out) {\n"
                 "  int i = get_global_id(0);\n"
                 "  out[i] = in[i] + read_channel_intel(c); }",
                 "--kernel put --global 1000 --arg in=buf:1000:iota "
                 "--kernel k --global 2000 --arg in=buf:2000:5 --arg out=buf:2000");
    g_autofree int32_t *out = kernel_read_output(scratch, 2000);
    for (int i = 0; i < 2000; i++)
        g_assert_cmpint(out[i], ==, 5 + (i % 2 ? -(i / 2) : i / 2));
}

static void test_flag_in_global_memory(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        simulate(scratch,
                 "kernel void raise(global volatile int *restrict flag, int n) {\n"
                 "  int x = 1;\n"
                 "  for (int i = 0; i < n; i++) x = (x << 1) ^ i;\n"
                 "  *flag = x | 1; }\n"
                 "kernel void k(global volatile int *restrict flag, global int *restrict out) {\n"
                 "  while (!*flag);\n"
                 "  *out = 42; }",
                 "--kernel raise --arg flag=buf:1 --arg n=50000 "
                 "--kernel k --arg flag=same:raise.flag --arg out=buf:1");
    g_autofree int32_t *out = kernel_read_output(scratch, 1);
    g_assert_cmpint(*out, ==, 42);
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "kernels.1.cycles"), 50000, 1000);
}

static void test_polling_inside_a_nest(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = simulate(scratch,
                                  "channel int c;\n"
                                  "kernel void put(void) {\n  #pragma ii 100\n"
                                  "  for (int i = 0; i < 300; i++) write_channel_intel(c, i); }\n"
                                  "kernel void k(global int *restrict out) {\n"
                                  "  for (int i = 0; i < 300; i++) {\n"
                                  "    bool ok = false; int v;\n"
                                  "    while (!ok) v = read_channel_nb_intel(c, &ok);\n"
                                  "    out[i] = v;\n"
                                  "  }\n}",
                                  "--kernel put --kernel k --arg out=buf:300");
    g_autofree int32_t *out = kernel_read_output(scratch, 300);
    for (int i = 0; i < 300; i++)
        g_assert_cmpint(out[i], ==, i);
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "cycles"), 299 * 100, 200);
}

static void test_lone_loop(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(
        scratch,
        "kernel void k(global const float *restrict in, global float *restrict out) {\n"
        "  for (int i = 0; i < 50000; i++) out[i] = sqrt(in[i * 64]);\n}",
        0, "--arg in=buf:50000*64 --arg out=buf:50000");
    json_t *loop = json_get_path(run->json, "kernels.0.loops.0");
    double blocks_around = 2; /* One before it and one after, of a cycle each. */
    g_assert_cmpfloat(json_get_number(run->json, "ideal_memory_cycles"), ==,
                      json_get_number(loop, "latency") + 49999 * json_get_number(loop, "ii") +
                          blocks_around);
}

/* The inner loops here are longer than execution normally runs ahead. */
static void test_pointers_through_a_channel(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = simulate(
        scratch,
        "typedef struct { global int *to; int value; } Order;\n"
        "channel Order orders __attribute__((depth(4)));\n"
        "kernel void ask(global int *in, int value) {\n"
        "  write_channel_intel(orders, ((Order){in + 1, value}));\n}\n"
        "kernel void k(global int *out, global int *again) {\n"
        "  for (int i = 0; i < 2; i++) {\n"
        "    Order order = read_channel_intel(orders);\n"
        "    out[i] = *order.to + order.value;\n"
        "  }\n"
        "  out[2] = out == again;\n}",
        "--kernel ask --arg in=buf:2:10 --arg value=1 --kernel ask --arg in=buf:2:20 --arg value=2 "
        "--then --kernel k --arg out=buf:3 --arg again=same:k.out");
    g_autofree int32_t *out = kernel_read_output(scratch, 3);
    g_assert_cmpint(out[0], ==, 11);
    g_assert_cmpint(out[1], ==, 22);
    g_assert_cmpint(out[2], ==, 1);
}

static void test_endless_launch(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = simulate(
        scratch,
        "channel int c __attribute__((depth(64)));\n"
        "kernel void put(int v) { for (int i = 0; i < 50; i++) write_channel_intel(c, v + i); }\n"
        "kernel void sink(global int *restrict out) {\n"
        "  #pragma ii 20\n"
        "  for (int i = 0;; i++) out[i] = read_channel_intel(c);\n}",
        "--kernel put --arg v=7 --kernel sink --arg out=buf:50");
    g_autofree int32_t *out = kernel_read_output(scratch, 50);
    for (int i = 0; i < 50; i++)
        g_assert_cmpint(out[i], ==, 7 + i);
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "cycles"), 50 * 20, 60);
    expect_listed(run, "assumptions", "`sink` never returns");
}

/* `k` waits for a quarter of the run, and computes for the rest. */
static void test_filling_is_no_bottleneck(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        simulate(scratch,
                 "channel int c;\n"
                 "kernel void put(int n) {\n"
                 "  for (int i = 0; i < n; i++) if (i == n - 1) write_channel_intel(c, i);\n}\n"
                 "kernel void k(global int *restrict out, int n) {\n"
                 "  int x = read_channel_intel(c);\n"
                 "  for (int i = 0; i < n; i++) x = (x << 1) ^ i;\n"
                 "  *out = x;\n}",
                 "--kernel put --arg n=1000 --kernel k --arg out=buf:1 --arg n=3000");
    g_assert_cmpstr(json_get_text(run->json, "bottleneck.kind"), ==, "compute");
    g_assert_cmpfloat(json_get_number(run->json, "bottleneck.line"), ==, 7);
}

static void test_long_siblings_overlap(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        kernel_simulate(scratch,
                        "kernel void k(global int *restrict a, global int *restrict b, int n) {\n"
                        "  #pragma ivdep\n"
                        "  for (int r = 0; r < 6; r++) {\n"
                        "    for (int i = 0; i < n; i++) a[r * n + i] = i;\n"
                        "    for (int i = 0; i < n; i++) b[r * n + i] = i;\n"
                        "  }\n}",
                        0, "--arg a=buf:1200000 --arg b=buf:1200000 --arg n=200000");
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "ideal_memory_cycles"), 7 * 200000,
                                   200);
}

/* One request can be under way at a time, so each pays the server's whole latency. */
static void test_recurrence_through_channels(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        simulate(scratch,
                 "channel float there __attribute__((depth(8))), back __attribute__((depth(8)));\n"
                 "kernel void k(global int *restrict out, int n) {\n"
                 "  float x = 1;\n"
                 "  for (int i = 0; i < n; i++) {\n"
                 "    write_channel_intel(there, x); mem_fence(CLK_CHANNEL_MEM_FENCE);\n"
                 "    x = read_channel_intel(back);\n"
                 "  }\n  *out = x;\n}\n" AUTORUN " kernel void serve(void) {\n"
                 "  while (1) write_channel_intel(back, exp(sin(read_channel_intel(there))));\n}",
                 "--kernel k --arg out=buf:1 --arg n=1000 --no-ideal");
    double latency = json_get_number(run->json, "kernels.1.loops.0.latency");
    g_assert_cmpfloat(latency, >, 20);
    g_assert_cmpfloat(json_get_number(run->json, "cycles"), >, 1000 * latency);
    g_assert_cmpfloat(json_get_number(run->json, "cycles"), <, 1000 * (latency + 10));
    g_assert_cmpfloat(json_get_number(run->json, "channels.0.peak_fill"), <=, 1);
}

#define TIMER(write)                                          \
    "channel ulong t[2] __attribute__((depth(0)));\n" AUTORUN \
    " kernel void timer(void) { ulong c = 0, served = 0;\n"   \
    "  while (1) { write_channel_nb_intel(t[0], c); " write " c++; }\n}\n"
#define FENCE "mem_fence(CLK_CHANNEL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
#define DELAY_LOOP "#pragma ii 7\nfor (int i = 0; i < n; i++) a[i] = i;\n"
#define TIMED_KERNEL(body) \
    "kernel void k(global int *restrict a, global int *restrict out, int n) {\n" body "}"
#define STAMP_PAIR(index)                                                         \
    "ulong start = read_channel_intel(t[0]);" FENCE DELAY_LOOP FENCE "out[" index \
    "] = read_channel_intel(t[1]) - start;\n"

typedef struct {
    const char *name, *source;
    int first_index, expected_cycles, tolerance_cycles;
} TimerCase;

/* The tolerance is for the stores' latency, which the fence waits for. */
static const TimerCase timer_cases[] = {
    {"/timer/around-a-loop",
     TIMER("write_channel_nb_intel(t[1], c);") TIMED_KERNEL(STAMP_PAIR("3")), 3, 7 * 5000, 200},
    {"/timer/in-an-outer-loop",
     TIMER("write_channel_nb_intel(t[1], c);") TIMED_KERNEL(
         "#pragma max_concurrency 1\nfor (int r = 0; r < n / 1250; r++) {" STAMP_PAIR("r") "}"),
     0, 7 * 5000, 200},
    {"/timer/writer-uses-the-result",
     TIMER("if (write_channel_nb_intel(t[1], c) && ++served == 99) printf(\"x\");")
         TIMED_KERNEL(STAMP_PAIR("3")),
     3, 7 * 5000, 200},
    {"/timer/every-iteration",
     TIMER("") TIMED_KERNEL("ulong last = 0;\n#pragma ii 50\nfor (int i = 0; i < 400; i++) {\n"
                            "ulong now = read_channel_intel(t[0]); out[i & 3] = now - last;\n"
                            "last = now; }"),
     0, 50, 0},
};

static void test_depth0_timer(const void *data)
{
    const TimerCase *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = simulate(scratch, test->source,
                                  "--arg a=buf:5000 --arg out=buf:4 --arg n=5000 --advice none");
    g_autofree int32_t *out = kernel_read_output(scratch, 4);
    for (int i = test->first_index; i < 4; i++)
        g_assert_cmpint(abs(out[i] - test->expected_cycles), <=, test->tolerance_cycles);
    g_assert_cmpstr(json_get_text(run->json, "bottleneck.kernel"), ==, "k");
}

/* Only a writer that never retries may have its old values dropped. */
static void test_retried_writes(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        simulate(scratch,
                 "channel int c __attribute__((depth(0)));\n" AUTORUN " kernel void count(void) {\n"
                 "  for (int i = 0;;) i += write_channel_nb_intel(c, i);\n}\n"
                 "kernel void k(global int *restrict out) {\n"
                 "  #pragma ii 10\n"
                 "  for (int i = 0; i < 200; i++) out[i] = read_channel_intel(c);\n}",
                 "--arg out=buf:200");
    g_autofree int32_t *out = kernel_read_output(scratch, 200);
    for (int i = 0; i < 200; i++)
        g_assert_cmpint(out[i], ==, i);
    g_assert_null(strstr(run->out, "time stamps"));
}

static void test_forgotten_reader(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(
        scratch,
        "channel int c;\n"
        "kernel void give(void) { for (int i = 0; i < 99; i++) write_channel_intel(c, i); }\n"
        "kernel void take(void) { for (int i = 0; i < 99; i++) read_channel_intel(c); }",
        3, "--kernel give");
    expect_contains(run->out, "--kernel take");
    g_assert_null(strstr(run->out, "depth("));
}

/* Execution suspends within the long invocations, and scattered stores stall the loop's exit. */
static void test_serial_loop_with_stalled_exit(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        simulate(scratch,
                 "kernel void k(global int *restrict out, int n) {\n"
                 "  int i = get_global_id(0), x = i;\n"
                 "  for (int j = 0; j < (i % 1021 == 5 ? n : i % 4); j++) x = x * x + j;\n"
                 "  out[i * 1031 % 1048576] = x; }",
                 "--global 4096 --local 256 --arg out=buf:1048576 --arg n=5000 --board de1soc");
    g_assert_cmpfloat(json_get_number(run->json, "kernels.0.loops.0.iterations"), >, 5 * 5000);
    g_assert_cmpfloat(json_get_number(run->json, "kernels.0.breakdown.global_memory"), >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/polling/a-timer-sees-simulated-time", test_timer);
    g_test_add_func("/polling/writes-to-a-full-channel-are-dropped", test_dropped_writes);
    g_test_add_func("/polling/merge-follows-the-rates", test_merge_by_polling);
    g_test_add_func("/polling/inside-a-nest", test_polling_inside_a_nest);
    g_test_add_func("/polling/flag-in-global-memory", test_flag_in_global_memory);
    g_test_add_func("/channels/systolic-chain", test_systolic_chain);
    g_test_add_func("/channels/request-and-reply", test_request_and_reply);
    g_test_add_func("/channels/a-recurrence-waits-for-its-reply", test_recurrence_through_channels);
    g_test_add_func("/channels/a-forgotten-reader-is-named", test_forgotten_reader);
    for (size_t i = 0; i < G_N_ELEMENTS(timer_cases); i++)
        g_test_add_data_func(timer_cases[i].name, &timer_cases[i], test_depth0_timer);
    g_test_add_func("/polling/retried-writes-are-not-dropped", test_retried_writes);
    g_test_add_func("/channels/work-item-order", test_work_item_order);
    g_test_add_func("/channels/pointers-keep-their-buffers", test_pointers_through_a_channel);
    g_test_add_func("/channels/an-endless-launch-is-left-running", test_endless_launch);
    g_test_add_func("/channels/waiting-to-start-is-no-bottleneck", test_filling_is_no_bottleneck);
    g_test_add_func("/ideal/a-lone-loop-takes-what-its-report-implies", test_lone_loop);
    g_test_add_func("/lookahead/long-siblings-overlap", test_long_siblings_overlap);
    g_test_add_func("/engines/serial-loop-with-stalled-exit", test_serial_loop_with_stalled_exit);
    return g_test_run();
}
