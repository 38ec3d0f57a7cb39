/* The driver's process-wide state, and its error messages. */
#pragma once
#include "clients/driver/objects.h"
#include "render/host.h"

constexpr uint64_t START_NS = 1000; /* Hosts treat a timestamp of 0 as missing. */

typedef struct {
    Arena *arena;
    const GArray *arguments; /* Argument, from HOST_OPTIONS_VARIABLE. */
    HostOptions options;
    const SimulationRequest *request; /* From `arguments`; it has no source or launch. */
    const Board *board; /* From --board; or else the latest program's, or the default. */
    HostTotals totals;
    Diagnostics *diags;
    uint64_t now_ns;       /* Simulated time. */
    GQueue images;         /* Every live Image. */
    GQueue ready_commands; /* cl_event: dependencies have ended, but it has not started. */
    uint64_t change_count; /* Submissions and ended events; each may end a stall. */
    unsigned waiter_count; /* Host threads that are blocked in the driver. */
    bool is_active; /* This process, not only its parent, has created a context or a command. */
    bool is_exiting;
} Process;

extern Process process;

/* Parses the arguments of `container`, followed by process.arguments. */
CommandLine *process_parse_build(const Container *container, Diagnostics *diags);
/* Makes `board` process.board, unless --board was given. */
void process_adopt_board(const Board *board);
/* Increments process.change_count, and wakes the waiting threads. */
void process_note_change(void);

/* Print to standard error, and call the error callback of `context`, which may be NULL. */
void process_print_message(cl_context context, const char *text);
void process_print_errors(cl_context context, const Diagnostics *diags);
/* Prints one error, and returns `status`. */
cl_int process_fail(cl_context context, cl_int status, const char *format, ...) G_GNUC_PRINTF(3, 4);
