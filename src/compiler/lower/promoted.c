/* Names the phis of an array element that licm has promoted to a register "ARRAY.element". licm
 * names them after an arbitrary value. */
#include <string.h>

#include "compiler/lower/lowering.h"

void promoted_list_phis(const Kernel *kernel, GHashTable *phis)
{
    LIR_EACH (instruction, kernel->hw->function)
        if (LLVMIsAPHINode(instruction))
            g_hash_table_add(phis, instruction);
}

/* Returns NULL if `root` has no name in the source. */
static const char *find_array_name(Lowering *lowering, Kernel *kernel, LLVMValueRef root)
{
    const KernelSignature *signature = kernel->hw->signature;
    for (unsigned i = 0; i < signature->arg_count; i++)
        if (LLVMGetParam(kernel->hw->function, i) == root)
            return signature->args[i].name;
    const FrontendVariable *source =
        root ? markers_get_variable(lowering, kernel, root)->source : NULL;
    return source ? source->name : NULL;
}

/* Names the phis that `value` reaches through phis that are not in `named`, and adds them to it. */
static void name_reached_phis(LLVMValueRef value, const char *name, GHashTable *named)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, value);
    while (pending->len > 0) {
        value = g_ptr_array_remove_index(pending, pending->len - 1);
        for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            if (!LLVMIsAPHINode(user) || !g_hash_table_add(named, user))
                continue;
            LLVMSetValueName2(user, name, strlen(name));
            g_ptr_array_add(pending, user);
        }
    }
}

void promoted_name_phis(Lowering *lowering, Kernel *kernel, GHashTable *earlier_phis)
{
    g_autoptr(Arena) arena = arena_new();
    const Roots *roots = NULL;
    LIR_EACH (load, kernel->hw->function) {
        if (!LLVMIsALoadInst(load) || !strstr(lir_get_name(load), ".promoted"))
            continue;
        roots = roots ? roots : roots_new(arena, cfg_new(arena, kernel->hw->function));
        const char *array =
            find_array_name(lowering, kernel, roots_find(roots, LLVMGetOperand(load, 0)));
        name_reached_phis(load, array ? arena_printf(arena, "%s.element", array) : "",
                          earlier_phis);
    }
}
