#include "runtime/program.h"

#include "compiler/lower/lower.h"
#include "runtime/io.h"
#include "runtime/program_stages.h"

static const CompilerProfile *load_compiler(Arena *arena, const BuildOptions *options,
                                            const Board *board, Diagnostics *diags)
{
    CompilerRequest request = {
        board->family,      options->aoc_version,   options->report_aoc_version,
        board->aoc_version, options->flipped_rules, options->flipped_rule_count};
    return compiler_profile_load(arena, request, diags);
}

Program *program_open(const BuildOptions *options, const Board *board, Diagnostics *diags)
{
    Program *program = g_new0(Program, 1);
    *program = (Program){.arena = arena_new(), .options = options, .board = board};
    program->family = family_load(program->arena, board->family, diags);
    if (program->family)
        program->compiler = load_compiler(program->arena, options, board, diags);
    if (program->compiler)
        program->front = frontend_compile(program->arena, options, board, program->compiler, diags);
    if (!program->front)
        g_clear_pointer(&program, program_free);
    return program;
}

void program_free(Program *program)
{
    if (!program)
        return;
    native_free(program->native);
    arena_free(program->arena);
    g_free(program);
}

const char *const *program_check_object(Arena *arena, const BuildOptions *options,
                                        const Board *board, bool *is_complete, Diagnostics *diags)
{
    const CompilerProfile *compiler = load_compiler(arena, options, board, diags);
    if (!compiler)
        return NULL;
    FrontendObject object = frontend_check_object(arena, options, board, compiler, diags);
    *is_complete = object.is_complete;
    return object.files;
}

void program_add_board_assumptions(const Program *program, Diagnostics *diags)
{
    for (const char *const *text = program->board->assumptions; *text; text++)
        diag_assume(diags, NO_LOCATION, "%s", *text);
}

static void append_dump(const Program *program, const char *text)
{
    if (text && program->options->dump_output)
        g_string_append(program->options->dump_output, text);
}

Design *program_synthesize(Program *program, Diagnostics *diags)
{
    IrDump dump = {.stage = program->options->dump_ir_stage};
    program->hw = lower_module(program->arena, program->front, program->compiler, &dump, diags);
    append_dump(program, g_steal_pointer(&dump.text));
    if (!program->hw)
        return NULL;
    program->synthesis = synth_build_design(program->arena, program->hw, program->board,
                                            program->family, program->options, diags);
    if (!program->synthesis)
        return NULL;
    Design *design = &program->synthesis->design;
    io_check_ports(design, program->board, diags);
    program->native =
        native_new(program->hw, design, program->synthesis->event_maps, program->options);
    native_dump_ir(program->native, &dump);
    append_dump(program, dump.text);
    for (size_t i = 0; i < design->kernel_count; i++)
        append_dump(program, design->kernels[i].schedule_dump);
    return design;
}
