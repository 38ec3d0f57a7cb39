/* Applies the launch options that change the hardware: --simd, --units and --local. */
#include <inttypes.h>

#include "runtime/workload/workload_text.h"

/* Far above any real design. */
constexpr int MAX_LANES_OR_UNITS = 1024;

/* `*earlier` is the value from another launch of the kernel, or 0. */
static bool read_factor(ValueReader reader, const char *text, uint32_t *earlier)
{
    int64_t value;
    if (!value_read_integer(&reader, text, 1, MAX_LANES_OR_UNITS, &value))
        return false;
    if (*earlier && *earlier != value)
        return value_fail(&reader, "is both %u and %" PRId64 ", but a kernel is built only once",
                          *earlier, value);
    *earlier = (uint32_t)value;
    return true;
}

typedef struct {
    uint32_t simd_lanes, units;
} RequestedShape;

static bool shape_kernel(const ValueReader *reader, const WorkloadLaunch *launch,
                         KernelSignature *kernel, RequestedShape *requested)
{
    if (launch->units) {
        if (!read_factor(workload_describe_subject(reader, "--units", "", kernel), launch->units,
                         &requested->units))
            return false;
        kernel->compute_units[0] = requested->units;
        kernel->compute_units[1] = kernel->compute_units[2] = 1;
    }
    if (launch->global && !launch->repeats_task) {
        ValueReader subject_reader = workload_describe_subject(reader, "--global", "", kernel);
        uint64_t sizes[3];
        if (!workload_read_sizes(&subject_reader, launch->global, 1, sizes))
            return false;
        kernel->is_launched_wide |= sizes[0] > 1 || sizes[1] > 1 || sizes[2] > 1;
    }
    if (!launch->simd)
        return true;
    if (!read_factor(workload_describe_subject(reader, "--simd", "", kernel), launch->simd,
                     &requested->simd_lanes))
        return false;
    kernel->simd_lanes = requested->simd_lanes;
    if (kernel->required_group[0])
        return true;
    if (!launch->local)
        return kernel->simd_lanes == 1 || diag_fail(reader->diags, kernel->location,
                                                    "--simd needs a fixed group size: give --local "
                                                    "too, or give %s reqd_work_group_size",
                                                    kernel->name);
    ValueReader subject_reader = workload_describe_subject(reader, "--local", "", kernel);
    uint64_t group[3];
    if (!workload_read_sizes(&subject_reader, launch->local, 1, group))
        return false;
    for (int i = 0; i < 3; i++)
        kernel->required_group[i] = (uint32_t)group[i];
    return true;
}

bool workload_apply_attributes(const Workload *workload, Program *program, Diagnostics *diags)
{
    g_autoptr(Arena) arena = arena_new();
    ValueReader reader = {arena, {workload_lookup_macro, program}, diags, NULL};
    const KernelSignature *kernels = program->front->signatures;
    RequestedShape *requested = ARENA_ARRAY(arena, RequestedShape, program->front->kernel_count);
    FOR_EACH (launch, workload->launches, workload->launch_count) {
        if (!launch->kernel && !launch->simd && !launch->units)
            continue;
        KernelSignature *kernel = workload_find_kernel(program, launch->kernel, diags);
        if (!kernel || !shape_kernel(&reader, launch, kernel, &requested[kernel - kernels]))
            return false;
    }
    return true;
}
