/* Generates the calls of the dependence checker, each guarded by a bit of the launch's mask. */
#include "exec/checker/dependence_checker.h"
#include "exec/checker/plan.h"
#include "exec/emit.h"

constexpr int MAX_SELECTS = 4;
constexpr int MAX_EXPRESSION_DEPTH = 3;

static bool is_ndrange(const Emitter *e)
{
    return e->layout->hw->kind == KERNEL_NDRANGE;
}

void emit_checker_declare(Emitter *e)
{
    if (!e->layout->checker_plan)
        return;
    LLVMValueRef checker = emit_load(e, e->entry, e->pointer, e->run, offsetof(KernelRun, checker));
    e->checker_mask = emit_load(e, e->entry, e->i64, checker, 0);
    if (!is_ndrange(e))
        return;
    LLVMTypeRef type = LLVMArrayType2(e->i64, sizeof(CheckerItem) / sizeof(uint64_t));
    e->checker_item = LLVMBuildAlloca(e->entry, type, "checker_item");
    LLVMBuildStore(e->entry, LLVMConstNull(type), e->checker_item);
}

/* Like emit_if, for `bit` of the mask and, unless it is NULL, `condition`. */
static LLVMBasicBlockRef emit_if_enabled(const Emitter *e, uint64_t bit, LLVMValueRef condition)
{
    LLVMValueRef is_enabled = LLVMBuildIsNotNull(
        e->code, LLVMBuildAnd(e->code, e->checker_mask, emit_constant(e, bit), ""), "");
    return emit_if(e, condition ? LLVMBuildAnd(e->code, is_enabled, condition, "") : is_enabled);
}

void emit_checker_loop(const Emitter *e, const HwLoop *loop, RuntimeCall call)
{
    if (!e->layout->checker_plan || is_ndrange(e))
        return;
    const HwKernel *hw = e->layout->hw;
    bool has_check = false;
    for (const HwOp *op = hw->ops; !has_check && op < hw->ops + hw->op_count; op++)
        has_check = e->layout->checker_plan->accesses[op->index].is_instrumented &&
                    hw_loop_contains(loop, op->block);
    if (!has_check)
        return;
    LLVMBasicBlockRef after = emit_if_enabled(e, UINT64_C(1) << CHECKER_LOOPS_BIT, NULL);
    EMIT_RUNTIME(e, call, emit_constant(e, loop->index));
    emit_end_if(e, after);
}

void emit_checker_barrier(const Emitter *e)
{
    if (!e->checker_item)
        return;
    uint64_t offset = offsetof(CheckerItem, barrier_count);
    LLVMValueRef count = emit_load(e, e->code, e->i64, e->checker_item, offset);
    emit_store(e, LLVMBuildAdd(e->code, count, emit_constant(e, 1), ""), e->checker_item, offset);
}

/* Whether `user` follows `load` in its block, with no barrier between them. */
static bool is_in_same_interval(const HwKernel *hw, const HwOp *load, LLVMValueRef user)
{
    const HwOp *barrier = load;
    while (barrier < hw->ops + hw->op_count && barrier->kind != HW_BARRIER)
        barrier++;
    LLVMValueRef end = barrier < hw->ops + hw->op_count ? barrier->instruction : NULL;
    LLVMValueRef instruction = load->instruction;
    while (instruction && instruction != end && instruction != user)
        instruction = LLVMGetNextInstruction(instruction);
    return instruction == user;
}

/* Appends the selects through which `value` must pass to have an effect. Returns false if `value`
 * has another use. LLVM speculates the load of `c ? a[0] : 0`, and a kernel that forwards its
 * latest store also reads the stale word. */
static bool find_selects(const Emitter *e, DeferredLoad load, LLVMValueRef value, int depth,
                         GArray *found)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsASelectInst(user) && LLVMGetOperand(user, 0) != value &&
            lir_get_int_bits(LLVMGetOperand(user, 0)) == 1) {
            if (found->len == MAX_SELECTS ||
                (is_ndrange(e) && !is_in_same_interval(e->layout->hw, load.op, user)))
                return false;
            load.select = user;
            load.side = LLVMGetOperandUse(user, 1) == use ? 1 : 2;
            g_array_append_val(found, load);
        } else if (depth == MAX_EXPRESSION_DEPTH ||
                   !(LLVMIsABinaryOperator(user) || LLVMIsACastInst(user) ||
                     LLVMIsACmpInst(user)) ||
                   !find_selects(e, load, user, depth + 1, found)) {
            return false;
        }
    }
    return true;
}

static bool defer_load(const Emitter *e, const HwOp *op, LLVMValueRef host_address)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(DeferredLoad));
    DeferredLoad load = {.op = op, .host_address = host_address};
    if (!LLVMIsALoadInst(op->instruction) || !find_selects(e, load, op->instruction, 0, found))
        return false;
    g_array_append_vals(e->deferred_loads, found->data, found->len);
    return true;
}

/* Returns the address of the value that a store writes, or 0 for another access. The source operand
 * of a copy is already a host address. */
static LLVMValueRef emit_value_address(const Emitter *e, const HwOp *op, LLVMValueRef instruction)
{
    if (op->kind != HW_STORE)
        return emit_constant(e, 0);
    if (lir_is_copy(instruction))
        return LLVMGetOperand(instruction, 1);
    LLVMValueRef value = LLVMGetOperand(instruction, lir_is_fill(instruction) ? 1 : 0);
    LLVMValueRef variable = LLVMBuildAlloca(e->entry, LLVMTypeOf(value), "stored");
    emit_store(e, value, variable, 0);
    return variable;
}

static void emit_check(const Emitter *e, uint64_t op_operand, LLVMValueRef host_address,
                       LLVMValueRef value_address)
{
    EMIT_RUNTIME(e, RUNTIME_CHECKER_ACCESS, emit_constant(e, op_operand), host_address,
                 value_address, e->checker_item ? e->checker_item : emit_constant(e, 0));
}

void emit_checker_access(const Emitter *e, const HwOp *op, LLVMValueRef instruction,
                         LLVMValueRef host_address)
{
    if (!e->layout->checker_plan || !e->layout->checker_plan->accesses[op->index].is_instrumented)
        return;
    bool is_deferred = defer_load(e, op, host_address);
    if (is_deferred && is_ndrange(e))
        return;
    LLVMBasicBlockRef after = emit_if_enabled(e, checker_get_access_bit(op), NULL);
    emit_check(e, op->index | (is_deferred ? CHECKER_DEFERRED : 0), host_address,
               emit_value_address(e, op, instruction));
    emit_end_if(e, after);
}

void emit_checker_choice(const Emitter *e, LLVMValueRef select, LLVMValueRef original)
{
    for (guint i = e->deferred_loads->len; i-- > 0;) {
        const DeferredLoad *load = &g_array_index(e->deferred_loads, DeferredLoad, i);
        if (load->select != original)
            continue;
        LLVMValueRef condition = LLVMBuildFreeze(e->code, LLVMGetOperand(select, 0), "");
        LLVMBasicBlockRef after =
            emit_if_enabled(e, checker_get_access_bit(load->op),
                            load->side == 1 ? condition : LLVMBuildNot(e->code, condition, ""));
        if (is_ndrange(e))
            emit_check(e, load->op->index, load->host_address, emit_constant(e, 0));
        else
            EMIT_RUNTIME(e, RUNTIME_CHECKER_USE, emit_constant(e, load->op->index));
        emit_end_if(e, after);
        g_array_remove_index_fast(e->deferred_loads, i);
    }
}
