/* `stallcast explore`. */
#include <string.h>

#include "support/run.h"

#define EXAMPLES "'" PROJECT_ROOT "/examples'"
#define SWEEP "explore k.cl --arg a=buf:8192:iota --arg b=buf:8192 "

/* A copy, W elements at a time. Some values of W go wrong. */
static const char source[] =
    "#include \"gain.h\"\n"
    "#if W == 3\n#error three\n#endif\n"
    "kernel void k(global const int *restrict a, global int *restrict b) {\n"
    "    for (int i = 0; i < 8192; i += W)\n"
    "#pragma unroll\n"
    "        for (int j = 0; j < W; j++)\n"
    "            b[i + j] = a[i + j] * (W == 2 ? 0 : GAIN);\n"
    "}\n";

static Scratch *create_project(void)
{
    Scratch *scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", source);
    scratch_write_text(scratch, "gain.h", "#define GAIN 2\n");
    return scratch;
}

static Run *run_sweep(const char *directory, const char *arguments)
{
    Run *run = run_stallcast(directory, "%s --json", arguments);
    run_expect_status(run, 0);
    return run;
}

static json_t *find_design(const Run *run, const char *list, double width)
{
    json_t *design;
    size_t i;
    json_array_foreach (json_get_path(run->json, list), i, design)
        if (json_get_number(design, "knobs.W") == width)
            return design;
    g_error("W=%g is not in %s", width, list);
}

static void test_ranks_and_rejects(void)
{
    g_autoptr(Scratch) scratch = create_project();
    g_autoptr(Run) run =
        run_sweep(scratch, SWEEP "--vary W=1..6 --where W!=6 --no-sample --jobs 1");
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "designs")), ==, 2);
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "rejected")), ==, 3);
    g_assert_cmpfloat(json_get_number(run->json, "designs.0.knobs.W"), ==, 4);
    g_assert_cmpstr(json_get_text(run->json, "picks.0.flags.0"), ==, "-DW=4");
    expect_contains(json_get_text(find_design(run, "rejected", 3), "reason"), "three");
    expect_contains(json_get_text(find_design(run, "rejected", 5), "reason"), "out of bounds");
    g_assert_cmpstr(json_get_text(find_design(run, "rejected", 2), "status"), ==, "wrong_output");
    g_assert_true(json_is_true(json_get_path(find_design(run, "designs", 4), "pareto")));

    g_autoptr(Run) sim =
        run_sweep(scratch, "sim k.cl -DW=4 --arg a=buf:8192:iota --arg b=buf:8192 --no-ideal");
    g_assert_cmpfloat(json_get_number(run->json, "designs.0.time_ms"), ==,
                      json_get_number(sim->json, "time_ms"));
    g_autoptr(Run) parallel =
        run_sweep(scratch, SWEEP "--vary W=1..6 --where W!=6 --no-sample --jobs 3");
    g_assert_true(json_equal(run->json, parallel->json));
}

static void test_chooses_parameters(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) range =
        run_sweep(scratch, "explore @" EXAMPLES "/vector_add.args -DN=8192 --local 16 --budget 8");
    g_assert_cmpfloat(json_get_number(range->json, "picks.0.knobs.simd"), >, 1);
    expect_contains(range->out, "num_simd_work_items");
    scratch_write_text(
        scratch, "t.cl",
        "kernel void k(global int *restrict b) {\n for (int i = 0; i < 8192; i++)\n b[i] = i; }");
    g_autoptr(Run) task = run_stallcast(scratch, "explore t.cl --arg b=buf:8192");
    expect_contains(task->out, "single work-item");
    expect_contains(task->out, "#pragma unroll");
    expect_max_100_columns(task->out);
}

static void test_versus(void)
{
    g_autoptr(Scratch) scratch = create_project();
    scratch_write_text(scratch, "slow.cl",
                       "kernel void k(global int *a, global int *b) {\n"
                       " for (int i = 0; i < 8192; i++) b[i] = 2 * a[i]; }");
    g_autoptr(Run) run = run_sweep(
        scratch, "explore slow.cl --arg a=buf:8192:iota --arg b=buf:8192 --vary X=1 "
                 "--no-sample --versus k.cl --arg a=buf:8192:iota --arg b=buf:8192 --vary W=1");
    g_assert_cmpstr(json_get_text(run->json, "designs.0.source"), ==, "k.cl");
    g_assert_cmpstr(json_get_text(run->json, "designs.1.source"), ==, "slow.cl");
}

static void test_guided_search(void)
{
    g_autoptr(Scratch) scratch = create_project();
    g_autoptr(Run) run =
        run_sweep(scratch, SWEEP "--vary W=1,4,8,16 --vary A=1..1000 --vary B=1..1000 --budget 16");
    g_assert_cmpstr(json_get_text(run->json, "sources.0.search"), ==, "guided");
    g_assert_cmpfloat(json_get_number(run->json, "sources.0.space"), ==, 4e6);
    g_assert_cmpfloat(json_get_number(run->json, "sources.0.tried"), <=, 16);
    g_assert_cmpfloat(json_get_number(run->json, "designs.0.knobs.W"), >=, 8);
}

#define STORED_SWEEP SWEEP "--vary W=1,8 --vary X=1..3 --jobs 1 --out "

static void test_resumes(void)
{
    g_autoptr(Scratch) scratch = create_project();
    g_autoptr(Run) complete = run_sweep(scratch, STORED_SWEEP "complete");
    scratch_write_text(
        scratch, "kill.sh",
        "\"$@\" >/dev/null &\n"
        "until [ \"$(find killed -type f | wc -l)\" -gt 2 ]; do sleep 0.01; done 2>/dev/null\n"
        "kill -KILL $!\nwait\n");
    run_free(run_program(scratch, "sh kill.sh '%s' " STORED_SWEEP "killed", STALLCAST_PATH));
    g_assert_null(scratch_read(scratch, "killed/designs.csv", NULL));
    g_autoptr(Run) resumed = run_sweep(scratch, STORED_SWEEP "killed");
    expect_contains(resumed->err, "killed");
    g_autofree char *expected = scratch_read(scratch, "complete/designs.csv", NULL);
    g_autofree char *table = scratch_read(scratch, "killed/designs.csv", NULL);
    g_assert_cmpstr(table, ==, expected);

    scratch_write_text(scratch, "gain.h", "#define GAIN a[(i * 77 + j * 13) % 8192]\n");
    g_autoptr(Run) edited = run_sweep(scratch, STORED_SWEEP "killed");
    g_assert_cmpfloat(json_get_number(edited->json, "designs.0.time_ms"), >,
                      2 * json_get_number(complete->json, "designs.0.time_ms"));
}

static void test_new_header_hides_the_old(void)
{
    g_autoptr(Scratch) scratch = create_project();
    scratch_remove(scratch, "gain.h");
    scratch_write_text(scratch, "second/gain.h", "#define GAIN 2\n");
    const char *arguments = SWEEP "--vary W=1 --vary X=1 -I first -I second --out out";
    g_autoptr(Run) before = run_sweep(scratch, arguments);
    scratch_write_text(scratch, "first/gain.h", "#define GAIN a[(i * 77 + j * 13) % 8192]\n");
    g_autoptr(Run) after = run_sweep(scratch, arguments);
    g_assert_cmpfloat(json_get_number(after->json, "designs.0.time_ms"), >,
                      1.2 * json_get_number(before->json, "designs.0.time_ms"));
}

static void test_values_stay_text(void)
{
    g_autoptr(Scratch) scratch = create_project();
    run_free(run_sweep(scratch, SWEEP "--vary W=1 --vary 'X==SUM(A1),@x' --out out"));
    g_autofree char *table = scratch_read(scratch, "out/designs.csv", NULL);
    expect_contains(table, "'=SUM(A1)");
    expect_contains(table, "'@x");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/explore/ranks-and-rejects", test_ranks_and_rejects);
    g_test_add_func("/explore/chooses-parameters", test_chooses_parameters);
    g_test_add_func("/explore/versus", test_versus);
    g_test_add_func("/explore/guided-search", test_guided_search);
    g_test_add_func("/explore/resumes", test_resumes);
    g_test_add_func("/explore/new-header-hides-the-old", test_new_header_hides_the_old);
    g_test_add_func("/explore/values-stay-text", test_values_stay_text);
    return g_test_run();
}
