/* Finds the channels to which a kernel offers a new value in every iteration, as a timer does. */
#pragma once
#include "compiler/lower/hw.h"

/* Sets DesignChannel.is_free_running. The design's kernels must be built. */
void free_running_mark_channels(Design *design, const HwProgram *program);
