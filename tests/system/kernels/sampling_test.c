/* A sampled run comes close to the full one, and does not claim to be closer than it is. */
#include <math.h>

#include "system/kernels/kernel.h"

typedef struct {
    const char *name, *source, *options;
    bool is_steady; /* Then it must be within 2%, and know so. */
} SamplingCase;

static const SamplingCase workloads[] = {
    {"/sample/saturated-streams",
     "kernel void k(global const float *restrict a, global const float *restrict b,\n"
     "              global float *restrict c) { int i = get_global_id(0); c[i] = a[i] + b[i]; }",
     "--board p385a --global 8388608 --local 256 --simd 16 --arg a=buf:8388608 "
     "--arg b=buf:8388608 --arg c=buf:8388608",
     true},
    {"/sample/barriers-in-a-loop",
     "kernel void k(global const int *restrict a, global int *restrict b, int n) {\n"
     "  local int t[64]; int l = get_local_id(0), sum = 0;\n"
     "  for (int i = 0; i < n; i++) {\n"
     "    t[l] = a[get_global_id(0) + i * 64]; barrier(CLK_LOCAL_MEM_FENCE);\n"
     "    sum += t[63 - l]; barrier(CLK_LOCAL_MEM_FENCE); }\n"
     "  b[get_global_id(0)] = sum; }",
     "--global 65536 --local 64 --units 2 --arg a=buf:70000 --arg b=buf:65536 --arg n=24", true},
    {"/sample/nest",
     "kernel void k(global const float *restrict a, global float *restrict b, int m, int n) {\n"
     "  for (int r = 0; r < m; r++) for (int i = 0; i < n; i++) b[i] = a[i] + r; }",
     "--arg a=buf:50000 --arg b=buf:50000 --arg n=50000 --arg m=40", true},
    {"/sample/triangle",
     "kernel void k(global const int *restrict a, global int *restrict b, int n) {\n"
     "  for (int r = 0; r < n; r++) { int s = 0; for (int i = 0; i < r; i++) s += a[i]; b[r] = s; "
     "} }",
     "--arg a=buf:2000 --arg b=buf:2000 --arg n=2000", true},
    {"/sample/siblings-that-overlap",
     "kernel void k(global int *restrict a, global int *restrict b, int n) {\n"
     "  #pragma ivdep\n"
     "  for (int r = 0; r < 4; r++) {\n"
     "    for (int i = 0; i < n; i++) a[r * n + i] = i;\n"
     "    for (int i = 0; i < n / 2; i++) b[r * n + i] = i; } }",
     "--arg a=buf:2000000 --arg b=buf:2000000 --arg n=500000", true},
    {"/sample/two-kernels-and-a-third",
     "kernel void p(global int *restrict a, int n) { for (int i = 0; i < n; i++) a[i] = i; }\n"
     "kernel void q(global int *restrict a) { a[get_global_id(0)] = 1; }",
     "--kernel p --arg a=buf:1000000 --arg n=1000000 --kernel q --global 600000 --arg a=buf:600000 "
     "--then --kernel p --arg a=buf:500000 --arg n=500000",
     true},
    {"/sample/a-chain-of-channels",
     "channel int a __attribute__((depth(16))), b;\n"
     "kernel void sink(global int *restrict out, int n) {\n"
     "  for (int i = 0; i < n / 4; i++) out[i] = read_channel_intel(b); }\n"
     "__attribute__((max_global_work_dim(0), autorun)) kernel void thin(void) {\n"
     "  #pragma ii 2\n"
     "  for (int i = 0;; i++) { int v = read_channel_intel(a); if (i % 4 == 0) "
     "write_channel_intel(b, v); } }\n"
     "kernel void source(global const int *restrict in, int n) {\n"
     "  for (int i = 0; i < n; i++) write_channel_intel(a, in[i]); }",
     "--kernel sink --arg out=buf:250000 --arg n=1000000 "
     "--kernel source --arg in=buf:1000000 --arg n=1000000",
     true},
    {"/sample/a-phase-of-scattered-loads",
     "kernel void k(global const int *restrict a, global int *restrict b, uint n) {\n"
     "  for (uint i = 0; i < n; i++)\n"
     "    b[i] = a[i > n / 2 && i < n / 2 + n / 20 ? i * 2654435761u % n : i]; }",
     "--arg a=buf:2000000 --arg b=buf:2000000 --arg n=2000000", false},
    {"/sample/late-groups-scatter-their-loads",
     "kernel void k(global const int *restrict a, global int *restrict b, uint n) {\n"
     "  uint i = get_global_id(0);\n"
     "  b[i] = a[i > n / 2 && i < n / 2 + n / 10 ? i * 2654435761u % n : i]; }",
     "--global 2000000 --local 100 --arg a=buf:2000000 --arg b=buf:2000000 --arg n=2000000", false},
    {"/sample/one-group-does-most-of-the-work",
     "kernel void k(global int *restrict out, int n) {\n"
     "  int i = get_global_id(0), x = i;\n"
     "  for (int j = 0; j < (i / 1000 == 777 ? n : 1); j++) x = (x << 1) ^ j;\n"
     "  out[i] = x; }",
     "--global 1000000 --arg out=buf:1000000 --arg n=3000", false},
};

static void test_workload(const void *data)
{
    const SamplingCase *c = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) full =
        kernel_simulate(scratch, c->source, 0, "%s --no-ideal --advice none", c->options);
    g_autoptr(Run) run =
        kernel_simulate(scratch, c->source, 0, "%s --no-ideal --advice none --sample", c->options);
    g_assert_true(json_is_false(json_get_path(full->json, "sampled")));
    g_assert_true(json_is_true(json_get_path(run->json, "sampled")));

    double error_pct =
        100 *
        fabs(json_get_number(run->json, "cycles") / json_get_number(full->json, "cycles") - 1);
    g_assert_cmpfloat(error_pct, <=, json_get_number(run->json, "sample_error_pct"));
    if (c->is_steady) {
        g_assert_cmpfloat(error_pct, <, 2);
        g_assert_cmpfloat(json_get_number(run->json, "sample_error_pct"), <, 3);
    }
    json_t *loops = json_get_path(full->json, "kernels.0.loops");
    for (size_t i = 0; i < json_array_size(loops); i++)
        g_assert_cmpfloat(
            json_get_number(json_array_get(json_get_path(run->json, "kernels.0.loops"), i),
                            "iterations"),
            ==, json_get_number(json_array_get(loops, i), "iterations"));
}

#define MARKS \
    "kernel void k(global int *restrict out) { int i = get_global_id(0); out[i] = i ^ 5; }"

static void test_dump_has_every_value(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(
        scratch, MARKS, 0,
        "--global 1000000 --arg out=buf:1000000 --sample --advice none --dump out=out.bin");
    g_assert_true(json_is_true(json_get_path(run->json, "sampled")));
    g_autofree int32_t *out = kernel_read_output(scratch, 1000000);
    for (int i = 0; i < 1000000; i++)
        g_assert_cmpint(out[i], ==, i ^ 5);
}

static void test_ten_billion_cycles(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(scratch,
                                         "kernel void k(global int *restrict out, int n) {\n"
                                         "  int i = get_global_id(0), x = i;\n"
                                         "  for (int j = 0; j < n; j++) x = (x << 1) ^ j;\n"
                                         "  out[i] = x; }",
                                         0,
                                         "--global 10000000 --local 100 --arg out=buf:10000000 "
                                         "--arg n=1000 --sample --no-ideal --advice none");
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "cycles"), 1e10, 1e8);
    expect_listed(run, "assumptions", "not executed");
}

static void test_failures_in_a_skip(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) fault = kernel_simulate(
        scratch,
        "kernel void k(global int *out, int n) { for (int i = 0; i < n; i++) out[i] = i; }", 3,
        "--arg out=buf:2000000 --arg n=3000000 --sample");
    g_assert_cmpfloat(json_get_number(fault->json, "failure.index"), ==, 2000000);
    g_autoptr(Run) endless =
        kernel_simulate(scratch,
                        "kernel void k(global int *out, int n) {\n"
                        "  for (int i = 0; i < n; i++) {\n"
                        "    int x = i == 900000; do x *= 3; while (x);\n"
                        "    out[i] = x; } }",
                        3, "--arg out=buf:1000000 --arg n=1000000 --sample --max-cycles 5e7");
    g_assert_cmpstr(json_get_text(endless->json, "status"), ==, "limit");
}

static void test_polling_runs_in_full(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(
        scratch,
        "channel int c;\n"
        "kernel void p(int n) { for (int i = 0; i < n; i++) write_channel_nb_intel(c, i); }",
        0, "--arg n=300000 --sample");
    g_assert_true(json_is_false(json_get_path(run->json, "sampled")));
    expect_listed(run, "notes", "in full");
}

static void test_deadlock_is_not_skipped(void)
{
    static const char *const reads[] = {"10", "700000"};
    for (size_t i = 0; i < G_N_ELEMENTS(reads); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        g_autoptr(Run) run = kernel_simulate(
            scratch,
            "channel int c __attribute__((depth(200000)));\n"
            "kernel void p(int n) { for (int i = 0; i < n; i++) write_channel_intel(c, i); }\n"
            "kernel void q(int n) { for (int i = 0; i < n; i++) read_channel_intel(c); }",
            3, "--kernel p --arg n=1000000 --kernel q --arg n=%s --sample", reads[i]);
        g_assert_cmpstr(json_get_text(run->json, "blocked.0.state"), ==, "full");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++)
        g_test_add_data_func(workloads[i].name, &workloads[i], test_workload);
    g_test_add_func("/sample/dump-has-every-value", test_dump_has_every_value);
    g_test_add_func("/sample/ten-billion-cycles", test_ten_billion_cycles);
    g_test_add_func("/sample/failures-in-a-skip", test_failures_in_a_skip);
    g_test_add_func("/sample/polling-runs-in-full", test_polling_runs_in_full);
    g_test_add_func("/sample/a-deadlock-is-not-skipped", test_deadlock_is_not_skipped);
    return g_test_run();
}
