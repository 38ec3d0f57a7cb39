/* The probes that record a run of `sim`: --trace, --vcd and the HTML report's timeline. */
#pragma once
#include "base/file.h"
#include "clients/commands/call.h"
#include "render/timeline.h"
#include "render/waves.h"

enum {
    RECORDER_TRACE,
    RECORDER_VCD,
    RECORDER_COUNT
};

/* The target of recorder_options; initially zero. */
typedef struct {
    const char *paths[RECORDER_COUNT];
    Window window;
    AtomicFile *atomic_files[RECORDER_COUNT];
    Waves *waves[RECORDER_COUNT];
    Timeline *timeline;
} Recorders;

extern const OptionGroup recorder_options;

/* Attaches the recorders to the simulation's next run. */
bool recorders_start(Recorders *recorders, const Call *call, Simulation *simulation);
/* Publishes the files, and sets call->timeline. */
bool recorders_finish(Recorders *recorders, Call *call, const Result *result);
