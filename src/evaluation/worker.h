/* The main loop of a worker process, which the evaluation service starts as
 * `stallcast --worker CPU_TIMEOUT_S` with a socket as its standard output.
 *
 * A request is one line of JSON with "variant", and optionally "evaluator" and "parameters". The
 * response is one line too: a record for store.h, or WORKER_TIMEOUT_RESPONSE, after which the
 * worker exits. */
#pragma once
#include "evaluation/evaluator.h"

#define WORKER_OPTION "--worker"
#define WORKER_TIMEOUT_RESPONSE "timeout"

/* Returns when the service closes the socket. `evaluators` ends with NULL. */
bool worker_serve(const char *cpu_timeout_s, const Evaluator *const *evaluators,
                  Diagnostics *diags);
