/* Makes one self-contained function of each kernel, and of each copy of an autorun kernel. */
#include <inttypes.h>
#include <string.h>

#include "compiler/builtins/builtins.h"
#include "compiler/lower/lowering.h"

static uint64_t count_copies(const KernelSignature *signature)
{
    const uint32_t *units = signature->compute_units;
    return signature->is_autorun ? (uint64_t)units[0] * units[1] * units[2] : 1;
}

/* Returns the instruction count of `function` after inlining, saturated just above the limit, or 0
 * after an error. `sizes` is the memo table, with 0 for a function on the call stack. */
static uint64_t measure_inlined_size(const Lowering *lowering, LLVMValueRef function,
                                     GHashTable *sizes)
{
    g_hash_table_insert(sizes, function, NULL);
    uint64_t size = 0;
    LIR_EACH (instruction, function) {
        LLVMValueRef callee = lir_get_callee(instruction);
        gpointer known;
        if (LLVMIsACallInst(instruction) && !callee)
            return diag_fail(lowering->diags, hw_locate_value(lowering->program, instruction),
                             "an indirect call cannot be synthesized; call the function by name");
        uint64_t added = 1;
        if (callee && g_hash_table_lookup_extended(sizes, callee, NULL, &known)) {
            added = GPOINTER_TO_SIZE(known);
            if (added == 0)
                return diag_fail(lowering->diags, hw_locate_value(lowering->program, instruction),
                                 "%s is recursive, which cannot be synthesized; write it as a loop",
                                 lir_get_name(callee));
        } else if (callee && !LLVMIsDeclaration(callee)) {
            added = measure_inlined_size(lowering, callee, sizes);
            if (added == 0)
                return 0;
        }
        size = MIN(size + added, LOWER_MAX_INSTRUCTIONS + 1);
    }
    g_hash_table_insert(sizes, function, GSIZE_TO_POINTER(size));
    return size;
}

static bool check_size(const Lowering *lowering)
{
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    uint64_t total = 0;
    for (size_t k = 0; k < lowering->front->kernel_count; k++) {
        const KernelSignature *signature = &lowering->front->signatures[k];
        uint64_t size = measure_inlined_size(lowering, lowering->front->functions[k], sizes);
        if (size == 0)
            return false;
        total += size * count_copies(signature);
        if (total > LOWER_MAX_INSTRUCTIONS)
            return diag_fail(
                lowering->diags, signature->location,
                "with kernel %s the program exceeds %d operations, since every call and autorun "
                "copy is separate hardware; make repeated calls from a loop",
                signature->name, LOWER_MAX_INSTRUCTIONS);
    }
    return true;
}

static LLVMValueRef wrap_copy(const Lowering *lowering, LLVMValueRef function, uint32_t copy)
{
    g_autofree char *name = g_strdup_printf("%s.%" PRIu32, lir_get_name(function), copy);
    LLVMValueRef wrapper =
        LLVMAddFunction(lowering->module, name, LLVMGlobalGetValueType(function));
    LLVMSetFunctionCallConv(wrapper, LLVMGetFunctionCallConv(function));
    lir_add_attribute(wrapper, "nounwind", 0);

    unsigned count = LLVMCountParams(wrapper);
    LLVMValueRef *parameters = ARENA_ARRAY(lowering->scratch, LLVMValueRef, count + 1);
    LLVMGetParams(wrapper, parameters);
    g_autoptr(LirBuilder) builder = lir_begin_body(wrapper);
    lir_build_call(builder, function, parameters, count);
    LLVMBuildRetVoid(builder);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    return wrapper;
}

static void make_kernels(Lowering *lowering, const KernelKind *kinds)
{
    const FrontendProgram *front = lowering->front;
    HwProgram *program = lowering->program;
    size_t count = 0;
    for (size_t k = 0; k < front->kernel_count; k++)
        count += count_copies(&front->signatures[k]);
    program->kernels = ARENA_ARRAY(lowering->arena, HwKernel, count);
    lowering->kernels = ARENA_ARRAY(lowering->scratch, Kernel, count);
    for (size_t k = 0; k < front->kernel_count; k++) {
        uint64_t copies = count_copies(&front->signatures[k]);
        for (uint32_t copy = 0; copy < copies; copy++) {
            HwKernel *hw = &program->kernels[program->kernel_count];
            LLVMValueRef function = front->functions[k];
            hw->signature = &front->signatures[k];
            hw->kind = kinds[k];
            hw->copy = copy;
            hw->function = copies > 1 ? wrap_copy(lowering, function, copy) : function;
            lowering->kernels[program->kernel_count++] = (Kernel){
                .hw = hw,
                .loops = arena_new_list(lowering->scratch),
                .variables = arena_new_list(lowering->scratch),
                .by_root = lir_new_table(lowering->scratch),
                .shifts = arena_new_list(lowering->scratch),
            };
        }
    }
}

/* Declares the memory effects of a callee that is not inlined. */
static void describe_callee(const Lowering *lowering, LLVMValueRef call)
{
    LLVMValueRef callee = lir_get_callee(call);
    FrontendCall kind = frontend_classify_call(call);
    BuiltinOperation operation = builtin_get_operation(callee);
    lir_remove_attribute(call, "convergent");
    lir_remove_attribute(callee, "convergent");
    if (operation == BUILTIN_BARRIER || operation == BUILTIN_FENCE) {
        lir_add_attribute(callee, "noduplicate", 0);
        lir_add_attribute(callee, "willreturn", 0);
    } else if (frontend_find_library(lowering->front, callee)) {
        lir_set_effects(callee, LIR_MEMORY_HIDDEN | LIR_MEMORY_ARGUMENTS);
        lir_add_attribute(callee, "noduplicate", 0);
    } else if (channels_is_call(call)) {
        lir_set_effects(callee, LIR_MEMORY_HIDDEN);
        lir_add_attribute(callee, "noduplicate", 0);
    } else if (kind == FRONTEND_CALL_LOAD) {
        lir_set_effects(callee, LIR_MEMORY_READS_ARGUMENTS);
    } else if (kind == FRONTEND_CALL_STORE) {
        lir_set_effects(callee, LIR_MEMORY_WRITES_ARGUMENTS);
    } else if (operation == BUILTIN_PRINTF) {
        lir_set_effects(callee, LIR_MEMORY_HIDDEN | LIR_MEMORY_READS_ARGUMENTS);
    } else if (!lir_takes_pointers(callee)) {
        lir_set_effects(callee, LIR_MEMORY_NONE);
    }
}

/* Replaces an integer min or max, so that LLVM can fold it in a loop bound or an index. */
static bool replace_with_intrinsic(const Lowering *lowering, LLVMValueRef call)
{
    Builtin builtin = builtin_classify(call);
    bool is_min = builtin.operation == BUILTIN_MIN;
    if ((!is_min && builtin.operation != BUILTIN_MAX) || !lir_get_int_bits(call))
        return false;
    g_autofree char *name =
        g_strconcat(builtin.is_signed ? "llvm.s" : "llvm.u", is_min ? "min" : "max", NULL);
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(
        lowering->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    LLVMValueRef operands[] = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1)};
    g_autoptr(LirBuilder) builder = lir_create_builder(call);
    lir_replace(call, lir_build_call(builder, intrinsic, operands, 2));
    return true;
}

/* Alias scopes would have to be renewed for each copy of an unrolled body, and only a kernel's own
 * `restrict` counts in hardware. `mustprogress` would let LLVM delete an endless loop. */
static void strip_assumptions(const Lowering *lowering, LLVMValueRef function, bool is_kernel)
{
    static const char *const dropped[] = {"alias.scope", "noalias", "tbaa", "tbaa.struct"};
    unsigned kinds[G_N_ELEMENTS(dropped)];
    for (size_t i = 0; i < G_N_ELEMENTS(dropped); i++)
        kinds[i] =
            LLVMGetMDKindIDInContext(lowering->context, dropped[i], (unsigned)strlen(dropped[i]));
    lir_remove_attribute(function, "mustprogress");
    lir_remove_attribute(function, "alwaysinline");
    LIR_EACH (instruction, function) {
        for (size_t i = 0; i < G_N_ELEMENTS(kinds) && LLVMHasMetadata(instruction); i++)
            LLVMSetMetadata(instruction, kinds[i], NULL);
        /* clang marks an unsigned index `nuw`. Kernels rely on `row[x - 1]` wrapping for a size_t
         * x of 0, and alias analysis would then let a load bypass the store. */
        if (LLVMIsAGetElementPtrInst(instruction))
            LLVMGEPSetNoWrapFlags(instruction,
                                  LLVMGEPGetNoWrapFlags(instruction) & ~(unsigned)LLVMGEPFlagNUW);
        FrontendCall kind = frontend_classify_call(instruction);
        bool is_pragma = kind == FRONTEND_CALL_LOOP || kind == FRONTEND_CALL_IVDEP;
        if (lir_is_call_of(instruction, "llvm.experimental.noalias") ||
            lir_is_call_of(instruction, "llvm.assume") ||
            (!is_kernel && (is_pragma || lir_is_call_of(instruction, "llvm.lifetime."))))
            LLVMInstructionEraseFromParent(instruction);
        else if (!is_pragma && lir_get_callee(instruction) &&
                 !lir_is_call_of(instruction, "llvm.") && !hw_is_check(instruction) &&
                 !replace_with_intrinsic(lowering, instruction))
            describe_callee(lowering, instruction);
    }
}

bool inline_kernels(Lowering *lowering)
{
    const FrontendProgram *front = lowering->front;
    /* Classified before the built-ins are linked, since async_work_group_copy reads ids. */
    KernelKind *kinds = ARENA_ARRAY(lowering->scratch, KernelKind, front->kernel_count);
    for (size_t k = 0; k < front->kernel_count; k++)
        kinds[k] = work_items_classify_kernel(lowering, &front->signatures[k], front->functions[k]);
    libraries_prepare(lowering);
    if (!builtins_link(lowering->module, BUILTINS_MEMORY, lowering->diags) || !check_size(lowering))
        return false;

    LIR_EACH_FUNCTION (function, lowering->module) {
        if (LLVMIsDeclaration(function) || frontend_find_library(front, function))
            continue;
        lir_remove_attribute(function, "noinline");
        lir_remove_attribute(function, "optnone");
        lir_add_attribute(function, "alwaysinline", 0);
        LLVMSetLinkage(function, LLVMInternalLinkage);
    }
    for (size_t k = 0; k < front->kernel_count; k++)
        LLVMSetLinkage(front->functions[k], LLVMExternalLinkage);
    make_kernels(lowering, kinds);
    /* globaldce would delete unused library declarations, to which `front` points. */
    passes_run(lowering, front->library_count ? "always-inline" : "always-inline,globaldce");

    LIR_EACH_FUNCTION (function, lowering->module)
        if (!LLVMIsDeclaration(function))
            strip_assumptions(lowering, function, !frontend_find_library(front, function));
    return true;
}
