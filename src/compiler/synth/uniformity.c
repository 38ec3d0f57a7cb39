/* Uniformity analysis: the variance mask of each value, and its number of trailing zero bits. Both
 * start optimistic and are iterated to a fixed point, since loops feed values back. */
#include "compiler/synth/circuit.h"

constexpr int MAX_ZERO_BITS = 16;

static uint64_t get_id_variance(const Cell *cell)
{
    if (!builtin_is_work_item_id(cell->builtin))
        return 0;
    bool by_item = cell->builtin == BUILTIN_GLOBAL_ID || cell->builtin == BUILTIN_LOCAL_ID;
    bool by_group = cell->builtin == BUILTIN_GLOBAL_ID || cell->builtin == BUILTIN_GROUP_ID;
    int64_t dimension = 0;
    if ((!by_item && !by_group) || !lir_get_constant(LLVMGetOperand(cell->value, 0), &dimension))
        return VARIES_IDS | VARIES_LANE;
    if (dimension < 0 || dimension > 2)
        return 0;
    return (by_item ? VARIES_ITEM(dimension) : 0) | (by_group ? VARIES_GROUP(dimension) : 0) |
           (by_item && dimension == 0 ? VARIES_LANE : 0);
}

/* Returns the variance that a cell has regardless of its inputs. */
static uint64_t get_own_variance(const Circuit *circuit, const Cell *cell)
{
    if (cell->kind == CELL_CARRIED)
        return loop_get_mask(cell->loop);
    if (cell->kind == CELL_VALUE)
        return get_id_variance(cell);
    if (cell->kind != CELL_OP || cell->access->op->kind == HW_REGISTER)
        return 0;
    const HwOp *op = cell->access->op;
    if (op->kind == HW_LOAD && !op->is_volatile && op->space != SPACE_PRIVATE &&
        !circuit->class_written[cell->access->alias_class])
        return 0;
    return get_enclosing_mask(cell->loop) | VARIES_LANE | VARIES_DATA | VARIES_INPUT;
}

static bool reads_table(const HwOp *load)
{
    return load->object && load->object->space == SPACE_CONSTANT && !load->object->arg;
}

static uint64_t get_input_variance(const Cell *cell)
{
    uint64_t varies = 0;
    for (const Edge *edge = cell->inputs; edge; edge = edge->next) {
        if (cell->kind == CELL_OP && edge->kind == EDGE_CONTROL)
            continue; /* A predicate decides whether it runs, not what it returns. */
        const CircuitLoop *common = edge->from->loop;
        while (!loop_contains(common, cell))
            common = common->parent;
        varies |= edge->from->varies & (~VARIES_LOOPS | get_enclosing_mask(common));
    }
    if (cell->loop && cell == cell->loop->entry)
        varies &= ~loop_get_mask(cell->loop); /* The entry represents the whole invocation. */
    if (varies && cell->kind == CELL_OP && cell->access->op->kind == HW_LOAD)
        varies |= VARIES_DATA | (reads_table(cell->access->op) ? 0 : VARIES_INPUT);
    return varies;
}

static uint32_t get_operand_zero_bits(const Circuit *circuit, LLVMValueRef user, unsigned index)
{
    LLVMValueRef value = LLVMGetOperand(user, index);
    int64_t constant = 0;
    if (lir_get_constant(value, &constant))
        return (uint32_t)__builtin_ctzll((uint64_t)constant | 1U << MAX_ZERO_BITS);
    const Cell *cell = graph_find_cell(circuit, value);
    return cell ? cell->zero_bits : LLVMIsUndef(value) ? MAX_ZERO_BITS : 0;
}

static uint32_t compute_zero_bits(const Circuit *circuit, const Cell *cell)
{
    LLVMValueRef value = cell->value;
    if (!value || LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMIntegerTypeKind)
        return 0;
    LLVMOpcode opcode = lir_get_opcode(value);
    uint32_t bits = MAX_ZERO_BITS;
    int64_t shift = 0;
    switch (opcode) {
    case LLVMMul:
        return MIN(bits, get_operand_zero_bits(circuit, value, 0) +
                             get_operand_zero_bits(circuit, value, 1));
    case LLVMShl:
        lir_get_constant(LLVMGetOperand(value, 1), &shift);
        return MIN(bits, get_operand_zero_bits(circuit, value, 0) + (uint32_t)(shift & 63));
    case LLVMAnd:
        return MAX(get_operand_zero_bits(circuit, value, 0),
                   get_operand_zero_bits(circuit, value, 1));
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
    case LLVMXor:
    case LLVMURem:
    case LLVMSRem:
    case LLVMSExt:
    case LLVMZExt:
    case LLVMTrunc:
    case LLVMFreeze:
    case LLVMSelect:
    case LLVMPHI:
        for (unsigned i = opcode == LLVMSelect; i < (unsigned)LLVMGetNumOperands(value); i++)
            bits = MIN(bits, get_operand_zero_bits(circuit, value, i));
        return bits;
    default:
        return 0;
    }
}

/* The users of cell i are users[first[i]] up to users[first[i + 1]]. */
typedef struct {
    uint32_t *first;
    Cell **users;
} Users;

static Users list_users(const Circuit *circuit, Arena *arena)
{
    uint32_t *first = ARENA_ARRAY(arena, uint32_t, circuit->cell_count + 1);
    for (size_t i = 0; i < circuit->cell_count; i++)
        for (const Edge *edge = circuit->cells[i].inputs; edge; edge = edge->next)
            first[edge->from - circuit->cells]++;
    for (size_t i = 0; i < circuit->cell_count; i++)
        first[i + 1] += first[i];
    Cell **users = ARENA_ARRAY(arena, Cell *, first[circuit->cell_count]);
    for (size_t i = 0; i < circuit->cell_count; i++)
        for (const Edge *edge = circuit->cells[i].inputs; edge; edge = edge->next)
            users[--first[edge->from - circuit->cells]] = edge->to;
    return (Users){first, users};
}

void uniformity_analyse(Circuit *circuit)
{
    g_autoptr(Arena) arena = arena_new();
    size_t count = circuit->cell_count;
    Users users = list_users(circuit, arena);
    Cell **queue = ARENA_ARRAY(arena, Cell *, count); /* A ring. */
    bool *queued = ARENA_ARRAY(arena, bool, count);
    for (size_t i = 0; i < count; i++) {
        Cell *cell = queue[i] = &circuit->cells[i];
        queued[i] = true;
        cell->varies = get_own_variance(circuit, cell);
        cell->zero_bits = MAX_ZERO_BITS;
        circuit->used_ids |= cell->varies & VARIES_IDS;
    }
    for (unsigned dimension = 0; dimension < 3; dimension++)
        if (circuit->used_ids & (VARIES_ITEM(dimension) | VARIES_GROUP(dimension)))
            circuit->design->read_dimensions |= (uint8_t)(1U << dimension);
    for (size_t head = 0, tail = count; head < tail; head++) {
        Cell *cell = queue[head % count];
        size_t index = (size_t)(cell - circuit->cells);
        queued[index] = false;
        uint64_t varies = cell->varies | get_input_variance(cell);
        uint32_t zeros = compute_zero_bits(circuit, cell);
        if (varies == cell->varies && zeros == cell->zero_bits)
            continue;
        cell->varies = varies;
        cell->zero_bits = zeros;
        for (uint32_t i = users.first[index]; i < users.first[index + 1]; i++) {
            Cell *user = users.users[i];
            if (!queued[user - circuit->cells])
                queue[tail++ % count] = user;
            queued[user - circuit->cells] = true;
        }
    }
}
