#include "compiler/frontend/debug_info.h"

#include <llvm-c/DebugInfo.h>

#include "compiler/frontend/ir.h"
#include "compiler/frontend/tokens.h"

/* The C API has no getters for these. The positions are those of DebugInfoMetadata.h. */
constexpr int EXPRESSION_VARIABLE = 0;
constexpr int VARIABLE_NAME = 1;
constexpr int VARIABLE_TYPE = 3;
constexpr int SUBPROGRAM_TYPE = 4;
constexpr int SUBROUTINE_TYPES = 5;
constexpr int TYPE_BASE = 5;
constexpr int COMPOSITE_ELEMENTS = 6;
constexpr int SUBRANGE_COUNT = 0;

/* DWARF 5, table 7.3. */
constexpr int TAG_ARRAY = 0x01;
constexpr int TAG_ENUMERATION = 0x04;
constexpr int TAG_STRUCTURE = 0x13;
constexpr int TAG_TYPEDEF = 0x16;
constexpr int TAG_UNION = 0x17;
constexpr int TAG_BASE = 0x24;
constexpr int TAG_CONST = 0x26;
constexpr int TAG_VOLATILE = 0x35;
constexpr int TAG_RESTRICT = 0x37;
constexpr int TAG_ATOMIC = 0x47;

static LLVMValueRef get_operand(LLVMValueRef node, unsigned index)
{
    return node && index < LLVMGetMDNodeNumOperands(node) ? LLVMGetOperand(node, index) : NULL;
}

static const char *copy_string(Arena *arena, LLVMValueRef text)
{
    unsigned bytes = 0;
    const char *start = text ? LLVMGetMDString(text, &bytes) : NULL;
    return start ? tokens_get_plain_name(arena, start, bytes) : "";
}

/* LLVM keeps metadata strings in a table whose keys are NUL-terminated. */
static SourceLocation make_location(LLVMMetadataRef file, unsigned line)
{
    unsigned bytes = 0;
    const char *name = file ? LLVMDIFileGetFilename(file, &bytes) : NULL;
    return bytes && line ? LINE_LOCATION(name, line) : NO_LOCATION;
}

LLVMValueRef debug_get_attachment(LLVMValueRef global, const char *name)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(global));
    unsigned kind = LLVMGetMDKindIDInContext(context, name, (unsigned)strlen(name));
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
    LLVMValueRef node = NULL;
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == kind)
            node = LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    return node;
}

/* The calling convention would not tell: it follows a prototype that leaves out `kernel`. */
bool debug_is_kernel(LLVMValueRef function)
{
    return debug_get_attachment(function, "kernel_arg_name") != NULL;
}

LLVMValueRef debug_get_global_variable(LLVMValueRef global)
{
    return get_operand(debug_get_attachment(global, "dbg"), EXPRESSION_VARIABLE);
}

const char *debug_get_variable_name(Arena *arena, LLVMValueRef variable)
{
    return copy_string(arena, get_operand(variable, VARIABLE_NAME));
}

SourceLocation debug_get_variable_location(LLVMValueRef variable)
{
    LLVMMetadataRef node = LLVMValueAsMetadata(variable);
    return make_location(LLVMDIVariableGetFile(node), LLVMDIVariableGetLine(node));
}

SourceLocation debug_get_function_location(LLVMValueRef function)
{
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    if (!subprogram)
        return NO_LOCATION;
    return make_location(LLVMDIScopeGetFile(subprogram), LLVMDISubprogramGetLine(subprogram));
}

SourceLocation debug_get_position(LLVMMetadataRef location)
{
    if (!location)
        return NO_LOCATION;
    SourceLocation position = make_location(LLVMDIScopeGetFile(LLVMDILocationGetScope(location)),
                                            LLVMDILocationGetLine(location));
    position.column = position.file ? LLVMDILocationGetColumn(location) : 0;
    return position;
}

SourceLocation debug_get_instruction_location(LLVMValueRef instruction)
{
    SourceLocation position = debug_get_position(LLVMInstructionGetDebugLoc(instruction));
    return LINE_LOCATION(position.file, position.line);
}

/* 0 for void. */
static unsigned get_tag(LLVMValueRef type)
{
    return type ? LLVMGetDINodeTag(LLVMValueAsMetadata(type)) : 0;
}

static bool is_alias(LLVMValueRef type)
{
    unsigned tag = get_tag(type);
    return tag == TAG_TYPEDEF || tag == TAG_CONST || tag == TAG_VOLATILE || tag == TAG_RESTRICT ||
           tag == TAG_ATOMIC;
}

static LLVMValueRef resolve_aliases(LLVMValueRef type)
{
    while (is_alias(type))
        type = get_operand(type, TYPE_BASE);
    return type;
}

static bool is_qualified(LLVMValueRef type, unsigned tag)
{
    while (is_alias(type) && get_tag(type) != tag)
        type = get_operand(type, TYPE_BASE);
    return get_tag(type) == tag;
}

static uint64_t get_type_bytes(LLVMValueRef type)
{
    return type ? MAX(LLVMDITypeGetSizeInBits(LLVMValueAsMetadata(type)) / 8, 1) : 1;
}

static uint64_t get_dimension(LLVMValueRef array, unsigned index)
{
    LLVMValueRef subrange = get_operand(get_operand(array, COMPOSITE_ELEMENTS), index);
    LLVMValueRef count = get_operand(subrange, SUBRANGE_COUNT);
    return count && LLVMIsAConstantInt(count) ? LLVMConstIntGetZExtValue(count) : 0;
}

static const char *get_type_name(Arena *arena, LLVMValueRef type)
{
    while (is_alias(type) && get_tag(type) != TAG_TYPEDEF)
        type = get_operand(type, TYPE_BASE);
    if (!type)
        return "void";
    unsigned tag = get_tag(type);
    if (tag == TAG_ARRAY)
        return arena_printf(arena, "%s[%" G_GUINT64_FORMAT "]",
                            get_type_name(arena, get_operand(type, TYPE_BASE)),
                            get_dimension(type, 0));
    size_t bytes = 0;
    const char *start = LLVMDITypeGetName(LLVMValueAsMetadata(type), &bytes);
    const char *name = tokens_get_plain_name(arena, start ? start : "", bytes);
    const char *keyword = tag == TAG_STRUCTURE     ? "struct"
                          : tag == TAG_UNION       ? "union"
                          : tag == TAG_ENUMERATION ? "enum"
                                                   : "";
    return arena_printf(arena, "%s%s%s", keyword, *keyword && *name ? " " : "", name);
}

static ScalarKind get_scalar_kind(const char *name)
{
    if (g_strv_contains(WORDS("float", "double", "half", "_Float16", "__fp16"), name))
        return SCALAR_FLOAT;
    return strstr(name, "unsigned") || g_str_equal(name, "bool") ? SCALAR_UNSIGNED : SCALAR_SIGNED;
}

static bool is_vector_type(LLVMValueRef type)
{
    return get_tag(type) == TAG_ARRAY &&
           (LLVMDITypeGetFlags(LLVMValueAsMetadata(type)) & LLVMDIFlagVector);
}

static uint32_t get_widest_scalar_bytes(LLVMValueRef type)
{
    type = resolve_aliases(type);
    if (get_tag(type) == TAG_ARRAY)
        return get_widest_scalar_bytes(get_operand(type, TYPE_BASE));
    if (get_tag(type) != TAG_STRUCTURE && get_tag(type) != TAG_UNION)
        return (uint32_t)get_type_bytes(type);
    uint32_t widest = 1;
    LLVMValueRef members = get_operand(type, COMPOSITE_ELEMENTS);
    for (unsigned i = 0; get_operand(members, i); i++) {
        uint32_t bytes = get_widest_scalar_bytes(get_operand(get_operand(members, i), TYPE_BASE));
        widest = MAX(widest, bytes);
    }
    return widest;
}

/* The kind of all scalars in `type`, if each has `scalar_bytes` and there is no padding. */
static ScalarKind find_uniform_scalar(Arena *arena, LLVMValueRef type, uint32_t scalar_bytes)
{
    type = resolve_aliases(type);
    if (get_tag(type) == TAG_BASE)
        return get_type_bytes(type) == scalar_bytes && scalar_bytes <= sizeof(uint64_t)
                   ? get_scalar_kind(get_type_name(arena, type))
                   : SCALAR_OTHER;
    if (get_tag(type) == TAG_ARRAY && is_vector_type(type) && get_dimension(type, 0) == 3)
        return SCALAR_OTHER;
    if (get_tag(type) == TAG_ARRAY || get_tag(type) == TAG_ENUMERATION)
        return find_uniform_scalar(arena, get_operand(type, TYPE_BASE), scalar_bytes);
    if (get_tag(type) != TAG_STRUCTURE)
        return SCALAR_OTHER;
    ScalarKind kind = SCALAR_OTHER;
    uint64_t member_bytes = 0;
    LLVMValueRef members = get_operand(type, COMPOSITE_ELEMENTS);
    for (unsigned i = 0; get_operand(members, i); i++) {
        LLVMValueRef member = get_operand(members, i);
        ScalarKind member_kind =
            find_uniform_scalar(arena, get_operand(member, TYPE_BASE), scalar_bytes);
        if ((i > 0 && member_kind != kind) ||
            (LLVMDITypeGetFlags(LLVMValueAsMetadata(member)) & LLVMDIFlagBitField))
            return SCALAR_OTHER;
        kind = member_kind;
        member_bytes += get_type_bytes(member);
    }
    return member_bytes == get_type_bytes(type) ? kind : SCALAR_OTHER;
}

static ValueType get_value_type(Arena *arena, LLVMValueRef type)
{
    ValueType value = {.name = get_type_name(arena, type), .lanes = 1};
    type = resolve_aliases(type);
    value.bytes = get_type_bytes(type);
    value.field_bytes = get_widest_scalar_bytes(type);
    if (get_tag(type) == TAG_STRUCTURE)
        value.field_scalar = find_uniform_scalar(arena, type, value.field_bytes);
    value.value_bits = get_tag(type) == TAG_BASE && g_str_equal(get_type_name(arena, type), "bool");
    bool is_vector = is_vector_type(type);
    if (is_vector)
        value.lanes = (uint32_t)get_dimension(type, 0);
    if (is_vector || get_tag(type) == TAG_ENUMERATION)
        type = resolve_aliases(get_operand(type, TYPE_BASE));
    if (get_tag(type) == TAG_BASE && get_type_bytes(type) <= sizeof(uint64_t))
        value.scalar = get_scalar_kind(get_type_name(arena, type));
    value.scalar_bytes = (uint32_t)get_type_bytes(type);
    return value;
}

/* Debug information rounds the width of a _BitInt up, but clang's name for the type has it. */
static uint32_t read_bit_width(const char *base_type_name)
{
    const char *start = strstr(base_type_name, "_BitInt(");
    return start ? (uint32_t)g_ascii_strtoull(start + strlen("_BitInt("), NULL, 10) : 0;
}

/* clang writes a pointer's `*` last, and turns "unsigned _BitInt" into "u_BitInt". */
static const char *read_type_name(Arena *arena, LLVMValueRef kernel, unsigned index, ArgKind kind)
{
    unsigned bytes = 0;
    LLVMValueRef text = get_operand(debug_get_attachment(kernel, "kernel_arg_type"), index);
    const char *start = text ? LLVMGetMDString(text, &bytes) : NULL;
    if (!start)
        return "";
    bool is_pointer = bytes > 0 && start[bytes - 1] == '*';
    g_autoptr(GString) name = g_string_new(tokens_get_plain_name(arena, start, bytes - is_pointer));
    g_string_replace(name, "u_BitInt", "unsigned _BitInt", 1);
    return arena_printf(arena, "%s%s", name->str, is_pointer && kind != ARG_PIPE ? "*" : "");
}

void debug_describe_argument(Arena *arena, LLVMValueRef kernel, unsigned index, KernelArg *arg)
{
    arg->name =
        copy_string(arena, get_operand(debug_get_attachment(kernel, "kernel_arg_name"), index));
    LLVMValueRef function_type = get_operand(debug_get_attachment(kernel, "dbg"), SUBPROGRAM_TYPE);
    LLVMValueRef type = get_operand(get_operand(function_type, SUBROUTINE_TYPES), index + 1);
    if (arg->kind != ARG_VALUE) {
        type = get_operand(resolve_aliases(type), TYPE_BASE);
        arg->is_const = is_qualified(type, TAG_CONST) || arg->kind == ARG_CONSTANT;
        arg->is_volatile = is_qualified(type, TAG_VOLATILE);
        arg->is_restrict =
            LLVMGetEnumAttributeAtIndex(kernel, index + 1, ir_get_attribute_kind("noalias"));
    }
    arg->type = get_value_type(arena, type);
    LLVMValueRef base_type_name =
        get_operand(debug_get_attachment(kernel, "kernel_arg_base_type"), index);
    if (arg->type.value_bits == 0)
        arg->type.value_bits = read_bit_width(copy_string(arena, base_type_name));
    arg->type_name = read_type_name(arena, kernel, index, arg->kind);
}

ValueType debug_get_array_type(Arena *arena, LLVMValueRef variable, GArray *dims)
{
    LLVMValueRef array = resolve_aliases(get_operand(variable, VARIABLE_TYPE));
    LLVMValueRef subranges = get_operand(array, COMPOSITE_ELEMENTS);
    for (unsigned i = 0; get_operand(subranges, i); i++) {
        uint64_t count = get_dimension(array, i);
        g_array_append_val(dims, count);
    }
    return get_value_type(arena, get_operand(array, TYPE_BASE));
}

ValueType debug_get_element_type(Arena *arena, LLVMValueRef variable, uint64_t *variable_bytes)
{
    LLVMValueRef type = resolve_aliases(get_operand(variable, VARIABLE_TYPE));
    *variable_bytes = get_type_bytes(type);
    while (get_tag(type) == TAG_ARRAY && !is_vector_type(type))
        type = resolve_aliases(get_operand(type, TYPE_BASE));
    return get_value_type(arena, type);
}
