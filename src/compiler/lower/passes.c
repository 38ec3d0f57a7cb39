/* Runs LLVM's passes on the module. */
#include "compiler/lower/checks.h"

void passes_run(Lowering *lowering, const char *pipeline)
{
    LLVMErrorRef error = lir_run_passes(lowering->module, pipeline, NULL);
    g_assert(!error);
}

void passes_simplify_cfg(Lowering *lowering)
{
    divisors_freeze(lowering);
    passes_run(lowering, "function(simplifycfg<no-sink-common-insts;no-hoist-common-insts;"
                         "no-switch-to-lookup;keep-loops>)");
    divisors_unfreeze(lowering);
}

void passes_fold(Lowering *lowering)
{
    passes_run(lowering, "function(instsimplify)");
    passes_simplify_cfg(lowering);
}
