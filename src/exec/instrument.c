/* Instruments a kernel's clone while moving its instructions into the function that will run.
 *
 * LLVM's C API cannot split a block. Each block therefore gets a new head, which receives its
 * predecessors' branches and its instructions, with the checks between them. The old block keeps
 * only its terminator, and so remains the predecessor that phis refer to. */
#include "exec/emit.h"

static LLVMBasicBlockRef get_block_clone(const Emitter *e, uint32_t block)
{
    return g_hash_table_lookup(e->clones, e->layout->hw->blocks[block].ref);
}

static void bind_values(const Emitter *e, LLVMValueRef clone)
{
    const KernelSignature *signature = e->layout->hw->signature;
    LLVMValueRef values = emit_load(e, e->entry, e->pointer, e->run, offsetof(KernelRun, values));
    for (unsigned i = 0; i < signature->arg_count; i++) {
        LLVMValueRef parameter = LLVMGetParam(clone, i);
        LLVMTypeRef type = LLVMTypeOf(parameter);
        /* The pointers that are objects have no uses left. */
        bool is_value = signature->args[i].kind == ARG_VALUE && !lir_is_pointer(parameter);
        if (LLVMGetFirstUse(parameter))
            LLVMReplaceAllUsesWith(parameter, is_value ? emit_load(e, e->entry, type, values,
                                                                   e->layout->value_offsets[i])
                                                       : LLVMConstNull(type));
    }
}

static void begin_function(Emitter *e)
{
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(e->context), &e->pointer, 1, false);
    e->function = LLVMAddFunction(e->module, e->layout->symbol, type);
    LLVMPositionBuilderAtEnd(e->entry, LLVMAppendBasicBlockInContext(e->context, e->function, ""));
    e->worker = LLVMGetParam(e->function, 0);
    e->run = emit_load(e, e->entry, e->pointer, e->worker, offsetof(Worker, run));
    e->group = emit_load(e, e->entry, e->pointer, e->worker, offsetof(Worker, group));
    e->root = emit_load(e, e->entry, e->pointer, e->worker, offsetof(Worker, root));
    e->lane = e->layout->design->simd_lanes > 1
                  ? emit_load(e, e->entry, e->i64, e->worker, offsetof(Worker, lane))
                  : emit_constant(e, 0);
    frames_declare(e);
    emit_object_declarations(e);
    emit_checker_declare(e);
    bind_values(e, g_hash_table_lookup(e->clones, e->layout->hw->function));
}

/* Moves the blocks into the new function, each behind a head of its own. */
static void move_blocks(const Emitter *e, LLVMBasicBlockRef *heads)
{
    const HwKernel *hw = e->layout->hw;
    g_autoptr(GHashTable) heads_by_block = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < hw->block_count; i++) {
        heads[i] = LLVMAppendBasicBlockInContext(e->context, e->function, "");
        LLVMRemoveBasicBlockFromParent(get_block_clone(e, i));
        LLVMAppendExistingBasicBlock(e->function, get_block_clone(e, i));
        g_hash_table_insert(heads_by_block, get_block_clone(e, i), heads[i]);
    }
    for (uint32_t i = 0; i < hw->block_count; i++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(get_block_clone(e, i));
        for (unsigned k = 0; k < LLVMGetNumSuccessors(branch); k++)
            LLVMSetSuccessor(branch, k,
                             g_hash_table_lookup(heads_by_block, LLVMGetSuccessor(branch, k)));
    }
}

static void move_instruction(const Emitter *e, LLVMValueRef instruction)
{
    LLVMInstructionRemoveFromParent(instruction);
    LLVMInsertIntoBuilder(e->code, instruction);
}

static void emit_barrier(const Emitter *e, const HwOp *op)
{
    uint32_t slot = e->layout->events->ops[op->index].slot;
    frames_record(e, emit_constant(e, slot), emit_constant(e, EVENT_DONE));
    frames_set_progress(e, slot + UINT64_C(1));
    emit_checker_barrier(e);
    EMIT_RUNTIME(e, RUNTIME_BARRIER);
}

/* Returns the op that follows the instruction's last. */
static const HwOp *instrument_op(Emitter *e, const HwOp *op, LLVMValueRef instruction)
{
    const HwOp *first = op, *end = e->layout->hw->ops + e->layout->hw->op_count;
    switch (op->kind) {
    case HW_LOAD:
    case HW_STORE:
    case HW_ATOMIC:
        for (; op < end && op->instruction == first->instruction; op++)
            emit_access(e, op, instruction);
        move_instruction(e, instruction);
        return op;
    case HW_CHANNEL_READ:
    case HW_CHANNEL_WRITE:
        lir_replace(instruction, emit_channel_call(e, op, instruction));
        break;
    case HW_PRINTF:
        lir_replace(instruction, emit_printf(e, op, instruction));
        break;
    case HW_BARRIER:
        emit_barrier(e, op);
        lir_replace(instruction, NULL);
        break;
    case HW_SHIFT:
        emit_shift(e, op);
        [[fallthrough]];
    case HW_FENCE:
        lir_replace(instruction, NULL);
        break;
    case HW_REGISTER:
        lir_replace(instruction, LLVMGetOperand(instruction, 0));
        break;
    case HW_LIBRARY:
        move_instruction(e, instruction);
        break;
    }
    return op + 1;
}

static void instrument_other(Emitter *e, LLVMValueRef instruction, LLVMValueRef original)
{
    LLVMValueRef result =
        LLVMIsACallInst(instruction) ? emit_work_item_query(e, instruction) : NULL;
    if (result) {
        lir_replace(instruction, result);
    } else if (LLVMIsAAllocaInst(instruction)) {
        lir_replace(instruction, LLVMConstNull(LLVMTypeOf(instruction)));
    } else {
        /* An out-of-bounds address must not be poison, or the check could not see it. */
        if (LLVMIsAGetElementPtrInst(instruction))
            LLVMGEPSetNoWrapFlags(instruction, 0);
        if (LLVMIsASelectInst(instruction))
            emit_checker_choice(e, instruction, original);
        guard_division(e, instruction, original);
        move_instruction(e, instruction);
    }
}

static void instrument_terminator(Emitter *e, LLVMValueRef original)
{
    LLVMBasicBlockRef block = get_block_clone(e, e->block);
    frames_end_block(e);
    if (LLVMIsAReturnInst(original)) {
        frames_set_progress(e, FRAME_CLOSED);
    } else if (LLVMIsAUnreachableInst(original)) {
        e->layout->block_ends[e->block] = hw_locate_value(e->layout->native->program, original);
        EMIT_RUNTIME(e, RUNTIME_UNDEFINED, emit_constant(e, e->block));
        LLVMBuildRetVoid(e->code);
        return;
    }
    LLVMBuildBr(e->code, block);
}

static const HwOp *instrument_block(Emitter *e, const HwOp *op)
{
    const HwKernel *hw = e->layout->hw;
    LLVMValueRef original = LLVMGetFirstInstruction(hw->blocks[e->block].ref);
    for (; LLVMIsAPHINode(original); original = LLVMGetNextInstruction(original))
        move_instruction(e, g_hash_table_lookup(e->clones, original));
    frames_begin_block(e);
    for (; LLVMGetNextInstruction(original); original = LLVMGetNextInstruction(original)) {
        LLVMValueRef instruction = g_hash_table_lookup(e->clones, original);
        if (op < hw->ops + hw->op_count && op->instruction == original)
            op = instrument_op(e, op, instruction);
        else
            instrument_other(e, instruction, original);
    }
    instrument_terminator(e, original);
    return op;
}

LLVMValueRef instrument_kernel(Arena *arena, KernelLayout *layout, LLVMModuleRef module,
                               GHashTable *clones)
{
    const HwKernel *hw = layout->hw;
    LLVMContextRef context = LLVMGetModuleContext(module);
    g_autoptr(Arena) scratch = arena_new();
    Emitter e = {
        .arena = arena,
        .layout = layout,
        .clones = clones,
        .context = context,
        .module = module,
        .data = LLVMGetModuleDataLayout(module),
        .i8 = LLVMInt8TypeInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
        .pointer = LLVMPointerTypeInContext(context, 0),
        .code = LLVMCreateBuilderInContext(context),
        .entry = LLVMCreateBuilderInContext(context),
        .objects = ARENA_ARRAY(scratch, EmitObject, hw->object_count),
        .loops = ARENA_ARRAY(scratch, EmitLoop, hw->loop_count),
        .entered_loops = ARENA_ARRAY(scratch, const HwLoop *, hw->block_count),
        .exited_loops = ARENA_ARRAY(scratch, const HwLoop *, hw->block_count),
        .divisions = lir_new_array(scratch, sizeof(SourceLocation)),
        .deferred_loads = lir_new_array(scratch, sizeof(DeferredLoad)),
    };
    layout->symbol = arena_printf(arena, "stallcast.kernel.%s", lir_get_name(hw->function));
    layout->printf_calls = ARENA_ARRAY(arena, PrintfCall, hw->op_count);
    layout->block_ends = ARENA_ARRAY(arena, SourceLocation, hw->block_count);
    LLVMBasicBlockRef *heads = ARENA_ARRAY(scratch, LLVMBasicBlockRef, hw->block_count);

    begin_function(&e);
    move_blocks(&e, heads);
    const HwOp *op = hw->ops;
    for (e.block = 0; e.block < hw->block_count; e.block++) {
        LLVMPositionBuilderAtEnd(e.code, heads[e.block]);
        op = instrument_block(&e, op);
    }
    LLVMBuildBr(e.entry, heads[0]);
    LLVMDeleteFunction(g_hash_table_lookup(clones, hw->function));

    layout->divisions = ARENA_FROM_ARRAY(arena, SourceLocation, e.divisions);
    LLVMDisposeBuilder(e.code);
    LLVMDisposeBuilder(e.entry);
    return e.function;
}
