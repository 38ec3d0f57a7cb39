/* The state of the pipeline back end. Private to this directory.
 *
 * A compute unit is one chain of nodes, built from a KernelTiming and joined by FIFOs with a
 * latency. Nodes tick from upstream to downstream, so that latency may be 0. The tick functions in
 * stage.c, loop.c and group.c are the general path, which the reference engine runs alone. */
#pragma once
#include "backend/backend.h"
#include "backend/pipeline/channel.h"
#include "backend/pipeline/lsu/lsu.h"
#include "backend/pipeline/stall_counters.h"
#include "backend/pipeline/token.h"
#include "backend/pipeline/trend.h"

typedef struct PipelineNode PipelineNode;
typedef struct ComputeUnit ComputeUnit;
typedef struct KernelJob KernelJob;
typedef struct Tap Tap;
typedef struct FastForward FastForward;
typedef struct LoopShortcut LoopShortcut;

struct PipelineNode {
    Component component;
    ComputeUnit *cu;
    PipelineNode *previous, *next;
    TokenQueue fifo; /* The input FIFO. */
    uint32_t capacity, latency_cycles;
    bool is_previous_blocked; /* The previous node waits for a free slot. */
    bool starved;             /* Listed in KernelJob.starved. */
};

typedef struct {
    uint32_t free_tokens;
    Component *gate; /* The stage that acquires credits. */
} CreditCounter;

/* An on-chip memory whose ports are arbitrated. */
typedef struct {
    const DesignMemory *design;
    struct RamBank {
        Cycle cycle;
        uint32_t served, reserved; /* Ports in that cycle, and in the next. */
    } *banks;
} ArbitratedRam;

typedef enum {
    OP_COLLECT, /* The response of an LSU. */
    OP_RELEASE, /* Returns a credit to a concurrency limit. */
    OP_ACQUIRE,
    OP_REQUEST,
    OP_IDEAL, /* An access to a memory that never stalls. */
    OP_PORT,
    OP_READ,
    OP_WRITE,
    OP_POLLED, /* A non-blocking call, already made at execution's request. */
    OP_PRINT,
} OpKind;

typedef struct {
    OpKind kind;
    uint32_t min_progress; /* Frame.progress at which the event is final; 0 without an event. */
    union {
        Lsu *lsu;
        CreditCounter *credits;
        ArbitratedRam *ram;
        Channel *channel;
    };
    uint64_t requests, refusals;
    Wait wait;
} Op;

/* Performs its ops in order, and then forwards the token. */
typedef struct {
    PipelineNode node;
    Op *ops, *ops_end;
    Op *pending; /* The next op for the front token. */
} PipelineStage;

/* The progress of a loop invocation or a launch at one time. */
typedef struct {
    Cycle cycle;       /* Skipped cycles included. */
    uint64_t work;     /* Iterations, those of inner loops too, each weighted by its loop's II. */
    uint64_t finished; /* Iterations, or groups. */
} WorkMark;

struct LoopInvocation {
    PipelineToken parent; /* The token that entered the loop. */
    Frame *root;          /* The work-item's kernel frame; NULL in WorkGroup.invocation. */
    WorkGroup *group;
    Frame *issued;   /* The latest frame, while its successor is unknown. */
    Frame *upcoming; /* The successor, or NULL until known. */
    uint64_t issued_count;
    uint32_t in_flight, idle_slots;
    bool ended;   /* The last iteration has issued. */
    bool issuing; /* Admitted at the loop header. */
    bool inside;  /* `parent` has not left the loop. */
    Cycle start;
    uint64_t skipped_cycles; /* Cycles of this invocation that sampling skipped. */
    uint64_t work;
    WorkMark mark; /* At the latest exit of an iteration. */
    LoopInvocation *next_free;
};

typedef struct PipelineLoop PipelineLoop;

struct PipelineLoop {
    PipelineNode header;
    const DesignLoop *design;
    uint32_t slot;   /* In the enclosing frame. */
    bool framed;     /* If false, execution only counts the iterations. */
    uint32_t weight; /* The work of an iteration. */
    bool is_serial;  /* An iteration issues only when the previous one has left. */
    bool has_barrier;
    uint32_t issue_delay_cycles; /* After the previous iteration's issue or, if serial, its exit. */
    uint32_t max_invocations, speculated_tokens;
    TokenQueue issue_queue; /* Invocations that will issue again, by `ready`. */
    uint32_t admitted, inside;
    GPtrArray *invocations; /* All allocated invocations, including free ones. */
    LoopInvocation *free_invocations;
    LoopResult result;
    Wait interval, recurrence, lookahead;
    LoopShortcut *shortcut; /* May be NULL; see fast/. */

    /* State that limits how far execution runs ahead; see event_source.c. */
    PipelineLoop *first_inner, *outer;
    bool *slot_is_loop;
    uint64_t ahead_of_inner; /* Iterations that first_inner has not finished issuing. */
    bool deferred;

    LoopTrend trend;         /* Over reported time; see watchdog.c. */
    LoopTrend untimed_trend; /* Over iterations that sampling executes untimed. */
    struct Track *track;     /* May be NULL; see sampling/. */
};

typedef struct {
    PipelineNode node;
    PipelineLoop *loop;
} LoopExit;

typedef struct {
    PipelineNode node;
    const DesignNode *design;
    TokenQueue released;
    uint64_t held;
    Wait wait;
} Barrier;

struct WorkGroup {
    LoopInvocation invocation; /* The owner of tokens outside loops. */
    void *handle;              /* From StreamMethods.begin_group. */
    uint64_t tokens_to_begin, tokens_out;
    Barrier *barrier; /* Where `gathered` wait. */
    TokenQueue gathered;
    WorkGroup *next_free;
};

constexpr int DISPATCH_BATCH = 64;

typedef struct {
    PipelineNode node;
    WorkGroup *group;
    Frame *batch[DISPATCH_BATCH];
    size_t batch_next, batch_count;
    bool has_open_frames;               /* Some token has issued before its frame was closed. */
    uint32_t groups_inside, max_groups; /* A `max_groups` of 0 is no limit. */
    WorkGroup *free_groups;
    Wait wait;
} Entry;

typedef struct {
    PipelineNode node;
    bool draining; /* The last group has left, and stores are outstanding. */
    Wait wait;
} Exit;

struct ComputeUnit {
    Sim *sim;
    Hardware *hardware;
    KernelJob *job; /* NULL while idle. */
    StallCounters stalls;
    Entry *entry;
    PipelineLoop **loops; /* Indexed like DesignKernel.loops. */
    GPtrArray *stages;
    Op *ops; /* Those of all stages, in pipeline order. */
    size_t op_count;
    Wait lookahead;
    FastForward *fast_forward; /* May be NULL; see fast/. */
};

/* All compute units of one kernel. */
struct Hardware {
    const DesignKernel *kernel;
    const KernelTiming *timing;
    ComputeUnit *cus;
    uint32_t cu_count;
    GPtrArray *stores; /* The LSUs that write global memory. */
    Frame *blank;      /* A closed frame in which everything is predicated off. */
    uint32_t launches;
    bool busy;
    bool is_free_running; /* Has sites, and all of them write free-running channels. */
    KernelJob *last_submitted;
    Cycle finish_cycle; /* Engine cycle in which the latest launch finished. */
};

typedef enum {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_DONE,
} JobState;

/* A launch, or an autorun kernel. */
struct KernelJob {
    const DesignKernel *kernel;
    EventStream *stream;
    uint64_t groups, group_tokens; /* 1 and 1 for a task. */
    Launch launch;                 /* Only the dependences stay valid after submission. */
    Sim *sim;
    Hardware *hardware;
    JobState state;
    const KernelJob *previous; /* The previous launch of the same kernel, or NULL. */
    uint32_t phase;            /* Number of launches up to this one with `after_earlier`. */
    uint32_t chain_length;     /* Launches in the longest dependence chain that ends here. */
    Cycle due_cycle;           /* Engine cycle in which the launch overhead ends, or NEVER. */
    Cycle gap_cycles;          /* Since the end of the previous launch of its kernel. */
    uint64_t next_group, groups_done, tokens_issued;
    uint64_t group_work;     /* Work of the latest group to leave. */
    struct Skipped *skipped; /* NULL until sampling skips work. */
    Cycle engine_start;      /* Engine cycle of the start. */
    Cycle next_offer;        /* Earliest dispatch of the next group: one per cycle. */
    bool is_starved;
    bool is_left_running; /* The kernel never returns, and the run no longer waits for it. */
    GPtrArray *starved;   /* Nodes to wake when `is_starved` clears. */
    GPtrArray *deferred;  /* Loops to wake when execution advances. */
    KernelResult result;
    uint64_t busy_cycles; /* Cycles not spent waiting for other kernels. */
    uint64_t lookahead_cycles;
    uint64_t refused_polls;
    uint64_t observed_work, observed_refused_polls; /* At the watchdog's latest check. */
    struct Track *track;                            /* May be NULL; see sampling/. */
};

struct Sim {
    Backend backend;
    Arena *arena;
    const Design *design;
    const Board *board;
    RunOptions options;
    Engine *engine;
    LsuSystem *memory; /* NULL if ideal. */
    Channel *channels;
    Hardware *hardware; /* Indexed like Design.kernels. */
    GPtrArray *jobs, *autoruns;
    GPtrArray *cus; /* The compute units of all kernels. */
    uint32_t first_unfinished;
    uint32_t chain_length, earlier_chain_length; /* The longest of all, and of earlier phases. */
    bool is_input_consumed;                      /* Ends a run without launches. */
    uint64_t idle_cycles;                        /* Engine cycles that reported time excludes. */
    Cycle end;               /* Reported cycle in which the latest launch finished. */
    uint64_t skipped_cycles; /* Cycles that sampling adds to engine time. */
    double skipped_error_cycles;
    RunStatus status;
    Failure failure;
    GArray *blocked;
    Tap *taps; /* See probes.h. */
};

TickFunction loop_header_tick, loop_exit_tick, entry_tick, barrier_tick, exit_tick;

/* Returns `now` if the entry has a group or has just begun one; else when it is next due. */
Cycle entry_find_group(Entry *entry, Cycle now);
/* Makes execution begin the group's next tokens. */
void entry_begin_batch(Entry *entry);
/* Returns `now` if the entry can issue batch[batch_next]; else when it is next due. */
Cycle entry_prepare_token(Entry *entry, Cycle now);
/* Call it when the last token of `group` has left. */
void group_end(ComputeUnit *cu, WorkGroup *group, Cycle now);

/* build.c: fills sim->channels and sim->hardware, with the general tick in every node. */
void sim_build_hardware(Sim *sim);

/* Ends the run. Only the first failure is recorded. */
void sim_fail(Sim *sim, RunStatus status, Failure failure);
/* Fails the run: some work-items wait at `barrier`, and `others` describes the rest. */
void sim_fail_divergence(const ComputeUnit *cu, const DesignNode *barrier, const char *others);

static inline bool is_channel_call(const DesignSite *site)
{
    return site && (site->kind == SITE_CHANNEL_READ || site->kind == SITE_CHANNEL_WRITE);
}

/* Converts an engine cycle since the latest skip or idle period to reported time. */
static inline Cycle sim_to_user_time(const Sim *sim, Cycle engine_cycle)
{
    Cycle time = engine_cycle + sim->skipped_cycles;
    return time - MIN(time, sim->idle_cycles);
}

static inline Cycle sim_to_engine_time(const Sim *sim, Cycle user_cycle)
{
    Cycle time = user_cycle + MIN(sim->idle_cycles, NEVER - user_cycle);
    return time - MIN(time, sim->skipped_cycles);
}

static inline Cycle sim_get_time(const Sim *sim)
{
    return sim_to_user_time(sim, sim->engine->now);
}

/* Records that `tokens` more tokens of the batch have issued. */
static inline void entry_consume_tokens(Entry *entry, size_t tokens)
{
    entry->batch_next += tokens;
    if (entry->batch_next == entry->batch_count && entry->group->tokens_to_begin == 0)
        entry->group = NULL;
}

static inline void invocation_follow_link(LoopInvocation *invocation)
{
    invocation->upcoming = invocation->issued->next;
    __builtin_prefetch(invocation->upcoming); /* Many kernels' frames outgrow the cache. */
    invocation->ended = !invocation->upcoming;
    invocation->issued = NULL;
}

/* On false, `node` will be woken when a slot is free. */
static inline bool node_can_send(PipelineNode *node)
{
    PipelineNode *next = node->next;
    if (queue_get_count(&next->fifo) < next->capacity)
        return true;
    next->is_previous_blocked = true;
    return false;
}

static inline void node_send_token(PipelineNode *node, Frame *frame, LoopInvocation *owner,
                                   Cycle now)
{
    PipelineNode *next = node->next;
    TokenQueue *fifo = &next->fifo;
    Cycle ready = now + next->latency_cycles;
    if (fifo->head == fifo->tail)
        component_wake(&next->component, ready);
    fifo->tokens[fifo->tail++ & fifo->mask] = (PipelineToken){frame, owner, ready};
}

/* Drops the front token. Returns when `node` is next due. */
static inline Cycle node_pop_token(PipelineNode *node, Cycle now)
{
    node->fifo.head++;
    if (node->is_previous_blocked) {
        node->is_previous_blocked = false;
        component_wake(&node->previous->component, now);
    }
    return MAX(queue_get_ready_cycle(&node->fifo), now + 1);
}

/* Returns when the header can admit the next invocation, or NEVER. */
static inline Cycle loop_get_admission_cycle(const PipelineLoop *loop)
{
    return loop->admitted < loop->max_invocations ? queue_get_ready_cycle(&loop->header.fifo)
                                                  : NEVER;
}

static inline Frame *token_get_root(const PipelineToken *token)
{
    return token->owner->root ? token->owner->root : token->frame;
}
