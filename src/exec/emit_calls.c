/* Generates the code for channel calls, printf and the work-item functions. */
#include "exec/emit.h"

constexpr int MAX_LITERAL_DEPTH = 8; /* Selects and phis between a string literal and printf. */

static LLVMValueRef emit_pointer(const Emitter *e, LLVMValueRef address)
{
    return LLVMBuildIntToPtr(e->code, address, e->pointer, "");
}

/* A failed non-blocking call reads zeros from, or writes to, a dummy variable. */
static LLVMValueRef emit_pointer_or_dummy(const Emitter *e, LLVMValueRef address, LLVMValueRef done,
                                          LLVMTypeRef type)
{
    LLVMValueRef dummy = LLVMBuildAlloca(e->entry, type, "dummy");
    LLVMBuildMemSet(e->entry, dummy, LLVMConstNull(e->i8),
                    emit_constant(e, LLVMABISizeOfType(e->data, type)), 1);
    return LLVMBuildSelect(e->code, done, emit_pointer(e, address), dummy, "");
}

static LLVMValueRef emit_non_blocking(const Emitter *e, const HwOp *op, LLVMValueRef call,
                                      LLVMValueRef written)
{
    uint32_t slot = e->layout->events->ops[op->index].slot;
    LLVMValueRef channel = emit_constant(e, op->channel);
    frames_set_progress(e, slot);
    LLVMValueRef address = EMIT_RUNTIME(e, written ? RUNTIME_TRY_WRITE : RUNTIME_TRY_READ, channel);
    LLVMValueRef done = LLVMBuildIsNotNull(e->code, address, "");
    frames_record(e, emit_constant(e, slot),
                  LLVMBuildSelect(e->code, done, emit_constant(e, EVENT_DONE),
                                  emit_constant(e, EVENT_REFUSED), ""));
    if (written) {
        emit_store(e, written, emit_pointer_or_dummy(e, address, done, LLVMTypeOf(written)), 0);
        emit_order_overwrite(e, op, address, written);
        return done;
    }
    LLVMTypeRef type = LLVMStructGetTypeAtIndex(LLVMTypeOf(call), 0);
    LLVMValueRef value =
        emit_load(e, e->code, type, emit_pointer_or_dummy(e, address, done, type), 0);
    LLVMValueRef pair =
        LLVMBuildInsertValue(e->code, LLVMGetPoison(LLVMTypeOf(call)), value, 0, "");
    return LLVMBuildInsertValue(e->code, pair, done, 1, "");
}

LLVMValueRef emit_channel_call(Emitter *e, const HwOp *op, LLVMValueRef call)
{
    LLVMValueRef written =
        op->kind == HW_CHANNEL_WRITE ? LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1) : NULL;
    emit_order_channel_call(e, op);
    if (op->non_blocking)
        return emit_non_blocking(e, op, call, written);

    uint32_t slot = e->layout->events->ops[op->index].slot;
    LLVMValueRef channel = emit_constant(e, op->channel);
    frames_record(e, emit_constant(e, slot), emit_constant(e, EVENT_DONE));
    if (written) {
        emit_store(e, written, emit_pointer(e, EMIT_RUNTIME(e, RUNTIME_WRITE, channel)), 0);
        return NULL;
    }
    frames_set_progress(e, slot + UINT64_C(1));
    return emit_load(e, e->code, LLVMTypeOf(call),
                     emit_pointer(e, EMIT_RUNTIME(e, RUNTIME_READ, channel)), 0);
}

/* printf may dereference only a pointer that provably points to a terminated string. */
static bool is_literal(LLVMValueRef value, int depth)
{
    if (LLVMIsAGlobalVariable(value) && LLVMIsGlobalConstant(value) && LLVMGetInitializer(value)) {
        LLVMValueRef text = LLVMGetInitializer(value);
        size_t length = 0;
        if (!LLVMIsAConstantDataArray(text) || !LLVMIsConstantString(text))
            return LLVMIsNull(text);
        const char *bytes = LLVMGetAsString(text, &length);
        return bytes[length - 1] == '\0';
    }
    if (depth == MAX_LITERAL_DEPTH || !lir_is_choice(value))
        return false;
    for (int i = LLVMIsASelectInst(value) ? 1 : 0; i < LLVMGetNumOperands(value); i++)
        if (!is_literal(LLVMGetOperand(value, (unsigned)i), depth + 1))
            return false;
    return true;
}

static PrintfArg describe_argument(const Emitter *e, LLVMValueRef value, uint32_t offset)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    LLVMTypeRef lane = is_vector ? LLVMGetElementType(type) : type;
    PrintfArg arg = {PRINTF_INTEGER, (uint32_t)LLVMABISizeOfType(e->data, lane),
                     is_vector ? LLVMGetVectorSize(type) : 1, offset};
    LLVMTypeKind kind = LLVMGetTypeKind(lane);
    if (kind == LLVMPointerTypeKind)
        arg.kind = is_literal(value, 0) ? PRINTF_STRING : PRINTF_POINTER;
    else if (kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind)
        arg.kind = PRINTF_FLOAT;
    return arg;
}

LLVMValueRef emit_printf(Emitter *e, const HwOp *op, LLVMValueRef call)
{
    PrintfCall *description = &e->layout->printf_calls[op->index];
    description->arg_count = LLVMGetNumArgOperands(call) - 1;
    description->args = ARENA_ARRAY(e->arena, PrintfArg, description->arg_count);
    uint32_t bytes = 0;
    for (unsigned i = 0; i < description->arg_count; i++) {
        LLVMValueRef value = LLVMGetOperand(call, i + 1);
        description->args[i] = describe_argument(e, value, bytes);
        bytes += (uint32_t)LLVMABISizeOfType(e->data, LLVMTypeOf(value));
    }
    LLVMValueRef values = LLVMBuildAlloca(e->entry, LLVMArrayType2(e->i8, bytes), "printed");
    for (unsigned i = 0; i < description->arg_count; i++)
        emit_store(e, LLVMGetOperand(call, i + 1), values, description->args[i].offset);

    LLVMValueRef format = LLVMGetOperand(call, 0);
    frames_record(e, emit_constant(e, e->layout->events->ops[op->index].slot),
                  EMIT_RUNTIME(e, RUNTIME_PRINTF, emit_constant(e, op->index),
                               is_literal(format, 0) ? format : emit_constant(e, 0), values));
    return LLVMConstNull(LLVMTypeOf(call));
}

LLVMValueRef emit_work_item_query(const Emitter *e, LLVMValueRef call)
{
    const struct {
        LLVMValueRef holder;
        uint64_t offset;
    } queries[BUILTIN_OPERATION_COUNT] = {
        [BUILTIN_GLOBAL_ID] = {e->worker, offsetof(Worker, global_id)},
        [BUILTIN_LOCAL_ID] = {e->worker, offsetof(Worker, local_id)},
        [BUILTIN_GROUP_ID] = {e->group, offsetof(WorkGroup, id)},
        [BUILTIN_GLOBAL_SIZE] = {e->run, offsetof(KernelRun, global_size)},
        [BUILTIN_LOCAL_SIZE] = {e->run, offsetof(KernelRun, local_size)},
        [BUILTIN_GROUP_COUNT] = {e->run, offsetof(KernelRun, group_count)},
        [BUILTIN_GLOBAL_OFFSET] = {e->run, offsetof(KernelRun, global_offset)},
        [BUILTIN_DIMENSION_COUNT] = {e->run, offsetof(KernelRun, dimensions)},
    };
    auto query = &queries[builtin_get_operation(call)];
    if (!query->holder)
        return NULL;
    LLVMValueRef last = emit_constant(e, sizeof(Dims) / sizeof(uint64_t) - 1);
    LLVMValueRef dimension = LLVMGetNumArgOperands(call)
                                 ? LLVMBuildZExt(e->code, LLVMGetOperand(call, 0), e->i64, "")
                                 : emit_constant(e, 0);
    dimension = LLVMBuildSelect(e->code, LLVMBuildICmp(e->code, LLVMIntULT, dimension, last, ""),
                                dimension, last, "");
    LLVMValueRef field = LLVMBuildGEP2(e->code, e->i64, query->holder, &dimension, 1, "");
    return LLVMBuildTrunc(e->code, emit_load(e, e->code, e->i64, field, query->offset),
                          LLVMTypeOf(call), "");
}
