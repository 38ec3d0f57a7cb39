#include "tools/realtime/depths.h"

#include <string.h>

#include "compiler/synth/area/area.h"

constexpr int MAX_RUNS = 400;
constexpr int MAX_WORDS = 1 << 24;
constexpr int MAX_BYTES = 32 << 20; /* In one channel: more than any FPGA's RAM blocks hold. */
constexpr int TOLERANCE_PCT = 1;

/* The channels of one declaration. */
typedef struct {
    const DesignChannel *first;
    uint32_t count;
    uint32_t depth;          /* The smallest with which the design has passed so far. */
    uint32_t peak_occupancy; /* In the run that passed. */
    bool is_chosen;          /* The search may change it. */
} Declaration;

typedef struct {
    Arena *arena;
    Simulation *simulation;
    const Design *design;
    Declaration *declarations; /* Terminated by an entry whose `first` is NULL. */
    size_t declaration_count;
    uint32_t *depths;
    bool is_time_limited;
    uint64_t cycles, best_cycles; /* 0 until a run has passed. */
    uint32_t runs;
} DepthSearch;

uint32_t *depths_get_declared(Arena *arena, const Design *design)
{
    uint32_t *depths = ARENA_ARRAY(arena, uint32_t, design->channel_count);
    for (size_t i = 0; i < design->channel_count; i++)
        depths[i] = design->channels[i].declared_depth;
    return depths;
}

static size_t get_base_name_length(const DesignChannel *channel)
{
    return strcspn(channel->name, "[");
}

static DepthSearch search_new(Arena *arena, Simulation *simulation, const Design *design)
{
    DepthSearch search = {
        .arena = arena,
        .simulation = simulation,
        .design = design,
        .declarations = ARENA_ARRAY(arena, Declaration, design->channel_count + 1),
        .depths = depths_get_declared(arena, design),
    };
    Declaration *declaration = NULL;
    FOR_EACH (c, design->channels, design->channel_count) {
        if (!declaration ||
            strncmp(declaration->first->name, c->name, get_base_name_length(c) + 1) != 0) {
            declaration = &search.declarations[search.declaration_count++];
            *declaration = (Declaration){.first = c, .depth = c->declared_depth};
        }
        declaration->count++;
    }
    return search;
}

static uint32_t get_max_depth(const Declaration *declaration)
{
    uint32_t max = MIN(declaration->first->io_name ? DEPTHS_MAX_IO_WORDS : MAX_WORDS,
                       MAX_BYTES / MAX(declaration->first->element_bytes, 1));
    return MAX(max, declaration->first->declared_depth);
}

static uint64_t get_allowed_cycles(const DepthSearch *search)
{
    return search->best_cycles + search->best_cycles * TOLERANCE_PCT / 100;
}

static const Result *run_trial(DepthSearch *search)
{
    uint32_t *depth = search->depths;
    for (Declaration *declaration = search->declarations; declaration->first; declaration++)
        for (uint32_t i = 0; i < declaration->count; i++)
            *depth++ = declaration->depth;
    search->runs++;
    bool can_stop_early = search->is_time_limited && search->best_cycles > 0;
    return simulation_run_trial(
        search->simulation,
        (Trial){.depths = search->depths,
                .max_cycles = can_stop_early ? 2 * get_allowed_cycles(search) + 1000 : 0});
}

/* If `result` passes, records its cycles and occupancies for the current depths. */
static bool accept_result(DepthSearch *search, const Result *result)
{
    if (!result ||
        (result->status != RUN_OK && (search->is_time_limited || result->status != RUN_OVERRUN)) ||
        (search->is_time_limited && search->best_cycles > 0 &&
         result->cycles > get_allowed_cycles(search)))
        return false;
    search->cycles = result->cycles;
    if (search->best_cycles == 0 || result->cycles < search->best_cycles)
        search->best_cycles = result->cycles;
    const ChannelResult *channel = result->channels;
    for (Declaration *declaration = search->declarations; declaration->first; declaration++) {
        declaration->peak_occupancy = 0;
        for (uint32_t i = 0; i < declaration->count; i++, channel++)
            declaration->peak_occupancy =
                MAX(declaration->peak_occupancy, (uint32_t)channel->peak_occupancy);
    }
    return true;
}

static bool try_depth(DepthSearch *search, Declaration *declaration, uint32_t depth)
{
    uint32_t before = declaration->depth;
    declaration->depth = depth;
    bool passed = search->runs < MAX_RUNS && accept_result(search, run_trial(search));
    declaration->depth = passed ? depth : before;
    return passed;
}

/* Changes the depths of all chosen declarations at once, and reverts them if the run fails. */
static bool try_all_depths(DepthSearch *search, uint32_t (*get_depth)(const Declaration *))
{
    g_autofree Declaration *before =
        g_memdup2(search->declarations, search->declaration_count * sizeof *before);
    for (Declaration *declaration = search->declarations; declaration->first; declaration++)
        declaration->depth = declaration->is_chosen ? get_depth(declaration) : declaration->depth;
    if (accept_result(search, run_trial(search)))
        return true;
    memcpy(search->declarations, before, search->declaration_count * sizeof *before);
    return false;
}

static uint32_t get_zero_depth(const Declaration *)
{
    return 0;
}

/* A FIFO slot is free one cycle after it is read, so the depth is the peak occupancy plus one. */
static uint32_t get_used_depth(const Declaration *declaration)
{
    return MIN(declaration->depth, declaration->peak_occupancy + 1);
}

/* The minimum is typically near one end: a few slots, or the peak occupancy. Returns whether the
 * depth fell. */
static bool lower_depth(DepthSearch *search, Declaration *declaration, uint32_t min,
                        bool was_lowered)
{
    uint32_t before = declaration->depth;
    if (before <= min || (!was_lowered && try_depth(search, declaration, min)))
        return before > min;
    uint32_t failing = min;
    if (was_lowered) {
        if (!try_depth(search, declaration, declaration->depth - 1))
            return false;
        if (declaration->depth == min || try_depth(search, declaration, min))
            return true;
    }
    for (int i = 0; i < 2 && declaration->depth > failing + 1; i++)
        failing = try_depth(search, declaration, declaration->depth - 1) ? failing
                                                                         : declaration->depth - 1;
    while (declaration->depth > failing + 1 && search->runs < MAX_RUNS) {
        uint32_t depth = MIN(failing + (declaration->depth - failing) / 2, 4 * failing + 4);
        failing = try_depth(search, declaration, depth) ? failing : depth;
    }
    return declaration->depth < before;
}

static double get_fifo_bytes(const Declaration *declaration)
{
    return (double)declaration->depth * declaration->count * declaration->first->element_bytes;
}

static int compare_costs(const void *a, const void *b)
{
    double first = get_fifo_bytes(*(Declaration *const *)a),
           second = get_fifo_bytes(*(Declaration *const *)b);
    return (first < second) - (first > second);
}

/* Lowers the largest FIFOs first, and repeats until no depth falls. */
static void lower_all_depths(DepthSearch *search)
{
    try_all_depths(search, get_used_depth);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (Declaration *declaration = search->declarations; declaration->first; declaration++)
        if (declaration->is_chosen)
            g_ptr_array_add(order, declaration);
    g_ptr_array_sort(order, compare_costs);
    for (uint32_t step = 0, settled = 0; settled < order->len; step++) {
        Declaration *declaration = order->pdata[step % order->len];
        uint32_t min = search->is_time_limited ? 0 : declaration->first->declared_depth;
        settled = lower_depth(search, declaration, min, step >= order->len) ? 1 : settled + 1;
    }
}

static Area estimate_area(const DepthSearch *search, const Declaration *declaration, uint32_t depth)
{
    Area area = {};
    area_add(&area,
             area_estimate_channel(search->design, simulation_get_built(search->simulation)->family,
                                   declaration->first, depth),
             declaration->count);
    return area;
}

static const DepthPlan *make_plan(const DepthSearch *search, const char *failure)
{
    DepthPlan *plan = ARENA_NEW(search->arena, DepthPlan);
    *plan = (DepthPlan){
        .found = !failure,
        .is_minimal = search->runs < MAX_RUNS,
        .text = failure,
        .choices = ARENA_ARRAY(search->arena, DepthChoice, search->declaration_count),
        .cycles = search->cycles,
        .best_cycles = search->best_cycles,
        .runs = search->runs,
    };
    for (const Declaration *declaration = search->declarations; !failure && declaration->first;
         declaration++) {
        const DesignChannel *first = declaration->first;
        if (declaration->is_chosen &&
            (search->is_time_limited || declaration->depth != first->declared_depth))
            plan->choices[plan->choice_count++] = (DepthChoice){
                .name = arena_printf(search->arena, "%.*s", (int)get_base_name_length(first),
                                     first->name),
                .channel = first,
                .count = declaration->count,
                .depth = declaration->depth,
                .declared_area = estimate_area(search, declaration, first->declared_depth),
                .area = estimate_area(search, declaration, declaration->depth),
            };
    }
    return plan;
}

static const char *explain_failure(const DepthSearch *search, const Result *result)
{
    return arena_printf(search->arena, "even with very deep channels, %s",
                        result ? result->failure.text : "the design cannot be run");
}

const DepthPlan *depths_search(Arena *arena, Simulation *simulation, const Result *result)
{
    DepthSearch search = search_new(arena, simulation, result->design);
    search.is_time_limited = true;
    bool has_choice = false;
    for (Declaration *declaration = search.declarations; declaration->first; declaration++) {
        FOR_EACH (c, declaration->first, declaration->count)
            declaration->is_chosen |= !c->io_name && c->has_writer && c->has_reader;
        has_choice |= declaration->is_chosen;
    }
    if (!has_choice)
        return make_plan(&search, "no channel runs between the kernels");
    /* A deep channel has a longer latency, so the deepest need not be the best. */
    if (accept_result(&search, result)) {
        try_all_depths(&search, get_max_depth);
    } else {
        for (Declaration *declaration = search.declarations; declaration->first; declaration++)
            declaration->depth =
                declaration->is_chosen ? get_max_depth(declaration) : declaration->depth;
        const Result *deepest = run_trial(&search);
        if (!accept_result(&search, deepest))
            return make_plan(&search, explain_failure(&search, deepest));
    }
    if (!try_all_depths(&search, get_zero_depth))
        lower_all_depths(&search);
    return make_plan(&search, NULL);
}

/* Gives each channel that blocks a writer its maximum depth. Returns whether any grew. */
static bool deepen_full_channels(DepthSearch *search, const Result *result)
{
    bool grew = false;
    FOR_EACH (at, result->blocked, result->blocked_count) {
        if (!g_str_equal(at->state, "full") || (!at->channel->has_reader && !at->channel->io_name))
            continue;
        const DesignChannel *channel =
            &search->design->channels[at->channel - result->design->channels];
        Declaration *declaration = search->declarations;
        while (channel >= declaration->first + declaration->count)
            declaration++;
        grew |= declaration->depth < get_max_depth(declaration);
        declaration->depth = get_max_depth(declaration);
        declaration->is_chosen = true;
    }
    return grew;
}

/* Returns the kernel that reads `channel`, if it was never launched; else NULL. */
static const DesignKernel *find_unlaunched_reader(const Result *result,
                                                  const DesignChannel *channel)
{
    const Design *design = result->design;
    const DesignKernel *reader = NULL;
    FOR_EACH (k, design->kernels, design->kernel_count)
        for (size_t i = 0; i < k->site_count; i++)
            if (k->sites[i]->kind == SITE_CHANNEL_READ &&
                &design->channels[k->sites[i]->channel] == channel)
                reader = k;
    for (size_t i = 0; i < result->kernel_count; i++)
        if (result->kernels[i].kernel == reader)
            return NULL;
    return reader;
}

const DepthPlan *depths_clear_deadlock(Arena *arena, Simulation *simulation, const Result *result)
{
    if (result->status != RUN_DEADLOCK || result->blocked_count == 0 || !result->blocked->channel)
        return NULL;
    DepthSearch search = search_new(arena, simulation, result->design);
    FOR_EACH (b, result->blocked, result->blocked_count) {
        const DesignKernel *reader = b->channel ? find_unlaunched_reader(result, b->channel) : NULL;
        if (reader)
            return make_plan(
                &search,
                arena_printf(arena, "`%s` is never read; launch its reader too, with --kernel %s",
                             b->channel->name, reader->signature->name));
    }
    while (result && result->status == RUN_DEADLOCK && search.runs < MAX_RUNS &&
           deepen_full_channels(&search, result))
        result = run_trial(&search);
    if (search.runs == 0)
        return make_plan(&search, "no kernel is blocked on a full channel that has a reader");
    if (!accept_result(&search, result))
        return make_plan(&search, explain_failure(&search, result));
    lower_all_depths(&search);
    return make_plan(&search, NULL);
}
