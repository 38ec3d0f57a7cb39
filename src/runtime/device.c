#include "runtime/device.h"

#include <stdatomic.h>

#include "runtime/io.h"
#include "runtime/program_stages.h"
#include "runtime/range.h"

/* From this many cycles in one device_advance, a thread for the twin is worth its cost. */
constexpr uint64_t MIN_PARALLEL_CYCLES = 1 << 15;

/* One execution of a design: an executor that computes values, and a back end that times them. A
 * device has one instance for the real memory, and optionally one for an ideal memory. */
typedef struct {
    const Program *program;
    const Design *design;
    RunOptions options;
    Executor *executor;
    Backend *backend;
    GPtrArray *streams; /* By launch index. */
} Instance;

typedef struct {
    size_t index; /* The same in both instances. */
    void *tag;
} RunningLaunch;

struct Device {
    Instance *real;
    Instance *ideal; /* NULL if there is no twin, or it was dropped. */
    BufferTable buffers;

    /* For a batch. */
    bool uses_global_memory;
    atomic_bool is_twin_cancelled;

    /* For a host. The twin starts each launch when `real` does, and finishes it no later. */
    GArray *running; /* Elements are RunningLaunch. */
    BackendState state;
    uint64_t phase_count;       /* Launches that started on an idle board. */
    uint64_t last_start_cycle;  /* Start of the latest launch. */
    uint64_t twin_cycle_budget; /* The argument of advance_twin. */
};

static bool check_runnable(const Instance *instance, const Launch *launch, Diagnostics *diags)
{
    const Program *program = instance->program;
    const DesignKernel *kernel = launch->kernel;
    const HwKernel *hw = &program->hw->kernels[kernel - instance->design->kernels];
    bool calls_library = false;
    for (size_t i = 0; i < hw->op_count; i++)
        calls_library |= hw->ops[i].kind == HW_LIBRARY;
    uint64_t local_bytes = 0;
    for (size_t i = 0; launch->args && i < kernel->signature->arg_count; i++)
        if (kernel->signature->args[i].kind == ARG_LOCAL)
            local_bytes += MIN(launch->args[i].local_bytes, UINT64_C(1) << 48);
    return (!calls_library || frontend_check_libraries(program->front, DIAG_ERROR, diags)) &&
           native_check_memory(program->native, kernel, local_bytes, diags);
}

/* `launch` has resolved sizes and placed buffers. */
static bool instance_submit(Instance *instance, const Launch *launch, Diagnostics *diags)
{
    if (!check_runnable(instance, launch, diags))
        return false;
    EventStream *stream = executor_launch(instance->executor, launch);
    bool is_autorun = launch->kernel->kind == KERNEL_AUTORUN;
    /* A batch compiles all its kernels at once, in device_run. */
    if (instance->options.has_host && !is_autorun && !executor_compile(instance->executor, diags))
        return false;
    if (!is_autorun)
        g_ptr_array_add(instance->streams, stream);
    instance->backend->ops->submit(instance->backend, launch, stream);
    return true;
}

static void instance_free(Instance *instance)
{
    backend_free(instance->backend);
    executor_free(instance->executor);
    g_ptr_array_unref(instance->streams);
    g_free(instance);
}

/* Starts the autorun kernels. Returns NULL after adding an error. */
static Instance *instance_new(const Program *program, const Design *design,
                              const RunOptions *options, Diagnostics *diags)
{
    Instance *instance = g_new(Instance, 1);
    *instance = (Instance){program, design, *options, .streams = g_ptr_array_new()};
    instance->executor = executor_new(program->native, options);
    instance->backend = pipeline_backend.create(design, program->board, options);
    for (size_t i = 0; instance && i < design->kernel_count; i++) {
        Launch launch = {.kernel = &design->kernels[i], .global = {1, 1, 1}, .local = {1, 1, 1}};
        if (launch.kernel->kind == KERNEL_AUTORUN && !instance_submit(instance, &launch, diags))
            g_clear_pointer(&instance, instance_free);
    }
    return instance;
}

/* Adds what only the executor knows to a `result` of the back end. */
static void instance_complete_result(const Instance *instance, Result *result, Diagnostics *diags)
{
    executor_list_violations(instance->executor, result);
    executor_report_warnings(instance->executor, diags);
    io_complete_result(result, instance->executor, &instance->options, diags);
}

Device *device_new(Program *program, const RunOptions *options, Diagnostics *diags)
{
    return device_new_with_design(program, &program->synthesis->design, options, diags);
}

Device *device_new_with_design(Program *program, const Design *design, const RunOptions *options,
                               Diagnostics *diags)
{
    if (!io_check(design, program->board, options, diags))
        return NULL;
    Instance *real = instance_new(program, design, options, diags);
    if (!real)
        return NULL;
    Device *device = g_new0(Device, 1);
    device->real = real;
    device->buffers = buffer_table_make(program->board, design, options->has_host);
    device->running = g_array_new(false, false, sizeof(RunningLaunch));
    return device;
}

void device_free(Device *device)
{
    if (!device)
        return;
    instance_free(device->real);
    g_clear_pointer(&device->ideal, instance_free);
    buffer_table_clear(&device->buffers);
    g_array_unref(device->running);
    g_free(device);
}

static bool is_twin_active(void *context, uint64_t, double)
{
    Device *device = context;
    return !device->is_twin_cancelled;
}

bool device_add_ideal_twin(Device *device, const RunOptions *options, Diagnostics *diags)
{
    RunOptions ideal = *options;
    ideal.ideal_memory = device->buffers.keeps_copies = true;
    ideal.progress = is_twin_active;
    ideal.progress_context = device;
    device->ideal = instance_new(device->real->program, device->real->design, &ideal, diags);
    return device->ideal;
}

/* Warns with `reason` unless it is NULL. */
static void drop_twin(Device *device, const char *reason, Diagnostics *diags)
{
    if (reason && device->ideal)
        diag_warn(diags, NO_LOCATION, "the time with an ideal memory is unknown: %s", reason);
    g_clear_pointer(&device->ideal, instance_free);
    device->buffers.keeps_copies = false;
}

/* Replaces the client's buffers in the arguments of both instances. */
static bool place_arguments(Device *device, const KernelSignature *signature, LaunchArg *real,
                            LaunchArg *ideal, Diagnostics *diags)
{
    for (size_t i = 0; i < signature->arg_count; i++) {
        if (!real[i].buffer)
            continue;
        DeviceBuffer *placed =
            buffer_table_place(&device->buffers, &signature->args[i], real[i].buffer, diags);
        if (!placed)
            return false;
        if (!placed->ideal.data)
            drop_twin(device, "out of memory for a second copy of the buffers", diags);
        real[i].buffer = &placed->real;
        ideal[i].buffer = &placed->ideal;
    }
    return true;
}

bool device_submit(Device *device, const Launch *launch, Diagnostics *diags)
{
    const KernelSignature *signature = launch->kernel->signature;
    if (launch->kernel->kind == KERNEL_AUTORUN)
        return diag_fail(diags, signature->location,
                         "`%s` is an autorun kernel, which starts by itself and cannot be launched",
                         signature->name);
    size_t argument_bytes = signature->arg_count * sizeof(LaunchArg);
    g_autofree LaunchArg *real = g_memdup2(launch->args, argument_bytes);
    g_autofree LaunchArg *ideal = g_memdup2(launch->args, argument_bytes);
    Launch resolved = *launch;
    resolved.args = real;
    if (!range_resolve(&resolved, diags) ||
        !place_arguments(device, signature, real, ideal, diags) ||
        !instance_submit(device->real, &resolved, diags))
        return false;
    device->uses_global_memory |= kernel_uses_global_memory(launch->kernel);
    resolved.args = ideal;
    if (device->ideal && !instance_submit(device->ideal, &resolved, diags))
        drop_twin(device, "a launch could not start", diags);
    return true;
}

/* Fills the ideal-memory fields of `result`. `ideal` may be NULL, or `result` itself. */
static void merge_ideal_result(Result *result, const Result *ideal, Diagnostics *diags)
{
    if (!ideal || (ideal->status != RUN_OK && ideal->status != RUN_OVERRUN)) {
        diag_warn(diags, ideal ? ideal->failure.location : NO_LOCATION,
                  "with an ideal memory the design does not finish, so it depends on timing%s%s",
                  ideal ? ": " : "", ideal ? ideal->failure.text : "");
        return;
    }
    g_assert(ideal->kernel_count == result->kernel_count);
    result->has_ideal = true;
    /* A real memory can respond sooner than scheduled, and then it has cost nothing. */
    result->ideal_memory_cycles = MIN(ideal->cycles, result->cycles);
    /* Work-items may stall on memory while something downstream limits the throughput. */
    uint64_t memory_cycles = result->cycles - result->ideal_memory_cycles;
    if (result->bottleneck.kind == CAUSE_GLOBAL_MEMORY && ideal->bottleneck.kind != CAUSE_COMPUTE &&
        memory_cycles * 100 < result->cycles * BOTTLENECK_PCT)
        result->bottleneck = ideal->bottleneck;
    for (size_t i = 0; i < result->kernel_count; i++)
        result->kernels[i].ideal_memory_cycles =
            MIN(ideal->kernels[i].cycles, result->kernels[i].cycles);
}

static Result *run_instance(const Instance *instance, Diagnostics *diags)
{
    return executor_compile(instance->executor, diags) ? backend_run(instance->backend, diags)
                                                       : NULL;
}

static void *run_twin(void *twin)
{
    g_autoptr(Diagnostics) ignored = diag_new(); /* The real run adds the same ones. */
    return run_instance(twin, ignored);
}

Result *device_run(Device *device, Diagnostics *diags)
{
    /* Without global memory accesses, the real run is its own ideal run. */
    GThread *thread = device->ideal && device->uses_global_memory
                          ? g_thread_new("ideal", run_twin, device->ideal)
                          : NULL;
    Result *result = run_instance(device->real, diags);
    if (result) {
        result->printed = executor_get_printed_text(device->real->executor);
        instance_complete_result(device->real, result, diags);
    }
    bool is_finished = result && result->status == RUN_OK;
    device->is_twin_cancelled = !is_finished;
    const Result *ideal = thread ? g_thread_join(thread) : result;
    if (is_finished && device->ideal)
        merge_ideal_result(result, ideal, diags);
    return result;
}

const void *device_get_io_output(const Device *device, const char *io_name, size_t *bytes)
{
    const Instance *real = device->real;
    const DesignChannel *channel = design_find_io_channel(real->design, io_name, false);
    uint32_t index = (uint32_t)(channel - real->design->channels);
    *bytes =
        real->backend->ops->count_channel_writes(real->backend, index) * channel->element_bytes;
    return executor_get_output(real->executor, index);
}

bool device_start(Device *device, const Launch *launch, void *tag, Diagnostics *diags)
{
    Launch next = *launch;
    next.after_earlier = device->running->len == 0;
    if (!device_submit(device, &next, diags))
        return false;
    RunningLaunch running = {device->real->streams->len - 1, tag};
    g_array_append_val(device->running, running);
    device->state = BACKEND_RUNNING;
    device->phase_count += next.after_earlier;
    device->last_start_cycle = device_get_status(device).cycle;
    return true;
}

static const KernelResult *get_launch_result(const Instance *instance, size_t index)
{
    return instance->backend->ops->get_launch_result(instance->backend, index);
}

static BackendStatus get_status(const Instance *instance)
{
    return instance->backend->ops->get_status(instance->backend);
}

static BackendState step_twin(const Device *device, uint64_t max_cycles)
{
    g_autoptr(Diagnostics) ignored = diag_new();
    return device->ideal->backend->ops->advance(device->ideal->backend, max_cycles, ignored);
}

static bool is_twin_busy(const Device *device)
{
    for (guint i = 0; device->ideal && i < device->running->len; i++)
        if (!get_launch_result(device->ideal,
                               g_array_index(device->running, RunningLaunch, i).index))
            return true;
    return false;
}

static void *advance_twin(void *context)
{
    const Device *device = context;
    uint64_t cycle = get_status(device->ideal).cycle, end = cycle + device->twin_cycle_budget;
    while (cycle < end && is_twin_busy(device) && step_twin(device, end - cycle) == BACKEND_RUNNING)
        cycle = get_status(device->ideal).cycle;
    return NULL;
}

BackendState device_advance(Device *device, uint64_t max_cycles, Diagnostics *diags)
{
    uint64_t start = device_get_status(device).cycle;
    bool has_twin_work = is_twin_busy(device);
    bool is_parallel =
        has_twin_work && MIN(max_cycles, start - device->last_start_cycle) >= MIN_PARALLEL_CYCLES;
    device->twin_cycle_budget = max_cycles;
    GThread *thread = is_parallel ? g_thread_try_new("ideal", advance_twin, device, NULL) : NULL;
    device->state = device->real->backend->ops->advance(device->real->backend, max_cycles, diags);
    if (thread) {
        g_thread_join(thread);
    } else if (has_twin_work) {
        device->twin_cycle_budget = device_get_status(device).cycle - start;
        advance_twin(device);
    }
    return device->state;
}

void device_pass_time(Device *device, uint64_t cycles)
{
    device->real->backend->ops->pass_time(device->real->backend, cycles);
    BackendState state = is_twin_busy(device) ? step_twin(device, cycles) : BACKEND_RUNNING;
    bool is_twin_stalled = state == BACKEND_STALLED || state == BACKEND_DEADLOCKED;
    if (device->ideal && (is_twin_stalled || device->running->len == 0))
        device->ideal->backend->ops->pass_time(device->ideal->backend, cycles);
}

void device_fail_stalled_run(Device *device)
{
    device->real->backend->ops->fail_stalled_run(device->real->backend);
}

BackendStatus device_get_status(const Device *device)
{
    return get_status(device->real);
}

bool device_is_deadlocked(const Device *device)
{
    return device->state == BACKEND_DEADLOCKED;
}

/* Runs the twin to the end of `launch`, and fills in its ideal-memory cycles. */
static void finish_twin_launch(Device *device, FinishedLaunch *launch, Diagnostics *diags)
{
    const Instance *twin = device->ideal;
    BackendState state = BACKEND_RUNNING;
    while (state == BACKEND_RUNNING && !get_launch_result(twin, launch->index))
        state = step_twin(device, MIN_PARALLEL_CYCLES);
    const KernelResult *ideal = get_launch_result(twin, launch->index);
    if (state == BACKEND_FAILED || !ideal) {
        drop_twin(device, "the design then does not finish, so it depends on timing", diags);
        return;
    }
    launch->result.ideal_memory_cycles = MIN(ideal->cycles, launch->result.cycles);
    executor_retire(twin->executor, twin->streams->pdata[launch->index]);
    executor_clear_printed_text(twin->executor);
}

void *device_take_finished(Device *device, FinishedLaunch *launch, Diagnostics *diags)
{
    for (guint i = 0; i < device->running->len; i++) {
        RunningLaunch running = g_array_index(device->running, RunningLaunch, i);
        const KernelResult *result = get_launch_result(device->real, running.index);
        if (!result)
            continue;
        *launch = (FinishedLaunch){running.index, *result};
        executor_retire(device->real->executor, device->real->streams->pdata[running.index]);
        if (device->ideal)
            finish_twin_launch(device, launch, diags);
        g_array_remove_index(device->running, i);
        return running.tag;
    }
    return NULL;
}

char *device_take_printed(Device *device)
{
    Executor *executor = device->real->executor;
    const char *text = executor_get_printed_text(executor);
    char *printed = *text ? g_strdup(text) : NULL;
    executor_clear_printed_text(executor);
    return printed;
}

Result device_get_times(const Device *device)
{
    uint64_t cycles = device_get_status(device).end_cycle;
    return (Result){
        .clock_mhz = device->real->options.clock_mhz,
        .cycles = cycles,
        .launch_overhead_ms =
            device->real->program->board->launch_overhead_ms * (double)device->phase_count,
        .has_ideal = device->ideal,
        .ideal_memory_cycles = device->ideal ? MIN(get_status(device->ideal).end_cycle, cycles) : 0,
    };
}

const Result *device_take_result(Device *device, bool is_final, Diagnostics *diags)
{
    Backend *backend = device->real->backend;
    Result *result = backend->ops->take_result(backend, is_final, diags);
    instance_complete_result(device->real, result, diags);
    program_add_board_assumptions(device->real->program, diags);
    if (is_final && device->ideal && result->status == RUN_OK) {
        g_autoptr(Diagnostics) ignored = diag_new();
        backend = device->ideal->backend;
        merge_ideal_result(result, backend->ops->take_result(backend, true, ignored), diags);
    }
    return result;
}

BufferTable *device_get_buffers(Device *device)
{
    return &device->buffers;
}

void device_forget_buffer(Device *device, const Buffer *buffer)
{
    const DeviceBuffer *placed = g_hash_table_lookup(device->buffers.entries, buffer);
    if (!placed)
        return;
    executor_remove_buffer(device->real->executor, &placed->real);
    if (device->ideal)
        executor_remove_buffer(device->ideal->executor, &placed->ideal);
    buffer_table_remove(&device->buffers, buffer);
}
