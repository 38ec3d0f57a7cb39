/* Identifies the designs of a source that get the same inputs, so must give equal outputs. */
#pragma once
#include "tools/explore/facts.h"

/* A digest of the sizes and contents of the buffers and I/O inputs, the scalar arguments and the
 * global sizes. Group sizes, local memory and placement belong to the design, and are left out. So
 * is a parameter that divides a scalar or a global size, as in n=N/V: that is the same problem in
 * larger steps. */
const char *inputs_compute_digest(const BuiltDesign *built);
