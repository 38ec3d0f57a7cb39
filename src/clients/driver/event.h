/* The status of events: a change of status runs callbacks and releases dependent commands. */
#pragma once
#include "clients/driver/objects.h"

typedef void(CL_CALLBACK *EventCallback)(cl_event, cl_int, void *);

/* The event has an internal reference to itself until it ends. */
cl_event event_new(cl_context context, cl_command_type type);
/* CL_COMPLETE or an error ends `event`, which may free it. Commands that then have no dependency
 * left are appended to process.ready_commands. */
void event_set_status(cl_event event, cl_int status);
/* `notify` is called once `event` has reached the status `type`. */
void event_add_callback(cl_event event, cl_int type, EventCallback notify, void *data);
bool event_has_pending_callbacks(void);
/* Fails every user event that the host has not set. */
void event_fail_user_events(void);

static inline bool event_has_ended(cl_event event)
{
    return event->status <= CL_COMPLETE;
}
