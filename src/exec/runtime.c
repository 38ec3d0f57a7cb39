/* The functions that native code calls. */
#include "exec/runtime.h"

#include "exec/checker/dependence_checker.h"
#include "exec/sharing.h"
#include "model/frame_pool.h"

static const uint64_t MAX_PRINTED_BYTES = UINT64_C(64) << 20;
static const uint64_t MAX_QUEUE_BYTES = UINT64_C(4) << 30;

static uint64_t grow_pool(Worker *worker, FramePool *pool)
{
    return (uintptr_t)frame_pool_grow(pool, worker->run->executor->arena);
}

static uint64_t pause_worker(Worker *worker)
{
    worker_suspend(worker, WORKER_PAUSED);
    return 0;
}

static uint64_t wait_at_barrier(Worker *worker)
{
    worker_suspend(worker, WORKER_AT_BARRIER);
    return 0;
}

static char *get_element(const ValueQueue *queue, uint64_t element)
{
    return queue->data + (element & queue->mask) * queue->element_bytes;
}

static uint64_t read_value(Worker *worker, uint64_t channel)
{
    ValueQueue *queue = worker->run->executor->queues[channel];
    if (queue->read == queue->written) {
        worker->awaited = queue;
        worker_suspend(worker, WORKER_AWAITING);
    }
    return (uintptr_t)get_element(queue, queue->read++);
}

static uint64_t get_oldest_index(const ValueQueue *queue)
{
    return queue->keeps_values ? 0 : queue->read;
}

void queue_accumulate_bits(const ValueQueue *queue, uint64_t element, uint8_t *set_bits)
{
    const uint8_t *bytes = (const uint8_t *)get_element(queue, element);
    uint64_t count = queue->element_bytes, i = 0;
    for (uint64_t sum, term; i + sizeof sum <= count; i += sizeof sum) {
        memcpy(&sum, set_bits + i, sizeof sum);
        memcpy(&term, bytes + i, sizeof sum);
        sum |= term;
        memcpy(set_bits + i, &sum, sizeof sum);
    }
    for (; i < count; i++)
        set_bits[i] |= bytes[i];
}

static bool grow_queue(ValueQueue *queue)
{
    ValueQueue grown = *queue;
    grown.mask = queue->mask * 2 + 1;
    uint64_t bytes = (grown.mask + 1) * queue->element_bytes;
    grown.data = bytes <= MAX_QUEUE_BYTES ? g_try_malloc0(bytes) : NULL;
    if (!grown.data)
        return false;
    for (uint64_t i = get_oldest_index(queue); i < queue->written; i++)
        memcpy(get_element(&grown, i), get_element(queue, i), queue->element_bytes);
    g_free(queue->data);
    *queue = grown;
    return true;
}

static void fail_full_queue(Worker *worker, uint64_t channel)
{
    Executor *executor = worker->run->executor;
    const DesignChannel *design = &executor->native->design->channels[channel];
    const char *text = arena_printf(
        executor->arena,
        "channel `%s` exceeds the 4 GiB limit on buffered values, or the available memory",
        design->name);
    run_fail_allocation(worker, design->location, text);
    worker_suspend(worker, WORKER_PAUSED);
}

static uint64_t write_value(Worker *worker, uint64_t channel)
{
    ValueQueue *queue = worker->run->executor->queues[channel];
    if (queue->set_bits && queue->written > 0)
        queue_accumulate_bits(queue, queue->written - 1, queue->set_bits);
    if (queue->drops_values)
        queue->read = queue->written;
    if (queue->written - get_oldest_index(queue) > queue->mask && !grow_queue(queue))
        fail_full_queue(worker, channel);
    if (queue->starved) {
        EventStream *stream = &queue->starved->stream;
        queue->starved->is_starved = false;
        queue->starved = NULL;
        stream->client_methods->wake(stream->client);
    }
    return (uintptr_t)get_element(queue, queue->written++);
}

static bool poll_channel(Worker *worker, uint64_t channel, bool is_write)
{
    const ValueQueue *queue = worker->run->executor->queues[channel];
    const EventStream *stream = &worker->run->stream;
    worker_suspend(worker, WORKER_POLLING);
    return stream->client_methods->poll(stream->client, (uint32_t)channel, is_write,
                                        is_write ? queue->written : queue->read);
}

static uint64_t try_read(Worker *worker, uint64_t channel)
{
    return poll_channel(worker, channel, false) ? read_value(worker, channel) : 0;
}

static uint64_t try_write(Worker *worker, uint64_t channel)
{
    return poll_channel(worker, channel, true) ? write_value(worker, channel) : 0;
}

static bool is_wire(const Worker *worker, uint64_t channel)
{
    return worker->run->executor->native->design->channels[channel].depth == 0;
}

static uint64_t synchronize_read(Worker *worker, uint64_t channel, uint64_t awaits_site)
{
    if (is_wire(worker, channel))
        worker_suspend(worker, awaits_site ? WORKER_AWAITING_SITE : WORKER_SYNCHRONIZING);
    return 0;
}

/* A channel of depth 0 stores nothing, so its reader sees the current value. The simulator gives it
 * two registers, which here become a delay of two writes. */
static uint64_t drop_oldest_value(Worker *worker, uint64_t channel, uint64_t accepted)
{
    const ValueQueue *queue = worker->run->executor->queues[channel];
    if (accepted || !is_wire(worker, channel) || queue->read == queue->written)
        return 0;
    for (uint64_t i = queue->read; i + 1 < queue->written; i++)
        memcpy(get_element(queue, i), get_element(queue, i + 1), queue->element_bytes);
    return (uintptr_t)get_element(queue, queue->written - 1);
}

static uint64_t format_printf(Worker *worker, uint64_t op, const char *format, const void *values)
{
    KernelRun *run = worker->run;
    Executor *executor = run->executor;
    const KernelLayout *layout = run->kernel->layout;
    const PrintfCall *call = &layout->printf_calls[op];
    SourceLocation location = layout->hw->ops[op].location;
    size_t before = run->text->len;
    if (executor->formatted_bytes >= MAX_PRINTED_BYTES)
        return MAX(before, 1);
    if (!format || !printf_format(run->text, format, call->args, call->arg_count, values))
        diag_warn(executor->diags, location,
                  "the format of this printf is not a literal that matches its arguments");
    executor->formatted_bytes += run->text->len - before;
    if (executor->formatted_bytes >= MAX_PRINTED_BYTES)
        diag_warn(executor->diags, location, "printf output past 64 MiB was dropped");
    return MAX(run->text->len, 1);
}

#define FUNCTION(name) {"stallcast_" #name, (void (*)(void))(name)}

const HostFunction runtime_functions[RUNTIME_COUNT] = {
    [RUNTIME_GROW] = FUNCTION(grow_pool),
    [RUNTIME_PAUSE] = FUNCTION(pause_worker),
    [RUNTIME_BARRIER] = FUNCTION(wait_at_barrier),
    [RUNTIME_SHARED_ACCESS] = FUNCTION(sharing_order_access),
    [RUNTIME_SYNCHRONIZE_READ] = FUNCTION(synchronize_read),
    [RUNTIME_DROP_OLDEST] = FUNCTION(drop_oldest_value),
    [RUNTIME_READ] = FUNCTION(read_value),
    [RUNTIME_TRY_READ] = FUNCTION(try_read),
    [RUNTIME_WRITE] = FUNCTION(write_value),
    [RUNTIME_TRY_WRITE] = FUNCTION(try_write),
    [RUNTIME_PRINTF] = FUNCTION(format_printf),
    [RUNTIME_OUT_OF_BOUNDS] = FUNCTION(fault_report_access),
    [RUNTIME_OUT_OF_BOUNDS_READ] = FUNCTION(fault_read_zeros),
    [RUNTIME_UNDEFINED] = FUNCTION(fault_report_undefined),
    [RUNTIME_FAILED_CHECK] = FUNCTION(fault_report_check),
    [RUNTIME_CHECKER_ENTER] = FUNCTION(checker_enter_loop),
    [RUNTIME_CHECKER_ITERATE] = FUNCTION(checker_begin_iteration),
    [RUNTIME_CHECKER_ACCESS] = FUNCTION(checker_check_access),
    [RUNTIME_CHECKER_USE] = FUNCTION(checker_use_load),
};
