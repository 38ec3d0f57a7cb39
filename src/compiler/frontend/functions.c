#include "compiler/frontend/functions.h"

#include <llvm-c/Transforms/PassBuilder.h>

#include "compiler/frontend/debug_info.h"
#include "compiler/frontend/ir.h"
#include "compiler/frontend/objects.h"

/* Whether `function` is an undefined user function, not one of OpenCL, LLVM or the prelude. */
static bool lacks_body(LLVMValueRef function)
{
    const char *name = ir_get_name(function);
    return LLVMIsDeclaration(function) && !strchr(name, '.') && !g_str_has_prefix(name, "_Z") &&
           !g_str_has_prefix(name, "__sc_") && !g_str_equal(name, "printf");
}

/* What a model shares with the program, as through a header, must not clash with it. */
static void hide_duplicates(LLVMModuleRef module, LLVMModuleRef model)
{
    IR_EACH_FUNCTION (function, model) {
        LLVMValueRef twin = LLVMGetNamedFunction(module, ir_get_name(function));
        if (!LLVMIsDeclaration(function) &&
            ((twin && !LLVMIsDeclaration(twin)) || debug_is_kernel(function)))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    }
    IR_EACH_GLOBAL (global, model) {
        LLVMValueRef twin = LLVMGetNamedGlobal(module, ir_get_name(global));
        if (twin && !LLVMIsDeclaration(twin) && !LLVMIsDeclaration(global) &&
            LLVMGetLinkage(global) == LLVMExternalLinkage)
            LLVMSetLinkage(global, LLVMIsGlobalConstant(global) ? LLVMInternalLinkage
                                                                : LLVMLinkOnceAnyLinkage);
    }
}

bool functions_link_models(LLVMModuleRef module, TranslationUnitSettings *settings,
                           GHashTable *modelled)
{
    const BuildOptions *options = settings->options;
    if (options->model_count == 0)
        return true;
    IR_EACH_FUNCTION (function, module)
        if (lacks_body(function))
            g_hash_table_add(modelled, arena_strdup(settings->arena, ir_get_name(function)));
    for (size_t i = 0; i < options->model_count; i++) {
        LLVMModuleRef model = translation_unit_compile(settings, options->model_paths[i]);
        if (!model)
            return false;
        hide_duplicates(module, model);
        if (!objects_link_module(module, model))
            return diag_fail(settings->diags, LINE_LOCATION(options->model_paths[i], 0),
                             "this model cannot be linked with the kernels");
    }
    return true;
}

bool functions_are_all_defined(LLVMModuleRef module)
{
    IR_EACH_FUNCTION (function, module)
        if (lacks_body(function))
            return false;
    IR_EACH_GLOBAL (global, module)
        if (LLVMIsDeclaration(global))
            return false;
    return true;
}

/* Also removes the debug records, which every later pass would copy. Source locations stay. */
static void remove_unused(LLVMModuleRef module)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error =
        LLVMRunPasses(module, "globaldce,strip-nonlinetable-debuginfo", NULL, options);
    g_assert(error == NULL);
    LLVMDisposePassBuilderOptions(options);
}

static const LibraryLatency *find_latency(const BuildOptions *options, const char *name)
{
    for (size_t i = options->latency_count; i > 0; i--)
        if (g_str_equal(options->latencies[i - 1].function, name))
            return &options->latencies[i - 1];
    return NULL;
}

static bool describe_library(FrontendLibrary *library, Diagnostics *diags)
{
    LLVMValueRef function = library->function;
    IR_EACH_USE (use, function) {
        LLVMValueRef call = LLVMGetUser(use);
        if (!LLVMIsACallInst(call))
            continue;
        SourceLocation location = debug_get_instruction_location(call);
        if (!library->location.file || location.line < library->location.line)
            library->location = location;
        if (LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(function))
            return diag_fail(diags, debug_get_function_location(function),
                             "the model of '%s' must have the parameters and result of the "
                             "declaration that the kernel uses",
                             library->name);
    }
    return true;
}

static bool list_libraries(Arena *arena, FrontendProgram *program, const BuildOptions *options,
                           GHashTable *modelled, Diagnostics *diags)
{
    g_autoptr(GArray) libraries = g_array_new(false, false, sizeof(FrontendLibrary));
    IR_EACH_FUNCTION (function, program->module) {
        const char *name = ir_get_name(function);
        const LibraryLatency *latency = find_latency(options, name);
        bool is_helper = LLVMGetLinkage(function) == LLVMInternalLinkage;
        if (!lacks_body(function) && !g_hash_table_contains(modelled, name) &&
            !(latency && is_helper))
            continue;
        FrontendLibrary library = {
            .name = arena_strdup(arena, name),
            .function = function,
            .has_model = !LLVMIsDeclaration(function),
            .has_latency = latency,
            .latency_cycles = latency ? latency->cycles : 1,
        };
        if (!describe_library(&library, diags))
            return false;
        LLVMSetLinkage(function, LLVMExternalLinkage);
        g_array_append_val(libraries, library);
    }
    program->library_count = libraries->len;
    program->libraries = ARENA_FROM_ARRAY(arena, FrontendLibrary, libraries);
    for (size_t i = 0; i < options->latency_count; i++) {
        const char *name = options->latencies[i].function;
        if (!frontend_find_library(program, LLVMGetNamedFunction(program->module, name)))
            diag_warn(diags, NO_LOCATION,
                      "--rtl-latency %s has no effect: no kernel calls a function of that name",
                      name);
    }
    return true;
}

const FrontendLibrary *frontend_find_library(const FrontendProgram *program, LLVMValueRef function)
{
    for (size_t i = 0; i < program->library_count; i++)
        if (program->libraries[i].function == function)
            return &program->libraries[i];
    return NULL;
}

bool frontend_check_libraries(const FrontendProgram *program, DiagLevel level, Diagnostics *diags)
{
    bool ok = true;
    FOR_EACH (library, program->libraries, program->library_count) {
        if (library->has_model && library->has_latency)
            continue;
        ok = false;
        diag_add(diags, level, library->location,
                 "'%s' is taken for an RTL library function, and has no %s. Give its behaviour in "
                 "OpenCL C with --rtl-model FILE.cl, and its latency with --rtl-latency %s=CYCLES",
                 library->name,
                 library->has_model     ? "latency"
                 : library->has_latency ? "model"
                                        : "model and no latency",
                 library->name);
    }
    return ok;
}

typedef enum {
    UNSEEN,
    ON_PATH,
    DONE,
} Visit;

/* Walks from callee to callers, which the lists of uses give directly. */
static bool check_no_recursion(LLVMValueRef function, GHashTable *visits, Diagnostics *diags)
{
    g_hash_table_insert(visits, function, GINT_TO_POINTER(ON_PATH));
    IR_EACH_USE (use, function) {
        LLVMValueRef call = LLVMGetUser(use);
        if (!LLVMIsACallInst(call))
            continue;
        LLVMValueRef caller = LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
        Visit visit = (Visit)GPOINTER_TO_INT(g_hash_table_lookup(visits, caller));
        if (visit == ON_PATH)
            return diag_fail(
                diags, debug_get_instruction_location(call),
                "this call of '%s' is recursive, which hardware cannot be; write it as a loop",
                ir_get_name(function));
        if (visit == UNSEEN && !check_no_recursion(caller, visits, diags))
            return false;
    }
    g_hash_table_insert(visits, function, GINT_TO_POINTER(DONE));
    return true;
}

static SourceLocation get_first_location(LLVMValueRef value)
{
    if (LLVMIsAFunction(value) && !LLVMIsDeclaration(value))
        return debug_get_function_location(value);
    IR_EACH_USE (use, value)
        if (LLVMIsAInstruction(LLVMGetUser(use)))
            return debug_get_instruction_location(LLVMGetUser(use));
    return NO_LOCATION;
}

static bool is_image_type(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMTargetExtTypeKind &&
           (g_str_has_suffix(LLVMGetTargetExtTypeName(type), "Image") ||
            g_str_has_suffix(LLVMGetTargetExtTypeName(type), "Sampler"));
}

/* Only now, so that portable code may keep image helpers that no kernel calls. */
static bool check_no_images(LLVMValueRef function, Diagnostics *diags)
{
    bool has_image = is_image_type(LLVMGetReturnType(LLVMGlobalGetValueType(function)));
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        has_image |= is_image_type(LLVMTypeOf(LLVMGetParam(function, i)));
    return !has_image || diag_fail(diags, get_first_location(function),
                                   "images and samplers (image2d_t, image3d_t, sampler_t) are not "
                                   "supported; pass the pixels in a global buffer");
}

/* `convergent`, which clang puts on everything, would forbid unrolling with a remainder. */
static void set_attributes(const FrontendProgram *program, LLVMValueRef function)
{
    static const char *const removed[] = {"convergent", "noinline", "optnone", "alwaysinline"};
    if (LLVMGetIntrinsicID(function))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(removed); i++) {
        unsigned kind = ir_get_attribute_kind(removed[i]);
        LLVMRemoveEnumAttributeAtIndex(function, IR_FUNCTION_INDEX, kind);
        IR_EACH_USE (use, function)
            if (LLVMIsACallInst(LLVMGetUser(use)))
                LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), IR_FUNCTION_INDEX, kind);
    }
    bool is_library = frontend_find_library(program, function);
    if (is_library || (!LLVMIsDeclaration(function) && LLVMGetFirstUse(function)))
        ir_add_function_attribute(function, is_library ? "noinline" : "alwaysinline", 0);
}

bool functions_finish(Arena *arena, FrontendProgram *program, const BuildOptions *options,
                      GHashTable *modelled, Diagnostics *diags)
{
    remove_unused(program->module);
    IR_EACH_GLOBAL (global, program->module)
        if (LLVMIsDeclaration(global))
            return diag_fail(
                diags, get_first_location(global),
                "'%s' is declared extern and never defined; name the file that defines it too",
                ir_get_name(global));
    if (!list_libraries(arena, program, options, modelled, diags))
        return false;
    g_autoptr(GHashTable) visits = g_hash_table_new(NULL, NULL);
    IR_EACH_FUNCTION (function, program->module) {
        if (!LLVMIsDeclaration(function) && !g_hash_table_contains(visits, function) &&
            !check_no_recursion(function, visits, diags))
            return false;
        if (!check_no_images(function, diags))
            return false;
        set_attributes(program, function);
    }
    return true;
}
