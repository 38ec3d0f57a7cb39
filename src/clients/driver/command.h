/* Submission of commands, and the dependencies that their queues and wait lists give them. */
#pragma once
#include "clients/driver/objects.h"

/* The parameters that all clEnqueue calls have in common. */
typedef struct {
    cl_command_queue queue;
    cl_command_type type;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event_out;
    bool is_blocking;
} CommandRequest;

cl_int command_check_request(const CommandRequest *request);
/* The caller sets the command's transfer or launch, if any, and then submits it. */
cl_event command_new(const CommandRequest *request);
/* Keeps `object` alive until `command` ends. */
void command_retain_object(cl_event command, void *object);
cl_int command_submit(cl_event command, const CommandRequest *request);
