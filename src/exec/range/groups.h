/* Proves facts about work-groups without executing them, by range analysis of the kernel with the
 * launch's actual sizes and arguments. */
#pragma once
#include "model/events.h"

/* StreamMethods.analyze_groups for a stream from executor_launch. */
uint32_t range_analyze_groups(EventStream *stream, uint64_t first, uint64_t end);
