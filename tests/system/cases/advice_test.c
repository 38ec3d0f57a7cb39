/* The first advice for a slow kernel is the fix that its fast counterpart has, and predicts its
 * time. */
#include "system/cases/case.h"

typedef struct {
    const char *kind, *file, *common, *slow, *fast;
} KernelPair;

#define STREAMS "--board p385a --clock-mhz 266.67 "

static const KernelPair pairs[] = {
    {"partial_sums", "accumulate.cl", "--arg x=buf:65536:1 --arg out=buf:1 --arg n=65536",
     "--kernel sum_double", "--kernel sum_double_lanes"},
    {"forward", "global_recurrence.cl", "--arg grid=buf:16384:1 --arg rows=16 --arg cols=1024",
     "--kernel path_in_place", "--kernel path_carried"},
    {"interleave", "interleave.cl", "--arg start=buf:128:4 --arg root=buf:128 --arg rounds=128",
     "-DWAYS=1", "-DWAYS=0"},
    {"forward", "local_histogram.cl", "--arg key=buf:65536:5 --arg counts=buf:64 --arg n=65536",
     "--kernel tally_plain", "--kernel tally_forwarded"},
    {"restrict", "missing_restrict.cl",
     "--arg src=buf:20000:iota --arg dst=buf:20000 --arg n=20000", "--kernel mask_may_alias",
     "--kernel mask_no_alias"},
    {"align", "misaligned.cl",
     STREAMS "--arg src=buf:1048592 --arg dst=buf:1048592 --bank src=1 --bank dst=2 "
             "--arg steps=65536",
     "--arg skew=1", "--arg skew=0"},
    {"banks", "stream_banks.cl",
     STREAMS "--arg p=buf:1048576 --arg out=buf:1048576 --arg steps=65536", "--kernel one_in",
     "--kernel one_in --bank p=1 --bank out=2"},
    {"pack_link", "narrow_io.cl",
     "--board p520 --clock-mhz 300 --arg src=buf:65536:iota --arg n=65536", "-DPER_WORD=1",
     "-DPER_WORD=8"},
    {"concurrency", "overlap_phases.cl", "--arg samples=buf:8192:1 --arg out=buf:1 --arg frames=50",
     "-DCOPIES=1", "-DCOPIES=2"},
    {"speculate", "slow_exit.cl", "--board n6001 --arg out=buf:1 --arg limit=16.5", "-DAHEAD=0",
     "-DAHEAD=50"},
};

static void test_pair(const void *data)
{
    const KernelPair *pair = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) slow = case_simulate(scratch, pair->file, 0, "%s %s", pair->slow, pair->common);
    g_autoptr(Run) fast =
        case_simulate(scratch, pair->file, 0, "%s %s --no-ideal", pair->fast, pair->common);
    g_assert_cmpstr(json_get_text(slow->json, "advice.0.kind"), ==, pair->kind);
    expect_within_pct(json_get_number(slow->json, "advice.0.time_ms"),
                      json_get_number(fast->json, "time_ms"), 10);
    g_assert_cmpuint(json_array_size(json_get_path(fast->json, "advice")), ==, 0);
}

static Run *run_advice(const char *source, const char *launch)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", source);
    Run *run = run_stallcast(scratch, "sim k.cl %s --advice all --json", launch);
    run_expect_status(run, 0);
    return run;
}

static json_t *find_item(const Run *run, const char *kind)
{
    json_t *item;
    size_t i;
    json_array_foreach (json_get_path(run->json, "advice"), i, item)
        if (g_str_equal(json_get_text(item, "kind"), kind))
            return item;
    return NULL;
}

typedef struct {
    const char *kind, *written, *source, *launch;
} AdviceCase;

#define TWO "global int *restrict a, global int *restrict b"
#define BUFFERS "--arg a=buf:65536:iota --arg b=buf:65536"
#define SCATTER "kernel void k(" TWO ") {\n for (int i = 0; i < 4096; i++)\n b[a[i]] += i; }"
#define HEAVY_ITEM "kernel void k(" TWO ") { int i = get_global_id(0); b[i] = a[i] * 3; }"

static const AdviceCase advice_cases[] = {
    {"ivdep", "#pragma ivdep", SCATTER, BUFFERS},
    {"unroll", "#pragma unroll",
     "kernel void k(" TWO ") {\n for (int i = 0; i < 65536; i++)\n b[i] = a[i]; }", BUFFERS},
    {"unroll", "#pragma unroll\n",
     "kernel void k(" TWO ") { int t[200];\n for (int i = 0; i < 500; i++) {\n"
     " for (int j = 199; j > 0; j--) t[j] = t[j - 1];\n t[0] = a[i]; b[i] = i < 199 ? 0 : t[199]; "
     "} }",
     BUFFERS},
    {"partial_sums", "s_parts[0] = s;",
     "kernel void k(" TWO ") { double s = 0, q = 0;\n"
     " for (int i = 0; i < 4096; i++) { s += a[i]; q += a[i] * 0.5; }\n b[0] = s; b[1] = q; }",
     BUFFERS},
    {"simd", "num_simd_work_items", HEAVY_ITEM, "--global 65536 " BUFFERS},
    {"units", "num_compute_units", HEAVY_ITEM, "--global 65536 " BUFFERS},
    {"coalesce", "#pragma loop_coalesce",
     "kernel void k(" TWO
     ", int n) {\n for (int r = 0; r < 8192; r++)\n for (int c = 0; c < n; c++)\n"
     " b[r * n + c] = r; }",
     BUFFERS " --arg n=2"},
    {"longer_runs", "",
     "kernel void k(" TWO ") {\n for (int c = 0; c < 256; c++)\n for (int r = 0; r < 256; r++)\n"
     " b[r * 256 + c] = a[r * 256 + c]; }",
     BUFFERS},
    {"local_banks", "numbanks",
     "kernel void k(" TWO
     ") {\n local int __attribute__((numbanks(1), bankwidth(4), singlepump)) t[4][256];\n"
     " for (int i = 0; i < 16384; i++) {\n#pragma unroll\n for (int k = 0; k < 4; k++) t[k][(i * "
     "(k + 1)) & 255] = i; }\n"
     " b[0] = t[a[1]][a[2]]; }",
     BUFFERS},
};

static void test_advice_case(const void *data)
{
    const AdviceCase *test = data;
    g_autoptr(Run) run = run_advice(test->source, test->launch);
    json_t *item = find_item(run, test->kind);
    g_assert_nonnull(item);
    expect_contains(json_get_text(item, "write"), test->written);
    g_assert_cmpfloat(json_get_number(item, "time_ms"), <, json_get_number(run->json, "time_ms"));
    g_assert_true(json_is_object(json_get_path(item, "extra_area")));
}

static void test_no_false_assertion(void)
{
    g_autoptr(Run) same_bin = run_advice(SCATTER, "--arg a=buf:4096:7 --arg b=buf:8");
    g_assert_null(find_item(same_bin, "ivdep"));
    expect_contains(json_get_text(same_bin->json, "notes.0"), "do not add `ivdep`");
    g_autoptr(Run) aliased = run_advice("kernel void k(global int *a, global int *b) {\n"
                                        " for (int i = 0; i < 999; i++) b[i + 1] = a[i] + 1; }",
                                        "--arg a=buf:1000 --arg b=same:k.a");
    g_assert_null(find_item(aliased, "restrict"));
    g_assert_null(find_item(aliased, "ivdep"));
    expect_contains(json_get_text(aliased->json, "notes.0"), "do not add `restrict`");
}

static void test_at_the_limit(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run =
        case_simulate(scratch, "stream_banks.cl", 0,
                      STREAMS "--kernel one_in --arg p=buf:1048576 --arg out=buf:1048576 "
                              "--arg steps=65536 --bank p=1 --bank out=2");
    expect_contains(json_get_text(run->json, "advice_summary.at_limit"), "board's limit");
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "advice")), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autofree char *name = g_strdup_printf("/advice/pairs/%s", pairs[i].file);
        g_test_add_data_func(name, &pairs[i], test_pair);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(advice_cases); i++) {
        g_autofree char *name = g_strdup_printf("/advice/kinds/%zu-%s", i, advice_cases[i].kind);
        g_test_add_data_func(name, &advice_cases[i], test_advice_case);
    }
    g_test_add_func("/advice/no-false-assertion", test_no_false_assertion);
    g_test_add_func("/advice/at-the-limit", test_at_the_limit);
    return g_test_run();
}
