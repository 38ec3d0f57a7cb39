/* `stallcast validate`, on a loop whose time is known: one trip a cycle. */
#include "support/run.h"

static const char counter[] = "kernel void count(global int *restrict out, int trips) {\n"
                              "    int row = 0;\n"
                              "    for (int i = 0; i < trips * SCALE; i++)\n"
                              "        row ^= i * i;\n"
                              "    out[INDEX] = row;\n"
                              "}\n";

static Run *run_validate(const char *source, const char *table, const char *options)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", source);
    scratch_write_text(scratch, "t.csv", table);
    Run *run = run_stallcast(scratch, "validate t.csv --board p385a %s", options);
    g_assert_null(scratch_read(scratch, "out.bin", NULL));
    return run;
}

#define COUNTER "k.cl -DINDEX=0 --arg out=buf:1 --arg trips=n "

static void expect_near(const Run *run, const char *path, double expected, double tolerance)
{
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, path), expected, tolerance);
}

static void test_times(void)
{
    /* With 0.5 ms to launch, these take 1, 1.5 and 4.5 ms. */
    const char *table =
        "row,SCALE,n,time_ms,fmax_mhz\n7,1,100000,1.25,200\n8,2,50000,1,100\n9,8,200000,4.5,\n";
    const char *options =
        COUNTER "--clock-mhz 400 --launch-overhead-ms 0.5 --dump out=out.bin --json";
    g_autoptr(Run) run = run_validate(counter, table, options);
    run_expect_status(run, 0);
    expect_near(run, "rows.0.predicted_ms", 1, 0.005);
    expect_near(run, "rows.0.error_pct", -20, 0.5);
    expect_near(run, "rows.1.predicted_ms", 1.5, 0.005);
    expect_near(run, "rows.2.predicted_ms", 4.5, 0.01);
    expect_near(run, "rows.2.formula_ms", 4.5, 0.01);
    expect_near(run, "rows.2.row", 3, 0.1);
    expect_near(run, "rows.2.values.row", 9, 0.1);
    g_assert_cmpstr(json_get_text(run->json, "rows.1.clock_source"), ==, "measured");
    g_assert_cmpstr(json_get_text(run->json, "rows.2.clock_source"), ==, "user");
    expect_near(run, "mean_error_pct", 70.0 / 3, 0.5);
    expect_near(run, "rank_correlation", 0.5, 1e-9);
    expect_near(run, "regret_pct", 25, 1e-9);

    g_autofree char *alone = g_strconcat(options, " --jobs 1", NULL);
    g_autoptr(Run) serial = run_validate(counter, table, alone);
    g_assert_cmpstr(serial->out, ==, run->out);
}

static void test_formula_knows_bandwidth(void)
{
    g_autoptr(Run) run = run_validate(
        "kernel void copy(global const int16 *restrict a, global int16 *restrict b) {\n"
        "    b[get_global_id(0)] = a[get_global_id(0)];\n}\n",
        "time_ms,fmax_mhz\n1,100\n1,1000\n",
        "k.cl --global 65536 --arg a=buf:65536 --arg b=buf:65536 --launch-overhead-ms 0 --json");
    expect_near(run, "rows.0.formula_ms", 65536 / 100e3, 0.01);
    expect_near(run, "rows.1.formula_ms", 2 * 64 * 65536 / 34.133e6, 0.003);
}

/* Rows of twice and of half what `analyze` predicts are 50% and 100% off. */
static void test_area_and_clock(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", counter);
    g_autoptr(Run) design =
        run_stallcast(scratch, "analyze k.cl -DSCALE=1 -DINDEX=0 --board p385a --json");
    double alms = json_get_number(design->json, "area.alms");
    double mhz = json_get_number(design->json, "clock_mhz");
    g_autofree char *table = g_strdup_printf("SCALE,alms,fmax_mhz\n1,%.1f,%.2f\n1,%.1f,%.2f\n",
                                             2 * alms, mhz, alms / 2, 2 * mhz);
    g_autoptr(Run) run = run_validate(counter, table, "k.cl -DINDEX=0 --no-run --json");
    run_expect_status(run, 0);
    expect_near(run, "alms.mean_error_pct", 75, 0.01);
    expect_near(run, "fmax_mhz.mean_error_pct", 25, 0.01);
    expect_near(run, "fmax_mhz.in_range_pct", 50, 0.01);
    g_assert_true(json_is_null(json_get_path(run->json, "ram_blocks")));
    g_assert_true(json_is_null(json_get_path(run->json, "mean_error_pct")));
}

static void test_failed_rows(void)
{
    const char *table = "SCALE,INDEX,n,time_ms\n1,0,9,1\n1,5,9,1\n1+,0,9,1\n1,0,90000,1\n";
    g_autoptr(Run) run = run_validate(counter, table, COUNTER "--max-cycles 5000 --json");
    run_expect_status(run, 3);
    static const char *const statuses[] = {"ok", "fault", "error", "limit"};
    for (size_t i = 0; i < G_N_ELEMENTS(statuses); i++) {
        json_t *row = json_array_get(json_get_path(run->json, "rows"), i);
        g_assert_cmpstr(json_get_text(row, "status"), ==, statuses[i]);
        g_assert_true(json_is_null(json_get_path(row, "predicted_ms")) == (i > 0));
    }
    expect_contains(json_get_text(run->json, "rows.1.reason"), "k.cl:5");
    expect_near(run, "failed_rows", 3, 0.1);
    expect_contains(run->err, "3 of 4 rows failed");

    g_autoptr(Run) text = run_validate(counter, table, COUNTER "--max-cycles 5000");
    expect_contains(text->out, "Failed        3 rows");
    expect_max_100_columns(text->out);

    g_autoptr(Run) none = run_validate("kernel void", "N,time_ms\n1,1\n", "k.cl");
    run_expect_status(none, 1);
    expect_contains(none->err, "no row could be run");
}

static void test_lower_case_columns(void)
{
    g_autoptr(Run) run = run_validate(
        "#ifndef tile\n#define tile 1\n#endif\n"
        "#define IS_LONG (length > 1)\n"
        "#define AT(row) (row)\n"
        "__attribute__((num_compute_units(1)))\n"
        "kernel void count(global int *restrict out) {\n"
        "    int row = 0;\n"
        "#if IS_LONG\n"
        "    for (int i = 0; i < tile * trips; i++)\n"
        "        row ^= i * i;\n"
        "#endif\n"
        "    out[AT(0)] = row;\n"
        "}\n",
        "row,num_compute_units,not a name,tile,trips,length,out,time_ms\n1,1,x,5,10000,2,1,1\n",
        "k.cl --arg out=buf:out --units num_compute_units --json");
    run_expect_status(run, 0);
    expect_near(run, "rows.0.cycles", 50000, 500);
}

static void test_lost_columns(void)
{
    g_autofree char *source = g_strconcat("#define SCALE 3\n", counter, NULL);
    g_autoptr(Run) run = run_validate(source, "SCALE,index,n,time_ms\n1,1,9,1\n", COUNTER);
    expect_contains(run->err, "the source defines SCALE itself");
    expect_contains(run->err, "the column index does not set the macro INDEX");
}

static void test_cells_stay_data(void)
{
    g_autoptr(Run) run = run_validate(
        counter, "file,n,units,time_ms\nk.cl,9,,1\n--help,9,1,1\n@k.cl,9,1,1\nk.cl,9,--stepper,1\n",
        "{file} -DINDEX=0 -DSCALE=1 --arg out=buf:1 --arg trips={n} --units {units} --json");
    g_assert_cmpstr(json_get_text(run->json, "rows.0.status"), ==, "ok");
    expect_contains(json_get_text(run->json, "rows.1.reason"), "--help");
    expect_contains(json_get_text(run->json, "rows.2.reason"), "@k.cl");
    expect_contains(json_get_text(run->json, "rows.3.reason"), "stepper");
}

static void test_choice(void)
{
    const char *table = "SCALE,n,time_ms\n1,1,1\n1,2,1\n1,3,1\n1,4,1\n1,5,1\n1,6,1\n";
    g_autoptr(Run) run = run_validate(counter, table, COUNTER "--where 'n > 1' --every 3 --json");
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "rows")), ==, 2);
    expect_near(run, "rows.0.row", 2, 0.1);
    expect_near(run, "rows.1.row", 5, 0.1);
    g_autoptr(Run) picked = run_validate(counter, table, COUNTER "--pick 2 --pick-seed 5 --json");
    g_assert_cmpuint(json_array_size(json_get_path(picked->json, "rows")), ==, 2);
    g_assert_cmpfloat(json_get_number(picked->json, "rows.0.row"), <,
                      json_get_number(picked->json, "rows.1.row"));
}

static void test_refusals(void)
{
    static const struct {
        const char *table, *options, *complaint;
        int status;
    } cases[] = {
        {"n,fmax_mhz\n1,200\n", COUNTER, "no column time_ms", 1},
        {"n,time_ms\n1,\n", COUNTER, "row 1, column time_ms: the cell is empty", 1},
        {"n,time_ms\n1,1\n", COUNTER "--simd {lanes}", "{lanes} is not a column", 1},
        {"n,time_ms\n1,1\n", COUNTER "--where n==2", "no row", 1},
        {"n,time_ms\n1,1\n", COUNTER "--jobs {n}", "takes no {COLUMN}", 2},
        {"n,time_ms\n1,1\n", COUNTER "--jobs 0", "--jobs takes", 2},
        {"n,time_ms\n1,1\n", "", "name a kernel source", 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_validate(counter, cases[i].table, cases[i].options);
        run_expect_status(run, cases[i].status);
        expect_contains(run->err, cases[i].complaint);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/validate/times", test_times);
    g_test_add_func("/validate/formula-knows-bandwidth", test_formula_knows_bandwidth);
    g_test_add_func("/validate/area-and-clock", test_area_and_clock);
    g_test_add_func("/validate/failed-rows", test_failed_rows);
    g_test_add_func("/validate/lower-case-columns", test_lower_case_columns);
    g_test_add_func("/validate/lost-columns", test_lost_columns);
    g_test_add_func("/validate/cells-stay-data", test_cells_stay_data);
    g_test_add_func("/validate/choice", test_choice);
    g_test_add_func("/validate/refusals", test_refusals);
    return g_test_run();
}
