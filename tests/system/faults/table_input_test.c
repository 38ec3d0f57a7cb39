/* `run_validate` and `calibrate` read a table as its author meant it, or name what they do not use.
 */
#include <string.h>

#include "support/run.h"

/* An iteration takes a cycle. */
static const char counter[] = "kernel void count(global int *restrict out, int trips) {\n"
                              "    int x = 0; /* A comment that names Note. */\n"
                              "#if DOUBLED\n"
                              "    trips *= 2;\n"
                              "#endif\n"
                              "    for (int i = 0; i < trips * SCALE; i++)\n"
                              "        x ^= i * i;\n"
                              "    out[0] = x;\n"
                              "}\n";

typedef struct {
    const char *name, *table, *options;
    double cycles;      /* The first row's request. */
    double clock_mhz;   /* 0 for the predicted one. */
    const char *unused; /* The columns that a warning names, or NULL. */
} TableCase;

#define FIXED "-DSCALE=1 --arg trips=10000"

static const TableCase cases[] = {
    {"fmax", "time_ms,fmax\n1,200\n", FIXED, 10000, 200, NULL},
    {"clock-mhz", "time_ms,clock_mhz\n1,200\n", FIXED " --clock-mhz {clock_mhz}", 10000, 200, NULL},
    {"mhz", "time_ms,MHz\n1,200\n", FIXED, 10000, 200, NULL},
    {"two-clocks", "time_ms,clock_mhz,fmax_mhz\n1,200,150\n", FIXED, 10000, 150, "clock_mhz."},
    {"unused", "Note,SCALE,x,time_ms,freq\na,1,2,1,200\n", "--arg trips=10000", 10000, 0,
     "Note, x, freq."},
    {"unused-macro", "SCALES,time_ms\n4,1\n", FIXED, 10000, 0, "SCALES."},
    {"where-uses-a-column", "run,time_ms\n1,1\n", FIXED " --where run==1", 10000, 0, NULL},
    {"zero-padded", "N,SCALE,time_ms\n0100,0090,1\n", "--arg trips=N", 9000, 0, NULL},
    {"true", "DOUBLED,time_ms\nTRUE,1\nFALSE,1\n", FIXED, 20000, 0, NULL},
    {"false", "DOUBLED,time_ms\nFalse,1\nTrue,1\n", FIXED, 10000, 0, NULL},
    {"yes", "DOUBLED,time_ms\nyes,1\nno,1\n", FIXED, 20000, 0, NULL},
    {"letter-case-in-if", "Doubled,time_ms\n1,1\n", FIXED, 20000, 0, NULL},
    {"letter-case-in-code", "scale,time_ms\n3,1\n", "--arg trips=10000", 30000, 0, NULL},
    {"letter-case-in-launch", "n,time_ms\n5000,1\n", "-DSCALE=1 --arg trips=N", 5000, 0, NULL},
    {"missing-values", "DOUBLED,time_ms,fmax_mhz\nn/a,1,n/a\n1,N/A,200\n", FIXED, 10000, 0, NULL},
};

static void test_table(const void *data)
{
    const TableCase *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", counter);
    scratch_write_text(scratch, "t.csv", test->table);
    g_autoptr(Run) run =
        run_stallcast(scratch, "validate t.csv k.cl --arg out=buf:1 %s --json", test->options);
    run_expect_status(run, 0);
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "rows.0.cycles"), test->cycles, 500);
    g_assert_cmpstr(json_get_text(run->json, "rows.0.clock_source"), ==,
                    test->clock_mhz > 0 ? "measured" : "predicted");
    if (test->clock_mhz > 0)
        g_assert_cmpfloat(json_get_number(run->json, "rows.0.clock_mhz"), ==, test->clock_mhz);
    g_autofree char *warning = g_strconcat("unused columns: ", test->unused, NULL);
    if (test->unused)
        expect_contains(run->err, warning);
    else
        g_assert_null(strstr(run->err, warning));
}

static void test_wrong_output_fails_a_row(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl",
                       "kernel void k(global int *restrict out) {\n"
                       "    out[get_global_id(0)] = get_global_id(0) * SCALE; }\n");
    scratch_write_text(scratch, "t.csv", "SCALE,time_ms\n2,1\n3,1\n");
    static const int32_t expected[] = {0, 2, 4, 6};
    scratch_write(scratch, "expected.bin", expected, sizeof expected);
    g_autoptr(Run) run = run_stallcast(
        scratch, "validate t.csv k.cl --global 4 --arg out=buf:4 --expect out=expected.bin --json");
    run_expect_status(run, 3);
    g_assert_cmpstr(json_get_text(run->json, "rows.0.status"), ==, "ok");
    g_assert_cmpstr(json_get_text(run->json, "rows.1.status"), ==, "wrong_output");
    expect_contains(json_get_text(run->json, "rows.1.reason"), "3 of the 4 values of `out` differ");
}

static void test_calibrate_replaces_only_its_own_board(void)
{
    static const char own_board[] =
        "# measured by hand\n[board]\nformat = 1\nname = lab_card\nbase = s10gx\n";
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", counter);
    scratch_write_text(scratch, "t.csv", "SCALE,time_ms\n1,0.22\n2,0.24\n3,0.26\n4,0.28\n");
    scratch_write_text(scratch, "lab.ini", own_board);
    static const char *const outputs[] = {"lab.ini", "fit.ini", "fit.ini"};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        g_autoptr(Run) run = run_stallcast(scratch,
                                           "calibrate t.csv k.cl --board p385a --arg out=buf:1 "
                                           "--arg trips=100 --fit launch_overhead_ms -o %s",
                                           outputs[i]);
        run_expect_status(run, i == 0 ? 1 : 0);
    }
    g_autofree char *text = scratch_read(scratch, "lab.ini", NULL);
    g_assert_cmpstr(text, ==, own_board);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/table/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_table);
    }
    g_test_add_func("/table/wrong-output-fails-a-row", test_wrong_output_fails_a_row);
    g_test_add_func("/table/calibrate-replaces-only-its-own-board",
                    test_calibrate_replaces_only_its_own_board);
    return g_test_run();
}
