/* The OpenCL calls for contexts. */
#include <CL/cl_ext_intelfpga.h>

#include "clients/driver/api/platform.h"
#include "clients/driver/lock.h"
#include "clients/driver/reporting.h"

static void context_clear(void *object)
{
    g_array_unref(((cl_context)object)->properties);
}

/* Intel's own properties choose between its emulator and a board, and are accepted. */
static cl_int check_properties(const cl_context_properties *properties, cl_platform_id *platform)
{
    for (const cl_context_properties *at = properties; at && *at; at += 2) {
        for (const cl_context_properties *earlier = properties; earlier < at; earlier += 2)
            if (*earlier == *at)
                return CL_INVALID_PROPERTY;
        if (*at == CL_CONTEXT_PLATFORM) {
            *platform = (cl_platform_id)at[1];
            if (!object_has_kind(*platform, OBJECT_PLATFORM))
                return CL_INVALID_PLATFORM;
        } else if (*at == CL_CONTEXT_INTEROP_USER_SYNC) {
            if (at[1] != CL_TRUE && at[1] != CL_FALSE)
                return CL_INVALID_PROPERTY;
        } else if (*at < CL_CONTEXT_COMPILER_MODE_INTELFPGA ||
                   *at > CL_CONTEXT_OFFLINE_DEVICE_INTELFPGA) {
            return CL_INVALID_PROPERTY;
        }
    }
    return CL_SUCCESS;
}

static cl_context context_new(const cl_context_properties *properties, cl_device_id device,
                              ErrorCallback callback, void *data, cl_int *errcode_ret)
{
    if (!callback && data)
        return report_status(NULL, CL_INVALID_VALUE, errcode_ret);
    cl_context context = object_new(OBJECT_CONTEXT, sizeof *context, context_clear);
    context->device = device;
    context->callback = callback;
    context->callback_data = data;
    context->properties = g_array_new(false, false, sizeof *properties);
    guint count = 0;
    while (properties && properties[count])
        count += 2;
    if (properties)
        g_array_append_vals(context->properties, properties, count + 1);
    reporting_begin_process();
    return report_status(context, CL_SUCCESS, errcode_ret);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices, ErrorCallback notify, void *data,
                           cl_int *errcode_ret)
{
    LOCKED();
    cl_platform_id platform = NULL;
    cl_int status = check_properties(properties, &platform);
    if (status != CL_SUCCESS)
        return report_status(NULL, status, errcode_ret);
    if (count == 0 || !devices)
        return report_status(NULL, CL_INVALID_VALUE, errcode_ret);
    for (cl_uint i = 0; i < count; i++)
        if (!object_has_kind(devices[i], OBJECT_DEVICE) ||
            devices[i] != (platform ? platform->device : devices[0]))
            return report_status(NULL, CL_INVALID_DEVICE, errcode_ret);
    return context_new(properties, devices[0], notify, data, errcode_ret);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   ErrorCallback notify, void *data, cl_int *errcode_ret)
{
    LOCKED();
    cl_platform_id platform = platform_get_default();
    cl_int status = platform ? check_properties(properties, &platform) : CL_INVALID_PLATFORM;
    if (status == CL_SUCCESS)
        status = platform_match_type(type);
    return status == CL_SUCCESS
               ? context_new(properties, platform->device, notify, data, errcode_ret)
               : report_status(NULL, status, errcode_ret);
}

DEFINE_RETAIN_AND_RELEASE(Context, cl_context, OBJECT_CONTEXT, CL_INVALID_CONTEXT)

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t capacity, void *value,
                        size_t *bytes)
{
    LOCKED();
    if (!object_has_kind(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    Query query = {capacity, value, bytes};
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, context->object.host_reference_count);
    case CL_CONTEXT_NUM_DEVICES:
        return QUERY_VALUE(query, cl_uint, 1);
    case CL_CONTEXT_DEVICES:
        return QUERY_VALUE(query, cl_device_id, context->device);
    case CL_CONTEXT_PROPERTIES:
        return query_write_bytes(query, context->properties->data,
                                 context->properties->len * sizeof(cl_context_properties));
    default:
        return CL_INVALID_VALUE;
    }
}
