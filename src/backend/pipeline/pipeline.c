/* Failure of a run, which any node may cause. */
#include "backend/pipeline/pipeline.h"

void sim_fail(Sim *sim, RunStatus status, Failure failure)
{
    if (sim->status != RUN_OK)
        return;
    sim->status = status;
    sim->failure = failure;
    sim->engine->stopping = true;
}

void sim_fail_divergence(const ComputeUnit *cu, const DesignNode *barrier, const char *others)
{
    Sim *sim = cu->sim;
    const DesignKernel *kernel = cu->hardware->kernel;
    Blocked blocked = {kernel, barrier->location, NULL, "barrier"};
    if (sim->status == RUN_OK)
        g_array_append_val(sim->blocked, blocked);
    const char *text = arena_printf(sim->arena,
                                    "some work-items of a group wait at this barrier while others "
                                    "%s; all of them must reach it, and equally often",
                                    others);
    sim_fail(sim, RUN_DEADLOCK,
             (Failure){.kernel_name = kernel->signature->name,
                       .location = barrier->location,
                       .text = text});
}
