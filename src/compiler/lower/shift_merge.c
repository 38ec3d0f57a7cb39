/* Merges the shifts of an array's rows or columns. The simulation cost of a shift is proportional
 * to the bytes that it keeps, so one shift per row would cost more than moving every element.
 *
 * A later shift is hoisted into an earlier one of its block, and the accesses between them are
 * rewritten: a load of bytes that the later shift overwrites is hoisted too, and a store to its
 * source bytes is forwarded explicitly. */
#include "compiler/lower/shift.h"

typedef struct {
    LLVMValueRef instruction;
    int64_t start, bytes;
    bool writes;
    bool is_hoisted; /* The load now precedes the pending shift. */
} ShiftAccess;

/* An array's latest shift, and the accesses to the array since. */
typedef struct {
    LLVMValueRef call;
    GArray *accesses;
} PendingShift;

/* The first range that ends after `start`, or NULL. */
static const HwRange *find_range_after(const Shift *shift, int64_t start)
{
    const HwRange *ranges = &g_array_index(shift->moved, HwRange, 0);
    guint low = 0, high = shift->moved->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if ((int64_t)(ranges[middle].start + ranges[middle].bytes) > start)
            high = middle;
        else
            low = middle + 1;
    }
    return low < shift->moved->len ? &ranges[low] : NULL;
}

static bool writes_any(const Shift *shift, int64_t start, int64_t bytes)
{
    const HwRange *range = find_range_after(shift, start);
    return range && (int64_t)range->start < start + bytes;
}

static bool writes_all(const Shift *shift, int64_t start, int64_t bytes)
{
    const HwRange *range = find_range_after(shift, start);
    return range && (int64_t)range->start <= start &&
           start + bytes <= (int64_t)(range->start + range->bytes);
}

static bool are_independent(const Shift *first, const Shift *second)
{
    FOR_EACH (range, (HwRange *)second->moved->data, second->moved->len) {
        int64_t start = (int64_t)range->start, bytes = (int64_t)range->bytes;
        if (writes_any(first, start, bytes) ||
            writes_any(first, start + second->distance_bytes, bytes))
            return false;
    }
    return first->distance_bytes == second->distance_bytes;
}

static bool can_hoist_load(const GArray *accesses, guint index, const Shift *first)
{
    const ShiftAccess *load = &g_array_index(accesses, ShiftAccess, index);
    for (guint i = 0; i < index; i++) {
        const ShiftAccess *other = &g_array_index(accesses, ShiftAccess, i);
        if (other->writes && other->start < load->start + load->bytes &&
            load->start < other->start + other->bytes)
            return false;
    }
    return LLVMIsALoadInst(load->instruction) && !writes_any(first, load->start, load->bytes);
}

static bool writes_shift_source(const ShiftAccess *access, const Shift *shift)
{
    return access->writes &&
           writes_any(shift, access->start - shift->distance_bytes, access->bytes);
}

static bool can_rewrite_accesses(const GArray *accesses, const Shift *first, const Shift *second)
{
    for (guint i = 0; i < accesses->len; i++) {
        const ShiftAccess *access = &g_array_index(accesses, ShiftAccess, i);
        if (!access->is_hoisted && writes_any(second, access->start, access->bytes) &&
            (access->writes || !can_hoist_load(accesses, i, first)))
            return false;
        if (writes_shift_source(access, second) &&
            !writes_all(second, access->start - second->distance_bytes, access->bytes))
            return false;
    }
    return true;
}

static void hoist_load(ShiftAccess *load, LLVMValueRef first_call)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(load->instruction);
    LLVMPositionBuilderBefore(builder, first_call);
    LLVMValueRef pointer = lir_build_offset(builder, LLVMGetOperand(first_call, 0), load->start);
    LLVMValueRef hoisted = LLVMBuildLoad2(builder, LLVMTypeOf(load->instruction), pointer, "");
    LLVMSetAlignment(hoisted, LLVMGetAlignment(load->instruction));
    LLVMReplaceAllUsesWith(load->instruction, hoisted);
    load->is_hoisted = true;
}

/* Applies the shift of `call` to the bytes of one store, at the position of `call`. */
static void forward_store(const Lowering *lowering, GArray *accesses, ShiftAccess store,
                          LLVMValueRef call, int64_t distance_bytes)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(call);
    ShiftAccess moved = {NULL, store.start - distance_bytes, store.bytes, true, false};
    LLVMValueRef from = lir_build_offset(builder, LLVMGetOperand(call, 0), store.start);
    LLVMValueRef to = lir_build_offset(builder, LLVMGetOperand(call, 0), moved.start);
    ShiftAccess read = {NULL, store.start, store.bytes, false, false};
    if (LLVMIsAStoreInst(store.instruction)) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(store.instruction, 0));
        read.instruction = LLVMBuildLoad2(builder, type, from, "");
        moved.instruction = LLVMBuildStore(builder, read.instruction, to);
        LLVMSetAlignment(read.instruction, 1);
        LLVMSetAlignment(moved.instruction, 1);
    } else {
        read.instruction = moved.instruction =
            LLVMBuildMemCpy(builder, to, 1, from, 1, make_i64(lowering, (uint64_t)store.bytes));
    }
    g_array_append_val(accesses, read);
    g_array_append_val(accesses, moved);
}

static Shift *merge_ranges(Arena *arena, const Shift *a, const Shift *b)
{
    Shift *merged = ARENA_NEW(arena, Shift);
    *merged = (Shift){a->distance_bytes, lir_new_array(arena, sizeof(HwRange))};
    const HwRange *x = &g_array_index(a->moved, HwRange, 0), *x_end = x + a->moved->len;
    const HwRange *y = &g_array_index(b->moved, HwRange, 0), *y_end = y + b->moved->len;
    HwRange *last = NULL;
    while (x < x_end || y < y_end) {
        HwRange next = y == y_end || (x < x_end && x->start < y->start) ? *x++ : *y++;
        if (last && last->start + last->bytes == next.start) {
            last->bytes += next.bytes;
            continue;
        }
        g_array_append_val(merged->moved, next);
        last = &g_array_index(merged->moved, HwRange, merged->moved->len - 1);
    }
    return merged;
}

static bool try_merge(Lowering *lowering, Kernel *kernel, PendingShift *pending, LLVMValueRef call)
{
    const Shift *first = g_ptr_array_index(kernel->shifts, get_u32_operand(pending->call, 1));
    const Shift *second = g_ptr_array_index(kernel->shifts, get_u32_operand(call, 1));
    if (LLVMGetInstructionParent(pending->call) != LLVMGetInstructionParent(call) ||
        !are_independent(first, second) || !can_rewrite_accesses(pending->accesses, first, second))
        return false;
    for (guint i = 0, count = pending->accesses->len; i < count; i++) {
        ShiftAccess *access = &g_array_index(pending->accesses, ShiftAccess, i);
        if (!access->is_hoisted && writes_any(second, access->start, access->bytes))
            hoist_load(access, pending->call);
        else if (writes_shift_source(access, second))
            forward_store(lowering, pending->accesses, *access, call, second->distance_bytes);
    }
    LLVMSetOperand(pending->call, 1, make_i32(lowering, kernel->shifts->len));
    g_ptr_array_add(kernel->shifts, merge_ranges(lowering->scratch, first, second));
    LLVMInstructionEraseFromParent(call);
    return true;
}

static void record_access(const Lowering *lowering, PendingShift *pending, LLVMValueRef inst,
                          unsigned operand)
{
    ShiftAccess access = {.instruction = inst};
    LLVMValueRef base =
        lir_strip_offsets(lowering->layout, LLVMGetOperand(inst, operand), &access.start);
    access.bytes = (int64_t)lir_get_access_bytes(lowering->layout, inst, operand);
    access.writes = LLVMIsAStoreInst(inst) || (LLVMIsAMemIntrinsic(inst) && operand == 0);
    if (access.bytes > 0 && base == LLVMGetOperand(pending->call, 0) && access.start >= 0 &&
        access.start <= UINT32_MAX)
        g_array_append_val(pending->accesses, access);
    else
        pending->call = NULL;
}

void shift_merge(Lowering *lowering, Kernel *kernel)
{
    if (kernel->shifts->len < 2)
        return;
    g_autoptr(Arena) arena = arena_new();
    const Roots *roots = roots_new(arena, cfg_new(arena, kernel->hw->function));
    GHashTable *pendings = lir_new_table(arena);
    LIR_EACH (inst, kernel->hw->function) {
        if (lir_is_call_of(inst, MARK_SHIFT)) {
            PendingShift *pending = g_hash_table_lookup(pendings, LLVMGetOperand(inst, 0));
            if (pending && pending->call && try_merge(lowering, kernel, pending, inst))
                continue;
            pending = ARENA_NEW(arena, PendingShift);
            *pending = (PendingShift){inst, lir_new_array(arena, sizeof(ShiftAccess))};
            g_hash_table_insert(pendings, LLVMGetOperand(inst, 0), pending);
        } else if (!LLVMIsAGetElementPtrInst(inst)) {
            for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(inst); i++) {
                LLVMValueRef operand = LLVMGetOperand(inst, i);
                LLVMValueRef root = lir_is_pointer(operand) ? roots_find(roots, operand) : NULL;
                PendingShift *pending = g_hash_table_lookup(pendings, root);
                if (pending && pending->call)
                    record_access(lowering, pending, inst, i);
            }
        }
    }
}
