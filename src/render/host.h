/* The result of a host program. The driver writes reports in the host's processes, and `run`
 * merges them.
 *
 * A report is one line: a key, a space and JSON. It replaces any earlier report with that key, so
 * the reports received so far are a consistent result however the host ends. */
#pragma once
#include "render/render.h"

/* The totals of one process. */
typedef struct {
    uint64_t elapsed_ns, overhead_ns, transfer_ns;
    uint64_t transfers, bytes_to_board, bytes_from_board;
    uint64_t recorded_launches, failed_outputs;
} HostTotals;

/* The totals of all launches of one kernel. */
typedef struct {
    uint64_t launches, cycles, memory_cycles;
    uint64_t max_cycles;
    Bottleneck bottleneck; /* From the launch that took `max_cycles`. */
} KernelTotals;

/* Each function appends a report to `lines`. `id` names a process or one session of a program, and
 * results are listed in the order of their ids. */
void render_host_process(GString *lines, const char *id, const HostTotals *totals,
                         const Diagnostics *diags);
/* Reports all of `report` except its launches. A session sends this first. */
void render_host_program(GString *lines, const char *id, const Report *report);
/* Reports the times and the diagnostics of `report`. The times override those of the program. */
void render_host_times(GString *lines, const char *id, const Report *report);
void render_host_launch(GString *lines, const char *id, const Report *report, size_t index,
                        const KernelResult *launch);
void render_host_kernel(GString *lines, const char *id, const Report *report,
                        const DesignKernel *kernel, const KernelTotals *totals);

typedef struct HostRun HostRun;

HostRun *host_run_new(Arena *arena);
void host_run_add_report(HostRun *run, const char *line);
/* Merges the reports. Call it once, before the functions below. */
void host_run_finish(HostRun *run, int exit_status);

/* Whether the design failed in a way that no OpenCL call returns: an overrun, or a violation that
 * can change the output. */
bool host_run_has_silent_failure(const HostRun *run);
/* Whether the driver could not write a file of the recording. */
bool host_run_has_failed_output(const HostRun *run);
/* The caller frees each text. The summary is empty if the host never created a context. */
char *render_host_text(const HostRun *run, bool colour);
char *render_host_json(const HostRun *run);
