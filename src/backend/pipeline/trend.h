/* Distinguishes a loop that approaches a bound from one that may be endless, by sampling the
 * distances between its variables and the values that they are compared with. */
#pragma once
#include "model/events.h"

typedef struct {
    uint64_t sample_time;
    bool has_distances; /* Some sample was not 0. */
    struct {
        uint64_t distance;
        uint64_t rise_time, fall_time; /* The latest samples with an increase and a decrease. */
    } comparisons[LOOP_DISTANCE_COUNT];
} LoopTrend;

/* `time` must not decrease. Its unit is the caller's, and also that of `window` below. */
void trend_add_sample(LoopTrend *trend, const LoopDistances *distances, uint64_t time);

/* Returns whether some distance has decreased, and never increased, in the latest `window`. */
bool trend_is_converging(const LoopTrend *trend, uint64_t window);
/* Returns whether some distance has changed in only one direction in the latest `window`. */
bool trend_is_monotonic(const LoopTrend *trend, uint64_t window);
