/* Candidates for kernels that stall on global memory, or on the ports of an on-chip memory. */
#include <string.h>

#include "model/board_memory.h"
#include "tools/advise/candidate.h"

static const double OFTEN_SPLIT = 0.1, POOR_EFFICIENCY = 0.6;

constexpr int MAX_LOCAL_BANKS = 64;
constexpr int MAX_FLAG_BANKS = 7; /* CL_CHANNEL_7_INTELFPGA is the last flag. */

/* A buffer, by the first argument that it is bound to. */
typedef struct {
    const Buffer *buffer;
    size_t launch;
    const KernelArg *arg;
    double moved_bytes;
    uint32_t bank;
} Traffic;

static bool is_global(const DesignSite *site)
{
    return site->kind <= SITE_GLOBAL_ATOMIC;
}

/* Returns whether advice may move buffers between the two, as between two HBM channels. */
static bool are_equivalent(const BoardMemory *left, const BoardMemory *right)
{
    return left->banks == right->banks && left->bank_bytes == right->bank_bytes &&
           left->peak_mb_per_s == right->peak_mb_per_s && left->is_duplex == right->is_duplex;
}

static const BoardMemory *get_argument_memory(const Adviser *adviser, const KernelArg *arg)
{
    const Board *board = adviser->result->board;
    return &board->memories[board_locate_argument(board, arg).memory];
}

static Traffic *find_traffic(GArray *all, const Buffer *buffer)
{
    FOR_EACH (t, (Traffic *)all->data, all->len)
        if (t->buffer == buffer)
            return t;
    return NULL;
}

/* Lists the buffers in the adviser's memory and, on request, in those that are equivalent to it. */
static GArray *list_traffic(const Adviser *adviser, bool includes_equivalent)
{
    GArray *all = g_array_new(false, false, sizeof(Traffic));
    for (size_t l = 0; l < adviser->bound->launch_count; l++) {
        const Launch *launch = &adviser->bound->launches[l];
        const DesignKernel *kernel = launch->kernel;
        for (size_t a = 0; a < kernel->signature->arg_count; a++) {
            Traffic first = {launch->args[a].buffer, l, &kernel->signature->args[a], 0, 0};
            const BoardMemory *memory = get_argument_memory(adviser, first.arg);
            if (!first.buffer || !(includes_equivalent ? are_equivalent(memory, adviser->memory)
                                                       : memory == adviser->memory))
                continue;
            if (!find_traffic(all, first.buffer))
                g_array_append_val(all, first);
            for (size_t s = 0; s < kernel->site_count; s++)
                if (is_global(kernel->sites[s]) &&
                    g_strcmp0(kernel->sites[s]->target, first.arg->name) == 0)
                    find_traffic(all, first.buffer)->moved_bytes +=
                        (double)adviser->result->kernels[l].sites[s].moved_bytes;
        }
    }
    return all;
}

/* Assigns the busiest buffer first, each to the bank with the least traffic so far. Buffers that
 * differ by under 10% keep their order. Returns the number of banks with traffic. */
static uint32_t assign_banks(GArray *all, uint32_t bank_count)
{
    double loads[BOARD_MAX_BANKS] = {0};
    uint32_t used = 0;
    for (guint placed = 0; placed < all->len; placed++) {
        Traffic *busiest = NULL;
        FOR_EACH (t, (Traffic *)all->data, all->len)
            if (!t->bank && (!busiest || t->moved_bytes > 1.1 * busiest->moved_bytes))
                busiest = t;
        uint32_t bank = 0;
        for (uint32_t b = 1; b < bank_count; b++)
            bank = 1.1 * loads[b] < loads[bank] ? b : bank;
        g_assert(busiest);
        used += loads[bank] == 0 && busiest->moved_bytes > 0;
        loads[bank] += busiest->moved_bytes;
        busiest->bank = bank + 1;
    }
    return used;
}

static Candidate *propose_unplaced(Adviser *adviser, double time_fraction, const char *title)
{
    Candidate *candidate = candidate_new(adviser, "banks", adviser->kernel->signature->location,
                                         time_fraction, "%s", title);
    for (size_t l = 0; l < candidate->variant.request.workload.launch_count; l++)
        candidate->variant.request.workload.launches[l].banks = (Settings){0};
    return candidate;
}

static void set_interleaving(const Adviser *adviser, Candidate *candidate, bool is_interleaved)
{
    const Board *board = adviser->result->board;
    BuildOptions *build = &candidate->variant.request.build;
    const char **names = ARENA_ARRAY(adviser->arena, const char *, board->memory_count);
    build->no_interleaving_memories = names;
    build->no_interleaving_memory_count = 0;
    for (uint32_t i = 0; i < board->memory_count; i++) {
        bool is_striped = &board->memories[i] == adviser->memory
                              ? is_interleaved
                              : design_is_interleaved(adviser->result->design, board, i);
        if (i == 0)
            build->no_interleaving = !is_striped;
        else if (!is_striped && board->memories[i].interleave_bytes)
            names[build->no_interleaving_memory_count++] = board->memories[i].name;
    }
}

static void propose_banks(Adviser *adviser, double time_fraction)
{
    const Board *board = adviser->result->board;
    const BoardMemory *memory = adviser->memory;
    if (memory->banks < 2 || memory->has_named_banks)
        return;
    bool is_interleaved =
        design_is_interleaved(adviser->result->design, board, (uint32_t)(memory - board->memories));
    g_autoptr(GArray) all = list_traffic(adviser, false);
    bool is_new = is_interleaved,
         is_spread = assign_banks(all, MIN(memory->banks, MAX_FLAG_BANKS)) > 1;
    FOR_EACH (t, (Traffic *)all->data, all->len)
        is_new |= t->bank != MAX(t->buffer->bank, 1);
    if (is_spread && is_new) {
        Candidate *candidate =
            propose_unplaced(adviser, time_fraction, "Place the buffers in banks manually.");
        set_interleaving(adviser, candidate, false);
        candidate_add_text(adviser, candidate, "aoc -no-interleaving=%s",
                           memory == board->memories ? "default" : memory->name);
        FOR_EACH (t, (Traffic *)all->data, all->len) {
            adviser_set_value(adviser,
                              &candidate->variant.request.workload.launches[t->launch].banks,
                              t->arg->name, t->bank);
            candidate_add_text(
                adviser, candidate,
                "clCreateBuffer flag for %s: CL_CHANNEL_%u_INTELFPGA   (--bank %s=%u)",
                t->arg->name, t->bank, t->arg->name, t->bank);
        }
        candidate->item.precondition = "Each buffer must fit in its bank.";
    }
    if (!is_interleaved && memory->interleave_bytes) {
        Candidate *candidate =
            propose_unplaced(adviser, time_fraction / 2, "Stripe the buffers over all banks.");
        set_interleaving(adviser, candidate, true);
        candidate_add_text(adviser, candidate,
                           "Build without -no-interleaving, and give no bank flags.");
    }
}

/* Fills `names` with the buffer_location values of the adviser's memory and of its equivalents.
 * Returns their number, which is at most BOARD_MAX_BANKS. */
static uint32_t list_locations(const Adviser *adviser, const char **names)
{
    const Board *board = adviser->result->board;
    uint32_t count = 0;
    for (uint32_t i = 0; i < board->memory_count; i++) {
        const BoardMemory *memory = &board->memories[i];
        uint32_t bank_count = memory->has_named_banks ? memory->banks : 1;
        for (uint32_t bank = 1; bank <= bank_count && count < BOARD_MAX_BANKS; bank++)
            if (are_equivalent(memory, adviser->memory))
                names[count++] =
                    board_format_location(adviser->arena, board, (MemoryLocation){i, bank});
    }
    return count;
}

/* Lists an edit for each argument that is bound to a buffer of `all`. Fails if one argument would
 * need two locations, as when launches exchange their buffers. */
static bool list_location_edits(const Adviser *adviser, GArray *all, const char *const *names,
                                GArray *edits)
{
    g_autoptr(GHashTable) name_by_arg = g_hash_table_new(NULL, NULL);
    FOR_EACH (launch, adviser->bound->launches, adviser->bound->launch_count) {
        const KernelSignature *signature = launch->kernel->signature;
        for (size_t a = 0; a < signature->arg_count; a++) {
            const Traffic *traffic = find_traffic(all, launch->args[a].buffer);
            if (!traffic)
                continue;
            SourceEdit edit = {.kind = EDIT_BUFFER_LOCATION,
                               .location = signature->location,
                               .name = arena_printf(adviser->arena, "%s.%s", signature->name,
                                                    signature->args[a].name),
                               .text = names[traffic->bank - 1]};
            const char *earlier = g_hash_table_lookup(name_by_arg, &signature->args[a]);
            if (earlier && earlier != edit.text)
                return false;
            if (g_hash_table_insert(name_by_arg, &signature->args[a], (char *)edit.text))
                g_array_append_val(edits, edit);
        }
    }
    return true;
}

static void propose_locations(Adviser *adviser, double time_fraction)
{
    const char *names[BOARD_MAX_BANKS];
    uint32_t location_count = list_locations(adviser, names);
    g_autoptr(GArray) all = list_traffic(adviser, true);
    g_autoptr(GArray) edits = g_array_new(false, false, sizeof(SourceEdit));
    if (location_count < 2 || assign_banks(all, location_count) < 2 ||
        !list_location_edits(adviser, all, names, edits))
        return;
    Candidate *candidate =
        propose_unplaced(adviser, time_fraction, "Place the buffers in separate memories.");
    FOR_EACH (edit, (SourceEdit *)edits->data, edits->len)
        variant_add_edit(adviser->arena, &candidate->variant, *edit);
    candidate_add_text(adviser, candidate,
                       "clCreateBuffer flag for each: CL_MEM_HETEROGENEOUS_INTELFPGA");
    candidate->item.precondition =
        "The placement is compiled in, and each buffer must fit in its memory.";
}

/* Returns the index of the site of `arg` with the most accesses that straddle two words, or -1. */
static int64_t find_worst_split(const Adviser *adviser, const KernelArg *arg)
{
    int64_t worst = -1;
    double max = 0;
    for (size_t s = 0; s < adviser->kernel->site_count; s++) {
        const SiteResult *site = &adviser->run->sites[s];
        double splits = site->split_share * (double)site->requests;
        if (g_strcmp0(adviser->kernel->sites[s]->target, arg->name) == 0 &&
            site->split_share >= OFTEN_SPLIT && splits > max) {
            max = splits;
            worst = (int64_t)s;
        }
    }
    return worst;
}

static void propose_padding(Adviser *adviser, double time_fraction)
{
    const KernelSignature *signature = adviser->kernel->signature;
    const Launch *launch = adviser_find_launch(adviser);
    Candidate *candidate = NULL;
    for (size_t a = 0; launch && a < signature->arg_count; a++) {
        const KernelArg *arg = &signature->args[a];
        int64_t s = launch->args[a].buffer ? find_worst_split(adviser, arg) : -1;
        if (s < 0)
            continue;
        const DesignSite *site = adviser->kernel->sites[s];
        uint64_t step = MIN(site->width_bits, get_argument_memory(adviser, arg)->width_bits) / 8;
        uint64_t bytes = (step - adviser->run->sites[s].split_address % step) % step;
        if (bytes == 0 || bytes % arg->type.bytes != 0)
            continue;
        if (!candidate)
            candidate = candidate_new(adviser, "align", site->location, 2 * time_fraction,
                                      "Pad the buffers at the front, so that wide accesses no "
                                      "longer straddle two words of memory.");
        WorkloadLaunch *launches = candidate->variant.request.workload.launches;
        uint64_t pad_bytes = launch->args[a].buffer->pad_bytes + bytes;
        adviser_set_value(adviser, &launches[launch - adviser->bound->launches].pads, arg->name,
                          pad_bytes);
        candidate_add_text(adviser, candidate, "%s += %" PRIu64 ";   (--pad %s=%" PRIu64 ")",
                           arg->name, bytes / arg->type.bytes, arg->name, pad_bytes);
        candidate->item.precondition =
            "The host must make each buffer longer by as many elements, and put its data behind "
            "them. Rows must be whole words long too.";
    }
}

static bool wastes_words(const Adviser *adviser, const DesignSite *site)
{
    const SiteResult *result = &adviser->run->sites[site->index];
    return is_global(site) &&
           (double)result->used_bytes < POOR_EFFICIENCY * (double)result->moved_bytes &&
           (double)result->stall_cycles >= MIN_TIME_FRACTION * (double)adviser->run->cycles;
}

static void propose_swap(Adviser *adviser, const DesignLoop *outer, double time_fraction)
{
    const DesignBody *body = &adviser->kernel->loops[outer->index + 1]->body;
    for (size_t s = 0; s < body->nodes[0].site_count; s++) {
        const DesignSite *site = body->nodes[0].sites[s];
        if (!wastes_words(adviser, site))
            continue;
        Candidate *candidate = candidate_new(
            adviser, "longer_runs", outer->location, 2 * time_fraction,
            "Swap these two loops, so that `%s` is accessed sequentially.", site->target);
        variant_add_edit(adviser->arena, &candidate->variant,
                         (SourceEdit){EDIT_SWAP_LOOPS, .location = outer->location});
        candidate->item.precondition =
            "No iteration may depend on the old order. This run's buffers are unchanged.";
        candidate->may_change_output = true;
        return;
    }
}

/* Returns the macro that sets the work-group size in `dimension`: the one that --local names, or a
 * -D whose value is `size`. NULL if there is none. */
static const char *find_size_macro(const Adviser *adviser, const char *local, uint32_t dimension,
                                   uint64_t size)
{
    g_auto(GStrv) parts = g_strsplit(local ? local : "", ",", -1);
    if (dimension < g_strv_length(parts) &&
        simulation_get_macro(adviser->simulation, g_strstrip(parts[dimension])))
        return arena_strdup(adviser->arena, parts[dimension]);
    const BuildOptions *build = &adviser->request->build;
    const char *suffix = arena_printf(adviser->arena, "=%" PRIu64, size);
    for (size_t i = 0; i < build->define_count; i++)
        if (g_str_has_suffix(build->defines[i], suffix))
            return arena_printf(adviser->arena, "%.*s", (int)strcspn(build->defines[i], "="),
                                build->defines[i]);
    return NULL;
}

/* Doubles the work-group size in the first `dimensions` dimensions. */
static void propose_larger_groups(Adviser *adviser, uint32_t dimensions, double time_fraction)
{
    const Launch *launch = adviser_find_launch(adviser);
    size_t index = (size_t)(launch - adviser->bound->launches);
    const char *local = adviser->request->workload.launches[index].local;
    const uint32_t *required = adviser->kernel->signature->required_group;
    bool is_fixed = required[0] && !(adviser->request->workload.launches[index].simd && local);
    const char *macros[3] = {0}, *sizes = "";
    uint64_t larger[3];
    for (uint32_t d = 0; d < launch->dimensions; d++) {
        uint64_t size = required[0] ? required[d] : launch->local[d];
        larger[d] = d < dimensions ? 2 * size : size;
        macros[d] = d < dimensions && is_fixed ? find_size_macro(adviser, local, d, size) : NULL;
        if (!size || launch->global[d] % larger[d] || (d < dimensions && is_fixed && !macros[d]))
            return;
        sizes = arena_printf(adviser->arena, "%s%s%" PRIu64, sizes, d ? "," : "", larger[d]);
    }
    Candidate *candidate =
        candidate_new(adviser, "longer_runs", adviser->kernel->signature->location, time_fraction,
                      "Use larger work-groups, whose rows are longer runs in memory.");
    for (uint32_t d = 0; d < launch->dimensions; d++)
        if (macros[d] && (d == 0 || g_strcmp0(macros[d], macros[0]) != 0)) {
            const char *definition =
                arena_printf(adviser->arena, "%s=%" PRIu64, macros[d], larger[d]);
            variant_add_define(adviser->arena, &candidate->variant, definition);
            candidate_add_text(adviser, candidate, "-D%s", definition);
        }
    candidate->variant.request.workload.launches[index].local = sizes;
    candidate_add_text(adviser, candidate, "local size %s   (--local %s)", sizes, sizes);
    candidate->item.precondition = "The kernel must be right for that size.";
    candidate->may_change_output = true;
}

static void propose_local_banks(Adviser *adviser, uint32_t index, double time_fraction)
{
    const DesignMemory *memory = &adviser->kernel->memories[index];
    uint32_t ports = 0, narrowest_bytes = UINT32_MAX;
    uint64_t stalls = 0;
    for (size_t s = 0; s < adviser->kernel->site_count; s++) {
        const DesignSite *site = adviser->kernel->sites[s];
        if (site->kind < SITE_LOCAL_LOAD || site->kind > SITE_LOCAL_ATOMIC || site->memory != index)
            continue;
        ports++;
        narrowest_bytes = MIN(narrowest_bytes, site->width_bits / 8);
        stalls += adviser->run->sites[s].stall_cycles;
    }
    uint32_t banks = MAX(1U << g_bit_storage(MAX(ports, 2) - 1), 2 * memory->banks);
    banks = MIN(banks, MAX_LOCAL_BANKS);
    if ((double)stalls < MIN_TIME_FRACTION * (double)adviser->run->cycles || banks <= memory->banks)
        return;
    const char *attribute =
        arena_printf(adviser->arena, "numbanks(%u), bankwidth(%u)", banks, narrowest_bytes);
    Candidate *candidate = candidate_new(adviser, "local_banks", memory->location, time_fraction,
                                         "Split `%s` into %u banks, to reduce its bank conflicts.",
                                         memory->name, banks);
    variant_add_edit(adviser->arena, &candidate->variant,
                     (SourceEdit){EDIT_ATTRIBUTE, memory->location, memory->name, attribute, 0});
}

void propose_for_memory(Adviser *adviser)
{
    const DesignKernel *kernel = adviser->kernel;
    double local = adviser_get_fraction(adviser, CAUSE_LOCAL_MEMORY);
    double global = adviser_get_fraction(adviser, CAUSE_GLOBAL_MEMORY);
    double stall_fraction = global + adviser_get_fraction(adviser, CAUSE_BARRIER);
    /* A loop whose II is a memory round trip is limited by latency, not by bandwidth. */
    bool is_latency_bound =
        adviser->bandwidth_fraction < MIN_TIME_FRACTION && adviser->candidates->len > 0;
    for (uint32_t i = 0; local >= MIN_TIME_FRACTION && i < kernel->memory_count; i++)
        if (kernel->memories[i].can_stall)
            propose_local_banks(adviser, i, local);
    if (kernel->kind == KERNEL_NDRANGE && kernel->observes_groups &&
        stall_fraction >= MIN_TIME_FRACTION)
        for (uint32_t d = MIN(adviser_find_launch(adviser)->dimensions, 2); d > 0; d--)
            propose_larger_groups(adviser, d, stall_fraction);
    if (global < MIN_TIME_FRACTION || is_latency_bound)
        return;
    propose_padding(adviser, global);
    for (size_t i = 0; kernel->kind != KERNEL_NDRANGE && i < kernel->loop_count; i++)
        if (adviser_count_inner_loops(adviser, kernel->loops[i]) == 1)
            propose_swap(adviser, kernel->loops[i], global);
    propose_banks(adviser, global);
    propose_locations(adviser, global);
}
