#include "exec/check_calls.h"

#include "exec/runtime.h"

/* Returns a function with the body of `original`, and the worker as a new first parameter. */
static LLVMValueRef add_worker_parameter(LLVMValueRef original)
{
    LLVMModuleRef module = LLVMGetGlobalParent(original);
    unsigned count = LLVMCountParams(original);
    g_autoptr(Arena) arena = arena_new();
    LLVMTypeRef *types = ARENA_ARRAY(arena, LLVMTypeRef, count + 1);
    types[0] = LLVMPointerTypeInContext(LLVMGetModuleContext(module), 0);
    LLVMGetParamTypes(LLVMGlobalGetValueType(original), types + 1);
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(original));
    LLVMValueRef function = LLVMAddFunction(module, "stallcast.checked",
                                            LLVMFunctionType(result, types, count + 1, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    for (unsigned i = 0; i < count; i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(original, i), LLVMGetParam(function, i + 1));
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(original));) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(function, block);
    }
    return function;
}

static LLVMValueRef get_caller(LLVMValueRef call)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
}

static void redirect_call(LLVMValueRef call, LLVMValueRef callee)
{
    unsigned count = LLVMGetNumArgOperands(call);
    g_autoptr(Arena) arena = arena_new();
    LLVMValueRef *arguments = ARENA_ARRAY(arena, LLVMValueRef, count + 1);
    arguments[0] = LLVMGetParam(get_caller(call), 0);
    for (unsigned i = 0; i < count; i++)
        arguments[i + 1] = LLVMGetOperand(call, i);
    g_autoptr(LirBuilder) builder = lir_create_builder(call);
    lir_replace(call, lir_build_call(builder, callee, arguments, count + 1));
}

/* Replaces `original` by a function that takes the worker, as its callers then must. `converted`
 * holds the replacements. */
static LLVMValueRef pass_worker(LLVMValueRef original, GHashTable *converted)
{
    LLVMValueRef function = add_worker_parameter(original);
    g_hash_table_add(converted, function);
    while (LLVMGetFirstUse(original)) {
        LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(original)), caller = get_caller(call);
        if (LLVMGetLinkage(caller) == LLVMExternalLinkage ||
            g_hash_table_contains(converted, caller))
            redirect_call(call, function);
        else
            pass_worker(caller, converted);
    }
    LLVMDeleteFunction(original);
    return function;
}

/* The parameters of `check` are (worker, index, value, bound). */
static void define_check(LLVMModuleRef module, LLVMValueRef check)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    g_autoptr(LirBuilder) builder = lir_begin_body(check);
    LLVMBasicBlockRef failed = LLVMAppendBasicBlockInContext(context, check, "");
    LLVMBasicBlockRef passed = LLVMAppendBasicBlockInContext(context, check, "");
    LLVMValueRef parameters[4];
    LLVMGetParams(check, parameters);
    LLVMTypeRef type = LLVMGlobalGetValueType(check);
    LLVMValueRef handler =
        LLVMAddFunction(module, runtime_functions[RUNTIME_FAILED_CHECK].name, type);
    lir_add_attribute(handler, "cold", 0);
    lir_add_attribute(check, "alwaysinline", 0);

    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, parameters[2], parameters[3], ""),
                    passed, failed);
    LLVMPositionBuilderAtEnd(builder, failed);
    LLVMBuildCall2(builder, type, handler, parameters, G_N_ELEMENTS(parameters), "");
    LLVMBuildBr(builder, passed);
    LLVMPositionBuilderAtEnd(builder, passed);
    LLVMBuildRetVoid(builder);
}

void check_calls_link(LLVMModuleRef module)
{
    LLVMValueRef declaration = LLVMGetNamedFunction(module, HW_CHECK_FUNCTION);
    if (!declaration)
        return;
    g_autoptr(GHashTable) converted = g_hash_table_new(NULL, NULL);
    define_check(module, pass_worker(declaration, converted));
}
