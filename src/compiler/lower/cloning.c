#include "compiler/lower/cloning.h"

#include <llvm-c/DebugInfo.h>

/* An operand of a phi outside the loop that arrives from inside it. */
typedef struct {
    LLVMValueRef phi, value;
    LLVMBasicBlockRef from;
} ExitValue;

typedef struct {
    const Cfg *cfg;
    const CfgLoop *loop;
    LLVMBasicBlockRef preheader, header, latch;
    LLVMBuilderRef builder;
    GHashTable *value_map; /* Maps the loop's values and blocks to those of the current copy. */
    GPtrArray *phis;       /* The header's phis. */
    GArray *exit_values;
} Cloner;

static LLVMValueRef map_value(const Cloner *cloner, LLVMValueRef value)
{
    LLVMValueRef copy = g_hash_table_lookup(cloner->value_map, value);
    return copy ? copy : value;
}

static LLVMBasicBlockRef map_block(const Cloner *cloner, LLVMBasicBlockRef block)
{
    return LLVMValueAsBasicBlock(map_value(cloner, LLVMBasicBlockAsValue(block)));
}

static void find_exit_values(Cloner *cloner)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint32_t b = cloner->loop->first_block; b < cloner->loop->end_block; b++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(cloner->cfg->blocks[b].ref);
        for (unsigned s = 0; s < LLVMGetNumSuccessors(branch); s++) {
            LLVMBasicBlockRef exit = LLVMGetSuccessor(branch, s);
            if (cfg_loop_has_block(cloner->cfg, cloner->loop, exit) ||
                !g_hash_table_add(seen, exit))
                continue;
            LIR_EACH_PHI (phi, exit) {
                for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
                    ExitValue exit_value = {phi, LLVMGetIncomingValue(phi, i),
                                            LLVMGetIncomingBlock(phi, i)};
                    if (cfg_loop_has_block(cloner->cfg, cloner->loop, exit_value.from))
                        g_array_append_val(cloner->exit_values, exit_value);
                }
            }
        }
    }
}

/* Finds the constant that an add, a sub or a one-index getelementptr adds to its first operand. */
static bool find_constant_step(LLVMValueRef value, int64_t *step)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    if ((opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMGetElementPtr) ||
        LLVMGetNumOperands(value) != 2 || lir_get_int_bits(LLVMGetOperand(value, 1)) < 32 ||
        !lir_get_constant(LLVMGetOperand(value, 1), step) || *step > INT32_MAX / 2 ||
        *step < INT32_MIN / 2)
        return false;
    *step = opcode == LLVMSub ? -*step : *step;
    return true;
}

/* Folds `(i + 1) + 1` to `i + 2`, or each copy would lengthen a counter's recurrence by an
 * adder. */
static void fold_steps(LLVMValueRef outer)
{
    int64_t outer_step, inner_step;
    if (!find_constant_step(outer, &outer_step))
        return;
    LLVMValueRef inner = LLVMGetOperand(outer, 0);
    if (!find_constant_step(inner, &inner_step))
        return;
    if (LLVMIsAGetElementPtrInst(outer)) {
        if (LLVMGetGEPSourceElementType(outer) != LLVMGetGEPSourceElementType(inner))
            return;
        LLVMSetIsInBounds(outer, LLVMIsInBounds(outer) && LLVMIsInBounds(inner));
    } else {
        LLVMSetNSW(outer, LLVMGetNSW(outer) && LLVMGetNSW(inner));
        LLVMSetNUW(outer, false);
    }
    int64_t step = outer_step + inner_step;
    step = LLVMGetInstructionOpcode(outer) == LLVMSub ? -step : step;
    LLVMSetOperand(outer, 0, LLVMGetOperand(inner, 0));
    LLVMSetOperand(outer, 1,
                   LLVMConstInt(LLVMTypeOf(LLVMGetOperand(outer, 1)), (uint64_t)step, true));
}

static LLVMValueRef copy_instruction(const Cloner *cloner, LLVMValueRef original)
{
    if (LLVMIsAPHINode(original)) {
        LLVMValueRef phi =
            LLVMBuildPhi(cloner->builder, LLVMTypeOf(original), lir_get_name(original));
        LLVMInstructionSetDebugLoc(phi, LLVMInstructionGetDebugLoc(original));
        return phi;
    }
    LLVMValueRef copy = LLVMInstructionClone(original);
    /* interpreter.c recognises some casts by their names. */
    LLVMInsertIntoBuilderWithName(cloner->builder, copy,
                                  LLVMIsACastInst(original) ? lir_get_name(original) : "");
    unsigned count = (unsigned)LLVMGetNumOperands(copy);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef operand = g_hash_table_lookup(cloner->value_map, LLVMGetOperand(copy, i));
        if (operand)
            LLVMSetOperand(copy, i, operand);
    }
    fold_steps(copy);
    return copy;
}

static void add_incoming(const Cloner *cloner, LLVMValueRef phi, LLVMValueRef value,
                         LLVMBasicBlockRef from)
{
    value = map_value(cloner, value);
    from = map_block(cloner, from);
    LLVMAddIncoming(phi, &value, &from, 1);
}

/* Clones the body once, with the header's phis replaced as in `value_map`. The clone's back edge
 * targets `new_header` until the caller redirects it. */
static void copy_body(const Cloner *cloner, LLVMBasicBlockRef new_header, LLVMValueRef skipped)
{
    const CfgBlock *first = &cloner->cfg->blocks[cloner->loop->first_block];
    const CfgBlock *end = &cloner->cfg->blocks[cloner->loop->end_block];
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(LLVMBasicBlockAsValue(new_header)));
    for (const CfgBlock *block = first; block < end; block++) {
        LLVMBasicBlockRef copy =
            block == first ? new_header : LLVMInsertBasicBlockInContext(context, first->ref, "");
        g_hash_table_insert(cloner->value_map, block->ref, copy);
    }
    for (const CfgBlock *block = first; block < end; block++) {
        LLVMPositionBuilderAtEnd(cloner->builder, map_block(cloner, block->ref));
        LIR_EACH_IN_BLOCK (original, block->ref)
            if (original != skipped && !(block == first && LLVMIsAPHINode(original)))
                g_hash_table_insert(cloner->value_map, original,
                                    copy_instruction(cloner, original));
    }
    for (const CfgBlock *block = first + 1; block < end; block++)
        LIR_EACH_PHI (phi, block->ref)
            for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
                add_incoming(cloner, map_value(cloner, phi), LLVMGetIncomingValue(phi, i),
                             LLVMGetIncomingBlock(phi, i));
}

static void redirect_branch(LLVMValueRef branch, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
    for (unsigned s = 0; s < LLVMGetNumSuccessors(branch); s++)
        if (LLVMGetSuccessor(branch, s) == from)
            LLVMSetSuccessor(branch, s, to);
}

/* Replaces the present copy of the counted exit by a plain branch. */
static void decide_exit(const Cloner *cloner, const TripCount *trip_count, bool leaves)
{
    LLVMValueRef branch = map_value(cloner, trip_count->branch);
    LLVMBasicBlockRef target = LLVMGetSuccessor(branch, leaves == trip_count->exits_when ? 0 : 1);
    g_autoptr(LirBuilder) builder = lir_create_builder(branch);
    LLVMBuildBr(builder, target);
    LLVMInstructionEraseFromParent(branch);
}

static void connect_exits(const Cloner *cloner, LLVMBasicBlockRef closed)
{
    FOR_EACH (exit_value, (ExitValue *)cloner->exit_values->data, cloner->exit_values->len)
        if (exit_value->from != closed)
            add_incoming(cloner, exit_value->phi, exit_value->value, exit_value->from);
}

/* Maps the header's phis to their incoming values from the original block `from`. */
static void advance_phis(const Cloner *cloner, LLVMBasicBlockRef from, LLVMValueRef *values)
{
    LLVMValueRef *phis = (LLVMValueRef *)cloner->phis->pdata;
    for (guint i = 0; i < cloner->phis->len; i++)
        values[i] = map_value(cloner, lir_get_incoming(phis[i], from));
    for (guint i = 0; i < cloner->phis->len; i++)
        g_hash_table_insert(cloner->value_map, phis[i], values[i]);
}

/* Creates the header phis of a partially unrolled loop. */
static void create_header_phis(const Cloner *cloner, LLVMBasicBlockRef header,
                               LLVMValueRef *new_phis)
{
    LLVMPositionBuilderAtEnd(cloner->builder, header);
    for (guint i = 0; i < cloner->phis->len; i++) {
        LLVMValueRef phi = g_ptr_array_index(cloner->phis, i);
        new_phis[i] = copy_instruction(cloner, phi);
        add_incoming(cloner, new_phis[i], lir_get_incoming(phi, cloner->preheader),
                     cloner->preheader);
        g_hash_table_insert(cloner->value_map, phi, new_phis[i]);
    }
}

static void connect_back_edge(const Cloner *cloner, LLVMBasicBlockRef header,
                              LLVMValueRef *new_phis)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(map_block(cloner, cloner->latch));
    for (unsigned s = 0; s < LLVMGetNumSuccessors(branch); s++)
        for (guint i = 0; i < cloner->phis->len && LLVMGetSuccessor(branch, s) == header; i++)
            add_incoming(cloner, new_phis[i],
                         lir_get_incoming(g_ptr_array_index(cloner->phis, i), cloner->latch),
                         cloner->latch);
}

static LLVMValueRef make_copies(const Cloner *cloner, const TripCount *trip_count, uint64_t count,
                                LLVMValueRef marker)
{
    bool is_full = count == trip_count->passes;
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(marker));
    g_autoptr(Arena) arena = arena_new();
    LLVMValueRef *new_phis = ARENA_ARRAY(arena, LLVMValueRef, cloner->phis->len);
    LLVMValueRef *values = ARENA_ARRAY(arena, LLVMValueRef, cloner->phis->len);
    LLVMBasicBlockRef top = LLVMInsertBasicBlockInContext(context, cloner->header, ""),
                      header = top;
    redirect_branch(LLVMGetBasicBlockTerminator(cloner->preheader), cloner->header, top);
    if (is_full)
        advance_phis(cloner, cloner->preheader, values);
    else
        create_header_phis(cloner, top, new_phis);

    for (uint64_t copy = 1; copy <= count; copy++) {
        copy_body(cloner, header, is_full || copy > 1 ? marker : NULL);
        bool is_last = copy == count;
        bool stays = trip_count->passes && trip_count->is_exact && !is_last &&
                     copy != trip_count->passes % count;
        if (stays || (is_full && is_last))
            decide_exit(cloner, trip_count, !stays);
        connect_exits(cloner, stays ? LLVMGetInstructionParent(trip_count->branch) : NULL);

        LLVMBasicBlockRef next = top;
        if (is_full || !is_last)
            next = LLVMInsertBasicBlockInContext(context, cloner->header, "");
        redirect_branch(LLVMGetBasicBlockTerminator(map_block(cloner, cloner->latch)), header,
                        next);
        header = next;
        if (!is_last)
            advance_phis(cloner, cloner->latch, values);
    }
    if (!is_full) {
        connect_back_edge(cloner, top, new_phis);
        return map_value(cloner, marker);
    }
    LLVMPositionBuilderAtEnd(cloner->builder, header);
    LLVMBuildUnreachable(cloner->builder);
    return NULL;
}

LLVMValueRef cloning_unroll_loop(const Cfg *cfg, const CfgLoop *loop, const TripCount *trip_count,
                                 uint64_t count, LLVMValueRef marker)
{
    g_autoptr(LirBuilder) builder =
        LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(marker)));
    g_autoptr(GHashTable) value_map = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) phis = g_ptr_array_new();
    g_autoptr(GArray) exit_values = g_array_new(FALSE, FALSE, sizeof(ExitValue));
    Cloner cloner = {
        .cfg = cfg,
        .loop = loop,
        .preheader = cfg->blocks[loop->preheader].ref,
        .header = cfg->blocks[loop->first_block].ref,
        .latch = cfg->blocks[loop->end_block - 1].ref,
        .builder = builder,
        .value_map = value_map,
        .phis = phis,
        .exit_values = exit_values,
    };
    LIR_EACH_PHI (phi, cloner.header)
        g_ptr_array_add(phis, phi);
    find_exit_values(&cloner);
    return make_copies(&cloner, trip_count, count, marker);
}
