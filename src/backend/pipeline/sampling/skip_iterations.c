/* Skips iterations of a task's loop. Execution runs ahead, so that each slice of iterations is
 * profiled before it is skipped, and one that differs from the timed window is left to be timed. */
#include "backend/pipeline/event_source.h"
#include "backend/pipeline/sampling/skip_profile.h"

/* A longer iteration is better skipped through its inner loops. */
constexpr int ITERATION_WORK = 1 << 21;
constexpr int MAX_ITERATION_STEPS = ITERATION_WORK / 256;
constexpr int MAX_BUFFERED_BYTES = 128 << 20;
constexpr int LOOKAHEAD_WORK = 8192; /* More than issues between two steps of the sampler. */
/* Each iteration that is executed can issue, so running ahead stops at this much in flight. */
constexpr int MAX_WORK_IN_FLIGHT = 1 << 16;

static uint64_t get_iteration_work(const LoopInvocation *invocation)
{
    return MAX(invocation->work / MAX(invocation->issued_count - invocation->in_flight, 1), 1);
}

/* Returns false if the iteration is too long, or is blocked by a channel or by a fault, which is
 * reported when it is timed. */
static bool try_close_frame(const PipelineLoop *loop, const LoopInvocation *invocation,
                            Profiler *profiler, const Frame *frame)
{
    KernelJob *job = loop->header.cu->job;
    EventStream *stream = job->stream;
    for (uint32_t steps = 0; frame->progress != FRAME_CLOSED; steps++) {
        if (invocation->mark.finished < profiler->min_finished)
            return false;
        if ((steps == 0 && get_iteration_work(invocation) > ITERATION_WORK) ||
            steps > MAX_ITERATION_STEPS || stream_get_buffered_bytes(stream) > MAX_BUFFERED_BYTES) {
            profiler->min_finished = invocation->mark.finished + 1;
            return false;
        }
        if (stream->methods->advance(stream, invocation->root) != STREAM_MOVED)
            return false;
        while (job->deferred->len > 0)
            event_source_resume_loop(g_ptr_array_index(job->deferred, 0), job->sim->engine->now);
    }
    return true;
}

/* A closed frame and the iterations of its inner loops. */
static void profile_frame(Profiler *profiler, const SkippedBody *body, const Frame *frame)
{
    for (guint i = 0; i < body->inner->len; i++) {
        const SkippedBody *inner = g_ptr_array_index(body->inner, i);
        uint64_t event = frame->slots[inner->slot];
        bool is_framed = inner->loop->body.slot_count > 0;
        uint64_t trip_count = is_framed ? 0 : event;
        for (const Frame *next = is_framed ? (Frame *)(uintptr_t)event : NULL; next;
             next = next->next, trip_count++)
            profile_frame(profiler, inner, next);
        profiler_add_invocation(profiler, inner, trip_count);
    }
    profiler_add_frame(profiler, body, frame);
}

/* Fills profiler->slice with about `work` of the iterations from profiler->profiled_end on. */
static void profile_slice(const PipelineLoop *loop, const LoopInvocation *invocation,
                          Profiler *profiler, uint64_t work)
{
    profile_clear(&profiler->slice);
    if (invocation->issued && !try_close_frame(loop, invocation, profiler, invocation->issued))
        return;
    const Frame *frame = invocation->issued ? invocation->issued->next : invocation->upcoming;
    profiler->profiled_end = MAX(profiler->profiled_end, invocation->issued_count);
    for (uint64_t i = invocation->issued_count; i < profiler->profiled_end; i++)
        frame = frame->next;
    for (;
         frame && profiler->slice.work < work && try_close_frame(loop, invocation, profiler, frame);
         frame = frame->next) {
        profile_frame(profiler, profiler->body, frame);
        profiler_add_invocation(profiler, profiler->body, 1);
        profiler->profiled_end++;
    }
}

void skip_profile_ahead(PipelineLoop *loop, LoopInvocation *invocation, Profiler *profiler)
{
    uint64_t iteration_work = get_iteration_work(invocation);
    uint64_t ahead_count =
        profiler->profiled_end - MIN(invocation->issued_count, profiler->profiled_end);
    bool is_crowded =
        invocation->in_flight > 2 && invocation->in_flight * iteration_work > MAX_WORK_IN_FLIGHT;
    if (ahead_count * iteration_work >= LOOKAHEAD_WORK || (is_crowded && profiler->window.work > 0))
        return;
    profile_slice(loop, invocation, profiler, LOOKAHEAD_WORK - ahead_count * iteration_work);
    profile_add(&profiler->window, &profiler->slice);
    profiler->accepted_end = profiler->profiled_end;
}

bool skip_prepare_iteration(PipelineLoop *loop, LoopInvocation *invocation, Profiler *profiler)
{
    if (invocation->issued) {
        if (!try_close_frame(loop, invocation, profiler, invocation->issued))
            return false;
        invocation_follow_link(invocation);
        event_source_resume_loop(loop, loop->header.cu->sim->engine->now);
    }
    return !invocation->ended;
}

/* False if no further iteration may be skipped now. */
static bool accept_next_slice(const PipelineLoop *loop, const LoopInvocation *invocation,
                              Profiler *profiler, SkipOutcome *outcome)
{
    profile_slice(loop, invocation, profiler, profiler->slice_work);
    if (profiler->slice.work == 0) {
        /* Another kernel may yet supply the value that it lacks. */
        outcome->at_end = !design_uses_channels(loop->header.cu->job->kernel);
        return false;
    }
    outcome->has_changed = !profiler_accept_slice(profiler);
    if (!outcome->has_changed)
        profiler->accepted_end = profiler->profiled_end;
    return !outcome->has_changed;
}

SkipOutcome skip_iterations(PipelineLoop *loop, LoopInvocation *invocation, Profiler *profiler,
                            uint64_t work)
{
    Skipped *skipped = skip_get_state(loop->header.cu->job);
    SkippedBody *body = &skipped->bodies[loop->design->index + 1];
    SkipOutcome outcome = {0};
    skipped->root = invocation->root;
    for (skipped->work = 0; skipped->work < work; invocation->issued_count++) {
        if (invocation->issued_count >= profiler->accepted_end &&
            !accept_next_slice(loop, invocation, profiler, &outcome))
            break;
        Frame *frame = invocation->upcoming, *next = frame->next;
        outcome.at_end = !next || !skip_count_frame(skipped, body, frame);
        if (outcome.at_end)
            break;
        invocation->upcoming = next;
    }
    outcome.work = skipped->work;
    invocation->work += outcome.work;
    return outcome;
}
