#include "exec/emit.h"

LLVMValueRef emit_constant(const Emitter *e, uint64_t value)
{
    return LLVMConstInt(e->i64, value, false);
}

LLVMValueRef emit_offset(const Emitter *e, LLVMBuilderRef builder, LLVMValueRef pointer,
                         uint64_t bytes)
{
    LLVMValueRef index = emit_constant(e, bytes);
    return bytes ? LLVMBuildGEP2(builder, e->i8, pointer, &index, 1, "") : pointer;
}

LLVMValueRef emit_load(const Emitter *e, LLVMBuilderRef builder, LLVMTypeRef type,
                       LLVMValueRef pointer, uint64_t offset)
{
    LLVMValueRef load = LLVMBuildLoad2(builder, type, emit_offset(e, builder, pointer, offset), "");
    LLVMSetAlignment(load, 1);
    return load;
}

void emit_store(const Emitter *e, LLVMValueRef value, LLVMValueRef pointer, uint64_t offset)
{
    LLVMSetAlignment(LLVMBuildStore(e->code, value, emit_offset(e, e->code, pointer, offset)), 1);
}

LLVMValueRef emit_runtime_call(const Emitter *e, RuntimeCall call, const LLVMValueRef *operands)
{
    LLVMTypeRef types[] = {e->pointer, e->i64, e->i64, e->i64, e->i64};
    LLVMValueRef arguments[G_N_ELEMENTS(types)] = {e->worker};
    unsigned count = 1;
    for (; *operands; operands++)
        arguments[count++] = lir_is_pointer(*operands)
                                 ? LLVMBuildPtrToInt(e->code, *operands, e->i64, "")
                                 : *operands;
    LLVMTypeRef type = LLVMFunctionType(e->i64, types, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(e->module, runtime_functions[call].name);
    if (!function)
        function = LLVMAddFunction(e->module, runtime_functions[call].name, type);
    return LLVMBuildCall2(e->code, type, function, arguments, count, "");
}

static void mark_unlikely(const Emitter *e, LLVMValueRef branch)
{
    LLVMTypeRef i32 = LLVMInt32TypeInContext(e->context);
    LLVMMetadataRef weights[] = {
        LLVMMDStringInContext2(e->context, "branch_weights", strlen("branch_weights")),
        LLVMValueAsMetadata(LLVMConstInt(i32, 1, false)),
        LLVMValueAsMetadata(LLVMConstInt(i32, 2000, false)),
    };
    LLVMMetadataRef node = LLVMMDNodeInContext2(e->context, weights, G_N_ELEMENTS(weights));
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(e->context, "prof", strlen("prof")),
                    LLVMMetadataAsValue(e->context, node));
}

LLVMBasicBlockRef emit_if(const Emitter *e, LLVMValueRef condition)
{
    LLVMBasicBlockRef rare = LLVMAppendBasicBlockInContext(e->context, e->function, "");
    LLVMBasicBlockRef after = LLVMAppendBasicBlockInContext(e->context, e->function, "");
    LLVMMoveBasicBlockAfter(after, LLVMGetInsertBlock(e->code));
    mark_unlikely(e, LLVMBuildCondBr(e->code, condition, rare, after));
    LLVMPositionBuilderAtEnd(e->code, rare);
    return after;
}

void emit_end_if(const Emitter *e, LLVMBasicBlockRef after)
{
    LLVMBuildBr(e->code, after);
    LLVMPositionBuilderAtEnd(e->code, after);
}
