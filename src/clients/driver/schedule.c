#include "clients/driver/schedule.h"

#include <stdio.h>

#include "clients/driver/event.h"
#include "clients/driver/process.h"
#include "clients/driver/record.h"
#include "clients/driver/reporting.h"
#include "clients/driver/transfer.h"

constexpr int STEP_CYCLES = 1 << 16;

/* The queues contain cl_event. */
static struct {
    uint64_t link_free_ns, uploads_end_ns;
    GQueue timed;    /* Transfers, and launches in their overhead, sorted by due_ns. */
    GQueue deferred; /* Launches whose kernel is busy, or not in the loaded program. */
    GQueue claimed;  /* Launches in their overhead or running. */
    GQueue running;
    Image *loaded;
    uint64_t failure_count;
    uint64_t anchor_ns, anchor_cycle; /* When the board last left the idle state. */
} scheduler;

static uint64_t convert_to_ns(uint64_t cycles)
{
    return (uint64_t)llround((double)cycles * 1e3 / scheduler.loaded->built->clock_mhz);
}

static void set_timer(cl_event command, uint64_t due_ns)
{
    command->due_ns = due_ns;
    GList *earlier = scheduler.timed.tail;
    while (earlier && ((cl_event)earlier->data)->due_ns > due_ns)
        earlier = earlier->prev;
    g_queue_insert_after(&scheduler.timed, earlier, command);
    event_set_status(command, CL_RUNNING);
}

static void complete_command(cl_event command, uint64_t ended_ns)
{
    command->ended_ns = ended_ns;
    process.now_ns = MAX(process.now_ns, ended_ns);
    if (command->launch || command->transfer)
        reporting_flush();
    event_set_status(command, CL_COMPLETE);
}

static void note_write(cl_mem memory, size_t offset, size_t bytes)
{
    record_note_write((const char *)memory->buffer.data + offset, bytes, &scheduler.running);
    if (scheduler.loaded && scheduler.loaded->device)
        buffer_table_sync_range(device_get_buffers(scheduler.loaded->device), &memory->buffer,
                                offset, bytes);
}

static void start_transfer(cl_event command)
{
    bool uses_link =
        command->transfer->route == ROUTE_TO_BOARD || command->transfer->route == ROUTE_FROM_BOARD;
    uint64_t ns = transfer_execute(command->transfer, note_write);
    command->started_ns = uses_link ? MAX(process.now_ns, scheduler.link_free_ns) : process.now_ns;
    if (uses_link)
        scheduler.link_free_ns = command->started_ns + ns;
    set_timer(command, command->started_ns + ns);
}

void schedule_add_upload(uint64_t ns)
{
    scheduler.uploads_end_ns = scheduler.link_free_ns =
        MAX(process.now_ns, scheduler.link_free_ns) + ns;
}

/* Whether state outside global memory can pass from one launch to the next. */
static bool has_persistent_state(const Design *design)
{
    bool has_state = false;
    for (size_t i = 0; i < design->channel_count; i++)
        has_state |= !design->channels[i].io_name;
    for (size_t i = 0; i < design->kernel_count; i++)
        has_state |= design->kernels[i].kind == KERNEL_AUTORUN;
    return has_state;
}

/* Reports the session of `image`, if it has one. `context` receives failures, and may be NULL. */
static void end_session(Image *image, cl_context context)
{
    if (!image->device)
        return;
    record_end_session(image);
    reporting_end_session(image, context);
    g_clear_pointer(&image->device, device_free);
}

static void load_image(Image *image)
{
    if (scheduler.loaded == image)
        return;
    if (scheduler.loaded) {
        diag_warn(process.diags, NO_LOCATION,
                  "the host changes programs; the times leave out reconfiguring the FPGA, which "
                  "takes seconds");
        if (has_persistent_state(scheduler.loaded->built->design))
            end_session(scheduler.loaded, NULL);
    }
    if (image->device)
        buffer_table_invalidate(device_get_buffers(image->device));
    scheduler.loaded = image;
    scheduler.anchor_ns = process.now_ns;
    scheduler.anchor_cycle = image->device ? device_get_status(image->device).cycle : 0;
}

/* Intel's runtime copies a buffer through the host when a launch needs it in another memory. */
static void migrate_buffers(cl_event command)
{
    Image *image = command->image;
    if (!image->device)
        return;
    g_autoptr(Diagnostics) diags = diag_new();
    uint64_t bytes =
        buffer_table_place_launch(device_get_buffers(image->device), command->launch, diags);
    if (!diag_has_errors(diags))
        diag_add_all(image->diags, diags);
    if (bytes > 0)
        schedule_add_upload(transfer_count_migration(bytes));
}

static bool try_claim_kernel(cl_event command)
{
    for (GList *at = scheduler.claimed.head; at; at = at->next) {
        cl_event other = at->data;
        if (other->image != command->image || other->launch->kernel == command->launch->kernel)
            return false;
    }
    Image *image = command->image;
    g_assert(image);
    load_image(image);
    migrate_buffers(command);
    g_queue_push_tail(&scheduler.claimed, command);
    uint64_t overhead_ns = (uint64_t)llround(image->built->board->launch_overhead_ms * 1e6);
    process.totals.overhead_ns += overhead_ns;
    command->started_ns = MAX(process.now_ns, scheduler.uploads_end_ns);
    set_timer(command, command->started_ns + overhead_ns);
    return true;
}

/* Grants the idle `kernel` to its next deferred launch, or the board to another program. */
static void grant_next_launch(const DesignKernel *kernel)
{
    for (GList *at = scheduler.deferred.head, *next; at; at = next) {
        next = at->next;
        cl_event command = at->data;
        if (!try_claim_kernel(command))
            continue;
        g_queue_delete_link(&scheduler.deferred, at);
        if (command->launch->kernel == kernel)
            return;
    }
}

static void print_kernel_output(Device *device)
{
    g_autofree char *printed = device_take_printed(device);
    if (printed) {
        fputs(printed, stdout);
        fflush(stdout);
    }
}

/* Ends the loaded program's session, and with it every launch that has started. */
static void end_launches(cl_int status)
{
    cl_event first = scheduler.claimed.head->data;
    if (scheduler.loaded->device)
        print_kernel_output(scheduler.loaded->device);
    end_session(scheduler.loaded, first->context);
    g_queue_clear(&scheduler.running);
    scheduler.failure_count += status != CL_COMPLETE;
    for (cl_event command; (command = g_queue_pop_head(&scheduler.claimed));) {
        g_queue_remove(&scheduler.timed, command);
        command->queue->has_unreported_error |= status != CL_COMPLETE;
        command->ended_ns = process.now_ns;
        event_set_status(command, status);
    }
    grant_next_launch(NULL);
}

static uint64_t count_cycles_until(uint64_t ns)
{
    double cycles =
        ceil((double)(ns - scheduler.anchor_ns) * scheduler.loaded->built->clock_mhz / 1e3);
    double passed =
        (double)(device_get_status(scheduler.loaded->device).cycle - scheduler.anchor_cycle);
    return (uint64_t)CLAMP(cycles - passed, 1, 1e18);
}

static void start_kernel(cl_event command)
{
    Image *image = command->image;
    g_autoptr(Diagnostics) diags = diag_new();
    if (!image->device)
        image->device = simulation_open_host_device(image->simulation, diags);
    else if (scheduler.running.length == 0)
        device_pass_time(image->device, count_cycles_until(process.now_ns));
    Device *device = image->device;
    if (device)
        reporting_begin_launch(image);
    bool started = device && device_start(device, command->launch, command, diags);
    diag_add_all(image->diags, diags);
    if (!started) {
        process_print_errors(command->context, diags);
        end_launches(CL_OUT_OF_RESOURCES);
        return;
    }
    record_launch(command, &scheduler.running);
    if (scheduler.running.length == 0) {
        scheduler.anchor_ns = process.now_ns;
        scheduler.anchor_cycle = device_get_status(device).cycle;
    }
    g_queue_push_tail(&scheduler.running, command);
}

static void start_command(cl_event command)
{
    command->submitted_ns = command->started_ns = process.now_ns;
    if (command->has_failed_dependency) {
        event_set_status(command, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        return;
    }
    event_set_status(command, CL_SUBMITTED);
    if (command->transfer)
        start_transfer(command);
    else if (!command->launch)
        complete_command(command, process.now_ns);
    else if (!try_claim_kernel(command))
        g_queue_push_tail(&scheduler.deferred, command);
}

static uint64_t get_next_due_ns(void)
{
    return scheduler.timed.head ? ((cl_event)scheduler.timed.head->data)->due_ns : UINT64_MAX;
}

void schedule_run_due_commands(void)
{
    while (process.ready_commands.head || get_next_due_ns() <= process.now_ns) {
        if (process.ready_commands.head) {
            start_command(g_queue_pop_head(&process.ready_commands));
            continue;
        }
        cl_event command = g_queue_pop_head(&scheduler.timed);
        if (command->launch)
            start_kernel(command);
        else
            complete_command(command, command->due_ns);
    }
}

static bool complete_finished_launches(void)
{
    bool any = false;
    FinishedLaunch finished;
    for (cl_event command; scheduler.running.head &&
                           (command = device_take_finished(scheduler.loaded->device, &finished,
                                                           scheduler.loaded->diags));) {
        const DesignKernel *kernel = command->launch->kernel;
        g_queue_remove(&scheduler.running, command);
        g_queue_remove(&scheduler.claimed, command);
        record_finished_launch(command, &scheduler.running);
        reporting_add_launch(scheduler.loaded, &finished);
        complete_command(command, command->due_ns + convert_to_ns(finished.result.cycles));
        grant_next_launch(kernel);
        any = true;
    }
    return any;
}

static bool are_all_launches_endless(void)
{
    for (GList *at = scheduler.running.head; at; at = at->next)
        if (!((cl_event)at->data)->launch->kernel->never_returns)
            return false;
    return true;
}

static bool step_kernels(uint64_t until_ns)
{
    Device *device = scheduler.loaded->device;
    BackendState outcome = device_advance(device, MIN(count_cycles_until(until_ns), STEP_CYCLES),
                                          scheduler.loaded->diags);
    if ((outcome == BACKEND_STALLED || outcome == BACKEND_DEADLOCKED) && scheduler.timed.head)
        device_pass_time(device, count_cycles_until(until_ns));
    process.now_ns =
        MAX(process.now_ns, scheduler.anchor_ns + convert_to_ns(device_get_status(device).cycle -
                                                                scheduler.anchor_cycle));
    print_kernel_output(device);
    if (outcome == BACKEND_FAILED) {
        end_launches(CL_OUT_OF_RESOURCES);
        return true;
    }
    if (complete_finished_launches() || outcome == BACKEND_RUNNING || scheduler.timed.head)
        return true;
    cl_event waiting = g_queue_peek_head(&scheduler.deferred);
    if (!are_all_launches_endless() || !waiting || waiting->image == scheduler.loaded)
        return false;
    end_launches(CL_COMPLETE);
    return true;
}

bool schedule_step(uint64_t until_ns)
{
    until_ns = MIN(until_ns, get_next_due_ns());
    bool moved = scheduler.running.head ? step_kernels(until_ns) : false;
    if (!moved && scheduler.timed.head) {
        process.now_ns = MAX(process.now_ns, until_ns);
        moved = true;
    }
    schedule_run_due_commands();
    return moved;
}

bool schedule_has_launches(void)
{
    return scheduler.running.head;
}

bool schedule_is_deadlocked(void)
{
    return !are_all_launches_endless() && device_is_deadlocked(scheduler.loaded->device);
}

char *schedule_list_blocked_kernels(void)
{
    GString *names = g_string_new(NULL);
    for (GList *at = scheduler.running.head; at; at = at->next) {
        const DesignKernel *kernel = ((cl_event)at->data)->launch->kernel;
        if (!kernel->never_returns)
            g_string_append_printf(names, "%s`%s`", names->len ? ", " : "",
                                   kernel->signature->name);
    }
    return g_string_free(names, false);
}

uint64_t schedule_get_failure_count(void)
{
    return scheduler.failure_count;
}

void schedule_report_deadlock(void)
{
    device_fail_stalled_run(scheduler.loaded->device);
    end_launches(CL_OUT_OF_RESOURCES);
    schedule_run_due_commands();
}

static void warn_of_unfinished_launches(const char *cause)
{
    for (GList *at = scheduler.claimed.head; at; at = at->next) {
        const DesignKernel *kernel = ((cl_event)at->data)->launch->kernel;
        if (!kernel->never_returns)
            diag_warn(process.diags, NO_LOCATION,
                      "the host %s without waiting for `%s`, so its time is incomplete", cause,
                      kernel->signature->name);
    }
}

void schedule_end_process(void)
{
    warn_of_unfinished_launches("exited");
    if (scheduler.claimed.head)
        end_launches(CL_OUT_OF_RESOURCES);
    for (GList *at = process.images.head; at; at = at->next)
        end_session(at->data, NULL);
}

void schedule_reset_board(void)
{
    warn_of_unfinished_launches("reset the kernels");
    if (scheduler.claimed.head)
        end_launches(CL_OUT_OF_RESOURCES);
    else if (scheduler.loaded)
        end_session(scheduler.loaded, NULL);
    schedule_run_due_commands();
}

void schedule_unload_image(Image *image)
{
    if (scheduler.loaded == image)
        scheduler.loaded = NULL;
    if (!process.is_exiting)
        end_session(image, NULL);
    image_free(image);
}
