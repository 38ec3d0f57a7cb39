/* Removes work from a launch without timing it. The tokens in flight keep their positions. */
#pragma once
#include "backend/pipeline/pipeline.h"

typedef struct Profiler Profiler; /* See skip_profile.h. */

/* The outcome of one call of skip_iterations or skip_groups. */
typedef struct {
    uint64_t work;        /* As WorkMark.work. */
    bool at_end;          /* No more work can be skipped. */
    bool has_changed;     /* The work no longer resembles that of the timed window. */
    bool lacks_reference; /* The timed window has no profile. */
    bool has_unexecuted_groups;
    double error_cycles; /* Error bound for skipped work that may differ. */
} SkipOutcome;

/* Call it at each step of a timed window: profiles the iterations that will issue next. */
void skip_profile_ahead(PipelineLoop *loop, LoopInvocation *invocation, Profiler *profiler);
/* Executes the rest of the invocation's latest iteration. False if that would buffer too much, or
 * if no iteration follows. */
bool skip_prepare_iteration(PipelineLoop *loop, LoopInvocation *invocation, Profiler *profiler);

/* Each skips at least `work`, in whole iterations or groups, but never the last one. It skips less
 * if the profile changes or a channel value is missing. Channels count the elements as transferred,
 * so an occupancy may be out of range until the simulation restores it. */
SkipOutcome skip_iterations(PipelineLoop *loop, LoopInvocation *invocation, Profiler *profiler,
                            uint64_t work);
/* `cycles_per_work` is the rate at which time is credited. */
SkipOutcome skip_groups(KernelJob *job, Profiler *profiler, uint64_t work, double cycles_per_work);

/* Adds what was skipped to the counts of the job's result. */
void skip_complete_result(KernelJob *job);
