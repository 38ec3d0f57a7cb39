/* Iteration and attribute helpers over LLVM's C API, for the front end and the built-ins. */
#pragma once
#include <llvm-c/Core.h>
#include <string.h>

#define IR_FUNCTION_INDEX ((LLVMAttributeIndex)LLVMAttributeFunctionIndex)

/* The body may erase the current item. */
#define IR_EACH(Type, name, first, get_next)                                               \
    for (Type name = (first), name##_next; (name) && (name##_next = get_next(name), true); \
         (name) = name##_next)
#define IR_EACH_FUNCTION(name, module) \
    IR_EACH (LLVMValueRef, name, LLVMGetFirstFunction(module), LLVMGetNextFunction)
#define IR_EACH_GLOBAL(name, module) \
    IR_EACH (LLVMValueRef, name, LLVMGetFirstGlobal(module), LLVMGetNextGlobal)
#define IR_EACH_USE(name, value) IR_EACH (LLVMUseRef, name, LLVMGetFirstUse(value), LLVMGetNextUse)
/* `break` leaves only the current basic block. */
#define IR_EACH_INSTRUCTION(name, function)                                     \
    IR_EACH (LLVMBasicBlockRef, name##_block, LLVMGetFirstBasicBlock(function), \
             LLVMGetNextBasicBlock)                                             \
        IR_EACH (LLVMValueRef, name, LLVMGetFirstInstruction(name##_block), LLVMGetNextInstruction)

static inline const char *ir_get_name(LLVMValueRef value)
{
    return LLVMGetValueName2(value, &(size_t){});
}

static inline unsigned ir_get_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static inline void ir_add_function_attribute(LLVMValueRef function, const char *name,
                                             uint64_t value)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMAddAttributeAtIndex(function, IR_FUNCTION_INDEX,
                            LLVMCreateEnumAttribute(context, ir_get_attribute_kind(name), value));
}
