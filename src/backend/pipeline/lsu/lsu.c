/* Rules common to all LSUs: the request rate, the store buffer, and in-order responses. */
#include <string.h>

#include "backend/pipeline/lsu/state.h"

/* An access of any width is accepted as soon as the buffer has one free word. */
static bool has_store_capacity(LsuState *lsu, WordRange range, Cycle now)
{
    if (lsu->policy == POLICY_COALESCE && lsu->open_words && range.first == lsu->last_word &&
        range.last == lsu->last_word)
        return true;
    for (; lsu->opened - lsu->freed >= lsu->system->board->lsus.store_buffer_words; lsu->freed++) {
        Cycle sent = lsu_get_word(lsu, lsu->freed)->sent_cycle;
        if (sent > now) {
            /* A buffer that is smaller than a burst would otherwise wait for the timeout. */
            if (lsu->open_words >= lsu->system->board->lsus.store_buffer_words)
                lsu_close_burst(lsu, now);
            wake_if_known(lsu->issuer, &lsu->issuer_waits, sent);
            return false;
        }
    }
    return true;
}

static bool joins_current_word(const LsuState *lsu, WordRange range)
{
    return range.first == lsu->current_word && range.last == lsu->current_word &&
           !(range.fills_last && lsu->acts_on_fill) &&
           lsu->front.requests < lsu->front.window_requests;
}

static void (*const accept_functions[])(LsuState *, const WordRange *, Cycle) = {
    [POLICY_COALESCE] = coalescer_accept,
    [POLICY_CACHE] = coalescer_accept_cached,
    [POLICY_UNMERGED] = coalescer_accept_unmerged,
    [POLICY_PREFETCH] = prefetcher_accept,
    [POLICY_CONSTANT_CACHE] = constant_cache_accept,
};

bool lsu_issue_request(Lsu *front, uint64_t address, Cycle now)
{
    LsuState *lsu = (LsuState *)front;
    if (now < front->free_cycle) {
        wake_if_known(lsu->issuer, &lsu->issuer_waits, front->free_cycle);
        return false;
    }
    if (address == 0) {
        front->free_cycle = now + 1;
        front->window_requests += front->window_requests != UINT64_MAX;
        lsu->skip_count++;
    } else {
        uint64_t end = address + lsu->access_bytes;
        WordRange range = {address >> lsu->word_shift, (end - 1) >> lsu->word_shift,
                           !(end & (lsu->word_bytes - 1))};
        if (lsu->is_store && !has_store_capacity(lsu, range, now))
            return false;
        front->free_cycle =
            now + (lsu->wide_cycles ? lsu->wide_cycles : 1 + range.last - range.first);
        front->touched_cycle = now;
        if (range.last - range.first > (lsu->access_bytes - 1) >> lsu->word_shift) {
            lsu->split_count++;
            lsu->split_address = address;
        }
        if (!joins_current_word(lsu, range))
            accept_functions[lsu->policy](lsu, &range, now);
    }
    lsu->issuer_waits = false;
    front->requests++;
    return true;
}

bool lsu_collect_response(Lsu *front, Cycle now)
{
    LsuState *lsu = (LsuState *)front;
    uint64_t next_waiting = UINT64_MAX;
    for (; lsu->responded < lsu->claimed; lsu->responded++) {
        const LsuWord *word = lsu_get_word(lsu, lsu->responded);
        if (word->request != front->collected) {
            next_waiting = word->request;
            break;
        }
        lsu->receiver_waits = word->response_cycle == NEVER;
        if (lsu->receiver_waits)
            return false;
        lsu->response_cycle = MAX(lsu->response_cycle, word->response_cycle);
    }
    if (now < lsu->response_cycle) {
        component_wake(lsu->receiver, lsu->response_cycle);
        return false;
    }
    /* Only a response that needed a word from memory resumes the timeout. */
    if (lsu->is_suspended && front->collected == front->next_waiting) {
        lsu->is_suspended = false;
        lsu_start_timer(lsu, now + lsu->idle_cycles);
    }
    front->next_waiting = next_waiting;
    front->collected++;
    return true;
}

bool lsu_drain(Lsu *front, Component *waiter, Cycle now)
{
    LsuState *lsu = (LsuState *)front;
    if (!lsu->is_store)
        return true;
    lsu_close_burst(lsu, now);
    if (lsu->incomplete_words)
        lsu->drain_waiter = waiter;
    else if (now < lsu->last_sent_cycle)
        component_wake(waiter, lsu->last_sent_cycle);
    else
        return true;
    return false;
}

void lsu_finish(Lsu *front, SiteResult *result)
{
    LsuState *lsu = (LsuState *)front;
    uint64_t words = lsu->opened - lsu->reported_words;
    result->moved_bytes += words * lsu->word_bytes * (lsu->kind == BURST_ATOMIC ? 2 : 1);
    result->busy_cycles += fixed_point_to_cycle(lsu->busy);
    if (lsu->split_count) {
        result->split_share =
            (double)lsu->split_count / (double)(front->requests - lsu->reported_requests);
        result->split_address = lsu->split_address;
    }
    if (lsu->cache) {
        result->cache_hits +=
            front->requests - lsu->reported_requests - lsu->skip_count - lsu->miss_count;
        /* The constant cache outlives a launch (Best Practices 8.3.1). */
        if (lsu->policy == POLICY_CACHE && lsu->cache->is_used)
            memset(lsu->cache->tags, 0, (lsu->cache->mask + 1) * sizeof *lsu->cache->tags);
        lsu->cache->is_used = false;
    }
    lsu->previous_range = (WordRange){.first = NO_WORD};
    lsu_clear_current_word(lsu);
    lsu->reported_words = lsu->opened;
    lsu->reported_requests = front->requests;
    lsu->skip_count = lsu->miss_count = lsu->split_count = lsu->busy = 0;
}
