/* NDRange kernels: SIMD lanes, the work-item capacity of loops, and the work-groups in flight per
 * compute unit. */
#include "compiler/synth/circuit.h"

static uint32_t apply_kernel_rule(const Circuit *circuit, Rule rule)
{
    return compiler_apply_rule(circuit->compiler, rule, circuit->hw->signature->location, NULL);
}

static bool check_lanes(const Circuit *circuit)
{
    const KernelSignature *signature = circuit->hw->signature;
    uint32_t lanes = signature->simd_lanes;
    uint32_t size = signature->required_group[0];
    if (lanes != 2 && lanes != 4 && lanes != 8 && lanes != 16)
        return diag_fail(circuit->diags, signature->location,
                         "num_simd_work_items(%u) of kernel '%s' must be 1, 2, 4, 8 or 16", lanes,
                         signature->name);
    if (size == 0)
        return diag_fail(circuit->diags, signature->location,
                         "num_simd_work_items(%u) of kernel '%s' needs a reqd_work_group_size "
                         "whose first dimension is a multiple of %u",
                         lanes, signature->name, lanes);
    if (size % lanes != 0)
        return diag_fail(
            circuit->diags, signature->location,
            "num_simd_work_items(%u) of kernel '%s' must divide the first dimension of "
            "reqd_work_group_size, %u; use num_simd_work_items(%u), or a size of %u",
            lanes, signature->name, size, size & -size, (size / lanes + 1) * lanes);
    return true;
}

/* Returns the reason why the lanes cannot share their control flow, or NULL. */
static const char *find_divergence(const Circuit *circuit, SourceLocation *location)
{
    FOR_EACH (cell, circuit->cells, circuit->cell_count) {
        if (cell->loop && cell == cell->loop->entry && (cell->varies & VARIES_LANE)) {
            *location = cell->loop->hw->location;
            return "whether or how often this loop runs may differ between neighbouring work-items";
        }
        const HwOp *op = cell->access ? cell->access->op : NULL;
        if (!op)
            continue;
        *location = op->location;
        if (op_is_channel_call(op) || op->kind == HW_PRINTF)
            return op->kind == HW_PRINTF ? "it calls printf" : "it uses a channel";
        for (const Edge *edge = cell->inputs; op->kind == HW_BARRIER && edge; edge = edge->next)
            if (edge->from->varies & VARIES_LANE)
                return "whether this barrier is reached may differ between neighbouring work-items";
    }
    return NULL;
}

bool ndrange_choose_lanes(Circuit *circuit)
{
    const KernelSignature *signature = circuit->hw->signature;
    circuit->design->simd_lanes = 1;
    if (signature->simd_lanes == 1)
        return true;
    if (!check_lanes(circuit))
        return false;
    SourceLocation location = signature->location;
    const char *obstacle = circuit->hw->kind == KERNEL_NDRANGE ? find_divergence(circuit, &location)
                                                               : "it never reads a work-item id";
    if (obstacle)
        diag_warn(circuit->diags, location,
                  "kernel '%s' is built with 1 lane, not num_simd_work_items(%u), because %s",
                  signature->name, signature->simd_lanes, obstacle);
    else
        circuit->design->simd_lanes = signature->simd_lanes;
    return true;
}

/* Returns the capacity of a body in tokens, excluding barriers' queues. */
static uint64_t compute_capacity(const DesignBody *body)
{
    uint64_t tokens = 0;
    FOR_EACH (node, body->nodes, body->node_count)
        tokens += node->loop ? compute_capacity(&node->loop->body) + 1 : node->latency_cycles;
    return tokens;
}

/* Ids may cancel in a comparison, as in a loop from `start` to `start + n`. */
static bool is_uniform_comparison(Circuit *circuit, const Cell *cell, uint64_t differences)
{
    if (!LLVMIsAICmpInst(cell->value) || !value_get_integer_bits(LLVMGetOperand(cell->value, 0)))
        return false;
    Affine gap = affine_add(
        circuit->forms, evolution_get_affine(circuit, LLVMGetOperand(cell->value, 0), cell),
        evolution_get_affine(circuit, LLVMGetOperand(cell->value, 1), cell), -1);
    return gap.form && !(gap.form->varies & differences);
}

/* Finds the loops that every work-item runs equally often. */
static void find_uniform_loops(Circuit *circuit)
{
    const uint64_t differences = VARIES_IDS | VARIES_LANE | VARIES_DATA;
    bool *is_uniform = ARENA_ARRAY(circuit->scratch, bool, circuit->cell_count);
    for (size_t i = 0; i < circuit->cell_count; i++) {
        const Cell *cell = &circuit->cells[i];
        bool is_pure = cell->kind == CELL_VALUE && !LLVMIsACallInst(cell->value);
        bool follows = is_pure || cell->kind == CELL_JOIN;
        for (const Edge *edge = cell->inputs; follows && edge; edge = edge->next)
            follows = edge->distance || is_uniform[edge->from - circuit->cells];
        is_uniform[i] = !(cell->varies & differences) || follows ||
                        (is_pure && is_uniform_comparison(circuit, cell, differences));
    }
    for (CircuitLoop *loop = circuit->loops; loop < circuit->loops_end; loop++)
        loop->design->uniform = is_uniform[loop->entry - circuit->cells] &&
                                is_uniform[loop->exit - circuit->cells] &&
                                (!loop->parent || loop->parent->design->uniform);
}

static void configure_loop(Circuit *circuit, const CircuitLoop *loop)
{
    DesignLoop *design = loop->design;
    design->pipelined = true;
    design->mode = LOOP_SERIAL_ITERATIONS;
    design->ii_cycles = design->issue_cycles = 1;
    if (loop->has_barrier) {
        design->invocations = UINT32_MAX;
        design->reason =
            "It holds whole work-groups, and a work-item's own iterations do not overlap.";
        return;
    }
    design->invocations = (uint32_t)MIN(compute_capacity(&design->body) + 1, UINT32_MAX - 1);
    design->reason = arena_printf(
        circuit->arena,
        "It holds up to %u work-items, and a work-item's own iterations do not overlap.",
        design->invocations * circuit->design->simd_lanes);
}

static bool queries_groups(const Circuit *circuit)
{
    FOR_EACH (cell, circuit->cells, circuit->cell_count)
        if (cell->builtin == BUILTIN_LOCAL_ID || cell->builtin == BUILTIN_LOCAL_LINEAR_ID ||
            cell->builtin == BUILTIN_GROUP_ID || cell->builtin == BUILTIN_LOCAL_SIZE ||
            cell->builtin == BUILTIN_GROUP_COUNT)
            return true;
    return false;
}

static void size_groups(Circuit *circuit, uint32_t barriers)
{
    const HwKernel *hw = circuit->hw;
    DesignKernel *design = circuit->design;
    /* One group fills each barrier, one leaves the last, and more cover the latency. */
    uint32_t items = design->max_group_items ? design->max_group_items
                                             : apply_kernel_rule(circuit, RULE_DEFAULT_GROUP_SIZE);
    uint64_t tokens = MAX(items / design->simd_lanes, 1);
    uint64_t groups = barriers + 1 + (compute_capacity(&design->body) + tokens - 1) / tokens;
    uint32_t max_groups = apply_kernel_rule(circuit, RULE_MAX_GROUPS_IN_FLIGHT);
    design->groups_in_flight = (uint32_t)MIN(groups, max_groups);
    for (size_t i = 0; i < hw->object_count; i++) {
        if (hw->objects[i].space != SPACE_LOCAL || circuit->memory_of[i] == NO_MEMORY)
            continue;
        design->memories[circuit->memory_of[i]].private_copies = design->groups_in_flight;
        design->memories[circuit->memory_of[i]].rules |= (RuleSet)1 << RULE_MAX_GROUPS_IN_FLIGHT;
    }
    diag_assume(circuit->diags, hw->signature->location,
                "a compute unit of '%s' holds %u work-groups at once, enough to fill it with "
                "groups of %u; aoc's own rule is not published",
                hw->signature->name, design->groups_in_flight, items);
}

/* Every work-item in flight has a copy of a private array, selected by the top address bits.
 * Spector's histogram has about 240 copies, where the modelled capacity is about 170 work-items. */
static void copy_private_arrays(Circuit *circuit)
{
    DesignKernel *design = circuit->design;
    uint64_t items = round_up_to_power_of_two(compute_capacity(&design->body)) * design->simd_lanes;
    for (size_t i = 0; i < circuit->hw->object_count; i++) {
        if (circuit->hw->objects[i].space != SPACE_PRIVATE || circuit->memory_of[i] == NO_MEMORY)
            continue;
        DesignMemory *memory = &design->memories[circuit->memory_of[i]];
        if (memory->storage == STORAGE_RAM)
            memory->private_copies = (uint32_t)MIN(items, UINT32_MAX);
    }
}

void ndrange_set_capacities(Circuit *circuit)
{
    const HwKernel *hw = circuit->hw;
    const KernelSignature *signature = hw->signature;
    DesignKernel *design = circuit->design;
    if (hw->loop_count > 0)
        find_uniform_loops(circuit);
    for (size_t i = 0; i < hw->loop_count; i++)
        configure_loop(circuit, &circuit->loops[i]);
    uint32_t barriers = 0;
    bool has_local_memory = false;
    FOR_EACH (op, hw->ops, hw->op_count) {
        barriers += op->kind == HW_BARRIER;
        has_local_memory |= hw_is_access(op) && op->space == SPACE_LOCAL;
    }
    const uint32_t *required = signature->required_group;
    design->max_group_items = required[0]                  ? required[0] * required[1] * required[2]
                              : signature->max_group_items ? signature->max_group_items
                              : barriers ? apply_kernel_rule(circuit, RULE_DEFAULT_GROUP_SIZE)
                                         : 0;
    design->observes_groups =
        barriers || has_local_memory || design->compute_units > 1 || queries_groups(circuit);
    if (barriers || has_local_memory)
        size_groups(circuit, barriers);
    copy_private_arrays(circuit);
}
