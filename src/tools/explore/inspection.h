/* The Evaluator with which `explore` inspects a built design inside a worker process. */
#pragma once
#include "evaluation/evaluator.h"
#include "tools/explore/facts.h"

typedef enum {
    STEP_MACROS, /* Looks up the source's own macros that the conditions use. */
    STEP_PROBE,  /* Chooses the design parameters. */
    STEP_BUILD,
    /* The following steps simulate the design, and need no Evaluator. */
    STEP_SAMPLE,
    STEP_FULL,
    STEP_EXECUTE, /* Sampled timing, but all work is executed. */
    STEP_COMPARE, /* Executes the design and its reference, and compares their outputs. */
} Step;

typedef struct {
    Step step;
    const char *const *conditions; /* For STEP_MACROS. */
    size_t condition_count;
    const char *simd_kernel; /* For STEP_BUILD: the kernel whose SIMD width is varied, or NULL. */
} InspectionRequest;

typedef struct {
    Settings macros;       /* From STEP_MACROS. */
    ExploredSource source; /* From STEP_PROBE: its parameters and choice. */
    DesignFacts facts;     /* From STEP_BUILD, as is the next. */
    const char *input_digest;
} Inspection;

/* Variant.parameters is an InspectionRequest, and Evaluation.details an Inspection. */
extern const Evaluator design_inspector;
