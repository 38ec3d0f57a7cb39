/* The synthesized hardware of a program, as far as it determines timing or is reported. It is
 * independent of LLVM.
 *
 * A kernel is a body: a chain of nodes through which every token (a work-item, a SIMD bundle or a
 * loop iteration) passes in order. A node is a block of straight-line, predicated logic, a loop or
 * a barrier. Timing is static except at sites, loop entries and barriers.
 *
 * A Design lives in one arena. Execution fills one Frame (model/events.h) for each pass through a
 * body, and the `slot` fields index the event of a node or a site in that frame. */
#pragma once
#include "model/area.h"
#include "model/signature.h"

#define NO_SLOT UINT32_MAX

constexpr int LOCAL_ARGUMENT_BYTES = 16 * 1024; /* Default of local_mem_size. */

typedef struct CompilerProfile CompilerProfile;

/* Bit r is set if Rule r (model/rules.h) took part in a decision about a loop, LSU or memory. */
typedef unsigned _BitInt(128) RuleSet;

typedef enum {
    ORIGIN_MODEL,
    ORIGIN_REPORT,
    ORIGIN_USER,
} Origin;

typedef enum {
    SITE_GLOBAL_LOAD, /* Includes `constant` arguments. */
    SITE_GLOBAL_STORE,
    SITE_GLOBAL_ATOMIC,
    SITE_LOCAL_LOAD, /* Any on-chip RAM or ROM, be it declared local, private or constant. */
    SITE_LOCAL_STORE,
    SITE_LOCAL_ATOMIC,
    SITE_CHANNEL_READ,
    SITE_CHANNEL_WRITE,
    SITE_PRINTF,
} SiteKind;

typedef enum {
    LSU_NONE, /* Not a memory access. */
    LSU_BURST_COALESCED,
    LSU_PREFETCHING,
    LSU_STREAMING,
    LSU_PIPELINED,
    LSU_CONSTANT_PIPELINED,
    LSU_ATOMIC_PIPELINED,
} LsuKind;

/* One LSU, RAM port, channel call or printf, after unrolling and merging. */
typedef struct {
    const char *id; /* Unique in its kernel: "load3". */
    uint32_t index; /* In DesignKernel.sites. */
    SourceLocation location;
    SiteKind kind;
    const char *target; /* The name of the argument, array or channel. */
    const char *reason; /* Explains the LSU kind and the width. */
    Origin origin;
    RuleSet rules;

    LsuKind lsu_kind;
    uint32_t width_bits;      /* Port width; a power of two for memory. */
    uint32_t used_bytes;      /* From the event's address to the end of the last merged access. */
    uint32_t merged_accesses; /* Source accesses served, after unrolling and SIMD. */
    uint32_t cache_bytes;     /* 0 unless the load is cached. */
    bool write_ack;           /* A store that keeps its token until memory acknowledges. */
    bool non_aligned;         /* Not provably aligned to its width. */
    bool non_blocking;        /* A channel call. */
    uint32_t memory;          /* SITE_LOCAL_*: index in DesignKernel.memories. */
    uint32_t global_memory;   /* SITE_GLOBAL_*: index in Board.memories. */
    uint32_t channel;         /* SITE_CHANNEL_*: index in Design.channels. */

    /* Cycles are counted from the start of the block. A global load, an atomic and a store with
     * write_ack take as long as memory does; their scheduled latency is only their capacity in
     * tokens. `shortest_*` is the schedule when each of those has its minimum latency. */
    uint32_t start_cycle, latency_cycles;
    uint32_t shortest_start_cycle, shortest_latency_cycles;
    uint32_t slot; /* NO_SLOT for a stall-free access to on-chip memory, which has no event. */
} DesignSite;

/* A time in the schedule of one of a body's blocks. */
typedef struct {
    uint32_t node;
    uint32_t cycle;
} DesignPoint;

/* A concurrency limit: at most `tokens` may be between two points of a body. It models a dependence
 * of variable latency: a recurrence through global memory, a serial region, max_concurrency. A
 * token that leaves `to` lets another pass `from` in the next cycle. At `from` a token waits before
 * any site starts; at `to` it has received the responses that are due by then. */
typedef struct {
    DesignPoint from, to;
    uint32_t tokens;
    SourceLocation location;
    const char *reason; /* A sentence that can stand as the bottleneck's text. */
    /* The limit spans a recurrence through channel calls, and ends only once the calls at `to` have
     * completed. Its length is the II, so it matters only after a call has stalled. */
    bool follows_calls;
} ConcurrencyLimit;

typedef struct DesignLoop DesignLoop;

typedef enum {
    NODE_BLOCK,
    NODE_LOOP,
    NODE_BARRIER,
} NodeKind;

typedef struct {
    NodeKind kind;
    SourceLocation location;
    uint32_t latency_cycles, shortest_latency_cycles; /* Blocks and barriers. May be 0. */
    DesignSite **sites;                               /* Blocks. In program order. */
    size_t site_count;
    DesignLoop *loop;
    uint32_t slot; /* Loops and barriers. */
} DesignNode;

/* Blocks alternate with other nodes, and the first and last nodes are blocks. A branch around a
 * loop is an invocation with a trip count of 0. Slots are numbered in program order. */
typedef struct {
    DesignNode *nodes;
    size_t node_count;
    ConcurrencyLimit *limits;
    size_t limit_count;
    uint32_t slot_count;
} DesignBody;

typedef enum {
    LOOP_PIPELINED,         /* Iterations of an invocation follow each other at the II. */
    LOOP_SERIAL_ITERATIONS, /* An iteration starts when the previous one has ended. */
} LoopMode;

/* The constraints on a loop's throughput that a source change could remove. */
typedef enum {
    CONSTRAINT_VARIABLE,     /* `name` is carried. `count` is 1 if a DSP could sum it from zero. */
    CONSTRAINT_ARRAY,        /* An access to `name` waits for one of an earlier iteration. */
    CONSTRAINT_ALIAS,        /* The same through another pointer, which may alias `name`. */
    CONSTRAINT_EXIT_TEST,    /* The exit test takes `count` cycles, more than speculation hides. */
    CONSTRAINT_CONCURRENCY,  /* max_concurrency is `count`. */
    CONSTRAINT_INTERLEAVING, /* max_interleaving leaves issue slots idle. */
    CONSTRAINT_COPIES,       /* The array `name` has `count` private copies. */
    CONSTRAINT_COUNT,
} LoopConstraintKind;

typedef struct {
    bool applies;
    const char *name; /* NULL if the source has none for it. */
    uint32_t count;
} LoopConstraint;

struct DesignLoop {
    const char *id; /* Unique in its kernel: "loop2". */
    uint32_t index; /* In DesignKernel.loops. */
    uint32_t depth; /* 0 for an outermost loop. */
    SourceLocation location;
    const char *block; /* The block name in aoc's report, or NULL. */
    DesignBody body;

    /* The reported properties. */
    bool pipelined;          /* Iterations, or the work-items of an NDRange kernel, overlap. */
    uint32_t ii_cycles;      /* From scheduled latencies, as in a report; 0 if not pipelined. */
    uint32_t latency_cycles; /* Scheduled, with one iteration of each inner loop. */
    uint32_t unroll_factor;  /* 1 if not unrolled. */
    bool coalesced;          /* The inner loop implements the whole nest. */
    const char *reason;
    const SourceLocation *recurrence; /* The critical recurrence's lines, in order. */
    size_t recurrence_count;
    LoopConstraint constraints[CONSTRAINT_COUNT];
    const char *const *slow_variables; /* With multi-cycle recurrences. NULL-terminated. */
    Origin origin;
    RuleSet rules;

    /* The timing parameters, in addition to the body's concurrency limits. */
    LoopMode mode;
    uint32_t issue_cycles; /* The II of the recurrences that cannot stall; at least 1. */
    uint32_t speculated;   /* Further issue slots that each invocation takes after its last. */
    uint32_t invocations;  /* Maximum concurrent (interleaved) invocations; at least 1. */
    bool has_counter;      /* A counter of at least 32 bits ends the loop, barring overflow. */
    bool uniform;          /* The trip count depends on no id and no loaded value. */
    bool counted;          /* Provably terminates. */
};

/* A loop of the source that became straight-line logic. */
typedef struct {
    SourceLocation location;
    uint64_t trip_count; /* 0 if unknown. */
    const char *reason;
    RuleSet rules;
} DesignUnrolled;

typedef enum {
    STORAGE_REGISTERS,
    STORAGE_SHIFT_REGISTER,
    STORAGE_RAM,
    STORAGE_ROM,
} StorageKind;

typedef struct {
    const char *name;
    SourceLocation location;
    StorageKind storage;
    bool is_local;  /* Declared in the `local` address space. */
    uint64_t bytes; /* As declared. */
    uint32_t banks, bank_width_bytes, replicates, private_copies;
    uint32_t bank_shift; /* A byte offset lies in bank (offset >> bank_shift) % banks. */
    bool double_pumped;
    bool can_stall;          /* The ports are arbitrated. */
    uint32_t bank_ports;     /* With can_stall: requests that a replicate serves per cycle. */
    double ram_blocks;       /* In all of the kernel's compute units. */
    const char *ram_product; /* "4 banks x 2 replicates x ...", or NULL. */
    const char *reason;
    RuleSet rules;
} DesignMemory;

typedef enum {
    KERNEL_TASK,
    KERNEL_NDRANGE,
    KERNEL_AUTORUN,
} KernelKind;

/* Each copy of an autorun kernel is a kernel of its own, since get_compute_id shapes it. */
typedef struct {
    const KernelSignature *signature;
    KernelKind kind;
    uint32_t copy;
    uint32_t simd_lanes, compute_units; /* As built. */
    uint32_t max_group_items;           /* The maximum work-group size; 0 for any. */
    uint32_t groups_in_flight;          /* Per compute unit; 0 for any number. */
    bool observes_groups;    /* If not, the runtime launches the whole range as one group. */
    bool never_returns;      /* As in `while (1)` with no way out. */
    uint8_t read_dimensions; /* Bit d: the kernel may read an id of dimension d. */
    DesignBody body;
    DesignLoop **loops; /* All loops, each before its inner loops. */
    size_t loop_count;
    DesignSite **sites; /* All sites, in program order. */
    size_t site_count;
    DesignUnrolled *unrolled;
    size_t unrolled_count;
    DesignMemory *memories;
    size_t memory_count;
    ResourceUsage area;
    const char *schedule_dump; /* Lines of text, with BuildOptions.dump_schedule; else NULL. */
} DesignKernel;

typedef struct {
    const char *name; /* "lane[2][0]" */
    SourceLocation location;
    ValueType type; /* The element type. Zeros in a design from a report. */
    uint32_t element_bytes;
    uint32_t field_bytes; /* The widest scalar in an element; 0 if unknown. */
    uint32_t declared_depth;
    uint32_t depth;          /* As built. Depth 0 still holds one element. */
    uint32_t latency_cycles; /* From a write to the earliest read; at least 1. */
    const char *io_name;     /* NULL for an internal channel. */
    bool has_reader, has_writer;
    bool is_free_running; /* The writer offers a new value in every iteration, and never blocks. */
} DesignChannel;

typedef struct {
    const CompilerProfile *compiler;
    DesignKernel *kernels;
    size_t kernel_count;
    DesignChannel *channels;
    size_t channel_count;
    bool interleaved; /* The default memory's addresses are striped over its banks. */
    uint64_t non_interleaved_memories; /* Bit i: Board.memories[i] is not interleaved. */
    uint32_t const_cache_bytes;
    DesignArea area;
    DesignClock clock;
} Design;

bool design_uses_channels(const DesignKernel *kernel);
/* Returns the channel named by io(`io_name`), or NULL. Of two, `is_input` selects the direction. */
const DesignChannel *design_find_io_channel(const Design *design, const char *io_name,
                                            bool is_input);
