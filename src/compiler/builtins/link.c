/* A symbol's name and element type say which module of the library has it, so no index is needed.
 * Modules are read lazily: only the bodies that the kernel needs are parsed. */
#include "compiler/builtins/builtins.h"

#include <fnmatch.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>

#include "base/embedded.h"
#include "compiler/builtins/operation.h"
#include "compiler/frontend/debug_info.h"
#include "compiler/frontend/ir.h"

extern const EmbeddedFile builtins_modules[];

constexpr int MAX_PARAMETERS = 3; /* For define_lanewise. */

typedef struct {
    const char *pattern; /* A name, or its start and a star. */
    const char *family;  /* A file of library/; NULL for the functions that are in neither set. */
    BuiltinSet set;
} LibraryRoute;

/* The first match counts. */
static const LibraryRoute routes[] = {
    {.pattern = "get_*"},
    {"vload*", "load_store", BUILTINS_MEMORY},
    {"vstore*", "load_store", BUILTINS_MEMORY},
    {"atom_*", "atomic", BUILTINS_MEMORY},
    {"atomic_*", "atomic", BUILTINS_MEMORY},
    {"async_work_group_*", "async", BUILTINS_MEMORY},
    {"wait_group_events", "async", BUILTINS_MEMORY},
    {"prefetch", "async", BUILTINS_MEMORY},
    {"shuffle", "shuffle", BUILTINS_MEMORY},
    {"shuffle2", "shuffle", BUILTINS_MEMORY},
    {"fract", "two_results", BUILTINS_MEMORY},
    {"frexp", "two_results", BUILTINS_MEMORY},
    {"lgamma_r", "two_results", BUILTINS_MEMORY},
    {"modf", "two_results", BUILTINS_MEMORY},
    {"remquo", "two_results", BUILTINS_MEMORY},
    {"sincos", "two_results", BUILTINS_MEMORY},
    {"convert_*", "convert", BUILTINS_VALUE},
    {"*", "value", BUILTINS_VALUE},
};

/* A function of the set that still lacks a body. */
typedef struct {
    Overload overload;
    const EmbeddedFile *file; /* NULL if the library has nothing for its type. */
} MissingBuiltin;

static const LibraryRoute *find_route(const char *name)
{
    const LibraryRoute *route = routes;
    while (fnmatch(route->pattern, name, 0) != 0)
        route++;
    return route;
}

static const EmbeddedFile *find_file(const char *family, const char *type)
{
    g_autofree char *name = g_strconcat(family, ".", type, ".bc", NULL);
    for (const EmbeddedFile *file = builtins_modules; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

static bool is_missing_builtin(LLVMValueRef function, BuiltinSet set, MissingBuiltin *missing)
{
    if (!LLVMIsDeclaration(function) || !overload_parse(ir_get_name(function), &missing->overload))
        return false;
    const LibraryRoute *route = find_route(missing->overload.name);
    BuiltinOperation operation = builtin_get_operation(function);
    if (!route->family || route->set != set || operation == BUILTIN_BARRIER ||
        operation == BUILTIN_FENCE)
        return false;
    const char *type = overload_get_element_type(&missing->overload);
    missing->file = type ? find_file(route->family, type) : NULL;
    return true;
}

static bool report_unsupported(LLVMValueRef function, const MissingBuiltin *missing,
                               Diagnostics *diags)
{
    LLVMUseRef use = LLVMGetFirstUse(function);
    LLVMValueRef call = use ? LLVMIsAInstruction(LLVMGetUser(use)) : NULL;
    return diag_fail(diags, call ? debug_get_instruction_location(call) : NO_LOCATION,
                     "'%s' is not supported with these arguments; the built-in functions of "
                     "OpenCL C 1.2 are, except those for images",
                     missing->overload.name);
}

static LLVMModuleRef open_library(const EmbeddedFile *file, LLVMModuleRef user)
{
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(file->data, file->bytes, file->name, false);
    LLVMModuleRef library;
    if (LLVMGetBitcodeModuleInContext2(LLVMGetModuleContext(user), buffer, &library))
        g_error("the built-in module %s is damaged", file->name);
    LLVMSetTarget(library, LLVMGetTarget(user));
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(user));
    /* The linker takes a link-once function only if it is referenced. */
    IR_EACH_FUNCTION (f, library)
        if (!LLVMIsDeclaration(f) && LLVMGetLinkage(f) == LLVMExternalLinkage)
            LLVMSetLinkage(f, LLVMLinkOnceODRLinkage);
    return library;
}

static LLVMValueRef find_definition(LLVMModuleRef library, const char *symbol)
{
    LLVMValueRef function = symbol ? LLVMGetNamedFunction(library, symbol) : NULL;
    return function && LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage ? function : NULL;
}

static bool is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static bool types_correspond(LLVMValueRef function, LLVMValueRef scalar)
{
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    unsigned count = LLVMCountParams(function);
    if (!is_vector(result) || count > MAX_PARAMETERS)
        return false;
    LLVMTypeRef elements[MAX_PARAMETERS];
    for (unsigned i = 0; i < count; i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(function, i));
        if (is_vector(type) && LLVMGetVectorSize(type) != LLVMGetVectorSize(result))
            return false;
        elements[i] = is_vector(type) ? LLVMGetElementType(type) : type;
    }
    return LLVMFunctionType(LLVMGetElementType(result), elements, count, false) ==
           LLVMGlobalGetValueType(scalar);
}

static LLVMValueRef call_for_lane(LLVMBuilderRef builder, LLVMValueRef function,
                                  LLVMValueRef callee, LLVMValueRef lane)
{
    LLVMValueRef args[MAX_PARAMETERS];
    unsigned count = LLVMCountParams(function);
    for (unsigned i = 0; i < count; i++) {
        args[i] = LLVMGetParam(function, i);
        if (is_vector(LLVMTypeOf(args[i])))
            args[i] = LLVMBuildExtractElement(builder, args[i], lane, "");
    }
    LLVMValueRef call =
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, args, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(callee));
    return call;
}

/* Gives the declared `function` a body that calls `scalar` for each lane, to which scalar
 * parameters are broadcast. False if the two types do not correspond. */
static bool define_lanewise(LLVMValueRef function, LLVMValueRef scalar)
{
    if (!types_correspond(function, scalar))
        return false;
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMValueRef callee = LLVMGetNamedFunction(module, ir_get_name(scalar));
    if (!callee) {
        callee = LLVMAddFunction(module, ir_get_name(scalar), LLVMGlobalGetValueType(scalar));
        LLVMSetFunctionCallConv(callee, LLVMGetFunctionCallConv(scalar));
    }
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));

    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
        LLVMValueRef lane = LLVMConstInt(LLVMInt32TypeInContext(context), i, false);
        LLVMValueRef value = call_for_lane(builder, function, callee, lane);
        result = LLVMBuildInsertElement(builder, result, value, lane, "");
    }
    LLVMBuildRet(builder, result);
    LLVMDisposeBuilder(builder);

    ir_add_function_attribute(function, "alwaysinline", 0);
    LLVMGlobalClearMetadata(function); /* A declaration's debug record does not suit a body. */
    LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    return true;
}

/* Ensures that linking `library` will define `function`. */
static bool provide_definition(LLVMValueRef function, const MissingBuiltin *missing,
                               LLVMModuleRef library)
{
    LLVMValueRef definition = find_definition(library, ir_get_name(function));
    if (definition)
        return LLVMGlobalGetValueType(definition) == LLVMGlobalGetValueType(function);
    g_autofree char *symbol = overload_get_scalar_symbol(&missing->overload);
    LLVMValueRef scalar = find_definition(library, symbol);
    return scalar && define_lanewise(function, scalar);
}

static bool link_file(LLVMModuleRef module, BuiltinSet set, const EmbeddedFile *file,
                      Diagnostics *diags)
{
    LLVMModuleRef library = open_library(file, module);
    IR_EACH_FUNCTION (f, module) {
        MissingBuiltin missing;
        if (is_missing_builtin(f, set, &missing) && missing.file == file &&
            !provide_definition(f, &missing, library)) {
            LLVMDisposeModule(library);
            return report_unsupported(f, &missing, diags);
        }
    }
    if (LLVMLinkModules2(module, library))
        g_error("the built-in module %s does not link", file->name);
    return true;
}

static LLVMValueRef find_first_missing(LLVMModuleRef module, BuiltinSet set,
                                       MissingBuiltin *missing)
{
    LLVMValueRef function = LLVMGetFirstFunction(module);
    while (function && !is_missing_builtin(function, set, missing))
        function = LLVMGetNextFunction(function);
    return function;
}

static bool is_event(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMTargetExtTypeKind &&
           strcmp(LLVMGetTargetExtTypeName(type), "spirv.Event") == 0;
}

/* An event_t has a type that no processor's code generator takes. Since our events carry nothing,
 * each becomes a constant that is never stored, and none is left once the calls are inlined. */
static void erase_events(LLVMValueRef function)
{
    IR_EACH_INSTRUCTION (value, function) {
        if (is_event(value))
            LLVMReplaceAllUsesWith(value, LLVMConstNull(LLVMTypeOf(value)));
        if (LLVMIsAStoreInst(value) ? is_event(LLVMGetOperand(value, 0))
                                    : is_event(value) && !LLVMIsACallInst(value))
            LLVMInstructionEraseFromParent(value);
    }
}

/* clang assumes that any call may be a barrier, which would keep LLVM from moving or copying it. */
static void remove_convergent(LLVMValueRef function)
{
    unsigned kind = ir_get_attribute_kind("convergent");
    LLVMRemoveEnumAttributeAtIndex(function, IR_FUNCTION_INDEX, kind);
    IR_EACH_INSTRUCTION (call, function) {
        if (LLVMIsACallInst(call)) {
            LLVMRemoveCallSiteEnumAttribute(call, IR_FUNCTION_INDEX, kind);
            LLVMRemoveEnumAttributeAtIndex(LLVMGetCalledValue(call), IR_FUNCTION_INDEX, kind);
        }
    }
}

bool builtins_link(LLVMModuleRef module, BuiltinSet set, Diagnostics *diags)
{
    bool has_events = false;
    MissingBuiltin missing;
    for (LLVMValueRef function; (function = find_first_missing(module, set, &missing));) {
        if (!missing.file)
            return report_unsupported(function, &missing, diags);
        if (!link_file(module, set, missing.file, diags))
            return false;
        has_events |= g_str_has_prefix(missing.file->name, "async.");
    }
    IR_EACH_FUNCTION (f, module) {
        if (LLVMGetLinkage(f) == LLVMLinkOnceODRLinkage) {
            LLVMSetLinkage(f, LLVMInternalLinkage);
            remove_convergent(f);
        }
        if (has_events)
            erase_events(f);
    }
    return true;
}
