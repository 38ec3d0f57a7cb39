#include "clients/driver/command.h"

#include "clients/driver/event.h"
#include "clients/driver/process.h"
#include "clients/driver/record.h"
#include "clients/driver/reporting.h"
#include "clients/driver/schedule.h"
#include "clients/driver/wait.h"

cl_int command_check_request(const CommandRequest *request)
{
    if (!object_has_kind(request->queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if ((request->wait_count == 0) != (request->wait_list == NULL))
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < request->wait_count; i++) {
        if (!object_has_kind(request->wait_list[i], OBJECT_EVENT))
            return CL_INVALID_EVENT_WAIT_LIST;
        if (request->wait_list[i]->context != request->queue->context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

cl_event command_new(const CommandRequest *request)
{
    reporting_begin_process();
    cl_event command = event_new(request->queue->context, request->type);
    command->queue = object_ref(request->queue);
    command->is_profiled = request->queue->properties & CL_QUEUE_PROFILING_ENABLE;
    command->queued_ns = process.now_ns;
    record_note_command(command);
    return command;
}

void command_retain_object(cl_event command, void *object)
{
    command->retained = g_slist_prepend(command->retained, object_ref(object));
}

static void add_dependency(cl_event command, cl_event earlier)
{
    command->has_failed_dependency |= earlier->status < CL_COMPLETE;
    if (event_has_ended(earlier))
        return;
    earlier->dependents = g_slist_prepend(earlier->dependents, command);
    command->pending_dependency_count++;
}

static void join_queue(cl_event command, const CommandRequest *request)
{
    cl_command_queue queue = request->queue;
    bool in_order = !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    bool is_barrier = request->type == CL_COMMAND_BARRIER;
    if (!in_order && request->wait_count == 0 && (is_barrier || request->type == CL_COMMAND_MARKER))
        for (GList *at = queue->pending.tail; at && at->data != queue->fence; at = at->prev)
            add_dependency(command, at->data);
    if (queue->fence)
        add_dependency(command, queue->fence);
    for (cl_uint i = 0; i < request->wait_count; i++)
        add_dependency(command, request->wait_list[i]);
    if (in_order || is_barrier)
        queue->fence = command;
    g_queue_push_tail_link(&queue->pending, &command->link);
}

cl_int command_submit(cl_event command, const CommandRequest *request)
{
    cl_command_queue queue = request->queue;
    join_queue(command, request);
    if (command->pending_dependency_count == 0)
        g_queue_push_tail(&process.ready_commands, command);
    schedule_run_due_commands();
    wait_note_activity();
    cl_int status = CL_SUCCESS;
    if (request->is_blocking) {
        wait_for_event(command);
        status = command->status < CL_COMPLETE ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                 : queue->has_unreported_error ? CL_OUT_OF_RESOURCES
                                               : CL_SUCCESS;
        queue->has_unreported_error = false;
    }
    if (request->event_out && status == CL_SUCCESS)
        *request->event_out = command;
    else
        object_discard(command);
    return status;
}
