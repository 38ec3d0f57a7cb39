/* Serves the probes of model/probe.h. */
#pragma once
#include "backend/pipeline/pipeline.h"

/* Returns NULL if the options have no probe. Call it once the hardware is built. */
Tap *probes_attach(Sim *sim);

/* Ends the slices that are due. Returns the engine cycle in which the next one is. */
Cycle probes_cut_due_slices(Sim *sim);
/* Ends the current slice of every probe. */
void probes_flush(Sim *sim);
