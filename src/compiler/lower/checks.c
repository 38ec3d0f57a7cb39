/* Builds the calls of HW_CHECK_FUNCTION, and keeps the table that describes them. */
#include "compiler/lower/checks.h"

HwCheck checks_describe_access(const Lowering *lowering, const Variable *variable,
                               LLVMValueRef instruction, bool is_write)
{
    uint64_t element_bytes = MAX(variable->element_bytes, 1);
    return (HwCheck){.kind = is_write ? HW_CHECK_WRITE : HW_CHECK_READ,
                     .location = hw_locate_value(lowering->program, instruction),
                     .name = variable->name,
                     .element_bytes = element_bytes,
                     .element_count = variable->bytes / element_bytes};
}

static LLVMValueRef declare_check_function(const Lowering *lowering)
{
    LLVMValueRef function = LLVMGetNamedFunction(lowering->module, HW_CHECK_FUNCTION);
    if (function)
        return function;
    LLVMTypeRef i64 = LLVMInt64TypeInContext(lowering->context);
    LLVMTypeRef parameters[] = {LLVMInt32TypeInContext(lowering->context), i64, i64};
    function = LLVMAddFunction(lowering->module, HW_CHECK_FUNCTION,
                               LLVMFunctionType(LLVMVoidTypeInContext(lowering->context),
                                                parameters, G_N_ELEMENTS(parameters), false));
    lir_add_attribute(function, "memory", LIR_MEMORY_HIDDEN);
    lir_add_attribute(function, "nounwind", 0);
    return function;
}

LLVMValueRef checks_build(Lowering *lowering, LLVMBuilderRef builder, HwCheck check,
                          LLVMValueRef value, LLVMValueRef bound)
{
    LLVMValueRef function = declare_check_function(lowering);
    LLVMValueRef operands[] = {make_i32(lowering, lowering->checks->len), value, bound};
    check.name = arena_strdup(lowering->arena, check.name);
    g_array_append_val(lowering->checks, check);
    return lir_build_call(builder, function, operands, G_N_ELEMENTS(operands));
}

void checks_build_transparent(Lowering *lowering, LLVMBuilderRef builder, HwCheck check,
                              LLVMValueRef value, uint64_t bound)
{
    lir_add_attribute(checks_build(lowering, builder, check, value, make_i64(lowering, bound)),
                      "willreturn", 0);
}

/* Returns false unless both operands of `call` are constants. */
static bool evaluate_check(LLVMValueRef call, bool *passes)
{
    int64_t value, bound;
    if (!lir_get_constant(LLVMGetOperand(call, 1), &value) ||
        !lir_get_constant(LLVMGetOperand(call, 2), &bound))
        return false;
    *passes = (uint64_t)value < (uint64_t)bound;
    return true;
}

void checks_erase_passing(const Lowering *lowering)
{
    LLVMValueRef function = LLVMGetNamedFunction(lowering->module, HW_CHECK_FUNCTION);
    IR_EACH (LLVMUseRef, use, function ? LLVMGetFirstUse(function) : NULL, LLVMGetNextUse) {
        bool passes;
        if (evaluate_check(LLVMGetUser(use), &passes) && passes)
            LLVMInstructionEraseFromParent(LLVMGetUser(use));
    }
}

void checks_warn_of_index(const Lowering *lowering, const HwCheck *check)
{
    diag_warn(lowering->diags, check->location,
              "a constant index is out of bounds for %s; the run faults if this %s is executed",
              check->name, check->kind == HW_CHECK_WRITE ? "write" : "read");
}

/* Returns whether `function` or a model that it calls has a check. `results` is the memo table. */
static bool contains_checks(LLVMValueRef function, GHashTable *results)
{
    gpointer cached;
    if (g_hash_table_lookup_extended(results, function, NULL, &cached))
        return cached != NULL;
    bool has_checks = false;
    LIR_EACH (instruction, function) {
        LLVMValueRef callee = lir_get_callee(instruction);
        has_checks |= hw_is_check(instruction) ||
                      (callee && !LLVMIsDeclaration(callee) && contains_checks(callee, results));
    }
    g_hash_table_insert(results, function, has_checks ? function : NULL);
    return has_checks;
}

void checks_finish(Lowering *lowering)
{
    HwProgram *program = lowering->program;
    checks_erase_passing(lowering);
    program->checks = ARENA_FROM_ARRAY(lowering->arena, HwCheck, lowering->checks);
    program->check_count = lowering->checks->len;
    g_autoptr(GHashTable) results = g_hash_table_new(NULL, NULL);
    FOR_EACH (hw, program->kernels, program->kernel_count) {
        hw->has_checks = program->check_count > 0 && contains_checks(hw->function, results);
        if (!hw->has_checks)
            continue;
        LIR_EACH (call, hw->function) {
            bool passes;
            if (!hw_is_check(call) || !evaluate_check(call, &passes))
                continue;
            const HwCheck *check = &program->checks[get_u32_operand(call, 0)];
            if (check->kind != HW_CHECK_DIVISOR)
                checks_warn_of_index(lowering, check);
        }
    }
}

bool hw_is_check(LLVMValueRef instruction)
{
    return lir_is_call_of(instruction, HW_CHECK_FUNCTION);
}
