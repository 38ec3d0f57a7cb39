/* The driver against the OpenCL 1.2 specification. */
#include "system/host/host.h"

constexpr int COUNT = 4096;

static cl_int launch(cl_command_queue queue, cl_kernel kernel, size_t items, cl_event *event)
{
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, event);
}

static void test_errors(void)
{
    g_autoptr(Host) host = host_new(NULL);
    cl_int status = 0;
    g_assert_null(clCreateKernel(host->program, "absent", &status));
    g_assert_cmpint(status, ==, CL_INVALID_KERNEL_NAME);
    g_assert_null(clCreateBuffer(host->context, 0, 0, NULL, &status));
    g_assert_cmpint(status, ==, CL_INVALID_BUFFER_SIZE);
    cl_kernel kernel = clCreateKernel(host->program, "scale", NULL);
    g_assert_cmpint(launch(host->queue, kernel, 8, NULL), ==, CL_INVALID_KERNEL_ARGS);
    g_assert_cmpint(clSetKernelArg(kernel, 3, 4, &status), ==, CL_INVALID_ARG_INDEX);
    g_assert_cmpint(clSetKernelArg(kernel, 2, 1, &status), ==, CL_INVALID_ARG_SIZE);
    CHECK(clReleaseKernel(kernel));
    cl_mem buffer = host_create_buffer(host, 8, 0);
    g_assert_cmpint(
        clEnqueueReadBuffer(host->queue, buffer, CL_TRUE, 30, 4, &status, 0, NULL, NULL), ==,
        CL_INVALID_VALUE);
    g_assert_cmpint(clEnqueueNDRangeKernel(host->queue,
                                           host_create_kernel(host, "scale", buffer, buffer, 1), 1,
                                           NULL, &(size_t){8}, &(size_t){3}, 0, NULL, NULL),
                    ==, CL_INVALID_WORK_GROUP_SIZE);
    g_assert_null(
        clCreateSampler(host->context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &status));
    g_assert_cmpint(status, ==, CL_INVALID_OPERATION);

    const char *junk = "kernel void k(void) {\n oops; }";
    cl_program program = clCreateProgramWithSource(host->context, 1, &junk, NULL, NULL);
    g_assert_cmpint(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), ==,
                    CL_BUILD_PROGRAM_FAILURE);
    char log[4096];
    CHECK(
        clGetProgramBuildInfo(program, host->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    expect_contains(log, "oops");
    CHECK(clReleaseProgram(program));
    g_assert_null(clCreateProgramWithBinary(host->context, 1, &host->device, &(size_t){20},
                                            (const unsigned char **)&junk, NULL, &status));
    g_assert_cmpint(status, ==, CL_INVALID_BINARY);
}

static void test_buffers(void)
{
    g_autoptr(Host) host = host_new(NULL);
    cl_command_queue queue = host->queue;
    cl_mem in = host_create_buffer(host, COUNT, 0), out = host_create_buffer(host, COUNT, 0);
    cl_mem part = clCreateSubBuffer(out, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){1024, 1024}, NULL);
    CHECK(launch(queue, host_create_kernel(host, "scale", in, part, -3), 256, NULL));
    CHECK(clReleaseMemObject(part)); /* The launch still holds it. */
    g_assert_cmpint(host_read_element(host, out, 255), ==, 255);
    g_assert_cmpint(host_read_element(host, out, 256 + 5), ==, -15);

    CHECK(clEnqueueFillBuffer(queue, out, &(cl_int){7}, 4, 40, 8, 0, NULL, NULL));
    CHECK(clEnqueueCopyBuffer(queue, out, in, 40, 0, 12, 0, NULL, NULL));
    cl_int *mapped = clEnqueueMapBuffer(queue, in, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 16, 0,
                                        NULL, NULL, NULL);
    expect_bytes(mapped, 16, (cl_int[]){7, 7, 12, 3}, 16);
    mapped[3] = 99;
    CHECK(clEnqueueUnmapMemObject(queue, in, mapped, 0, NULL, NULL));
    g_assert_cmpint(host_read_element(host, in, 3), ==, 99);

    cl_int corner[4] = {0}; /* Two columns of rows 2 and 3, where a row has 64 elements. */
    CHECK(clEnqueueReadBufferRect(queue, in, CL_TRUE, (size_t[]){4, 2, 0}, (size_t[]){0, 0, 0},
                                  (size_t[]){8, 2, 1}, 256, 0, 0, 0, corner, 0, NULL, NULL));
    expect_bytes(corner, 16, (cl_int[]){129, 130, 193, 194}, 16);
}

static void CL_CALLBACK count_call(G_GNUC_UNUSED cl_event event, cl_int status, void *calls)
{
    g_atomic_int_add((int *)calls, status == CL_COMPLETE);
}

static void test_events(void)
{
    g_autoptr(Host) host = host_new(NULL);
    cl_command_queue queue = clCreateCommandQueue(host->context, host->device,
                                                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_mem data = host_create_buffer(host, COUNT, 0), out = host_create_buffer(host, COUNT, 0);
    cl_event gate = clCreateUserEvent(host->context, NULL), held, free;
    int calls = 0;
    CHECK(clEnqueueNDRangeKernel(queue, host_create_kernel(host, "scale", data, out, 2), 1, NULL,
                                 &(size_t){COUNT}, NULL, 1, &gate, &held));
    CHECK(clSetEventCallback(held, CL_COMPLETE, count_call, &calls));
    CHECK(clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, 4, &(cl_int){21}, 0, NULL, &free));
    CHECK(clWaitForEvents(1, &free));
    g_assert_cmpint(get_event_status(held), >, CL_RUNNING);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    while (!g_atomic_int_get(&calls)) /* No host call advances simulated time. */
        g_usleep(1000);
    g_assert_cmpint(get_event_status(held), ==, CL_COMPLETE);
    g_assert_cmpint(host_read_element(host, out, 0), ==, 42);
    cl_ulong ns = 0;
    g_assert_cmpint(clGetEventProfilingInfo(held, CL_PROFILING_COMMAND_END, sizeof ns, &ns, NULL),
                    ==, CL_PROFILING_INFO_NOT_AVAILABLE);
    CHECK(clReleaseEvent(gate) | clReleaseEvent(held) | clReleaseEvent(free));
    CHECK(clReleaseCommandQueue(queue));
}

/* The channels hold a few values, and the autorun kernel keeps its sum. */
static void test_state_outlives_launches(void)
{
    g_autoptr(Host) host = host_new(NULL);
    cl_mem out = host_create_buffer(host, 4, 0);
    for (cl_int round = 1; round <= 3; round++) {
        CHECK(launch(host->queue, host_create_kernel(host, "produce", NULL, NULL, 4), 1, NULL));
        CHECK(clFinish(host->queue));
        CHECK(launch(host->queue, host_create_kernel(host, "consume", out, NULL, 4), 1, NULL));
        g_assert_cmpint(host_read_element(host, out, 3), ==, round * (gint64)(1 + 2 + 3 + 4));
    }
}

typedef struct {
    cl_command_queue queue;
    cl_kernel kernel;
} ThreadArguments;

static void *run_thread(void *data)
{
    const ThreadArguments *thread_arguments = data;
    for (int round = 0; round < 20; round++) {
        CHECK(launch(thread_arguments->queue, thread_arguments->kernel, 1, NULL));
        CHECK(clFinish(thread_arguments->queue));
    }
    return NULL;
}

/* Each thread blocks until the other has launched its kernel. */
static void test_threads(void)
{
    g_autoptr(Host) host = host_new(NULL);
    cl_mem out = host_create_buffer(host, 100, 0);
    ThreadArguments producer = {host->second_queue,
                                host_create_kernel(host, "produce", NULL, NULL, 100)};
    ThreadArguments consumer = {host->queue, host_create_kernel(host, "consume", out, NULL, 100)};
    GThread *threads[] = {g_thread_new("consumer", run_thread, &consumer),
                          g_thread_new("producer", run_thread, &producer)};
    g_thread_join(threads[0]);
    g_thread_join(threads[1]);
    g_assert_cmpint(host_read_element(host, out, 99), ==, 20 * 100 * 101 / 2);
}

static void expect_failure(Host *host, cl_kernel kernel, size_t items)
{
    cl_event event = NULL;
    CHECK(launch(host->queue, kernel, items, &event));
    g_assert_cmpint(clWaitForEvents(1, &event), ==, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    g_assert_cmpint(get_event_status(event), <, 0);
    CHECK(clReleaseEvent(event));
}

static void test_failures(void)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        g_test_trap_assert_stderr("*Deadlock*summed*Fault*`in`*");
        return;
    }
    g_autoptr(Host) host = host_new(NULL);
    cl_mem in = host_create_buffer(host, 8, 0), out = host_create_buffer(host, 16, 0);
    expect_failure(host, host_create_kernel(host, "consume", out, NULL, 1), 1);
    expect_failure(host, host_create_kernel(host, "scale", in, out, 2), 16);
    CHECK(launch(host->queue, host_create_kernel(host, "scale", in, out, 5), 8, NULL));
    g_assert_cmpint(host_read_element(host, out, 7), ==, 35);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_setenv("OCL_ICD_VENDORS", BUILD_DIRECTORY "/lib/libstallcast-opencl.so", true);
    g_test_add_func("/api/errors", test_errors);
    g_test_add_func("/api/buffers", test_buffers);
    g_test_add_func("/api/events", test_events);
    g_test_add_func("/api/state-outlives-launches", test_state_outlives_launches);
    g_test_add_func("/api/threads", test_threads);
    g_test_add_func("/api/failures", test_failures);
    return g_test_run();
}
