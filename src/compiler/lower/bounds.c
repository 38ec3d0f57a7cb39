/* Keeps out-of-bounds accesses of kernels from being folded away. exec checks each access that is
 * left after lowering, but SROA deletes one at a constant offset outside its array, and
 * instsimplify makes poison of a lane outside a vector. */
#include "compiler/lower/checks.h"

/* A pointer operand of a load, store, copy or fill, at a constant offset from `base`. */
typedef struct {
    LLVMValueRef base;
    int64_t offset_bytes;
    uint64_t bytes;
} ConstantAccess;

/* Returns the size of an alloca or an on-chip global variable; 0 for any other value. */
static uint64_t get_storage_bytes(const Lowering *lowering, LLVMValueRef base)
{
    return LLVMIsAAllocaInst(base) || LLVMIsAGlobalVariable(base)
               ? LLVMABISizeOfType(lowering->layout, lir_get_storage_type(base))
               : 0;
}

static bool is_out_of_bounds(const Lowering *lowering, ConstantAccess extent)
{
    uint64_t size = get_storage_bytes(lowering, extent.base);
    return size > 0 && (extent.bytes > size || (uint64_t)extent.offset_bytes > size - extent.bytes);
}

static ConstantAccess resolve_extent(const Lowering *lowering, ConstantAccess extent)
{
    int64_t offset_bytes;
    extent.base = lir_strip_offsets(lowering->layout, extent.base, &offset_bytes);
    extent.offset_bytes = (int64_t)((uint64_t)extent.offset_bytes + (uint64_t)offset_bytes);
    return extent;
}

static void keep_alloca(Lowering *lowering, LLVMValueRef base)
{
    if (!LLVMIsAAllocaInst(base))
        return;
    LLVMValueRef next = LLVMGetNextInstruction(base);
    if (!lir_is_call_of(next, MARK_ESCAPE) || LLVMGetOperand(next, 0) != base)
        markers_keep_pointer(lowering, base, next);
}

void bounds_build_failure(Lowering *lowering, Kernel *kernel, LLVMBuilderRef builder,
                          const BoundsViolation *violation)
{
    HwCheck check =
        checks_describe_access(lowering, markers_get_variable(lowering, kernel, violation->root),
                               violation->instruction, violation->is_write);
    check.reads_zero = !violation->is_write;
    checks_build_transparent(lowering, builder, check,
                             make_i64(lowering, (uint64_t)violation->offset_bytes), 0);
}

/* A load or store that is wholly outside an alloca becomes a check, so that the array can still
 * become SSA values. Any other access becomes volatile, for exec to check. */
static void preserve_violation(Lowering *lowering, Kernel *kernel, LLVMValueRef access,
                               ConstantAccess extent)
{
    bool overlaps = extent.offset_bytes > -(int64_t)extent.bytes &&
                    extent.offset_bytes < (int64_t)get_storage_bytes(lowering, extent.base);
    if (LLVMIsAAllocaInst(extent.base) && !overlaps && !LLVMIsAMemIntrinsic(access)) {
        g_autoptr(LirBuilder) builder = lir_create_builder(access);
        bool is_write = LLVMIsAStoreInst(access) != NULL;
        bounds_build_failure(
            lowering, kernel, builder,
            &(BoundsViolation){access, extent.base, extent.offset_bytes, is_write});
        lir_replace(access, is_write ? NULL : LLVMConstNull(LLVMTypeOf(access)));
        return;
    }
    keep_alloca(lowering, extent.base);
    if (LLVMIsAMemIntrinsic(access))
        LLVMSetOperand(access, 3, LLVMConstAllOnes(LLVMTypeOf(LLVMGetOperand(access, 3))));
    else
        LLVMSetVolatile(access, true);
}

/* SROA splits `*(c ? &a[0] : &a[9])` into an access for each alternative. */
static void check_chosen_pointer(Lowering *lowering, ConstantAccess extent)
{
    LLVMValueRef choice = extent.base;
    for (int i = LLVMIsASelectInst(choice) ? 1 : 0; i < LLVMGetNumOperands(choice); i++) {
        extent.base = LLVMGetOperand(choice, (unsigned)i);
        ConstantAccess alternative = resolve_extent(lowering, extent);
        if (is_out_of_bounds(lowering, alternative))
            keep_alloca(lowering, alternative.base);
    }
}

/* SROA does the same with `a[c ? 0 : 9]`. */
static void check_chosen_index(Lowering *lowering, ConstantAccess extent)
{
    g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(LirIndex));
    lir_decode_gep(lowering->layout, extent.base, indices);
    const LirIndex *variable = NULL;
    uint64_t offset_bytes = (uint64_t)extent.offset_bytes;
    FOR_EACH (entry, (LirIndex *)indices->data, indices->len) {
        if (entry->index && (variable || !lir_is_choice(entry->index)))
            return;
        variable = entry->index ? entry : variable;
        offset_bytes += (uint64_t)entry->offset_bytes;
    }
    extent.base = LLVMGetOperand(extent.base, 0);
    if (!variable)
        return;
    LLVMValueRef choice = variable->index, exceeded = NULL;
    for (int i = LLVMIsASelectInst(choice) ? 1 : 0; i < LLVMGetNumOperands(choice); i++) {
        int64_t index;
        if (!lir_get_constant(LLVMGetOperand(choice, (unsigned)i), &index))
            return;
        extent.offset_bytes =
            (int64_t)(offset_bytes + (uint64_t)index * (uint64_t)variable->stride_bytes);
        ConstantAccess alternative = resolve_extent(lowering, extent);
        exceeded = is_out_of_bounds(lowering, alternative) ? alternative.base : exceeded;
    }
    if (exceeded)
        keep_alloca(lowering, exceeded);
}

/* Returns false unless that operand is the pointer of a plain access to on-chip memory. */
static bool find_extent(const Lowering *lowering, LLVMValueRef access, unsigned operand,
                        ConstantAccess *extent)
{
    LLVMValueRef pointer = LLVMGetOperand(access, operand);
    if (!lir_is_pointer(pointer) || lir_get_space(pointer) == SPACE_GLOBAL)
        return false;
    *extent = resolve_extent(
        lowering,
        (ConstantAccess){pointer, 0, lir_get_access_bytes(lowering->layout, access, operand)});
    return extent->bytes > 0;
}

static void check_access(Lowering *lowering, Kernel *kernel, LLVMValueRef access)
{
    unsigned operand_count = LLVMIsALoadInst(access) ? 1 : 2;
    for (unsigned operand = 0; operand < operand_count; operand++) {
        ConstantAccess extent;
        if (!find_extent(lowering, access, operand, &extent))
            continue;
        if (is_out_of_bounds(lowering, extent)) {
            preserve_violation(lowering, kernel, access, extent);
            return;
        }
        if (lir_is_choice(extent.base))
            check_chosen_pointer(lowering, extent);
        else if (LLVMIsAGetElementPtrInst(extent.base) &&
                 lir_get_space(extent.base) == SPACE_PRIVATE)
            check_chosen_index(lowering, extent);
    }
}

void bounds_check_accesses(Lowering *lowering, Kernel *kernel)
{
    LIR_EACH (inst, kernel->hw->function)
        if (LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst) || LLVMIsAMemIntrinsic(inst))
            check_access(lowering, kernel, inst);
}

void bounds_warn_of_accesses(Lowering *lowering, const Kernel *kernel)
{
    const HwKernel *hw = kernel->hw;
    FOR_EACH (op, hw->ops, hw->op_count) {
        if (!op->is_volatile || !op->object || op->object->arg)
            continue;
        ConstantAccess extent = {LLVMGetOperand(op->instruction, op->pointer_operand), 0,
                                 op->bytes};
        if (is_out_of_bounds(lowering, resolve_extent(lowering, extent)))
            checks_warn_of_index(
                lowering, &(HwCheck){.kind = op->kind == HW_LOAD ? HW_CHECK_READ : HW_CHECK_WRITE,
                                     .location = op->location,
                                     .name = op->object->name});
    }
}

/* Returns the name of the variable from which `vector` was loaded, or "vector". */
static const char *find_vector_name(const Lowering *lowering, LLVMValueRef vector)
{
    while (LLVMIsALoadInst(vector) || LLVMIsAShuffleVectorInst(vector) ||
           lir_get_opcode(vector) == LLVMGetElementPtr)
        vector = LLVMGetOperand(vector, 0);
    const FrontendVariable *source = frontend_find_variable(lowering->front, vector);
    return source ? source->name : "vector";
}

static void check_lane(Lowering *lowering, LLVMValueRef access)
{
    bool is_write = LLVMIsAInsertElementInst(access) != NULL;
    LLVMValueRef vector = LLVMGetOperand(access, 0), lane = LLVMGetOperand(access, 1 + is_write);
    uint64_t lane_count = LLVMGetVectorSize(LLVMTypeOf(vector));
    int64_t constant;
    if (lir_get_constant(lane, &constant) && (uint64_t)constant < lane_count)
        return;
    Variable lanes = {
        .name = find_vector_name(lowering, vector), .bytes = lane_count, .element_bytes = 1};
    g_autoptr(LirBuilder) builder = lir_create_builder(access);
    LLVMValueRef index = LLVMBuildIntCast2(builder, lane, LLVMInt64TypeInContext(lowering->context),
                                           lir_get_int_bits(lane) > 1, "");
    checks_build_transparent(lowering, builder,
                             checks_describe_access(lowering, &lanes, access, is_write), index,
                             lane_count);
}

void bounds_check_lanes(Lowering *lowering)
{
    LIR_EACH_FUNCTION (function, lowering->module)
        LIR_EACH (inst, function)
            if (LLVMIsAExtractElementInst(inst) || LLVMIsAInsertElementInst(inst))
                check_lane(lowering, inst);
}
