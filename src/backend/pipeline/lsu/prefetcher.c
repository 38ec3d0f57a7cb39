/* The prefetching and streaming LSUs, which prefetch full bursts into a FIFO. */
#include "backend/pipeline/lsu/state.h"

/* Requests full bursts from `word` on, while the FIFO can hold one more beyond word `needed`. */
static void prefetch_bursts(LsuState *lsu, uint64_t word, uint64_t needed, Cycle now)
{
    uint32_t burst_words = lsu->burst_words;
    while (word + burst_words <= needed + 1 + lsu->prefetch_words) {
        do
            lsu_open_word(lsu, word++, now);
        while (word & (burst_words - 1));
        lsu_close_burst(lsu, now);
    }
}

/* Cancels the unclaimed bursts that wait for a path, except the oldest. */
static void cancel_prefetch(LsuState *lsu)
{
    Burst *kept = lsu->closed.head;
    while (kept && kept->next && ((LsuBurst *)kept->next)->first_ordinal < lsu->claimed)
        kept = kept->next;
    for (Burst *burst; kept && (burst = kept->next);) {
        kept->next = burst->next;
        lsu->opened -= burst->word_count;
        lsu_free_burst(lsu, burst);
    }
    lsu->closed.tail = kept;
    lsu->reported_words = MIN(lsu->reported_words, lsu->opened);
}

void prefetcher_accept(LsuState *lsu, const WordRange *range, Cycle now)
{
    bool jumps =
        range->first < lsu->previous_range.first || range->first > lsu->previous_range.last + 1;
    if (jumps)
        cancel_prefetch(lsu);
    prefetch_bursts(lsu, jumps ? range->first : lsu->last_word + 1, range->last, now);
    /* After a jump this also claims the useless words, which must drain from the FIFO first. */
    uint64_t end = MAX(lsu->claimed, lsu->opened - (lsu->last_word - range->last));
    for (uint64_t i = lsu->claimed; i < end; i++)
        lsu_get_word(lsu, i)->request = lsu->front.requests;
    lsu_claim_words(lsu, end);
    lsu->previous_range = *range;
    lsu_set_current_word(lsu, range->last, false);
}
