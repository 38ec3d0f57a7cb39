/* Private state of the LSUs and their interconnect. docs/memory.md gives the timing rules.
 *
 * An LSU merges accesses into words, and words into bursts. A path carries each burst to the port
 * of its bank. Once the port admits a burst, the cycles of all its words are known, so nothing
 * ticks while the words move. Each file calls only those after it in this list: lsu_system.c,
 * lsu.c, coalescer.c and prefetcher.c, interconnect.c. */
#pragma once
#include "backend/pipeline/lsu/fast_path.h"
#include "memory/global_memory.h"

#define NO_WORD UINT64_MAX

typedef struct LsuState LsuState;

typedef struct LsuBurst {
    Burst burst; /* `next` also links LsuState.closed and LsuSystem.free_bursts. */
    struct LsuBurst *next_pending; /* In Path.pending_reads. */
    LsuState *lsu;
    struct Path *path;
    BurstPort *port;
    uint64_t word_address;  /* Global. */
    uint64_t first_ordinal; /* In LsuState.words. */
} LsuBurst;

/* A word that an LSU transfers. Its cycles are NEVER until they are known. */
typedef struct {
    uint64_t request; /* The first request that needs the word. */
    Cycle sent_cycle; /* When a stored word leaves the LSU. */
    Cycle response_cycle;
} LsuWord;

/* The word addresses that an access touches. */
typedef struct {
    uint64_t first, last;
    bool fills_last; /* The access includes the last byte of that word. */
} WordRange;

/* The tags of a direct-mapped cache with one word in each line. */
typedef struct {
    uint64_t *tags;       /* The word address plus one; 0 if invalid. */
    Cycle *filled_cycles; /* Only in the constant cache. */
    uint64_t mask;
    bool is_used;
} LsuCache;

typedef enum : uint8_t {
    POLICY_COALESCE,
    POLICY_CACHE,
    POLICY_UNMERGED, /* Pipelined and atomic LSUs. */
    POLICY_PREFETCH,
    POLICY_CONSTANT_CACHE,
} AccessPolicy;

struct LsuState {
    Lsu front;
    LsuSystem *system;
    Component *issuer, *receiver;
    const BankGroup *banks; /* The site's memory, which sets the size of words and bursts. */
    uint32_t word_shift, word_bytes, burst_words;
    AccessPolicy policy;
    BurstKind kind;
    bool is_store;
    uint32_t index; /* In Path.lsus. */
    uint32_t access_bytes;
    uint32_t wide_cycles; /* Per access, if it is wider than a word; else 0. */

    /* An access within this word joins the previous access, and causes no further action. */
    uint64_t current_word;    /* May be NO_WORD. */
    bool acts_on_fill;        /* An access that fills the word is an exception. */
    uint32_t window_sizes[2]; /* Lsu.window_bytes for each value of `acts_on_fill`. */

    /* A ring. Ordinals only grow: responded <= claimed <= opened, and freed <= opened. */
    LsuWord *words;
    uint64_t word_mask;
    uint64_t opened;           /* Requested from memory, or in the open burst. */
    uint64_t claimed;          /* Needed by a request; later words were prefetched. */
    uint64_t responded;        /* No longer awaited by the receiver. */
    uint64_t freed;            /* No longer in the store buffer. */
    uint64_t incomplete_words; /* The number of words whose cycles are unknown. */
    Cycle response_cycle, last_sent_cycle;
    bool issuer_waits, receiver_waits;
    Component *drain_waiter;

    uint64_t last_word;  /* The word address at which the open burst ends. */
    uint32_t open_words; /* 0 if no burst is open. */
    BurstQueue closed;   /* Bursts that wait for a path. */

    bool has_timer; /* The LSU is in Timer.lsus. */
    LsuState *next_with_timer;
    uint32_t idle_cycles, partial_idle_cycles;
    uint64_t suspend_threshold; /* Outstanding requests that suspend the timeout. */
    bool has_partial_word, is_suspended;

    LsuCache *cache; /* May be NULL. */
    Cycle miss_cycle;

    uint32_t prefetch_words;
    WordRange previous_range; /* Only in a prefetching LSU. */

    uint64_t reported_requests, reported_words; /* Totals of earlier launches. */
    uint64_t skip_count, miss_count;
    uint64_t split_count, split_address; /* See SiteResult. */
    FixedPointCycles busy;               /* See SiteResult. */
    LsuState *next;                      /* In LsuSystem.lsus. */
};

/* One timer serves all coalescers, so that LSUs which stream in lockstep cost a single tick. */
typedef struct {
    Component component;
    Cycle due_cycle;
    LsuState *lsus;
} Timer;

struct LsuSystem {
    Timer timer;
    Arena *arena;
    Engine *engine;
    const Board *board;
    GlobalMemory memory;
    GPtrArray *paths;
    GPtrArray *loads, *stores; /* LsuState. An atomic uses the load paths. */
    LsuCache *constant_caches[BOARD_MAX_MEMORIES];
    uint32_t constant_cache_bytes;
    Burst *free_bursts;
    LsuState *lsus; /* A list of all. */
};

/* Advances the `due_cycle` of `component` to `cycle`, if that is earlier. */
static inline void wake_earlier(Component *component, Cycle *due_cycle, Cycle cycle)
{
    if (cycle < *due_cycle) {
        *due_cycle = cycle;
        component_wake(component, cycle);
    }
}

/* Wakes `component` in `cycle`, or sets `*waits` if that cycle is still unknown. */
static inline void wake_if_known(Component *component, bool *waits, Cycle cycle)
{
    *waits = cycle == NEVER;
    if (!*waits)
        component_wake(component, cycle);
}

static inline LsuWord *lsu_get_word(const LsuState *lsu, uint64_t ordinal)
{
    return &lsu->words[ordinal & lsu->word_mask];
}

static inline void lsu_free_burst(LsuState *lsu, Burst *burst)
{
    lsu->incomplete_words -= burst->word_count;
    burst->next = lsu->system->free_bursts;
    lsu->system->free_bursts = burst;
}

/* Has the timer check the timeout of the open burst no later than `cycle`. */
static inline void lsu_start_timer(LsuState *lsu, Cycle cycle)
{
    Timer *timer = &lsu->system->timer;
    if (!lsu->has_timer) {
        lsu->has_timer = true;
        lsu->next_with_timer = timer->lsus;
        timer->lsus = lsu;
    }
    wake_earlier(&timer->component, &timer->due_cycle, cycle);
}

/* Sets `current_word`, and the fast path's window to the same accesses. */
static inline void lsu_set_current_word(LsuState *lsu, uint64_t word, bool acts_on_fill)
{
    lsu->current_word = word;
    lsu->acts_on_fill = acts_on_fill;
    lsu->front.window_start = word << lsu->word_shift;
    lsu->front.window_bytes = lsu->window_sizes[acts_on_fill];
}

static inline void lsu_clear_current_word(LsuState *lsu)
{
    lsu->current_word = NO_WORD;
    lsu->front.window_bytes = 0;
}

/* Makes the current request wait for the words up to ordinal `end`. */
static inline void lsu_claim_words(LsuState *lsu, uint64_t end)
{
    if (end > lsu->claimed && lsu->front.next_waiting == UINT64_MAX)
        lsu->front.next_waiting = lsu->front.requests;
    lsu->claimed = end;
}

/* interconnect.c */
void interconnect_add_banks(LsuSystem *system, const BankGroup *banks);
void interconnect_add_lsu(LsuState *lsu);
/* Closes the open burst, if any, and queues it for its path. */
void lsu_close_burst(LsuState *lsu, Cycle now);

static inline void lsu_grow_ring(LsuState *lsu)
{
    uint64_t mask = lsu->word_mask * 4 + 3;
    LsuWord *words = ARENA_ARRAY(lsu->system->arena, LsuWord, mask + 1);
    for (uint64_t i = MIN(lsu->responded, lsu->freed); i < lsu->opened; i++)
        words[i & mask] = *lsu_get_word(lsu, i);
    lsu->words = words;
    lsu->word_mask = mask;
}

/* Appends `word` to the open burst if it is the next address, and otherwise opens a new burst. */
static inline void lsu_open_word(LsuState *lsu, uint64_t word, Cycle now)
{
    if (lsu->open_words && (word != lsu->last_word + 1 || !(word & (lsu->burst_words - 1))))
        lsu_close_burst(lsu, now);
    if (lsu->opened - MIN(lsu->responded, lsu->freed) > lsu->word_mask)
        lsu_grow_ring(lsu);
    *lsu_get_word(lsu, lsu->opened++) = (LsuWord){lsu->front.requests, NEVER, NEVER};
    lsu->incomplete_words++;
    lsu->open_words++;
    lsu->last_word = word;
}

/* One function for each AccessPolicy. Each accepts an access for which the LSU has capacity. */
void coalescer_accept(LsuState *lsu, const WordRange *range, Cycle now);
void coalescer_accept_cached(LsuState *lsu, const WordRange *range, Cycle now);
void coalescer_accept_unmerged(LsuState *lsu, const WordRange *range, Cycle now);
void constant_cache_accept(LsuState *lsu, const WordRange *range, Cycle now);
void prefetcher_accept(LsuState *lsu, const WordRange *range, Cycle now);

void coalescer_init(LsuState *lsu, const DesignSite *site);
Cycle coalescer_tick_timer(Component *component, Cycle now);
