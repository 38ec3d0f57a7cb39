/* Builds the graph of cells. Branches become predicates: a side effect waits for the predicate of
 * its block, and a phi is a selection that waits for the conditions that choose its input. */
#include "compiler/synth/circuit.h"

constexpr int MAX_INSERTIONS = 256; /* Bounds the search for the source of a vector element. */

typedef struct {
    Circuit *circuit;
    CircuitLoop *loop;
    uint32_t block;
    size_t next_op;
    /* By block. A predicate is NULL where the block always runs. A selector joins the conditions
     * that lead from the block's dominator to it. */
    Cell **predicates, **selectors;
    uint32_t *seen_by;
} CellBuilder;

Edge *graph_connect(Circuit *circuit, Cell *from, Cell *to, EdgeKind kind)
{
    if (!from)
        return NULL;
    Edge *edge = ARENA_NEW(circuit->scratch, Edge);
    *edge = (Edge){.from = from, .to = to, .next = to->inputs, .kind = kind};
    to->inputs = edge;
    return edge;
}

Cell *graph_find_cell(const Circuit *circuit, LLVMValueRef value)
{
    return value ? g_hash_table_lookup(circuit->cells_by_value, value) : NULL;
}

LLVMValueRef graph_get_incoming(const Circuit *circuit, const Cell *phi, bool from_latch)
{
    LLVMBasicBlockRef preheader = circuit->hw->blocks[phi->loop->hw->preheader].ref;
    unsigned i = 0;
    while (i + 1 < LLVMCountIncoming(phi->value) &&
           (LLVMGetIncomingBlock(phi->value, i) == preheader) == from_latch)
        i++;
    return LLVMGetIncomingValue(phi->value, i);
}

static Cell *add_cell(CellBuilder *builder, CellKind kind, LLVMValueRef value)
{
    Circuit *circuit = builder->circuit;
    Cell *cell = &circuit->cells[circuit->cell_count++];
    cell->kind = kind;
    cell->value = value;
    cell->block = builder->block;
    cell->loop = builder->loop;
    cell->region = (uint32_t)circuit->region_count - 1;
    circuit->regions[cell->region].end = cell + 1;
    return cell;
}

static void start_region(CellBuilder *builder, uint32_t node)
{
    Circuit *circuit = builder->circuit;
    Cell *next = &circuit->cells[circuit->cell_count];
    circuit->regions[circuit->region_count++] =
        (Region){.loop = builder->loop, .node = node, .first = next, .end = next};
}

static void connect_value(CellBuilder *builder, LLVMValueRef value, Cell *to, EdgeKind kind)
{
    graph_connect(builder->circuit, graph_find_cell(builder->circuit, value), to, kind);
}

static void connect_operands(CellBuilder *builder, Cell *cell, unsigned first, unsigned end)
{
    for (unsigned i = first; i < end; i++)
        connect_value(builder, LLVMGetOperand(cell->value, i), cell, EDGE_DATA);
}

static void connect_branch(CellBuilder *builder, uint32_t block, Cell *to)
{
    connect_value(builder, block_get_condition(builder->circuit->hw->blocks[block].ref), to,
                  EDGE_CONTROL);
}

static Cell *add_selector(CellBuilder *builder)
{
    Circuit *circuit = builder->circuit;
    uint32_t block = builder->block;
    const HwLoop *body = circuit->hw->blocks[block].loop;
    Cell *selector = add_cell(builder, CELL_JOIN, NULL);
    for (const BlockLink *link = circuit->flow[block].predecessors; link; link = link->next) {
        connect_branch(builder, link->block, selector);
        uint32_t at = flow_lift_block(circuit, link->block, body);
        if (circuit->hw->blocks[link->block].loop != body)
            graph_connect(circuit, builder->predicates[link->block], selector, EDGE_CONTROL);
        for (; at > circuit->flow[block].dominator && builder->seen_by[at] != block;
             at = circuit->flow[at].dominator) {
            builder->seen_by[at] = block;
            if (!circuit->flow[at].is_control_equivalent)
                graph_connect(circuit, builder->selectors[at], selector, EDGE_CONTROL);
        }
    }
    return selector;
}

static void add_predicate(CellBuilder *builder)
{
    Circuit *circuit = builder->circuit;
    uint32_t block = builder->block;
    const Flow *flow = &circuit->flow[block];
    uint32_t dominator = flow->dominator;
    if (circuit->hw->blocks[dominator].loop != circuit->hw->blocks[block].loop)
        dominator =
            circuit->flow[dominator].dominator; /* From an inner loop's header to its preheader. */
    builder->selectors[block] = add_selector(builder);
    builder->predicates[block] = builder->predicates[dominator];
    if (flow->is_control_equivalent)
        return;
    Cell *predicate = add_cell(builder, CELL_JOIN, NULL);
    graph_connect(circuit, builder->predicates[dominator], predicate, EDGE_CONTROL);
    graph_connect(circuit, builder->selectors[block], predicate, EDGE_CONTROL);
    builder->predicates[block] = predicate;
}

static void open_loop(CellBuilder *builder, const HwLoop *hw)
{
    Circuit *circuit = builder->circuit;
    CircuitLoop *loop = &circuit->loops[hw->index];
    loop->hw = hw;
    loop->parent = builder->loop;
    if (loop->parent)
        loop->parent->child_count++;
    loop->design = ARENA_NEW(circuit->arena, DesignLoop);
    loop->design->rules = hw->rules;
    loop->limits = lir_new_array(circuit->scratch, sizeof(ConcurrencyLimit));
    builder->loop = loop;
    loop->first_region = (uint32_t)circuit->region_count;
    start_region(builder, 0);
    loop->entry = add_cell(builder, CELL_JOIN, NULL);
    graph_connect(circuit, builder->predicates[hw->preheader], loop->entry, EDGE_CONTROL);
    builder->predicates[builder->block] = loop->entry;
}

static void mark_carried(Edge *edge, const CircuitLoop *loop)
{
    if (edge) {
        edge->distance = 1;
        edge->carrier = loop;
    }
}

static void close_loop(CellBuilder *builder)
{
    Circuit *circuit = builder->circuit;
    CircuitLoop *loop = builder->loop;
    loop->exit = add_cell(builder, CELL_JOIN, NULL);
    for (uint32_t b = loop->hw->first_block; b < loop->hw->end_block; b++) {
        for (const BlockLink *link = circuit->flow[b].successors; link; link = link->next) {
            if (hw_loop_contains(loop->hw, link->block))
                continue;
            loop->exit_count++;
            connect_branch(builder, b, loop->exit);
            graph_connect(circuit, builder->predicates[b], loop->exit, EDGE_CONTROL);
        }
    }
    mark_carried(graph_connect(circuit, loop->exit, loop->entry, EDGE_EXIT), loop);
    for (Cell *phi = loop->entry + 1; phi->kind == CELL_CARRIED; phi++) {
        Cell *next = graph_find_cell(circuit, graph_get_incoming(circuit, phi, true));
        mark_carried(graph_connect(circuit, next, phi, EDGE_DATA), loop);
    }
    loop->last_region = (uint32_t)circuit->region_count - 1;
    builder->loop = loop->parent;
    start_region(builder, circuit->regions[loop->first_region - 1].node + 2);
}

static Cell *add_op(CellBuilder *builder, const HwOp *op)
{
    Circuit *circuit = builder->circuit;
    Cell *cell = add_cell(builder, CELL_OP, op->instruction);
    Access *access = &circuit->accesses[op->index];
    *access =
        (Access){.op = op, .cell = cell, .leader = access, .timed = cell, .merged = 1, .copies = 1};
    cell->access = access;
    if (op->kind == HW_LOAD)
        connect_operands(builder, cell, op->pointer_operand, op->pointer_operand + 1);
    else
        connect_operands(builder, cell, 0, (unsigned)LLVMGetNumOperands(op->instruction));
    bool is_harmless = op->kind == HW_REGISTER || op->kind == HW_LIBRARY ||
                       (op->kind == HW_LOAD && op->space != SPACE_GLOBAL &&
                        (op->space != SPACE_CONSTANT || (op->object && !op->object->arg)));
    if (!is_harmless)
        graph_connect(circuit, builder->predicates[builder->block], cell, EDGE_CONTROL);
    for (CircuitLoop *loop = builder->loop; loop; loop = loop->parent) {
        loop->has_barrier |= op->kind == HW_BARRIER;
        loop->has_channel |= op_is_channel_call(op);
    }
    if (op->kind == HW_BARRIER)
        start_region(builder, circuit->regions[cell->region].node + 2);
    return cell;
}

/* A copy is a load and a store of one instruction. Returns the last cell. */
static Cell *add_ops(CellBuilder *builder, LLVMValueRef instruction)
{
    const HwKernel *hw = builder->circuit->hw;
    Cell *last = NULL;
    while (builder->next_op < hw->op_count &&
           hw->ops[builder->next_op].instruction == instruction) {
        Cell *cell = add_op(builder, &hw->ops[builder->next_op++]);
        graph_connect(builder->circuit, last, cell, EDGE_DATA);
        last = cell;
    }
    return last;
}

/* Returns the scalar that was inserted at `index`, or else the vector that supplies it. */
static LLVMValueRef find_element_source(LLVMValueRef vector, int64_t index)
{
    int64_t written = 0;
    for (int i = 0; i < MAX_INSERTIONS && LLVMIsAInsertElementInst(vector) &&
                    lir_get_constant(LLVMGetOperand(vector, 2), &written);
         i++) {
        if (written == index)
            return LLVMGetOperand(vector, 1);
        vector = LLVMGetOperand(vector, 0);
    }
    return vector;
}

/* Hardware has a wire for each element of a vector. So reading one does not wait for the writes of
 * the others, and a vector whose elements are all replaced does not wait for its old value. False
 * if the cell is neither. */
static bool connect_elements(CellBuilder *builder, Cell *cell)
{
    LLVMValueRef value = cell->value;
    int64_t index = 0;
    if (LLVMIsAExtractElementInst(value) && lir_get_constant(LLVMGetOperand(value, 1), &index)) {
        connect_value(builder, find_element_source(LLVMGetOperand(value, 0), index), cell,
                      EDGE_DATA);
        return true;
    }
    if (!LLVMIsAInsertElementInst(value))
        return false;
    unsigned count = LLVMGetVectorSize(LLVMTypeOf(value));
    for (unsigned i = 0; i < count; i++)
        if (LLVMTypeOf(find_element_source(value, i)) == LLVMTypeOf(value))
            return false;
    for (unsigned i = 0; i < count; i++)
        connect_value(builder, find_element_source(value, i), cell, EDGE_DATA);
    return true;
}

static Cell *add_pure(CellBuilder *builder, LLVMValueRef instruction)
{
    Circuit *circuit = builder->circuit;
    unsigned operands = (unsigned)LLVMGetNumOperands(instruction);
    bool is_phi = LLVMIsAPHINode(instruction) != NULL;
    if (is_phi && builder->loop && builder->loop->hw->first_block == builder->block) {
        Cell *phi = add_cell(builder, CELL_CARRIED, instruction);
        connect_value(builder, graph_get_incoming(circuit, phi, false), phi, EDGE_DATA);
        graph_connect(circuit, builder->loop->entry, phi, EDGE_CONTROL);
        return phi;
    }
    Cell *product = NULL;
    BuiltinOperation builtin = builtin_get_operation(instruction);
    if (builtin == BUILTIN_MULTIPLY_ADD) {
        product = add_cell(builder, CELL_PRODUCT, instruction);
        connect_operands(builder, product, 0, 2);
    }
    Cell *cell = add_cell(builder, CELL_VALUE, instruction);
    cell->builtin = builtin;
    graph_connect(circuit, product, cell, EDGE_DATA);
    if (!connect_elements(builder, cell))
        connect_operands(builder, cell, product ? 2 : 0, operands);
    if (is_phi && operands > 1)
        graph_connect(circuit, builder->selectors[builder->block], cell, EDGE_CONTROL);
    return cell;
}

static void add_block(CellBuilder *builder)
{
    Circuit *circuit = builder->circuit;
    const HwBlock *block = &circuit->hw->blocks[builder->block];
    if (block->loop && block->loop->first_block == builder->block)
        open_loop(builder, block->loop);
    else if (builder->block > 0)
        add_predicate(builder);
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block->ref);
    for (LLVMValueRef at = LLVMGetFirstInstruction(block->ref); at != end;
         at = LLVMGetNextInstruction(at)) {
        if (hw_is_check(at))
            continue;
        Cell *cell = add_ops(builder, at);
        g_hash_table_insert(circuit->cells_by_value, at, cell ? cell : add_pure(builder, at));
    }
    while (builder->loop && builder->loop->hw->end_block == builder->block + 1)
        close_loop(builder);
}

static size_t count_max_cells(const HwKernel *hw)
{
    size_t count = 2 * (hw->block_count + hw->loop_count);
    for (size_t b = 0; b < hw->block_count; b++)
        LIR_EACH_IN_BLOCK (instruction, hw->blocks[b].ref)
            count += LLVMIsACallInst(instruction) ? 2 : 1;
    return count;
}

void graph_build(Circuit *circuit)
{
    const HwKernel *hw = circuit->hw;
    Arena *scratch = circuit->scratch;
    circuit->cells_by_value = lir_new_table(scratch);
    circuit->cells = ARENA_ARRAY(scratch, Cell, count_max_cells(hw));
    circuit->regions = ARENA_ARRAY(scratch, Region, 1 + 2 * hw->loop_count + hw->op_count);
    circuit->loops = ARENA_ARRAY(scratch, CircuitLoop, hw->loop_count);
    circuit->accesses = ARENA_ARRAY(scratch, Access, hw->op_count);
    circuit->loops_end = circuit->loops + hw->loop_count;
    circuit->accesses_end = circuit->accesses + hw->op_count;
    CellBuilder builder = {
        .circuit = circuit,
        .predicates = ARENA_ARRAY(scratch, Cell *, hw->block_count),
        .selectors = ARENA_ARRAY(scratch, Cell *, hw->block_count),
        .seen_by = ARENA_ARRAY(scratch, uint32_t, hw->block_count),
    };
    start_region(&builder, 0);
    for (; builder.block < hw->block_count; builder.block++)
        add_block(&builder);
    g_assert(builder.next_op == hw->op_count);
}
