/* The commands that launch a kernel. */
#include <string.h>

#include "clients/driver/command.h"
#include "clients/driver/image.h"
#include "clients/driver/lock.h"
#include "clients/driver/process.h"
#include "runtime/launch_check.h"
#include "runtime/range.h"

static cl_int check_arguments(cl_kernel kernel)
{
    const KernelSignature *signature = kernel->design->signature;
    for (size_t i = 0; i < signature->arg_count; i++) {
        const KernelArgValue *argument = &kernel->arguments[i];
        bool is_gone = argument->memory && !object_has_kind(argument->memory, OBJECT_MEMORY);
        if (is_gone || (!argument->is_set && signature->args[i].kind != ARG_PIPE))
            return process_fail(
                kernel->program->context, CL_INVALID_KERNEL_ARGS, "argument %zu of `%s`, `%s`, %s",
                i, signature->name, signature->args[i].name,
                is_gone ? "is a buffer that has been released" : "has not been set");
    }
    return CL_SUCCESS;
}

static cl_int read_range(const size_t *offset, const size_t *global, const size_t *local,
                         Launch *launch)
{
    if (launch->dimensions < 1 || launch->dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    if (!global)
        return CL_INVALID_GLOBAL_WORK_SIZE;
    for (uint32_t d = 0; d < 3; d++) {
        bool is_given = d < launch->dimensions;
        launch->global[d] = is_given ? global[d] : 1;
        launch->local[d] = !local ? 0 : is_given ? local[d] : 1;
        launch->offset[d] = offset && is_given ? offset[d] : 0;
        if (launch->global[d] == 0)
            return CL_INVALID_GLOBAL_WORK_SIZE;
        if (launch->offset[d] > SIZE_MAX - launch->global[d])
            return CL_INVALID_GLOBAL_OFFSET;
        if (local && (launch->local[d] == 0 || launch->global[d] % launch->local[d] != 0))
            return CL_INVALID_WORK_GROUP_SIZE;
    }
    return CL_SUCCESS;
}

static cl_int check_range(cl_context context, Launch launch)
{
    static const cl_int statuses[] = {
        [LAUNCH_ACCEPTED] = CL_SUCCESS,
        [LAUNCH_INVALID_GLOBAL_SIZE] = CL_INVALID_GLOBAL_WORK_SIZE,
        [LAUNCH_INVALID_GLOBAL_OFFSET] = CL_INVALID_GLOBAL_OFFSET,
        [LAUNCH_INVALID_GROUP_SIZE] = CL_INVALID_WORK_GROUP_SIZE,
        [LAUNCH_INVALID_ARG_SIZE] = CL_INVALID_ARG_SIZE,
        [LAUNCH_OUT_OF_RESOURCES] = CL_OUT_OF_RESOURCES,
    };
    g_autoptr(Diagnostics) diags = diag_new();
    cl_int status = statuses[launch_check(&launch, diags)];
    if (status == CL_SUCCESS && !range_resolve(&launch, diags))
        status = CL_INVALID_WORK_GROUP_SIZE;
    if (status != CL_SUCCESS)
        process_print_errors(context, diags);
    return status;
}

/* Copies the launch, its arguments and their values into one allocation. */
static Launch *capture_launch(cl_event command, cl_kernel kernel, const Launch *range)
{
    const KernelSignature *signature = kernel->design->signature;
    size_t bytes = sizeof(Launch) + signature->arg_count * sizeof(LaunchArg);
    for (size_t i = 0; i < signature->arg_count; i++)
        bytes += kernel->arguments[i].value ? signature->args[i].type.bytes : 0;
    Launch *launch = g_malloc(bytes);
    LaunchArg *args = (LaunchArg *)(launch + 1);
    char *values = (char *)(args + signature->arg_count);
    *launch = *range;
    launch->args = args;
    for (size_t i = 0; i < signature->arg_count; i++) {
        const KernelArgValue *argument = &kernel->arguments[i];
        args[i] = (LaunchArg){.local_bytes = argument->local_bytes};
        if (argument->value) {
            args[i].value = memcpy(values, argument->value, signature->args[i].type.bytes);
            values += signature->args[i].type.bytes;
        }
        if (argument->memory) {
            args[i].buffer = &argument->memory->buffer;
            command_retain_object(command, argument->memory);
        }
    }
    return launch;
}

static cl_int enqueue_launch(CommandRequest request, cl_kernel kernel, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local)
{
    LOCKED();
    cl_int status = command_check_request(&request);
    if (status != CL_SUCCESS)
        return status;
    if (!object_has_kind(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (kernel->program->context != request.queue->context)
        return CL_INVALID_CONTEXT;
    Launch range = {.kernel = kernel->design, .dimensions = dimensions, .may_repeat_task = true};
    status = read_range(offset, global, local, &range);
    if (status == CL_SUCCESS)
        status = check_range(request.queue->context, range);
    if (status == CL_SUCCESS)
        status = check_arguments(kernel);
    if (status != CL_SUCCESS)
        return status;
    cl_event command = command_new(&request);
    command_retain_object(command, kernel);
    command->image = kernel->program->image;
    command->launch = capture_launch(command, kernel, &range);
    return command_submit(command, &request);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint count, const cl_event *wait_list, cl_event *event)
{
    return enqueue_launch(
        (CommandRequest){queue, CL_COMMAND_NDRANGE_KERNEL, count, wait_list, event, false}, kernel,
        work_dim, offset, global, local);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count,
                     const cl_event *wait_list, cl_event *event)
{
    const size_t one = 1;
    return enqueue_launch((CommandRequest){queue, CL_COMMAND_TASK, count, wait_list, event, false},
                          kernel, 1, NULL, &one, &one);
}
