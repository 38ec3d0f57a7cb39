/* The options of the commands that evaluate many designs, and the service that they configure. */
#pragma once
#include "clients/commands/progress.h"
#include "evaluation/service.h"

/* For both groups, CommandLine.target must point to a struct that begins with a ServiceOptions. */
extern const OptionGroup job_options;   /* --jobs */
extern const OptionGroup sweep_options; /* --out, --slurm and --sbatch */

/* `options->progress_context` must be a Progress. Sets `*status` and returns NULL on failure. */
EvaluationService *job_options_open_service(const Call *call, ServiceOptions *options,
                                            ExitStatus *status);
/* Adds a note if `request` names output files, which the service never writes. */
void job_options_note_outputs(const Call *call, const SimulationRequest *request);
