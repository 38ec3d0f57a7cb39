#include "compiler/frontend/frontend.h"

#include <llvm-c/Core.h>

#include "compiler/frontend/containers.h"
#include "compiler/frontend/debug_info.h"
#include "compiler/frontend/functions.h"
#include "compiler/frontend/objects.h"
#include "compiler/frontend/recover.h"
#include "compiler/frontend/source_map.h"

/* Without a handler, LLVM prints an error of the reader or the linker and exits. */
static void handle_llvm_message(LLVMDiagnosticInfoRef info, void *diags)
{
    if (LLVMGetDiagInfoSeverity(info) != LLVMDSError)
        return;
    char *text = LLVMGetDiagInfoDescription(info);
    diag_fail(diags, NO_LOCATION, "LLVM: %s", text);
    LLVMDisposeMessage(text);
}

static bool recover_program(Arena *arena, FrontendProgram *program,
                            const TranslationUnitSettings *settings)
{
    g_autoptr(GHashTable) attached =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    Recovery recovery = {
        .arena = arena,
        .program = program,
        .module = program->module,
        .context = settings->context,
        .marks = settings->marks,
        .attached = attached,
        .channels = create_array(arena, sizeof(FrontendChannel)),
        .diags = settings->diags,
    };
    return recover_marks(&recovery) && recover_channels(&recovery) && recover_kernels(&recovery) &&
           recover_variables(&recovery) && recover_calls(&recovery);
}

/* Compiles and links, without the checks and changes that need the whole program. `modelled`
 * receives the names of the functions that a model defines. */
static FrontendProgram *compile_units(Arena *arena, const BuildOptions *options, const Board *board,
                                      const CompilerProfile *compiler, GHashTable *modelled,
                                      Diagnostics *diags)
{
    if (options->source_count == 0)
        return diag_fail_null(diags, NO_LOCATION, "no source file is named");
    FrontendProgram *program = ARENA_NEW(arena, FrontendProgram);
    program->macros = create_string_table(arena);
    program->source_map = source_map_create(arena);
    program->searched_paths = create_string_table(arena);
    program->files = arena_adopt(arena, g_ptr_array_new_null_terminated(1, NULL, true),
                                 (GDestroyNotify)g_ptr_array_unref);
    program->digest =
        arena_adopt(arena, g_checksum_new(G_CHECKSUM_SHA256), (GDestroyNotify)g_checksum_free);
    TranslationUnitSettings settings = {
        .arena = arena,
        .context = arena_adopt(arena, LLVMContextCreate(), (GDestroyNotify)LLVMContextDispose),
        .options = options,
        .program_options = options,
        .board = board,
        .compiler = compiler,
        .marks = marks_new(arena),
        .program = program,
        .diags = diags};
    LLVMContextSetDiagnosticHandler(settings.context, handle_llvm_message, settings.diags);
    program->module = objects_compile(arena, &settings);
    settings.options = objects_merge_options(arena, options);
    bool ok = program->module && functions_link_models(program->module, &settings, modelled) &&
              recover_program(arena, program, &settings);
    LLVMContextSetDiagnosticHandler(settings.context, NULL, NULL);
    return ok ? program : NULL;
}

FrontendProgram *frontend_compile(Arena *arena, const BuildOptions *options, const Board *board,
                                  const CompilerProfile *compiler, Diagnostics *diags)
{
    GHashTable *modelled = create_string_table(arena);
    FrontendProgram *program = compile_units(arena, options, board, compiler, modelled, diags);
    if (program && program->kernel_count == 0)
        return diag_fail_null(diags, LINE_LOCATION(options->source_paths[0], 0),
                              "there is no kernel here; one begins with 'kernel void', and may be "
                              "inside an #if that needs a -D option");
    return program && functions_finish(arena, program, options, modelled, diags) ? program : NULL;
}

FrontendObject frontend_check_object(Arena *arena, const BuildOptions *options, const Board *board,
                                     const CompilerProfile *compiler, Diagnostics *diags)
{
    const FrontendProgram *program =
        compile_units(arena, options, board, compiler, create_string_table(arena), diags);
    if (!program)
        return (FrontendObject){};
    return (FrontendObject){(const char *const *)program->files->pdata,
                            program->kernel_count > 0 &&
                                functions_are_all_defined(program->module)};
}

SourceLocation frontend_get_location(const FrontendProgram *program, LLVMMetadataRef debug_location)
{
    SourceLocation position = debug_get_position(debug_location);
    return position.file ? source_map_locate_construct(program->source_map, position) : position;
}

const char *frontend_get_macro(const FrontendProgram *program, const char *name)
{
    return g_hash_table_lookup(program->macros, name);
}
