/* Scalar evolution: expresses each integer and pointer as an affine function of loop counters,
 * work-item ids and opaque values. A pointer is represented by its offset in its object. */
#include <math.h>

#include "compiler/synth/circuit.h"

/* Levels of invariant arithmetic that a counter's step may need. */
constexpr int MAX_LOOKAHEAD = 12;
constexpr int MAX_INCREMENTS = 4096; /* Additions that together make a counter's step. */

struct Evolution {
    GHashTable *named;     /* Atoms that several instructions share, by a description. */
    GHashTable *arguments; /* Atoms, by value. */
    uint32_t lookahead;
    GPtrArray *crossed; /* Loops whose unknown trip count hid the step of an outer counter. */
};

static Range get_opaque_range(const Cell *cell)
{
    LLVMValueRef value = cell->value;
    uint32_t bits = value_get_integer_bits(value);
    LLVMOpcode opcode = lir_get_opcode(value);
    int64_t by = 0;
    if ((opcode == LLVMLShr || opcode == LLVMURem || opcode == LLVMAnd) &&
        lir_get_constant(LLVMGetOperand(value, 1), &by) && by > 0 && bits <= 64)
        return (Range){0,
                       opcode == LLVMLShr ? ldexp(1, (int)bits - (int)(by & 63)) - 1 : (double)by};
    if (opcode == LLVMZExt && value_get_integer_bits(LLVMGetOperand(value, 0)) < 32)
        return (Range){0, ldexp(1, (int)value_get_integer_bits(LLVMGetOperand(value, 0))) - 1};
    return (Range){-INFINITY, INFINITY};
}

static Affine make_opaque(Circuit *circuit, Cell *cell)
{
    int64_t multiple = INT64_C(1) << cell->zero_bits;
    if (!cell->atom) {
        cell->atom = forms_add_atom(circuit->forms, cell, cell->varies);
        Range range = get_opaque_range(cell);
        cell->atom->range = (Range){range.low, floor(range.high / (double)multiple)};
    }
    return affine_make_term(circuit->forms, cell->atom, multiple);
}

/* Takes ownership of `name`. */
static Atom *intern_atom(Circuit *circuit, char *name, const Cell *cell, uint64_t varies)
{
    Atom *atom = g_hash_table_lookup(circuit->evolution->named, name);
    if (!atom)
        atom = forms_add_atom(circuit->forms, cell, varies);
    g_hash_table_insert(circuit->evolution->named, name, atom);
    return atom;
}

static Affine evaluate_work_item_call(Circuit *circuit, const Cell *cell)
{
    int64_t dimension = 0;
    if (!builtin_is_work_item_function(cell->builtin) || LLVMGetNumArgOperands(cell->value) == 0 ||
        !lir_get_constant(LLVMGetOperand(cell->value, 0), &dimension) || dimension < 0 ||
        dimension > 2)
        return (Affine){};
    uint32_t size = circuit->hw->signature->required_group[dimension];
    if (size && cell->builtin == BUILTIN_LOCAL_SIZE)
        return affine_make_constant(circuit->forms, size);
    Atom *atom = intern_atom(circuit, g_strdup_printf("%u %d", cell->builtin, (int)dimension), NULL,
                             cell->varies);
    atom->is_lane_id = (cell->varies & VARIES_LANE) != 0;
    bool is_bounded = size && cell->builtin == BUILTIN_LOCAL_ID;
    atom->range = (Range){0, is_bounded ? size - 1.0 : (double)INFINITY};
    bool is_whole_groups = size && cell->builtin == BUILTIN_GLOBAL_SIZE;
    return affine_make_term(circuit->forms, atom, is_whole_groups ? size : 1);
}

/* Returns the byte offset that a GEP adds to its pointer. */
static Affine evaluate_offset(Circuit *circuit, LLVMValueRef value, const Cell *user)
{
    Affine offset = affine_make_constant(circuit->forms, 0);
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(LirIndex));
    lir_decode_gep(circuit->layout, value, indices);
    for (guint i = 0; i < indices->len; i++) {
        LirIndex entry = g_array_index(indices, LirIndex, i);
        Affine term = entry.index ? evolution_get_affine(circuit, entry.index, user)
                                  : affine_make_constant(circuit->forms, entry.offset_bytes);
        offset = affine_add(circuit->forms, offset, term, entry.index ? entry.stride_bytes : 1);
    }
    return offset;
}

/* Whether the variable part of `a` has zeros wherever `bits` has ones. */
static bool is_clear(Affine a, int64_t bits)
{
    return a.form && bits >= 0 &&
           a.form->divisor % round_up_to_power_of_two((uint64_t)bits + 1) == 0;
}

/* `a` modulo a positive constant. The part of the constant that cannot carry into the variable part
 * stays outside, so that ring[(i + k) % N] is still seen to be adjacent for neighbouring k. */
static Affine evaluate_remainder(Circuit *circuit, const Cell *cell, Affine a, int64_t modulus)
{
    if (!a.form)
        return a;
    int64_t step = (int64_t)compute_gcd(a.form->divisor, (uint64_t)modulus);
    int64_t inside = (a.constant % modulus + modulus) % modulus;
    int64_t outside = inside % step;
    if (step == modulus)
        return affine_make_constant(circuit->forms, outside);
    char *name = g_strdup_printf("%p %" PRId64 " %" PRId64 " %u", (const void *)a.form,
                                 inside - outside, modulus, cell->region);
    Atom *atom = intern_atom(circuit, name, cell, cell->varies);
    int64_t values = modulus / step;
    atom->range = (Range){0, (double)(values - 1)};
    Affine result = affine_make_term(circuit->forms, atom, step);
    result.constant = outside;
    return result;
}

static Affine evaluate_mask(Circuit *circuit, const Cell *cell, Affine a, int64_t mask)
{
    /* Masks that keep 31 bits or more only convert between integer types. */
    uint64_t filled = (uint64_t)mask | ((uint64_t)mask - 1);
    if (mask == 0 || (filled & (filled + 1)) != 0)
        return (Affine){};
    int64_t cleared = (int64_t)(filled - (uint64_t)mask);
    if (!is_clear(a, cleared))
        return (Affine){};
    a.constant &= ~cleared;
    return filled >= INT32_MAX ? a : evaluate_remainder(circuit, cell, a, (int64_t)filled + 1);
}

static Affine evaluate_constant_operation(Circuit *circuit, const Cell *cell, Affine a, int64_t by)
{
    Forms *forms = circuit->forms;
    bool is_shift = by >= 0 && by < 60;
    switch (lir_get_opcode(cell->value)) {
    case LLVMShl:
        return is_shift ? affine_add(forms, affine_make_constant(forms, 0), a, INT64_C(1) << by)
                        : (Affine){};
    case LLVMAShr:
    case LLVMLShr:
        return is_shift ? affine_divide(forms, a, INT64_C(1) << by) : (Affine){};
    case LLVMSDiv:
    case LLVMUDiv:
        return by > 0 ? affine_divide(forms, a, by) : (Affine){};
    case LLVMSRem:
    case LLVMURem:
        return by > 0 ? evaluate_remainder(circuit, cell, a, by) : (Affine){};
    case LLVMAnd:
        return evaluate_mask(circuit, cell, a, by);
    case LLVMOr:
        return is_clear(a, by) ? (Affine){a.form, a.constant | by} : (Affine){};
    case LLVMXor:
        if (by == -1)
            return affine_add(forms, affine_make_constant(forms, -1), a, -1);
        return is_clear(a, by) ? (Affine){a.form, a.constant ^ by} : (Affine){};
    default:
        return (Affine){};
    }
}

static bool is_addition(LLVMValueRef value)
{
    LLVMOpcode opcode = lir_get_opcode(value);
    return opcode == LLVMAdd || (opcode == LLVMOr && LLVMGetIsDisjoint(value));
}

static Affine combine_operands(Circuit *circuit, LLVMValueRef value, Affine a, Affine b)
{
    if (lir_get_opcode(value) == LLVMMul)
        return affine_multiply(circuit->forms, a, b);
    return affine_add(circuit->forms, a, b, is_addition(value) ? 1 : -1);
}

/* If the result has too many terms, the longer operand becomes one unknown. Unrolled copies share
 * it, so they are still seen to be adjacent, which they would not be with an unknown each. */
static Affine evaluate_sum_or_product(Circuit *circuit, LLVMValueRef value, Affine a, Affine b)
{
    Affine result = combine_operands(circuit, value, a, b);
    if (result.form || !a.form || !b.form)
        return result;
    bool is_second = b.form->term_count > a.form->term_count;
    Cell *longer = graph_find_cell(circuit, LLVMGetOperand(value, is_second));
    if (!longer || (is_second ? b : a).form->term_count < 2)
        return result;
    Affine unknown = make_opaque(circuit, longer);
    return combine_operands(circuit, value, is_second ? a : unknown, is_second ? unknown : b);
}

static Affine evaluate_arithmetic(Circuit *circuit, const Cell *cell)
{
    LLVMValueRef value = cell->value;
    Affine a = evolution_get_affine(circuit, LLVMGetOperand(value, 0), cell);
    Affine b = evolution_get_affine(circuit, LLVMGetOperand(value, 1), cell);
    if (is_addition(value) || lir_get_opcode(value) == LLVMSub || lir_get_opcode(value) == LLVMMul)
        return evaluate_sum_or_product(circuit, value, a, b);
    int64_t by = b.constant;
    if (affine_is_constant(b) || lir_get_constant(LLVMGetOperand(value, 1), &by))
        return evaluate_constant_operation(circuit, cell, a, by);
    return (Affine){};
}

static bool affine_varies_in(Affine a, const CircuitLoop *loop)
{
    for (uint32_t t = 0; t < a.form->term_count; t++)
        if (term_varies_in(&a.form->terms[t], loop))
            return true;
    return false;
}

static bool is_conversion(LLVMValueRef value)
{
    LLVMOpcode opcode = lir_get_opcode(value);
    return opcode == LLVMSExt || opcode == LLVMZExt || opcode == LLVMTrunc || opcode == LLVMFreeze;
}

static LLVMValueRef peel_loop(Circuit *circuit, const Cell *last, Affine *step);

/* Takes one addition off the value that a phi gets from the latch, and returns the rest. */
static LLVMValueRef peel_increment(Circuit *circuit, const Cell *phi, LLVMValueRef value,
                                   Affine *step)
{
    LLVMOpcode opcode = lir_get_opcode(value);
    const Cell *cell = graph_find_cell(circuit, value);
    if (!cell || !cell->loop)
        return NULL;
    if (cell->loop != phi->loop)
        return cell->loop->parent == phi->loop ? peel_loop(circuit, cell, step) : NULL;
    if (is_conversion(value))
        return LLVMGetOperand(value, 0);
    if (opcode == LLVMGetElementPtr) {
        *step = affine_add(circuit->forms, *step, evaluate_offset(circuit, value, phi), 1);
        return LLVMGetOperand(value, 0);
    }
    if (!is_addition(value) && opcode != LLVMSub)
        return NULL;
    const Cell *right = graph_find_cell(circuit, LLVMGetOperand(value, 1));
    unsigned rest = is_addition(value) && right && cell_varies_in(right, phi->loop);
    Affine increment = evolution_get_affine(circuit, LLVMGetOperand(value, 1 - rest), phi);
    *step = affine_add(circuit->forms, *step, increment, is_addition(value) ? 1 : -1);
    return LLVMGetOperand(value, rest);
}

static LLVMValueRef strip_conversions(LLVMValueRef value)
{
    while (is_conversion(value))
        value = LLVMGetOperand(value, 0);
    return value;
}

/* Whether `value` is the phi, or the same variable in another width. Rotating a loop leaves a
 * `short` counter with such a twin, since C compares and adds it as an `int`. */
static bool is_same_variable(Circuit *circuit, const Cell *phi, LLVMValueRef value)
{
    const Cell *twin = graph_find_cell(circuit, value);
    if (twin == phi || !twin || twin->kind != CELL_CARRIED || twin->loop != phi->loop)
        return twin == phi;
    Affine first = evolution_get_affine(circuit, graph_get_incoming(circuit, phi, false), phi);
    Affine other = evolution_get_affine(circuit, graph_get_incoming(circuit, twin, false), phi);
    return first.form && first.form == other.form && first.constant == other.constant &&
           strip_conversions(graph_get_incoming(circuit, phi, true)) ==
               strip_conversions(graph_get_incoming(circuit, twin, true));
}

/* Returns the step of a phi, if it is loop-invariant. */
static Affine find_step(Circuit *circuit, const Cell *phi)
{
    Affine step = affine_make_constant(circuit->forms, 0);
    LLVMValueRef value = graph_get_incoming(circuit, phi, true);
    for (int i = 0; i < MAX_INCREMENTS && value && step.form; i++) {
        if (is_same_variable(circuit, phi, value))
            return affine_varies_in(step, phi->loop) ? (Affine){} : step;
        value = peel_increment(circuit, phi, value, &step);
    }
    return (Affine){};
}

/* Takes all the additions of an inner loop off the value that leaves it, which is what the loop's
 * own counter gets from the latch. Returns the value with which that counter began. */
static LLVMValueRef peel_loop(Circuit *circuit, const Cell *last, Affine *step)
{
    const CircuitLoop *inner = last->loop;
    for (const Cell *counter = inner->entry + 1; counter->kind == CELL_CARRIED; counter++) {
        if (graph_get_incoming(circuit, counter, true) != last->value)
            continue;
        Affine each = find_step(circuit, counter);
        if (each.form && !inner->trip_count)
            g_ptr_array_add(circuit->evolution->crossed, (gpointer)inner);
        if (!each.form || !inner->trip_count || inner->trip_count > INT32_MAX)
            return NULL;
        *step = affine_add(circuit->forms, *step, each, (int64_t)inner->trip_count);
        return graph_get_incoming(circuit, counter, false);
    }
    return NULL;
}

static Affine evaluate_induction(Circuit *circuit, Cell *phi)
{
    Affine step = find_step(circuit, phi);
    if (!step.form)
        return step;
    phi->free_running = true;
    Affine first = evolution_get_affine(circuit, graph_get_incoming(circuit, phi, false), phi);
    Affine count = affine_make_term(circuit->forms, phi->loop->counter, 1);
    return affine_add(circuit->forms, first, affine_multiply(circuit->forms, step, count), 1);
}

static Affine evaluate_call(Circuit *circuit, const Cell *cell)
{
    if (cell->builtin != BUILTIN_MULTIPLY_24 && cell->builtin != BUILTIN_MULTIPLY_ADD_24)
        return evaluate_work_item_call(circuit, cell);
    Affine product = affine_multiply(
        circuit->forms, evolution_get_affine(circuit, LLVMGetOperand(cell->value, 0), cell),
        evolution_get_affine(circuit, LLVMGetOperand(cell->value, 1), cell));
    if (cell->builtin == BUILTIN_MULTIPLY_24)
        return product;
    return affine_add(circuit->forms, product,
                      evolution_get_affine(circuit, LLVMGetOperand(cell->value, 2), cell), 1);
}

/* A choice among values that differ only by constants is one of them plus a bounded unknown. */
static Affine evaluate_selection(Circuit *circuit, const Cell *cell, unsigned first_input)
{
    LLVMValueRef value = cell->value;
    unsigned end = (unsigned)LLVMGetNumOperands(value);
    Affine first = evolution_get_affine(circuit, LLVMGetOperand(value, first_input), cell);
    int64_t low = 0;
    int64_t high = 0;
    uint64_t step = 0;
    for (unsigned i = first_input + 1; i < end; i++) {
        Affine other = evolution_get_affine(circuit, LLVMGetOperand(value, i), cell);
        if (!first.form || other.form != first.form)
            return (Affine){};
        low = MIN(low, other.constant - first.constant);
        high = MAX(high, other.constant - first.constant);
        step = compute_gcd(step, get_magnitude(other.constant - first.constant));
    }
    /* Pointers with equal offsets still differ in their objects. */
    if (step == 0)
        return lir_is_pointer(value) && end > 1 ? (Affine){} : first;
    Atom *choice = forms_add_atom(circuit->forms, cell, cell->varies);
    choice->range = (Range){0, (double)(high - low) / (double)step};
    first.constant += low;
    return affine_add(circuit->forms, first,
                      affine_make_term(circuit->forms, choice, (int64_t)step), 1);
}

static Affine evaluate_pointer(Circuit *circuit, LLVMValueRef value, const Cell *user)
{
    Affine base = evolution_get_affine(circuit, LLVMGetOperand(value, 0), user);
    return affine_add(circuit->forms, base, evaluate_offset(circuit, value, user), 1);
}

static Affine evaluate_cell(Circuit *circuit, Cell *cell)
{
    LLVMValueRef value = cell->value;
    if (cell->kind == CELL_CARRIED)
        return evaluate_induction(circuit, cell);
    if (cell->kind == CELL_OP && cell->access->op->kind != HW_REGISTER)
        return (Affine){};
    if (cell->kind == CELL_OP)
        return evolution_get_affine(circuit, LLVMGetOperand(value, 0), cell);
    switch (lir_get_opcode(value)) {
    case LLVMAlloca:
        return affine_make_constant(circuit->forms, 0);
    case LLVMGetElementPtr:
        return evaluate_pointer(circuit, value, cell);
    case LLVMCall:
        return evaluate_call(circuit, cell);
    case LLVMPHI:
    case LLVMSelect:
        return evaluate_selection(circuit, cell, lir_get_opcode(value) == LLVMSelect);
    case LLVMTrunc:
    case LLVMSExt:
    case LLVMZExt:
    case LLVMFreeze: {
        LLVMValueRef source = LLVMGetOperand(value, 0);
        const Cell *from = graph_find_cell(circuit, source);
        if (cell->wraps && lir_get_opcode(value) == LLVMZExt)
            return evaluate_remainder(circuit, cell, evolution_get_affine(circuit, source, cell),
                                      INT64_C(1) << value_get_integer_bits(source));
        /* Widening a narrow unknown is what gives it bounds. */
        if (cell->wraps || (lir_get_opcode(value) == LLVMZExt &&
                            value_get_integer_bits(source) < 32 && from && from->atom))
            return (Affine){};
        return evolution_get_affine(circuit, source, cell);
    }
    default:
        return LLVMIsABinaryOperator(value) ? evaluate_arithmetic(circuit, cell) : (Affine){};
    }
}

static bool is_address_like(LLVMValueRef value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    return kind == LLVMPointerTypeKind ||
           (kind == LLVMIntegerTypeKind && value_get_integer_bits(value) > 1);
}

static void resolve_cell(Circuit *circuit, Cell *cell)
{
    Affine affine = is_address_like(cell->value) ? evaluate_cell(circuit, cell) : (Affine){};
    cell->affine = affine.form ? affine : make_opaque(circuit, cell);
}

static Affine evaluate_invariant(Circuit *circuit, LLVMValueRef value, const Cell *user)
{
    int64_t constant = 0;
    if (lir_get_constant(value, &constant))
        return affine_make_constant(circuit->forms, constant);
    if (lir_get_opcode(value) == LLVMGetElementPtr)
        return evaluate_pointer(circuit, value, user);
    if (lir_is_pointer(value) && !LLVMIsAConstantExpr(value))
        return affine_make_constant(circuit->forms, 0);
    Atom *atom = g_hash_table_lookup(circuit->evolution->arguments, value);
    if (!atom) {
        atom = forms_add_atom(circuit->forms, NULL, 0);
        g_hash_table_insert(circuit->evolution->arguments, value, atom);
    }
    return affine_make_term(circuit->forms, atom, 1);
}

Affine evolution_get_affine(Circuit *circuit, LLVMValueRef value, const Cell *user)
{
    Cell *cell = graph_find_cell(circuit, value);
    if (!cell)
        return evaluate_invariant(circuit, value, user);
    if (!cell->affine.form && cell >= user && cell->loop && cell_varies_in(cell, cell->loop))
        return (Affine){};
    if (!cell->affine.form) {
        /* Logic that is not hoisted, or not evaluated yet. */
        Evolution *evolution = circuit->evolution;
        if (evolution->lookahead == MAX_LOOKAHEAD || cell->kind == CELL_CARRIED)
            return (Affine){};
        evolution->lookahead++;
        resolve_cell(circuit, cell);
        evolution->lookahead--;
    }
    /* After a loop, a value belongs to the last iteration, whose index is not tracked. */
    for (const CircuitLoop *left = cell->loop; !loop_contains(left, user); left = left->parent)
        if (affine_varies_in(cell->affine, left))
            return make_opaque(circuit, cell);
    return cell->affine;
}

void evolution_analyse(Circuit *circuit)
{
    Arena *scratch = circuit->scratch;
    circuit->forms = forms_new(scratch);
    Evolution *evolution = circuit->evolution = ARENA_NEW(scratch, Evolution);
    evolution->named =
        arena_adopt(scratch, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                    (GDestroyNotify)g_hash_table_unref);
    evolution->crossed = arena_new_list(scratch);
    evolution->arguments = lir_new_table(scratch);
    for (CircuitLoop *loop = circuit->loops; loop < circuit->loops_end; loop++) {
        loop->counter = forms_add_atom(circuit->forms, loop->entry, loop_get_mask(loop));
        loop->counter->counts = loop;
        loop->counter->range.low = 0;
    }
    FOR_EACH (cell, circuit->cells, circuit->cell_count) {
        cell->affine = (Affine){};
        cell->atom = NULL;
    }
    FOR_EACH (cell, circuit->cells, circuit->cell_count)
        if (cell->value && !cell->affine.form && is_address_like(cell->value))
            resolve_cell(circuit, cell);
    FOR_EACH (access, circuit->accesses, circuit->hw->op_count) {
        const HwOp *op = access->op;
        if (!hw_is_access(op))
            continue;
        LLVMValueRef pointer = LLVMGetOperand(op->instruction, op->pointer_operand);
        access->address = evolution_get_affine(circuit, pointer, access->cell);
        if (!access->address.form) {
            Atom *unknown = forms_add_atom(circuit->forms, access->cell, access->cell->varies);
            access->address = affine_make_term(circuit->forms, unknown, 1);
        }
    }
}

/* How far the counters of loops can move a value. */
static double compute_counter_span(const Form *form)
{
    double span = 0;
    FOR_EACH (term, form->terms, form->term_count) {
        bool counts = false;
        for (int i = 0; i < MAX_FACTORS && term->factors[i]; i++)
            counts |= term->factors[i]->counts != NULL;
        Range range = term_get_range(term, (double)term->coefficient);
        span += counts ? range.high - range.low : 0;
    }
    return span;
}

bool evolution_is_outdated(Circuit *circuit)
{
    bool found = false;
    for (guint i = 0; i < circuit->evolution->crossed->len; i++)
        found |= ((const CircuitLoop *)circuit->evolution->crossed->pdata[i])->trip_count != 0;
    FOR_EACH (cell, circuit->cells, circuit->cell_count) {
        if (!cell->affine.form ||
            (lir_get_opcode(cell->value) != LLVMZExt && lir_get_opcode(cell->value) != LLVMSExt))
            continue;
        uint32_t bits = value_get_integer_bits(LLVMGetOperand(cell->value, 0));
        cell->wraps = bits < 32 && compute_counter_span(cell->affine.form) >= ldexp(1, (int)bits);
        found |= cell->wraps;
    }
    return found;
}
