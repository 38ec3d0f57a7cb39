/* stallcast's stand-in for the header of the Intel FPGA SDK for OpenCL. The names and values are
 * those of Intel's open-source runtime, with their older _ALTERA spellings. */
#ifndef __CL_EXT_INTELFPGA_H
#define __CL_EXT_INTELFPGA_H
#include <CL/cl.h>

/* Flags of clCreateBuffer: the bank, in a design that is compiled with -no-interleaving. */
#define CL_CHANNEL_AUTO_INTELFPGA (0 << 16)
#define CL_CHANNEL_1_INTELFPGA (1 << 16)
#define CL_CHANNEL_2_INTELFPGA (2 << 16)
#define CL_CHANNEL_3_INTELFPGA (3 << 16)
#define CL_CHANNEL_4_INTELFPGA (4 << 16)
#define CL_CHANNEL_5_INTELFPGA (5 << 16)
#define CL_CHANNEL_6_INTELFPGA (6 << 16)
#define CL_CHANNEL_7_INTELFPGA (7 << 16)
#define CL_MEM_HETEROGENEOUS_INTELFPGA (1 << 19)

#define CL_MEM_BANK_AUTO_ALTERA CL_CHANNEL_AUTO_INTELFPGA
#define CL_MEM_BANK_1_ALTERA CL_CHANNEL_1_INTELFPGA
#define CL_MEM_BANK_2_ALTERA CL_CHANNEL_2_INTELFPGA
#define CL_MEM_BANK_3_ALTERA CL_CHANNEL_3_INTELFPGA
#define CL_MEM_BANK_4_ALTERA CL_CHANNEL_4_INTELFPGA
#define CL_MEM_BANK_5_ALTERA CL_CHANNEL_5_INTELFPGA
#define CL_MEM_BANK_6_ALTERA CL_CHANNEL_6_INTELFPGA
#define CL_MEM_BANK_7_ALTERA CL_CHANNEL_7_INTELFPGA
#define CL_MEM_HETEROGENEOUS_ALTERA CL_MEM_HETEROGENEOUS_INTELFPGA

#define CL_MEM_BANK_AUTO_INTEL CL_CHANNEL_AUTO_INTELFPGA
#define CL_MEM_BANK_1_INTEL CL_CHANNEL_1_INTELFPGA
#define CL_MEM_BANK_2_INTEL CL_CHANNEL_2_INTELFPGA
#define CL_MEM_BANK_3_INTEL CL_CHANNEL_3_INTELFPGA
#define CL_MEM_BANK_4_INTEL CL_CHANNEL_4_INTELFPGA
#define CL_MEM_BANK_5_INTEL CL_CHANNEL_5_INTELFPGA
#define CL_MEM_BANK_6_INTEL CL_CHANNEL_6_INTELFPGA
#define CL_MEM_BANK_7_INTEL CL_CHANNEL_7_INTELFPGA

/* A property of clCreateBufferWithPropertiesINTEL: the bank, from 1. */
#ifndef CL_MEM_CHANNEL_INTEL
#define CL_MEM_CHANNEL_INTEL 0x4213
#endif

/* Properties of a context. The driver accepts and ignores them. */
#define CL_CONTEXT_COMPILER_MODE_INTELFPGA 0x40F0
#define CL_CONTEXT_PROGRAM_EXE_LIBRARY_ROOT_INTELFPGA 0x40F1
#define CL_CONTEXT_OFFLINE_DEVICE_INTELFPGA 0x40F2
#define CL_CONTEXT_COMPILER_MODE_OFFLINE_INTELFPGA 0
#define CL_CONTEXT_COMPILER_MODE_OFFLINE_CREATE_EXE_LIBRARY_INTELFPGA 1
#define CL_CONTEXT_COMPILER_MODE_OFFLINE_USE_EXE_LIBRARY_INTELFPGA 2
#define CL_CONTEXT_COMPILER_MODE_PRELOADED_BINARY_ONLY_INTELFPGA 3
#define CL_CONTEXT_COMPILER_MODE_ALTERA CL_CONTEXT_COMPILER_MODE_INTELFPGA

/* For clGetDeviceInfo, which returns 0. */
#define CL_DEVICE_CORE_TEMPERATURE_INTELFPGA 0x40F3
#define CL_DEVICE_CORE_TEMPERATURE_ALTERA CL_DEVICE_CORE_TEMPERATURE_INTELFPGA

/* The types of what clGetExtensionFunctionAddressForPlatform returns. */
typedef void *(CL_API_CALL *clGetBoardExtensionFunctionAddressIntelFPGA_fn)(const char *,
                                                                            cl_device_id);
typedef cl_int(CL_API_CALL *clGetProfileInfoIntelFPGA_fn)(cl_event);
typedef cl_int(CL_API_CALL *clGetProfileDataDeviceIntelFPGA_fn)(cl_device_id, cl_program, cl_bool,
                                                                cl_bool, cl_bool, size_t, void *,
                                                                size_t *, cl_int *);
typedef cl_int(CL_API_CALL *clResetKernelsIntelFPGA_fn)(cl_context, cl_uint, const cl_device_id *);
typedef cl_program(CL_API_CALL *clCreateProgramWithBinaryAndProgramDeviceIntelFPGA_fn)(
    cl_context, cl_uint, const cl_device_id *, const size_t *, const unsigned char **, cl_int *,
    cl_int *);

/* The vendor's library exports the functions below, and the standard loader does not. They are here
 * so that hosts link. Unsupported ones return what a board without the feature returns. */
static __inline__ cl_int clResetKernelsIntelFPGA(cl_context context, cl_uint device_count,
                                                 const cl_device_id *devices)
{
    union {
        void *address;
        clResetKernelsIntelFPGA_fn function;
    } entry;
    cl_platform_id platform = NULL;
    clGetPlatformIDs(1, &platform, NULL);
#ifdef CL_VERSION_1_2
    entry.address = clGetExtensionFunctionAddressForPlatform(platform, "clResetKernelsIntelFPGA");
#else
    entry.address = NULL;
#endif
    return entry.address ? entry.function(context, device_count, devices) : CL_INVALID_OPERATION;
}

static __inline__ void *clGetBoardExtensionFunctionAddressIntelFPGA(const char *name,
                                                                    cl_device_id device)
{
    (void)name, (void)device;
    return NULL;
}

static __inline__ void *clGetBoardExtensionFunctionAddressAltera(const char *name,
                                                                 cl_device_id device)
{
    return clGetBoardExtensionFunctionAddressIntelFPGA(name, device);
}

static __inline__ cl_int clGetProfileInfoIntelFPGA(cl_event event)
{
    (void)event;
    return CL_PROFILING_INFO_NOT_AVAILABLE;
}

static __inline__ cl_int clGetProfileInfoAltera(cl_event event)
{
    return clGetProfileInfoIntelFPGA(event);
}

static __inline__ cl_int clGetProfileDataDeviceIntelFPGA(cl_device_id device, cl_program program,
                                                         cl_bool enqueued, cl_bool autorun,
                                                         cl_bool clear, size_t capacity,
                                                         void *value, size_t *bytes, cl_int *status)
{
    (void)device, (void)program, (void)enqueued, (void)autorun, (void)clear, (void)capacity,
        (void)value, (void)bytes;
    if (status)
        *status = CL_PROFILING_INFO_NOT_AVAILABLE;
    return CL_PROFILING_INFO_NOT_AVAILABLE;
}

static __inline__ void *clSVMAllocAltera(cl_context context, cl_bitfield flags, size_t bytes,
                                         unsigned alignment)
{
    (void)context, (void)flags, (void)bytes, (void)alignment;
    return NULL;
}

static __inline__ void clSVMFreeAltera(cl_context context, void *pointer)
{
    (void)context, (void)pointer;
}

static __inline__ cl_int clSetKernelArgSVMPointerAltera(cl_kernel kernel, cl_uint index,
                                                        const void *pointer)
{
    (void)kernel, (void)index, (void)pointer;
    return CL_INVALID_OPERATION;
}

#endif
