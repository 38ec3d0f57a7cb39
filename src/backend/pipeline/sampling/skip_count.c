/* Counts the events of skipped work, executing it as needed, and adds them to the result. */
#include "backend/pipeline/sampling/skip_count.h"
#include "backend/pipeline/event_source.h"
#include "backend/pipeline/sampling/skip_profile.h"
#include "backend/pipeline/watchdog.h"

constexpr int LIMIT_CHECK_TRIPS = 64;

static void describe_site(const Skipped *skipped, SkippedBody *body, const DesignSite *design)
{
    if (design->slot == NO_SLOT)
        return;
    SkippedSite *site = body->sites_end++;
    *site = (SkippedSite){design->slot, .design = design};
    if (!is_channel_call(design))
        return;
    Channel *channel = &skipped->job->sim->channels[design->channel];
    site->transfers = design->kind == SITE_CHANNEL_READ ? &channel->reads : &channel->writes;
}

static SkippedBody *describe_body(Skipped *skipped, const DesignBody *design,
                                  const DesignNode *node)
{
    Arena *arena = skipped->job->sim->arena;
    SkippedBody *body = &skipped->bodies[node ? node->loop->index + 1 : 0];
    *body = (SkippedBody){
        .loop = node ? node->loop : NULL,
        .slot = node ? node->slot : 0,
        .weight = node ? skipped->job->hardware->cus[0].loops[node->loop->index]->weight : 1,
        .inner = arena_new_list(arena),
        .first_row = skipped->row_count,
    };
    body->sites = body->sites_end = ARENA_ARRAY(arena, SkippedSite, design->slot_count);
    body->barriers = body->barriers_end = ARENA_ARRAY(arena, SkippedBarrier, design->node_count);
    FOR_EACH (n, design->nodes, design->node_count) {
        for (size_t i = 0; i < n->site_count; i++)
            describe_site(skipped, body, n->sites[i]);
        if (n->kind == NODE_BARRIER) {
            body->barriers_end->node = n;
            g_ptr_array_add(skipped->barriers, body->barriers_end++);
        }
    }
    skipped->row_count += 1 + (uint32_t)(body->sites_end - body->sites);
    FOR_EACH (n, design->nodes, design->node_count)
        if (n->kind == NODE_LOOP)
            g_ptr_array_add(body->inner, describe_body(skipped, &n->loop->body, n));
    body->end_row = skipped->row_count;
    return body;
}

Skipped *skip_get_state(KernelJob *job)
{
    if (!job->skipped) {
        const DesignKernel *kernel = job->kernel;
        job->skipped = ARENA_NEW(job->sim->arena, Skipped);
        job->skipped->job = job;
        job->skipped->bodies = ARENA_ARRAY(job->sim->arena, SkippedBody, kernel->loop_count + 1);
        job->skipped->barriers = arena_new_list(job->sim->arena);
        describe_body(job->skipped, &kernel->body, NULL);
    }
    return job->skipped;
}

static bool count_loop(Skipped *skipped, SkippedBody *body, const Frame *around);

static inline bool count_frame(Skipped *skipped, SkippedBody *body, const Frame *frame)
{
    for (uint32_t i = 0; i < body->inner->len; i++)
        if (!count_loop(skipped, g_ptr_array_index(body->inner, i), frame))
            return false;
    while (frame->progress != FRAME_CLOSED)
        if (!event_source_execute(skipped->job, skipped->root))
            return false;
    for (SkippedSite *site = body->sites; site < body->sites_end; site++) {
        bool is_active = frame->slots[site->slot] != 0;
        site->requests += is_active;
        if (site->transfers)
            *site->transfers += is_active;
    }
    for (SkippedBarrier *barrier = body->barriers; barrier < body->barriers_end; barrier++)
        barrier->arrival_count += frame->slots[barrier->node->slot] != 0;
    if (skipped->profiler)
        profiler_add_frame(skipped->profiler, body, frame);
    return true;
}

static void add_trip_count(Skipped *skipped, SkippedBody *body, uint64_t trip_count)
{
    body->result.iterations += trip_count;
    skipped->work += trip_count * body->weight;
    if (skipped->profiler)
        profiler_add_invocation(skipped->profiler, body, trip_count);
}

static FramePool *get_pool(const Skipped *skipped, const SkippedBody *body)
{
    return &skipped->job->stream->pools[body - skipped->bodies];
}

/* Counts and releases a list of frames. */
static bool count_frames(Skipped *skipped, SkippedBody *body, Frame *frame, uint64_t *trip_count)
{
    FramePool *pool = get_pool(skipped, body);
    while (frame) {
        if (!count_frame(skipped, body, frame))
            return false;
        Frame *next = frame->next;
        frame_release(pool, frame);
        frame = next;
        ++*trip_count;
        if (*trip_count % LIMIT_CHECK_TRIPS == 0 &&
            !watchdog_check_untimed(skipped->job, body->loop, *trip_count))
            return false;
    }
    return true;
}

static bool count_loop(Skipped *skipped, SkippedBody *body, const Frame *around)
{
    bool framed = body->loop->body.slot_count > 0;
    const uint64_t *event = &around->slots[body->slot];
    while (around->progress <= body->slot && !(framed && *event))
        if (!watchdog_check_untimed(skipped->job, body->loop, *event) ||
            !event_source_execute(skipped->job, skipped->root))
            return false;
    uint64_t trip_count = framed ? 0 : *event;
    if (framed && !count_frames(skipped, body, (Frame *)(uintptr_t)*event, &trip_count))
        return false;
    add_trip_count(skipped, body, trip_count);
    body->result.invocations += trip_count > 0;
    return true;
}

bool skip_count_frame(Skipped *skipped, SkippedBody *body, Frame *frame)
{
    if (!count_frame(skipped, body, frame))
        return false;
    add_trip_count(skipped, body, 1);
    frame_release(get_pool(skipped, body), frame);
    return true;
}

static uint64_t scale_count(uint64_t count, double factor)
{
    return (uint64_t)((double)count * factor + 0.5);
}

void skip_complete_result(KernelJob *job)
{
    const Skipped *skipped = job->skipped;
    if (!skipped)
        return;
    KernelResult *result = &job->result;
    /* Unexecuted groups are assumed to resemble the rest. */
    double factor =
        (double)job->next_group / (double)(job->next_group - skipped->unexecuted_groups);
    result->work_items += (skipped->executed_groups + skipped->unexecuted_groups) *
                          job->group_tokens * result->kernel->simd_lanes;
    for (size_t i = 0; i <= result->kernel->loop_count; i++) {
        const SkippedBody *body = &skipped->bodies[i];
        if (body->loop) {
            LoopResult *loop = &result->loops[i - 1];
            loop->iterations = scale_count(loop->iterations + body->result.iterations, factor);
            loop->invocations = scale_count(loop->invocations + body->result.invocations, factor);
        }
        for (const SkippedSite *counted = body->sites; counted < body->sites_end; counted++) {
            SiteResult *site = &result->sites[counted->design->index];
            uint64_t requests = scale_count(site->requests + counted->requests, factor);
            double ratio = site->requests ? (double)requests / (double)site->requests : 1;
            site->requests = requests;
            site->used_bytes = requests * counted->design->used_bytes;
            site->moved_bytes = scale_count(site->moved_bytes, ratio);
            site->cache_hits = scale_count(site->cache_hits, ratio);
        }
    }
}
