/* `--slurm` against a mock of Slurm's commands. tests/heavy/slurm uses the real ones. */
#include <unistd.h>

#include "support/run.h"

/* `explore` submits one array to build the design and one to run it; `validate` only one. */
#define EXPLORE "explore --vary V=1"
#define VALIDATE "validate table.csv"

typedef struct {
    const char *name, *environment, *command;
    int status;
    const char *calls, *message;
} Case;

static const Case cases[] = {
    {"cached-failed-lookups",
     "LD_PRELOAD='" BUILD_DIRECTORY "/tests/libstale_lookup.so"
     "' ASAN_OPTIONS=verify_asan_link_order=0 MOCK_DELAY=1",
     EXPLORE, 0, "sbatch\nsbatch\n", "Slurm job 42 is pending (Priority)"},
    {"squeue-filters-and-quiet-option", "SQUEUE_PARTITION=other SQUEUE_STATES=RUNNING",
     VALIDATE " --sbatch --quiet", 0, "sbatch\n", ""},
    {"no-job-id-printed", "MOCK_SILENT=1", VALIDATE, 0, "sbatch\n", ""},
    {"time-over-the-limit", "MOCK_REASON=PartitionTimeLimit SCANCEL_PARTITION=other",
     EXPLORE " --sbatch --time=9999", 1, "sbatch\nscancel 42\n",
     "job 42 cannot start (PartitionTimeLimit)"},
};

static void run_case(const void *data)
{
    static const char *const commands[] = {"sbatch", "squeue", "scancel", "scontrol"};
    const Case *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", "kernel void k(global int *b) { b[0] = V; }");
    scratch_write_text(scratch, "table.csv", "V,time_ms\n1,0.05\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *path = g_build_filename(scratch, commands[i], NULL);
        g_assert_no_errno(symlink(PROJECT_ROOT "/tests/unit/tools/explore/slurm_mock/slurm", path));
    }
    g_autoptr(Run) run =
        run_program(scratch, "env PATH='%s:%s' %s '%s' %s k.cl --arg b=buf:1 --out sweep --slurm",
                    scratch, g_getenv("PATH"), test->environment, STALLCAST_PATH, test->command);
    run_expect_status(run, test->status);
    expect_contains(run->err, test->message);
    g_autofree char *calls = scratch_read(scratch, "calls", NULL);
    g_assert_cmpstr(calls, ==, test->calls);
    g_assert_null(scratch_read(scratch, "queue", NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/slurm-mock/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], run_case);
    }
    return g_test_run();
}
