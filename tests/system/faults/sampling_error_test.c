/* The error estimate of a sampled run covers its difference from the full run, for kernels whose
 * behaviour changes in phases. `-m thorough` tries more seeds. */
#include <math.h>

#include "support/run.h"

constexpr int QUICK_SEEDS = 10;
constexpr int THOROUGH_SEEDS = 200;
constexpr int TOTAL_ITERATIONS = 1 << 20;

static void check_estimate(const char *source, const char *options)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", source);
    g_autofree char *command = g_strdup_printf("sim k.cl -DN=4194304 --arg a=buf:N --arg b=buf:N "
                                               "--clock-mhz 300 --no-ideal --advice none --json %s",
                                               options);
    g_autoptr(Run) full = run_stallcast(scratch, "%s", command);
    g_autoptr(Run) run = run_stallcast(scratch, "%s --sample", command);
    run_expect_status(full, 0);
    run_expect_status(run, 0);
    double full_cycles = json_get_number(full->json, "cycles");
    double error_pct = 100 * fabs(json_get_number(run->json, "cycles") / full_cycles - 1);
    double estimate_pct = json_number_value(json_get_path(run->json, "sample_error_pct"));
    g_test_message("%.0f cycles, error %.2f%%, estimate %.2f%%", full_cycles, error_pct,
                   estimate_pct);
    if (error_pct > estimate_pct)
        g_test_message("%s\n%s", source, options);
    if (error_pct > estimate_pct || estimate_pct > 25)
        g_test_fail();
}

#define SIGNATURE "kernel void k(global const int *restrict a, global int *restrict b, int n) {\n"

static void test_doubling_stride(void)
{
    check_estimate(SIGNATURE "for (int p = 0; p < 16; p++) {\n"
                             "    int s = 0;\n"
                             "    for (int i = 0; i < n; i++) s += a[((uint)i << p) & (N - 1)];\n"
                             "    b[p] = s; } }",
                   "--arg n=100000");
}

/* Some strides stay in one DRAM bank, and their neighbours do not. */
static void test_doubling_stride_in_groups(void)
{
    check_estimate(SIGNATURE "uint i = get_global_id(0); b[i] = a[(i << i / n) & (N - 1)]; }",
                   "--arg n=100000 --global 1600000 --local 250");
}

/* For a quarter of the run, two streams share a DRAM bank. Neither changes its stride. */
static void test_row_conflicts(void)
{
    check_estimate(SIGNATURE "global const int16 *x = (global const int16 *)a;\n"
                             "for (int i = 0; i < n; i++) {\n"
                             "    int distance = i > n / 2 && i < 3 * n / 4 ? 16384 : 1216;\n"
                             "    ((global int16 *)b)[i % (N / 16)] =\n"
                             "        x[i % (N / 16)] + x[(i + distance) % (N / 16)]; } }",
                   "--arg n=1048576");
}

/* Appends an index as a function of `i`. */
static void append_phase(GString *source, GRand *random)
{
    int shift = g_rand_int_range(random, 0, 14);
    switch (g_rand_int_range(random, 0, 5)) {
    case 0: /* A stride. */
        g_string_append_printf(source, "(i << %d)", shift);
        break;
    case 1: /* Random accesses within a footprint. */
        g_string_append_printf(source, "(i * 2654435761u >> %d)", 10 + shift);
        break;
    case 2: /* Sequential accesses within a footprint. */
        g_string_append_printf(source, "(i * 16 %% %d)", 256 << shift);
        break;
    case 3: /* Occasional jumps. */
        g_string_append_printf(source, "(i %% %d ? i : i * 40503)", 3 + 7 * shift);
        break;
    default:
        g_string_append(source, "i");
    }
}

/* A conditional expression over `i`, with an arm for each of a few phases. */
static void append_phases(GString *source, GRand *random, bool is_address)
{
    int start = 0;
    for (int count = g_rand_int_range(random, 1, 4); count > 0; count--) {
        start += g_rand_int_range(random, TOTAL_ITERATIONS / 100, TOTAL_ITERATIONS / 3);
        g_string_append_printf(source, "i < %d ? ", start);
        if (is_address)
            append_phase(source, random);
        else
            g_string_append_printf(source, "%d", g_rand_int_range(random, 1, 9));
        g_string_append(source, " : ");
    }
    g_string_append(source, is_address ? "i" : "1");
}

typedef enum {
    SHAPE_FLAT_LOOP,
    SHAPE_NEST,
    SHAPE_VARYING_TRIPS,
    SHAPE_NDRANGE,
    SHAPE_PREDICATED_NDRANGE,
    SHAPE_COUNT,
} Shape;

static void test_random_phases(const void *data)
{
    static const char *const bodies[SHAPE_COUNT] = {
        "for (uint i = 0; i < n; i++) if (i % PERIOD(i) == 0) b[i] = a[INDEX(i)];",
        "for (uint r = 0; r < n / ROW; r++) {\n"
        "    int s = 0;\n"
        "    for (uint i = r * ROW; i < (r + 1) * ROW; i++) s += a[INDEX(i)];\n"
        "    b[r] = s; }",
        "for (uint r = 0; r < n; r += 16) {\n"
        "    int s = 0;\n"
        "    for (uint i = r; i < r + 4 * PERIOD(r); i++) s += a[INDEX(i)];\n"
        "    b[r] = s; }",
        "uint i = get_global_id(0); b[i] = a[INDEX(i)];",
        "uint i = get_global_id(0); if (i % PERIOD(i) == 0) b[i] = a[INDEX(i)];",
    };
    static const char *const boards[] = {"a10gx", "de1soc", "de5net"};
    uint32_t seed = GPOINTER_TO_UINT(data);
    Shape shape = seed % SHAPE_COUNT;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) source = g_string_new("#define INDEX(i) ((");
    append_phases(source, random, true);
    g_string_append(source, ") & (N - 1))\n#define PERIOD(i) (");
    append_phases(source, random, false);
    g_string_append_printf(source, ")\n" SIGNATURE "%s }\n", bodies[shape]);
    g_autofree char *options =
        g_strdup_printf("-DROW=%d --arg n=%d --board %s %s", 50 << g_rand_int_range(random, 0, 10),
                        TOTAL_ITERATIONS, boards[g_rand_int_range(random, 0, G_N_ELEMENTS(boards))],
                        shape >= SHAPE_NDRANGE ? "--global 1<<20 --local 256" : "");
    check_estimate(source->str, options);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/estimate/doubling-stride", test_doubling_stride);
    g_test_add_func("/estimate/doubling-stride-in-groups", test_doubling_stride_in_groups);
    g_test_add_func("/estimate/row-conflicts", test_row_conflicts);
    for (uint32_t seed = 0; seed < (g_test_thorough() ? THOROUGH_SEEDS : QUICK_SEEDS); seed++) {
        g_autofree char *path = g_strdup_printf("/estimate/random-phases/%u", seed);
        g_test_add_data_func(path, GUINT_TO_POINTER(seed), test_random_phases);
    }
    return g_test_run();
}
