/* Advances execution when a node lacks an event. */
#pragma once
#include "backend/pipeline/pipeline.h"

/* Connects the job's stream to the simulator. */
void event_source_connect(KernelJob *job);

/* Resumes the work-item of `root`. Returns false after a fault, or if it lacks a channel value. */
bool event_source_execute(KernelJob *job, Frame *root);
/* The same on behalf of `node`, which will be woken if it returns false. */
bool event_source_advance(PipelineNode *node, Frame *root, Cycle now);

/* Advances until frame->progress is at least `progress`. */
static inline bool event_source_reach(PipelineNode *node, const Frame *frame, uint64_t progress,
                                      Frame *root, Cycle now)
{
    while (frame->progress < progress)
        if (!event_source_advance(node, root, now))
            return false;
    return true;
}

/* Closes the latest frame of `invocation`, so that the header can issue the next. A loop with inner
 * loops may be deferred instead. */
bool event_source_close_iteration(PipelineLoop *loop, LoopInvocation *invocation, Cycle now);

/* Wakes the header of `loop`, if it is deferred. */
void event_source_resume_loop(PipelineLoop *loop, Cycle now);
