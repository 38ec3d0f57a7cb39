/* The OpenCL calls for events. */
#include "clients/driver/event.h"

#include "clients/driver/lock.h"
#include "clients/driver/schedule.h"
#include "clients/driver/wait.h"

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
    LOCKED();
    if (!object_has_kind(context, OBJECT_CONTEXT))
        return report_status(NULL, CL_INVALID_CONTEXT, errcode_ret);
    return report_status(event_new(context, CL_COMMAND_USER), CL_SUCCESS, errcode_ret);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    LOCKED();
    if (!object_has_kind(event, OBJECT_EVENT) || event->queue)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    if (event_has_ended(event))
        return CL_INVALID_OPERATION;
    event_set_status(event, status);
    schedule_run_due_commands();
    wait_note_activity();
    return CL_SUCCESS;
}

cl_int clSetEventCallback(cl_event event, cl_int type, EventCallback notify, void *data)
{
    LOCKED();
    if (!object_has_kind(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    if (!notify || type < CL_COMPLETE || type > CL_SUBMITTED)
        return CL_INVALID_VALUE;
    event_add_callback(event, type, notify, data);
    if (event->callbacks)
        wait_start_background_thread();
    return CL_SUCCESS;
}

DEFINE_RETAIN_AND_RELEASE(Event, cl_event, OBJECT_EVENT, CL_INVALID_EVENT)

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    LOCKED();
    if (count == 0 || !events)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (!object_has_kind(events[i], OBJECT_EVENT))
            return CL_INVALID_EVENT;
        if (events[i]->context != events[0]->context)
            return CL_INVALID_CONTEXT;
    }
    GSList *retained = NULL; /* A callback may release any of them. */
    for (cl_uint i = count; i-- > 0;)
        retained = g_slist_prepend(retained, object_ref(events[i]));
    cl_int status = CL_SUCCESS;
    for (GSList *at = retained; at; at = at->next) {
        cl_event event = at->data;
        wait_for_event(event);
        if (event->status < CL_COMPLETE)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        if (event->status < CL_COMPLETE && event->queue)
            event->queue->has_unreported_error = false;
    }
    g_slist_free_full(retained, object_unref);
    return status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t capacity, void *value,
                      size_t *bytes)
{
    LOCKED();
    if (!object_has_kind(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    Query query = {capacity, value, bytes};
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return QUERY_VALUE(query, cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT:
        return QUERY_VALUE(query, cl_context, event->context);
    case CL_EVENT_COMMAND_TYPE:
        return QUERY_VALUE(query, cl_command_type, event->type);
    case CL_EVENT_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, event->object.host_reference_count);
    case CL_EVENT_COMMAND_EXECUTION_STATUS: {
        wait_for_poll(object_ref(event));
        cl_int status = event->status;
        object_unref(event);
        return QUERY_VALUE(query, cl_int, status);
    }
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int query_timestamp(cl_event event, cl_profiling_info name, Query query)
{
    if (!event->is_profiled || event->status != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    const uint64_t times[] = {event->queued_ns, event->submitted_ns, event->started_ns,
                              event->ended_ns};
    if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_END)
        return CL_INVALID_VALUE;
    return QUERY_VALUE(query, cl_ulong, times[name - CL_PROFILING_COMMAND_QUEUED]);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t capacity, void *value,
                               size_t *bytes)
{
    LOCKED();
    if (!object_has_kind(event, OBJECT_EVENT))
        return CL_INVALID_EVENT;
    object_ref(event);
    if (event->is_profiled) /* On a board, the host's own delay would have let it end. */
        wait_until_stalled(event);
    cl_int status = query_timestamp(event, name, (Query){capacity, value, bytes});
    object_unref(event);
    return status;
}
