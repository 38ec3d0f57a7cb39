/* The evaluation of one variant inside a worker process: build, simulation and output checks. */
#pragma once
#include "evaluation/variant.h"

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    Variant *variant;
    Simulation *simulation; /* Freed with `arena`. NULL if the build failed. */
    const Result *result;   /* From the most recent variant_simulate, or NULL. */
    GPtrArray *input_paths; /* Owns the paths of the files on which `evaluation` depends. */
    Evaluation evaluation;
} VariantRun;

/* A tool's replacement for the default sequence of variant_build and variant_simulate, for results
 * that need the Design itself. clients/cli/main.c lists the evaluators. */
typedef struct {
    const char *name;
    const Schema *parameter_schema, *details_schema;
    /* `details` is zeroed, and becomes Evaluation.details. */
    void (*evaluate)(VariantRun *run, const void *parameters, void *details);
} Evaluator;

/* Returns whether the design was built. */
bool variant_build(VariantRun *run);
/* As variant_build, for a design built by the caller. Takes `simulation`, which may be NULL. */
bool variant_adopt_simulation(VariantRun *run, Simulation *simulation);
void variant_simulate(VariantRun *run);
void variant_reject(VariantRun *run, VariantStatus status, const char *reason);

/* Evaluates `run->variant` completely. `evaluator` may be NULL. */
void variant_evaluate(VariantRun *run, const Evaluator *evaluator);
