/* Bit-width analysis: the width of each value, and its number of SIMD copies. Known bits propagate
 * forward and demanded bits backward, in one pass each; a loop-carried value keeps its type's
 * width. */
#include "compiler/synth/area/resource_count.h"

constexpr int GLOBAL_ADDRESS_BITS = 32;
constexpr int ID_BITS = 32; /* The dispatcher's counters. */

static uint32_t get_element_bits(const Circuit *circuit, LLVMValueRef value)
{
    LLVMTypeRef type = value_get_scalar_type(value);
    if (!LLVMTypeIsSized(type))
        return 0;
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return GLOBAL_ADDRESS_BITS;
    return (uint32_t)MIN(LLVMSizeOfTypeInBits(circuit->layout, type), UINT32_MAX / 4);
}

uint32_t signals_get_known_bits(const Circuit *circuit, const Signal *signals, LLVMValueRef value)
{
    int64_t constant = 0;
    if (lir_get_constant(value, &constant))
        return g_bit_storage(get_magnitude(constant));
    const Cell *cell = graph_find_cell(circuit, value);
    uint32_t bits = cell ? signals[cell - circuit->cells].known_bits : 0;
    return bits ? bits : get_element_bits(circuit, value);
}

static uint32_t get_id_bits(const Circuit *circuit, const Cell *cell)
{
    const uint32_t *group = circuit->hw->signature->required_group;
    int64_t dimension = 0;
    if (cell->builtin == BUILTIN_LOCAL_ID && group[0] &&
        lir_get_constant(LLVMGetOperand(cell->value, 0), &dimension) && dimension >= 0 &&
        dimension < 3)
        return g_bit_storage(group[dimension] - 1);
    return builtin_is_work_item_function(cell->builtin) ? ID_BITS : UINT32_MAX;
}

static uint32_t compute_known_bits(const Circuit *circuit, const Signal *signals, const Cell *cell)
{
    LLVMValueRef value = cell->value;
    LLVMOpcode opcode = lir_get_opcode(value);
    if (opcode == LLVMCall)
        return get_id_bits(circuit, cell);
    int operands = LLVMGetNumOperands(value);
    unsigned first = opcode == LLVMSelect;
    if (operands == 0 || (opcode == LLVMPHI && operands > 2))
        return UINT32_MAX;
    uint32_t a = signals_get_known_bits(circuit, signals, LLVMGetOperand(value, first));
    LLVMValueRef second = LLVMGetOperand(value, operands > 1 ? first + 1 : 0);
    uint32_t b = signals_get_known_bits(circuit, signals, second);
    int64_t by = -1;
    bool is_fixed = lir_get_constant(second, &by) && by >= 0;
    switch (opcode) {
    case LLVMZExt:
    case LLVMSExt:
    case LLVMTrunc:
    case LLVMFreeze:
    case LLVMUDiv:
    case LLVMSDiv:
        return a;
    case LLVMAdd:
    case LLVMSub:
        return MAX(a, b) + 1;
    case LLVMMul:
        return a + b;
    case LLVMAnd:
    case LLVMURem:
    case LLVMSRem:
        return is_fixed ? MIN(a, b) : MAX(a, b);
    case LLVMOr:
    case LLVMXor:
    case LLVMSelect:
    case LLVMPHI:
        return MAX(a, b);
    case LLVMShl:
        return is_fixed ? a + (uint32_t)MIN(by, 4096) : UINT32_MAX;
    case LLVMLShr:
    case LLVMAShr:
        return is_fixed ? (uint32_t)MAX(a - by, 1) : a;
    default:
        return UINT32_MAX;
    }
}

static bool has_opcode(const Cell *cell, const LLVMOpcode *opcodes, size_t count)
{
    for (size_t i = 0; cell->kind == CELL_VALUE && i < count; i++)
        if (lir_get_opcode(cell->value) == opcodes[i])
            return true;
    return false;
}

/* Returns the only varying input, if the cell can be recomputed from it by wiring or by adding a
 * launch-invariant value; else NULL. The scheduler then delays that input instead of the cell. */
static const Cell *find_rematerialization_source(const Cell *cell)
{
    static const LLVMOpcode opcodes[] = {
        LLVMZExt, LLVMSExt, LLVMFreeze, LLVMBitCast, LLVMAddrSpaceCast, LLVMPHI,
        LLVMShl,  LLVMAdd,  LLVMSub,    LLVMOr,      LLVMGetElementPtr,
    };
    if (!has_opcode(cell, opcodes, G_N_ELEMENTS(opcodes)))
        return NULL;
    const Cell *input = NULL;
    for (const Edge *edge = cell->inputs; edge; edge = edge->next) {
        if (edge->kind != EDGE_DATA || (input && edge->from->varies))
            return NULL;
        input = edge->from->varies ? edge->from : input;
    }
    return input;
}

static bool is_address(const Edge *edge)
{
    const Access *access = edge->to->access;
    return access && hw_is_access(access->op) && edge->kind == EDGE_DATA &&
           edge->from->value ==
               LLVMGetOperand(access->op->instruction, access->op->pointer_operand);
}

bool edge_carries_signal(const Edge *edge)
{
    const Access *from = edge->from->access;
    const Access *to = edge->to->access;
    if (edge->kind == EDGE_MEMORY || edge->kind == EDGE_EXIT ||
        (from && to && from->leader == to->leader))
        return false;
    return !is_address(edge) || to->leader->timed == edge->to;
}

/* Whether the low bits of the result depend only on the low bits of the operands. */
static bool keeps_low_bits(const Cell *cell)
{
    static const LLVMOpcode opcodes[] = {
        LLVMAdd,  LLVMSub,  LLVMMul,   LLVMAnd,    LLVMOr,  LLVMXor,    LLVMShl,
        LLVMZExt, LLVMSExt, LLVMTrunc, LLVMSelect, LLVMPHI, LLVMFreeze, LLVMGetElementPtr,
    };
    return has_opcode(cell, opcodes, G_N_ELEMENTS(opcodes));
}

static uint32_t get_address_bits(const Circuit *circuit, const Access *access)
{
    if (!access_is_on_chip(access))
        return GLOBAL_ADDRESS_BITS;
    return g_bit_storage(
        circuit->design->memories[circuit->memory_of[access->object->index]].bytes);
}

static void propagate_demand(const Circuit *circuit, Signal *signals, const Cell *cell)
{
    const Signal *user = &signals[cell - circuit->cells];
    uint32_t passed_bits = keeps_low_bits(cell) ? user->bits + cell->zero_bits : UINT32_MAX;
    for (const Edge *edge = cell->inputs; edge; edge = edge->next) {
        if (!edge_carries_signal(edge))
            continue;
        Signal *input = &signals[edge->from - circuit->cells];
        uint32_t bits = passed_bits;
        uint32_t lanes = cell->access ? circuit->design->simd_lanes : user->lanes;
        if (cell->access && is_address(edge)) {
            bits = get_address_bits(circuit, cell->access);
            lanes = cell->access->leader->copies;
        }
        input->demanded_bits = MAX(input->demanded_bits, bits);
        input->lanes = MAX(input->lanes, edge->from->varies & VARIES_LANE ? lanes : 1);
    }
}

static Signal make_signal(const Circuit *circuit, const Signal *signals, const Cell *cell)
{
    Signal signal = {.known_bits = 1, .elements = 1, .source = cell};
    if (!cell->value)
        return signal;
    LLVMTypeRef type = LLVMTypeOf(cell->value);
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        signal.elements = LLVMGetVectorSize(type);
    signal.known_bits = get_element_bits(circuit, cell->value);
    if (cell->kind == CELL_VALUE && LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
        signal.known_bits = MIN(signal.known_bits, compute_known_bits(circuit, signals, cell));
    const Cell *input = find_rematerialization_source(cell);
    if (input)
        signal.source = signals[input - circuit->cells].source;
    return signal;
}

const Signal *signals_find(Circuit *circuit)
{
    Signal *signals = ARENA_ARRAY(circuit->scratch, Signal, circuit->cell_count);
    for (size_t i = 0; i < circuit->cell_count; i++)
        signals[i] = make_signal(circuit, signals, &circuit->cells[i]);
    for (size_t i = 0; i < circuit->cell_count; i++) {
        const Cell *cell = &circuit->cells[i];
        bool is_exit = cell->loop && cell == cell->loop->exit;
        if (cell->kind != CELL_OP && cell->kind != CELL_CARRIED && !is_exit)
            continue;
        signals[i].lanes = cell->varies & VARIES_LANE ? circuit->design->simd_lanes : 1;
        if (cell->kind == CELL_CARRIED)
            propagate_demand(circuit, signals, cell);
    }
    for (size_t i = circuit->cell_count; i-- > 0;) {
        const Cell *cell = &circuit->cells[i];
        Signal *signal = &signals[i];
        uint32_t top = MIN(signal->known_bits, signal->demanded_bits);
        signal->bits = top > cell->zero_bits ? top - cell->zero_bits : MIN(top, 1);
        if (signal->lanes)
            propagate_demand(circuit, signals, cell);
    }
    return signals;
}
