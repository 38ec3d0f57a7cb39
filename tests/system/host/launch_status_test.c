/* The host's side of a run: transfers, real-time streams between launches, and the checks. */
#include <stdlib.h>
#include <string.h>

#include "system/host/scenario.h"

constexpr int BUFFER_BYTES = 1 << 20;
constexpr int BLOCK_SAMPLES = 4096;

static const double SETUP_MS = 0.01;

static const char source[] =
    "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
    "channel int adc __attribute__((depth(64))) __attribute__((io(\"adc\")));\n"
    "kernel void capture(global int *restrict block, int n)\n"
    "{ for (int i = 0; i < n; i++) block[i] = read_channel_intel(adc); }\n"
    "kernel void shift(global int *restrict to, global const int *restrict from, int n)\n"
    "{ for (int i = 0; i < n; i++) to[i + 1] = from[i]; }\n";

static void map_buffer(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    cl_mem buffer = clCreateBuffer(host->context, CL_MEM_ALLOC_HOST_PTR, BUFFER_BYTES, NULL, NULL);
    void *words = clEnqueueMapBuffer(host->queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                     BUFFER_BYTES, 0, NULL, NULL, NULL);
    CHECK(clEnqueueUnmapMemObject(host->queue, buffer, words, 0, NULL, NULL));
    CHECK(clFinish(host->queue) | clReleaseMemObject(buffer));
}

static void write_from_offset(size_t offset)
{
    g_autoptr(Host) host = host_new_from_source(source);
    g_autofree char *data = aligned_alloc(64, BUFFER_BYTES + 64);
    memset(data, 0, BUFFER_BYTES + 64);
    cl_mem buffer = clCreateBuffer(host->context, 0, BUFFER_BYTES, NULL, NULL);
    CHECK(clEnqueueWriteBuffer(host->queue, buffer, CL_TRUE, 0, BUFFER_BYTES, data + offset, 0,
                               NULL, NULL));
    CHECK(clReleaseMemObject(buffer));
}

static void write_aligned(void)
{
    write_from_offset(0);
}

static void write_unaligned(void)
{
    write_from_offset(16);
}

static void create_with_data(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    host_create_buffer(host, BUFFER_BYTES / sizeof(cl_int), 0);
}

/* One bank of the board has 2 GiB. The pages are never touched. */
static void fill_two_banks(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    size_t bytes = (size_t)1229 << 20;
    cl_mem to = clCreateBuffer(host->context, 0, bytes, NULL, NULL);
    cl_mem from = clCreateBuffer(host->context, 0, bytes, NULL, NULL);
    CHECK(host_run_task(host->queue, host_create_kernel(host, "shift", to, from, 1)));
    CHECK(clReleaseMemObject(to) | clReleaseMemObject(from));
}

static void capture_two_blocks(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    cl_mem block = host_create_buffer(host, BLOCK_SAMPLES, 0);
    cl_kernel kernel = host_create_kernel(host, "capture", block, NULL, BLOCK_SAMPLES);
    for (int i = 0; i < 2; i++) {
        CHECK(host_run_task(host->queue, kernel));
        g_assert_cmpint(host_read_element(host, block, 0), ==, (gint64)i * BLOCK_SAMPLES);
    }
}

static void alias_restrict_arguments(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    cl_mem buffer = host_create_buffer(host, 65, 0);
    CHECK(host_run_task(host->queue, host_create_kernel(host, "shift", buffer, buffer, 64)));
}

/* Back-pressure keeps the producer at most 4 blocks ahead, in a ring of 8. */
static void share_ring_buffer(void)
{
    g_autoptr(Host) host = host_new_from_source(
        "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
        "channel int ready __attribute__((depth(1)));\n"
        "kernel void produce(global int *ring, int block_count) {\n"
        "    #pragma disable_loop_pipelining\n"
        "    for (int block = 0; block < block_count; block++) {\n"
        "        for (int i = 0; i < 64; i++) ring[block % 8 * 64 + i] = block;\n"
        "        mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_CHANNEL_MEM_FENCE);\n"
        "        write_channel_intel(ready, block);\n"
        "    }\n"
        "}\n"
        "kernel void consume(global volatile int *ring, int block_count) {\n"
        "    int overwritten_count = 0;\n"
        "    #pragma disable_loop_pipelining\n"
        "    for (int n = 0; n < block_count; n++) {\n"
        "        int block = read_channel_intel(ready);\n"
        "        mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_CHANNEL_MEM_FENCE);\n"
        "        for (int i = 0; i < 64; i++) overwritten_count += ring[block % 8 * 64 + i] > "
        "block;\n"
        "    }\n"
        "    printf(\"overwritten_count=%d\\n\", overwritten_count);\n"
        "}\n");
    cl_mem ring = host_create_buffer(host, 512, 0), other = host_create_buffer(host, 1, 0);
    CHECK(clEnqueueTask(host->second_queue, host_create_kernel(host, "produce", ring, NULL, 100), 0,
                        NULL, NULL));
    for (int i = 0; i < 10; i++) /* The producer runs alone meanwhile. */
        host_read_element(host, other, 0);
    CHECK(host_run_task(host->queue, host_create_kernel(host, "consume", ring, NULL, 100)));
}

static void expect_nothing_overwritten(const ScenarioResult *outcome)
{
    g_assert_cmpstr(outcome->run->out, ==, "overwritten_count=0\n");
}

static double get_transfer_ms(const ScenarioResult *outcome)
{
    return json_get_number(outcome->result, "host.transfer_ms");
}

/* At the host_gb_per_s of p385a. */
static double compute_dma_ms(void)
{
    return SETUP_MS + BUFFER_BYTES / 6.3e6;
}

static void expect_no_transfer(const ScenarioResult *outcome)
{
    g_assert_cmpfloat(get_transfer_ms(outcome), ==, 0);
    g_assert_cmpfloat(json_get_number(outcome->result, "host.elapsed_ms"), ==, 0);
}

static void expect_one_dma(const ScenarioResult *outcome)
{
    g_assert_cmpfloat_with_epsilon(get_transfer_ms(outcome), compute_dma_ms(), 1e-5);
    g_assert_null(strstr(outcome->run->err, "aligned"));
}

static void expect_two_dmas(const ScenarioResult *outcome)
{
    g_assert_cmpfloat_with_epsilon(get_transfer_ms(outcome), 2 * compute_dma_ms(), 1e-5);
}

static void expect_no_dma(const ScenarioResult *outcome)
{
    g_assert_cmpfloat(get_transfer_ms(outcome), >, 10 * compute_dma_ms());
    expect_contains(json_get_text(outcome->result, "warnings.0"), "not aligned to 64 bytes");
}

static void expect_ok(const ScenarioResult *outcome)
{
    g_assert_cmpstr(json_get_text(outcome->result, "status"), ==, "ok");
}

static void expect_overrun(const ScenarioResult *outcome)
{
    g_assert_cmpstr(json_get_text(outcome->result, "status"), ==, "overrun");
}

static void expect_false_restrict(const ScenarioResult *outcome)
{
    g_assert_cmpstr(json_get_text(outcome->result, "broken_promises.0.promise"), ==, "restrict");
    expect_contains(outcome->run->err, "Failed");
}

static void expect_unchecked(const ScenarioResult *outcome)
{
    g_assert_true(json_is_null(json_get_path(outcome->result, "broken_promises")));
}

/* Between the launches lie 0.01 ms of reading and 0.05 ms of launch overhead. The FIFO of 64 words
 * covers that up to 1.07M words a second, and the overhead alone up to 1.28M. */
#define STREAM "--board de1soc --io-in adc=buf:16384:iota "

static const Scenario scenarios[] = {
    {"/launch-status/shared-memory", "--board de1soc", map_buffer, 0, expect_no_transfer},
    {"/launch-status/mapping-over-pcie", "--board p385a", map_buffer, 0, expect_two_dmas},
    {"/launch-status/aligned", "--board p385a", write_aligned, 0, expect_one_dma},
    {"/launch-status/unaligned", "--board p385a", write_unaligned, 0, expect_no_dma},
    {"/launch-status/initial-data", "--board p385a", create_with_data, 0, expect_one_dma},
    {"/launch-status/two-banks", "--board de5net -no-interleaving=default --no-ideal",
     fill_two_banks, 0, expect_ok},
    {"/launch-status/generated-input", STREAM, capture_two_blocks, 0, expect_ok},
    {"/launch-status/slow-source", STREAM "--need-rate adc=0.9M", capture_two_blocks, 0, expect_ok},
    {"/launch-status/overrun-in-gap", STREAM "--need-rate adc=1.2M", capture_two_blocks, 3,
     expect_overrun},
    {"/launch-status/ring-buffer", "", share_ring_buffer, 0, expect_nothing_overwritten},
    {"/launch-status/false-restrict", "", alias_restrict_arguments, 3, expect_false_restrict},
    {"/launch-status/no-check", "--no-check", alias_restrict_arguments, 0, expect_unchecked},
};

int main(int argc, char **argv)
{
    return scenarios_run(argc, argv, scenarios, G_N_ELEMENTS(scenarios), NULL);
}
