/* Warns of constructs that simulate correctly here but may fail in aoc or on a board. */
#include <string.h>

#include "compiler/synth/circuit.h"

/* The assumed limit of a merged access's width, relative to the memory's. */
constexpr int MAX_WIDTH_RATIO = 2;
constexpr int TYPICAL_MEMORY_BITS = 512;

static void warn_of_width(const Circuit *circuit, const Access *access)
{
    const BoardMemory *memory = &circuit->board->memories[access->site.global_memory];
    uint64_t bits = 8 * access->span_bytes;
    uint64_t interface_bits = (uint64_t)memory->width_bits * memory->banks;
    if (bits <= MAX(interface_bits,
                    (uint64_t)MAX_WIDTH_RATIO * MAX(memory->width_bits, TYPICAL_MEMORY_BITS)))
        return;
    diag_warn(circuit->diags, access->op->location,
              "%u accesses to `%s` merge into one of %" PRIu64 " bits, %.3g times as wide as a "
              "%u-bit bank of the board's memory; such an LSU can fail to route even if the area "
              "fits, so unroll or vectorise by at most %" PRIu64,
              access->merged, circuit_get_target_name(circuit, access), bits,
              (double)bits / memory->width_bits, memory->width_bits,
              MAX(access->merged * (uint64_t)memory->width_bits / bits, 1));
}

void warnings_check_widths(const Circuit *circuit)
{
    for (const Access *access = circuit->accesses; access < circuit->accesses_end; access++)
        if (access->has_site && access->storage_class == STORAGE_CLASS_GLOBAL && access->merged > 1)
            warn_of_width(circuit, access);
}

/* Returns whether the trip count may differ between the work-items of one group. */
static bool has_divergent_trips(const CircuitLoop *loop)
{
    const uint64_t by_item = VARIES_ITEM(0) | VARIES_ITEM(1) | VARIES_ITEM(2) | VARIES_LANE;
    return !loop->design->uniform && (loop->trip_count_varies & by_item);
}

/* Work-items overtake each other in such a loop, and stay out of order until a barrier
 * (Programming Guide, "Multiple Work-Item Ordering for Channels"). */
void warnings_check_work_item_order(const Circuit *circuit)
{
    const CircuitLoop *divergent = NULL;
    FOR_EACH (cell, circuit->cells, circuit->cell_count) {
        if (cell->loop && cell == cell->loop->entry && has_divergent_trips(cell->loop))
            divergent = divergent ? divergent : cell->loop;
        const HwOp *op = cell->access ? cell->access->op : NULL;
        if (op && op->kind == HW_BARRIER && divergent && !loop_contains(divergent, cell))
            divergent = NULL;
        if (op && op_is_channel_call(op) && divergent)
            diag_warn(
                circuit->diags, op->location,
                "the order in which work-items make this channel call is not defined, because "
                "the trip count of the loop on line %u differs between them; a board may use "
                "another order than this simulation, so give that loop a uniform bound",
                divergent->hw->location.line);
    }
}

/* The first blocking call at one end of a channel. */
typedef struct {
    const HwKernel *kernel;
    const HwOp *op;
} ChannelEnd;

/* Returns the ends in other kernels, indexed as op_get_channel_key. */
static ChannelEnd *list_remote_ends(const Circuit *circuit)
{
    const HwProgram *program = circuit->program;
    ChannelEnd *ends = ARENA_ARRAY(circuit->scratch, ChannelEnd, 2 * program->channel_count);
    FOR_EACH (hw, program->kernels, program->kernel_count)
        for (size_t i = hw == circuit->hw ? 0 : hw->op_count; i-- > 0;)
            if (op_is_channel_call(&hw->ops[i]) && !hw->ops[i].non_blocking)
                ends[GPOINTER_TO_UINT(op_get_channel_key(&hw->ops[i]))] =
                    (ChannelEnd){hw, &hw->ops[i]};
    return ends;
}

static const ChannelEnd *get_opposite_end(const ChannelEnd *ends, const HwOp *call)
{
    return &ends[GPOINTER_TO_UINT(op_get_channel_key(call)) ^ 1];
}

/* Returns whether `second` waits for `first` within an iteration, through data or a fence. */
static bool depends_on(const Cell *second, const Cell *first)
{
    g_autoptr(Arena) arena = arena_new();
    bool *is_reached = ARENA_ARRAY(arena, bool, (size_t)(second - first) + 1);
    is_reached[0] = true;
    for (const Cell *cell = first + 1; cell <= second; cell++)
        for (const Edge *edge = cell->inputs; edge; edge = edge->next)
            if (!edge->distance && edge->from >= first && edge->from < cell)
                is_reached[cell - first] |= is_reached[edge->from - first];
    return is_reached[second - first];
}

/* Returns whether the other kernel deadlocks if `second` is issued before `first`. */
static bool deadlocks_if_swapped(const Circuit *circuit, const ChannelEnd *ends, const HwOp *first,
                                 const HwOp *second)
{
    const DesignChannel *channels = circuit->program->channels;
    if (first->channel == second->channel)
        return false;
    if (first->kind == HW_CHANNEL_WRITE && second->kind == HW_CHANNEL_READ) {
        const HwOp *request = get_opposite_end(ends, first)->op;
        const HwOp *reply = get_opposite_end(ends, second)->op;
        return request < reply && request->block == reply->block;
    }
    /* The source gives no order to the elements of one array of channels. */
    size_t name_length = strcspn(channels[first->channel].name, "[");
    bool is_one_array = strncmp(channels[first->channel].name, channels[second->channel].name,
                                name_length + 1) == 0;
    return first->kind == second->kind && !is_one_array &&
           channels[first->channel].declared_depth == 0 &&
           channels[second->channel].declared_depth == 0;
}

static bool needs_fence(const Circuit *circuit, const ChannelEnd *ends, const Cell *first,
                        const Cell *second)
{
    return first->region == second->region &&
           deadlocks_if_swapped(circuit, ends, first->access->op, second->access->op) &&
           !flow_excludes(circuit, first->block, second->block) && !depends_on(second, first);
}

/* Compares each blocking call with the one before it that has the same kernel at its other end, and
 * warns once for each such kernel (Programming Guide, "Enforcing the Order of Channel Calls"). */
void warnings_check_fences(const Circuit *circuit)
{
    const ChannelEnd *ends = NULL;
    g_autoptr(GHashTable) previous_calls = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    for (const Access *call = circuit->accesses; call < circuit->accesses_end; call++) {
        if (!op_is_channel_call(call->op) || call->op->non_blocking)
            continue;
        ends = ends ? ends : list_remote_ends(circuit);
        const HwKernel *remote = get_opposite_end(ends, call->op)->kernel;
        if (!remote || g_hash_table_contains(reported, remote))
            continue;
        const Access *previous = g_hash_table_lookup(previous_calls, remote);
        g_hash_table_insert(previous_calls, (gpointer)remote, (gpointer)call);
        if (!previous || !needs_fence(circuit, ends, previous->cell, call->cell))
            continue;
        g_hash_table_add(reported, (gpointer)remote);
        diag_warn(circuit->diags, call->op->location,
                  "no fence orders this call on channel `%s` after the one on `%s` (line %u); aoc "
                  "may reorder them, and can then deadlock with kernel '%s'; put "
                  "mem_fence(CLK_CHANNEL_MEM_FENCE) between them",
                  circuit_get_target_name(circuit, call),
                  circuit_get_target_name(circuit, previous), previous->op->location.line,
                  remote->signature->name);
    }
}
