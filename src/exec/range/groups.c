#include "exec/range/groups.h"

#include "exec/range/analysis.h"

/* A race at a constant distance up to this shows among consecutive groups that are executed. */
constexpr int NEIGHBOUR_BYTES = 4096;
constexpr int MAX_COMPARED_ACCESSES = 512;

/* The smallest box of ids that holds groups `first` to `last`. */
static void declare_ids(Analysis *analysis, uint64_t first, uint64_t last)
{
    const KernelRun *run = analysis->run;
    for (int d = 0; d < 3; d++) {
        uint64_t count = run->group_count[d];
        Interval ids = first / count == last / count ? (Interval){first % count, last % count}
                                                     : (Interval){0, count - 1};
        analysis->group_ids[d] = linear_make_symbol(analysis->symbols, ids, TRAIT_GROUP);
        analysis->local_ids[d] = linear_make_symbol(
            analysis->symbols, (Interval){0, run->local_size[d] - 1}, TRAIT_WORK_ITEM);
        first /= count;
        last /= count;
    }
}

/* The host address of the buffer that the access goes to, or -1 if that is unknown. */
static Int128 get_buffer_address(const Analysis *analysis, const GlobalAccess *access)
{
    const HwObject *object = access->op->object;
    const MemoryExtent *extent = object ? run_find_extent(analysis->run, object) : NULL;
    return extent ? (Int128)extent->base : -1;
}

/* The largest distance between the addresses of two adjacent groups. */
static Int128 find_group_stride(const Analysis *analysis, const Linear *offset)
{
    Int128 stride = 0;
    FOR_EACH (id, analysis->group_ids, 3) {
        int64_t step = id->term_count ? linear_get_coefficient(offset, id->terms[0].symbol) : 0;
        stride = MAX(stride, ABS(step));
    }
    return stride;
}

/* Whether two groups may meet in these accesses although no neighbouring groups do. */
static bool may_race_at_distance(Analysis *analysis, const GlobalAccess *a, const GlobalAccess *b)
{
    Int128 a_base = get_buffer_address(analysis, a), b_base = get_buffer_address(analysis, b);
    if (a_base < 0 || b_base < 0)
        return true;
    if (a_base + a->offset.range.high + a->op->bytes <= b_base + b->offset.range.low ||
        b_base + b->offset.range.high + b->op->bytes <= a_base + a->offset.range.low)
        return false;
    Int128 max_distance = MAX(find_group_stride(analysis, &a->offset) - 1, NEIGHBOUR_BYTES);
    Linear distance = linear_add(analysis->symbols, &a->offset, &b->offset, -1);
    return (linear_get_traits(analysis->symbols, &a->offset) & TRAIT_IRREGULAR) ||
           (linear_get_traits(analysis->symbols, &distance) & TRAIT_GROUP) ||
           a_base - b_base + distance.range.low > max_distance ||
           a_base - b_base + distance.range.high < -max_distance;
}

static bool has_distant_race_risk(Analysis *analysis)
{
    const GArray *accesses = analysis->global_accesses;
    if (accesses->len > MAX_COMPARED_ACCESSES)
        return true;
    const GlobalAccess *first = (const GlobalAccess *)accesses->data;
    FOR_EACH (store, first, accesses->len)
        for (guint i = 0; store->op->kind != HW_LOAD && i < accesses->len; i++)
            if (may_race_at_distance(analysis, store, &first[i]))
                return true;
    return false;
}

uint32_t range_analyze_groups(EventStream *stream, uint64_t first, uint64_t end)
{
    const KernelRun *run = (const KernelRun *)stream;
    const HwKernel *hw = run->kernel->layout->hw;
    g_autoptr(Arena) arena = arena_new();
    /* The data layout fills a cache of struct layouts, which threads share. */
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->executor->native->lock);
    Analysis analysis = {
        .arena = arena,
        .run = run,
        .hw = hw,
        .data_layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(hw->function)),
        .symbols = lir_new_array(arena, sizeof(Symbol)),
        .values = lir_new_table(arena),
        .entries = ARENA_ARRAY(arena, BlockEntry, hw->block_count),
        .back_edges = ARENA_ARRAY(arena, BlockEntry, hw->loop_count),
        .global_accesses = lir_new_array(arena, sizeof(GlobalAccess)),
    };
    declare_ids(&analysis, first, end - 1);
    analysis_prepare(&analysis);
    analysis.entries[0].edge_count = 1;
    analysis_run_body(&analysis, NULL);
    if (run->executor->has_checker && has_distant_race_risk(&analysis))
        analysis.risks |= GROUPS_MAY_RACE;
    return analysis.risks;
}
