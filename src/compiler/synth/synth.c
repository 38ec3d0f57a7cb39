#include "compiler/synth/synth.h"

#include "compiler/synth/area/area.h"
#include "compiler/synth/channels.h"
#include "compiler/synth/free_running.h"
#include "model/board_memory.h"

static void warn_of_target(const Circuit *circuit)
{
    const KernelSignature *signature = circuit->hw->signature;
    double requested_mhz =
        signature->target_mhz > 0 ? signature->target_mhz : circuit->options->target_mhz;
    uint32_t default_mhz = circuit->compiler->rules[RULE_TARGET_FMAX].value;
    if (requested_mhz > 0 && requested_mhz != default_mhz)
        diag_warn(circuit->diags, signature->target_mhz > 0 ? signature->location : NO_LOCATION,
                  "scheduling for %g MHz is not modelled; latencies are those for %s's default "
                  "target, %u MHz",
                  requested_mhz, circuit->family->title, default_mhz);
}

static bool never_returns(const HwKernel *hw)
{
    FOR_EACH (block, hw->blocks, hw->block_count)
        if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block->ref)))
            return false;
    return true;
}

static void start_design(Circuit *circuit)
{
    const HwKernel *hw = circuit->hw;
    const uint32_t *units = hw->signature->compute_units;
    *circuit->design = (DesignKernel){
        .signature = hw->signature,
        .kind = hw->kind,
        .copy = hw->copy,
        .compute_units = hw->kind == KERNEL_AUTORUN ? 1 : units[0] * units[1] * units[2],
        .max_group_items = 1,
        .never_returns = never_returns(hw),
        .unrolled =
            arena_copy(circuit->arena, hw->unrolled, hw->unrolled_count, sizeof *hw->unrolled),
        .unrolled_count = hw->unrolled_count,
    };
}

static bool build_kernel(Circuit *circuit, EventMap *events)
{
    if (!board_check_locations(circuit->board, circuit->hw->signature, circuit->diags))
        return false;
    start_design(circuit);
    warn_of_target(circuit);
    flow_analyse(circuit);
    graph_build(circuit);
    alias_classify(circuit);
    uniformity_analyse(circuit);
    evolution_analyse(circuit);
    trip_counts_analyse(circuit);
    if (evolution_is_outdated(circuit)) {
        evolution_analyse(circuit);
        trip_counts_analyse(circuit);
    }
    if (!ndrange_choose_lanes(circuit))
        return false;
    storage_assign(circuit);
    merge_accesses(circuit);
    ram_lay_out(circuit);
    nest_coalesce(circuit);
    dependence_analyse(circuit);
    fences_order(circuit);
    lsus_select(circuit);
    operators_assign_latencies(circuit);
    fusion_apply(circuit);
    schedule_regions(circuit);
    if (circuit->hw->kind != KERNEL_NDRANGE) {
        pipeline_loops(circuit);
        nest_constrain(circuit);
    }
    body_assemble(circuit, events);
    if (circuit->hw->kind == KERNEL_NDRANGE) {
        ndrange_set_capacities(circuit);
        warnings_check_work_item_order(circuit);
    }
    warnings_check_fences(circuit);
    warnings_check_widths(circuit);
    area_count_kernel(circuit);
    if (circuit->options->dump_schedule)
        circuit->design->schedule_dump = schedule_format_dump(circuit);
    return true;
}

Synthesis *synth_build_design(Arena *arena, const HwProgram *program, const Board *board,
                              const Family *family, const BuildOptions *options, Diagnostics *diags)
{
    Synthesis *synthesis = ARENA_NEW(arena, Synthesis);
    Design *design = &synthesis->design;
    uint64_t non_interleaved = board_find_non_interleaved(
        board, options->no_interleaving, options->no_interleaving_memories,
        options->no_interleaving_memory_count, diags);
    *design = (Design){
        .compiler = program->compiler,
        .kernels = ARENA_ARRAY(arena, DesignKernel, program->kernel_count),
        .kernel_count = program->kernel_count,
        .channels =
            arena_copy(arena, program->channels, program->channel_count, sizeof(DesignChannel)),
        .channel_count = program->channel_count,
        .interleaved = !(non_interleaved & 1),
        .non_interleaved_memories = non_interleaved,
        .const_cache_bytes = options->const_cache_bytes
                                 ? options->const_cache_bytes
                                 : program->compiler->rules[RULE_CONSTANT_CACHE_BYTES].value,
    };
    synthesis->event_maps = ARENA_ARRAY(arena, EventMap, program->kernel_count);
    bool is_built = true;
    for (size_t i = 0; i < program->kernel_count; i++) {
        g_autoptr(Arena) scratch = arena_new();
        Circuit circuit = {
            .arena = arena,
            .scratch = scratch,
            .diags = diags,
            .program = program,
            .hw = &program->kernels[i],
            .board = board,
            .family = family,
            .compiler = program->compiler,
            .options = options,
            .layout = LLVMGetModuleDataLayout(program->module),
            .design = &design->kernels[i],
        };
        is_built &= build_kernel(&circuit, &synthesis->event_maps[i]);
    }
    if (is_built)
        free_running_mark_channels(design, program);
    if (!is_built || !channels_size_fifos(design, diags))
        return NULL;
    area_count_design(arena, design, board, family, diags);
    clock_predict(arena, design, family);
    compiler_check_overrides(program->compiler, diags);
    return synthesis;
}
