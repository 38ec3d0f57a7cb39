/* Assigns each operator its latency: whole cycles for a pipelined operator, and a fraction of a
 * cycle for logic. The delay of logic is counted in quarters of a 32-bit addition. */
#include "compiler/synth/decomposition.h"

constexpr int GATE_DELAY = 1;
constexpr int MULTIPLEXER_DELAY = 2;
constexpr int ADDER_DELAY = 4;

static void set_logic(const Circuit *circuit, Cell *cell, const char *name, uint32_t delay)
{
    uint32_t levels = cell_apply_rule(circuit, cell, RULE_LOGIC_LEVELS);
    cell->logic_ticks = MIN(delay * CYCLE_TICKS / (ADDER_DELAY * levels), CYCLE_TICKS);
    cell->name = name;
}

static void add_cycles(const Circuit *circuit, Cell *cell, Rule latency, uint32_t multiple)
{
    cell->cycles += multiple * cell_apply_rule(circuit, cell, latency);
    cell->is_assumed |= circuit->compiler->rules[latency].evidence.kind == EVIDENCE_NONE;
}

static void add_float_cycles(const Circuit *circuit, Cell *cell, FloatOperator kind, uint32_t depth)
{
    const FloatOperatorCost *cost = &float_operator_costs[kind];
    add_cycles(circuit, cell, cost->latency + cell_is_double(cell), depth * cost->latency_multiple);
}

static void set_multiplier(const Circuit *circuit, Cell *cell)
{
    uint32_t bits = value_get_integer_bits(cell->value);
    Rule latency = bits <= 16   ? RULE_MULTIPLY_16_LATENCY
                   : bits <= 32 ? RULE_MULTIPLY_32_LATENCY
                                : RULE_MULTIPLY_64_LATENCY;
    cell->name = "integer multiply";
    add_cycles(circuit, cell, latency, 1);
}

static void time_multiply(const Circuit *circuit, Cell *cell)
{
    int64_t constant = 0;
    if (!value_get_constant_operand(cell->value, 1, &constant) &&
        !value_get_constant_operand(cell->value, 0, &constant)) {
        set_multiplier(circuit, cell);
        return;
    }
    /* A constant with few set bits, or few runs of them, becomes shifts and additions. */
    uint64_t factor = get_magnitude(constant);
    uint32_t terms =
        (uint32_t)MIN(__builtin_popcountll(factor), __builtin_popcountll(factor ^ (factor << 1)));
    if (terms > 1 && terms > cell_apply_rule(circuit, cell, RULE_SPARSE_MULTIPLY_TERMS))
        set_multiplier(circuit, cell);
    else if (terms > 1)
        set_logic(circuit, cell, "constant multiply", ADDER_DELAY * g_bit_storage(terms - 1));
}

static void time_divide(const Circuit *circuit, Cell *cell, LLVMOpcode opcode)
{
    uint32_t bits = value_get_integer_bits(cell->value);
    int64_t divisor = 0;
    if (!value_get_constant_operand(cell->value, 1, &divisor)) {
        add_cycles(circuit, cell, bits <= 32 ? RULE_DIVIDE_32_LATENCY : RULE_DIVIDE_64_LATENCY, 1);
        cell->cycles = MAX(1, cell->cycles * MIN(bits, 32) / 32);
    } else if (get_magnitude(divisor) != round_up_to_power_of_two(get_magnitude(divisor))) {
        set_multiplier(circuit, cell); /* By the reciprocal, and for a remainder by the divisor. */
        cell->cycles *= opcode == LLVMSRem || opcode == LLVMURem ? 2 : 1;
    } else if (opcode == LLVMSDiv || opcode == LLVMSRem) {
        set_logic(circuit, cell, NULL, ADDER_DELAY);
    }
    cell->name = "integer divide";
}

static void time_call(const Circuit *circuit, Cell *cell)
{
    if (cell_is_wiring_call(cell))
        return;
    const char *name = cell->name =
        arena_strdup(circuit->scratch, builtin_classify(cell->value).name);
    const BuiltinDecomposition *decomposition = cell_get_decomposition(cell);
    if (decomposition) {
        for (FloatOperator kind = 0; kind < FLOAT_OPERATOR_COUNT; kind++)
            if (decomposition->operators[kind].depth)
                add_float_cycles(circuit, cell, kind, decomposition->operators[kind].depth);
        if (decomposition->ends_in_multiplexer)
            set_logic(circuit, cell, name, MULTIPLEXER_DELAY);
    } else if (cell->builtin >= BUILTIN_MULTIPLY_24 && cell->builtin <= BUILTIN_MULTIPLY_WIDE) {
        set_multiplier(circuit, cell);
    } else {
        set_logic(circuit, cell, name, ADDER_DELAY + MULTIPLEXER_DELAY);
    }
}

static bool has_variable_operand(LLVMValueRef value, unsigned first_index)
{
    for (unsigned i = first_index; i < (unsigned)LLVMGetNumOperands(value); i++)
        if (!LLVMIsConstant(LLVMGetOperand(value, i)))
            return true;
    return false;
}

/* An opcode that the table omits is wiring. */
static void time_logic(const Circuit *circuit, Cell *cell, LLVMOpcode opcode)
{
    static const struct {
        const char *name;
        uint8_t delay;
        uint8_t first_selector; /* If not 0, constant operands from this index make it wiring. */
    } logic[] = {
        [LLVMAdd] = {"add", ADDER_DELAY, 0},
        [LLVMSub] = {"subtract", ADDER_DELAY, 0},
        [LLVMICmp] = {"compare", ADDER_DELAY, 0},
        [LLVMAnd] = {"and", GATE_DELAY, 0},
        [LLVMOr] = {"or", GATE_DELAY, 0},
        [LLVMXor] = {"xor", GATE_DELAY, 0},
        [LLVMSelect] = {"select", MULTIPLEXER_DELAY, 0},
        [LLVMPHI] = {"select", MULTIPLEXER_DELAY, 0},
        [LLVMShl] = {"shift", ADDER_DELAY, 1},
        [LLVMLShr] = {"shift", ADDER_DELAY, 1},
        [LLVMAShr] = {"shift", ADDER_DELAY, 1},
        [LLVMGetElementPtr] = {"address", ADDER_DELAY, 1},
        [LLVMExtractElement] = {"extract element", ADDER_DELAY, 1},
        [LLVMInsertElement] = {"insert element", MULTIPLEXER_DELAY, 2},
    };
    if (opcode >= G_N_ELEMENTS(logic) || !logic[opcode].name ||
        (opcode == LLVMPHI && LLVMCountIncoming(cell->value) <= 1))
        return;
    unsigned selector = logic[opcode].first_selector;
    if (!selector || has_variable_operand(cell->value, selector))
        set_logic(circuit, cell, logic[opcode].name, logic[opcode].delay);
}

static void time_value(const Circuit *circuit, Cell *cell)
{
    LLVMOpcode opcode = lir_get_opcode(cell->value);
    FloatOperator kind = cell_get_float_operator(cell);
    if (kind != FLOAT_NONE) {
        cell->name = float_operator_costs[kind].names[cell_is_double(cell)];
        add_float_cycles(circuit, cell, kind, 1);
    } else if (opcode == LLVMMul) {
        time_multiply(circuit, cell);
    } else if (lir_is_division(cell->value)) {
        time_divide(circuit, cell, opcode);
    } else if (opcode == LLVMCall) {
        time_call(circuit, cell);
    } else {
        time_logic(circuit, cell, opcode);
    }
}

static void time_op(const Circuit *circuit, Cell *cell)
{
    const Access *access = cell->access;
    const HwOp *op = access->op;
    if (op->kind == HW_LIBRARY) {
        cell->name = arena_strdup(circuit->scratch, builtin_classify(cell->value).name);
        cell->cycles = op->latency_cycles;
    } else if (op->kind == HW_REGISTER || op->kind == HW_FENCE) {
        cell->name = op->kind == HW_FENCE ? "fence" : "__fpga_reg";
        cell->cycles = 1;
    } else if (access->storage_class == STORAGE_CLASS_REGISTERS &&
               !affine_is_constant(access->address)) {
        set_logic(circuit, cell, "register array access", ADDER_DELAY);
    }
}

void operators_assign_latencies(Circuit *circuit)
{
    FOR_EACH (cell, circuit->cells, circuit->cell_count) {
        bool is_hoisted = cell->loop && !cell_varies_in(cell, cell->loop);
        if (cell->kind == CELL_OP)
            time_op(circuit, cell);
        else if ((cell->kind == CELL_VALUE || cell->kind == CELL_PRODUCT) && !is_hoisted)
            time_value(circuit, cell);
    }
}
