#include "compiler/frontend/reassociation.h"

#include <llvm-c/DebugInfo.h>

#include "compiler/frontend/frontend.h"
#include "compiler/frontend/ir.h"

/* Marks an operation whose permission is the opposite of BuildOptions.fp_reassociate. Passes
 * preserve this flag, and it licenses no transformation of an addition or a multiplication. */
constexpr int EXCEPTION_FLAG = LLVMFastMathApproxFunc;

static bool is_sum_or_product(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMFAdd || opcode == LLVMFSub || opcode == LLVMFMul;
}

/* The C API can add fast-math flags but not remove them, so the instruction is built again. */
static LLVMValueRef remove_flags(LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    LLVMValueRef copy =
        LLVMBuildBinOp(builder, LLVMGetInstructionOpcode(instruction),
                       LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1), "");
    LLVMReplaceAllUsesWith(instruction, copy);
    LLVMInstructionEraseFromParent(instruction);
    return copy;
}

static void mark_operation(LLVMBuilderRef builder, LLVMValueRef value, const BuildOptions *options)
{
    bool is_permitted = LLVMGetFastMathFlags(value) & LLVMFastMathAllowReassoc;
    if (is_permitted)
        value = remove_flags(builder, value);
    if (is_sum_or_product(value) && is_permitted != options->fp_reassociate)
        LLVMSetFastMathFlags(value, EXCEPTION_FLAG);
}

void reassociation_mark_exceptions(LLVMModuleRef module, const BuildOptions *options)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    IR_EACH_FUNCTION (function, module)
        IR_EACH_INSTRUCTION (value, function)
            if (LLVMIsABinaryOperator(value) && LLVMCanValueUseFastMathFlags(value))
                mark_operation(builder, value, options);
    LLVMDisposeBuilder(builder);
}

bool frontend_may_reassociate(const BuildOptions *options, LLVMValueRef instruction)
{
    bool is_exception = instruction && is_sum_or_product(instruction) &&
                        (LLVMGetFastMathFlags(instruction) & EXCEPTION_FLAG);
    return options->fp_reassociate != is_exception;
}
