/* The request and the result of the evaluation service: a design variant, and its timing, area,
 * check results and output digests. Both are plain data, and have a schema. */
#pragma once
#include "evaluation/outputs.h"
#include "evaluation/schema.h"

typedef struct Variant Variant;

struct Variant {
    SimulationRequest request; /* Includes the source edits and the rule overrides. */
    Settings macros;           /* Design parameters, which are defined as by macros_build. */
    bool must_fit;             /* A design that exceeds the device is not simulated. */
    bool digests_outputs;
    const Variant *reference; /* If set, it is simulated too, and the outputs are compared. */
    bool reorders_sums;       /* See outputs_compare. */
    const void *parameters;   /* For the Evaluator, if there is one. */
};

typedef enum {
    VARIANT_OK,
    VARIANT_INVALID, /* The build or the launch failed. */
    VARIANT_TOO_LARGE,
    VARIANT_DEADLOCK,
    VARIANT_FAULT,
    VARIANT_LIMIT, /* The cycle limit or the CPU timeout. */
    VARIANT_OVERRUN,
    VARIANT_WRONG_OUTPUT, /* An --expect mismatch, or a violation that affects the output. */
    VARIANT_CRASH,
    VARIANT_PRUNED, /* Set by a search that rules a variant out without simulating it. */
    VARIANT_STATUS_COUNT,
} VariantStatus;

typedef struct {
    uint64_t cycles;
    double launch_overhead_ms;
    double sample_error_pct; /* NAN unless the run was sampled. */
    Cause bottleneck_kind;
    const char *bottleneck_kernel, *bottleneck_text;
    SourceLocation bottleneck_location;
} VariantTiming;

typedef struct {
    VariantStatus status;
    const char *reason; /* NULL for VARIANT_OK. */
    bool timed_out;
    const Diagnostic *diagnostics;
    size_t diagnostic_count;

    bool is_built; /* Whether the following members are set. */
    const char *aoc_version;
    double clock_mhz;
    DesignClock predicted_clock; /* Only the frequencies. */
    Area area;
    double utilization; /* Share of the scarcest resource; NAN if the totals are unknown. */
    SourcePatch patch;  /* The source edits, as replacements in the user's files. */

    VariantTiming timing;        /* `timing` and violations are set after a simulation. */
    const Violation *violations; /* Only their assertion and location. */
    size_t violation_count;

    bool has_outputs; /* All work was executed, and passed the checks. */
    OutputDigests outputs;
    OutputDifference difference; /* From Variant.reference. */
    const void *details;         /* The Evaluator's result; NULL without an Evaluator. */
} Evaluation;

/* The schemas omit Variant.parameters, Evaluation.details, callbacks and the paths of output files,
 * which an evaluation never writes. */
extern const Schema variant_schema, evaluation_schema, location_schema, settings_schema;

/* Returns a variant of `request` without the ideal-memory run. Its `launches` and `io` arrays are
 * copies, so the caller may change them. */
Variant variant_from_request(Arena *arena, const SimulationRequest *request);
/* These append to a copy of the array, which other variants may share. The last definition of a
 * macro applies. */
void variant_add_edit(Arena *arena, Variant *variant, SourceEdit edit);
void variant_add_define(Arena *arena, Variant *variant, const char *definition);
WorkloadIo *variant_ensure_io(Arena *arena, Variant *variant, const char *io_name);

const char *settings_find_value(Settings settings, const char *name); /* May be NULL. */
