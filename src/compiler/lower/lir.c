#include "compiler/lower/lir.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>

static LLVMValueRef get_first_in_block(LLVMBasicBlockRef block)
{
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef lir_get_first(LLVMValueRef function)
{
    return get_first_in_block(LLVMGetFirstBasicBlock(function));
}

LLVMValueRef lir_get_next(LLVMValueRef instruction)
{
    if (!instruction)
        return NULL;
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    return next ? next
                : get_first_in_block(LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction)));
}

LLVMValueRef lir_get_first_non_phi(LLVMBasicBlockRef block)
{
    LLVMValueRef instruction = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

LLVMValueRef lir_get_incoming(LLVMValueRef phi, LLVMBasicBlockRef from)
{
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (LLVMGetIncomingBlock(phi, i) == from)
            return LLVMGetIncomingValue(phi, i);
    return NULL;
}

uint64_t lir_count_instructions(LLVMValueRef function)
{
    uint64_t count = 0;
    LIR_EACH (instruction, function)
        count++;
    return count;
}

void lir_replace(LLVMValueRef instruction, LLVMValueRef value)
{
    if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

const char *lir_get_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

bool lir_is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

unsigned lir_get_space(LLVMValueRef pointer)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

unsigned lir_get_int_bits(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return 0;
    unsigned bits = LLVMGetIntTypeWidth(type);
    return bits <= 64 ? bits : 0;
}

bool lir_get_constant(LLVMValueRef value, int64_t *number)
{
    if (!LLVMIsAConstantInt(value) || !lir_get_int_bits(value))
        return false;
    *number = LLVMConstIntGetSExtValue(value);
    return true;
}

LLVMOpcode lir_get_opcode(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

LLVMValueRef lir_get_callee(LLVMValueRef value)
{
    return LLVMIsACallInst(value) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : NULL;
}

bool lir_is_call_of(LLVMValueRef value, const char *name_prefix)
{
    LLVMValueRef callee = lir_get_callee(value);
    return callee && g_str_has_prefix(lir_get_name(callee), name_prefix);
}

bool lir_takes_pointers(LLVMValueRef function)
{
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (lir_is_pointer(LLVMGetParam(function, i)))
            return true;
    return false;
}

bool lir_is_division(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMSDiv || opcode == LLVMSRem || opcode == LLVMUDiv || opcode == LLVMURem;
}

bool lir_is_choice(LLVMValueRef value)
{
    return LLVMIsASelectInst(value) || LLVMIsAPHINode(value);
}

bool lir_is_copy(LLVMValueRef value)
{
    return LLVMIsAMemCpyInst(value) || LLVMIsAMemMoveInst(value);
}

bool lir_is_fill(LLVMValueRef value)
{
    return LLVMIsAMemSetInst(value) != NULL;
}

bool lir_is_volatile(LLVMValueRef access)
{
    if (LLVMIsAMemIntrinsic(access))
        return !LLVMIsNull(LLVMGetOperand(access, 3));
    if (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access))
        return LLVMGetVolatile(access) || LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic;
    return LLVMGetVolatile(access);
}

LLVMValueRef lir_get_accessed_value(LLVMValueRef inst)
{
    if (LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst))
        return LLVMGetOperand(inst, 1);
    return LLVMIsAStoreInst(inst) ? LLVMGetOperand(inst, 0) : LLVMIsALoadInst(inst);
}

uint64_t lir_get_access_bytes(LLVMTargetDataRef layout, LLVMValueRef inst, unsigned operand)
{
    int64_t bytes = 0;
    if (LLVMIsALoadInst(inst) || (LLVMIsAStoreInst(inst) && operand == 1))
        bytes = (int64_t)LLVMStoreSizeOfType(layout, LLVMTypeOf(lir_get_accessed_value(inst)));
    else if (!LLVMIsAMemIntrinsic(inst) || !lir_get_constant(LLVMGetOperand(inst, 2), &bytes))
        return 0;
    return lir_is_volatile(inst) ? 0 : (uint64_t)bytes;
}

LLVMTypeRef lir_get_storage_type(LLVMValueRef storage)
{
    return LLVMIsAAllocaInst(storage) ? LLVMGetAllocatedType(storage)
                                      : LLVMGlobalGetValueType(storage);
}

unsigned lir_get_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void lir_add_attribute(LLVMValueRef target, const char *name, uint64_t value)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(target));
    if (LLVMIsAFunction(target))
        ir_add_function_attribute(target, name, value);
    else
        LLVMAddCallSiteAttribute(
            target, IR_FUNCTION_INDEX,
            LLVMCreateEnumAttribute(context, ir_get_attribute_kind(name), value));
}

void lir_remove_attribute(LLVMValueRef target, const char *name)
{
    if (LLVMIsAFunction(target))
        LLVMRemoveEnumAttributeAtIndex(target, IR_FUNCTION_INDEX, ir_get_attribute_kind(name));
    else
        LLVMRemoveCallSiteEnumAttribute(target, IR_FUNCTION_INDEX, ir_get_attribute_kind(name));
}

void lir_set_effects(LLVMValueRef function, unsigned memory)
{
    lir_add_attribute(function, "memory", memory);
    lir_add_attribute(function, "nounwind", 0);
    lir_add_attribute(function, "willreturn", 0);
}

void lir_decode_gep(LLVMTargetDataRef layout, LLVMValueRef gep, GArray *indices)
{
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    unsigned count = (unsigned)LLVMGetNumOperands(gep);
    for (unsigned i = 1; i < count; i++) {
        LLVMValueRef index = LLVMGetOperand(gep, i);
        LirIndex entry = {0};
        int64_t number = 0;
        bool is_constant = lir_get_constant(index, &number);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            entry.offset_bytes = (int64_t)LLVMOffsetOfElement(layout, type, (unsigned)number);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)number);
        } else {
            if (i > 1) {
                bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;
                entry.extent = is_array ? LLVMGetArrayLength2(type) : LLVMGetVectorSize(type);
                type = LLVMGetElementType(type);
            }
            entry.stride_bytes = (int64_t)LLVMABISizeOfType(layout, type);
            entry.offset_bytes = (int64_t)((uint64_t)number * (uint64_t)entry.stride_bytes);
            entry.index = is_constant ? NULL : index;
        }
        g_array_append_val(indices, entry);
    }
}

LLVMValueRef lir_strip_offsets(LLVMTargetDataRef layout, LLVMValueRef pointer,
                               int64_t *offset_bytes)
{
    g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(LirIndex));
    *offset_bytes = 0;
    for (; lir_get_opcode(pointer) == LLVMGetElementPtr; pointer = LLVMGetOperand(pointer, 0)) {
        g_array_set_size(indices, 0);
        lir_decode_gep(layout, pointer, indices);
        uint64_t sum = (uint64_t)*offset_bytes;
        FOR_EACH (entry, (LirIndex *)indices->data, indices->len) {
            if (entry->index)
                return pointer;
            sum += (uint64_t)entry->offset_bytes;
        }
        *offset_bytes = (int64_t)sum;
    }
    return pointer;
}

LLVMValueRef lir_build_offset(LLVMBuilderRef builder, LLVMValueRef pointer, int64_t offset_bytes)
{
    if (offset_bytes == 0)
        return pointer;
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(pointer));
    LLVMValueRef index =
        LLVMConstInt(LLVMInt64TypeInContext(context), (uint64_t)offset_bytes, true);
    return LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context), pointer, &index, 1, "");
}

LirBuilder *lir_create_builder(LLVMValueRef instruction)
{
    LirBuilder *builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(instruction)));
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    return builder;
}

LirBuilder *lir_begin_body(LLVMValueRef function)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LirBuilder *builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
    return builder;
}

LLVMValueRef lir_build_call(LLVMBuilderRef builder, LLVMValueRef callee, LLVMValueRef *arguments,
                            unsigned count)
{
    LLVMValueRef call =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(callee));
    return call;
}

LLVMValueRef lir_add_entry_alloca(LLVMValueRef function, LLVMTypeRef type)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(lir_get_first(function));
    return LLVMBuildAlloca(builder, type, "");
}

void lir_hoist_allocas(LLVMValueRef function)
{
    LLVMValueRef first = lir_get_first(function);
    while (LLVMIsAAllocaInst(first))
        first = LLVMGetNextInstruction(first);
    g_autoptr(LirBuilder) builder = lir_create_builder(first);
    IR_EACH (LLVMValueRef, inst, first, LLVMGetNextInstruction) {
        if (!LLVMIsAAllocaInst(inst) || !LLVMIsConstant(LLVMGetOperand(inst, 0)))
            continue;
        g_autofree char *name = g_strdup(lir_get_name(inst));
        LLVMInstructionRemoveFromParent(inst);
        LLVMInsertIntoBuilderWithName(builder, inst, name);
    }
}

LLVMValueRef lir_add_inline_function(LLVMModuleRef module, const char *name, LLVMTypeRef type)
{
    LLVMValueRef function = LLVMAddFunction(module, name, type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    lir_add_attribute(function, "alwaysinline", 0);
    return function;
}

LLVMValueRef lir_build_any_lane(LLVMBuilderRef builder, LLVMValueRef condition)
{
    LLVMTypeRef type = LLVMTypeOf(condition);
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
        return condition;
    LLVMTypeRef mask = LLVMIntTypeInContext(LLVMGetTypeContext(type), LLVMGetVectorSize(type));
    return LLVMBuildIsNotNull(builder, LLVMBuildBitCast(builder, condition, mask, ""), "");
}

void lir_build_return(LLVMBuilderRef builder, LLVMValueRef value)
{
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVoidTypeKind)
        LLVMBuildRetVoid(builder);
    else
        LLVMBuildRet(builder, value);
}

/* The C API sets these options only for the whole process, and silently ignores an unknown one. */
static void *set_llvm_options(void *)
{
    const char *const arguments[] = {
        "stallcast",
        /* By default licm stops after about 50 loads of a loop; a filter has more coefficients. */
        "-licm-mssa-optimization-cap=1000000",
        /* These passes are quadratic in the length of an unrolled chain of operators, even after
         * exec splits its blocks: machine sinking moves the whole chain into one block. */
        "-disable-machine-sink",
#ifdef __x86_64__
        "-disable-x86-domain-reassignment",
#endif
    };
    LLVMParseCommandLineOptions(G_N_ELEMENTS(arguments), arguments, NULL);
    return NULL;
}

LLVMErrorRef lir_run_passes(LLVMModuleRef module, const char *pipeline,
                            LLVMTargetMachineRef machine)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, set_llvm_options, NULL);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, pipeline, machine, options);
    LLVMDisposePassBuilderOptions(options);
    return error;
}

const char *lir_print_module(Arena *arena, LLVMModuleRef module)
{
    return arena_adopt(arena, LLVMPrintModuleToString(module), (GDestroyNotify)LLVMDisposeMessage);
}
