/* The launches that a kernel's attributes make the vendor's runtime refuse. The rules are those of
 * acl_kernel.cpp in intel/fpga-runtime-for-opencl, and hold for `sim` and the driver alike. */
#pragma once
#include "model/launch.h"

/* Each enumerator stands for one of the runtime's error codes. */
typedef enum {
    LAUNCH_ACCEPTED,
    LAUNCH_INVALID_GLOBAL_SIZE,
    LAUNCH_INVALID_GLOBAL_OFFSET,
    LAUNCH_INVALID_GROUP_SIZE,
    LAUNCH_INVALID_ARG_SIZE,
    LAUNCH_OUT_OF_RESOURCES,
} LaunchStatus;

/* Adds an error unless the launch is accepted. `launch->args` may be NULL. */
LaunchStatus launch_check(const Launch *launch, Diagnostics *diags);

/* Returns whether the hardware has `bytes` of memory for `arg`, which is a `local` pointer. */
bool launch_check_local_argument(const KernelSignature *kernel, const KernelArg *arg,
                                 uint64_t bytes, Diagnostics *diags);
