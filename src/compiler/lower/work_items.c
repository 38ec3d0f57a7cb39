/* Classifies kernels as NDRange or single work-item, and folds constant work-item functions. */
#include "compiler/lower/lowering.h"

/* An asynchronous copy is distributed over a group's work-items, so it depends on their ids. */
static bool uses_work_items(const Lowering *lowering, SourceLocation kernel_location,
                            LLVMValueRef function, GHashTable *seen)
{
    LIR_EACH (instruction, function) {
        LLVMValueRef callee = lir_get_callee(instruction);
        if (!callee || !g_hash_table_add(seen, callee))
            continue;
        BuiltinOperation operation = builtin_get_operation(callee);
        Rule rule = operation == BUILTIN_BARRIER ? RULE_BARRIER_IMPLIES_NDRANGE
                                                 : RULE_ASYNC_COPY_IMPLIES_NDRANGE;
        if (operation == BUILTIN_BARRIER || operation == BUILTIN_ASYNC_COPY
                ? compiler_apply_rule(lowering->compiler, rule, kernel_location, NULL)
                : builtin_is_work_item_id(operation) ||
                      uses_work_items(lowering, kernel_location, callee, seen))
            return true;
    }
    return false;
}

/* In clang's order of blocks, a loop is a branch backwards. */
static bool has_loop(LLVMValueRef function, GHashTable *seen)
{
    LIR_EACH (instruction, function) {
        g_hash_table_add(seen, LLVMGetInstructionParent(instruction));
        LLVMValueRef callee = lir_get_callee(instruction);
        if (callee && g_hash_table_add(seen, callee) && has_loop(callee, seen))
            return true;
        unsigned count = LLVMIsATerminatorInst(instruction) ? LLVMGetNumSuccessors(instruction) : 0;
        for (unsigned i = 0; i < count; i++)
            if (g_hash_table_contains(seen, LLVMGetSuccessor(instruction, i)))
                return true;
    }
    return false;
}

/* Follows the vendor's Programming Guide. Without a loop the two kinds are the same pipeline. */
KernelKind work_items_classify_kernel(const Lowering *lowering, const KernelSignature *signature,
                                      LLVMValueRef function)
{
    if (signature->is_autorun)
        return KERNEL_AUTORUN;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    if (signature->max_global_dims == 0)
        return KERNEL_TASK;
    if (uses_work_items(lowering, signature->location, function, seen))
        return KERNEL_NDRANGE;
    g_hash_table_remove_all(seen);
    if (!signature->is_launched_wide || has_loop(function, seen) ||
        !compiler_apply_rule(lowering->compiler, RULE_PIPELINE_WORK_ITEMS_WITHOUT_ID,
                             signature->location, NULL))
        return KERNEL_TASK;
    diag_warn(lowering->diags, signature->location,
              "`%s` reads no work-item id, but is launched with many work-items. They are "
              "pipelined here, as by aoc 16.1; later runtimes launch them serially, far more "
              "slowly, unless reqd_work_group_size is above 1",
              signature->name);
    return KERNEL_NDRANGE;
}

/* Replaces a call whose operand is a dimension. The builder folds the selects if it is constant. */
static void replace_query(LLVMValueRef call, const uint32_t values[3], uint32_t default_value)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(call);
    LLVMValueRef dimension = LLVMGetOperand(call, 0);
    LLVMValueRef result = LLVMConstInt(LLVMTypeOf(call), default_value, false);
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef number = LLVMConstInt(LLVMTypeOf(dimension), d, false);
        result = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, dimension, number, ""),
                                 LLVMConstInt(LLVMTypeOf(call), values[d], false), result, "");
    }
    lir_replace(call, result);
}

static void fold_compute_id(const Lowering *lowering, const HwKernel *hw, LLVMValueRef call)
{
    const uint32_t *units = hw->signature->compute_units;
    if (hw->kind != KERNEL_AUTORUN && (units[0] > 1 || units[1] > 1 || units[2] > 1))
        diag_warn(lowering->diags, hw_locate_value(lowering->program, call),
                  "get_compute_id returns 0 here: only the copies of an autorun kernel have ids");
    uint32_t id[3] = {hw->copy % units[0], hw->copy / units[0] % units[1],
                      hw->copy / units[0] / units[1]};
    replace_query(call, id, 0);
}

void work_items_fold(Lowering *lowering, Kernel *kernel)
{
    const HwKernel *hw = kernel->hw;
    LIR_EACH (call, hw->function) {
        BuiltinOperation operation = builtin_get_operation(call);
        if (frontend_classify_call(call) == FRONTEND_CALL_COMPUTE_ID) {
            fold_compute_id(lowering, hw, call);
        } else if (hw->kind == KERNEL_NDRANGE) {
            if (hw->signature->required_group[0] && operation == BUILTIN_LOCAL_SIZE)
                replace_query(call, hw->signature->required_group, 1);
        } else if (builtin_is_work_item_function(operation)) {
            bool is_size =
                !builtin_is_work_item_id(operation) && operation != BUILTIN_GLOBAL_OFFSET;
            lir_replace(call, LLVMConstInt(LLVMTypeOf(call), is_size, false));
        }
    }
}
