/* Design-space exploration. Every design is built; those that a bound cannot rule out are sampled;
 * the finalists are executed in full and their outputs verified. Each step depends only on the
 * results of earlier steps, never on their order of arrival, so the outcome is the same for any
 * number of jobs. */
#pragma once
#include "evaluation/service.h"
#include "tools/explore/exploration.h"

typedef struct {
    Exploration exploration; /* The caller sets its sources and max_recommendations. */
    size_t budget;           /* The maximum number of designs for each source. */
    bool never_samples, only_samples;
    EvaluationService *service;
} ExploreRequest;

/* Completes `request->exploration`, in `arena`. Returns false for bad input. If no design of some
 * source can be built, returns true and adds an error. */
bool explore_designs(Arena *arena, ExploreRequest *request, Diagnostics *diags);
