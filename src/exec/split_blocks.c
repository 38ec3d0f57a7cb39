#include "exec/split_blocks.h"

#include "compiler/lower/lir.h"

constexpr int MAX_BLOCK_INSTRUCTIONS = 128;

/* Phis and allocas come first, and must stay together in the first part of their block. */
static bool is_computation(LLVMValueRef instruction)
{
    return !LLVMIsAPHINode(instruction) && !LLVMIsAAllocaInst(instruction);
}

static size_t count_computations(LLVMBasicBlockRef block)
{
    size_t count = 0;
    LIR_EACH_IN_BLOCK (instruction, block)
        count += is_computation(instruction);
    return count;
}

/* Returns a new block before `block`, to which its predecessors now branch. The terminator is
 * detached meanwhile, so that the phis of the successors keep naming `block`. */
static LLVMBasicBlockRef insert_head(LLVMBuilderRef builder, LLVMContextRef context,
                                     LLVMBasicBlockRef block)
{
    LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(context, block, "");
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    LLVMInstructionRemoveFromParent(terminator);
    LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(block), LLVMBasicBlockAsValue(head));
    LLVMPositionBuilderAtEnd(builder, block);
    LLVMInsertIntoBuilder(builder, terminator);
    return head;
}

/* The code generator merges blocks that a plain branch joins, but not those that an `asm goto`
 * does. This one is empty, so it costs nothing at run time. */
static void build_opaque_branch(LLVMBuilderRef builder, LLVMContextRef context,
                                LLVMBasicBlockRef next)
{
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false);
    LLVMValueRef empty =
        LLVMGetInlineAsm(type, "", 0, "!i", 2, true, false, LLVMInlineAsmDialectATT, false);
    LLVMBuildCallBr(builder, type, empty, next, &next, 1, NULL, 0, NULL, 0, "");
}

static void split_block(LLVMBuilderRef builder, LLVMContextRef context, LLVMBasicBlockRef block)
{
    size_t remaining = count_computations(block);
    if (remaining <= MAX_BLOCK_INSTRUCTIONS)
        return;
    for (LLVMBasicBlockRef part = insert_head(builder, context, block); part != block;) {
        LLVMPositionBuilderAtEnd(builder, part);
        for (size_t moved = 0; moved < MAX_BLOCK_INSTRUCTIONS;) {
            LLVMValueRef instruction = LLVMGetFirstInstruction(block);
            moved += is_computation(instruction);
            LLVMInstructionRemoveFromParent(instruction);
            LLVMInsertIntoBuilder(builder, instruction);
        }
        remaining -= MAX_BLOCK_INSTRUCTIONS;
        part = remaining > MAX_BLOCK_INSTRUCTIONS
                   ? LLVMInsertBasicBlockInContext(context, block, "")
                   : block;
        build_opaque_branch(builder, context, part);
    }
}

void split_long_blocks(LLVMModuleRef module)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    g_autoptr(LirBuilder) builder = LLVMCreateBuilderInContext(context);
    LIR_EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        lir_hoist_allocas(function);
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            split_block(builder, context, block);
    }
}
