/* Decides which work-groups of a launch a skip may leave unexecuted.
 *
 * A region is a range of groups that static analysis proves free of faults, and in which no
 * comparison of ids changes its outcome. The first groups of each region are executed, and so is
 * every group that lies in none. */
#pragma once
#include "backend/pipeline/pipeline.h"

typedef struct GapPlanner {
    KernelJob *job;
    bool are_groups_alike; /* All have the same accesses, but for a constant offset. */
    double access_rate;    /* For each unit of work. */
    bool must_check_races; /* The race check needs every group executed. */

    uint64_t region_end;
    bool is_region_regular; /* As are_groups_alike, for the current region. */
    uint64_t next_analysis; /* The group from which another region is sought. */
    uint64_t backoff_groups, analysis_count;

    uint64_t next_group;   /* Job.next_group when the last skip ended. */
    uint64_t gap_end;      /* Groups before this one need not be executed. */
    uint64_t unknown_work; /* Work of the gap; 0 if it provably resembles the previous slice. */
    double hidden_share;   /* The relative error that an unseen phase may add to the gap. */
} GapPlanner;

GapPlanner *gap_planner_new(KernelJob *job);
/* Plans the gap that follows a slice, which ran from group `slice_start` to Job.next_group. */
void gap_planner_plan(GapPlanner *planner, uint64_t slice_start, uint64_t slice_work);
