/* Faulty kernels end with a diagnosis, never with a crash or a hang. */
#include "system/kernels/kernel.h"

typedef struct {
    const char *name, *source, *options;
    int line;
    const char *buffer;
    int64_t index;
} OutOfBoundsCase;

static const OutOfBoundsCase out_of_bounds_cases[] = {
    {"/fault/write-past-the-end",
     "kernel void k(global int *restrict out, int n) {\n"
     "  for (int i = 0; i <= n; i++)\n"
     "    out[i] = i;\n}",
     "--arg out=buf:5000 --arg n=5000", 3, "out", 5000},
    {"/fault/read-before-the-start",
     "kernel void k(global const float *in, global float *out) {\n"
     "  int i = get_global_id(0);\n"
     "  out[i] = in[i - 1];\n}",
     "--global 64 --arg in=buf:64 --arg out=buf:64", 3, "in", -1},
    {"/fault/far-away",
     "kernel void k(global int *out, long at) {\n"
     "  out[at] = 1;\n}",
     "--arg out=buf:4 --arg at=100000000000000", 2, "out", 100000000000000},
    {"/fault/one-simd-lane",
     "kernel void k(global const int *restrict in, global int *restrict out, int n) {\n"
     "  int i = get_global_id(0), sum = 0;\n"
     "  for (int j = 0; j < n; j++)\n"
     "    sum += in[i + j];\n"
     "  out[i] = sum;\n}",
     "--global 64 --local 16 --simd 4 --arg in=buf:162 --arg out=buf:64 --arg n=100", 4, "in", 162},
    {"/fault/vector-that-starts-inside",
     "kernel void k(global int *out, int at) {\n"
     "  vstore4((int4)(1), 0, out + at);\n}",
     "--arg out=buf:10 --arg at=8", 2, "out", 10},
    {"/fault/local-array",
     "kernel void k(global int *out) {\n"
     "  local int tile[8];\n"
     "  tile[get_local_id(0)] = 1;\n"
     "  barrier(CLK_LOCAL_MEM_FENCE);\n"
     "  out[get_global_id(0)] = tile[get_local_id(0) / 2];\n}",
     "--global 16 --local 16 --arg out=buf:16", 3, "tile", 8},
    {"/fault/array-of-no-elements",
     "kernel void k(global int *out, int at) {\n"
     "  int none[0];\n"
     "  *out = none[at];\n}",
     "--arg out=buf:1 --arg at=0", 3, "none", 0},
    {"/fault/local-argument",
     "kernel void k(global int *out, local int *tile) {\n"
     "  tile[get_local_id(0)] = 1;\n"
     "  barrier(CLK_LOCAL_MEM_FENCE);\n"
     "  out[get_global_id(0)] = tile[get_local_id(0) / 2];\n}",
     "--global 16 --local 16 --arg out=buf:16 --arg tile=local:48", 2, "tile", 12},
    {"/fault/private-array",
     "kernel void k(global int *out, int n) {\n"
     "  int mine[100];\n"
     "  for (int i = 0; i < n; i++)\n"
     "    mine[i] = i;\n"
     "  *out = mine[n / 2];\n}",
     "--arg out=buf:1 --arg n=100000", 4, "mine", 100},
    {"/fault/constant-table",
     "constant int table[4] = {1, 2, 3, 4};\n"
     "kernel void k(global int *out, int at) {\n"
     "  *out = table[at];\n}",
     "--arg out=buf:1 --arg at=4", 3, "table", 4},
    {"/fault/pointer-chosen-at-run-time",
     "kernel void k(global int *a, global int *b, int n) {\n"
     "  global int *from = a, *to = b;\n"
     "  for (int i = 0; i < n; i++) {\n"
     "    to[i] = from[0];\n"
     "    global int *swap = from; from = to; to = swap;\n"
     "  }\n}",
     "--arg a=buf:5 --arg b=buf:100 --arg n=50", 4, "a", 5},
    {"/fault/in-a-producer-that-runs-ahead",
     "channel int c;\n"
     "kernel void get(global int *out) { for (int i = 0; i < 3000; i++) out[i] = "
     "read_channel_intel(c); }\n"
     "kernel void put(global int *in) { for (int i = 0; i < 3000; i++) write_channel_intel(c, "
     "in[i]); }",
     "--kernel get --arg out=buf:3000 --kernel put --arg in=buf:2500", 3, "in", 2500},
};

static void test_out_of_bounds(const void *data)
{
    const OutOfBoundsCase *c = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(scratch, c->source, 3, "%s", c->options);
    g_assert_cmpstr(json_get_text(run->json, "status"), ==, "fault");
    g_assert_cmpfloat(json_get_number(run->json, "failure.line"), ==, c->line);
    g_assert_cmpstr(json_get_text(run->json, "failure.buffer"), ==, c->buffer);
    g_assert_cmpint(json_integer_value(json_get_path(run->json, "failure.index")), ==, c->index);
}

typedef struct {
    const char *name, *source, *options;
    const char *status;
    int line; /* 0 for none. */
    const char *expected_text;
} FailureCase;

static const FailureCase failures[] = {
    {"/fault/pointer-from-an-integer",
     "kernel void k(global int *out, long address) {\n"
     "  *out = *(global int *)address;\n}",
     "--arg out=buf:1 --arg address=4096", "fault", 2, "no buffer"},
    {"/barrier/some-return-early",
     "kernel void k(global int *out) {\n"
     "  if (get_local_id(0) > 5) return;\n"
     "  barrier(CLK_LOCAL_MEM_FENCE);\n"
     "  out[get_global_id(0)] = 1;\n}",
     "--global 32 --local 16 --arg out=buf:32", "deadlock", 3, "barrier"},
    {"/barrier/trip-counts-differ",
     "kernel void k(global int *out) {\n"
     "  for (int i = 0; i <= get_local_id(0); i++)\n"
     "    barrier(CLK_LOCAL_MEM_FENCE);\n"
     "  out[get_global_id(0)] = 1;\n}",
     "--global 32 --local 16 --arg out=buf:32", "deadlock", 3, "barrier"},
    {"/endless/with-a-limit",
     "kernel void k(global volatile int *out) {\n"
     "  while (1) out[0] = 1;\n}",
     "--arg out=buf:1 --max-cycles 100000", "limit", 0, "100000"},
    {"/endless/without-a-limit",
     "kernel void k(global int *out, int x) {\n"
     "  while (x != 0) x += 2;\n"
     "  *out = x;\n}",
     "--arg out=buf:1 --arg x=1 --no-ideal", "limit", 2, "--max-cycles"},
    {"/endless/no-way-out",
     "kernel void k(global volatile int *out) {\n"
     "  while (1) out[0] = 1;\n}",
     "--arg out=buf:1", "limit", 2, "1,000,000 cycles"},
    {"/endless/inside-a-loop",
     "kernel void k(global int *restrict out, int x, int n) {\n"
     "  for (int i = 0; i < n; i++) {\n"
     "    uchar c = 0;\n"
     "    while (c < x) c++;\n"
     "    out[i] = c;\n"
     "  }\n}",
     "--arg out=buf:8 --arg x=300 --arg n=8 --no-ideal", "limit", 4, "endless"},
    {"/endless/polling-without-success",
     "channel int request, reply;\n"
     "__attribute__((max_global_work_dim(0), autorun)) kernel void serve(void) {\n"
     "  while (1) { bool ok; int v = read_channel_nb_intel(request, &ok);\n"
     "              if (ok) write_channel_intel(reply, v); }\n}\n"
     "kernel void k(global int *out, int send) {\n"
     "  if (send) write_channel_intel(request, 1);\n"
     "  *out = read_channel_intel(reply);\n}",
     "--kernel k --arg out=buf:1 --arg send=0 --no-ideal", "limit", 0, "poll without success"},
    {"/deadlock/partner-not-launched",
     "channel int c;\n"
     "kernel void put(void) { write_channel_intel(c, 1); }\n"
     "kernel void get(global int *out) { *out = read_channel_intel(c); }",
     "--kernel get --arg out=buf:1", "deadlock", 3, "`put`, at its other end, is not running"},
    {"/deadlock/ring-with-nothing-in-it",
     "channel int a, b;\n"
     "kernel void p(void) { write_channel_intel(b, read_channel_intel(a)); }\n"
     "kernel void q(void) { write_channel_intel(a, read_channel_intel(b)); }",
     "--kernel p --kernel q", "deadlock", 2, "wait for each other"},
    {"/deadlock/no-input",
     "channel int c __attribute__((io(\"rx\")));\n"
     "kernel void k(global int *out) { *out = read_channel_intel(c); }",
     "--arg out=buf:1", "deadlock", 2, "--io-in rx="},
};

static void test_failure(const void *data)
{
    const FailureCase *c = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(scratch, c->source, 3, "%s", c->options);
    g_assert_cmpstr(json_get_text(run->json, "status"), ==, c->status);
    expect_contains(json_get_text(run->json, "failure.text"), c->expected_text);
    if (c->line)
        g_assert_cmpfloat(json_get_number(run->json, "failure.line"), ==, c->line);
}

static void test_division(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        kernel_simulate(scratch,
                        "kernel void k(global int *out, int zero, int minimum, int m) {\n"
                        "  out[0] = minimum / m + minimum % m;\n"
                        "  vstore4((int4)(12) / (int4)(3, zero, 4, 6), 1, out);\n"
                        "  out[1] = 7 / m;\n}",
                        0,
                        "--arg out=buf:8 --arg zero=0 --arg minimum=-2147483648 --arg m=-1 "
                        "--dump out=out.bin");
    g_autofree int32_t *out = kernel_read_output(scratch, 8);
    g_assert_cmpint(out[1], ==, -7);
    g_assert_cmpint(out[4], ==, 4);
    g_assert_cmpint(out[7], ==, 2);
    expect_listed(run, "warnings", "k.cl:3: integer division by zero");
}

#define BIG_ARRAY                                        \
    "kernel void k(global int *out, int n) {\n"          \
    "  int big[SIZE];\n"                                 \
    "  for (int i = 0; i < n; i++) big[i * 1000] = i;\n" \
    "  *out = big[n / 2 * 1000];\n}"

static void test_private_arrays(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) large = kernel_simulate(
        scratch, BIG_ARRAY, 0, "-DSIZE=8000000 --arg out=buf:1 --arg n=8000 --dump out=out.bin");
    g_autofree int32_t *out = kernel_read_output(scratch, 1);
    g_assert_cmpint(*out, ==, 4000);
    g_autoptr(Run) huge =
        kernel_simulate(scratch, BIG_ARRAY, 1, "-DSIZE=1000000000 --arg out=buf:1 --arg n=8000");
    expect_listed(huge, "errors", "k.cl:2");
    expect_listed(huge, "errors", "big");
}

static void test_out_of_bounds_reads(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(
        scratch,
        "kernel void k(global const int *restrict in, global int *restrict out) {\n"
        "  int i = get_global_id(0);\n"
        "  int2 pair = vload2(0, in + i - 1);\n"
        "  out[i] = pair.x * 10 + pair.y;\n}",
        0, "--global 3 --arg in=buf:2:7 --arg out=buf:3 --allow-stray-reads --dump out=out.bin");
    g_autofree int32_t *out = kernel_read_output(scratch, 3);
    g_assert_cmpint(out[0], ==, 7);
    g_assert_cmpint(out[1], ==, 77);
    g_assert_cmpint(out[2], ==, 70);
    expect_listed(run, "warnings", "k.cl:3: this load reads out of bounds");
}

static void test_library_without_a_model(void)
{
    static const char source[] = "int rtl(int x);\n"
                                 "kernel void needs(global int *out) { *out = rtl(1); }\n"
                                 "kernel void plain(global int *out) { *out = 1; }";
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) plain = kernel_simulate(scratch, source, 0, "--kernel plain --arg out=buf:1");
    g_autoptr(Run) needs = kernel_simulate(scratch, source, 1, "--kernel needs --arg out=buf:1");
    expect_listed(needs, "errors", "--rtl-model");
    expect_listed(needs, "errors", "--rtl-latency rtl=");
}

static void test_printf_before_a_fault(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = kernel_simulate(scratch,
                                         "kernel void k(global int *in) {\n"
                                         "  for (int i = 0; i < 100; i++) {\n"
                                         "    printf(\"%d:\", i);\n"
                                         "    printf(\"%d \", in[i]);\n"
                                         "  }\n}",
                                         3, "--arg in=buf:3:7");
    g_assert_cmpstr(json_get_text(run->json, "printf"), ==, "0:7 1:7 2:7 3:");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(out_of_bounds_cases); i++)
        g_test_add_data_func(out_of_bounds_cases[i].name, &out_of_bounds_cases[i],
                             test_out_of_bounds);
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++)
        g_test_add_data_func(failures[i].name, &failures[i], test_failure);
    g_test_add_func("/fault/printf-up-to-it", test_printf_before_a_fault);
    g_test_add_func("/fault/out-of-bounds-reads-can-be-allowed", test_out_of_bounds_reads);
    g_test_add_func("/library/only-its-callers-need-a-model", test_library_without_a_model);
    g_test_add_func("/undefined/division", test_division);
    g_test_add_func("/limits/private-arrays", test_private_arrays);
    return g_test_run();
}
