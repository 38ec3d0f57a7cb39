/* The ICD loader's entry points and dispatch table, and the errors for unsupported features:
 * images, samplers, shared virtual memory, graphics, and most of the API after OpenCL 1.2. */
#include "clients/driver/lock.h"
#include "clients/driver/objects.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

/* Unsupported calls read no argument, so one function serves each status. */
static cl_int return_invalid_operation(void)
{
    return CL_INVALID_OPERATION;
}

static cl_int return_invalid_memory(void)
{
    return CL_INVALID_MEM_OBJECT;
}

static cl_int return_invalid_sampler(void)
{
    return CL_INVALID_SAMPLER;
}

static void *return_null(void)
{
    return NULL;
}

#define UNSUPPORTED_CREATE(Type, name, ...)                            \
    Type name(cl_context context, __VA_ARGS__, cl_int *errcode_ret)    \
    {                                                                  \
        return report_status(NULL, CL_INVALID_OPERATION, errcode_ret); \
    }

UNSUPPORTED_CREATE(cl_mem, clCreateImage, cl_mem_flags flags, const cl_image_format *format,
                   const cl_image_desc *desc, void *ptr)
UNSUPPORTED_CREATE(cl_mem, clCreateImageWithProperties, const cl_mem_properties *properties,
                   cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *desc,
                   void *ptr)
UNSUPPORTED_CREATE(cl_mem, clCreateImage2D, cl_mem_flags flags, const cl_image_format *format,
                   size_t width, size_t height, size_t row_pitch, void *ptr)
UNSUPPORTED_CREATE(cl_mem, clCreateImage3D, cl_mem_flags flags, const cl_image_format *format,
                   size_t width, size_t height, size_t depth, size_t row_pitch, size_t slice_pitch,
                   void *ptr)
UNSUPPORTED_CREATE(cl_sampler, clCreateSampler, cl_bool normalized, cl_addressing_mode addressing,
                   cl_filter_mode filter)
UNSUPPORTED_CREATE(cl_sampler, clCreateSamplerWithProperties,
                   const cl_sampler_properties *properties)
UNSUPPORTED_CREATE(cl_program, clCreateProgramWithIL, const void *il, size_t length)
UNSUPPORTED_CREATE(cl_mem, clCreateFromGLBuffer, cl_mem_flags flags, cl_GLuint bufobj)
UNSUPPORTED_CREATE(cl_mem, clCreateFromGLTexture, cl_mem_flags flags, cl_GLenum target,
                   cl_GLint miplevel, cl_GLuint texture)
UNSUPPORTED_CREATE(cl_event, clCreateEventFromGLsyncKHR, cl_GLsync sync)
UNSUPPORTED_CREATE(cl_event, clCreateEventFromEGLSyncKHR, CLeglSyncKHR sync,
                   CLeglDisplayKHR display)
UNSUPPORTED_CREATE(cl_mem, clCreateFromEGLImageKHR, CLeglDisplayKHR display, CLeglImageKHR image,
                   cl_mem_flags flags, const cl_egl_image_properties_khr *properties)

cl_kernel clCloneKernel(cl_kernel kernel, cl_int *errcode_ret)
{
    return report_status(NULL, CL_INVALID_OPERATION, errcode_ret);
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch,
                        size_t *slice_pitch, cl_uint count, const cl_event *wait_list,
                        cl_event *event, cl_int *errcode_ret)
{
    return report_status(NULL, CL_INVALID_OPERATION, errcode_ret);
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint capacity, cl_image_format *formats, cl_uint *count)
{
    LOCKED();
    if (!object_has_kind(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (count)
        *count = 0;
    return formats && capacity == 0 ? CL_INVALID_VALUE : CL_SUCCESS;
}

cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    return clGetPlatformIDs(capacity, platforms, count);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return clGetExtensionFunctionAddress(name);
}
/* NOLINTEND(misc-unused-parameters) */

#define IMPLEMENTED(name) .name = name
#define REPLACED_BY(name, function) .name = (cl_api_##name)(void (*)(void))(function)
#define UNSUPPORTED(name) REPLACED_BY(name, return_invalid_operation)

static const cl_icd_dispatch dispatch_table = {
    IMPLEMENTED(clGetPlatformIDs),
    IMPLEMENTED(clGetPlatformInfo),
    IMPLEMENTED(clGetDeviceIDs),
    IMPLEMENTED(clGetDeviceInfo),
    IMPLEMENTED(clCreateContext),
    IMPLEMENTED(clCreateContextFromType),
    IMPLEMENTED(clRetainContext),
    IMPLEMENTED(clReleaseContext),
    IMPLEMENTED(clGetContextInfo),
    IMPLEMENTED(clCreateCommandQueue),
    IMPLEMENTED(clRetainCommandQueue),
    IMPLEMENTED(clReleaseCommandQueue),
    IMPLEMENTED(clGetCommandQueueInfo),
    IMPLEMENTED(clCreateBuffer),
    IMPLEMENTED(clCreateImage2D),
    IMPLEMENTED(clCreateImage3D),
    IMPLEMENTED(clRetainMemObject),
    IMPLEMENTED(clReleaseMemObject),
    IMPLEMENTED(clGetSupportedImageFormats),
    IMPLEMENTED(clGetMemObjectInfo),
    IMPLEMENTED(clCreateSampler),
    IMPLEMENTED(clCreateProgramWithSource),
    IMPLEMENTED(clCreateProgramWithBinary),
    IMPLEMENTED(clRetainProgram),
    IMPLEMENTED(clReleaseProgram),
    IMPLEMENTED(clBuildProgram),
    IMPLEMENTED(clUnloadCompiler),
    IMPLEMENTED(clGetProgramInfo),
    IMPLEMENTED(clGetProgramBuildInfo),
    IMPLEMENTED(clCreateKernel),
    IMPLEMENTED(clCreateKernelsInProgram),
    IMPLEMENTED(clRetainKernel),
    IMPLEMENTED(clReleaseKernel),
    IMPLEMENTED(clSetKernelArg),
    IMPLEMENTED(clGetKernelInfo),
    IMPLEMENTED(clGetKernelWorkGroupInfo),
    IMPLEMENTED(clWaitForEvents),
    IMPLEMENTED(clGetEventInfo),
    IMPLEMENTED(clRetainEvent),
    IMPLEMENTED(clReleaseEvent),
    IMPLEMENTED(clGetEventProfilingInfo),
    IMPLEMENTED(clFlush),
    IMPLEMENTED(clFinish),
    IMPLEMENTED(clEnqueueReadBuffer),
    IMPLEMENTED(clEnqueueWriteBuffer),
    IMPLEMENTED(clEnqueueCopyBuffer),
    IMPLEMENTED(clEnqueueMapBuffer),
    IMPLEMENTED(clEnqueueMapImage),
    IMPLEMENTED(clEnqueueUnmapMemObject),
    IMPLEMENTED(clEnqueueNDRangeKernel),
    IMPLEMENTED(clEnqueueTask),
    IMPLEMENTED(clEnqueueMarker),
    IMPLEMENTED(clEnqueueWaitForEvents),
    IMPLEMENTED(clEnqueueBarrier),
    IMPLEMENTED(clGetExtensionFunctionAddress),
    IMPLEMENTED(clCreateFromGLBuffer),
    IMPLEMENTED(clSetEventCallback),
    IMPLEMENTED(clCreateSubBuffer),
    IMPLEMENTED(clSetMemObjectDestructorCallback),
    IMPLEMENTED(clCreateUserEvent),
    IMPLEMENTED(clSetUserEventStatus),
    IMPLEMENTED(clEnqueueReadBufferRect),
    IMPLEMENTED(clEnqueueWriteBufferRect),
    IMPLEMENTED(clEnqueueCopyBufferRect),
    IMPLEMENTED(clCreateEventFromGLsyncKHR),
    IMPLEMENTED(clCreateSubDevices),
    IMPLEMENTED(clRetainDevice),
    IMPLEMENTED(clReleaseDevice),
    IMPLEMENTED(clCreateImage),
    IMPLEMENTED(clCreateProgramWithBuiltInKernels),
    IMPLEMENTED(clCompileProgram),
    IMPLEMENTED(clLinkProgram),
    IMPLEMENTED(clUnloadPlatformCompiler),
    IMPLEMENTED(clGetKernelArgInfo),
    IMPLEMENTED(clEnqueueFillBuffer),
    IMPLEMENTED(clEnqueueMigrateMemObjects),
    IMPLEMENTED(clEnqueueMarkerWithWaitList),
    IMPLEMENTED(clEnqueueBarrierWithWaitList),
    IMPLEMENTED(clGetExtensionFunctionAddressForPlatform),
    IMPLEMENTED(clCreateFromGLTexture),
    IMPLEMENTED(clCreateFromEGLImageKHR),
    IMPLEMENTED(clCreateEventFromEGLSyncKHR),
    IMPLEMENTED(clCreateCommandQueueWithProperties),
    IMPLEMENTED(clCreatePipe),
    IMPLEMENTED(clCreateSamplerWithProperties),
    IMPLEMENTED(clCloneKernel),
    IMPLEMENTED(clCreateProgramWithIL),
    IMPLEMENTED(clCreateBufferWithProperties),
    IMPLEMENTED(clCreateImageWithProperties),
    REPLACED_BY(clGetImageInfo, return_invalid_memory),
    REPLACED_BY(clRetainSampler, return_invalid_sampler),
    REPLACED_BY(clReleaseSampler, return_invalid_sampler),
    REPLACED_BY(clGetSamplerInfo, return_invalid_sampler),
    REPLACED_BY(clCreateFromGLTexture2D, clCreateFromGLTexture),
    REPLACED_BY(clCreateFromGLTexture3D, clCreateFromGLTexture),
    REPLACED_BY(clCreateFromGLRenderbuffer, clCreateFromGLBuffer),
    REPLACED_BY(clSVMAlloc, return_null),
    REPLACED_BY(clSVMFree, return_null),
    UNSUPPORTED(clSetCommandQueueProperty),
    UNSUPPORTED(clEnqueueReadImage),
    UNSUPPORTED(clEnqueueWriteImage),
    UNSUPPORTED(clEnqueueCopyImage),
    UNSUPPORTED(clEnqueueCopyImageToBuffer),
    UNSUPPORTED(clEnqueueCopyBufferToImage),
    UNSUPPORTED(clEnqueueNativeKernel),
    UNSUPPORTED(clGetGLObjectInfo),
    UNSUPPORTED(clGetGLTextureInfo),
    UNSUPPORTED(clEnqueueAcquireGLObjects),
    UNSUPPORTED(clEnqueueReleaseGLObjects),
    UNSUPPORTED(clGetGLContextInfoKHR),
    UNSUPPORTED(clCreateSubDevicesEXT),
    UNSUPPORTED(clRetainDeviceEXT),
    UNSUPPORTED(clReleaseDeviceEXT),
    UNSUPPORTED(clEnqueueFillImage),
    UNSUPPORTED(clEnqueueAcquireEGLObjectsKHR),
    UNSUPPORTED(clEnqueueReleaseEGLObjectsKHR),
    UNSUPPORTED(clGetPipeInfo),
    UNSUPPORTED(clEnqueueSVMFree),
    UNSUPPORTED(clEnqueueSVMMemcpy),
    UNSUPPORTED(clEnqueueSVMMemFill),
    UNSUPPORTED(clEnqueueSVMMap),
    UNSUPPORTED(clEnqueueSVMUnmap),
    UNSUPPORTED(clSetKernelArgSVMPointer),
    UNSUPPORTED(clSetKernelExecInfo),
    UNSUPPORTED(clGetKernelSubGroupInfoKHR),
    UNSUPPORTED(clEnqueueSVMMigrateMem),
    UNSUPPORTED(clGetDeviceAndHostTimer),
    UNSUPPORTED(clGetHostTimer),
    UNSUPPORTED(clGetKernelSubGroupInfo),
    UNSUPPORTED(clSetDefaultDeviceCommandQueue),
    UNSUPPORTED(clSetProgramReleaseCallback),
    UNSUPPORTED(clSetProgramSpecializationConstant),
    UNSUPPORTED(clSetContextDestructorCallback),
};

/* The loader may call any exported function first, so this runs when it opens the library. */
[[gnu::constructor]] static void install_dispatch_table(void)
{
    objects_set_dispatch_table(&dispatch_table);
}
