/* A counter with a constant step has a closed form, also between bounds such as `base` and `base +
 * 4`. Any other counter that starts from constants is simulated pass by pass. */
#include "compiler/lower/trip_counts.h"

#include "compiler/lower/integer.h"

constexpr int MAX_SYMBOLS = 4;
constexpr int MAX_DEPTH = 12;
constexpr int MAX_SIMULATED_PASSES = 4096;
constexpr int MAX_SLICE_NODES = 64;

/* Small enough for a product of two to fit, and above every sensible count. */
#define MAX_MAGNITUDE INT32_MAX

typedef struct {
    const Cfg *cfg;
    const CfgLoop *loop;
    LLVMBasicBlockRef preheader, header, latch;
    LLVMTargetDataRef layout;
} CountedLoop;

/* constant + step * pass + the sum of factors[i] * symbols[i] */
typedef struct {
    int64_t constant, step;
    LLVMValueRef symbols[MAX_SYMBOLS];
    int64_t factors[MAX_SYMBOLS];
} AffineForm;

static bool is_counter(const CountedLoop *counted, LLVMValueRef value)
{
    return LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) == counted->header;
}

static bool is_small(int64_t number)
{
    return number >= -MAX_MAGNITUDE && number <= MAX_MAGNITUDE;
}

static bool add_product(int64_t *sum, int64_t a, int64_t b)
{
    if (!is_small(a) || !is_small(b))
        return false;
    *sum += a * b;
    return is_small(*sum);
}

static bool add_symbol(AffineForm *form, LLVMValueRef symbol, int64_t factor)
{
    for (int i = 0; i < MAX_SYMBOLS; i++) {
        if (!form->symbols[i] || form->symbols[i] == symbol) {
            form->symbols[i] = symbol;
            return add_product(&form->factors[i], factor, 1);
        }
    }
    return false;
}

static bool has_symbols(const AffineForm *form)
{
    for (int i = 0; i < MAX_SYMBOLS; i++)
        if (form->factors[i] != 0)
            return true;
    return false;
}

static bool find_counter_step(const CountedLoop *counted, LLVMValueRef counter, int64_t *step)
{
    LLVMValueRef next = lir_get_incoming(counter, counted->latch);
    *step = 0;
    if (lir_is_pointer(counter))
        return lir_strip_offsets(counted->layout, next, step) == counter;
    for (int depth = 0; next != counter; depth++) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(next);
        int64_t number;
        if (depth == MAX_DEPTH || (opcode != LLVMAdd && opcode != LLVMSub) ||
            !lir_get_constant(LLVMGetOperand(next, 1), &number) ||
            !add_product(step, number, opcode == LLVMAdd ? 1 : -1))
            return false;
        next = LLVMGetOperand(next, 0);
    }
    return true;
}

/* Adds factor * value to `form`. Types under 32 bits may wrap, and are left to simulate_passes. */
static bool add_value(const CountedLoop *counted, AffineForm *form, LLVMValueRef value,
                      int64_t factor, int depth)
{
    int64_t number = 0;
    if (lir_is_pointer(value))
        value = lir_strip_offsets(counted->layout, value, &number);
    if (!add_product(&form->constant, number, factor))
        return false;
    if (lir_get_constant(value, &number))
        return add_product(&form->constant, number, factor);
    if ((lir_is_pointer(value) || lir_get_int_bits(value) >= 32) && is_counter(counted, value))
        return find_counter_step(counted, value, &number) &&
               add_product(&form->step, number, factor) &&
               add_value(counted, form, lir_get_incoming(value, counted->preheader), factor,
                         depth + 1);

    bool varies = cfg_loop_defines(counted->cfg, counted->loop, value);
    LLVMOpcode opcode =
        depth < MAX_DEPTH && lir_get_int_bits(value) >= 32 ? LLVMGetInstructionOpcode(value) : 0;
    if (opcode == LLVMAdd || opcode == LLVMSub)
        return add_value(counted, form, LLVMGetOperand(value, 0), factor, depth + 1) &&
               add_value(counted, form, LLVMGetOperand(value, 1),
                         opcode == LLVMAdd ? factor : -factor, depth + 1);
    if (opcode == LLVMSExt)
        return add_value(counted, form, LLVMGetOperand(value, 0), factor, depth + 1);
    for (unsigned i = 0; opcode == LLVMMul && i < 2; i++) {
        int64_t product = 0;
        if (lir_get_constant(LLVMGetOperand(value, i), &number) &&
            add_product(&product, number, factor))
            return add_value(counted, form, LLVMGetOperand(value, 1 - i), product, depth + 1);
    }
    return !varies && add_symbol(form, value, factor);
}

/* Returns the first pass, from 0, in which `difference + step * pass` meets the exit test, or
 * -1. */
static int64_t find_exit_pass(LLVMValueRef test, bool exits_when, int64_t difference, int64_t step)
{
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    if (predicate >= LLVMIntUGT && predicate <= LLVMIntULE)
        predicate += LLVMIntSGT - LLVMIntUGT;
    const IntegerOp op = {LLVMICmp, predicate, 1, 64, 2};
    /* The outcome can change only where the difference reaches or passes 0. */
    int64_t crossing = step ? MAX(-difference / step, 0) : 0;
    const int64_t candidates[] = {0, crossing, crossing + 1};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        int64_t outcome;
        if (integer_apply(&op, difference + step * candidates[i], 0, &outcome) &&
            (outcome != 0) == exits_when)
            return candidates[i];
    }
    return -1;
}

static bool stays_in_range(const AffineForm *side, LLVMValueRef test, int64_t last_pass)
{
    int64_t first = side->constant, last = first + side->step * last_pass;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    bool is_unsigned = predicate >= LLVMIntUGT && predicate <= LLVMIntULE;
    return has_symbols(side) || (is_small(last) && (!is_unsigned || MIN(first, last) >= 0));
}

static uint64_t solve_passes(const CountedLoop *counted, LLVMValueRef test, bool exits_when)
{
    if (!LLVMIsAICmpInst(test) || (!lir_is_pointer(LLVMGetOperand(test, 0)) &&
                                   lir_get_int_bits(LLVMGetOperand(test, 0)) < 32))
        return 0;
    AffineForm sides[2] = {{0}, {0}}, difference = {0};
    for (unsigned i = 0; i < 2; i++)
        if (!add_value(counted, &sides[i], LLVMGetOperand(test, i), 1, 0) ||
            !add_value(counted, &difference, LLVMGetOperand(test, i), i ? -1 : 1, 0))
            return 0;
    int64_t last = has_symbols(&difference)
                       ? -1
                       : find_exit_pass(test, exits_when, difference.constant, difference.step);
    if (last < 0 || !stays_in_range(&sides[0], test, last) ||
        !stays_in_range(&sides[1], test, last))
        return 0;
    return (uint64_t)last + 1;
}

typedef enum {
    SLICE_CONSTANT,
    SLICE_COUNTER,
    SLICE_SELECT,
    SLICE_INTEGER
} SliceNodeKind;

typedef struct {
    LLVMValueRef value;
    SliceNodeKind kind;
    IntegerOp op;
    int operands[3]; /* A counter's first is its next value. */
    int64_t number;
} SliceNode;

/* The values on which an exit test depends, each but the counters after its operands. */
typedef struct {
    SliceNode nodes[MAX_SLICE_NODES];
    int count;
} ExitSlice;

/* The value's index in the slice, or -1. */
static int add_to_slice(const CountedLoop *counted, ExitSlice *slice, LLVMValueRef value, int depth)
{
    for (int i = 0; i < slice->count; i++)
        if (slice->nodes[i].value == value)
            return i;
    SliceNode node = {.value = value, .kind = SLICE_CONSTANT};
    unsigned operand_count = 0;
    if (is_counter(counted, value) &&
        lir_get_constant(lir_get_incoming(value, counted->preheader), &node.number)) {
        node.kind = SLICE_COUNTER;
    } else if (LLVMIsASelectInst(value)) {
        node.kind = SLICE_SELECT;
        operand_count = 3;
    } else if (LLVMIsAInstruction(value) && integer_decode(value, &node.op)) {
        node.kind = SLICE_INTEGER;
        operand_count = node.op.operand_count;
    } else if (!lir_get_constant(value, &node.number)) {
        return -1;
    }
    for (unsigned i = 0; i < operand_count; i++) {
        node.operands[i] = depth < MAX_DEPTH
                               ? add_to_slice(counted, slice, LLVMGetOperand(value, i), depth + 1)
                               : -1;
        if (node.operands[i] < 0)
            return -1;
    }
    if (slice->count == MAX_SLICE_NODES)
        return -1;
    slice->nodes[slice->count] = node;
    return slice->count++;
}

static bool slice_run_pass(ExitSlice *slice)
{
    FOR_EACH (step, slice->nodes, slice->count) {
        int64_t a = slice->nodes[step->operands[0]].number;
        int64_t b = slice->nodes[step->operands[1]].number;
        if (step->kind == SLICE_SELECT)
            step->number = a ? b : slice->nodes[step->operands[2]].number;
        else if (step->kind == SLICE_INTEGER && !integer_apply(&step->op, a, b, &step->number))
            return false;
    }
    return true;
}

static uint64_t simulate_passes(const CountedLoop *counted, LLVMValueRef test, bool exits_when)
{
    ExitSlice slice = {.count = 0};
    int outcome = add_to_slice(counted, &slice, test, 0);
    for (int i = 0; i < slice.count && outcome >= 0; i++) {
        if (slice.nodes[i].kind != SLICE_COUNTER)
            continue;
        int next = add_to_slice(counted, &slice,
                                lir_get_incoming(slice.nodes[i].value, counted->latch), 0);
        if (next < 0)
            return 0;
        slice.nodes[i].operands[0] = next;
    }
    int64_t next[MAX_SLICE_NODES] = {0};
    for (uint64_t pass = 1; outcome >= 0 && pass <= MAX_SIMULATED_PASSES; pass++) {
        if (!slice_run_pass(&slice))
            return 0;
        if ((slice.nodes[outcome].number != 0) == exits_when)
            return pass;
        for (int i = 0; i < slice.count; i++)
            next[i] = slice.nodes[slice.nodes[i].operands[0]].number;
        for (int i = 0; i < slice.count; i++)
            if (slice.nodes[i].kind == SLICE_COUNTER)
                slice.nodes[i].number = next[i];
    }
    return 0;
}

/* Splits `a && b` if the loop exits on false, or `a || b` if it exits on true. */
static bool split_test(LLVMValueRef test, bool exits_when, LLVMValueRef halves[2])
{
    int64_t number;
    if (LLVMGetInstructionOpcode(test) == (exits_when ? LLVMOr : LLVMAnd))
        halves[1] = LLVMGetOperand(test, 1);
    else if (LLVMIsASelectInst(test) &&
             lir_get_constant(LLVMGetOperand(test, exits_when ? 1 : 2), &number) &&
             (number != 0) == exits_when)
        halves[1] = LLVMGetOperand(test, exits_when ? 2 : 1);
    else
        return false;
    halves[0] = LLVMGetOperand(test, 0);
    return true;
}

static uint64_t count_passes(const CountedLoop *counted, LLVMValueRef test, bool exits_when,
                             int depth, bool *is_exact)
{
    uint64_t passes = solve_passes(counted, test, exits_when);
    if (passes == 0)
        passes = simulate_passes(counted, test, exits_when);
    LLVMValueRef halves[2];
    if (passes > 0 || depth == 4 || !split_test(test, exits_when, halves))
        return passes;
    *is_exact = false;
    uint64_t a = count_passes(counted, halves[0], exits_when, depth + 1, is_exact);
    uint64_t b = count_passes(counted, halves[1], exits_when, depth + 1, is_exact);
    return a && b ? MIN(a, b) : a + b;
}

TripCount trip_count_analyze(const Cfg *cfg, const CfgLoop *loop)
{
    uint32_t latch = loop->end_block - 1, own = cfg->blocks[latch].loop;
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(cfg->blocks[latch].ref));
    const CountedLoop counted = {cfg,
                                 loop,
                                 cfg->blocks[loop->preheader].ref,
                                 cfg->blocks[loop->first_block].ref,
                                 cfg->blocks[latch].ref,
                                 LLVMGetModuleDataLayout(module)};
    TripCount best = {0};
    /* Only an exit that dominates the latch bounds the loop. */
    for (uint32_t b = latch; b >= loop->first_block; b = cfg->blocks[b].dominator) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(cfg->blocks[b].ref);
        if (cfg->blocks[b].loop != own || !LLVMIsABranchInst(branch) || !LLVMIsConditional(branch))
            continue;
        TripCount exit = {.branch = branch, .is_exact = true};
        exit.exits_when = !cfg_loop_has_block(cfg, loop, LLVMGetSuccessor(branch, 0));
        if (!exit.exits_when && cfg_loop_has_block(cfg, loop, LLVMGetSuccessor(branch, 1)))
            continue;
        exit.passes =
            count_passes(&counted, LLVMGetCondition(branch), exit.exits_when, 0, &exit.is_exact);
        if (exit.passes == 0 || (best.passes > 0 && exit.passes > best.passes))
            continue;
        exit.iterations = exit.passes - (b == loop->first_block && b != latch);
        best = exit;
    }
    best.is_only_exit = cfg_count_loop_exits(cfg, loop) == 1;
    return best;
}
