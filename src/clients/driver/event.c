#include "clients/driver/event.h"

#include "clients/driver/lock.h"
#include "clients/driver/process.h"
#include "clients/driver/record.h"

typedef struct {
    EventCallback function;
    void *data;
    cl_event event;
    cl_int status;
} Callback;

static GQueue user_events;
static size_t callback_count;

static void event_clear(void *object)
{
    cl_event event = object;
    if (event->queue)
        object_unref(event->queue);
    object_unref(event->context);
}

cl_event event_new(cl_context context, cl_command_type type)
{
    cl_event event = object_ref(object_new(OBJECT_EVENT, sizeof *event, event_clear));
    event->context = object_ref(context);
    event->type = type;
    event->status = type == CL_COMMAND_USER ? CL_SUBMITTED : CL_QUEUED;
    event->link.data = event;
    if (type == CL_COMMAND_USER)
        g_queue_push_tail_link(&user_events, &event->link);
    return event;
}

static void call_event_callback(void *data)
{
    Callback *callback = data;
    callback->function(callback->event, callback->status, callback->data);
    LOCKED();
    object_unref(callback->event);
    g_free(callback);
}

static void defer_due_callbacks(cl_event event)
{
    for (GSList **at = &event->callbacks; *at;) {
        Callback *callback = (*at)->data;
        if (event->status > callback->status) {
            at = &(*at)->next;
            continue;
        }
        callback->status = event->status < CL_COMPLETE ? event->status : callback->status;
        *at = g_slist_delete_link(*at, *at);
        callback_count--;
        lock_defer(call_event_callback, callback);
    }
}

void event_add_callback(cl_event event, cl_int type, EventCallback notify, void *data)
{
    Callback callback = {notify, data, object_ref(event), type};
    event->callbacks = g_slist_append(event->callbacks, g_memdup2(&callback, sizeof callback));
    callback_count++;
    defer_due_callbacks(event);
}

void event_set_status(cl_event event, cl_int status)
{
    event->status = status;
    defer_due_callbacks(event);
    if (!event_has_ended(event))
        return;
    cl_command_queue queue = event->queue;
    g_queue_unlink(queue ? &queue->pending : &user_events, &event->link);
    if (queue && queue->fence == event)
        queue->fence = NULL;
    g_autoptr(GSList) dependents = g_slist_reverse(g_steal_pointer(&event->dependents));
    for (GSList *at = dependents; at; at = at->next) {
        cl_event later = at->data;
        later->has_failed_dependency |= status < CL_COMPLETE;
        record_note_dependence(event, later);
        if (--later->pending_dependency_count == 0)
            g_queue_push_tail(&process.ready_commands, later);
    }
    g_clear_pointer(&event->transfer, g_free);
    g_clear_pointer(&event->launch, g_free);
    g_clear_pointer(&event->predecessors, g_hash_table_unref);
    g_slist_free_full(g_steal_pointer(&event->retained), object_unref);
    process_note_change();
    object_unref(event);
}

bool event_has_pending_callbacks(void)
{
    return callback_count > 0;
}

void event_fail_user_events(void)
{
    while (user_events.head)
        event_set_status(user_events.head->data, CL_INVALID_OPERATION);
}
