/* Records the source's loops and variables, and ties them to the IR so that they outlive passes. */
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/lower/lowering.h"

LLVMValueRef markers_build_call(Lowering *lowering, LLVMBuilderRef builder, const char *name,
                                LLVMValueRef *operands, unsigned count)
{
    /* Variadic, so that one declaration serves every address space. */
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(lowering->context), NULL, 0, true);
    LLVMValueRef function = LLVMGetNamedFunction(lowering->module, name);
    if (!function) {
        function = LLVMAddFunction(lowering->module, name, type);
        unsigned memory = LIR_MEMORY_HIDDEN;
        if (strcmp(name, MARK_READ) == 0)
            memory |= LIR_MEMORY_READS_ARGUMENTS;
        lir_set_effects(function, strcmp(name, MARK_SHIFT) == 0 ? LIR_MEMORY_ARGUMENTS : memory);
        if (strcmp(name, MARK_LOOP) == 0)
            lir_add_attribute(function, "convergent", 0);
    }
    return LLVMBuildCall2(builder, type, function, operands, count, "");
}

void markers_keep_pointer(Lowering *lowering, LLVMValueRef pointer, LLVMValueRef before)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(before);
    markers_build_call(lowering, builder, MARK_ESCAPE, &pointer, 1);
}

bool markers_has_memory_attribute(const FrontendVariable *source)
{
    return source && !source->in_registers &&
           (source->in_memory || source->banks || source->bank_width_bytes ||
            source->bank_bit_count || source->single_pump || source->double_pump ||
            source->simple_dual_port || source->max_replicates || source->private_copies ||
            source->read_ports || source->write_ports);
}

static bool must_stay_in_memory(const Lowering *lowering, LLVMValueRef storage)
{
    uint64_t elements = 1;
    for (LLVMTypeRef type = LLVMGetAllocatedType(storage);
         LLVMGetTypeKind(type) == LLVMArrayTypeKind; type = LLVMGetElementType(type))
        elements *= LLVMGetArrayLength2(type);
    return elements > LOWER_MAX_SPLIT_ELEMENTS ||
           markers_has_memory_attribute(frontend_find_variable(lowering->front, storage));
}

void markers_keep_memories(Lowering *lowering, Kernel *kernel)
{
    LLVMValueRef function = kernel->hw->function;
    bool is_ordered = false;
    LIR_EACH (instruction, function) {
        BuiltinOperation operation = builtin_get_operation(instruction);
        is_ordered |= operation == BUILTIN_BARRIER || operation == BUILTIN_FENCE;
        if (LLVMIsAAllocaInst(instruction) && must_stay_in_memory(lowering, instruction))
            markers_keep_pointer(lowering, instruction, LLVMGetNextInstruction(instruction));
    }
    /* LLVM would move an access through a `restrict` pointer across a barrier or a fence. */
    for (unsigned i = 0; is_ordered && i < LLVMCountParams(function); i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        if (lir_is_pointer(parameter) && lir_get_space(parameter) != SPACE_PRIVATE)
            markers_keep_pointer(lowering, parameter, lir_get_first(function));
    }
}

void markers_keep_endless_stores(Lowering *lowering, const Kernel *kernel)
{
    g_autoptr(Arena) arena = arena_new();
    LLVMValueRef function = kernel->hw->function;
    const Cfg *cfg = cfg_new(arena, function);
    FOR_EACH (loop, cfg->loops, cfg->loop_count) {
        if (loop->depth > 0 || cfg_count_loop_exits(cfg, loop) > 0)
            continue;
        g_autoptr(LirBuilder) builder =
            lir_create_builder(lir_get_first_non_phi(cfg->blocks[loop->first_block].ref));
        for (unsigned i = 0; i < LLVMCountParams(function); i++) {
            LLVMValueRef parameter = LLVMGetParam(function, i);
            if (lir_is_pointer(parameter) && lir_get_space(parameter) == SPACE_GLOBAL)
                markers_build_call(lowering, builder, MARK_READ, &parameter, 1);
        }
    }
}

static bool contains_array(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return LLVMGetTypeKind(type) == LLVMArrayTypeKind;
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
        if (contains_array(LLVMStructGetTypeAtIndex(type, i)))
            return true;
    return false;
}

void markers_describe_storage(const Lowering *lowering, LLVMValueRef root, Variable *variable)
{
    variable->is_private = LLVMIsAAllocaInst(root);
    variable->is_local = lir_get_space(root) == SPACE_LOCAL;
    LLVMTypeRef type = lir_get_storage_type(root);
    variable->source = frontend_find_variable(lowering->front, root);
    variable->bytes = LLVMABISizeOfType(lowering->layout, type);
    variable->is_array = contains_array(type);
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        type = LLVMGetElementType(type);
    variable->element_bytes = LLVMABISizeOfType(lowering->layout, type);
    if (variable->source)
        variable->name = variable->source->name;
    else if (g_str_has_prefix(lir_get_name(root),
                              "__const.")) /* The initialiser of a private array. */
        variable->name = arena_strdup(lowering->arena, strchr(lir_get_name(root) + 8, '.') + 1);
    else
        variable->name = "temporary";
}

Variable *markers_get_variable(Lowering *lowering, Kernel *kernel, LLVMValueRef root)
{
    if (LLVMIsAAllocaInst(root) && lir_get_name(root)[0] == '$')
        return g_ptr_array_index(kernel->variables, strtoul(lir_get_name(root) + 1, NULL, 10));
    Variable *variable = g_hash_table_lookup(kernel->by_root, root);
    if (variable)
        return variable;

    variable = ARENA_NEW(lowering->scratch, Variable);
    if (!LLVMIsAArgument(root))
        markers_describe_storage(lowering, root, variable);
    if (variable->is_private) {
        g_autofree char *name = g_strdup_printf("$%u.%s", kernel->variables->len, variable->name);
        LLVMSetValueName2(root, name, strlen(name));
    } else {
        g_hash_table_insert(kernel->by_root, root, variable);
    }
    g_ptr_array_add(kernel->variables, variable);
    return variable;
}

SourceLoop *markers_get_loop(const Kernel *kernel, LLVMValueRef marker)
{
    return g_ptr_array_index(kernel->loops, get_u32_operand(marker, 0));
}

static SourceLoop *append_loop(Lowering *lowering, Kernel *kernel, SourceLocation location)
{
    SourceLoop *source = ARENA_NEW(lowering->scratch, SourceLoop);
    source->index = kernel->loops->len;
    source->ivdeps = lir_new_array(lowering->scratch, sizeof(SourceIvdep));
    source->location = location.line ? location : kernel->hw->signature->location;
    g_ptr_array_add(kernel->loops, source);
    return source;
}

static SourceLoop *add_loop(Lowering *lowering, Kernel *kernel, const Cfg *cfg, const CfgLoop *loop)
{
    SourceLocation location = NO_LOCATION;
    for (uint32_t b = loop->first_block; b < loop->end_block; b++)
        LIR_EACH_IN_BLOCK (instruction, cfg->blocks[b].ref)
            if (location.line == 0)
                location = hw_locate_value(lowering->program, instruction);
    return append_loop(lowering, kernel, location);
}

static LLVMValueRef add_marker(Lowering *lowering, LLVMBasicBlockRef header,
                               const SourceLoop *source, uint32_t unroll_factor)
{
    g_autoptr(LirBuilder) builder = lir_create_builder(lir_get_first_non_phi(header));
    LLVMValueRef operands[] = {make_i32(lowering, source->index),
                               make_i32(lowering, unroll_factor)};
    return markers_build_call(lowering, builder, MARK_LOOP, operands, 2);
}

SourceLoop *markers_add_loop(Lowering *lowering, Kernel *kernel, LLVMBasicBlockRef header,
                             SourceLocation location)
{
    SourceLoop *source = append_loop(lowering, kernel, location);
    add_marker(lowering, header, source, 1);
    return source;
}

/* Reads a loop's source location from the `!llvm.loop` of a back edge, and removes the metadata. */
static void read_back_edge(Lowering *lowering, Kernel *kernel, const Cfg *cfg, uint32_t block)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(cfg->blocks[block].ref);
    unsigned kind = LLVMGetMDKindIDInContext(lowering->context, "llvm.loop", 9);
    LLVMValueRef node = LLVMGetMetadata(branch, kind);
    if (!node)
        return;
    LLVMSetMetadata(branch, kind, NULL);
    LLVMValueRef start = LLVMGetMDNodeNumOperands(node) > 1 ? LLVMGetOperand(node, 1) : NULL;
    LLVMMetadataRef location = start ? LLVMValueAsMetadata(start) : NULL;
    if (!location || LLVMGetMetadataKind(location) != LLVMDILocationMetadataKind)
        return;
    for (unsigned s = 0; s < LLVMGetNumSuccessors(branch); s++) {
        uint32_t target = cfg_get_index(cfg, LLVMGetSuccessor(branch, s));
        if (target > block)
            continue;
        SourceLoop *source = g_ptr_array_index(kernel->loops, cfg->blocks[target].loop);
        source->location = frontend_get_location(lowering->front, location);
        source->column = LLVMDILocationGetColumn(location);
    }
}

static void read_ivdep(Lowering *lowering, Kernel *kernel, const Roots *roots, SourceLoop *loop,
                       LLVMValueRef call)
{
    SourceIvdep ivdep = {.safelen = get_u32_operand(call, 1)};
    LLVMValueRef pointer = LLVMGetOperand(call, 0);
    if (!LLVMIsNull(pointer)) {
        LLVMValueRef root = roots_find(roots, pointer);
        if (!root) {
            diag_warn(lowering->diags, loop->location,
                      "this ivdep is ignored, as its pointer may refer to several arrays; give "
                      "each array a separate ivdep");
            return;
        }
        ivdep.variable = markers_get_variable(lowering, kernel, root);
    }
    g_array_append_val(loop->ivdeps, ivdep);
}

/* Reads and erases pragma calls and lifetime markers. `loop` is the innermost around the block. */
static void read_block(Lowering *lowering, Kernel *kernel, const Roots *roots,
                       LLVMBasicBlockRef block, SourceLoop *loop, bool is_header)
{
    IR_EACH (LLVMValueRef, inst, LLVMGetFirstInstruction(block), LLVMGetNextInstruction) {
        FrontendCall kind = frontend_classify_call(inst);
        if (LLVMIsAAllocaInst(inst))
            markers_get_variable(lowering, kernel, inst);
        if (kind == FRONTEND_CALL_LOOP && is_header && !loop->pragmas)
            loop->pragmas = &lowering->front->loops[get_u32_operand(inst, 0)];
        if (kind == FRONTEND_CALL_IVDEP && is_header)
            read_ivdep(lowering, kernel, roots, loop, inst);
        LLVMValueRef started = lir_is_call_of(inst, "llvm.lifetime.start")
                                   ? roots_find(roots, LLVMGetOperand(inst, 0))
                                   : NULL;
        if (started)
            markers_get_variable(lowering, kernel, started)->scope = loop;
        if (kind == FRONTEND_CALL_LOOP || kind == FRONTEND_CALL_IVDEP ||
            lir_is_call_of(inst, "llvm.lifetime."))
            LLVMInstructionEraseFromParent(inst);
    }
}

/* Whether the loop tests a condition before its body. Rotating any other, such as `while (1)` with
 * a `break`, would copy part of its body. */
static bool is_top_tested(const Cfg *cfg, uint32_t index)
{
    const CfgLoop *loop = &cfg->loops[index];
    for (uint32_t b = loop->first_block + 1; b < loop->end_block; b++) {
        const char *name = LLVMGetBasicBlockName(cfg->blocks[b].ref);
        if (cfg->blocks[b].loop != index ||
            !(g_str_has_prefix(name, "for.body") || g_str_has_prefix(name, "while.body")))
            continue;
        LLVMValueRef test = LLVMGetBasicBlockTerminator(cfg->blocks[cfg->blocks[b].dominator].ref);
        return LLVMIsABranchInst(test) && LLVMIsConditional(test) &&
               !LLVMIsAConstant(LLVMGetCondition(test));
    }
    return false;
}

void markers_record_source(Lowering *lowering, Kernel *kernel)
{
    g_autoptr(Arena) arena = arena_new();
    const Cfg *cfg = cfg_new(arena, kernel->hw->function);
    if (!cfg) {
        diag_warn(lowering->diags, kernel->hw->signature->location,
                  "%s jumps into the middle of a loop, which aoc may reject; the loop is timed as "
                  "if it had one entry and a flag",
                  kernel->hw->signature->name);
        passes_run(lowering, "function(lower-switch,fix-irreducible)");
        cfg = cfg_new(arena, kernel->hw->function);
        g_assert(cfg);
    }
    for (uint32_t l = 0; l < cfg->loop_count; l++) {
        SourceLoop *source = add_loop(lowering, kernel, cfg, &cfg->loops[l]);
        if (cfg->loops[l].parent != CFG_NONE)
            source->parent = g_ptr_array_index(kernel->loops, cfg->loops[l].parent);
    }
    for (uint32_t b = 0; b < cfg->block_count; b++)
        read_back_edge(lowering, kernel, cfg, b);
    const Roots *roots = roots_new(arena, cfg);
    for (uint32_t b = 0; b < cfg->block_count; b++) {
        uint32_t l = cfg->blocks[b].loop;
        SourceLoop *source = l == CFG_NONE ? NULL : g_ptr_array_index(kernel->loops, l);
        bool is_header = source && cfg->loops[l].first_block == b;
        read_block(lowering, kernel, roots, cfg->blocks[b].ref, source, is_header);
        if (!is_header)
            continue;
        LLVMValueRef marker = add_marker(lowering, cfg->blocks[b].ref, source, 1);
        if (!is_top_tested(cfg, l))
            lir_add_attribute(marker, "noduplicate", 0);
    }
}

/* An eliminated loop leaves its marker in the enclosing loop, and so does rotation. Among the
 * markers directly in a loop, the one of the outermost source loop is therefore the loop's own. */
LLVMValueRef *markers_normalize(Lowering *lowering, Kernel *kernel, Arena *arena, const Cfg *cfg)
{
    const SourceLoop **sources = ARENA_ARRAY(arena, const SourceLoop *, cfg->loop_count);
    uint32_t *factors = ARENA_ARRAY(arena, uint32_t, cfg->loop_count);
    LIR_EACH (marker, kernel->hw->function) {
        if (!lir_is_call_of(marker, MARK_LOOP))
            continue;
        uint32_t block = cfg_get_index(cfg, LLVMGetInstructionParent(marker));
        uint32_t l = block == CFG_NONE ? CFG_NONE : cfg->blocks[block].loop;
        const SourceLoop *source = markers_get_loop(kernel, marker);
        if (l != CFG_NONE && (!sources[l] || source->index < sources[l]->index)) {
            sources[l] = source;
            factors[l] = get_u32_operand(marker, 1);
        }
        LLVMInstructionEraseFromParent(marker);
    }
    LLVMValueRef *markers = ARENA_ARRAY(arena, LLVMValueRef, cfg->loop_count);
    for (uint32_t l = 0; l < cfg->loop_count; l++) {
        const CfgLoop *loop = &cfg->loops[l];
        if (!sources[l])
            sources[l] = add_loop(lowering, kernel, cfg, loop);
        markers[l] = add_marker(lowering, cfg->blocks[loop->first_block].ref, sources[l],
                                MAX(factors[l], 1));
    }
    return markers;
}
