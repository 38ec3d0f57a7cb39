#include "clients/driver/reporting.h"

#include <unistd.h>

#include "clients/driver/process.h"
#include "runtime/host/host_socket.h"
#include "runtime/host/host_streams.h"

/* A snapshot costs time in proportion to the launches so far, so one is taken whenever their count
 * has grown by this fraction. */
constexpr int SNAPSHOT_GROWTH_DIVISOR = 32;

struct SessionReport {
    pid_t pid; /* The process that the members below describe. */
    char *id;
    KernelTotals *kernels; /* Indexed as Design.kernels. */
    uint64_t launch_count, snapshot_launch_count;
    Result inherited_times; /* Reported by the parent of a forked process. */
    Result times;           /* As last reported, with the inherited part. */
    /* Including the parent's reports: */
    GArray *is_reported;  /* A bool for each launch. */
    size_t *stream_bytes; /* Indexed as Workload.io. */
};

static struct {
    char *id;
    GString *unsent;
    uint64_t start_ns; /* The simulated time at which this process began. */
    bool has_failed, has_ended;
    HostStreams *streams; /* Only without `run`. */
} sender = {.start_ns = START_NS};

/* Ids sort by the time of their creation. */
static char *create_id(void)
{
    static unsigned count;
    return g_strdup_printf("%020" G_GINT64_FORMAT "-%d-%010u", g_get_monotonic_time(),
                           (int)getpid(), count++);
}

static GString *get_unsent_lines(void)
{
    if (!sender.unsent)
        sender.unsent = g_string_new(NULL);
    return sender.unsent;
}

void reporting_flush(void)
{
    if (!process.options.report_socket)
        return;
    if (!sender.id)
        sender.id = create_id();
    g_autoptr(Diagnostics) diags = diag_new();
    diag_add_all(diags, process.diags);
    if (!sender.has_ended)
        diag_warn(diags, NO_LOCATION,
                  "the host ended without calling exit, so these results cover only the commands "
                  "that had finished, and no autorun kernel");
    process.totals.elapsed_ns = process.now_ns - sender.start_ns;
    render_host_process(get_unsent_lines(), sender.id, &process.totals, diags);
    g_autoptr(Diagnostics) errors = diag_new();
    bool is_sent = host_socket_send(process.options.report_socket, sender.unsent->str, errors);
    if (is_sent)
        g_string_truncate(sender.unsent, 0);
    else if (!sender.has_failed)
        process_print_errors(NULL, errors);
    sender.has_failed = !is_sent;
}

void reporting_begin_process(void)
{
    if (process.is_active)
        return;
    process.is_active = true;
    reporting_flush();
}

void reporting_end_process(void)
{
    sender.has_ended = true;
    reporting_flush();
    g_autoptr(Diagnostics) diags = diag_new();
    if (sender.streams && !host_streams_write(sender.streams, diags))
        process_print_errors(NULL, diags);
}

void reporting_reset_after_fork(void)
{
    sender.streams = NULL;
    g_clear_pointer(&sender.id, g_free);
    g_string_truncate(get_unsent_lines(), 0);
    sender.start_ns = process.now_ns;
    process.totals = (HostTotals){0};
}

/* Whether this process has used the session of `image`, and not only inherited it by a fork. */
static bool owns_session(const Image *image)
{
    return image->report && image->report->pid == getpid();
}

void reporting_begin_launch(Image *image)
{
    if (owns_session(image))
        return;
    if (!image->report)
        image->report = g_new0(SessionReport, 1);
    SessionReport inherited = *image->report;
    *image->report = (SessionReport){
        .pid = getpid(),
        .id = create_id(),
        .kernels = g_new0(KernelTotals, image->built->design->kernel_count),
        .inherited_times = inherited.times,
        .times = inherited.times,
        .is_reported =
            inherited.is_reported ? inherited.is_reported : g_array_new(false, true, sizeof(bool)),
        .stream_bytes = inherited.stream_bytes ? inherited.stream_bytes
                                               : g_new0(size_t, process.request->workload.io_count),
    };
    g_free(inherited.id);
    g_free(inherited.kernels);
}

static void add_launch(SessionReport *session, const Report *report, const FinishedLaunch *launch)
{
    if (launch->index >= session->is_reported->len)
        g_array_set_size(session->is_reported, (guint)launch->index + 1);
    if (g_array_index(session->is_reported, bool, launch->index))
        return;
    g_array_index(session->is_reported, bool, launch->index) = true;
    const KernelResult *result = &launch->result;
    if (process.options.result_path)
        render_host_launch(get_unsent_lines(), session->id, report, launch->index, result);
    if (result->kernel->kind == KERNEL_AUTORUN)
        return;
    KernelTotals *totals = &session->kernels[result->kernel - report->design->kernels];
    if (totals->launches++ == 0 || result->cycles > totals->max_cycles) {
        totals->max_cycles = result->cycles;
        totals->bottleneck = launch->result.bottleneck;
    }
    totals->cycles += result->cycles;
    totals->memory_cycles += report->result->has_ideal
                                 ? result->cycles - result->ideal_memory_cycles
                                 : result->breakdown[CAUSE_GLOBAL_MEMORY];
    render_host_kernel(get_unsent_lines(), session->id, report, result->kernel, totals);
}

static void add_times(SessionReport *session, Report report)
{
    Result own = session->times = *report.result;
    const Result *inherited = &session->inherited_times;
    own.cycles -= MIN(own.cycles, inherited->cycles);
    own.ideal_memory_cycles -= MIN(own.ideal_memory_cycles, inherited->ideal_memory_cycles);
    own.launch_overhead_ms -= inherited->launch_overhead_ms;
    report.result = &own;
    render_host_times(get_unsent_lines(), session->id, &report);
}

static void add_snapshot(Image *image)
{
    g_autoptr(Diagnostics) diags = diag_new();
    diag_add_all(diags, image->diags);
    Report report =
        image_make_report(image, device_take_result(image->device, false, diags), diags);
    render_host_program(get_unsent_lines(), image->report->id, &report);
    image->report->snapshot_launch_count = image->report->launch_count;
}

static void add_streams(const Image *image)
{
    if (!process.options.report_socket && !sender.streams)
        sender.streams = host_streams_new(process.arena, &process.request->workload);
    for (size_t i = 0; i < process.request->workload.io_count; i++) {
        const WorkloadIo *io = &process.request->workload.io[i];
        const DesignChannel *channel =
            design_find_io_channel(image->built->design, io->io_name, false);
        if (!io->output_path || !channel)
            continue;
        size_t bytes = 0, start = image->report->stream_bytes[i];
        const char *data = device_get_io_output(image->device, io->io_name, &bytes);
        host_streams_encode(get_unsent_lines(), i, &channel->type, bytes ? data + start : NULL,
                            bytes - start);
        image->report->stream_bytes[i] = bytes;
        if (sender.streams) {
            host_streams_add_line(sender.streams, sender.unsent->str);
            g_string_truncate(sender.unsent, 0);
        }
    }
}

void reporting_add_launch(Image *image, const FinishedLaunch *launch)
{
    reporting_begin_launch(image);
    add_streams(image);
    if (!process.options.report_socket)
        return;
    SessionReport *session = image->report;
    uint64_t snapshot_count = session->snapshot_launch_count;
    g_autoptr(Diagnostics) diags = diag_new();
    if (++session->launch_count > snapshot_count + snapshot_count / SNAPSHOT_GROWTH_DIVISOR)
        add_snapshot(image);
    else
        diag_warn(diags, NO_LOCATION,
                  "the status, the checks and the channel statistics cover only the first "
                  "%" G_GUINT64_FORMAT " launches",
                  snapshot_count);
    Result times = device_get_times(image->device);
    Report report = image_make_report(image, &times, diags);
    add_launch(session, &report, launch);
    add_times(session, report);
}

static void print_failure(const Report *report, cl_context context)
{
    g_autofree char *diagnosis = render_failure_text(report, false);
    g_autofree char *warnings = render_diagnostics_text(report->diags, false);
    g_autofree char *text = g_strdup_printf("stallcast: error: %s\n%s%s",
                                            report->result->failure.text, diagnosis, warnings);
    process_print_message(context, text);
}

static void report_session(Image *image, cl_context context)
{
    g_autoptr(Diagnostics) last = diag_new();
    Report report = image_make_report(image, device_take_result(image->device, true, last), last);
    if (report.result->status != RUN_OK)
        print_failure(&report, context);
    else if (diag_has_errors(last))
        process_print_errors(context, last);
    diag_add_all(image->diags, last);
    report.diags = image->diags;
    add_streams(image);
    if (!process.options.report_socket)
        return;
    render_host_program(get_unsent_lines(), image->report->id, &report);
    for (size_t i = 0; i < report.result->kernel_count; i++)
        add_launch(image->report, &report,
                   &(FinishedLaunch){.index = i, .result = report.result->kernels[i]});
    add_times(image->report, report);
    reporting_flush();
}

void reporting_end_session(Image *image, cl_context context)
{
    if (owns_session(image))
        report_session(image, context);
    SessionReport *report = g_steal_pointer(&image->report);
    if (!report)
        return;
    g_free(report->id);
    g_free(report->kernels);
    g_array_unref(report->is_reported);
    g_free(report->stream_bytes);
    g_free(report);
}
