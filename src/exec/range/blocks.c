/* Interprets a kernel's blocks in program order, and checks each operation that can fault. */
#include "exec/range/analysis.h"

/* Returns NULL if `terminator` is unconditional. */
static LLVMValueRef get_condition(LLVMValueRef terminator)
{
    if (LLVMIsASwitchInst(terminator))
        return LLVMGetOperand(terminator, 0);
    return LLVMIsABranchInst(terminator) && LLVMIsConditional(terminator)
               ? LLVMGetCondition(terminator)
               : NULL;
}

static AbstractValue *add_value(Analysis *analysis, LLVMValueRef key)
{
    AbstractValue *value = ARENA_NEW(analysis->arena, AbstractValue);
    g_hash_table_insert(analysis->values, key, value);
    return value;
}

void analysis_prepare(Analysis *analysis)
{
    const HwKernel *hw = analysis->hw;
    g_autoptr(GPtrArray) worklist = g_ptr_array_new();
    FOR_EACH (object, hw->objects, hw->object_count)
        add_value(analysis, object->value)->object = object;
    FOR_EACH (op, hw->ops, hw->op_count)
        if (hw_is_access(op))
            g_ptr_array_add(worklist, LLVMGetOperand(op->instruction, op->pointer_operand));
    for (uint32_t i = 0; i < hw->block_count; i++)
        g_ptr_array_add(worklist, get_condition(LLVMGetBasicBlockTerminator(hw->blocks[i].ref)));
    LIR_EACH (instruction, hw->function)
        for (unsigned i = 1; hw_is_check(instruction) && i <= 2; i++)
            g_ptr_array_add(worklist, LLVMGetOperand(instruction, i));
    while (worklist->len > 0) {
        LLVMValueRef value = g_ptr_array_steal_index_fast(worklist, worklist->len - 1);
        if (!value || !LLVMIsAInstruction(value) ||
            g_hash_table_contains(analysis->values, value) ||
            !(lir_get_int_bits(value) || lir_is_pointer(value)))
            continue;
        add_value(analysis, value);
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            g_ptr_array_add(worklist, LLVMGetOperand(value, (unsigned)i));
    }
}

/* Records the risks of a value that determines an address or a branch. */
static void record_traits(Analysis *analysis, uint32_t traits)
{
    analysis->risks |= traits & TRAIT_IRREGULAR ? GROUPS_IRREGULAR : 0;
    analysis->risks |= traits & TRAIT_BOUNDARY ? GROUPS_SPAN_BOUNDARY : 0;
}

static void check_access(Analysis *analysis, const HwOp *op)
{
    LLVMValueRef pointer = LLVMGetOperand(op->instruction, op->pointer_operand);
    const HwObject *object = analysis_get_value(analysis, pointer).object;
    GlobalAccess access = {op, analysis_get_integer(analysis, pointer, true)};
    Interval offsets = access.offset.range;
    record_traits(analysis, linear_get_traits(analysis->symbols, &access.offset));
    if (op->space == SPACE_GLOBAL)
        g_array_append_val(analysis->global_accesses, access);
    if (op->kind == HW_LOAD && analysis->run->kernel->layout->allow_out_of_bounds_reads)
        return;
    if (!object || offsets.low < 0 ||
        offsets.high + op->bytes > run_get_object_bytes(analysis->run, object))
        analysis->risks |= GROUPS_MAY_FAULT;
}

static void check_index(Analysis *analysis, LLVMValueRef call)
{
    Linear index = analysis_get_integer(analysis, LLVMGetOperand(call, 1), true);
    Linear bound = analysis_get_integer(analysis, LLVMGetOperand(call, 2), true);
    if (index.range.low < 0 || index.range.high >= bound.range.low)
        analysis->risks |= GROUPS_MAY_FAULT;
}

static void check_op(Analysis *analysis, const HwOp *op)
{
    bool is_safe = op->kind == HW_FENCE || op->kind == HW_SHIFT || op->kind == HW_REGISTER ||
                   (op->kind == HW_LIBRARY && !analysis->hw->has_checks) ||
                   (op->kind == HW_BARRIER && op->block >= analysis->divergence_end);
    if (hw_is_access(op))
        check_access(analysis, op);
    else if (!is_safe)
        analysis->risks |= GROUPS_MAY_FAULT;
}

static uint32_t get_length(const Constraint *constraints)
{
    return constraints ? constraints->length : 0;
}

static void merge_entry(BlockEntry *entry, const Constraint *constraints)
{
    if (entry->edge_count++ == 0)
        entry->constraints = constraints;
    while (entry->constraints != constraints) {
        if (constraints && get_length(constraints) >= get_length(entry->constraints))
            constraints = constraints->next;
        else if (entry->constraints)
            entry->constraints = entry->constraints->next;
    }
}

/* The phis of a loop's header are set by loops.c for its back edge. */
static void follow_edge(Analysis *analysis, uint32_t source, uint32_t target)
{
    const HwBlock *blocks = analysis->hw->blocks;
    const HwLoop *loop = blocks[target].loop;
    if (loop && target <= source) {
        merge_entry(&analysis->back_edges[loop->index], analysis->constraints);
        return;
    }
    BlockEntry *entry = &analysis->entries[target];
    LIR_EACH_PHI (phi, blocks[target].ref) {
        AbstractValue *value = g_hash_table_lookup(analysis->values, phi);
        if (!value)
            continue;
        AbstractValue incoming =
            analysis_get_value(analysis, lir_get_incoming(phi, blocks[source].ref));
        *value = entry->edge_count == 0
                     ? incoming
                     : analysis_join_values(analysis, value, &incoming, analysis->branch_traits);
    }
    merge_entry(entry, analysis->constraints);
}

static bool has_barrier(const HwKernel *hw, const HwLoop *loop)
{
    FOR_EACH (op, hw->ops, hw->op_count)
        if (op->kind == HW_BARRIER && hw_loop_contains(loop, op->block))
            return true;
    return false;
}

/* Handles an edge that only some work-items of a group take. They reconverge at `target` at the
 * earliest. */
static void extend_divergence(Analysis *analysis, uint32_t source, uint32_t target)
{
    analysis->divergence_end = MAX(analysis->divergence_end, target);
    for (const HwLoop *loop = analysis->hw->blocks[source].loop; loop && target >= loop->end_block;
         loop = loop->parent)
        if (has_barrier(analysis->hw, loop))
            analysis->risks |= GROUPS_MAY_FAULT;
}

static void run_terminator(Analysis *analysis, uint32_t block, LLVMValueRef terminator)
{
    LLVMValueRef condition = get_condition(terminator);
    Linear choice =
        condition ? analysis_get_integer(analysis, condition, false) : linear_make_constant(0);
    uint32_t traits =
        linear_is_constant(&choice) ? 0 : linear_get_traits(analysis->symbols, &choice);
    bool is_divergent = (traits & TRAIT_WORK_ITEM) || block < analysis->divergence_end;
    analysis->branch_traits |= traits;
    record_traits(analysis, traits);
    if (LLVMIsAUnreachableInst(terminator))
        analysis->risks |= GROUPS_MAY_FAULT;
    if (LLVMIsAReturnInst(terminator) && is_divergent)
        extend_divergence(analysis, block, (uint32_t)analysis->hw->block_count);
    const Constraint *constraints = analysis->constraints;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
        uint32_t target = hw_get_block_index(analysis->hw, LLVMGetSuccessor(terminator, i));
        analysis->constraints = constraints;
        if (condition && LLVMIsABranchInst(terminator) &&
            !analysis_assume_condition(analysis, condition, i == 0))
            continue;
        follow_edge(analysis, block, target);
        if (is_divergent)
            extend_divergence(analysis, block, target);
    }
}

/* The first op in `block` or a later one. */
static const HwOp *find_first_op(const HwKernel *hw, uint32_t block)
{
    size_t low = 0, high = hw->op_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (hw->ops[middle].block < block)
            low = middle + 1;
        else
            high = middle;
    }
    return hw->ops + low;
}

void analysis_run_block(Analysis *analysis, uint32_t block)
{
    const HwKernel *hw = analysis->hw;
    analysis->constraints = analysis->entries[block].constraints;
    LIR_EACH_IN_BLOCK (instruction, hw->blocks[block].ref) {
        analysis->step_count++;
        AbstractValue *value = g_hash_table_lookup(analysis->values, instruction);
        if (value && !LLVMIsAPHINode(instruction) && !LLVMIsAAllocaInst(instruction))
            *value = analysis_evaluate(analysis, instruction);
        if (hw->has_checks && hw_is_check(instruction))
            check_index(analysis, instruction);
    }
    for (const HwOp *op = find_first_op(hw, block);
         op < hw->ops + hw->op_count && op->block == block; op++)
        check_op(analysis, op);
    run_terminator(analysis, block, LLVMGetBasicBlockTerminator(hw->blocks[block].ref));
}
