/* The dataflow graph of one kernel during synthesis, and the passes over it, in the order in which
 * they run.
 *
 * The graph's cells are in program order. Every edge of distance 0 leads forward, so one pass
 * schedules the graph, and the cells of a loop or of a region are contiguous. A region becomes a
 * block of the Design: the logic between two loop boundaries or barriers. */
#pragma once
#include "compiler/lower/event_map.h"
#include "compiler/lower/hw.h"
#include "compiler/synth/affine.h"
#include "compiler/synth/value.h"
#include "model/family.h"

/* Time within a block is counted in ticks, so that several logic operators can share a cycle. */
constexpr int CYCLE_TICKS = 1440;

#define NO_MEMORY UINT32_MAX

/* Variance mask: what a value depends on. Low bit d stands for the enclosing loop of depth d. */
#define VARIES_LOOPS ((UINT64_C(1) << 48) - 1)
#define VARIES_ITEM(dimension) (UINT64_C(1) << (48 + (dimension)))
#define VARIES_GROUP(dimension) (UINT64_C(1) << (51 + (dimension)))
#define VARIES_IDS (UINT64_C(0x3f) << 48)
#define VARIES_LANE (UINT64_C(1) << 54)  /* Differs within a SIMD bundle. */
#define VARIES_DATA (UINT64_C(1) << 55)  /* Depends on data that is not launch-invariant. */
#define VARIES_INPUT (UINT64_C(1) << 56) /* The same, other than a constant table. */

typedef struct Access Access;
typedef struct Edge Edge;
typedef struct Evolution Evolution;

typedef enum {
    EDGE_DATA,
    EDGE_CONTROL,
    EDGE_EXIT,   /* From a loop's exit test to its next iteration. */
    EDGE_MEMORY, /* Between two accesses that may touch the same bytes. */
} EdgeKind;

struct Edge {
    Cell *from, *to;
    Edge *next; /* Into the same cell. */
    EdgeKind kind;
    uint32_t distance;                  /* In iterations of `carrier`. */
    const CircuitLoop *carrier;         /* NULL at distance 0. */
    uint32_t extra_cycles, extra_ticks; /* The levels of a balanced tree that lie on this path. */
};

typedef enum {
    CELL_VALUE,   /* A pure instruction. */
    CELL_PRODUCT, /* The first half of a multiply-add; the instruction's own cell adds. */
    CELL_CARRIED, /* A phi of a loop's header. */
    CELL_OP,
    CELL_JOIN, /* A predicate, or a loop's entry or exit. */
} CellKind;

typedef struct {
    uint64_t start_ticks, end_ticks;
} TickInterval;

struct Cell {
    CellKind kind;
    uint32_t block, region;
    LLVMValueRef value;       /* NULL for a join. */
    BuiltinOperation builtin; /* BUILTIN_NONE for CELL_OP. */
    Access *access;           /* CELL_OP. */
    CircuitLoop *loop;        /* The innermost, or NULL. */
    Edge *inputs;

    uint64_t varies;
    uint32_t zero_bits; /* The low bits of an integer or offset that are always 0. */
    Affine affine;      /* `form` is NULL until evaluated. */
    Atom *atom;         /* The unknown that represents an opaque value. */
    bool wraps;         /* Extends a narrow integer that can wrap around in a loop. */

    const char *name; /* The operator's name in messages: "double add". NULL for wires. */
    uint32_t cycles, shortest_cycles, logic_ticks;
    bool is_assumed;   /* The latency rule has no evidence. */
    bool waits;        /* Has the variable latency of global memory. */
    bool free_running; /* A counter or a hard accumulator, whose feedback never limits the II. */
    bool could_accumulate; /* A float sum that would be free-running if it started at zero. */
    TickInterval scheduled, shortest;
    RuleSet rules;
};

typedef struct {
    CircuitLoop *loop;
    uint32_t node; /* Index in DesignBody.nodes. */
    Cell *first, *end;
    uint32_t latency_cycles, shortest_latency_cycles;
} Region;

typedef struct {
    uint32_t region, cycle;
} SchedulePoint;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Returns a key that orders the points of a kernel by time. */
static inline uint64_t point_get_order(SchedulePoint point)
{
    return (uint64_t)point.region << 32 | point.cycle;
}

struct CircuitLoop {
    const HwLoop *hw;
    CircuitLoop *parent;
    uint32_t child_count, exit_count;
    Cell *entry, *exit;                 /* The first and last cells. */
    uint32_t first_region, last_region; /* Neither belongs to an inner loop. */
    bool has_barrier, has_channel;

    Atom *counter;              /* The iteration index, from 0. */
    uint64_t trip_count;        /* 0 unless constant. */
    bool is_counted;            /* Exits when a counter reaches a bound known on entry. */
    uint64_t trip_count_varies; /* The variance mask of the trip count. */
    bool flattened;             /* The parent is coalesced into this loop. */

    uint32_t logic_divisor; /* The value of RULE_RECURRENCE_LOGIC_DIVISOR. */
    bool shares_state;      /* An invocation may depend on an earlier one. */
    bool is_constrained;    /* DesignLoop.reason already names a constraint. */
    const Cell *assumed;    /* An operator of assumed latency that sets the II, or NULL. */
    DesignLoop *design;
    GArray *limits; /* ConcurrencyLimit */
};

typedef enum {
    STORAGE_CLASS_NONE, /* Not an access to memory. */
    STORAGE_CLASS_GLOBAL,
    STORAGE_CLASS_CONSTANT_CACHE,
    STORAGE_CLASS_ROM,
    STORAGE_CLASS_RAM,
    STORAGE_CLASS_REGISTERS,
} StorageClass;

/* One for each HwOp. */
struct Access {
    const HwOp *op;
    Cell *cell;
    const HwObject *object; /* The first possible target; NULL if unknown. */
    uint32_t alias_class;   /* Accesses of different classes never touch the same bytes. */
    StorageClass storage_class;
    Affine address; /* The offset in `object`. */
    Access *leader; /* The first access of the merged group; may be this access. */

    /* The rest describes the merged access, and is kept by the leader. */
    Cell *timed; /* The cell that issues it: the first load, or the last store. */
    Affine start;
    uint64_t span_bytes;
    Range extent;              /* The range of all offsets accessed. */
    uint32_t merged;           /* Accesses of the widened source that one copy serves. */
    uint32_t copies;           /* 1, or one for each SIMD lane. */
    int64_t lane_stride_bytes; /* Between the addresses of neighbouring lanes, if known. */
    bool lane_stride_known;
    bool is_piece;              /* Part of an unmerged run; its LSU spans all lanes and gaps. */
    const Access *awaited_by;   /* For a store: an op that must wait for its completion. */
    bool follows_store;         /* A load that may read what this kernel wrote. */
    uint32_t bulk_words;        /* RAM words moved at one per cycle, or 0. */
    uint32_t recurrence_cycles; /* If not 0, replaces its latency in a recurrence. */
    bool has_site, has_slot;
    DesignSite site; /* The properties that all copies share. */
};

typedef struct BlockLink {
    uint32_t block;
    struct BlockLink *next;
} BlockLink;

/* Control flow within one pass through a body, in which an inner loop's header stands for it. */
typedef struct {
    BlockLink *predecessors; /* Without back edges. */
    BlockLink *successors;
    uint32_t dominator;         /* The immediate dominator in the same body. */
    bool is_control_equivalent; /* Executes whenever `dominator` does. */
    bool always;                /* Executes in every pass through the body. */
} Flow;

typedef struct {
    Arena *arena;   /* Owns the Design. */
    Arena *scratch; /* Freed after the kernel's synthesis. */
    Diagnostics *diags;
    const HwProgram *program;
    const HwKernel *hw;
    const Board *board;
    const Family *family;
    const CompilerProfile *compiler;
    const BuildOptions *options;
    LLVMTargetDataRef layout;
    DesignKernel *design;

    Flow *flow;
    Cell *cells;
    size_t cell_count;
    GHashTable *cells_by_value; /* By instruction. */
    Region *regions;
    size_t region_count;
    CircuitLoop *loops, *loops_end;
    Access *accesses, *accesses_end;
    bool *class_written; /* By alias class. */
    size_t class_count;
    Forms *forms;
    Evolution *evolution;
    uint64_t used_ids;   /* The bits of VARIES_IDS that the kernel reads. */
    uint32_t *memory_of; /* By object: its index in DesignKernel.memories, or NO_MEMORY. */
} Circuit;

void flow_analyse(Circuit *circuit);
void graph_build(Circuit *circuit);
void alias_classify(Circuit *circuit);
void uniformity_analyse(Circuit *circuit);
void evolution_analyse(Circuit *circuit);
void trip_counts_analyse(Circuit *circuit);
/* Whether the trip counts invalidate the two passes above: an integer wraps around, or a counter
 * continues through an inner loop. */
bool evolution_is_outdated(Circuit *circuit);
bool ndrange_choose_lanes(Circuit *circuit);
void storage_assign(Circuit *circuit);
void merge_accesses(Circuit *circuit);
void ram_lay_out(Circuit *circuit);
void nest_coalesce(Circuit *circuit);
void dependence_analyse(Circuit *circuit);
void fences_order(Circuit *circuit);
void lsus_select(Circuit *circuit);
void operators_assign_latencies(Circuit *circuit);
void fusion_apply(Circuit *circuit);
void schedule_regions(Circuit *circuit);
void pipeline_loops(Circuit *circuit);
void nest_constrain(Circuit *circuit);
void body_assemble(Circuit *circuit, EventMap *events);
void ndrange_set_capacities(Circuit *circuit);
void warnings_check_work_item_order(const Circuit *circuit); /* NDRange kernels only. */
void warnings_check_fences(const Circuit *circuit);
void warnings_check_widths(const Circuit *circuit);
const char *schedule_format_dump(const Circuit *circuit);

/* Adds a concurrency limit to a loop's body. Returns NULL if an existing one implies it. */
ConcurrencyLimit *nest_add_limit(Circuit *circuit, CircuitLoop *loop, SchedulePoint from,
                                 SchedulePoint to, uint32_t tokens, const char *reason);

/* Whether no pass through their common body runs both blocks. `first` is the earlier. */
bool flow_excludes(const Circuit *circuit, uint32_t first, uint32_t second);
/* Returns the block that represents `block` in the body of `loop` (NULL: the kernel). */
uint32_t flow_lift_block(const Circuit *circuit, uint32_t block, const HwLoop *loop);

Edge *graph_connect(Circuit *circuit, Cell *from, Cell *to, EdgeKind kind);
/* NULL for a constant or an argument. */
Cell *graph_find_cell(const Circuit *circuit, LLVMValueRef value);
/* Returns the incoming value of a header phi from the latch or from the preheader. */
LLVMValueRef graph_get_incoming(const Circuit *circuit, const Cell *phi, bool from_latch);

/* Returns the affine form of an integer or a pointer's offset at `user`. */
Affine evolution_get_affine(Circuit *circuit, LLVMValueRef value, const Cell *user);

/* The bytes that an access of `bytes` at `address` can touch in its object. */
Range storage_compute_extent(const Circuit *circuit, const Access *access, Affine address,
                             uint64_t bytes);
/* Whether an on-chip access fills or copies so much that hardware does it in a loop. */
bool ram_is_bulk(const Circuit *circuit, const Access *access);
/* Whether two pointers of one alias class may lead into the same object. */
bool access_may_alias(const Access *a, const Access *b);
/* Returns the power of two that divides the variable part of an address in SIMD lane 0. */
uint64_t form_get_alignment(const Circuit *circuit, const Form *form);

/* compiler_apply_rule for an operator or an access, for a loop, and for a memory. */
uint32_t cell_apply_rule(const Circuit *circuit, Cell *cell, Rule rule);
uint32_t loop_apply_rule(const Circuit *circuit, const CircuitLoop *loop, Rule rule);
uint32_t memory_apply_rule(const CompilerProfile *compiler, DesignMemory *memory, Rule rule);

/* Returns NO_LOCATION for a cell without an instruction. */
SourceLocation cell_get_location(const Circuit *circuit, const Cell *cell);
/* The variable of the source that a phi stands for, in backquotes, or "a variable". */
const char *circuit_format_variable(Circuit *circuit, const Cell *cell);
/* "the load of `a` on line 7" */
const char *circuit_describe_access(Circuit *circuit, const Access *access);
const char *circuit_get_target_name(const Circuit *circuit, const Access *access);

/* Returns the width of one bank of the global memory that `site` accesses. */
static inline uint32_t circuit_get_memory_bits(const Circuit *circuit, const DesignSite *site)
{
    return circuit->board->memories[site->global_memory].width_bits;
}

/* A NULL `loop` is the kernel, which contains every cell. */
static inline bool loop_contains(const CircuitLoop *loop, const Cell *cell)
{
    return !loop || (cell >= loop->entry && cell <= loop->exit);
}

/* Returns the variance bits of the loops outside `depth`. Loops deeper than 47 share a bit. */
static inline uint64_t get_outer_loop_mask(uint32_t depth)
{
    return (UINT64_C(1) << MIN(depth, 47)) - 1;
}

static inline uint64_t loop_get_mask(const CircuitLoop *loop)
{
    return get_outer_loop_mask(loop->hw->depth) + 1;
}

static inline uint64_t get_enclosing_mask(const CircuitLoop *loop)
{
    return loop ? 2 * loop_get_mask(loop) - 1 : 0;
}

/* Whether a value can change while one invocation of `loop` runs. */
static inline bool cell_varies_in(const Cell *cell, const CircuitLoop *loop)
{
    return loop_contains(loop, cell) &&
           (cell->varies & VARIES_LOOPS & ~get_outer_loop_mask(loop->hw->depth)) != 0;
}

static inline bool atom_varies_in(const Atom *atom, const CircuitLoop *loop)
{
    return atom->cell && loop_contains(loop, atom->cell) &&
           (atom->varies & VARIES_LOOPS & ~get_outer_loop_mask(loop->hw->depth)) != 0;
}

static inline bool term_varies_in(const Term *term, const CircuitLoop *loop)
{
    for (int i = 0; i < MAX_FACTORS && term->factors[i]; i++)
        if (atom_varies_in(term->factors[i], loop))
            return true;
    return false;
}

static inline bool access_writes(const Access *access)
{
    return access->op->kind == HW_STORE || access->op->kind == HW_ATOMIC;
}

static inline bool access_is_on_chip(const Access *access)
{
    return access->storage_class == STORAGE_CLASS_RAM || access->storage_class == STORAGE_CLASS_ROM;
}

static inline bool op_is_channel_call(const HwOp *op)
{
    return op->kind == HW_CHANNEL_READ || op->kind == HW_CHANNEL_WRITE;
}

/* A key for the end of the channel that a call uses. */
static inline gpointer op_get_channel_key(const HwOp *op)
{
    return GUINT_TO_POINTER(2 * op->channel + (op->kind == HW_CHANNEL_READ));
}

/* The merged access or the call that happens at a cell, or NULL. */
static inline const Access *cell_get_site(const Cell *cell)
{
    const Access *leader = cell->access ? cell->access->leader : NULL;
    return leader && leader->timed == cell && leader->has_site ? leader : NULL;
}

/* A store to RAM may start together with a load that must read first. */
static inline bool edge_overlaps(const Edge *edge)
{
    const Access *first = edge->from->access;
    return edge->kind == EDGE_MEMORY && first->op->kind == HW_LOAD &&
           first->storage_class == STORAGE_CLASS_RAM && !first->leader->has_slot;
}

static inline uint32_t ticks_to_cycles(uint64_t ticks)
{
    return (uint32_t)MIN((ticks + CYCLE_TICKS - 1) / CYCLE_TICKS, UINT32_MAX / 2);
}

static inline uint64_t round_up_to_power_of_two(uint64_t value)
{
    return value <= 1 ? 1 : UINT64_C(1) << g_bit_storage(value - 1);
}
