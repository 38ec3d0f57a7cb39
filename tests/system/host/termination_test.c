/* Finished launches are reported however the host ends, and the host ends with `run`. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system/host/scenario.h"

constexpr int LAUNCH_COUNT = 10;
constexpr int ITEM_COUNT = 1024;
constexpr int MANY_LAUNCHES = 101;

static Host *host;

static void launch_repeatedly(int launch_count)
{
    if (!host)
        host = host_new_from_source(
            "kernel void inc(global int *restrict a, int v) { a[get_global_id(0)] += v; }");
    cl_mem buffer = host_create_buffer(host, ITEM_COUNT, 0);
    cl_kernel kernel = host_create_kernel(host, "inc", buffer, NULL, 1);
    for (int i = 0; i < launch_count; i++)
        CHECK(clEnqueueNDRangeKernel(host->queue, kernel, 1, NULL, &(size_t){ITEM_COUNT}, NULL, 0,
                                     NULL, NULL));
    g_assert_cmpint(host_read_element(host, buffer, 0), ==, launch_count);
}

static void launch(void)
{
    launch_repeatedly(LAUNCH_COUNT);
}

static void launch_and_skip_exit_handlers(void)
{
    launch();
    _exit(0);
}

static void launch_and_get_killed(void)
{
    launch();
    raise(SIGKILL);
}

/* As `timeout` does. */
static void launch_and_terminate_parent(void)
{
    launch();
    kill(getppid(), SIGTERM);
    pause();
}

static void launch_and_hang_up_parent(void)
{
    launch();
    signal(SIGHUP, SIG_DFL); /* The tests may run under nohup. */
    kill(getppid(), SIGHUP);
    pause();
}

static void launch_many_and_get_killed(void)
{
    launch_repeatedly(MANY_LAUNCHES);
    raise(SIGKILL);
}

static void run_in_child(int launch_count)
{
    if (fork() == 0) {
        if (launch_count > 0)
            launch_repeatedly(launch_count);
        exit(0);
    }
    int status = -1;
    wait(&status);
    g_assert_cmpint(status, ==, 0);
}

static void launch_in_parent_and_child(void)
{
    launch();
    run_in_child(LAUNCH_COUNT);
}

static void launch_in_two_children(void)
{
    run_in_child(LAUNCH_COUNT);
    run_in_child(LAUNCH_COUNT);
}

static void launch_around_idle_child(void)
{
    launch();
    run_in_child(0);
    launch();
}

static void launch_around_closing_descriptors(void)
{
    launch();
    for (int descriptor = 3; descriptor < 256; descriptor++)
        close(descriptor);
    launch();
}

/* The reset ends one session, and the signal the next. */
static void send_words_and_get_killed(void)
{
    host = host_new_from_source("#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
                                "channel int dac __attribute__((io(\"dac\")));\n"
                                "kernel void send(int word) { write_channel_intel(dac, word); }");
    for (cl_int word = 1; word <= 4; word++) {
        CHECK(host_run_task(host->queue, host_create_kernel(host, "send", NULL, NULL, word)));
        if (word == 2)
            CHECK(clResetKernelsIntelFPGA(host->context, 0, NULL));
    }
    raise(SIGKILL);
}

static void expect_words(const ScenarioResult *outcome)
{
    size_t bytes = 0;
    g_autofree void *words = scratch_read(outcome->scratch, "dac.bin", &bytes);
    expect_bytes(words, bytes, (cl_int[]){1, 2, 3, 4}, 4 * sizeof(cl_int));
}

static void expect_launches(const ScenarioResult *outcome, size_t expected_count)
{
    json_t *result = outcome->result, *launches = json_get_path(result, "kernels");
    g_assert_cmpuint(json_array_size(launches), ==, expected_count);
    g_assert_cmpfloat(json_get_number(result, "summary.0.launches"), ==, (double)expected_count);
    double cycles = 0;
    for (size_t i = 0; i < expected_count; i++)
        cycles += json_get_number(json_array_get(launches, i), "cycles");
    g_assert_cmpfloat(cycles, >, (double)expected_count * ITEM_COUNT);
    g_assert_cmpfloat(json_get_number(result, "summary.0.cycles"), ==, cycles);
    g_assert_cmpfloat_with_epsilon(json_get_number(result, "cycles"), cycles,
                                   (double)expected_count + 1);
    double parts_ms = json_get_number(result, "time_ms") +
                      json_get_number(result, "host.launch_overhead_ms") +
                      json_get_number(result, "host.transfer_ms");
    g_assert_cmpfloat_with_epsilon(json_get_number(result, "host.elapsed_ms"), parts_ms, 1e-3);
    g_assert_cmpfloat_with_epsilon(json_get_number(result, "launch_overhead_ms"),
                                   json_get_number(result, "host.launch_overhead_ms"), 1e-9);
}

static void expect_one_series(const ScenarioResult *outcome)
{
    expect_launches(outcome, LAUNCH_COUNT);
}

static void expect_two_series(const ScenarioResult *outcome)
{
    expect_launches(outcome, (size_t)2 * LAUNCH_COUNT);
    g_assert_null(strstr(outcome->run->err, "without calling exit"));
}

static void expect_many_launches(const ScenarioResult *outcome)
{
    expect_launches(outcome, MANY_LAUNCHES);
}

static const Scenario scenarios[] = {
    {"/termination/exit", "", launch, 0, expect_one_series},
    {"/termination/_exit", "", launch_and_skip_exit_handlers, 0, expect_one_series},
    {"/termination/killed", "", launch_and_get_killed, 128 + SIGKILL, expect_one_series},
    {"/termination/killed-late", "", launch_many_and_get_killed, 128 + SIGKILL,
     expect_many_launches},
    {"/termination/io-output", "--io-out dac=dac.bin", send_words_and_get_killed, 128 + SIGKILL,
     expect_words},
    {"/termination/timeout", "", launch_and_terminate_parent, 128 + SIGTERM, expect_one_series},
    {"/termination/hang-up", "", launch_and_hang_up_parent, 128 + SIGHUP, expect_one_series},
    {"/termination/child-launches", "", launch_in_parent_and_child, 0, expect_two_series},
    {"/termination/two-children", "", launch_in_two_children, 0, expect_two_series},
    {"/termination/idle-child", "", launch_around_idle_child, 0, expect_two_series},
    {"/termination/closed-descriptors", "", launch_around_closing_descriptors, 0,
     expect_two_series},
};

/* The limit simulates a full disk. It does not apply to the pipe of standard error. */
static void test_file_size_limit(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *command = scenario_format_command("/termination/exit");
    g_autoptr(Run) run =
        run_program(scratch, "sh -c 'trap \"\" XFSZ; ulimit -f 2; exec \"$@\"' sh '%s' run -- %s",
                    STALLCAST_PATH, command);
    if (run->status == 0)
        expect_contains(run->err, "10 launches");
}

/* run_program returns once the host too has closed standard output. */
static void test_host_ends_with_killed_parent(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "host.sh", "kill -KILL $PPID\nsleep 2\necho survived\n");
    g_autoptr(Run) run = run_program(
        scratch, "sh -c 'TMPDIR=$PWD \"$0\" run -- sh host.sh; ls' '%s'", STALLCAST_PATH);
    g_assert_cmpstr(run->out, ==, "host.sh\n");
}

static void add_tests(void)
{
    g_test_add_func("/termination/file-size-limit", test_file_size_limit);
    g_test_add_func("/termination/host-ends-with-killed-parent", test_host_ends_with_killed_parent);
}

int main(int argc, char **argv)
{
    return scenarios_run(argc, argv, scenarios, G_N_ELEMENTS(scenarios), add_tests);
}
