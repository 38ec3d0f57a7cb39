/* Advice: proposes changes to a simulated design, and evaluates each as a design variant. */
#pragma once
#include "model/streams.h"
#include "runtime/simulation.h"
#include "tools/advise/advice.h"

typedef enum {
    ADVICE_TOP, /* Within a budget that depends on the design alone. */
    ADVICE_ALL,
    ADVICE_NONE,
} AdviceLevel;

typedef struct {
    const SimulationRequest *request;
    Simulation *simulation;
    const Result *result;          /* From the most recent run of `simulation`. */
    const DepthPlan *deadlock_fix; /* May be NULL. */
} AdviceSubject;

/* Returns NULL for ADVICE_NONE. The trials run in worker processes. */
const Advice *advise_changes(Arena *arena, AdviceSubject subject, AdviceLevel level,
                             Diagnostics *diags);
