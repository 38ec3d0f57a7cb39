/* Expands a large memset or memcpy of a RAM into a loop, as in hardware, where a RAM moves one word
 * per cycle. Only copies in which iterations or work-items would overlap are expanded. */
#include "compiler/lower/lowering.h"

constexpr unsigned MAX_WORD_BYTES = 128; /* The widest OpenCL type. */

/* A kernel's accesses to one on-chip array. */
typedef struct {
    bool has_variable_index, is_shifted;
    uint64_t word_bytes; /* The widest load or store; 0 if there is none. */
} CopyUsage;

typedef struct {
    Lowering *lowering;
    Kernel *kernel;
    Arena *arena;
    const Roots *roots;
    GHashTable *usages; /* Root to CopyUsage. */
} CopyExpander;

static bool is_writable_on_chip(LLVMValueRef pointer)
{
    return lir_get_space(pointer) == SPACE_PRIVATE || lir_get_space(pointer) == SPACE_LOCAL;
}

static unsigned count_pointers(LLVMValueRef call)
{
    return lir_is_copy(call) ? 2 : 1;
}

/* Pointers with an unknown root share the entry whose key is NULL. */
static CopyUsage *get_usage(const CopyExpander *expander, LLVMValueRef pointer)
{
    LLVMValueRef root = roots_find(expander->roots, pointer);
    CopyUsage *usage = g_hash_table_lookup(expander->usages, root);
    if (!usage) {
        usage = ARENA_NEW(expander->arena, CopyUsage);
        g_hash_table_insert(expander->usages, root, usage);
    }
    return usage;
}

static void record_access(const CopyExpander *expander, LLVMValueRef pointer, LLVMValueRef value)
{
    if (!is_writable_on_chip(pointer))
        return;
    LLVMTargetDataRef layout = expander->lowering->layout;
    CopyUsage *usage = get_usage(expander, pointer);
    int64_t offset_bytes;
    usage->has_variable_index |=
        lir_strip_offsets(layout, pointer, &offset_bytes) != roots_find(expander->roots, pointer);
    if (value)
        usage->word_bytes = MAX(usage->word_bytes, LLVMABISizeOfType(layout, LLVMTypeOf(value)));
}

static void record_usages(const CopyExpander *expander)
{
    LIR_EACH (inst, expander->kernel->hw->function) {
        LLVMValueRef value = lir_get_accessed_value(inst);
        if (value)
            record_access(expander, LLVMGetOperand(inst, LLVMIsAStoreInst(inst) ? 1 : 0), value);
        else if (lir_is_call_of(inst, MARK_SHIFT))
            get_usage(expander, LLVMGetOperand(inst, 0))->is_shifted = true;
        for (unsigned i = 0; LLVMIsAMemIntrinsic(inst) && i < count_pointers(inst); i++)
            record_access(expander, LLVMGetOperand(inst, i), NULL);
    }
}

typedef enum {
    TARGET_OTHER, /* Global or constant memory, or an array whose indices are all constant. */
    TARGET_RAM,
    TARGET_REGISTERS, /* Remains in registers even with a variable index. */
} CopyTarget;

/* Follows synth's choice of storage, for arrays larger than RULE_PARALLEL_COPY_BYTES. */
static CopyTarget classify_target(const CopyExpander *expander, LLVMValueRef pointer)
{
    if (!is_writable_on_chip(pointer))
        return TARGET_OTHER;
    LLVMValueRef root = roots_find(expander->roots, pointer);
    const CopyUsage *usage = get_usage(expander, pointer);
    const FrontendVariable *source =
        root ? markers_get_variable(expander->lowering, expander->kernel, root)->source : NULL;
    if (usage->is_shifted || (source && source->in_registers))
        return TARGET_REGISTERS;
    bool is_shared = lir_get_space(pointer) == SPACE_LOCAL &&
                     (expander->kernel->hw->kind == KERNEL_NDRANGE || LLVMIsAArgument(root));
    return is_shared || usage->has_variable_index || markers_has_memory_attribute(source)
               ? TARGET_RAM
               : TARGET_OTHER;
}

static bool needs_loop(const CopyExpander *expander, LLVMValueRef call)
{
    bool has_ram = false;
    for (unsigned i = 0; i < count_pointers(call); i++) {
        CopyTarget target = classify_target(expander, LLVMGetOperand(call, i));
        if (target == TARGET_REGISTERS)
            return false;
        has_ram |= target == TARGET_RAM;
    }
    return has_ram;
}

/* Returns a power of two that divides `bytes` and exceeds the word size of no array of `call`. */
static unsigned choose_word_bytes(const CopyExpander *expander, LLVMValueRef call, uint64_t bytes)
{
    uint64_t narrowest = UINT64_MAX;
    for (unsigned i = 0; i < count_pointers(call); i++) {
        LLVMValueRef pointer = LLVMGetOperand(call, i);
        if (is_writable_on_chip(pointer) && get_usage(expander, pointer)->word_bytes)
            narrowest = MIN(narrowest, get_usage(expander, pointer)->word_bytes);
    }
    unsigned word_bytes =
        narrowest == UINT64_MAX
            ? compiler_apply_rule(expander->lowering->compiler, RULE_COPY_LOOP_WORD_BYTES,
                                  hw_locate_value(expander->lowering->program, call), NULL)
            : MAX_WORD_BYTES;
    while (word_bytes > narrowest || bytes % word_bytes != 0)
        word_bytes /= 2;
    return word_bytes;
}

/* Builds the move of the word at `index`. The parameters of `function` are the call's operands. */
static void build_word_move(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef call,
                            LLVMTypeRef word, LLVMValueRef index)
{
    LLVMValueRef value = LLVMGetParam(function, 1);
    if (lir_is_copy(call)) {
        LLVMValueRef source = LLVMBuildGEP2(builder, word, value, &index, 1, "");
        value = LLVMBuildLoad2(builder, word, source, "");
        LLVMSetAlignment(value, 1);
    } else {
        unsigned bytes = LLVMGetIntTypeWidth(word) / 8;
        LLVMValueRef lanes = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), bytes));
        for (unsigned i = 0; i < bytes; i++)
            lanes = LLVMBuildInsertElement(builder, lanes, value,
                                           LLVMConstInt(LLVMTypeOf(index), i, false), "");
        value = LLVMBuildBitCast(builder, lanes, word, "");
    }
    LLVMValueRef target = LLVMBuildGEP2(builder, word, LLVMGetParam(function, 0), &index, 1, "");
    LLVMSetAlignment(LLVMBuildStore(builder, value, target), 1);
}

/* Returns a function of the call's first two operands. Inlining it splits the caller's block. */
static LLVMValueRef build_loop_function(const CopyExpander *expander, LLVMValueRef call)
{
    Lowering *lowering = expander->lowering;
    uint64_t bytes = lir_get_access_bytes(lowering->layout, call, 0);
    unsigned word_bytes = choose_word_bytes(expander, call, bytes);
    LLVMTypeRef types[] = {LLVMTypeOf(LLVMGetOperand(call, 0)),
                           LLVMTypeOf(LLVMGetOperand(call, 1))};
    LLVMValueRef function = lir_add_inline_function(
        lowering->module, "stallcast.lower.copy",
        LLVMFunctionType(LLVMTypeOf(call), types, G_N_ELEMENTS(types), false));
    g_autoptr(LirBuilder) builder = lir_begin_body(function);
    LLVMBasicBlockRef entry = LLVMGetInsertBlock(builder);
    LLVMBasicBlockRef body = LLVMAppendBasicBlockInContext(lowering->context, function, "");
    LLVMBasicBlockRef exit = LLVMAppendBasicBlockInContext(lowering->context, function, "");
    LLVMBuildBr(builder, body);
    LLVMPositionBuilderAtEnd(builder, exit);
    LLVMBuildRetVoid(builder);

    LLVMPositionBuilderAtEnd(builder, body);
    LLVMValueRef index = LLVMBuildPhi(builder, LLVMInt64TypeInContext(lowering->context), "");
    build_word_move(builder, function, call,
                    LLVMIntTypeInContext(lowering->context, 8 * word_bytes), index);
    LLVMValueRef next = LLVMBuildNSWAdd(builder, index, make_i64(lowering, 1), "");
    LLVMValueRef word_count = make_i64(lowering, bytes / word_bytes);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSLT, next, word_count, ""), body, exit);
    LLVMAddIncoming(index, (LLVMValueRef[]){make_i64(lowering, 0), next},
                    (LLVMBasicBlockRef[]){entry, body}, 2);

    SourceLoop *source = markers_add_loop(lowering, expander->kernel, body,
                                          hw_locate_value(lowering->program, call));
    compiler_apply_rule(lowering->compiler, RULE_PARALLEL_COPY_BYTES, source->location,
                        &source->rules);
    /* The operands of a memcpy are equal or disjoint. */
    if (lir_is_copy(call) && types[0] == types[1])
        g_array_append_val(source->ivdeps, ((SourceIvdep){0}));
    return function;
}

static void expand_call(const CopyExpander *expander, LLVMValueRef call)
{
    LLVMValueRef function = build_loop_function(expander, call);
    LLVMValueRef operands[] = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1)};
    for (unsigned i = 0; i < count_pointers(call); i++)
        get_usage(expander, operands[i])->has_variable_index = true;
    g_autoptr(LirBuilder) builder = lir_create_builder(call);
    lir_replace(call, lir_build_call(builder, function, operands, G_N_ELEMENTS(operands)));
}

/* Lists the large fills and copies that run more than once in a launch. */
static GPtrArray *list_candidates(const CopyExpander *expander, const Cfg *cfg)
{
    GPtrArray *calls = arena_new_list(expander->arena);
    FOR_EACH (block, cfg->blocks, cfg->block_count) {
        if (block->loop == CFG_NONE && expander->kernel->hw->kind != KERNEL_NDRANGE)
            continue;
        LIR_EACH_IN_BLOCK (inst, block->ref)
            if ((lir_is_fill(inst) || LLVMIsAMemCpyInst(inst)) &&
                lir_get_access_bytes(expander->lowering->layout, inst, 0) >
                    compiler_apply_rule(expander->lowering->compiler, RULE_PARALLEL_COPY_BYTES,
                                        hw_locate_value(expander->lowering->program, inst), NULL))
                g_ptr_array_add(calls, inst);
    }
    return calls;
}

bool copy_loops_expand(Lowering *lowering, Kernel *kernel)
{
    g_autoptr(Arena) arena = arena_new();
    const Cfg *cfg = cfg_new(arena, kernel->hw->function);
    CopyExpander expander = {lowering, kernel, arena, NULL, lir_new_table(arena)};
    GPtrArray *calls = list_candidates(&expander, cfg);
    guint candidate_count = calls->len;
    if (candidate_count == 0)
        return false;
    expander.roots = roots_new(arena, cfg);
    record_usages(&expander);
    /* Expanding a copy turns its other array into a RAM too, whose copies then need loops. */
    for (guint previous_count = 0; calls->len != previous_count;) {
        previous_count = calls->len;
        for (guint i = calls->len; i-- > 0;)
            if (needs_loop(&expander, calls->pdata[i]))
                expand_call(&expander, g_ptr_array_remove_index(calls, i));
    }
    return calls->len < candidate_count;
}
