/* Builds the LSUs of a design, and connects them to the global memory of a board. */
#include "backend/pipeline/lsu/state.h"
#include "model/board_memory.h"

constexpr uint64_t MAX_CACHE_WORDS = 1 << 20; /* More than the RAM of any FPGA. */

LsuSystem *lsu_system_new(Arena *arena, Engine *engine, const Board *board, const Design *design,
                          double clock_mhz)
{
    uint64_t interleaved_mask = 0;
    for (uint32_t i = 0; i < board->memory_count; i++)
        interleaved_mask |= (uint64_t)design_is_interleaved(design, board, i) << i;
    LsuSystem *system = ARENA_NEW(arena, LsuSystem);
    *system = (LsuSystem){
        .timer.due_cycle = NEVER,
        .arena = arena,
        .engine = engine,
        .board = board,
        .memory = global_memory_create(arena, board, interleaved_mask, clock_mhz),
        .paths = arena_new_list(arena),
        .loads = arena_new_list(arena),
        .stores = arena_new_list(arena),
        .constant_cache_bytes = design->const_cache_bytes,
    };
    for (uint32_t i = 0; i < board->memory_count; i++)
        interconnect_add_banks(system, &system->memory.groups[i]);
    engine_add(engine, &system->timer.component, coalescer_tick_timer);
    return system;
}

static uint64_t round_up_to_power_of_two(uint64_t count)
{
    return count <= 1 ? 1 : UINT64_C(1) << g_bit_storage(count - 1);
}

static LsuCache *create_cache(const LsuState *lsu, uint64_t bytes, bool is_shared)
{
    Arena *arena = lsu->system->arena;
    uint64_t line_count = round_up_to_power_of_two(MIN(bytes >> lsu->word_shift, MAX_CACHE_WORDS));
    LsuCache *cache = ARENA_NEW(arena, LsuCache);
    cache->tags = ARENA_ARRAY(arena, uint64_t, line_count);
    cache->filled_cycles = is_shared ? ARENA_ARRAY(arena, Cycle, line_count) : NULL;
    cache->mask = line_count - 1;
    return cache;
}

static void select_load_policy(LsuState *lsu, const DesignSite *site)
{
    LsuSystem *system = lsu->system;
    if (site->lsu_kind == LSU_PREFETCHING || site->lsu_kind == LSU_STREAMING) {
        uint64_t access_count = system->board->lsus.prefetch_accesses;
        uint64_t words = access_count * MIN(lsu->access_bytes, lsu->word_bytes) >> lsu->word_shift;
        lsu->prefetch_words =
            (uint32_t)round_up_to_power_of_two(words + UINT64_C(2) * lsu->burst_words);
        lsu->policy = POLICY_PREFETCH;
    } else if (site->lsu_kind == LSU_CONSTANT_PIPELINED) {
        LsuCache **cache = &system->constant_caches[site->global_memory];
        if (!*cache)
            *cache = create_cache(lsu, system->constant_cache_bytes, true);
        lsu->cache = *cache;
        lsu->policy = POLICY_CONSTANT_CACHE;
    } else if (site->cache_bytes) {
        lsu->cache = create_cache(lsu, site->cache_bytes, false);
        lsu->policy = POLICY_CACHE;
    }
}

/* Returns LsuState.wide_cycles. The cache of an aligned LSU is as wide as the access: in aoc's
 * reports its RAM grows with the width, and that of a non-aligned LSU does not. */
static uint32_t count_wide_cycles(const DesignSite *site, uint32_t bytes, uint32_t word_bytes)
{
    if (bytes <= word_bytes)
        return 0;
    return site->cache_bytes && !site->non_aligned ? 1 : (bytes - 1) / word_bytes + 1;
}

Lsu *lsu_system_add_lsu(LsuSystem *system, const DesignSite *site, Component *issuer,
                        Component *receiver)
{
    const BankGroup *banks = &system->memory.groups[site->global_memory];
    uint32_t word_bytes = banks->parameters->width_bits / 8, bytes = MAX(site->used_bytes, 1);
    if (site->kind == SITE_GLOBAL_LOAD) /* Only a store can mask the rest of its port. */
        bytes = MAX(bytes, site->width_bits / 8);
    bool is_store = site->kind == SITE_GLOBAL_STORE, is_atomic = site->kind == SITE_GLOBAL_ATOMIC;
    g_assert(word_bytes > 0 && (receiver || is_store));
    LsuState *lsu = ARENA_NEW(system->arena, LsuState);
    *lsu = (LsuState){
        .front = {.next_waiting = UINT64_MAX, .window_requests = UINT64_MAX},
        .system = system,
        .issuer = issuer,
        .receiver = receiver,
        .banks = banks,
        .word_shift = (uint32_t)__builtin_ctz(word_bytes),
        .word_bytes = word_bytes,
        .burst_words = banks->parameters->burst_words,
        .kind = is_store    ? BURST_WRITE
                : is_atomic ? BURST_ATOMIC
                            : BURST_READ,
        .is_store = is_store,
        .access_bytes = bytes,
        .wide_cycles = count_wide_cycles(site, bytes, word_bytes),
        .current_word = NO_WORD,
        .window_sizes = {word_bytes + 1 - MIN(bytes, word_bytes + 1),
                         word_bytes - MIN(bytes, word_bytes)},
        .words = ARENA_NEW(system->arena, LsuWord),
        /* A cursor that this LSU never advances must not retain words in the ring. */
        .responded = receiver ? 0 : UINT64_MAX,
        .freed = is_store ? 0 : UINT64_MAX,
        .previous_range.first = NO_WORD,
    };
    if (is_atomic || site->lsu_kind == LSU_PIPELINED)
        lsu->policy = POLICY_UNMERGED;
    else if (!is_store)
        select_load_policy(lsu, site);
    coalescer_init(lsu, site);
    interconnect_add_lsu(lsu);
    lsu->next = system->lsus;
    system->lsus = lsu;
    return &lsu->front;
}

void lsu_system_get_traffic(const LsuSystem *system, uint64_t *read_bytes, uint64_t *written_bytes)
{
    *read_bytes = *written_bytes = 0;
    for (const LsuState *lsu = system->lsus; lsu; lsu = lsu->next) {
        *read_bytes += lsu->kind != BURST_WRITE ? lsu->opened * lsu->word_bytes : 0;
        *written_bytes += lsu->kind != BURST_READ ? lsu->opened * lsu->word_bytes : 0;
    }
}

bool lsu_system_was_refreshed_once(const LsuSystem *system, Cycle from, Cycle to)
{
    for (const LsuState *lsu = system->lsus; lsu; lsu = lsu->next)
        if (dram_was_refreshed_once(&lsu->banks->read_ports[0].dram, from, to))
            return true;
    return false;
}
