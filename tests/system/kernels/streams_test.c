/* Links, real time and channel depths, each against a formula or against a run with the computed
 * value. */
#include <math.h>
#include <stdlib.h>

#include "system/kernels/kernel.h"

#define CHANNELS "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
#define LINK(key) json_get_number(run->json, "links.0." key)

static const char echo[] = CHANNELS
    "channel ulong4 tx __attribute__((depth(DEPTH), io(\"kernel_output_ch0\")));\n"
    "channel ulong4 rx __attribute__((io(\"kernel_input_ch0\")));\n"
    "channel TYPE other __attribute__((io(\"kernel_input_ch1\")));\n"
    "kernel void send(int n) {\n"
    "    for (int i = 0; i < n; i++) write_channel_intel(tx, (ulong4)(i, 0, 0, 3 * i));\n"
    "}\n"
    "kernel void receive(global int *restrict out, int n) {\n"
    "    for (int i = 0; i < n; i++) out[i] = read_channel_intel(rx).w;\n"
    "}\n"
    "kernel void narrow(global TYPE *restrict out) { *out = read_channel_intel(other); }\n";

#define ECHO "--board p520 --clock-mhz 300 -DTYPE=uchar "
#define LOOP " --io-loop kernel_output_ch0=kernel_input_ch0 "
#define SEND " --kernel send --arg n=5000 "
#define RECEIVE " --kernel receive --arg out=buf:5000 --arg n=5000 "

static void test_loop_back(void)
{
    for (int reference = 0; reference < 2; reference++) {
        g_autoptr(Scratch) scratch = scratch_new();
        g_autoptr(Run) run =
            kernel_simulate(scratch, echo, 0,
                            ECHO "-DDEPTH=0" SEND RECEIVE LOOP
                                 "--dump out=out.bin --io-out kernel_output_ch0=sent %s",
                            reference ? "--stepper" : "");
        g_autofree int32_t *out = kernel_read_output(scratch, 5000);
        size_t bytes = 0;
        g_autofree uint64_t *sent = scratch_read(scratch, "sent", &bytes);
        g_assert_cmpuint(bytes, ==, sizeof(uint64_t[5000][4]));
        for (size_t i = 0; i < 5000; i++) {
            g_assert_cmpint(out[i], ==, 3 * (int64_t)i);
            g_assert_cmpuint(sent[4 * i], ==, i);
        }
        /* The link's rate and its 520 ns, and then the pipelines. */
        double min_cycles = 5000 * 300 / 156.25 + 0.520 * 300;
        g_assert_cmpfloat(json_get_number(run->json, "cycles"), >=, min_cycles);
        g_assert_cmpfloat(json_get_number(run->json, "cycles"), <, min_cycles + 100);
        g_assert_cmpstr(json_get_text(run->json, "links.1.looped_with"), ==, "kernel_output_ch0");
        g_assert_cmpfloat(LINK("payload_pct"), ==, 50);
        g_assert_cmpfloat(LINK("active_bits_pct"), ==, 100.0 * (13 + 14) / 256);
        g_assert_cmpfloat_with_epsilon(LINK("stall_pct"), 100 - 156.25 / 3, 1);
        g_assert_cmpfloat(LINK("use_pct"), >, 97);
        expect_listed(run, "warnings", "stallcast link --sample-bits 8 --link-bits 256");
    }
}

static void test_loop_back_has_flow_control(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        kernel_simulate(scratch, echo, 3, ECHO "-DDEPTH=0" SEND "--then" RECEIVE LOOP);
    expect_contains(json_get_text(run->json, "failure.text"), "`receive`, at its other end");
    /* The input's FIFO holds 16, and the wire 520 ns of words. */
    g_assert_cmpfloat(json_get_number(run->json, "deadlock_fix.channels.0.depth"), ==,
                      5000 - 16 - ceil(0.520 * 156.25));
}

static void test_bad_ends(void)
{
    static const struct {
        int status;
        const char *options, *message;
    } cases[] = {
        {1, "--need-rate nowhere=1M", "it has kernel_output_ch0, kernel_input_ch0"},
        {1, "--need-rate rx=1M", "by the id in its io(), `kernel_input_ch0`"},
        {1, "--io-in nowhere=buf:4", "no channel of the source"},
        {1, "--io-in kernel_input_ch0=buf:0", "the count of the input `kernel_input_ch0`"},
        {1, "--io-loop kernel_output_ch0=nowhere", "no channel of the source"},
        {1, "--io-loop kernel_input_ch0=kernel_output_ch0", "no kernel writes"},
        {1, "--io-loop kernel_output_ch0=kernel_input_ch1", "256 and 8 bits"},
        {1, LOOP "--io-in kernel_input_ch0=buf:4", "no other data"},
        {1, LOOP "--need-rate kernel_input_ch0=1M", "takes no --need-rate"},
        {1, "--io-in kernel_input_ch0=ragged", "in the middle of an element"},
        {2, "--need-rate kernel_input_ch0=0", "from 1 to 1000G"},
        {2, "--need-rate kernel_input_ch0=1e30", "from 1 to 1000G"},
        {2, "--need-rate 16M", "ID=WORDS_PER_S"},
        {3, "--io-in kernel_input_ch0=buf:10", "ended after 10 elements"},
    };
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "ragged", "less than one word");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = kernel_simulate(scratch, echo, cases[i].status,
                                             ECHO "-DDEPTH=0" RECEIVE "%s", cases[i].options);
        expect_contains(run->out, cases[i].message);
    }
}

/* A pause of so many iterations after each period of words, in a loop of the given II. */
static const char paced[] =
    CHANNELS "channel int port __attribute__((depth(DEPTH), io(\"port\")));\n"
             "kernel void k(int n, int period, int pause) {\n"
             "    #pragma ii II\n"
             "    for (int i = 0; i < n + (n - 1) / period * pause; i++) {\n"
             "        if (i % (period + pause) < period) MOVE;\n"
             "    }\n"
             "}\n";

#define SOURCE "'-DMOVE=read_channel_intel(port)' --io-in port=buf:4000 "
#define SINK "'-DMOVE=write_channel_intel(port,i)' "
#define PACED "--arg n=4000 --arg period=500 --io-rate port=1G --need-rate port=10M "

static void test_rate_against_ii(const void *end)
{
    g_autoptr(Scratch) scratch = scratch_new();
    for (int mhz = 30; mhz <= 50; mhz += 20) {
        g_autoptr(Run) run = kernel_simulate(
            scratch, paced, mhz < 40 ? 3 : 0,
            "%s" PACED "-DDEPTH=0 -DII=4 --arg pause=0 --clock-mhz %d", (const char *)end, mhz);
        g_assert_cmpfloat_with_epsilon(LINK("real_time.margin_pct"), 100 * (mhz / 40.0 - 1), 0.1);
        g_assert_cmpfloat_with_epsilon(LINK("real_time.lowest_clock_mhz"), 40, 0.3);
        if (mhz > 40)
            continue;
        g_assert_cmpstr(json_get_text(run->json, "status"), ==, "overrun");
        g_assert_cmpstr(json_get_text(run->json, "links.0.real_time.first_lost.cause"), ==,
                        "dependence");
        g_assert_true(json_is_null(json_get_path(run->json, "links.0.real_time.depth_needed")));
        /* Each word takes a cycle more than its three. A source has 16 words in hand, and a sink
         * the 7 that follow its first. */
        bool is_source = g_str_equal(end, SOURCE);
        g_assert_cmpfloat(LINK("real_time.first_lost.word"), ==, is_source ? 49 + 16 : 29);
    }
}

static void test_depth_against_a_pause(const void *end)
{
    g_autoptr(Scratch) scratch = scratch_new();
    const char *options = PACED "-DII=1 --arg pause=400 --clock-mhz 100";
    g_autoptr(Run) run =
        kernel_simulate(scratch, paced, 3, "%s%s -DDEPTH=0", (const char *)end, options);
    /* The pause lasts for 40 words. */
    int needed = (int)LINK("real_time.depth_needed");
    g_assert_cmpint(abs(needed - 40), <=, 1);
    g_assert_cmpfloat_with_epsilon(LINK("real_time.margin_ns"), (16 - 40) * 100, 100);
    g_assert_cmpfloat_with_epsilon(LINK("real_time.lowest_clock_mhz"), 10 * 400 / 16.0, 20);
    g_autoptr(Run) enough =
        kernel_simulate(scratch, paced, 0, "%s%s -DDEPTH=%d", (const char *)end, options, needed);
    g_autoptr(Run) too_few = kernel_simulate(scratch, paced, 3, "%s%s -DDEPTH=%d",
                                             (const char *)end, options, needed - 1);
}

static void test_slow_link(const void *end)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(
        scratch, paced, 3, "%s" PACED "-DDEPTH=0 -DII=1 --arg pause=0 --io-rate port=8M",
        (const char *)end);
    expect_contains(json_get_text(run->json, "failure.text"), "the link itself");
    g_assert_cmpfloat_with_epsilon(LINK("real_time.margin_pct"), -20, 0.5);
    g_assert_true(json_is_null(json_get_path(run->json, "links.0.real_time.lowest_clock_mhz")));
}

static void test_short_run_is_no_proof(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(
        scratch, paced, 0, SOURCE PACED "-DDEPTH=4000 -DII=4 --arg pause=0 --clock-mhz 30");
    expect_listed(run, "warnings", "only because the run is short");
    g_assert_cmpfloat_with_epsilon(LINK("real_time.lowest_clock_mhz"), 40, 0.3);
}

/* The loss is in a kernel that only passes words on, and the cause in another. */
static void test_refresh_behind_a_channel(void)
{
    static const char source[] = CHANNELS
        "channel int port __attribute__((io(\"port\")));\n"
        "channel int inner;\n"
        "kernel void front() { while (1) write_channel_intel(inner, read_channel_intel(port)); }\n"
        "kernel void back(global const int *restrict table, global int *restrict sum, int n) {\n"
        "    int total = 0;\n"
        "    for (int i = 0; i < n; i++) total += table[i + read_channel_intel(inner)];\n"
        "    *sum = total;\n"
        "}\n";
    g_autoptr(Scratch) scratch = scratch_new();
    for (int refreshes = 0; refreshes < 2; refreshes++) {
        g_autofree char *board =
            g_strdup_printf("[board]\nformat=1\nname=b\nbase=de1soc\n[dram]\nrefresh_ns=%d\n"
                            "refresh_interval_ns=100000\n",
                            refreshes ? 10000 : 1);
        scratch_write_text(scratch, "b.ini", board);
        g_autoptr(Run) run = kernel_simulate(
            scratch, source, refreshes ? 3 : 0,
            "--board b.ini --clock-mhz 100 --kernel front --kernel back --arg sum=buf:1 "
            "--arg table=buf:6000 --arg n=6000 --io-in port=buf:6000 --need-rate port=40M");
        if (!refreshes)
            continue;
        json_t *lost = json_get_path(run->json, "links.0.real_time.first_lost");
        g_assert_cmpstr(json_get_text(lost, "kernel"), ==, "back");
        g_assert_cmpstr(json_get_text(lost, "cause"), ==, "global_memory");
        expect_contains(json_get_text(lost, "text"), "DRAM refresh");
        g_assert_cmpfloat_with_epsilon(json_get_number(lost, "time_ms"), 0.105, 0.005);
    }
}

static void test_endless_relay(void)
{
    static const char source[] = CHANNELS
        "channel short adc __attribute__((io(\"adc\")));\n"
        "channel short dac __attribute__((io(\"dac\")));\n"
        "kernel void k() { while (1) write_channel_intel(dac, read_channel_intel(adc) / 3); }\n";
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        kernel_simulate(scratch, source, 0,
                        "--board de1soc --clock-mhz 130 --io-in adc=buf:9000:random "
                        "--need-rate adc=16MHz --need-rate dac=16MHz");
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "time_ms"), 9000 / 16e3, 1e-3);
    g_assert_cmpfloat_with_epsilon(LINK("real_time.lowest_clock_mhz"), 16, 0.11);
    expect_listed(run, "warnings", "custom BSP's, of the type's 16 bits");
}

/* The writer makes bursts of 64 words and then pauses as long; the reader takes every other cycle.
 */
static const char bursts[] =
    CHANNELS "channel int lanes[2] __attribute__((depth(LANES)));\n"
             "channel int even __attribute__((depth(EVEN)));\n"
             "kernel void make(int n) {\n"
             "    for (int i = 0; i < 2 * n; i++)\n"
             "        if (!(i & 64)) {\n"
             "            write_channel_intel(lanes[0], i);\n"
             "            write_channel_intel(lanes[1], i);\n"
             "        }\n"
             "}\n"
             "kernel void add(int n) {\n"
             "    #pragma ii 2\n"
             "    for (int i = 0; i < n; i++)\n"
             "        write_channel_intel(even, read_channel_intel(lanes[0]) + "
             "read_channel_intel(lanes[1]));\n"
             "}\n"
             "kernel void drop(int n) { for (int i = 0; i < n; i++) read_channel_intel(even); }\n";

#define BURSTS "--kernel make --arg n=4096 --kernel add --arg n=4096 --kernel drop --arg n=4096 "

static double burst_cycles(const Scratch *scratch, int depth)
{
    g_autoptr(Run) run = kernel_simulate(scratch, bursts, 0, BURSTS "-DEVEN=0 -DLANES=%d", depth);
    return json_get_number(run->json, "cycles");
}

static void test_sizes(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    for (int declared = 0; declared <= 2048; declared += 2048) {
        g_autoptr(Run) run = kernel_simulate(
            scratch, bursts, 0, BURSTS "-DLANES=%d -DEVEN=%d --size-channels", declared, declared);
        json_t *sizes = json_get_path(run->json, "channel_sizes");
        int depth = (int)json_get_number(sizes, "channels.0.depth");
        g_assert_cmpint(abs(depth - 32), <=, 8); /* Half a burst must wait. */
        g_assert_cmpfloat(json_get_number(sizes, "channels.0.count"), ==, 2);
        g_assert_cmpfloat(json_get_number(sizes, "channels.1.depth"), ==, 0);
        /* 2,048 words of 32 bits fill four blocks of 512 words. */
        g_assert_cmpfloat(json_get_number(sizes, "channels.1.declared_ram_blocks"), ==,
                          declared ? 4 : 0);
        double best = burst_cycles(scratch, 100000);
        g_assert_cmpfloat(burst_cycles(scratch, depth), ==, json_get_number(sizes, "cycles"));
        g_assert_cmpfloat(json_get_number(sizes, "cycles"), <=, 1.01 * best);
        g_assert_cmpfloat(burst_cycles(scratch, depth - 1), >, 1.01 * best);
    }
}

/* The reader starts only when everything has been written. */
static const char swap[] =
    CHANNELS "channel int there __attribute__((depth(4)));\n"
             "channel int last __attribute__((depth(4)));\n"
             "channel int also __attribute__((depth(4)));\n"
             "kernel void a(int n, int m) {\n"
             "    for (int i = 0; i < n; i++) write_channel_intel(there, i);\n"
             "    for (int i = 0; i < m; i++) write_channel_intel(also, i);\n"
             "    write_channel_intel(last, 0);\n"
             "}\n"
             "kernel void b(int n, int m) {\n"
             "    read_channel_intel(last);\n"
             "    for (int i = 0; i < n; i++) read_channel_intel(there);\n"
             "    for (int i = 0; i < m; i++) read_channel_intel(also);\n"
             "}\n";

static void test_deadlock_fix(void)
{
    static const struct {
        int sent, read;
        const char *reason;
    } cases[] = {{700, 700, NULL},
                 {700, 701, "even with very deep"},
                 {2, 3, "no kernel is blocked on a full channel"}};
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int also = cases[i].sent / 7;
        g_autoptr(Run) run = kernel_simulate(
            scratch, swap, 3, "--kernel a --arg n=%d --arg m=%d --kernel b --arg n=%d --arg m=%d",
            cases[i].sent, also, cases[i].read, also);
        json_t *fix = json_get_path(run->json, "deadlock_fix");
        g_assert_cmpint(json_is_true(json_get_path(fix, "found")), ==, !cases[i].reason);
        if (cases[i].reason) {
            expect_contains(json_get_text(fix, "reason"), cases[i].reason);
            continue;
        }
        g_assert_cmpuint(json_array_size(json_get_path(fix, "channels")), ==, 2);
        g_assert_cmpfloat(json_get_number(fix, "channels.0.depth"), ==, 700);
        g_assert_cmpfloat(json_get_number(fix, "channels.1.depth"), ==, 100);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/links/loop-back", test_loop_back);
    g_test_add_func("/links/flow-control", test_loop_back_has_flow_control);
    g_test_add_func("/links/bad-ends", test_bad_ends);
    g_test_add_data_func("/real-time/source/ii", SOURCE, test_rate_against_ii);
    g_test_add_data_func("/real-time/sink/ii", SINK, test_rate_against_ii);
    g_test_add_data_func("/real-time/source/pause", SOURCE, test_depth_against_a_pause);
    g_test_add_data_func("/real-time/sink/pause", SINK, test_depth_against_a_pause);
    g_test_add_data_func("/real-time/source/slow-link", SOURCE, test_slow_link);
    g_test_add_data_func("/real-time/sink/slow-link", SINK, test_slow_link);
    g_test_add_func("/real-time/short-run", test_short_run_is_no_proof);
    g_test_add_func("/real-time/refresh", test_refresh_behind_a_channel);
    g_test_add_func("/real-time/endless-relay", test_endless_relay);
    g_test_add_func("/depths/sizes", test_sizes);
    g_test_add_func("/depths/deadlock-fix", test_deadlock_fix);
    return g_test_run();
}
