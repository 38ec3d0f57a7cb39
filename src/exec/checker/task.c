/* The ivdep and restrict checks of a single work-item kernel. Each loop with an ivdep, and each
 * alias set that may violate a `restrict`, has a shadow with each granule's latest store and
 * load. */
#include "exec/checker/state.h"

constexpr int MARK_OP_BITS = 23;
constexpr int MARK_CHANGED = 1 << MARK_OP_BITS; /* The store changed the value. */
constexpr int MARK_ITERATION_SHIFT = MARK_OP_BITS + 1;

typedef enum {
    LATEST_STORE,
    LATEST_LOAD,
} MarkSlot;

typedef struct {
    /* 0, or from the top: the iteration of the shadow's loop, MARK_CHANGED and the op's index. */
    uint64_t marks[2];
    uint32_t inner_iterations[2]; /* See Separation.earlier_iteration. */
} TaskCell;

G_STATIC_ASSERT(sizeof(TaskCell) == TASK_CELL_WORDS * sizeof(uint64_t));

/* One granule of an access. */
typedef struct {
    TaskCell *cell;
    const HwOp *op;
    bool changes_memory;
} CellAccess;

static const HwOp *get_marked_op(const DependenceChecker *checker, uint64_t mark)
{
    return &checker->hw->ops[mark % MARK_CHANGED];
}

static CellAccess get_cell_access(Shadow *shadow, const DynamicAccess *access, uint64_t offset,
                                  uint64_t granule_bytes)
{
    const HwOp *op = access->checked->op;
    return (CellAccess){shadow_get_cell(shadow, (uintptr_t)access->address + offset), op,
                        op->kind != HW_LOAD &&
                            checker_changes_memory(access, offset, granule_bytes)};
}

static void set_mark(const DependenceChecker *checker, CellAccess access, uint64_t iteration)
{
    MarkSlot slot = access.op->kind == HW_LOAD ? LATEST_LOAD : LATEST_STORE;
    const HwLoop *inner = checker->hw->blocks[access.op->block].loop;
    access.cell->marks[slot] = iteration << MARK_ITERATION_SHIFT |
                               (access.changes_memory ? MARK_CHANGED : 0) | access.op->index;
    access.cell->inner_iterations[slot] =
        inner ? (uint32_t)checker->loops[inner->index].iteration : 0;
}

/* Whether the ivdep of `loop` excludes this dependence. A safelen counts source iterations, of
 * which at most `farthest` separate the two accesses. */
static bool is_excluded_by_ivdep(const HwLoop *loop, const HwOp *earlier, const HwOp *later,
                                 uint64_t distance)
{
    uint64_t farthest = (distance + 1) * loop->unroll_factor - 1;
    return farthest < checker_get_safelen(loop, earlier->object, later->object);
}

/* Replaces `worst` if the access has a more severe conflict with the mark in `slot`. */
static void test_ivdep(DependenceChecker *checker, const HwLoop *loop, CellAccess access,
                       MarkSlot slot, IvdepConflict *worst)
{
    const CheckedLoop *checked = &checker->loops[loop->index];
    uint64_t mark = access.cell->marks[slot], iteration = mark >> MARK_ITERATION_SHIFT;
    if (iteration < checked->first_iteration || iteration == checked->iteration)
        return;
    const HwOp *earlier = get_marked_op(checker, mark), *op = access.op;
    bool is_hoisted =
        slot == LATEST_STORE && (checker->plan[op->index].hoisted_load_depths >> loop->depth & 1);
    bool reads = op->kind == HW_LOAD || is_hoisted;
    Separation separation = {loop, checked->iteration - iteration,
                             access.cell->inner_iterations[slot]};
    /* A pipeline cannot let a write overtake an access that comes no later in the body. */
    if ((!reads && earlier->index <= op->index) ||
        (earlier->kind == HW_ATOMIC && op->kind == HW_ATOMIC) ||
        !is_excluded_by_ivdep(loop, earlier, op, separation.distance))
        return;
    Conflict conflict = {earlier, op, SEVERITY_HARMLESS, NULL};
    if (reads ? !(mark & MARK_CHANGED) : !access.changes_memory)
        conflict.harmless_reason = REASON_EQUAL_VALUES;
    else if (checker_is_beyond_pipeline(checker, earlier, op, separation))
        conflict.harmless_reason = REASON_DISTANT;
    else
        conflict.severity = SEVERITY_AFFECTS_OUTPUT;
    if (conflict.severity > MAX(checked->reported, worst->conflict.severity))
        *worst = (IvdepConflict){conflict, loop, separation.distance, is_hoisted};
}

static void check_ivdep(DependenceChecker *checker, const HwLoop *loop, const DynamicAccess *access,
                        IvdepConflict *worst)
{
    CheckedLoop *checked = &checker->loops[loop->index];
    const HwOp *op = access->checked->op;
    uint64_t step = shadow_fit_access(&checked->shadow, (uintptr_t)access->address, op->bytes);
    for (uint64_t offset = 0; offset < op->bytes; offset += step) {
        CellAccess part = get_cell_access(&checked->shadow, access, offset, step);
        test_ivdep(checker, loop, part, LATEST_STORE, worst);
        if (op->kind != HW_LOAD)
            test_ivdep(checker, loop, part, LATEST_LOAD, worst);
        /* A store that changes nothing must not hide one that did. */
        uint64_t store = part.cell->marks[LATEST_STORE];
        if (op->kind == HW_LOAD || part.changes_memory || !(store & MARK_CHANGED) ||
            store >> MARK_ITERATION_SHIFT < checked->first_iteration)
            set_mark(checker, part, checked->iteration);
    }
}

IvdepConflict checker_check_ivdeps(DependenceChecker *checker, const DynamicAccess *access)
{
    IvdepConflict worst = {0};
    for (const HwLoop *loop = checker->hw->blocks[access->checked->op->block].loop; loop;
         loop = loop->parent)
        if (loop->depth < MAX_IVDEP_DEPTH && (access->checked->ivdep_depths >> loop->depth & 1) &&
            checker->loops[loop->index].reported != SEVERITY_AFFECTS_OUTPUT)
            check_ivdep(checker, loop, access, &worst);
    return worst;
}

static void test_restrict(DependenceChecker *checker, CellAccess access, MarkSlot slot)
{
    uint64_t mark = access.cell->marks[slot];
    const HwOp *earlier = get_marked_op(checker, mark), *op = access.op;
    if (!mark || !checker_is_restrict_pair(earlier, op) ||
        checker->accesses[op->index].reported_restrict == SEVERITY_AFFECTS_OUTPUT)
        return;
    Conflict conflict = checker_classify_restrict(checker, earlier, op, access.changes_memory);
    Separation separation = {.loop = checker_find_common_loop(checker->hw, earlier, op),
                             .earlier_iteration = access.cell->inner_iterations[slot]};
    if (conflict.severity == SEVERITY_AFFECTS_OUTPUT && !checker_is_cached_load(checker, op) &&
        checker_is_beyond_pipeline(checker, earlier, op, separation))
        conflict = (Conflict){earlier, op, SEVERITY_HARMLESS, REASON_DISTANT};
    checker_report_restrict(checker, conflict);
}

void checker_check_task_restrict(DependenceChecker *checker, const DynamicAccess *access)
{
    Shadow *shadow = &access->checked->set->shadow;
    const HwOp *op = access->checked->op;
    uint64_t step = shadow_fit_access(shadow, (uintptr_t)access->address, op->bytes);
    for (uint64_t offset = 0; offset < op->bytes; offset += step) {
        CellAccess part = get_cell_access(shadow, access, offset, step);
        test_restrict(checker, part, LATEST_STORE);
        if (op->kind != HW_LOAD)
            test_restrict(checker, part, LATEST_LOAD);
        set_mark(checker, part, 1);
    }
}
