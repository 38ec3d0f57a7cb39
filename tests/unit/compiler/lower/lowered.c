#include "lowered.h"

#include <glib/gstdio.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <string.h>

#include "compiler/lower/lir.h"

static void remove_file(void *path)
{
    g_remove(path);
    g_free(path);
}

const char *lowered_write_source(Arena *arena, const char *text)
{
    char *path = NULL;
    g_assert_true(g_close(g_file_open_tmp("lower-XXXXXX.cl", &path, NULL), NULL));
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return arena_adopt(arena, path, remove_file);
}

static void check_edge(const HwKernel *kernel, uint32_t from, uint32_t to)
{
    const HwLoop *loop = kernel->blocks[to].loop;
    if (loop && loop->first_block == to)
        g_assert_true(from == loop->preheader || from == loop->end_block - 1);
    else
        g_assert_cmpuint(from, <, to);
    if (loop && loop->first_block != to)
        g_assert_true(hw_loop_contains(loop, from));
    uint32_t above = from;
    while (above > kernel->blocks[to].dominator)
        above = kernel->blocks[above].dominator;
    g_assert_cmpuint(above, ==, kernel->blocks[to].dominator);
}

static void check_blocks(const HwKernel *kernel)
{
    g_assert_cmpuint(kernel->block_count, ==, LLVMCountBasicBlocks(kernel->function));
    for (uint32_t b = 0; b < kernel->block_count; b++) {
        g_assert_cmpuint(hw_get_block_index(kernel, kernel->blocks[b].ref), ==, b);
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(kernel->blocks[b].ref);
        for (unsigned s = 0; s < LLVMGetNumSuccessors(branch); s++)
            check_edge(kernel, b, hw_get_block_index(kernel, LLVMGetSuccessor(branch, s)));
    }
    for (const HwLoop *loop = kernel->loops; loop < kernel->loops + kernel->loop_count; loop++) {
        LLVMValueRef entry = LLVMGetBasicBlockTerminator(kernel->blocks[loop->preheader].ref);
        g_assert_cmpuint(LLVMGetNumSuccessors(entry), ==, 1);
        g_assert_true(kernel->blocks[loop->end_block - 1].loop == loop);
        g_assert_cmpuint(loop->location.line, >, 0);
    }
}

static void check_ops(const HwKernel *kernel)
{
    const HwOp *op = kernel->ops, *end = op + kernel->op_count;
    for (uint32_t b = 0; b < kernel->block_count; b++) {
        LIR_EACH_IN_BLOCK (at, kernel->blocks[b].ref) {
            bool is_op = op < end && op->instruction == at;
            for (; op < end && op->instruction == at; op++) {
                g_assert_cmpuint(op->block, ==, b);
                g_assert_cmpuint(op->location.line, >, 0);
            }
            g_assert_true(b == 0 || !LLVMIsAAllocaInst(at));
            g_assert_true(is_op || !(LLVMIsALoadInst(at) || LLVMIsAStoreInst(at)));
            if (!is_op && LLVMIsACallInst(at))
                g_assert_true(
                    LLVMIsDeclaration(lir_get_callee(at)) &&
                    (lir_is_call_of(at, "llvm.") || lir_is_call_of(at, "_Z") || hw_is_check(at)));
        }
    }
    g_assert_true(op == end);
}

void lowered_check(const HwProgram *program)
{
    g_assert_false(LLVMVerifyModule(program->module, LLVMPrintMessageAction, NULL));
    for (size_t k = 0; k < program->kernel_count; k++) {
        check_blocks(&program->kernels[k]);
        check_ops(&program->kernels[k]);
    }
}

Lowered *lowered_new_with_options(const char *source, LoweredOptions lowered_options)
{
    Arena *arena = arena_new();
    Lowered *lowered = ARENA_NEW(arena, Lowered);
    lowered->arena = arena;
    lowered->diags = arena_adopt(arena, diag_new(), (GDestroyNotify)diag_free);
    const char *path = lowered_write_source(arena, source);
    const char *models = lowered_options.models;
    const char *model_path = models ? lowered_write_source(arena, models) : NULL;
    BuildOptions options = {.source_paths = &path,
                            .source_count = 1,
                            .model_paths = &model_path,
                            .model_count = models != NULL};
    FrontendProgram *front = frontend_compile(arena, &options, NULL, NULL, lowered->diags);
    if (!front)
        g_error("%s", diag_format(lowered_find_message(lowered, DIAG_ERROR, "")));
    const char *rule = lowered_options.flipped_rule;
    if (lowered_options.flipped_line)
        rule = arena_printf(arena, "%s@%s:%u", rule, path, lowered_options.flipped_line);
    CompilerRequest request = {
        .family = "arria10", .flipped_rules = &rule, .flipped_rule_count = rule != NULL};
    const CompilerProfile *compiler = compiler_profile_load(arena, request, lowered->diags);
    lowered->program = lower_module(arena, front, compiler, NULL, lowered->diags);
    g_assert_true(diag_has_errors(lowered->diags) == !lowered->program);
    if (lowered->program) {
        lowered->kernel = lowered->program->kernels;
        lowered_check(lowered->program);
    }
    return lowered;
}

Lowered *lowered_new(const char *source)
{
    return lowered_new_with_options(source, (LoweredOptions){});
}

void lowered_free(Lowered *lowered)
{
    arena_free(lowered->arena);
}

size_t lowered_count_ops(const HwKernel *kernel, HwOpKind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < kernel->op_count; i++)
        count += kernel->ops[i].kind == kind;
    return count;
}

const HwOp *lowered_get_op(const HwKernel *kernel, HwOpKind kind, size_t ordinal)
{
    for (size_t i = 0; i < kernel->op_count; i++)
        if (kernel->ops[i].kind == kind && ordinal-- == 0)
            return &kernel->ops[i];
    g_assert_not_reached();
}

const HwObject *lowered_find_object(const HwKernel *kernel, const char *name)
{
    for (size_t i = 0; i < kernel->object_count; i++)
        if (strcmp(kernel->objects[i].name, name) == 0)
            return &kernel->objects[i];
    return NULL;
}

size_t lowered_count_instructions(const HwKernel *kernel)
{
    return lir_count_instructions(kernel->function);
}

const Diagnostic *lowered_find_message(const Lowered *lowered, DiagLevel level, const char *text)
{
    for (size_t i = 0; i < diag_count(lowered->diags); i++) {
        const Diagnostic *message = diag_get_item(lowered->diags, i);
        if (message->level == level && strstr(message->text, text))
            return message;
    }
    return NULL;
}
