/* Lists the instructions of a kernel that touch memory or have another effect. */
#include "compiler/lower/lowering.h"

#define ALL_FENCE_FLAGS 7

typedef struct {
    Lowering *lowering;
    Kernel *kernel;
    const Roots *roots;
    GHashTable *objects; /* Root to HwObject. */
    GArray *ops;
    uint32_t block;
} Collector;

/* The result is valid until the next call. */
static HwOp *add_op(Collector *collector, HwOpKind kind, LLVMValueRef instruction)
{
    HwOp op = {.kind = kind,
               .index = collector->ops->len,
               .instruction = instruction,
               .block = collector->block,
               .location = hw_locate_value(collector->lowering->program, instruction)};
    if (op.location.line == 0)
        op.location = collector->kernel->hw->signature->location;
    g_array_append_val(collector->ops, op);
    return &g_array_index(collector->ops, HwOp, op.index);
}

static HwObject *find_object(const Collector *collector, LLVMValueRef pointer)
{
    return g_hash_table_lookup(collector->objects, roots_find(collector->roots, pointer));
}

static HwOp *add_access(Collector *collector, HwOpKind kind, LLVMValueRef instruction,
                        unsigned pointer_operand, uint64_t bytes)
{
    LLVMValueRef pointer = LLVMGetOperand(instruction, pointer_operand);
    HwOp *op = add_op(collector, kind, instruction);
    op->pointer_operand = pointer_operand;
    op->object = find_object(collector, pointer);
    op->space = op->object ? op->object->space : (AddressSpace)lir_get_space(pointer);
    op->bytes = bytes;
    op->is_volatile = lir_is_volatile(instruction);
    return op;
}

static uint64_t get_value_bytes(const Collector *collector, LLVMValueRef value)
{
    return LLVMStoreSizeOfType(collector->lowering->layout, LLVMTypeOf(value));
}

static bool add_block_access(Collector *collector, LLVMValueRef call)
{
    int64_t bytes;
    if (!lir_get_constant(LLVMGetOperand(call, 2), &bytes))
        return diag_fail(
            collector->lowering->diags, hw_locate_value(collector->lowering->program, call),
            "a memcpy or memset with a variable length cannot be synthesized; write a loop");
    if (lir_is_copy(call))
        add_access(collector, HW_LOAD, call, 1, (uint64_t)bytes);
    add_access(collector, HW_STORE, call, 0, (uint64_t)bytes);
    return true;
}

static_assert((int)HW_LSU_PIPELINED == FRONTEND_LSU_PIPELINED &&
              (int)HW_LSU_PREFETCHING == FRONTEND_LSU_PREFETCHING &&
              (int)HW_LSU_BURST_COALESCED == FRONTEND_LSU_BURST_COALESCED &&
              (int)HW_LSU_BURST_COALESCED_CACHED == FRONTEND_LSU_BURST_COALESCED_CACHED);

/* LSU built-ins such as __pipelined_load remain calls until here, so that no pass drops them. */
static void add_requested_access(Collector *collector, LLVMValueRef call)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(call);
    LLVMValueRef pointer = LLVMGetOperand(call, 0), access;
    if (frontend_classify_call(call) == FRONTEND_CALL_LOAD) {
        access = LLVMBuildLoad2(builder, LLVMTypeOf(call), pointer, "");
        HwOp *op = add_access(collector, HW_LOAD, access, 0, get_value_bytes(collector, access));
        op->lsu = get_u32_operand(call, 1);
        op->cache_bytes = get_u32_operand(call, 2);
    } else {
        LLVMValueRef value = LLVMGetOperand(call, 1);
        access = LLVMBuildStore(builder, value, pointer);
        HwOp *op = add_access(collector, HW_STORE, access, 1, get_value_bytes(collector, value));
        op->lsu = get_u32_operand(call, 2);
    }
    lir_replace(call, access);
}

static void add_channel_call(Collector *collector, LLVMValueRef call)
{
    FrontendCall kind = frontend_classify_call(call);
    bool is_read = kind == FRONTEND_CALL_READ || kind == FRONTEND_CALL_READ_NB;
    HwOp *op = add_op(collector, is_read ? HW_CHANNEL_READ : HW_CHANNEL_WRITE, call);
    op->channel = channels_get_index(collector->lowering, call);
    op->non_blocking = kind == FRONTEND_CALL_READ_NB || kind == FRONTEND_CALL_WRITE_NB;
    DesignChannel *channel = &collector->lowering->program->channels[op->channel];
    op->bytes = channel->element_bytes;
    channel->has_reader |= is_read;
    channel->has_writer |= !is_read;
}

static void add_shift(Collector *collector, LLVMValueRef call)
{
    const Shift *shift = g_ptr_array_index(collector->kernel->shifts, get_u32_operand(call, 1));
    HwObject *object = find_object(collector, LLVMGetOperand(call, 0));
    object->is_shifted = true;
    HwRange *kept = ARENA_ARRAY(collector->lowering->arena, HwRange, shift->moved->len + 1);
    size_t count = 0;
    uint64_t offset = 0;
    for (guint i = 0; i <= shift->moved->len; i++) {
        HwRange moved = i < shift->moved->len ? g_array_index(shift->moved, HwRange, i)
                                              : (HwRange){object->bytes, 0};
        if (moved.start > offset)
            kept[count++] = (HwRange){offset, moved.start - offset};
        offset = moved.start + moved.bytes;
    }
    HwOp *op = add_op(collector, HW_SHIFT, call);
    op->object = object;
    op->space = object->space;
    op->shift = (HwShift){shift->distance_bytes, kept, count};
}

static void add_fence(Collector *collector, LLVMValueRef instruction)
{
    bool waits = collector->kernel->hw->kind == KERNEL_NDRANGE &&
                 builtin_get_operation(instruction) == BUILTIN_BARRIER;
    int64_t flags = ALL_FENCE_FLAGS;
    if (LLVMIsACallInst(instruction))
        lir_get_constant(LLVMGetOperand(instruction, 0), &flags);
    add_op(collector, waits ? HW_BARRIER : HW_FENCE, instruction)->fence_flags =
        (uint32_t)flags & ALL_FENCE_FLAGS;
}

static bool check_pure(const Collector *collector, LLVMValueRef call)
{
    const char *name = lir_get_name(lir_get_callee(call));
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (lir_is_pointer(LLVMGetOperand(call, i)))
            return diag_fail(
                collector->lowering->diags, hw_locate_value(collector->lowering->program, call),
                "the built-in function %s is not supported with these arguments", name);
    return true;
}

static bool add_call(Collector *collector, LLVMValueRef call)
{
    BuiltinOperation operation = builtin_get_operation(call);
    FrontendCall kind = frontend_classify_call(call);
    const FrontendLibrary *library =
        frontend_find_library(collector->lowering->front, lir_get_callee(call));
    if (LLVMIsAMemIntrinsic(call))
        return add_block_access(collector, call);
    if (kind == FRONTEND_CALL_LOAD || kind == FRONTEND_CALL_STORE)
        add_requested_access(collector, call);
    else if (kind == FRONTEND_CALL_REGISTER)
        add_op(collector, HW_REGISTER, call);
    else if (channels_is_call(call))
        add_channel_call(collector, call);
    else if (lir_is_call_of(call, MARK_SHIFT))
        add_shift(collector, call);
    else if (operation == BUILTIN_BARRIER || operation == BUILTIN_FENCE)
        add_fence(collector, call);
    else if (operation == BUILTIN_PRINTF)
        add_op(collector, HW_PRINTF, call);
    else if (library)
        add_op(collector, HW_LIBRARY, call)->latency_cycles = library->latency_cycles;
    else
        return check_pure(collector, call);
    return true;
}

static bool add_instruction(Collector *collector, LLVMValueRef inst)
{
    LLVMValueRef value = lir_get_accessed_value(inst);
    if (LLVMIsALoadInst(inst))
        add_access(collector, HW_LOAD, inst, 0, get_value_bytes(collector, value));
    else if (LLVMIsAStoreInst(inst))
        add_access(collector, HW_STORE, inst, 1, get_value_bytes(collector, value));
    else if (value)
        add_access(collector, HW_ATOMIC, inst, 0, get_value_bytes(collector, value));
    else if (LLVMIsAFenceInst(inst))
        add_fence(collector, inst);
    else if (LLVMIsACallInst(inst))
        return add_call(collector, inst);
    return true;
}

bool ops_collect(Lowering *lowering, Kernel *kernel, const Roots *roots, GHashTable *objects)
{
    HwKernel *hw = kernel->hw;
    g_autoptr(GArray) ops = g_array_new(FALSE, FALSE, sizeof(HwOp));
    Collector collector = {lowering, kernel, roots, objects, ops, 0};
    for (; collector.block < hw->block_count; collector.block++)
        IR_EACH (LLVMValueRef, inst, LLVMGetFirstInstruction(hw->blocks[collector.block].ref),
                 LLVMGetNextInstruction)
            if (!add_instruction(&collector, inst))
                return false;
    hw->ops = ARENA_FROM_ARRAY(lowering->arena, HwOp, ops);
    hw->op_count = ops->len;
    return true;
}
