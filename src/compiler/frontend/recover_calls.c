/* Gives the prelude's untyped calls their typed form, and the loops their pragmas. */
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>

#include "compiler/frontend/debug_info.h"
#include "compiler/frontend/ir.h"
#include "compiler/frontend/recover.h"

#define UNTYPED_PREFIX "__sc_"
#define TYPED_PREFIX "stallcast."

static const char *const call_names[] = {
    [FRONTEND_CALL_READ] = "read",         [FRONTEND_CALL_READ_NB] = "read_nb",
    [FRONTEND_CALL_WRITE] = "write",       [FRONTEND_CALL_WRITE_NB] = "write_nb",
    [FRONTEND_CALL_LOAD] = "load",         [FRONTEND_CALL_STORE] = "store",
    [FRONTEND_CALL_REGISTER] = "register", [FRONTEND_CALL_COMPUTE_ID] = "compute_id",
    [FRONTEND_CALL_LOOP] = "loop",         [FRONTEND_CALL_IVDEP] = "ivdep",
};

/* Values of LLVM's `memory` attribute: two bits for each kind of memory (ModRef.h). */
constexpr int TOUCHES_ARGUMENTS = 3;
constexpr int TOUCHES_HIDDEN_STATE = 3 << 2;

typedef struct {
    Recovery *recovery;
    LLVMBuilderRef builder;
    LLVMTargetDataRef layout;
    GHashTable *declared[G_N_ELEMENTS(call_names)]; /* From a function type to the function. */
    GHashTable *reachable; /* The blocks of the present function, once it needs them. */
} Typing;

static FrontendCall classify_call(LLVMValueRef instruction, const char *prefix)
{
    if (!LLVMIsACallInst(instruction))
        return FRONTEND_CALL_NONE;
    const char *name = ir_get_name(LLVMGetCalledValue(instruction));
    if (!name || strncmp(name, prefix, strlen(prefix)) != 0)
        return FRONTEND_CALL_NONE;
    name += strlen(prefix);
    size_t bytes = strcspn(name, ".");
    for (size_t i = FRONTEND_CALL_NONE + 1; i < G_N_ELEMENTS(call_names); i++)
        if (strlen(call_names[i]) == bytes && memcmp(name, call_names[i], bytes) == 0)
            return (FrontendCall)i;
    return FRONTEND_CALL_NONE;
}

FrontendCall frontend_classify_call(LLVMValueRef instruction)
{
    return classify_call(instruction, TYPED_PREFIX);
}

/* Whether a load and a store of the type would lose bytes: padding, or a fourth lane. */
static bool has_holes(LLVMTargetDataRef layout, LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return has_holes(layout, LLVMGetElementType(type));
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return LLVMSizeOfTypeInBits(layout, type) != 8 * LLVMABISizeOfType(layout, type);
    uint64_t bytes = 0;
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
        if (has_holes(layout, LLVMStructGetTypeAtIndex(type, i)))
            return true;
        bytes += LLVMABISizeOfType(layout, LLVMStructGetTypeAtIndex(type, i));
    }
    return bytes != LLVMABISizeOfType(layout, type);
}

/* A union has the type of one of its members, in whose holes another may keep data. */
static bool loses_data(LLVMTargetDataRef layout, LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return loses_data(layout, LLVMGetElementType(type));
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return false;
    const char *name = LLVMGetStructName(type);
    if (name && g_str_has_prefix(name, "union."))
        return has_holes(layout, type);
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
        if (loses_data(layout, LLVMStructGetTypeAtIndex(type, i)))
            return true;
    return false;
}

static LLVMTypeRef get_value_type(const Typing *typing, LLVMValueRef temporary)
{
    LLVMTypeRef type = LLVMGetAllocatedType(temporary);
    if (!loses_data(typing->layout, type))
        return type;
    uint64_t bytes = LLVMABISizeOfType(typing->layout, type);
    unsigned word_bytes = bytes % 4 == 0 ? 4 : 1;
    return LLVMArrayType2(LLVMIntTypeInContext(typing->recovery->context, 8 * word_bytes),
                          bytes / word_bytes);
}

static LLVMValueRef declare_call(Typing *typing, FrontendCall kind, LLVMTypeRef type)
{
    GHashTable *declared = typing->declared[kind];
    LLVMValueRef function = g_hash_table_lookup(declared, type);
    if (function)
        return function;
    g_autofree char *name =
        g_strdup_printf(TYPED_PREFIX "%s.%u", call_names[kind], g_hash_table_size(declared));
    function = LLVMAddFunction(typing->recovery->module, name, type);
    ir_add_function_attribute(function, "nounwind", 0);
    if (kind == FRONTEND_CALL_COMPUTE_ID) {
        ir_add_function_attribute(function, "memory", 0);
        ir_add_function_attribute(function, "willreturn", 0);
    } else {
        bool is_access = kind == FRONTEND_CALL_LOAD || kind == FRONTEND_CALL_STORE;
        ir_add_function_attribute(function, "memory",
                                  TOUCHES_HIDDEN_STATE | (is_access ? TOUCHES_ARGUMENTS : 0));
    }
    g_hash_table_insert(declared, type, function);
    return function;
}

/* `result` is NULL for void. The arguments end at the first NULL. */
static LLVMValueRef emit_call(Typing *typing, FrontendCall kind, LLVMTypeRef result,
                              LLVMValueRef first, LLVMValueRef second, LLVMValueRef third)
{
    LLVMValueRef arguments[] = {first, second, third};
    LLVMTypeRef types[G_N_ELEMENTS(arguments)];
    unsigned count = 0;
    for (; count < G_N_ELEMENTS(arguments) && arguments[count]; count++)
        types[count] = LLVMTypeOf(arguments[count]);
    LLVMTypeRef type = LLVMFunctionType(
        result ? result : LLVMVoidTypeInContext(typing->recovery->context), types, count, false);
    return LLVMBuildCall2(typing->builder, type, declare_call(typing, kind, type), arguments, count,
                          "");
}

static LLVMValueRef load_temporary(Typing *typing, LLVMValueRef temporary)
{
    LLVMValueRef value =
        LLVMBuildLoad2(typing->builder, get_value_type(typing, temporary), temporary, "");
    LLVMSetAlignment(value, LLVMGetAlignment(temporary));
    return value;
}

static void store_temporary(Typing *typing, LLVMValueRef value, LLVMValueRef temporary)
{
    LLVMSetAlignment(LLVMBuildStore(typing->builder, value, temporary),
                     LLVMGetAlignment(temporary));
}

/* Each emits the typed form of a call, and returns what stands for its result, if it has one. */
static LLVMValueRef type_channel_call(Typing *typing, FrontendCall kind, LLVMValueRef call)
{
    LLVMValueRef channel = LLVMGetOperand(call, 0), temporary = LLVMGetOperand(call, 1);
    LLVMTypeRef parts[] = {get_value_type(typing, temporary),
                           LLVMInt1TypeInContext(typing->recovery->context)};
    if (kind == FRONTEND_CALL_WRITE || kind == FRONTEND_CALL_WRITE_NB)
        return emit_call(typing, kind, kind == FRONTEND_CALL_WRITE ? NULL : parts[1], channel,
                         load_temporary(typing, temporary), NULL);
    if (kind == FRONTEND_CALL_READ) {
        store_temporary(typing, emit_call(typing, kind, parts[0], channel, NULL, NULL), temporary);
        return NULL;
    }
    LLVMTypeRef pair = LLVMStructTypeInContext(typing->recovery->context, parts, 2, false);
    LLVMValueRef result = emit_call(typing, kind, pair, channel, NULL, NULL);
    store_temporary(typing, LLVMBuildExtractValue(typing->builder, result, 0, ""), temporary);
    return LLVMBuildExtractValue(typing->builder, result, 1, "");
}

static void type_value_call(Typing *typing, FrontendCall kind, LLVMValueRef call)
{
    LLVMValueRef temporary = LLVMGetOperand(call, 0);
    LLVMTypeRef type = get_value_type(typing, temporary);
    if (kind == FRONTEND_CALL_REGISTER)
        store_temporary(
            typing, emit_call(typing, kind, type, load_temporary(typing, temporary), NULL, NULL),
            temporary);
    else if (kind == FRONTEND_CALL_LOAD)
        store_temporary(typing,
                        emit_call(typing, kind, type, LLVMGetOperand(call, 3),
                                  LLVMGetOperand(call, 1), LLVMGetOperand(call, 2)),
                        temporary);
    else
        emit_call(typing, kind, NULL, LLVMGetOperand(call, 2), load_temporary(typing, temporary),
                  LLVMGetOperand(call, 1));
}

static void find_reachable(GHashTable *reachable, LLVMValueRef function)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, LLVMGetEntryBasicBlock(function));
    g_hash_table_add(reachable, queue->pdata[0]);
    for (guint i = 0; i < queue->len; i++) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(queue->pdata[i]);
        for (unsigned k = 0; k < LLVMGetNumSuccessors(terminator); k++)
            if (g_hash_table_add(reachable, LLVMGetSuccessor(terminator, k)))
                g_ptr_array_add(queue, LLVMGetSuccessor(terminator, k));
    }
}

/* False in `do ... while (0)`, and where the body always breaks. */
static bool is_loop_header(Typing *typing, LLVMBasicBlockRef block)
{
    if (g_hash_table_size(typing->reachable) == 0)
        find_reachable(typing->reachable, LLVMGetBasicBlockParent(block));
    unsigned entries = 0;
    IR_EACH_USE (use, LLVMBasicBlockAsValue(block))
        entries +=
            LLVMIsAInstruction(LLVMGetUser(use)) &&
            g_hash_table_contains(typing->reachable, LLVMGetInstructionParent(LLVMGetUser(use)));
    return entries > 1;
}

static void type_loop_call(Typing *typing, FrontendCall kind, LLVMValueRef call)
{
    if (!is_loop_header(typing, LLVMGetInstructionParent(call)))
        return;
    LLVMValueRef number = LLVMGetOperand(call, 0);
    if (kind == FRONTEND_CALL_LOOP) {
        emit_call(typing, kind, NULL, number, NULL, NULL);
        return;
    }
    Recovery *recovery = typing->recovery;
    const Mark *mark = marks_get(recovery->marks, (uint32_t)LLVMConstIntGetZExtValue(number));
    LLVMValueRef array = LLVMGetNumArgOperands(call) > 1
                             ? LLVMGetOperand(call, 1)
                             : LLVMConstNull(LLVMPointerTypeInContext(recovery->context, 0));
    emit_call(typing, kind, NULL, array,
              LLVMConstInt(LLVMTypeOf(number), mark_get_value(mark, 0, 0), false), NULL);
}

static void type_call(Typing *typing, FrontendCall kind, LLVMValueRef call)
{
    LLVMPositionBuilderBefore(typing->builder, call);
    LLVMSetCurrentDebugLocation2(typing->builder, LLVMInstructionGetDebugLoc(call));
    LLVMValueRef result = NULL;
    if (kind <= FRONTEND_CALL_WRITE_NB)
        result = type_channel_call(typing, kind, call);
    else if (kind <= FRONTEND_CALL_REGISTER)
        type_value_call(typing, kind, call);
    else if (kind == FRONTEND_CALL_COMPUTE_ID)
        result = emit_call(typing, kind, LLVMTypeOf(call), LLVMGetOperand(call, 0), NULL, NULL);
    else
        type_loop_call(typing, kind, call);
    if (LLVMGetFirstUse(call))
        LLVMReplaceAllUsesWith(call, result);
    LLVMInstructionEraseFromParent(call);
}

/* Integers of arbitrary width are not promoted, and wrap in hardware (Programming Guide,
 * "Implementing Arbitrary Precision Integers"). C's own arithmetic is 32 or 64 bits wide. */
static void allow_wraparound(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if ((opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul) &&
        LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) != 32 &&
        LLVMGetIntTypeWidth(type) != 64)
        LLVMSetNSW(instruction, false);
}

static bool check_instruction(Recovery *recovery, LLVMValueRef instruction)
{
    if (LLVMIsACallInst(instruction) || LLVMIsACallBrInst(instruction))
        return !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) ||
               diag_fail(recovery->diags, debug_get_instruction_location(instruction),
                         "a kernel cannot contain assembly code");
    if (!LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction))
        return true;
    /* To clang a channel is an array, so it accepts `c[0] = x`. */
    LLVMValueRef base = LLVMGetOperand(instruction, LLVMIsAStoreInst(instruction) ? 1 : 0);
    while (LLVMIsAGetElementPtrInst(base) || LLVMIsAConstantExpr(base))
        base = LLVMGetOperand(base, 0);
    if (!LLVMIsAGlobalVariable(base) || !recover_find_mark(recovery, base, MARK_CHANNEL))
        return true;
    return diag_fail(recovery->diags, debug_get_instruction_location(instruction),
                     "'%s' is a channel; use read_channel_intel or write_channel_intel on it",
                     ir_get_name(base));
}

static bool type_function(Typing *typing, LLVMValueRef function)
{
    bool ok = true;
    g_hash_table_remove_all(typing->reachable);
    IR_EACH_INSTRUCTION (instruction, function) {
        allow_wraparound(instruction);
        ok &= check_instruction(typing->recovery, instruction);
        FrontendCall kind = classify_call(instruction, UNTYPED_PREFIX);
        if (kind != FRONTEND_CALL_NONE)
            type_call(typing, kind, instruction);
    }
    return ok;
}

static void apply_pragma(const Mark *mark, FrontendLoop *loop)
{
    MarkKind kind = mark->rule->kind;
    uint32_t value =
        mark_get_value(mark, 0, kind == MARK_UNROLL || kind == MARK_COALESCE ? FRONTEND_ALL : 0);
    if (kind == MARK_UNROLL || kind == MARK_NO_UNROLL)
        loop->unroll = MAX(value, 1);
    else if (kind == MARK_II)
        loop->ii = value;
    else if (kind == MARK_MAX_CONCURRENCY)
        loop->max_concurrency = value;
    else if (kind == MARK_MAX_INTERLEAVING)
        loop->max_interleaving = value;
    else if (kind == MARK_SPECULATED)
        loop->speculated = (int32_t)value;
    else if (kind == MARK_COALESCE)
        loop->coalesce_levels = value;
    else if (kind == MARK_NO_PIPELINING)
        loop->disable_pipelining = true;
}

static void fill_loops(Recovery *recovery)
{
    FrontendProgram *program = recovery->program;
    const Marks *marks = recovery->marks;
    program->loop_count = marks->loops->len;
    program->loops = ARENA_ARRAY(recovery->arena, FrontendLoop, program->loop_count);
    for (size_t i = 0; i < program->loop_count; i++)
        program->loops[i] = (FrontendLoop){
            .location = g_array_index(marks->loops, SourceLocation, i), .speculated = -1};
    FOR_EACH (mark, (const Mark *)marks->marks->data, marks->marks->len)
        if (mark->rule->kind >= MARK_UNROLL)
            apply_pragma(mark, &program->loops[mark->loop]);
}

bool recover_calls(Recovery *recovery)
{
    fill_loops(recovery);
    g_autoptr(GHashTable) reachable = g_hash_table_new(NULL, NULL);
    Typing typing = {
        .recovery = recovery,
        .builder = LLVMCreateBuilderInContext(recovery->context),
        .layout = LLVMGetModuleDataLayout(recovery->module),
        .reachable = reachable,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(typing.declared); i++)
        typing.declared[i] = g_hash_table_new(NULL, NULL);
    bool ok = true;
    IR_EACH_FUNCTION (function, recovery->module)
        ok &= type_function(&typing, function);
    for (size_t i = 0; i < G_N_ELEMENTS(typing.declared); i++)
        g_hash_table_unref(typing.declared[i]);
    LLVMDisposeBuilder(typing.builder);
    return ok;
}
