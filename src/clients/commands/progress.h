/* Progress of a long run on Call.error_stream. A terminal gets one line that is rewritten; a log
 * gets a line at intervals. The `context` of each callback is a Progress. */
#pragma once
#include "clients/commands/call.h"

typedef struct {
    FILE *stream; /* NULL shows nothing. */
    int64_t start_us, due_us;
    bool is_terminal, is_shown;
    const char *stage; /* The current stage of a job that has several; or NULL. */
} Progress;

Progress progress_start(const Call *call);
/* The callback for RunOptions.progress. */
bool progress_show(void *context, uint64_t cycles, double fraction);
/* Restarts the elapsed time. The caller keeps `stage`. */
void progress_start_stage(void *context, const char *stage);
void progress_show_rows(void *context, size_t done, size_t count);
void progress_show_designs(void *context, size_t done, size_t count);
void progress_end(const Progress *progress);
