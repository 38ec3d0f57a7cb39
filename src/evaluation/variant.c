#include "evaluation/variant.h"

#include <string.h>

const Schema location_schema =
    STRUCT_SCHEMA(SourceLocation, FIELDS(SourceLocation, file, line, column, begin_byte, end_byte));
static const Schema setting_schema = STRUCT_SCHEMA(Setting, FIELDS(Setting, name, value));
const Schema settings_schema =
    STRUCT_SCHEMA(Settings, STRUCT_ARRAY(Settings, items, count, &setting_schema));

static const Schema build_schema;
static const Schema object_schema =
    STRUCT_SCHEMA(SourceObject, FIELDS(SourceObject, first_source),
                  POINTER_FIELD(SourceObject, options, &build_schema));
static const Schema held_file_schema =
    STRUCT_SCHEMA(InMemoryFile, FIELDS(InMemoryFile, path, object_number),
                  SCALAR_ARRAY(InMemoryFile, text, bytes));
static const Schema latency_schema =
    STRUCT_SCHEMA(LibraryLatency, FIELDS(LibraryLatency, function, cycles));
static const Schema edit_schema =
    STRUCT_SCHEMA(SourceEdit, FIELDS(SourceEdit, kind, name, text, count),
                  STRUCT_FIELD(SourceEdit, location, &location_schema));
static const Schema build_schema = STRUCT_SCHEMA(
    BuildOptions,
    FIELDS(BuildOptions, language.version, language.fast_relaxed_math, language.finite_math_only,
           language.warnings_are_errors, language.suppresses_warnings, single_precision_constants,
           fp_reassociate, fp_contract, no_interleaving, no_caching, const_cache_bytes, target_mhz,
           has_aoc_report, allow_out_of_bounds_reads, check_assertions, aoc_version),
    STRUCT_ARRAY(BuildOptions, in_memory_files, in_memory_file_count, &held_file_schema),
    STRUCT_ARRAY(BuildOptions, objects, object_count, &object_schema),
    STRUCT_ARRAY(BuildOptions, latencies, latency_count, &latency_schema),
    STRUCT_ARRAY(BuildOptions, edits, edit_count, &edit_schema),
    SCALAR_ARRAY(BuildOptions, source_paths, source_count),
    SCALAR_ARRAY(BuildOptions, defines, define_count),
    SCALAR_ARRAY(BuildOptions, launch_values, launch_value_count),
    SCALAR_ARRAY(BuildOptions, include_dirs, include_dir_count),
    SCALAR_ARRAY(BuildOptions, model_paths, model_count),
    SCALAR_ARRAY(BuildOptions, no_interleaving_memories, no_interleaving_memory_count),
    SCALAR_ARRAY(BuildOptions, flipped_rules, flipped_rule_count));

static const Schema launch_schema = STRUCT_SCHEMA(
    WorkloadLaunch,
    FIELDS(WorkloadLaunch, kernel, global, local, offset, simd, units, after_earlier, repeats_task),
    STRUCT_FIELD(WorkloadLaunch, args, &settings_schema),
    STRUCT_FIELD(WorkloadLaunch, banks, &settings_schema),
    STRUCT_FIELD(WorkloadLaunch, pads, &settings_schema),
    STRUCT_FIELD(WorkloadLaunch, expects, &settings_schema),
    SCALAR_ARRAY(WorkloadLaunch, after, after_count));
static const Schema io_schema =
    STRUCT_SCHEMA(WorkloadIo, FIELDS(WorkloadIo, io_name, input_path, generated, words_per_s,
                                     need_per_s, loops_to));
static const Schema workload_schema =
    STRUCT_SCHEMA(Workload, FIELDS(Workload, tolerance, has_tolerance),
                  STRUCT_ARRAY(Workload, launches, launch_count, &launch_schema),
                  STRUCT_ARRAY(Workload, io, io_count, &io_schema));
static const Schema run_schema =
    STRUCT_SCHEMA(RunOptions, FIELDS(RunOptions, clock_mhz, use_reference_engine, sample,
                                     needs_values, has_host, simulates_idle_time, max_cycles));
static const Schema request_schema =
    STRUCT_SCHEMA(SimulationRequest,
                  FIELDS(SimulationRequest, board, names_board, report_path, skip_ideal,
                         skip_built_clock, reports_clock, keeps_io_outputs),
                  STRUCT_FIELD(SimulationRequest, build, &build_schema),
                  STRUCT_FIELD(SimulationRequest, workload, &workload_schema),
                  STRUCT_FIELD(SimulationRequest, run, &run_schema));
const Schema variant_schema =
    STRUCT_SCHEMA(Variant, FIELDS(Variant, must_fit, digests_outputs, reorders_sums),
                  STRUCT_FIELD(Variant, request, &request_schema),
                  STRUCT_FIELD(Variant, macros, &settings_schema),
                  POINTER_FIELD(Variant, reference, &variant_schema));

static const Schema diagnostic_schema =
    STRUCT_SCHEMA(Diagnostic, FIELDS(Diagnostic, level, text),
                  STRUCT_FIELD(Diagnostic, location, &location_schema));
static const Schema violation_schema = STRUCT_SCHEMA(
    Violation, FIELDS(Violation, assertion), STRUCT_FIELD(Violation, location, &location_schema));
static const Schema replacement_schema =
    STRUCT_SCHEMA(SourceReplacement, FIELDS(SourceReplacement, file, begin_byte, end_byte, text));
static const Schema digest_schema =
    STRUCT_SCHEMA(OutputDigest, FIELDS(OutputDigest, name, digest, origin, bytes, is_written,
                                       is_integer, is_exact));
static const Schema timing_schema =
    STRUCT_SCHEMA(VariantTiming,
                  FIELDS(VariantTiming, cycles, launch_overhead_ms, sample_error_pct,
                         bottleneck_kind, bottleneck_kernel, bottleneck_text),
                  STRUCT_FIELD(VariantTiming, bottleneck_location, &location_schema));
const Schema evaluation_schema = STRUCT_SCHEMA(
    Evaluation,
    FIELDS(Evaluation, status, reason, timed_out, is_built, clock_mhz, predicted_clock.mhz,
           predicted_clock.low_mhz, predicted_clock.high_mhz, area.alms, area.ram_blocks,
           area.dsp_blocks, utilization, aoc_version, patch.summary, has_outputs,
           difference.is_mismatch, difference.text),
    STRUCT_ARRAY(Evaluation, diagnostics, diagnostic_count, &diagnostic_schema),
    STRUCT_ARRAY(Evaluation, patch.replacements, patch.replacement_count, &replacement_schema),
    STRUCT_FIELD(Evaluation, timing, &timing_schema),
    STRUCT_ARRAY(Evaluation, violations, violation_count, &violation_schema),
    STRUCT_ARRAY(Evaluation, outputs.items, outputs.count, &digest_schema));

Variant variant_from_request(Arena *arena, const SimulationRequest *request)
{
    Variant variant = {.request = *request};
    variant.request.skip_ideal = true;
    Workload *workload = &variant.request.workload;
    workload->launches =
        arena_copy(arena, workload->launches, workload->launch_count, sizeof(WorkloadLaunch));
    workload->io = arena_copy(arena, workload->io, workload->io_count, sizeof(WorkloadIo));
    return variant;
}

static void *append_to_copy(Arena *arena, const void *array, size_t *count, const void *element,
                            size_t element_bytes)
{
    char *copy = arena_alloc(arena, *count + 1, element_bytes);
    if (*count > 0)
        memcpy(copy, array, *count * element_bytes);
    memcpy(copy + (*count)++ * element_bytes, element, element_bytes);
    return copy;
}

void variant_add_edit(Arena *arena, Variant *variant, SourceEdit edit)
{
    BuildOptions *build = &variant->request.build;
    build->edits = append_to_copy(arena, build->edits, &build->edit_count, &edit, sizeof edit);
}

void variant_add_define(Arena *arena, Variant *variant, const char *definition)
{
    BuildOptions *build = &variant->request.build;
    build->defines =
        append_to_copy(arena, build->defines, &build->define_count, &definition, sizeof definition);
}

WorkloadIo *variant_ensure_io(Arena *arena, Variant *variant, const char *io_name)
{
    Workload *workload = &variant->request.workload;
    for (size_t i = 0; i < workload->io_count; i++)
        if (g_str_equal(workload->io[i].io_name, io_name))
            return &workload->io[i];
    WorkloadIo io = {.io_name = io_name};
    workload->io = append_to_copy(arena, workload->io, &workload->io_count, &io, sizeof io);
    return &workload->io[workload->io_count - 1];
}

const char *settings_find_value(Settings settings, const char *name)
{
    for (size_t i = 0; i < settings.count; i++)
        if (g_strcmp0(settings.items[i].name, name) == 0)
            return settings.items[i].value;
    return NULL;
}
