/* The reports that the driver sends. host_json.c merges them in the order of their keys, in which
 * a session's launches, kernel totals and times come before its program. */
#include "render/host_run.h"
#include "render/json_values.h"
#include "render/terms.h"

typedef enum {
    PART_LAUNCH,
    PART_KERNEL,
    PART_TIMES,
    PART_PROGRAM,
    PART_PROCESS,
} ReportPart;

/* Takes ownership of `root`. */
static void append_report(GString *lines, const char *id, ReportPart part, size_t index,
                          json_t *root)
{
    char *dump = json_dumps(root, JSON_COMPACT);
    g_string_append_printf(lines, "%s/%d/%020zu %s\n", id, part, index, dump);
    free(dump);
    json_decref(root);
}

json_t *host_totals_to_json(const HostTotals *totals)
{
    json_t *host = json_object();
    set_real(host, "elapsed_ms", (double)totals->elapsed_ns / 1e6);
    set_real(host, "launch_overhead_ms", (double)totals->overhead_ns / 1e6);
    set_real(host, "transfer_ms", (double)totals->transfer_ns / 1e6);
    set_count(host, "transfers", totals->transfers);
    set_count(host, "bytes_to_board", totals->bytes_to_board);
    set_count(host, "bytes_from_board", totals->bytes_from_board);
    set_count(host, "recorded_launches", totals->recorded_launches);
    set_count(host, "failed_outputs", totals->failed_outputs);
    return host;
}

void render_host_process(GString *lines, const char *id, const HostTotals *totals,
                         const Diagnostics *diags)
{
    json_t *root = json_pack("{so}", "host", host_totals_to_json(totals));
    add_diagnostics(root, diags);
    append_report(lines, id, PART_PROCESS, 0, root);
}

void render_host_program(GString *lines, const char *id, const Report *report)
{
    Result result = *report->result;
    result.kernel_count = 0;
    Report without_launches = *report;
    without_launches.result = &result;
    append_report(lines, id, PART_PROGRAM, 0,
                  json_pack("{so}", "program", report_make_json(&without_launches)));
}

void render_host_times(GString *lines, const char *id, const Report *report)
{
    json_t *root = json_object();
    report_json_add_times(add_object(root, "times"), report);
    add_diagnostics(root, report->diags);
    append_report(lines, id, PART_TIMES, 0, root);
}

void render_host_launch(GString *lines, const char *id, const Report *report, size_t index,
                        const KernelResult *launch)
{
    append_report(lines, id, PART_LAUNCH, index,
                  json_pack("{so}", "launch", report_make_kernel_json(report, launch)));
}

void render_host_kernel(GString *lines, const char *id, const Report *report,
                        const DesignKernel *kernel, const KernelTotals *totals)
{
    json_t *root = json_object(), *row = add_object(root, "summary");
    set_text(row, "name", kernel->signature->name);
    set_count(row, "launches", totals->launches);
    set_count(row, "cycles", totals->cycles);
    set_real(row, "time_ms", report_cycles_to_ms(report, totals->cycles));
    set_real(row, "memory_ms", report_cycles_to_ms(report, totals->memory_cycles));
    const Bottleneck *bottleneck = &totals->bottleneck;
    json_t *cause = add_object(row, "bottleneck");
    set_text(cause, "kind", get_cause_keyword(bottleneck->kind));
    set_file_line(cause, bottleneck->location);
    set_text(cause, "text", bottleneck->text ? bottleneck->text : "");
    append_report(lines, id, PART_KERNEL, (size_t)(kernel - report->design->kernels), root);
}
