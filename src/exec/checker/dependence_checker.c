/* Selects the checks that a launch needs, and dispatches each access to them. */
#include "exec/checker/state.h"

/* The shadow memory limit of a launch: at least this size, or this multiple of its buffers'
 * size. */
static const uint64_t MIN_SHADOW_LIMIT_BYTES = UINT64_C(512) << 20;
static const uint64_t SHADOW_BYTES_PER_BUFFER_BYTE = 4;

static void clear_shadows(void *data)
{
    DependenceChecker *checker = data;
    for (size_t i = 0; i < checker->set_count; i++)
        shadow_clear(&checker->sets[i].shadow);
    for (size_t i = 0; i < checker->hw->loop_count; i++)
        shadow_clear(&checker->loops[i].shadow);
}

static DependenceChecker *checker_new(KernelRun *run)
{
    Arena *arena = run->executor->arena;
    const KernelLayout *layout = run->kernel->layout;
    const HwKernel *hw = layout->hw;
    DependenceChecker *checker = ARENA_NEW(arena, DependenceChecker);
    if (!run->executor->has_checker)
        return checker;
    *checker = (DependenceChecker){
        .run = run,
        .hw = hw,
        .design = layout->design,
        .plan = layout->checker_plan->accesses,
        .accesses = ARENA_ARRAY(arena, CheckedAccess, hw->op_count),
        .loops = ARENA_ARRAY(arena, CheckedLoop, hw->loop_count),
        .set_count = hw->object_count + SPACE_LOCAL + 1,
    };
    checker->sets = ARENA_ARRAY(arena, AliasSet, checker->set_count);
    FOR_EACH (op, hw->ops, hw->op_count)
        checker->accesses[op->index] =
            (CheckedAccess){.op = op, .is_fill = lir_is_fill(op->instruction)};
    for (size_t i = 0; i < hw->loop_count; i++)
        shadow_init(&checker->loops[i].shadow, &checker->budget, TASK_CELL_WORDS);
    return arena_adopt(arena, checker, clear_shadows);
}

/* `set_indices` is indexed like DependenceChecker.sets. */
static void merge_sets(DependenceChecker *checker, size_t *set_indices, size_t first, size_t second)
{
    size_t kept = set_indices[first], dropped = set_indices[second];
    checker->sets[kept].violates_restrict |= checker->sets[dropped].violates_restrict;
    for (size_t i = 0; kept != dropped && i < checker->set_count; i++)
        if (set_indices[i] == dropped)
            set_indices[i] = kept;
}

static void merge_overlapping_buffers(DependenceChecker *checker, size_t *set_indices)
{
    const HwObject *objects = checker->hw->objects;
    for (size_t a = 0; a < checker->hw->object_count; a++) {
        const MemoryExtent *extent = run_find_extent(checker->run, &objects[a]);
        for (size_t b = 0; extent && b < a; b++) {
            if (!extents_overlap(extent, run_find_extent(checker->run, &objects[b])))
                continue;
            merge_sets(checker, set_indices, b, a);
            checker->sets[set_indices[a]].violates_restrict |=
                objects[a].arg->is_restrict || objects[b].arg->is_restrict;
        }
    }
}

/* A pointer that is selected at run time may refer to any object of its address space. */
static void merge_address_spaces(DependenceChecker *checker, size_t *set_indices)
{
    const HwKernel *hw = checker->hw;
    bool has_chosen_pointer[SPACE_LOCAL + 1] = {false};
    FOR_EACH (op, hw->ops, hw->op_count)
        if (checker->plan[op->index].is_instrumented && !op->object)
            has_chosen_pointer[op->space] = true;
    for (size_t i = 0; i < hw->object_count; i++)
        if (has_chosen_pointer[hw->objects[i].space])
            merge_sets(checker, set_indices, hw->object_count + hw->objects[i].space, i);
}

static void assign_alias_sets(DependenceChecker *checker)
{
    const HwKernel *hw = checker->hw;
    g_autofree size_t *set_indices = g_new0(size_t, checker->set_count);
    for (size_t i = 0; i < checker->set_count; i++) {
        AliasSet *set = &checker->sets[i];
        set->has_load = set->has_store = set->has_atomic = set->violates_restrict = false;
        set_indices[i] = i;
    }
    merge_overlapping_buffers(checker, set_indices);
    merge_address_spaces(checker, set_indices);
    FOR_EACH (op, hw->ops, hw->op_count) {
        if (!checker->plan[op->index].is_instrumented)
            continue;
        size_t index = op->object ? op->object->index : hw->object_count + op->space;
        AliasSet *set = checker->accesses[op->index].set = &checker->sets[set_indices[index]];
        set->has_load |= op->kind == HW_LOAD;
        set->has_store |= op->kind == HW_STORE;
        set->has_atomic |= op->kind == HW_ATOMIC;
    }
}

static bool needs_shadow(const DependenceChecker *checker, const AliasSet *set)
{
    if (!set->has_store && !(set->has_atomic && set->has_load))
        return false;
    return set->violates_restrict ||
           (checker->hw->kind == KERNEL_NDRANGE && !race_prove_disjoint(checker, set));
}

static void enable_checks(DependenceChecker *checker)
{
    const HwKernel *hw = checker->hw;
    FOR_EACH (set, checker->sets, checker->set_count) {
        set->is_checked = needs_shadow(checker, set);
        shadow_init(&set->shadow, &checker->budget,
                    hw->kind == KERNEL_NDRANGE ? race_count_cell_words(set) : TASK_CELL_WORDS);
    }
    checker->enabled_mask = 0;
    for (size_t i = 0; i < hw->op_count; i++) {
        CheckedAccess *access = &checker->accesses[i];
        if (!access->set)
            continue;
        access->has_fast_path = race_has_fast_path(access);
        bool is_written = access->set->has_store || access->set->has_atomic;
        access->ivdep_depths = is_written ? checker->plan[i].ivdep_depths : 0;
        if (access->set->is_checked || access->ivdep_depths)
            checker->enabled_mask |= checker_get_access_bit(access->op) | UINT64_C(1)
                                                                              << CHECKER_LOOPS_BIT;
    }
}

static uint64_t find_shadow_limit_bytes(const DependenceChecker *checker)
{
    uint64_t buffer_bytes = 0;
    for (size_t i = 0; i < checker->hw->object_count; i++) {
        const MemoryExtent *extent = run_find_extent(checker->run, &checker->hw->objects[i]);
        buffer_bytes += extent && extent->synthetic ? extent->bytes : 0;
    }
    return MAX(MIN_SHADOW_LIMIT_BYTES, SHADOW_BYTES_PER_BUFFER_BYTE * buffer_bytes);
}

void checker_begin_launch(KernelRun *run)
{
    if (!run->checker && run->kernel->layout->checker_plan)
        run->checker = checker_new(run);
    DependenceChecker *checker = run->checker;
    if (!checker || !run->executor->has_checker)
        return;
    clear_shadows(checker);
    checker->budget = (ShadowBudget){.limit_bytes = find_shadow_limit_bytes(checker)};
    checker->groups_left = run->group_count[0] * run->group_count[1] * run->group_count[2];
    if (checker->hw->kind == KERNEL_NDRANGE)
        race_begin_launch(checker);
    assign_alias_sets(checker);
    enable_checks(checker);
}

void checker_end_group(DependenceChecker *checker)
{
    if (checker && checker->enabled_mask && --checker->groups_left == 0)
        clear_shadows(checker);
}

uint64_t checker_enter_loop(Worker *worker, uint64_t loop)
{
    CheckedLoop *checked = &worker->run->checker->loops[loop];
    checked->first_iteration = checked->iteration + 1;
    return 0;
}

uint64_t checker_begin_iteration(Worker *worker, uint64_t loop)
{
    worker->run->checker->loops[loop].iteration++;
    return 0;
}

static G_GNUC_NO_INLINE uint64_t check_task_access(DependenceChecker *checker, uint64_t op,
                                                   const char *address, const char *value)
{
    DynamicAccess access = {&checker->accesses[op & ~CHECKER_DEFERRED], address, value};
    IvdepConflict ivdep = checker_check_ivdeps(checker, &access);
    if (op & CHECKER_DEFERRED)
        access.checked->deferred = ivdep;
    else if (ivdep.loop)
        checker_report_ivdep(checker, &ivdep);
    if (access.checked->set->is_checked)
        checker_check_task_restrict(checker, &access);
    checker_report_eviction(checker);
    return 0;
}

uint64_t checker_check_access(Worker *worker, uint64_t op, const char *address, const char *value,
                              CheckerItem *item)
{
    return item ? race_check_access(worker, op, address, value, item)
                : check_task_access(worker->run->checker, op, address, value);
}

uint64_t checker_use_load(Worker *worker, uint64_t op)
{
    DependenceChecker *checker = worker->run->checker;
    if (checker->accesses[op].deferred.loop)
        checker_report_ivdep(checker, &checker->accesses[op].deferred);
    return 0;
}
