/* Numbers the blocks, loops and objects of a lowered kernel, and erases the marker calls. */
#include "compiler/lower/lowering.h"

typedef struct {
    Lowering *lowering;
    Kernel *kernel;
    Arena *arena; /* Freed after this kernel. */
    const Cfg *cfg;
    const SourceLoop **sources; /* Indexed like HwKernel.loops. */
    GHashTable *objects;        /* Root to HwObject. */
    GHashTable *by_variable;    /* Variable to its first HwObject. */
} Numbering;

static void number_blocks(Numbering *numbering)
{
    const Cfg *cfg = numbering->cfg;
    HwKernel *hw = numbering->kernel->hw;
    hw->loop_count = cfg->loop_count;
    hw->loops = ARENA_ARRAY(numbering->lowering->arena, HwLoop, cfg->loop_count);
    hw->block_count = cfg->block_count;
    hw->blocks = ARENA_ARRAY(numbering->lowering->arena, HwBlock, cfg->block_count);
    hw->block_indices = lir_new_table(numbering->lowering->arena);
    for (uint32_t b = 0; b < cfg->block_count; b++) {
        const CfgBlock *block = &cfg->blocks[b];
        g_hash_table_insert(hw->block_indices, block->ref, GUINT_TO_POINTER(b));
        const HwLoop *loop = block->loop == CFG_NONE ? NULL : &hw->loops[block->loop];
        hw->blocks[b] = (HwBlock){block->ref, loop, block->dominator};
        if (b > 0)
            LLVMMoveBasicBlockAfter(block->ref, cfg->blocks[b - 1].ref);
    }
}

static HwLoopPragmas convert_pragmas(const FrontendLoop *pragmas)
{
    if (!pragmas)
        return (HwLoopPragmas){.speculated = -1};
    return (HwLoopPragmas){
        .ii = pragmas->ii,
        .max_concurrency = pragmas->max_concurrency,
        .max_interleaving = pragmas->max_interleaving,
        .speculated = pragmas->speculated,
        .coalesce_levels = pragmas->coalesce_levels,
        .disable_pipelining = pragmas->disable_pipelining,
    };
}

static void number_loops(Numbering *numbering)
{
    const Cfg *cfg = numbering->cfg;
    HwKernel *hw = numbering->kernel->hw;
    LLVMValueRef *markers =
        markers_normalize(numbering->lowering, numbering->kernel, numbering->arena, cfg);
    numbering->sources = ARENA_ARRAY(numbering->arena, const SourceLoop *, cfg->loop_count);
    for (uint32_t l = 0; l < cfg->loop_count; l++) {
        const CfgLoop *loop = &cfg->loops[l];
        const SourceLoop *source = markers_get_loop(numbering->kernel, markers[l]);
        numbering->sources[l] = source;
        hw->loops[l] = (HwLoop){
            .index = l,
            .depth = loop->depth,
            .parent = loop->parent == CFG_NONE ? NULL : &hw->loops[loop->parent],
            .location = source->location,
            .first_block = loop->first_block,
            .end_block = loop->end_block,
            .preheader = loop->preheader,
            .unroll_factor = get_u32_operand(markers[l], 1),
            .pragmas = convert_pragmas(source->pragmas),
            .rules = source->rules,
        };
        if (source->pragmas && source->pragmas->unroll == FRONTEND_ALL)
            diag_warn(numbering->lowering->diags, source->location,
                      "this loop stays rolled, as its trip count is not a constant; give #pragma "
                      "unroll a factor, or the loop a constant bound");
    }
}

/* Also replaces uninitialised values with 0, so that results are reproducible. */
static void erase_markers(LLVMValueRef function)
{
    LIR_EACH (instruction, function) {
        if (lir_is_call_of(instruction, MARK_LOOP) || lir_is_call_of(instruction, MARK_ESCAPE) ||
            lir_is_call_of(instruction, MARK_READ) ||
            lir_is_call_of(instruction, "llvm.lifetime.") ||
            lir_is_call_of(instruction, "llvm.assume")) {
            LLVMInstructionEraseFromParent(instruction);
            continue;
        }
        if (LLVMIsAShuffleVectorInst(instruction) || LLVMIsAInsertElementInst(instruction))
            continue;
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
            LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)i);
            if (LLVMIsUndef(operand) && !lir_is_pointer(operand))
                LLVMSetOperand(instruction, (unsigned)i, LLVMConstNull(LLVMTypeOf(operand)));
        }
    }
}

/* Adds the global variables that a constant names, and those at which their contents point. */
static void find_globals(Numbering *numbering, LLVMValueRef constant, GPtrArray *roots,
                         GHashTable *seen)
{
    if (!LLVMIsAConstant(constant) || LLVMIsAFunction(constant) ||
        LLVMGetNumOperands(constant) + (LLVMIsAGlobalVariable(constant) != NULL) == 0 ||
        !g_hash_table_add(seen, constant))
        return;
    if (LLVMIsAGlobalVariable(constant) &&
        !channels_find_declaration(numbering->lowering, constant))
        g_ptr_array_add(roots, constant);
    for (int i = 0; i < LLVMGetNumOperands(constant); i++)
        find_globals(numbering, LLVMGetOperand(constant, (unsigned)i), roots, seen);
}

/* The allocas and global variables, in order of first use. printf's strings are left out. */
static GPtrArray *find_storage(Numbering *numbering)
{
    GPtrArray *roots = arena_new_list(numbering->arena);
    GHashTable *seen = lir_new_table(numbering->arena);
    LIR_EACH (instruction, numbering->kernel->hw->function) {
        if (LLVMIsAAllocaInst(instruction) && !LLVMGetFirstUse(instruction))
            LLVMInstructionEraseFromParent(instruction);
        else if (LLVMIsAAllocaInst(instruction))
            g_ptr_array_add(roots, instruction);
        else if (builtin_get_operation(instruction) != BUILTIN_PRINTF)
            for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
                find_globals(numbering, LLVMGetOperand(instruction, (unsigned)i), roots, seen);
    }
    return roots;
}

static HwObject *add_object(Numbering *numbering, LLVMValueRef root)
{
    HwKernel *hw = numbering->kernel->hw;
    HwObject *object = &hw->objects[hw->object_count];
    object->index = (uint32_t)hw->object_count++;
    object->value = root;
    object->space = (AddressSpace)lir_get_space(root);
    object->location = hw->signature->location;
    g_hash_table_insert(numbering->objects, root, object);
    Variable *variable = markers_get_variable(numbering->lowering, numbering->kernel, root);
    if (!g_hash_table_contains(numbering->by_variable, variable))
        g_hash_table_insert(numbering->by_variable, variable, object);
    return object;
}

static void add_storage(Numbering *numbering, LLVMValueRef root)
{
    HwObject *object = add_object(numbering, root);
    const Variable *variable = markers_get_variable(numbering->lowering, numbering->kernel, root);
    object->name = variable->name;
    /* SROA may have left only a part of the variable. */
    object->bytes = LLVMIsAAllocaInst(root)
                        ? LLVMABISizeOfType(numbering->lowering->layout, LLVMGetAllocatedType(root))
                        : variable->bytes;
    object->element_bytes = MIN(variable->element_bytes, object->bytes);
    if (variable->source) {
        object->location = variable->source->location;
        object->hints = *variable->source;
    }
}

static void number_objects(Numbering *numbering)
{
    HwKernel *hw = numbering->kernel->hw;
    const GPtrArray *storage = find_storage(numbering);
    hw->objects =
        ARENA_ARRAY(numbering->lowering->arena, HwObject, hw->signature->arg_count + storage->len);
    for (unsigned i = 0; i < hw->signature->arg_count; i++) {
        const KernelArg *arg = &hw->signature->args[i];
        LLVMValueRef parameter = LLVMGetParam(hw->function, i);
        if (arg->kind == ARG_PIPE || !lir_is_pointer(parameter))
            continue;
        HwObject *object = add_object(numbering, parameter);
        object->name = arg->name;
        object->arg = arg;
        object->bytes = arg->kind == ARG_VALUE ? arg->type.bytes : 0;
        object->element_bytes = arg->type.bytes;
    }
    for (guint i = 0; i < storage->len; i++)
        add_storage(numbering, g_ptr_array_index(storage, i));
}

/* Registers have no address, so a pointer cannot choose between them and something else. */
static void check_register_hints(Numbering *numbering, const Roots *roots)
{
    HwKernel *hw = numbering->kernel->hw;
    FOR_EACH (object, hw->objects, hw->object_count) {
        if (!object->hints.in_registers || roots_is_tracked(roots, object->value))
            continue;
        object->hints.in_registers = false;
        diag_warn(numbering->lowering->diags, object->location,
                  "the register attribute of %s is ignored: a pointer into it is stored, or may "
                  "also refer to another array",
                  object->name);
    }
}

static void attach_ivdeps(Numbering *numbering, HwLoop *loop)
{
    const GArray *given = numbering->sources[loop->index]->ivdeps;
    HwIvdep *ivdeps = ARENA_ARRAY(numbering->lowering->arena, HwIvdep, given->len);
    loop->pragmas.ivdeps = ivdeps;
    FOR_EACH (ivdep, (SourceIvdep *)given->data, given->len) {
        const HwObject *object = g_hash_table_lookup(numbering->by_variable, ivdep->variable);
        if (object || !ivdep->variable)
            ivdeps[loop->pragmas.ivdep_count++] = (HwIvdep){object, ivdep->safelen};
    }
}

static const HwLoop *find_common_loop(const HwLoop *a, const HwLoop *b)
{
    while (a && b && a != b) {
        if (a->depth > b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return a == b ? a : NULL;
}

static bool is_enclosing_loop(const SourceLoop *outer, const SourceLoop *inner)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

/* The loop that declared a variable may have been eliminated or duplicated. The scope is the
 * innermost loop that contains both the declaration and every access. */
static void set_scopes(Numbering *numbering)
{
    HwKernel *hw = numbering->kernel->hw;
    bool *is_seen = ARENA_ARRAY(numbering->arena, bool, hw->object_count);
    FOR_EACH (op, hw->ops, hw->op_count) {
        if (!op->object)
            continue;
        HwObject *object = &hw->objects[op->object->index];
        const HwLoop *loop = hw->blocks[op->block].loop;
        object->scope = is_seen[object->index] ? find_common_loop(object->scope, loop) : loop;
        is_seen[object->index] = true;
    }
    FOR_EACH (object, hw->objects, hw->object_count) {
        const SourceLoop *declared =
            markers_get_variable(numbering->lowering, numbering->kernel, object->value)->scope;
        while (object->scope &&
               !is_enclosing_loop(numbering->sources[object->scope->index], declared))
            object->scope = object->scope->parent;
    }
}

/* A function that is called twice has its loops twice in Kernel.loops. */
static void list_unrolled(Numbering *numbering)
{
    const Kernel *kernel = numbering->kernel;
    HwKernel *hw = kernel->hw;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    hw->unrolled = ARENA_ARRAY(numbering->lowering->arena, DesignUnrolled, kernel->loops->len);
    FOR_EACH_IN_LIST (const SourceLoop, source, kernel->loops) {
        const char *file = source->location.file ? source->location.file : "";
        if (source->unrolled_reason &&
            g_hash_table_add(
                seen, g_strdup_printf("%u:%u:%s", source->location.line, source->column, file)))
            hw->unrolled[hw->unrolled_count++] =
                (DesignUnrolled){.location = source->location,
                                 .trip_count = source->unrolled_trip_count,
                                 .reason = source->unrolled_reason,
                                 .rules = source->rules};
    }
}

bool number_kernel(Lowering *lowering, Kernel *kernel)
{
    g_autoptr(Arena) arena = arena_new();
    HwKernel *hw = kernel->hw;
    Numbering numbering = {
        .lowering = lowering,
        .kernel = kernel,
        .arena = arena,
        .cfg = cfg_new(arena, hw->function),
        .objects = lir_new_table(arena),
        .by_variable = lir_new_table(arena),
    };
    number_blocks(&numbering);
    number_loops(&numbering);
    erase_markers(hw->function);
    debug_locations_inherit(numbering.cfg);
    number_objects(&numbering);
    const Roots *roots = roots_new(arena, numbering.cfg);
    check_register_hints(&numbering, roots);
    if (!ops_collect(lowering, kernel, roots, numbering.objects))
        return false;
    for (size_t l = 0; l < hw->loop_count; l++)
        attach_ivdeps(&numbering, &hw->loops[l]);
    set_scopes(&numbering);
    list_unrolled(&numbering);
    registers_list(lowering, kernel);
    return true;
}
