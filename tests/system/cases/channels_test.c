/* The cases about channels. */
#include "system/cases/case.h"

#define SEND "--kernel send --arg src=buf:4096:iota --arg n=4096"
#define RECEIVE "--kernel receive --arg dst=buf:4096 --arg n=4096"

static void test_deep_channel(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = case_simulate(scratch, "channel_deadlock.cl", 0,
                                       "-DDEPTH=4096 " SEND " " RECEIVE " --dump dst=dst.bin");
    g_autofree int32_t *dst = case_read(scratch, "dst.bin", 4096, 4);
    for (int i = 0; i < 4096; i++)
        g_assert_cmpint(dst[i], ==, 8386560 - i);
    g_assert_cmpfloat(json_get_number(run->json, "channels.0.peak_fill"), ==, 4096);
}

static void expect_blocked(json_t *blocked, const char *kernel, double line, const char *channel,
                           const char *state)
{
    g_assert_cmpstr(json_get_text(blocked, "kernel"), ==, kernel);
    g_assert_cmpfloat(json_get_number(blocked, "line"), ==, line);
    g_assert_cmpstr(json_get_text(blocked, "channel"), ==, channel);
    g_assert_cmpstr(json_get_text(blocked, "state"), ==, state);
}

static void test_deadlock(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        case_simulate(scratch, "channel_deadlock.cl", 3, "-DDEPTH=8 " SEND " " RECEIVE);
    g_assert_cmpstr(json_get_text(run->json, "status"), ==, "deadlock");
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "blocked")), ==, 2);
    expect_blocked(json_get_path(run->json, "blocked.0"), "send", 31, "payload", "full");
    expect_blocked(json_get_path(run->json, "blocked.1"), "receive", 39, "summary", "empty");
    g_assert_cmpstr(json_get_text(run->json, "deadlock_fix.channels.0.name"), ==, "payload");
    g_assert_cmpfloat(json_get_number(run->json, "deadlock_fix.channels.0.depth"), ==, 4096);

    g_autoptr(Run) in_order =
        case_simulate(scratch, "channel_deadlock.cl", 3, "-DDEPTH=8 " SEND " --then " RECEIVE);
    expect_blocked(json_get_path(in_order->json, "blocked.0"), "send", 31, "payload", "full");
    expect_contains(json_get_text(in_order->json, "failure.text"), "receive");
}

static void test_narrow_io(void)
{
    constexpr int N = 1048576;
    static const uint32_t packings[] = {1, 2, 8};
    for (size_t i = 0; i < G_N_ELEMENTS(packings); i++) {
        uint32_t per_word = packings[i];
        g_autoptr(Scratch) scratch = scratch_new();
        g_autoptr(Run) run =
            case_simulate(scratch, "narrow_io.cl", 0,
                          "--board p520 --clock-mhz 300 -DPER_WORD=%u --arg src=buf:%d:iota "
                          "--arg n=%d --io-out kernel_output_ch0=link.bin",
                          per_word, N, N);
        g_autofree uint32_t *words = case_read(scratch, "link.bin", N / per_word, 32);
        for (uint32_t k = 0; k < N / per_word * 8; k++)
            g_assert_cmpuint(words[k], ==,
                             k % 8 < 8 - per_word ? 0 : k / 8 * per_word + k % 8 - (8 - per_word));
        expect_within_pct(json_get_number(run->json, "time_ms"), per_word == 1 ? 6.71 : 3.50, 2);
        g_assert_cmpstr(json_get_text(run->json, "bottleneck.kind"), ==,
                        per_word == 1 ? "io" : "compute");
        g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "kernels.0.sites.1.stall_pct"),
                                       per_word == 1 ? 48 : 0, 1);
        g_assert_cmpfloat(json_get_number(run->json, "links.0.payload_pct"), ==, 12.5 * per_word);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cases/channel-deadlock/deep", test_deep_channel);
    g_test_add_func("/cases/channel-deadlock/shallow", test_deadlock);
    g_test_add_func("/cases/narrow-io", test_narrow_io);
    return g_test_run();
}
