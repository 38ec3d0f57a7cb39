/* `explore` recommends only designs that were executed in full and match the reference output. */

#include "support/run.h"

/* Drops the last n % V elements. */
#define TAIL_SOURCE(TYPE)                                                                      \
    "kernel void k(global const " TYPE " *restrict a, global " TYPE " *restrict b, int n) {\n" \
    "  for (int i = 0; i < n / V; i++)\n"                                                      \
    "#pragma unroll\n"                                                                         \
    "    for (int j = 0; j < V; j++) b[i * V + j] = a[i * V + j] + 1;\n"                       \
    "}\n"

/* V partial sums, which also drop the last n % V elements. */
#define SUM_SOURCE(TYPE, FINISH)                                                               \
    "kernel void k(global const " TYPE " *restrict a, global " TYPE " *restrict b, int n) {\n" \
    "  " TYPE " part[V] = {0}, sum = 0;\n"                                                     \
    "  for (int i = 0; i < n / V; i++)\n"                                                      \
    "#pragma unroll\n"                                                                         \
    "    for (int j = 0; j < V; j++) part[j] += a[i * V + j];\n"                               \
    "#pragma unroll\n"                                                                         \
    "  for (int j = 0; j < V; j++) sum += part[j];\n"                                          \
    "  " FINISH ";\n"                                                                          \
    "}\n"

#define ARGS(COUNT) " --arg a=buf:" COUNT ":iota --arg b=buf:" COUNT " --arg n=" COUNT
#define SUM_ARGS(COUNT) " --arg a=buf:" COUNT ":random --arg b=buf:1 --arg n=" COUNT

static const char steps_source[] =
    "kernel void k(global const int *restrict a, global int *restrict b, int n) {\n"
    "  for (int i = 0; i < n; i++)\n"
    "#pragma unroll\n"
    "    for (int j = 0; j < V; j++) b[i * V + j] = a[i * V + j] + 1;\n"
    "}\n";

static const char range_source[] =
    "kernel void k(global int *restrict b) {\n"
    "#pragma unroll\n"
    "  for (int j = 0; j < V; j++) b[get_global_id(0) * V + j] = 1;\n"
    "}\n";

static const char gain_source[] = "kernel void k(global int *restrict b) {\n"
                                  "  for (int i = 0; i < 4; i++) b[i] = V * i;\n"
                                  "}\n";

typedef struct {
    const char *name, *source, *arguments;
    int status;
    /* The values of V, in rising order, of the recommendations and of the designs with a wrong
     * output. */
    const char *recommended, *wrong;
    const char *message; /* A part of the JSON, or NULL. */
} Case;

static const Case cases[] = {
    {"dropped-tail", TAIL_SOURCE("int"), "--vary V=16,8,4,2,1" ARGS("10001"), 0, "1", "2 4 8 16",
     "at index 10000 it has 0, expected 10001"},
    {"dropped-tail-of-wide-designs", TAIL_SOURCE("int"), "--vary V=1,4,16" ARGS("10004"), 0, "1 4",
     "16", NULL},
    {"dropped-float-tail", TAIL_SOURCE("float"), "--vary V=1,4" ARGS("1001"), 0, "1", "4", NULL},
    {"sampled-timing", TAIL_SOURCE("int"), "--sample --vary V=1,2" ARGS("2000001"), 0, "1", "2",
     NULL},
    {"reference-has-the-largest-value", "#define V (4 / FOLD)\n" TAIL_SOURCE("int"),
     "--vary FOLD=1,4" ARGS("1001"), 0, NULL, NULL, "least parallel design (FOLD=4)"},
    {"wrong-design-has-no-store",
     "kernel void k(global int *restrict b) { for (int i = 0; i < 8 / V; i++) b[i] = 1; }",
     "--vary V=16,1 --arg b=buf:8", 0, "1", "16", NULL},
    {"argument-counts-steps", steps_source,
     "--vary V=1,4 --arg a=buf:1001:iota --arg b=buf:1001 --arg n=1001/V", 0, "1", "4", NULL},
    {"each-problem-has-its-reference", TAIL_SOURCE("int"),
     "--vary V=1,4 --vary N=400,1001" ARGS("N"), 0, "1 1 4", "4", NULL},
    {"scalar-changes-the-problem", TAIL_SOURCE("int"),
     "--vary V=1 --vary N=500,1000 --arg a=buf:1000 --arg b=buf:1000 --arg n=N", 0, "1 1", "",
     "its own reference"},
    {"global-size-changes-the-problem", range_source,
     "--vary V=1,4 --vary N=400,1001 --global N/V --arg b=buf:1001", 0, "1 1 4", "4", NULL},
    {"macro-changes-the-output", gain_source, "--vary V=1,3 --arg b=buf:4", 0, "1", "3",
     "--changes-output"},
    {"declared-change-of-output", gain_source, "--vary V=1,3 --changes-output V --arg b=buf:4", 0,
     NULL, "", NULL},
    {"expect-overrides-the-reference", gain_source,
     "--vary V=1,2,3 --arg b=buf:4 --expect b=expected.bin", 0, "3", "1 2", NULL},
    {"expect-rejects-all", gain_source, "--vary V=1,2 --arg b=buf:4 --expect b=expected.bin", 3, "",
     "1 2", NULL},
    {"expect-within-tolerance", gain_source,
     "--vary V=1,2 --arg b=buf:4 --expect b=expected.bin --tolerance 0.4", 0, "2", "1", NULL},
    {"reordered-sum", SUM_SOURCE("float", "b[0] = sum"), "--vary V=1,8" SUM_ARGS("65536"), 0, "1 8",
     "", "within 1e-05"},
    {"reordered-sum-without-tolerance", SUM_SOURCE("float", "b[0] = sum"),
     "--tolerance 0 --vary V=1,8" SUM_ARGS("65536"), 0, "1", "8", NULL},
    {"sum-lacks-terms", SUM_SOURCE("float", "b[0] = sum"), "--vary V=1,8" SUM_ARGS("10004"), 0, "1",
     "8", NULL},
    {"printed-integer", SUM_SOURCE("int", "printf(\"%d\\n\", sum)"),
     "--vary V=1,8" SUM_ARGS("1001"), 0, "1", "8", "`printf` wrote"},
    {"printed-reordered-sum", SUM_SOURCE("float", "printf(\"sum %f\\n\", sum)"),
     "--vary V=1,8" SUM_ARGS("65536"), 0, "1 8", "", "differ within"},
    {"printed-by-work-items-in-any-order",
     "__attribute__((num_compute_units(V)))\n"
     "kernel void k(void) { printf(\"%d\\n\", (int)get_global_id(0) ^ (V - 1)); }",
     "--vary V=1,2 --global 256 --local 16", 0, "1 2", "", NULL},
    {"appended-in-any-order",
     "__attribute__((num_compute_units(V)))\n"
     "kernel void k(global int *restrict count, global int *restrict b) {\n"
     "  b[atomic_inc(count)] = get_global_id(0) ^ (V - 1); }",
     "--vary V=1,2 --global 256 --local 16 --arg count=buf:1 --arg b=buf:256", 0, "1 2", "",
     "another order"},
    {"io-channel",
     "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
     "channel int out __attribute__((io(\"kernel_output_ch0\")));\n" SUM_SOURCE(
         "int", "write_channel_intel(out, sum)"),
     "--board p520_max_sg280l --vary V=1,8" SUM_ARGS("1001"), 0, "1", "8", "kernel_output_ch0"},
    {"autorun-only",
     "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
     "channel int in __attribute__((io(\"kernel_input_ch0\")));\n"
     "channel int out __attribute__((io(\"kernel_output_ch0\")));\n"
     "__attribute__((max_global_work_dim(0), autorun)) kernel void k(void) {\n"
     "  while (1) write_channel_intel(out, V * read_channel_intel(in)); }",
     "--board p520_max_sg280l --vary V=1,2 --io-in kernel_input_ch0=buf:100:iota", 0, "1", "2",
     NULL},
    {"false-ivdep",
     "kernel void k(global int *restrict b, int n) {\n"
     "#if V > 1\n#pragma ivdep\n#endif\n"
     "  for (int i = n; i < 1000; i++) b[i] = b[i - n] + 1; }",
     "--vary V=1,2 --arg b=buf:1000 --arg n=1", 0, "1", "2", "ivdep"},
    {"least-parallel-design-exceeds-a-limit", TAIL_SOURCE("int"),
     "--max-cycles 5000 --vary V=1,4" ARGS("8000"), 0, "4", "", "less parallel V=1 did not finish"},
    {"data-race",
     "kernel void k(global int *restrict b) {\n"
     "  size_t i = get_global_id(0);\n"
     "  b[i / V] = i; }",
     "--vary V=1,2 --changes-output V --global 256 --local 16 --arg b=buf:256", 0, "1", "2", NULL},
    /* The index is not affine, so only execution finds the fault. */
    {"fault-outside-the-samples",
     "kernel void k(global const uchar *restrict a, global uchar *restrict b) {\n"
     "  size_t i = get_global_id(0);\n"
     "  b[i] = a[i == 2000000 ? i + N : i]; }",
     "--sample -DN=4194304 --vary V=1 --global N --local 256 --arg a=buf:N --arg b=buf:N", 3, "",
     "", "\"fault\""},
    {"too-long-to-execute",
     "kernel void k(global uint *restrict b) {\n"
     "  uint x = get_global_id(0);\n"
     "#pragma unroll\n"
     "  for (int i = 0; i < 16; i++) x = x * x + i;\n"
     "  b[get_global_id(0) % 1024] = x; }",
     "--no-check --design-limit-s 3 --vary V=1 --global 4000000000 --local 256 --arg b=buf:1024", 3,
     "", "", "none_verified"},
};

static int compare_integers(const void *first, const void *second)
{
    return *(const int *)first - *(const int *)second;
}

/* `status` is NULL for all designs of the list. */
static char *list_values(const json_t *designs, const char *status)
{
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(int));
    for (size_t i = 0; i < json_array_size(designs); i++) {
        json_t *design = json_array_get(designs, i);
        int value = (int)json_get_number(design, "knobs.V");
        if (!status || g_str_equal(json_get_text(design, "status"), status))
            g_array_append_val(values, value);
    }
    g_array_sort(values, compare_integers);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < values->len; i++)
        g_string_append_printf(text, "%s%d", i ? " " : "", g_array_index(values, int, i));
    return g_string_free(text, false);
}

static void run_case(const void *data)
{
    const Case *test = data;
    static const int32_t expected[] = {0, 3, 6, 9};
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", test->source);
    scratch_write(scratch, "expected.bin", expected, sizeof expected);
    g_autoptr(Run) run = run_stallcast(scratch, "explore k.cl %s --json", test->arguments);
    run_expect_status(run, test->status);
    json_t *picks = json_get_path(run->json, "picks");
    for (size_t i = 0; i < json_array_size(picks); i++)
        g_assert_true(json_is_true(json_get_path(json_array_get(picks, i), "verified")));
    g_autofree char *recommended = test->recommended ? list_values(picks, NULL) : NULL;
    g_autofree char *wrong =
        test->wrong ? list_values(json_get_path(run->json, "rejected"), "wrong_output") : NULL;
    g_assert_cmpstr(recommended, ==, test->recommended);
    g_assert_cmpstr(wrong, ==, test->wrong);
    if (test->message)
        expect_contains(run->out, test->message);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/explore-output/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], run_case);
    }
    return g_test_run();
}
