/* The optimization pipelines of lowering: LLVM's passes, interleaved with bounds checks.
 *
 * instcombine is omitted: it rewrites index arithmetic into masks and shifts, and merges loads of
 * different buffers. Also omitted are gvn, which carries loaded values between iterations, and the
 * passes that reassociate, delete loops or recognise idioms. */
#include "compiler/lower/checks.h"
#include "compiler/lower/updates.h"

#define SROA "sroa<preserve-cfg>"

/* Each round folds the loads from tables whose indices came from the loads of the round before. */
#define MAX_TABLE_ROUNDS 4

static void hoist_invariants(Lowering *lowering)
{
    g_autoptr(GHashTable) phis = g_hash_table_new(NULL, NULL);
    LOWERING_EACH_KERNEL (kernel, lowering) {
        markers_keep_endless_stores(lowering, kernel);
        debug_locations_save(lowering, kernel);
        promoted_list_phis(kernel, phis);
    }
    passes_run(lowering, "function(loop-mssa(licm))");
    LOWERING_EACH_KERNEL (kernel, lowering) {
        debug_locations_restore(lowering, kernel);
        promoted_name_phis(lowering, kernel, phis);
    }
}

/* Convergent markers keep loop-simplify from splitting a loop with a `continue`, and every pass
 * from duplicating a header. Rotation must duplicate it. */
static void rotate_loops(Lowering *lowering)
{
    LLVMValueRef marker = LLVMGetNamedFunction(lowering->module, MARK_LOOP);
    if (!marker)
        return;
    lir_remove_attribute(marker, "convergent");
    passes_run(lowering, "function(loop(loop-rotate))");
    lir_add_attribute(marker, "convergent", 0);
    LOWERING_EACH_KERNEL (kernel, lowering) {
        g_autoptr(Arena) arena = arena_new();
        markers_normalize(lowering, kernel, arena, cfg_new(arena, kernel->hw->function));
    }
}

static void restore_reducibility(Lowering *lowering)
{
    LOWERING_EACH_KERNEL (kernel, lowering) {
        g_autoptr(Arena) arena = arena_new();
        if (!cfg_new(arena, kernel->hw->function))
            passes_run(lowering, "function(lower-switch,fix-irreducible,loop-simplify,lcssa)");
    }
}

static void run_keeping_reducible(Lowering *lowering, const char *pipeline)
{
    passes_run(lowering, pipeline);
    restore_reducibility(lowering);
}

static void check_bounds(Lowering *lowering)
{
    checks_erase_passing(lowering);
    LOWERING_EACH_KERNEL (kernel, lowering)
        bounds_check_accesses(lowering, kernel);
}

/* Checks the indices that have become constant before anything folds their accesses. Only a long
 * chain of dependent loads from tables is folded unchecked. */
static void check_constant_indices(Lowering *lowering)
{
    check_bounds(lowering);
    for (int round = 0; round < MAX_TABLE_ROUNDS; round++) {
        if (!tables_fold_loads(lowering))
            return;
        check_bounds(lowering);
    }
    tables_set_opaque(lowering, false);
    passes_fold(lowering);
    tables_set_opaque(lowering, true);
    check_bounds(lowering);
}

void optimize_before_unrolling(Lowering *lowering)
{
    uint32_t first_check = divisors_add_checks(lowering);
    passes_fold(lowering);
    divisors_erase_checks(lowering, first_check);
    check_constant_indices(lowering);
    passes_run(lowering, "function(" SROA ",early-cse)");
    passes_fold(lowering);
    check_constant_indices(lowering);
    run_keeping_reducible(lowering, "function(loop-simplify)");
    if (!LLVMGetNamedFunction(lowering->module, MARK_LOOP))
        return;
    LOWERING_EACH_KERNEL (kernel, lowering)
        updates_mark(kernel->hw->function);
    hoist_invariants(lowering);
    rotate_loops(lowering);
    passes_fold(lowering);
    restore_reducibility(lowering);
    hoist_invariants(lowering);
    optimize_clean_up(lowering);
}

void optimize_clean_up(Lowering *lowering)
{
    uint32_t first_check = divisors_add_checks(lowering);
    passes_simplify_cfg(lowering);
    passes_fold(lowering);
    divisors_erase_checks(lowering, first_check);
    check_constant_indices(lowering);
    passes_run(lowering, "function(" SROA ",early-cse<memssa>)");
    passes_fold(lowering);
    check_constant_indices(lowering);
    run_keeping_reducible(lowering, "function(adce,loop-simplify,lcssa)");
}

void optimize_after_unrolling(Lowering *lowering)
{
    hoist_invariants(lowering);
    passes_run(lowering, "function(" SROA ",early-cse<memssa>,dse,adce)");
    passes_fold(lowering);
    check_constant_indices(lowering);
    run_keeping_reducible(lowering, "function(loop-simplify)");
}

void optimize_inline_copy_loops(Lowering *lowering)
{
    passes_run(lowering, "always-inline");
    passes_fold(lowering);
    run_keeping_reducible(lowering, "function(loop-simplify)");
}
