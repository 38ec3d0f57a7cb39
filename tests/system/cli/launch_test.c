/* From launch options to what the kernels see, and what a user is told when either is wrong. */
#include <string.h>

#include "support/run.h"

static const char source[] =
    "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
    "#define N 64\n"
    "typedef struct { char low, high; } Pair;\n"
    "kernel void scale(global const int *restrict in, global int *restrict out, int gain)\n"
    "{\n"
    "    out[get_global_id(0)] = gain * in[get_global_id(0)];\n" /* Line 6. */
    "}\n"
    "kernel void mix(global float *restrict out, float2 v, Pair p, local int *spare)\n"
    "{\n"
    "    spare[p.low] = p.high;\n"
    "    out[0] = v.x * v.y + spare[1];\n"
    "}\n"
    "kernel void bump(global int *data) { data[0]++; printf(\"now %d\\n\", data[0]); }\n"
    "kernel __attribute__((reqd_work_group_size(8, 1, 1)))\n"
    "void eight(global int *restrict out) { out[get_global_id(0)] = get_local_id(0); }\n";

static Run *run_sim(const Scratch *scratch, const char *text, const char *arguments, int status)
{
    scratch_write_text(scratch, "k.cl", text);
    Run *run = run_stallcast(scratch, "sim k.cl --json --advice none %s", arguments);
    run_expect_status(run, status);
    return run;
}

static void expect_file(const Scratch *scratch, const char *name, const void *expected, size_t size)
{
    size_t bytes = 0;
    g_autofree void *data = scratch_read(scratch, name, &bytes);
    expect_bytes(data, bytes, expected, size);
}

static void expect_keys(json_t *object, const char *keys)
{
    g_auto(GStrv) paths = g_strsplit(keys, " ", -1);
    for (char **path = paths; *path; path++)
        json_get_path(object, *path);
}

#define SCALE "--kernel scale --global N --arg in=buf:N:iota --arg out=buf:N --arg gain=3 "

static void test_documented_json_keys(void)
{
    g_autoptr(Run) run = run_stallcast(PROJECT_ROOT, "sim @examples/channel_pipeline.args --json");
    expect_keys(run->json, "schema status board clock_mhz clock_source clock_range_mhz cycles "
                           "time_ms launch_overhead_ms ideal_memory_cycles sampled "
                           "sample_error_pct area blocked advice assumptions warnings");
    expect_keys(json_get_path(run->json, "bottleneck"), "kind kernel file line text");
    expect_keys(json_get_path(run->json, "channels.0"), "name depth peak_fill");
    json_t *kernel = json_get_path(run->json, "kernels.0");
    expect_keys(kernel, "name kind launch copy start_cycle cycles ideal_memory_cycles");
    expect_keys(json_get_path(kernel, "breakdown"),
                "compute dependence global_memory local_memory barrier channel io");
    expect_keys(json_get_path(kernel, "loops.0"),
                "id file line block pipelined ii latency iterations origin reason");
    expect_keys(
        json_get_path(kernel, "sites.0"),
        "id file line kind unit width_bits stall_pct occupancy_pct gb_per_s efficiency_pct");
}

static void test_every_kind_of_argument(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = run_sim(scratch, source,
                                 "--kernel mix --arg out=buf:1 --arg=v=1.5,4 --arg p=1,-N+N+7 "
                                 "--arg spare=local:4*4 --dump out=out",
                                 0);
    expect_file(scratch, "out", &(float){13}, sizeof(float));
}

static void test_launches_share_buffers(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        run_sim(scratch, source,
                "--kernel scale --global 4 --arg in=buf:4:iota --arg out=buf:4 --arg gain=3 --then "
                "--kernel scale --global 4 --arg in=same:scale.out --arg out=same:scale.in "
                "--arg gain=-2 --dump out=out",
                0);
    expect_file(scratch, "out", (int32_t[]){0, -6, -12, -18}, 4 * sizeof(int32_t));
    g_assert_cmpfloat(json_get_number(run->json, "kernels.1.launch"), ==, 1);
    g_assert_cmpfloat(json_get_number(run->json, "kernels.1.start_cycle"), >=,
                      json_get_number(run->json, "kernels.0.cycles"));
}

static void test_ideal_run_has_no_side_effects(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    /* At this clock, memory responds later than the schedule allows for. */
    g_autoptr(Run) both = run_sim(
        scratch, source, "--kernel bump --arg data=buf:1:41 --clock-mhz 900 --dump data=out", 0);
    expect_file(scratch, "out", &(int32_t){42}, sizeof(int32_t));
    g_assert_cmpstr(json_get_text(both->json, "printf"), ==, "now 42\n");
    double cycles = json_get_number(both->json, "cycles");
    g_assert_cmpfloat(json_get_number(both->json, "ideal_memory_cycles"), <, cycles);

    g_autoptr(Run) one =
        run_sim(scratch, source,
                "--kernel bump --arg data=buf:1:41 --clock-mhz 900 --no-ideal --stepper", 0);
    g_assert_cmpfloat(json_get_number(one->json, "cycles"), ==, cycles);
    g_assert_true(json_is_null(json_get_path(one->json, "ideal_memory_cycles")));
}

static void test_shaping_options(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = run_sim(scratch, source,
                                 SCALE "--simd N/16 --units 2 --local 16 --bank in=1 --bank out=2 "
                                       "--clock-mhz 200 --board p385a",
                                 0);
    g_assert_cmpfloat(json_get_number(run->json, "kernels.0.simd"), ==, 4);
    g_assert_cmpfloat(json_get_number(run->json, "kernels.0.units"), ==, 2);
    g_assert_cmpfloat(json_get_number(run->json, "kernels.0.sites.0.width_bits"), ==, 4 * 32);
    g_assert_true(json_is_false(json_get_path(run->json, "interleaved")));
    expect_contains(json_get_text(run->json, "assumptions.0"), "-no-interleaving");
    g_assert_cmpstr(json_get_text(run->json, "clock_source"), ==, "user");
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "time_ms"),
                                   json_get_number(run->json, "cycles") / 200e3, 1e-12);

    g_autoptr(Run) analysis = run_stallcast(scratch, "analyze k.cl --json " SCALE "--units 3");
    g_assert_cmpuint(json_array_size(json_get_path(analysis->json, "kernels")), ==, 1);
    g_assert_cmpfloat(json_get_number(analysis->json, "kernels.0.units"), ==, 3);
    g_assert_null(json_object_get(analysis->json, "cycles"));
}

static void test_bad_launches(void)
{
    static const char *const cases[][2] = {
        {"", "scale, mix, bump, eight"},
        {"--kernel scal", "no kernel 'scal'; the source has scale"},
        {"--kernel scale --arg in=buf:1", "missing a value for out, gain"},
        {SCALE "--arg gian=1", "--arg gain=INTEGER"},
        {SCALE "--arg in=5", "--arg in=buf:COUNT"},
        {SCALE "--arg gain=buf:4", "gain cannot be 'buf:4'"},
        {SCALE "--arg gain=1<<31", "to 2147483647"},
        {SCALE "--arg in=buf:1<<50", "too many"},
        {SCALE "--arg in=file:none", "cannot read none"},
        {SCALE "--arg in=same:mix.out", "launched kernel"},
        {SCALE "--arg in=same:scale.in", "circular"},
        {SCALE "--dump gain=out", "no buffer 'gain'"},
        {SCALE "--bank in=3 --board p385a", "from 1 to 2"},
        {SCALE "--global M", "M is neither"},
        {SCALE "--global N/0", "divides by zero"},
        {SCALE "--global 1,2,3,4", "one to three"},
        {SCALE "--local 8,8", "more dimensions"},
        {SCALE "--simd 4", "give --local"},
        {SCALE "--simd 3 --local 12", "1, 2, 4, 8 or 16"},
        {SCALE "--units 2 " SCALE "--units 3", "built only once"},
        {SCALE "--board a11gx", "a10gx"},
        {SCALE "--io-out nowhere=out", "nowhere"},
        {"--kernel eight --arg out=buf:N --global N --local 16", "--local must be 8"},
        {"--kernel eight --arg out=buf:N --global 12 --local 8", "16 would work"},
        {"--kernel eight --arg out=buf:N --local 8", "needs --global"},
    };
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_sim(scratch, source, cases[i][0], 1);
        expect_contains(json_get_text(run->json, "errors.0"), cases[i][1]);
    }
}

static void test_pipes_take_no_value(void)
{
    static const char ends[] =
        "#define BLOCKING __attribute__((blocking))\n"
        "kernel void put(write_only pipe int BLOCKING p) { int x = 3; write_pipe(p, &x); }\n"
        "kernel void get(read_only pipe int BLOCKING p, global int *out)\n"
        "{ int x; read_pipe(p, &x); *out = x; }\n";
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        run_sim(scratch, ends, "--kernel put --kernel get --arg out=buf:1 --dump out=out", 0);
    expect_file(scratch, "out", &(int32_t){3}, sizeof(int32_t));
    g_autoptr(Run) refused = run_sim(scratch, ends, "--kernel put --arg p=1", 1);
    expect_contains(refused->err, "is a pipe");
}

static void test_a_syntax_error_has_its_line(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        run_sim(scratch, "channel int c;\n\nkernel void k(void) { int x = ; }\n", "", 1);
    g_assert_true(g_str_has_prefix(json_get_text(run->json, "errors.0"), "k.cl:3:"));
    g_assert_true(g_str_has_prefix(run->err, "k.cl:3: error: "));
}

static void test_a_fault_keeps_the_old_dump(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write(scratch, "out", "\1\0\0", 3);
    g_autoptr(Run) run = run_sim(scratch, source, SCALE "--arg in=buf:N-1 --dump out=out", 3);
    g_assert_cmpstr(json_get_text(run->json, "status"), ==, "fault");
    g_assert_cmpfloat(json_get_number(run->json, "failure.line"), ==, 6);
    g_assert_cmpstr(json_get_text(run->json, "failure.buffer"), ==, "in");
    g_assert_cmpfloat(json_get_number(run->json, "failure.index"), ==, 63);
    expect_contains(run->err, "out was not written");
    expect_file(scratch, "out", "\1\0\0", 3);
}

static void test_io_channels(void)
{
    static const char relay[] =
        "channel ulong4 in __attribute__((io(\"kernel_input_ch0\")));\n"
        "channel ulong4 out __attribute__((io(\"kernel_output_ch0\")));\n"
        "kernel void relay(int n)\n"
        "{ for (int i = 0; i < n; i++) write_channel_intel(out, read_channel_intel(in) + 1); }\n";
    constexpr int WORDS = 1000;
    constexpr int NUMBERS = 4 * WORDS;
    uint64_t numbers[NUMBERS + 1];
    for (uint64_t i = 0; i <= NUMBERS; i++)
        numbers[i] = i;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write(scratch, "in", numbers, NUMBERS * sizeof *numbers);
    g_autoptr(Run) run = run_sim(scratch, relay,
                                 "--board p520 --arg n=1000 --io-in kernel_input_ch0=in "
                                 "--io-rate kernel_input_ch0=1M --io-out kernel_output_ch0=out",
                                 0);
    expect_file(scratch, "out", numbers + 1, NUMBERS * sizeof *numbers);
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "time_ms"), 1, 0.01);
    g_assert_cmpfloat(json_get_number(run->json, "ideal_memory_cycles"), ==,
                      json_get_number(run->json, "cycles"));
}

typedef struct {
    const char *name, *body, *arguments;
    int exit_status;
    const char *status, *part; /* `part` is a substring of the output. */
} ErrorCase;

static const ErrorCase error_cases[] = {
    {"/error/division-by-zero", "out[0] = 7 / n + 7 % n;", "", 0, "ok", "zero"},
    {"/error/endless-loop", "while (n == 0) out[0]++;", "--max-cycles 1e5", 3, "limit", "Limit"},
    {"/error/huge-private-array", "int a[1 << 30]; a[n] = 1; out[0] = a[out[1]];", "", 1, "error",
     "k.cl:"},
    {"/error/divergent-barrier",
     "if (get_local_id(0) < 2) barrier(CLK_LOCAL_MEM_FENCE); out[get_global_id(0)] = 1;",
     "--global 4 --local 4", 3, "deadlock", "barrier"},
    {"/error/deadlock", "out[0] = read_channel_intel(c); write_channel_intel(c, out[0]);", "", 3,
     "deadlock", "k.cl:4    empty  c"},
};

static void test_error_case(const void *data)
{
    const ErrorCase *error_case = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *text = g_strdup_printf(
        "channel int c;\nkernel void k(global int *out, int n)\n{\n%s\n}\n", error_case->body);
    g_autofree char *arguments =
        g_strconcat("--arg out=buf:4 --arg n=0 ", error_case->arguments, NULL);
    g_autoptr(Run) run = run_sim(scratch, text, arguments, error_case->exit_status);
    g_assert_cmpstr(json_get_text(run->json, "status"), ==, error_case->status);
    g_autoptr(Run) plain = run_stallcast(scratch, "sim k.cl --advice none %s", arguments);
    g_autofree char *printed = g_strconcat(plain->out, plain->err, NULL);
    expect_contains(printed, error_case->part);
    expect_max_100_columns(plain->out);
}

static void test_tiny_groups_are_not_modelled(void)
{
    for (int items = 8; items <= 16; items *= 2)
        for (int units = 1; units <= 2; units++) {
            g_autoptr(Run) run = run_stallcast(
                PROJECT_ROOT,
                "sim @examples/vector_add.args --no-ideal --global 64 --local %d --units %d", items,
                units);
            run_expect_status(run, 0);
            g_assert_cmpint(strstr(run->err, "not modelled") != NULL, ==, items == 8 && units == 2);
        }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/launch/documented-json-keys", test_documented_json_keys);
    g_test_add_func("/launch/every-kind-of-argument", test_every_kind_of_argument);
    g_test_add_func("/launch/launches-share-buffers", test_launches_share_buffers);
    g_test_add_func("/launch/ideal-run-has-no-side-effects", test_ideal_run_has_no_side_effects);
    g_test_add_func("/launch/shaping-options", test_shaping_options);
    g_test_add_func("/launch/bad-launches", test_bad_launches);
    g_test_add_func("/launch/pipes-take-no-value", test_pipes_take_no_value);
    g_test_add_func("/launch/a-syntax-error-has-its-line", test_a_syntax_error_has_its_line);
    g_test_add_func("/launch/a-fault-keeps-the-old-dump", test_a_fault_keeps_the_old_dump);
    g_test_add_func("/launch/tiny-groups-are-not-modelled", test_tiny_groups_are_not_modelled);
    g_test_add_func("/launch/io-channels", test_io_channels);
    for (size_t i = 0; i < G_N_ELEMENTS(error_cases); i++)
        g_test_add_data_func(error_cases[i].name, &error_cases[i], test_error_case);
    return g_test_run();
}
