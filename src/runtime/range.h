/* Checks and completes the NDRange of a launch, as the vendor's runtime does. */
#pragma once
#include "model/launch.h"

/* Applies launch_check, and fills in all six sizes. */
bool range_resolve(Launch *launch, Diagnostics *diags);

/* Returns the product of `sizes`, or UINT64_MAX on overflow. */
uint64_t range_count_items(const uint64_t sizes[3]);
