/* The driver and `sim` against intel/fpga-runtime-for-opencl, and the queries of OpenCL 1.2. */
#include <string.h>

#include "system/host/host.h"

static const char source[] =
    "__attribute__((uses_global_work_offset(0)))\n"
    "kernel void no_offset(global int *o, int v) { o[get_global_id(0)] = v; }\n"
    "__attribute__((max_global_work_dim(0)))\n"
    "kernel void task(global int *o, int v) { o[0] = v; }\n"
    "__attribute__((max_global_work_dim(1)))\n"
    "kernel void flat(global int *o, int v) { o[get_global_id(0)] = v; }\n"
    "__attribute__((max_work_group_size(64, 1, 1)))\n"
    "kernel void row(global int *o, int v) { o[get_global_id(0)] = get_local_id(1); }\n"
    "__attribute__((max_work_group_size(64)))\n"
    "kernel void any_shape(global int *o, int v) { o[get_global_id(0)] = get_local_id(1); }\n"
    "kernel void small(global int *o, __attribute__((local_mem_size(1024))) local int *t)\n"
    "{ t[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); o[0] = t[0]; }\n"
    "kernel void unsized(global int *o, local int *t)\n"
    "{ t[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); o[0] = t[0]; }\n";

typedef struct {
    const char *kernel;
    size_t global[2], local[2], offset[2];
    size_t local_bytes; /* The size of the second argument; 0 for a scalar. */
    cl_int expected_status;
    const char *expected_error;
} LaunchCase;

static const LaunchCase launch_cases[] = {
    {"no_offset", {8, 1}, {1, 1}, {4, 0}, 0, CL_INVALID_GLOBAL_OFFSET, "uses_global_work_offset"},
    {"no_offset", {8, 1}, {1, 1}, {0, 0}, 0, CL_SUCCESS, NULL},
    {"task", {1, 1}, {1, 1}, {0, 1}, 0, CL_INVALID_GLOBAL_OFFSET, "max_global_work_dim(0)"},
    {"task", {2, 1}, {1, 1}, {0, 0}, 0, CL_INVALID_GLOBAL_WORK_SIZE, "max_global_work_dim(0)"},
    {"flat", {8, 2}, {1, 1}, {0, 0}, 0, CL_INVALID_GLOBAL_WORK_SIZE, "max_global_work_dim(1)"},
    {"flat", {8, 1}, {1, 1}, {4, 0}, 0, CL_SUCCESS, NULL},
    {"row", {8, 8}, {8, 8}, {0, 0}, 0, CL_INVALID_WORK_GROUP_SIZE, "max_work_group_size(64,1,1)"},
    {"row", {64, 1}, {64, 1}, {0, 0}, 0, CL_SUCCESS, NULL},
    {"any_shape", {8, 1}, {8, 1}, {0, 0}, 0, CL_SUCCESS, NULL},
    {"small", {8, 1}, {8, 1}, {0, 0}, 1025, CL_INVALID_ARG_SIZE, "local_mem_size(2048)"},
    {"small", {8, 1}, {8, 1}, {0, 0}, 1024, CL_SUCCESS, NULL},
    {"unsized", {8, 1}, {8, 1}, {0, 0}, 32768, CL_INVALID_ARG_SIZE, "local_mem_size(32768)"},
    {"unsized", {8, 1}, {8, 1}, {0, 0}, 16384, CL_SUCCESS, NULL},
};

static void test_driver_launch_errors(void)
{
    g_autoptr(Host) host = host_new_from_source(source);
    cl_mem buffer = host_create_buffer(host, 64, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(launch_cases); i++) {
        const LaunchCase *test = &launch_cases[i];
        cl_kernel kernel = clCreateKernel(host->program, test->kernel, NULL);
        CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
        cl_int status = test->local_bytes ? clSetKernelArg(kernel, 1, test->local_bytes, NULL)
                                          : clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){1});
        if (status == CL_SUCCESS)
            status = clEnqueueNDRangeKernel(host->queue, kernel, 2, test->offset, test->global,
                                            test->local, 0, NULL, NULL);
        g_assert_cmpint(status, ==, test->expected_status);
        CHECK(clFinish(host->queue) | clReleaseKernel(kernel));
    }
}

static void test_sim_launch_errors(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", source);
    for (size_t i = 0; i < G_N_ELEMENTS(launch_cases); i++) {
        const LaunchCase *test = &launch_cases[i];
        g_autoptr(Run) run = run_stallcast(
            scratch,
            "sim k.cl --no-ideal --kernel %s --global %zu,%zu --local %zu,%zu --offset %zu,%zu "
            "--arg o=buf:64 --arg %s%zu",
            test->kernel, test->global[0], test->global[1], test->local[0], test->local[1],
            test->offset[0], test->offset[1],
            test->local_bytes ? "t=local:" : "v=", test->local_bytes);
        run_expect_status(run, test->expected_error ? 1 : 0);
        if (test->expected_error)
            expect_contains(run->err, test->expected_error);
    }
}

static void test_kernel_queries(void)
{
    g_autoptr(Host) host = host_new_from_source(
        "__attribute__((work_group_size_hint(4,1,1)))\n"
        "kernel void k(global unsigned int *data, int v) {\n"
        "    int table[1024];\n"
        "    local int shared[8];\n"
        "    for (int i = 0; i < 1024; i++) shared[i & 7] = table[i] = data[i];\n"
        "    data[1] = table[data[0] & 1023] + shared[v];\n"
        "}");
    cl_kernel kernel = host_create_kernel(host, "k", host_create_buffer(host, 1, 0), NULL, 0);
    char text[256];
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof text, text, NULL));
    g_assert_cmpstr(text, ==, "work_group_size_hint(4,1,1)");
    CHECK(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME, sizeof text, text, NULL));
    g_assert_cmpstr(text, ==, "uint*");
    cl_ulong bytes = 0;
    CHECK(clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, 8, &bytes, NULL));
    g_assert_cmpuint(bytes, ==, 8 * sizeof(cl_int));
    CHECK(clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_PRIVATE_MEM_SIZE, 8, &bytes, NULL));
    g_assert_cmpuint(bytes, ==, 1024 * sizeof(cl_int));
}

/* Stores the address in the function pointer at `function`. */
static void find_extension(const char *name, void *function)
{
    cl_platform_id platform = NULL;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    void *address = clGetExtensionFunctionAddressForPlatform(platform, name);
    g_assert_nonnull(address);
    memcpy(function, (const void *)&address, sizeof address);
}

static void test_profiler_functions(void)
{
    g_autoptr(Host) host = host_new(NULL);
    clGetProfileDataDeviceIntelFPGA_fn get_data = NULL;
    find_extension("clGetProfileDataDeviceIntelFPGA", (void *)&get_data);
    g_assert_cmpint(get_data(NULL, NULL, 0, 1, 0, 0, NULL, NULL, NULL), ==, CL_INVALID_DEVICE);
    CHECK(get_data(host->device, host->program, 0, 1, 0, 0, NULL, NULL, NULL));
}

static void test_channel_property(void)
{
    g_autoptr(Host) host = host_new(NULL);
    cl_mem (*create)(cl_context, const cl_ulong *, cl_mem_flags, size_t, void *, cl_int *) = NULL;
    find_extension("clCreateBufferWithPropertiesINTEL", (void *)&create);
    cl_int status = 0;
    cl_mem buffer =
        create(host->context, (cl_ulong[]){CL_MEM_CHANNEL_INTEL, 2, 0}, 0, 64, NULL, &status);
    CHECK(status);
    cl_mem_flags flags = 0;
    CHECK(clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL));
    g_assert_cmphex(flags & CL_CHANNEL_7_INTELFPGA, ==, CL_CHANNEL_2_INTELFPGA);
    CHECK(clReleaseMemObject(buffer));
    g_assert_null(
        create(host->context, (cl_ulong[]){CL_MEM_CHANNEL_INTEL, 8, 0}, 0, 64, NULL, &status));
    g_assert_cmpint(status, ==, CL_INVALID_VALUE);
}

/* Returns the autorun kernel's running sum after it has added 1 and 2. */
static cl_int add_to_sum(Host *host)
{
    cl_mem out = host_create_buffer(host, 2, 0);
    CHECK(host_run_task(host->queue, host_create_kernel(host, "produce", NULL, NULL, 2)));
    CHECK(host_run_task(host->queue, host_create_kernel(host, "consume", out, NULL, 2)));
    return host_read_element(host, out, 1);
}

static void test_reset_kernels(void)
{
    g_autoptr(Host) host = host_new(NULL);
    g_assert_cmpint(add_to_sum(host), ==, 3);
    cl_event blocked = NULL;
    CHECK(clEnqueueTask(
        host->queue, host_create_kernel(host, "consume", host_create_buffer(host, 1, 0), NULL, 1),
        0, NULL, &blocked));
    CHECK(clResetKernelsIntelFPGA(host->context, 1, &host->device));
    g_assert_cmpint(clWaitForEvents(1, &blocked), ==, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK(clReleaseEvent(blocked));
    g_assert_cmpint(add_to_sum(host), ==, 3);
}

static void test_reconfiguration_clears_state(void)
{
    g_autoptr(Host) host = host_new(NULL);
    g_autoptr(Host) other = host_new_from_source("kernel void k(int unused) {}");
    g_assert_cmpint(add_to_sum(host), ==, 3);
    g_assert_cmpint(add_to_sum(host), ==, 6);
    CHECK(host_run_task(other->queue, host_create_kernel(other, "k", NULL, NULL, 0)));
    g_assert_cmpint(add_to_sum(host), ==, 3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_setenv("OCL_ICD_VENDORS", BUILD_DIRECTORY "/lib/libstallcast-opencl.so", true);
    g_test_add_func("/runtime/driver-launch-errors", test_driver_launch_errors);
    g_test_add_func("/runtime/sim-launch-errors", test_sim_launch_errors);
    g_test_add_func("/runtime/kernel-queries", test_kernel_queries);
    g_test_add_func("/runtime/profiler-functions", test_profiler_functions);
    g_test_add_func("/runtime/channel-property", test_channel_property);
    g_test_add_func("/runtime/reset-kernels", test_reset_kernels);
    g_test_add_func("/runtime/reconfiguration-clears-state", test_reconfiguration_clears_state);
    return g_test_run();
}
