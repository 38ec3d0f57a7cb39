/* Sweeps and tables through a real Slurm give the same results as local workers. */
#include "support/run.h"

#define SOURCE "a $(touch hit) 'k'.cl"
#define LAUNCH "\"a \\$(touch hit) 'k'.cl\" --arg b=buf:4096 "
#define SWEEP "explore " LAUNCH "--vary W=1,2,4,8 --vary 'X=1,`touch hit`' --jobs 8 "
#define TABLE "validate table.csv " LAUNCH "--json "

constexpr int NO_LOOPBACK = 77;

/* The first task that starts is cancelled, and must be tried again. */
static const char script[] =
    "set -e\n"
    "\"$1\" " SWEEP "--out here >/dev/null\n"
    "\"$1\" " TABLE ">here.json\n"
    "(until job=$(squeue -h -r -o %i | tail -n 1) && [ -n \"$job\" ]; do sleep 0.05; done\n"
    " scancel \"$job\") &\n"
    "\"$1\" " SWEEP "--out there --slurm --sbatch '--partition=test --time=5' >/dev/null\n"
    "SQUEUE_PARTITION=absent \"$1\" " TABLE "--out rows --slurm --sbatch --quiet >there.json\n"
    "SQUEUE_STATES=RUNNING SCANCEL_PARTITION=absent \"$1\" " SWEEP
    "--out blocked --slurm --sbatch '--time=61 -QQ' && exit 1\n"
    "test -z \"$(squeue -h -t PENDING)\"\n"
    "! \"$1\" " SWEEP "--out refused --slurm --sbatch --partition=absent\n";

static json_t *read_rows(const Scratch *scratch, const char *name)
{
    g_autofree char *text = scratch_read(scratch, name, NULL);
    json_t *root = json_loads(text, 0, NULL), *rows = json_incref(json_get_path(root, "rows"));
    json_decref(root);
    return rows;
}

static void test_same_tables(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, SOURCE,
                       "kernel void k(global int *restrict b) {\n#pragma unroll W\n"
                       " for (int i = 0; i < 4096; i++) b[i] = i; }");
    scratch_write_text(scratch, "table.csv", "W,time_ms\n1,0.07\n2,0.06\n4,0.05\n");
    scratch_write_text(scratch, "script", script);
    g_autoptr(Run) run = run_program(scratch, "'%s/tests/heavy/slurm/cluster' sh script '%s'",
                                     PROJECT_ROOT, STALLCAST_PATH);
    if (run->status == NO_LOOPBACK) {
        g_test_skip("this host's name is not a loopback address, so Slurm would listen beyond it");
        return;
    }
    run_expect_status(run, 0);
    expect_contains(run->err, "invalid partition");
    expect_contains(run->err, "cannot start (PartitionTimeLimit)");
    g_autofree char *here = scratch_read(scratch, "here/designs.csv", NULL);
    g_autofree char *there = scratch_read(scratch, "there/designs.csv", NULL);
    g_assert_cmpstr(there, ==, here);
    json_t *expected = read_rows(scratch, "here.json"), *rows = read_rows(scratch, "there.json");
    g_assert_true(json_equal(rows, expected));
    json_decref(expected);
    json_decref(rows);
    g_assert_null(scratch_read(scratch, "hit", NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/slurm/same-tables", test_same_tables);
    return g_test_run();
}
