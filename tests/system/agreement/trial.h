/* One launch, to be run both by stallcast and by PoCL. Any failure to run ends the test. */
#pragma once
#include <stddef.h>
#include <stdint.h>

constexpr int TRIAL_MAX_ARGS = 4;

typedef enum {
    TRIAL_VALUE,
    TRIAL_BUFFER, /* A run leaves its results in `data`. */
    TRIAL_LOCAL,  /* Has no data. */
} TrialArgKind;

typedef struct {
    TrialArgKind kind;
    void *data;
    size_t bytes;
} TrialArg;

typedef struct {
    const char *source; /* With one kernel, named `run`. */
    const TrialArg *args;
    size_t arg_count;
    uint32_t dimensions; /* 0 for a task. */
    size_t global[3], local[3];
    bool uses_reference_engine;
} Trial;

uint64_t trial_run_product(const Trial *trial); /* Returns the cycles. */

/* Every source of trial_run_reference must be registered before the first call of it. */
void trial_register_source(const char *source);
/* Marks the test as skipped and returns false if PoCL is not installed. */
bool trial_run_reference(const Trial *trial);
