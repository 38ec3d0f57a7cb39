/* Area and the predicted clock, as a user sees them. */
#include "support/run.h"

#define LAUNCH "--global 4096 --arg in=buf:4096 --arg out=buf:4096 "
#define BOARD "[board]\nformat = 1\nname = mine\nbase = a10gx\n"

static Scratch *create_kernel_directory(void)
{
    Scratch *scratch = scratch_new();
    scratch_write_text(
        scratch, "k.cl",
        "kernel void k(global const float *restrict in, global float *restrict out)\n"
        "{ out[get_global_id(0)] = 3 * in[get_global_id(0)]; }\n");
    return scratch;
}

static void test_the_predicted_clock_is_the_default(void)
{
    g_autoptr(Scratch) scratch = create_kernel_directory();
    g_autoptr(Run) run = run_stallcast(scratch, "sim k.cl --json --no-ideal " LAUNCH);
    run_expect_status(run, 0);
    json_t *json = run->json;
    double cycles = json_get_number(json, "cycles");
    g_assert_cmpstr(json_get_text(json, "clock_source"), ==, "model");
    g_assert_cmpfloat(json_get_number(json, "clock_mhz"), ==,
                      json_get_number(json, "predicted_clock.mhz"));
    g_assert_cmpfloat_with_epsilon(json_get_number(json, "time_range_ms.0"),
                                   cycles / json_get_number(json, "clock_range_mhz.1") / 1e3, 1e-6);
    g_assert_cmpfloat_with_epsilon(json_get_number(json, "time_range_ms.1"),
                                   cycles / json_get_number(json, "clock_range_mhz.0") / 1e3, 1e-6);
    expect_contains(run->out, "the kernel clock is predicted");

    g_autoptr(Run) text = run_stallcast(scratch, "sim k.cl " LAUNCH);
    expect_contains(text->out, "MHz (predicted)");
    expect_contains(text->out, "for a clock between");
    expect_contains(text->out, "fits: about");
}

static void test_a_given_clock_has_no_range(void)
{
    g_autoptr(Scratch) scratch = create_kernel_directory();
    g_autoptr(Run) run = run_stallcast(scratch, "sim k.cl --json --clock-mhz 123 " LAUNCH);
    g_assert_cmpfloat(json_get_number(run->json, "clock_mhz"), ==, 123);
    g_assert_true(json_is_null(json_get_path(run->json, "clock_range_mhz")));
    g_assert_true(json_is_null(json_get_path(run->json, "time_range_ms")));
}

static void test_a_board_file_sets_the_device(void)
{
    g_autoptr(Scratch) scratch = create_kernel_directory();
    scratch_write_text(scratch, "small.ini", BOARD "[resources]\nalms = 34000\n");
    g_autoptr(Run) run = run_stallcast(scratch, "analyze k.cl --json --board small.ini");
    run_expect_status(run, 0);
    g_assert_true(json_is_false(json_get_path(run->json, "area.fits")));
    g_assert_cmpfloat(json_get_number(run->json, "area.device.ram_blocks"), ==, 2713);
    g_assert_cmpfloat(json_get_number(run->json, "area.causes.board_package.alms"), ==, 33400);
    g_assert_cmpfloat(json_get_number(run->json, "area.kernels.0.dsp_blocks"), ==, 1);
    expect_contains(json_get_text(run->json, "warnings.0"), "does not fit mine");

    g_autoptr(Run) text = run_stallcast(scratch, "analyze k.cl --board small.ini");
    expect_contains(text->out, "does not fit: about");
    expect_contains(text->out, "LSUs and caches");

    scratch_write_text(scratch, "none.ini", BOARD "[resources]\nalms = 30000\n");
    g_autoptr(Run) refused = run_stallcast(scratch, "analyze k.cl --json --board none.ini");
    expect_contains(json_get_text(refused->json, "errors.0"), "BSP uses 33400 of 30000 ALMs");
}

static void test_another_device_has_no_area(void)
{
    g_autoptr(Scratch) scratch = create_kernel_directory();
    scratch_write_text(scratch, "other.ini", BOARD "device = Arria 10 GX 660\n");
    g_autoptr(Run) run = run_stallcast(scratch, "analyze k.cl --json --board other.ini");
    run_expect_status(run, 0);
    g_assert_true(json_is_null(json_get_path(run->json, "area")));
    expect_contains(json_get_text(run->json, "predicted_clock.reasons.0"), "no [resources]");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/area/predicted-clock", test_the_predicted_clock_is_the_default);
    g_test_add_func("/area/given-clock", test_a_given_clock_has_no_range);
    g_test_add_func("/area/board-file", test_a_board_file_sets_the_device);
    g_test_add_func("/area/unknown-device", test_another_device_has_no_area);
    return g_test_run();
}
