/* Guards the user's files before a run starts. */
#pragma once
#include "base/output_file.h"
#include "runtime/simulation.h"

typedef struct {
    const char *path; /* NULL if the output was not requested. */
    OutputKind kind;
} OutputPath;

/* Fails if `path` is one of `inputs`, which ends at `count` entries or at a NULL. */
bool outputs_check_overwrite(const char *path, const char *const *inputs, size_t count,
                             Diagnostics *diags);

/* Returns whether every output passes output_check, and would replace neither an input nor another
 * output. `simulation` may be NULL. `option_files` ends with NULL. `others` are outputs beside
 * those of the workload. */
bool outputs_check(const SimulationRequest *request, const Simulation *simulation,
                   const char *const *option_files, const OutputPath *others, size_t other_count,
                   Diagnostics *diags);
