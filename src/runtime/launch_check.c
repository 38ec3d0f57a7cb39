#include "runtime/launch_check.h"

#include <inttypes.h>

bool launch_check_local_argument(const KernelSignature *kernel, const KernelArg *arg,
                                 uint64_t bytes, Diagnostics *diags)
{
    uint64_t capacity = arg->local_mem_bytes ? arg->local_mem_bytes : LOCAL_ARGUMENT_BYTES;
    return bytes <= capacity ||
           diag_fail(diags, kernel->location,
                     "argument `%s` of `%s` is given %" PRIu64 " bytes, but the hardware has "
                     "%" PRIu64 " for it, so clSetKernelArg returns CL_INVALID_ARG_SIZE; declare "
                     "it with __attribute__((local_mem_size(%" PRIu64 ")))",
                     arg->name, kernel->name, bytes, capacity,
                     UINT64_C(1) << MIN(g_bit_storage(bytes - 1), 63));
}

static LaunchStatus check_dimension(const Launch *launch, uint32_t dimension, Diagnostics *diags)
{
    const KernelSignature *kernel = launch->kernel->signature;
    uint64_t global = launch->global[dimension], local = launch->local[dimension];
    int32_t max_dimensions = kernel->max_global_dims;
    const uint32_t *max = kernel->max_group;
    if (launch->offset[dimension] != 0 && (max_dimensions == 0 || kernel->forbids_global_offset)) {
        diag_fail(diags, kernel->location,
                  "`%s` has %s, so its global offset must be 0, not %" PRIu64, kernel->name,
                  max_dimensions == 0 ? "max_global_work_dim(0)" : "uses_global_work_offset(0)",
                  launch->offset[dimension]);
        return LAUNCH_INVALID_GLOBAL_OFFSET;
    }
    if (global != 1 && max_dimensions >= 0 && dimension >= (uint32_t)max_dimensions) {
        diag_fail(diags, kernel->location,
                  "`%s` has max_global_work_dim(%d)%s, so its global size in dimension %u must "
                  "be 1, not %" PRIu64,
                  kernel->name, max_dimensions,
                  max_dimensions == 0 ? " and is a single work-item kernel" : "", dimension,
                  global);
        return LAUNCH_INVALID_GLOBAL_SIZE;
    }
    if (max[dimension] != 0 && local > max[dimension]) {
        diag_fail(diags, kernel->location,
                  "`%s` has max_work_group_size(%u,%u,%u), so its local size in dimension %u "
                  "may be at most %u, not %" PRIu64,
                  kernel->name, max[0], max[1], max[2], dimension, max[dimension], local);
        return LAUNCH_INVALID_GROUP_SIZE;
    }
    if (global <= UINT32_MAX)
        return LAUNCH_ACCEPTED;
    diag_fail(diags, kernel->location,
              "the global size of `%s` in dimension %u is %" PRIu64 ", but the hardware's size "
              "registers have 32 bits",
              kernel->name, dimension, global);
    return LAUNCH_OUT_OF_RESOURCES;
}

LaunchStatus launch_check(const Launch *launch, Diagnostics *diags)
{
    const KernelSignature *kernel = launch->kernel->signature;
    for (size_t i = 0; launch->args && i < kernel->arg_count; i++)
        if (kernel->args[i].kind == ARG_LOCAL &&
            !launch_check_local_argument(kernel, &kernel->args[i], launch->args[i].local_bytes,
                                         diags))
            return LAUNCH_INVALID_ARG_SIZE;
    LaunchStatus status = LAUNCH_ACCEPTED;
    for (uint32_t d = 0; d < 3 && status == LAUNCH_ACCEPTED; d++)
        status = check_dimension(launch, d, diags);
    return status;
}
