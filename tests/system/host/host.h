/* Set-up code for test hosts. Any error fails the test. */
#pragma once
#include <CL/cl_ext_intelfpga.h>

#include "support/run.h"

#define KERNELS PROJECT_ROOT "/tests/system/host/kernels.cl"
#define CHECK(call) g_assert_cmpint(call, ==, CL_SUCCESS)

typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue, second_queue; /* In order, with profiling. */
    cl_program program;
    GPtrArray *kernels, *buffers;
} Host;

/* Loads the compiled program or, if that is NULL, builds kernels.cl. */
Host *host_new(const char *binary_path);
Host *host_new_from_source(const char *source);
/* The caller releases the program. */
cl_program host_build_source(const Host *host, const char *source);
void host_free(Host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)

/* The host owns the results. A buffer contains 0, 1, 2, ... A kernel takes the buffers that are not
 * NULL, and then the number. */
cl_mem host_create_buffer(Host *host, size_t count, cl_mem_flags flags);
cl_kernel host_create_kernel(Host *host, const char *name, cl_mem first, cl_mem second,
                             cl_int number);

cl_int host_read_element(const Host *host, cl_mem buffer, size_t index);
/* Returns the status of clFinish. */
cl_int host_run_task(cl_command_queue queue, cl_kernel kernel);
cl_int get_event_status(cl_event event);
cl_ulong get_event_time(cl_event event, cl_profiling_info which);
