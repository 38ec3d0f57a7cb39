/* The functions that Intel's runtime offers through clGetExtensionFunctionAddress. Arguments are
 * checked as in intel/fpga-runtime-for-opencl. */
#include <string.h>

#include "clients/driver/lock.h"
#include "clients/driver/process.h"
#include "clients/driver/schedule.h"
#include "clients/driver/wait.h"

typedef void (*ExtensionFunction)(void);

static cl_int ignore_profile_request(void)
{
    diag_warn(process.diags, NO_LOCATION,
              "the host requests data from the vendor's profiler, but no profile.mon is written; "
              "--result and --html hold the simulated counters");
    return CL_SUCCESS;
}

static cl_int get_profile_info(cl_event event)
{
    LOCKED();
    return object_has_kind(event, OBJECT_EVENT) && event->status == CL_RUNNING
               ? ignore_profile_request()
               : CL_INVALID_EVENT;
}

/* Intel's runtime too writes none of the output parameters. */
static cl_int
get_profile_data(cl_device_id device, cl_program program, [[maybe_unused]] cl_bool reads_enqueued,
                 [[maybe_unused]] cl_bool reads_autorun, [[maybe_unused]] cl_bool clears_counters,
                 [[maybe_unused]] size_t capacity, [[maybe_unused]] void *value,
                 [[maybe_unused]] size_t *size_ret, [[maybe_unused]] cl_int *errcode_ret)
{
    LOCKED();
    if (!object_has_kind(device, OBJECT_DEVICE))
        return CL_INVALID_DEVICE;
    return object_has_kind(program, OBJECT_PROGRAM) ? ignore_profile_request() : CL_INVALID_PROGRAM;
}

static cl_int reset_kernels(cl_context context, cl_uint device_count, const cl_device_id *devices)
{
    LOCKED();
    if (!object_has_kind(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (devices && device_count == 0)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; devices && i < device_count; i++)
        if (devices[i] != context->device)
            return CL_INVALID_DEVICE;
    schedule_reset_board();
    wait_note_activity();
    return CL_SUCCESS;
}

static cl_program create_and_load_program(cl_context context, cl_uint device_count,
                                          const cl_device_id *devices, const size_t *lengths,
                                          const unsigned char **binaries, cl_int *binary_status,
                                          cl_int *errcode_ret)
{
    cl_program program = clCreateProgramWithBinary(context, device_count, devices, lengths,
                                                   binaries, binary_status, errcode_ret);
    if (!program)
        return NULL;
    cl_int status = clBuildProgram(program, 0, NULL, "", NULL, NULL);
    if (status != CL_SUCCESS)
        clReleaseProgram(g_steal_pointer(&program));
    return report_status(program, status, errcode_ret);
}

/* The simulated board has no ECC errors, so `callback` is never called. */
static cl_int set_exception_callback(cl_uint device_count, const cl_device_id *devices,
                                     cl_ulong mask, ExtensionFunction callback,
                                     [[maybe_unused]] void *user_data)
{
    LOCKED();
    if (!callback || !mask || !devices || device_count == 0)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < device_count; i++)
        if (!object_has_kind(devices[i], OBJECT_DEVICE))
            return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

/* The next two functions read no argument, so each serves several signatures. */
static void *return_null(void)
{
    return NULL;
}

static cl_int reject_host_pipe(void)
{
    LOCKED();
    return process_fail(NULL, CL_INVALID_OPERATION, "host pipes are not simulated");
}

static cl_int reject_clock_change(void)
{
    LOCKED();
    return process_fail(NULL, CL_INVALID_OPERATION,
                        "clReconfigurePLLIntelFPGA is not simulated; set the clock with "
                        "--clock-mhz");
}

#define ENTRY(name, function) {#name, (ExtensionFunction)(function)}

static const struct {
    const char *name;
    ExtensionFunction function;
} functions[] = {
    ENTRY(clIcdGetPlatformIDsKHR, clGetPlatformIDs),
    ENTRY(clGetPlatformInfo, clGetPlatformInfo),
    ENTRY(clCreateBufferWithPropertiesINTEL, clCreateBufferWithProperties),
    ENTRY(clGetProfileInfoIntelFPGA, get_profile_info),
    ENTRY(clGetProfileInfoAltera, get_profile_info),
    ENTRY(clGetProfileDataDeviceIntelFPGA, get_profile_data),
    ENTRY(clResetKernelsIntelFPGA, reset_kernels),
    ENTRY(clCreateProgramWithBinaryAndProgramDeviceIntelFPGA, create_and_load_program),
    ENTRY(clSetDeviceExceptionCallbackIntelFPGA, set_exception_callback),
    ENTRY(clReconfigurePLLIntelFPGA, reject_clock_change),
    /* The board has no functions of its own. */
    ENTRY(clGetBoardExtensionFunctionAddressIntelFPGA, return_null),
    ENTRY(clGetBoardExtensionFunctionAddressAltera, return_null),
    ENTRY(clReadPipeIntelFPGA, reject_host_pipe),
    ENTRY(clWritePipeIntelFPGA, reject_host_pipe),
    ENTRY(clMapHostPipeIntelFPGA, return_null),
    ENTRY(clUnmapHostPipeIntelFPGA, reject_host_pipe),
};

void *clGetExtensionFunctionAddress(const char *name)
{
    void *address = NULL;
    FOR_EACH (entry, functions, G_N_ELEMENTS(functions))
        if (g_strcmp0(name, entry->name) == 0)
            memcpy(&address, &entry->function, sizeof address);
    return address;
}
