/* The state of running kernels, which native code reads by offset, and the functions that it calls.
 * This header is private to exec/. */
#pragma once
#include <string.h>

#include "compiler/builtins/builtins.h"
#include "compiler/lower/lir.h"
#include "exec/fiber.h"
#include "exec/layout.h"
#include "exec/provenance.h"

typedef struct KernelRun KernelRun;
typedef struct Sharing Sharing;
typedef struct DependenceChecker DependenceChecker;

/* The results of a work-item function for dimensions 0 to 2, and for any other dimension. */
typedef uint64_t Dims[4];

/* The values in a channel. The queue is unbounded: only the simulator applies the depth. */
typedef struct {
    char *data;
    uint64_t mask; /* Element n is at n & mask. */
    uint64_t element_bytes;
    uint64_t written, read;
    bool drops_values;   /* An I/O channel whose output is discarded. */
    bool keeps_values;   /* An I/O channel whose entire output is retained. */
    uint8_t *set_bits;   /* For an I/O output: the OR of all elements but the latest. */
    KernelRun *producer; /* The launch that can run ahead to fill the queue, or NULL. */
    KernelRun *starved;
} ValueQueue;

/* Sets in `set_bits` the bits that are set in this element. */
void queue_accumulate_bits(const ValueQueue *queue, uint64_t element, uint8_t *set_bits);

typedef struct WorkGroup {
    Dims id;
    char *storage;
    uint64_t next_local_id[3];
    struct WorkGroup *next_free;
} WorkGroup;

typedef enum {
    WORKER_NEW,
    WORKER_PAUSED, /* The worker has used up its quantum. */
    WORKER_AT_BARRIER,
    WORKER_AWAITING,      /* A value in `awaited`. */
    WORKER_POLLING,       /* Before a call whose outcome depends on the time. */
    WORKER_SYNCHRONIZING, /* Before an access that must take effect in simulated time. */
    WORKER_AWAITING_SITE, /* As above, until the worker's token has reached the site. */
    WORKER_DONE,
} WorkerState;

/* A work-item, or a task. */
struct Worker {
    KernelRun *run;
    WorkGroup *group;
    Frame *root;
    char *storage; /* The private arrays. The worker's stack, if any, is just below. */
    Dims global_id, local_id;
    uint64_t lane;
    Worker *next; /* The next lane of its bundle, or the next that is free. */
    WorkerState state;
    ValueQueue *awaited;
    Fiber fiber, caller;
};

/* Log2 of a synthetic range: no 32-bit index reaches the next. */
constexpr int SYNTHETIC_SHIFT = 44;
/* On-chip objects use the ranges below this one, and Executor.buffers the others. */
constexpr int FIRST_BUFFER_RANGE = 1 << 18;

/* The memory that a pointer argument is bound to. */
typedef struct {
    uint64_t base; /* A host address; for `local`, an offset in the group's storage. */
    uint64_t bytes;
    uint64_t address;   /* The address in simulated global memory. */
    uint64_t synthetic; /* A buffer's synthetic address, equal in every kernel; else 0. */
} MemoryExtent;

/* The state that the launches of one kernel share, since they never overlap. */
typedef struct {
    KernelLayout *layout;
    FramePool *pools;
    StackPool stacks;
    Worker *free_workers;
    char *storage; /* The private arrays of work-items that are plain calls. */
    LoopDistances *distances;
    KernelRun *retired; /* The next launch reuses this one's memory. */
} KernelState;

/* A launch, or an autorun kernel. */
struct KernelRun {
    EventStream stream;
    Executor *executor;
    KernelState *kernel;
    Dims global_size, local_size, group_count, global_offset;
    uint64_t dimensions;
    char *values;
    MemoryExtent *extents;      /* Indexed like the signature's arguments. */
    uint64_t zero_divisor;      /* The latest division by zero: 1 + an index in `divisions`. */
    DependenceChecker *checker; /* NULL unless the layout has a CheckerPlan. */
    ArgumentSet shared_arguments, ordered_arguments; /* See sharing.h. */
    uint64_t last_store_address;

    uint64_t group_bytes, group_capacity_bytes;
    WorkGroup *free_groups;
    Worker *task;    /* The live worker of a single work-item kernel, or NULL. */
    Worker *blocked; /* The worker at a channel call; resumed first, to keep calls in order. */
    bool is_running, is_starved, has_faulted;
    char **out_of_bounds_values; /* For each of HwKernel.ops that has read out of bounds. */
    GString *text;
    uint64_t printed_bytes;
};

struct Executor {
    Arena *arena;
    Native *native;
    KernelState *kernels; /* Indexed like Design.kernels. */
    ValueQueue **queues;  /* Indexed like Design.channels. The ends of a loopback share one. */
    GPtrArray *runs;
    Sharing *sharing;
    GArray *buffers; /* MemoryExtent; element 0 is empty. */
    GHashTable *buffer_indices;
    GPtrArray *free_indices;
    GString *printed;
    uint64_t formatted_bytes;
    Diagnostics *diags;
    bool has_checker;
    GArray *violations; /* Violation */
};

extern const StreamMethods run_methods;

/* Returns the memory that a pointer argument is bound to, or NULL for any other object. */
static inline const MemoryExtent *run_find_extent(const KernelRun *run, const HwObject *object)
{
    const KernelArg *args = run->kernel->layout->hw->signature->args;
    return object->arg && object->space != SPACE_PRIVATE ? &run->extents[object->arg - args] : NULL;
}

static inline uint64_t run_get_object_bytes(const KernelRun *run, const HwObject *object)
{
    const MemoryExtent *extent = run_find_extent(run, object);
    return extent ? extent->bytes : object->bytes;
}

/* Returns false unless `value` is a scalar integer argument. `number` is sign-extended. */
static inline bool run_get_integer_argument(const KernelRun *run, LLVMValueRef value,
                                            int64_t *number)
{
    const KernelLayout *layout = run->kernel->layout;
    unsigned bits = lir_get_int_bits(value), index = 0;
    if (!bits || !LLVMIsAArgument(value))
        return false;
    while (LLVMGetParam(layout->hw->function, index) != value)
        index++;
    if (layout->hw->signature->args[index].kind != ARG_VALUE)
        return false;
    uint64_t raw = 0;
    memcpy(&raw, run->values + layout->value_offsets[index], (bits + 7) / 8);
    *number = (int64_t)(raw << (64 - bits)) >> (64 - bits);
    return true;
}

/* Returns false if either extent is NULL or is not a buffer. */
static inline bool extents_overlap(const MemoryExtent *a, const MemoryExtent *b)
{
    return a && b && a->synthetic && b->synthetic && a->base < b->base + b->bytes &&
           b->base < a->base + a->bytes;
}

/* Returns the results of a work-item function that are equal throughout the launch, or NULL. */
static inline const uint64_t *run_get_geometry(const KernelRun *run, BuiltinOperation operation)
{
    return operation == BUILTIN_GLOBAL_SIZE     ? run->global_size
           : operation == BUILTIN_LOCAL_SIZE    ? run->local_size
           : operation == BUILTIN_GROUP_COUNT   ? run->group_count
           : operation == BUILTIN_GLOBAL_OFFSET ? run->global_offset
                                                : NULL;
}

/* Returns control to the caller that resumed `worker`. */
static inline void worker_suspend(Worker *worker, WorkerState state)
{
    worker->state = state;
    fiber_switch(&worker->fiber, worker->caller);
}

/* faults.c */
#define DIVISION_BY_ZERO_TEXT                                                                 \
    "integer division by zero; OpenCL leaves the result unspecified, so a board may compute " \
    "another value"
/* Faults the launch because of a limit of the host, which is also reported as an error. */
void run_fail_allocation(const Worker *worker, SourceLocation location, const char *text);
/* See RuntimeCall. */
uint64_t fault_report_access(Worker *worker, uint64_t op_index, int64_t object_index,
                             int64_t offset);
uint64_t fault_read_zeros(Worker *worker, uint64_t op_index, const char *base, uint64_t bytes,
                          uint64_t offset);
uint64_t fault_report_undefined(Worker *worker, uint64_t block);
void fault_report_check(Worker *worker, uint32_t index, int64_t value, uint64_t bound);

/* The functions that native code calls, with the worker and up to four 64-bit operands. */
typedef enum {
    RUNTIME_GROW,               /* (pool): a free frame. */
    RUNTIME_PAUSE,              /* () */
    RUNTIME_BARRIER,            /* () */
    RUNTIME_SHARED_ACCESS,      /* (op, host address, whether it can suspend) */
    RUNTIME_SYNCHRONIZE_READ,   /* (channel, whether the token must reach the site first) */
    RUNTIME_DROP_OLDEST,        /* (channel, result of the write): where to put the value, or 0. */
    RUNTIME_READ,               /* (channel): the address of the value. */
    RUNTIME_TRY_READ,           /* (channel): the same, or 0. */
    RUNTIME_WRITE,              /* (channel): where to put the value. */
    RUNTIME_TRY_WRITE,          /* (channel): the same, or 0. */
    RUNTIME_PRINTF,             /* (op, format, values): the event. */
    RUNTIME_OUT_OF_BOUNDS,      /* (op, object or -1, offset) */
    RUNTIME_OUT_OF_BOUNDS_READ, /* (op, base, bytes, offset): the address of what it is to read. */
    RUNTIME_UNDEFINED,          /* (block) */
    RUNTIME_FAILED_CHECK,       /* The operands of HW_CHECK_FUNCTION; has no result. */
    RUNTIME_CHECKER_ENTER,      /* (loop) */
    RUNTIME_CHECKER_ITERATE,    /* (loop) */
    RUNTIME_CHECKER_ACCESS,     /* (op, host address, address of the stored value, CheckerItem) */
    RUNTIME_CHECKER_USE,        /* (op) */
    RUNTIME_COUNT,
} RuntimeCall;

extern const HostFunction runtime_functions[RUNTIME_COUNT];
