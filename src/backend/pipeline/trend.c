#include "backend/pipeline/trend.h"

void trend_add_sample(LoopTrend *trend, const LoopDistances *distances, uint64_t time)
{
    trend->sample_time = time;
    for (size_t i = 0; i < LOOP_DISTANCE_COUNT; i++) {
        int64_t difference = distances->differences[i];
        uint64_t distance = difference < 0 ? 0 - (uint64_t)difference : (uint64_t)difference;
        if (distance > trend->comparisons[i].distance)
            trend->comparisons[i].rise_time = time;
        if (distance < trend->comparisons[i].distance)
            trend->comparisons[i].fall_time = time;
        trend->comparisons[i].distance = distance;
        trend->has_distances |= distance != 0;
    }
}

/* A bound that is farther away than an hour of a board's time stands for infinity. */
static const uint64_t MAX_FALLING_DISTANCE = UINT64_C(1) << 40;
/* A rising counter is compared after a mask or after it wraps around, so it must be narrow. */
static const uint64_t MAX_RISING_DISTANCE = UINT64_C(1) << 26;

static bool find_direction(const LoopTrend *trend, uint64_t window, bool accepts_rise)
{
    for (size_t i = 0; trend->sample_time >= window && i < LOOP_DISTANCE_COUNT; i++) {
        bool has_risen = trend->comparisons[i].rise_time > trend->sample_time - window;
        bool has_fallen = trend->comparisons[i].fall_time > trend->sample_time - window;
        uint64_t max_distance = has_fallen     ? MAX_FALLING_DISTANCE
                                : accepts_rise ? MAX_RISING_DISTANCE
                                               : 0;
        if (has_risen != has_fallen && trend->comparisons[i].distance < max_distance)
            return true;
    }
    return false;
}

bool trend_is_converging(const LoopTrend *trend, uint64_t window)
{
    return find_direction(trend, window, false);
}

bool trend_is_monotonic(const LoopTrend *trend, uint64_t window)
{
    return find_direction(trend, window, true);
}
