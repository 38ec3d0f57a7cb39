/* A host's buffers on boards with several memories or banks. */
#include "system/host/scenario.h"

constexpr int COUNT = 1 << 18;
constexpr int CLOCK_MHZ = 300;

static const char source[] =
    "#define IN(name) __attribute__((buffer_location(name)))\n"
    "kernel void apart(global const IN(\"HBM1\") int8 *restrict in,\n"
    "                  global IN(\"HBM2\") int8 *restrict out, int count)\n"
    "{ for (int i = 0; i < count; i++) out[i] = in[i] + 1; }\n"
    "kernel void together(global const int8 *restrict in, global int8 *restrict out, int count)\n"
    "{ for (int i = 0; i < count; i++) out[i] = in[i] + 1; }\n";

static void run_both_kernels(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    cl_mem first = host_create_buffer(host, COUNT, CL_MEM_HETEROGENEOUS_INTELFPGA);
    cl_mem second = host_create_buffer(host, COUNT, CL_MEM_HETEROGENEOUS_INTELFPGA);
    CHECK(host_run_task(host->queue, host_create_kernel(host, "apart", first, second, COUNT / 8)));
    CHECK(
        host_run_task(host->queue, host_create_kernel(host, "together", second, first, COUNT / 8)));
    g_assert_cmpint(host_read_element(host, first, 5), ==, 7);
}

/* A channel moves 400 million words a second: one stream fits in it at 300 MHz, and two do not. */
static void check_both_kernels(const ScenarioResult *outcome)
{
    double word_count = COUNT / 8.;
    g_assert_cmpfloat(json_get_number(outcome->result, "kernels.0.cycles"), <, 1.05 * word_count);
    g_assert_cmpfloat(json_get_number(outcome->result, "kernels.1.cycles"), >,
                      2 * word_count * CLOCK_MHZ / 400);
    expect_contains(outcome->run->err, "is in HBM2, but that argument accesses HBM0");
}

static const Scenario scenarios[] = {
    {"/memories/buffer-location", "--board s10mx --clock-mhz 300", run_both_kernels, 0,
     check_both_kernels},
};

int main(int argc, char **argv)
{
    return scenarios_run(argc, argv, scenarios, G_N_ELEMENTS(scenarios), NULL);
}
