/* JSON of a Design and a Result. docs/json.md describes the keys. */
#include "model/compiler_profile.h"
#include "render/area.h"
#include "render/buffer_comparison.h"
#include "render/comparison.h"
#include "render/compiler.h"
#include "render/json_values.h"
#include "render/streams.h"
#include "render/terms.h"

static void fill_loop(json_t *object, const DesignLoop *loop, const LoopResult *run)
{
    set_text(object, "id", loop->id);
    set_file_line(object, loop->location);
    set_text(object, "block", loop->block);
    set_count(object, "depth", loop->depth);
    set_boolean(object, "pipelined", loop->pipelined);
    set_nonzero(object, "ii", loop->ii_cycles);
    set_count(object, "latency", loop->latency_cycles);
    set_count(object, "unroll_factor", loop->unroll_factor);
    set_count(object, "speculated_iterations", loop->speculated);
    if (run) {
        set_count(object, "iterations", run->iterations);
        set_count(object, "invocations", run->invocations);
    }
    set_text(object, "origin", get_origin_keyword(loop->origin));
    set_text(object, "reason", loop->reason ? loop->reason : "");
    json_t *recurrence = add_array(object, "recurrence");
    for (size_t i = 0; i < loop->recurrence_count; i++)
        set_file_line(append_object(recurrence), loop->recurrence[i]);
}

static void fill_eliminated(json_t *object, const char *kind, SourceLocation location,
                            uint64_t trip_count, const char *reason)
{
    set_file_line(object, location);
    set_text(object, "kind", kind);
    set_nonzero(object, "trips", trip_count);
    set_text(object, "reason", reason);
}

/* Appends the object of a loop, an LSU or a memory. Only an analysis lists the rules. */
static json_t *append_component(json_t *list, const Report *report, RuleSet rules)
{
    json_t *object = append_object(list);
    if (!report->result)
        compiler_add_rule_names(object, report->design, rules);
    return object;
}

static void add_loops(json_t *object, const Report *report, const DesignKernel *kernel,
                      const KernelResult *run)
{
    json_t *loops = add_array(object, "loops"), *eliminated = add_array(object, "dissolved_loops");
    for (size_t i = 0; i < kernel->loop_count; i++) {
        const DesignLoop *loop = kernel->loops[i];
        json_t *item = append_component(loop->coalesced ? eliminated : loops, report, loop->rules);
        if (loop->coalesced)
            fill_eliminated(item, "coalesced", loop->location, 0, loop->reason);
        else
            fill_loop(item, loop, run ? &run->loops[i] : NULL);
    }
    FOR_EACH (loop, kernel->unrolled, kernel->unrolled_count)
        fill_eliminated(append_component(eliminated, report, loop->rules), "unrolled",
                        loop->location, loop->trip_count, loop->reason);
}

static void add_body_limits(json_t *list, const DesignBody *body, const DesignLoop *loop)
{
    for (size_t i = 0; i < body->limit_count; i++) {
        json_t *object = append_object(list);
        set_file_line(object, body->limits[i].location);
        set_text(object, "loop", loop ? loop->id : NULL);
        set_count(object, "in_flight", body->limits[i].tokens);
        set_text(object, "reason", body->limits[i].reason);
    }
}

static void fill_site(json_t *object, const DesignSite *site, const Board *board)
{
    g_autoptr(Arena) arena = arena_new();
    set_text(object, "id", site->id);
    set_file_line(object, site->location);
    set_text(object, "kind", get_site_kind_keyword(site->kind));
    set_text(object, "target", site->target);
    set_member(object, "global_memory",
               site_is_global(site) ? make_string(board->memories[site->global_memory].name)
                                    : json_null());
    set_text(object, "unit", format_lsu_kind(arena, site));
    set_nonzero(object, "width_bits", site->width_bits);
    set_nonzero(object, "merged_accesses", site->merged_accesses);
    set_count(object, "cache_bytes", site->cache_bytes);
    set_count(object, "latency", site->latency_cycles);
    set_text(object, "origin", get_origin_keyword(site->origin));
    set_text(object, "reason", site->reason ? site->reason : "");
}

static void fill_site_profile(json_t *object, SiteProfile profile, const SiteResult *counts,
                              bool is_global)
{
    set_real(object, "stall_pct", profile.stall_pct);
    set_real(object, "occupancy_pct", profile.occupancy_pct);
    set_real(object, "gb_per_s", profile.gb_per_s);
    set_real(object, "efficiency_pct", profile.efficiency_pct);
    set_real(object, "cache_hit_pct", profile.cache_hit_pct);
    set_count_if(object, "requests", counts->observed, counts->requests);
    set_count_if(object, "used_bytes", !isnan(profile.gb_per_s), counts->used_bytes);
    set_count_if(object, "moved_bytes", counts->observed && is_global, counts->moved_bytes);
}

static void fill_memory(json_t *object, const DesignMemory *memory)
{
    set_text(object, "name", memory->name);
    set_file_line(object, memory->location);
    set_text(object, "storage", get_storage_keyword(memory->storage));
    set_count(object, "bytes", memory->bytes);
    set_nonzero(object, "banks", memory->banks);
    set_nonzero(object, "bank_width_bits", 8 * (uint64_t)memory->bank_width_bytes);
    set_nonzero(object, "replicates", memory->replicates);
    set_nonzero(object, "private_copies", memory->private_copies);
    set_boolean(object, "double_pumped", memory->double_pumped);
    set_count(object, "ram_blocks", area_round_count(memory->ram_blocks));
    set_boolean(object, "can_stall", memory->can_stall);
    set_text(object, "reason", memory->reason ? memory->reason : "");
}

static void fill_kernel_run(json_t *object, const Report *report, const KernelResult *run)
{
    set_count(object, "launch", run->launch);
    set_count(object, "start_cycle", run->start_cycle);
    set_count(object, "cycles", run->cycles);
    set_count_if(object, "ideal_memory_cycles", report->result->has_ideal,
                 run->ideal_memory_cycles);
    set_nonzero(object, "work_items", run->work_items);
    json_t *breakdown = add_object(object, "breakdown");
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        set_count(breakdown, get_cause_keyword(cause), run->breakdown[cause]);
}

/* Either `kernel` or `run` may be NULL. */
static void fill_kernel(json_t *object, const Report *report, const DesignKernel *kernel,
                        const KernelResult *run)
{
    set_text(object, "name", run ? run->name : kernel->signature->name);
    set_text(object, "kind", get_kernel_kind_keyword(run ? run->kind : kernel->kind));
    if (run)
        fill_kernel_run(object, report, run);
    if (!kernel)
        return;
    set_file_line(object, kernel->signature->location);
    set_count(object, "copy", kernel->copy);
    set_count(object, "simd", kernel->simd_lanes);
    set_count(object, "units", kernel->compute_units);
    set_nonzero(object, "groups_in_flight", kernel->groups_in_flight);
    add_loops(object, report, kernel, run);
    json_t *limits = add_array(object, "limits");
    add_body_limits(limits, &kernel->body, NULL);
    for (size_t i = 0; i < kernel->loop_count; i++)
        add_body_limits(limits, &kernel->loops[i]->body, kernel->loops[i]);
    json_t *sites = add_array(object, "sites");
    for (size_t i = 0; i < kernel->site_count; i++) {
        json_t *site = append_component(sites, report, kernel->sites[i]->rules);
        fill_site(site, kernel->sites[i], report->board);
        if (run)
            fill_site_profile(site, compute_site_profile(report, run, i), &run->sites[i],
                              site_is_global(kernel->sites[i]));
    }
    json_t *memories = add_array(object, "memories");
    for (size_t i = 0; i < kernel->memory_count; i++)
        fill_memory(append_component(memories, report, kernel->memories[i].rules),
                    &kernel->memories[i]);
}

/* Either `channel` or `run` may be NULL. */
static void fill_channel(json_t *object, const DesignChannel *channel, const ChannelResult *run)
{
    if (channel) {
        set_text(object, "name", channel->name);
        set_file_line(object, channel->location);
        set_text(object, "io", channel->io_name);
        set_count(object, "width_bits", 8 * (uint64_t)channel->element_bytes);
        set_count(object, "declared_depth", channel->declared_depth);
        set_count(object, "depth", channel->depth);
    }
    if (!run)
        return;
    if (!channel)
        set_text(object, "name", run->name);
    set_count(object, "peak_fill", run->peak_occupancy);
    set_real(object, "mean_fill", run->mean_occupancy);
    set_count(object, "writes", run->writes);
    set_count(object, "reads", run->reads);
}

void report_json_add_times(json_t *root, const Report *report)
{
    const Result *result = report->result;
    set_count(root, "cycles", result->cycles);
    set_real(root, "time_ms", report_cycles_to_ms(report, result->cycles));
    double low_ms, high_ms;
    set_member(root, "time_range_ms",
               report_get_time_range(report, &low_ms, &high_ms) ? json_pack("[ff]", low_ms, high_ms)
                                                                : json_null());
    set_real(root, "launch_overhead_ms", result->launch_overhead_ms);
    set_count_if(root, "ideal_memory_cycles", result->has_ideal, result->ideal_memory_cycles);
    set_real_if(root, "ideal_memory_time_ms", result->has_ideal,
                report_cycles_to_ms(report, result->ideal_memory_cycles));
}

static void add_times(json_t *root, const Report *report)
{
    const Result *result = report->result;
    report_json_add_times(root, report);
    set_real_if(root, "measured_ms", report->measured_ms > 0, report->measured_ms);
    set_real(root, "measured_memory_pct", report_get_measured_memory_pct(report));
    set_boolean(root, "sampled", result->sampled);
    set_real_if(root, "sample_error_pct", result->sampled, result->sample_error_pct);
    json_t *bottleneck = add_object(root, "bottleneck");
    set_text(bottleneck, "kind", get_cause_keyword(result->bottleneck.kind));
    set_text(bottleneck, "kernel", result->bottleneck.kernel_name);
    set_file_line(bottleneck, result->bottleneck.location);
    set_text(bottleneck, "text", result->bottleneck.text ? result->bottleneck.text : "");
}

static json_t *make_failure_json(const Result *result)
{
    if (result->status == RUN_OK)
        return json_null();
    const Failure *failure = &result->failure;
    json_t *object = json_object();
    set_text(object, "kernel", failure->kernel_name);
    set_file_line(object, failure->location);
    set_text(object, "text", failure->text);
    set_text(object, "buffer", failure->buffer);
    set_member(object, "index", failure->buffer ? json_integer(failure->index) : json_null());
    set_count_if(object, "count", failure->buffer, failure->count);
    return object;
}

static json_t *make_violations_json(const Result *result)
{
    json_t *list = result->checked ? json_array() : json_null();
    FOR_EACH (broken, result->violations, result->violation_count) {
        json_t *object = append_object(list);
        set_text(object, "promise", broken->assertion);
        set_text(object, "kernel", broken->kernel->signature->name);
        set_file_line(object, broken->location);
        set_file_line(add_object(object, "earlier"), broken->earlier);
        set_file_line(add_object(object, "later"), broken->later);
        set_text(object, "text", broken->text);
        set_boolean(object, "affects_output", broken->affects_output);
    }
    return list;
}

static void add_outcome(json_t *root, const Result *result)
{
    set_member(root, "broken_promises", make_violations_json(result));
    set_member(root, "failure", make_failure_json(result));
    json_t *list = add_array(root, "blocked");
    FOR_EACH (blocked, result->blocked, result->blocked_count) {
        json_t *object = append_object(list);
        set_text(object, "kernel", blocked->kernel->signature->name);
        set_count(object, "copy", blocked->kernel->copy);
        set_file_line(object, blocked->location);
        set_text(object, "channel", blocked->channel ? blocked->channel->name : NULL);
        set_text(object, "state", blocked->state);
    }
    set_text(root, "printf", result->printed);
}

json_t *report_make_kernel_json(const Report *report, const KernelResult *run)
{
    json_t *object = json_object();
    fill_kernel(object, report, run->kernel, run);
    return object;
}

static void add_design_summary(json_t *root, const Report *report)
{
    const Design *design = report->design;
    set_text(root, "aoc_version", design && design->compiler ? design->compiler->version : NULL);
    set_member(root, "clock_range_mhz",
               design && !report->clock_from_user ? area_make_clock_range_json(&design->clock)
                                                  : json_null());
    set_member(root, "interleaved", design ? json_boolean(design->interleaved) : json_null());
    set_member(root, "area", design ? area_make_json(design) : json_null());
    set_member(root, "predicted_clock",
               design && design->clock.reasons ? area_make_clock_json(&design->clock)
                                               : json_null());
}

static void add_result(json_t *root, const Report *report)
{
    const Result *result = report->result;
    add_times(root, report);
    json_t *kernels = add_array(root, "kernels"), *channels = add_array(root, "channels");
    for (size_t i = 0; i < result->kernel_count; i++)
        json_array_append_new(kernels, report_make_kernel_json(report, &result->kernels[i]));
    for (size_t i = 0; i < result->channel_count; i++)
        fill_channel(append_object(channels), report->design ? &report->design->channels[i] : NULL,
                     &result->channels[i]);
    add_outcome(root, result);
    buffer_comparison_add_json(root, report);
    streams_add_json(root, report);
}

static void add_analysis(json_t *root, const Report *report)
{
    const Design *design = report->design;
    json_t *kernels = add_array(root, "kernels"), *channels = add_array(root, "channels");
    for (size_t i = 0; i < design->kernel_count; i++)
        if (report_shows_kernel(report, &design->kernels[i]))
            fill_kernel(append_object(kernels), report, &design->kernels[i], NULL);
    for (size_t i = 0; i < design->channel_count; i++)
        fill_channel(append_object(channels), &design->channels[i], NULL);
    compiler_add_rule_details(root, design);
}

json_t *report_make_json(const Report *report)
{
    json_t *root = make_root();
    set_text(root, "status", get_status_keyword(report->result ? report->result->status : RUN_OK));
    set_text(root, "board", report->board->name);
    set_real(root, "clock_mhz", report->clock_mhz);
    const char *given_source = report->clock_from_report                       ? "report"
                               : report->clock_mhz == report->board->built_mhz ? "aocx"
                                                                               : "user";
    set_text(root, "clock_source", report->clock_from_user ? given_source : "model");
    if (report->result)
        add_result(root, report);
    else
        add_analysis(root, report);
    add_design_summary(root, report);
    comparison_add_json(root, report->comparison);
    add_array(root, "advice");
    set_member(root, "advice_summary", json_null());
    if (report->advice.data)
        report->advice.add_json(root, report, report->advice.data);
    add_diagnostics(root, report->diags);
    return root;
}

char *render_report_json(const Report *report)
{
    return finish_root(report_make_json(report));
}

char *render_errors_json(const Diagnostics *diags)
{
    json_t *root = make_root();
    set_text(root, "status", "error");
    add_diagnostics(root, diags);
    return finish_root(root);
}
