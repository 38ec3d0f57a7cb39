/* The state that the checks of one launch share. Private to exec/checker/. */
#pragma once
#include "exec/checker/dependence_checker.h"
#include "exec/checker/plan.h"
#include "exec/checker/shadow.h"

typedef enum {
    SEVERITY_NONE,
    SEVERITY_HARMLESS, /* A board computes the same values regardless. */
    SEVERITY_AFFECTS_OUTPUT,
} Severity;

/* Two accesses to one address, at least one of which writes. */
typedef struct {
    const HwOp *earlier, *later;
    Severity severity;
    const char *harmless_reason; /* A clause, if the severity is SEVERITY_HARMLESS. */
} Conflict;

/* A conflict between two iterations that an ivdep asserts to be independent. */
typedef struct {
    Conflict conflict;
    const HwLoop *loop;
    uint64_t distance; /* In iterations of `loop`. */
    bool is_hoisted;   /* `later` is a store that represents its hoisted load. */
} IvdepConflict;

/* Objects that may overlap in this launch. */
typedef struct {
    bool has_load, has_store, has_atomic;
    bool violates_restrict; /* Two of its arguments overlap, and one of the two is `restrict`. */
    bool is_checked;        /* The set's accesses are recorded in `shadow`. */
    Shadow shadow;
} AliasSet;

typedef struct {
    Shadow shadow;                       /* For the loop's ivdep. */
    uint64_t iteration, first_iteration; /* Over all invocations, from 1; and the latest's first. */
    Severity reported;
} CheckedLoop;

typedef struct {
    const HwOp *op;
    AliasSet *set;
    uint64_t ivdep_depths; /* As planned, but 0 if the launch writes nothing in the set. */
    bool is_fill;          /* A memset. */
    bool has_fast_path;    /* See race.c. */
    Severity reported_race, reported_restrict; /* With this as the later access. */
    IvdepConflict deferred; /* The conflict of a load that awaits checker_use_load. */
    /* The latest argument and result of depends_on_load for this store. */
    const HwOp *tested_load;
    bool depends_on_tested_load;
    /* The start and end of the access in the body of its loop. Computed on demand. */
    bool has_schedule, is_cached;
    DesignPoint start, end;
} CheckedAccess;

/* The bit positions in a stamp of race.c. */
typedef struct {
    uint32_t item_shift, interval_shift, group_shift;
    uint64_t op_mask, item_mask, interval_mask; /* Shifted into position. */
} StampFormat;

struct DependenceChecker {
    uint64_t enabled_mask; /* See dependence_checker.h. */
    KernelRun *run;
    const HwKernel *hw;
    const DesignKernel *design;
    const PlannedAccess *plan; /* Indexed like HwKernel.ops. */
    CheckedAccess *accesses;   /* Indexed like HwKernel.ops. */
    CheckedLoop *loops;        /* Indexed like HwKernel.loops. */
    AliasSet *sets;            /* One per HwKernel.objects, then one per address space. */
    size_t set_count;
    ShadowBudget budget;
    uint64_t groups_left;
    StampFormat stamp_format;
};

/* One execution of an access. */
typedef struct {
    CheckedAccess *checked;
    const char *address;
    const char *value; /* See checker_check_access. */
} DynamicAccess;

/* Whether a write changes the `bytes` from `offset` on. An atomic operation is assumed to. */
static inline bool checker_changes_memory(const DynamicAccess *access, uint64_t offset,
                                          uint64_t bytes)
{
    const char *memory = access->address + offset;
    if (!access->value)
        return true;
    if (access->checked->is_fill)
        return *memory != *access->value || memcmp(memory, memory + 1, bytes - 1) != 0;
    return memcmp(memory, access->value + offset, bytes) != 0;
}

/* race.c: NDRange kernels. */
void race_begin_launch(DependenceChecker *checker);
uint32_t race_count_cell_words(const AliasSet *set);
bool race_has_fast_path(const CheckedAccess *access);
/* Implements checker_check_access for NDRange kernels. */
uint64_t race_check_access(const Worker *worker, uint64_t op_index, const char *address,
                           const char *value, CheckerItem *item);

/* race_proof.c. Whether no two work-items of the launch can access one byte of the set. */
bool race_prove_disjoint(const DependenceChecker *checker, const AliasSet *set);

/* task.c: single work-item kernels. */
constexpr int TASK_CELL_WORDS = 3;
/* Returns the most severe conflict that has not been reported, if any. */
IvdepConflict checker_check_ivdeps(DependenceChecker *checker, const DynamicAccess *access);
void checker_check_task_restrict(DependenceChecker *checker, const DynamicAccess *access);

/* distance.c */
typedef struct {
    const HwLoop *loop;         /* Contains both accesses. NULL if no loop does. */
    uint64_t distance;          /* In iterations of `loop`; 0 if unknown. */
    uint32_t earlier_iteration; /* The low bits of CheckedLoop.iteration of its innermost loop. */
} Separation;
/* Whether `earlier` has taken effect in the pipeline before `later` starts. */
bool checker_is_beyond_pipeline(DependenceChecker *checker, const HwOp *earlier, const HwOp *later,
                                Separation separation);
bool checker_is_cached_load(DependenceChecker *checker, const HwOp *op);

/* restrict.c */
/* Whether a conflict between `a` and `b` would violate a `restrict`. */
static inline bool checker_is_restrict_pair(const HwOp *a, const HwOp *b)
{
    return a->object != b->object && a->object && b->object && a->object->arg && b->object->arg &&
           (a->object->arg->is_restrict || b->object->arg->is_restrict);
}
/* Classifies such a conflict within one work-item, whatever the distance between the two. */
Conflict checker_classify_restrict(DependenceChecker *checker, const HwOp *earlier,
                                   const HwOp *later, bool changes_memory);
/* The innermost loop that contains both accesses, or NULL. */
const HwLoop *checker_find_common_loop(const HwKernel *hw, const HwOp *a, const HwOp *b);

/* report.c. Each function adds to Executor.violations, unless an equivalent entry exists. */
#define REASON_EQUAL_VALUES "the store does not change the value"
#define REASON_DISTANT "the dependence is longer than the pipeline"
void checker_report_ivdep(DependenceChecker *checker, const IvdepConflict *ivdep);
void checker_report_restrict(DependenceChecker *checker, Conflict conflict);
void checker_report_race(DependenceChecker *checker, Conflict conflict, const Worker *worker,
                         bool is_other_group);
/* Warns once if the launch's shadows have lost a page. */
void checker_report_eviction(DependenceChecker *checker);
