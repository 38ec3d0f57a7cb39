/* The driver of lowering: the stages, and the table that orders them. */
#include "compiler/lower/lower.h"

#include "compiler/lower/checks.h"
#include "compiler/lower/shift.h"

static bool inline_calls(Lowering *lowering)
{
    bounds_check_lanes(lowering);
    return inline_kernels(lowering);
}

static bool construct_ssa(Lowering *lowering)
{
    LOWERING_EACH_KERNEL (kernel, lowering) {
        idioms_undo(lowering, kernel);
        markers_keep_memories(lowering, kernel);
    }
    passes_run(lowering, "mem2reg");
    LOWERING_EACH_KERNEL (kernel, lowering) {
        work_items_fold(lowering, kernel);
        markers_record_source(lowering, kernel);
        tables_find(lowering, kernel);
    }
    models_add_checks(lowering);
    return true;
}

static bool simplify_loops(Lowering *lowering)
{
    tables_set_opaque(lowering, true);
    optimize_before_unrolling(lowering);
    return true;
}

static bool promote_to_registers(Lowering *lowering)
{
    bool has_promoted = false, has_split = false;
    LOWERING_EACH_KERNEL (kernel, lowering) {
        shift_merge(lowering, kernel);
        has_promoted |= registers_promote(lowering, kernel);
    }
    if (has_promoted)
        optimize_clean_up(lowering);
    LOWERING_EACH_KERNEL (kernel, lowering)
        has_split |= lanes_split(lowering, kernel);
    if (has_split)
        optimize_clean_up(lowering);
    return true;
}

static bool optimize_kernels(Lowering *lowering)
{
    optimize_after_unrolling(lowering);
    tables_set_opaque(lowering, false);
    bool has_copy_loops = false;
    LOWERING_EACH_KERNEL (kernel, lowering)
        has_copy_loops |= copy_loops_expand(lowering, kernel);
    if (has_copy_loops)
        optimize_inline_copy_loops(lowering);
    return true;
}

/* The attributes that lowering gave a library function need not hold for its model. */
static void remove_temporary_declarations(Lowering *lowering)
{
    IR_EACH_FUNCTION (function, lowering->module) {
        lir_remove_attribute(function, "noduplicate");
        if (frontend_find_library(lowering->front, function))
            lir_remove_attribute(function, "memory");
        else if (LLVMIsDeclaration(function) && !LLVMGetFirstUse(function))
            LLVMDeleteFunction(function);
    }
}

static bool number_kernels(Lowering *lowering)
{
    models_check_unreachable(lowering);
    checks_finish(lowering);
    LOWERING_EACH_KERNEL (kernel, lowering) {
        if (!number_kernel(lowering, kernel))
            return false;
        bounds_warn_of_accesses(lowering, kernel);
    }
    remove_temporary_declarations(lowering);
    return true;
}

typedef struct {
    const char *name;        /* For IrDump.stage. */
    bool (*run)(Lowering *); /* Returns false after adding an error. */
} LoweringStage;

static const LoweringStage stages[] = {
    {"frontend", NULL}, /* The input. */
    {"inline", inline_calls},
    {"ssa", construct_ssa},
    {"simplify", simplify_loops},
    {"unroll", unroll_program},
    {"channels", channels_resolve},
    {"registers", promote_to_registers},
    {"optimize", optimize_kernels},
    {"lower", number_kernels},
};

static bool check_stage_name(const char *name, Diagnostics *diags)
{
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (stage, stages, G_N_ELEMENTS(stages)) {
        if (g_str_equal(name, stage->name))
            return true;
        g_string_append_printf(names, "%s, ", stage->name);
    }
    return g_str_equal(name, IR_STAGE_EXEC) ||
           diag_fail(diags, NO_LOCATION, "--dump-ir: unknown stage `%s`; the stages are %s%s", name,
                     names->str, IR_STAGE_EXEC);
}

HwProgram *lower_module(Arena *arena, FrontendProgram *front, const CompilerProfile *compiler,
                        IrDump *dump, Diagnostics *diags)
{
    const char *dump_stage = dump ? dump->stage : NULL;
    if (dump_stage && !check_stage_name(dump_stage, diags))
        return NULL;
    g_autoptr(Arena) scratch = arena_new();
    Lowering lowering = {
        .arena = arena,
        .scratch = scratch,
        .diags = diags,
        .front = front,
        .compiler = compiler,
        .module = front->module,
        .context = LLVMGetModuleContext(front->module),
        .layout = LLVMGetModuleDataLayout(front->module),
        .program = ARENA_NEW(arena, HwProgram),
        .checks = lir_new_array(scratch, sizeof(HwCheck)),
    };
    *lowering.program = (HwProgram){.module = front->module, .front = front, .compiler = compiler};
    FOR_EACH (stage, stages, G_N_ELEMENTS(stages)) {
        if (stage->run && !stage->run(&lowering))
            return NULL;
        if (dump_stage && g_str_equal(dump_stage, stage->name))
            dump->text = lir_print_module(arena, front->module);
    }
    return lowering.program;
}
