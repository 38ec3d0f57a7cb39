/* Orders the accesses of concurrent launches to the same memory. Private to exec/.
 *
 * Execution normally runs ahead of simulated time. An access through an argument in
 * Run.ordered_arguments suspends until the simulator needs its event. An argument is ordered if it
 * overlaps one of a concurrent launch, and at least one of the two is stored to. */
#pragma once
#include "exec/runtime.h"

/* The result is allocated in `arena`. */
Sharing *sharing_new(Arena *arena, const Native *native, const RunOptions *options);

/* Requires that the extents of `run` are bound. */
void sharing_add_run(Sharing *sharing, KernelRun *run, bool after_earlier);
void sharing_remove_run(Sharing *sharing, KernelRun *run);

/* RUNTIME_SHARED_ACCESS */
uint64_t sharing_order_access(Worker *worker, uint64_t op_index, uint64_t address,
                              uint64_t can_suspend);
