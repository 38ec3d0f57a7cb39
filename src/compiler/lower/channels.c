/* Lists the channels, and makes the channel operand of every channel call a constant. */
#include <inttypes.h>

#include "compiler/lower/checks.h"

/* The channels among which one call may choose while the kernel runs. */
#define MAX_CHOICES 1024

/* A key has the declaration's index above this bit, so a 32-bit subscript cannot overflow into
 * it. */
#define KEY_SHIFT 48

bool channels_is_call(LLVMValueRef instruction)
{
    FrontendCall kind = frontend_classify_call(instruction);
    return kind == FRONTEND_CALL_READ || kind == FRONTEND_CALL_READ_NB ||
           kind == FRONTEND_CALL_WRITE || kind == FRONTEND_CALL_WRITE_NB;
}

static const char *format_element_name(Arena *arena, const FrontendChannel *channel,
                                       uint32_t element)
{
    g_autoptr(GString) name = g_string_new(channel->name);
    uint32_t stride = channel->count;
    for (size_t d = 0; d < channel->dim_count; d++) {
        stride /= channel->dims[d];
        g_string_append_printf(name, "[%" PRIu32 "]", element / stride % channel->dims[d]);
    }
    return arena_strdup(arena, name->str);
}

static void list_channels(Lowering *lowering)
{
    const FrontendProgram *front = lowering->front;
    HwProgram *program = lowering->program;
    lowering->first_channels = ARENA_ARRAY(lowering->scratch, uint32_t, front->channel_count);
    for (size_t c = 0; c < front->channel_count; c++) {
        lowering->first_channels[c] = (uint32_t)program->channel_count;
        program->channel_count += front->channels[c].count;
    }
    program->channels = ARENA_ARRAY(lowering->arena, DesignChannel, program->channel_count);
    for (size_t c = 0; c < front->channel_count; c++) {
        const FrontendChannel *channel = &front->channels[c];
        for (uint32_t e = 0; e < channel->count; e++)
            program->channels[lowering->first_channels[c] + e] = (DesignChannel){
                .name = format_element_name(lowering->arena, channel, e),
                .location = channel->location,
                .type = channel->type,
                .element_bytes = (uint32_t)channel->type.bytes,
                .field_bytes = channel->type.field_bytes,
                .declared_depth = channel->depth,
                .io_name = channel->io,
            };
    }
}

const FrontendChannel *channels_find_declaration(const Lowering *lowering, LLVMValueRef global)
{
    FOR_EACH (channel, lowering->front->channels, lowering->front->channel_count)
        if (channel->global == global)
            return channel;
    return NULL;
}

uint32_t channels_get_index(const Lowering *lowering, LLVMValueRef call)
{
    int64_t offset;
    const FrontendChannel *channel = channels_find_declaration(
        lowering, lir_strip_offsets(lowering->layout, LLVMGetOperand(call, 0), &offset));
    g_assert(channel);
    return lowering->first_channels[channel - lowering->front->channels] +
           (uint32_t)((uint64_t)offset / MAX(channel->type.bytes, 1));
}

typedef struct {
    const FrontendChannel *channel;
    int64_t offset_bytes;
} ChannelElement;

/* Replaces each choice from `first` on with one choice for every possible value of `index`. */
static bool expand_choices(GArray *choices, guint first, const LirIndex *index)
{
    guint end = choices->len;
    for (guint c = first; c < end; c++) {
        ChannelElement choice = g_array_index(choices, ChannelElement, c);
        g_array_index(choices, ChannelElement, c).offset_bytes += index->offset_bytes;
        if (!index->index || index->stride_bytes == 0)
            continue;
        int64_t size = (int64_t)(choice.channel->count * choice.channel->type.bytes);
        int64_t start =
            index->extent ? choice.offset_bytes : choice.offset_bytes % index->stride_bytes;
        int64_t stop = index->extent ? start + (int64_t)index->extent * index->stride_bytes : size;
        for (int64_t offset = start; offset < stop; offset += index->stride_bytes) {
            ChannelElement other = {choice.channel, offset};
            if (offset != choice.offset_bytes)
                g_array_append_val(choices, other);
            if (choices->len > MAX_CHOICES)
                return false;
        }
    }
    return true;
}

/* Appends the channels that `pointer` may denote. Returns false if they are too many or unknown. */
static bool find_choices(const Lowering *lowering, LLVMValueRef pointer, GArray *choices, int depth)
{
    ChannelElement declared = {channels_find_declaration(lowering, pointer), 0};
    if (declared.channel)
        g_array_append_val(choices, declared);
    if (declared.channel || depth > 16 || choices->len > MAX_CHOICES)
        return declared.channel;
    if (lir_get_opcode(pointer) == LLVMGetElementPtr) {
        guint first = choices->len;
        g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(LirIndex));
        lir_decode_gep(lowering->layout, pointer, indices);
        bool found = find_choices(lowering, LLVMGetOperand(pointer, 0), choices, depth + 1);
        for (guint i = 0; i < indices->len && found; i++)
            found = expand_choices(choices, first, &g_array_index(indices, LirIndex, i));
        return found;
    }
    if (!lir_is_choice(pointer))
        return false;
    for (int i = LLVMIsASelectInst(pointer) ? 1 : 0; i < LLVMGetNumOperands(pointer); i++)
        if (!find_choices(lowering, LLVMGetOperand(pointer, (unsigned)i), choices, depth + 1))
            return false;
    return true;
}

/* Returns `pointer` as an i64: its declaration's index in the upper bits, plus its byte offset. */
static LLVMValueRef build_key(const Lowering *lowering, LLVMValueRef pointer)
{
    LLVMTypeRef i64 = LLVMInt64TypeInContext(lowering->context);
    if (!LLVMIsAInstruction(pointer)) {
        int64_t offset;
        const FrontendChannel *channel = channels_find_declaration(
            lowering, lir_strip_offsets(lowering->layout, pointer, &offset));
        uint64_t number = (uint64_t)(channel - lowering->front->channels);
        return LLVMConstInt(i64, (number << KEY_SHIFT) + (uint64_t)offset, false);
    }
    g_autoptr(LirBuilder) builder = lir_create_builder(pointer);
    if (LLVMIsASelectInst(pointer)) {
        LLVMValueRef true_key = build_key(lowering, LLVMGetOperand(pointer, 1));
        LLVMValueRef false_key = build_key(lowering, LLVMGetOperand(pointer, 2));
        return LLVMBuildSelect(builder, LLVMGetOperand(pointer, 0), true_key, false_key, "");
    }
    if (LLVMIsAPHINode(pointer)) {
        LLVMValueRef phi = LLVMBuildPhi(builder, i64, "");
        for (unsigned i = 0; i < LLVMCountIncoming(pointer); i++) {
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(pointer, i);
            LLVMValueRef key = lir_get_incoming(phi, from); /* Set for a duplicate edge. */
            key = key ? key : build_key(lowering, LLVMGetIncomingValue(pointer, i));
            LLVMAddIncoming(phi, &key, &from, 1);
        }
        return phi;
    }
    g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(LirIndex));
    lir_decode_gep(lowering->layout, pointer, indices);
    LLVMValueRef key = build_key(lowering, LLVMGetOperand(pointer, 0));
    FOR_EACH (entry, (LirIndex *)indices->data, indices->len) {
        LLVMValueRef term = LLVMConstInt(i64, (uint64_t)entry->offset_bytes, true);
        if (entry->index)
            term = LLVMBuildMul(builder, LLVMBuildIntCast2(builder, entry->index, i64, true, ""),
                                LLVMConstInt(i64, (uint64_t)entry->stride_bytes, true), "");
        key = LLVMBuildAdd(builder, key, term, "");
    }
    return key;
}

/* Returns the canonical constant that denotes `choice` in calls, or NULL if it is out of bounds. */
static LLVMValueRef get_choice_pointer(const Lowering *lowering, ChannelElement choice)
{
    const FrontendChannel *channel = choice.channel;
    uint64_t element = (uint64_t)choice.offset_bytes / MAX(channel->type.bytes, 1);
    if (element >= channel->count)
        return NULL;
    LLVMValueRef offset = make_i64(lowering, element * channel->type.bytes);
    return LLVMConstGEP2(LLVMInt8TypeInContext(lowering->context), channel->global, &offset, 1);
}

static HwCheck describe_check(const Lowering *lowering, const FrontendChannel *channel,
                              LLVMValueRef call)
{
    FrontendCall kind = frontend_classify_call(call);
    uint64_t element_bytes = MAX(channel->type.bytes, 1);
    Variable array = {.name = channel->name,
                      .bytes = channel->count * element_bytes,
                      .element_bytes = element_bytes};
    HwCheck check = checks_describe_access(
        lowering, &array, call, kind == FRONTEND_CALL_WRITE || kind == FRONTEND_CALL_WRITE_NB);
    check.is_subarray = true;
    return check;
}

/* Builds the fault for a key that is none of `choices`, in the array whose keys are nearest. */
static void build_key_failure(Lowering *lowering, LLVMBuilderRef builder, LLVMValueRef call,
                              const GArray *choices, LLVMValueRef key)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    LLVMValueRef half_range = make_i64(lowering, UINT64_C(1) << (KEY_SHIFT - 1));
    for (guint c = 0; c < choices->len; c++) {
        const FrontendChannel *channel = g_array_index(choices, ChannelElement, c).channel;
        if (!g_hash_table_add(seen, (gpointer)channel))
            continue;
        LLVMValueRef offset = LLVMBuildSub(builder, key, build_key(lowering, channel->global), "");
        LLVMValueRef is_other =
            LLVMBuildICmp(builder, LLVMIntUGE, LLVMBuildAdd(builder, offset, half_range, ""),
                          make_i64(lowering, UINT64_C(1) << KEY_SHIFT), "");
        checks_build(lowering, builder, describe_check(lowering, channel, call), offset,
                     LLVMBuildSExt(builder, is_other, LLVMTypeOf(key), ""));
    }
}

/* Returns a function of a key and the value to write, if any, with one call for each choice.
 * Inlining it splits the caller's block, which the C API cannot do directly. */
static LLVMValueRef build_dispatcher(Lowering *lowering, LLVMValueRef call, const GArray *choices)
{
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMTypeRef types[] = {LLVMInt64TypeInContext(lowering->context),
                           LLVMTypeOf(LLVMGetOperand(call, count - 1))};
    LLVMValueRef dispatcher =
        lir_add_inline_function(lowering->module, "stallcast.lower.dispatch",
                                LLVMFunctionType(LLVMTypeOf(call), types, count, false));
    g_autoptr(LirBuilder) builder = lir_begin_body(dispatcher);
    LLVMBasicBlockRef none = LLVMAppendBasicBlockInContext(lowering->context, dispatcher, "");
    LLVMValueRef cases = LLVMBuildSwitch(builder, LLVMGetParam(dispatcher, 0), none, choices->len);
    LLVMPositionBuilderAtEnd(builder, none);
    build_key_failure(lowering, builder, call, choices, LLVMGetParam(dispatcher, 0));
    lir_build_return(builder, LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind
                                  ? call
                                  : LLVMConstNull(LLVMTypeOf(call)));

    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (choice, (ChannelElement *)choices->data, choices->len) {
        LLVMValueRef operands[] = {get_choice_pointer(lowering, *choice),
                                   LLVMGetLastParam(dispatcher)};
        if (!operands[0] || !g_hash_table_add(seen, operands[0]))
            continue;
        LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(lowering->context, dispatcher, "");
        LLVMAddCase(cases, build_key(lowering, operands[0]), block);
        LLVMPositionBuilderAtEnd(builder, block);
        lir_build_return(builder, lir_build_call(builder, lir_get_callee(call), operands, count));
    }
    return dispatcher;
}

/* Returns whether every run of the kernel reaches `call` without passing a condition. */
static bool is_unconditional(LLVMValueRef call)
{
    LLVMBasicBlockRef target = LLVMGetInstructionParent(call);
    LLVMValueRef function = LLVMGetBasicBlockParent(target);
    LLVMBasicBlockRef block = LLVMGetEntryBasicBlock(function);
    for (unsigned left = LLVMCountBasicBlocks(function); block != target; left--) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        if (left == 0 || LLVMGetNumSuccessors(branch) != 1)
            return false;
        block = LLVMGetSuccessor(branch, 0);
    }
    return true;
}

/* A call with a constant index outside its array is an error, unless it may never be executed. */
static bool replace_invalid_call(Lowering *lowering, LLVMValueRef call, ChannelElement choice)
{
    if (is_unconditional(call))
        return diag_fail(lowering->diags, hw_locate_value(lowering->program, call),
                         "the constant index is out of bounds for %s, which has %" PRIu32
                         " channels",
                         choice.channel->name, choice.channel->count);
    g_autoptr(LirBuilder) builder = lir_create_builder(call);
    checks_build_transparent(lowering, builder, describe_check(lowering, choice.channel, call),
                             make_i64(lowering, (uint64_t)choice.offset_bytes), 0);
    lir_replace(call, LLVMGetFirstUse(call) ? LLVMConstNull(LLVMTypeOf(call)) : NULL);
    return true;
}

static bool resolve_call(Lowering *lowering, LLVMValueRef call, bool *has_dispatchers)
{
    g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(ChannelElement));
    if (!find_choices(lowering, LLVMGetOperand(call, 0), choices, 0))
        return diag_fail(lowering->diags, hw_locate_value(lowering->program, call),
                         "the channel operand is not a constant, nor a choice among at most %d "
                         "channels; unroll the loop that selects it, or use get_compute_id",
                         MAX_CHOICES);
    ChannelElement first = g_array_index(choices, ChannelElement, 0);
    if (choices->len == 1) {
        LLVMValueRef pointer = get_choice_pointer(lowering, first);
        if (!pointer)
            return replace_invalid_call(lowering, call, first);
        LLVMSetOperand(call, 0, pointer);
        return true;
    }
    diag_warn(lowering->diags, hw_locate_value(lowering->program, call),
              "the index into the channel array %s is not a constant, which aoc may reject; it is "
              "built as one call for each channel",
              first.channel->name);
    LLVMValueRef dispatcher = build_dispatcher(lowering, call, choices);
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef operands[] = {build_key(lowering, LLVMGetOperand(call, 0)),
                               LLVMGetOperand(call, count - 1)};
    g_autoptr(LirBuilder) builder = lir_create_builder(call);
    lir_replace(call, lir_build_call(builder, dispatcher, operands, count));
    *has_dispatchers = true;
    return true;
}

bool channels_resolve(Lowering *lowering)
{
    bool has_dispatchers = false;
    guint check_count = lowering->checks->len;
    list_channels(lowering);
    LOWERING_EACH_KERNEL (kernel, lowering)
        LIR_EACH (instruction, kernel->hw->function)
            if (channels_is_call(instruction) &&
                !resolve_call(lowering, instruction, &has_dispatchers))
                return false;
    if (has_dispatchers) {
        passes_run(lowering, "always-inline");
        optimize_clean_up(lowering);
    } else if (lowering->checks->len > check_count) {
        /* Removes the invalid calls that are dead only by induction over a loop. */
        passes_run(lowering, "function(sccp)");
        optimize_clean_up(lowering);
    }
    return true;
}
