/* Diagnosis of blocked channel calls. */
#pragma once
#include "backend/pipeline/pipeline.h"

/* Appends the blocked calls to `calls`, an array of Blocked. */
void deadlock_list_blocked(const Sim *sim, GArray *calls);

/* Fails the run: no component will be due again, and a launch has not finished. */
void deadlock_fail_run(Sim *sim);

/* Returns whether launching an idle kernel could unblock a channel call. */
bool deadlock_has_idle_partner(const Sim *sim);
