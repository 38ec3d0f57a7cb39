/* Command queues, and the commands that only order others. */
#include "clients/driver/api/platform.h"
#include "clients/driver/command.h"
#include "clients/driver/lock.h"
#include "clients/driver/schedule.h"
#include "clients/driver/wait.h"

static void queue_clear(void *object)
{
    object_unref(((cl_command_queue)object)->context);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
    LOCKED();
    if (!object_has_kind(context, OBJECT_CONTEXT))
        return report_status(NULL, CL_INVALID_CONTEXT, errcode_ret);
    if (device != context->device)
        return report_status(NULL, CL_INVALID_DEVICE, errcode_ret);
    if (properties & ~QUEUE_PROPERTIES)
        return report_status(NULL, CL_INVALID_VALUE, errcode_ret);
    cl_command_queue queue = object_new(OBJECT_QUEUE, sizeof *queue, queue_clear);
    queue->context = object_ref(context);
    queue->properties = properties;
    return report_status(queue, CL_SUCCESS, errcode_ret);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *errcode_ret)
{
    cl_command_queue_properties bits = 0;
    for (; properties && *properties; properties += 2) {
        if (*properties != CL_QUEUE_PROPERTIES)
            return report_status(NULL, CL_INVALID_VALUE, errcode_ret);
        bits = properties[1];
    }
    return clCreateCommandQueue(context, device, bits, errcode_ret);
}

cl_int clRetainCommandQueue(cl_command_queue queue)
{
    return object_retain(queue, OBJECT_QUEUE, CL_INVALID_COMMAND_QUEUE);
}

/* Returns an internal reference to an event that ends after all pending commands of `queue`. */
static cl_event add_marker(cl_command_queue queue)
{
    cl_event marker = NULL;
    CommandRequest request = {queue, CL_COMMAND_MARKER, .event_out = &marker};
    command_submit(command_new(&request), &request);
    object_discard(object_ref(marker));
    return marker;
}

/* The last release flushes, and a board would then finish the commands by itself. */
static void drain_if_last(cl_command_queue queue)
{
    LOCKED();
    if (!object_has_kind(queue, OBJECT_QUEUE) || queue->object.host_reference_count != 1)
        return;
    for (const GList *at = queue->pending.head; at; at = at->next)
        if (((cl_event)at->data)->launch && ((cl_event)at->data)->launch->kernel->never_returns)
            return;
    cl_event marker = add_marker(queue);
    wait_until_stalled(marker);
    object_unref(marker);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    drain_if_last(queue);
    return object_release(queue, OBJECT_QUEUE, CL_INVALID_COMMAND_QUEUE);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t capacity,
                             void *value, size_t *bytes)
{
    LOCKED();
    if (!object_has_kind(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    Query query = {capacity, value, bytes};
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return QUERY_VALUE(query, cl_context, queue->context);
    case CL_QUEUE_DEVICE:
        return QUERY_VALUE(query, cl_device_id, queue->context->device);
    case CL_QUEUE_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, queue->object.host_reference_count);
    case CL_QUEUE_PROPERTIES:
        return QUERY_VALUE(query, cl_command_queue_properties, queue->properties);
    default:
        return CL_INVALID_VALUE;
    }
}

/* Commands are submitted as soon as they are enqueued. */
cl_int clFlush(cl_command_queue queue)
{
    LOCKED();
    return object_has_kind(queue, OBJECT_QUEUE) ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

static cl_int enqueue_empty_command(CommandRequest request)
{
    LOCKED();
    cl_int status = command_check_request(&request);
    return status == CL_SUCCESS ? command_submit(command_new(&request), &request) : status;
}

cl_int clFinish(cl_command_queue queue)
{
    LOCKED();
    if (!object_has_kind(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    cl_event marker = add_marker(queue);
    uint64_t failures = schedule_get_failure_count();
    wait_for_event(marker);
    /* A command that the host itself cancelled, through a user event, is no error here. */
    bool failed = queue->has_unreported_error ||
                  (marker->status < CL_COMPLETE && schedule_get_failure_count() > failures);
    queue->has_unreported_error = false;
    object_unref(marker);
    return failed ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *wait_list,
                                   cl_event *event)
{
    return enqueue_empty_command(
        (CommandRequest){queue, CL_COMMAND_MARKER, count, wait_list, event, false});
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count,
                                    const cl_event *wait_list, cl_event *event)
{
    return enqueue_empty_command(
        (CommandRequest){queue, CL_COMMAND_BARRIER, count, wait_list, event, false});
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    return event ? clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : CL_INVALID_VALUE;
}

cl_int clEnqueueBarrier(cl_command_queue queue)
{
    return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    if (count == 0 || !events)
        return CL_INVALID_VALUE;
    cl_int status = clEnqueueBarrierWithWaitList(queue, count, events, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
