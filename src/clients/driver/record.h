/* `run --record`: writes launches as @FILEs that keep their order and the buffers that they share.
 *
 * Each launch goes into two files: that of its group, which are the launches that overlap or pass
 * data through channels, and that of its session. Without --record, these calls do nothing. */
#pragma once
#include "clients/driver/image.h"

/* A new `command` is ordered after every launch that has finished. */
void record_note_command(cl_event command);
/* `event` has ended, and `dependent` depended on it. */
void record_note_dependence(cl_event event, cl_event dependent);

/* `running` contains the cl_event of each other launch that is running. */
void record_launch(cl_event command, const GQueue *running);
void record_finished_launch(cl_event command, const GQueue *running);
void record_end_session(const Image *image);

/* The host has changed `bytes` bytes at `start`. */
void record_note_write(const void *start, size_t bytes, const GQueue *running);
/* The host copies `bytes` bytes from `start` to another buffer. */
void record_note_copy(const void *start, size_t bytes);
/* `memory` is about to be freed. */
void record_forget_buffer(cl_mem memory);
void record_reset_after_fork(void);
