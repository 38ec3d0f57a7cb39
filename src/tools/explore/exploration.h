/* The result of a design-space exploration. An unknown value is NAN or NULL. */
#pragma once
#include "evaluation/variant.h"

typedef enum {
    PARAMETER_MACRO,
    PARAMETER_LOCAL, /* "X,Y,Z" */
    PARAMETER_SIMD,
    PARAMETER_UNITS,
    PARAMETER_UNROLL,
} DesignParameterKind;

typedef struct {
    DesignParameterKind kind;
    const char *name;
    const char *const *values;
    size_t value_count;         /* At least 1. */
    const char *kernel;         /* The kernel whose attribute it sets. */
    SourceLocation location;    /* PARAMETER_UNROLL: the loop. */
    const char *original_value; /* PARAMETER_UNROLL: the factor in the source. */
} DesignParameter;

/* One source with its launch, and the space of its designs. */
typedef struct {
    SimulationRequest request;
    const DesignParameter *parameters;    /* From --vary; if there are none, they are chosen. */
    const char *const *conditions;        /* From --where. */
    const char *const *output_parameters; /* From --changes-output. */
    size_t parameter_count, condition_count, output_parameter_count;

    /* Set by the exploration. */
    const char *name;
    const Board *board;
    Settings macros;         /* Macros in the conditions, other than design parameters. */
    const char *aoc_version; /* NULL if no design was built. */
    bool clock_from_user;
    const char *choice;  /* How the parameters were chosen; NULL if by the user. */
    double combinations; /* The product of the parameters' value counts. */
    double design_count; /* The combinations that satisfy the conditions; NAN if too many. */
    size_t tried;
    bool is_guided; /* Otherwise the search was exhaustive. */
} ExploredSource;

/* An attribute of the kernel, or a pragma of the loop, at `location`. */
typedef struct {
    const char *text;
    SourceLocation location;
} ExploredAttribute;

typedef struct {
    const char *kernel;
    const char *global, *local; /* "X,Y,Z". NULL if the launch gives none. */
} ExploredLaunch;

typedef struct {
    const char *fingerprint; /* Two designs share it only if they would give the same result. */
    double min_cycles;
    double parallelism;       /* Infinite if the design stores nothing. */
    const char *const *flags; /* For aoc. Ends with NULL. */
    const ExploredAttribute *attributes;
    const ExploredLaunch *launches;
    size_t flag_count, attribute_count, launch_count;
} DesignFacts;

/* How large a point's values are. A value that is not an integer counts as its position in the
 * parameter's list, from 1, and an integer below 1 as a fraction. */
typedef struct {
    double product, sum;
} ValueMagnitude;

typedef struct ExploredDesign ExploredDesign;

struct ExploredDesign {
    ExploredSource *source;
    const char *const *values; /* One for each design parameter. */
    size_t number;             /* In the order of evaluation. */
    const uint32_t *point;     /* The index of each parameter's value. */
    ValueMagnitude magnitude;
    VariantStatus status;
    const char *reason; /* NULL for a ranked design. */

    /* Set after the build. */
    bool is_built;
    bool is_waiting; /* Neither timed nor rejected yet. */
    double clock_mhz, clock_low_mhz, clock_high_mhz;
    Area area;
    double utilization; /* The fraction of the device's scarcest resource. */
    double bound_ms;    /* A lower bound on time_ms. */
    const char *const *warnings, *const *assumptions; /* Both end with NULL. */
    DesignFacts facts;
    ExploredDesign *duplicate_of; /* An earlier design with the same hardware and launch. */

    /* Set for a ranked design. A design with a wrong output has its time too. */
    size_t rank, recommendation; /* From 1. `recommendation` is 0 for other designs. */
    VariantTiming timing;
    double time_ms;
    bool is_pareto, is_too_close; /* Within margin_pct of the fastest design. */
    bool had_full_run;

    /* Verification; see verify.h. */
    const char *group;
    const OutputDigests *outputs;  /* NULL until all its work has been executed. */
    const char *execution_timeout; /* The reason, if STEP_EXECUTE timed out. */
    ExploredDesign *reference;
    bool matches_expected; /* The outputs match the files of --expect. */
    bool is_compared;      /* The outputs were compared with those of `reference`. */
    bool is_unverifiable;  /* `reference` could not be executed, so it cannot be recommended. */
    bool output_was_compared;
    const char *output_difference; /* A difference that does not reject the design. */
};

typedef struct {
    ExploredSource *sources;
    size_t source_count;
    ExploredDesign **designs; /* The ranked designs, fastest first, then the rejected. */
    size_t design_count, ranked_count;
    ExploredDesign **recommendations;
    size_t recommendation_count, max_recommendations;
    double margin_pct; /* Times within this margin are too close to call. */
} Exploration;

const char *explored_get_status_name(VariantStatus status); /* "does_not_fit" */
/* "TX=16 SIMD=4", after the source's name if `includes_source`. */
const char *explored_format_label(Arena *arena, const ExploredDesign *design, bool includes_source);
