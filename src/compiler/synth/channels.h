/* The channels between the kernels of a design: their ends, depths and latencies. */
#pragma once
#include "model/compiler_profile.h"

/* Completes design->channels once every kernel is built. False if aoc would refuse them. */
bool channels_size_fifos(Design *design, Diagnostics *diags);
