#include "exec/provenance.h"

#include "compiler/lower/lir.h"

static bool forwards_pointer(LLVMValueRef value)
{
    return LLVMIsAGetElementPtrInst(value) || lir_is_choice(value) || LLVMIsABitCastInst(value) ||
           LLVMIsAAddrSpaceCastInst(value) || LLVMIsAFreezeInst(value);
}

static ArgumentSet classify_root(const HwKernel *hw, LLVMValueRef root)
{
    for (unsigned i = 0; LLVMIsAArgument(root) && i < hw->signature->arg_count; i++)
        if (LLVMGetParam(hw->function, i) == root)
            return argument_set_from_index(i);
    return LLVMIsNull(root) || LLVMIsUndef(root) ? 0 : UINT64_C(1) << UNKNOWN_POINTER_BIT;
}

ArgumentSet provenance_find_arguments(const HwKernel *hw, const HwOp *op)
{
    if (!hw_is_access(op) || op->space != SPACE_GLOBAL)
        return 0;
    if (op->object)
        return classify_root(hw, op->object->value);
    ArgumentSet arguments = 0;
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) worklist = g_ptr_array_new();
    g_ptr_array_add(worklist, LLVMGetOperand(op->instruction, op->pointer_operand));
    while (worklist->len > 0) {
        LLVMValueRef value = g_ptr_array_steal_index_fast(worklist, worklist->len - 1);
        if (!lir_is_pointer(value) || !g_hash_table_add(visited, value))
            continue;
        if (!forwards_pointer(value))
            arguments |= classify_root(hw, value);
        for (int i = 0; forwards_pointer(value) && i < LLVMGetNumOperands(value); i++)
            g_ptr_array_add(worklist, LLVMGetOperand(value, (unsigned)i));
    }
    return arguments;
}
