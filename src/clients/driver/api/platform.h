/* The OpenCL platforms, and the capabilities of their device. */
#pragma once
#include "clients/driver/objects.h"

/* Limits of Intel's runtime. A kernel may have a lower work-group size limit. */
constexpr int SUB_BUFFER_ALIGNMENT_BYTES = 1024;
constexpr int MAX_GROUP_ITEMS = INT32_MAX;
constexpr cl_command_queue_properties QUEUE_PROPERTIES =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

/* Returns the first platform, or NULL if the environment is invalid. */
cl_platform_id platform_get_default(void);
/* Returns CL_SUCCESS if the device is of `type`. */
cl_int platform_match_type(cl_device_type type);
