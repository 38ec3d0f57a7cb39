/* Covers all iterations of a loop, by the first of three methods that works:
 *
 * 1. Induction. Trial passes guess each variable's step and the last iteration. One pass with a
 *    symbolic iteration number then covers the loop, and verifies those guesses.
 * 2. Unrolling, for short loops such as `for (s = n / 2; s > 0; s >>= 1)`.
 * 3. One pass in which every variable is unknown. */
#include "exec/range/analysis.h"

constexpr int MAX_STEP_COUNT = 1 << 20; /* Instructions visited. Beyond it nothing is proved. */
constexpr int MAX_UNROLLED_ITERATIONS = 64;
constexpr int MAX_EXIT_CONDITION_DEPTH = 3;
constexpr int MAX_ITERATION_BITS = 48;

/* A phi of the loop's header. */
typedef struct {
    LLVMValueRef next; /* The incoming value from the latch. */
    LLVMValueRef phi;
    AbstractValue *value;
    AbstractValue initial, pending;
    bool is_induction;
    int64_t step;
} LoopVariable;

typedef struct {
    Analysis *analysis;
    const HwLoop *loop;
    LoopVariable *variables;
    size_t variable_count;
    Linear iteration;

    /* The state at the loop's entry, which discard_passes restores. */
    Analysis saved;
    BlockEntry *saved_entries;
    guint saved_access_count;
} LoopAnalysis;

static void find_variables(LoopAnalysis *state)
{
    Analysis *analysis = state->analysis;
    const HwBlock *blocks = analysis->hw->blocks;
    g_autoptr(GArray) variables = g_array_new(false, false, sizeof(LoopVariable));
    LIR_EACH_PHI (phi, blocks[state->loop->first_block].ref) {
        AbstractValue *value = g_hash_table_lookup(analysis->values, phi);
        if (!value)
            continue;
        LLVMValueRef next = lir_get_incoming(phi, blocks[state->loop->end_block - 1].ref);
        LoopVariable variable = {next, phi, value, .initial = *value, .is_induction = true};
        g_array_append_val(variables, variable);
    }
    state->variables = ARENA_FROM_ARRAY(analysis->arena, LoopVariable, variables);
    state->variable_count = variables->len;
}

static void discard_passes(const LoopAnalysis *state)
{
    Analysis *analysis = state->analysis;
    uint64_t step_count = analysis->step_count;
    *analysis = state->saved;
    analysis->step_count = step_count;
    memcpy(analysis->entries, state->saved_entries, analysis->hw->block_count * sizeof(BlockEntry));
    g_array_set_size(analysis->global_accesses, state->saved_access_count);
}

/* Returns whether the back edge is feasible, and leaves its constraints in force. */
static bool run_pass(const LoopAnalysis *state)
{
    Analysis *analysis = state->analysis;
    const HwLoop *loop = state->loop;
    BlockEntry *back_edge = &analysis->back_edges[loop->index];
    *back_edge = (BlockEntry){0};
    for (uint32_t block = loop->first_block + 1; block < loop->end_block; block++)
        analysis->entries[block] = (BlockEntry){0};
    if (analysis->divergence_end < loop->end_block) /* The work-items rejoined in the last pass. */
        analysis->divergence_end = state->saved.divergence_end;
    analysis_run_body(analysis, loop);
    analysis->constraints = back_edge->constraints;
    return back_edge->edge_count > 0;
}

/* Runs one pass that represents iterations 0 to `last`. */
static bool run_iterations(LoopAnalysis *state, Int128 last)
{
    Analysis *analysis = state->analysis;
    discard_passes(state);
    state->iteration = linear_make_symbol(analysis->symbols, (Interval){0, last}, 0);
    FOR_EACH (variable, state->variables, state->variable_count) {
        *variable->value = variable->initial;
        if (variable->is_induction)
            variable->value->form = linear_add(analysis->symbols, &variable->initial.form,
                                               &state->iteration, variable->step);
        else
            *variable->value = analysis_make_unknown(analysis, variable->phi);
    }
    return run_pass(state);
}

/* Returns false unless `variable` changed by a constant on the back edge of the last pass. */
static bool measure_step(Analysis *analysis, const LoopVariable *variable, int64_t *step)
{
    AbstractValue next = analysis_get_value(analysis, variable->next);
    Linear change = linear_add(analysis->symbols, &next.form, &variable->value->form, -1);
    unsigned bits = lir_get_int_bits(variable->phi);
    linear_narrow(analysis->symbols, &change, analysis->constraints);
    change = linear_wrap(analysis->symbols, &change, interval_from_type(bits ? bits : 64, true));
    *step = (int64_t)change.range.low;
    return linear_is_constant(&change) && next.object == variable->initial.object;
}

/* Returns whether every step held in the last pass, and demotes the variables whose step did
 * not. */
static bool verify_steps(const LoopAnalysis *state)
{
    bool all_hold = true;
    FOR_EACH (variable, state->variables, state->variable_count) {
        int64_t step;
        if (variable->is_induction &&
            (!measure_step(state->analysis, variable, &step) || step != variable->step))
            all_hold = variable->is_induction = false;
    }
    return all_hold;
}

/* Lowers `*last` to the iteration in which the operands of a comparison in `condition` meet. */
static void guess_from_condition(const LoopAnalysis *state, LLVMValueRef condition, int depth,
                                 Int128 *last)
{
    Analysis *analysis = state->analysis;
    if (!LLVMIsAInstruction(condition) || depth > MAX_EXIT_CONDITION_DEPTH)
        return;
    if (lir_get_opcode(condition) != LLVMICmp) {
        for (int i = 0; lir_get_int_bits(condition) == 1 && i < LLVMGetNumOperands(condition); i++)
            guess_from_condition(state, LLVMGetOperand(condition, (unsigned)i), depth + 1, last);
        return;
    }
    Linear left = analysis_get_integer(analysis, LLVMGetOperand(condition, 0), true);
    Linear right = analysis_get_integer(analysis, LLVMGetOperand(condition, 1), true);
    Linear difference = linear_add(analysis->symbols, &left, &right, -1);
    int64_t slope = linear_get_coefficient(&difference, state->iteration.terms[0].symbol);
    if (slope == 0)
        return;
    Linear start = linear_add(analysis->symbols, &difference, &state->iteration, -slope);
    Int128 root = -divide_rounding_down(slope > 0 ? start.range.low : start.range.high, slope);
    if (root >= 0)
        *last = MIN(*last, root);
}

/* Follows a pass over iterations 0 and 1. The last iteration is the result or its successor. */
static Int128 guess_last_iteration(const LoopAnalysis *state)
{
    Analysis *analysis = state->analysis;
    const HwLoop *loop = state->loop;
    Int128 last = compute_power_of_two(MAX_ITERATION_BITS);
    analysis->constraints = NULL;
    for (uint32_t block = loop->first_block; block < loop->end_block; block++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(analysis->hw->blocks[block].ref);
        if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) ||
            analysis->entries[block].edge_count == 0)
            continue;
        for (unsigned i = 0; i < 2; i++)
            if (hw_get_block_index(analysis->hw, LLVMGetSuccessor(branch, i)) >= loop->end_block)
                guess_from_condition(state, LLVMGetCondition(branch), 0, &last);
    }
    return last;
}

static bool cover_by_induction(LoopAnalysis *state)
{
    Analysis *analysis = state->analysis;
    if (!run_iterations(state, 0))
        return true;
    FOR_EACH (variable, state->variables, state->variable_count)
        variable->is_induction = measure_step(analysis, variable, &variable->step);
    run_iterations(state, 1);
    verify_steps(state);
    Int128 guess = guess_last_iteration(state);
    for (Int128 last = guess;
         last <= guess + 1 && last < compute_power_of_two(MAX_ITERATION_BITS);) {
        if (!run_iterations(state, last))
            return true;
        if (!verify_steps(state))
            continue;
        Linear repeating = state->iteration;
        linear_narrow(analysis->symbols, &repeating, analysis->constraints);
        if (repeating.range.high < last)
            return true;
        last++;
    }
    return false;
}

static uint64_t count_exit_edges(const LoopAnalysis *state)
{
    uint64_t edge_count = 0;
    for (size_t block = state->loop->end_block; block < state->analysis->hw->block_count; block++)
        edge_count += state->analysis->entries[block].edge_count;
    return edge_count;
}

/* Later blocks see the values of the last pass, so no earlier pass may leave the loop. */
static bool cover_by_unrolling(LoopAnalysis *state)
{
    discard_passes(state);
    uint64_t exit_count = count_exit_edges(state);
    FOR_EACH (variable, state->variables, state->variable_count)
        variable->pending = variable->initial;
    for (int iteration = 0; iteration < MAX_UNROLLED_ITERATIONS; iteration++) {
        FOR_EACH (variable, state->variables, state->variable_count)
            *variable->value = variable->pending;
        if (!run_pass(state))
            return true;
        if (count_exit_edges(state) != exit_count)
            return false;
        FOR_EACH (variable, state->variables, state->variable_count)
            variable->pending = analysis_get_value(state->analysis, variable->next);
    }
    return false;
}

static void run_loop(Analysis *analysis, const HwLoop *loop)
{
    g_autofree BlockEntry *entries =
        g_memdup2(analysis->entries, analysis->hw->block_count * sizeof(BlockEntry));
    LoopAnalysis state = {.analysis = analysis,
                          .loop = loop,
                          .saved = *analysis,
                          .saved_entries = entries,
                          .saved_access_count = analysis->global_accesses->len};
    find_variables(&state);
    /* Unrolling may still prove what induction cannot, such as an index `i * i - i`. */
    bool is_covered = cover_by_induction(&state);
    if ((is_covered && !(analysis->risks & ~state.saved.risks & GROUPS_MAY_FAULT)) ||
        cover_by_unrolling(&state))
        return;
    FOR_EACH (variable, state.variables, state.variable_count)
        variable->is_induction = false;
    run_iterations(&state, 0);
}

void analysis_run_body(Analysis *analysis, const HwLoop *loop)
{
    const HwKernel *hw = analysis->hw;
    uint32_t end = loop ? loop->end_block : (uint32_t)hw->block_count;
    for (uint32_t block = loop ? loop->first_block : 0; block < end;) {
        if (analysis->step_count > MAX_STEP_COUNT) {
            analysis->risks |= GROUPS_MAY_FAULT | GROUPS_IRREGULAR;
            return;
        }
        const HwLoop *inner = hw->blocks[block].loop != loop ? hw->blocks[block].loop : NULL;
        if (analysis->entries[block].edge_count > 0) {
            if (inner)
                run_loop(analysis, inner);
            else
                analysis_run_block(analysis, block);
        }
        block = inner ? inner->end_block : block + 1;
    }
}
