/* Blocking and polling, during which simulated time advances. Each wait may release the lock, so
 * the caller needs an internal reference to `event`. */
#pragma once
#include "clients/driver/objects.h"

/* Returns when `event` has ended. A deadlock ends it with an error. */
void wait_for_event(cl_event event);
/* Returns when `event` has ended, or no command can progress without the host. */
void wait_until_stalled(cl_event event);
/* Advances time for one status query, with exponential backoff. */
void wait_for_poll(cl_event event);
/* Starts a thread that advances time while the host waits only for callbacks. */
void wait_start_background_thread(void);

/* Notes that the host has enqueued a command or set an event. */
void wait_note_activity(void);
/* Forgets the other threads, which the child of a fork does not have. */
void wait_reset_after_fork(void);
