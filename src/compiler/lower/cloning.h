/* Unrolls one loop, which must be in simplified and LCSSA form, in time linear in the result. */
#pragma once
#include "compiler/lower/trip_counts.h"

/* Chains `count` copies of the loop's body; simplifycfg deletes the old blocks. If `count` is
 * trip_count->passes, no loop remains. Otherwise the copies form one loop, and each keeps its exit
 * test unless the trip count excludes that exit. Returns the new loop's `marker`, or NULL. */
LLVMValueRef cloning_unroll_loop(const Cfg *cfg, const CfgLoop *loop, const TripCount *trip_count,
                                 uint64_t count, LLVMValueRef marker);
