#include "system/host/host.h"

static cl_program build_program(cl_program program)
{
    g_assert_nonnull(program);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return program;
}

cl_program host_build_source(const Host *host, const char *source)
{
    return build_program(clCreateProgramWithSource(host->context, 1, &source, NULL, NULL));
}

static cl_program load_program(const Host *host, const char *binary_path)
{
    g_autofree char *text = NULL;
    size_t bytes = 0;
    g_assert_true(g_file_get_contents(binary_path ? binary_path : KERNELS, &text, &bytes, NULL));
    if (!binary_path)
        return host_build_source(host, text);
    return build_program(clCreateProgramWithBinary(host->context, 1, &host->device, &bytes,
                                                   (const unsigned char **)&text, NULL, NULL));
}

static Host *open_device(void)
{
    Host *host = g_new0(Host, 1);
    cl_platform_id platform = NULL;
    cl_int status = 0;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &host->device, NULL));
    host->context = clCreateContext(NULL, 1, &host->device, NULL, NULL, &status);
    CHECK(status);
    host->queue =
        clCreateCommandQueue(host->context, host->device, CL_QUEUE_PROFILING_ENABLE, NULL);
    host->second_queue =
        clCreateCommandQueue(host->context, host->device, CL_QUEUE_PROFILING_ENABLE, NULL);
    host->kernels = g_ptr_array_new();
    host->buffers = g_ptr_array_new();
    return host;
}

Host *host_new(const char *binary_path)
{
    Host *host = open_device();
    host->program = load_program(host, binary_path);
    return host;
}

Host *host_new_from_source(const char *source)
{
    Host *host = open_device();
    host->program = host_build_source(host, source);
    return host;
}

void host_free(Host *host)
{
    for (guint i = 0; i < host->kernels->len; i++)
        CHECK(clReleaseKernel(host->kernels->pdata[i]));
    for (guint i = 0; i < host->buffers->len; i++)
        CHECK(clReleaseMemObject(host->buffers->pdata[i]));
    CHECK(clReleaseProgram(host->program));
    CHECK(clReleaseCommandQueue(host->queue));
    CHECK(clReleaseCommandQueue(host->second_queue));
    CHECK(clReleaseContext(host->context));
    g_ptr_array_unref(host->kernels);
    g_ptr_array_unref(host->buffers);
    g_free(host);
}

cl_mem host_create_buffer(Host *host, size_t count, cl_mem_flags flags)
{
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(cl_int));
    for (cl_int i = 0; (size_t)i < count; i++)
        g_array_append_val(values, i);
    cl_int status = 0;
    cl_mem buffer = clCreateBuffer(host->context, flags | CL_MEM_COPY_HOST_PTR,
                                   count * sizeof(cl_int), values->data, &status);
    CHECK(status);
    g_ptr_array_add(host->buffers, buffer);
    return buffer;
}

cl_kernel host_create_kernel(Host *host, const char *name, cl_mem first, cl_mem second,
                             cl_int number)
{
    cl_int status = 0;
    cl_kernel kernel = clCreateKernel(host->program, name, &status);
    CHECK(status);
    cl_uint index = 0;
    if (first)
        CHECK(clSetKernelArg(kernel, index++, sizeof first, &first));
    if (second)
        CHECK(clSetKernelArg(kernel, index++, sizeof second, &second));
    CHECK(clSetKernelArg(kernel, index, sizeof number, &number));
    g_ptr_array_add(host->kernels, kernel);
    return kernel;
}

cl_int host_read_element(const Host *host, cl_mem buffer, size_t index)
{
    cl_int value = -1;
    CHECK(clEnqueueReadBuffer(host->queue, buffer, CL_TRUE, index * sizeof value, sizeof value,
                              &value, 0, NULL, NULL));
    return value;
}

cl_int host_run_task(cl_command_queue queue, cl_kernel kernel)
{
    CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    return clFinish(queue);
}

cl_int get_event_status(cl_event event)
{
    cl_int status = 0;
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

cl_ulong get_event_time(cl_event event, cl_profiling_info which)
{
    cl_ulong ns = 0;
    CHECK(clGetEventProfilingInfo(event, which, sizeof ns, &ns, NULL));
    return ns;
}
