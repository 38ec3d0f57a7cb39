/* Sets up the values of a device and of each launch on it. */
#include "exec/checker/dependence_checker.h"
#include "exec/sharing.h"
#include "model/frame_pool.h"

static void queue_clear(void *data)
{
    g_free(((ValueQueue *)data)->data);
}

static ValueQueue *queue_new(Arena *arena, const DesignChannel *channel, const RunOptions *options)
{
    const IoEnd *end = channel->io_name ? run_options_find_io_end(options, channel->io_name) : NULL;
    ValueQueue *queue = ARENA_NEW(arena, ValueQueue);
    queue->element_bytes = channel->element_bytes;
    if (end && channel->has_reader) {
        queue->data = (char *)end->input;
        queue->mask = UINT64_MAX;
        queue->written = end->input_bytes / channel->element_bytes;
        return queue;
    }
    queue->data = g_malloc0(queue->element_bytes);
    queue->keeps_values = end && end->keep_output;
    queue->drops_values = channel->io_name && !queue->keeps_values && !(end && end->loops_to);
    if (channel->io_name)
        queue->set_bits = arena_alloc(arena, queue->element_bytes, 1);
    return arena_adopt(arena, queue, queue_clear);
}

static ValueQueue **queues_new(Arena *arena, const Design *design, const RunOptions *options)
{
    ValueQueue **queues = ARENA_ARRAY(arena, ValueQueue *, design->channel_count);
    for (size_t i = 0; i < design->channel_count; i++)
        queues[i] = queue_new(arena, &design->channels[i], options);
    for (size_t i = 0; i < design->channel_count; i++) {
        const DesignChannel *input =
            run_options_find_looped_input(options, design, &design->channels[i]);
        if (input)
            queues[input - design->channels] = queues[i];
    }
    return queues;
}

static void string_free(void *string)
{
    g_string_free(string, true);
}

Executor *executor_new(Native *native, const RunOptions *options)
{
    const Design *design = native->design;
    Arena *arena = arena_new();
    Executor *executor = ARENA_NEW(arena, Executor);
    *executor = (Executor){
        .arena = arena,
        .native = native,
        .kernels = ARENA_ARRAY(arena, KernelState, design->kernel_count),
        .queues = queues_new(arena, design, options),
        .runs = arena_new_list(arena),
        .sharing = sharing_new(arena, native, options),
        .buffers = lir_new_array(arena, sizeof(MemoryExtent)),
        .buffer_indices = lir_new_table(arena),
        .free_indices = arena_new_list(arena),
        .printed = arena_adopt(arena, g_string_new(NULL), string_free),
        .diags = arena_adopt(arena, diag_new(), (GDestroyNotify)diag_free),
        .has_checker = native->check_assertions && !options->ideal_memory,
        .violations = lir_new_array(arena, sizeof(Violation)),
    };
    g_array_set_size(executor->buffers, 1);
    return executor;
}

void executor_free(Executor *executor)
{
    if (executor)
        arena_free(executor->arena);
}

static MemoryExtent bind_buffer(Executor *executor, Buffer *buffer)
{
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(executor->buffer_indices, buffer));
    if (!index) {
        GPtrArray *free = executor->free_indices;
        index = free->len ? GPOINTER_TO_UINT(g_ptr_array_steal_index_fast(free, free->len - 1))
                          : executor->buffers->len;
        g_array_set_size(executor->buffers, MAX(executor->buffers->len, index + 1));
        g_hash_table_insert(executor->buffer_indices, buffer, GUINT_TO_POINTER(index));
    }
    MemoryExtent extent = {(uintptr_t)buffer->data, buffer->bytes, buffer->address,
                           ((uint64_t)FIRST_BUFFER_RANGE + index) << SYNTHETIC_SHIFT};
    g_array_index(executor->buffers, MemoryExtent, index) = extent;
    return extent;
}

static void bind_argument(KernelRun *run, size_t index, const LaunchArg *arg)
{
    const KernelLayout *layout = run->kernel->layout;
    const KernelArg *declared = &layout->design->signature->args[index];
    if (declared->kind == ARG_VALUE) {
        memcpy(run->values + layout->value_offsets[index], arg->value, declared->type.bytes);
    } else if (declared->kind == ARG_LOCAL) {
        run->extents[index] = (MemoryExtent){.base = run->group_bytes, .bytes = arg->local_bytes};
        run->group_bytes += storage_align(arg->local_bytes);
    } else if (declared->kind != ARG_PIPE && arg->buffer) {
        run->extents[index] = bind_buffer(run->executor, arg->buffer);
    }
}

/* Returns a KernelRun in which only the members that own memory are valid. */
static KernelRun *take_run(Executor *executor, KernelState *kernel, size_t arg_count)
{
    KernelRun *run = g_steal_pointer(&kernel->retired);
    if (run) {
        memset(run->extents, 0, arg_count * sizeof *run->extents);
        g_string_truncate(run->text, 0);
        return run;
    }
    Arena *arena = executor->arena;
    run = ARENA_NEW(arena, KernelRun);
    run->values = arena_alloc(arena, kernel->layout->value_bytes, 1);
    run->extents = ARENA_ARRAY(arena, MemoryExtent, arg_count);
    run->text = arena_adopt(arena, g_string_new(NULL), string_free);
    g_ptr_array_add(executor->runs, run);
    return run;
}

EventStream *executor_launch(Executor *executor, const Launch *launch)
{
    Arena *arena = executor->arena;
    size_t index = (size_t)(launch->kernel - executor->native->design->kernels);
    KernelState *kernel = &executor->kernels[index];
    if (!kernel->layout) {
        kernel->layout = &executor->native->layouts[index];
        kernel->pools = frame_pools_new(arena, launch->kernel);
    }
    size_t arg_count = launch->kernel->signature->arg_count;
    KernelRun *run = take_run(executor, kernel, arg_count);
    *run = (KernelRun){
        .stream = {.methods = &run_methods,
                   .pools = kernel->pools,
                   .pool_count = launch->kernel->loop_count + 1},
        .executor = executor,
        .kernel = kernel,
        .dimensions = MAX(launch->dimensions, 1),
        .values = run->values,
        .extents = run->extents,
        .zero_divisor = run->zero_divisor,
        .checker = run->checker,
        .group_capacity_bytes = run->group_capacity_bytes,
        .free_groups = run->free_groups,
        .out_of_bounds_values = run->out_of_bounds_values,
        .group_bytes = kernel->layout->local_bytes,
        .text = run->text,
    };
    for (int d = 0; d < 4; d++) {
        run->global_size[d] = d < 3 ? launch->global[d] : 1;
        run->local_size[d] = d < 3 ? launch->local[d] : 1;
        run->global_offset[d] = d < 3 ? launch->offset[d] : 0;
        run->group_count[d] = run->global_size[d] / run->local_size[d];
    }
    for (size_t i = 0; i < arg_count; i++)
        bind_argument(run, i, &launch->args[i]);
    checker_begin_launch(run);
    sharing_add_run(executor->sharing, run, launch->after_earlier);
    if (run->group_bytes > run->group_capacity_bytes) {
        run->group_capacity_bytes = MAX(run->group_bytes, 2 * run->group_capacity_bytes);
        run->free_groups = NULL;
    }
    return &run->stream;
}

void executor_retire(Executor *executor, EventStream *stream)
{
    KernelRun *run = (KernelRun *)stream;
    sharing_remove_run(executor->sharing, run);
    run->kernel->retired = run;
}

void executor_remove_buffer(Executor *executor, const Buffer *buffer)
{
    void *index = NULL;
    if (!g_hash_table_steal_extended(executor->buffer_indices, buffer, NULL, &index))
        return;
    g_array_index(executor->buffers, MemoryExtent, GPOINTER_TO_UINT(index)) = (MemoryExtent){0};
    g_ptr_array_add(executor->free_indices, index);
}

void executor_clear_printed_text(Executor *executor)
{
    executor->formatted_bytes -= executor->printed->len;
    g_string_truncate(executor->printed, 0);
}

bool executor_compile(Executor *executor, Diagnostics *diags)
{
    size_t kernel_count = executor->native->design->kernel_count;
    g_autoptr(GPtrArray) layouts = g_ptr_array_new();
    for (size_t i = 0; i < kernel_count; i++)
        if (executor->kernels[i].layout)
            g_ptr_array_add(layouts, executor->kernels[i].layout);
    if (!native_compile(executor->native, (KernelLayout *const *)layouts->pdata, layouts->len,
                        diags))
        return false;
    FOR_EACH (kernel, executor->kernels, kernel_count)
        if (kernel->layout && !kernel->stacks.arena)
            stack_pool_init(&kernel->stacks, executor->arena,
                            kernel->layout->stack_bytes + kernel->layout->private_bytes);
    return true;
}

const char *executor_get_printed_text(const Executor *executor)
{
    return executor->printed->str;
}

const void *executor_get_output(const Executor *executor, uint32_t channel)
{
    return executor->queues[channel]->data;
}

uint8_t *executor_get_set_bits(const Executor *executor, uint32_t channel)
{
    const ValueQueue *queue = executor->queues[channel];
    uint8_t *set_bits = g_malloc0(queue->element_bytes);
    if (!queue->set_bits) {
        for (uint64_t i = 0; i < queue->read; i++)
            queue_accumulate_bits(queue, i, set_bits);
    } else if (queue->written > 0) {
        memcpy(set_bits, queue->set_bits, queue->element_bytes);
        queue_accumulate_bits(queue, queue->written - 1, set_bits);
    }
    return set_bits;
}

void executor_list_violations(const Executor *executor, Result *result)
{
    result->checked = executor->has_checker;
    result->violations = (const Violation *)executor->violations->data;
    result->violation_count = executor->violations->len;
}

void executor_report_warnings(const Executor *executor, Diagnostics *diags)
{
    FOR_EACH_IN_LIST (const KernelRun, run, executor->runs)
        if (run->zero_divisor)
            diag_warn(diags, run->kernel->layout->divisions[run->zero_divisor - 1],
                      DIVISION_BY_ZERO_TEXT);
    FOR_EACH (violation, (const Violation *)executor->violations->data, executor->violations->len)
        diag_warn(diags, violation->location, "%s", violation->text);
    diag_add_all(diags, executor->diags);
}
