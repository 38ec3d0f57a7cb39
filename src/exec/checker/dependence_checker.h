/* The dependence checker: finds violations of `ivdep` and `restrict`, and data races between
 * work-items. These pass in an emulator and give wrong results on a board. Private to exec/. */
#pragma once
#include "exec/runtime.h"

/* A DependenceChecker begins with a 64-bit mask, which native code tests before each call. */
constexpr int CHECKER_LOOPS_BIT = 63; /* Enables checker_enter_loop and checker_begin_iteration. */

/* The bit of that mask that enables the access's calls. Objects may share one. */
static inline uint64_t checker_get_access_bit(const HwOp *op)
{
    return UINT64_C(1) << (op->object ? (op->object->index + 1) % CHECKER_LOOPS_BIT : 0);
}

/* A zero-initialised variable of each work-item. */
typedef struct {
    uint64_t barrier_count;   /* Incremented by native code. */
    uint64_t identity;        /* Computed by the first check. */
    uint64_t executed_stores; /* A bit for each op's index, modulo 64. */
} CheckerItem;

/* Prepares run->checker for a launch whose arguments are bound, and reuses the checker of the
 * previous launch. run->checker remains NULL if the kernel has no CheckerPlan. */
void checker_begin_launch(KernelRun *run);
/* Frees the shadow memory after the launch's last group. `checker` may be NULL. */
void checker_end_group(DependenceChecker *checker);

/* Called by native code, as runtime.h lists them. `value` points to what a store is about to write:
 * for a memset, to one byte. */
uint64_t checker_enter_loop(Worker *worker, uint64_t loop);
uint64_t checker_begin_iteration(Worker *worker, uint64_t loop);
uint64_t checker_check_access(Worker *worker, uint64_t op, const char *address, const char *value,
                              CheckerItem *item);
uint64_t checker_use_load(Worker *worker, uint64_t op);

/* Set in checker_check_access's `op` for a load of a task that counts only if checker_use_load
 * follows. */
#define CHECKER_DEFERRED (UINT64_C(1) << 32)
