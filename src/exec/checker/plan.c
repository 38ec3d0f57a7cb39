#include "exec/checker/plan.h"

#include <llvm-c/Core.h>

#include "compiler/lower/updates.h"

constexpr int MAX_PHI_CHAIN = 4;

/* The pipeline renames registers, regardless of any ivdep. */
static bool is_in_registers(const DesignKernel *kernel, const HwObject *object)
{
    FOR_EACH (m, kernel->memories, kernel->memory_count)
        if (m->location.line == object->location.line && g_strcmp0(m->name, object->name) == 0)
            return m->storage != STORAGE_RAM;
    return object->is_shifted;
}

uint64_t checker_get_safelen(const HwLoop *loop, const HwObject *a, const HwObject *b)
{
    uint64_t distance = 0;
    const HwLoopPragmas *pragmas = &loop->pragmas;
    FOR_EACH (p, pragmas->ivdeps, pragmas->ivdep_count)
        if (!p->object || p->object == a || p->object == b)
            distance = MAX(distance, p->safelen ? p->safelen : UINT64_MAX);
    return distance;
}

static bool may_alias(const HwOp *a, const HwOp *b)
{
    return a->space == b->space &&
           (a->object == b->object || !a->object || !b->object || a->space == SPACE_GLOBAL);
}

static bool reaches_header_phi(LLVMValueRef value, LLVMBasicBlockRef header, int depth)
{
    if (!LLVMIsAInstruction(value) || depth > MAX_PHI_CHAIN)
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAPHINode(user) && (LLVMGetInstructionParent(user) == header ||
                                     reaches_header_phi(user, header, depth + 1)))
            return true;
    }
    return false;
}

/* licm replaces the load of a read-modify-write at an invariant address with a phi of the stored
 * values. */
static bool has_hoisted_load(const HwKernel *hw, const HwLoop *loop, const HwOp *op)
{
    if (op->kind != HW_STORE || !updates_is_marked(op->instruction))
        return false;
    LLVMValueRef pointer = LLVMGetOperand(op->instruction, op->pointer_operand);
    if (LLVMIsAInstruction(pointer) &&
        hw_loop_contains(loop, hw_get_block_index(hw, LLVMGetInstructionParent(pointer))))
        return false;
    FOR_EACH (load, hw->ops, hw->op_count)
        if (load->kind == HW_LOAD && hw_loop_contains(loop, load->block) &&
            LLVMGetOperand(load->instruction, load->pointer_operand) == pointer)
            return false;
    return reaches_header_phi(LLVMGetOperand(op->instruction, 0), hw->blocks[loop->first_block].ref,
                              0);
}

/* Returns one access of the loop for each combination of object, address space and kind. */
static GPtrArray *list_distinct_accesses(const HwKernel *hw, const HwLoop *loop)
{
    GPtrArray *distinct = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (op, hw->ops, hw->op_count) {
        size_t key = (checker_get_object_index(hw, op) * (SPACE_LOCAL + 1) + op->space) * 2 +
                     (op->kind == HW_LOAD);
        if (hw_is_access(op) && hw_loop_contains(loop, op->block) &&
            g_hash_table_add(seen, GSIZE_TO_POINTER(key)))
            g_ptr_array_add(distinct, (void *)op);
    }
    return distinct;
}

static bool is_covered(const DesignKernel *design, const HwLoop *loop, const HwOp *op,
                       const GPtrArray *others)
{
    const HwObject *object = op->object;
    if (object && (is_in_registers(design, object) ||
                   (object->scope && hw_loop_contains(loop, object->scope->first_block))))
        return false;
    FOR_EACH_IN_LIST (const HwOp, other, others)
        if ((op->kind != HW_LOAD || other->kind != HW_LOAD) && may_alias(op, other) &&
            checker_get_safelen(loop, object, other->object))
            return true;
    return false;
}

static void plan_ivdep(const HwKernel *hw, const DesignKernel *design, const HwLoop *loop,
                       PlannedAccess *accesses)
{
    g_autoptr(GPtrArray) distinct = list_distinct_accesses(hw, loop);
    FOR_EACH (op, hw->ops, hw->op_count) {
        if (!hw_is_access(op) || !hw_loop_contains(loop, op->block) ||
            !is_covered(design, loop, op, distinct))
            continue;
        PlannedAccess *access = &accesses[op->index];
        access->is_instrumented = true;
        access->ivdep_depths |= UINT64_C(1) << loop->depth;
        access->hoisted_load_depths |= (uint64_t)has_hoisted_load(hw, loop, op) << loop->depth;
    }
}

static bool may_violate_restrict(const KernelSignature *signature)
{
    size_t buffer_count = 0;
    bool has_restrict = false;
    FOR_EACH (a, signature->args, signature->arg_count) {
        bool is_buffer = a->kind == ARG_GLOBAL || a->kind == ARG_CONSTANT;
        buffer_count += is_buffer;
        has_restrict |= is_buffer && a->is_restrict;
    }
    return has_restrict && buffer_count > 1;
}

/* Aliasing between arguments is known only at launch. */
static void plan_buffers(const HwKernel *hw, PlannedAccess *accesses)
{
    bool has_write = false;
    FOR_EACH (op, hw->ops, hw->op_count)
        has_write |= checker_is_buffer_access(op) && op->kind != HW_LOAD;
    if (!has_write || (hw->kind != KERNEL_NDRANGE && !may_violate_restrict(hw->signature)))
        return;
    FOR_EACH (op, hw->ops, hw->op_count)
        accesses[op->index].is_instrumented |= checker_is_buffer_access(op);
}

const CheckerPlan *checker_plan_new(Arena *arena, const HwKernel *hw, const DesignKernel *design)
{
    CheckerPlan *plan = ARENA_NEW(arena, CheckerPlan);
    plan->accesses = ARENA_ARRAY(arena, PlannedAccess, hw->op_count);
    plan_buffers(hw, plan->accesses);
    if (hw->kind == KERNEL_NDRANGE) /* The iterations of one work-item never overlap. */
        checker_plan_races(hw, plan->accesses);
    else
        FOR_EACH (loop, hw->loops, hw->loop_count)
            if (loop->pragmas.ivdep_count > 0 && loop->depth < MAX_IVDEP_DEPTH)
                plan_ivdep(hw, design, loop, plan->accesses);
    for (size_t i = 0; i < hw->op_count; i++)
        if (plan->accesses[i].is_instrumented)
            return plan;
    return NULL;
}
