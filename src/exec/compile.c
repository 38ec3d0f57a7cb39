/* Compiles kernels to native code: clones the module, instruments them, and calls the JIT. */
#include <llvm-c/DebugInfo.h>

#include "exec/emit.h"
#include "exec/jit.h"

constexpr int RUNTIME_STACK_BYTES = 256 << 10; /* For libm and printf. */

static void map_body(GHashTable *clones, LLVMValueRef original, LLVMValueRef clone)
{
    for (unsigned i = 0; i < LLVMCountParams(original); i++)
        g_hash_table_insert(clones, LLVMGetParam(original, i), LLVMGetParam(clone, i));
    LLVMBasicBlockRef copy = LLVMGetFirstBasicBlock(clone);
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(original); block;
         block = LLVMGetNextBasicBlock(block), copy = LLVMGetNextBasicBlock(copy)) {
        g_hash_table_insert(clones, block, copy);
        for (LLVMValueRef a = LLVMGetFirstInstruction(block), b = LLVMGetFirstInstruction(copy); a;
             a = LLVMGetNextInstruction(a), b = LLVMGetNextInstruction(b))
            g_hash_table_insert(clones, a, b);
    }
}

/* Also makes every definition internal, so that only what the new entry points need is kept. */
static GHashTable *map_globals(LLVMModuleRef original, LLVMModuleRef clone)
{
    GHashTable *clones = g_hash_table_new(NULL, NULL);
    for (LLVMValueRef a = LLVMGetFirstGlobal(original), b = LLVMGetFirstGlobal(clone); a;
         a = LLVMGetNextGlobal(a), b = LLVMGetNextGlobal(b)) {
        g_hash_table_insert(clones, a, b);
        if (!LLVMIsDeclaration(b) && LLVMGetLinkage(b) == LLVMExternalLinkage)
            LLVMSetLinkage(b, LLVMInternalLinkage);
    }
    for (LLVMValueRef a = LLVMGetFirstFunction(original), b = LLVMGetFirstFunction(clone); a;
         a = LLVMGetNextFunction(a), b = LLVMGetNextFunction(b)) {
        g_hash_table_insert(clones, a, b);
        if (!LLVMIsDeclaration(b))
            LLVMSetLinkage(b, LLVMInternalLinkage);
    }
    return clones;
}

/* Returns an upper bound on the bytes that the code generator can spill or allocate. */
static uint64_t find_stack_bound(LLVMValueRef function, LLVMTargetDataRef data)
{
    uint64_t bytes = 0;
    LIR_EACH (instruction, function) {
        LLVMTypeRef type = LLVMIsAAllocaInst(instruction) ? LLVMGetAllocatedType(instruction)
                                                          : LLVMTypeOf(instruction);
        if (LLVMTypeIsSized(type))
            bytes += 4 * MAX(LLVMABISizeOfType(data, type), 8);
    }
    return bytes;
}

/* Guards the models of RTL functions against division by zero. Returns the stack that they need. */
static uint64_t prepare_models(const Native *native, LLVMModuleRef module, GHashTable *clones)
{
    g_autoptr(GHashTable) kernels = g_hash_table_new(NULL, NULL);
    FOR_EACH (hw, native->program->kernels, native->program->kernel_count)
        g_hash_table_add(kernels, g_hash_table_lookup(clones, hw->function));
    uint64_t stack_bytes = 0;
    LIR_EACH_FUNCTION (function, module) {
        if (g_hash_table_contains(kernels, function))
            continue;
        guard_model(function);
        stack_bytes += find_stack_bound(function, LLVMGetModuleDataLayout(module));
    }
    return stack_bytes;
}

/* Returns a clone of the program in which each kernel of `layouts` is a KernelCode. */
static LLVMModuleRef instrument_module(Native *native, const GPtrArray *layouts)
{
    LLVMModuleRef module = LLVMCloneModule(native->program->module);
    g_autoptr(GHashTable) clones = map_globals(native->program->module, module);
    for (uint32_t i = 0; i < layouts->len; i++) {
        LLVMValueRef function = ((KernelLayout *)g_ptr_array_index(layouts, i))->hw->function;
        map_body(clones, function, g_hash_table_lookup(clones, function));
    }
    LLVMStripModuleDebugInfo(module);
    uint64_t shared_stack_bytes = RUNTIME_STACK_BYTES + prepare_models(native, module, clones);
    FOR_EACH_IN_LIST (KernelLayout, layout, layouts) {
        LLVMValueRef entry = instrument_kernel(native->arena, layout, module, clones);
        layout->stack_bytes = storage_align(
            shared_stack_bytes + find_stack_bound(entry, LLVMGetModuleDataLayout(module)));
    }
    return module;
}

void native_dump_ir(Native *native, IrDump *dump)
{
    if (g_strcmp0(dump->stage, IR_STAGE_EXEC) != 0)
        return;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&native->lock);
    g_autoptr(GPtrArray) layouts = g_ptr_array_new();
    for (size_t i = 0; i < native->design->kernel_count; i++)
        g_ptr_array_add(layouts, &native->layouts[i]);
    LLVMModuleRef module = instrument_module(native, layouts);
    dump->text = lir_print_module(native->arena, module);
    LLVMDisposeModule(module);
}

bool native_compile(Native *native, KernelLayout *const *layouts, size_t count, Diagnostics *diags)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&native->lock);
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        if (!layouts[i]->code)
            g_ptr_array_add(missing, layouts[i]);
    if (missing->len == 0)
        return true;
    if (!native->jit)
        native->jit = jit_new(diags);
    if (!native->jit)
        return false;
    LLVMModuleRef module = instrument_module(native, missing);
    bool ok = jit_add(native->jit, module, diags);
    LLVMDisposeModule(module);
    for (uint32_t i = 0; ok && i < missing->len; i++) {
        KernelLayout *layout = g_ptr_array_index(missing, i);
        layout->code = jit_find(native->jit, layout->symbol, diags);
        ok = layout->code != NULL;
    }
    return ok;
}
