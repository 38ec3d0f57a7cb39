/* Static analysis for the race check: which local accesses can lie in one barrier interval, and
 * which accesses belong to a synchronisation idiom. */
#include "compiler/lower/lir.h"
#include "exec/checker/plan.h"

constexpr int INTERVAL_BITS = 64;
constexpr int MAX_EXPRESSION_DEPTH = 4;

/* A set of barrier intervals. Bit 0 is the one that the kernel's entry opens; barriers share the
 * other bits round-robin, which can only make two sets intersect more often. */
typedef uint64_t IntervalSet;

typedef struct {
    IntervalSet loads, stores, atomics;
} ObjectIntervals;

/* One forward pass. Returns whether it has added to a set of `at_block_start`. */
static bool propagate_intervals(const HwKernel *hw, IntervalSet *at_block_start, IntervalSet *at_op)
{
    bool has_changed = false;
    uint32_t barrier_count = 0;
    const HwOp *op = hw->ops;
    for (uint32_t block = 0; block < hw->block_count; block++) {
        IntervalSet open = at_block_start[block];
        for (; op < hw->ops + hw->op_count && op->block == block; op++) {
            if (op->kind == HW_BARRIER)
                open = UINT64_C(2) << (barrier_count++ % (INTERVAL_BITS - 1));
            at_op[op->index] = open;
        }
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(hw->blocks[block].ref);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
            IntervalSet *next =
                &at_block_start[hw_get_block_index(hw, LLVMGetSuccessor(branch, i))];
            has_changed |= (open & ~*next) != 0;
            *next |= open;
        }
    }
    return has_changed;
}

static void add_intervals(ObjectIntervals *object, const HwOp *op, IntervalSet intervals)
{
    *(op->kind == HW_LOAD    ? &object->loads
      : op->kind == HW_STORE ? &object->stores
                             : &object->atomics) |= intervals;
}

static IntervalSet get_conflicting_intervals(const ObjectIntervals *object, const HwOp *op)
{
    return object->stores | (op->kind == HW_LOAD ? 0 : object->loads) |
           (op->kind == HW_ATOMIC ? 0 : object->atomics);
}

static void plan_local_memory(const HwKernel *hw, PlannedAccess *accesses)
{
    g_autoptr(Arena) scratch = arena_new();
    IntervalSet *at_block_start = ARENA_ARRAY(scratch, IntervalSet, hw->block_count);
    IntervalSet *intervals = ARENA_ARRAY(scratch, IntervalSet, hw->op_count); /* Of each op. */
    at_block_start[0] = 1;
    while (propagate_intervals(hw, at_block_start, intervals))
        continue;
    ObjectIntervals *objects = ARENA_ARRAY(scratch, ObjectIntervals, hw->object_count + 1);
    ObjectIntervals all = {0};
    FOR_EACH (op, hw->ops, hw->op_count) {
        if (!hw_is_access(op) || op->space != SPACE_LOCAL)
            continue;
        add_intervals(&objects[checker_get_object_index(hw, op)], op, intervals[op->index]);
        add_intervals(&all, op, intervals[op->index]);
    }
    FOR_EACH (op, hw->ops, hw->op_count) {
        if (!hw_is_access(op) || op->space != SPACE_LOCAL)
            continue;
        IntervalSet conflicting =
            get_conflicting_intervals(op->object ? &objects[op->object->index] : &all, op) |
            get_conflicting_intervals(&objects[hw->object_count], op);
        accesses[op->index].is_instrumented = (conflicting & intervals[op->index]) != 0;
    }
}

static bool is_arithmetic(LLVMValueRef value)
{
    return LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || LLVMIsAExtractValueInst(value);
}

/* Whether the result of an atomic operation reaches a comparison or a branch. */
static bool is_tested(LLVMValueRef value, int depth)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsACmpInst(user) || LLVMIsABranchInst(user) ||
            (depth < MAX_EXPRESSION_DEPTH && is_arithmetic(user) && is_tested(user, depth + 1)))
            return true;
    }
    return false;
}

static bool is_only_compared(LLVMValueRef load)
{
    for (LLVMUseRef use = LLVMGetFirstUse(load); use; use = LLVMGetNextUse(use))
        if (!LLVMIsACmpInst(LLVMGetUser(use)))
            return false;
    return LLVMIsALoadInst(load) != NULL;
}

static void plan_atomics(const HwKernel *hw, PlannedAccess *accesses)
{
    /* For each object, the latest atomic operation on it in program order. */
    g_autofree const HwOp **last_atomics = g_new0(const HwOp *, hw->object_count + 1);
    size_t first_tested = hw->op_count, last_atomic = 0;
    FOR_EACH (op, hw->ops, hw->op_count) {
        if (op->kind != HW_ATOMIC)
            continue;
        last_atomics[checker_get_object_index(hw, op)] = op;
        last_atomic = op->index;
        if (is_tested(op->instruction, 0))
            first_tested = MIN(first_tested, op->index);
    }
    FOR_EACH (op, hw->ops, hw->op_count) {
        const HwOp *atomic = last_atomics[checker_get_object_index(hw, op)];
        PlannedAccess *access = &accesses[op->index];
        access->precedes_atomic = op->index < last_atomic;
        access->follows_atomic_test = op->index > first_tested;
        access->polls_atomic =
            op->kind == HW_LOAD && atomic && atomic->index > op->index &&
            (LLVMIsAAtomicCmpXchgInst(atomic->instruction) || is_only_compared(op->instruction));
    }
}

/* Whether the value is computed from constants and the kernel's arguments alone. */
static bool is_uniform(LLVMValueRef value, int depth)
{
    if (!LLVMIsAInstruction(value))
        return true;
    if (depth >= MAX_EXPRESSION_DEPTH || !is_arithmetic(value))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_uniform(LLVMGetOperand(value, (unsigned)i), depth + 1))
            return false;
    return true;
}

/* Whether all that `block` does is to store uniform values, before it branches to `join`. */
static bool only_stores_uniform_values(LLVMBasicBlockRef block, LLVMBasicBlockRef join)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    if (LLVMGetNumSuccessors(branch) != 1 || LLVMGetSuccessor(branch, 0) != join ||
        LLVMIsAPHINode(LLVMGetFirstInstruction(join)))
        return false;
    LIR_EACH_IN_BLOCK (instruction, block)
        if (LLVMIsAStoreInst(instruction) ? !is_uniform(LLVMGetOperand(instruction, 0), 0)
                                          : instruction != branch && !is_arithmetic(instruction) &&
                                                !LLVMIsAGetElementPtrInst(instruction))
            return false;
    return true;
}

static LLVMValueRef get_only_user(LLVMValueRef value)
{
    LLVMUseRef use = value ? LLVMGetFirstUse(value) : NULL;
    return use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
}

/* Matches `if (!visited[i]) visited[i] = 1;`, where a stale load only repeats the store. */
static LLVMBasicBlockRef find_guarded_block(LLVMValueRef load)
{
    LLVMValueRef user = get_only_user(load);
    while (user && (LLVMIsACastInst(user) || LLVMIsACmpInst(user)))
        user = get_only_user(user);
    if (!user || !LLVMIsABranchInst(user))
        return NULL;
    for (unsigned side = 0; side < 2; side++)
        if (only_stores_uniform_values(LLVMGetSuccessor(user, side),
                                       LLVMGetSuccessor(user, 1 - side)))
            return LLVMGetSuccessor(user, side);
    return NULL;
}

void checker_plan_races(const HwKernel *hw, PlannedAccess *accesses)
{
    plan_local_memory(hw, accesses);
    plan_atomics(hw, accesses);
    FOR_EACH (op, hw->ops, hw->op_count)
        if (op->kind == HW_LOAD)
            accesses[op->index].guarded_block = find_guarded_block(op->instruction);
}
