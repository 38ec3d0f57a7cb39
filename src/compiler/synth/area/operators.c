/* Counts the arithmetic and logic of a kernel. */
#include "compiler/synth/area/resource_count.h"
#include "compiler/synth/decomposition.h"

typedef struct {
    ResourceCounter resources; /* `copies` includes the cell's lanes and elements. */
    const Circuit *circuit;
    const Signal *signals;
    uint32_t *idle_adders; /* By cell: unused adders in the DSP blocks that feed it. */
    Cell *cell;
    uint32_t bits;
} OperatorContext;

static uint32_t get_operand_bits(const OperatorContext *context, unsigned index)
{
    return signals_get_known_bits(context->circuit, context->signals,
                                  LLVMGetOperand(context->cell->value, index));
}

static void count_multiplier(ResourceCounter resources, uint32_t a_bits, uint32_t b_bits)
{
    uint32_t wider = MAX(a_bits, b_bits);
    if (wider <= 18)
        resources_add_part(resources, PART_MULTIPLY_18, 1);
    else if (wider <= 27 || (wider <= 36 && MIN(a_bits, b_bits) <= 18))
        resources_add_part(resources, PART_MULTIPLY_27, 1);
    else if (wider <= 36)
        resources_add_part(resources, PART_MULTIPLY_32, 1);
    else
        resources_add_part(resources, PART_MULTIPLY_64,
                           (double)MAX(a_bits, 32) * MAX(b_bits, 32) / (64 * 64));
}

static void count_scaling(const OperatorContext *context, uint32_t bits, uint64_t factor)
{
    uint32_t ones = (uint32_t)__builtin_popcountll(factor);
    if (ones <= 1)
        return;
    if (ones > cell_apply_rule(context->circuit, context->cell, RULE_SPARSE_MULTIPLY_TERMS))
        count_multiplier(context->resources, bits, g_bit_storage(factor));
    else
        resources_add_part(context->resources, PART_SPARSE_PRODUCT, 1);
}

static void count_product(const OperatorContext *context)
{
    uint32_t kept_bits = context->bits + context->cell->zero_bits;
    uint32_t a_bits = MIN(get_operand_bits(context, 0), kept_bits);
    uint32_t b_bits = MIN(get_operand_bits(context, 1), kept_bits);
    int64_t factor = 0;
    if (value_get_constant_operand(context->cell->value, 1, &factor))
        count_scaling(context, a_bits, get_magnitude(factor));
    else if (value_get_constant_operand(context->cell->value, 0, &factor))
        count_scaling(context, b_bits, get_magnitude(factor));
    else
        count_multiplier(context->resources, a_bits, b_bits);
}

static void count_division(const OperatorContext *context, LLVMOpcode opcode)
{
    uint32_t bits = get_operand_bits(context, 0);
    int64_t divisor = 0;
    if (!value_get_constant_operand(context->cell->value, 1, &divisor)) {
        resources_add_part(context->resources, PART_DIVIDE_32,
                           (double)bits * get_operand_bits(context, 1) / (32 * 32));
        return;
    }
    resources_add_part(context->resources, PART_ADDER_BIT, bits);
    if (get_magnitude(divisor) == round_up_to_power_of_two(get_magnitude(divisor)))
        return;
    count_multiplier(context->resources, bits, bits); /* By the reciprocal. */
    if (opcode == LLVMSRem || opcode == LLVMURem)
        count_scaling(context, bits, get_magnitude(divisor));
}

/* An index is scaled by its row's size, and added to the rest. */
static void count_address(const OperatorContext *context)
{
    LLVMValueRef value = context->cell->value;
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(LirIndex));
    lir_decode_gep(context->circuit->layout, value, indices);
    uint32_t terms =
        !LLVMIsConstant(LLVMGetOperand(value, 0)) && !LLVMIsAAllocaInst(LLVMGetOperand(value, 0));
    for (guint i = 0; i < indices->len; i++) {
        LirIndex entry = g_array_index(indices, LirIndex, i);
        terms += entry.index || entry.offset_bytes;
        if (entry.index)
            count_scaling(context, MIN(get_operand_bits(context, i + 1), context->bits),
                          (uint64_t)entry.stride_bytes);
    }
    resources_add_part(context->resources, PART_ADDER_BIT, (MAX(terms, 1) - 1.0) * context->bits);
}

static bool has_hard_float(const OperatorContext *context)
{
    return context->resources.family->hard_float && !cell_is_double(context->cell);
}

static void count_float(const OperatorContext *context, FloatOperator kind, double count)
{
    resources_add_part(context->resources,
                       float_operator_costs[kind].part + cell_is_double(context->cell), count);
}

/* The DSP block of a hard floating-point product has an adder, which a following sum can use. */
static void count_float_operator(const OperatorContext *context, FloatOperator kind)
{
    const Cell *cell = context->cell, *cells = context->circuit->cells;
    uint32_t idle_count = 0;
    for (const Edge *edge = cell->inputs; edge && kind == FLOAT_ADD; edge = edge->next)
        if (edge->from->kind == CELL_PRODUCT || value_has_one_use(edge->from->value))
            idle_count += context->idle_adders[edge->from - cells];
    context->idle_adders[cell - cells] =
        idle_count ? idle_count - 1 : kind == FLOAT_MULTIPLY && has_hard_float(context);
    count_float(context, kind, idle_count == 0);
}

static void count_builtin(OperatorContext context, const BuiltinDecomposition *decomposition)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(context.cell->value, 0));
    uint32_t elements = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
    context.resources.copies /= context.signals[context.cell - context.circuit->cells].elements;
    for (FloatOperator kind = FLOAT_SHARED_SQRT; kind < FLOAT_OPERATOR_COUNT; kind++) {
        uint32_t count = decomposition->operators[kind].count;
        if (kind == FLOAT_ADD && has_hard_float(&context))
            count -= MIN(count, decomposition->operators[FLOAT_MULTIPLY].count);
        count_float(&context, kind, kind == FLOAT_SHARED_SQRT ? count : count * elements);
    }
}

static void count_call(const OperatorContext *context)
{
    const Cell *cell = context->cell;
    if (cell_is_wiring_call(cell))
        return;
    if (cell_get_decomposition(cell)) {
        count_builtin(*context, cell_get_decomposition(cell));
    } else if (cell->builtin == BUILTIN_MULTIPLY_24 || cell->builtin == BUILTIN_MULTIPLY_ADD_24) {
        resources_add_part(context->resources, PART_MULTIPLY_27, 1);
    } else if (cell->builtin == BUILTIN_MULTIPLY_WIDE) {
        count_multiplier(context->resources, get_operand_bits(context, 0),
                         get_operand_bits(context, 1));
    } else {
        resources_add_part(context->resources, PART_ADDER_BIT, context->bits);
        resources_add_part(context->resources, PART_GATE_BIT, context->bits);
    }
}

static bool is_variable(LLVMValueRef value, unsigned index)
{
    return !LLVMIsConstant(LLVMGetOperand(value, index));
}

/* The gates for each bit of the result. */
static double count_gates(LLVMValueRef value, LLVMOpcode opcode, uint32_t bits)
{
    switch (opcode) {
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
        return is_variable(value, 0) && is_variable(value, 1);
    case LLVMSelect:
        return 1;
    case LLVMPHI:
        return LLVMCountIncoming(value) - 1;
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
        return is_variable(value, 1) ? g_bit_storage(MAX(bits, 2) - 1) : 0;
    case LLVMExtractElement:
        return is_variable(value, 1) ? LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(value, 0))) : 0;
    case LLVMInsertElement:
        return is_variable(value, 2);
    default:
        return 0;
    }
}

static void count_value(const OperatorContext *context)
{
    LLVMValueRef value = context->cell->value;
    LLVMOpcode opcode = lir_get_opcode(value);
    FloatOperator kind = cell_get_float_operator(context->cell);
    if (kind != FLOAT_NONE)
        count_float_operator(context, kind);
    else if (opcode == LLVMAdd || opcode == LLVMSub)
        resources_add_part(context->resources, PART_ADDER_BIT, context->bits);
    else if (opcode == LLVMICmp) /* One look-up table compares three bits with a constant. */
        resources_add_part(context->resources, PART_ADDER_BIT,
                           MAX(get_operand_bits(context, 0), get_operand_bits(context, 1)) /
                               (is_variable(value, 1) ? 1.0 : 3.0));
    else if (opcode == LLVMMul)
        count_product(context);
    else if (lir_is_division(value))
        count_division(context, opcode);
    else if (opcode == LLVMGetElementPtr)
        count_address(context);
    else if (opcode == LLVMCall)
        count_call(context);
    else
        resources_add_part(context->resources, PART_GATE_BIT,
                           context->bits * count_gates(value, opcode, context->bits));
}

void resources_count_operators(ResourceCounter resources, const Circuit *circuit,
                               const Signal *signals)
{
    g_autofree uint32_t *idle_adders = g_new0(uint32_t, circuit->cell_count + 1);
    for (size_t i = 0; i < circuit->cell_count; i++) {
        Cell *cell = &circuit->cells[i];
        if (!signals[i].lanes || !cell->value || cell->kind == CELL_OP)
            continue;
        OperatorContext context = {resources, circuit, signals, idle_adders, cell, signals[i].bits};
        context.resources.copies *= (double)signals[i].lanes * signals[i].elements;
        count_value(&context);
    }
}
