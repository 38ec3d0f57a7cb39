/* Constant tables.
 *
 * A private array that is initialised from constants and then only read is a ROM. Clang copies it
 * from a constant global whenever it comes into scope; lowering reads that global instead. */
#include "compiler/lower/lowering.h"

static bool is_only_read(LLVMValueRef pointer, LLVMValueRef initialiser)
{
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user) ? !is_only_read(user, NULL)
            : LLVMIsALoadInst(user) ? lir_is_volatile(user)
                                    : user != initialiser && !lir_is_call_of(user, MARK_ESCAPE))
            return false;
    }
    return true;
}

/* `pointer` and `table` have different address spaces, so each getelementptr is rebuilt. */
static void redirect_uses(LLVMValueRef pointer, LLVMValueRef table)
{
    while (LLVMGetFirstUse(pointer)) {
        LLVMValueRef user = LLVMGetUser(LLVMGetFirstUse(pointer));
        if (LLVMIsALoadInst(user)) {
            LLVMSetOperand(user, 0, table);
            continue;
        }
        if (lir_is_call_of(user, MARK_ESCAPE)) {
            LLVMInstructionEraseFromParent(user);
            continue;
        }
        g_autoptr(GPtrArray) indices = g_ptr_array_new();
        for (int i = 1; i < LLVMGetNumOperands(user); i++)
            g_ptr_array_add(indices, LLVMGetOperand(user, (unsigned)i));
        g_autoptr(LirBuilder) builder = lir_create_builder(user);
        redirect_uses(user,
                      LLVMBuildInBoundsGEP2(builder, LLVMGetGEPSourceElementType(user), table,
                                            (LLVMValueRef *)indices->pdata, indices->len, ""));
        LLVMInstructionEraseFromParent(user);
    }
}

static bool initialises_table(const Lowering *lowering, LLVMValueRef copy)
{
    LLVMValueRef array = LLVMGetOperand(copy, 0), table = LLVMGetOperand(copy, 1);
    return LLVMIsAAllocaInst(array) && LLVMIsAGlobalVariable(table) &&
           LLVMIsGlobalConstant(table) &&
           lir_get_access_bytes(lowering->layout, copy, 0) ==
               LLVMABISizeOfType(lowering->layout, LLVMGetAllocatedType(array)) &&
           is_only_read(array, copy);
}

void tables_find(Lowering *lowering, Kernel *kernel)
{
    g_autoptr(GPtrArray) copies = g_ptr_array_new();
    LIR_EACH (inst, kernel->hw->function)
        if (lir_is_copy(inst) && initialises_table(lowering, inst))
            g_ptr_array_add(copies, inst);
    for (guint i = 0; i < copies->len; i++) {
        LLVMValueRef copy = g_ptr_array_index(copies, i);
        LLVMValueRef array = LLVMGetOperand(copy, 0), table = LLVMGetOperand(copy, 1);
        Variable *variable = markers_get_variable(lowering, kernel, array);
        variable->scope = NULL;
        if (g_str_has_prefix(lir_get_name(table), "__const."))
            g_hash_table_insert(kernel->by_root, table, variable);
        LLVMSetAlignment(table, MAX(LLVMGetAlignment(table), LLVMGetAlignment(array)));
        LLVMInstructionEraseFromParent(copy);
        redirect_uses(array, table);
    }
}

static bool is_table(LLVMValueRef value)
{
    return LLVMIsAGlobalVariable(value) && LLVMIsGlobalConstant(value) && !LLVMIsDeclaration(value);
}

void tables_set_opaque(const Lowering *lowering, bool is_opaque)
{
    IR_EACH_GLOBAL (global, lowering->module)
        if (is_table(global))
            LLVMSetExternallyInitialized(global, is_opaque);
}

/* Points a load at a constant offset from a table to a copy of it that is not opaque. `copies` maps
 * each table to its copy. */
static void redirect_to_copy(const Lowering *lowering, LLVMValueRef load, GHashTable *copies)
{
    int64_t offset_bytes;
    LLVMValueRef table =
        lir_strip_offsets(lowering->layout, LLVMGetOperand(load, 0), &offset_bytes);
    if (!is_table(table))
        return;
    LLVMValueRef copy = g_hash_table_lookup(copies, table);
    if (!copy) {
        copy = LLVMAddGlobalInAddressSpace(lowering->module, LLVMGlobalGetValueType(table), "",
                                           lir_get_space(table));
        LLVMSetInitializer(copy, LLVMGetInitializer(table));
        LLVMSetGlobalConstant(copy, true);
        g_hash_table_insert(copies, table, copy);
    }
    g_autoptr(LirBuilder) builder = lir_create_builder(load);
    LLVMSetOperand(load, 0, lir_build_offset(builder, copy, offset_bytes));
}

bool tables_fold_loads(Lowering *lowering)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    LOWERING_EACH_KERNEL (kernel, lowering)
        LIR_EACH (inst, kernel->hw->function)
            if (LLVMIsALoadInst(inst) && lir_get_space(LLVMGetOperand(inst, 0)) == SPACE_CONSTANT &&
                !lir_is_volatile(inst))
                redirect_to_copy(lowering, inst, copies);
    if (g_hash_table_size(copies) == 0)
        return false;
    passes_fold(lowering);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, copies);
    for (gpointer table, copy; g_hash_table_iter_next(&iterator, &table, &copy);) {
        LLVMReplaceAllUsesWith(copy, table);
        LLVMDeleteGlobal(copy);
    }
    return true;
}
