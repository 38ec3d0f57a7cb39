/* Orders accesses and channel calls around fences and barriers (Programming Guide 5.4.5.8). */
#include "compiler/synth/circuit.h"

constexpr int FENCE_LOCAL = 1;
constexpr int FENCE_GLOBAL = 2;
constexpr int FENCE_CHANNEL = 4;

static bool is_fenced(const Access *access, uint32_t flags)
{
    if (op_is_channel_call(access->op))
        return flags & FENCE_CHANNEL;
    if (access->leader != access || access->storage_class == STORAGE_CLASS_NONE)
        return false;
    return (access->op->space == SPACE_GLOBAL && (flags & FENCE_GLOBAL)) ||
           (access->op->space == SPACE_LOCAL && (flags & FENCE_LOCAL));
}

/* Orders what one flag covers around the fences that have it. */
static void order_by_fences(Circuit *circuit, uint32_t flag)
{
    Access *last = NULL;
    Access *since = circuit->accesses;
    for (Access *at = circuit->accesses; at < circuit->accesses_end; at++) {
        bool is_fence = (at->op->kind == HW_FENCE || at->op->kind == HW_BARRIER) &&
                        (at->op->fence_flags & flag);
        if (last && last->cell->region == at->cell->region && (is_fence || is_fenced(at, flag)))
            graph_connect(circuit, last->cell, at->timed, EDGE_CONTROL);
        if (!is_fence)
            continue;
        for (; since < at; since++) {
            if (!is_fenced(since, flag))
                continue;
            if (access_writes(since) && !since->awaited_by)
                since->awaited_by = at;
            if (since->cell->region == at->cell->region)
                graph_connect(circuit, since->timed, at->cell, EDGE_CONTROL);
        }
        last = at;
    }
}

void fences_order(Circuit *circuit)
{
    for (uint32_t flag = FENCE_LOCAL; flag <= FENCE_CHANNEL; flag *= 2)
        order_by_fences(circuit, flag);
}
