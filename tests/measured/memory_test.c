/* The model against published measurements of real boards. Each test prints its errors, where an
 * error is predicted time / measured time - 1. Tests over entire tables need those tables. */
#include <math.h>

#include "support/run.h"
#include "unit/backend/pipeline/lsu/testbench.h"

#define KERNELS PROJECT_ROOT "/tests/measured"
#define TABLES PROJECT_ROOT "/../shared/measured/"

/* The families' load latencies. A real pipeline has one more slot, but unlike the testbench it
 * cannot refill a slot in the cycle in which it is freed. */
constexpr int ARRIA10_DEPTH = 134;
constexpr int STRATIX10_DEPTH = 256;
constexpr int AGILEX7_DEPTH = 512;
constexpr int MAX_COLUMNS = 16;
constexpr int STEPS = 65536;

typedef struct {
    double cells[MAX_COLUMNS];
} Row;

typedef struct {
    double sum_pct, worst_pct;
    int count;
} Errors;

static void errors_add(Errors *errors, double predicted_time, double measured_time)
{
    double pct = 100 * (predicted_time / measured_time - 1);
    errors->sum_pct += fabs(pct);
    errors->worst_pct = fabs(pct) > fabs(errors->worst_pct) ? pct : errors->worst_pct;
    errors->count++;
}

static void errors_check(const Errors *errors, const char *name, double max_pct)
{
    g_assert_cmpint(errors->count, >, 0);
    double mean_pct = errors->sum_pct / errors->count;
    g_test_message("%s: mean %.2f%%, worst %+.0f%%, %d values", name, mean_pct, errors->worst_pct,
                   errors->count);
    g_assert_cmpfloat(mean_pct, <=, max_pct);
}

static void check_value(const char *name, double predicted, double measured, double max_pct)
{
    g_test_message("%s: %.1f against %.1f", name, predicted, measured);
    g_assert_cmpfloat_with_epsilon(predicted, measured, measured * max_pct / 100);
}

/* The rows of a table of numbers, or NULL if the test has to be skipped. */
static GArray *read_table(const char *path)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) {
        g_test_skip("the measured tables are not beside the project");
        return NULL;
    }
    GArray *rows = g_array_new(false, false, sizeof(Row));
    g_auto(GStrv) lines = g_strsplit(g_strstrip(text), "\n", -1);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ",", MAX_COLUMNS);
        Row row = {0};
        for (size_t i = 0; cells[i]; i++)
            row.cells[i] = g_ascii_strtod(cells[i], NULL);
        g_array_append_val(rows, row);
    }
    return rows;
}

/* Over 32 intervals between refreshes, after 4 to warm up. */
static double measure_steady_ns(Testbench bench, TestbenchPipeline *pipeline)
{
    double interval_ns = bench.board->memories[0].dram.refresh_interval_ns;
    pipeline->tokens = UINT32_MAX;
    bench.max_cycles = (Cycle)(4 * interval_ns * bench.clock_mhz / 1000);
    testbench_run(&bench, pipeline, 1);
    uint64_t warm = pipeline->retired;
    bench.max_cycles = (Cycle)(36 * interval_ns * bench.clock_mhz / 1000);
    testbench_run(&bench, pipeline, 1);
    return 32 * interval_ns / (double)(pipeline->retired - warm);
}

/* FPGAMemBench, by Zohouri and Matsuoka. Its arrays A to D alternate between the two banks. */
enum {
    NDR = 2,
    INTERLEAVED,
    VEC,
    CLOCK_MHZ = 6,
    PAD = 8,
    FIRST_GB_PER_S = 10
};

typedef struct {
    Errors all, headline;
} StreamErrors;

static void compare_streams(const Board *board, const double *cells, uint32_t depth,
                            StreamErrors *errors)
{
    static const uint32_t loads[] = {1, 1, 2, 3, 2}, stores[] = {0, 1, 1, 1, 2};
    Testbench bench = {
        .board = board, .clock_mhz = cells[CLOCK_MHZ], .interleaved = cells[INTERLEAVED] > 0};
    uint32_t bytes = 4 * (uint32_t)cells[VEC];
    for (size_t k = 0; k < G_N_ELEMENTS(loads); k++) {
        /* Adding the inputs takes 3 cycles for each but the first. */
        TestbenchPipeline pipeline = {.depth = depth, .compute_cycles = 3 * MAX(1, loads[k] - 1)};
        for (uint32_t i = 0; i < loads[k] + stores[k]; i++) {
            uint32_t array = i < loads[k] ? i : 3 - (i - loads[k]);
            testbench_add_port(
                &pipeline, i < loads[k] ? SITE_GLOBAL_LOAD : SITE_GLOBAL_STORE, bytes,
                testbench_get_buffer(&bench, array, array % 2) + 4 * (uint64_t)cells[PAD]);
        }
        double predicted_ns = measure_steady_ns(bench, &pipeline);
        double measured_ns = bytes * (loads[k] + stores[k]) / cells[FIRST_GB_PER_S + k];
        errors_add(&errors->all, predicted_ns, measured_ns);
        if (stores[k] == 1 && cells[NDR] == 0)
            errors_add(&errors->headline, predicted_ns, measured_ns);
    }
}

static void test_fpgamembench(void)
{
    g_autoptr(Arena) arena = arena_new();
    const Board *board = testbench_copy_board(arena, "p385a");
    g_autoptr(GArray) rows = read_table(TABLES "fpgamembench/vector_width.csv");
    g_autoptr(GArray) clocks = read_table(TABLES "fpgamembench/clock.csv");
    if (!rows || !clocks)
        return;
    g_array_append_vals(rows, clocks->data, clocks->len);
    StreamErrors errors = {0}, unseen = {0};
    for (size_t i = 0; i < rows->len; i++) {
        const double *cells = g_array_index(rows, Row, i).cells;
        compare_streams(board, cells, ARRIA10_DEPTH, &errors);
        if (cells[NDR] > 0 || cells[CLOCK_MHZ] == 150 || cells[CLOCK_MHZ] == 250)
            compare_streams(board, cells, ARRIA10_DEPTH, &unseen);
    }
    errors_check(&errors.headline, "tasks with one store", 4);
    errors_check(&errors.all, "all", 4);
    errors_check(&unseen.all, "not fitted", 4);

    /* Too small a depth, or time-outs that split a stalled stream, would show as a cliff. */
    for (uint32_t depth = 122; depth <= 150; depth += g_test_thorough() ? 1 : 14) {
        StreamErrors swept = {0};
        for (size_t i = 0; i < rows->len; i++)
            if (g_array_index(rows, Row, i).cells[NDR] == 0)
                compare_streams(board, g_array_index(rows, Row, i).cells, depth, &swept);
        errors_check(&swept.headline, arena_printf(arena, "at depth %u", depth), 7);
    }
}

/* The same rows from source, so with the LSUs and the pipeline that a user would get. */
static void test_fpgamembench_from_source(void)
{
    g_autoptr(GArray) rows = read_table(TABLES "fpgamembench/vector_width.csv");
    g_autoptr(GArray) clocks = read_table(TABLES "fpgamembench/clock.csv");
    if (!rows || !clocks)
        return;
    g_array_append_vals(rows, clocks->data, clocks->len);
    Errors errors = {0}, unseen = {0};
    for (size_t i = 0; i < rows->len; i++) {
        const double *cells = g_array_index(rows, Row, i).cells;
        if (cells[NDR] > 0)
            continue;
        g_autoptr(GString) launches =
            g_string_new(cells[INTERLEAVED] > 0 ? "" : "-no-interleaving=default");
        for (int inputs = 1; inputs <= 3; inputs++) {
            g_string_append_printf(launches, "%s --kernel sum%d", inputs > 1 ? " --then" : "",
                                   inputs);
            for (int array = 0; array <= inputs; array++) {
                int index = array < inputs ? array : 3;
                g_string_append_printf(launches, " --arg %c=buf:STEPS*VEC", 'a' + index);
                if (cells[INTERLEAVED] == 0)
                    g_string_append_printf(launches, " --bank %c=%d", 'a' + index, 1 + index % 2);
            }
        }
        g_autoptr(Run) run = run_stallcast(
            KERNELS,
            "sim streams.cl --json --no-ideal --board p385a --clock-mhz %g -DVEC=%g -DSTEPS=%d %s",
            cells[CLOCK_MHZ], cells[VEC], STEPS, launches->str);
        run_expect_status(run, 0);
        for (size_t k = 0; k < 3; k++) {
            double cycles =
                json_get_number(json_array_get(json_get_path(run->json, "kernels"), k), "cycles");
            double predicted_ns = cycles * 1000 / cells[CLOCK_MHZ] / STEPS;
            double measured_ns = 4 * cells[VEC] * (double)(k + 2) / cells[FIRST_GB_PER_S + 1 + k];
            errors_add(&errors, predicted_ns, measured_ns);
            if (cells[CLOCK_MHZ] == 150 || cells[CLOCK_MHZ] == 250)
                errors_add(&unseen, predicted_ns, measured_ns);
        }
    }
    errors_check(&errors, "from source", 2.8);
    errors_check(&unseen, "from source, not fitted", 2.8);
}

static double measure_iteration_ns(const char *launch)
{
    g_autoptr(Run) run =
        run_stallcast(KERNELS, "sim round_trips.cl --json --no-ideal -DSTEPS=%d %s", STEPS, launch);
    run_expect_status(run, 0);
    return json_get_number(run->json, "time_ms") * 1e6 / STEPS;
}

/* Jia and Zhou's pointer chase, and Intel's kernel_args_restrict tutorial. */
static void test_round_trips(void)
{
    check_value(
        "dependent load on de5net, ns",
        measure_iteration_ns("--board de5net --kernel chase --arg next=buf:2048 --arg end=buf:1"),
        280, 5);
    check_value(
        "aliased copy on n6001, ns",
        measure_iteration_ns("--board n6001 --kernel copy --arg from=buf:STEPS --arg to=buf:STEPS"),
        730, 5);
}

static void test_fpgamembench_padding(void)
{
    g_autoptr(Arena) arena = arena_new();
    const Board *board = testbench_copy_board(arena, "p385a");
    g_autoptr(GArray) rows = read_table(TABLES "fpgamembench/padding.csv");
    if (!rows)
        return;
    StreamErrors errors = {0};
    for (size_t i = 0; i < rows->len; i += g_test_thorough() ? 1 : 13)
        if (g_array_index(rows, Row, i).cells[PAD] > 0)
            compare_streams(board, g_array_index(rows, Row, i).cells, ARRIA10_DEPTH, &errors);
    errors_check(&errors.all, "padded, not fitted", 4);
}

/* The kernels of Davila-Guzman et al. Each adds its ports for INPUTS arrays and V lanes. */
constexpr int WORK_ITEMS = 32768000;

static uint64_t get_array_start(uint32_t index)
{
    return (index + UINT64_C(1)) * WORK_ITEMS * 4;
}

static void add_aligned(TestbenchPipeline *pipeline, uint32_t inputs, uint32_t lanes)
{
    for (uint32_t i = 0; i <= inputs; i++)
        testbench_add_port(pipeline, i < inputs ? SITE_GLOBAL_LOAD : SITE_GLOBAL_STORE, 4 * lanes,
                           get_array_start(i));
    pipeline->tokens = 100000;
}

static void add_scattered(TestbenchPipeline *pipeline, uint32_t inputs, uint32_t lanes)
{
    for (uint32_t i = 0; i <= inputs; i++)
        for (uint32_t lane = 0; lane < lanes; lane++) {
            TestbenchPort *port = testbench_add_port(
                pipeline, i < inputs ? SITE_GLOBAL_LOAD : SITE_GLOBAL_STORE, 4, get_array_start(i));
            port->site.write_ack = i == inputs;
            port->wrap_bytes = 8192;
            port->run_tokens = 1;
        }
    pipeline->tokens = 3000;
}

static void add_atomics(TestbenchPipeline *pipeline, uint32_t inputs, uint32_t lanes)
{
    for (uint32_t i = 0; i < inputs; i++)
        testbench_add_port(pipeline, SITE_GLOBAL_LOAD, 4 * lanes, get_array_start(i));
    for (uint32_t i = 0; i < MAX(1, inputs * lanes); i++)
        testbench_add_port(pipeline, SITE_GLOBAL_ATOMIC, 4,
                           get_array_start(inputs) + (uint64_t)(i / lanes) * 4)
            ->stride_bytes = 0;
    pipeline->tokens = 600;
}

typedef struct {
    const char *name;
    void (*add_ports)(TestbenchPipeline *pipeline, uint32_t inputs, uint32_t lanes);
    double max_pct;
} UnitTable;

static const UnitTable unit_tables[] = {
    {"aligned", add_aligned, 7},
    {"write_ack", add_scattered, 25},
    {"atomic", add_atomics, 5},
};

/* The board was fitted to the rows with 2 and 8 lanes. */
static void test_unit_table(const void *data)
{
    const UnitTable *table = data;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) rows =
        read_table(arena_printf(arena, TABLES "lsu_types/%s.csv", table->name));
    if (!rows)
        return;
    Errors fitted = {0}, unseen = {0};
    for (size_t i = 0; i < rows->len; i++) {
        const double *cells = g_array_index(rows, Row, i).cells;
        uint32_t inputs = (uint32_t)cells[0], lanes = (uint32_t)cells[1];
        Testbench bench = {.board = testbench_copy_board(arena, "s10gx"), .clock_mhz = cells[3]};
        TestbenchPipeline pipeline = {.depth = STRATIX10_DEPTH};
        table->add_ports(&pipeline, inputs, lanes);
        double ms = testbench_measure_ns(&bench, &pipeline) * WORK_ITEMS / lanes / 1e6;
        errors_add(lanes == 2 || lanes == 8 ? &fitted : &unseen, ms, cells[2]);
    }
    errors_check(&fitted, "fitted", table->max_pct);
    errors_check(&unseen, "not fitted", table->max_pct);
}

/* HPCC FPGA's RandomAccess, to which nothing was fitted. */
static void test_hpcc(void)
{
    g_autoptr(Arena) arena = arena_new();
    Testbench bench = {.board = testbench_copy_board(arena, "p385a"), .clock_mhz = 300};
    TestbenchPipeline pipeline = {.depth = ARRIA10_DEPTH};
    for (int i = 0; i < 2; i++) {
        TestbenchPort *port =
            testbench_add_port(&pipeline, i ? SITE_GLOBAL_STORE : SITE_GLOBAL_LOAD, 8,
                               testbench_get_buffer(&bench, 0, 0));
        port->wrap_bytes = 1 << 30;
        port->run_tokens = 1;
        port->seed = 0;
    }
    check_value("random update on p385a, ns", measure_steady_ns(bench, &pipeline), 21.7, 25);
    bench.board = testbench_copy_board(arena, "p520");
    pipeline.depth = STRATIX10_DEPTH;
    check_value("random update on p520, ns", measure_steady_ns(bench, &pipeline), 16.2, 40);
}

/* Boyi's matrix product walks down a column. Its board's memory is not known. */
static void test_column_walk(void)
{
    g_autoptr(Arena) arena = arena_new();
    Testbench bench = {
        .board = testbench_copy_board(arena, "p385a"), .clock_mhz = 320, .interleaved = true};
    TestbenchPipeline pipeline = {.depth = ARRIA10_DEPTH};
    testbench_add_port(&pipeline, SITE_GLOBAL_LOAD, 4, testbench_get_buffer(&bench, 0, 0));
    TestbenchPort *column =
        testbench_add_port(&pipeline, SITE_GLOBAL_LOAD, 4, testbench_get_buffer(&bench, 1, 0));
    column->stride_bytes = 4096;
    column->wrap_bytes = 4 << 20;
    check_value("4 KiB stride, ns", measure_steady_ns(bench, &pipeline), 4.9, 25);
}

static double measure_vector_add(const char *board, double clock_mhz, uint32_t depth,
                                 uint32_t bytes)
{
    g_autoptr(Arena) arena = arena_new();
    Testbench bench = {
        .board = testbench_copy_board(arena, board), .clock_mhz = clock_mhz, .interleaved = true};
    TestbenchPipeline pipeline = {.depth = depth};
    for (uint32_t i = 0; i < 3; i++)
        testbench_add_port(&pipeline, i < 2 ? SITE_GLOBAL_LOAD : SITE_GLOBAL_STORE, bytes,
                           testbench_get_buffer(&bench, i, 0));
    return 3 * bytes / measure_steady_ns(bench, &pipeline);
}

/* Intel's loop_unroll tutorial, and HPCC FPGA's STREAM triad. Their clocks are assumed. */
static void test_vector_add(void)
{
    check_value("n6001, 8 floats, GB/s", measure_vector_add("n6001", 450, AGILEX7_DEPTH, 32), 28.7,
                10);
    check_value("n6001, 16 floats, GB/s", measure_vector_add("n6001", 450, AGILEX7_DEPTH, 64), 28.7,
                10);
    check_value("p520, 16 floats, GB/s", measure_vector_add("p520", 320, STRATIX10_DEPTH, 64), 48.7,
                25);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/measured/fpgamembench", test_fpgamembench);
    g_test_add_func("/measured/fpgamembench-from-source", test_fpgamembench_from_source);
    g_test_add_func("/measured/round-trips", test_round_trips);
    g_test_add_func("/measured/fpgamembench-padding", test_fpgamembench_padding);
    for (size_t i = 0; i < G_N_ELEMENTS(unit_tables); i++) {
        g_autofree char *path = g_strconcat("/measured/lsu-types/", unit_tables[i].name, NULL);
        g_test_add_data_func(path, &unit_tables[i], test_unit_table);
    }
    g_test_add_func("/measured/hpcc", test_hpcc);
    g_test_add_func("/measured/column-walk", test_column_walk);
    g_test_add_func("/measured/vector-add", test_vector_add);
    return g_test_run();
}
