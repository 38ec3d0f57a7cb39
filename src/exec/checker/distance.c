/* Decides whether the distance between two dependent accesses exceeds the pipeline's length. The
 * time between them is a lower bound, from iterations and IIs: a stall can only lengthen it. */
#include "exec/checker/state.h"

/* Assumed: the cycles after an access's scheduled end in which another may still overtake it. A
 * global store waits for its burst to fill and then in the queues, and a load may also prefetch. */
constexpr int GLOBAL_LOAD_OVERTAKE_CYCLES = 512;
constexpr int GLOBAL_STORE_OVERTAKE_CYCLES = 128;
constexpr int ON_CHIP_OVERTAKE_CYCLES = 4;

static const HwLoop *get_loop(const DependenceChecker *checker, const HwOp *op)
{
    return checker->hw->blocks[op->block].loop;
}

static const DesignBody *get_body(const DependenceChecker *checker, const HwLoop *loop)
{
    return loop ? &checker->design->loops[loop->index]->body : &checker->design->body;
}

/* The node of the body of `loop` that contains the access. Blocks and inner loops alternate. */
static uint32_t find_node(const DependenceChecker *checker, const HwLoop *loop, const HwOp *op)
{
    uint32_t node = 0;
    const HwLoop *end = checker->hw->loops + checker->hw->loop_count;
    for (const HwLoop *inner = loop ? loop + 1 : checker->hw->loops;
         inner < end && inner->first_block <= op->block; inner++)
        if (inner->parent == loop)
            node += hw_loop_contains(inner, op->block) ? 1 : 2;
    return node;
}

static bool implements_access(const DesignSite *site, const HwOp *op)
{
    bool is_load = site->kind == SITE_GLOBAL_LOAD || site->kind == SITE_LOCAL_LOAD;
    return site->kind <= SITE_LOCAL_ATOMIC && is_load == (op->kind == HW_LOAD) &&
           (!op->object || g_strcmp0(site->target, op->object->name) == 0);
}

/* Accesses are merged into sites, so this spans all sites of the block that may be the access's. */
static const CheckedAccess *get_schedule(DependenceChecker *checker, const HwOp *op)
{
    CheckedAccess *access = &checker->accesses[op->index];
    if (access->has_schedule)
        return access;
    const DesignBody *body = get_body(checker, get_loop(checker, op));
    uint32_t index = find_node(checker, get_loop(checker, op), op), start = UINT32_MAX, end = 0;
    const DesignNode *node = &body->nodes[MIN(index, body->node_count - 1)];
    for (size_t i = 0; i < node->site_count; i++) {
        const DesignSite *site = node->sites[i];
        if (!implements_access(site, op))
            continue;
        start = MIN(start, site->start_cycle);
        end = MAX(end, site->start_cycle + site->latency_cycles);
        access->is_cached |= site->cache_bytes > 0 || site->lsu_kind == LSU_CONSTANT_PIPELINED;
    }
    access->start = (DesignPoint){index, start > end ? 0 : start};
    access->end = (DesignPoint){index, start > end ? node->latency_cycles : end};
    access->has_schedule = true;
    return access;
}

bool checker_is_cached_load(DependenceChecker *checker, const HwOp *op)
{
    return get_schedule(checker, op)->is_cached;
}

static uint64_t get_issue_interval(const DependenceChecker *checker, const HwLoop *loop)
{
    const DesignLoop *design = checker->design->loops[loop->index];
    return MAX(design->mode == LOOP_SERIAL_ITERATIONS ? design->latency_cycles : design->ii_cycles,
               1);
}

/* Whether the iterations of `inner` start in program order throughout an invocation of `outer`. */
static bool issues_in_order(const DependenceChecker *checker, const HwLoop *inner,
                            const HwLoop *outer)
{
    for (; inner != outer; inner = inner->parent)
        if (checker->design->loops[inner->index]->invocations > 1)
            return false;
    return true;
}

static bool is_not_after(DesignPoint a, DesignPoint b)
{
    return a.node < b.node || (a.node == b.node && a.cycle <= b.cycle);
}

/* Whether the later iteration cannot reach `later` until the earlier one has passed `earlier`. */
static bool is_serialized(DependenceChecker *checker, const HwOp *earlier, const HwOp *later,
                          Separation separation)
{
    const HwLoop *loop = separation.loop;
    if (!loop)
        return true;
    if (separation.distance == 0)
        return false;
    if (checker->design->loops[loop->index]->mode == LOOP_SERIAL_ITERATIONS)
        return true;
    DesignPoint start = get_loop(checker, later) == loop
                            ? get_schedule(checker, later)->start
                            : (DesignPoint){find_node(checker, loop, later), 0};
    DesignPoint end = get_loop(checker, earlier) == loop
                          ? get_schedule(checker, earlier)->end
                          : (DesignPoint){find_node(checker, loop, earlier), 0};
    const DesignBody *body = get_body(checker, loop);
    FOR_EACH (limit, body->limits, body->limit_count)
        if (limit->tokens <= separation.distance && is_not_after(limit->from, start) &&
            is_not_after(end, limit->to))
            return true;
    return false;
}

/* The iterations that the loop of `earlier` has started since then. */
static uint64_t count_iterations_since(const DependenceChecker *checker, const HwOp *earlier,
                                       Separation separation)
{
    const HwLoop *loop = get_loop(checker, earlier);
    return loop ? (uint32_t)checker->loops[loop->index].iteration - separation.earlier_iteration
                : 0;
}

/* Returns the cycles between accesses in different loops that run serially. */
static uint64_t count_serial_cycles(const DependenceChecker *checker, const HwOp *earlier,
                                    const HwOp *later, Separation separation)
{
    const HwLoop *loop = get_loop(checker, later);
    const CheckedLoop *checked = loop ? &checker->loops[loop->index] : NULL;
    return count_iterations_since(checker, earlier, separation) +
           (checked && loop != separation.loop ? checked->iteration - checked->first_iteration : 0);
}

/* Returns the cycles from the scheduled end of `earlier` to the start of `later`, both in one loop,
 * or 0 if the schedule gives no bound. */
static uint64_t count_issue_cycles(DependenceChecker *checker, const HwOp *earlier,
                                   const HwOp *later, Separation separation)
{
    const HwLoop *loop = get_loop(checker, later);
    if (!loop || loop != get_loop(checker, earlier) ||
        !issues_in_order(checker, loop, separation.loop))
        return 0;
    DesignPoint start = get_schedule(checker, later)->start,
                end = get_schedule(checker, earlier)->end;
    uint64_t cycles =
        count_iterations_since(checker, earlier, separation) * get_issue_interval(checker, loop);
    uint64_t span_cycles = MAX(end.cycle, start.cycle) - start.cycle;
    return end.node <= start.node && cycles > span_cycles ? cycles - span_cycles : 0;
}

bool checker_is_beyond_pipeline(DependenceChecker *checker, const HwOp *earlier, const HwOp *later,
                                Separation separation)
{
    bool is_global = checker_is_buffer_access(later);
    uint64_t margin_cycles = !is_global                ? ON_CHIP_OVERTAKE_CYCLES
                             : later->kind == HW_STORE ? GLOBAL_STORE_OVERTAKE_CYCLES
                                                       : GLOBAL_LOAD_OVERTAKE_CYCLES;
    if (count_issue_cycles(checker, earlier, later, separation) >= margin_cycles)
        return true;
    if (is_serialized(checker, earlier, later, separation) &&
        (!is_global || count_serial_cycles(checker, earlier, later, separation) >= margin_cycles))
        return true;
    const HwLoop *loop = separation.loop;
    return loop && separation.distance * get_issue_interval(checker, loop) >=
                       checker->design->loops[loop->index]->latency_cycles + margin_cycles;
}
