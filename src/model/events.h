/* The events that execution passes to a back end.
 *
 * Each pass through a body (a work-item or SIMD bundle through a kernel, an iteration through a
 * loop) fills one Frame. The frames of a loop invocation form a list that starts in a slot of the
 * enclosing frame. So every invocation in flight has its own cursor, and the simulator alone
 * decides in which order tokens reach a site. Execution is lazy: it advances when the simulator
 * lacks an event.
 *
 * A slot holds 0 if its site was predicated off, or else:
 *
 *   global access         its address (model/address.h)
 *   arbitrated RAM        its byte offset + 1
 *   channel call          EVENT_DONE, or EVENT_REFUSED if a non-blocking call failed
 *   barrier               EVENT_DONE
 *   printf                the length of the stream's text after it
 *   loop with slots       its first Frame
 *   loop without slots    how many iterations have begun */
#pragma once
#include "model/result.h"

constexpr int EVENT_DONE = 1;
constexpr int EVENT_REFUSED = 2;

#define FRAME_CLOSED UINT64_MAX

typedef struct Frame {
    /* The next iteration; NULL in a closed frame means that there is none. In a kernel frame, the
     * stream owns this member. */
    struct Frame *next;
    uint64_t progress; /* The slots below this one are final. FRAME_CLOSED: `next` is too. */
    uint64_t slots[];
} Frame;

/* The frames of one body. The stream allocates them, and the simulator releases them. */
typedef struct {
    Frame *free;
    uint64_t taken;
    uint64_t frame_bytes;
} FramePool;

static inline void frame_release(FramePool *pool, Frame *frame)
{
    frame->next = pool->free;
    pool->free = frame;
    pool->taken--;
}

typedef enum {
    STREAM_MOVED,
    STREAM_STARVED, /* Execution needs a channel value that cannot be computed yet. */
    STREAM_FAULT,
} StreamStatus;

constexpr int LOOP_DISTANCE_COUNT = 16;

/* For a loop that polls or has no plain counter: the latest difference between the operands of each
 * comparison of a loop variable. Unused entries are 0. */
typedef struct {
    int64_t differences[LOOP_DISTANCE_COUNT];
} LoopDistances;

/* Risks that static analysis cannot rule out for a range of work-groups. */
typedef enum {
    GROUPS_MAY_FAULT = 1,     /* An access out of bounds, a divergent barrier or undefined code. */
    GROUPS_SPAN_BOUNDARY = 2, /* A comparison of ids changes its outcome within the range. */
    GROUPS_IRREGULAR = 4,     /* An address or branch depends on data, or non-linearly on ids. */
    GROUPS_MAY_RACE = 8,      /* Races are checked, and distant groups may share an address. */
} GroupRisk;

typedef struct EventStream EventStream;

typedef struct {
    /* Groups are numbered with dimension 0 fastest. A task or a run of an autorun kernel is a group
     * of one token. */
    void *(*begin_group)(EventStream *stream, uint64_t index);
    /* Returns the frames of the group's next tokens: from 1 to `count`. If the last is closed, all
     * are. */
    size_t (*begin_tokens)(EventStream *stream, void *group, Frame **frames, size_t count);
    void (*end_group)(EventStream *stream, void *group);
    /* Resumes the token whose open kernel frame is `root`. This passes a barrier, so request no
     * event behind one until the whole group has arrived. */
    StreamStatus (*advance)(EventStream *stream, Frame *root);
    /* Commits the stream's printf output up to `length`. */
    void (*print)(EventStream *stream, uint64_t length);
    /* Returns the GroupRisk bits of groups `first` to `end` - 1, without executing them. NULL if
     * the stream computes no values. */
    uint32_t (*analyze_groups)(EventStream *stream, uint64_t first, uint64_t end);
} StreamMethods;

/* The simulator's callbacks for a stream. */
typedef struct {
    /* Makes a non-blocking call now. `ordinal` counts the elements that execution has moved at this
     * end of the channel before it. */
    bool (*poll)(void *client, uint32_t channel, bool is_write, uint64_t ordinal);
    /* Signals that a starved stream can advance. */
    void (*wake)(void *client);
} StreamClient;

/* One launch, or one autorun kernel. */
struct EventStream {
    const StreamMethods *methods;
    FramePool *pools; /* For the kernel's body, and then as DesignKernel.loops. */
    size_t pool_count;
    /* Suspended before a time-dependent call, which the next advance makes. */
    bool awaits_poll;
    bool awaits_site;         /* Only that call's stage may advance the stream. */
    uint64_t shares_memory;   /* 1 if a concurrent launch conflicts on a buffer; else 0. */
    LoopDistances *distances; /* For each loop, once a group has begun; or NULL. */
    bool at_barrier;          /* The latest advance ended at a barrier. */
    Failure failure;          /* After STREAM_FAULT. */
    const StreamClient *client_methods;
    void *client; /* The simulator sets both when the launch starts. */
};

/* Returns the bytes of the frames by which execution is ahead of the simulator. */
static inline uint64_t stream_get_buffered_bytes(const EventStream *stream)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < stream->pool_count; i++)
        bytes += stream->pools[i].taken * stream->pools[i].frame_bytes;
    return bytes;
}
