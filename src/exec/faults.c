/* Reports the faults of a kernel: out-of-bounds accesses, undefined behaviour, and failures of the
 * checks that lowering inserted. */
#include <inttypes.h>

#include "exec/runtime.h"

#define OUT_OF_BOUNDS_READ_TEXT \
    "this load reads out of bounds; it yields 0 here, and an arbitrary value on a board"
#define ALLOW_READS_TEXT \
    "if the kernel discards the value that it reads, --allow-stray-reads lets it run"

/* Only the first fault of a launch is recorded. `worker` must not be resumed. */
static void run_fault(KernelRun *run, const Worker *worker, Failure failure)
{
    if (run->has_faulted)
        return;
    run->has_faulted = true;
    const DesignKernel *design = run->kernel->layout->design;
    failure.kernel_name = design->signature->name;
    if (design->kind == KERNEL_NDRANGE) {
        g_autoptr(GString) id = g_string_new(NULL);
        for (uint64_t i = 0; i < run->dimensions; i++)
            g_string_append_printf(id, "%s%" G_GUINT64_FORMAT, i ? "," : "", worker->global_id[i]);
        failure.text =
            arena_printf(run->executor->arena, "%s (work-item %s)", failure.text, id->str);
    }
    run->stream.failure = failure;
}

void run_fail_allocation(const Worker *worker, SourceLocation location, const char *text)
{
    diag_add(worker->run->executor->diags, DIAG_ERROR, location, "%s", text);
    run_fault(worker->run, worker, (Failure){.location = location, .text = text});
}

static Failure describe_index(Arena *arena, const char *access, const HwCheck *check,
                              int64_t offset_bytes)
{
    int64_t element_bytes = (int64_t)check->element_bytes;
    Failure failure = {.buffer = check->name, .count = check->element_count};
    failure.index = offset_bytes / element_bytes - (offset_bytes % element_bytes < 0);
    if (check->is_subarray && (uint64_t)failure.index < failure.count) {
        failure.text = arena_printf(arena,
                                    "%s out of bounds: an index of `%s` exceeds its dimension, and "
                                    "selects element %" PRId64 " of the flattened array",
                                    access, check->name, failure.index);
        return failure;
    }
    /* A wide access may start inside, and then the first element outside is at fault. */
    if (failure.index >= 0)
        failure.index = MAX(failure.index, (int64_t)failure.count);
    failure.text = arena_printf(
        arena, "%s out of bounds: index %" PRId64 " of `%s`, which has %" PRIu64 " element%s",
        access, failure.index, check->name, failure.count, failure.count == 1 ? "" : "s");
    return failure;
}

uint64_t fault_report_access(Worker *worker, uint64_t op_index, int64_t object_index,
                             int64_t offset)
{
    KernelRun *run = worker->run;
    Arena *arena = run->executor->arena;
    const HwKernel *hw = run->kernel->layout->hw;
    const HwOp *op = &hw->ops[op_index];
    const char *access = op->kind == HW_LOAD    ? "read"
                         : op->kind == HW_STORE ? "write"
                                                : "atomic operation";
    Failure failure = {};
    if (object_index < 0) {
        failure.text = arena_printf(
            arena, "%s out of bounds: its pointer refers to no buffer or array", access);
    } else {
        const HwObject *object = &hw->objects[object_index];
        HwCheck check = {.name = object->name, .element_bytes = MAX(object->element_bytes, 1)};
        check.element_count = run_get_object_bytes(run, object) / check.element_bytes;
        failure = describe_index(arena, access, &check, offset);
    }
    failure.location = op->location;
    if (op->kind == HW_LOAD)
        diag_add(run->executor->diags, DIAG_NOTE, NO_LOCATION, ALLOW_READS_TEXT);
    run_fault(run, worker, failure);
    return 0;
}

uint64_t fault_read_zeros(Worker *worker, uint64_t op_index, const char *base, uint64_t bytes,
                          uint64_t offset)
{
    KernelRun *run = worker->run;
    const HwKernel *hw = run->kernel->layout->hw;
    const HwOp *op = &hw->ops[op_index];
    if (!run->out_of_bounds_values)
        run->out_of_bounds_values = ARENA_ARRAY(run->executor->arena, char *, hw->op_count);
    char **value = &run->out_of_bounds_values[op_index];
    if (!*value) {
        *value = arena_alloc(run->executor->arena, op->bytes, 1);
        diag_warn(run->executor->diags, op->location, OUT_OF_BOUNDS_READ_TEXT);
    }
    for (uint64_t i = 0; i < op->bytes; i++)
        (*value)[i] = (char)(offset + i < bytes ? base[offset + i] : 0);
    return (uintptr_t)*value;
}

uint64_t fault_report_undefined(Worker *worker, uint64_t block)
{
    const HwKernel *hw = worker->run->kernel->layout->hw;
    SourceLocation location = worker->run->kernel->layout->block_ends[block];
    run_fault(worker->run, worker,
              (Failure){.location = location.line ? location : hw->signature->location,
                        .text = "the kernel has undefined behaviour, such as the use of a null or "
                                "uninitialised pointer"});
    return 0;
}

static Failure describe_failure(Arena *arena, const HwCheck *check, int64_t value, uint64_t bound)
{
    if (check->kind == HW_CHECK_READ || check->kind == HW_CHECK_WRITE)
        return describe_index(arena, check->kind == HW_CHECK_WRITE ? "write" : "read", check,
                              value);
    const char *cause =
        check->kind == HW_CHECK_POINTER ? "accesses memory outside all of its arrays"
        : check->kind == HW_CHECK_ITERATIONS
            ? arena_printf(arena, "has not returned after %" PRIu64 " loop iterations", bound)
            : "has undefined behaviour, such as a branch on an uninitialised value";
    return (Failure){
        .text = arena_printf(arena, "the model of the RTL function %s %s", check->name, cause)};
}

void fault_report_check(Worker *worker, uint32_t index, int64_t value, uint64_t bound)
{
    KernelRun *run = worker->run;
    Executor *executor = run->executor;
    const HwCheck *check = &executor->native->program->checks[index];
    if (check->kind == HW_CHECK_DIVISOR) {
        diag_warn(executor->diags, check->location, DIVISION_BY_ZERO_TEXT);
        return;
    }
    if (check->reads_zero && run->kernel->layout->allow_out_of_bounds_reads) {
        diag_warn(executor->diags, check->location, OUT_OF_BOUNDS_READ_TEXT);
        return;
    }
    if (check->reads_zero)
        diag_add(executor->diags, DIAG_NOTE, NO_LOCATION, ALLOW_READS_TEXT);
    Failure failure = describe_failure(executor->arena, check, value, bound);
    failure.location = check->location;
    run_fault(run, worker, failure);
    worker_suspend(worker, WORKER_PAUSED); /* A run that has faulted is never resumed. */
}
