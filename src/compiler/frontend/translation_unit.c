#include "compiler/frontend/translation_unit.h"

#include <llvm-c/BitReader.h>

#include "compiler/frontend/clang.h"
#include "compiler/frontend/containers.h"
#include "compiler/frontend/edit.h"
#include "compiler/frontend/header_search.h"
#include "compiler/frontend/ir.h"
#include "compiler/frontend/macro_checks.h"
#include "compiler/frontend/overlay.h"
#include "compiler/frontend/promotion.h"
#include "compiler/frontend/reassociation.h"
#include "compiler/frontend/rewrite.h"
#include "compiler/frontend/root_file.h"
#include "compiler/frontend/source_map.h"
#include "compiler/frontend/token_origins.h"

extern const EmbeddedFile frontend_prelude[], frontend_apint_header[];

/* An ambiguous call hides those around it, so each level of nesting takes a run. */
constexpr int MAX_COMPILE_RUNS = 8;

static const char *const preprocess_arguments[] = {
    "-E",
    "-dD",
    "-finclude-default-header",
    "-fdeclare-opencl-builtins",
    "-fms-extensions", /* Expands the macros in pragmas, and has include_alias. */
    "-W#warnings",
    "-Wcomment",
    "-Wundef",
    "-ferror-limit",
    "20",
    NULL,
};

static const char *const compile_arguments[] = {
    "-o",
    "-",
    "-fdeclare-opencl-builtins",
    "-O1", /* For the lifetime markers; no pass runs. */
    "-disable-llvm-passes",
    "-disable-llvm-verifier",
    "-funroll-loops", /* Otherwise every loop is marked as not to be unrolled. */
    "-fno-builtin",
    "-fgnu89-inline", /* An `inline` function has a definition. */
    "-ffp-contract=off",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-relaxed-aliasing",
    "-no-enable-noundef-analysis", /* Passing an unset value must not delete the code around it. */
    "-fexperimental-max-bitint-width=4096",
    "-cl-kernel-arg-info",
    "-debug-info-kind=standalone",
    "-fdebug-compilation-dir=.", /* Keeps absolute paths whole. */
    "-fno-spell-checking",
    "-ferror-limit",
    "1000",
    "-Wunknown-attributes",
    "-Wignored-attributes",
    "-Wdivision-by-zero",
    "-Warray-bounds",
    "-Wuninitialized",
    "-Wno-sometimes-uninitialized",
    "-Wreturn-type",
    "-Wunsequenced",
    "-Wformat-insufficient-args",
    /* Errors in clang 22, but warnings in the versions that aoc is built on. */
    "-Wint-conversion",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
    NULL,
};

static Clang *start_preprocessor(Arena *arena, const TranslationUnitSettings *settings)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)preprocess_arguments);
    if (settings->options->in_memory_file_count > 0) {
        const char *overlay = overlay_write(arena, settings->options, settings->diags);
        if (!overlay)
            return NULL;
        g_strv_builder_add_many(builder, "-ivfsoverlay", overlay, NULL);
    }
    for (size_t i = 0; i < settings->options->include_dir_count; i++) {
        const char *directory = settings->options->include_dirs[i];
        /* Joined and with a leading "./", no directory name can pass for an option. */
        g_autofree char *argument = g_strconcat(*directory == '/' ? "-I" : "-I./", directory, NULL);
        g_strv_builder_add(builder, argument);
    }
    g_strv_builder_add(builder, "-I.");
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    return clang_start((const char *const *)arguments, frontend_apint_header->data,
                       settings->diags);
}

/* `action` is the option of clang that selects its output. */
static Clang *start_compiler(const TranslationUnitSettings *settings, const char *action)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, action);
    g_strv_builder_addv(builder, (const char **)compile_arguments);
    if (settings->options->single_precision_constants)
        g_strv_builder_add(builder, "-cl-single-precision-constant");
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    return clang_start((const char *const *)arguments, NULL, settings->diags);
}

typedef struct {
    ClangOutcome outcome;
    GString *output;
    GArray *messages;
} ClangRun;

static ClangRun run_clang(Arena *arena, const TranslationUnitSettings *settings, Clang *clang,
                          const GString *input)
{
    GString *printed = create_string(arena, NULL);
    ClangRun result = {.output = create_string(arena, NULL)};
    result.outcome =
        clang_finish(clang, input, result.output, printed, settings->location, settings->diags);
    result.messages = messages_parse(arena, result.outcome == CLANG_STOPPED ? "" : printed->str);
    if (result.outcome == CLANG_REJECTED && !strstr(printed->str, "error: "))
        diag_fail(settings->diags, settings->location, "clang failed: %.300s", printed->str);
    return result;
}

static bool report_messages(const TranslationUnitSettings *settings, const ClangRun *result)
{
    Diagnostics *diags = settings->diags;
    bool is_accepted = messages_apply_options(result->messages, settings->options, diags) &&
                       result->outcome == CLANG_ACCEPTED;
    messages_report(result->messages, settings->location, diags);
    if (!is_accepted && !diag_has_errors(diags))
        diag_fail(diags, settings->location, "clang could not compile this source file");
    return is_accepted;
}

/* False if each floating-point operation has the permission of the whole program. */
static bool needs_reassociation_marks(const TranslationUnitSettings *settings,
                                      const Rewrite *rewrite)
{
    return rewrite->has_reassociate_pragma ||
           settings->options->fp_reassociate != settings->program_options->fp_reassociate;
}

/* Surrounds the printed tokens in `text` with what else the compiler needs. */
static const char *finish_source(const TranslationUnitSettings *settings, const Rewrite *rewrite,
                                 GString *text)
{
    if (needs_reassociation_marks(settings, rewrite) && settings->options->fp_reassociate)
        g_string_prepend(text, "#pragma clang fp reassociate(on)\n");
    return g_string_append(text, rewrite->tables->str)->str;
}

static const char *print_source(Arena *arena, const TranslationUnitSettings *settings,
                                const Rewrite *rewrite)
{
    GString *text = create_string(arena, NULL);
    source_map_print(settings->program->source_map, text, rewrite->tokens->begin,
                     rewrite->tokens->end);
    return finish_source(settings, rewrite, text);
}

static ClangRun compile_source(Arena *arena, const TranslationUnitSettings *settings, Clang *clang,
                               const char *source)
{
    GString *input = g_string_append(create_string(arena, frontend_prelude->data), source);
    return run_clang(arena, settings, clang, input);
}

static ClangRun run_action(Arena *arena, const TranslationUnitSettings *settings,
                           const char *action, const char *source)
{
    g_autoptr(Clang) clang = start_compiler(settings, action);
    if (!clang)
        return (ClangRun){CLANG_STOPPED, create_string(arena, NULL), messages_parse(arena, "")};
    return compile_source(arena, settings, clang, source);
}

/* Compiles again if the rules of promotion.h change the source, or else returns `compiled`. */
static ClangRun apply_promotion_rules(Arena *arena, const TranslationUnitSettings *settings,
                                      const Rewrite *rewrite, ClangRun compiled)
{
    GString *source = create_string(arena, NULL);
    source_map_print_numbered(source, rewrite->tokens);
    ClangRun expanded = run_action(arena, settings, "-E", finish_source(settings, rewrite, source));
    if (expanded.outcome != CLANG_ACCEPTED)
        return expanded;
    const char *text = expanded.output->str;
    ClangRun tree = run_action(arena, settings, "-ast-dump", promotion_flatten_source(arena, text));
    if (tree.outcome == CLANG_STOPPED)
        return tree;
    const char *promoted = promotion_insert_casts(arena, text, tree.output->str);
    if (!promoted)
        return compiled;
    source_map_print_renumbered(settings->program->source_map, g_string_truncate(source, 0),
                                rewrite->tokens, promoted);
    return run_action(arena, settings, "-emit-llvm-bc", source->str);
}

/* clang emits kernel NAME as a stub that calls its body, `__clang_ocl_kern_imp_NAME`. Both have the
 * kernel's signature and metadata, so the body replaces the stub. */
static void remove_kernel_stubs(LLVMModuleRef module)
{
    static const char prefix[] = "__clang_ocl_kern_imp_";
    /* Not IR_EACH_FUNCTION: the deleted stub may be the next function. */
    for (LLVMValueRef body = LLVMGetFirstFunction(module); body; body = LLVMGetNextFunction(body)) {
        const char *body_name = ir_get_name(body);
        if (!g_str_has_prefix(body_name, prefix))
            continue;
        g_autofree char *name = g_strdup(body_name + strlen(prefix));
        LLVMValueRef stub = LLVMGetNamedFunction(module, name);
        if (stub) {
            LLVMReplaceAllUsesWith(stub, body);
            LLVMDeleteFunction(stub);
        }
        LLVMSetValueName2(body, name, strlen(name));
        LLVMRemoveEnumAttributeAtIndex(body, IR_FUNCTION_INDEX,
                                       ir_get_attribute_kind("alwaysinline"));
    }
}

static LLVMModuleRef read_bitcode(const TranslationUnitSettings *settings, const GString *bitcode)
{
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
        bitcode->str, bitcode->len, settings->location.file, false);
    LLVMModuleRef module = NULL;
    if (LLVMParseBitcodeInContext2(settings->context, buffer, &module))
        diag_fail(settings->diags, settings->location,
                  "LLVM cannot read the bitcode that clang generated from this source file");
    else
        remove_kernel_stubs(module);
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

static LLVMModuleRef rewrite_and_compile(const TranslationUnitSettings *settings, Rewrite *rewrite,
                                         Clang *compiler)
{
    rewrite_attributes(rewrite);
    rewrite_pragmas(rewrite);
    rewrite_keywords(rewrite);
    rewrite_local_variables(rewrite);
    if (rewrite->failed)
        return NULL;
    g_autoptr(Arena) arena = arena_new();
    const char *source = print_source(arena, settings, rewrite);
    ClangRun result = compile_source(arena, settings, compiler, source);
    for (int runs = 1; runs < MAX_COMPILE_RUNS && result.outcome == CLANG_REJECTED &&
                       rewrite_ambiguous_calls(rewrite, result.messages);
         runs++) {
        source = print_source(arena, settings, rewrite);
        result = run_action(arena, settings, "-emit-llvm-bc", source);
    }
    if (result.outcome == CLANG_ACCEPTED && strstr(source, "_BitInt"))
        result = apply_promotion_rules(arena, settings, rewrite, result);
    LLVMModuleRef module =
        report_messages(settings, &result) ? read_bitcode(settings, result.output) : NULL;
    if (module && needs_reassociation_marks(settings, rewrite))
        reassociation_mark_exceptions(module, settings->program_options);
    return module;
}

static void digest_tokens(GChecksum *digest, const Tokens *tokens)
{
    g_autoptr(GString) text = g_string_new(NULL);
    source_map_print(NULL, text, tokens->begin, tokens->end);
    for (size_t i = 0; i < tokens->pragma_count; i++)
        g_string_append_printf(text, "\n%td %s", tokens->pragmas[i].next - tokens->begin,
                               tokens->pragmas[i].text);
    g_checksum_update(digest, (const guchar *)text->str, (gssize)text->len);
}

/* A #define that overrides a -D option may be the cause of an #error. */
static void report_overrides(Arena *arena, const char *text, Diagnostics *diags)
{
    g_autoptr(Diagnostics) all = diag_new();
    tokens_read(arena, text, all);
    for (size_t i = 0; i < diag_count(all); i++)
        if (diag_get_item(all, i)->level == DIAG_WARNING)
            diag_warn(diags, diag_get_item(all, i)->location, "%s", diag_get_item(all, i)->text);
}

typedef struct {
    Tokens *tokens; /* NULL after an error. */
    SourceText *source;
} Preprocessed;

static Preprocessed preprocess_source(const TranslationUnitSettings *settings, const GString *root)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autoptr(Clang) preprocessor = start_preprocessor(scratch, settings);
    if (!preprocessor)
        return (Preprocessed){};
    ClangRun expanded = run_clang(settings->arena, settings, preprocessor, root);
    if (!report_messages(settings, &expanded)) {
        if (expanded.outcome != CLANG_STOPPED)
            report_overrides(scratch, expanded.output->str, settings->diags);
        return (Preprocessed){};
    }
    Tokens *tokens = tokens_read(settings->arena, expanded.output->str, settings->diags);
    return (Preprocessed){
        tokens,
        tokens ? source_text_read(settings->arena, settings->options, tokens->files) : NULL};
}

/* Returns the tokens of the patched files, with locations in the original ones, or NULL. */
static Tokens *apply_edits(const TranslationUnitSettings *settings, Preprocessed original,
                           const GString *root)
{
    const GArray *replacements = edits_resolve(settings->arena, settings->options, original.tokens,
                                               &settings->program->patch, settings->diags);
    if (!replacements || replacements->len == 0)
        return replacements ? original.tokens : NULL;
    g_autoptr(Diagnostics) diags = diag_new(); /* The warnings would repeat on shifted lines. */
    TranslationUnitSettings overlaid = *settings;
    overlaid.options = edits_overlay_files(settings->options, original.source, replacements);
    overlaid.diags = diags;
    Preprocessed patched = preprocess_source(&overlaid, root);
    if (patched.tokens) {
        edits_link_originals(patched.source, original.source, replacements);
        token_origins_assign(patched.tokens, patched.source);
    } else {
        diag_add_all(settings->diags, diags);
    }
    return patched.tokens;
}

static void record_inputs(const TranslationUnitSettings *settings, const Tokens *tokens,
                          const SourceText *source, GHashTable *macros)
{
    g_ptr_array_extend(settings->program->files, tokens->files, NULL, NULL);
    header_search_list_paths(source, settings->options, settings->program->files,
                             settings->program->searched_paths);
    digest_tokens(settings->program->digest, tokens);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tokens->macros);
    for (void *name, *text; macros && g_hash_table_iter_next(&iterator, &name, &text);)
        g_hash_table_replace(macros, name, text);
}

static uint32_t get_checked_version(const TranslationUnitSettings *settings)
{
    const CompilerProfile *compiler = settings->compiler;
    if (settings->options->has_aoc_report)
        return 0;
    return compiler && compiler->version_origin != ORIGIN_MODEL ? compiler->version_number
                                                                : UINT32_MAX;
}

LLVMModuleRef translation_unit_compile(TranslationUnitSettings *settings, const char *model_path)
{
    const char *const *paths = model_path ? &model_path : settings->options->source_paths;
    size_t path_count = model_path ? 1 : settings->options->source_count;
    settings->location = LINE_LOCATION(paths[0], 0);
    g_autoptr(GString) root = g_string_new(NULL);
    if (!root_file_write(root, settings->options, settings->board, settings->compiler, paths,
                         path_count, settings->diags))
        return NULL;
    g_autoptr(Clang) compiler = start_compiler(settings, "-emit-llvm-bc");
    Preprocessed original = compiler ? preprocess_source(settings, root) : (Preprocessed){};
    if (!original.tokens)
        return NULL;
    token_origins_assign(original.tokens, original.source);
    Tokens *tokens = model_path ? original.tokens : apply_edits(settings, original, root);
    if (!tokens)
        return NULL;
    record_inputs(settings, tokens, original.source, model_path ? NULL : settings->program->macros);
    if (!model_path)
        macro_check_letter_case(original.source, settings->options, settings->diags);
    Rewrite rewrite = {.arena = settings->arena,
                       .tokens = tokens,
                       .marks = settings->marks,
                       .tables = create_string(settings->arena, NULL),
                       .diags = settings->diags,
                       .checked_version = get_checked_version(settings)};
    return rewrite_and_compile(settings, &rewrite, compiler);
}
