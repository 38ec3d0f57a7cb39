#include "model/lsu_name.h"

const char *design_format_lsu_kind(Arena *arena, const DesignSite *site)
{
    static const char *const names[] = {
        [LSU_NONE] = NULL,
        [LSU_BURST_COALESCED] = "burst-coalesced",
        [LSU_PREFETCHING] = "prefetching",
        [LSU_STREAMING] = "streaming",
        [LSU_PIPELINED] = "pipelined",
        [LSU_CONSTANT_PIPELINED] = "constant-pipelined",
        [LSU_ATOMIC_PIPELINED] = "atomic-pipelined",
    };
    if (site->lsu_kind != LSU_BURST_COALESCED)
        return names[site->lsu_kind];
    return arena_printf(arena, "%s%s%s%s", names[site->lsu_kind],
                        site->non_aligned ? " non-aligned" : "", site->cache_bytes ? " cached" : "",
                        site->write_ack ? " write-ack" : "");
}
