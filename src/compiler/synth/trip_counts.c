/* Trip count and termination analysis of loops. */
#include "compiler/synth/circuit.h"

/* The loop goes on while `counter` is less than `bound`, or as the flags say. */
typedef struct {
    LLVMValueRef counter, bound;
    bool descends, inclusive, until_equal, is_signed;
} ExitTest;

static bool read_predicate(LLVMIntPredicate predicate, bool stays_if_true, ExitTest *test)
{
    if (predicate == LLVMIntEQ || predicate == LLVMIntNE) {
        test->until_equal = true;
        return (predicate == LLVMIntNE) == stays_if_true;
    }
    test->is_signed = predicate >= LLVMIntSGT;
    LLVMIntPredicate plain = test->is_signed ? predicate - LLVMIntSGT + LLVMIntUGT : predicate;
    test->descends = (plain == LLVMIntUGT || plain == LLVMIntUGE) == stays_if_true;
    test->inclusive = (plain == LLVMIntUGE || plain == LLVMIntULE) == stays_if_true;
    return true;
}

static bool changes_in(const Circuit *circuit, LLVMValueRef value, const CircuitLoop *loop)
{
    const Cell *cell = graph_find_cell(circuit, value);
    return cell && cell_varies_in(cell, loop);
}

static bool read_test(const Circuit *circuit, const CircuitLoop *loop, uint32_t block,
                      ExitTest *test)
{
    LLVMBasicBlockRef ref = circuit->hw->blocks[block].ref;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(ref);
    LLVMValueRef condition = block_get_condition(ref);
    if (!condition || !LLVMIsABranchInst(branch) || !LLVMIsAICmpInst(condition))
        return false;
    bool stays[2];
    for (unsigned i = 0; i < 2; i++)
        stays[i] = hw_loop_contains(loop->hw,
                                    hw_get_block_index(circuit->hw, LLVMGetSuccessor(branch, i)));
    if (stays[0] == stays[1] || !read_predicate(LLVMGetICmpPredicate(condition), stays[0], test))
        return false;
    unsigned swapped = changes_in(circuit, LLVMGetOperand(condition, 1), loop);
    test->counter = LLVMGetOperand(condition, swapped);
    test->bound = LLVMGetOperand(condition, 1 - swapped);
    test->descends ^= swapped;
    return !changes_in(circuit, test->bound, loop);
}

/* The constant by which a value grows in each iteration; 0 if it changes in any other way. */
static int64_t find_constant_step(Affine value, const CircuitLoop *loop)
{
    int64_t step = 0;
    for (uint32_t t = 0; value.form && t < value.form->term_count; t++) {
        const Term *term = &value.form->terms[t];
        if (term->factors[0] == loop->counter && !term->factors[1])
            step = term->coefficient;
        else if (term_varies_in(term, loop))
            return 0;
    }
    return step;
}

/* Whether the compared value is a counter in its own type, with no conversion. The affine form
 * cannot prove that, since it disregards wraparound. */
static bool is_plain_counter(const Circuit *circuit, const CircuitLoop *loop, LLVMValueRef value)
{
    const Cell *phi = graph_find_cell(circuit, value_strip_offsets(value, false));
    return phi && phi->kind == CELL_CARRIED && phi->loop == loop &&
           value_strip_offsets(graph_get_incoming(circuit, phi, true), false) == phi->value;
}

/* Whether the counter must reach a value that fails the test, rather than wrap around it. */
static bool is_bound_reached(const ExitTest *test, int64_t step)
{
    if (test->until_equal)
        return step % 2 != 0; /* An odd step visits every value. */
    uint64_t overshoot = get_magnitude(step) - 1 + test->inclusive;
    int64_t bound = 0;
    if (overshoot == 0 || !lir_get_constant(test->bound, &bound))
        return overshoot == 0;
    uint32_t bits = value_get_integer_bits(test->bound);
    uint64_t all = UINT64_MAX >> (64 - bits);
    uint64_t from_lowest = ((uint64_t)bound + (test->is_signed ? all / 2 + 1 : 0)) & all;
    return overshoot <= (test->descends ? from_lowest : all - from_lowest);
}

/* Returns the bound minus the first compared value. */
static Affine compute_gap(Circuit *circuit, const CircuitLoop *loop, const ExitTest *test,
                          Affine counter, int64_t step)
{
    Forms *forms = circuit->forms;
    Affine first = affine_add(forms, counter, affine_make_term(forms, loop->counter, step), -1);
    return affine_add(forms, evolution_get_affine(circuit, test->bound, loop->exit), first, -1);
}

static uint64_t compute_trip_count(const ExitTest *test, Affine gap, int64_t step)
{
    if (!affine_is_constant(gap))
        return 0;
    int64_t ahead = (step < 0 ? -gap.constant : gap.constant) + test->inclusive;
    uint64_t stride = get_magnitude(step);
    if (ahead < 0 || (test->until_equal && (uint64_t)ahead % stride != 0))
        return 0;
    return ((uint64_t)ahead + stride - 1) / stride + 1;
}

/* The fewest bits that the compared value passes through. */
static uint32_t get_narrowest_bits(LLVMValueRef value)
{
    value = value_strip_offsets(value, false);
    bool widens = lir_get_opcode(value) == LLVMZExt || lir_get_opcode(value) == LLVMSExt;
    return value_get_integer_bits(widens ? LLVMGetOperand(value, 0) : value);
}

static void analyse_exit(Circuit *circuit, CircuitLoop *loop, uint32_t block)
{
    ExitTest test = {};
    if (!read_test(circuit, loop, block, &test))
        return;
    Affine counter = evolution_get_affine(circuit, test.counter, loop->exit);
    int64_t step = find_constant_step(counter, loop);
    if (step == 0 || (!test.until_equal && (step < 0) != test.descends))
        return;
    uint32_t bits = value_get_integer_bits(test.counter);
    if (bits <= 64 && get_magnitude(step) < UINT64_C(1) << (bits - 1) &&
        is_plain_counter(circuit, loop, test.counter) && is_bound_reached(&test, step))
        loop->design->counted = true;
    loop->design->has_counter |=
        bits >= 32 && !test.until_equal && is_plain_counter(circuit, loop, test.counter);
    loop->is_counted = true;
    uint32_t narrowest = get_narrowest_bits(test.counter);
    if (narrowest < 32) { /* A terminating loop exits before its counter wraps around. */
        uint64_t last = ((UINT64_C(1) << narrowest) - 1) / get_magnitude(step);
        loop->counter->range.high = MIN(loop->counter->range.high, (double)last);
    }
    Affine gap = compute_gap(circuit, loop, &test, counter, step);
    if (gap.form)
        loop->trip_count_varies = gap.form->varies;
    uint64_t trip_count = compute_trip_count(&test, gap, step);
    if (trip_count && (!loop->trip_count || trip_count < loop->trip_count)) {
        loop->trip_count = trip_count;
        loop->counter->range.high = (double)(trip_count - 1);
    }
}

void trip_counts_analyse(Circuit *circuit)
{
    for (CircuitLoop *loop = circuit->loops; loop < circuit->loops_end; loop++) {
        loop->trip_count = 0;
        loop->is_counted = false;
        loop->trip_count_varies = loop->exit->varies;
        /* Only the dominators of the latch are tested in every iteration. */
        for (uint32_t b = loop->hw->end_block - 1;; b = circuit->flow[b].dominator) {
            if (circuit->hw->blocks[b].loop == loop->hw)
                analyse_exit(circuit, loop, b);
            if (b == loop->hw->first_block)
                break;
        }
        if (loop->exit_count != 1) {
            loop->is_counted = false;
            loop->trip_count = 0;
            loop->trip_count_varies = loop->exit->varies;
        }
    }
}
