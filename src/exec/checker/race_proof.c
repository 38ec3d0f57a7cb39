/* Proves at launch that no two work-items access the same byte of an alias set, which then needs no
 * shadow. The scalar arguments and sizes are known by then, so `y * width + x` is linear. */
#include <math.h>
#include <stdlib.h>

#include "exec/checker/state.h"

constexpr int FIRST_GROUP_ID = 3;
constexpr int ID_COUNT = 6; /* The three local ids, and then the three group ids. */
constexpr int MAX_VISITED_VALUES = 256;

/* No buffer has larger offsets or strides, and a double represents smaller ones exactly. */
static const double MAX_OFFSET_BYTES = 0x1p48;

/* A value is congruent to constant + the sum of coefficient * id, modulo 2^(its width). */
typedef struct {
    uint64_t constant, coefficients[ID_COUNT];
} LinearForm;

typedef struct {
    const KernelRun *run;
    const HwKernel *hw;
    double id_counts[ID_COUNT];
    uint32_t visited_count;
} IndexEvaluator;

static bool evaluate_value(IndexEvaluator *evaluator, LLVMValueRef value, LinearForm *form);

static void add_scaled(LinearForm *sum, const LinearForm *term, uint64_t factor)
{
    sum->constant += term->constant * factor;
    for (int i = 0; i < ID_COUNT; i++)
        sum->coefficients[i] += term->coefficients[i] * factor;
}

static bool is_constant(const LinearForm *form)
{
    static const uint64_t zeros[ID_COUNT];
    return memcmp(form->coefficients, zeros, sizeof zeros) == 0;
}

/* Evaluates the value extended to 64 bits, which needs that it cannot wrap in its own width. */
static bool evaluate_extended(IndexEvaluator *evaluator, LLVMValueRef value, bool is_signed,
                              LinearForm *form)
{
    int bits = (int)lir_get_int_bits(value);
    if (!bits || !evaluate_value(evaluator, value, form))
        return false;
    double low = (double)(int64_t)form->constant, high = low;
    for (int i = 0; i < ID_COUNT; i++) {
        double span = (double)(int64_t)form->coefficients[i] * (evaluator->id_counts[i] - 1);
        *(span < 0 ? &low : &high) += span;
    }
    double limit = MIN(ldexp(1, bits - is_signed), MAX_OFFSET_BYTES);
    return bits == 64 || (low >= (is_signed ? -limit : 0) && high < limit);
}

static bool evaluate_query(const KernelRun *run, LLVMValueRef call, LinearForm *form)
{
    BuiltinOperation operation = builtin_get_operation(call);
    const uint64_t *geometry = run_get_geometry(run, operation);
    int64_t d = 0;
    if (LLVMGetNumArgOperands(call) != 1 || !lir_get_constant(LLVMGetOperand(call, 0), &d) ||
        d < 0 || d >= FIRST_GROUP_ID)
        return false;
    if (geometry) {
        form->constant = geometry[d];
    } else if (operation == BUILTIN_GLOBAL_ID) {
        form->constant = run->global_offset[d];
        form->coefficients[d] = 1;
        form->coefficients[FIRST_GROUP_ID + d] = run->local_size[d];
    } else if (operation == BUILTIN_LOCAL_ID || operation == BUILTIN_GROUP_ID) {
        form->coefficients[operation == BUILTIN_GROUP_ID ? FIRST_GROUP_ID + d : d] = 1;
    } else {
        return false;
    }
    return true;
}

static bool evaluate_address(IndexEvaluator *evaluator, LLVMValueRef gep, LinearForm *form)
{
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(LirIndex));
    lir_decode_gep(LLVMGetModuleDataLayout(LLVMGetGlobalParent(evaluator->hw->function)), gep,
                   indices);
    if (!evaluate_value(evaluator, LLVMGetOperand(gep, 0), form))
        return false;
    FOR_EACH (step, (const LirIndex *)indices->data, indices->len) {
        LinearForm index = {0};
        if (step->index && !evaluate_extended(evaluator, step->index, true, &index))
            return false;
        form->constant += (uint64_t)step->offset_bytes;
        add_scaled(form, &index, (uint64_t)step->stride_bytes);
    }
    return true;
}

static bool evaluate_binary(IndexEvaluator *evaluator, LLVMValueRef value, LinearForm *form)
{
    LinearForm left, right;
    if (!evaluate_value(evaluator, LLVMGetOperand(value, 0), &left) ||
        !evaluate_value(evaluator, LLVMGetOperand(value, 1), &right))
        return false;
    LLVMOpcode opcode = lir_get_opcode(value);
    if (opcode == LLVMAdd || opcode == LLVMSub) {
        *form = left;
        add_scaled(form, &right, opcode == LLVMAdd ? 1 : UINT64_MAX);
    } else if (opcode == LLVMMul && is_constant(&left)) {
        add_scaled(form, &right, left.constant);
    } else if (is_constant(&right) &&
               (opcode == LLVMMul || right.constant < lir_get_int_bits(value))) {
        add_scaled(form, &left, opcode == LLVMMul ? right.constant : UINT64_C(1) << right.constant);
    } else {
        return false;
    }
    return true;
}

/* A pointer evaluates to its offset in its object. False if the value is not linear in the ids. */
static bool evaluate_value(IndexEvaluator *evaluator, LLVMValueRef value, LinearForm *form)
{
    *form = (LinearForm){0};
    int64_t number = 0;
    if (++evaluator->visited_count > MAX_VISITED_VALUES)
        return false;
    if (LLVMIsAGlobalVariable(value) || lir_get_constant(value, &number) ||
        run_get_integer_argument(evaluator->run, value, &number)) {
        form->constant = (uint64_t)number;
        return true;
    }
    if (LLVMIsAArgument(value))
        return lir_is_pointer(value); /* The start of the access's object. */
    switch (lir_get_opcode(value)) {
    case LLVMCall:
        return evaluate_query(evaluator->run, value, form);
    case LLVMGetElementPtr:
        return evaluate_address(evaluator, value, form);
    case LLVMTrunc:
        return evaluate_value(evaluator, LLVMGetOperand(value, 0), form);
    case LLVMSExt:
    case LLVMZExt:
        return evaluate_extended(evaluator, LLVMGetOperand(value, 0),
                                 lir_get_opcode(value) == LLVMSExt, form);
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
        return evaluate_binary(evaluator, value, form);
    default:
        return false;
    }
}

/* `count` positions that lie `stride_bytes` apart. */
typedef struct {
    double stride_bytes, count;
} GridAxis;

/* The accesses of a set, which differ only in their constant offsets. */
typedef struct {
    const HwOp *first;
    LinearForm form;                      /* The address of `first`. */
    double min_offset, max_offset, bytes; /* Relative to `first`; and the widest access. */
    double offset_stride;                 /* The greatest common divisor of those offsets. */
} Footprint;

static int compare_strides(const void *a, const void *b)
{
    double first = ((const GridAxis *)a)->stride_bytes,
           second = ((const GridAxis *)b)->stride_bytes;
    return (first > second) - (first < second);
}

/* Whether ranges of `bytes` at all points of the grid are disjoint: each axis must step over all
 * that the smaller ones span. `offsets` is an axis beside those of the ids. */
static bool is_injective(const IndexEvaluator *evaluator, const Footprint *footprint,
                         GridAxis offsets, double bytes)
{
    GridAxis axes[ID_COUNT + 1] = {offsets};
    size_t axis_count = 1 + (footprint->first->space == SPACE_LOCAL ? FIRST_GROUP_ID : ID_COUNT);
    for (size_t i = 1; i < axis_count; i++)
        axes[i] = (GridAxis){fabs((double)(int64_t)footprint->form.coefficients[i - 1]),
                             evaluator->id_counts[i - 1]};
    qsort(axes, axis_count, sizeof *axes, compare_strides);
    for (size_t i = 0; i < axis_count; i++) {
        if (axes[i].count > 1 && axes[i].stride_bytes < bytes)
            return false;
        bytes += axes[i].stride_bytes * (axes[i].count - 1);
    }
    return bytes < MAX_OFFSET_BYTES;
}

static bool add_access(IndexEvaluator *evaluator, Footprint *footprint, const HwOp *op)
{
    LinearForm form;
    evaluator->visited_count = 0;
    if (!op->object ||
        !evaluate_value(evaluator, LLVMGetOperand(op->instruction, op->pointer_operand), &form))
        return false;
    if (!footprint->first)
        *footprint = (Footprint){.first = op, .form = form};
    add_scaled(&form, &footprint->form, UINT64_MAX);
    double offset = (double)(int64_t)form.constant;
    footprint->min_offset = MIN(footprint->min_offset, offset);
    footprint->max_offset = MAX(footprint->max_offset, offset);
    footprint->bytes = MAX(footprint->bytes, (double)op->bytes);
    for (double rest = fabs(offset); rest > 0;) {
        double remainder = fmod(footprint->offset_stride, rest);
        footprint->offset_stride = rest;
        rest = remainder;
    }
    return op->object == footprint->first->object && is_constant(&form);
}

bool race_prove_disjoint(const DependenceChecker *checker, const AliasSet *set)
{
    IndexEvaluator evaluator = {.run = checker->run, .hw = checker->hw};
    for (int d = 0; d < FIRST_GROUP_ID; d++) {
        evaluator.id_counts[d] = (double)checker->run->local_size[d];
        evaluator.id_counts[FIRST_GROUP_ID + d] = (double)checker->run->group_count[d];
    }
    Footprint footprint = {0};
    for (size_t i = 0; i < checker->hw->op_count; i++)
        if (checker->accesses[i].set == set &&
            !add_access(&evaluator, &footprint, &checker->hw->ops[i]))
            return false;
    if (!footprint.first)
        return true;
    /* A work-item's accesses lie either side by side, or interleaved with those of others. */
    double span = footprint.max_offset - footprint.min_offset;
    GridAxis interleaved = {footprint.offset_stride, span / MAX(footprint.offset_stride, 1) + 1};
    return is_injective(&evaluator, &footprint, (GridAxis){0, 1}, span + footprint.bytes) ||
           is_injective(&evaluator, &footprint, interleaved, footprint.bytes);
}
