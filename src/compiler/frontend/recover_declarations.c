/* Channels, kernels and variables, with their attributes. */
#include <llvm-c/DebugInfo.h>

#include "compiler/frontend/debug_info.h"
#include "compiler/frontend/ir.h"
#include "compiler/frontend/recover.h"
#include "compiler/frontend/source_map.h"

constexpr int MAX_CHANNELS_IN_ARRAY = 65536;
constexpr int MAX_COMPUTE_UNITS = 4096;
constexpr int GLOBAL_SPACE = 1;

#define VARIABLE_METADATA "stallcast.variable"

static uint32_t get_mark_number(const Recovery *recovery, LLVMValueRef value, MarkKind kind,
                                uint32_t otherwise)
{
    const Mark *mark = recover_find_mark(recovery, value, kind);
    return mark ? mark_get_value(mark, 0, otherwise) : otherwise;
}

/* Build systems pass an empty string for the default. */
static const char *get_mark_string(const Recovery *recovery, LLVMValueRef value, MarkKind kind)
{
    const Mark *mark = recover_find_mark(recovery, value, kind);
    return mark && mark->string && *mark->string ? mark->string : NULL;
}

/* Returns the product of the mark's arguments, saturated to UINT32_MAX. */
static uint32_t get_mark_product(const Mark *mark)
{
    uint64_t total = 1;
    for (uint32_t i = 0; i < mark->value_count; i++)
        total = MIN(total * mark_get_value(mark, i, 1), UINT32_MAX);
    return (uint32_t)total;
}

static SourceLocation locate_name(const Recovery *recovery, SourceLocation position,
                                  const char *name, const char *parameter)
{
    return source_map_locate_name(recovery->program->source_map, position, name, parameter);
}

static bool add_channel(Recovery *recovery, LLVMValueRef global)
{
    Arena *arena = recovery->arena;
    LLVMValueRef variable = debug_get_global_variable(global);
    if (!variable)
        return diag_fail(recovery->diags,
                         recover_find_mark(recovery, global, MARK_CHANNEL)->location,
                         "this channel is declared but never defined; remove 'extern'");
    g_autoptr(GArray) dims = g_array_new(false, false, sizeof(uint64_t));
    const char *name = debug_get_variable_name(arena, variable);
    FrontendChannel channel = {
        .name = name,
        .location = locate_name(recovery, debug_get_variable_location(variable), name, NULL),
        .global = global,
        .count = 1,
        .type = debug_get_array_type(arena, variable, dims),
        .depth = get_mark_number(recovery, global, MARK_DEPTH, 0),
        .io = get_mark_string(recovery, global, MARK_IO),
    };
    channel.dim_count = MAX(dims->len, 1) - 1; /* The last is the one that the rewrite added. */
    uint32_t *sizes = ARENA_ARRAY(arena, uint32_t, channel.dim_count);
    for (size_t i = 0; i < channel.dim_count; i++) {
        uint64_t size = g_array_index(dims, uint64_t, i);
        if (size == 0 || size > MAX_CHANNELS_IN_ARRAY / channel.count)
            return diag_fail(recovery->diags, channel.location,
                             "the array '%s' must have from 1 to %d channels", channel.name,
                             MAX_CHANNELS_IN_ARRAY);
        sizes[i] = (uint32_t)size;
        channel.count *= sizes[i];
    }
    channel.dims = sizes;
    LLVMSetLinkage(global, LLVMExternalLinkage);
    g_array_append_val(recovery->channels, channel);
    return true;
}

/* Marks lie in one array, in source order. */
static int compare_channels(const void *a, const void *b, void *recovery)
{
    const Mark *first =
        recover_find_mark(recovery, ((const FrontendChannel *)a)->global, MARK_CHANNEL);
    const Mark *second =
        recover_find_mark(recovery, ((const FrontendChannel *)b)->global, MARK_CHANNEL);
    return (first > second) - (first < second);
}

bool recover_channels(Recovery *recovery)
{
    IR_EACH_GLOBAL (global, recovery->module)
        if (recover_find_mark(recovery, global, MARK_CHANNEL) && !add_channel(recovery, global))
            return false;
    g_array_sort_with_data(recovery->channels, compare_channels, recovery);
    return true;
}

static FrontendChannel *find_or_add_pipe(Recovery *recovery, const KernelArg *arg,
                                         SourceLocation location)
{
    GArray *channels = recovery->channels;
    g_autofree char *symbol = g_strconcat("pipe.", arg->name, NULL);
    LLVMValueRef global = LLVMGetNamedGlobal(recovery->module, symbol);
    for (guint i = 0; global && i < channels->len; i++)
        if (g_array_index(channels, FrontendChannel, i).global == global)
            return &g_array_index(channels, FrontendChannel, i);
    LLVMTypeRef type = LLVMArrayType2(LLVMInt8TypeInContext(recovery->context), arg->type.bytes);
    global = LLVMAddGlobalInAddressSpace(recovery->module, type, symbol, GLOBAL_SPACE);
    LLVMSetInitializer(global, LLVMConstNull(type));
    FrontendChannel pipe = {
        .name = arg->name, .location = location, .global = global, .count = 1, .type = arg->type};
    g_array_append_val(channels, pipe);
    return &g_array_index(channels, FrontendChannel, channels->len - 1);
}

/* Makes the kernel's parameter an end of the channel of its name. */
static bool recover_pipe(Recovery *recovery, LLVMValueRef parameter, const KernelArg *arg)
{
    SourceLocation location = arg->location;
    FrontendChannel *pipe = find_or_add_pipe(recovery, arg, location);
    if (pipe->type.bytes != arg->type.bytes)
        return diag_fail(recovery->diags, location,
                         "the pipe '%s' carries %s here but %s on line %u; give both ends one type",
                         arg->name, arg->type.name, pipe->type.name, pipe->location.line);
    uint32_t depth = get_mark_number(recovery, parameter, MARK_DEPTH, 0);
    if (depth && pipe->depth && depth != pipe->depth)
        diag_warn(recovery->diags, location,
                  "the ends of the pipe '%s' specify different depths; the greater is taken",
                  arg->name);
    pipe->depth = MAX(pipe->depth, depth);
    if (recover_find_mark(recovery, parameter, MARK_HOST_PIPE)) {
        diag_warn(recovery->diags, location,
                  "the host's end of a pipe is not modelled; '%s' is taken as an I/O channel",
                  arg->name);
        pipe->io = arg->name;
    }
    if (get_mark_string(recovery, parameter, MARK_IO))
        pipe->io = get_mark_string(recovery, parameter, MARK_IO);
    LLVMReplaceAllUsesWith(parameter, pipe->global);
    return true;
}

static ArgKind get_argument_kind(const Recovery *recovery, LLVMValueRef parameter)
{
    static const ArgKind by_space[] = {ARG_VALUE, ARG_GLOBAL, ARG_CONSTANT, ARG_LOCAL};
    if (recover_find_mark(recovery, parameter, MARK_PIPE))
        return ARG_PIPE;
    LLVMTypeRef type = LLVMTypeOf(parameter);
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind)
        return ARG_VALUE;
    unsigned space = LLVMGetPointerAddressSpace(type);
    return space < G_N_ELEMENTS(by_space) ? by_space[space] : ARG_GLOBAL;
}

static bool read_arguments(Recovery *recovery, LLVMValueRef kernel, KernelSignature *signature)
{
    signature->arg_count = LLVMCountParams(kernel);
    signature->args = ARENA_ARRAY(recovery->arena, KernelArg, signature->arg_count);
    for (unsigned i = 0; i < signature->arg_count; i++) {
        LLVMValueRef parameter = LLVMGetParam(kernel, i);
        KernelArg *arg = &signature->args[i];
        arg->kind = get_argument_kind(recovery, parameter);
        debug_describe_argument(recovery->arena, kernel, i, arg);
        arg->location =
            locate_name(recovery, debug_get_function_location(kernel), signature->name, arg->name);
        arg->buffer_location = get_mark_string(recovery, parameter, MARK_BUFFER_LOCATION);
        arg->local_mem_bytes = get_mark_number(recovery, parameter, MARK_LOCAL_BYTES, 0);
        if (recover_find_mark(recovery, parameter, MARK_CHANNEL))
            return diag_fail(recovery->diags, signature->location,
                             "a kernel cannot take the channel '%s' as an argument; declare it "
                             "outside the kernel, or use a pipe",
                             arg->name);
        if (arg->kind == ARG_PIPE && !recover_pipe(recovery, parameter, arg))
            return false;
        if (arg->kind != ARG_PIPE && signature->is_autorun)
            return diag_fail(recovery->diags, signature->location,
                             "the autorun kernel '%s' cannot have arguments, since no host starts "
                             "it; send it '%s' through a channel",
                             signature->name, arg->name);
    }
    return true;
}

static bool read_signature(Recovery *recovery, LLVMValueRef kernel, KernelSignature *signature)
{
    const Mark *max_group = recover_find_mark(recovery, kernel, MARK_MAX_GROUP);
    const Mark *units = recover_find_mark(recovery, kernel, MARK_COMPUTE_UNITS);
    const Mark *target = recover_find_mark(recovery, kernel, MARK_TARGET_MHZ);
    const Mark *max_dims = recover_find_mark(recovery, kernel, MARK_MAX_GLOBAL_DIMS);
    const char *name = arena_strdup(recovery->arena, ir_get_name(kernel));
    *signature = (KernelSignature){
        .name = name,
        .location = locate_name(recovery, debug_get_function_location(kernel), name, NULL),
        .max_group_items = max_group ? get_mark_product(max_group) : 0,
        .simd_lanes = get_mark_number(recovery, kernel, MARK_SIMD, 1),
        .max_global_dims = max_dims ? (int32_t)mark_get_value(max_dims, 0, 0) : -1,
        .forbids_global_offset = get_mark_number(recovery, kernel, MARK_GLOBAL_OFFSET, 1) == 0,
        .is_autorun = recover_find_mark(recovery, kernel, MARK_AUTORUN),
        .target_mhz = target && target->value_count ? target->values[0] : 0,
    };
    const char *attributes = g_hash_table_lookup(recovery->marks->attribute_texts, signature->name);
    signature->attributes = attributes ? attributes : "";
    if (recover_find_mark(recovery, kernel, MARK_TASK))
        signature->max_global_dims = 0;
    LLVMValueRef required = debug_get_attachment(kernel, "reqd_work_group_size");
    for (unsigned i = 0; i < 3; i++) {
        signature->compute_units[i] = units ? mark_get_value(units, i, 1) : 1;
        if (max_group && max_group->value_count == 3)
            signature->max_group[i] = mark_get_value(max_group, i, 0);
        if (required)
            signature->required_group[i] =
                (uint32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(required, i));
    }
    if (units && get_mark_product(units) > MAX_COMPUTE_UNITS)
        return diag_fail(recovery->diags, units->location,
                         "num_compute_units exceeds the limit of %d compute units",
                         MAX_COMPUTE_UNITS);
    return read_arguments(recovery, kernel, signature);
}

static void set_convention(LLVMValueRef function, LLVMCallConv convention)
{
    LLVMSetFunctionCallConv(function, convention);
    IR_EACH_USE (use, function)
        if (LLVMIsACallInst(LLVMGetUser(use)))
            LLVMSetInstructionCallConv(LLVMGetUser(use), convention);
}

bool recover_kernels(Recovery *recovery)
{
    g_autoptr(GArray) kernels = g_array_new(false, false, sizeof(LLVMValueRef));
    IR_EACH_FUNCTION (function, recovery->module) {
        if (LLVMIsDeclaration(function))
            continue;
        /* A model's kernels are internal. */
        bool is_kernel = debug_is_kernel(function) &&
                         !recover_find_mark(recovery, function, MARK_HELPER) &&
                         LLVMGetLinkage(function) != LLVMInternalLinkage;
        set_convention(function, is_kernel ? LLVMSPIRKERNELCallConv : LLVMSPIRFUNCCallConv);
        LLVMSetLinkage(function, is_kernel ? LLVMExternalLinkage : LLVMInternalLinkage);
        if (is_kernel)
            g_array_append_val(kernels, function);
    }
    FrontendProgram *program = recovery->program;
    program->kernel_count = kernels->len;
    program->functions = ARENA_FROM_ARRAY(recovery->arena, LLVMValueRef, kernels);
    program->signatures = ARENA_ARRAY(recovery->arena, KernelSignature, kernels->len);
    for (size_t i = 0; i < program->kernel_count; i++) {
        if (!read_signature(recovery, program->functions[i], &program->signatures[i]))
            return false;
        attribute_rules_check_kernel(&program->signatures[i], recovery->diags);
    }
    program->channel_count = recovery->channels->len;
    program->channels = ARENA_FROM_ARRAY(recovery->arena, FrontendChannel, recovery->channels);
    return true;
}

static void read_memory_attributes(Recovery *recovery, LLVMValueRef storage,
                                   FrontendVariable *variable)
{
    const Mark *memory = recover_find_mark(recovery, storage, MARK_MEMORY);
    const Mark *bank_bits = recover_find_mark(recovery, storage, MARK_BANK_BITS);
    variable->in_registers = recover_find_mark(recovery, storage, MARK_REGISTER);
    variable->in_memory = memory;
    variable->single_pump = recover_find_mark(recovery, storage, MARK_SINGLE_PUMP);
    variable->double_pump = recover_find_mark(recovery, storage, MARK_DOUBLE_PUMP);
    variable->simple_dual_port = recover_find_mark(recovery, storage, MARK_SIMPLE_DUAL_PORT);
    variable->banks = get_mark_number(recovery, storage, MARK_BANKS, 0);
    variable->bank_width_bytes = get_mark_number(recovery, storage, MARK_BANK_WIDTH, 0);
    variable->max_replicates = get_mark_number(recovery, storage, MARK_MAX_REPLICATES, 0);
    variable->private_copies = get_mark_number(recovery, storage, MARK_PRIVATE_COPIES, 0);
    variable->read_ports = get_mark_number(recovery, storage, MARK_READ_PORTS, 0);
    variable->write_ports = get_mark_number(recovery, storage, MARK_WRITE_PORTS, 0);
    if (bank_bits) {
        uint32_t *bits = ARENA_ARRAY(recovery->arena, uint32_t, bank_bits->value_count);
        for (uint32_t i = 0; i < bank_bits->value_count; i++)
            bits[i] = mark_get_value(bank_bits, i, 0);
        variable->bank_bits = bits;
        variable->bank_bit_count = bank_bits->value_count;
    }
    if (memory && memory->string && !g_str_equal(memory->string, "BLOCK_RAM"))
        diag_warn(recovery->diags, memory->location,
                  "memory(\"%s\") is not modelled; '%s' is timed as block RAM", memory->string,
                  variable->name);
}

static unsigned get_variable_metadata_kind(LLVMContextRef context)
{
    return LLVMGetMDKindIDInContext(context, VARIABLE_METADATA, strlen(VARIABLE_METADATA));
}

static bool add_variable(Recovery *recovery, GArray *variables, LLVMValueRef storage,
                         LLVMValueRef debug_variable, SourceLocation position)
{
    FrontendVariable variable = {.name = debug_get_variable_name(recovery->arena, debug_variable)};
    if (!*variable.name || g_str_has_prefix(variable.name, "__sc_"))
        return true;
    variable.location = locate_name(recovery, position, variable.name, NULL);
    read_memory_attributes(recovery, storage, &variable);
    if (!attribute_rules_check_variable(recovery, &variable, storage, debug_variable))
        return false;
    LLVMContextRef context = recovery->context;
    LLVMMetadataRef index =
        LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), variables->len, false));
    LLVMMetadataRef node = LLVMMDNodeInContext2(context, &index, 1);
    if (LLVMIsAAllocaInst(storage))
        LLVMSetMetadata(storage, get_variable_metadata_kind(context),
                        LLVMMetadataAsValue(context, node));
    else
        LLVMGlobalSetMetadata(storage, get_variable_metadata_kind(context), node);
    g_array_append_val(variables, variable);
    return true;
}

static bool add_declared_variables(Recovery *recovery, GArray *variables, LLVMValueRef instruction)
{
    bool ok = true;
    for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(instruction); record;
         record = LLVMGetNextDbgRecord(record)) {
        if (LLVMDbgRecordGetKind(record) != LLVMDbgRecordDeclare)
            continue;
        LLVMValueRef storage = LLVMDbgVariableRecordGetValue(record, 0);
        LLVMMetadataRef variable = LLVMDbgVariableRecordGetVariable(record);
        if (LLVMIsAAllocaInst(storage))
            ok &= add_variable(recovery, variables, storage,
                               LLVMMetadataAsValue(recovery->context, variable),
                               debug_get_position(LLVMDbgRecordGetDebugLoc(record)));
    }
    return ok;
}

bool recover_variables(Recovery *recovery)
{
    g_autoptr(GArray) variables = g_array_new(false, false, sizeof(FrontendVariable));
    LLVMModuleRef module = recovery->module;
    bool ok = true;
    IR_EACH_GLOBAL (global, module) {
        LLVMValueRef variable = debug_get_global_variable(global);
        if (variable)
            ok &= add_variable(recovery, variables, global, variable,
                               debug_get_variable_location(variable));
    }
    IR_EACH_FUNCTION (function, module)
        IR_EACH_INSTRUCTION (instruction, function)
            ok &= add_declared_variables(recovery, variables, instruction);
    recovery->program->variable_count = variables->len;
    recovery->program->variables = ARENA_FROM_ARRAY(recovery->arena, FrontendVariable, variables);
    return ok;
}

const FrontendVariable *frontend_find_variable(const FrontendProgram *program, LLVMValueRef storage)
{
    LLVMValueRef node = NULL;
    if (LLVMIsAAllocaInst(storage))
        node = LLVMGetMetadata(storage,
                               get_variable_metadata_kind(LLVMGetTypeContext(LLVMTypeOf(storage))));
    else if (LLVMIsAGlobalVariable(storage))
        node = debug_get_attachment(storage, VARIABLE_METADATA);
    return node ? &program->variables[LLVMConstIntGetZExtValue(LLVMGetOperand(node, 0))] : NULL;
}
