/* Sends results to `stallcast run` as soon as they exist, so that none is lost however the host
 * ends. A forked process reports only what it does after the fork. Without `run`, nothing is sent,
 * and only the output files of the I/O channels are written. */
#pragma once
#include "clients/driver/image.h"

/* Sets process.is_active, from when on `run` knows of this process. May be called repeatedly. */
void reporting_begin_process(void);
/* Sends process.totals, and all reports that have been added since the last call. */
void reporting_flush(void);
/* Call at exit, after every session has ended. */
void reporting_end_process(void);
void reporting_reset_after_fork(void);

/* Call before the session of `image` starts a launch. */
void reporting_begin_launch(Image *image);
void reporting_add_launch(Image *image, const FinishedLaunch *launch);
/* Sends the final result of the session, and prints any failure. `context` may be NULL. */
void reporting_end_session(Image *image, cl_context context);
