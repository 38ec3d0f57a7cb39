/* A candidate change to a design, and the context in which it is proposed and evaluated. */
#pragma once
#include <inttypes.h>

#include "evaluation/service.h"
#include "tools/advise/advise.h"

typedef struct {
    AdviceItem item; /* Candidates of one kind and location are alternatives. */
    Variant variant;
    double time_fraction; /* The fraction of the run's time that it can affect. */
    bool widens;          /* Adds hardware; other candidates remove a stall. */
    /* "ivdep" or "restrict", at item.location. The run must not violate this assertion. */
    const char *assertion;
    /* A change of the output rejects any candidate. With this flag that is likely, so the candidate
     * is advised only after a trial that executes all work. */
    bool may_change_output;
} Candidate;

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const SimulationRequest *request;
    Simulation *simulation;
    const Result *result;
    const DepthPlan *deadlock_fix;
    const BoundWorkload *bound;
    const BoardMemory *memory; /* The global memory with the highest utilisation. */
    double bandwidth_fraction; /* Utilisation, as a fraction of the peak bandwidth. */
    const KernelResult
        *run; /* The longest launch of the bottleneck kernel; NULL after a deadlock. */
    const DesignKernel *kernel;
    GPtrArray *candidates;
    AdviceLevel level;
    size_t remaining_trials;
    double token_count; /* The simulated work of `result`. */
    EvaluationService *service;
    OutputDigests outputs; /* Digests of `result`, computed on first use. */
} Adviser;

/* A candidate that affects a smaller fraction of the time gets no trial. */
#define MIN_TIME_FRACTION 0.05

/* Returns a candidate whose variant is `adviser->request`, and adds it to the adviser. */
Candidate *candidate_new(Adviser *adviser, const char *kind, SourceLocation location,
                         double time_fraction, const char *format, ...) G_GNUC_PRINTF(5, 6);
void candidate_add_pragma(const Adviser *adviser, Candidate *candidate, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void candidate_add_text(const Adviser *adviser, Candidate *candidate, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void adviser_set_value(const Adviser *adviser, Settings *settings, const char *name,
                       uint64_t value);
/* Whether the trial of `candidate` executes all work, even if its timing is sampled. */
bool candidate_executes_all(const Adviser *adviser, const Candidate *candidate);

/* Returns the fraction of the kernel's cycles that is attributed to `cause`. */
double adviser_get_fraction(const Adviser *adviser, Cause cause);
/* Returns the kernel's first launch, or NULL for an autorun kernel. */
const Launch *adviser_find_launch(const Adviser *adviser);
/* Counts the loops nested in `loop` at any depth. They follow it in DesignKernel.loops. */
size_t adviser_count_inner_loops(const Adviser *adviser, const DesignLoop *loop);

void propose_for_loops(Adviser *adviser);
void propose_for_memory(Adviser *adviser);
void propose_for_channels(Adviser *adviser);
void propose_widening(Adviser *adviser);
/* Returns a sentence if a link that carries mostly payload limits the throughput; else NULL. */
const char *describe_link_limit(const Adviser *adviser);

/* Evaluates the candidates in parallel. A candidate that is rejected keeps item.cycles at 0. */
bool candidates_evaluate(Adviser *adviser, Candidate *const *candidates, size_t count);
