/* The default engine's shortcuts. Each replaces the tick functions of the nodes that it applies to,
 * and must give the same cycles and stall attribution as those functions. The reference engine
 * installs none, so it runs no code of this directory. */
#pragma once
#include "backend/pipeline/pipeline.h"

/* Call it once, after the hardware is built. */
void fast_paths_install(Sim *sim);
/* Call it after each engine_run. It makes all counters and queues valid for the current cycle. */
void fast_paths_synchronize(Sim *sim);

/* scheduler.c: makes `engine` tick only the components that are due. */
void scheduler_install(Engine *engine);
/* Lets the scheduler call `batch_tick` when only `component` is due. */
void engine_set_batch_tick(Component *component, BatchTickFunction *batch_tick);

/* During a batch tick: returns whether no other component is due in `cycle`. */
static inline bool engine_is_quiet(const Engine *engine, Cycle cycle)
{
    return !engine->due[cycle % WHEEL_CYCLES];
}

/* loop_shortcuts.c: has no effect unless the body of `loop` contains no node. */
void loop_shortcuts_install(PipelineLoop *loop);
void loop_shortcuts_synchronize(PipelineLoop *loop);

/* fast_forward.c: has no effect unless `cu` is a straight pipeline with only global accesses. */
void fast_forward_install(ComputeUnit *cu);
void fast_forward_synchronize(ComputeUnit *cu);
