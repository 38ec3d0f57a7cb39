/* Finds data races between the work-items of a launch.
 *
 * Two accesses are ordered if one work-item makes both, or if a barrier of their common group
 * separates them. The shadow of a granule has one stamp each for stores, loads and atomic
 * operations. A stamp identifies one access, and its flags summarise the unordered accesses of the
 * same kind, so the result does not depend on the order of execution. */
#include "exec/checker/state.h"

/* From the most significant bit: 1 + the group's index, the barrier interval, the index in the
 * group, the op's index and the flags below. 0 means no access. */
typedef uint64_t Stamp;

constexpr int MANY_ITEMS = 1; /* Another work-item of the group accessed it in the same interval. */
constexpr int MANY_GROUPS = 2; /* Another group accessed it. */
/* A store in this interval of the group changed the value. */
constexpr int CHANGED_IN_INTERVAL = 4;
constexpr int CHANGED_IN_LAUNCH = 8;
constexpr int FLAG_BITS = 4;
constexpr int CHANGED = CHANGED_IN_INTERVAL | CHANGED_IN_LAUNCH;
constexpr int UNORDERED = MANY_ITEMS | MANY_GROUPS;

/* The words of a cell. A set lacks the last ones if it has no such access. */
enum {
    STORE_STAMP,
    LOAD_STAMP,
    ATOMIC_STAMP,
};

/* The current access. */
typedef struct {
    DependenceChecker *checker;
    const CheckedAccess *checked;
    const Worker *worker;
    CheckerItem *item;
    Stamp stamp;         /* Without flags. */
    bool changes_memory; /* In the current granule. */
} RaceCheck;

static uint64_t get_low_mask(uint32_t bits)
{
    return (UINT64_C(1) << bits) - 1;
}

/* The interval field gets the remaining bits, and wraps only in a launch of over 2^40 steps. */
void race_begin_launch(DependenceChecker *checker)
{
    const uint64_t *size = checker->run->local_size;
    StampFormat *format = &checker->stamp_format;
    format->item_shift = FLAG_BITS + g_bit_storage(checker->hw->op_count);
    format->interval_shift = format->item_shift + g_bit_storage(size[0] * size[1] * size[2] - 1);
    format->group_shift = MAX(64 - g_bit_storage(checker->groups_left), format->interval_shift);
    format->op_mask = get_low_mask(format->item_shift) & ~get_low_mask(FLAG_BITS);
    format->item_mask = get_low_mask(format->interval_shift) & ~get_low_mask(format->item_shift);
    format->interval_mask =
        get_low_mask(format->group_shift) & ~get_low_mask(format->interval_shift);
}

uint32_t race_count_cell_words(const AliasSet *set)
{
    return 1 + (set->has_atomic ? ATOMIC_STAMP : set->has_load ? LOAD_STAMP : STORE_STAMP);
}

static uint64_t flatten_id(const Dims id, const Dims size)
{
    return (id[2] * size[1] + id[1]) * size[0] + id[0];
}

static void identify_item(const StampFormat *format, const Worker *worker, CheckerItem *item)
{
    const KernelRun *run = worker->run;
    item->identity = (flatten_id(worker->group->id, run->group_count) + 1) << format->group_shift |
                     flatten_id(worker->local_id, run->local_size) << format->item_shift;
}

/* Returns the flags of `stamp` after merging the access `own` into it. A flag of UNORDERED is set
 * exactly if one of the stamp's accesses is unordered with `own`. */
G_ALWAYS_INLINE static inline uint64_t merge_flags(const StampFormat *format, const HwOp *op,
                                                   Stamp own, Stamp stamp)
{
    uint64_t difference = stamp ^ own;
    if (difference >> format->group_shift) /* Local storage is reused by later groups. */
        return stamp && op->space != SPACE_LOCAL ? (stamp & CHANGED_IN_LAUNCH) | MANY_GROUPS : 0;
    if (difference & format->interval_mask)
        return stamp & (MANY_GROUPS | CHANGED_IN_LAUNCH);
    return (stamp & get_low_mask(FLAG_BITS)) | (difference & format->item_mask ? MANY_ITEMS : 0);
}

/* The work-item that made a stamp's access, relative to the current access. */
typedef enum {
    BY_SAME_ITEM,  /* In the same interval. */
    BY_OWN_GROUP,  /* In an earlier interval. */
    BY_OTHER_ITEM, /* In the same group and interval. */
    BY_OTHER_GROUP,
} Accessor;

static Accessor get_accessor(const RaceCheck *check, Stamp stamp)
{
    const StampFormat *format = &check->checker->stamp_format;
    uint64_t difference = stamp ^ check->stamp;
    if (difference >> format->group_shift)
        return BY_OTHER_GROUP;
    if (difference & format->interval_mask)
        return BY_OWN_GROUP;
    return difference & format->item_mask ? BY_OTHER_ITEM : BY_SAME_ITEM;
}

static uint64_t get_store_bit(const HwOp *op)
{
    return UINT64_C(1) << op->index % 64;
}

/* Whether the loading work-item, or its group before a barrier, has stored the value itself. */
static bool has_stored_too(const RaceCheck *check, Stamp store, const HwOp *store_op,
                           Accessor accessor)
{
    uint64_t interval_mask = check->checker->stamp_format.interval_mask;
    return accessor < BY_OTHER_ITEM ||
           ((store & UNORDERED) && (check->item->executed_stores & get_store_bit(store_op))) ||
           ((store & MANY_GROUPS) && (store & interval_mask) < (check->stamp & interval_mask));
}

/* Returns why the order of two unordered accesses does not matter, or NULL. */
static const char *find_harmless_reason(const RaceCheck *check, Stamp stamp, const HwOp *earlier,
                                        Accessor accessor)
{
    const HwOp *later = check->checked->op;
    if (earlier->kind == HW_ATOMIC || later->kind == HW_ATOMIC)
        return NULL;
    /* aoc gives a kernel with a channel one pipeline, and keeps its work-items in order. */
    if (earlier == later && check->checker->run->kernel->layout->uses_channels)
        return "work-items that use a channel pass this store in order";
    if (earlier->kind == later->kind)
        return check->changes_memory ? NULL : "both store the same value";
    if (checker_is_restrict_pair(earlier, later))
        return NULL;
    const HwOp *load = later->kind == HW_LOAD ? later : earlier;
    const HwOp *store = later->kind == HW_LOAD ? earlier : later;
    if (check->checker->plan[load->index].guarded_block ==
        check->checker->hw->blocks[store->block].ref)
        return "the load only decides whether the same value is stored again";
    if (store == later)
        return check->changes_memory ? NULL : REASON_EQUAL_VALUES;
    if (has_stored_too(check, stamp, store, accessor))
        return "the work-item reads a value that it has stored too";
    return stamp & (accessor == BY_OTHER_GROUP ? CHANGED_IN_LAUNCH : CHANGED_IN_INTERVAL)
               ? NULL
               : REASON_EQUAL_VALUES;
}

/* Locks, "last group" counters and compare-and-swap loops order accesses without a barrier. */
static bool is_synchronized_by_atomics(const DependenceChecker *checker, const HwOp *earlier,
                                       const HwOp *later)
{
    const PlannedAccess *first = &checker->plan[earlier->index],
                        *second = &checker->plan[later->index];
    return (first->precedes_atomic && second->follows_atomic_test && later->kind != HW_ATOMIC) ||
           (first->polls_atomic && later->kind == HW_ATOMIC) ||
           (second->polls_atomic && earlier->kind == HW_ATOMIC);
}

static void classify_conflict(const RaceCheck *check, Stamp stamp, uint64_t flags)
{
    Accessor accessor = get_accessor(check, stamp);
    DependenceChecker *checker = check->checker;
    const HwOp *earlier = &checker->hw->ops[(stamp & checker->stamp_format.op_mask) >> FLAG_BITS];
    const HwOp *later = check->checked->op;
    bool violates_restrict =
        check->checked->set->violates_restrict && checker_is_restrict_pair(earlier, later);
    if (!(flags & UNORDERED)) {
        if (violates_restrict && accessor == BY_SAME_ITEM)
            checker_report_restrict(
                checker, checker_classify_restrict(checker, earlier, later, check->changes_memory));
        else if (violates_restrict)
            checker_report_restrict(checker, (Conflict){earlier, later, SEVERITY_HARMLESS,
                                                        "a barrier lies between the two"});
        return;
    }
    if (is_synchronized_by_atomics(checker, earlier, later))
        return;
    const char *reason = find_harmless_reason(check, stamp, earlier, accessor);
    Conflict conflict = {earlier, later, reason ? SEVERITY_HARMLESS : SEVERITY_AFFECTS_OUTPUT,
                         reason};
    if (violates_restrict)
        checker_report_restrict(checker, conflict);
    else
        checker_report_race(checker, conflict, check->worker, !(flags & MANY_ITEMS));
}

/* Tests the access against those of a stamp, and returns the merged flags. */
static uint64_t test_stamp(const RaceCheck *check, Stamp stamp)
{
    uint64_t flags =
        merge_flags(&check->checker->stamp_format, check->checked->op, check->stamp, stamp);
    if ((flags & UNORDERED) || (check->checked->set->violates_restrict && stamp))
        classify_conflict(check, stamp, flags);
    return flags;
}

static inline Stamp make_stamp(const StampFormat *format, const CheckerItem *item,
                               uint64_t op_index)
{
    return item->identity | op_index << FLAG_BITS |
           (item->barrier_count << format->interval_shift & format->interval_mask);
}

/* An unordered earlier load or atomic operation stays in the stamp, since the current work-item's
 * next store races with that one and not with its own. */
static inline void add_to_stamp(Stamp *stamp, Stamp own, uint64_t flags)
{
    *stamp = (flags & UNORDERED ? *stamp : own) | flags;
}

static void check_load_or_atomic(const RaceCheck *check, Stamp *cell)
{
    const HwOp *op = check->checked->op;
    Stamp *stamp = &cell[op->kind == HW_LOAD ? LOAD_STAMP : ATOMIC_STAMP];
    test_stamp(check, cell[STORE_STAMP]);
    if (check->checked->set->has_atomic)
        test_stamp(check, cell[op->kind == HW_LOAD ? ATOMIC_STAMP : LOAD_STAMP]);
    add_to_stamp(stamp, check->stamp,
                 merge_flags(&check->checker->stamp_format, op, check->stamp, *stamp));
}

static void check_store(RaceCheck *check, Stamp *cell)
{
    const AliasSet *set = check->checked->set;
    const HwOp *op = check->checked->op;
    /* Local memory is undefined until the group writes it. */
    check->changes_memory |=
        op->space == SPACE_LOCAL && get_accessor(check, cell[STORE_STAMP]) == BY_OTHER_GROUP;
    if (set->has_load)
        test_stamp(check, cell[LOAD_STAMP]);
    if (set->has_atomic)
        test_stamp(check, cell[ATOMIC_STAMP]);
    cell[STORE_STAMP] =
        check->stamp | test_stamp(check, cell[STORE_STAMP]) | (check->changes_memory ? CHANGED : 0);
    check->item->executed_stores |= get_store_bit(op);
}

static G_GNUC_NO_INLINE void check_any_access(const Worker *worker, uint64_t op_index,
                                              const char *address, const char *value,
                                              CheckerItem *item)
{
    DependenceChecker *checker = worker->run->checker;
    DynamicAccess access = {&checker->accesses[op_index], address, value};
    const HwOp *op = access.checked->op;
    Shadow *shadow = &access.checked->set->shadow;
    if (!access.checked->set->is_checked)
        return;
    if (!item->identity)
        identify_item(&checker->stamp_format, worker, item);
    RaceCheck check = {checker, access.checked, worker, item,
                       .stamp = make_stamp(&checker->stamp_format, item, op_index)};
    uint64_t step = shadow_fit_access(shadow, (uintptr_t)address, op->bytes);
    for (uint64_t offset = 0; offset < op->bytes; offset += step) {
        Stamp *cell = shadow_get_cell(shadow, (uintptr_t)address + offset);
        if (op->kind == HW_STORE) {
            check.changes_memory = checker_changes_memory(&access, offset, step);
            check_store(&check, cell);
        } else {
            check_load_or_atomic(&check, cell);
        }
    }
    checker_report_eviction(checker);
}

/* The fast path, which makes no call: a load, or a store that changes the value, of one cached
 * granule and without a conflict. Returns false, and changes nothing, for any other access. */
G_ALWAYS_INLINE static inline bool record_ordered_access(const DependenceChecker *checker,
                                                         uint64_t op_index, const char *address,
                                                         const char *value, CheckerItem *item)
{
    const CheckedAccess *checked = &checker->accesses[op_index];
    const StampFormat *format = &checker->stamp_format;
    const HwOp *op = checked->op;
    Stamp *cell =
        checked->has_fast_path && item->identity
            ? shadow_find_cached_cell(&checked->set->shadow, (uintptr_t)address, op->bytes)
            : NULL;
    if (!cell)
        return false;
    Stamp own = make_stamp(format, item, op_index);
    if (merge_flags(format, op, own, cell[STORE_STAMP]) & UNORDERED)
        return false;
    uint64_t load_flags = merge_flags(format, op, own, cell[LOAD_STAMP]);
    if (!value) {
        add_to_stamp(&cell[LOAD_STAMP], own, load_flags);
        return true;
    }
    if ((load_flags & UNORDERED) ||
        (op->bytes == 4 ? memcmp(address, value, 4) == 0 : memcmp(address, value, 8) == 0))
        return false;
    cell[STORE_STAMP] = own | CHANGED;
    item->executed_stores |= get_store_bit(op);
    return true;
}

bool race_has_fast_path(const CheckedAccess *access)
{
    const AliasSet *set = access->set;
    return set->is_checked && set->has_load && !set->has_atomic && !set->violates_restrict &&
           !access->is_fill &&
           (access->op->kind == HW_LOAD || access->op->bytes == 4 || access->op->bytes >= 8);
}

uint64_t race_check_access(const Worker *worker, uint64_t op_index, const char *address,
                           const char *value, CheckerItem *item)
{
    if (!record_ordered_access(worker->run->checker, op_index, address, value, item))
        check_any_access(worker, op_index, address, value, item);
    return 0;
}
