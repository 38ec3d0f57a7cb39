/* Decides whether a violated `restrict` can reorder two accesses of one work-item. */
#include <llvm-c/Core.h>

#include "exec/checker/state.h"

const HwLoop *checker_find_common_loop(const HwKernel *hw, const HwOp *a, const HwOp *b)
{
    const HwLoop *loop = hw->blocks[a->block].loop;
    while (loop && !hw_loop_contains(loop, b->block))
        loop = loop->parent;
    return loop;
}

/* The instructions on which some store depends. */
typedef struct {
    GHashTable *instructions;
    GPtrArray *worklist;
} BackwardSlice;

static void add_to_slice(BackwardSlice *slice, LLVMValueRef value)
{
    if (LLVMIsAInstruction(value) && g_hash_table_add(slice->instructions, value))
        g_ptr_array_add(slice->worklist, value);
}

/* Adds the stores to each on-chip array that the slice loads from. */
static void add_on_chip_stores(const HwKernel *hw, BackwardSlice *slice)
{
    g_autofree bool *is_loaded = g_new0(bool, hw->object_count + 1);
    FOR_EACH (op, hw->ops, hw->op_count)
        if (op->kind == HW_LOAD && !checker_is_buffer_access(op) &&
            g_hash_table_contains(slice->instructions, op->instruction))
            is_loaded[checker_get_object_index(hw, op)] = true;
    FOR_EACH (op, hw->ops, hw->op_count)
        if (op->kind == HW_STORE && is_loaded[checker_get_object_index(hw, op)])
            add_to_slice(slice, op->instruction);
}

/* The unrolled copies of a load share an LSU. */
static bool is_same_source_load(const HwOp *a, const HwOp *b)
{
    return a->kind == HW_LOAD && a->object == b->object && a->location.line == b->location.line;
}

static bool depends_on_load(const HwKernel *hw, const HwOp *store, const HwOp *load)
{
    g_autoptr(GHashTable) instructions = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) worklist = g_ptr_array_new();
    BackwardSlice slice = {instructions, worklist};
    add_to_slice(&slice, store->instruction);
    while (worklist->len > 0) {
        LLVMValueRef value = g_ptr_array_steal_index(worklist, worklist->len - 1);
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            add_to_slice(&slice, LLVMGetOperand(value, (unsigned)i));
        if (worklist->len == 0)
            add_on_chip_stores(hw, &slice);
    }
    FOR_EACH (op, hw->ops, hw->op_count)
        if (is_same_source_load(op, load) && g_hash_table_contains(instructions, op->instruction))
            return true;
    return false;
}

/* Whether the hardware performs `load` before `store` although it assumes no dependence. */
static bool load_completes_first(DependenceChecker *checker, const HwOp *load, const HwOp *store)
{
    const HwKernel *hw = checker->hw;
    if (!checker_find_common_loop(hw, load, store) &&
        (hw->blocks[load->block].loop || hw->blocks[store->block].loop))
        return true;
    CheckedAccess *checked = &checker->accesses[store->index];
    if (!checked->tested_load || !is_same_source_load(checked->tested_load, load)) {
        checked->tested_load = load;
        checked->depends_on_tested_load = depends_on_load(hw, store, load);
    }
    return checked->depends_on_tested_load;
}

Conflict checker_classify_restrict(DependenceChecker *checker, const HwOp *earlier,
                                   const HwOp *later, bool changes_memory)
{
    if (earlier->kind == HW_LOAD && load_completes_first(checker, earlier, later))
        return (Conflict){earlier, later, SEVERITY_HARMLESS,
                          "the store cannot start before the load has completed"};
    if (earlier->kind == HW_STORE && later->kind == HW_STORE && !changes_memory)
        return (Conflict){earlier, later, SEVERITY_HARMLESS, REASON_EQUAL_VALUES};
    return (Conflict){earlier, later, SEVERITY_AFFECTS_OUTPUT, NULL};
}
