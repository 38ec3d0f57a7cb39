/* The contract of backend.h for a host, which submits launches between calls of `advance`. */
#include "unit/backend/pipeline/script.h"

constexpr int TRIP_COUNT = 1000;
constexpr int LATENCY_CYCLES = 5;

/* Kernel 0 writes TRIP_COUNT elements to a channel, and kernel 1 reads `read_count`. */
static Script *make_channel_pair(Arena *arena, uint32_t read_count)
{
    Script *script = script_new(arena, "a10gx");
    uint32_t channel = script_add_channel(script, 8, 1);
    for (int is_reader = 0; is_reader < 2; is_reader++) {
        DesignBody *kernel = script_add_kernel(script, KERNEL_TASK, 1, 1);
        ScriptLoop *loop = script_add_loop(script, kernel, is_reader ? read_count : TRIP_COUNT, 1);
        script_add_delay(&loop->design.body, LATENCY_CYCLES);
        SiteKind kind = is_reader ? SITE_CHANNEL_READ : SITE_CHANNEL_WRITE;
        script_add_site(script, &loop->design.body, kind, 0)->design.channel = channel;
    }
    return script;
}

/* Advances in steps of 7 cycles until launch `index` finishes or the state changes. */
static BackendState wait_for_launch(Backend *backend, size_t index, Diagnostics *diags)
{
    BackendState state = BACKEND_RUNNING;
    while (state == BACKEND_RUNNING && !backend->ops->get_launch_result(backend, index)) {
        uint64_t start = backend->ops->get_status(backend).cycle;
        state = backend->ops->advance(backend, 7, diags);
        g_assert_cmpuint(backend->ops->get_status(backend).cycle, <=, start + 7);
    }
    return state;
}

static void test_host_equals_batch(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    Script *script = make_channel_pair(arena, TRIP_COUNT);
    Backend *backend = script_create_backend(script, (RunOptions){.has_host = true});
    script_submit(script, backend, &script->launches[0]);
    script_submit(script, backend, &script->launches[1]);
    g_assert_cmpint(wait_for_launch(backend, 0, diags), ==, BACKEND_RUNNING);
    g_assert_cmpuint(backend->ops->take_result(backend, false, diags)->kernel_count, ==, 1);
    g_assert_cmpint(wait_for_launch(backend, 1, diags), ==, BACKEND_RUNNING);
    uint64_t expected_cycles = 1 + TRIP_COUNT - 1 + LATENCY_CYCLES;
    g_assert_cmpuint(backend->ops->take_result(backend, true, diags)->cycles, ==, expected_cycles);
    g_assert_cmpuint(script_run(script, (RunOptions){})->cycles, ==, expected_cycles);
}

static void test_launch_ends_stall(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    Script *script = make_channel_pair(arena, TRIP_COUNT + 1);
    Backend *backend = script_create_backend(script, (RunOptions){.has_host = true});
    script_submit(script, backend, &script->launches[0]);
    g_assert_cmpint(wait_for_launch(backend, 0, diags), ==, BACKEND_STALLED);
    g_assert_cmpuint(backend->ops->count_channel_writes(backend, 0), ==, 8);
    BackendStatus status = backend->ops->get_status(backend);
    g_assert_true(status.has_channel_state);
    backend->ops->pass_time(backend, 500);
    script_submit(script, backend, &script->launches[1]);
    g_assert_cmpint(wait_for_launch(backend, 0, diags), ==, BACKEND_RUNNING);

    g_assert_cmpint(wait_for_launch(backend, 1, diags), ==, BACKEND_STALLED);
    backend->ops->fail_stalled_run(backend);
    const Result *result = backend->ops->take_result(backend, true, diags);
    g_assert_cmpint(result->status, ==, RUN_DEADLOCK);
    g_assert_cmpstr(result->failure.kernel_name, ==, "k");
    g_assert_cmpuint(result->kernels[1].start_cycle, ==, status.cycle + 500);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/backend/host-equals-batch", test_host_equals_batch);
    g_test_add_func("/backend/launch-ends-stall", test_launch_ends_stall);
    return g_test_run();
}
