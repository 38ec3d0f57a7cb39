/* The global memory interconnect: arbitrated paths that carry the LSUs' bursts to the burst ports,
 * and deliver the cycles of their words back. Each bank is on one load path and one store path. */
#include "backend/pipeline/lsu/state.h"

constexpr uint32_t MIN_BANKS_FOR_OWN_PATHS = 4;

typedef struct Path {
    Component component;
    Cycle due_cycle, free_cycle;
    GPtrArray *lsus;
    uint64_t *waiting; /* A bit for each LSU whose oldest closed burst is for this path. */
    uint32_t waiting_count;
    uint32_t owner, granted_words, max_granted_words, arbitration_cycles;
    bool is_blocked;                        /* A port has not yet accepted the latest burst. */
    LsuBurst *pending_reads, *last_pending; /* In the order in which their data return. */
    Cycle return_cycle;                     /* The first in which another word can return. */
} Path;

/* The component that clocks a BurstPort, and is its `master`. */
typedef struct {
    Component component;
    BurstPort *port;
    Path *load_path, *store_path;
} PortDriver;

static void request_path(Path *path, const LsuState *lsu, Cycle now)
{
    path->waiting[lsu->index / 64] |= UINT64_C(1) << lsu->index % 64;
    path->waiting_count++;
    if (!path->is_blocked)
        wake_earlier(&path->component, &path->due_cycle, MAX(now + 1, path->free_cycle));
}

void lsu_close_burst(LsuState *lsu, Cycle now)
{
    if (!lsu->open_words)
        return;
    LsuSystem *system = lsu->system;
    LsuBurst *burst =
        system->free_bursts ? (LsuBurst *)system->free_bursts : ARENA_NEW(system->arena, LsuBurst);
    system->free_bursts = burst->burst.next;
    burst->burst.kind = lsu->kind;
    burst->burst.word_count = lsu->open_words;
    burst->next_pending = NULL;
    burst->lsu = lsu;
    burst->word_address = lsu->last_word + 1 - lsu->open_words;
    burst->first_ordinal = lsu->opened - lsu->open_words;
    /* A pointer that is selected at run time may lead to another memory than the site's. */
    burst->port =
        global_memory_route(&system->memory, burst->word_address << lsu->word_shift, &burst->burst);
    const PortDriver *driver = burst->port->master;
    burst->path = lsu->is_store ? driver->store_path : driver->load_path;
    lsu->open_words = 0;
    if (lsu->policy == POLICY_COALESCE)
        lsu_clear_current_word(lsu);
    if (!lsu->closed.head)
        request_path(burst->path, lsu, now);
    burst_queue_push(&lsu->closed, &burst->burst);
}

/* Returns the first waiting LSU from `index` on, in round-robin order. */
static uint32_t find_waiting_lsu(const Path *path, uint32_t index)
{
    uint32_t last_word = (path->lsus->len - 1) / 64, word = index / 64;
    uint64_t bits = word <= last_word ? path->waiting[word] & UINT64_MAX << index % 64 : 0;
    while (!bits) {
        word = word < last_word ? word + 1 : 0;
        bits = path->waiting[word];
    }
    return word * 64 + (uint32_t)__builtin_ctzll(bits);
}

static LsuBurst *dequeue_burst(Path *path, LsuState *lsu, Cycle now)
{
    LsuBurst *burst = (LsuBurst *)burst_queue_pop(&lsu->closed);
    Path *next_path = lsu->closed.head ? ((const LsuBurst *)lsu->closed.head)->path : NULL;
    if (next_path == path)
        return burst;
    path->waiting[lsu->index / 64] &= ~(UINT64_C(1) << lsu->index % 64);
    path->waiting_count--;
    if (next_path)
        request_path(next_path, lsu, now);
    else if (lsu->open_words && !lsu->has_timer) /* Back-pressure had disabled the timeout. */
        lsu_start_timer(lsu, now);
    return burst;
}

static void wake_store_issuer(LsuState *lsu)
{
    if (lsu->issuer_waits)
        wake_if_known(lsu->issuer, &lsu->issuer_waits, lsu_get_word(lsu, lsu->freed)->sent_cycle);
}

static void finish_burst(LsuState *lsu, LsuBurst *burst)
{
    lsu_free_burst(lsu, &burst->burst);
    if (lsu->receiver && lsu->receiver_waits)
        wake_if_known(lsu->receiver, &lsu->receiver_waits,
                      lsu_get_word(lsu, lsu->responded)->response_cycle);
}

/* The words of a buffered write leave the LSU one a cycle from `cycle` on. */
static void send_words(const LsuBurst *burst, Cycle cycle)
{
    for (uint32_t i = 0; i < burst->burst.word_count; i++)
        lsu_get_word(burst->lsu, burst->first_ordinal + i)->sent_cycle = cycle + i;
    wake_store_issuer(burst->lsu);
}

static void complete_write(LsuBurst *burst, const Admission *admission)
{
    LsuState *lsu = burst->lsu;
    uint32_t word_count = burst->burst.word_count;
    if (!burst->burst.is_buffered) {
        for (uint32_t i = 0; i < word_count; i++)
            lsu_get_word(lsu, burst->first_ordinal + i)->sent_cycle =
                admission->words[i].admit_cycle;
        wake_store_issuer(lsu);
    }
    /* Without a receiver, the ring slots of a buffered burst may have been reused. */
    for (uint32_t i = 0; lsu->receiver && i < word_count; i++)
        lsu_get_word(lsu, burst->first_ordinal + i)->response_cycle = admission->words[i].ack_cycle;
    lsu->last_sent_cycle = MAX(lsu->last_sent_cycle, admission->words[word_count - 1].admit_cycle);
    finish_burst(lsu, burst);
    if (lsu->drain_waiter && !lsu->incomplete_words) {
        component_wake(lsu->drain_waiter, lsu->last_sent_cycle);
        lsu->drain_waiter = NULL;
    }
}

/* The last word of a miss unblocks the LSU. */
static void fill_constant_cache(LsuState *lsu, const LsuBurst *burst)
{
    LsuCache *cache = lsu->cache;
    for (uint32_t i = 0; i < burst->burst.word_count; i++) {
        uint64_t word = burst->word_address + i, line = word & cache->mask;
        Cycle filled_cycle = lsu_get_word(lsu, burst->first_ordinal + i)->response_cycle;
        if (cache->tags[line] != word + 1) {
            cache->tags[line] = word + 1;
            cache->filled_cycles[line] = filled_cycle;
        }
        lsu->miss_cycle = MAX(lsu->miss_cycle, filled_cycle);
    }
    if (lsu->incomplete_words == burst->burst.word_count)
        lsu->front.free_cycle = lsu->miss_cycle;
    if (lsu->issuer_waits)
        wake_if_known(lsu->issuer, &lsu->issuer_waits, lsu->front.free_cycle);
}

/* The port has accepted `burst`. */
static inline void release_path(const LsuBurst *burst)
{
    burst->path->is_blocked = false;
    burst->path->free_cycle = burst->burst.release_cycle;
    if (burst->lsu->is_store && burst->burst.is_buffered)
        send_words(burst, burst->burst.arrival_cycle);
}

static void carry_burst(Path *path, Cycle now)
{
    bool grant_has_expired = path->granted_words >= path->max_granted_words;
    uint32_t owner = find_waiting_lsu(path, path->owner + grant_has_expired);
    LsuBurst *burst = dequeue_burst(path, g_ptr_array_index(path->lsus, owner), now);
    Cycle arrival_cycle = now;
    if (owner != path->owner) {
        arrival_cycle += path->arbitration_cycles;
        path->owner = owner;
        path->granted_words = 0;
    }
    path->granted_words =
        MIN(path->granted_words + burst->burst.word_count, path->max_granted_words);
    if (!burst->lsu->is_store) {
        *(path->pending_reads ? &path->last_pending->next_pending : &path->pending_reads) = burst;
        path->last_pending = burst;
    }
    BurstPort *port = burst->port;
    Cycle previous_due_cycle = port->due_cycle;
    if (burst_port_submit(port, &burst->burst, arrival_cycle))
        release_path(burst);
    else
        path->is_blocked = true;
    if (port->due_cycle < previous_due_cycle)
        component_wake(port->master, port->due_cycle);
}

static Cycle tick_path(Component *component, Cycle now)
{
    Path *path = (Path *)component;
    if (now >= path->due_cycle) {
        carry_burst(path, now);
        path->due_cycle = path->is_blocked || !path->waiting_count ? NEVER : path->free_cycle;
    }
    return path->due_cycle;
}

/* Returns the data of admitted reads in order, one word a cycle. An LSU has a slot for every word
 * that it requested, so it never stalls the path. */
static void return_read_data(Path *path)
{
    for (LsuBurst *burst; (burst = path->pending_reads) && burst->burst.first_data;) {
        path->pending_reads = burst->next_pending;
        Cycle cycle = path->return_cycle;
        for (uint32_t i = 0; i < burst->burst.word_count; i++) {
            cycle = MAX(cycle, burst_port_get_data_cycle(burst->port, &burst->burst, i));
            lsu_get_word(burst->lsu, burst->first_ordinal + i)->response_cycle = cycle++;
        }
        path->return_cycle = cycle;
        if (burst->lsu->policy == POLICY_CONSTANT_CACHE)
            fill_constant_cache(burst->lsu, burst);
        finish_burst(burst->lsu, burst);
    }
}

static Cycle tick_port(Component *component, Cycle now)
{
    BurstPort *port = ((PortDriver *)component)->port;
    if (now < port->due_cycle)
        return port->due_cycle;
    Admission admission;
    burst_port_admit(port, &admission);
    LsuBurst *burst = (LsuBurst *)admission.burst;
    Path *path = burst->path;
    if (admission.accepted) {
        release_path((LsuBurst *)admission.accepted);
        if (path->waiting_count)
            wake_earlier(&path->component, &path->due_cycle, path->free_cycle);
    }
    burst->lsu->busy += admission.busy;
    if (burst->lsu->is_store)
        complete_write(burst, &admission);
    else
        return_read_data(path);
    return port->due_cycle;
}

/* Fills `paths` with the path of each bank. */
static void add_paths(LsuSystem *system, const BankGroup *banks, GPtrArray *lsus,
                      uint32_t path_count, Path **paths)
{
    const BoardInterconnect *parameters = &system->board->interconnect;
    /* Board.interconnect describes the default memory; another with many banks has a path each. */
    if (banks != system->memory.groups && banks->bank_count >= MIN_BANKS_FOR_OWN_PATHS)
        path_count = banks->bank_count;
    for (uint32_t i = 0; i < banks->bank_count; i++) {
        if (i >= path_count) {
            paths[i] = paths[i - path_count];
            continue;
        }
        Path *path = paths[i] = ARENA_NEW(system->arena, Path);
        g_ptr_array_add(system->paths, path);
        engine_add(system->engine, &path->component, tick_path);
        path->due_cycle = NEVER;
        path->lsus = lsus;
        path->arbitration_cycles = parameters->arbitration_cycles;
        path->max_granted_words = lsus == system->loads
                                      ? parameters->load_grant_words
                                      : MAX_GRANT_BURSTS * banks->parameters->burst_words;
    }
}

/* Paths tick before ports, so that a burst can pass both in one cycle. */
void interconnect_add_banks(LsuSystem *system, const BankGroup *banks)
{
    const BoardInterconnect *parameters = &system->board->interconnect;
    uint32_t bank_count = banks->bank_count;
    Path *load_paths[BOARD_MAX_BANKS] = {}, *store_paths[BOARD_MAX_BANKS] = {};
    add_paths(system, banks, system->loads,
              banks->is_interleaved ? parameters->striped_load_paths : bank_count, load_paths);
    add_paths(system, banks, system->stores, parameters->store_paths, store_paths);
    for (uint32_t i = 0; i < (banks->parameters->is_duplex ? 2 : 1) * bank_count; i++) {
        uint32_t bank = i % bank_count;
        BurstPort *port = &(i < bank_count ? banks->read_ports : banks->write_ports)[bank];
        PortDriver *driver = port->master = ARENA_NEW(system->arena, PortDriver);
        *driver = (PortDriver){{}, port, load_paths[bank], store_paths[bank]};
        engine_add(system->engine, &driver->component, tick_port);
    }
}

void interconnect_add_lsu(LsuState *lsu)
{
    LsuSystem *system = lsu->system;
    GPtrArray *lsus = lsu->is_store ? system->stores : system->loads;
    lsu->index = lsus->len;
    g_ptr_array_add(lsus, lsu);
    for (uint32_t i = 0; lsu->index % 64 == 0 && i < system->paths->len; i++) {
        Path *path = g_ptr_array_index(system->paths, i);
        if (path->lsus == lsus)
            path->waiting = ARENA_ARRAY(system->arena, uint64_t, lsu->index / 64 + 1);
    }
}
