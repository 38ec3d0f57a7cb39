/* Generates the code that checks an access, finds its host address and records its event. */
#include "exec/emit.h"

static bool is_buffer(const HwObject *object)
{
    return object->arg && object->space != SPACE_PRIVATE && object->space != SPACE_LOCAL;
}

static LLVMValueRef load_extent_field(const Emitter *e, const HwObject *object, uint64_t offset)
{
    uint64_t index = (uint64_t)(object->arg - e->layout->hw->signature->args);
    LLVMValueRef extents = emit_load(e, e->entry, e->pointer, e->run, offsetof(KernelRun, extents));
    return emit_load(e, e->entry, e->i64, extents, index * sizeof(MemoryExtent) + offset);
}

/* A struct that is passed by value may be changed, so each work-item gets a copy. */
static void copy_argument(const Emitter *e, const HwObject *object, LLVMValueRef base)
{
    uint64_t offset = e->layout->value_offsets[object->arg - e->layout->hw->signature->args];
    LLVMValueRef values = emit_load(e, e->entry, e->pointer, e->run, offsetof(KernelRun, values));
    LLVMBuildMemCpy(e->entry, LLVMBuildIntToPtr(e->entry, base, e->pointer, ""), 1,
                    emit_offset(e, e->entry, values, offset), 1, emit_constant(e, object->bytes));
}

static LLVMValueRef find_base(const Emitter *e, const HwObject *object, LLVMValueRef synthetic)
{
    LLVMValueRef offset = emit_constant(e, e->layout->object_offsets[object->index]);
    LLVMValueRef storage = NULL;
    if (object->space == SPACE_PRIVATE)
        storage = emit_load(e, e->entry, e->i64, e->worker, offsetof(Worker, storage));
    else if (object->space == SPACE_LOCAL)
        storage = emit_load(e, e->entry, e->i64, e->group, offsetof(WorkGroup, storage));
    if (object->arg && object->space != SPACE_PRIVATE)
        offset = load_extent_field(e, object, offsetof(MemoryExtent, base));
    else if (!storage)
        return synthetic; /* A constant table keeps its host address. */
    return storage ? LLVMBuildAdd(e->entry, storage, offset, "") : offset;
}

static void declare_object(Emitter *e, const HwObject *object)
{
    LLVMValueRef value = g_hash_table_lookup(e->clones, object->value);
    EmitObject *out = &e->objects[object->index];
    if (LLVMIsAGlobalVariable(value)) {
        out->synthetic = LLVMConstPtrToInt(value, e->i64);
    } else if (is_buffer(object)) {
        out->synthetic = load_extent_field(e, object, offsetof(MemoryExtent, synthetic));
        LLVMReplaceAllUsesWith(value,
                               LLVMBuildIntToPtr(e->entry, out->synthetic, LLVMTypeOf(value), ""));
    } else {
        out->synthetic = emit_constant(e, (object->index + UINT64_C(1)) << SYNTHETIC_SHIFT);
        LLVMReplaceAllUsesWith(value, LLVMConstIntToPtr(out->synthetic, LLVMTypeOf(value)));
    }
    bool is_pointer_argument = object->arg && object->space != SPACE_PRIVATE;
    out->base = find_base(e, object, out->synthetic);
    out->bytes = is_pointer_argument ? load_extent_field(e, object, offsetof(MemoryExtent, bytes))
                                     : emit_constant(e, object->bytes);
    out->event_base = is_buffer(object)
                          ? load_extent_field(e, object, offsetof(MemoryExtent, address))
                          : emit_constant(e, 1);
    if (object->arg && !is_pointer_argument)
        copy_argument(e, object, out->base);
    if (object->is_shifted) {
        out->origin = LLVMBuildAlloca(e->entry, e->i64, "origin");
        LLVMBuildStore(e->entry, emit_constant(e, 0), out->origin);
    }
}

void emit_object_declarations(Emitter *e)
{
    for (size_t i = 0; i < e->layout->hw->object_count; i++)
        declare_object(e, &e->layout->hw->objects[i]);
}

/* Returns the device buffer that contains `address`, or an empty one. The buffer need not be an
 * argument of this kernel: pointers also arrive through channels and memory. */
static EmitObject find_buffer(const Emitter *e, LLVMValueRef address)
{
    LLVMValueRef executor =
        emit_load(e, e->entry, e->pointer, e->run, offsetof(KernelRun, executor));
    LLVMValueRef buffers =
        emit_load(e, e->entry, e->pointer, executor, offsetof(Executor, buffers));
    uint64_t start =
        ((uint64_t)FIRST_BUFFER_RANGE << SYNTHETIC_SHIFT) - (UINT64_C(1) << (SYNTHETIC_SHIFT - 1));
    LLVMValueRef index =
        LLVMBuildLShr(e->code, LLVMBuildSub(e->code, address, emit_constant(e, start), ""),
                      emit_constant(e, SYNTHETIC_SHIFT), "");
    index = LLVMBuildFreeze(e->code, index, "");
    LLVMValueRef count =
        emit_load(e, e->code, LLVMInt32TypeInContext(e->context), buffers, offsetof(GArray, len));
    LLVMValueRef exists =
        LLVMBuildICmp(e->code, LLVMIntULT, index, LLVMBuildZExt(e->code, count, e->i64, ""), "");
    index = LLVMBuildSelect(e->code, exists, index, emit_constant(e, 0), "");
    LLVMValueRef extent = LLVMBuildGEP2(
        e->code, LLVMArrayType2(e->i8, sizeof(MemoryExtent)),
        emit_load(e, e->code, e->pointer, buffers, offsetof(GArray, data)), &index, 1, "");
    return (EmitObject){
        .synthetic = emit_load(e, e->code, e->i64, extent, offsetof(MemoryExtent, synthetic)),
        .base = emit_load(e, e->code, e->i64, extent, offsetof(MemoryExtent, base)),
        .bytes = emit_load(e, e->code, e->i64, extent, offsetof(MemoryExtent, bytes)),
        .event_base = emit_load(e, e->code, e->i64, extent, offsetof(MemoryExtent, address)),
    };
}

/* Selects at run time the object of a pointer whose root is unknown. */
static EmitObject choose_object(const Emitter *e, const HwOp *op, LLVMValueRef address,
                                LLVMValueRef *index)
{
    const HwKernel *hw = e->layout->hw;
    LLVMValueRef zero = emit_constant(e, 0);
    EmitObject chosen = op->space == SPACE_GLOBAL ? find_buffer(e, address)
                                                  : (EmitObject){zero, zero, zero, zero, NULL};
    *index = emit_constant(e, UINT64_MAX);
    FOR_EACH (object, hw->objects, hw->object_count) {
        if (object->space != op->space || object->is_shifted)
            continue;
        const EmitObject *candidate = &e->objects[object->index];
        LLVMValueRef offset = LLVMBuildSub(e->code, address, candidate->synthetic, "");
        LLVMValueRef range_bytes = candidate->bytes;
        /* A synthetic address slightly out of bounds still identifies its object. */
        if (is_buffer(object) || LLVMIsAConstantInt(candidate->synthetic)) {
            range_bytes = emit_constant(e, UINT64_C(1) << SYNTHETIC_SHIFT);
            offset = LLVMBuildAdd(e->code, offset,
                                  emit_constant(e, UINT64_C(1) << (SYNTHETIC_SHIFT - 1)), "");
        }
        LLVMValueRef is_match = LLVMBuildICmp(e->code, LLVMIntULT, offset, range_bytes, "");
        chosen.synthetic =
            LLVMBuildSelect(e->code, is_match, candidate->synthetic, chosen.synthetic, "");
        chosen.base = LLVMBuildSelect(e->code, is_match, candidate->base, chosen.base, "");
        chosen.bytes = LLVMBuildSelect(e->code, is_match, candidate->bytes, chosen.bytes, "");
        chosen.event_base =
            LLVMBuildSelect(e->code, is_match, candidate->event_base, chosen.event_base, "");
        *index = LLVMBuildSelect(e->code, is_match, emit_constant(e, object->index), *index, "");
    }
    return chosen;
}

static LLVMValueRef emit_window_base(const Emitter *e, const EmitObject *object)
{
    if (!object->origin)
        return object->base;
    return LLVMBuildAdd(e->code, object->base, LLVMBuildLoad2(e->code, e->i64, object->origin, ""),
                        "");
}

static LLVMValueRef emit_bounds_test(const Emitter *e, const HwOp *op, const EmitObject *object,
                                     LLVMValueRef offset)
{
    LLVMBuilderRef builder = op->object ? e->entry : e->code;
    LLVMValueRef rest = emit_constant(e, MAX(op->bytes, 1) - 1);
    LLVMValueRef end =
        LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntUGT, object->bytes, rest, ""),
                        LLVMBuildSub(builder, object->bytes, rest, ""), emit_constant(e, 0), "");
    return LLVMBuildICmp(e->code, LLVMIntUGE, offset, end, "");
}

/* Returns the host address. */
static LLVMValueRef check_bounds(const Emitter *e, const HwOp *op, const EmitObject *object,
                                 LLVMValueRef index, LLVMValueRef offset)
{
    LLVMBasicBlockRef after = emit_if(e, emit_bounds_test(e, op, object, offset));
    EMIT_RUNTIME(e, RUNTIME_OUT_OF_BOUNDS, emit_constant(e, op->index), index, offset);
    LLVMBuildRetVoid(e->code);
    LLVMPositionBuilderAtEnd(e->code, after);
    return LLVMBuildAdd(e->code, emit_window_base(e, object), offset, "");
}

/* Returns the address to read from. An out-of-bounds read is timed as a read at offset 0. */
static LLVMValueRef redirect_out_of_bounds_read(const Emitter *e, const HwOp *op,
                                                const EmitObject *object, LLVMValueRef *offset)
{
    LLVMValueRef window = emit_window_base(e, object),
                 is_outside = emit_bounds_test(e, op, object, *offset);
    LLVMValueRef host = LLVMBuildAlloca(e->entry, e->i64, "host_address");
    LLVMBuildStore(e->code, LLVMBuildAdd(e->code, window, *offset, ""), host);
    LLVMBasicBlockRef after = emit_if(e, is_outside);
    LLVMBuildStore(e->code,
                   EMIT_RUNTIME(e, RUNTIME_OUT_OF_BOUNDS_READ, emit_constant(e, op->index), window,
                                object->bytes, *offset),
                   host);
    emit_end_if(e, after);
    *offset = LLVMBuildSelect(e->code, is_outside, emit_constant(e, 0), *offset, "");
    return LLVMBuildLoad2(e->code, e->i64, host, "");
}

static void record_access(const Emitter *e, const OpEvent *event, LLVMValueRef address)
{
    LLVMValueRef slot =
        LLVMBuildAdd(e->code, emit_constant(e, event->slot),
                     LLVMBuildMul(e->code, e->lane, emit_constant(e, event->lane_slots), ""), "");
    LLVMValueRef before = LLVMBuildAdd(
        e->code, emit_constant(e, (uint64_t)event->offset_bytes),
        LLVMBuildMul(e->code, e->lane, emit_constant(e, (uint64_t)event->lane_stride_bytes), ""),
        "");
    frames_record(e, slot, LLVMBuildSub(e->code, address, before, ""));
}

/* Neither host memory nor a pointer that the user casts need have the declared alignment. */
static void clear_alignment(LLVMValueRef instruction, unsigned operand)
{
    if (LLVMIsACallInst(instruction))
        LLVMRemoveCallSiteEnumAttribute(instruction, operand + 1, lir_get_attribute_kind("align"));
    else
        LLVMSetAlignment(instruction, 1);
}

void emit_access(Emitter *e, const HwOp *op, LLVMValueRef instruction)
{
    LLVMValueRef pointer = LLVMGetOperand(instruction, op->pointer_operand);
    LLVMValueRef address = LLVMBuildPtrToInt(e->code, pointer, e->i64, "");
    LLVMValueRef index = op->object ? emit_constant(e, op->object->index) : NULL;
    EmitObject object =
        op->object ? e->objects[op->object->index] : choose_object(e, op, address, &index);
    /* Frozen, so that the check and the access agree even on an index that was never set. */
    LLVMValueRef offset =
        LLVMBuildFreeze(e->code, LLVMBuildSub(e->code, address, object.synthetic, ""), "");
    LLVMValueRef host = op->kind == HW_LOAD && e->layout->allow_out_of_bounds_reads
                            ? redirect_out_of_bounds_read(e, op, &object, &offset)
                            : check_bounds(e, op, &object, index, offset);
    emit_checker_access(e, op, instruction, host);

    const OpEvent *event = &e->layout->events->ops[op->index];
    emit_order_access(e, op, host);
    if (event->slot != NO_SLOT)
        record_access(e, event, LLVMBuildAdd(e->code, object.event_base, offset, ""));
    LLVMSetOperand(instruction, op->pointer_operand,
                   LLVMBuildIntToPtr(e->code, host, LLVMTypeOf(pointer), ""));
    clear_alignment(instruction, op->pointer_operand);
}

static void move_bytes(const Emitter *e, LLVMValueRef to, LLVMValueRef from, HwRange range)
{
    LLVMValueRef ends[] = {to, from};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        ends[i] = emit_offset(e, e->code, LLVMBuildIntToPtr(e->code, ends[i], e->pointer, ""),
                              range.start);
    LLVMBuildMemMove(e->code, ends[0], 1, ends[1], 1, emit_constant(e, range.bytes));
}

/* Moves the window instead of the data, and copies only the kept ranges. At the end of its storage
 * the window is copied back to the middle, at an amortised cost of one element per shift. */
void emit_shift(Emitter *e, const HwOp *op)
{
    const EmitObject *object = &e->objects[op->object->index];
    const HwShift *shift = &op->shift;
    uint64_t bytes = op->object->bytes;
    LLVMValueRef distance = emit_constant(e, (uint64_t)shift->distance_bytes);
    LLVMValueRef moved =
        LLVMBuildAdd(e->code, LLVMBuildLoad2(e->code, e->i64, object->origin, ""), distance, "");
    LLVMBasicBlockRef after =
        emit_if(e, LLVMBuildICmp(e->code, LLVMIntUGT, moved,
                                 emit_constant(e, (WINDOW_SPANS - 1) * bytes), ""));
    LLVMValueRef old = emit_window_base(e, object);
    LLVMBuildStore(e->code, emit_constant(e, bytes), object->origin);
    move_bytes(e, emit_window_base(e, object), old, (HwRange){0, bytes});
    emit_end_if(e, after);

    LLVMValueRef from = emit_window_base(e, object), to = LLVMBuildAdd(e->code, from, distance, "");
    for (size_t i = 0; i < shift->kept_count; i++)
        move_bytes(e, to, from,
                   shift->kept[shift->distance_bytes > 0 ? shift->kept_count - 1 - i : i]);
    LLVMBuildStore(e->code, LLVMBuildSub(e->code, to, object->base, ""), object->origin);
}
