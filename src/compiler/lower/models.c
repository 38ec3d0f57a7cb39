/* Adds checks to the models of RTL functions, which run as plain native code. They are not timed,
 * so each access gets its check before any pass can fold it. */
#include "compiler/lower/checks.h"

/* Loop iterations in one call, after which a model counts as endless. */
#define MAX_MODEL_ITERATIONS 100000000

typedef struct {
    Lowering *lowering;
    const FrontendLibrary *library;
    const Roots *roots;
    GPtrArray *arrays; /* The model's allocas, and the program's global variables. */
    LLVMTypeRef i64;
} RtlModel;

static Variable describe_array(const RtlModel *model, LLVMValueRef root)
{
    Variable variable = {0};
    markers_describe_storage(model->lowering, root, &variable);
    return variable;
}

static HwCheck describe_check(const RtlModel *model, HwCheckKind kind, LLVMValueRef inst)
{
    SourceLocation location = hw_locate_value(model->lowering->program, inst);
    return (HwCheck){.kind = kind,
                     .location = location.line ? location : model->library->location,
                     .name = model->library->name};
}

/* Builds a check that fails if the i1 `condition` holds. */
static void build_failure_if(const RtlModel *model, LLVMBuilderRef builder, HwCheck check,
                             LLVMValueRef condition)
{
    checks_build(model->lowering, builder, check, LLVMBuildZExt(builder, condition, model->i64, ""),
                 make_i64(model->lowering, 1));
}

static LLVMValueRef build_offset(const RtlModel *model, LLVMBuilderRef builder,
                                 LLVMValueRef pointer, LLVMValueRef root)
{
    return LLVMBuildSub(builder, LLVMBuildPtrToInt(builder, pointer, model->i64, ""),
                        LLVMBuildPtrToInt(builder, root, model->i64, ""), "");
}

/* Returns the number of offsets at which an access of `bytes` lies within `array_bytes`. */
static LLVMValueRef build_bound(const RtlModel *model, LLVMBuilderRef builder, uint64_t array_bytes,
                                LLVMValueRef bytes)
{
    LLVMValueRef end = make_i64(model->lowering, array_bytes + 1);
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, bytes, end, ""),
                           LLVMBuildSub(builder, end, bytes, ""), LLVMConstNull(model->i64), "");
}

/* Checks a pointer whose root is unknown against every array. */
static void check_any_array(const RtlModel *model, LLVMBuilderRef builder, LLVMValueRef access,
                            LLVMValueRef pointer, LLVMValueRef bytes)
{
    LLVMValueRef is_outside = LLVMConstAllOnes(LLVMInt1TypeInContext(model->lowering->context));
    for (guint i = 0; i < model->arrays->len; i++) {
        LLVMValueRef root = g_ptr_array_index(model->arrays, i);
        if (lir_get_space(root) != lir_get_space(pointer))
            continue;
        LLVMValueRef offset = build_offset(model, builder, pointer, root);
        LLVMValueRef bound = build_bound(model, builder, describe_array(model, root).bytes, bytes);
        is_outside = LLVMBuildAnd(builder, is_outside,
                                  LLVMBuildICmp(builder, LLVMIntUGE, offset, bound, ""), "");
    }
    build_failure_if(model, builder, describe_check(model, HW_CHECK_POINTER, access), is_outside);
}

static void check_pointer(const RtlModel *model, LLVMValueRef access, unsigned operand,
                          LLVMValueRef bytes, bool is_write)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(access);
    LLVMValueRef pointer = LLVMGetOperand(access, operand);
    LLVMValueRef root = roots_find(model->roots, pointer);
    /* Frozen, so that the check and the access agree even on an index that was never set. */
    pointer = LLVMBuildFreeze(builder, pointer, "");
    LLVMSetOperand(access, operand, pointer);
    if (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access))
        LLVMSetAlignment(access, 1);
    bytes = LLVMBuildIntCast2(builder, bytes, model->i64, false, "");
    if (!root || LLVMIsAArgument(root)) {
        check_any_array(model, builder, access, pointer, bytes);
        return;
    }
    Variable array = describe_array(model, root);
    LLVMValueRef offset = build_offset(model, builder, pointer, root);
    checks_build(model->lowering, builder,
                 checks_describe_access(model->lowering, &array, access, is_write), offset,
                 build_bound(model, builder, array.bytes, bytes));
}

static void check_division(const RtlModel *model, LLVMValueRef division)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(division);
    LLVMValueRef is_zero =
        lir_build_any_lane(builder, LLVMBuildIsNull(builder, LLVMGetOperand(division, 1), ""));
    build_failure_if(model, builder, describe_check(model, HW_CHECK_DIVISOR, division), is_zero);
}

static void check_instruction(const RtlModel *model, LLVMValueRef inst)
{
    Lowering *lowering = model->lowering;
    LLVMValueRef value = lir_get_accessed_value(inst);
    if (value) {
        uint64_t bytes = LLVMStoreSizeOfType(lowering->layout, LLVMTypeOf(value));
        check_pointer(model, inst, LLVMIsAStoreInst(inst) ? 1 : 0, make_i64(lowering, bytes),
                      !LLVMIsALoadInst(inst));
    } else if (lir_is_division(inst)) {
        check_division(model, inst);
    } else if (LLVMIsAGetElementPtrInst(inst)) {
        LLVMGEPSetNoWrapFlags(inst, 0); /* An address out of bounds must not be poison. */
    } else if (LLVMIsAMemIntrinsic(inst)) {
        if (lir_is_copy(inst))
            check_pointer(model, inst, 1, LLVMGetOperand(inst, 2), false);
        check_pointer(model, inst, 0, LLVMGetOperand(inst, 2), true);
    } else if (LLVMIsACallInst(inst) && builtin_get_operation(inst) == BUILTIN_PRINTF) {
        diag_warn(lowering->diags, hw_locate_value(lowering->program, inst),
                  "this printf is ignored: it is in the model of the RTL function %s",
                  model->library->name);
        lir_replace(inst, LLVMConstNull(LLVMTypeOf(inst)));
    }
}

static void check_iterations(const RtlModel *model, const Cfg *cfg)
{
    Lowering *lowering = model->lowering;
    LLVMValueRef counter = lir_add_entry_alloca(model->library->function, model->i64);
    g_autoptr(LirBuilder) entry = lir_create_builder(LLVMGetNextInstruction(counter));
    LLVMBuildStore(entry, LLVMConstNull(model->i64), counter);
    FOR_EACH (loop, cfg->loops, cfg->loop_count) {
        LLVMBasicBlockRef header = cfg->blocks[loop->first_block].ref;
        g_autoptr(LirBuilder) builder = lir_create_builder(lir_get_first_non_phi(header));
        LLVMValueRef count = LLVMBuildLoad2(builder, model->i64, counter, "");
        LLVMBuildStore(builder, LLVMBuildAdd(builder, count, make_i64(lowering, 1), ""), counter);
        HwCheck check =
            describe_check(model, HW_CHECK_ITERATIONS, LLVMGetBasicBlockTerminator(header));
        checks_build(lowering, builder, check, count, make_i64(lowering, MAX_MODEL_ITERATIONS));
    }
}

static GPtrArray *list_arrays(const Lowering *lowering, Arena *arena, LLVMValueRef function)
{
    GPtrArray *arrays = arena_new_list(arena);
    lir_hoist_allocas(function); /* The allocas must dominate every check. */
    for (LLVMValueRef inst = lir_get_first(function); LLVMIsAAllocaInst(inst);
         inst = lir_get_next(inst))
        g_ptr_array_add(arrays, inst);
    IR_EACH_GLOBAL (global, lowering->module)
        if (!LLVMIsDeclaration(global) && LLVMIsGlobalConstant(global))
            g_ptr_array_add(arrays, global);
    return arrays;
}

static void check_model(Lowering *lowering, const FrontendLibrary *library)
{
    g_autoptr(Arena) arena = arena_new();
    const Cfg *cfg = cfg_new(arena, library->function);
    if (!cfg) {
        passes_run(lowering, "function(lower-switch,fix-irreducible)");
        cfg = cfg_new(arena, library->function);
        g_assert(cfg);
    }
    RtlModel model = {lowering, library, roots_new(arena, cfg),
                      list_arrays(lowering, arena, library->function),
                      LLVMInt64TypeInContext(lowering->context)};
    LIR_EACH (inst, library->function)
        check_instruction(&model, inst);
    check_iterations(&model, cfg);
}

static bool has_model_body(const FrontendLibrary *library)
{
    return library->function && !LLVMIsDeclaration(library->function);
}

void models_add_checks(Lowering *lowering)
{
    FOR_EACH (library, lowering->front->libraries, lowering->front->library_count)
        if (has_model_body(library))
            check_model(lowering, library);
}

void models_check_unreachable(Lowering *lowering)
{
    FOR_EACH (library, lowering->front->libraries, lowering->front->library_count) {
        if (!has_model_body(library))
            continue;
        LIR_EACH (inst, library->function) {
            if (!LLVMIsAUnreachableInst(inst) && !lir_is_call_of(inst, "llvm.trap"))
                continue;
            g_autoptr(LirBuilder) builder = lir_create_builder(inst);
            checks_build(lowering, builder,
                         describe_check(&(RtlModel){.lowering = lowering, .library = library},
                                        HW_CHECK_UNREACHABLE, inst),
                         make_i64(lowering, 0), make_i64(lowering, 0));
        }
    }
}
