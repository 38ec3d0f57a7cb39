/* The entry point. Besides the commands, the executable has two hidden modes, in which the
 * evaluation service starts it. */
#include <stdio.h>

#include "clients/cli/terminal.h"
#include "evaluation/worker.h"
#include "tools/explore/inspection.h"
#include "tools/validate/predict.h"

static const Evaluator *const evaluators[] = {&design_inspector, &row_predictor, NULL};

int main(int argc, char **argv)
{
    bool is_worker = argc == 3 && g_str_equal(argv[1], WORKER_OPTION);
    if (!is_worker && (argc != 3 || !g_str_equal(argv[1], SLURM_TASK_OPTION)))
        return (int)cli_main(argc, argv);
    g_autoptr(Diagnostics) diags = diag_new();
    bool succeeded = is_worker ? worker_serve(argv[2], evaluators, diags)
                               : service_run_slurm_task(argv[2], diags);
    for (size_t i = 0; i < diag_count(diags); i++) {
        g_autofree char *text = diag_format(diag_get_item(diags, i));
        fprintf(stderr, "stallcast: error: %s\n", text);
    }
    return succeeded ? EXIT_DONE : EXIT_BAD_INPUT;
}
