/* Synthesizes the events that trip counts imply, and runs the engine on them.
 *
 * A report does not say which channel calls are conditional. So the end of a channel that would
 * make more calls than the other makes only as many, evenly spread. */
#include "model/frame_pool.h"
#include "tools/estimate/plan.h"

typedef struct {
    double share; /* Fraction of the passes that make a call. */
    double calls_left, passes;
} ReplayedEnd;

typedef struct {
    EventStream stream;
    Arena *arena;
    const KernelCounts *counts;
    ReplayedEnd *ends; /* For each channel, the writing and then the reading one. */
} Replay;

static uint64_t make_call(ReplayedEnd *end)
{
    end->passes++;
    bool is_due = ceil(end->passes * end->share) > ceil((end->passes - 1) * end->share);
    return is_due && end->calls_left-- > 0 ? EVENT_DONE : 0;
}

static Frame *make_frame(Replay *replay, const DesignBody *body, FramePool *pool);

static uint64_t make_invocation(Replay *replay, const DesignLoop *loop)
{
    uint64_t trip_count = (uint64_t)replay->counts->trip_counts[loop->index];
    if (loop->body.slot_count == 0)
        return trip_count;
    Frame *first = NULL, **link = &first;
    for (uint64_t i = 0; i < trip_count; i++) {
        *link = make_frame(replay, &loop->body, &replay->stream.pools[loop->index + 1]);
        link = &(*link)->next;
    }
    return (uintptr_t)first;
}

static Frame *make_frame(Replay *replay, const DesignBody *body, FramePool *pool)
{
    Frame *frame = frame_take(pool, replay->arena);
    *frame = (Frame){.progress = FRAME_CLOSED};
    FOR_EACH (node, body->nodes, body->node_count) {
        FOR_EACH_POINTER (const DesignSite, site, node->sites, node->site_count)
            if (site->slot != NO_SLOT)
                frame->slots[site->slot] = make_call(
                    &replay->ends[2 * (size_t)site->channel + (site->kind == SITE_CHANNEL_READ)]);
        if (node->loop)
            frame->slots[node->slot] = make_invocation(replay, node->loop);
    }
    return frame;
}

static void *begin_group(EventStream *stream, uint64_t)
{
    return stream;
}

static size_t begin_tokens(EventStream *stream, void *, Frame **frames, size_t)
{
    Replay *replay = (Replay *)stream;
    frames[0] = make_frame(replay, &replay->counts->kernel->body, &stream->pools[0]);
    return 1;
}

static void end_group(EventStream *, void *)
{
}

static ReplayedEnd *make_ends(Arena *arena, const Design *design, const KernelCounts *counts,
                              bool coupled)
{
    const ChannelTraffic *traffic = counts_sum_traffic(arena, design, counts);
    ReplayedEnd *ends = ARENA_ARRAY(arena, ReplayedEnd, 2 * design->channel_count);
    for (size_t i = 0; coupled && i < design->channel_count; i++) {
        double calls = MIN(traffic[i].writes, traffic[i].reads);
        ends[2 * i] = (ReplayedEnd){calls / MAX(traffic[i].writes, 1), calls, 0};
        ends[2 * i + 1] = (ReplayedEnd){calls / MAX(traffic[i].reads, 1), calls, 0};
    }
    return ends;
}

const Result *replay_run(const EstimatePlan *plan, const Design *design, const KernelCounts *counts,
                         bool coupled)
{
    static const StreamMethods methods = {begin_group, begin_tokens, .end_group = end_group};
    g_autoptr(Arena) frames = arena_new();
    g_autoptr(Diagnostics) ignored_diagnostics = diag_new();
    RunOptions options = {
        .clock_mhz = plan->estimate->clock_mhz, .ideal_memory = true, .max_cycles = INT64_MAX};
    Backend *backend = pipeline_backend.create(design, plan->estimate->board, &options);
    arena_adopt(plan->arena, backend, (GDestroyNotify)backend_free);
    ReplayedEnd *ends = make_ends(frames, design, counts, coupled);
    FOR_EACH (c, counts, design->kernel_count) {
        const DesignKernel *kernel = c->kernel;
        if (!c->runs)
            continue;
        Replay *replay = ARENA_NEW(frames, Replay);
        *replay = (Replay){{.methods = &methods,
                            .pools = frame_pools_new(frames, kernel),
                            .pool_count = kernel->loop_count + 1},
                           frames,
                           c,
                           ends};
        uint64_t tokens = (uint64_t)c->tokens;
        bool is_ndrange = kernel->kind == KERNEL_NDRANGE;
        uint64_t group_items = (is_ndrange ? MAX(tokens, 1) : 1) * kernel->simd_lanes;
        Launch launch = {.kernel = kernel,
                         .global = {group_items, is_ndrange ? kernel->compute_units : tokens, 1},
                         .local = {group_items, 1, 1}};
        backend->ops->submit(backend, &launch, &replay->stream);
    }
    return backend_run(backend, ignored_diagnostics);
}
