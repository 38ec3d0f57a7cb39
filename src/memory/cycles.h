/* Simulated time, in cycles of the kernel clock. */
#pragma once
#include <stdint.h>

typedef uint64_t Cycle;
#define NEVER UINT64_MAX

/* Kernel cycles in fixed point, for events in a memory controller's clock domain. */
typedef uint64_t FixedPointCycles;
constexpr int FIXED_POINT_BITS = 16;

static inline FixedPointCycles cycle_to_fixed_point(Cycle cycle)
{
    return cycle << FIXED_POINT_BITS;
}

/* Returns the first cycle that starts at or after `time`. */
static inline Cycle fixed_point_to_cycle(FixedPointCycles time)
{
    return (time + (1U << FIXED_POINT_BITS) - 1) >> FIXED_POINT_BITS;
}
