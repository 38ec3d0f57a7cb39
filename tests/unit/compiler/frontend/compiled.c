#include "unit/compiler/frontend/compiled.h"

#include <glib/gstdio.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Transforms/PassBuilder.h>

Compiled *compiled_new(void)
{
    Arena *arena = arena_new();
    Compiled *compiled = ARENA_NEW(arena, Compiled);
    *compiled = (Compiled){
        .arena = arena,
        .diags = diag_new(),
        .directory = arena_adopt(arena, g_dir_make_tmp("front-XXXXXX", NULL), g_free),
    };
    g_assert_cmpint(g_chdir(compiled->directory), ==, 0);
    return compiled;
}

static void remove_tree(const char *path)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        remove_tree(child);
    }
    g_assert_cmpint(g_remove(path), ==, 0);
}

void compiled_free(Compiled *compiled)
{
    g_assert_cmpint(g_chdir("/"), ==, 0);
    remove_tree(compiled->directory);
    diag_free(compiled->diags);
    arena_free(compiled->arena);
}

void compiled_write(const char *name, const char *text, gssize bytes)
{
    g_autofree char *directory = g_path_get_dirname(name);
    g_assert_cmpint(g_mkdir_with_parents(directory, 0700), ==, 0);
    g_assert_true(g_file_set_contents(name, text, bytes, NULL));
}

void compiled_run(Compiled *compiled, const char *path)
{
    BuildOptions options = compiled->options;
    if (path) {
        options.source_paths = &path;
        options.source_count = 1;
    }
    compiled->program = frontend_compile(compiled->arena, &options, compiled->board,
                                         compiled->compiler, compiled->diags);
    g_assert_cmpint(compiled->program == NULL, ==, diag_has_errors(compiled->diags));
    if (compiled->program)
        g_assert_false(LLVMVerifyModule(compiled->program->module, LLVMPrintMessageAction, NULL));
}

void compiled_try(Compiled *compiled, const char *text)
{
    compiled_write("k.cl", text, -1);
    compiled_run(compiled, "k.cl");
}

static void print_diagnostics(const Compiled *compiled)
{
    for (size_t i = 0; i < diag_count(compiled->diags); i++) {
        g_autofree char *text = diag_format(diag_get_item(compiled->diags, i));
        g_printerr("%s\n", text);
    }
}

FrontendProgram *compiled_clean(Compiled *compiled, const char *text)
{
    compiled_try(compiled, text);
    print_diagnostics(compiled);
    g_assert_cmpuint(diag_count(compiled->diags), ==, 0);
    return compiled->program;
}

void compiled_expect(const Compiled *compiled, DiagLevel level, const char *pattern)
{
    for (size_t i = 0; i < diag_count(compiled->diags); i++) {
        const Diagnostic *diagnostic = diag_get_item(compiled->diags, i);
        g_autofree char *text = diag_format(diagnostic);
        g_assert_true(g_utf8_validate(text, -1, NULL));
        if (diagnostic->level == level && g_pattern_match_simple(pattern, text))
            return;
    }
    print_diagnostics(compiled);
    g_test_fail_printf("no diagnostic matches %s", pattern);
}

GPtrArray *compiled_list_instructions(const Compiled *compiled)
{
    GPtrArray *all =
        arena_adopt(compiled->arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    for (LLVMValueRef function = LLVMGetFirstFunction(compiled->program->module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
                 at = LLVMGetNextInstruction(at))
                g_ptr_array_add(all, at);
    return all;
}

GPtrArray *compiled_calls(const Compiled *compiled, FrontendCall kind)
{
    GPtrArray *calls = compiled_list_instructions(compiled);
    for (guint i = calls->len; i > 0; i--)
        if (frontend_classify_call(calls->pdata[i - 1]) != kind)
            g_ptr_array_remove_index(calls, i - 1);
    return calls;
}

void compiled_optimise(const Compiled *compiled)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    g_assert_null(LLVMRunPasses(compiled->program->module, "default<O2>", NULL, options));
    LLVMDisposePassBuilderOptions(options);
}

void compiled_expect_value(Compiled *compiled, const char *declarations, const char *statements,
                           const char *expression, int64_t expected)
{
    compiled_clean(compiled,
                   arena_printf(compiled->arena,
                                "%s\n#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
                                "channel long result;\nkernel void k() {\n%s\n"
                                "write_channel_intel(result, %s);\n}\n",
                                declarations, statements, expression));
    compiled_optimise(compiled);
    GPtrArray *writes = compiled_calls(compiled, FRONTEND_CALL_WRITE);
    g_assert_cmpuint(writes->len, ==, 1);
    LLVMValueRef value = LLVMGetOperand(writes->pdata[0], 1);
    g_assert_nonnull(LLVMIsAConstantInt(value));
    g_assert_cmpint(LLVMConstIntGetSExtValue(value), ==, expected);
}
