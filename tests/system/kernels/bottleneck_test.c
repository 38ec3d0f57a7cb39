/* The bottleneck is the cause of a wait, which need not be the access that waits. */
#include "system/kernels/kernel.h"

typedef struct {
    const char *name, *kind, *text;
    int line;
    const char *source, *launch;
} RootCause;

#define TWO "kernel void k(global const int *restrict a, global int *restrict b) {\n"
#define BUFFERS "--arg a=buf:65536:random --arg b=buf:65536"

static const RootCause root_causes[] = {
    {"/bottleneck/atomic", "global_memory", "atomic operation on `b` takes most", 3,
     TWO "int v = a[get_global_id(0)];\natomic_inc(&b[v & 255]); }", "--global 4096 " BUFFERS},
    /* Each store fills 4 of a word's 64 bytes. */
    {"/bottleneck/strided-store", "global_memory", "only 6% of the bytes", 3,
     TWO "int x = get_global_id(0), y = get_global_id(1), v = a[y * 256 + x];\n"
         "b[x * 256 + y] = v; }",
     "--global 256,256 " BUFFERS},
    {"/bottleneck/ram-behind-a-load", "local_memory", "`t` collide", 6,
     "__attribute__((reqd_work_group_size(64, 1, 1))) " TWO
     "local int t[1024] __attribute__((numbanks(1), max_replicates(1), singlepump));\n"
     "int l = get_local_id(0); for (int i = 0; i < 16; i++) t[i * 64 + l] = "
     "a[get_group_id(0) * 1024 + i * 64 + l];\n"
     "barrier(CLK_LOCAL_MEM_FENCE); int s = 0, v = t[l];\n#pragma unroll\n"
     "for (int i = 0; i < 32; i++) s += t[(v * (i * 2 + 1) + i * 37) & 1023];\n"
     "b[get_global_id(0)] = s; }",
     "--global 4096 " BUFFERS},
    {"/bottleneck/serial-region", "dependence", "at a time", 2,
     TWO "float s = *a; for (int i = 0; i < 300; i++) { int t = sqrt(s);\n"
         "for (int j = 0; j < 200; j++) t = (t << 1) ^ j; s = exp(sin(t * 0.5f)); }\n*b = s; }",
     BUFFERS},
};

static void test_root_cause(const void *data)
{
    const RootCause *root_cause = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        kernel_simulate(scratch, root_cause->source, 0, "%s --advice none", root_cause->launch);
    g_assert_cmpstr(json_get_text(run->json, "bottleneck.kind"), ==, root_cause->kind);
    g_assert_cmpfloat(json_get_number(run->json, "bottleneck.line"), ==, root_cause->line);
    expect_contains(json_get_text(run->json, "bottleneck.text"), root_cause->text);
}

/* The launch ends while its stores are still in the controller's queue. */
static void test_rate_is_within_the_peak(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(
        scratch,
        "kernel void k(global int16 *restrict b) { for (int i = 0; i < 12; i++) b[i] = i; }", 0,
        "--board de1soc --clock-mhz 300 --arg b=buf:12");
    expect_contains(json_get_text(run->json, "advice_summary.at_limit"), "3.2 of the memory's 3.2");
}

/* The same pointer chase, in one kernel and in two that channels connect. */
static void test_round_trip_through_channels(void)
{
    static const char source[] =
        "channel int request, response;\n"
        "kernel void load(global const int *restrict next, int n) { for (int i = 0; i < n; i++)\n"
        "  write_channel_intel(response, next[read_channel_intel(request)]); }\n"
        "kernel void walk(global int *restrict out, int n) { int p = 0;\n"
        "  for (int i = 0; i < n; i++) {\n"
        "    write_channel_intel(request, p); mem_fence(CLK_CHANNEL_MEM_FENCE);\n"
        "    p = read_channel_intel(response); }\n"
        "  *out = p; }\n"
        "kernel void one(global const int *restrict next, global int *restrict out, int n) {\n"
        "  int p = 0; for (int i = 0; i < n; i++) p = next[p];\n"
        "  *out = p; }";
    constexpr int COUNT = 1 << 19;
    constexpr int STRIDE = 100003;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree int32_t *next = g_new(int32_t, COUNT);
    for (int32_t i = 0; i < COUNT; i++)
        next[i] = (i + STRIDE) % COUNT;
    scratch_write(scratch, "next.bin", next, COUNT * sizeof *next);
#define NEXT "--arg next=file:next.bin --arg n=2000 --advice none "
    g_autoptr(Run) one = kernel_simulate(scratch, source, 0, "--kernel one --arg out=buf:1 " NEXT);
    g_autoptr(Run) two = kernel_simulate(
        scratch, source, 0, "--kernel load " NEXT "--kernel walk --arg out=buf:1 --arg n=2000");
    double ideal_share[2];
    for (int i = 0; i < 2; i++)
        ideal_share[i] = json_get_number((i ? two : one)->json, "ideal_memory_cycles") /
                         json_get_number((i ? two : one)->json, "cycles");
    g_assert_cmpfloat_with_epsilon(ideal_share[1], ideal_share[0], 0.05);
    g_assert_cmpstr(json_get_text(two->json, "bottleneck.kind"), ==, "global_memory");
    g_assert_cmpfloat(json_get_number(two->json, "bottleneck.line"), ==, 3);
}

/* The link delivers 156.25M words a second, and the kernel takes one every second cycle. */
static void test_saturated_link(void)
{
    static const struct {
        const char *options, *kind;
    } cases[] = {
        {"--clock-mhz 300", "compute"},
        {"--clock-mhz 320", "io"},
        {"--clock-mhz 345", "io"},
        {"--clock-mhz 300 --need-rate kernel_input_ch0=145M", "io"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        g_autoptr(Run) run = kernel_simulate(
            scratch,
            "channel ulong4 downlink __attribute__((depth(512), io(\"kernel_input_ch0\")));\n"
            "kernel void receive(global ulong *restrict output, int step_count) {\n"
            "  ulong4 word = 0;\n"
            "  for (int step = 0; step < step_count; step++) {\n"
            "    if (step % 2 == 0) word = read_channel_intel(downlink);\n"
            "    output[step] = word.x + word.y + word.z + word.w;\n"
            "  }\n}",
            0,
            "--board p520 --arg output=buf:40000 --arg step_count=40000 --advice none "
            "--io-in kernel_input_ch0=buf:20000:random %s",
            cases[i].options);
        g_assert_cmpstr(json_get_text(run->json, "bottleneck.kind"), ==, cases[i].kind);
    }
}

/* The kernel loads 64 bytes a cycle, and the memory sustains about 18.3 GB/s: 287 MHz's worth. */
static void test_saturated_memory(void)
{
    for (int mhz = 260; mhz <= 300; mhz += 40) {
        g_autoptr(Scratch) scratch = scratch_new();
        g_autoptr(Run) run = kernel_simulate(
            scratch,
            "kernel void k(global const int16 *restrict a, global int16 *restrict out, int n) {\n"
            "  int16 s = 0; for (int i = 0; i < n; i++) s ^= a[i];\n  *out = s; }",
            0,
            "--board a10gx --clock-mhz %d --arg a=buf:50000 --arg out=buf:1 --arg n=50000 "
            "--advice none",
            mhz);
        g_assert_cmpstr(json_get_text(run->json, "bottleneck.kind"), ==,
                        mhz > 287 ? "global_memory" : "compute");
    }
}

/* Each bank always has a request in progress, at 85% of its peak rate, and nothing stalls. */
static void test_busy_memory_is_not_saturated(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(
        scratch,
        "#define IN(bank) global float8 *restrict __attribute__((buffer_location(bank)))\n"
        "kernel void k(IN(\"HBM0\") a, IN(\"HBM1\") b, IN(\"HBM2\") c) {\n"
        "  for (int i = 0; i < 65536; i++) c[i] = a[i] + b[i]; }",
        0,
        "--board s10mx --clock-mhz 340 --arg a=buf:65536 --arg b=buf:65536 --arg c=buf:65536 "
        "--advice none");
    g_assert_cmpstr(json_get_text(run->json, "bottleneck.kind"), ==, "compute");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(root_causes); i++)
        g_test_add_data_func(root_causes[i].name, &root_causes[i], test_root_cause);
    g_test_add_func("/bottleneck/rate-is-within-the-peak", test_rate_is_within_the_peak);
    g_test_add_func("/bottleneck/round-trip-through-channels", test_round_trip_through_channels);
    g_test_add_func("/bottleneck/saturated-link", test_saturated_link);
    g_test_add_func("/bottleneck/saturated-memory", test_saturated_memory);
    g_test_add_func("/bottleneck/busy-memory-is-not-saturated", test_busy_memory_is_not_saturated);
    return g_test_run();
}
