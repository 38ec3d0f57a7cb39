/* Decides from a kernel's code alone which accesses may need a run-time check. Private to exec/. */
#pragma once
#include "exec/layout.h"

constexpr int MAX_IVDEP_DEPTH = 64; /* The bits of PlannedAccess.ivdep_depths. */

typedef struct {
    bool is_instrumented; /* Native code calls the checks, if the launch enables them. */

    /* Single work-item kernels: a bit for the depth of each loop whose ivdep covers the access. */
    uint64_t ivdep_depths;
    /* The subset of ivdep_depths for loops out of which licm hoisted this store's load. */
    uint64_t hoisted_load_depths;

    /* NDRange kernels: an atomic operation follows the access, and may publish it. */
    bool precedes_atomic;
    /* A test of an earlier atomic's result may have waited for another work-item. */
    bool follows_atomic_test;
    /* A load whose value an atomic operation then validates, as in a compare-and-swap loop. */
    bool polls_atomic;
    /* The block of uniform stores whose execution is the only effect of this load, or NULL. */
    LLVMBasicBlockRef guarded_block;
} PlannedAccess;

struct CheckerPlan {
    PlannedAccess *accesses; /* Indexed like HwKernel.ops. */
};

/* Returns NULL if no access of the kernel needs a check. */
const CheckerPlan *checker_plan_new(Arena *arena, const HwKernel *hw, const DesignKernel *design);

/* Returns the minimum dependence distance, in source iterations, that the ivdeps of `loop` assert
 * between `a` and `b`: 0 if none applies, and UINT64_MAX for an ivdep without safelen. */
uint64_t checker_get_safelen(const HwLoop *loop, const HwObject *a, const HwObject *b);

/* plan_races.c: fills in `accesses` for an NDRange kernel's local memory and atomics. */
void checker_plan_races(const HwKernel *hw, PlannedAccess *accesses);

/* Whether `op` accesses a buffer of the device. */
static inline bool checker_is_buffer_access(const HwOp *op)
{
    return hw_is_access(op) && (op->space == SPACE_GLOBAL ||
                                (op->space == SPACE_CONSTANT && op->object && op->object->arg));
}

/* The index of the access's object, or HwKernel.object_count if it is chosen at run time. */
static inline size_t checker_get_object_index(const HwKernel *hw, const HwOp *op)
{
    return op->object ? op->object->index : hw->object_count;
}
