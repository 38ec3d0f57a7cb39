/* `stallcast link`: its figures against their formulas, and bad input. */
#include "unit/tools/width_adapter/pairs.h"

#define LINK "link --sample-bits 24 --link-bits 64 --link-rate 100M "

static void test_rates(void)
{
    g_autoptr(Run) run = run_stallcast(".", LINK "--sample-rate 150M --json");
    const double per_word[] = {1, 2, 64.0 / 24};
    for (size_t i = 0; i < G_N_ELEMENTS(per_word); i++) {
        json_t *option = json_array_get(json_get_path(run->json, "options"), i);
        g_assert_cmpfloat_with_epsilon(json_get_number(option, "max_sample_rate"),
                                       100e6 * per_word[i], 1);
        g_assert_cmpfloat_with_epsilon(json_get_number(option, "link_use_pct"), 150 / per_word[i],
                                       1e-6);
        g_assert_cmpfloat_with_epsilon(json_get_number(option, "payload_pct"),
                                       100 * per_word[i] * 24 / 64, 1e-6);
        g_assert_cmpint(json_is_true(json_get_path(option, "meets_rate")), ==, i > 0);
    }
    g_assert_cmpfloat(json_get_number(run->json, "options.0.alms"), <,
                      json_get_number(run->json, "options.1.alms"));
    g_assert_cmpfloat(json_get_number(run->json, "options.1.alms"), <,
                      json_get_number(run->json, "options.2.alms"));
}

static void test_recommendations(void)
{
    static const struct {
        const char *words, *scheme, *remark;
    } cases[] = {
        {"--sample-rate 100M", "pad", "cheapest"},
        {"--sample-rate 101M", "pack", "cheapest"},
        {"--sample-rate 266M", "gearbox", "cheapest"},
        {"--sample-rate 267M", NULL, "6.408 Gbit/s"},
        {"--sample-rate 150M --clock-mhz 100", NULL, "--sample-bits 48"},
        {"", "gearbox", "fastest"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_stallcast(".", LINK "%s --json", cases[i].words);
        run_expect_status(run, cases[i].scheme ? 0 : 3);
        g_assert_cmpstr(json_string_value(json_get_path(run->json, "recommended")), ==,
                        cases[i].scheme);
        expect_contains(json_get_text(run->json, "verdict"), cases[i].remark);
        g_autoptr(Run) text = run_stallcast(".", LINK "%s", cases[i].words);
        expect_max_100_columns(text->out);
    }
}

static void test_bad_input(void)
{
    static const char *const cases[][2] = {
        {LINK "--sample-bits 0", "--sample-bits"},
        {LINK "--link-bits 5000", "4096"},
        {LINK "--link-bits 2.5", "--link-bits"},
        {LINK "--link-rate 0", "--link-rate"},
        {LINK "--sample-rate 1e30", "--sample-rate"},
        {LINK "--scheme zip", "gearbox"},
        {LINK "--name ../x", "a letter"},
        {"link --link-bits 64", "needs --sample-bits"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_stallcast(".", "%s", cases[i][0]);
        run_expect_status(run, 2);
        expect_contains(run->err, cases[i][1]);
    }
}

static void test_overwrites_nothing(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "link.v", "mine");
    g_autoptr(Run) refused = run_stallcast(scratch, LINK "--emit .");
    run_expect_status(refused, 1);
    expect_contains(refused->err, "--force");
    g_autofree char *kept = scratch_read(scratch, "link.v", NULL);
    g_assert_cmpstr(kept, ==, "mine");
    g_assert_null(scratch_read(scratch, "link.h", NULL));

    g_autoptr(Run) forced = run_stallcast(scratch, LINK "--emit . --force");
    run_expect_status(forced, 0);
    g_autofree char *replaced = scratch_read(scratch, "link.v", NULL);
    expect_contains(replaced, "module link_pack");
}

/* Platform Designer's commands are stood in for by one that prints its words. */
static void test_component_file(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    pair_emit((Pair){12, 64, "gearbox"}, scratch, "adc", 1e6, 100);
    scratch_write_text(scratch, "read.tcl",
                       "rename package {}\nproc unknown args { puts $args }\n"
                       "source adc_pack_hw.tcl\nsource adc_unpack_hw.tcl\n");
    g_autoptr(Run) run = run_program(scratch, "tclsh read.tcl");
    run_expect_status(run, 0);
    expect_contains(run->out, "add_interface_port in in_data data Input 16\n");
    expect_contains(run->out, "add_interface_port out out_data data Output 64\n");
    expect_contains(run->out, "add_interface_port control restart restart Input 1\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/link/rates", test_rates);
    g_test_add_func("/link/recommendations", test_recommendations);
    g_test_add_func("/link/bad-input", test_bad_input);
    g_test_add_func("/link/overwrites-nothing", test_overwrites_nothing);
    g_test_add_func("/link/component-file", test_component_file);
    return g_test_run();
}
