#include "compiler/frontend/objects.h"

#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>

#include "compiler/frontend/debug_info.h"
#include "compiler/frontend/ir.h"

static void prepend_strings(Arena *arena, const char *const **list, size_t *count,
                            const char *const *prefix, size_t prefix_count)
{
    const char **joined = ARENA_ARRAY(arena, const char *, prefix_count + *count);
    for (size_t i = 0; i < prefix_count + *count; i++)
        joined[i] = i < prefix_count ? prefix[i] : (*list)[i - prefix_count];
    *list = joined;
    *count += prefix_count;
}

static void add_object_options(Arena *arena, BuildOptions *unit, const BuildOptions *object)
{
    prepend_strings(arena, &unit->defines, &unit->define_count, object->defines,
                    object->define_count);
    prepend_strings(arena, &unit->include_dirs, &unit->include_dir_count, object->include_dirs,
                    object->include_dir_count);
    LanguageOptions *language = &unit->language;
    language->version = language->version ? language->version : object->language.version;
    language->fast_relaxed_math |= object->language.fast_relaxed_math;
    language->finite_math_only |= object->language.finite_math_only;
    language->warnings_are_errors |= object->language.warnings_are_errors;
    language->suppresses_warnings |= object->language.suppresses_warnings;
    unit->single_precision_constants |= object->single_precision_constants;
}

const BuildOptions *objects_merge_options(Arena *arena, const BuildOptions *program)
{
    BuildOptions *merged = arena_copy(arena, program, 1, sizeof *program);
    for (size_t i = program->object_count; i > 0; i--)
        add_object_options(arena, merged, program->objects[i - 1].options);
    return merged;
}

/* The files of the object, and then those of all objects. */
static void select_held_files(Arena *arena, BuildOptions *unit, uint32_t object_number)
{
    InMemoryFile *selected = ARENA_ARRAY(arena, InMemoryFile, unit->in_memory_file_count);
    size_t count = 0;
    for (size_t i = 0; object_number > 0 && i < unit->in_memory_file_count; i++)
        if (unit->in_memory_files[i].object_number == object_number)
            selected[count++] = unit->in_memory_files[i];
    for (size_t i = 0; i < unit->in_memory_file_count; i++)
        if (unit->in_memory_files[i].object_number == 0)
            selected[count++] = unit->in_memory_files[i];
    unit->in_memory_files = selected;
    unit->in_memory_file_count = count;
}

/* If so, program->fp_reassociate only sums up the objects' flags. */
static bool has_reassociating_object(const BuildOptions *program)
{
    FOR_EACH (object, program->objects, program->object_count)
        if (object->options->fp_reassociate && object->options->source_count > 0)
            return true;
    return false;
}

static void select_sources_outside_objects(Arena *arena, BuildOptions *unit)
{
    const char **paths = ARENA_ARRAY(arena, const char *, unit->source_count);
    size_t count = 0, next = 0;
    for (size_t i = 0; i <= unit->object_count; i++) {
        bool is_last = i == unit->object_count;
        while (next < (is_last ? unit->source_count : unit->objects[i].first_source))
            paths[count++] = unit->source_paths[next++];
        next += is_last ? 0 : unit->objects[i].options->source_count;
    }
    unit->source_paths = paths;
    unit->source_count = count;
}

/* Returns the options of the object at `index`, or of the remaining sources if that is
 * program->object_count. */
static const BuildOptions *make_unit_options(Arena *arena, const BuildOptions *program,
                                             size_t index)
{
    BuildOptions *unit = arena_copy(arena, program, 1, sizeof *program);
    unit->fp_reassociate &= !has_reassociating_object(program);
    if (index == program->object_count) {
        select_sources_outside_objects(arena, unit);
        select_held_files(arena, unit, 0);
        return unit;
    }
    const BuildOptions *object = program->objects[index].options;
    add_object_options(arena, unit, object);
    select_held_files(arena, unit, (uint32_t)index + 1);
    unit->fp_reassociate |= object->fp_reassociate;
    unit->source_paths = object->source_paths;
    unit->source_count = object->source_count;
    return unit;
}

static bool is_exported(LLVMValueRef value)
{
    return value && LLVMGetLinkage(value) == LLVMExternalLinkage;
}

static bool is_inline(LLVMValueRef function)
{
    return LLVMGetEnumAttributeAtIndex(function, IR_FUNCTION_INDEX,
                                       ir_get_attribute_kind("inlinehint"));
}

/* Each object may have its own definition of an `inline` function, as from a common header. */
static bool resolve_function(LLVMValueRef function, LLVMValueRef twin, Diagnostics *diags)
{
    bool is_defined = !LLVMIsDeclaration(function), is_twin_defined = !LLVMIsDeclaration(twin);
    SourceLocation location = debug_get_function_location(is_defined ? function : twin);
    if (is_defined && is_twin_defined) {
        if (!is_inline(function) && !is_inline(twin))
            return diag_fail(diags, location,
                             "'%s' is defined in two linked objects; rename one, or declare it "
                             "static",
                             ir_get_name(function));
        LLVMSetLinkage(is_inline(function) ? function : twin, LLVMInternalLinkage);
    } else if ((is_defined || is_twin_defined) &&
               (LLVMCountParams(function) != LLVMCountParams(twin) ||
                LLVMGlobalGetValueType(function) != LLVMGlobalGetValueType(twin))) {
        /* Each module has its own copy of a struct type, which the linker unifies. */
        LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
        if (LLVMGetTypeKind(result) != LLVMStructTypeKind)
            return diag_fail(diags, location,
                             "another linked object declares '%s' with other parameters or another "
                             "result",
                             ir_get_name(function));
    }
    return true;
}

/* A channel of a common header is one channel, and each object keeps its own constant. */
static bool resolve_variable(LLVMValueRef variable, LLVMValueRef twin, Diagnostics *diags)
{
    if (LLVMIsDeclaration(variable) || LLVMIsDeclaration(twin))
        return true;
    if (LLVMIsGlobalConstant(variable)) {
        LLVMSetLinkage(variable, LLVMInternalLinkage);
        return true;
    }
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(variable));
    if (LLVMABISizeOfType(layout, LLVMGlobalGetValueType(variable)) !=
        LLVMABISizeOfType(layout, LLVMGlobalGetValueType(twin)))
        return diag_fail(diags, debug_get_variable_location(debug_get_global_variable(variable)),
                         "'%s' has different sizes in two linked objects", ir_get_name(variable));
    LLVMSetLinkage(variable, LLVMLinkOnceAnyLinkage);
    return true;
}

static bool resolve_symbols(LLVMModuleRef module, LLVMModuleRef other, Diagnostics *diags)
{
    bool ok = true;
    IR_EACH_FUNCTION (function, other) {
        LLVMValueRef twin = LLVMGetNamedFunction(module, ir_get_name(function));
        if (is_exported(function) && is_exported(twin))
            ok &= resolve_function(function, twin, diags);
    }
    IR_EACH_GLOBAL (variable, other) {
        LLVMValueRef twin = LLVMGetNamedGlobal(module, ir_get_name(variable));
        if (is_exported(variable) && is_exported(twin))
            ok &= resolve_variable(variable, twin, diags);
    }
    return ok;
}

bool objects_link_module(LLVMModuleRef module, LLVMModuleRef other)
{
    /* The linker leaves behind what is internal and unused. */
    IR_EACH_GLOBAL (global, other)
        if (strstr(ir_get_name(global), MARK_TABLE))
            LLVMSetLinkage(global, LLVMExternalLinkage);
    return !LLVMLinkModules2(module, other);
}

LLVMModuleRef objects_compile(Arena *arena, const TranslationUnitSettings *settings)
{
    LLVMModuleRef module = NULL;
    for (size_t i = 0; i <= settings->options->object_count; i++) {
        TranslationUnitSettings unit = *settings;
        const BuildOptions *options = unit.options = make_unit_options(arena, settings->options, i);
        if (options->source_count == 0)
            continue;
        LLVMModuleRef other = translation_unit_compile(&unit, NULL);
        if (!other || (module && (!resolve_symbols(module, other, settings->diags) ||
                                  !objects_link_module(module, other))))
            return NULL;
        module = module ? module : other;
    }
    return module;
}
