#include "evaluation/evaluator.h"

#include <math.h>

#include "model/compiler_profile.h"
#include "runtime/macros.h"

void variant_reject(VariantRun *run, VariantStatus status, const char *reason)
{
    run->evaluation.status = status;
    run->evaluation.reason = reason;
}

static void reject_at_location(VariantRun *run, VariantStatus status, SourceLocation location,
                               const char *text)
{
    char *reason = diag_format(&(Diagnostic){DIAG_ERROR, location, text});
    variant_reject(run, status, arena_adopt(run->arena, reason, g_free));
}

/* The first error takes precedence over any other reason. */
static void reject_on_error(VariantRun *run)
{
    for (size_t i = 0; i < diag_count(run->diags); i++) {
        const Diagnostic *diagnostic = diag_get_item(run->diags, i);
        if (diagnostic->level == DIAG_ERROR) {
            reject_at_location(run, VARIANT_INVALID, diagnostic->location, diagnostic->text);
            return;
        }
    }
}

static void record_area(VariantRun *run, const DesignArea *area)
{
    run->evaluation.area = area->usage.total;
    run->evaluation.utilization = NAN;
    if (!area->is_known)
        return;
    Area used = area_get_utilization(area);
    run->evaluation.utilization = fmax(used.alms, fmax(used.ram_blocks, used.dsp_blocks));
    if (run->variant->must_fit && !area->fits)
        variant_reject(run, VARIANT_TOO_LARGE,
                       arena_printf(run->arena,
                                    "it needs %.0f%% of the device's ALMs, %.0f%% of its RAM "
                                    "blocks and %.0f%% of its DSP blocks",
                                    100 * used.alms, 100 * used.ram_blocks, 100 * used.dsp_blocks));
}

bool variant_adopt_simulation(VariantRun *run, Simulation *simulation)
{
    if (!simulation)
        return false;
    run->simulation = arena_adopt(run->arena, simulation, (GDestroyNotify)simulation_free);
    simulation_list_inputs(simulation, run->input_paths);
    const Workload *workload = &run->variant->request.workload;
    FOR_EACH (launch, workload->launches, workload->launch_count)
        FOR_EACH (expectation, launch->expects.items, launch->expects.count)
            g_ptr_array_add(run->input_paths, g_strdup(expectation->value));
    const Built *built = simulation_get_built(simulation);
    run->evaluation.is_built = true;
    run->evaluation.aoc_version = built->design->compiler->version;
    run->evaluation.clock_mhz = built->clock_mhz;
    run->evaluation.predicted_clock = built->design->clock;
    run->evaluation.patch = *built->patch;
    record_area(run, &built->design->area);
    return true;
}

bool variant_build(VariantRun *run)
{
    SimulationRequest *request = &run->variant->request;
    Settings macros = run->variant->macros;
    return variant_adopt_simulation(
        run, macros.count > 0
                 ? macros_build(run->arena, request, macros, "design parameter", run->diags)
                 : simulation_new(request, run->diags));
}

static RunOutputs get_outputs(const VariantRun *run)
{
    return (RunOutputs){run->simulation, run->result, &run->variant->request.workload, false};
}

static void check_outputs(VariantRun *run)
{
    const Violation *violation = result_find_output_violation(run->result);
    if (violation)
        reject_at_location(run, VARIANT_WRONG_OUTPUT, violation->location, violation->text);
    if (violation || (run->result->sampled && !run->variant->request.run.needs_values))
        return;
    Evaluation *evaluation = &run->evaluation;
    const char *mismatch = outputs_check_expectations(run->arena, get_outputs(run));
    evaluation->has_outputs = !mismatch;
    if (mismatch)
        variant_reject(run, VARIANT_WRONG_OUTPUT, mismatch);
    else if (run->variant->digests_outputs)
        evaluation->outputs = outputs_compute_digests(run->arena, get_outputs(run));
}

void variant_simulate(VariantRun *run)
{
    static const VariantStatus statuses[] = {[RUN_DEADLOCK] = VARIANT_DEADLOCK,
                                             [RUN_FAULT] = VARIANT_FAULT,
                                             [RUN_LIMIT] = VARIANT_LIMIT,
                                             [RUN_OVERRUN] = VARIANT_OVERRUN};
    const Result *result = run->result = simulation_run(run->simulation, run->diags);
    if (!result) {
        reject_on_error(run);
        return;
    }
    const Bottleneck *bottleneck = &result->bottleneck;
    run->evaluation.timing = (VariantTiming){
        .cycles = result->cycles,
        .launch_overhead_ms = result->launch_overhead_ms,
        .sample_error_pct = result->sampled ? result->sample_error_pct : NAN,
        .bottleneck_kind = bottleneck->kind,
        .bottleneck_kernel = bottleneck->kernel ? bottleneck->kernel->signature->name : NULL,
        .bottleneck_text = bottleneck->text,
        .bottleneck_location = bottleneck->location};
    run->evaluation.violations = result->violations;
    run->evaluation.violation_count = result->violation_count;
    if (result->status != RUN_OK)
        reject_at_location(run, statuses[result->status], result->failure.location,
                           result->failure.text);
    /* After an overrun the simulation continues without loss, so its outputs are valid. */
    if (result->status == RUN_OK || result->status == RUN_OVERRUN)
        check_outputs(run);
}

static void compare_with_reference(VariantRun *run)
{
    VariantRun reference = {run->arena, run->diags, (Variant *)run->variant->reference,
                            .input_paths = run->input_paths};
    if (variant_build(&reference))
        variant_simulate(&reference);
    if (reference.evaluation.has_outputs)
        run->evaluation.difference = outputs_compare(
            run->arena, get_outputs(run), get_outputs(&reference), run->variant->reorders_sums);
    else
        variant_reject(run, VARIANT_FAULT, "the reference design failed when it was run again");
}

void variant_evaluate(VariantRun *run, const Evaluator *evaluator)
{
    if (evaluator) {
        void *details = arena_alloc(run->arena, 1, evaluator->details_schema->bytes);
        evaluator->evaluate(run, run->variant->parameters, details);
        run->evaluation.details = details;
    } else if (variant_build(run) && run->evaluation.status == VARIANT_OK) {
        variant_simulate(run);
    }
    if (run->variant->reference && run->evaluation.has_outputs)
        compare_with_reference(run);
    reject_on_error(run);
    Diagnostic *diagnostics = ARENA_ARRAY(run->arena, Diagnostic, diag_count(run->diags));
    for (size_t i = 0; i < diag_count(run->diags); i++)
        diagnostics[i] = *diag_get_item(run->diags, i);
    run->evaluation.diagnostics = diagnostics;
    run->evaluation.diagnostic_count = diag_count(run->diags);
}
