/* The burst-coalesced LSU, which merges accesses into words and words into bursts until a timeout,
 * with or without a private cache. The pipelined and constant LSUs send each access at once. */
#include "backend/pipeline/lsu/state.h"

void coalescer_init(LsuState *lsu, const DesignSite *site)
{
    const BoardLsus *parameters = &lsu->system->board->lsus;
    lsu->idle_cycles = lsu->is_store ? parameters->store_idle_cycles : parameters->load_idle_cycles;
    bool awaits_rest_of_word = lsu->is_store && !site->write_ack;
    lsu->partial_idle_cycles = awaits_rest_of_word ? parameters->store_partial_idle_cycles : 0;
    /* A cached load is the classic LSU on every family. */
    bool suspends = parameters->high_clock && !lsu->is_store && !lsu->cache;
    lsu->suspend_threshold =
        suspends ? site->latency_cycles - site->latency_cycles / 8 : UINT64_MAX;
}

/* Under back-pressure a load's burst stays open, and so grows. */
static bool may_close_early(const LsuState *lsu)
{
    return lsu->is_store || !lsu->closed.head;
}

static bool ends_burst(const LsuState *lsu, uint64_t word)
{
    return !((word + 1) & (lsu->burst_words - 1));
}

static uint64_t get_first_open_request(const LsuState *lsu)
{
    return lsu_get_word(lsu, lsu->opened - lsu->open_words)->request;
}

static void start_timeout(LsuState *lsu, Cycle now)
{
    if (may_close_early(lsu))
        lsu_start_timer(lsu, now + lsu->idle_cycles + 1);
}

void coalescer_accept(LsuState *lsu, const WordRange *range, Cycle now)
{
    Lsu *front = &lsu->front;
    uint64_t opened = lsu->opened;
    for (uint64_t word = range->first; word <= range->last; word++)
        if (!lsu->open_words || word != lsu->last_word)
            lsu_open_word(lsu, word, now);
    lsu_claim_words(lsu, lsu->opened);
    bool began_burst = lsu->open_words <= lsu->opened - opened;
    if (began_burst && lsu->receiver) /* Tokens wait for the burst, so its length is limited. */
        front->window_requests = front->requests + lsu->system->board->lsus.load_burst_accesses - 1;

    bool last_of_burst = ends_burst(lsu, range->last);
    if ((last_of_burst && range->fills_last) ||
        (front->requests >= front->window_requests && may_close_early(lsu))) {
        lsu_close_burst(lsu, now);
        return;
    }
    /* An access that fills the word may close the burst or shorten the timeout. */
    lsu_set_current_word(lsu, range->last, last_of_burst || lsu->partial_idle_cycles);
    lsu->has_partial_word = !range->fills_last;
    start_timeout(lsu, now);
}

/* Responses are in order, so a hit on a word that is still in flight waits for it implicitly. */
void coalescer_accept_cached(LsuState *lsu, const WordRange *range, Cycle now)
{
    LsuCache *cache = lsu->cache;
    for (uint64_t word = range->first; word <= range->last; word++) {
        uint64_t *tag = &cache->tags[word & cache->mask];
        if (*tag != word + 1) {
            *tag = word + 1;
            lsu_open_word(lsu, word, now);
        }
    }
    lsu_set_current_word(lsu, range->last, false);
    if (lsu->claimed == lsu->opened)
        return;
    lsu_claim_words(lsu, lsu->opened);
    cache->is_used = true;
    lsu->miss_count++;
    lsu->miss_cycle = now;
    uint64_t accesses = lsu->front.requests - get_first_open_request(lsu) + 1;
    if (ends_burst(lsu, lsu->last_word) ||
        (accesses >= lsu->system->board->lsus.load_burst_accesses && may_close_early(lsu)))
        lsu_close_burst(lsu, now);
    else
        start_timeout(lsu, now);
}

void coalescer_accept_unmerged(LsuState *lsu, const WordRange *range, Cycle now)
{
    for (uint64_t word = range->first; word <= range->last; word++)
        lsu_open_word(lsu, word, now);
    lsu_claim_words(lsu, lsu->opened);
    lsu_close_burst(lsu, now);
}

/* A miss blocks the LSU until its words arrive. An LSU that needs a word which is in flight to
 * another requests it again, and so waits about as long. */
void constant_cache_accept(LsuState *lsu, const WordRange *range, Cycle now)
{
    const LsuCache *cache = lsu->cache;
    for (uint64_t word = range->first; word <= range->last; word++) {
        uint64_t line = word & cache->mask;
        if (cache->tags[line] != word + 1 || now < cache->filled_cycles[line])
            lsu_open_word(lsu, word, now);
    }
    lsu_set_current_word(lsu, range->last, false);
    if (lsu->claimed == lsu->opened)
        return;
    lsu_claim_words(lsu, lsu->opened);
    lsu_close_burst(lsu, now);
    lsu->miss_count++;
    lsu->miss_cycle = lsu->front.free_cycle;
    lsu->front.free_cycle = NEVER;
}

/* A nearly full LSU is idle only because its receiver waits for an earlier burst. */
static bool should_suspend_timeout(const LsuState *lsu)
{
    const Lsu *front = &lsu->front;
    return !front->is_streaming && front->requests - front->collected >= lsu->suspend_threshold &&
           front->next_waiting < get_first_open_request(lsu);
}

/* Closes the open burst if it has timed out. Returns the next deadline, or NEVER. Accesses only
 * record their cycle, so the deadline is recomputed here. */
static Cycle check_timeout(LsuState *lsu, Cycle now)
{
    if (!lsu->open_words || !may_close_early(lsu))
        return NEVER;
    Cycle touched = lsu->front.is_streaming ? now - 1 : lsu->front.touched_cycle;
    Cycle idle_from = (lsu->cache ? lsu->miss_cycle : touched) + 1;
    if (now < idle_from + lsu->idle_cycles)
        return idle_from + lsu->idle_cycles;
    if (lsu->has_partial_word && now < idle_from + lsu->partial_idle_cycles)
        return idle_from + lsu->partial_idle_cycles;
    lsu->is_suspended = should_suspend_timeout(lsu);
    if (!lsu->is_suspended)
        lsu_close_burst(lsu, now);
    return NEVER;
}

Cycle coalescer_tick_timer(Component *component, Cycle now)
{
    Timer *timer = (Timer *)component;
    if (now < timer->due_cycle)
        return timer->due_cycle;
    Cycle due_cycle = NEVER;
    for (LsuState **link = &timer->lsus, *lsu; (lsu = *link);) {
        Cycle deadline = check_timeout(lsu, now);
        due_cycle = MIN(due_cycle, deadline);
        lsu->has_timer = deadline != NEVER;
        if (lsu->has_timer)
            link = &lsu->next_with_timer;
        else
            *link = lsu->next_with_timer;
    }
    timer->due_cycle = due_cycle;
    return due_cycle;
}
