/* Adapts library functions that take structs or pointers. An RTL module receives only values, and
 * every access must be an instruction of the kernel. */
#include <string.h>

#include "compiler/lower/lowering.h"

/* Returns the pointee type of parameter `index` if it has the attribute, or else NULL. */
static LLVMTypeRef find_pointee_type(LLVMValueRef function, unsigned index,
                                     const char *attribute_name)
{
    LLVMAttributeRef attribute =
        LLVMGetEnumAttributeAtIndex(function, index + 1, lir_get_attribute_kind(attribute_name));
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

static bool takes_own_pointers(LLVMValueRef function)
{
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (lir_is_pointer(LLVMGetParam(function, i)) && !find_pointee_type(function, i, "byval") &&
            !find_pointee_type(function, i, "sret"))
            return true;
    return false;
}

/* An array of words preserves the bytes that a union's own type treats as padding. */
static LLVMTypeRef convert_to_word_array(const Lowering *lowering, LLVMTypeRef type)
{
    if (!type || LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return type;
    unsigned word_bytes = MIN(LLVMABIAlignmentOfType(lowering->layout, type), 8);
    return LLVMArrayType2(LLVMIntTypeInContext(lowering->context, 8 * word_bytes),
                          LLVMABISizeOfType(lowering->layout, type) / word_bytes);
}

static LLVMValueRef add_function(const Lowering *lowering, LLVMValueRef original, LLVMTypeRef type)
{
    LLVMValueRef function = LLVMAddFunction(lowering->module, "stallcast.lower.library", type);
    LLVMSetFunctionCallConv(function, LLVMGetFunctionCallConv(original));
    return function;
}

/* Redirects the callers of `original` to a shim that loads their structs. Returns the function that
 * the shim calls, whose parameters and result are values. */
static LLVMValueRef redirect_callers(const Lowering *lowering, LLVMValueRef original)
{
    LLVMValueRef shim = add_function(lowering, original, LLVMGlobalGetValueType(original));
    LLVMReplaceAllUsesWith(original, shim);
    g_autoptr(LirBuilder) builder = lir_begin_body(shim);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    LLVMTypeRef result = convert_to_word_array(lowering, find_pointee_type(original, 0, "sret"));
    for (unsigned i = result ? 1 : 0; i < LLVMCountParams(shim); i++) {
        LLVMValueRef value = LLVMGetParam(shim, i);
        LLVMTypeRef type = convert_to_word_array(lowering, find_pointee_type(original, i, "byval"));
        if (type)
            value = LLVMBuildLoad2(builder, type, value, "");
        g_ptr_array_add(values, value);
        g_ptr_array_add(types, LLVMTypeOf(value));
    }
    LLVMTypeRef returned = result ? result : LLVMGetReturnType(LLVMGlobalGetValueType(original));
    LLVMValueRef by_value =
        add_function(lowering, original,
                     LLVMFunctionType(returned, (LLVMTypeRef *)types->pdata, types->len, false));
    LLVMValueRef call =
        lir_build_call(builder, by_value, (LLVMValueRef *)values->pdata, values->len);
    lir_build_return(builder, result ? LLVMBuildStore(builder, call, LLVMGetParam(shim, 0)) : call);
    return by_value;
}

static void call_model(const Lowering *lowering, LLVMValueRef by_value, LLVMValueRef model)
{
    g_autoptr(LirBuilder) builder = lir_begin_body(by_value);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    LLVMTypeRef result = find_pointee_type(model, 0, "sret");
    if (result)
        g_ptr_array_add(arguments, LLVMBuildAlloca(builder, result, ""));
    for (unsigned i = 0; i < LLVMCountParams(by_value); i++) {
        LLVMValueRef argument = LLVMGetParam(by_value, i);
        LLVMTypeRef type = find_pointee_type(model, arguments->len, "byval");
        if (type) {
            LLVMValueRef storage = LLVMBuildAlloca(builder, type, "");
            LLVMBuildStore(builder, argument, storage);
            argument = storage;
        }
        g_ptr_array_add(arguments, argument);
    }
    LLVMValueRef call =
        lir_build_call(builder, model, (LLVMValueRef *)arguments->pdata, arguments->len);
    if (result)
        call = LLVMBuildLoad2(builder, convert_to_word_array(lowering, result),
                              g_ptr_array_index(arguments, 0), "");
    lir_build_return(builder, call);
}

static void pass_values(const Lowering *lowering, FrontendLibrary *library)
{
    LLVMValueRef original = library->function;
    library->function = redirect_callers(lowering, original);
    lir_add_attribute(library->function, "noinline", 0);
    LLVMSetValueName2(original, "", 0);
    LLVMSetValueName2(library->function, library->name, strlen(library->name));
    if (library->has_model)
        call_model(lowering, library->function, original);
}

void libraries_prepare(Lowering *lowering)
{
    FOR_EACH (library, lowering->front->libraries, lowering->front->library_count) {
        if (!lir_takes_pointers(library->function))
            continue;
        if (!takes_own_pointers(library->function)) {
            pass_values(lowering, library);
        } else if (library->has_model) {
            diag_warn(lowering->diags, library->location,
                      "the library function %s takes a pointer, so its model is timed as ordinary "
                      "code, and its latency is ignored",
                      library->name);
            library->function = NULL;
        } else {
            diag_warn(lowering->diags, library->location,
                      "the library function %s takes a pointer and has no model, so its memory "
                      "accesses are not simulated",
                      library->name);
        }
    }
}
