/* Rewrites latencies where the compiler builds several operators as one: chains that it may
 * reassociate become balanced trees, a multiply and an add share a DSP block, and a float sum from
 * zero uses that block's accumulator. */
#include "compiler/synth/decomposition.h"

static const char multiply_add[] = "float multiply-add";
static const char dot_product[] = "float dot product";

typedef enum {
    CHAIN_NONE,
    CHAIN_FLOAT_SUM,
    CHAIN_FLOAT_PRODUCT,
    CHAIN_SUM,
    CHAIN_PRODUCT,
    CHAIN_AND,
    CHAIN_OR,
    CHAIN_XOR,
    CHAIN_MIN,
    CHAIN_MAX,
} Chain;

static Chain classify_chain(const Cell *cell)
{
    if (cell->kind != CELL_VALUE || (cell->cycles == 0 && cell->logic_ticks == 0))
        return CHAIN_NONE;
    static const Chain chains[] = {
        [LLVMFAdd] = CHAIN_FLOAT_SUM,
        [LLVMFSub] = CHAIN_FLOAT_SUM,
        [LLVMFMul] = CHAIN_FLOAT_PRODUCT,
        [LLVMAdd] = CHAIN_SUM,
        [LLVMSub] = CHAIN_SUM,
        [LLVMMul] = CHAIN_PRODUCT,
        [LLVMAnd] = CHAIN_AND,
        [LLVMOr] = CHAIN_OR,
        [LLVMXor] = CHAIN_XOR,
    };
    LLVMOpcode opcode = lir_get_opcode(cell->value);
    if (opcode < G_N_ELEMENTS(chains) && chains[opcode] != CHAIN_NONE)
        return opcode == LLVMMul && !cell->cycles ? CHAIN_NONE : chains[opcode];
    if (value_is_float(cell->value))
        return cell->builtin == BUILTIN_MULTIPLY_ADD ? CHAIN_FLOAT_SUM : CHAIN_NONE;
    return cell->builtin == BUILTIN_MIN   ? CHAIN_MIN
           : cell->builtin == BUILTIN_MAX ? CHAIN_MAX
                                          : CHAIN_NONE;
}

/* Whether the compiler may reorder the operands of `cell`, which is in a chain. */
static bool may_reorder(const Circuit *circuit, const Cell *cell, Chain chain)
{
    return chain > CHAIN_FLOAT_PRODUCT ||
           (chain != CHAIN_NONE && frontend_may_reassociate(circuit->options, cell->value));
}

/* The copies of a partly unrolled loop each hand their sum to its exit. Hardware needs no such
 * taps: it masks the terms of the copies that do not run. */
static bool is_exit_value(const Circuit *circuit, const Cell *from, LLVMValueRef user)
{
    const Cell *cell = graph_find_cell(circuit, user);
    return from->loop && from->loop->hw->unroll_factor > 1 && LLVMIsAPHINode(user) && cell &&
           !loop_contains(from->loop, cell);
}

static bool feeds_only(const Circuit *circuit, const Cell *from, const Cell *to)
{
    if (from->region != to->region)
        return false;
    if (from->kind == CELL_PRODUCT)
        return true;
    uint32_t uses = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(from->value); use && uses < 2; use = LLVMGetNextUse(use))
        uses += !is_exit_value(circuit, from, LLVMGetUser(use));
    return uses == 1;
}

/* Whether a value may come from the iteration before, so that the compiler adds it last. */
static bool is_fed_back(const Cell *cell)
{
    while (cell->kind == CELL_VALUE && !cell->cycles && !cell->logic_ticks && cell->inputs &&
           !cell->inputs->next)
        cell = cell->inputs->from;
    return cell->kind == CELL_CARRIED || (cell->access && cell->access->leader->follows_store);
}

/* A `char` or `short` sum is truncated and extended after each addition. A tree is still valid if
 * the root is truncated to the same width, as sums wrap. Returns the input of such a pair. */
static Cell *skip_narrowing(const Circuit *circuit, Cell *wide, const Cell *root)
{
    LLVMOpcode opcode = wide->kind == CELL_VALUE ? lir_get_opcode(wide->value) : LLVMRet;
    if ((opcode != LLVMSExt && opcode != LLVMZExt) || !wide->inputs ||
        !feeds_only(circuit, wide, root))
        return wide;
    const Cell *cut = wide->inputs->from;
    LLVMUseRef use = LLVMGetFirstUse(root->value);
    if (lir_get_opcode(cut->value) != LLVMTrunc || !cut->inputs ||
        !feeds_only(circuit, cut, root) || !use || LLVMGetNextUse(use) ||
        lir_get_opcode(LLVMGetUser(use)) != LLVMTrunc ||
        LLVMTypeOf(LLVMGetUser(use)) != LLVMTypeOf(cut->value))
        return wide;
    return cut->inputs->from;
}

/* The root keeps its latency, the inner cells lose theirs, and the leaves' edges gain the tree's
 * other levels. */
static void balance_tree(const Circuit *circuit, Cell *root, Chain chain, GPtrArray *inner,
                         GPtrArray *leaves)
{
    g_ptr_array_set_size(inner, 0);
    g_ptr_array_set_size(leaves, 0);
    g_ptr_array_add(inner, root);
    guint late_count = 0;
    FOR_EACH_IN_LIST (Cell, cell, inner) {
        for (Edge *edge = cell->inputs; edge; edge = edge->next) {
            Cell *from =
                chain == CHAIN_SUM ? skip_narrowing(circuit, edge->from, root) : edge->from;
            if (classify_chain(from) == chain && may_reorder(circuit, from, chain) &&
                feeds_only(circuit, from, cell))
                g_ptr_array_add(inner, from);
            else if (is_fed_back(edge->from))
                late_count++;
            else
                g_ptr_array_add(leaves, edge);
        }
    }
    if (inner->len == 1)
        return;
    uint32_t levels = g_bit_storage(MAX(leaves->len, 2) - 1) - (late_count == 0 || leaves->len < 2);
    FOR_EACH_IN_LIST (Edge, leaf, leaves) {
        leaf->extra_cycles = levels * root->cycles;
        leaf->extra_ticks = levels * root->logic_ticks;
    }
    for (guint i = 1; i < inner->len; i++) {
        Cell *cell = inner->pdata[i];
        cell->cycles = cell->logic_ticks = 0;
        cell->name = NULL;
    }
    if (late_count > 2) { /* The loop-carried operands need their own tree. */
        root->cycles *= g_bit_storage(late_count - 1);
        root->logic_ticks = MIN(CYCLE_TICKS, root->logic_ticks * g_bit_storage(late_count - 1));
    }
}

static bool is_hard_sum(const Circuit *circuit, const Cell *cell)
{
    return circuit->family->hard_float && classify_chain(cell) == CHAIN_FLOAT_SUM &&
           LLVMGetTypeKind(value_get_scalar_type(cell->value)) == LLVMFloatTypeKind;
}

static void fuse_products(const Circuit *circuit, Cell *sum)
{
    uint32_t products = 0;
    for (const Edge *edge = sum->inputs; edge; edge = edge->next) {
        Cell *product = edge->from;
        bool multiplies =
            product->kind == CELL_PRODUCT || classify_chain(product) == CHAIN_FLOAT_PRODUCT;
        if (!multiplies || !product->cycles || edge->extra_cycles ||
            !feeds_only(circuit, product, sum))
            continue;
        product->cycles = 0;
        product->name = NULL;
        products++;
    }
    if (products == 0)
        return;
    sum->cycles = cell_apply_rule(circuit, sum, RULE_MULTIPLY_ADD_LATENCY);
    if (products > 1)
        sum->cycles +=
            (products - 1) * cell_apply_rule(circuit, sum, RULE_DOT_PRODUCT_TERM_LATENCY);
    sum->name = products == 1 ? multiply_add : dot_product;
}

static bool is_multiply_add(const Cell *cell)
{
    return g_strcmp0(cell->name, multiply_add) == 0;
}

/* Whether a copy of a partly unrolled loop hands this value to the loop's exit. */
static bool is_tapped(const Circuit *circuit, const Cell *cell)
{
    if (!cell->loop || cell->loop->exit_count < 2)
        return false;
    for (LLVMUseRef use = LLVMGetFirstUse(cell->value); use; use = LLVMGetNextUse(use))
        if (is_exit_value(circuit, cell, LLVMGetUser(use)))
            return true;
    return false;
}

/* Times a sum that may not be reassociated. Two consecutive multiply-adds may form a dot product.
 * If a copy of a partially unrolled loop may be skipped, a one-cycle multiplexer follows. */
static void chain_in_order(const Circuit *circuit, Cell *sum)
{
    if (is_tapped(circuit, sum)) {
        sum->cycles++;
        return;
    }
    for (const Edge *edge = sum->inputs; edge && is_multiply_add(sum); edge = edge->next) {
        Cell *first = edge->from;
        if (!is_multiply_add(first) || is_tapped(circuit, first) ||
            !feeds_only(circuit, first, sum) ||
            !cell_apply_rule(circuit, sum, RULE_DOT_PRODUCT_PAIRS))
            continue;
        first->cycles = 0;
        first->name = NULL;
        sum->cycles += cell_apply_rule(circuit, sum, RULE_DOT_PRODUCT_TERM_LATENCY);
        sum->name = dot_product;
    }
}

/* Returns the only user of `cell` in `loop` other than `except`, or NULL. */
static Cell *find_sole_user(const Circuit *circuit, const Cell *cell, const CircuitLoop *loop,
                            const Cell *except)
{
    Cell *sole = NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(cell->value); use; use = LLVMGetNextUse(use)) {
        Cell *user = graph_find_cell(circuit, LLVMGetUser(use));
        if (user && (user == except || !loop_contains(loop, user)))
            continue;
        if (sole || !user)
            return NULL;
        sole = user;
    }
    return sole;
}

/* Whether nothing but one adder, which may be enabled by a condition, lies around the phi. */
static bool only_accumulates(const Circuit *circuit, const Cell *phi)
{
    const Cell *last = graph_find_cell(circuit, graph_get_incoming(circuit, phi, true));
    if (!last || find_sole_user(circuit, last, phi->loop, NULL) != phi)
        return false;
    bool is_enabled = lir_is_choice(last->value);
    const Cell *at = phi;
    uint32_t adders = 0;
    while (at != last) {
        const Cell *user =
            find_sole_user(circuit, at, phi->loop, at == phi && is_enabled ? last : NULL);
        if (!user || user->loop != phi->loop || user <= at)
            return false;
        bool is_multiplied =
            LLVMIsACallInst(user->value) && LLVMGetOperand(user->value, 2) != at->value;
        bool is_negated =
            lir_get_opcode(user->value) == LLVMFSub && LLVMGetOperand(user->value, 1) == at->value;
        if (user->cycles && (!is_hard_sum(circuit, user) || is_multiplied || is_negated))
            return false;
        /* Not even fabs or a mask fits into the block's feedback. */
        if (!user->cycles && !(is_enabled && user == last) &&
            cell_get_float_operator(user) != FLOAT_ADD)
            return false;
        adders += user->cycles != 0;
        at = user;
    }
    return adders == 1;
}

void fusion_apply(Circuit *circuit)
{
    g_autoptr(GPtrArray) inner = g_ptr_array_new();
    g_autoptr(GPtrArray) leaves = g_ptr_array_new();
    for (size_t i = circuit->cell_count; i-- > 0;) {
        Cell *cell = &circuit->cells[i];
        Chain chain = classify_chain(cell);
        if (may_reorder(circuit, cell, chain))
            balance_tree(circuit, cell, chain, inner, leaves);
        if (is_hard_sum(circuit, cell))
            fuse_products(circuit, cell);
    }
    FOR_EACH (cell, circuit->cells, circuit->cell_count) {
        if (cell->kind != CELL_CARRIED || !circuit->family->hard_float ||
            !value_is_float(cell->value) || !only_accumulates(circuit, cell) ||
            !loop_apply_rule(circuit, cell->loop, RULE_FLOAT_ACCUMULATOR))
            continue;
        cell->could_accumulate = true;
        cell->free_running = LLVMIsNull(graph_get_incoming(circuit, cell, false));
    }
    FOR_EACH (cell, circuit->cells, circuit->cell_count)
        if (is_hard_sum(circuit, cell) && !may_reorder(circuit, cell, CHAIN_FLOAT_SUM))
            chain_in_order(circuit, cell);
}
