#include "tools/explore/inspection.h"

#include <string.h>

#include "tools/explore/design_parameters.h"
#include "tools/explore/inputs.h"

static const Schema request_schema =
    STRUCT_SCHEMA(InspectionRequest, FIELDS(InspectionRequest, step, simd_kernel),
                  SCALAR_ARRAY(InspectionRequest, conditions, condition_count));
static const Schema parameter_schema =
    STRUCT_SCHEMA(DesignParameter, FIELDS(DesignParameter, kind, name, kernel, original_value),
                  SCALAR_ARRAY(DesignParameter, values, value_count),
                  STRUCT_FIELD(DesignParameter, location, &location_schema));
static const Schema attribute_schema =
    STRUCT_SCHEMA(ExploredAttribute, FIELDS(ExploredAttribute, text),
                  STRUCT_FIELD(ExploredAttribute, location, &location_schema));
static const Schema launch_schema =
    STRUCT_SCHEMA(ExploredLaunch, FIELDS(ExploredLaunch, kernel, global, local));
static const Schema facts_schema =
    STRUCT_SCHEMA(DesignFacts, FIELDS(DesignFacts, fingerprint, min_cycles, parallelism),
                  SCALAR_ARRAY(DesignFacts, flags, flag_count),
                  STRUCT_ARRAY(DesignFacts, attributes, attribute_count, &attribute_schema),
                  STRUCT_ARRAY(DesignFacts, launches, launch_count, &launch_schema));
static const Schema inspection_schema = STRUCT_SCHEMA(
    Inspection, FIELDS(Inspection, source.choice, input_digest),
    STRUCT_FIELD(Inspection, macros, &settings_schema),
    STRUCT_ARRAY(Inspection, source.parameters, source.parameter_count, &parameter_schema),
    STRUCT_FIELD(Inspection, facts, &facts_schema));

static const char *find_simd_warning(const VariantRun *run)
{
    for (size_t i = 0; i < diag_count(run->diags); i++) {
        const Diagnostic *diagnostic = diag_get_item(run->diags, i);
        if (diagnostic->level == DIAG_WARNING && strstr(diagnostic->text, "num_simd_work_items"))
            return arena_adopt(run->arena, diag_format(diagnostic), g_free);
    }
    return NULL;
}

/* A SIMD width that the compiler ignores does not make a distinct design. */
static void check_simd_width(VariantRun *run, const BuiltDesign *built, const char *kernel_name)
{
    FOR_EACH (launch, built->launches, built->launch_count)
        if (g_strcmp0(launch->kernel->signature->name, kernel_name) == 0 &&
            launch->kernel->simd_lanes != launch->kernel->signature->simd_lanes)
            variant_reject(run, VARIANT_INVALID, find_simd_warning(run));
}

static void inspect_design(VariantRun *run, const void *parameters, void *details)
{
    const InspectionRequest *request = parameters;
    Inspection *inspection = details;
    if (!variant_build(run))
        return;
    BuiltDesign built = {run->arena, &run->variant->request, run->variant->macros,
                         .simulation = run->simulation};
    if (request->step == STEP_MACROS) {
        g_autofree char *text = g_strjoinv(" ", (char **)request->conditions);
        inspection->macros = facts_list_macros(&built, text);
        return;
    }
    built.launches = simulation_resolve_launches(run->simulation, run->arena, run->diags);
    if (!built.launches)
        return;
    built.launch_count = built.launches[0].kernel ? built.request->workload.launch_count : 0;
    if (request->step == STEP_PROBE) {
        bool needs_run = built.launch_count != 1 || built.launches->kernel->kind != KERNEL_NDRANGE;
        const Result *result = needs_run ? simulation_run(run->simulation, run->diags) : NULL;
        parameters_choose(&built, result && result->status == RUN_OK ? result : NULL,
                          &inspection->source);
        return;
    }
    inspection->facts = facts_collect(&built);
    inspection->input_digest = inputs_compute_digest(&built);
    if (run->evaluation.status == VARIANT_OK)
        check_simd_width(run, &built, request->simd_kernel);
}

const Evaluator design_inspector = {"inspect", &request_schema, &inspection_schema, inspect_design};
