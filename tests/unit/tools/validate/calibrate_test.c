/* `stallcast calibrate` must find the parameters of a board that we changed, from its times alone.
 */
#include <string.h>

#include "support/run.h"
#include "tools/validate/fitted_board.h"
#include "tools/validate/parameters.h"

/* A chain of dependent loads shows the latency, and a wide stream the bandwidth. */
static const char source[] =
    "kernel void probe(global volatile int *next, global const int16 *restrict stream,\n"
    "                  global int *restrict out, int hops, int words) {\n"
    "    int at = 0;\n"
    "    for (int i = 0; i < hops; i++)\n"
    "        at = next[at];\n"
    "    for (int i = 0; i < words; i++) {\n"
    "        int16 word = stream[i];\n"
    "        int8 folded = word.lo ^ word.hi;\n"
    "        at ^= folded.s0 ^ folded.s1 ^ folded.s2 ^ folded.s3 ^ folded.s4 ^ folded.s5 ^\n"
    "              folded.s6 ^ folded.s7;\n"
    "    }\n"
    "    *out = at;\n"
    "}\n";
static const char launch[] =
    "k.cl --clock-mhz 400 --arg next=buf:1 --arg stream=buf:40000 --bank stream=1\n"
    "--arg out=buf:1 --arg hops=hops --arg words=words\n";
static const int designs[][2] = {{10, 10},    {2000, 10}, {10, 30000}, {300, 100},
                                 {900, 9000}, {50, 1000}, {10, 9000},  {4000, 20000},
                                 {30, 30},    {1000, 10}, {20, 20000}, {100, 4000}};

static void write_table(const Scratch *scratch, json_t *result)
{
    g_autoptr(GString) table = g_string_new("hops,words,time_ms\n");
    for (size_t i = 0; i < G_N_ELEMENTS(designs); i++) {
        json_t *row = result ? json_array_get(json_get_path(result, "rows"), i) : NULL;
        g_string_append_printf(table, "%d,%d,%.9g\n", designs[i][0], designs[i][1],
                               row ? json_get_number(row, "predicted_ms") : 1);
    }
    scratch_write_text(scratch, "t.csv", table->str);
}

static Scratch *make_workspace(void)
{
    Scratch *scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", source);
    scratch_write_text(scratch, "k.args", launch);
    scratch_write_text(scratch, "real.ini",
                       "[board]\nformat = 1\nname = real\nbase = p385a\nlaunch_overhead_ms = 0.12\n"
                       "[memory]\ncontroller_mhz = 200\n[dram]\nread_latency_ns = 310\n");
    write_table(scratch, NULL);
    return scratch;
}

static void simulate_on_board(const Scratch *scratch, const char *board)
{
    g_autoptr(Run) run = run_stallcast(scratch, "validate t.csv @k.args --board %s --json", board);
    run_expect_status(run, 0);
    write_table(scratch, run->json);
}

static json_t *find_parameter(const Run *run, const char *name)
{
    json_t *list = json_get_path(run->json, "parameters");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (g_str_equal(json_get_text(json_array_get(list, i), "name"), name))
            return json_array_get(list, i);
    g_assert_not_reached();
}

static void test_recovers_a_board(void)
{
    g_autoptr(Scratch) scratch = make_workspace();
    simulate_on_board(scratch, "real.ini");
    g_autoptr(Run) run =
        run_stallcast(scratch, "calibrate t.csv @k.args --board p385a -o fit.ini --json");
    run_expect_status(run, 0);
    g_assert_true(json_is_true(json_get_path(run->json, "helped")));
    g_assert_cmpfloat(json_get_number(run->json, "fitted.rows"), ==, 6);
    g_assert_cmpfloat(json_get_number(run->json, "unseen.rows"), ==, 6);
    g_assert_cmpfloat(json_get_number(run->json, "unseen.mean_error_before_pct"), >, 20);
    g_assert_cmpfloat(json_get_number(run->json, "unseen.mean_error_after_pct"), <, 1);
    g_assert_cmpfloat_with_epsilon(
        json_get_number(find_parameter(run, "launch_overhead_ms"), "after"), 0.12, 0.003);
    g_assert_cmpfloat_with_epsilon(json_get_number(find_parameter(run, "controller_mhz"), "after"),
                                   200, 4);
    g_assert_cmpfloat_with_epsilon(json_get_number(find_parameter(run, "read_latency_ns"), "after"),
                                   310, 6);
    g_assert_cmpstr(json_get_text(find_parameter(run, "write_to_read_ns"), "verdict"), ==,
                    "no_effect");

    g_autoptr(Run) again = run_stallcast(scratch, "validate t.csv @k.args --board fit.ini --json");
    g_assert_cmpfloat(json_get_number(again->json, "mean_error_pct"), <, 1);
    expect_contains(again->out, "was calibrated");
}

static void test_leaves_a_true_board_alone(void)
{
    g_autoptr(Scratch) scratch = make_workspace();
    simulate_on_board(scratch, "real.ini");
    g_autoptr(Run) run = run_stallcast(scratch, "calibrate t.csv @k.args --board real.ini --pick 4 "
                                                "--fit read_latency_ns -o fit.ini");
    run_expect_status(run, 0);
    expect_contains(run->out, "did not help");
    expect_max_100_columns(run->out);
    g_autofree char *board = scratch_read(scratch, "fit.ini", NULL);
    expect_contains(board, "read_latency_ns=310\n");
    g_assert_null(strstr(board, "was calibrated"));
}

/* A board file that is written and read again describes the same board. */
static void test_every_board_survives(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    g_autoptr(Scratch) scratch = scratch_new();
    const char *path = arena_printf(arena, "%s/b.ini", scratch);
    for (const Board *const *start = board_list(arena); *start; start++) {
        g_assert_true(fitted_board_write(path, &(Calibration){.board = *start}, diags));
        const Board *board = board_load(arena, path, diags);
        g_assert_nonnull(board);
        g_assert_true(board_is_named(board, (*start)->name));
        Values read = parameters_read_board(board), written = parameters_read_board(*start);
        for (ParameterId id = 0; id < PARAMETER_COUNT; id++)
            g_assert_cmpfloat(read.of[id], ==, written.of[id]);
        g_assert_cmpuint(board->memories[0].bank_bytes, ==, (*start)->memories[0].bank_bytes);
        g_assert_cmpuint(board->resources.bsp_alms, ==, (*start)->resources.bsp_alms);
        g_assert_true(board->lsus.high_clock == (*start)->lsus.high_clock);
        g_assert_cmpuint(board->io_channel_count, ==, (*start)->io_channel_count);
        for (size_t i = 0; i < board->io_channel_count; i++) {
            g_assert_true(board->io_channels[i].is_input == (*start)->io_channels[i].is_input);
            g_assert_cmpfloat(board->io_channels[i].words_per_s, ==,
                              (*start)->io_channels[i].words_per_s);
        }
    }
}

static void test_refusals(void)
{
    static const struct {
        const char *options, *expected_error;
        int status;
    } cases[] = {
        {"-o t.csv", "would overwrite", 1},    {"-o ./k.cl", "would overwrite", 1},
        {"-o k.args", "would overwrite", 1},   {"-o real.ini", "would overwrite the input", 1},
        {"-o no/fit.ini", "cannot write", 1},  {"--pick 3", "at least 4", 1},
        {"--fit banks", "read_latency_ns", 2},
    };
    g_autoptr(Scratch) scratch = make_workspace();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run =
            run_stallcast(scratch, "calibrate t.csv @k.args --board real.ini %s", cases[i].options);
        run_expect_status(run, cases[i].status);
        expect_contains(run->err, cases[i].expected_error);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/calibrate/recovers-a-board", test_recovers_a_board);
    g_test_add_func("/calibrate/leaves-a-true-board-alone", test_leaves_a_true_board_alone);
    g_test_add_func("/calibrate/every-board-survives", test_every_board_survives);
    g_test_add_func("/calibrate/refusals", test_refusals);
    return g_test_run();
}
