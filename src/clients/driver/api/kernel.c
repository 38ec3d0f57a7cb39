/* Kernel objects and their arguments. */
#include <string.h>

#include "clients/driver/api/platform.h"
#include "clients/driver/image.h"
#include "clients/driver/lock.h"
#include "clients/driver/process.h"
#include "runtime/launch_check.h"

static void kernel_clear(void *object)
{
    cl_kernel kernel = object;
    for (size_t i = 0; i < kernel->design->signature->arg_count; i++)
        g_free(kernel->arguments[i].value);
    g_free(kernel->arguments);
    kernel->program->kernel_count--;
    object_unref(kernel->program);
}

static cl_kernel kernel_new(cl_program program, const DesignKernel *design)
{
    cl_kernel kernel = object_new(OBJECT_KERNEL, sizeof *kernel, kernel_clear);
    kernel->program = object_ref(program);
    kernel->design = design;
    kernel->arguments = g_new0(KernelArgValue, design->signature->arg_count);
    program->kernel_count++;
    return kernel;
}

static cl_int check_built(cl_program program)
{
    if (!object_has_kind(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    return program->image ? CL_SUCCESS : CL_INVALID_PROGRAM_EXECUTABLE;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *errcode_ret)
{
    LOCKED();
    cl_int status = check_built(program);
    if (status != CL_SUCCESS || !name)
        return report_status(NULL, status != CL_SUCCESS ? status : CL_INVALID_VALUE, errcode_ret);
    const Design *design = program->image->built->design;
    FOR_EACH (k, design->kernels, design->kernel_count)
        if (k->kind != KERNEL_AUTORUN && g_str_equal(k->signature->name, name))
            return report_status(kernel_new(program, k), CL_SUCCESS, errcode_ret);
    return report_status(NULL, CL_INVALID_KERNEL_NAME, errcode_ret);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels,
                                cl_uint *count_out)
{
    LOCKED();
    cl_int status = check_built(program);
    if (status != CL_SUCCESS)
        return status;
    const Design *design = program->image->built->design;
    cl_uint count = 0;
    for (size_t i = 0; i < design->kernel_count; i++)
        count += design->kernels[i].kind != KERNEL_AUTORUN;
    if (kernels && capacity < count)
        return CL_INVALID_VALUE;
    for (size_t i = 0; kernels && i < design->kernel_count; i++)
        if (design->kernels[i].kind != KERNEL_AUTORUN)
            *kernels++ = kernel_new(program, &design->kernels[i]);
    if (count_out)
        *count_out = count;
    return CL_SUCCESS;
}

DEFINE_RETAIN_AND_RELEASE(Kernel, cl_kernel, OBJECT_KERNEL, CL_INVALID_KERNEL)

static cl_int set_memory(cl_kernel kernel, const KernelArg *declared, KernelArgValue *argument,
                         size_t size, const void *value)
{
    if (size != sizeof(cl_mem))
        return CL_INVALID_ARG_SIZE;
    cl_mem memory = NULL;
    if (value)
        memcpy(&memory, value, size);
    cl_mem_object_type type =
        declared->kind == ARG_PIPE ? CL_MEM_OBJECT_PIPE : CL_MEM_OBJECT_BUFFER;
    if (memory && (!object_has_kind(memory, OBJECT_MEMORY) || memory->type != type ||
                   memory->context != kernel->program->context))
        return CL_INVALID_MEM_OBJECT;
    argument->memory = declared->kind == ARG_PIPE ? NULL : memory;
    return CL_SUCCESS;
}

static bool check_local_size(cl_kernel kernel, const KernelArg *declared, size_t size)
{
    g_autoptr(Diagnostics) diags = diag_new();
    bool fits = launch_check_local_argument(kernel->design->signature, declared, size, diags);
    if (!fits)
        process_print_errors(kernel->program->context, diags);
    return fits && size > 0;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    const KernelArg *declared = &kernel->design->signature->args[index];
    KernelArgValue *argument = &kernel->arguments[index];
    if (declared->kind != ARG_VALUE && declared->kind != ARG_LOCAL)
        return set_memory(kernel, declared, argument, size, value);
    if ((declared->kind == ARG_LOCAL) != (value == NULL))
        return CL_INVALID_ARG_VALUE;
    if (value ? size != declared->type.bytes : !check_local_size(kernel, declared, size))
        return CL_INVALID_ARG_SIZE;
    g_free(argument->value);
    argument->value = g_memdup2(value, size);
    argument->local_bytes = value ? 0 : size;
    return CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    LOCKED();
    if (!object_has_kind(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->design->signature->arg_count)
        return CL_INVALID_ARG_INDEX;
    cl_int status = set_argument(kernel, index, size, value);
    kernel->arguments[index].is_set |= status == CL_SUCCESS;
    return status;
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t capacity, void *value,
                       size_t *bytes)
{
    LOCKED();
    if (!object_has_kind(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    Query query = {capacity, value, bytes};
    const KernelSignature *signature = kernel->design->signature;
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return query_write_text(query, signature->name);
    case CL_KERNEL_NUM_ARGS:
        return QUERY_VALUE(query, cl_uint, (cl_uint)signature->arg_count);
    case CL_KERNEL_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, kernel->object.host_reference_count);
    case CL_KERNEL_CONTEXT:
        return QUERY_VALUE(query, cl_context, kernel->program->context);
    case CL_KERNEL_PROGRAM:
        return QUERY_VALUE(query, cl_program, kernel->program);
    case CL_KERNEL_ATTRIBUTES:
        return query_write_text(query, signature->attributes);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_kernel_arg_type_qualifier get_type_qualifiers(const KernelArg *arg)
{
    if (arg->kind == ARG_VALUE || arg->kind == ARG_PIPE)
        return arg->kind == ARG_PIPE ? CL_KERNEL_ARG_TYPE_PIPE : CL_KERNEL_ARG_TYPE_NONE;
    return (arg->is_const || arg->kind == ARG_CONSTANT ? CL_KERNEL_ARG_TYPE_CONST : 0U) |
           (arg->is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0U) |
           (arg->is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0U);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t capacity,
                          void *value, size_t *bytes)
{
    static const cl_kernel_arg_address_qualifier spaces[] = {
        [ARG_VALUE] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
        [ARG_GLOBAL] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
        [ARG_CONSTANT] = CL_KERNEL_ARG_ADDRESS_CONSTANT,
        [ARG_LOCAL] = CL_KERNEL_ARG_ADDRESS_LOCAL,
        [ARG_PIPE] = CL_KERNEL_ARG_ADDRESS_GLOBAL};
    LOCKED();
    if (!object_has_kind(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->design->signature->arg_count)
        return CL_INVALID_ARG_INDEX;
    Query query = {capacity, value, bytes};
    const KernelArg *arg = &kernel->design->signature->args[index];
    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return QUERY_VALUE(query, cl_kernel_arg_address_qualifier, spaces[arg->kind]);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return QUERY_VALUE(query, cl_kernel_arg_access_qualifier, CL_KERNEL_ARG_ACCESS_NONE);
    case CL_KERNEL_ARG_TYPE_NAME:
        return query_write_text(query, arg->type_name);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return QUERY_VALUE(query, cl_kernel_arg_type_qualifier, get_type_qualifiers(arg));
    case CL_KERNEL_ARG_NAME:
        return query_write_text(query, arg->name);
    default:
        return CL_INVALID_VALUE;
    }
}

static size_t get_max_group_size(const DesignKernel *design)
{
    const uint32_t *required = design->signature->required_group;
    if (required[0])
        return (size_t)required[0] * required[1] * required[2];
    if (design->kind != KERNEL_NDRANGE)
        return 1;
    return design->max_group_items ? design->max_group_items : MAX_GROUP_ITEMS;
}

/* A `local` argument counts with the size that the host has given it. */
static cl_ulong count_storage_bytes(cl_kernel kernel, bool is_local)
{
    const DesignKernel *design = kernel->design;
    cl_ulong bytes = 0;
    FOR_EACH (memory, design->memories, design->memory_count) {
        bool is_argument = false;
        FOR_EACH (arg, design->signature->args, design->signature->arg_count)
            is_argument |= g_strcmp0(arg->name, memory->name) == 0;
        if (!is_argument && memory->storage != STORAGE_ROM && memory->is_local == is_local)
            bytes += memory->bytes;
    }
    for (size_t a = 0; is_local && a < design->signature->arg_count; a++)
        bytes += kernel->arguments[a].local_bytes;
    return bytes;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t capacity, void *value,
                                size_t *bytes)
{
    LOCKED();
    if (!object_has_kind(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (device && device != kernel->program->context->device)
        return CL_INVALID_DEVICE;
    Query query = {capacity, value, bytes};
    const uint32_t *group = kernel->design->signature->required_group;
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return QUERY_VALUE(query, size_t, get_max_group_size(kernel->design));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return query_write_bytes(query, (const size_t[]){group[0], group[1], group[2]},
                                 3 * sizeof(size_t));
    case CL_KERNEL_LOCAL_MEM_SIZE:
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return QUERY_VALUE(query, cl_ulong,
                           count_storage_bytes(kernel, name == CL_KERNEL_LOCAL_MEM_SIZE));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return QUERY_VALUE(query, size_t, kernel->design->simd_lanes);
    default:
        return CL_INVALID_VALUE;
    }
}
