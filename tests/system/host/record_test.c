/* A recording, replayed with a changed kernel, computes what the host would. */
#include <string.h>

#include "system/host/scenario.h"

constexpr int WORD_COUNT = 256;

static const char source[] =
    "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
    "#ifndef FILL_VALUE\n#define FILL_VALUE 1\n#endif\n"
    "channel int words __attribute__((depth(8)));\n"
    "kernel void fill(global int *scratch, int n)\n"
    "{ for (int i = 0; i < n; i++) scratch[i] = FILL_VALUE; }\n"
    "kernel void forward(global const int *scratch, int n)\n"
    "{ for (int i = 0; i < n; i++) write_channel_intel(words, scratch[i]); }\n"
    "kernel void collect(global int *out, int n)\n"
    "{ for (int i = 0; i < n; i++) out[i] = read_channel_intel(words); }\n"
    "kernel void add(global const int *in, global int *out, int n)\n"
    "{ for (int i = 0; i < n; i++) out[i] += in ? in[i] : 7; }\n"
    "kernel void number(global int *out, int n) { out[get_global_id(0) - n] = get_global_id(0); "
    "}\n";

static void enqueue(cl_command_queue queue, cl_kernel kernel)
{
    CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
}

static void run_two_queues(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    cl_mem scratch = host_create_buffer(host, WORD_COUNT, 0),
           out = host_create_buffer(host, WORD_COUNT, 0);
    enqueue(host->queue, host_create_kernel(host, "collect", out, NULL, WORD_COUNT));
    enqueue(host->second_queue, host_create_kernel(host, "fill", scratch, NULL, WORD_COUNT));
    enqueue(host->second_queue, host_create_kernel(host, "forward", scratch, NULL, WORD_COUNT));
    CHECK(clFinish(host->queue));
}

/* The channel holds the data while the board is idle. */
static void pass_through_channel(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    cl_mem scratch = host_create_buffer(host, 4, 0), out = host_create_buffer(host, 4, 0);
    CHECK(host_run_task(host->queue, host_create_kernel(host, "forward", scratch, NULL, 4)));
    CHECK(host_run_task(host->queue, host_create_kernel(host, "collect", out, NULL, 4)));
}

/* out[3] = 3 + FILL_VALUE + 100, where the host supplies the 100. */
static void run_sequence(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    cl_mem first = host_create_buffer(host, 4, 0), second = host_create_buffer(host, 4, 0);
    cl_mem out = host_create_buffer(host, 4, 0);
    enqueue(host->queue, host_create_kernel(host, "fill", first, NULL, 4));
    enqueue(host->queue, host_create_kernel(host, "fill", second, NULL, 4));
    enqueue(host->queue, host_create_kernel(host, "add", first, out, 4));
    CHECK(clEnqueueFillBuffer(host->queue, second, &(cl_int){100}, 4, 0, 16, 0, NULL, NULL));
    CHECK(host_run_task(host->queue, host_create_kernel(host, "add", second, out, 4)));
}

static void copy_between_launches(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    cl_mem scratch = host_create_buffer(host, 4, 0), out = host_create_buffer(host, 4, 0);
    enqueue(host->queue, host_create_kernel(host, "fill", scratch, NULL, 4));
    CHECK(clEnqueueCopyBuffer(host->queue, scratch, out, 0, 0, 16, 0, NULL, NULL));
    CHECK(host_run_task(host->queue, host_create_kernel(host, "add", scratch, out, 4)));
}

static void launch_with_offset(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    cl_kernel kernel = host_create_kernel(host, "number", host_create_buffer(host, 4, 0), NULL, 40);
    CHECK(clEnqueueNDRangeKernel(host->queue, kernel, 1, &(size_t){40}, &(size_t){4}, NULL, 0, NULL,
                                 NULL));
}

static void repeat_task_with_null(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    cl_mem out = host_create_buffer(host, 4, 0);
    cl_kernel kernel = host_create_kernel(host, "add", out, out, 4);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), NULL));
    CHECK(clEnqueueNDRangeKernel(host->queue, kernel, 1, NULL, &(size_t){5}, NULL, 0, NULL, NULL));
    g_assert_cmpint(host_read_element(host, out, 3), ==, 3 + 5 * 7);
}

/* Returns element 3 of the last launch's `out`, with FILL_VALUE 2. */
static cl_int replay(const ScenarioResult *outcome, const char *name)
{
    g_autoptr(Run) run = run_stallcast(
        outcome->scratch, "sim @saved/%s -DFILL_VALUE=2 --no-ideal --dump out=out.bin", name);
    run_expect_status(run, 0);
    g_autofree cl_int *words = scratch_read(outcome->scratch, "out.bin", NULL);
    return words[3];
}

static void check_two_queues(const ScenarioResult *outcome)
{
    scratch_edit(outcome->scratch, "saved/0001-collect.args", "--kernel collect",
                 "--kernel collect --dump out=out.bin");
    g_autoptr(Run) run = run_stallcast(
        outcome->scratch, "sim @saved/0001-collect.args -DFILL_VALUE=2 --no-ideal --json");
    run_expect_status(run, 0);
    g_assert_cmpfloat(json_get_number(run->json, "kernels.2.start_cycle"), >=,
                      json_get_number(run->json, "kernels.1.cycles"));
    g_autofree cl_int *words = scratch_read(outcome->scratch, "saved/out.bin", NULL);
    g_assert_cmpint(words[0], ==, 2);
}

static void check_channel(const ScenarioResult *outcome)
{
    g_assert_cmpint(replay(outcome, "0001-forward.args"), ==, 3);
}

static void check_sequence(const ScenarioResult *outcome)
{
    g_assert_cmpint(replay(outcome, "all-0001.args"), ==, 3 + 2 + 100);
    g_assert_cmpint(replay(outcome, "0004-add.args"), ==, 3 + 1 + 100);
}

static void check_copy(const ScenarioResult *outcome)
{
    expect_contains(json_get_text(outcome->result, "warnings.0"), "copies from a buffer");
}

static void check_offset(const ScenarioResult *outcome)
{
    g_assert_cmpint(replay(outcome, "0001-number.args"), ==, 43);
}

static void check_repeated_task(const ScenarioResult *outcome)
{
    g_assert_cmpint(replay(outcome, "0001-add.args"), ==, 3 + 5 * 7);
}

/* A second recording neither replaces nor uses a file that the user has edited. */
static void check_edited_file(const ScenarioResult *outcome)
{
    g_autoptr(Run) edit = run_program(outcome->scratch, "sh -c 'echo edited | tee saved/build-*'");
    g_autofree char *command = scenario_format_command("/record/offset");
    g_autoptr(Run) run = run_stallcast(outcome->scratch, "run --record saved -- %s", command);
    run_expect_status(run, 0);
    g_assert_cmpint(replay(outcome, "0002-number.args"), ==, 43);
    g_autoptr(Run) search = run_program(outcome->scratch, "grep -r edited saved");
    run_expect_status(search, 0);
}

static const Scenario scenarios[] = {
    {"/record/two-queues", "--record saved", run_two_queues, 0, check_two_queues},
    {"/record/channel-contents", "--record saved", pass_through_channel, 0, check_channel},
    {"/record/sequence", "--record saved", run_sequence, 0, check_sequence},
    {"/record/copy", "--record saved", copy_between_launches, 0, check_copy},
    {"/record/offset", "--record saved", launch_with_offset, 0, check_offset},
    {"/record/repeated-task", "--record saved", repeat_task_with_null, 0, check_repeated_task},
    {"/record/edited-file", "--record saved", launch_with_offset, 0, check_edited_file},
};

int main(int argc, char **argv)
{
    return scenarios_run(argc, argv, scenarios, G_N_ELEMENTS(scenarios), NULL);
}
