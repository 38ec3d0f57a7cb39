/* Blocked kernels wait for any thread that can unblock them, and true deadlocks are reported. */
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "system/host/scenario.h"

constexpr int WORD_COUNT = 100;
constexpr int PRODUCER_DELAY_US = 150000; /* Three of the driver's checks for a deadlock. */

static atomic_int clock_offset_s;

/* Replaces the C library's function, so that a test can advance the driver's wall clock. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int status = (int)syscall(SYS_clock_gettime, clock_id, tp);
    tp->tv_sec += clock_offset_s;
    return status;
}

static const char source[] =
    "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
    "channel int words, there, back;\n"
    "kernel void produce(int n) { for (int i = 0; i < n; i++) write_channel_intel(words, i); }\n"
    "kernel void consume(int n) { for (int i = 0; i < n; i++) read_channel_intel(words); }\n"
    "kernel void ping(int n) { write_channel_intel(there, read_channel_intel(back) + n); }\n"
    "kernel void pong(int n) { write_channel_intel(back, read_channel_intel(there) + n); }\n";

static Host *host;

static cl_kernel create_kernel(const char *name)
{
    if (!host)
        host = host_new_from_source(source);
    return host_create_kernel(host, name, NULL, NULL, WORD_COUNT);
}

static void *produce_late(void *producer)
{
    g_usleep(PRODUCER_DELAY_US);
    CHECK(host_run_task(host->second_queue, producer));
    return NULL;
}

static cl_event start_consumer(void)
{
    cl_kernel consumer = create_kernel("consume");
    cl_event event = NULL;
    CHECK(clEnqueueTask(host->queue, consumer, 0, NULL, &event));
    return event;
}

static void poll_blocked_event(cl_event event)
{
    for (int i = 0; i < 100; i++)
        g_assert_cmpint(get_event_status(event), >, CL_COMPLETE);
}

static void wait_for_slow_producer(void)
{
    cl_event event = start_consumer();
    poll_blocked_event(event);
    clock_offset_s = 3600;
    poll_blocked_event(event);
    GThread *thread = g_thread_new("producer", produce_late, create_kernel("produce"));
    CHECK(clWaitForEvents(1, &event));
    g_thread_join(thread);
}

static void poll_and_then_produce(void)
{
    cl_event event = start_consumer();
    poll_blocked_event(event);
    poll_blocked_event(event);
    CHECK(host_run_task(host->second_queue, create_kernel("produce")));
    CHECK(clWaitForEvents(1, &event));
}

static void *consume_without_producer(G_GNUC_UNUSED void *unused)
{
    start_consumer();
    g_assert_cmpint(clFinish(host->queue), ==, CL_OUT_OF_RESOURCES);
    return NULL;
}

static void block_while_main_thread_joins(void)
{
    g_thread_join(g_thread_new("consumer", consume_without_producer, NULL));
}

static void *wait_for_job(void *queue)
{
    return g_async_queue_pop(queue);
}

static void block_beside_idle_worker(void)
{
    g_autoptr(GAsyncQueue) queue = g_async_queue_new();
    GThread *thread = g_thread_new("worker", wait_for_job, queue);
    consume_without_producer(NULL);
    g_async_queue_push(queue, queue);
    g_thread_join(thread);
}

static void *wait_for_signal(G_GNUC_UNUSED void *unused)
{
    pause();
    return NULL;
}

static void block_beside_signal_thread(void)
{
    g_thread_unref(g_thread_new("signals", wait_for_signal, NULL));
    consume_without_producer(NULL);
}

static void *sleep_forever(G_GNUC_UNUSED void *unused)
{
    for (;;)
        g_usleep(G_USEC_PER_SEC);
    return NULL;
}

static void block_beside_sleeping_thread(void)
{
    g_thread_unref(g_thread_new("sleeper", sleep_forever, NULL));
    consume_without_producer(NULL);
}

static cl_event start_cycle(void)
{
    cl_kernel ping = create_kernel("ping"), pong = create_kernel("pong");
    cl_event event = NULL;
    CHECK(clEnqueueTask(host->queue, ping, 0, NULL, &event));
    CHECK(clEnqueueTask(host->second_queue, pong, 0, NULL, NULL));
    return event;
}

static void wait_for_cycle_beside_sleeping_thread(void)
{
    g_thread_unref(g_thread_new("sleeper", sleep_forever, NULL));
    start_cycle();
    g_assert_cmpint(clFinish(host->queue), ==, CL_OUT_OF_RESOURCES);
}

static void poll_cycle(void)
{
    cl_event event = start_cycle();
    while (get_event_status(event) > CL_COMPLETE)
        continue;
    g_assert_cmpint(get_event_status(event), <, 0);
}

static void expect_success(const ScenarioResult *outcome)
{
    g_assert_cmpstr(json_get_text(outcome->result, "status"), ==, "ok");
    g_assert_cmpuint(json_array_size(json_get_path(outcome->result, "kernels")), ==, 2);
}

static void expect_success_after_note(const ScenarioResult *outcome)
{
    expect_success(outcome);
    expect_contains(outcome->run->err, "possible deadlock: `consume`");
}

static void expect_deadlock(const ScenarioResult *outcome)
{
    g_assert_cmpstr(json_get_text(outcome->result, "status"), ==, "deadlock");
    expect_contains(outcome->run->err, "Deadlock");
}

static const Scenario scenarios[] = {
    {"/deadlock/none-with-slow-producer", "", wait_for_slow_producer, 0, expect_success_after_note},
    {"/deadlock/none-after-polls", "", poll_and_then_produce, 0, expect_success},
    {"/deadlock/main-thread-joins", "", block_while_main_thread_joins, 0, expect_deadlock},
    {"/deadlock/idle-worker", "", block_beside_idle_worker, 0, expect_deadlock},
    {"/deadlock/signal-thread", "", block_beside_signal_thread, 0, expect_deadlock},
    {"/deadlock/cycle", "", wait_for_cycle_beside_sleeping_thread, 0, expect_deadlock},
    {"/deadlock/polled-cycle", "", poll_cycle, 0, expect_deadlock},
    {"/deadlock/timeout", "--patience 0.1", block_beside_sleeping_thread, 0, expect_deadlock},
};

int main(int argc, char **argv)
{
    return scenarios_run(argc, argv, scenarios, G_N_ELEMENTS(scenarios), NULL);
}
