#include "tools/explore/sweep_design.h"

#include <math.h>
#include <string.h>

static void set_launch_attribute(Workload *workload, const DesignParameter *parameter,
                                 const char *value)
{
    FOR_EACH (launch, workload->launches, workload->launch_count)
        if (!launch->kernel || g_strcmp0(launch->kernel, parameter->kernel) == 0)
            *(parameter->kind == PARAMETER_LOCAL  ? &launch->local
              : parameter->kind == PARAMETER_SIMD ? &launch->simd
                                                  : &launch->units) = value;
}

static void apply_parameters(Arena *arena, const ExploredDesign *design, Variant *variant,
                             InspectionRequest *inspection)
{
    variant->macros.items = ARENA_ARRAY(arena, Setting, design->source->parameter_count);
    for (size_t k = 0; k < design->source->parameter_count; k++) {
        const DesignParameter *parameter = &design->source->parameters[k];
        const char *value = design->values[k];
        if (parameter->kind == PARAMETER_MACRO)
            variant->macros.items[variant->macros.count++] = (Setting){parameter->name, value};
        else if (parameter->kind != PARAMETER_UNROLL)
            set_launch_attribute(&variant->request.workload, parameter, value);
        else if (!g_str_equal(value, parameter->original_value))
            variant_add_edit(arena, variant,
                             (SourceEdit){EDIT_PRAGMA, parameter->location,
                                          .text = arena_printf(arena, "unroll %s", value)});
        if (parameter->kind == PARAMETER_SIMD)
            inspection->simd_kernel = parameter->kernel;
    }
    /* The macros that STEP_BUILD found necessary save macros_build further attempts. */
    for (size_t i = 0; i < design->facts.flag_count; i++)
        variant_add_define(arena, variant, design->facts.flags[i] + strlen("-D"));
}

Variant sweep_make_variant(Arena *arena, const ExploredDesign *design, Step step)
{
    const ExploredSource *source = design->source;
    Variant variant = variant_from_request(arena, &source->request);
    SimulationRequest *request = &variant.request;
    request->skip_built_clock = request->reports_clock = request->keeps_io_outputs = true;
    request->run.sample = step != STEP_FULL;
    request->run.needs_values = step == STEP_EXECUTE || step == STEP_COMPARE;
    request->build.check_assertions &= step != STEP_COMPARE && step != STEP_PROBE;
    variant.must_fit = step == STEP_BUILD;
    variant.digests_outputs = step != STEP_COMPARE;
    InspectionRequest *inspection = ARENA_NEW(arena, InspectionRequest);
    *inspection = (InspectionRequest){.step = step, .conditions = source->conditions};
    inspection->condition_count = step == STEP_MACROS ? source->condition_count : 0;
    variant.parameters = inspection;
    /* Only without these attributes does a design show whether it depends on its groups. */
    for (size_t i = 0; step == STEP_PROBE && i < request->workload.launch_count; i++)
        if (request->workload.launches[i].global) {
            request->workload.launches[i].simd = NULL;
            request->workload.launches[i].units = "1";
        }
    if (design->values)
        apply_parameters(arena, design, &variant, inspection);
    return variant;
}

/* The result ends with NULL. */
static const char *const *list_diagnostics(Arena *arena, const Evaluation *evaluation,
                                           DiagLevel level)
{
    const char **texts = ARENA_ARRAY(arena, const char *, evaluation->diagnostic_count + 1);
    for (size_t i = 0, count = 0; i < evaluation->diagnostic_count; i++)
        if (evaluation->diagnostics[i].level == level)
            texts[count++] = arena_adopt(arena, diag_format(&evaluation->diagnostics[i]), g_free);
    return texts;
}

void sweep_record_build(Arena *arena, ExploredDesign *design, const Evaluation *evaluation)
{
    const Inspection *inspection = evaluation->details;
    design->status = evaluation->status;
    design->reason = evaluation->reason;
    design->warnings = list_diagnostics(arena, evaluation, DIAG_WARNING);
    design->facts = inspection->facts;
    design->is_built = inspection->facts.fingerprint;
    design->is_waiting = !design->reason;
    design->group = inspection->input_digest;
    Area area = design->is_built ? evaluation->area : (Area){NAN, NAN, NAN};
    design->area = (Area){round(area.alms), round(area.ram_blocks), round(area.dsp_blocks)};
    design->utilization = design->is_built ? evaluation->utilization : NAN;
    design->clock_mhz = design->is_built ? evaluation->clock_mhz : NAN;
    design->clock_low_mhz = evaluation->predicted_clock.low_mhz;
    design->clock_high_mhz = evaluation->predicted_clock.high_mhz;
    design->bound_ms = design->facts.min_cycles / design->clock_mhz / 1e3;
}

void sweep_record_run(Arena *arena, ExploredDesign *design, const Evaluation *evaluation)
{
    design->status = evaluation->status;
    design->reason = evaluation->reason;
    design->is_waiting = false;
    design->outputs = evaluation->has_outputs ? &evaluation->outputs : NULL;
    if (design->reason && design->status != VARIANT_WRONG_OUTPUT)
        return;
    design->timing = evaluation->timing;
    design->time_ms = (double)design->timing.cycles / design->clock_mhz / 1e3;
    design->warnings = list_diagnostics(arena, evaluation, DIAG_WARNING);
    design->assumptions = list_diagnostics(arena, evaluation, DIAG_ASSUMPTION);
    design->had_full_run |= isnan(design->timing.sample_error_pct);
}
