/* The command scheduler. It starts ready commands, and is the only writer of process.now_ns.
 *
 * A transfer moves its data when it is ready, and ends after its slot on the host link. A launch
 * waits for its kernel to be idle, then for the launch overhead, and then runs in the session of
 * its program. */
#pragma once
#include "clients/driver/objects.h"

/* Starts and completes every command that is due at the current time. */
void schedule_run_due_commands(void);
/* Advances time by one step, to `until_ns` at most. Returns false on a stall: no command can
 * progress without the host. */
bool schedule_step(uint64_t until_ns);

bool schedule_has_launches(void);
/* During a stall, returns whether a launch can never finish, whatever the host does. */
bool schedule_is_deadlocked(void);
/* Returns the names of the running kernels that can return. The caller frees the text. */
char *schedule_list_blocked_kernels(void);
uint64_t schedule_get_failure_count(void);
/* During a stall, fails the running launches with a deadlock diagnosis. */
void schedule_report_deadlock(void);
/* At exit, fails the unfinished launches with a warning, and ends every session. */
void schedule_end_process(void);
/* Fails the started launches, empties the channels and restarts the autorun kernels. */
void schedule_reset_board(void);

/* Occupies the host link for `ns` with a buffer's initial data. Later launches wait for it. */
void schedule_add_upload(uint64_t ns);
/* Ends the session of `image`, and frees `image`. */
void schedule_unload_image(Image *image);
